"""Turn trials into scored units. This is the one step that resolves twins and participants.

A unit is what earns one headline score: a level, or a pair of twins. The table of units keeps a
row for each trial, because measures such as `valid` are of single boards, but it has no `pair` and
no `participant`. The statistics see only `unit`, `cluster` and `player`.

A trial that failed or is missing is a gap. Hard trials fail most, so to leave gaps out would
flatter. Each measure counts them as lost, and has a twin, such as `valid_at_most`, that counts them
as won. The truth lies between the two.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from babaisai.scores.missing import MISSING, NO_REPLY, with_missing
from babaisai.scores.statistics import Estimate, Sample, estimate, sample
from babaisai.tasks.modes.mode import pair_score

PLACE = ("test", "seed", "unit", "cluster", "suite_number")  # in the order that `sample` takes
SPENT = ("input_tokens", "output_tokens", "cost")
_COPIED = (
    *("label", "model", "mode", "view", "shots", "study", "suite", "family", "seed", "level"),
    *("track", "generation", "headline", "status", "outcome", "seconds"),
    *("board", "fingerprint", "reference", "reference_moves", "best_moves", "move_limit"),
    *("choices", "depth", "suite_version", "settings", "server", "renaming"),
    *("cause", "cause_move", "misstep_number", "dead_end_at"),
)


class Measure(NamedTuple):
    name: str
    paired: bool = False  # whether its units have two boards


@dataclass(frozen=True)
class Bounds(Estimate):
    """`mean` counts the gaps as lost and `at_most` as won. The interval allows for both."""

    at_most: float


def units_of(trials: pd.DataFrame) -> pd.DataFrame:
    """From trials with a `label`. Every score is a float, and NaN where it does not apply."""
    trials = _without_absent_players(with_missing(trials)).reset_index(drop=True)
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
    call_counts = unwinnable.groupby(test).transform("any")
    wins = trials["won"].fillna(False) & (trials["best_moves"] > 0).fillna(False)
    no_reply = trials["status"].isin(NO_REPLY)
    gap = no_reply | (paired & trials["correct"].isna())

    def bounds(name: str, scores: pd.Series, gaps: pd.Series) -> dict[str, pd.Series]:
        """A measure that a run has no score for, such as that of another mode, stays NaN."""
        gaps = gaps & scores.notna().groupby(trials["label"]).transform("any")
        scores = scores.astype(float)
        return {name: scores.mask(gaps, 0), f"{name}_at_most": scores.mask(gaps, 1)}

    # Both twins carry the score of their pair, which must count only once.
    counts = trials["level"] == first_level
    calls = right_call.astype(float).where(call_counts & valid.notna())
    return trials.reindex(columns=_COPIED).assign(
        test=test,
        suite_number=trials["suite"].factorize()[0],
        unit=unit,
        paired=paired,
        cluster=trials["seed"].mask(independent, -1 - unit),
        player=trials.get("participant", math.nan),  # missing for a model
        partial=trials.get("partial", False),
        adaptive=trials.get("adaptive", False),
        bank=trials.get("bank", math.nan),
        own_output_tokens=trials["output_tokens"].astype(float),
        scored=trials["correct"].notna() & ~no_reply,
        **bounds("correct", trials["correct"].where(counts), gap & counts),
        board_is_right=trials["correct"].fillna(False).mask(paired, twin_is_right),
        vote=trials["plan"].factorize()[0],  # -1 where no answer could be read
        **bounds("exact", trials["exact"], no_reply & trials["unique"]),
        **bounds("valid", valid, no_reply),
        **bounds("won", trials["won"], no_reply),
        # If no shortest plan is proven, only wrong plans have a `minimal`. Dropping the others
        # would count every miss and no hit, so they are compared with the shortest known plan.
        **bounds("minimal", trials["minimal"].fillna(valid), no_reply),
        unproven=(valid & trials["minimal"].isna()).fillna(False).astype(bool),
        **bounds("right_call", calls, no_reply & call_counts),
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


def has_gaps(units: pd.DataFrame, measure: str) -> bool:
    return bool((units[measure] < units[f"{measure}_at_most"]).any())


def at_best(units: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The units as they would be if every gap was won."""
    return units.assign(**{measure: units[f"{measure}_at_most"]})


def estimate_of(units: pd.DataFrame, measure: str) -> Bounds:
    """In per cent. It is NaN if there is nothing but gaps."""
    if not (units[measure] == units[f"{measure}_at_most"]).any():
        return Bounds(*[math.nan] * 5)
    worst = best = estimate(sample_of(units, measure))
    if has_gaps(units, measure):
        best = estimate(sample_of(units, f"{measure}_at_most"))
    low, high = min(worst.low, best.low), max(worst.high, best.high)
    return Bounds(*(100 * share for share in (worst.mean, worst.std, low, high, best.mean)))


def _without_absent_players(trials: pd.DataFrame) -> pd.DataFrame:
    """People come and go, each in an order of their own. A study lacks what nobody answered.

    In an adaptive test, a person lacks only the knot at which they stopped. That stays a gap.
    """
    if "participant" not in trials:
        return trials
    missing = trials["status"] == MISSING
    level = [trials[name] for name in ("label", "suite", "family", "seed", "level")]
    answered = (~missing).groupby(level).transform("any")
    is_study = trials.groupby("label")["participant"].transform("nunique") > 1
    return trials[~(missing & is_study & answered) | trials.get("adaptive", False)]


def _with_overhead(trials: pd.DataFrame, name: str) -> pd.Series:
    """NaN where it is unknown. A failed request has no usage, and its attempts are overhead."""
    own = trials[name].astype(float)
    if f"overhead_{name}" not in trials:  # as in a table that 0.1.0 made
        return own.mask(own.isna() & (trials["status"] == "error"), 0)
    spent = own.fillna(0) + trials[f"overhead_{name}"].astype(float)
    return spent.mask(trials["status"] == MISSING, 0)
