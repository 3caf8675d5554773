"""The words that set things moving: YOU, MOVE, AUTO, NUDGE, FEAR and SHIFT."""

from collections import Counter

from babaisai.game.limits import MAX_STEPS
from babaisai.game.pieces import OPPOSITE, STEPS
from babaisai.game.turn.steps import Step
from babaisai.game.turn.units import Unit, ahead, turned
from babaisai.game.turn.world import World
from babaisai.game.words import NUDGES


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
    flights, trial = {}, Step(world)
    for unit in world.subjects("fear"):
        feared, dread = world.targets(unit, "fear"), {}
        for way in STEPS:
            nouns = world.nouns_at(ahead(unit.cell, way))
            dread[way] = sum(times for noun, times in feared.items() if noun in nouns)
        if (most := max(dread.values())) and not world.has(unit, "sleep"):
            flights[unit] = _escape(trial, unit, [way for way in dread if dread[way] == most]), most
    steps: Counter[Unit] = Counter()
    for unit, (escape, most) in flights.items():
        if escape:
            world.face(unit, escape)
            steps[unit] = most
    _walk(world, steps)


def _escape(trial: Step, unit: Unit, sides: list[str]) -> str | None:
    """Straight away from one side. Among several: ahead, right, left or back, if that is free."""
    if len(sides) == 1:
        return OPPOSITE[sides[0]]
    ways = [turned(unit.facing or "r", quarters) for quarters in (0, 1, 3, 2)]
    return next((w for w in ways if w not in sides and trial.can_go(unit, w)), None)


def shift(world: World) -> None:
    steps: Counter[Unit] = Counter()
    for belt, facing, riders in [(b, b.facing, world.touching(b)) for b in world.having("shift")]:
        world.checks.spend(len(riders))
        for unit in riders:
            if unit is not belt:
                world.face(unit, facing)
                steps[unit] += world.count(belt, "shift")
    _walk(world, steps, carried=True)


def _awake(world: World, word: str) -> Counter[Unit]:
    """The units with a property and without SLEEP, each as often as rules give it."""
    return Counter(
        {u: world.count(u, word) for u in world.having(word) if not world.has(u, "sleep")}
    )


def _walk(
    world: World,
    steps: Counter[Unit],
    direction: str = "",
    bouncing: set[Unit] | None = None,
    carried: bool = False,
) -> None:
    """Units go a direction, or the way they face, all at once and a step at a time."""
    if not steps:
        return

    def headings(units: list[Unit]) -> dict[Unit, str]:
        return {unit: world.heading(unit, direction or unit.facing) for unit in units}

    walkers = [unit for unit in steps if unit is not world.level and (direction or unit.facing)]
    for done in range(min(max(steps.values()), MAX_STEPS)):
        step = Step(world, carried)
        walkers = [unit for unit in walkers if steps[unit] > done and not unit.gone]
        stuck = step.insist(step.attempt(headings(walkers), pushing=False))
        if bouncing:
            for unit in stuck:
                if unit in bouncing:
                    world.face(unit, OPPOSITE[unit.facing])
            stuck = step.insist(headings(list(stuck)))
        world.destroy([u for u, way in stuck.items() if world.is_weak(u) and world.is_free(u, way)])
        step.finish()
