"""Where rules might lie, given where each tile might be."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from babaisai.game.words import COLOURS, CORE_PROPERTIES
from babaisai.plans.plan import Words
from babaisai.plans.relaxed.reach import Rules, Sets, Terrain, shift, union

_NOT_NOUNS = frozenset(("is", *COLOURS, *CORE_PROPERTIES))


class Placement(NamedTuple):
    """Some tiles in a line that begins at any of `starts`."""

    tiles: tuple[int, ...]
    axis: int
    starts: int

    def cells(self, place: int) -> int:
        return self.starts << place * self.axis


Placed = tuple[Sets, Mapping[Words, list[Placement]]]  # each tile's cells, and each rule's places


def is_rule(words: Words) -> bool:
    return (
        len(words) in (3, 4)
        and all(word in COLOURS for word in words[:-3])
        and words[-3] not in _NOT_NOUNS
        and words[-2] == "is"
        and words[-1] not in ("is", *COLOURS)
    )


def placements(terrain: Terrain, tiles: Sequence[int], rule: Words) -> list[Placement]:
    found = []
    for axis in terrain.axes:
        lines: list[tuple[tuple[int, ...], int]] = [((), -1)]
        for place, word in enumerate(rule):
            lines = [
                ((*line, tile), fit)
                for line, starts in lines
                for tile in terrain.tiles_of.get(word, ())
                if (fit := starts & tiles[tile] >> place * axis) and tile not in line
            ]
        found += [Placement(line, axis, starts) for line, starts in lines]
    return found


def spellable(terrain: Terrain, tiles: Sequence[int]) -> list[Words]:
    """Every rule that the tiles might spell."""
    rules: set[Words] = set()
    named = list(zip(terrain.words, tiles, strict=True))
    for axis, verb in product(terrain.axes, terrain.tiles_of.get("is", ())):
        before, after = tiles[verb] >> axis, tiles[verb] << axis
        subjects = {word for word, cells in named if cells & before} - _NOT_NOUNS
        targets = {word for word, cells in named if cells & after}
        rules.update(product(subjects, ("is",), targets))
    colours = [colour for colour in COLOURS if colour in terrain.tiles_of]
    rules.update([(colour, *rule) for colour in colours for rule in rules])
    return [rule for rule in sorted(rules) if is_rule(rule) and placements(terrain, tiles, rule)]


@lru_cache(maxsize=1024)
def narrow(terrain: Terrain, anywhere: Sets, rules: Rules) -> Placed | None:
    """Where the tiles and the rules might be while all these rules hold; None if they cannot."""
    tiles = list(anywhere)
    ways = {rule: placements(terrain, tiles, rule) for rule in sorted(rules)}
    while True:
        before = tiles.copy(), ways.copy()
        for rule in ways:
            others = [ways[other] for other in ways if other != rule]
            ways[rule] = [
                fit
                for way in ways[rule]
                if (fit := _refit(way, tiles)).starts
                and all(any(_agree(fit, theirs) for theirs in other) for other in others)
            ]
            if not ways[rule]:
                return None
            for tile in set(ways[rule][0].tiles).intersection(*(way.tiles for way in ways[rule])):
                tiles[tile] &= union([way.cells(way.tiles.index(tile)) for way in ways[rule]])
        if before == (tiles, ways):
            return tuple(tiles), ways


def _refit(way: Placement, tiles: Sequence[int]) -> Placement:
    starts = way.starts
    for place, tile in enumerate(way.tiles):
        starts &= tiles[tile] >> place * way.axis
    return way if starts == way.starts else Placement(way.tiles, way.axis, starts)


def _agree(a: Placement, b: Placement) -> bool:
    """Whether two different rules can lie so at once."""
    shared = [tile for tile in a.tiles if tile in b.tiles]
    if not shared:
        return True
    if len(shared) > 1:
        return False
    i, j = a.tiles.index(shared[0]), b.tiles.index(shared[0])
    in_line = (i, j) in ((0, len(b.tiles) - 1), (len(a.tiles) - 1, 0))
    return (in_line or a.axis != b.axis) and bool(shift(a.starts, i * a.axis) & b.cells(j))
