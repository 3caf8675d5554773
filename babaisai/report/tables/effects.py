"""The effects of settings, as a table for each setting and measure."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate

import pandas as pd

from babaisai.report import wording
from babaisai.report.frames import BEYOND_NOISE
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary
from babaisai.scores.averages import Record

_MOST_BRIEF_ROWS = 24


def effect_tables(summary: Summary, brief: bool = False) -> list[Table]:
    """`brief` is for one screen: it leaves out the parts of pooled effects, and repeats no note."""
    whole = summary.effects
    rows = whole[whole["versions"] == ""]
    tests = wording.count(rows["p"].count(), "effect")
    rows = rows[~rows["is_part"]] if brief else rows
    groups = list(titled(rows))
    ends = accumulate(len(own) for _, own in groups)
    shown = max(1, sum(end <= _MOST_BRIEF_ROWS for end in ends)) if brief else len(groups)
    tables: list[Table] = []
    for title, own in groups[:shown]:
        told = {note for table in tables for note in table.notes} if brief else set()
        notes = [note for note in _notes(own, tests) if note not in told]
        notes += ["`babaisai report` has more effects."] * (len(tables) + 1 == shown < len(groups))
        tables.append(_table(title, own, notes))
    if len(apart := whole[whole["versions"] != ""]):
        body = [Row(f"{it.label}, {it.setting}", [str(it.versions)]) for it in apart.itertuples()]
        note = "Scores compare only within a version, so these suites are in no effect."
        tables.append(Table("Runs that could not be paired", ["version"], body, [note]))
    return tables


def titled(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each setting and measure. Where their values differ, their labels name them."""
    for (setting, score), own in rows.groupby(["setting", "score"], sort=False):
        change = own["first"] + " to " + own["second"]
        if change.nunique() > 1:
            yield f"Effect of {setting} ({score})", own.assign(label=own["label"] + ", " + change)
        else:
            yield f"Effect of {setting}, {change.iloc[0]} ({score})", own


def _table(title: str, rows: pd.DataFrame, notes: list[str]) -> Table:
    values = rows[["first", "second"]].drop_duplicates()
    columns = list(values.iloc[0]) if len(values) == 1 else ["from", "to"]
    columns += ["floor", "effect" if rows["unit"].iloc[0] == "points" else "ratio", "95% CI"]
    body = []
    for row in rows.to_dict("records"):
        effect, interval = _in_points(row) if row["unit"] == "points" else _as_ratio(row)
        effect += "*" * (row["verdict"] in BEYOND_NOISE.values())
        cells = [row["shown_first"], row["shown_second"], row["shown_floor"], effect, interval]
        name = (row["given"] or "default") if row["is_part"] else row["label"]
        body.append(Row(name + " [partial]" * row["partial"], cells, row["is_part"]))
    key = "effects-" + re.sub("[^a-z]+", "-", rows["setting"].iloc[0].lower())
    return Table(title, columns, body, notes, key)


def _in_points(row: Record) -> tuple[str, str]:
    effect = " to ".join(dict.fromkeys(map(wording.signed, (row["effect"], row["at_most"]))))
    return effect, "–" if math.isnan(row["p"]) else wording.gap_interval(row["low"], row["high"])


def _as_ratio(row: Record) -> tuple[str, str]:
    low, high, digits = wording.outwards(row["low"], min(row["high"], 1e9), null=1, digits=2)
    ends = f"{low:.{digits}f} to {high:.{digits}f}"
    if math.isinf(row["high"]):
        ends = f"over {low:.{digits}f}" if low else "any"
    return wording.bounds(row["effect"], row["at_most"], "{:.2f}"), ends


def _notes(rows: pd.DataFrame, tests: str) -> Iterator[str]:
    noise = f"* marks one that is beyond noise even after correction for {tests}."
    if rows["unit"].iloc[0] == "points":
        yield (
            "An effect is the second score minus the first, in points, on the same levels. "
            f"{noise} The floor is the best blind score, of each side if they differ."
        )
    else:
        yield (
            "An effect is the second horizon over the first, each from the knots that its run was "
            f"asked. {noise} The floor is the horizon of a blind player."
        )
    if (rows["pairs"] > 1).any():
        yield "A model with several conditions has their mean, in which each level counts once."
    setting, score = rows[["setting", "score"]].iloc[0]
    if setting == "mode" and "valid" in score:
        yield "Each mode has its own measure. Here a plan need only be valid."
    if setting == "mode" and wording.measure_name("right") in score:
        yield "To read a board is not to solve it, so these two scores measure different things."
    for change in rows["following"][rows["following"] != ""].unique():
        yield f"The change of {setting} also takes {change}."
    if rows["verdict"].eq("too few seeds").any():
        yield "One seed cannot tell an effect from noise. Use --seeds 5 or more."
    if rows["unscored"].any():
        yield wording.GAPS
