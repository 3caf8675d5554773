"""Paired comparisons of made-up trials."""

import pytest

from babaisai import UserError, report
from babaisai.report.wording import gap_interval
from tests.scores.frames import always, frame, grid, never, trial


def test_a_large_gap_is_found_and_a_small_one_is_noise():
    good = frame(grid(always, "abc", model="test/good"))
    bad = frame(grid(never, "abc", model="test/bad"))
    close = frame(grid(lambda family, seed, *_: (family, seed) != ("a", 0), "abc"))
    assert list(report.compare(good, bad).loc[0, ["gap", "verdict"]]) == [100, "first is better"]
    assert report.compare(bad, good).loc[0, "verdict"] == "second is better"
    assert set(report.compare(good, close)["verdict"]) == {"within noise"}
    assert set(report.compare(good, good)["p_corrected"]) == {1}


def test_one_lucky_family_among_many_does_not_survive_the_correction():
    families = list("abcdefghijkl")
    lucky = frame(grid(lambda family, *_: family == "a", families))
    row = report.compare(lucky, frame(grid(never, families))).set_index("family").loc["a"]
    assert row["p"] < 0.05 < row["p_corrected"] and row["verdict"] == "within noise"


@pytest.mark.parametrize("seeds", [3, 4, 5])
def test_an_interval_excludes_zero_just_when_the_verdict_names_a_better_run(seeds):
    def sides(right):
        suites = [grid(always, "abcde", seeds, suite=name) for name in ("one", "two")]
        return frame([*suites[0], *suites[1], *grid(right, "f", seeds, suite="composition")])

    rows = report.compare(sides(always), sides(never))
    assert list(rows["low"] > 0) == list(rows["verdict"] == "first is better")
    composition = rows.set_index("suite").loc["composition"]
    assert composition["gap"] == 100 and composition["p"] < 0.1


def test_only_trials_that_both_were_asked_are_compared():
    first = frame(grid(lambda _, seed, *__: seed < 3, generations=1))
    second = frame([*grid(always, seeds=3, generations=1), trial("error", seed=3)])
    row = report.compare(first, second).iloc[0]
    assert list(row[["trials", "first_mean", "second_mean", "second_at_most"]]) == [4, 75, 75, 100]


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [
        (-39.52, -0.31, "-39.6 to -0.3"),
        (-39.52, -0.031, "-39.52 to -0.03"),
        (-0.01, 7, "-0.1 to +7.0"),
        (-40, 0, "-40.0 to 0.0"),
    ],
)
def test_a_rounded_interval_excludes_zero_if_the_true_one_does(low, high, shown):
    assert gap_interval(low, high) == shown


def test_other_boards_are_not_shared_trials():
    with pytest.raises(UserError, match="share no trial"):
        report.compare(frame(grid(always)), frame(grid(always, fingerprint="salted")))


def test_one_seed_gives_no_verdict():
    first, second = (frame(grid(right, seeds=1, levels=50)) for right in (always, never))
    assert list(report.compare(first, second)["verdict"]) == ["too few seeds"]


def test_folders_of_several_models_are_matched_by_name():
    pictures = frame([*grid(always), *grid(always, model="test/b")])
    texts = frame([*grid(never, model="test/b", view="text"), *grid(always, view="text")])
    rows = report.compare(pictures, texts)
    assert rows[["first", "second", "gap"]].to_numpy().tolist() == [
        ["test/a", "test/a (text view)", 0],
        ["test/b", "test/b (text view)", 100],
    ]


def test_another_score_can_be_chosen():
    first, second = frame([trial("exact")]), frame([trial("not-minimal")])
    assert report.compare(first, second).loc[0, "gap"] == 100
    assert report.compare(first, second, "valid").loc[0, "gap"] == 0
    with pytest.raises(UserError, match="Did you mean 'valid'"):
        report.compare(first, second, "vaild")
