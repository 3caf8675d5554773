"""The rule changes that one move might make, given where the tiles might be and be pushed."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from babaisai.plans.plan import Step
from babaisai.plans.relaxed.placements import Placed, narrow, placings, spellable
from babaisai.plans.relaxed.reach import Rules, Sets, Terrain, shift, union

Ends = tuple[int, ...]  # by direction of the move, the cells where the mover might end up


class Changing:
    """It knows no object, so most boards of a family can share one. Get it from `changing`."""

    def __init__(
        self,
        terrain: Terrain,
        rules: Rules,
        tiles: Sets,
        entered: Sets,
        pushed: Sets,
        lone: bool,
        colours_move: bool,
    ) -> None:
        self.terrain, self.rules = terrain, rules
        self._before, self._entered, self._pushed = tiles, entered, pushed
        # A colour word changes a rule by coming or going, with none of the rule's tiles moving.
        self._colours_move, self.lone = colours_move, lone and not colours_move
        self._ends: dict[Step, Ends] = {}

    @cached_property
    def rails(self) -> dict[int, int]:
        """The axis of each tile that is one of two or more for which a rule has no stand-in."""
        rails: dict[int, int] = {}
        for first, *others in self.last_position[1].values():
            needed = set(first.tiles).intersection(*(way.tiles for way in others))
            if len(needed) > 1 and all(way.axis == first.axis for way in others):
                rails.update(dict.fromkeys(needed, first.axis))
        return rails

    @cached_property
    def last_position(self) -> Placed:
        """Just before the move, the old rules still hold."""
        narrowed = narrow(self.terrain, self._before, self.rules)
        assert narrowed, "a stage starts with its rules in place"
        return narrowed

    @cached_property
    def arrivals(self) -> list[list[int]]:
        return [
            [shift(cells & pushed, ahead) for cells in self.last_position[0]]
            for ahead, pushed in zip(self.terrain.directions, self._pushed, strict=True)
        ]

    @cached_property
    def tiles(self) -> Sets:
        """Just after the move."""
        moved = zip(self.last_position[0], *self.arrivals, strict=True)
        return tuple(map(union, moved))

    @cached_property
    def pushable(self) -> int:
        return union(self._pushed)

    @cached_property
    def changes(self) -> list[Step]:
        """The changes to consider, in reference order."""
        made = [rule for rule in spellable(self.terrain, self.tiles) if rule not in self.rules]
        return [*self.breaks, *(Step("make", rule) for rule in made)]

    @cached_property
    def breaks(self) -> list[Step]:
        return [Step("break", rule) for rule in sorted(self.rules)]

    def ends(self, changes: Sequence[Step]) -> Ends | None:
        """Where one move that makes all these changes might end; None if there is no such move."""
        ends = self._entered
        for change in changes:
            if change not in self._ends:
                self._ends[change] = self._ends_of(change)
            ends = tuple(map(int.__and__, ends, self._ends[change]))
        return ends if any(ends) else None

    def groups(
        self, choices: Sequence[Step], most: int, given: tuple[Step, ...] = ()
    ) -> Iterator[tuple[Step, ...]]:
        """The given changes with up to `most` of the choices, in each way that one move allows."""
        if self.ends(given):
            yield given
            for i, choice in enumerate(choices if most else ()):
                yield from self.groups(choices[i + 1 :], most - 1, (*given, choice))

    def groups_doing(
        self, steps: tuple[Step, ...], done: int, unlisted: int
    ) -> Iterator[tuple[int, tuple[Step, ...]]]:
        """Each way for one move to do the next steps: the steps then done, and all its changes.

        At most `unlisted` of them are breaks that the steps do not list.
        """
        for end in range(done + 1, len(steps) + 1):
            listed = steps[done:end]
            if listed[-1].verb == "goto" or listed[-1] in listed[:-1] or not self.ends(listed):
                return
            makes = any(step.verb == "make" for step in listed)
            others = [step for step in self.breaks if step not in listed]
            for group in self.groups(others, unlisted if makes else 0, listed):
                yield end, group

    def _ends_of(self, change: Step) -> Ends:
        making = change.verb == "make"
        if making == (change.words in self.rules):
            return 0, 0, 0, 0
        if making:
            ways = placings(self.terrain, self.tiles, change.words)
        else:
            ways = self.last_position[1][change.words]
        ends = [-1 if ways and self._colours_move else 0] * 4
        for way in ways:
            for i, ahead in enumerate(self.terrain.directions):
                # A lone mover moves one line of tiles; along the rule, it begins at the near end.
                places = range(len(way.tiles))
                if self.lone and making and abs(ahead) == way.axis:
                    places = places[:1] if ahead > 0 else places[-1:]
                left = 0
                for place in places:
                    arrived = self.arrivals[i][way.tiles[place]]
                    cells = way.cells(place)
                    left |= shift(cells & arrived, -ahead) if making else cells & self._pushed[i]
                if left:
                    ends[i] |= self.behind(left, i, way.tiles if making else ())
        return tuple(ends)

    def behind(self, cells: int, direction: int, taken: tuple[int, ...]) -> int:
        """The mover ends in a cell that a tile has left, or behind a line of other tiles."""
        if not self.lone:
            return -1
        others = [c for tile, c in enumerate(self.arrivals[direction]) if c and tile not in taken]
        anywhere = 0
        for arrivals in others:
            anywhere |= arrivals
        ends, line, length = cells, 0, 1
        while cells := cells & anywhere:
            line |= cells
            if sum(1 for arrivals in others if arrivals & line) < length:
                break
            cells, length = shift(cells, -self.terrain.directions[direction]), length + 1
            ends |= cells
        return ends


changing = lru_cache(maxsize=512)(Changing)
