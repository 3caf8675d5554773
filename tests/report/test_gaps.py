"""Errors, early stops and small runs neither flatter a model nor move its rivals, in any output.

The runs are the solver's, with replies made wrong or taken away. They are inputs, never results.
"""

import json
import shutil

import pytest

from babaisai import evaluate, load_results, report
from tests.evaluation.transports.agent_script import solution
from tests.evaluation.transports.test_agent import agent
from tests.report.test_commands import export, run, words
from tests.support import rows

PLAIN = {"shots": 0, "view": "text", "generations": 1, "quiet": True}
LOST, FAILED = {"text": "Plan: none"}, {"text": "", "status": "error", "error": "Timed out."}


def edited(source, folder, change):
    """A copy in which `change(reply)` gives a reply's new fields, or None to take it away."""
    shutil.copytree(source, folder)
    record = json.loads((folder / "run.json").read_text("utf-8")) | {"label": folder.name}
    (folder / "run.json").write_text(json.dumps(record), "utf-8")
    kept = [row | change(row) for row in rows(folder / "replies.jsonl") if change(row) is not None]
    (folder / "replies.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in kept), "utf-8")


def is_hard(reply):
    return reply["family"] in ("ladder-8", "ladder-12", "ladder-16")


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    """Runs of five levels on each of the seven rungs, and one of one."""
    made, folder = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("ladder")
    evaluate("baseline/solver", "ladder", levels=1, out=made, **PLAIN)
    edited(made / "baseline-solver", folder / "smoke", lambda _: {})
    evaluate("baseline/solver", "ladder", levels=5, out=made, **PLAIN)
    for name, change in {
        "good": lambda reply: LOST if reply["level"] == 0 else {},  # 28 of 35
        "poor": lambda reply: {} if reply["level"] == 0 else LOST,
        "failing": lambda reply: FAILED if is_hard(reply) else {},  # 20 of 35
        "stopped": lambda reply: None if is_hard(reply) else {},
        "nearly": lambda r: FAILED if (r["family"], r["level"]) == ("ladder-16", 0) else {},
    }.items():
        edited(made / "baseline-solver", folder / name, change)
    return folder


@pytest.fixture(scope="module")
def trials(ladder):
    trials = load_results(ladder)
    return trials.assign(label=trials["model_label"])


def of(trials, *labels):
    return trials[trials["label"].isin(labels)]


def ranked(trials, *labels):
    return report.ranking(of(trials, *labels)).set_index("label")


@pytest.mark.parametrize("label", ["failing", "stopped"])
def test_a_run_without_its_hard_trials_gets_bounds_and_no_rank(trials, label):
    ranking = ranked(trials, label, "good")
    row = ranking.loc[label]
    assert ranking["rank"].dropna().to_dict() == {"good": 1} and ranking["group"].eq(1).all()
    assert [row["score"], row["at_most"]] == pytest.approx([100 * 20 / 35, 100])
    assert row["low"] < row["score"] and row["high"] == 100
    assert (row["failed"] + row["missing"], row["levels"], row["levels_left_out"]) == (15, 20, 15)
    whole = report.scores(of(trials, label)).iloc[0]
    assert list(whole[["mean", "valid", "pass@1"]]) == pytest.approx([row["score"]] * 3)
    assert report.overview(of(trials, label)).iloc[0, 0].startswith("57.1 to 100.0 (")
    assert report.outcomes(of(trials, label)).sum(axis=None) == 35


@pytest.mark.parametrize("label", ["failing", "stopped", "smoke"])
def test_a_run_with_gaps_or_few_levels_moves_no_rival(trials, label):
    alone, beside = ranked(trials, "good", "poor"), ranked(trials, "good", "poor", label)
    assert beside.loc[["good", "poor"]].equals(alone)
    assert alone[["score", "levels"]].to_numpy().tolist() == [[80, 35], [pytest.approx(20), 35]]
    assert (beside.loc[label, "group"] == 2) == (label == "smoke")


def test_a_gap_that_cannot_change_the_order_costs_no_rank(trials):
    ranking = ranked(trials, "nearly", "good", "poor", "stopped")
    assert ranking["rank"].dropna().to_dict() == {"nearly": 1, "good": 2, "poor": 3}
    assert "poor" not in ranking.loc["nearly", "tied_with"]
    assert ranked(trials, "failing", "stopped")["rank"].isna().all()


@pytest.mark.parametrize("label", ["failing", "stopped"])
def test_compare_gives_only_a_verdict_that_the_gaps_cannot_change(trials, ladder, label):
    own, good, poor = (of(trials, name) for name in (label, "good", "poor"))
    for pair in (own, good), (good, own):
        gaps = report.compare(*pair)
        assert set(gaps["verdict"]) == {"within noise"} and gaps.loc[0, "unscored"] == 15
        assert gaps.loc[0, "low"] < -20 and gaps.loc[0, "high"] > 20
    hard_too = report.compare(own, poor).iloc[0]
    assert (hard_too["trials"], hard_too["second_mean"]) == (35, pytest.approx(20))
    said = words(run("compare", ladder / label, ladder / "good"))
    assert "57.1 to 100.0 80.0 20.4 -22.9 to +20.0" in said
    assert "Either run may lead" in said


@pytest.mark.parametrize("label", ["failing", "stopped"])
def test_the_horizon_of_a_run_with_gaps_is_a_range(trials, label):
    (row,) = report.horizons(of(trials, label)).to_dict("records")
    assert row["low"] < 6.5 < row["horizon"] < 8 and row["at_most"] == row["high"] > 16
    assert row["shown"].endswith(" to above 16") and row["partial"] == (label == "stopped")


def test_a_run_with_gaps_is_marked_wherever_it_appears(trials, ladder, tmp_path):
    marks = {"stopped": "[partial]", "failing": "[15 failed]"}
    lines = export(ladder, tmp_path)["r.md"].replace("\\", "").splitlines()
    tables = "\n".join(lines).partition("## Trials")[0]  # which has counts in place of marks
    for label, mark in marks.items():
        named = [line for line in tables.splitlines() if line.startswith(f"| {label}")]
        assert len(named) == 5 and all(mark in line for line in named)
    charts = report.horizon_chart(trials), report.chart(trials, "ladder")
    texts = [chart.legends[0].get_texts() for chart in charts]
    for shown in *texts, report.outcome_chart(trials).axes[0].get_yticklabels():
        names = " ".join(text.get_text() for text in shown)
        assert all(f"{label} {mark}" in names for label, mark in marks.items())


def test_a_small_run_has_the_floor_and_the_floors_horizon_of_a_large_one(trials):
    horizons = report.horizons(trials).set_index("label")
    assert horizons.loc["smoke", "floor"] == pytest.approx(horizons.loc["good", "floor"], abs=0.1)
    assert 2 <= horizons.loc["smoke", "floor"] <= 3  # a coin wins half on both of these rungs
    floors = report.scores(of(trials, "smoke")).set_index("family")["floor"]
    assert list(floors[["ladder-2", "ladder-4", "ladder-6"]]) == [50, 25, 12.5]


def test_missing_suites_and_twins_count_and_go_along_with_a_selection(out):
    evaluate("baseline/solver", ["twins", "goto_win", "make_win"], seeds=2, out=out, **PLAIN)

    def change(reply):
        half_of_a_pair = (reply["family"], reply["seed"], reply["level"]) == ("twins", 1, 0)
        return None if half_of_a_pair or reply["family"] == "make_win" else {}

    edited(out / "baseline-solver", out / "cut", change)
    trials = load_results(out / "cut")
    assert list(report.ranking(trials).loc[0, ["score", "at_most", "missing"]]) == [50, 100, 3]
    twins = report.ranking(trials[trials["suite"] == "twins"])
    assert list(twins.loc[0, ["score", "at_most", "missing"]]) == [50, 100, 1]
    assert report.ranking(trials.drop(columns="missing")).loc[0, "missing"] == 0


def test_an_agent_gains_nothing_by_stopping_and_moves_no_rival(out):
    for name, wins in {"quitter": [1, 1, 1], "rival": [0, 1, 1, 1, 1]}.items():
        with agent("--suite", "goto_win", "--out", out / name, "--name", name) as player:
            for won in wins:
                board = player("next_level")["board"]
                player("execute_commands", commands=solution(board) if won else "quit")
    ranking = report.ranking(load_results(out)).set_index("model")
    assert ranking[["score", "at_most"]].to_numpy().tolist() == [[80, 80], [60, 100]]
    assert ranking["rank"].dropna().to_dict() == {"rival": 1}
