"""The words that turn things without moving them."""

from collections import deque

from babaisai.game.pieces import STEPS, Cell
from babaisai.game.turn.judge import Layer
from babaisai.game.turn.units import Unit, turned
from babaisai.game.turn.world import World
from babaisai.game.words import DIRECTIONS


def face(world: World, settled: bool = False) -> None:
    """UP, DOWN, LEFT and RIGHT. The direction with most rules wins, and ties go clockwise.

    With `settled`, a unit that faces one of them already stays as it is.
    """
    units = dict.fromkeys(unit for word in DIRECTIONS for unit in world.having(word))
    counts = {u: {way: world.count(u, word) for word, way in DIRECTIONS.items()} for u in units}
    for unit, count in counts.items():
        ways = [turned(unit.facing or "r", i + (not settled)) for i in range(4)]
        world.face(unit, max(ways, key=count.__getitem__))


def turn(world: World) -> None:
    """TURN and DETURN."""
    units = dict.fromkeys(world.having("turn") + world.having("deturn"))
    turns = {u: world.count(u, "turn") - world.count(u, "deturn") for u in units if u.facing}
    for unit, quarters in turns.items():
        world.face(unit, turned(unit.facing, -quarters if world.has(unit, "reverse") else quarters))


def follow(world: World) -> None:
    """Face the nearest target in another cell, along the longer axis, or else up or down."""
    followers = world.subjects("follow")
    area = world.frame.width * world.frame.height
    places: dict[tuple[str, ...], list[Cell]] = {}
    nearest: dict[tuple[str, ...], dict[Cell, list[Cell]]] = {}
    for unit in followers:
        if not unit.is_piece or world.has(unit, "sleep"):
            continue
        nouns = tuple(world.targets(unit, "follow"))
        if nouns not in places:
            cells = [u.cell for noun in nouns for u in world.named([noun]) if u is not world.level]
            places[nouns] = cells[::-1]  # of two that are equally near, the later one counts
            if len(cells) * len(followers) > 16 * area:  # a map is quicker than trying each pair
                nearest[nouns] = _two_nearest(world, places[nouns])
        x, y = unit.cell
        cells = nearest[nouns][x, y] if nouns in nearest else places[nouns]
        if gaps := [(i - x, j - y) for i, j in cells if i != x or j != y]:
            dx, dy = min(gaps, key=lambda gap: abs(gap[0]) + abs(gap[1]))
            world.face(unit, "lr"[dx > 0] if abs(dx) > abs(dy) else "ud"[dy > 0])


def _two_nearest(world: World, targets: list[Cell]) -> dict[Cell, list[Cell]]:
    """For each cell, by breadth-first search. Two, as the first may be in the cell itself."""
    width, height, _, _ = world.frame
    world.checks.spend(8 * width * height)
    found: dict[Cell, list[Cell]] = {(x, y): [] for x in range(width) for y in range(height)}
    queue = deque(zip(targets, targets, strict=True))
    while queue:
        (x, y), target = queue.popleft()
        known = found.get((x, y))
        if known is not None and len(known) < 2 and target not in known:
            known.append(target)
            queue += [((x + dx, y + dy), target) for dx, dy in STEPS.values()]
    return found


def align(world: World) -> None:
    """What has landed on SHIFT already faces the way that it will be carried."""
    belts: dict[Layer, list[Unit]] = {}
    for belt in world.having("shift"):
        if belt is not world.level:
            belts.setdefault(world.layer(belt), []).append(belt)
    # The last belt in a cell turns all the rest, and is turned by the belt before it.
    last = [belt for stack in belts.values() for belt in stack[-2:]]
    facings = {u: belt.facing for belt in last for u in world.touching(belt) if u is not belt}
    for unit, facing in facings.items():
        world.face(unit, facing)
