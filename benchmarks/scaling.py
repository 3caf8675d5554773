"""The row for work whose time should grow no faster than its size."""

from collections.abc import Callable

from benchmarks.rows import Row

# From a suite and its number of seeds: how many items, the seconds, and the figures to show.
Measure = Callable[[str, int], tuple[int, float, str]]


def tenfold(work: str, items: str, measure: Measure, seeds: int, quick: bool) -> Row:
    """Compare ten times the seeds with the seeds. `work` has a field for the number of items."""
    suite, seeds = ("composition", 1) if quick else ("paper", seeds)
    usual_count, usual_seconds, _ = measure(suite, seeds)
    count, seconds, figures = measure(suite, 10 * seeds)
    return Row(
        work.format(count),
        figures,
        f"{usual_count:,} {items}, {usual_seconds:.1f} s",
        f"{seconds / usual_seconds:.1f}×",
        "at most 10×",
        seconds <= 10 * usual_seconds,
    )
