"""Where the marks of the chart of horizon against cost go. web/chart.html draws them.

A log scale has no place for a cost of nothing or an unknown one, so each has a strip beside it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from babaisai.report.leaderboard.standings import Entry
from babaisai.report.wording import plain_number
from babaisai.scores.averages import Record

# The drawing is as wide as a phone's screen, so that its letters are legible there.
LEFT, RIGHT, TOP, BOTTOM = 28, 328, 22, 252
_STRIP, _GAP = 56, 6
_LANES = 3, 21, -15  # within a strip, so that neighbours in rank do not cover each other
_TICK = 62  # the width that a cost takes on its axis
_NUMBER = 17, 12  # the width and height that a rank takes beside its mark


class Strip(NamedTuple):
    name: str
    left: float
    right: float


@dataclass
class Mark:
    entry: Entry
    x: float
    y: float
    low: float
    high: float
    beyond: int  # 1 if its horizon is above the rungs that it played, and -1 if below them
    on_frontier: bool
    is_numbered: bool = False


class Chart(NamedTuple):
    marks: list[Mark]
    frontier: list[Mark]  # cheapest first
    strips: list[Strip]
    costs: dict[str, float]  # the ticks, with their places
    horizons: dict[int, float]
    floor: float


def cost_of(entry: Entry) -> float:
    """In dollars a trial, as tests differ in length. NaN if it is unknown."""
    return 0 if entry.is_baseline else entry.row["cost"] / entry.row["trials"]


def frontier_of(entries: Sequence[Entry]) -> list[Entry]:
    """Those that no other beats at no more cost. A bound counts for no more than it shows."""
    known = [it for it in entries if it.fit and not it.is_baseline and cost_of(it) < math.inf]
    reach = {id(it): min(it.fit["horizon"], it.fit["rungs"][1]) for it in known if it.fit}
    frontier: list[Entry] = []
    for entry in sorted(known, key=lambda it: (cost_of(it), -reach[id(it)])):
        is_better = not frontier or reach[id(entry)] > reach[id(frontier[-1])]
        if is_better and entry.fit and entry.fit["horizon"] >= entry.fit["rungs"][0]:
            frontier.append(entry)
    return frontier


def chart_of(entries: Sequence[Entry]) -> Chart | None:
    fitted = [(entry, entry.fit) for entry in entries if entry.fit]
    if not fitted:
        return None
    rungs = [rung for _, fit in fitted for rung in fit["rungs"]]
    height = _log_scale(min(rungs), max(rungs), 1.35, BOTTOM, TOP)
    places, strips, costs = _across([entry for entry, _ in fitted])
    best = frontier_of(entries)
    marks = {
        entry.row["label"]: _mark(entry, fit, places[entry.row["label"]], height, entry in best)
        for entry, fit in fitted
    }
    _number_marks(list(marks.values()))
    ticks = {2**n: height(2**n) for n in range(13) if min(rungs) <= 2**n <= max(rungs)}
    blind = max(fit["floor"] for _, fit in fitted)
    floor = height(min(max(blind, min(rungs) / 1.2), max(rungs) * 1.2))  # or just beyond the rungs
    frontier = [marks[entry.row["label"]] for entry in best]
    return Chart(list(marks.values()), frontier, strips, costs, ticks, floor)


def _across(entries: list[Entry]) -> tuple[dict[str, float], list[Strip], dict[str, float]]:
    """Each entry's place from left to right, the strips, and the ticks of cost."""
    paid = [entry for entry in entries if 0 < cost_of(entry) < math.inf]
    free = [entry for entry in entries if cost_of(entry) == 0]
    unknown = [entry for entry in entries if not cost_of(entry) < math.inf]
    width = _STRIP if paid else (RIGHT - LEFT) / (bool(free) + bool(unknown)) - _GAP
    sides = Strip("free", LEFT, LEFT + width), Strip("unknown", RIGHT - width, RIGHT)
    strips = {strip: own for strip, own in zip(sides, (free, unknown), strict=True) if own}
    places = {
        entry.row["label"]: (strip.left + strip.right) / 2 + _LANES[number % len(_LANES)]
        for strip, own in strips.items()
        for number, entry in enumerate(own)
    }
    if not paid:
        return places, list(strips), {}
    least, most = min(map(cost_of, paid)), max(map(cost_of, paid))
    left, right = LEFT + (width + _GAP) * bool(free), RIGHT - (width + _GAP) * bool(unknown)
    across = _log_scale(least, most, 2, left + _GAP, right - _GAP)
    places |= {entry.row["label"]: across(cost_of(entry)) for entry in paid}
    steps = (1, 2, 5) if most < 20 * least else (1,)
    rounds = [step * 10.0**power for power in range(-9, 6) for step in steps]
    ticks = [cost for cost in rounds if least / 1.6 <= cost <= most * 1.6]
    ticks = ticks[:: math.ceil(len(ticks) * _TICK / (right - left)) or 1]
    named = {f"${plain_number(cost)}": across(cost) for cost in ticks}
    return places, list(strips), named


def _log_scale(
    least: float, most: float, margin: float, start: float, end: float
) -> Callable[[float], float]:
    """From a value to its place. The scale goes on beyond both ends by the factor `margin`."""
    low, high = math.log(least) - math.log(margin), math.log(most) + math.log(margin)
    return lambda value: round(start + (end - start) * (math.log(value) - low) / (high - low), 1)


def _mark(
    entry: Entry, fit: Record, x: float, height: Callable[[float], float], on_frontier: bool
) -> Mark:
    """What lies beyond the rungs is unmeasured: a mark stays on them, and an interval is open."""
    (lowest, highest), horizon = fit["rungs"], fit["horizon"]
    y, low, high = (
        height(min(max(fit[end], lowest), highest)) for end in ("horizon", "low", "high")
    )
    low, high = BOTTOM if fit["low"] < lowest else low, TOP if fit["high"] > highest else high
    return Mark(entry, x, y, low, high, (horizon > highest) - (horizon < lowest), on_frontier)


def _number_marks(marks: list[Mark]) -> None:
    """Each gets its rank above its left if that covers nothing. The frontier's come first."""
    width, height = _NUMBER
    for mark in sorted(marks, key=lambda mark: not mark.on_frontier):
        others = [(mark.x - it.x, mark.y - it.y, it) for it in marks if it is not mark]
        mark.is_numbered = not any(
            (it.is_numbered and abs(left) < width and abs(up) < height)
            or (not mark.on_frontier and -2 < left < width + 5 and -2 < up < height + 5)
            for left, up, it in others
        )
