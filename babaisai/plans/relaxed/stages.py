"""The move that ends a stage by changing the rules, and the stage that comes next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from babaisai.game.words import COLOURS
from babaisai.plans.plan import Step, Words
from babaisai.plans.relaxed.placements import Placed, Placement, narrow, placements, spellable
from babaisai.plans.relaxed.reach import (
    Kind,
    Objects,
    Reach,
    Rules,
    Sets,
    Stage,
    Terrain,
    shift,
    spread,
    traits,
    union,
)

Ends = tuple[int, ...]  # by direction of the move, the cells where the mover might end up


@dataclass
class LastMove:
    """The rule changes that one move might make. It knows no object, so boards can share one."""

    terrain: Terrain
    rules: Rules
    before: Sets  # where each tile might be
    entered: Sets
    pushed: Sets
    lone: bool
    colours_move: bool  # a colour word changes a rule with none of the rule's own tiles moving
    _ends: dict[Step, Ends] = field(default_factory=dict)

    @cached_property
    def rails(self) -> dict[int, int]:
        """For each rule that needs two or more particular tiles, those tiles and its axis."""
        rails: dict[int, int] = {}
        for first, *others in self.last_position[1].values():
            needed = set(first.tiles).intersection(*(way.tiles for way in others))
            if len(needed) > 1 and all(way.axis == first.axis for way in others):
                rails.update(dict.fromkeys(needed, first.axis))
        return rails

    @cached_property
    def last_position(self) -> Placed:
        """Where the tiles might be just before the move, when the old rules still hold."""
        narrowed = narrow(self.terrain, self.before, self.rules)
        assert narrowed, "a stage starts with its rules in place"
        return narrowed

    @cached_property
    def arrivals(self) -> list[list[int]]:
        """By direction and tile, the cells that the move might push it into."""
        return [
            [shift(cells & pushed, ahead) for cells in self.last_position[0]]
            for ahead, pushed in zip(self.terrain.directions, self.pushed, strict=True)
        ]

    @cached_property
    def tiles(self) -> Sets:
        """Where each tile might be just after the move."""
        moved = zip(self.last_position[0], *self.arrivals, strict=True)
        return tuple(map(union, moved))

    @cached_property
    def pushable(self) -> int:
        return union(self.pushed)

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
        ends = self.entered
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
            ways = placements(self.terrain, self.tiles, change.words)
        else:
            ways = self.last_position[1][change.words]
        ends = [-1 if ways and self.colours_move else 0] * 4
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
                    left |= shift(cells & arrived, -ahead) if making else cells & self.pushed[i]
                if left:
                    ends[i] |= self.behind(left, i, way.tiles if making else ())
        return tuple(ends)

    def behind(self, cells: int, direction: int, taken: tuple[int, ...]) -> int:
        """The mover ends in a cell that a tile has left, or behind a line of other tiles."""
        if not self.lone:
            return -1
        others = [c for tile, c in enumerate(self.arrivals[direction]) if c and tile not in taken]
        anywhere = union(others)
        ends, line, length = cells, 0, 1
        while cells := cells & anywhere:
            line |= cells
            if sum(1 for arrivals in others if arrivals & line) < length:
                break
            cells, length = shift(cells, -self.terrain.directions[direction]), length + 1
            ends |= cells
        return ends


_last_move = lru_cache(maxsize=512)(LastMove)


class Exits:
    """A stage, and the ways out of it."""

    def __init__(self, terrain: Terrain, stage: Stage) -> None:
        self.terrain, self.rules = terrain, stage.rules
        reach = spread(terrain, stage)
        self._colours_move = any(
            reach.tiles[tile].bit_count() > 1
            for colour in COLOURS
            for tile in terrain.tiles_of.get(colour, ())
        )
        self._take(reach)
        if reach.lone:
            self._keep_rules_whole(stage)
        self.nouns = frozenset([group.kind[0] for group in self.reach.objects])
        self._after: dict[Rules, tuple[Stage, Mapping[Words, list[Placement]]] | None] = {}

    def _take(self, reach: Reach) -> None:
        self.reach, lone = reach, reach.lone and not self._colours_move
        sets = reach.tiles, reach.entered, reach.pushed
        self.move = _last_move(self.terrain, self.rules, *sets, lone, self._colours_move)

    def _keep_rules_whole(self, stage: Stage) -> None:
        """Keep to its line each tile of a rule that needs two or more particular tiles.

        A lone mover cannot shift both sideways at once, and shifting one would end the stage.
        """
        rails: dict[int, int] = {}
        while True:
            known = len(rails)
            rails |= self._rails(stage)
            if len(rails) == known:
                return
            self._take(spread(self.terrain, stage, rails=rails))

    def _rails(self, stage: Stage) -> dict[int, int]:
        reached, rails = self.reach.tiles, self.move.rails
        return {tile: axis for tile, axis in rails.items() if reached[tile] != stage.tiles[tile]}

    def after(
        self, changes: Sequence[Step]
    ) -> tuple[Stage, Mapping[Words, list[Placement]]] | None:
        """The next stage, and where its rules might lie."""
        rules = self.rules ^ {change.words for change in changes}
        if rules not in self._after:
            ends = self.move.ends(changes)
            placed = ends and narrow(self.terrain, self.move.tiles, rules)
            self._after[rules] = None
            if ends and placed:
                stage = Stage(rules, placed[0], self._objects(ends, rules))
                self._after[rules] = stage, placed[1]
        return self._after[rules]

    def _objects(self, ends: Ends, rules: Rules) -> tuple[Objects, ...]:
        objects: dict[Kind, Objects] = {}
        for group in self.reach.objects:
            if "you" in traits(self.rules, group.kind).properties:
                maybe = 0 if self.move.lone else group.maybe
                for ahead, cells in zip(self.terrain.directions, ends, strict=True):
                    maybe |= shift(group.maybe, ahead) & cells
                group = group._replace(maybe=maybe)
            _, becomes, kept = traits(rules, group.kind)
            for noun in becomes if becomes and not kept else group.kind[:1]:
                kind = noun, group.kind[1]
                objects[kind] = objects.get(kind, Objects(kind)) | group
        return tuple(sorted(objects.values()))
