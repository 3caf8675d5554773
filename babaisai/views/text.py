"""A board as text for a model: the level format's grid, Baba is Eval's table, or a dense list."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from babaisai.errors import UserError, unknown
from babaisai.game import Board, parse_board
from babaisai.views.arrows import facing_shown

TEXT_FORMS = ("grid", "table", "dense")

_DENSE_HEADER = re.compile(r"(\d{1,3})x(\d{1,3})")
_DENSE_ROW = re.compile(r"(\d{1,3}): (.+)")
_DENSE_CELL = re.compile(r"([^*]+)(?:\*(\d{1,3}))?")
_WORD = re.compile(r"(?<![\w-])(text_)?(\w[\w-]*)")

Rows = list[list[str]]


def as_text(board: Board, form: str = "grid", renaming: Mapping[str, str] | None = None) -> str:
    """The board, without its rules. `renaming` maps words to the ones shown in their place."""
    if form not in TEXT_FORMS:
        raise unknown("text form", form, TEXT_FORMS)
    rows = _cells(board, form == "table", renaming or {})
    return {"grid": _grid, "table": _table, "dense": _dense}[form](rows)


def numbered_grid(board: Board, renaming: Mapping[str, str] | None = None) -> str:
    """The grid, with a number over each column and before each row, from 1."""
    return _grid(_numbered(_cells(board, False, renaming or {}), " "))


def unaligned_grid(board: Board, renaming: Mapping[str, str] | None = None) -> str:
    """The grid with one space between cells, as earlier releases asked it."""
    rows = _cells(board, False, renaming or {})
    return "\n".join(" ".join(cell or "." for cell in row) for row in rows)


def _cells(board: Board, table: bool, renaming: Mapping[str, str]) -> Rows:
    rows = [[""] * board.width for _ in range(board.height)]
    for x, y in board.blocks:
        rows[y][x] = "#"
    marked = facing_shown(board)
    for piece in board.pieces:
        token = piece.name
        if piece.word:
            token = renaming.get(token, token)
            token = f"text_{token}" if table else token.upper()
        if piece.colour:
            token += f":{piece.colour}"
        if piece in marked:
            token += f"@{piece.facing}"
        below = rows[piece.y][piece.x]
        rows[piece.y][piece.x] = f"{below}{'<' if table else '+'}{token}" if below else token
    return rows


def _grid(rows: Rows) -> str:
    return "\n".join(" ".join(row).rstrip() for row in _padded(rows, "."))


def _table(rows: Rows) -> str:
    header, *others = _padded(_numbered(rows, "y/x"), "")
    rule = "+".join("-" * len(cell) for cell in header)
    return "\n".join(line.rstrip() for line in ("|".join(header), rule, *map("|".join, others)))


def _numbered(rows: Rows, corner: str) -> Rows:
    header = [corner, *(str(x + 1) for x in range(len(rows[0])))]
    return [header, *([str(y + 1), *row] for y, row in enumerate(rows))]


def _padded(rows: Rows, empty: str) -> Rows:
    rows = [[cell or empty for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in rows]


def _dense(rows: Rows) -> str:
    """`WxH`, then `y: x cell cell x cell*count` for each row that is not empty, from 1."""
    lines = [f"{len(rows[0])}x{len(rows)}"]
    for y, row in enumerate(rows, start=1):
        runs = []
        for filled, group in groupby(enumerate(row, start=1), key=lambda item: bool(item[1])):
            if filled:
                columns, cells = zip(*group, strict=True)
                counts = [(cell, len(list(same))) for cell, same in groupby(cells)]
                tokens = [f"{cell}*{n}" if n > 2 else " ".join([cell] * n) for cell, n in counts]
                runs.append(f"{columns[0]} {' '.join(tokens)}")
        if runs:
            lines.append(f"{y}: {' '.join(runs)}")
    return "\n".join(lines)


def read_text_view(
    text: str, renaming: Mapping[str, str] | None = None, *, horizontal: bool = False
) -> Board:
    """The board that was written in any of these forms. A view does not say how rules are read."""
    real = {shown: word for word, shown in (renaming or {}).items()}

    def restore(match: re.Match[str]) -> str:
        prefix, word = match.groups()
        if prefix:
            return prefix + real.get(word, word)
        return real.get(word.lower(), word).upper() if word.isupper() else word

    text = _WORD.sub(restore, text.strip()) if real else text.strip()
    first, *lines = text.splitlines() or [""]
    if size := _DENSE_HEADER.fullmatch(first.strip()):
        text = _grid(_expand(lines, int(size[1]), int(size[2])))
    elif rows := [line.split()[1:] for line in lines]:
        is_numbered = text.split() == [cell for row in _numbered(rows, "") for cell in row][1:]
        text = _grid(rows) if is_numbered else text
    return replace(parse_board(text), horizontal=horizontal)


def _expand(lines: list[str], width: int, height: int) -> Rows:
    rows = [[""] * width for _ in range(height)]
    for line in lines:
        fault = UserError(f"Cannot read {line[:60]!r} as a row of a {width}x{height} board.")
        row = _DENSE_ROW.fullmatch(line.strip())
        if not row or not 1 <= int(row[1]) <= height:
            raise fault
        for run in re.split(r" (?=\d+ )", row[2]):
            start, *tokens = run.split(" ")
            matches = [match for token in tokens if (match := _DENSE_CELL.fullmatch(token))]
            cells = [match[1] for match in matches for _ in range(int(match[2] or 1))]
            x = int(start) - 1 if re.fullmatch(r"\d{1,3}", start) else -1
            if len(matches) < len(tokens) or not 0 <= x <= width - len(cells):
                raise fault
            rows[int(row[1]) - 1][x : x + len(cells)] = cells
    return rows
