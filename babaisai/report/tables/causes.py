"""The table of why each run fails, with what to do about each cause."""

from collections.abc import Iterator

import pandas as pd

from babaisai.report.labels import marked_labels
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary
from babaisai.report.wording import interval
from babaisai.scores.averages import Record
from babaisai.scores.causes.shares import seen_of
from babaisai.tasks.modes.causes import Cause
from babaisai.tasks.modes.registry import SEEING_MODE

ADVICE = {
    Cause.UNREAD: "read some replies, and show the form of an answer with --shots.",
    Cause.CUT_OFF: "raise --max-tokens, or lower the reasoning effort.",
    Cause.REFUSAL: "look at the replies, and at the provider's filters.",
    Cause.MISREAD: "try --view text, or a larger --tile-size.",
    Cause.NO_RULE: f"run --mode {SEEING_MODE} to learn whether the model can read the board.",
    Cause.OUT_OF_REACH: "the model overlooks where tiles can be pushed. Compare --view text.",
    Cause.SOLID: "the model loses track of what is in its way. Compare --view text.",
    Cause.DEAD_END: "the model does not look far enough ahead. Raise the reasoning effort.",
    Cause.SHORT: "the answer ends too soon. For an episode, raise --max-turns.",
    Cause.WANDERING: "the model moves with no plan. See whether it wins easier levels.",
    Cause.GAVE_UP: "the model does not find the win. Raise the reasoning effort.",
    Cause.UNWINNABLE: "the model does not check that its answer works. It should give up.",
    Cause.NOT_SHORTEST: "the plan wins. If that is all you ask, quote the valid score.",
    Cause.UNDECIDED: "our search ran out of budget. Try `babaisai check` with a larger --budget.",
}
_COLUMNS = {
    "count": "count",
    "share": "share",
    "95% CI": "low",
    "how early": "dead_end_at",
    "not seeing": "not_seen",
    "not planning": "seen",
}


def cause_tables(summary: Summary, advice: bool = True) -> list[Table]:
    """One table, unless nothing failed. Below each run come its rows of `summary.failures`."""
    rows, names = summary.failures, marked_labels(summary.trials)
    columns = {title: name for title, name in _COLUMNS.items() if rows[name].notna().any()}
    body = []
    for label, own in rows.groupby("label", sort=False):
        totals = own[["count", "not_seen", "seen"]].sum(min_count=1).to_dict()
        body.append(Row(names[str(label)], [_cell(totals, name) for name in columns.values()]))
        for row in own.to_dict("records"):
            body.append(Row(row["cause"], [_cell(row, name) for name in columns.values()], True))
    notes = [
        "Each failed trial has one cause, its first mistake. Shares are in per cent of a run's "
        "failures, with 95% intervals."
    ]
    if "how early" in columns:
        notes.append("How early is the median share of the reference's length before a dead end.")
    if "not seeing" in columns:
        notes += _sight_notes(summary.units)
    met = set(rows["cause"] if advice else ())
    notes += [f"{cause.capitalize()}: {text}" for cause, text in ADVICE.items() if cause in met]
    return [Table("Why it fails", list(columns), body, notes)] if body else []


def _cell(row: Record, name: str) -> str:
    if pd.isna(value := row.get(name)):
        return ""
    if name == "low":
        return interval({end: 100 * row[end] for end in ("low", "high")})
    return {"share": f"{100 * value:.1f}", "dead_end_at": f"{value:.0%}"}.get(name, f"{value:,.0f}")


def _sight_notes(units: pd.DataFrame) -> Iterator[str]:
    """To misread the boards that it fails says little if a model misreads the others as often."""
    yield (
        "Not seeing counts the failures on boards that the same model misread when it was asked to "
        "list them, and not planning those on boards that it read right."
    )
    solved = units[units["scored"] & units["cause"].isna()]
    for label, seen in seen_of(units)[solved.index].dropna().groupby(solved["label"], sort=False):
        if misread := int((seen == 0).sum()):
            yield f"{label} also misread the board of {misread:,} of {len(seen):,} right answers."
