"""A table of text, and its layout in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from babaisai.errors import printable


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence[str]
    nested: bool = False  # a part of the last row that is not
    published: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    key: str = ""  # by which a paper can refer to it


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str) -> str:
    """Names come from outside: keep them from steering a terminal or breaking a row."""
    return " ".join(printable(text).split("\n")).replace("\t", " ")


def markdown_text(text: str) -> str:
    # An underscore within a word is plain text already, and family names are full of them.
    return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def as_markdown(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [f"## {markdown_text(table.title)}", ""]
    lines += [line(["", *map(markdown_text, table.columns)])]
    lines += [line([":--", *["--:"] * len(table.columns)])]
    for row in table.rows:
        name = "&emsp;" * row.nested + markdown_text(row.name)
        lines.append(line([name, *map(markdown_text, row.cells)]))
    return "\n".join(lines + [f"\n{markdown_text(note)}" for note in table.notes])
