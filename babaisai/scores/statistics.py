"""Intervals and paired comparisons, for trials that share a seed's examples.

docs/explanation/statistics.md gives the reason for each choice, and the simulation that tests it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from babaisai.scores.power import ALPHA, critical_t

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

# Of a person, imagined to go the other way: a study may miss the few who are unlike the rest.
_UNSEEN = 0.1


@dataclass(frozen=True)
class Sample:
    """Scores, with the family, cluster, cell and level of each as numbers from 0. See `sample`."""

    scores: Floats
    weights: Floats
    cell_weights: Floats
    family: Codes
    cluster: Codes
    cell: Codes
    level: Codes
    # With its weight, the part whose clusters are seeds and the part whose clusters are levels.
    # Where there are both, the many levels of one must not hide the few seeds of the other.
    parts: tuple[tuple[float, "Sample"], ...] = ()
    person: Codes | None = None  # where several people answered the same levels

    @property
    def mean(self) -> float:
        """The mean of the (family, seed) cells, which is how the paper averages."""
        return float(np.average(self.cell_means, weights=self.cell_weights))

    @property
    def cell_means(self) -> Floats:
        return np.bincount(self.cell, self.scores) / np.bincount(self.cell)

    def effective(self, cluster: Codes) -> float:
        """How many clusters there are; fewer than their count if their sizes differ."""
        return float(1 / np.square(np.bincount(cluster, self.weights)).sum())


@dataclass(frozen=True)
class Estimate:
    """A share, its spread over (family, seed) cells (NaN for one cell) and its 95% interval."""

    mean: float
    std: float
    low: float
    high: float


@dataclass(frozen=True)
class Gap:
    """A mean paired difference, its interval and its plain p-value (NaN for one cluster)."""

    mean: float
    low: float
    high: float
    p: float


def sample(
    scores: ArrayLike,
    family: ArrayLike,
    seed: ArrayLike,
    level: ArrayLike,
    cluster: ArrayLike | None = None,
    suite: ArrayLike | None = None,
    person: ArrayLike | None = None,
) -> Sample:
    """One entry per scored trial, and at least one. `level` counts within a family and seed.

    Trials of different clusters are independent. Unless they are given, the clusters are the seeds;
    a negative one is a level. Each `suite` weighs as many families as it has, whatever its seeds.
    """
    families, seeds = _codes(family), _codes(seed)
    cell = _codes(families * len(seeds) + seeds)
    sizes = np.bincount(cell)
    cell_weights = np.ones(len(sizes))
    if suite is not None and (suites := _codes(suite)).any():
        of_cell, of_family = (suites[_firsts(codes)] for codes in (cell, families))
        cell_weights = (np.bincount(of_family) / np.bincount(of_cell))[of_cell]
    weights, parts = cell_weights[cell] / (sizes[cell] * cell_weights.sum()), []
    if cluster is not None and 0 < (by_level := np.asarray(cluster) < 0).mean() < 1:
        for part in (by_level, ~by_level):
            columns = (scores, family, seed, level, cluster, suite)
            own = sample(*(np.asarray(column)[part] for column in columns if column is not None))
            parts.append((float(weights[part].sum()), own))
    return Sample(
        scores=np.asarray(scores, dtype=float),
        weights=weights,
        cell_weights=cell_weights,
        family=families,
        cluster=seeds if cluster is None else _codes(cluster),
        cell=cell,
        level=_codes(cell * len(seeds) + _codes(level)),
        parts=tuple(parts),
        person=people if person is not None and (people := _codes(person)).any() else None,
    )


def estimate(trials: Sample) -> Estimate:
    """The margins of independent parts add in squares, as in Zou and Donner's MOVER interval."""
    mean, cells = trials.mean, trials.cell_means
    parts = trials.parts or [(1.0, trials)]
    margins = [weight * (np.array(_interval(part)) - part.mean) for weight, part in parts]
    if trials.person is not None:
        margins.append(np.array(_interval_over_people(trials, trials.person)) - mean)
    below, above = np.hypot.reduce(np.abs(margins)).tolist()
    low, high = max(0.0, mean - below), min(1.0, mean + above)
    return Estimate(mean, float(cells.std(ddof=1)) if len(cells) > 1 else math.nan, low, high)


def _interval(trials: Sample) -> tuple[float, float]:
    """The Korn-Graubard interval: Clopper-Pearson on the effective number of trials."""
    share = trials.mean
    clusters, levels = trials.effective(trials.cluster), trials.effective(trials.level)
    size = clusters  # the worst case: all trials of a cluster stand or fall together
    if trials.cluster.max() > 0:
        # Near 0% or 100% the few exceptions say little about how they cluster. Half a level of
        # imagined exceptions draws the size towards the number of levels, where it ends at 0%.
        measured = (share * (1 - share) + 0.5 / levels) / (_variance(trials) + 0.5 / levels**2)
        # At best trials are independent. Families far apart then say more than their count of
        # trials suggests, but never enough to rule out three levels going the other way.
        independent = max(float(np.square(_residuals(trials)).sum()), 2.5 / levels**2)
        most = max(len(trials.scores), share * (1 - share) / independent)
        size = max(clusters, min(measured, most) * allowance(clusters))
    return _clopper_pearson(share, size)


def _interval_over_people(trials: Sample, person: Codes) -> tuple[float, float]:
    """For other people, on the same levels."""
    share, people, most = trials.mean, trials.effective(person), len(trials.scores)
    measured = (share * (1 - share) + _UNSEEN / people) / _variance_over_people(trials, person)
    return _clopper_pearson(share, max(people, min(measured, most) * allowance(people)))


def allowance(clusters: float) -> float:
    """What shrinks a sample's size, as a variance from few clusters is itself unsure."""
    return float(special.ndtri(1 - ALPHA / 2) / critical_t(clusters - 1, ALPHA)) ** 2


def _clopper_pearson(share: float, size: float) -> tuple[float, float]:
    right, wrong = share * size, (1 - share) * size
    low = float(special.betaincinv(right, wrong + 1, ALPHA / 2)) if share > 0 else 0.0
    high = float(special.betaincinv(right + 1, wrong, 1 - ALPHA / 2)) if share < 1 else 1.0
    return low, high


def gap(differences: Sample, alpha: float = ALPHA, sides: Sequence[Sample] = ()) -> Gap:
    """A t test over clusters, of one model's score minus another's on the same trials.

    `sides` are the two's own scores. One that pools people adds the variance between them.
    """
    mean, variances, freedoms = differences.mean, [], []
    for weight, part in differences.parts or [(1.0, differences)]:
        if part.cluster.max() == 0:
            return Gap(mean, -1.0, 1.0, math.nan)
        # A few levels that happen to agree do not prove that all would: allow for one that doesn't.
        variances.append(weight**2 * (_variance(part) + 1 / part.effective(part.level) ** 2))
        freedoms.append(part.effective(part.cluster) - 1)
    for side in sides:
        if side.person is not None:
            variances.append(_variance_over_people(side, side.person))
            freedoms.append(side.effective(side.person) - 1)
    error = math.sqrt(sum(variances))
    freedom = error**4 / float((np.square(variances) / freedoms).sum())  # Welch and Satterthwaite's
    margin = critical_t(freedom, alpha) * error
    p = float(2 * special.stdtr(freedom, -abs(mean) / error))
    return Gap(mean, max(-1.0, mean - margin), min(1.0, mean + margin), p)


def holm(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Holm's weighted correction. A NaN stays NaN, and does not count as a comparison."""
    tested = [index for index, p in enumerate(p_values) if not math.isnan(p)]
    corrected = [math.nan] * len(p_values)
    remaining, highest = sum(weights[index] for index in tested), 0.0
    for index in sorted(tested, key=lambda index: p_values[index] / weights[index]):
        highest = max(highest, p_values[index] * remaining / weights[index])
        corrected[index] = min(1.0, highest)
        remaining -= weights[index]
    return corrected


def holm_levels(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """The level at which `holm` tests each. An interval at that level agrees with its verdict."""
    tested = [index for index, p in enumerate(p_values) if not math.isnan(p)]
    levels, remaining = [ALPHA] * len(p_values), sum(weights[index] for index in tested)
    for index in sorted(tested, key=lambda index: p_values[index] / weights[index]):
        levels[index] = ALPHA * weights[index] / remaining
        if p_values[index] < levels[index]:
            remaining -= weights[index]
    return levels


def pass_at_k(generations: int, right: int, k: int) -> float:
    """The chance that `k` of a level's generations, drawn without return, hold a right one."""
    return 1 - math.comb(generations - right, k) / math.comb(generations, k)


def _codes(labels: Any) -> Codes:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def _firsts(codes: Codes) -> Codes:
    return np.unique(codes, return_index=True)[1]


def _residuals(trials: Sample) -> Floats:
    weights, family = trials.weights, trials.family
    # Families are fixed, not drawn, so that the gaps between them are no noise...
    means = np.bincount(family, weights * trials.scores) / np.bincount(family, weights)
    # ...but a family with a single cluster has no spread about its own mean to go by.
    firsts = _firsts(family * len(family) + trials.cluster)
    centres = np.where(np.bincount(family[firsts]) > 1, means, trials.mean)
    return weights * (trials.scores - centres[family])


def _variance(trials: Sample) -> float:
    """The variance of the mean, by cluster; or by level, if clusters agree by luck."""
    return max(_clustered(trials, trials.cluster), _clustered(trials, trials.level))


def _variance_over_people(trials: Sample, person: Codes) -> float:
    return _clustered(trials, person) + _UNSEEN / trials.effective(person) ** 2


def _clustered(trials: Sample, cluster: Codes) -> float:
    count = trials.effective(cluster)
    return float(np.square(np.bincount(cluster, _residuals(trials))).sum() * count / (count - 1))
