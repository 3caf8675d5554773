"""The table of why each run fails."""

from collections.abc import Iterator

import pandas as pd

from babaisai.report.causes import ADVICE
from babaisai.report.labels import marked_labels
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary
from babaisai.report.wording import decimal, interval
from babaisai.scores.causes.shares import seen_of


def cause_tables(summary: Summary, advice: bool = True) -> list[Table]:
    """One table, unless nothing failed. Below each run come its rows of `summary.failures`."""
    rows, body = summary.failures, []
    if rows.empty:
        return []
    names = marked_labels(summary.trials)
    has_dead_ends, has_sight = (rows[name].notna().any() for name in ("dead_end_at", "seen"))
    columns = ["count", "share", "95% CI"] + ["how early"] * int(has_dead_ends)
    columns += ["not seeing", "not planning"] * int(has_sight)
    for label, own in rows.groupby("label", sort=False):
        total = [f"{own['count'].sum():,}", "", ""] + [""] * int(has_dead_ends)
        body.append(Row(names[str(label)], total + _sight(own) * int(has_sight)))
        for index, row in own.iterrows():
            cells = [f"{row['count']:,}", decimal(100 * row["share"])]
            cells.append(interval({end: 100 * row[end] for end in ("low", "high")}))
            early = "" if pd.isna(row["dead_end_at"]) else f"{row['dead_end_at']:.0%}"
            cells += [early] * int(has_dead_ends) + _sight(own.loc[[index]]) * int(has_sight)
            body.append(Row(row["cause"], cells, nested=True))
    notes = [
        "Each failed trial has one cause, its first mistake. Shares are in per cent of a run's "
        "failures, with 95% intervals."
    ]
    if has_dead_ends:
        notes.append("How early is the median share of the reference's length before a dead end.")
    if has_sight:
        notes += _sight_notes(summary.units)
    met = set(rows["cause"])
    notes += [
        f"{cause.capitalize()}: {text}" for cause, text in ADVICE.items() if cause in met
    ] * advice
    return [Table("Why it fails", columns, body, notes)]


def _sight(rows: pd.DataFrame) -> list[str]:
    return [f"{rows[it].sum():,}" if rows[it].notna().any() else "–" for it in ("not_seen", "seen")]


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
