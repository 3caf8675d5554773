"""What `babaisai compare` prints: the gaps as tables, and what they amount to."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai.errors import UserError
from babaisai.files import PathLike
from babaisai.report.layout import Row, Table, count
from babaisai.report.summary import summarise
from babaisai.report.warnings import unfinished
from babaisai.runs.run import load_runs, run_folders
from babaisai.scores.averages import ALL
from babaisai.scores.comparison import HORIZON, compare
from babaisai.scores.labels import own_label


def compare_folders(first: PathLike, second: PathLike, score: str) -> list[Table | str]:
    # Loaded together, so that the labels tell the two sides apart.
    summary = summarise(load_runs([first, second]), texts=False)
    frames, places = [], summary.trials["folder"]
    for folder in (first, second):
        own = {path.resolve() for path in run_folders(Path(folder))}
        if not own:
            raise UserError(f"No runs were found in {folder}. `babaisai eval` makes one.")
        mine = [place for place in places.unique() if Path(place).resolve() in own]
        frames.append(summary.trials[places.isin(mine)])
        if frames[-1].empty:
            raise UserError(f"The run in {folder} has no trials yet. Finish it, then compare.")
        if (own_trials := frames[-1])["participant"].nunique() == 1:  # the other may be a fellow
            one = own_trials.iloc[0]
            frames[-1] = own_trials.assign(label=own_label(one["label"], one["participant"]))
    result = compare(frames[0], frames[1], score)
    partial = unfinished(summary.runs)
    blocks: list[Table | str] = [*partial]
    for _, rows in result.groupby(["first", "second"], sort=False):
        is_horizon = rows["score"] == HORIZON
        blocks += [_table(rows[~is_horizon]), _conclusion(rows[~is_horizon], bool(partial))]
        blocks += map(_of_horizons, rows[is_horizon].to_dict("records"))
    blocks.append(
        "Scores are in per cent, on shared trials only. The gap is A minus B, and the floor is the "
        "best blind score. Intervals are clustered by seed, or by level where the examples are "
        "fixed or absent. They and the verdicts are at 95%, corrected for "
        f"{count(len(result), 'comparison')} (Holm), so a large gap on few levels can be within "
        "noise."
    )
    return blocks


def _name(row: dict[Any, Any]) -> str:
    return "all suites" if row["suite"] == ALL else row["suite"]


def _table(rows: pd.DataFrame) -> Table:
    records = rows.to_dict("records")
    words = {"first is better": "A better", "second is better": "B better"}
    body, suite = [], None
    for row in records:
        cells = [
            f"{row['first_mean']:.1f}",
            f"{row['second_mean']:.1f}",
            f"{row['floor']:.1f}",
            f"{row['gap']:+.1f}",
            f"{math.floor(row['low']):+d} to {math.ceil(row['high']):+d}",
            words.get(row["verdict"], row["verdict"]),
        ]
        nested, suite = row["suite"] == suite, row["suite"]
        body.append(Row(row["family"] if nested else _name(row), cells, nested))
    whole = records[0]
    sizes = [count(whole[f"{noun}s"], noun) for noun in ("trial", "level", "seed")]
    notes = [f"Shared: {', '.join(sizes)}."]
    if whole["undecided"]:
        notes.append(
            f"An undecided plan, counted as not valid, is in {whole['undecided']} of them."
        )
    title = f"A: {whole['first']} against B: {whole['second']}, on {whole['score']}"
    return Table(title, ["A", "B", "floor", "gap", "interval", "verdict"], body, notes)


def _of_horizons(row: dict[Any, Any]) -> str:
    first, second, floor = row["shown"]
    text = f"The horizon is {first} for A and {second} for B, over a floor of {floor}."
    low, high = row["low"], row["high"]
    if math.isfinite(low) and math.isfinite(high):
        ends = math.floor(100 * 2**low) / 100, math.ceil(100 * 2**high) / 100
        text += f" A's is {2 ** row['gap']:.2f} times B's ({ends[0]:.2f} to {ends[1]:.2f})."
    if row["verdict"] == "within noise":
        return f"{text} The difference is within noise."
    return f"{text} {row['first' if row['gap'] > 0 else 'second']} plans further, beyond noise."


def _conclusion(rows: pd.DataFrame, partial: bool) -> str:
    whole, *parts = rows.to_dict("records")
    if whole["verdict"] == "too few seeds":
        advice = "Finish the runs first" if partial else "Run both with --seeds 5 or more"
        return f"One shared seed cannot tell a real gap from noise. {advice}."
    points = f"{abs(whole['gap']):.1f} points"
    if whole["verdict"] != "within noise":
        better, worse = ("first", "second") if whole["gap"] > 0 else ("second", "first")
        return f"{whole[better]} is better than {whole[worse]} by {points}, which is beyond noise."
    text = f"The overall gap of {points} is within noise"
    places = [
        _name(row) if row["family"] == ALL else row["family"]
        for row in parts
        if row["verdict"].endswith("better")
    ]
    if places:
        return f"{text}, but the two do differ on {', '.join(dict.fromkeys(places))}."
    more = "more --seeds" if whole["seeds"] > 1 else "more --levels"
    return (
        f"{text}: these trials do not show that either is better. Nor do they show that the two "
        f"are equal; {'finishing the runs' if partial else more} would narrow the interval."
    )
