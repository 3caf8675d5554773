"""The words that turn things without moving them."""

from babaisai.game.turn import movement
from babaisai.game.turn.units import turned
from babaisai.game.turn.world import World
from babaisai.game.words import DIRECTIONS


def face(world: World, settled: bool = False) -> None:
    """UP, DOWN, LEFT and RIGHT: the most often given, and of those the next one clockwise.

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
    wanted = {noun for targets in world.book.targets.get("follow", {}).values() for noun in targets}
    places = {n: [u.cell for u in world.named({n}) if u is not world.level] for n in wanted}
    for unit in world.subjects("follow"):
        if not unit.is_piece or world.has(unit, "sleep"):
            continue
        x, y = unit.cell
        cells = (cell for noun in world.targets(unit, "follow") for cell in places[noun])
        if gaps := [(i - x, j - y) for i, j in cells if i != x or j != y]:
            dx, dy = min(reversed(gaps), key=lambda gap: abs(gap[0]) + abs(gap[1]))
            world.face(unit, "lr"[dx > 0] if abs(dx) > abs(dy) else "ud"[dy > 0])


def align(world: World) -> None:
    """What has landed on SHIFT already faces the way that it will be carried."""
    for belt, unit, facing in movement.riders(world):
        if belt is not world.level:
            world.face(unit, facing)
