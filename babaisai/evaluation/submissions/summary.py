"""Work out a submission's summary: for `submit` from the stored run, for `verify` from a replay."""

import math
from typing import Any

import pandas as pd

from babaisai.evaluation.submissions.format import (
    Claims,
    Horizon,
    Scores,
    SuiteScores,
    Summary,
    TrialPlace,
)
from babaisai.models import Usage
from babaisai.runs.run import Run
from babaisai.scores.adaptive import DEFAULT_TRIALS
from babaisai.scores.averages import ALL, Record, scores_of
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.units import estimate_of, units_of
from babaisai.tasks.suites import load_suites

_DIGITS = 9  # after the point, which leaves out the noise of floats


def summary_of(claims: Claims, run: Run, trials: pd.DataFrame) -> Summary:
    """The numbers are those of a report on this run."""
    units = units_of(trials.assign(label=claims.name))
    rows, fixed = scores_of(units).to_dict("records"), units[~units["adaptive"]]
    suites = {}
    for name in claims.asked:
        own = {row["family"]: _scores(row) for row in rows if row["suite"] == name}
        suites[name] = SuiteScores(**dict(own.pop(ALL)), size=_size(name, claims), families=own)
    summary = Summary(
        **{name: getattr(claims, name) for name in Claims.model_fields},
        overall=_overall(fixed) if len(fixed) else None,
        suites=suites,
        horizons={row["scale"]: _horizon(row) for row in horizons_of(units).to_dict("records")},
        tokens=None if run.usage == Usage() else run.usage,  # as some servers report none
        cost=_number(run.cost) if claims.price else None,
        hash="none",
    )
    return summary.model_copy(update={"hash": summary.fresh_hash()})


def scores_by_trial(trials: pd.DataFrame) -> dict[TrialPlace, Record]:
    """What the last line of each trial states."""
    places = trials[list(TrialPlace._fields)].itertuples(index=False)
    scores = trials[["outcome", "correct"]].to_dict("records")
    return dict(zip(map(TrialPlace._make, places), scores, strict=True))


def _size(name: str, claims: Claims) -> Any:
    """Beside what the suite asks of a model when no flag says otherwise."""
    (suite,), asked = load_suites(name), claims.asked[name]
    usual = (DEFAULT_TRIALS,) if asked.trials else suite.size
    sizes = [(asked.trials,)] if asked.trials else asked.sizes
    if not any(is_within(usual, size) for size in sizes):
        return "smaller"
    # Its user chose where to go on, or which rungs to add to its horizon.
    has_rungs = asked.trials and claims.asked.keys() & suite.tests
    if has_rungs or any(each.trials != asked.trials for each in asked.rounds):
        return "grown"
    return "standard" if all(is_within(size, usual) for size in sizes) else "larger"


def is_within(size: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return all(own <= most for own, most in zip(size, other, strict=True))


def _overall(units: pd.DataFrame) -> Scores:
    estimate = vars(estimate_of(units, "correct"))
    return _scores(estimate | {"trials": len(units), "floor": floor_of(units).score})


def _scores(row: Record) -> Scores:
    shares = {name: _number(row[name]) for name in ("low", "high", "floor")}
    return Scores(trials=row["trials"], score=_number(row["mean"]), **shares)


def _horizon(row: Record) -> Horizon:
    lengths = {name: _number(row[name]) for name in ("horizon", "low", "high", "floor")}
    return Horizon(unit=row["unit"], rungs=row["rungs"], levels=row["levels"], **lengths)


def _number(value: float | None) -> float | None:
    return round(float(value), _DIGITS) if value is not None and math.isfinite(value) else None
