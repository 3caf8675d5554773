"""The charts of validity against the steps of a level: the ladder, and the depth families."""

from functools import lru_cache

import numpy as np
import pandas as pd

from babaisai.errors import UserError
from babaisai.evaluation.transports.baselines import SIGHTS
from babaisai.plans.search.wanderer import wander
from babaisai.report.charts.style import FLOOR_LINE, Chart, add_legend, colours, new_chart
from babaisai.report.frames import as_units, floors_by, scores
from babaisai.report.labels import labelled, marked_labels
from babaisai.report.wording import horizon_of
from babaisai.scores.horizon import curve_of, floors_by_depth, horizons_of, ladders
from babaisai.scores.units import at_best, estimate_of, has_gaps
from babaisai.tasks.records import board_of

_MOST_PLAYED = 100  # levels of each rung, by an adversary that has no run of its own
_MARKERS = "x+"


def horizon_chart(trials: pd.DataFrame) -> Chart:
    """Validity on each rung of the ladder, with each model's fitted curve and its horizon."""
    trials = labelled(trials)
    units = as_units(trials)
    if not (runs := ladders(units)):
        raise UserError("There are no trials on two rungs of the ladder. Run --suite ladder.")
    return draw_horizons(runs, horizons_of(units), trials)


def depth_chart(trials: pd.DataFrame) -> Chart:
    """The share of valid plans against the number of steps in the reference plan."""
    if (rows := depth_rows(scores(trials))).empty:
        raise UserError("There are no trials of the depth families. Run --suite frontier.")
    return draw_depths(rows, labelled(trials))


def depth_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The scores of the depth families, each with its `depth`."""
    depth = rows["family"].astype(str).str.extract(r"^depth-(\d+)$")[0].astype(float)
    return rows.assign(depth=depth).dropna(subset=["depth", "valid"]).sort_values("depth")


def draw_depths(rows: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    palette, names = colours(trials), marked_labels(trials)
    lines = [
        (label, suite, line)
        for label in palette
        for suite, line in rows[rows["label"] == label].groupby("suite")
    ]
    with new_chart(4.2) as figure:
        axes = figure.subplots()
        for index, (label, suite, line) in enumerate(lines):
            depth = line["depth"] + 0.3 * ((index + 0.5) / len(lines) - 0.5)  # side by side
            name = names[label] + ("" if rows["suite"].nunique() == 1 else f", {suite}")
            axes.plot(depth, line["valid"], "o-", color=palette[label], markersize=4, label=name)
            axes.vlines(depth, line["valid_low"], line["valid_high"], palette[label], alpha=0.45)
        axes.plot(floors_by(rows, "depth"), label="floor", **FLOOR_LINE)
        axes.set(xlabel="steps in the reference plan", ylabel="valid (%)", ylim=(-3, 103))
        axes.set_xticks(rows["depth"].unique())
        axes.grid(axis="y")
        add_legend(figure, axes.lines)
    return figure


def draw_horizons(
    runs: dict[str, pd.DataFrame], horizons: pd.DataFrame, trials: pd.DataFrame
) -> Chart:
    """Each model's curve, over those of the adversaries and the floor."""
    everything, palette = pd.concat(runs.values()), colours(trials)
    names, rows = marked_labels(trials), {row["label"]: row for row in horizons.to_dict("records")}
    depths = np.sort(everything["depth"].unique()).astype(int)
    smooth = np.geomspace(depths[0], depths[-1], 200)
    adversaries = set(everything["label"][everything["model"].isin(SIGHTS)])
    adversaries -= {label for label in adversaries if has_gaps(runs[label], "score")}
    models = {label: runs[label] for label in palette if label in runs.keys() - adversaries}
    spread = min(0.2, 0.05 + 0.012 * len(models))  # of the points of one rung, side by side
    with new_chart(4.4) as figure:
        axes = figure.subplots()
        for index, (label, run) in enumerate(models.items()):
            curve, colour = curve_of(run), palette[label]
            name = f"{names[label]}: {horizon_of(rows[label])}"
            if weak := rows[label]["weak_kinds"]:
                name += f", or {horizon_of(rows[label]['without'])} without {' or '.join(weak)}"
            axes.plot(smooth, 100 * curve.at(smooth), color=colour, label=name)
            if has_gaps(run, "score"):
                highest = 100 * curve_of(at_best(run, "score")).at(smooth)
                axes.fill_between(smooth, 100 * curve.at(smooth), highest, fc=colour, alpha=0.12)
            aside = 1 + spread * ((index + 0.5) / len(models) - 0.5)
            for depth, rung in run.groupby("depth"):
                found, place = estimate_of(rung, "score"), aside * float(str(depth))
                axes.plot(place, found.mean, "o", color=colour, markersize=4)
                axes.vlines(place, found.low, found.high, colour, alpha=0.35, lw=1)
        for marker, name in zip(_MARKERS, SIGHTS, strict=True):
            wins = _adversary(name, everything)
            look = {"color": "#777777", "marker": marker, "linewidth": 0.9, "zorder": 1}
            axes.plot(wins.index, 100 * wins, label=name, **look)  # type: ignore[arg-type]
        axes.plot(floors_by_depth(everything), label="floor", **FLOOR_LINE)
        axes.set(xscale="log", xlabel="steps in the reference plan", ylim=(-3, 103))
        axes.set_ylabel("valid (%)" if everything["valid"].notna().any() else "won (%)")
        axes.set_xticks(depths, list(map(str, depths)))
        axes.set_yticks(range(0, 101, 25))
        axes.minorticks_off()
        axes.grid(axis="y")
        keys = [line for line in axes.lines if line.get_linestyle() != "None"]
        add_legend(figure, keys, "Each run, with its horizon")
    return figure


def _adversary(name: str, units: pd.DataFrame) -> pd.Series:
    """Its share of wins by depth: from its own run if there is one, or else played out here."""
    played = units[(units["model"] == name) & units["scored"]]
    if played.empty:
        played = units.dropna(subset="board").drop_duplicates("board")
        played = played.groupby("depth").head(_MOST_PLAYED)
        played = played.assign(score=[_wins(board, SIGHTS[name]) for board in played["board"]])
    return played.groupby("depth")["score"].mean().astype(float)


@lru_cache(maxsize=4096)
def _wins(text: str, sight: int) -> bool:
    board = board_of(text)
    return board.play(wander(board, sight)[1]).won
