"""The chart of validity against the steps of a level, for the depth families."""

import pandas as pd

from babaisai.errors import UserError
from babaisai.report.charts import style
from babaisai.report.charts.style import FLOOR_LINE, WIDE, Chart
from babaisai.report.frames import floors_by, scores
from babaisai.report.labels import labelled, marked_labels


def depth_chart(trials: pd.DataFrame, width: float = WIDE) -> Chart:
    """The share of valid plans against the number of steps in the reference plan."""
    if (rows := depth_rows(scores(trials))).empty:
        raise UserError("There are no trials of the depth families. Run --suite frontier.")
    return draw_depths(rows, labelled(trials), width)


def depth_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The scores of the depth families, each with its `depth`."""
    depth = rows["family"].astype(str).str.extract(r"^depth-(\d+)$")[0].astype(float)
    return rows.assign(depth=depth).dropna(subset=["depth", "valid"]).sort_values("depth")


def draw_depths(rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    palette, names, lines = style.colours(trials), marked_labels(trials), {}
    for label, colour in palette.items():
        for suite, line in rows[rows["label"] == label].groupby("suite"):
            name = names[label] + ("" if rows["suite"].nunique() == 1 else f", {suite}")
            lines[name] = line.assign(colour=colour)
    looks = style.marked({name: line["colour"].iloc[0] for name, line in lines.items()})
    with style.new_chart(style.plot_height(width), width) as figure:
        axes = figure.subplots()
        for index, (name, line) in enumerate(lines.items()):
            look = looks[name]
            depth = line["depth"] + 0.5 * ((index + 0.5) / len(lines) - 0.5)  # side by side
            axes.plot(depth, line["valid"], label=name, **look)
            axes.vlines(depth, line["valid_low"], line["valid_high"], look["color"], alpha=0.45)
        axes.plot(floors_by(rows, "depth"), label="floor", **FLOOR_LINE)
        axes.set(xlabel="steps in the reference plan", ylabel="valid (%)", ylim=(-3, 103))
        style.number_ticks(axes.xaxis, list(rows["depth"].unique()))
        axes.grid(axis="y")
        style.add_legend(figure, axes.lines)
    return figure
