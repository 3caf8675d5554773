"""A stage, the move that ends it, and the stage that comes next."""

from collections.abc import Mapping, Sequence

from babaisai.game.words import COLOURS
from babaisai.plans.plan import Step, Words
from babaisai.plans.relaxed.changes import Ends, changing
from babaisai.plans.relaxed.placements import Placing, narrow
from babaisai.plans.relaxed.reach import (
    Kind,
    Objects,
    Reach,
    Rules,
    Stage,
    Terrain,
    shift,
    spread,
    traits,
)


class Turning:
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
        self._after: dict[Rules, tuple[Stage, Mapping[Words, list[Placing]]] | None] = {}

    def _take(self, reach: Reach) -> None:
        sets = reach.tiles, reach.entered, reach.pushed
        self.reach = reach
        self.move = changing(self.terrain, self.rules, *sets, reach.lone, self._colours_move)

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
            self._take(spread(self.terrain, stage, rails=rails))

    def _rails(self, stage: Stage) -> dict[int, int]:
        reached, rails = self.reach.tiles, self.move.rails
        return {tile: axis for tile, axis in rails.items() if reached[tile] != stage.tiles[tile]}

    def after(self, changes: Sequence[Step]) -> tuple[Stage, Mapping[Words, list[Placing]]] | None:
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
                objects[kind] = objects.get(kind, Objects(kind, 0, 0, 0)) | group
        return tuple(sorted(objects.values()))
