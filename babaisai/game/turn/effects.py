"""The words that change, make, send away and destroy things, each in one function."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable

from babaisai.game.pieces import STEPS, Cell
from babaisai.game.turn.judge import Layer
from babaisai.game.turn.units import Unit, ahead
from babaisai.game.turn.world import World


def transform(world: World) -> None:
    """X IS Y, WRITE and REVERT, for all at once. A piece made in this turn is left alone."""
    replaced, made = [], []
    for unit in world.subjects("is"):
        targets = world.targets(unit, "is")
        if (unit.noun in targets and world.is_itself(unit)) or unit in world.newborn:
            continue
        if targets.pop("revert", None) and unit.past.origin not in ("", unit.kind):
            replaced.append(unit)
            made.append((unit.past.origin, unit, 1))
        elif world.is_itself(unit, negated=True):
            replaced.append(unit)
        elif unit.noun in targets:  # X IS ALL keeps X, and adds what its cell lacks
            if unit is not world.level:
                made += [(n, unit, 1) for n in targets if not _is_there(world, n, unit, unit.cell)]
        elif targets:
            replaced.append(unit)
            made += [(kind, unit, times) for kind, times in targets.items()]
    world.remove(replaced)
    for kind, unit, times in made:
        for _ in range(times):
            world.create(kind, unit, unit.cell, unit.colour, unit.past)


def tele(world: World) -> None:
    """Send things to a pad of the same name in another cell. The level sends them anywhere."""
    if not (pads := world.having("tele")):
        return
    twins: dict[str, list[Cell]] = {}
    indexes: dict[tuple[str, Cell], list[int]] = {}  # where each cell comes among the twins
    for pad in pads:
        if pad is not world.level:
            indexes.setdefault((pad.name, pad.cell), []).append(len(twins.setdefault(pad.name, [])))
            twins[pad.name].append(pad.cell)
    goals = {}
    for name, noun, layer in dict.fromkeys((p.name, p.noun, world.layer(p)) for p in pads):
        own = indexes.get((name, layer[0]), [])
        exits = twins[name] if own else world.open_cells()
        for unit in world.in_layer(layer) if len(exits) > len(own) else ():
            if unit.noun != noun and unit not in goals and not world.has(unit, "still"):
                choice = world.choose(len(exits) - len(own))
                for index in own:
                    choice += index <= choice
                goals[unit] = exits[choice]
    for unit, cell in goals.items():
        world.place(unit, cell)


def win_level(world: World) -> None:
    """LEVEL IS WIN counts before anything is destroyed."""
    if world.level in _meeting(world, "win", "you"):
        world.early_winners.append(world.level)


def done(world: World) -> None:
    """DONE removes a piece without destroying it. ALL IS DONE wins, as at the game's end."""
    leaving = world.having("done")
    if leaving and any(str(rule) == "all is done" for rule in world.book.rules):
        world.early_winners += leaving
    world.remove(leaving)


def more(world: World) -> None:
    for unit in world.having("more"):
        kind = "text" if unit.word else unit.noun
        for cell in (ahead(unit.cell, direction) for direction in STEPS):
            taken = _is_there(world, kind, unit, cell) or world.is_solid_at(cell)
            if world.is_open(cell) and not taken:
                world.create(kind, unit, cell, unit.colour)


def sink(world: World) -> None:
    _destroy_layers(world, map(world.layer, _crowded(world, "sink")))


def boom(world: World) -> None:
    """Each repeat of the rule reaches one cell further."""
    layers = []
    spared: dict[bool, list[Cell]] = {}  # as (y, x), for what floats and for what does not
    for bomb in world.having("boom"):
        cell, floats = world.layer(bomb)
        if floats not in spared:
            spared[floats] = sorted((y, x) for (x, y), stack in world.stacks.items() if stack)
        hit = _take_square(spared[floats], cell, world.count(bomb, "boom") - 1)
        layers += [(cell, floats), *(((x, y), floats) for y, x in hit)]
    _destroy_layers(world, layers)


def _take_square(cells: list[Cell], centre: Cell, reach: int) -> list[Cell]:
    """Take out of a sorted list of (y, x) those within reach, so that none is blown up twice."""
    (x, y), taken = centre, []
    index = bisect_left(cells, (y - reach, 0))
    while index < len(cells) and (row := cells[index][0]) <= y + reach:
        span = slice(bisect_left(cells, (row, x - reach)), bisect_right(cells, (row, x + reach)))
        taken += cells[span]
        del cells[span]
        index = bisect_left(cells, (row + 1, 0))
    return taken


def weak(world: World) -> None:
    world.destroy(_crowded(world, "weak"))


def melt(world: World) -> None:
    world.destroy(_meeting(world, "melt", "hot"))


def defeat(world: World) -> None:
    world.destroy(_meeting(world, "you", "defeat"))


def unlock(world: World) -> None:
    """Each SHUT goes with the topmost OPEN that is left, which may be itself."""
    used: dict[Unit, None] = {}
    spare: dict[Layer, list[Unit]] = {}
    for lock in _meeting(world, "shut", "open"):
        if (layer := world.layer(lock)) not in spare:
            spare[layer] = list(world.meeting(lock, "open"))
        keys = spare[layer]
        while keys and keys[-1] in used:
            keys.pop()
        if keys and lock not in used:
            used |= {unit: None for unit in (lock, keys[-1]) if not world.has(unit, "safe")}
    world.destroy(used)


def eat(world: World) -> None:
    """Eat what shares a cell. Of two that could eat each other, one is left."""
    eaten: dict[Unit, None] = {}
    left: dict[Hashable, list[Unit]] = {}  # an eater leaves only itself for the next of its kind
    for unit in world.subjects("eat"):
        if unit not in eaten:
            food = world.targets(unit, "eat")
            meal = world.layer(unit), *food
            others = left.get(meal) or world.meeting(unit)
            eaten |= {other: None for other in others if other.noun in food and other is not unit}
            left[meal] = [unit]
    world.destroy(eaten)


def make(world: World) -> None:
    orders = [(n, unit) for unit in world.subjects("make") for n in world.targets(unit, "make")]
    for noun, unit in orders:
        for cell in world.open_cells() if unit is world.level else [unit.cell]:
            if not _is_there(world, noun, unit, cell):
                world.create(noun, unit, cell)


def bonus(world: World) -> None:
    """A level that is YOU collects no bonus but itself."""
    world.destroy([prize for prize in world.having("bonus") if world.touching(prize, "you")])


def winners(world: World) -> list[Unit]:
    """WIN and END."""
    return world.early_winners or _meeting(world, "win", "you") + _meeting(world, "end", "you")


def _meeting(world: World, word: str, other_word: str) -> list[Unit]:
    """The units with one property that touch, or are, a unit with another."""
    if other_word not in world.book.holders:
        return []
    return [unit for unit in world.having(word) if world.meeting(unit, other_word)]


def _crowded(world: World, word: str) -> list[Unit]:
    """The units with a property that touch anything else."""
    return [unit for unit in world.having(word) if len(world.touching(unit)) > 1]


def _destroy_layers(world: World, layers: Iterable[Layer]) -> None:
    world.destroy([unit for layer in dict.fromkeys(layers) for unit in world.in_layer(layer)])


def _is_there(world: World, noun: str, source: Unit, cell: Cell) -> bool:
    """Whether a cell already holds what the source would create."""
    return (noun, source.name if noun == "text" else noun) in world.names_at(cell)
