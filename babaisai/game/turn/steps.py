"""One step of many units, and what it runs into: STOP, PUSH, PULL, SWAP, locks and food."""

from typing import NamedTuple

from babaisai.game.pieces import OPPOSITE, Cell
from babaisai.game.turn.units import Unit, ahead
from babaisai.game.turn.world import World


class Way(NamedTuple):
    """What a unit would meet in the next cell."""

    blocked: bool
    pushed: list[Unit]
    locks: list[Unit]  # OPEN or SHUT partners
    food: list[Unit]

    @property
    def is_open(self) -> bool:
        """Whether it can be entered without a push."""
        return not (self.blocked or self.pushed)


class Step:
    """Nothing leaves its cell until all have decided."""

    def __init__(self, world: World, carried: bool = False) -> None:
        self.world = world
        self.carried = carried
        self.goals: dict[Unit, tuple[Cell, str]] = {}  # where each is going, and its facing there
        self._round: dict[tuple[Unit, str], tuple[Way, str]] = {}  # who goes now, and how
        self._swapped: dict[Unit, tuple[Cell, str]] = {}
        self._crushed: list[Unit] = []
        self._yields: dict[tuple[Unit, str], bool] = {}

    def insist(self, headings: dict[Unit, str]) -> dict[Unit, str]:
        """Try until no more can go, since one that leaves may clear the way for the next."""
        while headings and len(stuck := self.attempt(headings, pushing=True)) < len(headings):
            headings = stuck
        return headings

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
                if world.has(world.level, "push") and not world.is_open(
                    ahead(unit.cell, direction)
                ):
                    world.face(world.level, direction)
        self._commit()
        return stuck

    def enter(self, unit: Unit, direction: str, way: Way) -> None:
        """Send one unit on, with nothing in tow."""
        self._round[unit, direction] = way, unit.facing
        self._commit()

    def look(
        self, unit: Unit, direction: str, ignore: Unit | None = None, swapping: bool = False
    ) -> Way:
        world, has = self.world, self.world.has
        cell = ahead(unit.cell, direction)
        blocked = not (world.is_open(cell) and self.is_free(unit, direction))
        pushed, locks, food = [], [], []
        for other in () if has(unit, "phantom") else world.at(cell):
            touches = world.float_alike(unit, other)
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
        return Way(blocked, pushed, locks, food)

    def is_free(self, unit: Unit, direction: str) -> bool:
        """Whether a unit could leave its cell, if nothing were in the way."""
        return not (self.world.is_pinned(unit, direction) or self._holders(unit))

    def can_go(self, unit: Unit, direction: str) -> bool:
        if (unit, direction) not in self._yields:
            self._yields[unit, direction] = self._is_clear(self.look(unit, direction), direction)
        return self._yields[unit, direction]

    def _holders(self, unit: Unit) -> list[Unit]:
        """HOLD, which has no grip on other HOLD objects."""
        world = self.world
        if "hold" not in world.book.holders or world.has(unit, "hold"):
            return []
        return [other for other in world.meeting(unit) if world.has(other, "hold")]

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
        return (forced or self.world.has(unit, "swap")) and self.is_free(unit, OPPOSITE[direction])

    def _is_clear(self, way: Way, direction: str) -> bool:
        return not way.blocked and all(
            self.world.is_weak(unit) or self.can_go(unit, direction) for unit in way.pushed
        )

    def _go(self, unit: Unit, direction: str, way: Way) -> None:
        """Take a unit along, with all that it pushes, swaps with and pulls, which turn to go."""
        pending = [(unit, way, unit.facing)]
        while pending:
            unit, way, facing = pending.pop()
            if (unit, direction) in self._round:
                continue
            self._round[unit, direction] = way, facing
            for other in way.pushed:
                if self.can_go(other, direction):
                    pending.append((other, self.look(other, direction), direction))
                elif self.world.is_weak(other):
                    self._crushed.append(other)
            self._swap(unit, direction)
            pending += self._pulled(unit, direction)

    def _swap(self, unit: Unit, direction: str) -> None:
        has = self.world.has
        for other in () if has(unit, "phantom") else self.world.at(ahead(unit.cell, direction)):
            if other not in self.goals and self._swaps(other, direction, has(unit, "swap")):
                self._swapped[other] = unit.cell, other.facing

    def _pulled(self, unit: Unit, direction: str) -> list[tuple[Unit, Way, str]]:
        if "pull" not in self.world.book.holders:
            return []
        followers = []
        for other in self.world.at(ahead(unit.cell, OPPOSITE[direction])):
            if self.world.has(other, "pull") and not self._is_leaving(other, direction):
                way = self.look(other, direction, ignore=unit)
                if not way.blocked:  # it pushes what will go, and comes to lie on what will not
                    followers.append((other, way, direction))
        return followers

    def _commit(self) -> None:
        self.goals |= self._swapped
        leaving = {unit for unit, _ in self._round}  # what moves away is neither opened nor eaten
        for (unit, direction), (way, facing) in self._round.items():
            for lock in way.locks:
                if not (lock.gone or unit.gone or lock in leaving):
                    self.world.destroy([unit, lock])
            if not unit.gone:
                self.world.destroy(
                    [u for u in way.food if u not in leaving and u not in self.goals]
                )
            if unit not in self.goals or unit in self._swapped:  # of two ways, the first wins
                self.goals[unit] = ahead(unit.cell, direction), facing
        self.world.destroy(self._crushed)
        self._round, self._swapped, self._crushed, self._yields = {}, {}, [], {}

    def finish(self) -> None:
        # Going through the stacks keeps the order of pieces that move together.
        starts = dict.fromkeys(unit.cell for unit in self.goals)
        goals = {}
        for unit in [unit for cell in starts for unit in self.world.at(cell)]:
            carriers = [holder for holder in self._holders(unit) if holder in self.goals]
            if unit in self.goals:
                goals[unit] = self.goals[unit]
            elif carriers and not self.world.has(unit, "still"):
                goals[unit] = self.goals[carriers[0]][0], unit.facing
        for unit, (cell, facing) in goals.items():
            self.world.face(unit, facing)
            self.world.place(unit, cell)


def _unlocks(world: World, one: Unit, other: Unit) -> bool:
    has = world.has
    fit = (has(one, "open") and has(other, "shut")) or (has(one, "shut") and has(other, "open"))
    return fit and not (has(one, "safe") and has(other, "safe"))
