"""A board's positions and the pushes between them, in arrays that serve board after board."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from babaisai.levels.knots import kernel
from babaisai.levels.knots.kernel import ACTION, BLOCK, FIRST_OUT, ROOM, SOURCE, START, TARGET, WON
from babaisai.levels.knots.tiles import Tiles

_OVERSHOOT = 1_100  # more than one position has pushes
_PUSHES_OF_A_POSITION = 12  # room for the average; a board that needs more ends the search sooner


class Graph:
    """Positions are numbered from START. `side` is one of `tiles.SIDES`."""

    def __init__(self, side: int, most: int) -> None:
        rows, size = most + _OVERSHOOT, 8 * -(-(side**2) // 64)
        self.side = side
        self._planes = np.zeros((rows, ROOM + 1), _plane_type(size))
        self._bytes = self._planes.view(np.uint8).reshape(rows, ROOM + 1, size)
        self._laws = np.zeros(rows, np.int64)
        self._nodes = np.zeros((rows, 8), np.int32)
        self._edges = np.zeros((_PUSHES_OF_A_POSITION * rows, 4), np.int32)
        self._table = np.zeros(_table_size(most), np.int32)

        self.size = 0  # the positions listed
        self.exhausted = False  # every position is listed, with all of its pushes
        self.until_win = 0  # the positions that were listed when a win was first found, or 0
        self.pushes = 0  # the fewest that win
        self.joint = 0  # of these pushes
        self.changes = 0  # the fewest turns that change the rules in any win, counted up to 3

    def start_from(self, tiles: Tiles) -> bool:
        """Set the board, and say whether it is at rest."""
        self._start = tiles
        return kernel.set_start(self._planes, self._bytes[0], tiles)

    def explore(self, most: int, shortest: int = 0) -> None:
        """List about `most` positions, or fewer if there is a win in under `shortest` pushes."""
        arrays = self._planes, self._laws, self._nodes, self._edges
        end, followed, win = kernel.explore(
            *arrays, self._table[: _table_size(most)], most, shortest
        )
        self.size, self.exhausted, self.until_win = (
            end - START,
            followed == end,
            win and win - START,
        )

    def measure(self) -> None:
        """Work out the shortest win, once a win has been found."""
        kernel.measure(self._nodes, self._edges, self.size + START)
        *_, self.pushes, _, self.joint, self.changes, _ = self._nodes[START].tolist()

    def shortest_win(self) -> tuple[list[int], list[int]]:
        """The position before each push, and the push's action."""
        way = self._edges[kernel.trace(self._nodes, self._edges)]
        return way[:, SOURCE].tolist(), (way[:, ACTION] % kernel.IS_CHANGE).tolist()

    def furthest(self, most_pushes: int, changes: int) -> int:
        """The position that would make the best start of a knot."""
        return kernel.furthest(self._planes, self._nodes, self.size + START, most_pushes, changes)

    def pushes_from(self, node: int) -> int:
        return int(self._nodes[node, kernel.PUSHES])

    def fewest_visits(self, enough: int) -> int:
        """The positions that the quicker of two searches visits, breadth first or greedy."""
        arrays = self._planes, self._laws, self._nodes, self._edges
        return kernel.greedy(*arrays, self.size + START, min(self.until_win, enough))

    def count_wins(self) -> int:
        """The pushes that win, from any position."""
        edges = self._edges[: self._nodes[self.size + START, FIRST_OUT]]
        return int(np.count_nonzero(edges[:, TARGET] == WON))

    def tiles(self, node: int) -> Tiles:
        bits = np.unpackbits(self._bytes[node, :ROOM], axis=1, bitorder="little")
        tiles = np.packbits(bits, axis=0, bitorder="little")[0, : self.side**2]
        tiles[self._start == BLOCK] = BLOCK
        return tiles

    def room(self, node: int) -> int:
        """A bit for each cell that YOU can walk to."""
        return int.from_bytes(self._bytes[node, ROOM], "little")

    def planes_at(self, cell: int) -> NDArray[np.integer]:
        """For each position, the eight bits of a cell's tile, and whether it is in the room."""
        return self._bytes[START : START + self.size, :, cell // 8] >> cell % 8 & 1


@cache
def _plane_type(size: int) -> np.dtype[np.void]:
    """Numba knows a record's type by its identity, and looks anew at each one that it does not."""
    return np.dtype([("cells", np.uint8, size)])


def _table_size(most: int) -> int:
    return 1 << (3 * most + _OVERSHOOT).bit_length()
