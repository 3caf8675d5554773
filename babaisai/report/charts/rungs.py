"""The charts of one scale, the ladder or a bank of knots: by rung, and the horizon by tokens."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from babaisai.errors import UserError, unknown
from babaisai.evaluation.transports.baselines import SIGHTS
from babaisai.plans.search.wanderer import wander
from babaisai.report.charts import style
from babaisai.report.charts.style import FLOOR_LINE, Chart, add_legend, colours, new_chart
from babaisai.report.frames import as_units
from babaisai.report.labels import labelled, marked_labels
from babaisai.report.wording import NOT_BRIEF, highest_floor, horizon_of, horizon_text, scale_name
from babaisai.scores.averages import Record
from babaisai.scores.curve import fit
from babaisai.scores.horizon import (
    LADDER,
    Rungs,
    climbs,
    curve_of,
    floors_by_depth,
    horizons_by_tokens_of,
    horizons_of,
    rungs_of,
    unit_of,
)
from babaisai.scores.units import at_best, count_players, estimate_of, has_gaps
from babaisai.tasks.records import board_of

_MOST_PLAYED = 100  # levels of each rung, by an adversary that has no run of its own
_MARKERS = "x+"
_NO_TOKENS = "No run has reported the tokens of enough wins. Baselines use none."

# From the units of one scale and the labelled trials; None if there is nothing to draw.
Draw = Callable[[pd.DataFrame, pd.DataFrame], Chart | None]


def horizon_chart(trials: pd.DataFrame, scale: str | None = None) -> Chart:
    """Wins on each rung, with each model's fitted curve and its horizon.

    `scale` is as in `horizons`. If there are several, the default is the first by name.
    """
    return _chart(draw_wins, trials, scale)


def rung_token_chart(trials: pd.DataFrame, scale: str | None = None) -> Chart:
    """The output tokens of a trial on each rung, reasoning included: the median and quartiles."""
    return _chart(draw_tokens, trials, scale)


def horizon_token_chart(trials: pd.DataFrame, scale: str | None = None) -> Chart:
    """The numbers of `horizons_by_tokens`. They are not those of a model asked to be brief."""
    return _chart(draw_horizons_by_tokens, trials, scale)


def scales_in(units: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The units of each scale, in the order of their names."""
    runs = climbs(units).values()
    scales = pd.concat(runs).groupby("scale") if runs else ()
    return {str(scale): own for scale, own in scales}


def _chart(draw: Draw, trials: pd.DataFrame, scale: str | None) -> Chart:
    trials = labelled(trials)
    if not (scales := scales_in(as_units(trials))):
        raise UserError("There are no trials on two rungs. Run --suite knots or --suite ladder.")
    if scale is not None and scale not in scales:
        raise unknown("scale", scale, scales)
    if (figure := draw(scales[scale or min(scales)], trials)) is None:
        raise UserError(_NO_TOKENS)
    return figure


def draw_wins(units: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    """Each model's curve, over the floor and, on the ladder, the curves of the adversaries."""
    palette, names, runs = colours(trials), marked_labels(trials), _runs(units, trials)
    rows = {row["label"]: row for row in horizons_of(units).to_dict("records")}
    sights = list(SIGHTS) if units["scale"].iloc[0] == LADDER else []
    models = {
        label: run
        for label, run in runs.items()
        if run["model"].iloc[0] not in sights or has_gaps(run, "score")
    }
    with new_chart(4.4) as figure:
        axes = figure.subplots()
        for (label, run), aside in zip(models.items(), _side_by_side(len(models)), strict=True):
            row, colour = rows[label], palette[label]
            name = f"{names[label]}: {horizon_of(row)}"
            if weak := row["weak_kinds"]:
                name += f", or {horizon_of(row['without'])} without {' or '.join(weak)}"
            smooth = np.geomspace(min(row["rungs"]), max(row["rungs"]), 200)
            fitted = 100 * row["curve"].at(smooth)
            axes.plot(smooth, fitted, color=colour, label=name)
            if has_gaps(run, "score"):
                highest = 100 * curve_of(at_best(run, "score")).at(smooth)
                axes.fill_between(smooth, fitted, highest, fc=colour, alpha=0.12)
            if run["adaptive"].any() and count_players(run) > 1:  # each rung had other people
                for _, own in run.groupby("player"):
                    axes.plot(smooth, 100 * curve_of(own).at(smooth), color=colour, alpha=0.2)
                continue
            for depth, rung in run.groupby("depth"):
                found, place = estimate_of(rung, "score"), aside * float(str(depth))
                axes.plot(place, found.mean, "o", color=colour, markersize=4)
                axes.vlines(place, found.low, found.high, colour, alpha=0.35, lw=1)
        for marker, name in zip(_MARKERS, sights, strict=False):
            if (levels := _adversary(name, units)).empty:
                continue
            horizon = horizon_text(fit(levels["depth"], levels["score"]).horizon, rungs_of(levels))
            look: dict[str, Any] = {"color": "#777777", "marker": marker, "lw": 0.9, "zorder": 1}
            wins = 100 * levels.groupby("depth")["score"].mean()
            axes.plot(wins, label=f"{name}: {horizon}", **look)
        floors = pd.concat([floors_by_depth(own)["mean"] for _, own in units.groupby("mode")])
        name = f"floor: {highest_floor(rows.values())}"
        axes.plot(100 * floors.groupby("depth").max(), label=name, **FLOOR_LINE)
        axes.set_ylabel("valid (%)" if units["valid"].notna().any() else "won (%)")
        axes.set(ylim=(-3, 103), yticks=range(0, 101, 25))
        _rungs_across(axes, units)
        keys = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
        add_legend(figure, keys, "Each run, with its horizon")
    return figure


def draw_tokens(units: pd.DataFrame, trials: pd.DataFrame) -> Chart | None:
    palette, names = colours(trials), marked_labels(trials)
    if not (runs := _runs(units[units["scored"] & (units["own_output_tokens"] > 0)], trials)):
        return None
    with new_chart(4.2) as figure:
        axes = figure.subplots()
        for (label, run), aside in zip(runs.items(), _side_by_side(len(runs)), strict=True):
            tokens = run.groupby("depth")["own_output_tokens"].describe()
            places, colour = aside * tokens.index, palette[label]
            axes.plot(places, tokens["50%"], "o-", color=colour, markersize=4, label=names[label])
            axes.vlines(places, tokens["25%"], tokens["75%"], colour, alpha=0.35, lw=1)
        axes.set(yscale="log", ylabel="output tokens of a trial, won or lost (log scale)")
        style.number_ticks(axes.yaxis)
        _rungs_across(axes, units)
        add_legend(figure, axes.lines, "Each run's median, with its quartiles")
    return figure


def draw_horizons_by_tokens(units: pd.DataFrame, trials: pd.DataFrame) -> Chart | None:
    palette, names, rows = colours(trials), marked_labels(trials), horizons_by_tokens_of(units)
    if rows["horizon"].isna().all():
        return None
    with new_chart(4.6) as figure:
        axes, keys = figure.subplots(), []
        for label, run in _runs(rows, trials).items():
            colour, known = palette[label], run["horizon"].notna().any()
            for row in run.dropna(subset="horizon").to_dict("records"):
                draw_horizon(axes, row["tokens"], row, colour)
            axes.plot(run["tokens"], run["horizon"].clip(*run["rungs"].iloc[0]), color=colour)
            name = names[label] + ("" if known else ": too few easy levels")
            keys.append(Line2D([], [], color=colour, marker="o", markersize=4, label=name))
        axes.set(xscale="log", xlabel="most output tokens for a win to count (log scale)")
        style.number_ticks(axes.xaxis)
        horizons_upwards(axes, rungs_of(units), units["scale"].iloc[0])
        axes.set_title(style.fitted(NOT_BRIEF, 150), fontsize=8, loc="left", color="#444444")
        add_legend(figure, [*keys, bound_key()])
    return figure


def draw_horizon(axes: Axes, place: float, row: Record, colour: str, marker: str = "o") -> None:
    """With its interval. One beyond its rungs is a hollow triangle on the last of them."""
    lowest, highest = row["rungs"]
    ends = np.clip([row[end] for end in ("horizon", "at_most", "low", "high")], lowest, highest)
    bound = "v" if row["horizon"] < lowest else "^" if row["horizon"] > highest else ""
    axes.vlines(place, ends[2], ends[3], colour, alpha=0.5, lw=1)
    axes.vlines(place, ends[0], ends[1], colour, alpha=0.5, lw=5)
    fill = "white" if bound else colour
    axes.plot(place, ends[0], bound or marker, color=colour, mfc=fill, markersize=6, zorder=3)


def horizons_upwards(axes: Axes, rungs: Rungs, scale: str) -> None:
    axes.set(yscale="log", ylim=(rungs[0] / 1.15, rungs[1] * 1.15))
    axes.set_ylabel(f"horizon in {unit_of(scale)}, with its 95% interval")
    ticks = [tick for n in range(9) for tick in (2 << n, 3 << n) if rungs[0] <= tick <= rungs[1]]
    axes.set_yticks(ticks, list(map(str, ticks)))
    axes.set_yticks([], minor=True)
    axes.grid(visible=True, axis="y")


def bound_key() -> Line2D:
    name = "a bound: the horizon is beyond the rungs that were asked"
    return Line2D([], [], color="#444444", marker="^", mfc="white", ls="", label=name)


def _runs(rows: pd.DataFrame, trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By label, in the order of the legends."""
    runs = {str(label): own for label, own in rows.groupby("label")}
    return {label: runs[label] for label in colours(trials) if label in runs}


def _side_by_side(count: int) -> list[float]:
    """Factors that set apart the points of one rung."""
    spread = min(0.2, 0.05 + 0.012 * count)
    return [1 + spread * ((index + 0.5) / count - 0.5) for index in range(count)]


def _rungs_across(axes: Axes, units: pd.DataFrame) -> None:
    scale, rungs = units["scale"].iloc[0], np.sort(units["depth"].unique()).astype(int)
    length = f"fewest pushes that win, on {scale_name(scale)}"
    axes.set(xscale="log", xlabel="steps in the reference plan" if scale == LADDER else length)
    axes.set_xticks(rungs, list(map(str, rungs)))
    axes.set_xticks([], minor=True)
    axes.grid(axis="y")


def _adversary(name: str, units: pd.DataFrame) -> pd.DataFrame:
    """Its `depth` and `score` by level: from its own run if there is one, or else played here."""
    played = units[(units["model"] == name) & units["scored"]]
    if played.empty:
        played = units.dropna(subset="board").drop_duplicates("board")
        played = played.groupby("depth").head(_MOST_PLAYED)
        played = played.assign(score=[_wins(board, SIGHTS[name]) for board in played["board"]])
    return played.groupby("distinct")[["depth", "score"]].mean().astype(float)


@lru_cache(maxsize=4096)
def _wins(text: str, sight: int) -> bool:
    board = board_of(text)
    return board.play(wander(board, sight)[1]).won
