"""The horizon: the number of steps at which half of a run's plans on the ladder are valid.

The fitted curve is expit(slope * (log2(horizon) - log2(steps))). All intervals and tests come from
the profile likelihood of the horizon, which also works if a model wins every level, or none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from babaisai.scores.floors import floor_of
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Codes, Floats, Gap, allowance
from babaisai.scores.units import count_players

_STEP = 0.01
_GRID = np.arange(-200, 801) * _STEP  # log2 of the horizons that are tried: a quarter to 256 steps
_FLATTEST, _STEEPEST = 0.001, 300.0  # logits for each doubling of the steps

_LEVEL = ["family", "seed", "level"]

Rungs = tuple[int, int]  # the steps of the lowest and the highest rung that were played


@dataclass(frozen=True)
class Curve:
    """A fitted curve. A horizon past an end of the grid is 0 or infinite."""

    profile: Floats  # for each horizon of the grid, its log likelihood minus the best one
    slopes: Floats
    best: int

    @property
    def horizon(self) -> float:
        return _steps(self.best)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        inside = _inside(self.profile, alpha)
        return _steps(inside[0] - 1), _steps(inside[-1] + 1)

    def widened(self, each_left_out: Sequence["Curve"]) -> "Curve":
        """Add a normal error to the horizon, with the jackknife variance of these curves."""
        count, bests = len(each_left_out), [curve.best for curve in each_left_out]
        variance = (count - 1) * np.var(_GRID[bests]) / allowance(count) + _STEP**4
        errors = np.square(_GRID[:, None] - _GRID) / (2 * variance)
        return replace(self, profile=(self.profile - errors).max(axis=1))

    def at(self, steps: ArrayLike) -> Floats:
        """The share of plans that the curve takes to be valid."""
        return special.expit(self.slopes[self.best] * (_GRID[self.best] - np.log2(steps)))


def horizons_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each run with units on two rungs or more."""
    rows = []
    for label, own in ladders(units).items():
        curve, floor, levels = curve_of(own), blind_horizon(own), own.groupby(_LEVEL).ngroups
        rows.append([label, curve.horizon, *curve.interval(), floor, levels, rungs_of(own)])
    columns = ["label", "horizon", "low", "high", "floor", "levels", "rungs"]
    return pd.DataFrame(rows, columns=columns)


def ladders(units: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By label, the units on a ladder of two rungs or more. Their `score` is valid, or won."""
    units = units[units["family"].str.fullmatch(r"ladder-\d+") | units["choices"].notna()]
    units = units.assign(score=units["valid"].fillna(units["won"].astype(float)))
    runs = units.dropna(subset=["score", "depth"]).groupby("label", sort=False)
    return {str(label): own for label, own in runs if own["depth"].nunique() > 1}


def rungs_of(units: pd.DataFrame) -> Rungs:
    return int(units["depth"].min()), int(units["depth"].max())


def curve_of(units: pd.DataFrame) -> Curve:
    """With several players, a jackknife adds how much the horizon depends on who played."""
    curve, players = _fit_levels(units), units["player"]
    if count_players(units) < 2:
        return curve
    return curve.widened([_fit_levels(units[players != each]) for each in players.unique()])


def floors_by_depth(units: pd.DataFrame) -> pd.Series:
    rungs = units.groupby("depth")
    return pd.Series({depth: floor_of(rung, "valid").score for depth, rung in rungs})


def blind_horizon(units: pd.DataFrame) -> float:
    """The horizon of a player who scores the floor on every rung."""
    return _fit_levels(units.assign(score=units["depth"].map(floors_by_depth(units) / 100))).horizon


def _fit_levels(units: pd.DataFrame) -> Curve:
    """A level counts once, however many generations or players it has."""
    levels = units.groupby(_LEVEL)[["depth", "score"]].mean().astype(float)
    return fit(levels["depth"], levels["score"])


def fit(steps: ArrayLike, scores: ArrayLike) -> Curve:
    """Fit the curve, given each level's steps and the share of its trials that were valid."""
    rungs, rung = np.unique(steps, return_inverse=True)
    right = np.bincount(rung, np.asarray(scores, float))
    wrong = np.bincount(rung) - right
    margins = _GRID[:, None] - np.log2(rungs)
    # The likelihood is concave in the slope, so bisection finds the best for all horizons at once.
    low, high = (np.full((len(_GRID), 1), slope) for slope in (_FLATTEST, _STEEPEST))
    for _ in range(16):
        slopes = np.sqrt(low * high)
        misses = right * special.expit(-slopes * margins) - wrong * special.expit(slopes * margins)
        steeper = (misses * margins).sum(axis=1, keepdims=True) >= 0
        low, high = np.where(steeper, slopes, low), np.where(steeper, high, slopes)
    logits = slopes * margins
    profile = special.log_expit(logits) @ right + special.log_expit(-logits) @ wrong
    best = int(profile.argmax()) if wrong.any() else len(_GRID) - 1
    return Curve(profile - profile.max(), slopes[:, 0], best)


def ratio(first: Curve, second: Curve, alpha: float = ALPHA) -> Gap:
    """One horizon over another, in doublings, by a likelihood ratio test."""
    size = len(_GRID)
    padded = np.pad(first.profile, size - 1, constant_values=-np.inf)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, size)
    profile = (shifted + second.profile).max(axis=1)  # by difference; the middle one is 0
    inside = _inside(profile, alpha)
    # An interval that runs into an end of the grid is open on that side.
    first_low, first_high = first.interval(alpha)
    second_low, second_high = second.interval(alpha)
    low = -math.inf if first_low == 0 or math.isinf(second_high) else (inside[0] - size) * _STEP
    high = (inside[-1] + 2 - size) * _STEP
    high = math.inf if second_low == 0 or math.isinf(first_high) else high
    p = float(special.chdtrc(1, -2 * profile[size - 1]))
    return Gap((first.best - second.best) * _STEP, low, high, p)


def _inside(profile: Floats, alpha: float) -> Codes:
    """Where a likelihood ratio test at this level does not reject."""
    return np.flatnonzero(profile >= -special.chdtri(1, alpha) / 2)


def _steps(index: int) -> float:
    return 0.0 if index <= 0 else math.inf if index >= len(_GRID) - 1 else float(2 ** _GRID[index])
