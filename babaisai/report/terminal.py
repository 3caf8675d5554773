"""Print a report, in plain text that reads the same on a screen and in a file."""

from collections.abc import Sequence
from functools import partial

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from babaisai.report.layout import Table, one_line
from babaisai.report.summary import Summary, summarise
from babaisai.report.tables import LEGEND, all_tables
from babaisai.runs.reading import Folders, load_runs

_GUTTER, _PADDING = 2, (0, 0, 0, 1)  # the box adds a space
_NAME_ROOM = 16  # the least, beside the figures of a table that is split
_PLAIN_SIGNS = {"±": "+/-", "–": "-", "×": "x"}
_Plain = partial(RichTable, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=_PADDING)


def print_report(folders: Folders, *, brief: bool = True) -> None:
    """Print the scores of the runs below some folders; unless `brief`, outcomes and pass@k too."""
    print_summary(summarise(load_runs(folders)), brief=brief)


def print_summary(summary: Summary, *, brief: bool) -> None:
    legend = [] if summary.trials.empty else [LEGEND]
    print_blocks([*all_tables(summary, brief=brief), *legend, *summary.warnings])


def print_blocks(blocks: Sequence[Table | str]) -> None:
    console = Console(force_jupyter=False)
    console.width = min(max(console.width, 40), 110) if console.is_terminal else 80
    for number, block in enumerate(blocks):
        if number:
            console.print()
        if isinstance(block, str):
            console.print(_text(block, console))
            continue
        console.print(_text(block.title, console), style="bold")
        _print_table(block, console)
        for note in block.notes:
            console.print(_text(note, console))


def _text(text: str, console: Console) -> Text:
    """In characters that the output can take, and never read as markup."""
    for sign, plain in _PLAIN_SIGNS.items():
        if not sign.encode(console.encoding, "ignore"):
            text = text.replace(sign, plain)
    return Text(
        one_line(text).encode(console.encoding, "backslashreplace").decode(console.encoding)
    )


def _print_table(table: Table, console: Console) -> None:
    """Nothing is cut: columns go on in a further part, and a long name has its own line."""
    names = [_text("  " * row.nested + row.name, console) for row in table.rows]
    longest = max(name.cell_len for name in names)
    nests = any(row.nested for row in table.rows)
    for part in _parts(table, console, longest):
        room = max(1, min(longest, console.width - _room(*part.values())))
        columns = [Column(width=room)]
        for index, width in part.items():
            heading = _text(table.columns[index], console)
            columns.append(Column(heading, justify="right", width=width))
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


def _parts(table: Table, console: Console, longest: int) -> list[dict[int, int]]:
    """The widths of the columns, by number. A heading stays on one line if there is room."""
    roomy, tight = [], []
    for index, heading in enumerate(table.columns):
        figures = max(_text(row.cells[index], console).cell_len for row in table.rows)
        words = console.measure(_text(heading, console))
        roomy.append(max(figures, words.maximum))
        tight.append(max(figures, words.minimum))
    parts: list[dict[int, int]] = [{}]
    for index, width in enumerate(roomy if longest + _room(*roomy) <= console.width else tight):
        if min(longest, _NAME_ROOM) + _room(*parts[-1].values(), width) > console.width:
            parts.append({})
        parts[-1][index] = width
    return list(filter(None, parts))


def _room(*widths: int) -> int:
    return sum(widths) + _GUTTER * len(widths)
