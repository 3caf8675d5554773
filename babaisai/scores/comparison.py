"""Paired tests of one run against another, on the units that both were asked.

A verdict holds however the trials with no score would have ended. Adaptive tests ask each run
other knots, so only their horizons are compared, each from all of its own trials.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import partial

import pandas as pd

from babaisai.scores.averages import ALL, Record
from babaisai.scores.curve import ratio
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import LADDER, blind_horizon, climbs, curve_of, rungs_of, unit_of
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Gap, gap_between, holm, sample
from babaisai.scores.units import PLACE, Measure, count_players, measures_of, sample_of

Verdict = Enum("Verdict", ["FIRST_BETTER", "SECOND_BETTER", "WITHIN_NOISE", "TOO_FEW_SEEDS"])
Test = tuple[Record, Callable[[float], Gap]]  # a row, and its gap at a given significance level
_LEVEL = ["suite", "family", "seed", "level"]
_TRIAL = [*_LEVEL, "generation"]
# A missing trial has none of these.
_OF_BOARD = [
    "fingerprint",
    "board",
    "reference",
    "reference_moves",
    "best_moves",
    "move_limit",
    "choices",
    "depth",
]
_BOUNDS = ["score", "score_at_most"]
_OF_SIDE = [*_TRIAL, *_BOUNDS, "label", "partial", "scored", "cluster", "outcome"]
# All the columns that a test of shares needs. It is quicker without the others.
TESTED = [*_OF_SIDE, "test", "unit", "suite_number", "player", "fingerprint", "depth"]


def compare_runs(pairs: Iterable[tuple[pd.DataFrame, pd.DataFrame]], measure: str) -> list[Record]:
    """For each pair of runs, a row for the whole, and then for each suite and family.

    A last row for each scale, the only ones with `rungs`, compares the horizons in doublings.
    """
    tests = [test for first, second in pairs for test in _tests(first, second, measure)]
    plain = [gap_at(ALPHA).p for _, gap_at in tests]
    # A comparison of more families has more evidence and matters more, so it gets more of the 5%.
    corrected, levels = holm(plain, [row["families"] for row, _ in tests])
    for (row, gap_at), p, level in zip(tests, corrected, levels, strict=True):
        found, scale = gap_at(level), 1 if "rungs" in row else 100
        row.update(low=scale * found.low, high=scale * found.high, p=found.p, p_corrected=p)
        row.update(verdict=verdict_of(found.mean, p))
        row["gap"] = found.mean if "rungs" in row else row["first_mean"] - row["second_mean"]
    return [row for row, _ in tests]


def verdict_of(difference: float, p: float) -> Verdict:
    if p < ALPHA:
        return Verdict.FIRST_BETTER if difference > 0 else Verdict.SECOND_BETTER
    return Verdict.TOO_FEW_SEEDS if math.isnan(p) else Verdict.WITHIN_NOISE


def scored_by(units: pd.DataFrame, measure: str) -> pd.DataFrame:
    return units.assign(score=units[measure], score_at_most=units[f"{measure}_at_most"])


def shared_versions(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """For each suite that two runs share, its version in each."""
    one, other = (
        dict(zip(run["suite"].tolist(), map(str, run["suite_version"].tolist()), strict=True))
        for run in (first, second)
    )
    return {suite: (version, other[suite]) for suite, version in one.items() if suite in other}


def shared_trials(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Those that two runs, each with its `score`, have on the same boards, side by side."""
    # A player does not match any one generation of a model, so the levels' means are paired.
    if max(count_players(first), count_players(second)) > 1:
        first, second = _by_level(first), _by_level(second)
    theirs = second.filter([*_OF_SIDE, "headline", *_OF_BOARD])
    both = first.merge(theirs, on=_TRIAL, suffixes=("", "_second"))
    both = both[_same_boards(both["fingerprint"], both["fingerprint_second"])]
    if both["fingerprint"].hasnans:
        both = both.fillna({name: both[f"{name}_second"] for name in _OF_BOARD if name in both})
    # Units are independent only if they are so in both runs.
    return both.assign(cluster=both["cluster"].where(both["cluster_second"] < 0, both["seed"]))


def of_shares(units: pd.DataFrame, sides: Iterable[pd.DataFrame]) -> Test:
    """The test of some shared trials with scores. The `sides` are the runs that they are from."""
    low, high, other_low, other_high = (
        units[name + side].to_numpy() for side in ("", "_second") for name in _BOUNDS
    )
    holding = sample(low, *(units[name] for name in PLACE)).holding
    row = _row(units) | {
        "first_mean": 100 * holding(low).mean,
        "first_at_most": 100 * holding(high).mean,
        "second_mean": 100 * holding(other_low).mean,
        "second_at_most": 100 * holding(other_high).mean,
    }
    players = [
        sample_of(_on_levels_of(units, it), "score") for it in sides if count_players(it) > 1
    ]
    least, most = holding(low - other_high), holding(high - other_low)
    return row, partial(gap_between, least, most, sides=players)


def _tests(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Iterator[Test]:
    sides = [scored_by(side, measure) for side in (first, second)]
    adaptive = {bank for side in sides for bank in side["bank"][side["adaptive"]]}
    whole = [{scale: own for (_, scale), own in climbs(side).items()} for side in sides if adaptive]
    sides = [side[~side["adaptive"]] for side in sides]
    both = shared_trials(*sides)
    shared = both.dropna(subset=["score", "score_second"])

    for suite, family, units in _parts(shared):
        # Only one board of a unit holds its headline score, but the floor needs them all.
        boards = pd.concat([units, both[both["unit"].isin(units["unit"])]])
        headlines = pd.concat([units, units.assign(headline=units["headline_second"])])
        row, gap_at = of_shares(units, sides)
        row["measures"] = measures_of(headlines) if measure == "correct" else [Measure(measure)]
        row["floor"] = floor_of(boards, None if measure == "correct" else measure).score
        yield row | {"suite": suite, "family": family}, gap_at

    if measure not in ("correct", "valid"):
        return
    for (_, scale), units in climbs(shared).items():
        if scale in adaptive:
            continue
        own = [units, units.assign(**{name: units[f"{name}_second"] for name in _BOUNDS})]
        if max(map(count_players, sides)) > 1:
            own = [_on_levels_of(units, side) for side in sides]
        yield _of_horizons(units, own[0], own[1])
    for scale in sorted(adaptive.intersection(*whole)):
        one, other = (side[scale] for side in whole)
        yield _of_horizons(_unpaired(one, other), one, other)


def _of_horizons(units: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> Test:
    scale, curves = units["scale"].iloc[0], (curve_of(first), curve_of(second))
    row = _row(units) | {"family": "horizon"}
    row["suite"] = scale if scale == LADDER else units["suite"].iloc[0]
    row.update(scale=scale, unit=unit_of(scale), floor=blind_horizon(units))
    row.update(rungs=rungs_of(first), second_rungs=rungs_of(second))
    row.update(first_mean=curves[0].horizon, first_at_most=curves[0].at_most)
    row.update(second_mean=curves[1].horizon, second_at_most=curves[1].at_most)
    return row, partial(ratio, *curves)


def _unpaired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The trials of both runs, in the columns that shared trials have."""
    return pd.concat([first, second], ignore_index=True).assign(
        label_second=second["label"].iloc[0],
        partial_second=False,
        scored_second=True,
        outcome_second=None,
    )


def _same_boards(one: pd.Series, other: pd.Series) -> pd.Series:
    """The board of a missing trial is unknown. It is taken to be shared if most others are."""
    same, known = one == other, one.notna() & other.notna()
    return same | (~known & (2 * same.sum() > known.sum()))


def _parts(units: pd.DataFrame) -> Iterator[tuple[object, object, pd.DataFrame]]:
    """The whole, each suite and each family. A whole that has only one part is left out."""
    if units["suite"].nunique() > 1:
        yield ALL, ALL, units
    for suite, own in units.groupby("suite", sort=False):
        if own["family"].nunique() > 1:
            yield suite, ALL, own
        yield from ((suite, *family) for family in own.groupby("family", sort=False))


def _row(units: pd.DataFrame) -> Record:
    return {
        "first": units["label"].iloc[0],
        "second": units["label_second"].iloc[0],
        "families": units["test"].nunique(),
        "trials": len(units),
        "unscored": int((~(units["scored"] & units["scored_second"])).sum()),
        "partial": bool((units["partial"] | units["partial_second"]).any()),
        "levels": units["fingerprint"].nunique(),
        "seeds": units["seed"].nunique(),
        "undecided": int(
            (units["outcome"].eq("undecided") | units["outcome_second"].eq("undecided")).sum()
        ),
    }


def _by_level(side: pd.DataFrame) -> pd.DataFrame:
    means = side.groupby(_LEVEL)[_BOUNDS].transform("mean")
    return side.assign(**{name: means[name] for name in _BOUNDS}, generation=0).drop_duplicates(
        _LEVEL
    )


def _on_levels_of(units: pd.DataFrame, side: pd.DataFrame) -> pd.DataFrame:
    """With the depth that `units` give them, which a missing trial does not know."""
    known = units.filter([*_LEVEL, "depth", "distinct"])
    return side.drop(columns="depth").merge(known).dropna(subset="score")
