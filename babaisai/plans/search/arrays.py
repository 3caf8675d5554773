"""Turn a board into the kernel's arrays, and back."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from babaisai.game import Board, Piece, is_core
from babaisai.game.pieces import Cell
from babaisai.game.words import COLOURS, CORE_PROPERTIES, DEFAULT_COLOURS
from babaisai.plans.plan import Step, Words
from babaisai.plans.search import kernel
from babaisai.plans.search.kernel import Ints

Kind = tuple[str, str | None]  # a noun, and the colour that the object itself was given

_CODES = {
    "is": kernel.IS,
    **{word: getattr(kernel, word.upper()) for word in CORE_PROPERTIES},
    **{word: kernel.FIRST_COLOUR + i for i, word in enumerate(COLOURS)},
}
_MAX_CELLS = 2_500  # the table of push distances grows with the square of this


@dataclass(frozen=True)
class Packed:
    """A board for the kernel. Cell (x, y) is `grid[(y + 1) * stride + x + 1]`."""

    grid: Ints
    stride: int
    vertical: bool
    table: Ints  # row 0: the kinds that each word covers; row 1 + k: what kind k becomes
    codes: dict[str, int]
    kinds: list[Kind]  # kind k is bit FIRST_KIND + k of a cell

    def empty_laws(self) -> Ints:
        return np.zeros(kernel.RULES + 2 * len(self.grid), np.int64)

    def encode(self, steps: Iterable[Step]) -> Ints:
        return np.array([self._encode(*step) for step in steps], np.int64).reshape(-1, 2)

    def _encode(self, verb: str, words: Words) -> tuple[int, int]:
        codes = [0, *(self.codes.get(word, -1) for word in words)]
        if verb == "goto":
            colour, noun = codes[-2:]
            named = len(words) <= 2 and 0 <= colour < kernel.FIRST_NOUN <= noun
            return kernel.GOTO, int(self.table[0, noun] & self.table[0, colour]) if named else 0
        rule = -1
        if len(words) in (3, 4) and words[-2] == "is":
            rule = codes[-4] << 16 | codes[-3] << 8 | codes[-1]
        return (kernel.MAKE if verb == "make" else kernel.BREAK), rule

    def pieces(self, grid: Ints) -> set[Piece]:
        """What lies where in a grid. The kernel keeps no facing, order or duplicates."""
        names = {code: word for word, code in self.codes.items()}
        pieces = set()
        for cell, value in enumerate(grid.tolist()):
            x, y = cell % self.stride - 1, cell // self.stride - 1
            if value & kernel.WORD in names:
                pieces.add(Piece(names[value & kernel.WORD], x, y, word=True))
            for k, (noun, colour) in enumerate(self.kinds):
                if value >> (kernel.FIRST_KIND + k) & 1:
                    pieces.add(Piece(noun, x, y, colour=colour))
        return pieces


def pack(board: Board) -> Packed | None:
    """None if the board is beyond the kernel: other words, too large, or too many kinds."""
    if board.width * board.height > _MAX_CELLS or not is_core(board):
        return None
    spoken = frozenset([piece.name for piece in board.pieces if piece.word])
    present = frozenset([(piece.name, piece.colour) for piece in board.pieces if not piece.word])
    if not (legend := _legend(spoken.difference(_CODES), present)):
        return None
    table, codes, bits = legend

    stride = board.width + 1
    grid = _bare_grid(board.width, board.height, board.blocks).copy()
    for name, x, y, is_word, colour, _ in board.pieces:
        grid[(y + 1) * stride + x + 1] |= codes[name] if is_word else bits[name, colour]
    return Packed(grid, stride, not board.horizontal, table, codes, list(bits))


@lru_cache(maxsize=64)
def _bare_grid(width: int, height: int, blocks: frozenset[Cell]) -> Ints:
    rim = [kernel.BLOCK] * (width + 2)
    grid = rim[1:] + ([kernel.BLOCK] + [0] * width) * height + rim
    for x, y in blocks:
        grid[(y + 1) * (width + 1) + x + 1] = kernel.BLOCK
    return np.array(grid, np.int64)


@lru_cache(maxsize=1024)
def _legend(
    spoken: frozenset[str], present: frozenset[Kind]
) -> tuple[Ints, dict[str, int], dict[Kind, int]] | None:
    """For the nouns on tiles and the objects: the table, each word's code and each kind's bit."""
    changeable = {colour for noun, colour in present if noun in spoken}
    kinds = sorted(present | {(noun, colour) for noun in spoken for colour in changeable}, key=str)
    nouns = sorted(spoken | {noun for noun, _ in present})
    if len(kinds) > kernel.MAX_KINDS or kernel.FIRST_NOUN + len(nouns) > kernel.BLOCK:
        return None
    codes = _CODES | {noun: kernel.FIRST_NOUN + i for i, noun in enumerate(nouns)}
    bits = {kind: 1 << (kernel.FIRST_KIND + k) for k, kind in enumerate(kinds)}

    table = [[0] * (kernel.FIRST_NOUN + len(nouns)) for _ in range(1 + len(kinds))]
    table[0][0] = ~kernel.WORD  # no colour word: any colour
    for k, (noun, colour) in enumerate(kinds):
        table[0][codes[noun]] |= bits[noun, colour]
        if shown := colour or DEFAULT_COLOURS.get(noun):
            table[0][codes[shown]] |= bits[noun, colour]
        for target in spoken:
            table[1 + k][codes[target]] = bits.get((target, colour), 0)
    return np.array(table, np.int64), codes, bits
