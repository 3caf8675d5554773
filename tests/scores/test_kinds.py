"""What a kind of choice explains is not put down to depth. The scores here are made up."""

import json
from pathlib import Path

import numpy as np
import pytest

from babaisai import report
from babaisai.report.frames import as_units
from babaisai.report.tables.details import horizon_tables
from babaisai.scores.horizon import climbs, horizons_of
from babaisai.scores.kinds import weak_kinds
from tests.scores.test_horizon import RUNGS, STEPS, drawn, trials_of
from tests.support import FULL, rows

QUESTIONS = rows(Path(__file__).parents[2] / "results/ladder/baseline-solver/questions.jsonl")
CHOICES = [
    json.dumps(question["test"]["choices"])
    for rung in RUNGS
    for question in QUESTIONS
    if question["family"] == f"ladder-{rung}"
]


def lacking(*kinds):
    """A default run that wins at any depth, but never with a choice of these kinds."""
    right = [not any(f'"{kind}"' in text for kind in kinds) for text in CHOICES]
    return trials_of(right).assign(choices=CHOICES)


@pytest.mark.parametrize(
    "kinds", [["order"], ["hand-over"], ["shift"], ["hazard", "shift"]], ids=str
)
def test_a_model_that_fails_only_some_kinds_is_not_called_short_of_depth(kinds):
    (row,) = report.horizons(lacking(*kinds)).to_dict("records")
    assert row["horizon"] < 16 and sorted(row["weak_kinds"]) == kinds
    assert row["horizon_without"] == row["high_without"] == np.inf


def test_the_table_and_the_chart_say_so():
    trials = lacking("hand-over")
    (table,) = horizon_tables(horizons_of(as_units(trials)))
    assert table.rows[0].cells[0].endswith("*")
    assert "kind hand-over" in table.notes[0] and "its horizon is above 12" in table.notes[0]
    key = report.horizon_chart(trials).legends[0].get_texts()[0].get_text()
    assert key.endswith("or above 12 without hand-over")


def test_a_model_that_is_only_short_of_depth_is_seldom_blamed_on_a_kind():
    rng, (units,) = np.random.default_rng(0), climbs(as_units(lacking())).values()
    horizons = np.tile([3, 4, 6, 8, 12], 200 if FULL else 8)
    blamed = np.mean([bool(weak_kinds(units.assign(score=drawn(h, rng)))) for h in horizons])
    print(f"\na kind is blamed in {blamed:.1%} of {len(horizons)} runs")
    assert len(CHOICES) == len(STEPS) and blamed <= 0.05
