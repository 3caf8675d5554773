"""Each run's horizon: the number of steps at which half of its plans on the ladder are valid."""

import numpy as np
import pandas as pd

from babaisai.scores.averages import Record, count_gaps
from babaisai.scores.curve import Curve, fit
from babaisai.scores.floors import chance_of_guess
from babaisai.scores.kinds import kinds_in, weak_kinds
from babaisai.scores.units import at_best, count_players, has_gaps

_LEVEL = ["family", "seed", "level"]
_COLUMNS = (
    *("label", "horizon", "at_most", "low", "high", "rungs", "levels", "floor"),
    *("partial", "failed", "missing", "weak_kinds", "without"),
)
_BLIND_LEVELS = 30  # on each rung, so that the floor does not depend on the size of a run

Rungs = tuple[int, int]  # the steps of the lowest and the highest rung that were played


def horizons_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each run with units on two rungs or more.

    If it has `weak_kinds` of choice, `without` is its horizon on the levels that lack them.
    """
    rows = []
    for label, own in ladders(units).items():
        row = _fitted(own) | count_gaps(own) | {"label": label, "floor": blind_horizon(own)}
        if weak := weak_kinds(own):
            row["without"] = _fitted(own[~kinds_in(own)[weak].any(axis=1)])
        rows.append({"weak_kinds": weak, "without": None} | row)
    return pd.DataFrame(rows, columns=_COLUMNS)


def ladders(units: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By label, the units on a ladder of two rungs or more. Their `score` is valid, or won."""
    # A missing trial has no board, so its family has to tell its rung.
    named = units["family"].str.extract(r"^ladder-(\d+)$")[0].astype(float)
    depth = units["depth"].astype(float).where(units["choices"].notna() | named.notna())
    units = units.assign(
        depth=depth.fillna(depth.groupby(units["test"]).transform("first")).fillna(named),
        score=units["valid"].fillna(units["won"]),
        score_at_most=units["valid_at_most"].fillna(units["won_at_most"]),
    )
    runs = units.dropna(subset=["score", "depth"]).groupby("label", sort=False)
    return {str(label): own for label, own in runs if own["depth"][own["scored"]].nunique() > 1}


def rungs_of(units: pd.DataFrame) -> Rungs:
    return int(units["depth"].min()), int(units["depth"].max())


def curve_of(units: pd.DataFrame) -> Curve:
    """With several players, a jackknife adds how much the horizon depends on who played."""
    curve, players = _fit_levels(units), units["player"]
    if count_players(units) > 1:
        curve = curve.widened([_fit_levels(units[players != each]) for each in players.unique()])
    return curve.up_to(curve_of(at_best(units, "score"))) if has_gaps(units, "score") else curve


def floors_by_depth(units: pd.DataFrame) -> pd.Series:
    """What a guess at each choice is expected to score, in per cent."""
    units = units.dropna(subset="fingerprint").drop_duplicates(_LEVEL)
    return 100 * chance_of_guess(units).groupby(units["depth"]).mean()


def blind_horizon(units: pd.DataFrame) -> float:
    """The horizon of a player who scores the floor on every rung."""
    floors = floors_by_depth(units).repeat(_BLIND_LEVELS)
    return fit(np.array(floors.index), floors / 100).horizon


def _fitted(units: pd.DataFrame) -> Record:
    curve = curve_of(units)
    low, high = curve.interval()
    ends = {"horizon": curve.horizon, "at_most": curve.at_most, "low": low, "high": high}
    levels = units[units["scored"]].groupby(_LEVEL).ngroups
    return ends | {"rungs": rungs_of(units), "levels": levels}


def _fit_levels(units: pd.DataFrame) -> Curve:
    """A level counts once, however many generations or players it has."""
    levels = units.groupby(_LEVEL)[["depth", "score"]].mean().astype(float)
    return fit(levels["depth"], levels["score"])
