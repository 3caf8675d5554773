"""Tables keep every name and figure whole, at any width and in every format."""

from dataclasses import replace

import pytest
from rich.text import Text

from babaisai import families, report
from babaisai.report.latex import as_latex
from babaisai.report.layout import Row, Table, as_markdown
from babaisai.report.tables.details import overview_tables, suite_tables
from babaisai.report.terminal import print_blocks
from babaisai.report.wording import short_names
from tests.scores.frames import always, frame, grid, trial


def printed(table, capsys):
    print_blocks([table])
    return capsys.readouterr().out


@pytest.mark.parametrize("width", [66, 80, 110])
def test_every_name_and_figure_is_whole_and_no_line_is_too_long(capsys, monkeypatch, width):
    for name, value in {"FORCE_COLOR": 1, "TERM": "xterm", "COLUMNS": width}.items():
        monkeypatch.setenv(name, str(value))
    rows = report.scores(frame(grid(always, families(), seeds=2, generations=1)))
    text = Text.from_ansi(printed(suite_tables(rows)[0], capsys)).plain
    assert set(families()) <= set(text.split())
    assert text.count("100.00 ± 0.00") == len(families()) + 1
    assert max(map(len, text.splitlines())) <= width


def test_columns_that_do_not_fit_go_in_a_further_block(capsys):
    cells = [f"figure-number-{number}" for number in range(9)]
    text = printed(Table("Wide", list("abcdefghi"), [Row("a/model", cells)]), capsys)
    assert set(cells) <= set(text.split()) and text.count("a/model") == 3
    assert max(map(len, text.splitlines())) <= 80


def test_rotations_stand_side_by_side(capsys):
    names = ["goto_win", "make_win", "break_stop-goto_win", "break_stop-make_win"]
    trials = [row for n in names for row in grid(always, [n], suite=f"held-out/two_room-{n}")]
    (table,) = overview_tables(report.scores(frame(trials)))
    assert list(table.columns) == names
    table = replace(table, rows=[replace(table.rows[0], name="baseline/solver")])
    assert printed(table, capsys).splitlines()[-1].count("100.0 (47–100)") == 4


def test_short_names_keep_their_meaning():
    assert short_names(["goto_win", "goto_win-distr_obj"]) == ["goto_win", "goto_win-distr_obj"]
    assert short_names(["depth-2", "depth-3"]) == ["depth-2", "depth-3"]
    assert short_names(["two_room-make_win"]) == ["two_room-make_win"]


def test_undecided_plans_have_their_own_column():
    trials = [trial(kind, headline="valid") for kind in ("exact", "undecided")]
    (table,) = suite_tables(report.scores(frame(trials)))
    assert dict(zip(table.columns, table.rows[0].cells, strict=True)) == {
        "valid": "50.00",
        "95% CI": "0–100",
        "floor": "100.0",
        "minimal": "50.0",
        "exact*": "50.0",
        "undecided": "1",
    }


def test_names_stay_text_in_markdown_and_latex():
    table = Table("T", ["c"], [Row("[a](b) <i> x|y_z _\n\\input{f} 5%", ["1 ± 2"])])
    assert r"| \[a\](b) \<i\> x\|y_z \_ \\input{f} 5% | 1 ± 2 |" in as_markdown(table)
    assert r"\textbackslash{}input\{f\} 5\% & 1 $\pm$ 2 \\" in as_latex(table)
