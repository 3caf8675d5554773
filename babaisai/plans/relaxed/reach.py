"""Everywhere that each tile and object might get to while the rules stay as they are.

A set of cells is an int, with the kernel's cell numbers as its bits. Each tile is followed on its
own, as if the others were always out of the way or helping, unless they surely never move. So
the sets are too large, never too small, and what they rule out cannot happen.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import attrgetter, or_
from typing import NamedTuple

from babaisai.game import Board
from babaisai.game.pieces import Frame
from babaisai.game.words import CORE_PROPERTIES, DEFAULT_COLOURS
from babaisai.plans.plan import Words, active_rules

Kind = tuple[str, str]  # a noun, and the colour that the object itself was given, or ""
Rules = frozenset[Words]
Sets = tuple[int, ...]  # several sets of cells


@dataclass(frozen=True, eq=False)
class Terrain:
    """What never changes on a board. Boards that agree in it share one, and its cached results."""

    floor: int
    directions: tuple[int, int, int, int]
    axes: tuple[int, ...]  # the offsets along which rules read
    words: tuple[str, ...]  # the word on each tile
    tiles_of: Mapping[str, list[int]]
    barriers: bool  # whether STOP and DEFEAT count
    final: tuple[str, ...] = ("defeat",)  # no walk goes on from an object that is one of these


class Objects(NamedTuple):
    """All objects of one kind."""

    kind: Kind
    maybe: int = 0  # the cells where one might be
    surely: int = 0  # the cells where one surely is
    most: int = 0  # how many there might be

    def __or__(self, other: "Objects") -> "Objects":
        """These and the others together."""
        cells = self.maybe | other.maybe, self.surely | other.surely
        return Objects(self.kind, *cells, self.most + other.most)


class Stage(NamedTuple):
    """The boards that there might be just after a change of rules."""

    rules: Rules
    tiles: Sets
    objects: tuple[Objects, ...]

    def having(self, property_: str) -> list[Objects]:
        return [g for g in self.objects if property_ in traits(self.rules, g.kind).properties]

    def movers(self) -> int:
        return union(group.maybe for group in self.having("you"))

    def join(self, other: "Stage") -> "Stage":
        """A stage that covers this one and another with the same rules."""
        sides = [{group.kind: group for group in stage.objects} for stage in (self, other)]
        objects = []
        for kind in sorted(sides[0] | sides[1]):
            a, b = (side.get(kind, Objects(kind)) for side in sides)
            most = max(a.most, b.most)
            objects.append(Objects(kind, a.maybe | b.maybe, a.surely & b.surely, most))
        return Stage(self.rules, tuple(map(or_, self.tiles, other.tiles)), tuple(objects))


class Reach(NamedTuple):
    """Where everything might get to from a stage, in any number of moves."""

    tiles: Sets
    objects: tuple[Objects, ...]
    you: int
    entered: Sets  # by direction: the cells that a YOU might step into
    pushed: Sets  # by direction: the cells that something might be pushed out of
    lone: bool  # one object moves, and only words can be pushed

    def met(self, rules: Rules, wins: bool) -> list[Kind]:
        """The kinds that a YOU might get onto: those that are WIN, or those that are not."""
        kinds = [group.kind for group in self.objects if group.maybe & self.you]
        return [kind for kind in kinds if wins == ("win" in traits(rules, kind).properties)]

    def might_goto(self, rules: Rules, words: Words, wins: bool) -> bool:
        return any(names(words, kind) for kind in self.met(rules, wins))


class Traits(NamedTuple):
    properties: frozenset[str]
    becomes: tuple[str, ...]
    kept: bool  # X IS X


@lru_cache(maxsize=4096)
def traits(rules: Rules, kind: Kind) -> Traits:
    targets = {rule[-1] for rule in rules if names(rule[:-2], kind)}
    properties = frozenset(targets.intersection(CORE_PROPERTIES))
    return Traits(properties, tuple(sorted(targets - properties - {kind[0]})), kind[0] in targets)


def names(words: Words, kind: Kind) -> bool:
    noun, colour = kind
    return words in ((noun,), (colour or DEFAULT_COLOURS.get(noun), noun))


def shift(cells: int, offset: int) -> int:
    return cells << offset if offset > 0 else cells >> -offset


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def each(cells: int) -> Iterator[int]:
    """The cells of a set, each as a set of its own."""
    while cells:
        yield cells & -cells
        cells &= cells - 1


def begin(board: Board, barriers: bool = True, by_name: bool = True) -> tuple[Terrain, Stage]:
    """Tiles are numbered `by_name`, so that more boards share a terrain, or else as they come."""
    stride = board.width + 1
    words: list[str] = []
    tiles: list[int] = []
    objects: dict[Kind, int] = {}
    pieces = sorted(board.pieces, key=attrgetter("name")) if by_name else board.pieces
    for name, x, y, is_word, colour, _ in pieces:
        cell = 1 << (y + 1) * stride + x + 1
        if is_word:
            words.append(name)
            tiles.append(cell)
        else:
            kind = name, colour or ""
            objects[kind] = objects.get(kind, 0) | cell
    frame = Frame(board.width, board.height, board.blocks, board.horizontal)
    groups = [Objects(kind, cells, cells, cells.bit_count()) for kind, cells in objects.items()]
    start = Stage(active_rules(board), tuple(tiles), tuple(sorted(groups)))
    return _terrain(frame, tuple(words), barriers), start


@lru_cache(maxsize=1024)
def _terrain(frame: Frame, words: tuple[str, ...], barriers: bool) -> Terrain:
    stride, row = frame.width + 1, (1 << frame.width) - 1
    floor = sum(row << (y + 1) * stride + 1 for y in range(frame.height))
    floor -= sum(1 << (y + 1) * stride + x + 1 for x, y in frame.blocks)
    tiles_of: dict[str, list[int]] = {}
    for tile, word in enumerate(words):
        tiles_of.setdefault(word, []).append(tile)
    axes = (1,) if frame.horizontal else (1, stride)
    return Terrain(floor, (1, -1, stride, -stride), axes, words, tiles_of, barriers)


def spread(
    terrain: Terrain,
    stage: Stage,
    firm: Rules | None = None,
    rails: Mapping[int, int] = {},
    filled: int = 0,
) -> Reach:
    """Where everything might get to from a stage.

    With `firm`, only those rules surely hold, and the stage's others come and go. `rails` gives
    some tiles the one axis along which they may move, or 0. The `filled` cells always hold a tile.
    """
    rules, firm = stage.rules, stage.rules if firm is None else firm
    tiles, objects = stage.tiles, {group.kind: group for group in stage.objects}
    row = terrain.directions[2]
    while True:
        before = objects.copy()
        changing = _transform(objects, rules, firm)
        movers, crates, stop, deadly, still = [], [], 0, 0, filled
        for kind, group in objects.items():
            might, must = traits(rules, kind).properties, traits(firm, kind).properties
            if "you" in might:
                movers.append(kind)
            if "push" in might:
                crates.append(kind)
                still |= group.surely if "push" in must and "you" not in might else 0
            elif "you" not in might and terrain.barriers:
                stop |= group.surely if "stop" in must else 0
                # An object that changes as it steps on a deadly cell may live.
                deadly |= group.surely if must.intersection(terrain.final) and not changing else 0
        cargo = union([objects[kind].maybe for kind in crates])
        ground = _Ground(terrain.directions, terrain.floor & ~stop, deadly, still, cargo)
        walks, settled = tuple([objects[kind].maybe for kind in movers]), None
        while tiles != settled:
            settled = tiles
            tiles, walks, entered, pushed = _push_around(ground, tiles, walks, tuple(rails.items()))
        for kind, cells in zip(movers, walks, strict=True):
            objects[kind] = Objects(kind, cells, 0, objects[kind].most)
        for kind in crates:
            _, maybe, surely, most = objects[kind]
            objects[kind] = Objects(kind, _slide(maybe, pushed, row), surely & ~union(pushed), most)
        if not (crates or changing) or before == objects:
            lone = not (crates or changing) and sum(objects[kind].most for kind in movers) == 1
            return Reach(tiles, tuple(objects.values()), union(walks), entered, pushed, lone)


class _Ground(NamedTuple):
    """The objects, reduced to how they hinder walking and pushing."""

    directions: tuple[int, int, int, int]
    open: int
    deadly: int
    still: int  # cells that surely hold something to push
    cargo: int  # cells that might hold an object to push


@lru_cache(maxsize=4096)
def _push_around(
    ground: _Ground, tiles: Sets, walks: Sets, rails: tuple[tuple[int, int], ...]
) -> tuple[Sets, Sets, Sets, Sets]:
    """One round: where the tiles and the movers get to, and what is entered and pushed.

    After the first round, most boards of a family have their tiles in the same sets.
    """
    row, axis_of = ground.directions[2], dict(rails)
    pushable, still = ground.cargo, ground.still
    for cells in tiles:
        pushable |= cells
        still |= 0 if cells & (cells - 1) else cells
    free = ground.open & ~still & ~ground.deadly
    walks = tuple([_walk(cells, free, row) for cells in walks])
    entered, pushed = _forces(ground, union(walks), still, pushable)
    loose, moved = union(pushed), list(tiles)
    for i, cells in enumerate(tiles):
        if cells & loose and axis_of.get(i) != 0:
            ways = pushed
            if i in axis_of:
                ways = (*pushed[:2], 0, 0) if axis_of[i] == 1 else (0, 0, *pushed[2:])
            moved[i] = _slide(cells, ways, row)
    return tuple(moved), walks, entered, pushed


def _transform(objects: dict[Kind, Objects], rules: Rules, firm: Rules) -> bool:
    changing = False
    for kind in list(objects):
        for noun in () if traits(firm, kind).kept else traits(rules, kind).becomes:
            changing, target = True, (noun, kind[1])
            objects[kind] = objects[kind]._replace(surely=0)
            _, maybe, surely, _ = objects.get(target, Objects(target))
            objects[target] = Objects(target, maybe | objects[kind].maybe, surely, 2)
    return changing


def _walk(cells: int, free: int, down: int) -> int:
    while True:
        more = cells | (cells << 1 | cells >> 1 | cells << down | cells >> down) & free
        if more == cells:
            return cells
        cells = more


def _slide(cells: int, pushed: tuple[int, ...], row: int) -> int:
    right, left, down, up = pushed
    while True:
        more = cells | (cells & right) << 1 | (cells & left) >> 1
        more |= (more & down) << row | (more & up) >> row
        if more == cells:
            return cells
        cells = more


def _forces(ground: _Ground, you: int, still: int, pushable: int) -> tuple[Sets, Sets]:
    """By direction, the cells that might be entered, and those that might be pushed out of."""
    entered, pushed = [], []
    for ahead in ground.directions:
        yielding, stuck = ground.open & ~still, ground.open & still
        while more := stuck & shift(yielding, -ahead):
            yielding, stuck = yielding | more, stuck ^ more
        force = shift(you, ahead) & yielding
        entered.append(force)
        while more := shift(force & pushable, ahead) & yielding & ~force:
            force |= more
        pushed.append(force & shift(yielding, -ahead))
    return tuple(entered), tuple(pushed)
