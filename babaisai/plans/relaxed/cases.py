"""The move that ends a stage, case by case: a case pins the mover and some tiles to cells."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from babaisai.game.words import COLOURS
from babaisai.plans.plan import Step
from babaisai.plans.relaxed.placements import narrow, placements, spellable
from babaisai.plans.relaxed.reach import Stage, Terrain, each, shift, spread, union
from babaisai.plans.relaxed.stages import Exits

Pins = dict[int, tuple[int, int]]  # for some tiles, the cell before a move and the cell after it


class Push(NamedTuple):
    direction: int
    end: int  # the cell where the mover ends up
    pins: Pins


class PinnedExits(Exits):
    """A stage, and the ways out of it one by one.

    Cases are told apart only in a `plain` stage, which has a lone mover, no word on top of it and
    no colour words. A move then shifts one unbroken line of tiles and nothing else. A tile that is
    known to lie on a `watched` cell is `held`: to push it ends the stage, as a rule change does.
    """

    def __init__(self, terrain: Terrain, stage: Stage, watched: int) -> None:
        self.plain = False
        self.held: list[int] = []
        self._watched = watched
        super().__init__(terrain, stage)

    def _keep_rules_whole(self, stage: Stage) -> None:
        """Also hold the watched tiles, and fill the cells of each rule that has only one place."""
        buried = stage.movers() & union(stage.tiles)
        self.plain = not buried and self.terrain.tiles_of.keys().isdisjoint(COLOURS)
        for tile, cells in enumerate(stage.tiles):
            if self.plain and cells.bit_count() == 1 and cells & self._watched:
                self.held.append(tile)
        rails, filled, known = dict.fromkeys(self.held, 0), 0, (0, 0)
        while True:
            rails = self._rails(stage) | rails
            for first, *others in self.move.last_position[1].values():
                same = all((way.axis, way.starts) == (first.axis, first.starts) for way in others)
                if same and first.starts.bit_count() == 1:
                    filled |= union(map(first.cells, range(len(first.tiles))))
            if (len(rails), filled) == known:
                return
            known = len(rails), filled
            self._take(spread(self.terrain, stage, rails=rails, filled=filled))

    def pushes(self, changes: Sequence[Step]) -> Iterator[Push]:
        """Each push that might make all these changes; with none, each that moves a held tile."""
        for direction, ends in enumerate(self.move.ends(changes) or ()):
            if not ends:
                continue
            found: list[tuple[Pins, int]] = [({}, ends)]
            parts = [self._moving(change, direction) for change in changes]
            for part in parts or [self._nudging(direction)]:
                found = [
                    (pins | more, ends & behind)
                    for more, behind in part
                    for pins, ends in found
                    if ends & behind and all(pins[t] == more[t] for t in pins.keys() & more)
                ]
            yield from (Push(direction, end, pins) for pins, ends in found for end in each(ends))

    def _nudging(self, direction: int) -> Iterator[tuple[Pins, int]]:
        """How a held tile might move, and where the mover might then end up."""
        for tile in self.held:
            if after := self.move.arrivals[direction][tile]:
                before = self.reach.tiles[tile]
                yield {tile: (before, after)}, self.move.behind(before, direction, (tile,))

    def _moving(self, change: Step, direction: int) -> Iterator[tuple[Pins, int]]:
        """How the tiles of the rule might move, and where the mover might then end up."""
        ahead, making = self.terrain.directions[direction], change.verb == "make"
        last, old = self.move.last_position
        ways = (
            placements(self.terrain, self.move.tiles, change.words) if making else old[change.words]
        )
        for way in ways:
            # The places that move, the hindmost first. Along its line, a whole rule stays whole.
            choices: list[tuple[int, ...]] = []
            if abs(ahead) != way.axis:
                choices = [(0,), (1,), (2,)]
            elif making:
                choices = [(0,), (0, 1)] if ahead > 0 else [(2,), (2, 1)]
            for start, moving in product(each(way.starts), choices):
                pins: Pins = {}
                for place, tile in enumerate(way.tiles):
                    cell, step = start << place * way.axis, ahead if place in moving else 0
                    before = shift(cell, -step) if making else cell
                    after = shift(before, step)
                    if not after & (self.move.arrivals[direction] if step else last)[tile]:
                        break
                    pins[tile] = before, after
                else:
                    hindmost, _ = pins[way.tiles[moving[0]]]
                    yield pins, self.move.behind(hindmost, direction, way.tiles)

    def cases(
        self, push: Push, coarse: Stage, wanted: Callable[[Stage], bool]
    ) -> Iterator[tuple[Stage, Pins]]:
        """The stages within `coarse` that the push might lead to, if they are `wanted`.

        There is one for each choice of tiles to fill the line between the mover and those pinned.
        """
        direction, end, pins = push
        ahead, arrivals = self.terrain.directions[direction], self.move.arrivals[direction]
        moved = union(after for before, after in pins.values() if before != after)
        line, gaps, cell = 0, [], end
        others = union(cells for tile, cells in enumerate(arrivals) if tile not in pins)
        while cell := shift(cell, ahead) & (moved | others):
            line |= cell
            if moved & ~line and not cell & moved:
                gaps.append(cell)
        if moved & ~line:
            return iter(())
        empty = end | shift(end, -ahead)  # no word lies where the mover is, or just was
        free = [
            (stayed | arrived & line) & cells & ~empty
            for stayed, arrived, cells in zip(
                self.move.last_position[0], arrivals, coarse.tiles, strict=True
            )
        ]
        ends = tuple(end if i == direction else 0 for i in range(4))
        objects = self._objects(ends, coarse.rules)

        def fill(pins: Pins, gaps: list[int]) -> Iterator[tuple[Stage, Pins]]:
            tiles = [c & pins[tile][1] if tile in pins else c for tile, c in enumerate(free)]
            stage = Stage(coarse.rules, tuple(tiles), objects)
            if not (all(tiles) and wanted(stage)):
                return
            if gaps:
                for tile, cells in enumerate(arrivals):
                    if cells & gaps[0] and tile not in pins:
                        yield from fill(pins | {tile: (shift(gaps[0], -ahead), gaps[0])}, gaps[1:])
            elif (settled := self._settled(stage)) and wanted(settled):
                yield settled, pins

        return fill(pins, gaps)

    def _settled(self, stage: Stage) -> Stage | None:
        """Narrow the stage until it spells only its rules and no tiles overlap; or else None."""
        while True:
            sure = [cells for cells in stage.tiles if cells.bit_count() == 1]
            taken = union(sure)
            apart = [cells if cells in sure else cells & ~taken for cells in stage.tiles]
            placed = narrow(self.terrain, tuple(apart), stage.rules)
            if taken.bit_count() < len(sure) or not placed or not all(placed[0]):
                return None
            if placed[0] == stage.tiles:
                spelt = spellable(self.terrain, [c if c in sure else 0 for c in apart])
                return stage if stage.rules.issuperset(spelt) else None
            stage = stage._replace(tiles=placed[0])
