"""Intervals and paired tests, for scored units that come in clusters.

docs/explanation/statistics.md gives the reason for each choice, and the simulation that tests it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from babaisai.scores.power import ALPHA, critical_t

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

# We add a tenth of a player who goes the other way, as a small study may miss the unusual ones.
_UNSEEN = 0.1


@dataclass(frozen=True)
class Sample:
    """Scores, with the family, cluster, cell and unit of each numbered from 0. See `sample`."""

    scores: Floats
    weights: Floats
    cell_weights: Floats
    family: Codes
    cluster: Codes
    cell: Codes
    unit: Codes
    # If some clusters are seeds and others are single units, each kind is a part, with its weight.
    # Otherwise the many units of one part would hide how few seeds the other has.
    parts: tuple[tuple[float, "Sample"], ...] = ()
    rows: NDArray[np.bool_] | None = None  # of a part, which scores of the whole it has
    player: Codes | None = None  # a second clustering, if several players answered the same units

    @property
    def mean(self) -> float:
        """The mean of the (family, seed) cells, which is how the paper averages."""
        return float(np.average(self.cell_means, weights=self.cell_weights))

    @property
    def cell_means(self) -> Floats:
        return np.bincount(self.cell, self.scores) / np.bincount(self.cell)

    def holding(self, scores: Floats) -> "Sample":
        """The same design with other scores."""
        parts = tuple((weight, part.holding(scores[part.rows])) for weight, part in self.parts)
        return replace(self, scores=scores, parts=parts)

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
    unit: ArrayLike,
    cluster: ArrayLike | None = None,
    suite: ArrayLike | None = None,
    player: ArrayLike | None = None,
) -> Sample:
    """Each argument has an entry for each score. There must be at least one.

    Clusters are independent of each other. By default they are the seeds; a negative cluster is a
    single unit. A `suite` is weighted by its number of families, however many seeds it has.
    """
    families, seeds = _codes(family), _codes(seed)
    cell = _codes(families * len(seeds) + seeds)
    sizes = np.bincount(cell)
    cell_weights = np.ones(len(sizes))
    if suite is not None and (suites := _codes(suite)).any():
        of_cell, of_family = (suites[_firsts(codes)] for codes in (cell, families))
        cell_weights = (np.bincount(of_family) / np.bincount(of_cell))[of_cell]
    weights, parts = cell_weights[cell] / (sizes[cell] * cell_weights.sum()), []
    if cluster is not None and 0 < (single := np.asarray(cluster) < 0).mean() < 1:
        for part in (single, ~single):
            columns = (scores, family, seed, unit, cluster, suite)
            own = sample(*(np.asarray(column)[part] for column in columns if column is not None))
            parts.append((float(weights[part].sum()), replace(own, rows=part)))
    return Sample(
        scores=np.asarray(scores, dtype=float),
        weights=weights,
        cell_weights=cell_weights,
        family=families,
        cluster=seeds if cluster is None else _codes(cluster),
        cell=cell,
        unit=_codes(cell * len(seeds) + _codes(unit)),
        parts=tuple(parts),
        player=players if player is not None and (players := _codes(player)).any() else None,
    )


def estimate(scored: Sample) -> Estimate:
    """The margins of independent parts add in squares, as in Zou and Donner's MOVER interval."""
    mean, cells = scored.mean, scored.cell_means
    parts = scored.parts or [(1.0, scored)]
    margins = [weight * (np.array(_interval(part)) - part.mean) for weight, part in parts]
    if scored.player is not None:
        margins.append(np.array(_interval_over_players(scored, scored.player)) - mean)
    below, above = np.hypot.reduce(np.abs(margins)).tolist()
    low, high = max(0.0, mean - below), min(1.0, mean + above)
    return Estimate(mean, float(cells.std(ddof=1)) if len(cells) > 1 else math.nan, low, high)


def _interval(scored: Sample) -> tuple[float, float]:
    """The Korn-Graubard interval: Clopper-Pearson on the effective number of scores."""
    share = scored.mean
    clusters, units = scored.effective(scored.cluster), scored.effective(scored.unit)
    size = clusters  # the worst case: all scores of a cluster stand or fall together
    if scored.cluster.max() > 0:
        # Near 0% or 100% there are too few exceptions to show how they cluster. Adding half a unit
        # of imagined exceptions pulls the size towards the number of units, and at 0% equals it.
        measured = (share * (1 - share) + 0.5 / units) / (_variance(scored) + 0.5 / units**2)
        # The size is at most that of independent scores. If families differ a lot, that is more
        # than the number of scores, but never enough to rule out three units going the other way.
        independent = max(float(np.square(_residuals(scored)).sum()), 2.5 / units**2)
        most = max(len(scored.scores), share * (1 - share) / independent)
        size = max(clusters, min(measured, most) * allowance(clusters))
    return _clopper_pearson(share, size)


def _interval_over_players(scored: Sample, player: Codes) -> tuple[float, float]:
    """The interval for other players on the same units."""
    share, players, most = scored.mean, scored.effective(player), len(scored.scores)
    measured = (share * (1 - share) + _UNSEEN / players) / _variance_over_players(scored, player)
    return _clopper_pearson(share, max(players, min(measured, most) * allowance(players)))


def allowance(clusters: float) -> float:
    """A factor that shrinks the sample size, because a variance from few clusters is uncertain."""
    return float(special.ndtri(1 - ALPHA / 2) / critical_t(clusters - 1, ALPHA)) ** 2


def _clopper_pearson(share: float, size: float) -> tuple[float, float]:
    right, wrong = share * size, (1 - share) * size
    low = float(special.betaincinv(right, wrong + 1, ALPHA / 2)) if share > 0 else 0.0
    high = float(special.betaincinv(right + 1, wrong, 1 - ALPHA / 2)) if share < 1 else 1.0
    return low, high


def gap(differences: Sample, alpha: float = ALPHA, sides: Sequence[Sample] = ()) -> Gap:
    """A t test over clusters, of one run's score minus another's on the same units.

    `sides` are the runs' own scores. A side with several players adds the variance between them.
    """
    mean, variances, freedoms = differences.mean, [], []
    for weight, part in differences.parts or [(1.0, differences)]:
        if part.cluster.max() == 0:
            return Gap(mean, -1.0, 1.0, math.nan)
        # A few units that happen to agree do not prove that all would: allow for one that doesn't.
        variances.append(weight**2 * (_variance(part) + 1 / part.effective(part.unit) ** 2))
        freedoms.append(part.effective(part.cluster) - 1)
    for side in sides:
        if side.player is not None:
            variances.append(_variance_over_players(side, side.player))
            freedoms.append(side.effective(side.player) - 1)
    error = math.sqrt(sum(variances))
    freedom = error**4 / float((np.square(variances) / freedoms).sum())  # Welch and Satterthwaite's
    margin = critical_t(freedom, alpha) * error
    p = float(2 * special.stdtr(freedom, -abs(mean) / error))
    return Gap(mean, max(-1.0, mean - margin), min(1.0, mean + margin), p)


def gap_between(
    least: Sample, most: Sample, alpha: float = ALPHA, sides: Sequence[Sample] = ()
) -> Gap:
    """The same for differences of which only bounds are known. It must hold at both of them."""
    lower, upper = gap(least, alpha, sides), gap(most, alpha, sides)
    p = max(lower.p, upper.p) if lower.mean * upper.mean > 0 or math.isnan(lower.p) else 1.0
    return Gap(lower.mean, min(lower.low, upper.low), max(lower.high, upper.high), p)


def holm(p_values: Sequence[float], weights: Sequence[float]) -> tuple[list[float], list[float]]:
    """Holm's weighted correction: the corrected p-values, and the level at which each is tested.

    An interval at that level agrees with the test. A NaN does not count as a comparison.
    """
    tested = [index for index, p in enumerate(p_values) if not math.isnan(p)]
    corrected, levels, highest = [math.nan] * len(p_values), [ALPHA] * len(p_values), 0.0
    untested = unrejected = sum(weights[index] for index in tested)
    for index in sorted(tested, key=lambda index: p_values[index] / weights[index]):
        highest = max(highest, p_values[index] * untested / weights[index])
        corrected[index], levels[index] = min(1.0, highest), ALPHA * weights[index] / unrejected
        untested -= weights[index]
        if p_values[index] < levels[index]:
            unrejected -= weights[index]
    return corrected, levels


def pass_at_k(generations: int, right: int, k: int) -> float:
    """The chance that `k` of a unit's generations, drawn without replacement, has a right one."""
    return 1 - math.comb(generations - right, k) / math.comb(generations, k)


def _codes(labels: Any) -> Codes:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def _firsts(codes: Codes) -> Codes:
    return np.unique(codes, return_index=True)[1]


def _residuals(scored: Sample) -> Floats:
    weights, family = scored.weights, scored.family
    # Families are fixed and not sampled, so the gaps between them are not noise.
    means = np.bincount(family, weights * scored.scores) / np.bincount(family, weights)
    # A family with one cluster has no spread about its own mean, so it uses the overall mean.
    firsts = _firsts(family * len(family) + scored.cluster)
    centres = np.where(np.bincount(family[firsts]) > 1, means, scored.mean)
    return weights * (scored.scores - centres[family])


def _variance(scored: Sample) -> float:
    """The variance of the mean, by cluster; or by unit if that is more, as clusters may agree."""
    return max(_clustered(scored, scored.cluster), _clustered(scored, scored.unit))


def _variance_over_players(scored: Sample, player: Codes) -> float:
    return _clustered(scored, player) + _UNSEEN / scored.effective(player) ** 2


def _clustered(scored: Sample, cluster: Codes) -> float:
    count = scored.effective(cluster)
    return float(np.square(np.bincount(cluster, _residuals(scored))).sum() * count / (count - 1))
