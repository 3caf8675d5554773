"""The chart of validity against the steps of a level, for the depth families."""

import pandas as pd

from babaisai.errors import UserError
from babaisai.report.charts.style import FLOOR_LINE, Chart, add_legend, colours, new_chart
from babaisai.report.frames import floors_by, scores
from babaisai.report.labels import labelled, marked_labels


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
