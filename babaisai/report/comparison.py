"""Compare two models on the trials that they share, and say what the gaps amount to."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai.bench.power import ALPHA
from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.report.averages import ALL, PLACE, marks
from babaisai.report.floors import floor_of
from babaisai.report.horizon import blind_horizon, curve_of, ladders, show
from babaisai.report.horizon.fitting import ratio
from babaisai.report.labels import labelled
from babaisai.report.layout import Row, Table
from babaisai.report.statistics import gap, holm, sample
from babaisai.report.summary import count, summarise, unfinished
from babaisai.report.tables import measure_name
from babaisai.runs.reading import load_runs, run_folders

_SCORES = {"headline": "correct", "exact": "exact", "valid": "valid", "minimal": "minimal"}
_TRIAL = ["suite", "family", "seed", "level", "generation", "fingerprint"]
_OF_SECOND = ["score", "cluster", "headline", "outcome"]
HORIZON = "horizon"  # the `family` and `score` of the row that compares two horizons


def compare(first: pd.DataFrame, second: pd.DataFrame, score: str = "headline") -> pd.DataFrame:
    """Paired differences, first minus second, in points: per family, suite, and over all.

    Each side is one model's trials; or both hold several models, which are matched by name.
    `p_corrected` allows for every row of the result, and decides `verdict`. On the ladder a last
    row compares the horizons: its means are in steps, and its gap is in doublings.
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
        is_horizon = rows["score"] == HORIZON
        blocks += [_table(rows[~is_horizon]), _conclusion(rows[~is_horizon])]
        blocks += map(_of_horizons, rows[is_horizon].to_dict("records"))
    blocks.append(
        "Scores are in per cent, on shared trials only. The gap is A minus B, with its own 95% "
        "interval, clustered by seed, or by level where the examples are fixed or absent. The "
        "floor is the best blind score. The verdict is corrected for "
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
    one, other = (side.assign(score=side[measure]) for side in map(marks, (first, second)))
    both = one.merge(other[[*_TRIAL, *_OF_SECOND]], on=_TRIAL, suffixes=("", "_second"))
    # Levels are independent only if they are so in both runs.
    both["cluster"] = both["cluster"].where(both["cluster_second"] < 0, both["seed"])
    shared = both.dropna(subset=["score", "score_second"])
    parts = [(ALL, ALL, shared)] if shared["suite"].nunique() > 1 else []
    for suite, trials in shared.groupby("suite", sort=False):
        families = list(trials.groupby("family", sort=False))
        if len(families) > 1:
            parts.append((str(suite), ALL, trials))
        parts += [(str(suite), str(family), group) for family, group in families]
    labels = {"first": first["label"].iloc[0], "second": second["label"].iloc[0]}
    for suite_name, family_name, trials in parts:
        # The second of two twins has no score of its own, but the floor needs both.
        levels = pd.concat([trials, both[both["pair"].isin(trials["pair"].dropna())]])
        floor = floor_of(levels, None if measure == "correct" else measure).score
        place = {"suite": suite_name, "family": family_name}
        yield labels | place | _points(trials, measure) | {"floor": floor}
    if measure in ("correct", "valid"):
        for _, trials in ladders(shared):
            yield labels | {"suite": "ladder", "family": HORIZON} | _doublings(trials)


def _points(trials: pd.DataFrame, measure: str) -> dict[str, Any]:
    where = [trials[name] for name in PLACE]
    found = gap(sample(trials["score"] - trials["score_second"], *where))
    names = pd.concat([trials["headline"], trials["headline_second"]]).unique()
    return {
        "score": " or ".join(map(measure_name, names if measure == "correct" else [measure])),
        "first_mean": 100 * sample(trials["score"], *where).mean,
        "second_mean": 100 * sample(trials["score_second"], *where).mean,
        "gap": 100 * found.mean,
        "low": 100 * found.low,
        "high": 100 * found.high,
        **_evidence(trials, found.p),
    }


def _doublings(trials: pd.DataFrame) -> dict[str, Any]:
    curves = curve_of(trials), curve_of(trials.assign(score=trials["score_second"]))
    found = ratio(*curves)
    horizons = [*(curve.horizon for curve in curves), blind_horizon(trials)]
    return {
        "score": HORIZON,
        **dict(zip(("first_mean", "second_mean", "floor"), horizons, strict=True)),
        "gap": found.mean,
        "low": found.low,
        "high": found.high,
        **_evidence(trials, found.p),
        "shown": [show(horizon, trials["depth"]) for horizon in horizons],
    }


def _evidence(trials: pd.DataFrame, p: float) -> dict[str, Any]:
    return {
        "trials": len(trials),
        "levels": trials["fingerprint"].nunique(),
        "seeds": trials["seed"].nunique(),
        "undecided": int(trials[["outcome", "outcome_second"]].eq("undecided").any(axis=1).sum()),
        "p": p,
        "weight": trials["test"].nunique(),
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
    return Table(title, ["A", "B", "floor", "gap", "95% CI", "verdict"], body, notes)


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
