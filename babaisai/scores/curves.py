"""Fit a logistic curve to validity against the logarithm of the steps.

The curve is expit(slope * (log2(horizon) - log2(steps))). All intervals and tests come from the
profile likelihood of the horizon, which also holds where a model wins every level, or none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Codes, Floats, Gap, allowance

_STEP = 0.01
_GRID = np.arange(-200, 801) * _STEP  # log2 of the horizons that are tried: a quarter to 256 steps
_FLATTEST, _STEEPEST = 0.001, 300.0  # logits for each doubling of the steps


@dataclass(frozen=True)
class Curve:
    """A horizon past an end of the grid is 0 or infinite."""

    profile: Floats  # for each horizon of the grid, the log likelihood less that of the best
    slopes: Floats
    best: int

    @property
    def horizon(self) -> float:
        return _steps(self.best)

    @property
    def interval(self) -> tuple[float, float]:
        return self.ends(ALPHA)

    def ends(self, alpha: float) -> tuple[float, float]:
        inside = _inside(self.profile, alpha)
        return _steps(inside[0] - 1), _steps(inside[-1] + 1)

    def widened(self, each_left_out: Sequence["Curve"]) -> "Curve":
        """With a normal error added to the horizon, whose variance is the jackknife's."""
        count, bests = len(each_left_out), [curve.best for curve in each_left_out]
        variance = (count - 1) * np.var(_GRID[bests]) / allowance(count) + _STEP**4
        errors = np.square(_GRID[:, None] - _GRID) / (2 * variance)
        return replace(self, profile=(self.profile - errors).max(axis=1))

    def at(self, steps: ArrayLike) -> Floats:
        """The share of plans that the curve takes to be valid."""
        return special.expit(self.slopes[self.best] * (_GRID[self.best] - np.log2(steps)))


def fit(steps: ArrayLike, scores: ArrayLike) -> Curve:
    """For each level, its steps and the share of its trials that were valid."""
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
    (first_low, first_high), (second_low, second_high) = first.ends(alpha), second.ends(alpha)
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
