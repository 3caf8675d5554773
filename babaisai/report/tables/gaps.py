"""What `babaisai compare` prints: the gaps as tables, and what they amount to."""

import math
from itertools import groupby
from pathlib import Path

import pandas as pd

from babaisai.errors import UserError
from babaisai.report import wording
from babaisai.report.frames import VERDICTS, comparison_rows
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary, summarise
from babaisai.report.warnings import unfinished
from babaisai.report.wording import bounds, count, gap_interval, outwards, signed
from babaisai.runs.run import load_runs, run_folders
from babaisai.scores.averages import ALL, Record
from babaisai.scores.comparison import Verdict
from babaisai.scores.horizon import LADDER

_BETTER = {Verdict.FIRST_BETTER: "A better", Verdict.SECOND_BETTER: "B better"}


def compare_folders(first: Path, second: Path, score: str) -> list[Table | str]:
    # Loaded together, so that the labels tell the two sides apart.
    summary = summarise(load_runs([first, second]), texts=False, causes=False)
    result = comparison_rows(_trials_in(first, summary), _trials_in(second, summary), score)
    partial = unfinished(summary.runs)
    blocks: list[Table | str] = [*partial]
    for _, pair in groupby(result, lambda row: (row["first"], row["second"])):
        rows = list(pair)
        shares = [row for row in rows if "rungs" not in row]
        blocks += (
            [_table(shares), _conclusion(shares, bool(partial))] if shares else [_sides(rows[0])]
        )
        blocks += [_of_horizons(row, summary.horizons) for row in rows if "rungs" in row]
        blocks += filter(None, [rows[0]["caution"]])
    method = (
        "Scores are in per cent, on the trials that both were asked. The gap is A minus B, and the "
        "floor is the best blind score. Intervals are clustered by seed, or by level where the "
        "examples are fixed or absent. They"
    )
    if all("rungs" in row for row in result):
        method = "Each horizon is fitted to all the knots that its run was asked. The intervals"
    blocks.append(
        f"{method} and the verdicts are at 95%, corrected for {count(len(result), 'comparison')} "
        "(Holm), so a large gap on few levels can be within noise."
    )
    return blocks


def _sides(row: Record) -> str:
    return f"A: {row['first']} against B: {row['second']}"


def _trials_in(folder: Path, summary: Summary) -> pd.DataFrame:
    own = {path.resolve() for path in run_folders(folder)}
    if not own:
        raise UserError(f"No runs were found in {folder}. `babaisai eval` makes one.")
    folders = [str(run.folder) for run in summary.stored if run.folder.resolve() in own]
    trials = summary.trials[summary.trials["folder"].isin(folders)]
    if trials.empty:
        raise UserError(f"The run in {folder} has no trials yet. Finish it, then compare.")
    # A lone participant gets their own label, as the other side may be from the same study.
    alone = {
        label: summary.own_label(str(label), own["participant"].iloc[0])
        for label, own in trials.groupby("label")
        if own["participant"].nunique() == 1
    }
    return trials.assign(label=trials["label"].replace(alone))


def _name(row: Record) -> str:
    return "all suites" if row["suite"] == ALL else row["suite"]


def _table(rows: list[Record]) -> Table:
    body, suite = [], None
    for row in rows:
        cells = [
            bounds(row["first_mean"], row["first_at_most"]),
            bounds(row["second_mean"], row["second_at_most"]),
            wording.decimal(row["floor"]),
            " to ".join(dict.fromkeys(map(signed, _gap_bounds(row)))),
            gap_interval(row["low"], row["high"]),
            (VERDICTS | _BETTER)[row["verdict"]],
        ]
        nested, suite = row["suite"] == suite, row["suite"]
        body.append(Row(row["family"] if nested else _name(row), cells, nested))
    whole = rows[0]
    sizes = [count(whole[f"{noun}s"], noun) for noun in ("trial", "level", "seed")]
    notes = [f"Shared: {', '.join(sizes)}."]
    if undecided := whole["undecided"]:
        notes.append(f"An undecided plan, counted as not valid, is in {undecided} of them.")
    if unscored := whole["unscored"]:
        notes.append(f"In {unscored:,} of them a run has no score. {wording.GAPS}")
    measures = wording.measure_names(whole["measures"])
    title = f"{_sides(whole)}, on {measures}"
    return Table(title, ["A", "B", "floor", "gap", "interval", "verdict"], body, notes)


def _gap_bounds(row: Record) -> tuple[float, float]:
    return row["first_mean"] - row["second_at_most"], row["first_at_most"] - row["second_mean"]


def _of_horizons(row: Record, horizons: pd.DataFrame) -> str:
    first, second, floor = wording.compared_horizons(row)
    text = "The horizon" if row["scale"] == LADDER else f"The horizon in {row['unit']}"
    text += f" is {first} for A and {second} for B, over a floor of {floor}."
    if row["partial"]:
        text += " That is of a partial run, and may yet change."
    if math.isfinite(row["low"]) and math.isfinite(row["high"]):
        low, high, digits = outwards(2 ** row["low"], 2 ** row["high"], null=1, digits=2)
        ends = f"{low:.{digits}f} to {high:.{digits}f}"
        if row["unscored"]:
            text += f" The 95% interval of A's over B's is {ends}."
        else:
            text += f" A's is {2 ** row['gap']:.2f} times B's (95% interval: {ends})."
    own = horizons[horizons["label"].isin([row["first"], row["second"]])]
    own = own[own["scale"] == row["scale"]]
    remarks = wording.weak_kinds_remarks(own.to_dict("records"), mark="")
    if row["verdict"] is not Verdict.WITHIN_NOISE:
        claim = "has the longer horizon" if remarks else "plans further"
        text += f" {row['first' if row['gap'] > 0 else 'second']} {claim}, beyond noise."
    else:
        text += " These trials do not show that either is longer."
    return " ".join([text, *remarks])


def _conclusion(rows: list[Record], partial: bool) -> str:
    """A sentence to quote. It names the leader first, and gives the gap from that side."""
    whole, *parts = rows
    if whole["verdict"] is Verdict.TOO_FEW_SEEDS:
        advice = "Finish the runs first" if partial else "Run both with --seeds 5 or more"
        return f"One shared seed cannot tell a real gap from noise. {advice}."
    least, most = _gap_bounds(whole)
    leader, other, low, high = whole["first"], whole["second"], whole["low"], whole["high"]
    if most < 0:
        leader, other, least, most, low, high = other, leader, -most, -least, -high, -low
    points = f"{bounds(abs(least), most)} points (95% interval: {gap_interval(low, high)})"
    if whole["verdict"] in _BETTER:
        return f"{leader} is better than {other} by {points}, which is beyond noise."
    text = f"{leader} leads {other} by {points}, which is within noise"
    if least < 0:
        text = "Either run may lead, depending on the trials that have no score"
    elif round(most, 1) == 0:
        text = f"The gap of {points} is within noise"
    differing = [row for row in parts if row["verdict"] in _BETTER]
    places = [_name(row) if row["family"] == ALL else row["family"] for row in differing]
    if places:
        return f"{text}, but the two do differ on {', '.join(dict.fromkeys(places))}."
    more = "more --seeds" if whole["seeds"] > 1 else "more --levels"
    if partial or whole["unscored"]:
        more = "finishing the runs"
    return (
        f"{text}: these trials do not show that either is better. Nor do they show that the two "
        f"are equal; {more} would narrow the interval."
    )
