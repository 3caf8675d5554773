"""The words and number formats that all tables, charts and frames share."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from babaisai.errors import printable
from babaisai.scores.averages import Record
from babaisai.scores.horizon import Rungs
from babaisai.scores.units import Measure
from babaisai.tasks.modes.registry import MODES, find_mode

_OUTCOMES = (  # from best to worst, each with its meaning and its colour
    ("exact", "the reference plan", "#2166ac"),
    ("won", "won the level", "#2166ac"),
    ("gave-up-rightly", "gave up on an unwinnable board", "#4393c3"),
    ("right", "read the board right", "#2166ac"),
    ("spelled-otherwise", "valid, but spelled otherwise", "#4393c3"),
    ("other-minimal", "another plan that is as short", "#92c5de"),
    ("not-minimal", "valid, but not minimal", "#d1e5f0"),
    ("absent", "names something absent", "#f0d264"),
    ("wrong-edit", "edits a rule wrongly", "#f4a259"),
    ("not-win", "goes to what is not WIN", "#d6604d"),
    ("blocked", "the way is blocked", "#8c1d2b"),
    ("unpushable", "tiles cannot be pushed there", "#9970ab"),
    ("winnable", "gives up on a winnable board", "#de9ec4"),
    ("fatal-move", "made a move after which no win is left", "#8c1d2b"),
    ("stopped-short", "its moves end before a win", "#f4a259"),
    ("out-of-moves", "had not won by the limit on moves", "#9970ab"),
    ("gave-up", "gave up", "#de9ec4"),
    ("lost", "did not win", "#b35806"),
    ("wrong", "misread the board", "#b35806"),
    ("unparsed", "no answer could be read", "#d9d9d9"),
    ("truncated", "ran out of tokens", "#a6a6a6"),
    ("refused", "the model refused", "#6e6e6e"),
    ("undecided", "the checker could not decide", "#5aae61"),
    ("error", "the request failed", "#1a1a1a"),
    ("missing", "not answered yet", "#f3eee2"),
)
OUTCOMES = {kind: meaning for kind, meaning, _ in _OUTCOMES}
OUTCOME_COLOURS = {kind: colour for kind, _, colour in _OUTCOMES}
GAPS = (
    "A trial that failed or is missing could have gone either way. A range runs from all such "
    "trials lost to all won, and its interval allows for both."
)
HORIZONS = {  # what one is, by its unit
    "steps": "the number of steps at which half of the answers win",
    "pushes": "the number of pushes at which half of the knots are won",
}
TRACKS = {
    "unaided": "On the unaided track, a player can run no code.",
    "tools": "On the tools track, a player may have run code, which can search for a win.",
}
ADAPTIVE = (
    "An adaptive test seeks the rungs on which half are won, so its share of wins is no score."
)
NOT_BRIEF = (
    "A win counts only if it took at most that many output tokens. That is not the same as asking "
    "the model to be brief, as it was given no such limit. There is no figure where the test asked "
    "too few easy levels."
)
_MOST_LISTED = 6


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(text: str) -> str:
    """Names come from outside: keep them from steering a terminal or breaking a row."""
    return " ".join(printable(text).split("\n")).replace("\t", " ")


def plain_number(value: float) -> str:
    """With no exponent and no trailing zeros, as an axis has it."""
    return f"{value:,.9f}".rstrip("0").rstrip(".")


def decimal(value: float, form: str = "{:.1f}") -> str:
    return "–" if math.isnan(value) else form.format(value)


def bounds(least: float, most: float, form: str = "{:.1f}") -> str:
    """A score; or if gaps leave it open, the least and the most that it can be."""
    return " to ".join(dict.fromkeys(decimal(end, form) for end in (least, most)))


def signed(value: float, digits: int = 1) -> str:
    """A difference. Zero has no sign."""
    text = f"{value:+.{digits}f}"
    return text if float(text) else text[1:]


def outwards(low: float, high: float, null: float, digits: int) -> tuple[float, float, int]:
    """An interval rounded outwards, and its digits: enough to show that it excludes `null`."""
    while True:
        scale = 10**digits
        ends = math.floor(low * scale + 1e-9) / scale, math.ceil(high * scale - 1e-9) / scale
        if low <= null <= high or null not in ends or digits > 5:
            return *ends, digits
        digits += 1


def gap_interval(low: float, high: float) -> str:
    low, high, digits = outwards(low, high, null=0, digits=1)
    return f"{signed(low, digits)} to {signed(high, digits)}"


def interval(row: Record) -> str:
    """From `low` to `high`, rounded outwards so that it never claims more than the data do."""
    low, high = row["low"], row["high"]
    return "–" if math.isnan(low) else f"{math.floor(low + 1e-9)}–{math.ceil(high - 1e-9)}"


def horizon_text(length: float, rungs: Rungs, short: bool = False) -> str:
    """A horizon beyond the rungs that were played is an extrapolation, so it becomes a bound."""
    lowest, highest = rungs
    if length < lowest:
        return f"<{lowest}" if short else f"below {lowest}"
    if length > highest:
        return f"{highest}+" if short else f"above {highest}"
    return f"{length:.1f}"


def horizon_bounds(least: float, most: float, rungs: Rungs, short: bool = False) -> str:
    return " to ".join(dict.fromkeys(horizon_text(end, rungs, short) for end in (least, most)))


def horizon_of(row: Record, short: bool = False) -> str:
    return horizon_bounds(row["horizon"], row["at_most"], row["rungs"], short)


def horizon_interval(row: Record, short: bool = False) -> str:
    # Rounded outwards. The ends themselves are ruled out, so an end on the last rung is beyond it.
    low, high = np.floor(10 * row["low"]) / 10 + 1e-9, np.ceil(10 * row["high"]) / 10 - 1e-9
    ends = dict.fromkeys(horizon_text(end, row["rungs"], short) for end in (low, high))
    return ("–" if short else " to ").join(ends)


def highest_floor(horizons: Iterable[Record], short: bool = False) -> str:
    highest = max(horizons, key=lambda row: row["floor"])
    return horizon_text(highest["floor"], highest["rungs"], short)


def compared_horizons(row: Record) -> list[str]:
    return [
        horizon_bounds(row["first_mean"], row["first_at_most"], row["rungs"]),
        horizon_bounds(row["second_mean"], row["second_at_most"], row["second_rungs"]),
        horizon_text(row["floor"], row["rungs"]),
    ]


def scale_name(scale: str) -> str:
    kind, _, which = scale.partition("-")
    return {"public": "the public knots", "mined": f"the mined knots {which}"}.get(
        kind, f"the {scale}"
    )


def weak_kinds_remarks(horizons: Iterable[Record], mark: str = "* ") -> list[str]:
    """For each run whose horizon is not a matter of depth alone."""
    return [
        f"{mark}{row['label']} fails levels with a choice of the kind "
        f"{' or '.join(row['weak_kinds'])} more often than others of the same depth. On the "
        f"{count(rest['levels'], 'level')} without one, its horizon is {horizon_of(rest)} "
        f"(95% CI: {horizon_interval(rest)})."
        for row in horizons
        if (rest := row["without"])
    ]


def measure_name(measure: str, paired: bool = False) -> str:
    name = next(mode.measures[measure] for mode in MODES.values() if measure in mode.measures)
    return f"{name} pairs" if paired else name


def measure_names(measures: Iterable[Measure]) -> str:
    return " or ".join(measure_name(*measure) for measure in measures)


def suite_group(suite: str) -> str:
    """The name that a suite's rotations share, such as `held-out` for `held-out/...`."""
    return suite.split("/")[0]


def heading(suite: str, mode: str) -> str:
    return suite if find_mode(mode).follows_paper else f"{suite}, {find_mode(mode).title}"


def short_names(names: Sequence[str]) -> list[str]:
    """Names without the leading words that they all share."""
    ends = [end + 1 for end, sign in enumerate(names[0]) if sign in "-/" and len(names) > 1]
    start = max((end for end in ends if len({name[:end] for name in names}) == 1), default=0)
    # "depth-2" would become a bare number.
    return [name[start:] if name[start:][:1].isalpha() else name for name in names]


def listed(suites: Iterable[str]) -> str:
    names = list(dict.fromkeys(map(suite_group, suites)))
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED - 1 :] = [f"{len(names) - _MOST_LISTED + 1} more suites"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def coverage(run: Record) -> str:
    """The suites that a row of the ranking covers, and what its score measures."""
    return f"{heading(listed(run['suites']), run['mode'])} (score: {run['measure']})"


def marked_label(run: Record) -> str:
    """The label, marked if some of the run's trials have no score."""
    marks = ["partial"] if run["partial"] else []
    if run["failed"]:
        marks.append(f"{run['failed']:,} failed")
    return f"{run['label']} [{', '.join(marks)}]" if marks else run["label"]


def is_unmetered(model: str) -> bool:
    """Baselines and people use no tokens."""
    return model.startswith("baseline/") or model == "human"
