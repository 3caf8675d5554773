"""A piece, and the directions in which it can go."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from babaisai.game.limits import MAX_PIECES, MAX_STACK, TooComplexError
from babaisai.game.words import DEFAULT_COLOURS

Cell = tuple[int, int]

STEPS = {"r": (1, 0), "u": (0, -1), "l": (-1, 0), "d": (0, 1)}
OPPOSITE = {"r": "l", "u": "d", "l": "r", "d": "u"}
CLOCKWISE = "rdlu"


class Piece(NamedTuple):
    """An object, or a word tile if `word` is set. (0, 0) is the top left cell."""

    name: str
    x: int
    y: int
    word: bool = False
    colour: str | None = None
    facing: str = "r"


class Frame(NamedTuple):
    """What no turn changes."""

    width: int
    height: int
    blocks: frozenset[Cell]
    horizontal: bool


READING_ORDER = itemgetter(2, 1)  # a sort key: by y, then by x


def colour_of(piece: Piece) -> str | None:
    return piece.colour or DEFAULT_COLOURS.get(piece.name)


def kind_of(piece: Piece) -> str:
    """An object's noun, or a word in capitals."""
    return piece.name.upper() if piece.word else piece.name


def spell(piece: Piece) -> str:
    """As in the level format."""
    colour = f":{piece.colour}" if piece.colour else ""
    return kind_of(piece) + colour + ("" if piece.facing == "r" else f"@{piece.facing}")


def by_cell(pieces: Sequence[Piece]) -> dict[Cell, list[Piece]]:
    """The stack in each occupied cell, bottom first."""
    cells: dict[Cell, list[Piece]] = {}
    for piece in pieces:
        cells.setdefault((piece.x, piece.y), []).append(piece)
    return cells


def check_limits(pieces: Sequence[Piece]) -> None:
    if len(pieces) > MAX_PIECES:
        raise TooComplexError(f"more than {MAX_PIECES:,} pieces")
    if len(pieces) > MAX_STACK and max(map(len, by_cell(pieces).values())) > MAX_STACK:
        raise TooComplexError(f"more than {MAX_STACK} pieces in one cell")
