"""The table of why each run fails."""

from collections.abc import Iterator

import pandas as pd

from babaisai.report.causes import ADVICE
from babaisai.report.labels import marked_labels
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary
from babaisai.report.wording import interval
from babaisai.scores.averages import Record
from babaisai.scores.causes.shares import seen_of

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
