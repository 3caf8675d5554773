"""How large a gap between two models a run of some size can detect."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from babaisai.tasks.suites import Size, Suite
from babaisai.tasks.task import Task

ALPHA = 0.05
POWER = 0.8
# What `detectable_gap` assumes: the correlation of two levels of one seed, for one model.
SEED_CORRELATION = 0.2
_MOST = 10_000  # that --seeds and --levels take
_LEVELS_TRIED = range(1, 11)  # more add little to a seed, as they share its examples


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


def describe_power(
    seeds: int,
    levels: int,
    families: Sequence[int] = (1,),
    independent: bool = False,
    can_grow: bool = True,
) -> str:
    """`detectable_gap` in a sentence or two."""
    whole = detectable_gap(seeds, levels, families, independent)
    if whole is None:
        text = "This size cannot be relied on to detect any gap between two models."
        return f"{text} Raise --seeds." if can_grow else text
    text = f"This size can detect a gap of {whole * 100:.0f} points between two models"
    if sum(families) > 1:
        one = detectable_gap(seeds, levels, families, independent, within=1)
        text += " over the whole run, and "
        text += f"of {one * 100:.0f} points" if one else "hardly any"
        text += " in a single family"
    text += f" ({POWER:.0%} power, cautiously)."
    more = "More --levels narrow it." if independent else "More --seeds narrow it the most."
    return f"{text} {more}" if can_grow else text


def describe_size(task: Task, suites: Sequence[Suite]) -> str:
    """For `--dry-run`: what suites of one design can detect, and a better size if there is one."""
    seeds, levels, _ = task.size(suites[0])
    families = [len(suite.tests) for suite in suites]
    independent = task.has_independent_levels(suites[0])
    can_grow = all(suite.is_drawn for suite in suites)
    text = describe_power(seeds, levels, families, independent, can_grow)
    if not can_grow:
        return text

    def gap_at(size: Size) -> float:
        return detectable_gap(size.seeds, size.levels, families, independent) or 1

    # A study turn is about as long as a trial, so it counts as one.
    studies = len(suites) if task.settings.study else 0
    boards = sum(task.boards[suite.name].total() for suite in suites)
    trials = seeds * sum(map(task.trials_per_seed, suites))
    if independent:  # further seeds would only add study turns
        sizes = [Size(seeds, min(trials // (seeds * boards), _MOST), 1)]
    else:
        affordable = {
            n: (trials + seeds * studies) // (n * boards + studies) for n in _LEVELS_TRIED
        }
        sizes = [Size(min(most, _MOST), n, 1) for n, most in affordable.items() if most]
    best = min(sizes, key=lambda size: (gap_at(size), size.seeds))
    if gap_at(best) >= gap_at(task.size(suites[0])):
        return text

    flags = " ".join(
        f"--{name} {value}"
        for name, value in best._asdict().items()
        if any(getattr(task.size(suite), name) != value for suite in suites)
    )
    text += f"\nFor about the same money, {flags} detects {gap_at(best) * 100:.0f} points."
    if best.seeds <= seeds:
        return text
    new_trials = best.seeds * best.levels * boards
    text += f" That is {new_trials:,} trials in place of {trials:,}"
    if studies:
        text += f", and {best.seeds * studies:,} study turns in place of {seeds * studies:,}"
    return f"{text}. More seeds leave less to cache, so check its price with --dry-run."
