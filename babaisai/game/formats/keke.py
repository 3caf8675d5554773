"""The level sets of the Keke AI competition: JSON, with one character for each cell."""

import json
import warnings
from typing import Any

from babaisai.errors import UserError
from babaisai.game.board import Board, tidy_moves
from babaisai.game.formats.text import check_board, check_size
from babaisai.game.pieces import Piece

_BY_INITIAL = ("baba", "flag", "goop", "keke", "lava", "rock", "skull", "wall")
_NOUNS = {noun[0]: noun for noun in _BY_INITIAL} | {"a": "grass", "o": "floor", "v": "love"}
_DIGITS = ("sink", "is", "you", "win", "defeat", "push", "stop", "move", "hot", "melt")
_WORDS = {letter.upper(): noun for letter, noun in _NOUNS.items()}
_WORDS |= {str(digit): word for digit, word in enumerate(_DIGITS)}


def parse_set(text: bytes, source: str) -> list[Any]:
    """The entries of a set, unchecked, so that one bad level does not spoil the others."""
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{source}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise UserError(f"{source} is not valid JSON.") from None
    levels = data.get("levels") if isinstance(data, dict) else None
    if not isinstance(levels, list) or not levels:
        raise UserError(
            f'{source} is not a set of levels. It needs a list, "levels", with "id" and "ascii".'
        )
    return levels


def read_board(entry: Any, source: str) -> Board:
    drawing = entry.get("ascii") if isinstance(entry, dict) else None
    if not isinstance(drawing, str):
        raise UserError(f'{source} has no "ascii" text. Add one, with a line for each row.')
    rows = [row for row in drawing.splitlines() if row]
    if len({len(row) for row in rows}) > 1:
        raise UserError(f"{source}: its rows differ in length. Put . in each empty cell.")
    if len(rows) > 2 and not "".join([rows[0], rows[-1], *(r[0] + r[-1] for r in rows)]).strip("_"):
        rows = [row[1:-1] for row in rows[1:-1]]  # the edge of our grid is the border
    width = len(rows[0]) if rows else 0
    check_size(width, len(rows), source)
    pieces, blocks = [], set()
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            if character in _NOUNS:
                pieces.append(Piece(_NOUNS[character], x, y))
            elif character in _WORDS:
                pieces.append(Piece(_WORDS[character], x, y, word=True))
            elif character == "_":
                blocks.add((x, y))
            elif character not in ". ":
                raise UserError(f"{source}: {character!r} is not a character of the Keke format.")
    board = Board(width, len(rows), tuple(pieces), frozenset(blocks))
    check_board(board, source)
    return board


def read_solution(entry: Any, source: str) -> str | None:
    """The moves, in which Keke writes S for a wait. They may be one text or a list."""
    solution = entry.get("solution") or ""
    text = " ".join(map(str, solution)) if isinstance(solution, list) else str(solution)
    try:
        return tidy_moves(text.lower().replace("s", "w")) or None
    except UserError:
        warnings.warn(f"{source}: its solution is left out. Use U, D, L, R and S.", stacklevel=2)
        return None
