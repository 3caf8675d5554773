"""A table of text, and its layout in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from babaisai.report.wording import one_line


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence[str]
    nested: bool = False  # indented, as a part of the row above
    published: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    key: str = ""  # the LaTeX label by which a paper can refer to it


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
