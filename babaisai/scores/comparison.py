"""Compare two models on the trials that they share."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from babaisai.errors import UserError, unknown
from babaisai.scores.averages import (
    ALL,
    PLACE,
    headlines,
    marks,
    measure_name,
    people_in,
    sample_of,
)
from babaisai.scores.curves import ratio
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import blind_horizon, curve_of, ladders, show
from babaisai.scores.labels import labelled
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Gap, gap, holm, holm_levels, sample

_SCORES = {"headline": "correct", "exact": "exact", "valid": "valid", "minimal": "minimal"}
_LEVEL = ["suite", "family", "seed", "level", "fingerprint"]
_TRIAL = [*_LEVEL, "generation"]
_OF_SECOND = ["score", "cluster", "headline", "outcome"]
_COLUMNS = (
    *("first", "second", "suite", "family", "score", "first_mean", "second_mean", "gap", "low"),
    *("high", "trials", "levels", "seeds", "undecided", "p", "floor", "p_corrected", "verdict"),
    "shown",
)
HORIZON = "horizon"  # the `family` and `score` of the row that compares two horizons
MOST_CORRECTION = 4  # of the overall p-value: for itself, the suites, the families and the horizon
Tested = tuple[dict[str, Any], Callable[[float], Gap], int]  # a row, its gap at a level, its weight


def compare(first: pd.DataFrame, second: pd.DataFrame, score: str = "headline") -> pd.DataFrame:
    """Paired differences, first minus second, in points: per family, suite, and over all.

    Each side is one model's trials; or both hold several models, which are matched by name.
    `p_corrected` allows for every row of the result, and decides `verdict`; `low` and `high` are
    widened to agree with it. On the ladder a last row compares the horizons: its means are in
    steps, and its gap is in doublings.
    """
    if score not in _SCORES:
        raise unknown("score", score, _SCORES)
    pairs = _matches(labelled(first), labelled(second))
    rows = compare_marked([(marks(one), marks(other)) for one, other in pairs], _SCORES[score])
    if not rows:
        raise UserError(
            f"The runs share no trial that has a {score} score, so there is nothing to compare. "
            "Run both on the same suite, with the same --salt if any."
        )
    return pd.DataFrame(
        rows, columns=[name for name in _COLUMNS if any(name in row for row in rows)]
    )


def compare_marked(
    pairs: list[tuple[pd.DataFrame, pd.DataFrame]], measure: str
) -> list[dict[str, Any]]:
    """The rows of `compare`, for pairs of models' trials from `marks`. The widest comes first."""
    tested = [found for one, other in pairs for found in _rows(one, other, measure)]
    plain = [gap_at(ALPHA).p for _, gap_at, _ in tested]
    # A wider comparison has more evidence and matters more, so it gets more of the 5%.
    weights = [weight for *_, weight in tested]
    corrected, levels = holm(plain, weights), holm_levels(plain, weights)
    for (row, gap_at, _), p, level in zip(tested, corrected, levels, strict=True):
        found, unit = gap_at(level), 1 if row["score"] == HORIZON else 100
        better = "first is better" if found.mean > 0 else "second is better"
        verdict = "too few seeds" if math.isnan(p) else better if p < ALPHA else "within noise"
        row |= {"gap": unit * found.mean, "low": unit * found.low, "high": unit * found.high}
        row |= {"p": found.p, "p_corrected": p, "verdict": verdict}
    return [row for row, *_ in tested]


def _matches(first: pd.DataFrame, second: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    ones, others = (
        [group for _, group in side.groupby("label", sort=False)] for side in (first, second)
    )
    pairs = [(one, other) for one in ones for other in others]
    if len(ones) > 1 and len(others) > 1:
        pairs = [pair for pair in pairs if pair[0]["model"].iloc[0] == pair[1]["model"].iloc[0]]
        if not pairs:
            raise UserError(
                "Both sides hold several models, and none is on both. Give one model's own "
                f"folder, such as {first['run'].iloc[0]}."
            )
    # One run against the folder that holds it and its rivals.
    rivals = [pair for pair in pairs if pair[0]["label"].iloc[0] != pair[1]["label"].iloc[0]]
    return rivals if rivals and 1 in (len(ones), len(others)) else pairs


def _rows(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Iterator[Tested]:
    first, second = one, other = [side.assign(score=side[measure]) for side in (first, second)]
    pooled = [side for side in (first, second) if people_in(side) > 1]
    if pooled:  # no person answers to one generation of a model, so their means are paired
        one, other = _by_level(first), _by_level(second)
    both = one.merge(other[[*_TRIAL, *_OF_SECOND]], on=_TRIAL, suffixes=("", "_second"))
    # Levels are independent only if they are so in both runs.
    both["cluster"] = both["cluster"].where(both["cluster_second"] < 0, both["seed"])
    shared = both.dropna(subset=["score", "score_second"])
    parts = [(ALL, ALL, shared)] if shared["suite"].nunique() > 1 else []
    for suite, trials in shared.groupby("suite", sort=False):
        families = list(trials.groupby("family", sort=False))
        if len(families) > 1:
            parts.append((str(suite), ALL, trials))
        parts += [(str(suite), str(family), group) for family, group in families]
    labels = {"first": first["label"].iloc[0], "second": second["label"].iloc[0]}
    for suite_name, family_name, trials in parts:
        # The second of two twins has no score of its own, but the floor needs both.
        levels = pd.concat([trials, both[both["pair"].isin(trials["pair"].dropna())]])
        floor = floor_of(levels, None if measure == "correct" else measure).score
        where = [trials[name] for name in PLACE]
        sides = pd.concat([trials, trials.assign(headline=trials["headline_second"])])
        row = {
            "suite": suite_name,
            "family": family_name,
            "score": headlines(sides) if measure == "correct" else measure_name(measure),
            "first_mean": 100 * sample(trials["score"], *where).mean,
            "second_mean": 100 * sample(trials["score_second"], *where).mean,
            "floor": floor,
        }
        differences = sample(trials["score"] - trials["score_second"], *where)
        people = [sample_of(_on_levels_of(trials, side), "score") for side in pooled]
        gap_at = partial(gap, differences, sides=people)
        yield labels | row | _evidence(trials), gap_at, trials["test"].nunique()
    if measure in ("correct", "valid"):
        for _, trials in ladders(shared):
            own = [trials, trials.assign(score=trials["score_second"])]
            if pooled:
                own = [_on_levels_of(trials, side) for side in (first, second)]
            curves = curve_of(own[0]), curve_of(own[1])
            horizons = [*(curve.horizon for curve in curves), blind_horizon(trials)]
            row = {"suite": "ladder", "family": HORIZON, "score": HORIZON}
            row |= dict(zip(("first_mean", "second_mean", "floor"), horizons, strict=True))
            row["shown"] = [show(horizon, trials["depth"]) for horizon in horizons]
            yield (
                labels | row | _evidence(trials),
                partial(ratio, *curves),
                trials["test"].nunique(),
            )


def _by_level(side: pd.DataFrame) -> pd.DataFrame:
    means = side.groupby(_LEVEL)["score"].transform("mean")
    return side.assign(score=means, generation=0).drop_duplicates(_LEVEL)


def _on_levels_of(trials: pd.DataFrame, side: pd.DataFrame) -> pd.DataFrame:
    return side.merge(trials[_LEVEL]).dropna(subset="score")


def _evidence(trials: pd.DataFrame) -> dict[str, Any]:
    return {
        "trials": len(trials),
        "levels": trials["fingerprint"].nunique(),
        "seeds": trials["seed"].nunique(),
        "undecided": int(trials[["outcome", "outcome_second"]].eq("undecided").any(axis=1).sum()),
    }
