"""Compare two models on the trials that they share, and say what the gaps amount to."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai.bench.power import ALPHA
from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.report.averages import ALL, marks
from babaisai.report.labels import labelled
from babaisai.report.layout import Row, Table
from babaisai.report.statistics import gap, holm, sample
from babaisai.report.summary import count, summarise, unfinished
from babaisai.report.tables import measure_name
from babaisai.runs.reading import load_runs, run_folders

_SCORES = {"headline": "correct", "exact": "exact", "valid": "valid", "minimal": "minimal"}
_TRIAL = ["suite", "family", "seed", "level", "generation", "fingerprint"]
_KEPT = [*_TRIAL, "score", "test", "cluster", "unit", "headline", "outcome"]


def compare(first: pd.DataFrame, second: pd.DataFrame, score: str = "headline") -> pd.DataFrame:
    """Paired differences, first minus second, in points: per family, suite, and over all.

    Each side is one model's trials; or both hold several models, which are matched by name.
    `p_corrected` allows for every row of the result, and decides `verdict`.
    """
    if score not in _SCORES:
        raise unknown("score", score, _SCORES)
    rows = [
        row
        for one, other in _matches(labelled(first), labelled(second))
        for row in _rows(one, other, _SCORES[score])
    ]
    if not rows:
        raise UserError(
            f"The runs share no trial that has a {score} score, so there is nothing to compare. "
            "Run both on the same suite, with the same --salt if any."
        )
    # A wider comparison has more evidence and matters more, so it gets more of the 5%.
    corrected = holm([row["p"] for row in rows], [row.pop("weight") for row in rows])
    for row, p in zip(rows, corrected, strict=True):
        better = "first is better" if row["gap"] > 0 else "second is better"
        verdict = "too few seeds" if math.isnan(p) else better if p < ALPHA else "within noise"
        row |= {"p_corrected": p, "verdict": verdict}
    return pd.DataFrame(rows)


def compare_folders(first: PathLike, second: PathLike, score: str) -> list[Table | str]:
    """What `babaisai compare` prints."""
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
    result = compare(frames[0], frames[1], score)
    blocks: list[Table | str] = []
    for _, rows in result.groupby(["first", "second"], sort=False):
        blocks += [_table(rows), _conclusion(rows)]
    blocks.append(
        "Scores are in per cent, on shared trials only. The gap is A minus B, with its own 95% "
        "interval, clustered by seed. The verdict is corrected for "
        f"{count(len(result), 'comparison')} (Holm), so a large gap on few levels can be within "
        "noise although its interval excludes zero."
    )
    return blocks + unfinished(summary.runs)


def _matches(first: pd.DataFrame, second: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    ones, others = (
        [group for _, group in side.groupby("label", sort=False)] for side in (first, second)
    )
    pairs = [(one, other) for one in ones for other in others]
    if len(ones) > 1 and len(others) > 1:
        pairs = [pair for pair in pairs if pair[0]["model"].iloc[0] == pair[1]["model"].iloc[0]]
        if not pairs:
            raise UserError(
                "Both sides hold several models, and none is on both. Give one model's own "
                f"folder, such as {first['run'].iloc[0]}."
            )
    # One run against the folder that holds it and its rivals.
    rivals = [pair for pair in pairs if pair[0]["label"].iloc[0] != pair[1]["label"].iloc[0]]
    return rivals if rivals and 1 in (len(ones), len(others)) else pairs


def _rows(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Iterator[dict[str, Any]]:
    one, other = (
        marks(side).rename(columns={measure: "score"}).dropna(subset="score")[_KEPT]
        for side in (first, second)
    )
    shared = one.merge(other, on=_TRIAL, suffixes=("_first", "_second"))
    parts = [(ALL, ALL, shared)] if shared["suite"].nunique() > 1 else []
    for suite, trials in shared.groupby("suite", sort=False):
        families = list(trials.groupby("family", sort=False))
        if len(families) > 1:
            parts.append((str(suite), ALL, trials))
        parts += [(str(suite), str(family), group) for family, group in families]
    for suite_name, family_name, trials in parts:
        where = trials["test_first"], trials["cluster_first"], trials["unit_first"]
        means = [sample(trials[f"score_{side}"], *where) for side in ("first", "second")]
        differences = sample(trials["score_first"] - trials["score_second"], *where)
        found = gap(differences)
        names = pd.concat([trials["headline_first"], trials["headline_second"]]).unique()
        undecided = trials[["outcome_first", "outcome_second"]].eq("undecided").any(axis=1)
        yield {
            "first": first["label"].iloc[0],
            "second": second["label"].iloc[0],
            "suite": suite_name,
            "family": family_name,
            "score": " or ".join(
                measure_name(name) for name in (names if measure == "correct" else [measure])
            ),
            "first_mean": 100 * means[0].mean,
            "second_mean": 100 * means[1].mean,
            "gap": 100 * found.mean,
            "low": 100 * found.low,
            "high": 100 * found.high,
            "trials": len(trials),
            "levels": trials["fingerprint"].nunique(),
            "seeds": trials["seed"].nunique(),
            "undecided": int(undecided.sum()),
            "p": found.p,
            "weight": int(differences.family.max()) + 1,
        }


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
    return Table(title, ["A", "B", "gap", "95% CI", "verdict"], body, notes)


def _conclusion(rows: pd.DataFrame) -> str:
    whole, *parts = rows.to_dict("records")
    if whole["verdict"] == "too few seeds":
        return "One shared seed cannot tell a real gap from noise. Run both with --seeds 5 or more."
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
    return (
        f"{text}: these trials do not show that either is better. Nor do they show that the two "
        "are equal; more --seeds would narrow the interval."
    )
