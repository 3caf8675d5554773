"""From a row per trial to a row per model, suite and family. All shares are in per cent."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from babaisai.scores.floors import floor_of
from babaisai.scores.labels import labelled
from babaisai.scores.statistics import Estimate, Sample, estimate, pass_at_k, sample
from babaisai.tasks.modes.registry import MODES, find_mode

ALL = "all"  # the `family` of a row that covers a whole suite
STATUSES = {
    "answered": "answered",
    "truncated": "truncated",
    "refused": "refused",
    "failed": "error",
}
_OUTCOMES = (  # from best to worst, each with its meaning and its colour
    ("exact", "the reference plan", "#2166ac"),
    ("won", "won the level", "#2166ac"),
    ("gave-up-rightly", "gave up on an unwinnable board", "#4393c3"),
    ("right", "read the board right", "#2166ac"),
    ("spelled-otherwise", "valid, but spelled otherwise", "#4393c3"),
    ("other-minimal", "another plan that is as short", "#92c5de"),
    ("not-minimal", "valid, but not minimal", "#d1e5f0"),
    ("absent", "names something absent", "#f0d264"),
    ("wrong-edit", "edits a rule wrongly", "#f4a259"),
    ("not-win", "goes to what is not WIN", "#d6604d"),
    ("blocked", "the way is blocked", "#8c1d2b"),
    ("unpushable", "tiles cannot be pushed there", "#9970ab"),
    ("winnable", "gives up on a winnable board", "#de9ec4"),
    ("lost", "did not win", "#b35806"),
    ("wrong", "misread the board", "#b35806"),
    ("unparsed", "no answer could be read", "#d9d9d9"),
    ("truncated", "ran out of tokens", "#a6a6a6"),
    ("refused", "the model refused", "#6e6e6e"),
    ("undecided", "the checker could not decide", "#5aae61"),
    ("error", "the request failed", "#1a1a1a"),
)
OUTCOMES = {kind: meaning for kind, meaning, _ in _OUTCOMES}
OUTCOME_COLOURS = {kind: colour for kind, _, colour in _OUTCOMES}
_RUN_COLUMNS = ("label", "model", "mode", "view", "shots", "study", "suite", "headline")
_SHARES = ("mean", "std", "low", "high", "exact", "valid", "valid_low", "valid_high", "minimal")
_COUNTS = ("trials", *STATUSES, "undecided", "unproven", "levels", "pairs", "seeds", "clusters")
_COLUMNS = (*_RUN_COLUMNS, "family", *_SHARES, "right_call", "moves_over_best", *_COUNTS)
PLACE = ("test", "seed", "unit", "cluster", "suite_number")  # of `marks`, for a sample
_USUAL_K = (1, 2, 5, 10, 100)

Unit = tuple[int, ...]


def scores(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per model and suite (with family "all"), each followed by a row per family.

    `mean`, `std`, `low` and `high` are of the suite's `headline` measure, and so is `floor`, the
    best blind score on those levels. Failed requests are counted, and left out of every share.
    """
    return scores_of(marks(labelled(trials)))


def scores_of(marked: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, suite in marked.groupby(["suite", "mode"], sort=False):
        for _, run in suite.groupby("label", sort=False):
            for family, group in [(ALL, run), *run.groupby("family", sort=False)]:
                rows.append(_row(group, str(family)))
    passes = {key for row in rows for key in row if key.startswith("pass@")}
    by_k = sorted(passes, key=lambda key: int(key.removeprefix("pass@")))
    return pd.DataFrame(
        rows, columns=[*_COLUMNS, "majority", *by_k, "floor", "floor_by", "partial", "people"]
    )


def overview(trials: pd.DataFrame, floor: bool = False) -> pd.DataFrame:
    """Models down and suites across: the headline score with its 95% interval, as text.

    With `floor`, a last row gives the best blind score on each suite's levels.
    """
    return side_by_side(scores(trials), floor)


def side_by_side(rows: pd.DataFrame, floor: bool = True) -> pd.DataFrame:
    totals = rows[rows["family"] == ALL]
    table = pd.DataFrame("", index=totals["label"].unique(), columns=totals["suite"].unique())
    for row in totals.to_dict("records"):
        text = f"{row['mean']:.1f} ({interval(row['low'], row['high'])})"
        table.loc[row["label"], row["suite"]] = "–" if math.isnan(row["mean"]) else text
    if floor:
        for suite, score in totals.groupby("suite")["floor"].max().items():
            table.loc["floor", str(suite)] = "–" if math.isnan(score) else f"{score:.1f}"
    return table


def outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    """How many trials of each model and suite ended in each way, by the checker's account."""
    trials = labelled(trials)
    met = set(trials["outcome"])
    kinds = [kind for kind in OUTCOMES if kind in met] + sorted(met - set(OUTCOMES))
    groups = trials.groupby(["suite", "label"], sort=False)["outcome"]
    counts = {key: Counter(group) for key, group in groups}
    suites = list(trials["suite"].unique())
    keys: list[Any] = sorted(counts, key=lambda key: suites.index(key[0]))
    return pd.DataFrame(
        [[counts[key][kind] for kind in kinds] for key in keys],
        index=pd.MultiIndex.from_tuples(keys, names=["suite", "label"]),
        columns=kinds,
    )


def interval(low: float, high: float) -> str:
    """Rounded outwards, so that rounding never claims more than the data do."""
    return "–" if math.isnan(low) else f"{math.floor(low + 1e-9)}–{math.ceil(high - 1e-9)}"


def measure_name(measure: str, paired: bool = False) -> str:
    name = next(mode.measures[measure] for mode in MODES.values() if measure in mode.measures)
    return f"{name} pairs" if paired else name


def headlines(trials: pd.DataFrame) -> str:
    """The name of each measure that counts in these trials."""
    kinds = dict.fromkeys(zip(trials["headline"].tolist(), trials["pair"].notna(), strict=True))
    return " or ".join(measure_name(*kind) for kind in kinds)


def marks(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with each score as a float, NaN where there is none, and columns that place them.

    `test` numbers the (suite, family) pairs. `unit` is the level, but twins share one. `cluster`
    is the seed; but where no examples vary with the seed, it is a negative number for each unit.
    """
    trials = trials.reset_index(drop=True)
    twins = trials.groupby(["label", "suite", "family", "seed", "pair"])["level"]
    unit = twins.transform("min").fillna(trials["level"]).astype(int)
    test = trials.groupby(["suite", "family"], sort=False).ngroup()
    lost = trials["reference"] == "none"
    some_lost = lost.groupby(test).transform("any")
    call = trials["plan"].notna() & ((trials["plan"] == "none") == lost)
    independent = (trials["shots"] == 0) | trials.get("fixed_examples", False)
    units = unit.groupby([test, trials["seed"], unit]).ngroup()
    wins = trials["won"].fillna(False) & (trials["best_moves"] > 0).fillna(False)
    right_twin = trials["outcome"].isin(["exact", "other-minimal", "right"])
    right_twin |= (trials["headline"] == "valid") & trials["valid"].fillna(False)
    return trials.drop(columns=["reply", "reason"], errors="ignore").assign(
        test=test,
        suite_number=trials["suite"].factorize()[0],
        partial=trials.get("partial", False),
        participant=trials.get("participant", math.nan),
        scored=trials["correct"].notna() & (trials["status"] != "error"),
        cluster=trials["seed"].mask(independent, -1 - units),
        unit=unit,
        # Both twins carry the score of their pair, which must count once.
        correct=trials["correct"].astype(float).where(unit == trials["level"]),
        exact=trials["exact"].astype(float),
        valid=trials["valid"].astype(float),
        # Where no shortest plan is proven, only wrong plans have a score. To drop the others
        # would count every miss and no hit, so they are held to the shortest known.
        minimal=trials["minimal"].fillna(trials["valid"]).astype(float),
        # Where some boards cannot be won: a plan for each that can, and `none` for the others.
        right_call=call.astype(float).where(some_lost & trials["valid"].notna()),
        unproven=(trials["valid"] & trials["minimal"].isna()).fillna(False).astype(bool),
        moves_over_best=(trials["moves_made"] / trials["best_moves"]).where(wins).astype(float),
        right=trials["correct"].fillna(False).where(trials["pair"].isna(), right_twin),  # by itself
        vote=trials["plan"].factorize()[0],  # -1 where no answer could be read
    )


def people_in(trials: pd.DataFrame) -> int:
    """How many participants of a study answered; 0 for a model."""
    return trials["participant"].nunique()


def sample_of(trials: pd.DataFrame, measure: str) -> Sample:
    known = trials[measure].notna().to_numpy()
    columns = [trials[name].to_numpy() for name in (measure, *PLACE)]
    columns.append(trials["participant"].to_numpy(float, na_value=0))
    return sample(*(column[known] for column in columns))


def estimate_of(trials: pd.DataFrame, measure: str) -> Estimate:
    if trials[measure].isna().all():
        return Estimate(math.nan, math.nan, math.nan, math.nan)
    found = estimate(sample_of(trials, measure))
    return Estimate(100 * found.mean, 100 * found.std, 100 * found.low, 100 * found.high)


def _row(trials: pd.DataFrame, family: str) -> dict[str, Any]:
    valid = estimate_of(trials, "valid")
    replied = trials[trials["status"] != "error"]
    floor = floor_of(replied)
    statuses = Counter(trials["status"])
    return {
        **{column: trials[column].iloc[0] for column in _RUN_COLUMNS},
        "family": family,
        "partial": bool(trials["partial"].any()),
        "people": people_in(trials),
        **vars(estimate_of(trials, "correct")),
        **{name: estimate_of(trials, name).mean for name in ("exact", "minimal", "right_call")},
        "floor": floor.score,
        "floor_by": floor.by,
        "valid": valid.mean,
        "valid_low": valid.low,
        "valid_high": valid.high,
        "moves_over_best": trials["moves_over_best"].mean(),
        "trials": len(trials),
        **{name: statuses[status] for name, status in STATUSES.items()},
        "undecided": (trials["outcome"] == "undecided").sum(),
        "unproven": trials["unproven"].sum(),
        "levels": replied["fingerprint"].nunique(),
        **{f"{name}s": replied[name].nunique() for name in ("pair", "seed", "cluster")},
        **_over_generations(replied),
    }


def _over_generations(trials: pd.DataFrame) -> dict[str, float]:
    """pass@k, over the levels that have k generations, and the score of a majority vote."""
    units: dict[Unit, list[float]] = defaultdict(list)
    for *unit, score in _tuples(trials, "test", "seed", "unit", "correct"):
        if not math.isnan(score):
            units[tuple(unit)].append(score)
    most = max(map(len, units.values()), default=0)
    found = {}
    for k in {k for k in (*_USUAL_K, most) if 1 <= k <= most}:
        chances = {
            unit: pass_at_k(len(scored), int(sum(scored)), k)
            for unit, scored in units.items()
            if len(scored) >= k
        }
        found[f"pass@{k}"] = _mean_of_cells(chances)
    if most > 1 and not find_mode(trials["mode"].iloc[0]).interactive:
        votes = _majority(trials)
        found["majority"] = _mean_of_cells({unit: votes[unit] for unit in units})
    return found


def _majority(trials: pd.DataFrame) -> dict[Unit, float]:
    """For each unit, whether its commonest answer is right. A tie shares the credit."""
    # Each twin holds its own vote, on its own score, and the pair needs both.
    ballots: dict[Unit, Counter[tuple[int, bool]]] = defaultdict(Counter)
    for *board, vote, score in _tuples(trials, "test", "seed", "unit", "level", "vote", "right"):
        ballots[tuple(board)].update([(vote, score)] if vote >= 0 else [])
    results: dict[Unit, float] = defaultdict(lambda: 1.0)
    for key, ballot in ballots.items():
        tied = [right for (_, right), count in ballot.items() if count == max(ballot.values())]
        results[key[:3]] *= sum(tied) / len(tied) if tied else 0.0
    return results


def _mean_of_cells(units: dict[Unit, float]) -> float:
    return 100 * sample(list(units.values()), *zip(*units, strict=True)).mean


def _tuples(trials: pd.DataFrame, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(trials[name].tolist() for name in names), strict=True)
