"""The table that Baba is Eval prints: a `y/x` header, then numbered rows of cells between bars."""

import re
from collections.abc import Iterator

from babaisai.errors import UserError
from babaisai.game.board import Board
from babaisai.game.formats.text import Line, Row, check_size, read_rows

_HEADER = re.compile(r"\|?\s*y\s*/\s*x\s*\|", re.IGNORECASE)


def is_table(lines: list[Line]) -> bool:
    return bool(lines and _HEADER.match(lines[0][1]))


def parse_table(lines: list[Line], source: str) -> tuple[Board, list[int]]:
    width = lines[0][1].strip("|").count("|")
    rows = [(number, line) for number, line in lines[1:] if line.strip("-+|=: ")]
    check_size(width, len(rows), source)
    return read_rows(_cells(rows, width, source), width, source), [number for number, _ in rows]


def _cells(rows: list[Line], width: int, source: str) -> Iterator[Row]:
    for y, (number, line) in enumerate(rows):
        where = f"{source}, line {number}"
        label, *cells = (cell.strip() for cell in line.removeprefix("|").split("|"))
        if label != str(y + 1):
            raise UserError(f"{where}: expected row {y + 1} here. Number the rows from 1.")
        if len(cells) < width or any(cells[width:]):
            raise UserError(
                f"{where}: this row has {len(cells)} cells, but the header has {width}. "
                "Put | before each cell."
            )
        yield number, [list(map(_in_our_spelling, _stack(cell))) for cell in cells]


def _stack(cell: str) -> list[str]:
    """Bottom first. Baba is Eval's code writes `lower<upper`, and its post `upper>lower`."""
    if not cell:
        return []
    return cell.split(">")[::-1] if ">" in cell else cell.split("<")


def _in_our_spelling(token: str) -> str:
    token = token.strip().lower()
    return token.removeprefix("text_").upper() if token.startswith("text_") else token
