"""The ranking: one score for each run, on all the levels that it was asked.

No run's score depends on another run. Runs are ranked together only if they were asked the same,
in the same version of each suite, and are on the same track.
Adaptive tests ask each run other knots, so those of one bank are ranked by their horizons.
"""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from babaisai.scores.averages import Record, count_gaps
from babaisai.scores.comparison import compare_runs
from babaisai.scores.curve import p_if_equal
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import LADDER, horizons_of
from babaisai.scores.missing import MISSING
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import gap_between, holm, sample
from babaisai.scores.units import SPENT, Bounds, count_players, estimate_of, measures_of

_RULES = ["mode", "suite_version", "ranked_on"]
_PLACE = [*_RULES, "headline", "suite", "family", "seed", "level"]
_HORIZON = {"horizon": "horizon", "low": "horizon_low", "high": "horizon_high"}
_MORE = {"at_most": "horizon_at_most", "floor": "horizon_floor", "unit": "horizon_unit"}
_COLUMNS = (
    *("label", "score", "low", "high", "floor", "group", "rank", "tied_with", *_HORIZON.values()),
    *(*SPENT, "output_tokens_per_trial", "cost_per_trial", "model", "mode", "suites", "measure"),
    *("trials", "levels", "levels_left_out", "failed", "partial", "people", "at_most", "missing"),
    *("adaptive", "scale", *_MORE.values(), "track", "versions"),
)
_OF_PEOPLE = (
    *("label", "participant", "score", "low", "high", "floor", "trials", "seconds", "partial"),
    "adaptive",
)
# `compare` multiplies the overall p-value by at most this: the whole, suites, families and horizon.
_MOST_CORRECTION = 4
_TINY = 1e-9  # two sums of the same scores differ by less

Boards = dict[int, str]  # by place, the fingerprint of each board that is known


def ranking_of(units: pd.DataFrame, horizons: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, by group and then best first. Runs with no rank come last.

    A run that has both an adaptive test and other suites has a row for each.
    """
    units = units.assign(ranked_on=_with_baselines(units))
    units = units.assign(place=units.groupby(_PLACE, sort=False, dropna=False).ngroup())
    fits = {(row["label"], row["scale"]): row for row in horizons.to_dict("records")}
    runs = _by_label(units[~units["adaptive"]])
    scored = {label: own for label, own in runs.items() if own["scored"].any()}
    groups = [_ranked({label: runs[label] for label in own}, fits) for own in _groups(scored)]
    tests = units[units["adaptive"]].groupby([*_RULES, "bank"], dropna=False)
    groups += [_ranked_by_horizon(_by_label(test), fits) for _, test in tests]
    rows = [row | {"group": group} for group, own in enumerate(groups, start=1) for row in own]
    rows += [_whole_run(own) for label, own in runs.items() if label not in scored]
    for row in rows:
        if fit := fits.get((row["label"], row.get("scale"))):
            row.update({ours: fit[theirs] for theirs, ours in (_HORIZON | _MORE).items()})
    table = pd.DataFrame(rows, columns=_COLUMNS)
    counts = ["rank", "group", "levels_left_out", "input_tokens", "output_tokens"]
    table[counts] = table[counts].astype(float).round().astype("Int64")
    return table


def participants_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each person of a study, with their row of `horizons_of` if they were `adaptive`."""
    rows = []
    for who, own in units.groupby(["label", "player"]):
        answered = own[own["status"] != MISSING]
        fixed = answered[~answered["adaptive"]]
        found, floor = estimate_of(fixed, "correct"), floor_of(fixed).score
        horizons = horizons_of(own[own["adaptive"]]).to_dict("records")
        seconds = answered["seconds"].astype(float).median()
        rest = len(answered), seconds, bool(own["partial"].any()), next(iter(horizons), None)
        rows.append([*who, found.mean, found.low, found.high, floor, *rest])
    return pd.DataFrame(rows, columns=_OF_PEOPLE)


def _with_baselines(units: pd.DataFrame) -> pd.Series:
    """The tracks. A baseline has none, and stands with the unaided runs of its suite, if any."""
    tracks, test = units["track"].astype("str"), [units["mode"], units["suite"]]
    has_unaided = (tracks == "unaided").groupby(test).transform("any")
    has_unaided = has_unaided.groupby(units["label"]).transform("any")
    return tracks.fillna(has_unaided.map({True: "unaided", False: "tools"}))


def _by_label(units: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(label): own for label, own in units.groupby("label", sort=False)}


def _whole_run(units: pd.DataFrame) -> Record:
    scored = units[units["scored"]]
    return {
        **{name: units[name].iloc[0] for name in ("label", "model", "mode", "adaptive", "track")},
        **{name: units[name].sum(skipna=False) for name in SPENT},
        **{f"{name}_per_trial": scored[name].mean(skipna=False) for name in SPENT},
        **count_gaps(units),
        "trials": len(scored),
        "levels": scored["place"].nunique(),
        "levels_left_out": units["place"].nunique() - scored["place"].nunique(),
        "people": count_players(units),
        "tied_with": [],
    }


def _suites_of(units: pd.DataFrame) -> Record:
    suites = units.drop_duplicates("suite")
    versions = suites["suite_version"].astype("str").fillna("unknown")
    return {"suites": list(suites["suite"]), "versions": list(versions)}


def _groups(runs: dict[str, pd.DataFrame]) -> list[list[str]]:
    """The labels of runs that were asked the same levels. Groups with more levels come first."""
    groups: list[tuple[list[str], set[int], Boards]] = []
    known = {label: own.dropna(subset="fingerprint") for label, own in runs.items()}
    for label in sorted(runs, key=lambda label: -known[label]["place"].nunique()):
        asked = set(runs[label]["place"])
        own = dict(zip(known[label]["place"], known[label]["fingerprint"], strict=True))
        for labels, places, boards in groups:
            if asked == places and all(boards.get(at, own[at]) == own[at] for at in own):
                labels.append(label)
                boards.update(own)
                break
        else:
            groups.append(([label], asked, own))
    groups.sort(key=lambda group: (-len(group[2]), -len(group[0])))
    return [labels for labels, _, _ in groups]


def _ranked(runs: dict[str, pd.DataFrame], fits: Record) -> list[Record]:
    """The rows of one group, best first."""
    found = {label: estimate_of(own, "correct") for label, own in runs.items()}
    order = sorted(runs, key=lambda label: (-round(found[label].mean, 9), label))
    ranked = [label for label in order if _has_sure_place(found[label], list(found.values()))]
    apart = _told_apart({label: runs[label] for label in ranked}) if len(ranked) > 1 else set()
    fullest = next(iter(runs.values()))
    # One column has room for the horizons of one scale only.
    scales = fullest["bank"].astype("str").fillna(LADDER).unique()
    covered: Record = {
        "scale": next((s for s in scales if any((label, s) in fits for label in runs)), None),
        "floor": floor_of(fullest).score,
        **_suites_of(fullest),
        "measure": measures_of(fullest),
    }
    rows = {
        label: _whole_run(runs[label]) | covered | vars(found[label]) | {"score": found[label].mean}
        for label in order
    }
    return _placed(rows, ranked, apart)


def _ranked_by_horizon(runs: dict[str, pd.DataFrame], fits: Record) -> list[Record]:
    """A test that was stopped may not have found its rungs yet, so it has no rank.

    A study keeps its rank if some of its people stop, as most studies have a few who do.
    """
    first = next(iter(runs.values()))
    scale = first["bank"].iloc[0]
    covered = {"scale": scale, **_suites_of(first)}
    curves = {label: fits[label, scale]["curve"] for label in runs if (label, scale) in fits}
    order = sorted(runs, key=lambda label: (-curves[label].best if label in curves else 1, label))
    rows = {label: _whole_run(runs[label]) | covered for label in order}
    found = {
        label: Bounds(curves[label].best, math.nan, math.nan, math.nan, curves[label].highest)
        for label in order
        if label in curves and (rows[label]["people"] > 1 or not rows[label]["partial"])
    }
    ranked = [label for label, own in found.items() if _has_sure_place(own, list(found.values()))]
    pairs = list(combinations(ranked, 2))
    plain = [p_if_equal(curves[one], curves[other]) for one, other in pairs]
    corrected, _ = holm(plain, [1] * len(plain))
    apart = {frozenset(pair) for pair, p in zip(pairs, corrected, strict=True) if p < ALPHA}
    return _placed(rows, ranked, apart)


def _placed(rows: dict[str, Record], ranked: list[str], apart: set[frozenset[str]]) -> list[Record]:
    for rank, label in enumerate(ranked, start=1):
        tied = [other for other in ranked if other != label and {label, other} not in apart]
        rows[label].update(rank=rank, tied_with=tied)
    return sorted(rows.values(), key=lambda row: "rank" not in row)


def _has_sure_place(own: Bounds, others: list[Bounds]) -> bool:
    """Whether no gap could change its order. A run with wider bounds cannot cost it its rank."""
    width = own.at_most - own.mean
    return width == 0 or all(
        max(own.mean - other.at_most, other.mean - own.at_most) > _TINY
        for other in others
        if other is not own and other.at_most - other.mean < width + _TINY
    )


def _told_apart(runs: dict[str, pd.DataFrame]) -> set[frozenset[str]]:
    """The pairs that differ by the overall test of `compare`, after Holm's correction for all.

    That test is repeated here on arrays, because a whole comparison of every pair would be slow.
    """
    trial = ["suite_number", "test", "seed", "unit", "generation"]
    by_trial = pd.concat(runs.values()).groupby([*trial, "label"])
    table = by_trial[["correct", "correct_at_most", "cluster"]].mean().unstack("label")
    suite, test, seed, unit = (table.index.get_level_values(name).to_numpy() for name in trial[:4])
    worst, best, clusters = (
        {label: table[name, label].to_numpy() for label in runs}
        for name in ("correct", "correct_at_most", "cluster")
    )
    plain, pooled = {}, {label for label, own in runs.items() if count_players(own) > 1}
    for one, other in combinations(runs, 2):
        least, most = worst[one] - best[other], best[one] - worst[other]
        cluster = np.where(clusters[other] < 0, clusters[one], seed)
        if pooled & {one, other}:
            plain[one, other] = compare_runs([(runs[one], runs[other])], "correct")[0]["p"]
        elif (both := ~np.isnan(least)).any():
            place = [column[both] for column in (test, seed, unit, cluster, suite)]
            found = gap_between(sample(least[both], *place), sample(most[both], *place))
            plain[one, other] = found.p
    apart = set()
    corrected, _ = holm(list(plain.values()), [1] * len(plain))
    for (one, other), p in zip(plain, corrected, strict=True):
        # `compare` also corrects for its suites and families, which can decide a close call.
        if p < ALPHA <= _MOST_CORRECTION * plain[one, other]:
            p = compare_runs([(runs[one], runs[other])], "correct")[0]["p_corrected"]
        if p < ALPHA:
            apart.add(frozenset((one, other)))
    return apart
