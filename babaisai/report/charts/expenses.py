"""The charts of a score or a horizon against what it took: dollars, and output tokens."""

from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from babaisai.errors import UserError
from babaisai.report.charts import style
from babaisai.report.charts.rungs import bound_key, draw_horizon, horizons_upwards
from babaisai.report.charts.style import FLOOR_LINE, Chart, fitted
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
_MARKERS = "osD^vP<X>"


def cost_chart(trials: pd.DataFrame) -> Chart:
    """Each run's overall score against its cost per trial, with one model's efforts joined.

    On knots a panel gives the horizon in pushes, which is all that an adaptive test has.
    """
    return _chart_of(trials, "cost", "No run has a cost above zero. Give `eval` a --price.")


def token_chart(trials: pd.DataFrame) -> Chart:
    """Each run's overall score against its output tokens per trial, reasoning included."""
    return _chart_of(trials, "tokens", "No run has reported its tokens. Baselines use none.")


def _chart_of(trials: pd.DataFrame, name: str, error: str) -> Chart:
    trials = labelled(trials)
    horizons = horizons_of(units := as_units(trials))
    ranks = worded_ranking(ranking_of(units, horizons))
    if (figure := spending_chart(trials, ranks, horizons, EXPENSES[name])) is None:
        raise UserError(error)
    return figure


def spending_chart(
    trials: pd.DataFrame, ranks: pd.DataFrame, horizons: pd.DataFrame, expense: Expense
) -> Chart | None:
    """A panel for each group of the ranking in which some run spent anything.

    A group on knots has a panel of horizons, whose runs have `rungs`.
    """
    models = by_model(trials)
    runs = models.join(ranks.set_index("label"))
    markers = {name: _MARKERS[i % len(_MARKERS)] for i, name in enumerate(runs["name"].unique())}
    runs = runs.assign(
        spent=runs[expense.column].mask(runs["model"].map(is_unmetered), 0),
        colour=runs.index.map(style.colours(trials)),
        marker=runs["name"].map(markers),
    )
    fits = horizons[horizons["unit"] == "pushes"][["label", "scale", *_OF_HORIZON]]
    by_horizon = runs.drop(columns=_OF_HORIZON, errors="ignore").astype({"scale": "str"})
    by_horizon = by_horizon.reset_index().merge(fits).set_index("label")
    kinds = runs[~runs["adaptive"].astype(bool)], by_horizon
    groups = [own for kind in kinds for _, own in kind.groupby("group") if (own["spent"] > 0).any()]
    if not groups:
        return None
    with style.new_chart(4.6 * len(groups)) as figure:
        panels = figure.subfigures(len(groups), squeeze=False)[:, 0]
        for panel, group in zip(panels, groups, strict=True):
            _draw_group(panel, group, expense)
        keys, names = [], marked_labels(trials)
        for label, run in pd.concat(groups).groupby("label", sort=False).head(1).iterrows():
            name, marker = names[str(label)], run["marker"]
            keys.append(Line2D([], [], color=run["colour"], marker=marker, ls="", label=name))
        keys += [bound_key()] if "rungs" in groups[-1] else []
        style.add_legend(figure, [*keys, style.floor_key()])
    return figure


def _draw_group(panel: SubFigure, runs: pd.DataFrame, expense: Expense) -> None:
    """A log scale has no place for zero or for the unknown, so each gets a strip beside it."""
    spent, first, floor = runs["spent"], runs.iloc[0].to_dict(), runs["floor"].max()
    if "rungs" in runs:
        rungs = min(runs["rungs"].map(min)), max(runs["rungs"].map(max))
        floor = max(floor, rungs[0] / 1.1)  # one that is below the rungs is drawn just below
        runs = runs.assign(
            score=runs["horizon"].clip(runs["rungs"].map(min), runs["rungs"].map(max))
        )
    parts = {expense.nothing: runs[spent == 0], "": runs[spent > 0], "unknown": runs[spent.isna()]}
    parts = {name: part for name, part in parts.items() if len(part)}
    widths = [min(6, 1 + 0.4 * len(part)) if name else 14 for name, part in parts.items()]
    strips = panel.subplots(1, len(parts), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, (name, part) in zip(strips, parts.items(), strict=True):
        if name:
            _draw_runs(axes, part.assign(spent=range(len(part))), named=False)
            axes.set(xlim=(-1, len(part)), xticks=[], xlabel=name, facecolor="#f5f5f5")
        else:
            _draw_runs(axes, part, named=True)
            low, high = part["spent"].min() / 1.6, part["spent"].max() * 1.9
            axes.set(xscale="log", xlim=(low, high), xlabel=f"{expense.title} (log scale)")
            style.number_ticks(axes.xaxis, expense.sign)
        axes.axhline(floor, **FLOOR_LINE)
        axes.grid(axis="y")
    if "rungs" in runs:
        horizons_upwards(strips[0], rungs, first["scale"])
        first["measure"] = "horizon in pushes"
    else:
        strips[0].set(ylim=(-3, 106), ylabel="score (%), with its 95% interval")
    panel.suptitle(fitted(coverage(first), 110), fontsize=9, fontweight="bold")


def _draw_runs(axes: Axes, runs: pd.DataFrame, named: bool) -> None:
    for _, series in runs[runs["effort"] != ""].groupby("series"):
        if series["effort"].is_unique:
            colour = series["colour"].iloc[len(series) // 2]
            axes.plot(series["spent"], series["score"], color=colour, lw=1.2)
    for run in runs.to_dict("records"):
        place = run["spent"], run["score"]
        if "rungs" in run:
            draw_horizon(axes, run["spent"], run, run["colour"], run["marker"])
        else:
            axes.vlines(run["spent"], run["low"], run["high"], run["colour"], alpha=0.5, lw=1)
            axes.vlines(run["spent"], run["score"], run["at_most"], run["colour"], alpha=0.5, lw=5)
            axes.plot(*place, run["marker"], color=run["colour"], markersize=6, zorder=3)
        if named and run["effort"]:
            axes.annotate(fitted(run["effort"]), place, (5, -9), textcoords="offset points", size=7)
