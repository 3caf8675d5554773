"""Average the units by run, suite and family. All shares are in per cent."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from babaisai.scores.floors import floor_of
from babaisai.scores.missing import MISSING, NO_REPLY
from babaisai.scores.statistics import pass_at_k, sample
from babaisai.scores.units import count_players, estimate_of
from babaisai.tasks.modes.registry import find_mode

ALL = "all"  # the `family` of a row that covers a whole suite
ENDINGS = ("answered", "truncated", "refused", "failed", "undecided")
_OF_RUN = ("label", "model", "mode", "view", "shots", "study", "suite", "headline")
_SHARES = ("mean", "std", "low", "high", "exact", "valid", "valid_low", "valid_high", "minimal")
_COUNTS = ("trials", *ENDINGS, "unproven", "levels", "pairs", "seeds", "clusters")
_USUAL_K = (1, 2, 5, 10, 100)

Record = dict[Any, Any]  # a row of a table
Unit = tuple[int, ...]  # its test, seed and number


def scores_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and suite, followed by a row for each of the suite's families."""
    rows = []
    for _, suite in units.groupby(["suite", "mode"], sort=False):
        for _, run in suite.groupby("label", sort=False):
            for family, own in [(ALL, run), *run.groupby("family", sort=False)]:
                row = {"family": family, **_averages(own)}
                if family == ALL and row["adaptive"]:  # it seeks the rungs on which half are won
                    row |= dict.fromkeys([*_SHARES, "at_most", "majority", "floor"], math.nan)
                    row |= {"floor_by": None, "passes": {}}
                rows.append(row)
    ks = sorted({k for row in rows for k in row["passes"]})
    rows = [row | {f"pass@{k}": share for k, share in row["passes"].items()} for row in rows]
    columns = [*_OF_RUN, "family", *_SHARES, "right_call", "moves_over_best", *_COUNTS, "majority"]
    columns += [*(f"pass@{k}" for k in ks), "floor", "floor_by", "partial", "people"]
    columns += ["at_most", "missing", "adaptive", "suite_version"]
    return pd.DataFrame(rows, columns=columns)


def count_endings(trials: pd.DataFrame) -> dict[str, int]:
    """How many trials ended in each of the `ENDINGS`. An undecided one was also answered."""
    counts = Counter(trials["status"].tolist())
    counts.update(failed=counts["error"], undecided=trials["outcome"].tolist().count("undecided"))
    return {ending: counts[ending] for ending in ENDINGS}


def count_gaps(units: pd.DataFrame) -> Record:
    """How many of these trials failed or are missing, and whether their run is unfinished."""
    failed, missing = (int((units["status"] == status).sum()) for status in ("error", MISSING))
    return {"failed": failed, "missing": missing, "partial": bool(units["partial"].any())}


def _averages(units: pd.DataFrame) -> Record:
    replied = units[~units["status"].isin(NO_REPLY)]
    valid, floor, gaps = estimate_of(units, "valid"), floor_of(units), count_gaps(units)
    return {
        **{name: units[name].iloc[0] for name in (*_OF_RUN, "adaptive", "suite_version")},
        **vars(estimate_of(units, "correct")),
        **{name: estimate_of(units, name).mean for name in ("exact", "minimal", "right_call")},
        "valid": valid.mean,
        "valid_low": valid.low,
        "valid_high": valid.high,
        "moves_over_best": units["moves_over_best"].mean(),
        "trials": len(units) - gaps["missing"],
        **gaps,
        **count_endings(units),
        "unproven": units["unproven"].sum(),
        "levels": replied["fingerprint"].nunique(),
        "pairs": replied["unit"][replied["paired"]].nunique(),
        "seeds": replied["seed"].nunique(),
        "clusters": replied["cluster"].nunique(),
        **(_over_generations(units) if len(replied) else {"passes": {}}),
        "floor": floor.score,
        "floor_by": floor.by,
        "people": count_players(units),
    }


def _over_generations(units: pd.DataFrame) -> Record:
    """pass@k by k, over the units that have k generations, and the score of a majority vote."""
    scores: dict[Unit, list[float]] = defaultdict(list)
    for *unit, score in _tuples(units, "test", "seed", "unit", "correct"):
        if not math.isnan(score):
            scores[tuple(unit)].append(score)
    most, passes = max(map(len, scores.values()), default=0), {}
    if count_players(units) > 1:  # the answers of several people are not one player's attempts
        most = min(most, 1)
    for k in {k for k in (*_USUAL_K, most) if 1 <= k <= most}:
        enough = {unit: own for unit, own in scores.items() if len(own) >= k}
        chances = {unit: pass_at_k(len(own), int(sum(own)), k) for unit, own in enough.items()}
        passes[k] = _mean_of_cells(chances)
    if most < 2 or find_mode(units["mode"].iloc[0]).interactive:
        return {"passes": passes}
    votes = _majority(units)
    return {"passes": passes, "majority": _mean_of_cells({unit: votes[unit] for unit in scores})}


def _majority(units: pd.DataFrame) -> dict[Unit, float]:
    """Whether the commonest answer is right on every board of a unit. A tie shares the credit."""
    ballots: dict[Unit, Counter[tuple[int, bool]]] = defaultdict(Counter)
    board_of = "test", "seed", "unit", "level"
    for *board, vote, right in _tuples(units, *board_of, "vote", "board_is_right"):
        ballots[tuple(board)].update([(vote, right)] if vote >= 0 else [])
    # At worst, a trial with no reply would have voted for the leading wrong answer.
    for gap in _tuples(units[units["status"].isin(NO_REPLY)], *board_of):
        wrong = (answer for answer, _ in ballots[gap].most_common() if not answer[1])
        ballots[gap][next(wrong, (-1, False))] += 1
    results: dict[Unit, float] = defaultdict(lambda: 1.0)
    for key, ballot in ballots.items():
        tied = [right for (_, right), count in ballot.items() if count == max(ballot.values())]
        results[key[:3]] *= sum(tied) / len(tied) if tied else 0.0
    return results


def _mean_of_cells(scores: dict[Unit, float]) -> float:
    return 100 * sample(list(scores.values()), *zip(*scores, strict=True)).mean


def _tuples(units: pd.DataFrame, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(units[name].tolist() for name in names), strict=True)
