"""Scores and counts from made-up trials."""

import math

import pytest

from babaisai import report
from tests.scores.frames import always, frame, grid, trial


def whole(rows):
    return report.scores(frame(rows)).iloc[0]


@pytest.mark.parametrize(
    ("counts", "label"),
    [
        ([5, 3, 2, 2, 1, 1, 1], "Gemini-1.5-Flash (published)"),
        ([5, 2, 2, 2, 1, 1], "GPT-4o (published)"),
        ([3, 2, 2, 2, 1, 1], "Gemini-1.5-Pro (published)"),
    ],
)
def test_the_papers_figures_come_out_of_cells_that_are_made_up_to_fit_them(counts, label):
    cells = counts + [0] * 15
    row = whole(grid(lambda family, seed, _, g: g < cells["abc".index(family) * 5 + seed], "abc"))
    paper = report.published().query("suite == 'figure6'").set_index("label").loc[label]
    assert (round(row["mean"], 2), round(row["std"], 2)) == (paper["mean"], paper["std"])
    assert (row["trials"], row["levels"], row["seeds"]) == (75, 15, 5)


def test_failed_requests_are_neither_wrong_nor_vanished():
    row = whole(trial("error" if g < 3 else "exact", generation=g) for g in range(10))
    assert list(row[["mean", "at_most", "answered", "failed", "trials"]]) == [70, 100, 7, 3, 10]


def test_only_failures_give_no_score():
    row = whole([trial("error")])
    assert math.isnan(row["mean"]) and math.isnan(row["low"]) and row["failed"] == 1


def test_truncated_refused_and_undecided_trials_are_counted_apart_and_are_not_right():
    kinds = ["exact", "truncated", "refused", "undecided", "spelled-otherwise"]
    row = whole(trial(kind, generation=g) for g, kind in enumerate(kinds))
    assert (row["mean"], row["valid"]) == pytest.approx((20, 40))
    assert list(row[["answered", "truncated", "refused", "undecided"]]) == [3, 1, 1, 1]


def test_a_board_that_is_drawn_twice_is_one_distinct_level():
    assert whole(grid(always, fingerprint="same"))["levels"] == 1


@pytest.mark.parametrize(
    ("kinds", "majority", "passes"),
    [
        (["exact", "exact", "absent", "blocked", "not-win"], 100, [40, 70, 100]),
        (["exact", "exact", "absent", "absent", "not-win"], 50, [40, 70, 100]),
        (["exact", "absent", "absent", "absent", "absent"], 0, [20, 40, 100]),
        (["exact", "unparsed", "unparsed", "truncated", "refused"], 100, [20, 40, 100]),
        (["exact", "exact", "absent", "error", "error"], 0, [40, 70, 100]),
        (["exact", "exact", "exact", "absent", "error"], 100, [60, 90, 100]),
        (["unparsed"] * 5, 0, [0, 0, 0]),
    ],
)
def test_pass_at_k_and_the_majority_vote(kinds, majority, passes):
    row = whole(trial(kind, generation=g) for g, kind in enumerate(kinds))
    assert row["majority"] == majority
    assert list(row[["pass@1", "pass@2", "pass@5"]]) == pytest.approx(passes)


def test_exact_match_is_only_over_unique_levels_and_minimal_over_all():
    row = whole(
        [
            trial("exact", level=0, headline="valid"),
            trial("other-minimal", {"unique": False, "minimal": False}, level=1, headline="valid"),
            trial("not-minimal", {"unique": False}, level=2, headline="valid"),
            trial("blocked", {"unique": False}, level=3, headline="valid"),
        ]
    )
    assert list(row[["mean", "minimal", "exact", "unproven"]]) == [75, 50, 100, 1]


def test_moves_are_set_against_the_best_known_on_wins_alone():
    played = {"mode": "play", "headline": "won", "best_moves": 10}
    row = whole(
        [
            trial("won", level=0, won=True, correct=True, moves_made=15, **played),
            trial("lost", level=1, won=False, correct=False, moves_made=90, **played),
        ]
    )
    assert (row["mean"], row["moves_over_best"]) == (50, 1.5)


def test_outcomes_add_up_to_the_trials():
    counts = report.outcomes(frame(trial(kind) for kind in ("error", "absent", "absent", "exact")))
    assert counts.loc["room", "test/a"].to_dict() == {"exact": 1, "absent": 2, "error": 1}


def test_no_trials_give_empty_tables():
    assert all(f(frame([])).empty for f in (report.scores, report.overview, report.outcomes))


def test_level_files_have_one_seed_but_share_no_examples():
    files = [f"level-{number}" for number in range(40)]
    solved = set(files[:20])
    row = whole(grid(lambda family, *_: family in solved, files, seeds=1, shots=0))
    assert (row["mean"], row["seeds"], row["clusters"]) == (50, 1, 40)
    assert 30 < row["low"] < 36
    assert whole(grid(lambda family, *_: family in solved, files, seeds=1))["low"] < 1


def test_right_calls_are_counted_where_some_boards_cannot_be_won():
    cases = [("none", "none"), ("none", "goto[key]"), ("goto[key]", "goto[door]"), ("none", None)]
    rows = [trial("blocked", level=n, reference=r, plan=p) for n, (r, p) in enumerate(cases)]
    assert whole(rows)["right_call"] == 50
    assert math.isnan(whole(rows[2:3])["right_call"])
