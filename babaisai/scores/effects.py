"""The effect of a setting: the gap between two runs of a model that differ in it alone.

It is tested as `compare` tests the whole of two runs. An adaptive test shares no levels with
another, so there the effect is the ratio of the horizons.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, combinations
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from babaisai.runs.folder_names import telling_apart
from babaisai.scores.averages import Record
from babaisai.scores.comparison import (
    TESTED,
    of_shares,
    scored_by,
    shared_trials,
    shared_versions,
    verdict_of,
)
from babaisai.scores.curve import ratio
from babaisai.scores.floors import floor_of
from babaisai.scores.power import ALPHA
from babaisai.scores.statistics import holm
from babaisai.scores.units import count_players, measures_of
from babaisai.tasks.modes.registry import MODES, find_mode
from babaisai.tasks.settings import CONDITIONS, VIEWS

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_IN_ORDER = (*VIEWS, *MODES, *EFFORTS)
_OF_PLAYER = ("model", "server", "track", "private")  # runs that differ in these are never paired
_UNSET_IF_IDLE = ("tile_size", "align", "max_turns", "history")
_OF_FLOOR = ("mode", "headline", "unit", "fingerprint", "move_limit")
_MOST_CROSSED = 3  # values of a setting; if it has more, each is compared only with the first

Conditions = Mapping[str, Record]  # by label, a run's settings. One that it lacks is None.


class Pair(NamedTuple):
    """Two runs, and the setting whose effect they show."""

    setting: str
    labels: tuple[str, str]
    values: tuple[Any, Any]
    following: dict[str, tuple[Any, Any]]  # the settings that must change with it
    given: dict[str, Any]  # those that set it apart from the other pairs with these values


def effects_of(units: pd.DataFrame, horizons: pd.DataFrame, conditions: Conditions) -> list[Record]:
    """A row for each pair of runs, after any row that pools it with pairs in other conditions.

    A row with `versions` has no figures. It names the suites that a pair has in other versions.
    """
    if not (pairs := pairs_in(conditions)):
        return []
    runs = dict(list(scored_by(units, "correct").groupby("label")))
    fits = {(row["label"], row["scale"]): row for row in horizons.to_dict("records")}
    pools: dict[object, list[tuple[Record, pd.DataFrame]]] = defaultdict(list)
    rows: list[Record] = []
    floors: Record = {}
    for pair in pairs:
        one, other, apart = _in_one_version(pair, *(runs[label] for label in pair.labels))
        rows += [{"pairs": [pair], "versions": apart}] * bool(apart)
        for bank in sorted({bank for it in (one, other) for bank in it["bank"][it["adaptive"]]}):
            if all((label, bank) in fits for label in pair.labels):
                rows.append(_of_horizons(pair, *(fits[label, bank] for label in pair.labels)))
        sides = [_where(run, ~run["adaptive"]) for run in (one, other)]
        sides = [_by_validity(side) if pair.setting == "mode" else side for side in sides]
        shared = shared_trials(*(side[TESTED] for side in sides))
        if len(shared := shared.dropna(subset=["score", "score_second"])):
            row = _tested([pair], shared, sides) | _about(shared, sides, floors)
            pools[_pool_of(row, shared, sides, conditions)].append((row, shared))
    rows = [*(row for parts in pools.values() for row in _pooled(parts)), *rows]
    tested = [row for row in rows if "gap" in row]
    # An effect over more conditions has more evidence and matters more, so it gets more of the 5%.
    corrected, _ = holm([row["gap"].p for row in tested], [len(row["pairs"]) for row in tested])
    for row, p in zip(tested, corrected, strict=True):
        row.update(p=row["gap"].p, p_corrected=p, verdict=verdict_of(row["gap"].mean, p))
    return rows


def pairs_in(conditions: Conditions) -> list[Pair]:
    """The pairs of runs that differ in one setting, and otherwise only in what follows from it."""
    found = [pair for two in combinations(conditions, 2) for pair in _paired(two, conditions)]
    values: dict[tuple[str, str], set[Any]] = defaultdict(set)
    matched = set()
    for pair in found:
        values[conditions[pair.labels[0]]["model"], pair.setting].update(map(_rank, pair.values))
        if pair.setting == "mode" and "shots" not in pair.following:
            matched |= {(label, pair.values) for label in pair.labels}

    def is_wanted(pair: Pair) -> bool:
        if pair.setting == "mode" and "shots" in pair.following:  # unless both have a closer match
            return not all((label, pair.values) in matched for label in pair.labels)
        own = values[conditions[pair.labels[0]]["model"], pair.setting]
        return len(own) <= _MOST_CROSSED or _rank(pair.values[0]) == min(own)

    names = dict.fromkeys(chain(["change"], CONDITIONS, ["model"], *conditions.values()))
    pairs = sorted(
        filter(is_wanted, found),
        key=lambda it: [*map(_rank, [*it.values, *map(conditions[it.labels[0]].get, names)])],
    )
    held = [names | _held(pair, conditions) for pair in pairs]
    return [
        pair._replace(given={n: it for n, it in own.items() if n not in ("change", "model")})
        for pair, own in zip(pairs, telling_apart(held), strict=True)
    ]


def _paired(labels: tuple[str, str], conditions: Conditions) -> Iterator[Pair]:
    one, other = (conditions[label] for label in labels)
    differing = {name for name in one | other if one.get(name) != other.get(name)}
    idle = _idle(one) | _idle(other)
    if "mode" in differing:
        differing.discard("mode_version")
        if all(run["shots"] == find_mode(run["mode"]).shots for run in (one, other)):
            idle.add("shots")
    chosen = differing - idle
    if len(chosen) == 1 and (setting := chosen.pop()) not in _OF_PLAYER:
        if _rank(one.get(setting)) > _rank(other.get(setting)):
            labels, one, other = labels[::-1], other, one
        changes = {name: (one.get(name), other.get(name)) for name in sorted(differing)}
        values = changes.pop(setting)
        following = {name: it for name, it in changes.items() if None not in it}
        yield Pair(setting, labels, values, following, given={})


def _held(pair: Pair, conditions: Conditions) -> Record:
    """What a pair's runs have in common. Last come their labels, which tell any two pairs apart."""
    held: Record = {}
    for run in (conditions[label] for label in pair.labels):
        idle = _idle(run)
        held |= {name: value for name, value in run.items() if name not in idle}
    held |= dict.fromkeys([pair.setting, *pair.following.keys() & {"shots"}])
    return held | {"change": (pair.setting, pair.values), "runs": " and ".join(pair.labels)}


def _idle(run: Record) -> set[str]:
    """The settings in which this run had no choice."""
    mode = find_mode(run["mode"])
    idle = {name for name in _UNSET_IF_IDLE if run.get(name) is None} | {"mode_version"}
    idle |= set() if mode.follows_paper and run["shots"] else {"study"}
    return idle | ({"align"} if mode.has_full_rules else set())


def _rank(value: Any) -> tuple[int, float, str]:
    """No value comes first, and then the values rise."""
    if isinstance(value, int | float):
        return 1, value, ""
    place = _IN_ORDER.index(value) if value in _IN_ORDER else len(_IN_ORDER)
    return value is not None, place, str(value)


def _in_one_version(
    pair: Pair, first: pd.DataFrame, second: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, tuple[str, str]]]:
    """The suites that two runs have in one version, and the versions of those that differ."""
    # A version's middle part is its prompt, which these settings are there to change.
    parts = slice(None, None, 2 if pair.setting in ("mode", "prompt") else 1)
    versions = shared_versions(first, second)
    same = {s for s, (a, b) in versions.items() if a.split(".")[parts] == b.split(".")[parts]}
    apart = {suite: both for suite, both in versions.items() if suite not in same}
    one, other = (_where(run, run["suite"].isin(same)) for run in (first, second))
    return one, other, apart


def _where(units: pd.DataFrame, chosen: pd.Series) -> pd.DataFrame:
    return units if chosen.all() else units[chosen]  # as a copy takes long


def _by_validity(units: pd.DataFrame) -> pd.DataFrame:
    """Any moves that win count, so beside them any valid plan counts. Twins count together."""
    if units["valid"].isna().all():
        return units
    twins = units.groupby(["unit", "generation", "player"], dropna=False)
    scores = twins[["valid", "valid_at_most"]].transform("min")[units["score"].notna()]
    return units.assign(headline="valid", score=scores.valid, score_at_most=scores.valid_at_most)


def _tested(pairs: list[Pair], shared: pd.DataFrame, sides: list[pd.DataFrame]) -> Record:
    row, gap_at = of_shares(shared, sides)
    found = gap_at(ALPHA)  # of the first minus the second
    least = row["second_mean"] - row["first_at_most"]
    most = row["second_at_most"] - row["first_mean"]
    ends = {"effect": least, "at_most": most, "low": -100 * found.high, "high": -100 * found.low}
    return row | ends | {"pairs": pairs, "gap": found}


def _about(shared: pd.DataFrame, sides: list[pd.DataFrame], known: Record) -> Record:
    """Each side's measures and floor. They take long, and most are `known` from other runs."""
    found, units = [], frozenset(shared["unit"].tolist())
    for side in sides:
        key = units, frozenset(zip(*(side[name].tolist() for name in _OF_FLOOR), strict=True))
        if key not in known:
            boards = side[side["unit"].isin(units)]  # with the twin that holds no score
            known[key] = measures_of(boards), floor_of(boards).score
        found.append(known[key])
    measures, (first, second) = zip(*found, strict=True)
    return {"measures": measures, "first_floor": first, "second_floor": second}


def _pool_of(
    row: Record, shared: pd.DataFrame, sides: list[pd.DataFrame], conditions: Conditions
) -> object:
    """It is sound to pool the pairs of one model that have the same modes and the same trials."""
    (pair,) = row["pairs"]
    if max(map(count_players, sides)) > 1:  # whether two studies had the same people is not known
        return pair.labels
    player = [conditions[pair.labels[0]].get(name) for name in _OF_PLAYER]
    modes = [conditions[label]["mode"] for label in pair.labels]
    columns = (shared[name].tolist() for name in ("unit", "generation"))
    trials = frozenset(zip(*columns, strict=True))
    return *player, *modes, pair.setting, str(pair.values), str(row["measures"]), trials


def _pooled(parts: list[tuple[Record, pd.DataFrame]]) -> list[Record]:
    """A unit counts once, however many conditions it was asked in."""
    rows = [row for row, _ in parts]
    if len(rows) == 1:
        return rows
    shared = pd.concat([own for _, own in parts], ignore_index=True)
    shared["cluster"] = shared.groupby("unit")["cluster"].transform("max")  # a seed, if in any pair
    whole = _tested([pair for row in rows for pair in row["pairs"]], shared, [])
    for name in ("first_floor", "second_floor"):
        whole[name] = fmean(row[name] for row in rows)
    return [rows[0] | whole, *(row | {"is_part": True} for row in rows)]


def _of_horizons(pair: Pair, first: Record, second: Record) -> Record:
    """From two rows of `horizons_of`. The effect is the second horizon over the first."""
    one, other = first["curve"], second["curve"]
    found = ratio(one, other)
    fits = first, second
    row = {"pairs": [pair], "gap": found, "low": 2**-found.high, "high": 2**-found.low}
    row.update(horizons=fits, partial=first["partial"] or second["partial"])
    # A horizon beyond the rungs that were played is only a bound, and so is its ratio.
    if all(it["rungs"][0] <= it["horizon"] <= it["at_most"] <= it["rungs"][1] for it in fits):
        row.update(effect=other.horizon / one.at_most, at_most=other.at_most / one.horizon)
    for side, fit in (("first", first), ("second", second)):
        row[f"{side}_mean"], row[f"{side}_at_most"] = fit["horizon"], fit["at_most"]
        row[f"{side}_floor"] = fit["floor"]
    return row | {"unscored": sum(it["failed"] + it["missing"] for it in fits)}
