"""The ranking: one score for each run, on the levels that it shares with its rivals."""

from itertools import combinations
from statistics import median

import numpy as np
import pandas as pd

from babaisai.scores.averages import Record
from babaisai.scores.comparison import compare_runs
from babaisai.scores.floors import floor_of
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import gap, holm, sample
from babaisai.scores.units import SPENT, count_players, estimate_of, measures_of

_PLACE = ["mode", "headline", "suite", "family", "seed", "level"]
_HORIZON = {"horizon": "horizon", "low": "horizon_low", "high": "horizon_high"}
_COLUMNS = (
    *("label", "score", "low", "high", "floor", "group", "rank", "tied_with", *_HORIZON.values()),
    *(*SPENT, "output_tokens_per_trial", "cost_per_trial", "model", "mode", "suites", "measure"),
    *("trials", "levels", "levels_left_out", "failed", "partial", "people"),
)
# `compare` multiplies the overall p-value by at most this: the whole, suites, families and horizon.
_MOST_CORRECTION = 4

Boards = dict[int, int]  # the number of the board at each place that has a score


def ranking_of(units: pd.DataFrame, horizons: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, by group and then best first. Runs with no score come last."""
    units = units.assign(
        place=units.groupby(_PLACE, sort=False, dropna=False).ngroup(),
        board_number=units["fingerprint"].factorize()[0],
    )
    runs = {label: _whole_run(own) for label, own in units.groupby("label", sort=False)}
    scored, rows = units[units["scored"]], []
    for group, (labels, boards) in enumerate(_groups(scored, runs), start=1):
        own = scored[scored["label"].isin(labels)]
        levels = own.groupby("label")["place"].nunique()
        for row in _ranked(own[own["place"].map(boards) == own["board_number"]]):
            row.update(group=group, levels_left_out=levels[row["label"]] - row["levels"])
            rows.append(runs.pop(row["label"]) | row)
    rows += [run | {"tied_with": [], "trials": 0, "levels": 0} for run in runs.values()]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    for theirs, ours in _HORIZON.items():
        table[ours] = table["label"].map(horizons.set_index("label")[theirs]).astype(float)
    counts = ["rank", "group", "levels_left_out", "input_tokens", "output_tokens"]
    table[counts] = table[counts].astype(float).round().astype("Int64")
    return table


def _whole_run(units: pd.DataFrame) -> Record:
    failed, partial = int((units["status"] == "error").sum()), bool(units["partial"].any())
    return {
        **{name: units[name].iloc[0] for name in ("label", "model", "mode")},
        **{name: units[name].sum(skipna=False) for name in SPENT},
        "failed": failed,
        "partial": partial,
        "incomplete": partial or failed > len(units) / 2,
        "people": count_players(units),
    }


def _groups(scored: pd.DataFrame, runs: Record) -> list[tuple[list[str], Boards]]:
    """The labels that can be ranked together, and the boards that they share.

    An incomplete run with under half of the median run's levels would leave the others little to
    be ranked on, so such runs are grouped among themselves, last.
    """
    boards = {
        str(label): dict(zip(own["place"].tolist(), own["board_number"].tolist(), strict=True))
        for label, own in scored.groupby("label", sort=False)
    }
    usual = median(map(len, boards.values())) if boards else 0
    behind = {k: own for k, own in boards.items() if runs[k]["incomplete"] and len(own) < usual / 2}
    ahead = {label: own for label, own in boards.items() if label not in behind}
    return _gather(ahead) + _gather(behind)


def _gather(boards: dict[str, Boards]) -> list[tuple[list[str], Boards]]:
    """Put each run in the first group that has mostly the same boards. Large groups come first."""
    groups: list[tuple[list[str], Boards]] = []
    for label in sorted(boards, key=lambda label: -len(boards[label])):
        for index, (labels, shared) in enumerate(groups):
            same = dict(shared.items() & boards[label].items())
            # A few are not enough: under two salts, a small family draws the same board by chance.
            if len(same) > len(shared.keys() & boards[label].keys()) / 2:
                groups[index] = [*labels, label], same
                break
        else:
            groups.append(([label], boards[label]))
    return sorted(groups, key=lambda group: -len(group[0]))


def _ranked(shared: pd.DataFrame) -> list[Record]:
    """The rows of one group, best first."""
    runs = {str(label): own for label, own in shared.groupby("label", sort=False)}
    estimates = {label: estimate_of(own, "correct") for label, own in runs.items()}
    labels = sorted(runs, key=lambda label: (-round(estimates[label].mean, 9), label))
    apart = _told_apart(shared, runs)
    covered: Record = {
        "floor": floor_of(shared).score,
        "suites": list(shared["suite"].unique()),
        "measure": measures_of(shared),
        "levels": shared["place"].nunique(),
    }
    rows = []
    for rank, label in enumerate(labels, start=1):
        own, found = runs[label], estimates[label]
        row = covered | {f"{name}_per_trial": own[name].mean(skipna=False) for name in SPENT}
        row.update(label=label, rank=rank, trials=len(own))
        row.update(score=found.mean, low=found.low, high=found.high)
        tied = [other for other in labels if other != label and {label, other} not in apart]
        rows.append(row | {"tied_with": tied})
    return rows


def _told_apart(shared: pd.DataFrame, runs: dict[str, pd.DataFrame]) -> set[frozenset[str]]:
    """The pairs that differ by the overall test of `compare`, after Holm's correction for all.

    That test is repeated here on arrays, because a whole comparison of every pair would be slow.
    """
    trial = ["suite_number", "test", "seed", "unit", "generation"]
    table = shared.groupby([*trial, "label"])[["correct", "cluster"]].mean().unstack("label")
    suite, test, seed, unit = (table.index.get_level_values(name).to_numpy() for name in trial[:4])
    scores = {label: table["correct", label].to_numpy() for label in runs}
    clusters = {label: table["cluster", label].to_numpy() for label in runs}
    plain, pooled = {}, {label for label, own in runs.items() if count_players(own) > 1}
    for one, other in combinations(runs, 2):
        difference = scores[one] - scores[other]
        cluster = np.where(clusters[other] < 0, clusters[one], seed)
        if pooled & {one, other}:
            plain[one, other] = compare_runs([(runs[one], runs[other])], "correct")[0]["p"]
        elif (both := ~np.isnan(difference)).any():
            columns = (column[both] for column in (difference, test, seed, unit, cluster, suite))
            plain[one, other] = gap(sample(*columns)).p
    apart = set()
    corrected, _ = holm(list(plain.values()), [1] * len(plain))
    for (one, other), p in zip(plain, corrected, strict=True):
        # `compare` also corrects for its suites and families, which can decide a close call.
        if p < ALPHA <= _MOST_CORRECTION * plain[one, other]:
            p = compare_runs([(runs[one], runs[other])], "correct")[0]["p_corrected"]
        if p < ALPHA:
            apart.add(frozenset((one, other)))
    return apart
