"""What `babaisai compare` prints: the gaps as tables, and what they amount to."""

import math
from itertools import groupby
from pathlib import Path

import pandas as pd

from babaisai.errors import UserError
from babaisai.report.frames import VERDICTS, comparison_rows
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary, summarise
from babaisai.report.warnings import unfinished
from babaisai.report.wording import compared_horizons, count, measure_names
from babaisai.runs.run import load_runs, run_folders
from babaisai.scores.averages import ALL, Record
from babaisai.scores.comparison import Verdict

_BETTER = {Verdict.FIRST_BETTER: "A better", Verdict.SECOND_BETTER: "B better"}


def compare_folders(first: Path, second: Path, score: str) -> list[Table | str]:
    # Loaded together, so that the labels tell the two sides apart.
    summary = summarise(load_runs([first, second]), texts=False)
    result = comparison_rows(_trials_in(first, summary), _trials_in(second, summary), score)
    partial = unfinished(summary.runs)
    blocks: list[Table | str] = [*partial]
    for _, pair in groupby(result, lambda row: (row["first"], row["second"])):
        rows = list(pair)
        shares = [row for row in rows if "rungs" not in row]
        blocks += [_table(shares), _conclusion(shares, bool(partial))]
        blocks += [_of_horizons(row) for row in rows if "rungs" in row]
    blocks.append(
        "Scores are in per cent, on shared trials only. The gap is A minus B, and the floor is the "
        "best blind score. Intervals are clustered by seed, or by level where the examples are "
        "fixed or absent. They and the verdicts are at 95%, corrected for "
        f"{count(len(result), 'comparison')} (Holm), so a large gap on few levels can be within "
        "noise."
    )
    return blocks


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
            f"{row['first_mean']:.1f}",
            f"{row['second_mean']:.1f}",
            f"{row['floor']:.1f}",
            f"{row['gap']:+.1f}",
            f"{math.floor(row['low']):+d} to {math.ceil(row['high']):+d}",
            (VERDICTS | _BETTER)[row["verdict"]],
        ]
        nested, suite = row["suite"] == suite, row["suite"]
        body.append(Row(row["family"] if nested else _name(row), cells, nested))
    whole = rows[0]
    sizes = [count(whole[f"{noun}s"], noun) for noun in ("trial", "level", "seed")]
    notes = [f"Shared: {', '.join(sizes)}."]
    if undecided := whole["undecided"]:
        notes.append(f"An undecided plan, counted as not valid, is in {undecided} of them.")
    measures = measure_names(whole["measures"])
    title = f"A: {whole['first']} against B: {whole['second']}, on {measures}"
    return Table(title, ["A", "B", "floor", "gap", "interval", "verdict"], body, notes)


def _of_horizons(row: Record) -> str:
    first, second, floor = compared_horizons(row)
    text = f"The horizon is {first} for A and {second} for B, over a floor of {floor}."
    low, high = row["low"], row["high"]
    if math.isfinite(low) and math.isfinite(high):
        ends = math.floor(100 * 2**low) / 100, math.ceil(100 * 2**high) / 100
        text += f" A's is {2 ** row['gap']:.2f} times B's ({ends[0]:.2f} to {ends[1]:.2f})."
    if row["verdict"] is Verdict.WITHIN_NOISE:
        return f"{text} The difference is within noise."
    return f"{text} {row['first' if row['gap'] > 0 else 'second']} plans further, beyond noise."


def _conclusion(rows: list[Record], partial: bool) -> str:
    whole, *parts = rows
    if whole["verdict"] is Verdict.TOO_FEW_SEEDS:
        advice = "Finish the runs first" if partial else "Run both with --seeds 5 or more"
        return f"One shared seed cannot tell a real gap from noise. {advice}."
    points = f"{abs(whole['gap']):.1f} points"
    if whole["verdict"] in _BETTER:
        better, worse = ("first", "second") if whole["gap"] > 0 else ("second", "first")
        return f"{whole[better]} is better than {whole[worse]} by {points}, which is beyond noise."
    text = f"The overall gap of {points} is within noise"
    differing = [row for row in parts if row["verdict"] in _BETTER]
    places = [_name(row) if row["family"] == ALL else row["family"] for row in differing]
    if places:
        return f"{text}, but the two do differ on {', '.join(dict.fromkeys(places))}."
    more = "more --seeds" if whole["seeds"] > 1 else "more --levels"
    return (
        f"{text}: these trials do not show that either is better. Nor do they show that the two "
        f"are equal; {'finishing the runs' if partial else more} would narrow the interval."
    )
