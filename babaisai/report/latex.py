"""A table as LaTeX that fits a page, with no package but booktabs."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from babaisai.report.layout import Row, Table
from babaisai.report.wording import one_line

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which `\\` would take as its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
}

# Widths are in ems of the table's type. An article's line, which is narrower than most, has 40.
_LINE, _MOST_FOR_FIGURES, _GAP = 40.0, 28.0, 1.0
_MOST_LINES = 44  # of one float
_TWO_LINES = 1.7  # two wrapped lines hold this many times as much as one


def as_latex(table: Table) -> str:
    """A table that is too wide or too long goes on in further floats, unless it has a `key`."""
    parts: list[list[int]] = [[]]
    for index in range(len(table.columns)):
        if not table.key and _figures_width(table, [*parts[-1], index]) > _MOST_FOR_FIGURES:
            parts.append([])
        parts[-1].append(index)
    floats: list[str] = []
    for columns in filter(None, parts):
        for rows in _pages(table.rows, _LINE - _figures_width(table, columns)):
            words = [f"{table.title}, continued."] if floats else [f"{table.title}.", *table.notes]
            lines = [r"\begin{table}[htbp]", r"\centering"]
            lines.append(rf"\caption{{{latex_text(' '.join(words))}}}")
            if table.key and not floats:
                lines.append(rf"\label{{tab:babaisai-{table.key}}}")
            floats.append("\n".join([*lines, *_tabular(table, columns, rows), r"\end{table}"]))
    # LaTeX fails if too many floats are waiting to be placed.
    return "\n\n".join(floats if len(floats) == 1 else [f"{each}\n\\clearpage" for each in floats])


def latex_text(text: str) -> str:
    escaped = one_line(text).replace("--", "-\0-")
    escaped = "".join(_LATEX.get(character, character) for character in escaped).replace("\0", "{}")
    # pdfLaTeX stops at a letter that it has no font for, so it gets the code point instead.
    return re.sub(
        r"[^\0-\u017f]",
        lambda letter: rf"\ifdefined\Umathchar {letter[0]}\else U+{ord(letter[0]):04X}\fi{{}}",
        escaped,
    )


def latex_paragraph(text: str) -> str:
    return rf"{{\raggedright {latex_text(text)}\par}}"


def _tabular(table: Table, columns: list[int], rows: Sequence[Row]) -> Iterator[str]:
    """Long names wrap. If one would take over two lines, each has a line above its figures."""
    figures, longest = _figures_width(table, columns), max(map(_name_width, rows))
    wraps, stacks = longest > _LINE - figures, longest > _TWO_LINES * (_LINE - figures)
    names = rf"p{{\dimexpr\linewidth-{figures:.1f}em\relax}}" if wraps else "l"
    lines = [list(map(latex_text, _heading(table, index))) for index in columns]
    headings = [r"\shortstack[r]{" + r"\\".join(own) + "}" if own[1:] else own[0] for own in lines]
    yield rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}"
    yield rf"\begin{{tabular}}{{@{{}}{names}{'r' * len(columns)}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(["model" if table.key else "", *headings]) + r" \\ \midrule"
    for row in rows:
        name, end = r"\quad " * row.nested + latex_text(row.name), r" \\"
        if table.key and row is table.rows[-1]:  # the floor
            yield r"\midrule"
        if stacks and _name_width(row) > _LINE - figures:
            span = rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}p{{\linewidth}}@{{}}}}"
            yield rf"{span}{{{_wrapping(name)}}} \\"
            name, end = "", r" \\[0.3ex]"
        elif _name_width(row) > _LINE - figures:
            name = _wrapping(name)
        yield " & ".join([name, *(latex_text(row.cells[index]) for index in columns)]) + end
    yield from [r"\bottomrule", r"\end{tabular}"]


def _wrapping(name: str) -> str:
    return r"\raggedright\hangindent=1.5em " + name.replace("/", r"/\allowbreak{}")


def _pages(rows: Sequence[Row], room: float) -> Iterator[list[Row]]:
    """A row stays with those that are nested below it, unless they fill a page by themselves."""
    page: list[Row] = []
    for row in rows:
        page.append(row)
        if len(page) + sum(_name_width(each) > room for each in page) > _MOST_LINES:
            start = max((i for i, each in enumerate(page) if not each.nested), default=0) or -1
            yield page[:start]
            page = page[start:]
    yield page


def _heading(table: Table, index: int) -> list[str]:
    letters = max(len(row.cells[index]) for row in table.rows)
    return wrap(table.columns[index], max(letters, 6), break_long_words=False)


def _figures_width(table: Table, columns: list[int]) -> float:
    texts = ([*_heading(table, i), *(row.cells[i] for row in table.rows)] for i in columns)
    return sum(max(map(_width, column)) + _GAP for column in texts)


def _name_width(row: Row) -> float:
    return _width(row.name) + row.nested


def _width(text: str) -> float:
    """The width in Computer Modern, slightly overestimated."""
    return sum(
        0.4 if sign in " .,()-filt" else 0.9 if sign.isupper() or sign in "%±×<>mw" else 0.52
        for sign in text
    )
