"""Many boards in the kernel's arrays, stepped together by one compiled loop."""

import zlib
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from babaisai.errors import UserError
from babaisai.game import Board, Piece
from babaisai.integrations.gym.episodes import Start
from babaisai.integrations.gym.observation import CHANNELS, Image, code, object_code
from babaisai.plans.search import kernel
from babaisai.plans.search.arrays import Packed, pack
from babaisai.plans.search.kernel import FIRST_KIND, MAX_KINDS, WORD, Ints

Flags = NDArray[np.bool_]

_NOTHING = 1 << 16  # above every object's code


def _compile(kernel_stamp: int) -> Any:
    """Numba's cache misses edits to kernel.py, so the closure holds a checksum of that file."""

    @kernel.inner
    def advance(
        moves: Ints,
        stride: int,
        vertical: Flags,
        states: Ints,
        tables: Ints,
        legends: NDArray[np.int32],
        scratch: Ints,
        images: Image,
        won: Flags,
    ) -> int:
        blank, before, cells = scratch[0], scratch[1], scratch.shape[1]
        for i in range(len(moves)):
            won[i] = False
            if moves[i] < 0:
                continue
            grid, laws = states[i, :cells], states[i, cells:]
            for cell in range(cells):
                before[cell] = grid[cell]
            won[i] = kernel.step(grid, stride, vertical[i], tables[i], laws, blank, moves[i]) != 0
            low, high = cells, -1
            for cell in range(cells):  # with no branch, so that it takes many cells at a time
                changed = grid[cell] != before[cell]
                low, high = min(low, cell if changed else cells), max(high, cell if changed else -1)
            for cell in range(low, high + 1):
                value = grid[cell]
                if value == before[cell]:
                    continue
                first = second = _NOTHING
                kinds, kind = value >> FIRST_KIND, 0
                while kinds:
                    found = legends[i, WORD + 1 + kind]
                    if kinds & 1 and found != first:
                        first, second = min(first, found), min(second, max(first, found))
                    kinds, kind = kinds >> 1, kind + 1
                pixel = images[i, cell % stride, cell // stride]
                pixel[0] = legends[i, value & WORD]
                pixel[1], pixel[2] = first >> 8 & 255, first & 255
                pixel[3], pixel[4] = second >> 8 & 255, second & 255
        return kernel_stamp

    return advance


_advance = _compile(zlib.crc32(Path(kernel.__file__).read_bytes()))


class _Rows:
    """A level as rows of the batch's arrays."""

    def __init__(self, start: Start) -> None:
        packed = pack(start.board)
        if packed is None:
            raise UserError(
                f"{start.level.family} has words that the compiled kernel lacks. "
                'Pass vectorization_mode="sync" to make_vec.'
            )
        self.packed, laws = packed, packed.empty_laws()
        kernel.read_rules(packed.grid, packed.stride, packed.vertical, packed.table, laws)
        used = kernel.RULES + laws[kernel.COUNT]
        self.state = np.concatenate([packed.grid, laws[:used]])
        # The observation's code for each of the kernel's words, then for each of its kinds.
        self.legend = np.zeros(WORD + 1 + MAX_KINDS, np.int32)
        for word, number in packed.codes.items():
            self.legend[number] = code(word)
        for kind, (noun, colour) in enumerate(packed.kinds):
            self.legend[WORD + 1 + kind] = object_code(Piece(noun, 0, 0, colour=colour))


_rows: WeakKeyDictionary[Start, _Rows] = WeakKeyDictionary()


class Batch:
    """Boards of one size. `images` holds their observations, and is kept up to date."""

    def __init__(self, count: int, width: int, height: int) -> None:
        self.images = np.zeros((count, width + 2, height + 2, CHANNELS), np.uint8)
        self.starts: dict[int, Start] = {}
        self._legends = np.zeros((count, WORD + 1 + MAX_KINDS), np.int32)
        self._tables = np.zeros((count, 0, 0), np.int64)
        self._vertical = np.zeros(count, np.bool_)

    def load(self, i: int, start: Start) -> None:
        rows = _rows.get(start) or _rows.setdefault(start, _Rows(start))
        kinds, words = rows.packed.table.shape
        if kinds > self._tables.shape[1] or words > self._tables.shape[2]:
            self._make_room(rows.packed)
        self.starts[i] = start
        self._states[i, : len(rows.state)] = rows.state
        self._tables[i, :kinds, :words] = rows.packed.table  # what lies beyond is never read
        self._legends[i], self._vertical[i] = rows.legend, rows.packed.vertical
        self.images[i] = start.image

    def _make_room(self, packed: Packed) -> None:
        if not self.starts:
            self._stride = packed.stride
            self._scratch = np.zeros((2, len(packed.grid)), np.int64)
            length = len(packed.grid) + len(packed.empty_laws())
            self._states = np.zeros((len(self.images), length), np.int64)
        more = np.maximum(np.subtract(packed.table.shape, self._tables.shape[1:]), 0)
        self._tables = np.pad(self._tables, ((0, 0), (0, more[0]), (0, more[1])))

    def step(self, moves: Ints) -> Flags:
        """Play a move on each board, or none where it is negative, and say which have won."""
        won = np.empty(len(moves), np.bool_)
        arrays = self._states, self._tables, self._legends, self._scratch, self.images
        _advance(moves, self._stride, self._vertical, *arrays, won)
        return won

    def board(self, i: int) -> Board:
        """Board `i`, with everything facing right and stacked by name."""
        start = self.starts[i]
        packed, first = (_rows.get(start) or _Rows(start)).packed, start.board
        pieces = sorted(packed.pieces(self._states[i, : len(packed.grid)]), key=str)
        return Board(first.width, first.height, tuple(pieces), first.blocks, first.horizontal)
