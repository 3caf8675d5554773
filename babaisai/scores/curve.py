"""The curve of wins against the length of a level, and the horizon: where it passes one half.

The curve is logistic in the logarithm of the length, under a ceiling: a share of lapses is lost
however short the level. The length may be in any unit. Intervals and tests come from the likelihood
of the horizon, averaged over slopes and lapses, which also works if every level is won, or none.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, special

from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import Codes, Floats, Gap, allowance

_STEP, _LONGEST = 0.01, 1200  # in doublings and in those steps: no length is over 4,096
_GRID = np.arange(-200, _LONGEST + 1) * _STEP  # log2 of the horizons that are tried
# Every slope, in logits for each doubling, with every share of lapses that leaves a horizon. The
# slopes lie closest where models are, and go on to a cliff between two rungs.
_SOME_SLOPES = (0.25, 0.35, 0.5, *np.geomspace(0.6, 6, 27), 7, 9, 12, 20, 40, 100, 200, 300)
_SLOPES, _LAPSES = map(np.ravel, np.meshgrid(_SOME_SLOPES, np.arange(20) / 40))
# A few rungs tell lapses from a gentle slope only roughly, so the evidence is discounted. The
# factor was chosen by simulation, to bring the coverage of the worst cases up to 95%.
_DISCOUNT = 0.85
_SPREADS = np.arange(0.15, 3, 0.35)  # of people's horizons, in doublings
_BANDS = 4  # of lapses, of which all the people of a study share one


@dataclass(frozen=True)
class Curve:
    """A fitted curve. A horizon past an end of the grid is 0 or infinite."""

    support: Floats  # for each horizon of the grid, its log likelihood minus the best one
    shape: int  # the best slope and lapses
    best: int
    highest: int  # the best if every trial with no score was won

    @property
    def horizon(self) -> float:
        return _length(self.best)

    @property
    def at_most(self) -> float:
        return _length(self.highest)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        inside = _inside(self.support, alpha)
        return _length(inside[0] - 1), _length(inside[-1] + 1)

    def widened(self, variance: float) -> "Curve":
        """Add a normal error to the horizon, in doublings."""
        errors = np.square(_GRID[:, None] - _GRID) / (2 * variance + _STEP**4)
        return replace(self, support=(self.support - errors).max(axis=1))

    def up_to(self, other: "Curve") -> "Curve":
        """The truth may be this curve, the other one, or any between them."""
        best, highest = sorted([self.best, other.best])
        support = np.maximum(self.support, other.support)
        support[best:highest] = 0
        return replace(self, support=support, best=best, highest=highest)

    def at(self, lengths: ArrayLike) -> Floats:
        """The share of levels that the curve takes to be won."""
        return np.exp(_log_chances(_GRID[self.best] - np.log2(lengths))[0][:, self.shape])


def fit(lengths: ArrayLike, scores: ArrayLike) -> Curve:
    """Fit the curve, given each level's length and the share of its trials that were won."""
    logs = _log_likelihoods(lengths, scores)
    peaks = logs.max(axis=1, keepdims=True)
    support = peaks[:, 0] + np.log(np.exp((logs - peaks).clip(-50)).mean(axis=1, dtype=float))
    best = int(support.argmax()) if np.less(scores, 1).any() else len(_GRID) - 1
    return Curve(_DISCOUNT * (support - support.max()), int(logs[best].argmax()), best, best)


def jackknife_variance(each_left_out: Sequence[Curve]) -> float:
    count, bests = len(each_left_out), [curve.best for curve in each_left_out]
    return float((count - 1) * np.var(_GRID[bests]) / allowance(count))


def typical(people: Iterable[tuple[ArrayLike, ArrayLike]]) -> Curve:
    """Of the median person, from each one's lengths and scores, if horizons are log-normal.

    Each counts by their whole likelihood, so a bound or a few trials count for what they show. The
    spread between people is averaged over. So are lapses, but for all people at once: one person's
    few trials cannot tell their horizon from a far higher one with many lapses.
    """
    each, shapes = [], np.zeros(len(_SLOPES))
    for lengths, scores in people:
        logs = _log_likelihoods(lengths, scores)
        likelihoods = np.exp((logs - logs.max()).clip(-50))
        each.append(likelihoods.reshape(len(_GRID), _BANDS, -1).mean(axis=2, dtype=float).T)
        shapes += np.log(likelihoods.sum(axis=0))
    blurred = (ndimage.gaussian_filter1d(each, it / _STEP, mode="nearest") for it in _SPREADS)
    support = special.logsumexp([np.log(own).sum(axis=0) for own in blurred], axis=(0, 1))
    best = int(support.argmax())
    return Curve(support - support.max(), int(shapes.argmax()), best, best)


def ratio(first: Curve, second: Curve, alpha: float = ALPHA) -> Gap:
    """One horizon over another, in doublings, by a likelihood ratio test."""
    size = len(_GRID)
    padded = np.pad(first.support, size - 1, constant_values=-np.inf)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, size)
    support = (shifted + second.support).max(axis=1)  # by difference; the middle one is 0
    inside = _inside(support, alpha)
    # An interval that runs into an end of the grid is open on that side.
    first_low, first_high = first.interval(alpha)
    second_low, second_high = second.interval(alpha)
    low = -math.inf if first_low == 0 or math.isinf(second_high) else (inside[0] - size) * _STEP
    high = (inside[-1] + 2 - size) * _STEP
    high = math.inf if second_low == 0 or math.isinf(first_high) else high
    return Gap((first.best - second.best) * _STEP, low, high, p_if_equal(first, second))


def p_if_equal(first: Curve, second: Curve) -> float:
    return float(special.chdtrc(1, -2 * (first.support + second.support).max()))


def _log_likelihoods(lengths: ArrayLike, scores: ArrayLike) -> NDArray[np.float32]:
    """For each horizon and shape."""
    rungs, rung = np.unique(lengths, return_inverse=True)
    wins = np.bincount(rung, np.asarray(scores, float))
    losses = np.bincount(rung) - wins
    logs = np.zeros((len(_GRID), len(_SLOPES)), np.float32)
    for length, won, lost in zip(rungs, wins.tolist(), losses.tolist(), strict=True):
        start = max(0, _LONGEST - round(math.log2(length) / _STEP))
        of_win, of_loss = _log_chances_on_grid()[:, start : start + len(_GRID)]
        logs += won * of_win + lost * of_loss
    return logs


def _log_chances(margins: Floats) -> tuple[Floats, Floats]:
    """Of a win and of a loss under each shape, at so many doublings below the horizon."""
    logits = margins[:, None] * _SLOPES - np.log1p(-2 * _LAPSES)  # so that 0 gives one half
    loss = _LAPSES + (1 - _LAPSES) * special.expit(-logits)
    return np.log1p(-_LAPSES) + special.log_expit(logits), np.log(loss.clip(1e-300))


@cache
def _log_chances_on_grid() -> NDArray[np.float32]:
    """At every margin that a horizon of the grid can have over a length."""
    margins = _GRID[0] + _STEP * np.arange(-_LONGEST, len(_GRID))
    return np.array(_log_chances(margins), np.float32)


def _inside(support: Floats, alpha: float) -> Codes:
    """Where a likelihood ratio test at this level does not reject."""
    return np.flatnonzero(support >= -special.chdtri(1, alpha) / 2)


def _length(index: int) -> float:
    return 0.0 if index <= 0 else math.inf if index >= len(_GRID) - 1 else float(2 ** _GRID[index])
