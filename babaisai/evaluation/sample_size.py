"""For --dry-run: what gap a run of this size can detect, and a better size if there is one."""

from collections.abc import Sequence

from babaisai.scores.power import POWER, detectable_gap
from babaisai.tasks.suites import Size, Suite
from babaisai.tasks.task import Task

_MOST = 10_000  # that --seeds and --levels take
_LEVELS_TRIED = range(1, 11)  # more add little to a seed, as they share its examples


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
    """For suites of one design."""
    if task.adaptive:
        return (
            "The test asks in rounds, and goes on to longer knots only while some are won. "
            "More --trials narrow the interval of its horizon."
        )
    if suites[0].knots:  # whose rungs may differ in size
        knots = sum(task.size(it, rung.family).levels for it in suites for rung in it.knots)
        return describe_power(1, knots, independent=True, can_grow=False)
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
