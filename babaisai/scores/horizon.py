"""Each run's horizon: the length of level at which it wins half.

A horizon is on a scale: the ladder in steps, or one bank of knots in pushes. Two horizons can be
ranked or compared only if they are on the same scale.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from babaisai.scores.averages import Record, count_gaps
from babaisai.scores.curve import Curve, fit, jackknife_variance, typical
from babaisai.scores.floors import best_blind_scores, chance_of_guess
from babaisai.scores.kinds import kinds_in, weak_kinds
from babaisai.scores.units import at_best, count_players, has_gaps

LADDER = "ladder"  # the scale whose unit is steps; any other is named for its bank
_FITTED = ("horizon", "at_most", "low", "high", "rungs", "levels", "curve")
_OF_RUN = ("label", "scale", "unit", "partial", "failed", "missing")
_BLIND_LEVELS = 30  # on the fullest rung, so that the floor does not depend on the size of a run
_EASY_LEVELS = 8  # the fewest at or below a horizon, if it is to be given for a limit on tokens
# In doublings, the error that all answers to one knot share. It was chosen by simulation.
_KNOT_SPREAD = 1.5

Rungs = tuple[int, int]  # the lengths of the lowest and the highest rung that were played


def horizons_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and scale with units on two rungs or more.

    If it has `weak_kinds` of choice, `without` is its horizon on the levels that lack them.
    """
    rows = []
    for own in climbs(units).values():
        row = _about(own) | _fitted(own) | {"floor": blind_horizon(own)}
        if weak := weak_kinds(own):
            row["without"] = _fitted(own[~kinds_in(own)[weak].any(axis=1)])
        rows.append({"weak_kinds": weak, "without": None} | row)
    return pd.DataFrame(rows, columns=[*_OF_RUN, *_FITTED, "floor", "weak_kinds", "without"])


def horizons_by_tokens_of(units: pd.DataFrame) -> pd.DataFrame:
    """The horizons if a win counts only when it took at most so many output `tokens`."""
    rows = [_about(own) | row for own in climbs(units).values() for row in _by_tokens(own)]
    return pd.DataFrame(rows, columns=[*_OF_RUN, "tokens", *_FITTED])


def climbs(units: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """By label and scale, the units on two rungs or more. Their `score` is valid, or won."""
    # A missing trial has no board, so its family has to tell its rung.
    named = units["family"].str.extract(r"^(?:ladder|knot)-(\d+)$")[0].astype(float)
    named = named.where(units["family"].str.startswith("ladder") | units["bank"].notna())
    depth = units["depth"].astype(float).where(units["choices"].notna() | named.notna())
    # Two suites may ask the same knot, so there a board is known by its fingerprint.
    place = units.groupby(["family", "seed", "level"]).ngroup().astype(str)
    known = units.groupby(["label", "suite", place])["fingerprint"].transform("first")
    units = units.assign(
        depth=depth.fillna(depth.groupby(units["test"]).transform("first")).fillna(named),
        scale=units["bank"].astype("str").fillna(LADDER),
        distinct=known.where(units["bank"].notna()).fillna(place),
        score=units["valid"].fillna(units["won"]),
        score_at_most=units["valid_at_most"].fillna(units["won_at_most"]),
    )
    runs = units.dropna(subset=["score", "depth"]).groupby(["label", "scale"], sort=False)
    return {
        (str(label), str(scale)): own
        for (label, scale), own in runs
        if own["depth"][own["scored"]].nunique() > 1
    }


def unit_of(scale: str) -> str:
    return "steps" if scale == LADDER else "pushes"


def rungs_of(units: pd.DataFrame) -> Rungs:
    return int(units["depth"].min()), int(units["depth"].max())


def curve_of(units: pd.DataFrame) -> Curve:
    """With several players, it allows for how much the horizon depends on who played."""
    curve = _fit_players(units) if count_players(units) > 1 else _fit_levels(units)
    return curve.up_to(curve_of(at_best(units, "score"))) if has_gaps(units, "score") else curve


def floors_by_depth(units: pd.DataFrame) -> pd.DataFrame:
    """On each rung, the `mean` score of the best blind player, and the `count` of its levels."""
    units = units.dropna(subset="fingerprint").drop_duplicates("distinct")
    guesses = units["bank"].isna().all() and units["move_limit"].isna().all()
    # One level's own moves, as a constant answer, would win all of a rung that was asked once.
    blind = units.assign(reference_moves=None)
    scores = chance_of_guess(units) if guesses else best_blind_scores(blind)
    return scores.groupby(units["depth"]).agg(["mean", "count"])


def blind_horizon(units: pd.DataFrame) -> float:
    """The horizon of a player who scores the floor on every rung."""
    rungs = floors_by_depth(units)
    floors = rungs["mean"].repeat(_BLIND_LEVELS * rungs["count"] // rungs["count"].max())
    return fit(np.array(floors.index), floors).horizon


def _about(units: pd.DataFrame) -> Record:
    label, scale = units["label"].iloc[0], units["scale"].iloc[0]
    return {"label": label, "scale": scale, "unit": unit_of(scale), **count_gaps(units)}


def _fitted(units: pd.DataFrame) -> Record:
    curve = curve_of(units)
    low, high = curve.interval()
    ends = {"horizon": curve.horizon, "at_most": curve.at_most, "low": low, "high": high}
    levels = units["distinct"][units["scored"]].nunique()
    return ends | {"rungs": rungs_of(units), "levels": levels, "curve": curve}


def _by_tokens(units: pd.DataFrame) -> Iterator[Record]:
    """Limits are a factor of root two apart. A win of unknown length is a gap."""
    tokens = units["own_output_tokens"]
    won = tokens[(units["score"] > 0) & (tokens > 0)]
    if won.empty:
        return
    first, last = (math.ceil(2 * math.log2(end)) for end in (won.min(), won.max()))
    rungs = units[units["scored"]].groupby("distinct")["depth"].first()
    for limit in [*(int(2 ** (step / 2)) for step in range(first, last)), int(won.max())]:
        too_long = units["scored"] & (tokens > limit)
        score = units["score"].where(tokens <= limit, 0)
        row = _fitted(units.assign(score=score, score_at_most=units["score_at_most"] * ~too_long))
        # The test asked most where the whole run's horizon is, and little on the rungs below.
        if (rungs <= row["horizon"]).sum() < _EASY_LEVELS or row["low"] < rungs.min():
            row |= dict.fromkeys(("horizon", "at_most", "low", "high"), math.nan)
        yield row | {"tokens": limit}


def _fit_players(units: pd.DataFrame) -> Curve:
    players = units["player"]
    if not units["adaptive"].any():
        each_left_out = [_fit_levels(units[players != each]) for each in players.unique()]
        return _fit_levels(units).widened(jackknife_variance(each_left_out))
    # Each is asked where they win half, so the wins on a rung do not show how hard it is.
    curve = typical(_by_level(own) for _, own in units.groupby(players))
    # Two answers to the same knot share its luck, which more people do not average away.
    answers = units["distinct"].value_counts()
    return curve.widened(_KNOT_SPREAD**2 * (answers * (answers - 1)).sum() / len(units) ** 2)


def _fit_levels(units: pd.DataFrame) -> Curve:
    return fit(*_by_level(units))


def _by_level(units: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Lengths and scores. A level counts once, however many generations or players it has."""
    levels = units.groupby("distinct")[["depth", "score"]].mean().astype(float)
    return levels["depth"], levels["score"]
