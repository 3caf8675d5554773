"""The charts of one scale, the ladder or a bank of knots: by rung, and the horizon by tokens."""

from functools import lru_cache

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from babaisai.errors import UserError, unknown
from babaisai.evaluation.transports.baselines import SIGHTS
from babaisai.plans.search.wanderer import wander
from babaisai.report.charts import style
from babaisai.report.charts.style import (
    FLOOR_LINE,
    WIDE,
    Chart,
    Draw,
    Look,
    add_legend,
    fitted,
    point,
)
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


def horizon_chart(trials: pd.DataFrame, scale: str | None = None, width: float = WIDE) -> Chart:
    """Wins on each rung, with each model's fitted curve and its horizon.

    `scale` is as in `horizons`. If there are several, the default is the first by name.
    """
    return _chart(draw_wins, trials, scale, width)


def rung_token_chart(trials: pd.DataFrame, scale: str | None = None, width: float = WIDE) -> Chart:
    """The output tokens of a trial on each rung, reasoning included: the median and quartiles."""
    return _chart(draw_tokens, trials, scale, width)


def horizon_token_chart(
    trials: pd.DataFrame, scale: str | None = None, width: float = WIDE
) -> Chart:
    """The numbers of `horizons_by_tokens`. They are not those of a model asked to be brief."""
    return _chart(draw_horizons_by_tokens, trials, scale, width)


def scales_in(units: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The units of each scale, in the order of their names."""
    runs = climbs(units).values()
    scales = pd.concat(runs).groupby("scale") if runs else ()
    return {str(scale): own for scale, own in scales}


def _chart(draw: Draw, trials: pd.DataFrame, scale: str | None, width: float) -> Chart:
    trials = labelled(trials)
    if not (scales := scales_in(as_units(trials))):
        raise UserError("There are no trials on two rungs. Run --suite knots or --suite ladder.")
    if scale is not None and scale not in scales:
        raise unknown("scale", scale, scales)
    if (figure := draw(scales[scale or min(scales)], trials, width)) is None:
        raise UserError(_NO_TOKENS)
    return figure


def draw_wins(units: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    """Each model's curve, over the floor and, on the ladder, the curves of the adversaries."""
    looks, names, runs = style.looks(trials), marked_labels(trials), _runs(units, trials)
    rows = {row["label"]: row for row in horizons_of(units).to_dict("records")}
    sights = list(SIGHTS) if units["scale"].iloc[0] == LADDER else []
    models = {
        label: run
        for label, run in runs.items()
        if run["model"].iloc[0] not in sights or has_gaps(run, "score")
    }
    with style.new_chart(style.plot_height(width), width) as figure:
        axes, keys = figure.subplots(), []
        for (label, run), aside in zip(models.items(), _side_by_side(len(models)), strict=True):
            row, look, colour = rows[label], looks[label], looks[label]["color"]
            name = f"{names[label]}: {horizon_of(row)}"
            if weak := row["weak_kinds"]:
                name += f", or {horizon_of(row['without'])} without {' or '.join(weak)}"
            smooth = np.geomspace(min(row["rungs"]), max(row["rungs"]), 200)
            curve = 100 * row["curve"].at(smooth)
            axes.plot(smooth, curve, color=colour, ls=look["ls"])
            keys.append(Line2D([], [], label=name, **look))
            if has_gaps(run, "score"):
                highest = 100 * curve_of(at_best(run, "score")).at(smooth)
                axes.fill_between(smooth, curve, highest, fc=colour, alpha=0.12)
            if run["adaptive"].any() and count_players(run) > 1:  # each rung had other people
                for _, own in run.groupby("player"):
                    axes.plot(smooth, 100 * curve_of(own).at(smooth), color=colour, alpha=0.2)
                axes.plot(smooth[::40], curve[::40], **point(look))
                continue
            for depth, rung in run.groupby("depth"):
                found, place = estimate_of(rung, "score"), aside * float(str(depth))
                axes.plot(place, found.mean, **point(look))
                axes.vlines(place, found.low, found.high, colour, alpha=0.35, lw=1)
        for marker, name in zip(_MARKERS, sights, strict=False):
            if (levels := _adversary(name, units)).empty:
                continue
            horizon = horizon_text(fit(levels["depth"], levels["score"]).horizon, rungs_of(levels))
            look = {"color": "#777777", "marker": marker, "mew": 0.9, "lw": 0.7, "zorder": 1}
            wins = 100 * levels.groupby("depth")["score"].mean()
            keys += axes.plot(wins, label=f"{name}: {horizon}", **look)
        floors = pd.concat([floors_by_depth(own)["mean"] for _, own in units.groupby("mode")])
        name = f"floor: {highest_floor(rows.values())}"
        keys += axes.plot(100 * floors.groupby("depth").max(), label=name, **FLOOR_LINE)
        measures = [name for name in ("valid", "won") if units[name].notna().any()]
        axes.set_ylabel(f"{' or '.join(measures)} (%)")
        axes.set(ylim=(-3, 103), yticks=range(0, 101, 25))
        _rungs_across(axes, units, width)
        add_legend(figure, keys, "Each run, with its horizon")
    return figure


def draw_tokens(units: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart | None:
    looks, names = style.looks(trials), marked_labels(trials)
    if not (runs := _runs(units[units["scored"] & (units["own_output_tokens"] > 0)], trials)):
        return None
    with style.new_chart(style.plot_height(width), width) as figure:
        axes = figure.subplots()
        for (label, run), aside in zip(runs.items(), _side_by_side(len(runs)), strict=True):
            tokens = run.groupby("depth")["own_output_tokens"].describe()
            places, look = aside * tokens.index, looks[label]
            axes.plot(places, tokens["50%"], label=names[label], **look)
            axes.vlines(places, tokens["25%"], tokens["75%"], look["color"], alpha=0.35, lw=1)
        axes.set(yscale="log", ylabel="output tokens of a trial,\nwon or lost (log scale)")
        axes.set_ylim(axes.dataLim.y0 / 1.6, axes.dataLim.y1 * 1.6)
        style.number_ticks(axes.yaxis)
        _rungs_across(axes, units, width)
        add_legend(figure, axes.lines, "Each run's median, with its quartiles")
    return figure


def draw_horizons_by_tokens(
    units: pd.DataFrame, trials: pd.DataFrame, width: float
) -> Chart | None:
    looks, names, rows = style.looks(trials), marked_labels(trials), horizons_by_tokens_of(units)
    if rows["horizon"].isna().all():
        return None
    with style.new_chart(style.plot_height(width), width) as figure:
        axes, keys = figure.subplots(), []
        for label, run in _runs(rows, trials).items():
            look, known = looks[label], run["horizon"].notna().any()
            for row in run.dropna(subset="horizon").to_dict("records"):
                draw_horizon(axes, row["tokens"], row, look)
            clipped = run["horizon"].clip(*run["rungs"].iloc[0])
            axes.plot(run["tokens"], clipped, color=look["color"], ls=look["ls"])
            name = names[label] + ("" if known else ": too few easy levels")
            keys.append(Line2D([], [], label=name, **look))
        axes.set(xscale="log", xlabel="most output tokens for a win to count (log scale)")
        axes.set_xlim(axes.dataLim.x0 / 1.6, axes.dataLim.x1 * 1.6)
        style.number_ticks(axes.xaxis)
        horizons_upwards(axes, rungs_of(units), units["scale"].iloc[0])
        figure.suptitle(note := fitted(NOT_BRIEF, width - 0.1), color="#444444")
        figure.grow(style.height_of(note))
        add_legend(figure, [*keys, bound_key()])
    return figure


def draw_horizon(axes: Axes, place: float, row: Record, look: Look) -> None:
    """With its interval. One beyond its rungs lies on the last of them, with an arrow."""
    lowest, highest = row["rungs"]
    ends = np.clip([row[end] for end in ("horizon", "at_most", "low", "high")], lowest, highest)
    axes.vlines([place] * 2, ends[::2], ends[1::2], look["color"], alpha=0.5, lw=(5, 1))
    if not lowest <= row["horizon"] <= highest:
        tip = (0, -10 if row["horizon"] < lowest else 10)
        arrow = {"arrowstyle": "<-", "lw": 0.6, "shrinkA": 0, "mutation_scale": 6}
        axes.annotate("", (place, ends[0]), tip, textcoords="offset points", arrowprops=arrow)
    axes.plot(place, ends[0], **point(look))


def horizons_upwards(axes: Axes, rungs: Rungs, scale: str) -> None:
    margin = (rungs[1] / rungs[0]) ** 0.09
    axes.set(yscale="log", ylim=(rungs[0] / margin, rungs[1] * margin))
    axes.set_ylabel(f"horizon in {unit_of(scale)},\nwith its 95% interval")
    ticks = [tick for n in range(9) for tick in (2 << n, 3 << n) if rungs[0] <= tick <= rungs[1]]
    style.number_ticks(axes.yaxis, ticks)
    axes.grid(visible=True, axis="y")


def bound_key() -> Line2D:
    return Line2D([], [], ls="", label="↑ or ↓: beyond the rungs that were asked")


def _runs(rows: pd.DataFrame, trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By label, in the order of the legends."""
    runs = {str(label): own for label, own in rows.groupby("label")}
    return {label: runs[label] for label in style.colours(trials) if label in runs}


def _side_by_side(count: int) -> list[float]:
    """Factors that set apart the points of one rung."""
    spread = min(0.2, 0.05 + 0.012 * count)
    return [1 + spread * ((index + 0.5) / count - 0.5) for index in range(count)]


def _rungs_across(axes: Axes, units: pd.DataFrame, width: float) -> None:
    scale, rungs = units["scale"].iloc[0], np.sort(units["depth"].unique()).astype(int)
    length = f"fewest pushes that win, on {scale_name(scale)}"
    length = "steps in the reference plan" if scale == LADDER else length
    axes.set(xscale="log", xlabel=fitted(length, width - 0.9))
    style.number_ticks(axes.xaxis, list(rungs))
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
