"""Paired tests of one run against another, on the units that they share."""

import math
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import partial

import pandas as pd

from babaisai.scores.averages import ALL, Record
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import blind_horizon, curve_of, ladders, ratio, rungs_of
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Gap, gap, holm, sample
from babaisai.scores.units import PLACE, Measure, count_players, measures_of, sample_of

Verdict = Enum("Verdict", ["FIRST_BETTER", "SECOND_BETTER", "WITHIN_NOISE", "TOO_FEW_SEEDS"])
Test = tuple[Record, Callable[[float], Gap]]  # a row, and its gap at a given significance level
_LEVEL = ["suite", "family", "seed", "level", "fingerprint"]
_TRIAL = [*_LEVEL, "generation"]


def compare_runs(pairs: Iterable[tuple[pd.DataFrame, pd.DataFrame]], measure: str) -> list[Record]:
    """For each pair of runs, a row for the whole, and then for each suite and family.

    On the ladder a last row, the only one with `rungs`, compares the horizons in doublings.
    """
    tests = [test for first, second in pairs for test in _tests(first, second, measure)]
    plain = [gap_at(ALPHA).p for _, gap_at in tests]
    # A comparison of more families has more evidence and matters more, so it gets more of the 5%.
    corrected, levels = holm(plain, [row["families"] for row, _ in tests])
    for (row, gap_at), p, level in zip(tests, corrected, levels, strict=True):
        found, scale = gap_at(level), 1 if "rungs" in row else 100
        row.update(gap=scale * found.mean, low=scale * found.low, high=scale * found.high)
        row.update(p=found.p, p_corrected=p, verdict=_verdict(found.mean, p))
    return [row for row, _ in tests]


def _verdict(difference: float, p: float) -> Verdict:
    if p < ALPHA:
        return Verdict.FIRST_BETTER if difference > 0 else Verdict.SECOND_BETTER
    return Verdict.TOO_FEW_SEEDS if math.isnan(p) else Verdict.WITHIN_NOISE


def _tests(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Iterator[Test]:
    sides = [side.assign(score=side[measure]) for side in (first, second)]
    pooled = [side for side in sides if count_players(side) > 1]
    # A player does not match any one generation of a model, so the levels' means are paired.
    one, other = map(_by_level, sides) if pooled else sides
    other = other[[*_TRIAL, "label", "score", "cluster", "headline", "outcome"]]
    both = one.merge(other, on=_TRIAL, suffixes=("", "_second"))
    # Units are independent only if they are so in both runs.
    both["cluster"] = both["cluster"].where(both["cluster_second"] < 0, both["seed"])
    shared = both.dropna(subset=["score", "score_second"])

    for suite, family, units in _parts(shared):
        # Only one board of a unit holds its headline score, but the floor needs them all.
        boards = pd.concat([units, both[both["unit"].isin(units["unit"])]])
        headlines = pd.concat([units, units.assign(headline=units["headline_second"])])
        place = [units[name] for name in PLACE]
        row = _row(units, suite, family) | {
            "measures": measures_of(headlines) if measure == "correct" else [Measure(measure)],
            "first_mean": 100 * sample(units["score"], *place).mean,
            "second_mean": 100 * sample(units["score_second"], *place).mean,
            "floor": floor_of(boards, None if measure == "correct" else measure).score,
        }
        differences = sample(units["score"] - units["score_second"], *place)
        players = [sample_of(_on_levels_of(units, side), "score") for side in pooled]
        yield row, partial(gap, differences, sides=players)

    for units in ladders(shared).values() if measure in ("correct", "valid") else ():
        own = [units, units.assign(score=units["score_second"])]
        if pooled:
            own = [_on_levels_of(units, side) for side in sides]
        curves = curve_of(own[0]), curve_of(own[1])
        row = _row(units, "ladder", "horizon") | {"rungs": rungs_of(units)}
        row.update(first_mean=curves[0].horizon, second_mean=curves[1].horizon)
        yield row | {"floor": blind_horizon(units)}, partial(ratio, *curves)


def _parts(units: pd.DataFrame) -> Iterator[tuple[object, object, pd.DataFrame]]:
    """The whole, each suite and each family. A whole that has only one part is left out."""
    if units["suite"].nunique() > 1:
        yield ALL, ALL, units
    for suite, own in units.groupby("suite", sort=False):
        if own["family"].nunique() > 1:
            yield suite, ALL, own
        yield from ((suite, *family) for family in own.groupby("family", sort=False))


def _row(units: pd.DataFrame, suite: object, family: object) -> Record:
    return {
        "first": units["label"].iloc[0],
        "second": units["label_second"].iloc[0],
        "suite": suite,
        "family": family,
        "families": units["test"].nunique(),
        "trials": len(units),
        "levels": units["fingerprint"].nunique(),
        "seeds": units["seed"].nunique(),
        "undecided": int(units[["outcome", "outcome_second"]].eq("undecided").any(axis=1).sum()),
    }


def _by_level(side: pd.DataFrame) -> pd.DataFrame:
    means = side.groupby(_LEVEL)["score"].transform("mean")
    return side.assign(score=means, generation=0).drop_duplicates(_LEVEL)


def _on_levels_of(units: pd.DataFrame, side: pd.DataFrame) -> pd.DataFrame:
    return side.merge(units[_LEVEL]).dropna(subset="score")
