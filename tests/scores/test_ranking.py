"""The ranking of made-up trials, and how reports show it."""

import json
import shutil

import pytest

from babaisai import Reply, evaluate, load_results, report
from babaisai.models import Usage
from babaisai.report.charts.style import colours
from babaisai.report.latex import as_latex
from babaisai.report.summary import summarise
from babaisai.report.tables.details import suite_tables
from babaisai.report.tables.standings import ranking_tables
from babaisai.runs.run import load_runs
from babaisai.scores.labels import labelled
from tests.running import Recorder, run
from tests.scores.frames import always, frame, grid, never, trial

PLAIN = {"view": "text", "generations": 1}


def ranked(*grids):
    return report.ranking(frame(row for rows in grids for row in rows)).set_index("label")


def solving(model, levels, **fields):
    """Right on the first `levels` of each of 20 seeds' 4."""
    return grid(
        lambda *at: at[2] < levels, seeds=20, levels=4, generations=1, model=model, **fields
    )


def said(capsys, folder, **options):
    report.print_report(folder, **options)
    return " ".join(capsys.readouterr().out.split())


def test_the_best_comes_first_and_only_runs_within_noise_are_tied():
    close = grid(lambda *at: at[1:3] != (0, 0), seeds=20, levels=4, generations=1, model="close")
    rows = ranked(solving("half", 2), close, solving("none", 0), solving("best", 4))
    assert rows["score"].to_dict() == pytest.approx(
        {"best": 100, "close": 98.75, "half": 50, "none": 0}
    )
    assert list(rows["rank"]) == [1, 2, 3, 4]
    assert list(rows["tied_with"]) == [["close"], ["best"], [], []]
    assert ((rows["low"] <= rows["score"]) & (rows["score"] <= rows["high"])).all()


def test_on_one_suite_it_has_that_suites_own_figures():
    trials, names = frame(solving("a", 3)), ["low", "high", "floor"]
    assert list(report.ranking(trials).loc[0, names]) == list(report.scores(trials).loc[0, names])


def test_a_suite_weighs_as_its_families_however_many_seeds_it_has():
    rows = ranked(grid(always, "abc", seeds=2, suite="three"), grid(never, "d", seeds=9))
    assert rows.loc["test/a", "score"] == pytest.approx(75)


def test_a_suite_or_level_that_a_rival_lacks_does_not_count():
    more = grid(always, "ab", model="more", suite="easy")
    failing = [*grid(never, seeds=4, model="less"), trial("error", seed=4, model="less")]
    rows = ranked(more, grid(lambda _, seed, *__: seed == 4, model="more"), failing)
    assert rows.loc["more", ["score", "levels", "levels_left_out"]].tolist() == [0, 4, 11]
    assert rows.loc["less", "failed"] == 1 and list(rows["suites"]) == [["room"]] * 2


def test_other_boards_and_a_run_that_has_barely_begun_are_ranked_apart():
    salted = [row | {"fingerprint": f"x{row['seed']}"} for row in grid(always, model="salted")]
    begun = grid(always, seeds=1, model="begun", partial=True)
    rows = ranked(grid(always), grid(never, model="b"), salted, begun, [trial("error", model="e")])
    assert rows["group"].dropna().to_dict() == {"test/a": 1, "b": 1, "salted": 2, "begun": 3}
    assert list(rows["levels"]) == [5, 5, 5, 1, 0]


def test_tokens_and_cost_are_those_of_the_whole_run(out):
    model = Recorder(Reply("Plan: none", usage=Usage(1_000, 200)))
    run(out, model, price=(1, 5), view="text")
    row = report.ranking(load_results(out)).loc[0]
    assert row["output_tokens"] == 6 * 200 and row["cost"] == pytest.approx(6 * 0.002)
    fewer = report.ranking(run(out, model, price=(1, 5), **PLAIN)).loc[0]
    assert fewer["cost_per_trial"] == pytest.approx(row["cost_per_trial"]) and not fewer["partial"]


def test_eval_ends_with_one_screen_and_latex_leads_with_one_table(runs, capsys):
    report.print_report(runs / "baseline-solver")
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Ranking on figure6") and len(lines) <= 24
    (table,) = ranking_tables(summarise(load_runs(runs)))
    assert [row.name.split()[0] for row in table.rows] == ["1.", "2.", "floor"]
    assert table.rows[0].cells[:2] == ["100.0", "29–100"]
    assert as_latex(table).count(r"\begin{table}") == as_latex(table).count(r"\label{") == 1


def test_a_partial_run_is_marked_and_not_told_to_use_more_seeds(runs, tmp_path, capsys):
    folder = shutil.copytree(runs / "baseline-solver", tmp_path / "run")
    lines = (folder / "replies.jsonl").read_bytes().splitlines(True)
    (folder / "replies.jsonl").write_bytes(b"".join(lines[:3]))
    text = said(capsys, folder, brief=False)
    assert text.startswith("Partial ranking") and "1. baseline/solver (2-shot) [partial]" in text
    assert "cell weighs the same" in text and "--seeds" not in text


def test_an_episode_of_replies_that_are_cut_off_needs_tokens_and_not_turns(out, capsys):
    model = Recorder(*[Reply("I will", "truncated")] * 29, "Moves: wait")
    (row,) = run(out, model, mode="play", shots=None, **PLAIN).itertuples()
    assert (row.outcome, row.turns, row.truncated_turns) == ("truncated", 30, 29)
    text = said(capsys, out, brief=False) + row.reason
    assert "29 of 30 replies" in text and "--max-tokens" in text and "--max-turns" not in text


def test_the_score_of_twins_is_named_after_pairs(out):
    evaluate(Recorder(), "twins", out=out, seeds=1, levels=1, shots=0, quiet=True, **PLAIN)
    summary = summarise(load_runs(out))
    assert "valid pairs" in ranking_tables(summary)[0].title
    assert suite_tables(summary.scores)[0].columns[0] == "valid pairs"


def test_charts_group_runs_by_model_in_rising_effort_and_repeat_no_colour():
    efforts, rows = ["low", "medium", "high"], grid(always, model="other")
    for model in "dcba":
        for number, effort in sorted(enumerate(efforts), key=lambda pair: pair[1]):
            fields = {"settings": json.dumps({"reasoning_effort": effort}), "run": model + effort}
            rows += grid(
                always, generations=1, model=model, cost=1 + number, overhead_cost=0, **fields
            )
    trials = labelled(frame(rows))
    labels = [f"{model} (reasoning_effort {effort})" for model in "abcd" for effort in efforts]
    (legend,) = report.cost_chart(trials).legends
    assert [text.get_text() for text in legend.texts][:13] == [*labels, "other"]
    assert len(set(colours(trials).values())) == 13
