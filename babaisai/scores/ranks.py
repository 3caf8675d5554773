"""The ranking: one score for each run, on the levels that it shares with its rivals."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from babaisai.scores.averages import estimate_of, headlines, marks, people_in
from babaisai.scores.comparison import MOST_CORRECTION, compare_marked
from babaisai.scores.floors import floor_of
from babaisai.scores.groups import groups_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.labels import labelled
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import gap, holm, sample

_PLACE = ["mode", "headline", "suite", "family", "seed", "level"]
_SPENT = ("input_tokens", "output_tokens", "cost")
_HORIZON = {"horizon": "horizon", "low": "horizon_low", "high": "horizon_high"}
_COLUMNS = (
    *("label", "score", "low", "high", "floor", "group", "rank", "tied_with"),
    *_HORIZON.values(),
    *_SPENT,
    *("output_tokens_per_trial", "cost_per_trial", "model", "mode", "suites", "measure"),
    *("trials", "levels", "levels_left_out", "failed", "partial", "people"),
)


def ranking(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, best first: its overall `score` in per cent, from `low` to `high`.

    Runs are ranked on the levels that all of them answered. Those that share none, as in another
    mode, form another `group`, with ranks of its own. `tied_with` lists the labels that a paired
    test cannot tell from this one. docs/how-to/reports.md has the other columns.
    """
    marked = marks(labelled(trials))
    return ranking_of(marked, horizons_of(marked))


def ranking_of(marked: pd.DataFrame, horizons: pd.DataFrame) -> pd.DataFrame:
    """For trials from `marks`, and their horizons."""
    marked = marked.assign(
        place=marked.groupby(_PLACE, sort=False, dropna=False).ngroup(),
        board_number=marked["fingerprint"].factorize()[0],
        **{name: _with_overhead(marked, name) for name in _SPENT},
    )
    runs = {str(label): _whole_run(own) for label, own in marked.groupby("label", sort=False)}
    sizes = marked["label"].value_counts()
    incomplete = [k for k, run in runs.items() if run["partial"] or run["failed"] > sizes[k] / 2]
    scored, rows = marked[marked["scored"]], []
    for number, group in enumerate(groups_of(scored, incomplete), start=1):
        own = scored[scored["label"].isin(group.labels)]
        shared = own[own["place"].map(group.boards) == own["board_number"]]
        levels = own.groupby("label")["place"].nunique()
        for row in _ranked(shared):
            left_out = levels[row["label"]] - row["levels"]
            rows.append(
                runs.pop(row["label"]) | row | {"group": number, "levels_left_out": left_out}
            )
    # What remains has no score at all.
    rows += [run | {"tied_with": [], "trials": 0, "levels": 0} for run in runs.values()]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    for theirs, ours in _HORIZON.items():
        table[ours] = table["label"].map(horizons.set_index("label")[theirs]).astype(float)
    counts = ["rank", "group", "levels_left_out", "input_tokens", "output_tokens"]
    return table.assign(
        **{name: table[name].astype(float).round().astype("Int64") for name in counts}
    )


def _with_overhead(trials: pd.DataFrame, name: str) -> pd.Series:
    """NaN where it is unknown. A failed request has no usage, and its attempts are overhead."""
    own = trials[name].astype(float)
    if f"overhead_{name}" not in trials:
        return own.mask(own.isna() & (trials["status"] == "error"), 0)
    return own.fillna(0) + trials[f"overhead_{name}"].astype(float)


def _whole_run(trials: pd.DataFrame) -> dict[str, Any]:
    return {
        **{name: trials[name].iloc[0] for name in ("label", "model", "mode")},
        **{name: trials[name].sum(skipna=False) for name in _SPENT},
        "failed": int((trials["status"] == "error").sum()),
        "partial": bool(trials["partial"].any()),
        "people": people_in(trials),
    }


def _ranked(shared: pd.DataFrame) -> list[dict[str, Any]]:
    runs = {str(label): own for label, own in shared.groupby("label", sort=False)}
    covered = {
        "floor": floor_of(shared).score,
        "suites": list(shared["suite"].unique()),
        "measure": headlines(shared),
        "levels": shared["place"].nunique(),
    }
    rows: list[dict[str, Any]] = []
    for label, own in runs.items():
        found = estimate_of(own, "correct")
        row: dict[str, Any] = {
            "label": label,
            "score": found.mean,
            "low": found.low,
            "high": found.high,
        }
        row |= {f"{name}_per_trial": own[name].mean(skipna=False) for name in _SPENT}
        rows.append(row | covered | {"trials": len(own)})
    rows.sort(key=lambda row: (-round(row["score"], 9), row["label"]))
    labels, apart = [row["label"] for row in rows], _told_apart(shared, runs)
    for rank, row in enumerate(rows, start=1):
        others = [label for label in labels if label != row["label"]]
        tied = [label for label in others if frozenset((label, row["label"])) not in apart]
        row |= {"rank": rank, "tied_with": tied}
    return rows


def _told_apart(shared: pd.DataFrame, runs: dict[str, pd.DataFrame]) -> set[frozenset[str]]:
    """By the overall test of `compare`, with Holm's correction for all the pairs."""
    trial = ["suite_number", "test", "seed", "unit", "generation"]
    table = shared.groupby([*trial, "label"])[["correct", "cluster"]].mean().unstack("label")
    suite, test, seed, unit = (table.index.get_level_values(name).to_numpy() for name in trial[:4])
    scores = {label: table["correct", label].to_numpy() for label in runs}
    clusters = {label: table["cluster", label].to_numpy() for label in runs}
    plain, pooled = {}, {label for label, own in runs.items() if people_in(own) > 1}
    for one, other in combinations(runs, 2):
        difference = scores[one] - scores[other]
        cluster = np.where(clusters[other] < 0, clusters[one], seed)
        if pooled & {one, other}:
            plain[one, other] = compare_marked([(runs[one], runs[other])], "correct")[0]["p"]
        elif (both := ~np.isnan(difference)).any():
            columns = (column[both] for column in (difference, test, seed, unit, cluster, suite))
            plain[one, other] = gap(sample(*columns)).p
    apart = set()
    for (one, other), p in zip(plain, holm(list(plain.values()), [1] * len(plain)), strict=True):
        # `compare` also allows for its rows of suites and families, which can decide a close call.
        if p < ALPHA <= MOST_CORRECTION * plain[one, other]:
            p = compare_marked([(runs[one], runs[other])], "correct")[0]["p_corrected"]
        if p < ALPHA:
            apart.add(frozenset((one, other)))
    return apart
