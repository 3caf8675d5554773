"""The horizon: the steps at which a model's plans on the ladder are valid half the time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from babaisai.scores.averages import marks, people_in
from babaisai.scores.curves import Curve, fit
from babaisai.scores.floors import floor_of
from babaisai.scores.labels import labelled

_COLUMNS = ("label", "horizon", "low", "high", "shown", "shown_interval", "floor", "shown_floor")


def horizons(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each model with trials on two rungs or more: its horizon, with a 95% interval.

    A number beyond the rungs is an extrapolation, and may be 0 or infinite. The `shown` columns
    say "below 2" or "above 16" there. `floor` is the horizon of blind guesses on those levels.
    """
    return horizons_of(marks(labelled(trials)))


def horizons_of(marked: pd.DataFrame) -> pd.DataFrame:
    rows = [_row(label, levels) for label, levels in ladders(marked)]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "levels"])


def ladders(marked: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Of trials from `marks`, each model's that lie on a ladder. Their `score` is valid, or won."""
    on_ladder = marked["family"].str.fullmatch(r"ladder-\d+")
    if "choices" in marked:
        on_ladder |= marked["choices"].notna()
    scored = marked[on_ladder].assign(score=lambda t: t["valid"].fillna(t["won"].astype(float)))
    for label, own in scored.dropna(subset=["score", "depth"]).groupby("label", sort=False):
        if own["depth"].nunique() > 1:
            yield str(label), own


def curve_of(trials: pd.DataFrame) -> Curve:
    """Over people, the jackknife adds how much the horizon depends on who took part."""
    curve = _fit(trials)
    if people_in(trials) < 2:
        return curve
    people = trials["participant"]
    return curve.widened([_fit(trials[people != each]) for each in people.unique()])


def _fit(trials: pd.DataFrame) -> Curve:
    """A level counts once, however many generations or people it has."""
    levels = trials.groupby(["family", "seed", "level"])[["depth", "score"]].mean().astype(float)
    return fit(levels["depth"], levels["score"])


def floors_by_depth(trials: pd.DataFrame) -> pd.Series:
    by_depth = trials.groupby("depth")
    return pd.Series({depth: floor_of(rung, "valid").score for depth, rung in by_depth})


def blind_horizon(trials: pd.DataFrame) -> float:
    """Of a player who scores the floor on every rung."""
    return _fit(trials.assign(score=trials["depth"].map(floors_by_depth(trials) / 100))).horizon


def show(horizon: float, depths: pd.Series) -> str:
    if horizon < depths.min():
        return f"below {depths.min()}"
    return f"above {depths.max()}" if horizon > depths.max() else f"{horizon:.1f}"


def _row(label: str, trials: pd.DataFrame) -> list[Any]:
    curve, depths = curve_of(trials), trials["depth"]
    low, high = curve.interval
    # Rounded outwards. The ends themselves are ruled out, so one on a last rung lies beyond it.
    outwards = np.floor(10 * low) / 10 + 1e-9, np.ceil(10 * high) / 10 - 1e-9
    ends = dict.fromkeys(show(end, depths) for end in outwards)
    floor = blind_horizon(trials)
    shown = show(curve.horizon, depths), " to ".join(ends)
    levels = len(trials.drop_duplicates(["family", "seed", "level"]))
    return [label, curve.horizon, low, high, *shown, floor, show(floor, depths), levels]
