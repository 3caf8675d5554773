"""The report as Markdown, and as LaTeX: whole, and in the pieces that a paper takes."""

from collections import Counter
from dataclasses import replace

from babaisai.report.citations import BIBTEX, with_cite_commands
from babaisai.report.latex import as_latex, latex_document, latex_paragraph
from babaisai.report.layout import Table, as_markdown, markdown_text
from babaisai.report.paragraph import methods_of, versioned_suites
from babaisai.report.summary import Summary
from babaisai.report.tables.causes import cause_tables
from babaisai.report.tables.details import LEGEND, detail_tables
from babaisai.report.tables.effects import effect_tables
from babaisai.report.tables.standings import ranking_tables

HEADER = "% Written by babaisai report, and replaced by the next.\n"


def markdown_report(summary: Summary) -> str:
    blocks = ["# Baba Is AI", *map(as_markdown, ranking_tables(summary))]
    blocks += map(markdown_text, [*summary.warnings, LEGEND])
    blocks += map(as_markdown, detail_tables(summary))
    if methods := methods_of(summary):
        blocks += ["## Methods", markdown_text(methods), f"```bibtex\n{BIBTEX}```"]
    return "\n\n".join(blocks) + "\n"


def latex_files(summary: Summary) -> dict[str, str]:
    """The whole report, by the name "", and each piece by the end of its file's name."""
    pieces, keys = {}, Counter[str]()
    suites = f"The runs are of {versioned_suites(summary.trials)}." * (not summary.trials.empty)
    named = [(table.key, table) for table in ranking_tables(summary)]
    named += [(table.key or "effects", table) for table in effect_tables(summary)]
    named += [("causes", table) for table in cause_tables(summary, advice=False)]
    for key, table in named:
        keys[key] += 1
        name = key + f"-{keys[key]}" * (keys[key] > 1)
        pieces[f"-{name}.tex"] = as_latex(_captioned(replace(table, key=name), suites))
    titles = {table.title for _, table in named}
    rest = [table for table in detail_tables(summary) if table.title not in titles]
    methods = with_cite_commands(latex_paragraph(methods_of(summary)))
    whole = [*pieces.values(), methods, *map(latex_paragraph, [*summary.warnings, LEGEND])]
    whole += [as_latex(_captioned(table, suites)) for table in rest]
    files = {name: latex_document([text]) for name, text in pieces.items()}
    files |= {"": latex_document(whole), "-methods.tex": f"{methods}\n", "-references.bib": BIBTEX}
    return {name: HEADER + text for name, text in files.items()}


def _captioned(table: Table, suites: str) -> Table:
    """A float stands alone, so its caption says what a report says once for all tables.

    The first note is the caption's, and here takes in the others as far as that on the floor.
    """
    end = 1 + next((index for index, note in enumerate(table.notes) if "floor" in note), 0)
    words, shown = list(table.notes[:end]), " ".join([table.title, *table.columns])
    said = " ".join([table.title, *words])
    if "CI" in shown and "interval" not in said:
        words.append("CI is the confidence interval.")
    if "floor" in (*table.columns, table.rows[-1].name) and "floor" not in said:
        words.append("The floor is the best blind result.")
    if not table.key.startswith("ranking"):  # which names its own
        words.append(suites)
    return replace(table, notes=[" ".join(words), *table.notes[end:]])
