"""Turn trials into scored units. This is the one step that resolves twins and participants.

A unit is what earns one headline score: a level, or a pair of twins. The table of units keeps a
row for each trial, because measures such as `valid` are of single boards, but it has no `pair` and
no `participant`. The statistics see only `unit`, `cluster` and `player`.
"""

import math
from typing import NamedTuple

import pandas as pd

from babaisai.scores.statistics import Estimate, Sample, estimate, sample
from babaisai.tasks.modes.mode import pair_score

PLACE = ("test", "seed", "unit", "cluster", "suite_number")  # in the order that `sample` takes
SPENT = ("input_tokens", "output_tokens", "cost")
_COPIED = (
    *("label", "model", "mode", "view", "shots", "study", "suite", "family", "seed", "level"),
    *("generation", "headline", "status", "outcome", "won", "seconds"),
    *("board", "fingerprint", "reference", "choices", "depth"),
)


class Measure(NamedTuple):
    name: str
    paired: bool = False  # whether its units have two boards


def units_of(trials: pd.DataFrame) -> pd.DataFrame:
    """From trials with a `label`. Every score is a float, and NaN where it does not apply."""
    trials = trials.reset_index(drop=True)
    test = trials.groupby(["suite", "family"], sort=False).ngroup()
    twins = trials.groupby(["label", "suite", "family", "seed", "pair"])["level"]
    first_level = twins.transform("min").fillna(trials["level"]).astype(int)
    unit = trials.groupby([test, trials["seed"], first_level]).ngroup()
    # The units of a seed share its examples, unless the examples are fixed or there are none.
    independent = (trials["shots"] == 0) | trials.get("fixed_examples", False)
    paired, valid = trials["pair"].notna(), trials["valid"]
    twin_is_right = trials["outcome"].isin(["exact", "other-minimal", "right"])
    twin_is_right |= (trials["headline"] == "valid") & valid.fillna(False)
    unwinnable = trials["reference"] == "none"
    right_call = trials["plan"].notna() & ((trials["plan"] == "none") == unwinnable)
    call_counts = unwinnable.groupby(test).transform("any") & valid.notna()
    wins = trials["won"].fillna(False) & (trials["best_moves"] > 0).fillna(False)
    return trials.reindex(columns=_COPIED).assign(
        test=test,
        suite_number=trials["suite"].factorize()[0],
        unit=unit,
        paired=paired,
        cluster=trials["seed"].mask(independent, -1 - unit),
        player=trials.get("participant", math.nan),  # missing for a model
        partial=trials.get("partial", False),
        scored=trials["correct"].notna() & (trials["status"] != "error"),
        # Both twins carry the score of their pair, which must count only once.
        correct=trials["correct"].astype(float).where(trials["level"] == first_level),
        board_is_right=trials["correct"].fillna(False).mask(paired, twin_is_right),
        vote=trials["plan"].factorize()[0],  # -1 where no answer could be read
        exact=trials["exact"].astype(float),
        valid=valid.astype(float),
        # If no shortest plan is proven, only wrong plans have a `minimal`. Dropping the others
        # would count every miss and no hit, so they are compared with the shortest known plan.
        minimal=trials["minimal"].fillna(valid).astype(float),
        unproven=(valid & trials["minimal"].isna()).fillna(False).astype(bool),
        right_call=right_call.astype(float).where(call_counts),
        moves_over_best=(trials["moves_made"] / trials["best_moves"]).where(wins).astype(float),
        **{name: _with_overhead(trials, name) for name in SPENT},
    )


def correct_by_pair(trials: pd.DataFrame) -> pd.Series:
    """The `correct` column of one run's trials, with each twin given the score of its pair."""
    correct = {row: None if pd.isna(own) else bool(own) for row, own in trials["correct"].items()}
    paired = trials[["pair", "generation"]].dropna()  # only these, or all replies would be copied
    for twins in paired.groupby(["pair", "generation"]).groups.values():
        correct |= dict.fromkeys(twins, pair_score([correct[twin] for twin in twins]))
    return pd.Series(correct, dtype="boolean")


def count_players(units: pd.DataFrame) -> int:
    """How many participants of a study answered; 0 for a model."""
    return units["player"].nunique()


def measures_of(units: pd.DataFrame) -> list[Measure]:
    """The distinct headline measures."""
    return list(dict.fromkeys(map(Measure, units["headline"].tolist(), units["paired"].tolist())))


def sample_of(units: pd.DataFrame, measure: str) -> Sample:
    known = units[measure].notna().to_numpy()
    columns = [units[name].to_numpy() for name in (measure, *PLACE)]
    columns.append(units["player"].to_numpy(float, na_value=0))
    return sample(*(column[known] for column in columns))


def estimate_of(units: pd.DataFrame, measure: str) -> Estimate:
    """In per cent."""
    if units[measure].isna().all():
        return Estimate(math.nan, math.nan, math.nan, math.nan)
    found = estimate(sample_of(units, measure))
    return Estimate(100 * found.mean, 100 * found.std, 100 * found.low, 100 * found.high)


def _with_overhead(trials: pd.DataFrame, name: str) -> pd.Series:
    """NaN where it is unknown. A failed request has no usage, and its attempts are overhead."""
    own = trials[name].astype(float)
    if f"overhead_{name}" not in trials:  # as in a table that 0.1.0 made
        return own.mask(own.isna() & (trials["status"] == "error"), 0)
    return own.fillna(0) + trials[f"overhead_{name}"].astype(float)
