"""Tables as LaTeX that fits a page of one column or of two, with no package but booktabs."""

import math
import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from babaisai.report.layout import Row, Table
from babaisai.report.wording import one_line

_LATEX = {
    **{character: "\\" + character for character in "&%#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # which could join what precedes
    "$": r"\ensuremath{\$}",  # in text, a small TeX installation has only a bitmap of it
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
    "\0": "{}",
    "\1": r"\allowbreak{}",
}
# pdfLaTeX stops at a letter that its default fonts lack.
_FOREIGN = re.compile(r"[^\0-~±×–À-ſ]|[ÐÞðþ÷ĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ]")

# Widths are in ems of the table's type: the least of an article at 10, 11 or 12 points.
_PAGE, _COLUMN, _GAP = 38.0, 22.5, 1.0
_WIDEST_CELL = 12.0
_LEAST_FOR_NAMES, _AMPLE = 9.0, 18.0  # the room beside the figures
_MOST_LINES = 42  # of one float, with its caption and notes
_WRAPPED = 0.8  # the share of a wrapped line that is filled


def as_latex(table: Table) -> str:
    """One that is too wide for a column spans both, and one too large goes on in further floats.

    The first note is in the caption, and the others stand below the table.
    """
    caption, notes = " ".join([f"{table.title}.", *table.notes[:1]]), table.notes[1:]
    parts: list[list[int]] = [[]]
    for index in range(len(table.columns)):
        most = _PAGE - (2 if table.key else _LEAST_FOR_NAMES)
        if _figures_width(table, [*parts[-1], index]) > most:
            parts.append([])
        parts[-1].append(index)
    floats: list[str] = []
    for columns in parts:
        room = _COLUMN - _figures_width(table, columns)
        is_narrow = max(map(_name_width, table.rows)) <= room * (
            2 if room > _LEAST_FOR_NAMES else 1
        )
        kind, line = ("table", _COLUMN) if is_narrow else ("table*", _PAGE)
        below = notes if columns is parts[-1] else ()
        for rows, own in _pages(table, columns, line, caption, below):
            words = f"{table.title}, continued." if floats else caption
            lines = [rf"\begin{{{kind}}}[htbp]", r"\centering", rf"\caption{{{latex_text(words)}}}"]
            if table.key and not floats:
                lines.append(rf"\label{{tab:babaisai-{table.key}}}")
            lines.append(rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}")
            lines += _tabular(table, columns, rows, line) if rows else ()
            lines += [rf"\par\smallskip\raggedright {latex_text(' '.join(own))}"] if own else ()
            floats.append("\n".join([*lines, rf"\end{{{kind}}}"]))
    return "\n\n".join(floats)


def latex_document(blocks: Sequence[str]) -> str:
    """The blocks as a file to `\\input`. LaTeX fails if too many floats wait for a place."""
    text = "\n\n".join(blocks)
    floats = text.count(r"\begin{table")
    room = f"\\extrafloats{{{floats}}}\\advance\\maxdeadcycles by {3 * floats}\\relax\n"
    return f"% Needs \\usepackage{{booktabs}}.\n{room * (floats > 10)}{text}\n"


def latex_text(text: str, room: float = _WIDEST_CELL) -> str:
    """Any text as itself. A word that is wider than `room` may break."""
    text = re.sub(r"-(?=-)", "-\0", one_line(text))
    text = re.sub(r"[^ ]+", lambda word: "\1".join(_pieces(word[0], room)), text)
    text = "".join(_LATEX.get(character, character) for character in text)
    text = re.sub(r"\{`\}(babaisai [a-z]+)\{`\}", r"\\texttt{\1}", text)
    return _FOREIGN.sub(
        lambda letter: rf"\ifdefined\Umathchar {letter[0]}\else U+{ord(letter[0]):04X}\fi{{}}", text
    )


def latex_paragraph(text: str) -> str:
    return rf"{{\sloppy {latex_text(text)}\par}}"


def _pieces(word: str, room: float) -> Iterator[str]:
    """It breaks after a slash or the like, or else anywhere."""
    for piece in re.split(r"(?<=[/_-])(?=\w)", word) if _width(word) > room else [word]:
        yield from piece if _width(piece) > room else [piece]


def _tabular(table: Table, columns: list[int], rows: Sequence[Row], line: float) -> Iterator[str]:
    """Long names wrap. Where there is too little room, one has a line above its figures."""
    figures = _figures_width(table, columns)
    room = line - figures
    wraps = max(map(_name_width, rows)) > room
    names = rf"p{{\dimexpr\linewidth-{figures:.1f}em\relax}}" if wraps else "l"
    lines = [list(map(_cell, _heading(table, index))) for index in columns]
    headings = [r"\shortstack[r]{" + r"\\".join(own) + "}" if own[1:] else own[0] for own in lines]
    yield rf"\begin{{tabular}}{{@{{}}{names}{'r' * len(columns)}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(["model" if table.key else "", *headings]) + r" \\ \midrule"
    for row in rows:
        if row.name == "floor" and row is table.rows[-1]:
            yield r"\midrule"
        name = _name(row, _AMPLE if _stands_above(row, room) else room)
        if _stands_above(row, room):
            above = rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}p{{\linewidth}}@{{}}}}{{{name}}} \\"
            if _name_width(row) < 3 * _AMPLE:  # across two columns, it may have room after all
                name = rf"\ifdim\linewidth<{figures + _AMPLE:.1f}em {above} \else {name}\fi"
            else:
                name = above
        yield " & ".join([name, *(_cell(row.cells[index]) for index in columns)]) + r" \\"
    yield from [r"\bottomrule", r"\end{tabular}"]


def _name(row: Row, room: float) -> str:
    indent = r"\quad " * row.nested
    if _name_width(row) <= room:
        return indent + latex_text(row.name, room)
    return rf"\raggedright\hangindent=1.5em {indent}{latex_text(row.name, room - 1.5)}"


def _stands_above(row: Row, room: float) -> bool:
    return _name_width(row) > room * (2.4 if room >= _LEAST_FOR_NAMES else 1)


def _cell(text: str) -> str:
    latex = re.sub(r"(?<!\S)-(?=\d)", "$-$", latex_text(text))
    if _width(text) <= _WIDEST_CELL:
        return latex
    return rf"\parbox[t]{{{_WIDEST_CELL}em}}{{\raggedleft {latex}\strut}}"


def _pages(
    table: Table, columns: list[int], line: float, caption: str, notes: Sequence[str]
) -> Iterator[tuple[list[Row], list[str]]]:
    """The rows and notes of each float. A row stays with those that are nested below it."""
    room = line - _figures_width(table, columns)

    def height(row: Row) -> int:
        cells = max(_lines(_width(row.cells[index]), _WIDEST_CELL) for index in columns)
        if _stands_above(row, room):
            return _lines(_name_width(row), line) + cells
        return max(_lines(_name_width(row), room), cells)

    most = _MOST_LINES - 1.5 * _lines(_width(caption), line)
    page: list[Row] = []
    for row in table.rows:
        page.append(row)
        if len(page) > 1 and sum(map(height, page)) > most:
            start = max((i for i, each in enumerate(page) if not each.nested), default=0) or -1
            yield page[:start], []
            page = page[start:]
    below: list[str] = []
    for note in notes:
        if sum(map(height, page)) + _lines(_width(" ".join([*below, note])), line) > most:
            yield page, below
            page, below = [], []
        below.append(note)
    yield page, below


def _lines(width: float, room: float) -> int:
    return 1 if width <= room else math.ceil(width / room / _WRAPPED)


def _heading(table: Table, index: int) -> list[str]:
    letters = max(len(row.cells[index]) for row in table.rows)
    return wrap(table.columns[index], max(letters, 6), break_long_words=False) or [""]


def _figures_width(table: Table, columns: list[int]) -> float:
    texts = ([*_heading(table, i), *(row.cells[i] for row in table.rows)] for i in columns)
    return sum(min(max(map(_width, column)), _WIDEST_CELL) + _GAP for column in texts)


def _name_width(row: Row) -> float:
    return _width(row.name) + row.nested


def _width(text: str) -> float:
    """The width in Computer Modern, slightly overestimated."""
    signs = _FOREIGN.sub("U+AAAA", one_line(text))
    widths = {" .,:()filjtr": 0.4, "0123456789abcdeghknopqsuvxyz-–*/$": 0.53, "WMÆŒ": 1.04}
    return sum(next((w for some, w in widths.items() if sign in some), 0.85) for sign in signs)
