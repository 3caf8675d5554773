"""A board as the kernel's tiles, and back. Tiles are a square of bytes, filled up with blocks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from babaisai.game import Board, Piece, is_core
from babaisai.game.words import COLOURS, CORE_PROPERTIES, is_noun
from babaisai.levels.knots.kernel import BLOCK, IS, NOUN, YOU

Tiles = NDArray[np.uint8]

SIDES = (8, 11, 16)  # of the squares that fit into 64, 128 and 256 bits
OBJECT = 16  # the tile of the first noun's object; each later noun has the next bit
MOST_NOUNS = 4


def fits(board: Board) -> bool:
    """Whether the kernel can search a board that has not ended."""
    yous = {(piece.x, piece.y) for piece in board.having("you")}
    return (
        max(board.width, board.height) <= SIDES[-1]
        and is_core(board)
        and not board.horizontal
        and len(nouns_of(board)) <= MOST_NOUNS
        and not any(piece.name in COLOURS for piece in board.pieces)
        and not any((p.x, p.y) in yous for p in board.having("win") + board.having("defeat"))
    )


def nouns_of(board: Board) -> list[str]:
    return sorted({piece.name for piece in board.pieces if is_noun(piece.name)})


def side_for(board: Board) -> int:
    return next(side for side in SIDES if side >= max(board.width, board.height))


def tiles_of(board: Board, nouns: Sequence[str] = ()) -> Tiles:
    side, nouns = side_for(board), nouns or nouns_of(board)
    tiles, codes = np.full((side, side), BLOCK, np.uint8), _codes(nouns)
    tiles[: board.height, : board.width] = 0
    for x, y in board.blocks:
        tiles[y, x] = BLOCK
    for name, x, y, is_word, *_ in board.pieces:
        tiles[y, x] |= codes[name] if is_word else OBJECT << nouns.index(name)
    return tiles.ravel()


def board_from(square: Tiles, nouns: Sequence[str]) -> Board:
    """`square` has a row of tiles for each row of the board."""
    words = {code: word for word, code in _codes(nouns).items()}
    pieces, blocks = [], set()
    for (y, x), tile in np.ndenumerate(square):
        if tile == BLOCK:
            blocks.add((x, y))
            continue
        pieces += [Piece(noun, x, y) for bit, noun in enumerate(nouns) if tile & OBJECT << bit]
        if word := words.get(int(tile) & 15):
            pieces.append(Piece(word, x, y, word=True))
    return Board(square.shape[1], len(square), tuple(pieces), frozenset(blocks))


def _codes(nouns: Sequence[str]) -> dict[str, int]:
    numbered = (*enumerate(CORE_PROPERTIES, YOU), *enumerate(nouns, NOUN), (IS, "is"))
    return {word: code for code, word in numbered}
