"""The ranking of made-up trials."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from babaisai import Reply, load_results, report
from babaisai.models import Usage
from tests.running import Recorder, run
from tests.scores.frames import always, frame, grid, never, trial
from tests.support import FULL

PLAIN = {"view": "text", "generations": 1}


def ranked(*grids):
    return report.ranking(frame(row for rows in grids for row in rows)).set_index("label")


def solving(model, levels, **fields):
    """Right on the first `levels` of each of 20 seeds' 4."""
    return grid(
        lambda *at: at[2] < levels, seeds=20, levels=4, generations=1, model=model, **fields
    )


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


def test_runs_that_were_asked_other_suites_each_keep_their_own():
    more = grid(always, "ab", model="more", suite="easy")
    rows = ranked(grid(never, model="less"), more, grid(never, model="more"))
    assert rows[["group", "rank", "levels"]].to_numpy().tolist() == [[1, 1, 15], [2, 1, 5]]
    assert rows["score"].to_dict() == pytest.approx({"more": 200 / 3, "less": 0})


@given(st.lists(st.lists(st.sampled_from("wwlle"), min_size=6, max_size=6), min_size=2, max_size=4))
@settings(max_examples=200 if FULL else 15)
def test_no_rank_depends_on_how_the_failed_trials_would_have_ended(runs):
    kinds = {"w": "exact", "l": "not-win", "e": "error"}
    rows = ranked(
        trial(kinds[ending], seed=seed, model=str(number))
        for number, run in enumerate(runs)
        for seed, ending in enumerate(run)
    )
    order = [runs[int(label)] for label in rows["rank"].dropna().sort_values().index]
    assert all(run in order for run in runs if "e" not in run)
    for better, worse in pairwise(order):
        assert better.count("w") >= worse.count("w") + worse.count("e")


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
