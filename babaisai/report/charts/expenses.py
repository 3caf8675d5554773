"""The charts of a score or a horizon against what it took: dollars, and output tokens."""

import math
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from babaisai.errors import UserError
from babaisai.report.charts import style
from babaisai.report.charts.rungs import bound_key, draw_horizon, horizons_upwards
from babaisai.report.charts.style import FLOOR_LINE, WIDE, Chart, Look
from babaisai.report.frames import as_units, worded_ranking
from babaisai.report.labels import by_model, labelled, marked_labels
from babaisai.report.wording import coverage, is_unmetered
from babaisai.scores.horizon import horizons_of
from babaisai.scores.ranks import ranking_of


class Expense(NamedTuple):
    column: str
    title: str
    sign: str
    nothing: str  # the axis label for runs that spent none


EXPENSES = {
    "cost": Expense("cost_per_trial", "cost per trial", "$", "free"),
    "tokens": Expense("output_tokens_per_trial", "output tokens per trial", "", "none"),
}
_OF_HORIZON = ["horizon", "at_most", "low", "high", "floor", "rungs"]
_STRIP = 0.5  # inches, the least that has room for its name


def cost_chart(trials: pd.DataFrame, width: float = WIDE) -> Chart:
    """Each run's overall score against its cost per trial, with one model's efforts joined.

    On knots a panel gives the horizon in pushes, which is all that an adaptive test has.
    """
    return _chart_of(trials, width, "cost", "No run has a cost above zero. Give `eval` a --price.")


def token_chart(trials: pd.DataFrame, width: float = WIDE) -> Chart:
    """Each run's overall score against its output tokens per trial, reasoning included."""
    return _chart_of(trials, width, "tokens", "No run has reported its tokens. Baselines use none.")


def _chart_of(trials: pd.DataFrame, width: float, name: str, error: str) -> Chart:
    trials = labelled(trials)
    horizons = horizons_of(units := as_units(trials))
    ranks = worded_ranking(ranking_of(units, horizons))
    if (rows := spending_rows(trials, ranks, horizons, EXPENSES[name])).empty:
        raise UserError(error)
    return draw_spending(rows, trials, width, EXPENSES[name])


def spending_rows(
    trials: pd.DataFrame, ranks: pd.DataFrame, horizons: pd.DataFrame, expense: Expense
) -> pd.DataFrame:
    """A `panel` for each group of the ranking in which some run `spent` anything.

    A group on knots has a panel of horizons, whose runs have `rungs`.
    """
    runs = by_model(trials).reset_index().merge(ranks)
    runs["spent"] = runs[expense.column].mask(runs["model"].map(is_unmetered), 0)
    fits = horizons[horizons["unit"] == "pushes"][["label", "scale", *_OF_HORIZON]]
    by_horizon = runs.drop(columns=_OF_HORIZON, errors="ignore").astype({"scale": "str"})
    kinds = runs[~runs["adaptive"].astype(bool)].assign(rungs=None), by_horizon.merge(fits)
    groups = [own for kind in kinds for _, own in kind.groupby("group") if (own["spent"] > 0).any()]
    return pd.concat([own.assign(panel=n) for n, own in enumerate(groups)] or [pd.DataFrame()])


def draw_spending(
    rows: pd.DataFrame, trials: pd.DataFrame, width: float, expense: Expense
) -> Chart:
    looks, names = style.looks(trials), marked_labels(trials)
    groups = [own for _, own in rows.groupby("panel")]
    across = min(len(groups), int(width / 3))
    down = math.ceil(len(groups) / across)
    with style.new_chart(down * style.plot_height(width / across), width) as figure:
        panels = figure.subfigures(down, across, squeeze=False).flatten()
        for panel, group in zip(panels, groups, strict=False):
            _draw_group(panel, group, looks, expense, width / across)
        figure.grow(down * max(style.height_of(panel.get_suptitle()) for panel in panels))
        labels = rows["label"].unique()
        keys = [Line2D([], [], label=names[run], **style.point(looks[run])) for run in labels]
        keys += [bound_key()] if rows["rungs"].notna().any() else []
        style.add_legend(figure, [*keys, style.floor_key()])
    return figure


def _draw_group(
    panel: SubFigure, runs: pd.DataFrame, looks: dict[str, Look], expense: Expense, width: float
) -> None:
    """A log scale has no place for zero or for the unknown, so each gets a strip beside it."""
    spent, first, floor = runs["spent"], runs.iloc[0].to_dict(), runs["floor"].max()
    if is_of_horizons := runs["rungs"].notna().any():
        lowest, highest = runs["rungs"].map(min), runs["rungs"].map(max)
        floor = max(floor, lowest.min() / 1.05)  # one that is below the rungs is drawn just below
        runs = runs.assign(score=runs["horizon"].clip(lowest, highest))
    parts = {expense.nothing: runs[spent == 0], "": runs[spent > 0], "unknown": runs[spent.isna()]}
    parts = {name: part for name, part in parts.items() if len(part)}
    widths = [_STRIP if name else width - 0.2 - _STRIP * len(parts) for name in parts]
    strips = panel.subplots(1, len(parts), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, (name, part), room in zip(strips, parts.items(), widths, strict=True):
        if name:
            _draw_runs(axes, part.assign(spent=range(len(part))), looks)
            axes.set(xlim=(-1, len(part)), xticks=[], xlabel=name, facecolor="#f5f5f5")
        else:
            _draw_runs(axes, part, looks)
            axes.set(xscale="log", xlim=(part["spent"].min() / 1.6, part["spent"].max() * 1.6))
            axes.set_xlabel(style.fitted(f"{expense.title} (log scale)", room))
            style.number_ticks(axes.xaxis, sign=expense.sign)
        axes.axhline(floor, **FLOOR_LINE)
        axes.grid(axis="y")
    if is_of_horizons:
        horizons_upwards(strips[0], (lowest.min(), highest.max()), first["scale"])
        first["measure"] = "horizon in pushes"
    else:
        strips[0].set(ylim=(-4, 104), ylabel="score (%),\nwith its 95% interval")
    panel.suptitle(style.fitted(coverage(first), width - 0.1, bold=True), weight="bold")


def _draw_runs(axes: Axes, runs: pd.DataFrame, looks: dict[str, Look]) -> None:
    for _, series in runs[runs["effort"] != ""].groupby("series"):
        if series["effort"].is_unique:
            colour = looks[series["label"].iloc[len(series) // 2]]["color"]
            axes.plot(series["spent"], series["score"], color=colour)
    for run in runs.to_dict("records"):
        look, spent = looks[run["label"]], run["spent"]
        if pd.notna(run["rungs"]):
            draw_horizon(axes, spent, run, look)
        else:
            lows, highs = (run["score"], run["low"]), (run["at_most"], run["high"])
            axes.vlines([spent] * 2, lows, highs, look["color"], alpha=0.5, lw=(5, 1))
            axes.plot(spent, run["score"], **style.point(look))
