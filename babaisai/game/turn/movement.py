"""The words that set things moving: YOU, MOVE, AUTO, NUDGE, FEAR, SHIFT and FALL."""

from collections import Counter

from babaisai.game.pieces import OPPOSITE, STEPS
from babaisai.game.turn.steps import Step
from babaisai.game.turn.units import Unit, ahead, turned
from babaisai.game.turn.world import World
from babaisai.game.words import FALLS, NUDGES

MAX_STEPS = 64  # that repeated rules can give one piece in a turn


def you(world: World, move: str) -> None:
    if move != "w":
        walkers = _awake(world, "you")
        for unit in walkers:
            world.face(unit, move)
        _walk(world, Counter(list(walkers)))


def move(world: World) -> None:
    """MOVE, and AUTO, which does not turn round."""
    bouncing = _awake(world, "move")
    _walk(world, bouncing + _awake(world, "auto"), bouncing=set(bouncing))


def nudge(world: World) -> None:
    for word, direction in NUDGES.items():
        if word in world.book.holders:
            _walk(world, _awake(world, word), direction)


def fear(world: World) -> None:
    """Flee from the side with the most to fear, by as many steps as there are rules for it."""
    flights = {}
    for unit in world.subjects("fear"):
        feared, dread = world.targets(unit, "fear"), {}
        for way in STEPS:
            nouns = {other.noun for other in world.at(ahead(unit.cell, way))}
            dread[way] = sum(len(feared.get(noun, ())) for noun in nouns)
        if (most := max(dread.values())) and not world.has(unit, "sleep"):
            flights[unit] = _escape(world, unit, [way for way in dread if dread[way] == most]), most
    steps: Counter[Unit] = Counter()
    for unit, (escape, most) in flights.items():
        if escape:
            world.face(unit, escape)
            steps[unit] = most
    _walk(world, steps)


def _escape(world: World, unit: Unit, sides: list[str]) -> str | None:
    """Straight away from one side. Among several: ahead, right, left or back, if that is free."""
    if len(sides) == 1:
        return OPPOSITE[sides[0]]
    ways = [turned(unit.facing or "r", quarters) for quarters in (0, 1, 3, 2)]
    return next((w for w in ways if w not in sides and Step(world).can_go(unit, w)), None)


def shift(world: World) -> None:
    steps: Counter[Unit] = Counter()
    for belt, unit, facing in riders(world):
        world.face(unit, facing)
        steps[unit] += world.count(belt, "shift")
    _walk(world, steps, carried=True)


def riders(world: World) -> list[tuple[Unit, Unit, str]]:
    """Each SHIFT unit, something on it, and the way that it carries it."""
    belts = world.having("shift")
    return [(b, unit, b.facing) for b in belts for unit in world.touching(b) if unit is not b]


def fall(world: World) -> None:
    """FALL in each direction, until all have come to rest. Opposite directions cancel."""
    for _ in range(max(world.frame.width, world.frame.height)):
        fell = False
        for direction, word in FALLS.items():
            (dx, dy), against = STEPS[direction], FALLS[OPPOSITE[direction]]
            for unit in sorted(world.having(word), key=lambda u: -dx * u.cell[0] - dy * u.cell[1]):
                if unit.is_piece and world.count(unit, word) > world.count(unit, against):
                    fell |= _drop(world, unit, _heading(world, unit, direction))
        if not fell:
            return


def _drop(world: World, unit: Unit, direction: str) -> bool:
    """Go as far as is free, without pushing or turning, and break what is WEAK on the way."""
    fell = False
    while not unit.gone:
        step = Step(world)
        way = step.look(unit, direction)
        if not way.is_open:
            break
        fell = True
        step.enter(unit, direction, way)
        step.finish()
        weak = [
            other for other in world.touching(unit) if other is not unit and world.is_weak(other)
        ]
        if weak and not unit.gone and step.look(unit, direction).is_open:
            world.destroy(weak)
    return fell


def _awake(world: World, word: str) -> Counter[Unit]:
    """The units with a property and without SLEEP, each as often as rules give it."""
    return Counter(
        {u: world.count(u, word) for u in world.having(word) if not world.has(u, "sleep")}
    )


def _heading(world: World, unit: Unit, direction: str) -> str:
    return OPPOSITE[direction] if world.has(unit, "reverse") else direction


def _walk(
    world: World,
    steps: Counter[Unit],
    direction: str = "",
    bouncing: set[Unit] | None = None,
    carried: bool = False,
) -> None:
    """Units go a direction, or the way they face, all at once and a step at a time."""

    def headings(units: list[Unit]) -> dict[Unit, str]:
        return {unit: _heading(world, unit, direction or unit.facing) for unit in units}

    walkers = [unit for unit in steps if unit is not world.level and (direction or unit.facing)]
    for done in range(min(max(steps.values(), default=0), MAX_STEPS)):
        step = Step(world, carried)
        going = [unit for unit in walkers if steps[unit] > done and not unit.gone]
        stuck = step.insist(step.attempt(headings(going), pushing=False))
        if bouncing:
            for unit in stuck:
                if unit in bouncing:
                    world.face(unit, OPPOSITE[unit.facing])
            stuck = step.insist(headings(list(stuck)))
        world.destroy([u for u, way in stuck.items() if world.is_weak(u) and step.is_free(u, way)])
        step.finish()
