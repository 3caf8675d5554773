"""How large a gap between two models a run of some size can detect."""

from collections.abc import Sequence

import numpy as np
from scipy import special

ALPHA = 0.05
POWER = 0.8
# What `detectable_gap` assumes: the correlation of two levels of one seed, for one model.
SEED_CORRELATION = 0.2


def critical_t(freedom: float, alpha: float) -> float:
    return float(special.stdtrit(freedom, 1 - alpha / 2))


def detectable_gap(
    seeds: int,
    levels: int,
    families: Sequence[int] = (1,),
    independent: bool = False,
    *,
    within: int | None = None,
) -> float | None:
    """The smallest gap, from 0 to 1, that `compare` finds 80% of the time; None if there is none.

    `levels` is per family and seed, and `families` has the number of families of each suite.
    The gap is over the whole run, or over a suite or family of `within` families. Generations
    are not counted: a model may well give one answer five times. Levels are `independent` if
    their examples do not vary with the seed.
    """
    total = sum(families)
    within = within or total
    clusters, each = (seeds * levels * within, 1) if independent else (seeds, levels * within)
    if clusters < 2:
        return None
    # `compare` tests each family, each suite of several, and the whole if it has several suites,
    # and weighs each test by its number of families.
    weight = total + sum(count for count in families if count > 1) + total * (len(families) > 1)
    critical = critical_t(clusters - 1, ALPHA * within / weight)
    spread = (SEED_CORRELATION + (1 - SEED_CORRELATION) / each) / clusters
    # Scores either side of 50% vary the most, so the gap holds for any pair of accuracies.
    gaps = np.arange(1, 100) / 100
    variance = (1 - gaps**2) / 2 * spread
    needed = critical * np.sqrt(1 + 1 / (clusters * each) ** 2 / variance)
    missed = np.nan_to_num(special.nctdtr(clusters - 1, gaps / np.sqrt(variance), needed))
    found = gaps[1 - missed >= POWER]
    return float(found[0]) if len(found) else None
