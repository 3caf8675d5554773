"""From an experiment file to a compiled article, and tables that fit whatever they hold."""

import re
from pathlib import Path

import pytest

from babaisai import UserError
from babaisai.report.exports import write_report
from babaisai.report.latex import as_latex, latex_document, latex_paragraph
from babaisai.report.layout import Row, Table
from tests.report.printing import check_pdf, compile_article, needs_latex
from tests.report.scripted import Scripted
from tests.report.test_commands import run
from tests.support import FULL

ROOT = Path(__file__).parents[2]
FEWER = [] if FULL else ["--seeds", 3]
NAMES = [
    Scripted.name,
    "together/meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8-Turbo (moves, text view)",
    "W" * 90,
    r'\end{tabular} \input{x} %} # ^^5c ~ " !` -- [1] *',
    "通义千问-" * 4,
    "".join(map(chr, range(0xA1, 0x110))),
    "".join(map(chr, range(0x110, 0x182))),
    "a",
]


@needs_latex
def test_one_file_and_two_commands_make_the_article_of_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/how-to/papers.md").read_text("utf-8")
    evaluate, export = (line.split()[1:] for line in re.findall(r"(?m)^babaisai .*", page))
    run(*(ROOT / word if word.endswith(".toml") else word for word in evaluate), *FEWER)
    run(*export)
    paper = tmp_path / "paper"
    for figure in (paper / "figures").glob("*.pdf"):
        check_pdf(figure.read_bytes(), 3.25 if "-column" in figure.name else 6.75)
        assert "<text" not in figure.with_suffix(".svg").read_text("utf-8")
        assert figure.with_suffix(".png").exists()
    (body,) = re.findall(r"(?s)\\begin\{document\}(.*)\\end\{document\}", page)
    compile_article(paper, body, cites=True)
    assert (paper / "article.bbl").read_text().count(r"\bibitem") == 4
    for name in ("ranking", "ranking-2", "effects-view", "effects-mode", "causes"):
        caption = re.search(r"\\caption.*", (paper / f"results-{name}.tex").read_text())[0]
        assert "interval" in caption and re.search(r"version \d\.\d\.\d", caption)
        assert "floor" in caption or name == "causes"
    methods = (paper / "results-methods.tex").read_text()
    assert "in 12 runs" in methods and "in every view and mode" in methods
    assert "The effect of" in methods
    assert r"\clearpage" not in (paper / "results.tex").read_text()
    compile_article(paper, r"\input{results}", "onecolumn")


@needs_latex
@pytest.mark.parametrize("options", ["twocolumn", *["11pt", "12pt", "12pt,twocolumn"] * FULL])
def test_tables_fit_with_any_names_and_with_fifty_runs(tmp_path, options):
    cells = ["57.1 to 100.0", "29–100", "1–3, 5, 7, 9–12, 15, 17, 19, 21, 23, 25–50", "$1,234.50"]
    tables = [Table("Small", ["n"], [Row("a", ["1"])])] * 60  # more than LaTeX can hold back
    for runs, columns in (8, 1), (12, 2), (12, 4), (50, 2), (50, 4), (12, 12):
        rows = [Row(NAMES[n % 8], (cells * 3)[:columns], n % 3 == 2) for n in range(runs)]
        headings = (["score", "95% CI", NAMES[1], "cost"] * 3)[:columns]
        notes = [f"{row.name} has a note." for row in rows]
        tables.append(Table(f"Of {NAMES[1]}", headings, rows, notes, f"t{runs}-{columns}"))
    text = latex_document([latex_paragraph(" ".join(NAMES)), *map(as_latex, tables)])
    assert text.count("29--100") == 12 + 12 + 50 + 50 + 3 * 12
    assert "multiply" not in compile_article(tmp_path, text, options)


def test_the_pieces_replace_their_own_files_but_not_the_users(runs, tmp_path):
    (own := tmp_path / "paper-methods.tex").write_text("My own words.")
    with pytest.raises(UserError, match=r"would replace your own .*paper-methods\.tex"):
        write_report([runs], {"latex": tmp_path / "paper.tex"}, None)
    assert list(tmp_path.iterdir()) == [own] and own.read_text() == "My own words."
    own.unlink()
    for _ in range(2):
        write_report([runs], {"latex": tmp_path / "paper.tex"}, None)
    assert r"\cite{cloos2024baba}" in own.read_text()
