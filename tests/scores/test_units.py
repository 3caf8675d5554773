"""What counts as one unit and as one cluster."""

import numpy as np
import pytest

from babaisai import report
from babaisai.scores.units import correct_by_pair
from tests.scores.frames import frame, trial
from tests.scores.test_horizon import drawn, trials_of


@pytest.mark.parametrize(
    ("kinds", "correct"),
    [
        (["exact", "exact"], [True, True]),
        (["exact", "blocked"], [False, False]),
        (["blocked", "error"], [None, None]),
        (["exact"], [None]),
    ],
)
def test_twins_are_right_only_together_and_other_trials_keep_their_own_score(kinds, correct):
    twins = [trial(kind, level=level, pair="a") for level, kind in enumerate(kinds)]
    others = [trial("exact", level=2), trial("blocked", level=3), trial(pair="a", generation=1)]
    found = correct_by_pair(frame(twins + others)).to_numpy(object, na_value=None)
    assert found.tolist() == [*correct, True, False, None]


def test_twins_count_by_pair():
    pairs = {0: ("exact", "exact"), 1: ("exact", "blocked"), 2: ("exact", "error")}
    both = {0: True, 1: False, 2: None}
    row = report.scores(
        frame(
            trial(
                kind, seed=s, level=i, generation=g, pair=str(s), headline="valid", correct=both[s]
            )
            for s, kinds in pairs.items()
            for i, kind in enumerate(kinds)
            for g in range(2)
        )
    ).iloc[0]
    assert list(row[["mean", "majority", "pass@2"]]) == pytest.approx([100 / 3] * 3)
    assert row["at_most"] == pytest.approx(200 / 3)
    assert row["valid"] == pytest.approx(100 * (1 + 0.5 + 0.5) / 3)


def test_levels_are_the_units_with_fixed_examples_or_none():
    trials = trials_of(drawn(6, np.random.default_rng(5)))
    varying = trials.assign(fixed_examples=False)
    whole = [report.scores(each).iloc[0] for each in (trials, varying.assign(shots=0), varying)]
    assert [row["clusters"] for row in whole] == [210, 210, 1]
    assert whole[0]["high"] - whole[0]["low"] < 14 and whole[2]["high"] - whole[2]["low"] > 90
