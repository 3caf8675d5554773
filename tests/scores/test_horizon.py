"""The horizon on known inputs, and its error rates in a seeded simulation of the default run.

`BABAISAI_FULL=1 pytest -s tests/scores/test_horizon.py` prints the figures of the docs.
"""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from babaisai import UserError, report
from babaisai.scores.curve import fit
from tests.scores.frames import frame, trial
from tests.support import FULL

RUNGS = (2, 3, 4, 6, 8, 12, 16)
STEPS = np.repeat(RUNGS, 30)
LN2 = math.log(2)
HORIZONS = (3, 4, 6, 8, 12) if FULL else (3, 12)
REPEATS = 1000 if FULL else 60
SLACK = 0 if FULL else 2 * math.sqrt(0.05 * 0.95 / REPEATS)


def logistic(steps, horizon, slope=2):
    return special.expit(slope * np.log2(horizon / steps))


def with_lapses(steps, horizon, lapses, slope=2):
    """It loses a share of the levels on every rung, and still wins half at the horizon."""
    return (1 - lapses) * logistic(steps, horizon * (1 - 2 * lapses) ** (-1 / slope * LN2), slope)


def with_guesses(steps, horizon):
    """It knows the answer on a logistic curve, and otherwise tosses a coin at each choice."""

    def valid(steps, knowing):
        known = logistic(steps, knowing)
        return known + (1 - known) * 0.5 ** np.maximum(1, steps / 2)

    return valid(steps, optimize.brentq(lambda k: valid(horizon, k) - 0.5, 0.1, 100))


OTHER_CURVES = {
    "a fixed risk at each step": lambda steps, horizon: 0.5 ** (steps / horizon),
    "guesses beyond its reach": with_guesses,
    "a cliff": lambda steps, horizon: special.ndtr(4 * np.log2(horizon / steps)),
}


def summary(intervals, horizon):
    """How often they cover it, and the median of their high end over their low end."""
    low, high = np.transpose(intervals)
    return np.mean((low <= horizon) & (horizon <= high)), np.median(high / low.clip(1e-9))


def coverage(curve, horizon, rng):
    chances = curve(STEPS, horizon)
    intervals = [fit(STEPS, rng.random(len(STEPS)) < chances).interval() for _ in range(REPEATS)]
    return summary(intervals, horizon)[0]


def trials_of(right, model="test/a", generations=1):
    """A default run, in which the levels of `right` are valid."""
    rows = {True: trial(), False: trial("not-win")}
    about = {"model": model, "run": model, "folder": model, "suite": "ladder", "headline": "valid"}
    return frame(
        rows[bool(won)]
        | about
        | {"family": f"ladder-{steps}", "depth": steps, "level": n % 30, "fingerprint": str(n)}
        | {"fixed_examples": True, "generation": generation, "board": None}
        for n, (steps, won) in enumerate(zip(STEPS, right, strict=True))
        for generation in range(generations)
    )


def drawn(horizon, rng):
    return rng.random(len(STEPS)) < logistic(STEPS, horizon)


@pytest.mark.parametrize("slope", [2, 4] if FULL else [4])
@pytest.mark.parametrize("lapses", [0, 0.1, 0.2])
def test_the_reports_interval_covers_the_true_horizon_and_is_narrow(lapses, slope):
    rng, trials, repeats = np.random.default_rng(0), trials_of(STEPS > 0), 400 if FULL else 20
    covered = []
    for horizon in HORIZONS if FULL else [6]:
        assert with_lapses(horizon, horizon, lapses, slope) == pytest.approx(0.5)
        wins = rng.random((repeats, len(STEPS))) < with_lapses(STEPS, horizon, lapses, slope)
        runs = (trials.assign(label=str(n), valid=own, correct=own) for n, own in enumerate(wins))
        rows = report.horizons(pd.concat(runs).astype({"valid": "boolean", "correct": "boolean"}))
        share, width = summary(rows[["low", "high"]].to_numpy(), horizon)
        narrow = (rows["high"] <= 2.5 * rows["low"]).mean()
        print(f"\n{slope=} {lapses=} {horizon=}: {share:.1%}, {width:.2f}, {narrow:.1%}", end="")
        covered.append(share)
        assert width <= 2.5
    assert min(covered) >= 0.9


def test_the_fit_works_in_another_unit_with_a_hundred_levels():
    rng, lengths = np.random.default_rng(5), np.repeat(4 * 2 ** np.arange(7), 14)
    for horizon in (16, 50, 180) if FULL else [180]:
        wins = rng.random((REPEATS, len(lengths))) < with_lapses(lengths, horizon, 0.1)
        share, width = summary([fit(lengths, own).interval() for own in wins], horizon)
        print(f"\nrungs 4 to 256, {horizon=}: {share:.1%}, {width:.2f}", end="")
        assert share >= 0.9 - SLACK


@pytest.mark.parametrize("name", OTHER_CURVES)
def test_it_mostly_does_so_when_the_curve_is_not_logistic(name):
    rng, curve = np.random.default_rng(1), OTHER_CURVES[name]
    assert curve(np.array(6), 6) == pytest.approx(0.5)
    covered = [coverage(curve, horizon, rng) for horizon in (HORIZONS if FULL else [6])]
    print(f"\n{name}:", np.round(covered, 3))
    assert min(covered) >= 0.9 - SLACK


@pytest.mark.parametrize("times", [1.5, 1] if FULL else [1.5])
def test_compare_finds_a_ratio_of_one_and_a_half_and_none_between_equals(times):
    rng, repeats, found = np.random.default_rng(2), 100 if FULL else 8, []
    for horizon in (3, 4, 6, 8) if FULL else [4]:
        verdicts = []
        for _ in range(repeats):
            first = trials_of(drawn(times * horizon, rng))
            rows = report.compare(first, trials_of(drawn(horizon, rng), "test/b"))
            verdicts.append(rows.set_index("family").loc["horizon", "verdict"])
        found.append(1 - verdicts.count("within noise") / repeats)
    print(f"\nratio {times}: found", found)
    slack = 0 if FULL else 0.2
    assert min(found) >= 0.8 - slack if times > 1 else max(found) <= 0.05 + slack


@pytest.mark.parametrize("lapses", [0, 0.13, 0.3])
def test_with_many_levels_the_fit_is_the_true_curve(lapses):
    steps = np.repeat(RUNGS, 1000)
    curve, chances = fit(steps, with_lapses(steps, 5, lapses)), with_lapses(STEPS, 5, lapses)
    assert curve.horizon == pytest.approx(5, rel=0.02)
    assert curve.at(STEPS) == pytest.approx(chances, abs=0.025)
    assert curve.at([curve.horizon]) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("right", "shown", "interval"),
    [
        (STEPS > 0, "above 16", "above 16"),
        (STEPS < 0, "below 2", "below 2"),
        (STEPS <= 6, "6.9", "6.0 to 8.0"),
    ],
)
def test_a_model_that_never_errs_or_always_does_has_an_honest_row(right, shown, interval):
    (row,) = report.horizons(trials_of(right)).to_dict("records")
    assert (row["shown"], row["shown_interval"], row["levels"]) == (shown, interval, 210)
    assert row["low"] <= row["horizon"] <= row["high"]


def test_repeating_a_level_does_not_narrow_the_interval():
    right = drawn(6, np.random.default_rng(4))
    once, thrice = (report.horizons(trials_of(right, generations=n)) for n in (1, 3))
    assert once.equals(thrice)


def test_trials_of_other_suites_have_no_horizon():
    trials = frame([trial(depth=2), trial(depth=3, level=1)])
    assert report.horizons(trials).empty
    with pytest.raises(UserError, match="--suite ladder"):
        report.horizon_chart(trials)
