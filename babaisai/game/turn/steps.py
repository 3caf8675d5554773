"""One step of many units, and what it runs into: STOP, PUSH, PULL, SWAP, locks and food."""

from collections.abc import Hashable
from dataclasses import dataclass

from babaisai.game.pieces import OPPOSITE, Cell
from babaisai.game.turn.units import Unit, ahead
from babaisai.game.turn.world import World


@dataclass(slots=True)
class Way:
    """What a unit would meet in the next cell. Units that are alike in one cell share one."""

    blocked: bool
    pushed: list[Unit]
    locks: list[Unit]  # OPEN or SHUT partners
    food: list[Unit]
    unsent: list[Unit]  # those of `pushed` that may not be on their way yet
    clear: bool | None = None  # whether all of `pushed` gives way, once that is known

    @property
    def is_open(self) -> bool:
        """Whether it can be entered without a push."""
        return not (self.blocked or self.pushed)


class Step:
    """Units decide in rounds where to go, and none leaves its cell until `finish`."""

    def __init__(self, world: World, carried: bool = False) -> None:
        self.world = world
        self.carried = carried
        self.goals: dict[Unit, tuple[Cell, str]] = {}  # where each is going, and its facing there
        self._round: dict[tuple[Unit, str], tuple[Way, str]] = {}  # who goes now, and how
        self._swapped: dict[Unit, tuple[Cell, str]] = {}
        self._crushed: list[Unit] = []
        self._ways: dict[Hashable, Way] = {}
        self._last_way: Way | None = None
        self._unpulled: dict[tuple[Cell, str], list[Unit]] = {}
        self._went: list[tuple[Unit, str]] = []  # in the last round

    def insist(self, headings: dict[Unit, str]) -> dict[Unit, str]:
        """Try until no more can go, since one that leaves may clear the way for the next."""
        if not headings:
            return {}
        world, stuck, trying = self.world, dict(headings), headings
        waiting: dict[tuple[Cell, str], list[tuple[int, Unit]]] = {}
        for number, (unit, direction) in enumerate(headings.items()):
            if world.is_open(ahead(unit.cell, direction)):
                waiting.setdefault((unit.cell, direction), []).append((number, unit))
        while trying:
            version = world.version
            if not (gone := trying.keys() - self.attempt(trying, pushing=True).keys()):
                break
            for unit in gone:
                del stuck[unit]
            if not stuck or (world.book.relations and world.version != version):
                trying = dict(stuck)  # a change can reach any unit through a condition
            else:
                woken = sorted(each for start in self._behind() for each in waiting.get(start, ()))
                trying = {unit: stuck[unit] for _, unit in woken if unit in stuck}
        return stuck

    def _behind(self) -> set[tuple[Cell, str]]:
        """The cells and directions from which a step or a push meets what the last round moved."""
        stirred = {cell for unit, way in self._went for cell in (unit.cell, ahead(unit.cell, way))}
        starts = set()
        for direction, back in OPPOSITE.items():
            for cell in stirred:
                starts.add((cell, direction))
                while (cell := ahead(cell, back)) not in stirred:
                    starts.add((cell, direction))
                    if not self.world.having_at(cell, "push"):
                        break
        return starts

    def attempt(self, headings: dict[Unit, str], pushing: bool) -> dict[Unit, str]:
        """Send on their way the units that can go, and return the others.

        One that was destroyed earlier in this step still pushes.
        """
        world, stuck = self.world, {}
        for unit, direction in headings.items():
            way = self.look(unit, direction, swapping=world.has(unit, "swap"))
            if (pushing or not way.pushed) and self._is_clear(way, direction):
                self._go(unit, direction, way)
            else:
                stuck[unit] = direction
                cell = ahead(unit.cell, direction)
                if world.has(world.level, "push") and not world.is_open(cell):
                    world.face(world.level, direction)
        self._went = list(self._round)
        self._commit()
        return stuck

    def enter(self, unit: Unit, direction: str, way: Way) -> None:
        """Send one unit on, without pushing or pulling."""
        self._round[unit, direction] = way, unit.facing
        self._commit()

    def look(
        self, unit: Unit, direction: str, ignore: Unit | None = None, swapping: bool = False
    ) -> Way:
        world, has = self.world, self.world.has
        kind = unit.cell, unit.noun, unit.colour, unit.facing, unit.gone
        key = kind, direction, ignore, swapping, world.version
        world.checks.spend(1)
        if key in self._ways:
            return self._ways[key]
        world.checks.spend(4)  # the unit's own properties
        cell = ahead(unit.cell, direction)
        blocked = not (world.is_open(cell) and world.is_free(unit, direction))
        pushed, locks, food = [], [], []
        for other in () if has(unit, "phantom") else world.at(cell):
            touches = world.floats(unit) == world.floats(other)
            if other is ignore:
                continue
            if touches and _unlocks(world, unit, other):
                locks.append(other)
            elif touches and other.noun in world.targets(unit, "eat") and not has(other, "safe"):
                food.append(other)
            elif self._is_leaving(other, direction) or self._swaps(other, direction, swapping):
                continue
            elif has(other, "push"):
                pushed.append(other)
            elif has(other, "stop") or has(other, "pull"):
                blocked |= not (touches and world.is_weak(other))
        self._ways[key] = Way(blocked, pushed, locks, food, unsent=pushed)
        return self._ways[key]

    def can_go(self, unit: Unit, direction: str) -> bool:
        return self._is_clear(self.look(unit, direction), direction)

    def _is_leaving(self, unit: Unit, direction: str) -> bool:
        """Whether a unit is going on ahead or, as at the corner of a belt, carried aside."""
        if unit not in self.goals:
            return False
        goal = self.goals[unit][0]
        if self.carried:
            return goal != ahead(unit.cell, OPPOSITE[direction])
        return goal == ahead(unit.cell, direction)

    def _swaps(self, unit: Unit, direction: str, forced: bool) -> bool:
        """Whether a unit trades places with what enters its cell."""
        world = self.world
        return (forced or world.has(unit, "swap")) and world.is_free(unit, OPPOSITE[direction])

    def _is_clear(self, way: Way, direction: str) -> bool:
        if way.clear is None:
            gives_way = (self.world.is_weak(u) or self.can_go(u, direction) for u in way.pushed)
            way.clear = not way.blocked and all(gives_way)
        return way.clear

    def _go(self, unit: Unit, direction: str, way: Way) -> None:
        """Send a unit on, with all that it pushes, swaps with and pulls."""
        pending = [(unit, way, unit.facing)]
        while pending:
            unit, way, facing = pending.pop()
            if (unit, direction) in self._round:
                continue
            self._round[unit, direction] = way, facing
            pushed, way.unsent = way.unsent, []
            for other in pushed:
                if not self.can_go(other, direction):
                    self._crushed += [other] * self.world.is_weak(other)
                elif (other, direction) not in self._round:
                    way.unsent.append(other)
                    pending.append((other, self.look(other, direction), direction))
            if way is not self._last_way:  # a stack of like units need only swap once
                self._swap(unit, direction)
            self._last_way = way
            pending += self._pulled(unit, direction)

    def _swap(self, unit: Unit, direction: str) -> None:
        has = self.world.has
        if "swap" not in self.world.book.holders or has(unit, "phantom"):
            return
        cell, forced = ahead(unit.cell, direction), has(unit, "swap")
        for other in self.world.at(cell) if forced else self.world.having_at(cell, "swap"):
            if other not in self.goals and self._swaps(other, direction, forced):
                self._swapped[other] = unit.cell, other.facing

    def _pulled(self, unit: Unit, direction: str) -> list[tuple[Unit, Way, str]]:
        if "pull" not in self.world.book.holders:
            return []
        followers, cell = [], ahead(unit.cell, OPPOSITE[direction])
        behind = self._unpulled.get((cell, direction), self.world.having_at(cell, "pull"))
        behind = [other for other in behind if (other, direction) not in self._round]
        self._unpulled[cell, direction] = behind
        for other in behind:
            if not self._is_leaving(other, direction):
                way = self.look(other, direction, ignore=unit)
                if not way.blocked:  # it pushes what can move, and lands on top of what cannot
                    followers.append((other, way, direction))
        return followers

    def _commit(self) -> None:
        self.goals |= self._swapped
        leaving = {unit for unit, _ in self._round}  # what moves away is neither opened nor eaten
        for (unit, direction), (way, facing) in self._round.items():
            for lock in way.locks:
                if not (lock.gone or unit.gone or lock in leaving):
                    self.world.destroy([unit, lock])
            if way.food and not unit.gone:
                self.world.destroy(u for u in way.food if u not in leaving and u not in self.goals)
                way.food = [other for other in way.food if not other.gone]
            if unit not in self.goals or unit in self._swapped:  # of two ways, the first wins
                self.goals[unit] = ahead(unit.cell, direction), facing
        self.world.destroy(self._crushed)
        self._round, self._swapped, self._crushed, self._ways, self._unpulled = {}, {}, [], {}, {}

    def finish(self) -> None:
        # Going through the stacks keeps the order of pieces that move together.
        starts = dict.fromkeys(unit.cell for unit in self.goals)
        goals = {}
        for unit in [unit for cell in starts for unit in self.world.at(cell)]:
            if unit in self.goals:
                goals[unit] = self.goals[unit]
                continue
            carrier = next((u for u in self.world.holders(unit) if u in self.goals), None)
            if carrier and not self.world.has(unit, "still"):
                goals[unit] = self.goals[carrier][0], unit.facing
        for unit, (cell, facing) in goals.items():
            self.world.face(unit, facing)
            self.world.place(unit, cell)


def _unlocks(world: World, one: Unit, other: Unit) -> bool:
    has = world.has
    fit = (has(one, "open") and has(other, "shut")) or (has(one, "shut") and has(other, "open"))
    return fit and not (has(one, "safe") and has(other, "safe"))
