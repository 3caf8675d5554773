"""Print a report, in plain text that reads the same on a screen and in a file."""

import os
import shlex
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from textwrap import wrap

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from babaisai.report.layout import Table
from babaisai.report.summary import Summary, summarise
from babaisai.report.tables.details import LEGEND, detail_tables, overview_tables
from babaisai.report.tables.effects import effect_tables
from babaisai.report.tables.standings import ranking_tables
from babaisai.report.wording import count, one_line
from babaisai.runs.run import Folders, load_runs

_GUTTER, _PADDING = 2, (0, 0, 0, 1)  # the box adds a space
_NAME_ROOM = 16  # the least width that is kept for names when a table is split
_MOST_BRIEF_ROWS = 12  # beyond this, a brief report leaves out the suites side by side
_PLAIN_SIGNS = {"±": "+/-", "–": "-", "×": "x"}
_Plain = partial(RichTable, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=_PADDING)


def print_report(folders: Folders, *, brief: bool = True) -> None:
    """Print the ranking of the runs below some folders; unless `brief`, all the tables too."""
    print_summary(summarise(load_runs(folders), texts=False, causes=not brief), brief=brief)


def print_summary(summary: Summary, *, brief: bool) -> None:
    """A `brief` report is about one screen long."""
    ranking = ranking_tables(summary)
    if summary.trials.empty:
        print_blocks([*summary.warnings, *detail_tables(summary)])
    elif brief:
        effects = effect_tables(summary, brief=True)
        suites = [] if effects else overview_tables(summary.scores)
        fits = sum(len(table.rows) for table in ranking + suites) <= _MOST_BRIEF_ROWS
        more = f"For each family, the causes and charts: babaisai report {_folder(summary)}"
        print_blocks(
            [*ranking, *effects, *(suites if fits else ()), *summary.warnings], command=more
        )
    else:
        warnings = f" and {count(len(summary.warnings), 'warning')}" if summary.warnings else ""
        top = f"See the ranking{warnings} at the top."  # which has scrolled off the screen
        print_blocks([*ranking, *summary.warnings, *detail_tables(summary), LEGEND, top])


def print_blocks(blocks: Sequence[Table | str], command: str = "") -> None:
    """Print tables and paragraphs. A last line with a `command` is not wrapped, for copying."""
    console = Console(force_jupyter=False)
    console.width = min(max(console.width, 40), 110) if console.is_terminal else 80
    for number, block in enumerate(blocks):
        if number:
            console.print()
        if isinstance(block, Table):
            console.print(_text(block.title, console), style="bold")
            _print_table(block, console)
        for paragraph in block.notes if isinstance(block, Table) else [block]:
            console.print(_text(paragraph, console))
    if command:
        console.print()
        console.print(_text(command, console), soft_wrap=True)


def _folder(summary: Summary) -> str:
    """The folder that holds all the runs, quoted for a shell."""
    folder = Path(os.path.commonpath(list(map(os.path.abspath, summary.trials["folder"].unique()))))
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    return shlex.quote(str(folder))


def _text(text: str, console: Console) -> Text:
    """The text in characters that the output can encode. It is never read as markup."""
    for sign, plain in _PLAIN_SIGNS.items():
        if not sign.encode(console.encoding, "ignore"):
            text = text.replace(sign, plain)
    encoded = one_line(text).encode(console.encoding, "backslashreplace")
    return Text(encoded.decode(console.encoding))


def _print_table(table: Table, console: Console) -> None:
    """Nothing is cut off: a wide table is split into parts, and a long name gets its own line."""
    names = [_text("  " * row.nested + row.name, console) for row in table.rows]
    longest = max(name.cell_len for name in names)
    nests = any(row.nested for row in table.rows)
    for part in _parts(table, console, longest):
        room = max(1, min(longest, console.width - _room(part.values())))
        columns = [Column(width=room), *part.values()]
        drawn = _Plain(*map(Column.copy, columns))
        for row, name in zip(table.rows, names, strict=True):
            style = "bold" if nests and not row.nested else None
            if name.cell_len > room:
                console.print(drawn)
                console.print(name, style=style)
                drawn = _Plain(*map(Column.copy, columns), show_header=False)
                name = Text()
            drawn.add_row(name, *(_text(row.cells[i], console) for i in part), style=style)
        console.print(drawn)


def _parts(table: Table, console: Console, longest: int) -> list[dict[int, Column]]:
    """Split the numbered columns into parts that fit. Headings wrap only if room is short."""

    def column(index: int, wrapped: bool) -> Column:
        figures = max(_text(row.cells[index], console).cell_len for row in table.rows)
        heading = _text(table.columns[index], console).plain
        lines = wrap(heading, figures or 1, break_long_words=False) if wrapped else [heading]
        width = max(figures, *map(cell_len, lines))
        return Column(Text("\n".join(lines)), justify="right", width=width)

    indexes = range(len(table.columns))
    wrapped = longest + _room(column(index, False) for index in indexes) > console.width
    parts: list[dict[int, Column]] = [{}]
    for index in indexes:
        new = column(index, wrapped)
        if min(longest, _NAME_ROOM) + _room([*parts[-1].values(), new]) > console.width:
            parts.append({})
        parts[-1][index] = new
    return list(filter(None, parts))


def _room(columns: Iterable[Column]) -> int:
    return sum((column.width or 0) + _GUTTER for column in columns)
