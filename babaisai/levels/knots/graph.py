"""The positions of one board and the pushes between them, in arrays that serve board after board."""

from functools import cache
from typing import NamedTuple

import numpy as np

from babaisai.levels.knots import kernel
from babaisai.levels.knots.kernel import BLOCK, FIRST_OUT, IS_JOINT, MOVES, ROOM, START, TARGET
from babaisai.levels.knots.tiles import Tiles

_OVERSHOOT = 1_100  # more than one position has pushes
_PUSHES_OF_A_POSITION = 12  # room for the average; a board that needs more ends the search sooner


class Way(NamedTuple):
    """A position's shortest win."""

    pushes: int
    joint: int  # of these pushes
    changes: int  # the fewest turns that change the rules in any win, counted up to 3


class Graph:
    """Position 1 is the start. `side` is one of `tiles.SIDES`."""

    def __init__(self, side: int, most: int) -> None:
        rows, size = most + _OVERSHOOT, 8 * -(-(side**2) // 64)
        self.side = side
        self.planes = np.zeros((rows, ROOM + 1), _plane_type(size))
        self.nodes = np.zeros((rows, 8), np.int32)
        self.edges = np.zeros((_PUSHES_OF_A_POSITION * rows, 4), np.int32)
        self._bytes = self.planes.view(np.uint8).reshape(rows, ROOM + 1, size)
        self._laws = np.zeros(rows, np.int64)
        self._table = np.zeros(_table_size(most), np.int32)
        self.size = 0  # the positions listed
        self.until_win = 0  # those that were listed when a win was first found, or 0
        self.exhausted = False  # every position is listed, with all of its pushes

    def start_from(self, tiles: Tiles) -> bool:
        """Set the board, and say whether it is at rest."""
        self._blocks = tiles == BLOCK
        return kernel.set_start(self.planes, self._bytes[0], tiles)

    def explore(self, most: int, shortest: int = 0) -> None:
        """List about `most` positions, or fewer if there is a win in under `shortest` pushes."""
        arrays = self.planes, self._laws, self.nodes, self.edges, self._table[: _table_size(most)]
        end, followed, self.until_win = kernel.explore(*arrays, most, shortest)
        self.size, self.exhausted = end - START, followed == end
        if self.until_win:
            self._live = kernel.measure(self.nodes, self.edges, end)

    def way(self, node: int = START) -> Way:
        *_, pushes, _, joint, changes, _ = self.nodes[node].tolist()
        return Way(pushes, joint, changes)

    def furthest(self, most_pushes: int, changes: int) -> int:
        """The position that makes the best start of a knot, or 0."""
        return kernel.best_start(self.planes, self.nodes, self._live, most_pushes, changes)

    def actions(self, node: int = START) -> list[int]:
        """The pushes of a position's shortest win: the cell that YOU leaves, times 8, plus a move."""
        return kernel.trace(self.nodes, self.edges, node).tolist()

    def successors(self, node: int) -> list[int]:
        first, last = self.nodes[node : node + 2, FIRST_OUT]
        return self.edges[first:last, TARGET].tolist()

    def tiles(self, node: int) -> Tiles:
        bits = np.unpackbits(self._bytes[node, :ROOM], axis=1, bitorder="little")
        tiles = np.packbits(bits, axis=0, bitorder="little")[0, : self.side**2]
        tiles[self._blocks] = BLOCK
        return tiles

    def room(self, node: int) -> int:
        """A bit for each cell that YOU can walk to."""
        return int.from_bytes(self._bytes[node, ROOM], "little")

    def rules(self, node: int) -> int:
        return int(self._laws[node])

    def pushes(self) -> list[tuple[int, int | None, str]]:
        """The start's shortest win: each position, the cell to walk to if any, and the move."""
        found, node = [], START
        for action in self.actions():
            found.append((node, None if action & IS_JOINT else action // 8, MOVES[action % 8]))
            node = self.edges[self.nodes[node, kernel.NEXT], TARGET]
        return found


@cache
def _plane_type(size: int) -> np.dtype[np.void]:
    """Numba knows a record's type by its identity, and looks anew at each one that it does not."""
    return np.dtype([("cells", np.uint8, size)])


def _table_size(most: int) -> int:
    return 1 << (3 * most + _OVERSHOOT).bit_length()
