"""Pack rooms into solid rock, and join each to the next by a tunnel.

Nothing touches anything else, except a tunnel and the two rooms that it joins. So a word can move
only as its own room allows. A set of cells is an int, with a bit for each cell.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from babaisai.game import Board, Piece
from babaisai.levels.level import new_board
from babaisai.levels.randomness import SeededRandom
from babaisai.plans.relaxed.reach import each, union

# Rows of cells, as in a level file. A cell that ends in > is a way in, and one in < a way out.
Room = Sequence[Sequence[str]]

_LONGEST_TUNNEL = 12
_PLACES_TRIED = 4  # for each room, before an earlier one is moved
_MOST_MOVES = 60
_LUCK = 6  # in cells: how far chance may move a place up the ranking


class _Shape(NamedTuple):
    """A room in one orientation, placed in the top left corner."""

    cells: dict[int, str]
    body: int
    way_in: int
    way_out: int


class _Placed(NamedTuple):
    shape: _Shape
    offset: int
    tunnel: int


def pack(rooms: Sequence[Room], size: tuple[int, int], rng: SeededRandom) -> Board | None:
    """The board, with the rooms in the order in which they are met; None if they did not fit."""
    rock = _Rock(*size, rng)
    # From the last room, which is the longest, back to the first; then those with no door at all.
    shapes = sorted(
        map(rock.shapes, rooms), key=lambda ways: bool(ways[0].way_in | ways[0].way_out)
    )
    placed = rock.fill(shapes[::-1], 0, 0)
    return None if placed is None else rock.board(placed)


class _Rock:
    def __init__(self, width: int, height: int, rng: SeededRandom) -> None:
        self.width, self.height, self.rng = width, height, rng
        self.stride = width + 1  # a spare column keeps the ends of two rows apart
        self.inside = sum(((1 << width) - 1) << y * self.stride for y in range(height))
        self.moves_left = _MOST_MOVES

    def shapes(self, room: Room) -> list[_Shape]:
        """Rules read from left to right, so a room with words can only be turned upside down."""
        ways = [room, room[::-1]]
        if not any(cell[0].isupper() for row in room for cell in row):
            ways += [[row[::-1] for row in way] for way in ways]
            ways += [list(zip(*way, strict=True)) for way in ways]
        return [self._shape(way) for way in ways if len(way[0]) <= self.width]

    def _shape(self, room: Room) -> _Shape:
        cells = {
            y * self.stride + x: cell
            for y, row in enumerate(room)
            for x, cell in enumerate(row)
            if cell != "#"
        }
        marked = (sum(1 << at for at in cells if mark in cells[at]) for mark in ("", ">", "<"))
        return _Shape(cells, *marked)

    def fill(self, rooms: list[list[_Shape]], cut: int, way_in: int) -> list[_Placed] | None:
        """Place the rooms in turn. The first leads to `way_in`, if there is one."""
        if not rooms:
            return []
        for placed in islice(self._places(rooms[0], cut, way_in), _PLACES_TRIED):
            self.moves_left -= 1
            if self.moves_left + len(rooms) < 0:
                return None
            shape, offset, tunnel = placed
            rest = self.fill(rooms[1:], cut | shape.body << offset | tunnel, shape.way_in << offset)
            if rest is not None:
                return [placed, *rest]
        return None

    def _places(self, shapes: list[_Shape], cut: int, way_in: int) -> Iterator[_Placed]:
        """Where a room fits, first those places that leave the most rock for the others."""
        free = self.inside & ~self._around(cut)
        diggable = self.inside & ~cut & ~self._around(cut & ~way_in)
        rings = self._rings(way_in, diggable) if way_in else [self.inside]
        beside_rings = [self._around(ring) for ring in rings]
        ranked = []
        for shape in shapes:
            fits = self.inside & ~union(~free >> at for at in shape.cells)
            if not fits:
                continue
            doors = [at for at in shape.cells if shape.way_out >> at & 1] or list(shape.cells)
            for distance, beside in enumerate(beside_rings):
                near = fits & union(beside >> at for at in doors)
                fits &= ~near
                for offset in (cell.bit_length() - 1 for cell in each(near)):
                    used = (self._around(shape.body << offset) & free).bit_count()
                    ranked.append((used + distance + _LUCK * self.rng.fraction(), offset, shape))
        for _, offset, shape in sorted(ranked, key=lambda place: place[0]):
            body, way_out = shape.body << offset, shape.way_out << offset
            tunnel = self._tunnel(way_in, way_out, diggable & ~body & ~self._around(body ^ way_out))
            if way_in and not tunnel:
                continue
            door = shape.way_in << offset
            onward = self.inside & ~body & ~self._around(cut | tunnel | body ^ door)
            if not door or any(islice(self._rings(door, onward), 3, 4)):  # its way in is not shut
                yield _Placed(shape, offset, tunnel)

    def _around(self, cells: int) -> int:
        """The cells and their neighbours."""
        return cells | cells << 1 | cells >> 1 | cells << self.stride | cells >> self.stride

    def _rings(self, start: int, diggable: int) -> Iterator[int]:
        """The cells that lie one step from the start, two steps, and so on."""
        for _ in range(_LONGEST_TUNNEL):
            if not (start := self._around(start) & diggable):
                return
            yield start
            diggable &= ~start

    def _tunnel(self, start: int, end: int, diggable: int) -> int:
        """A shortest tunnel between two doors, or 0 if there is none."""
        if not (last := self._around(end) & diggable):
            return 0
        rings, tunnel = [], 0
        for ring in self._rings(start, diggable):
            rings.append(ring)
            if ring & last:
                for earlier in reversed(rings):  # back from the end, by one cell of each ring
                    end = next(each(earlier & self._around(end)))
                    tunnel |= end
                break
        return tunnel

    def board(self, placed: list[_Placed]) -> Board:
        cut = union(shape.body << offset | tunnel for shape, offset, tunnel in placed)
        everywhere = product(range(self.width), range(self.height))
        blocks = frozenset((x, y) for x, y in everywhere if not cut >> y * self.stride + x & 1)
        pieces = []
        for shape, offset, _ in placed:
            for at, cell in shape.cells.items():
                y, x = divmod(offset + at, self.stride)
                if name := cell.strip(".<>"):
                    pieces.append(Piece(name.lower(), x, y, word=name.isupper()))
        return new_board((self.width, self.height), pieces, blocks)
