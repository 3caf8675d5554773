"""The move that ends a stage: which rule changes it might make, and where that leaves things."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from babaisai.game.words import COLOURS
from babaisai.plans.plan import Step, Words
from babaisai.plans.relaxed.placing import Placing, narrow, placings, spellable
from babaisai.plans.relaxed.reach import Kind, Objects, Rules, Stage, Terrain, shift, spread, traits

Ends = tuple[int, ...]  # by direction of the move, the cells where the mover might end up


class Turning:
    """A stage, and the ways out of it."""

    def __init__(self, terrain: Terrain, stage: Stage) -> None:
        self.terrain, self.rules = terrain, stage.rules
        self.reach = spread(terrain, stage)
        # A colour word changes a rule by coming or going, with none of the rule's tiles moving.
        self._colours_move = any(
            self.reach.tiles[tile].bit_count() > 1
            for colour in COLOURS
            for tile in terrain.tiles_of.get(colour, ())
        )
        self._lone = self.reach.lone and not self._colours_move
        if self.reach.lone:
            self._keep_rules_whole(stage)
        self._ends: dict[Step, Ends] = {}
        self._after: dict[Rules, tuple[Stage, dict[Words, list[Placing]]] | None] = {}

    def _keep_rules_whole(self, stage: Stage) -> None:
        """A lone mover cannot shift two tiles of a rule sideways at once.

        So where a rule has no stand-in for two of its tiles, moving one off its line would end
        the stage.
        """
        rails: dict[int, int] = {}
        while True:
            known = len(rails)
            rails |= self._rails(stage)
            if len(rails) == known:
                return
            self.reach = spread(self.terrain, stage, rails=rails)
            del self._last_position

    def _rails(self, stage: Stage) -> dict[int, int]:
        rails: dict[int, int] = {}
        for first, *others in self._last_position[1].values():
            needed = set(first.tiles).intersection(*(way.tiles for way in others))
            if len(needed) > 1 and all(way.axis == first.axis for way in others):
                loose = [tile for tile in needed if self.reach.tiles[tile] != stage.tiles[tile]]
                rails.update(dict.fromkeys(loose, first.axis))
        return rails

    @cached_property
    def _last_position(self) -> tuple[list[int], dict[Words, list[Placing]]]:
        """Just before the move, the old rules still hold."""
        narrowed = narrow(self.terrain, self.reach.tiles, self.rules)
        assert narrowed, "a stage starts with its rules in place"
        return narrowed

    @cached_property
    def _arrivals(self) -> list[list[int]]:
        return [
            [shift(cells & pushed, ahead) for cells in self._last_position[0]]
            for ahead, pushed in zip(self.terrain.directions, self.reach.pushed, strict=True)
        ]

    @cached_property
    def _tiles(self) -> list[int]:
        moved = zip(self._last_position[0], *self._arrivals, strict=True)
        return [stayed | right | left | down | up for stayed, right, left, down, up in moved]

    @cached_property
    def pushable(self) -> int:
        right, left, down, up = self.reach.pushed
        return right | left | down | up

    @cached_property
    def changes(self) -> list[Step]:
        """The changes to consider, in reference order."""
        made = [rule for rule in spellable(self.terrain, self._tiles) if rule not in self.rules]
        return [*self.breaks, *(Step("make", rule) for rule in made)]

    @cached_property
    def breaks(self) -> list[Step]:
        return [Step("break", rule) for rule in sorted(self.rules)]

    def ends(self, changes: Sequence[Step]) -> Ends | None:
        """Where one move that makes all these changes might end; None if there is no such move."""
        ends = self.reach.entered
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

    def after(self, changes: Sequence[Step]) -> tuple[Stage, dict[Words, list[Placing]]] | None:
        """The next stage, and where its rules might lie."""
        rules = self.rules ^ {change.words for change in changes}
        if rules not in self._after:
            ends = self.ends(changes)
            placed = ends and narrow(self.terrain, self._tiles, rules)
            self._after[rules] = None
            if ends and placed:
                stage = Stage(rules, tuple(placed[0]), self._objects(ends, rules))
                self._after[rules] = stage, placed[1]
        return self._after[rules]

    def _ends_of(self, change: Step) -> Ends:
        making = change.verb == "make"
        if making == (change.words in self.rules):
            return 0, 0, 0, 0
        if making:
            ways = placings(self.terrain, self._tiles, change.words)
        else:
            ways = self._last_position[1][change.words]
        ends = [-1 if ways and self._colours_move else 0] * 4
        for way in ways:
            for i, ahead in enumerate(self.terrain.directions):
                # A lone mover moves one line of tiles; along the rule, it begins at the near end.
                places = range(len(way.tiles))
                if self._lone and making and abs(ahead) == way.axis:
                    places = places[:1] if ahead > 0 else places[-1:]
                left = 0
                for place in places:
                    arrived = self._arrivals[i][way.tiles[place]]
                    cells = way.cells(place)
                    left |= (
                        shift(cells & arrived, -ahead) if making else cells & self.reach.pushed[i]
                    )
                if left:
                    ends[i] |= self._behind(left, i, way.tiles if making else ())
        return tuple(ends)

    def _behind(self, cells: int, direction: int, taken: tuple[int, ...]) -> int:
        """The mover ends in a cell that a tile has left, or behind a line of other tiles."""
        if not self._lone:
            return -1
        others = [c for tile, c in enumerate(self._arrivals[direction]) if c and tile not in taken]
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

    def _objects(self, ends: Ends, rules: Rules) -> tuple[Objects, ...]:
        objects: dict[Kind, Objects] = {}
        for group in self.reach.objects:
            if "you" in traits(self.rules, group.kind).properties:
                maybe = 0 if self._lone else group.maybe
                for ahead, cells in zip(self.terrain.directions, ends, strict=True):
                    maybe |= shift(group.maybe, ahead) & cells
                group = group._replace(maybe=maybe)
            _, becomes, kept = traits(rules, group.kind)
            for noun in becomes if becomes and not kept else group.kind[:1]:
                kind = noun, group.kind[1]
                objects[kind] = objects.get(kind, Objects(kind, 0, 0, 0)) | group
        return tuple(sorted(objects.values()))
