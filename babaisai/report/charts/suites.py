"""The chart of a suite's scores, family by family, and the card of one trial."""

import json
import math
import textwrap

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from babaisai.errors import UserError, unknown
from babaisai.report import wording
from babaisai.report.charts import style
from babaisai.report.charts.style import COLUMN, FLOOR_LINE, LINE, WIDE, Chart, Look, fitted
from babaisai.report.frames import scores
from babaisai.report.labels import labelled, marked_labels
from babaisai.report.paper import published_beside
from babaisai.scores.averages import ALL
from babaisai.scores.missing import with_missing
from babaisai.tasks.records import board_of
from babaisai.views import render

_PUBLISHED_HATCHES = ("/////", "\\\\\\\\\\", "xxxx", "....")
_MOST_PANELS = 60  # beyond this, as for a folder of level files, only the whole suite is drawn
# In inches: the room of the scale on the left, and the least for a panel, a bar and a board's tile.
_SCALE, _PANEL, _BAR, _TILE = 0.55, 0.9, 0.115, 0.075
_BARS_HEIGHT = 0.95


def chart(trials: pd.DataFrame, suite: str, width: float = WIDE) -> Chart:
    """The score of each model on each family of a suite, under a sample board if there is room."""
    trials = labelled(trials)
    asked = with_missing(trials)
    groups = asked["suite"].map(wording.suite_group)
    chosen = asked[(groups == suite) | (asked["suite"] == suite)]
    if chosen.empty:
        raise unknown("suite", suite, groups.unique())
    if chosen["mode"].nunique() > 1:
        raise UserError(f"{suite} was run in several modes. Select the trials of one `mode` first.")
    return draw_suite(suite_rows(scores(chosen)), trials, width)


def trial_card(trial: pd.Series, width: float = WIDE) -> Chart:
    """One row of `load_results`: its board, plan and reference, and the checker's reason."""
    is_beside = width > 1.5 * COLUMN
    letters = int(15 * width * (0.64 if is_beside else 1))
    names = ["model", "family", "reference", "plan", "outcome", "reason", "misstep"]
    facts = trial.reindex(names).dropna()
    lines = [f"{name:<11}{fitted(fact, math.inf)}" for name, fact in facts.items()]
    text = "\n".join(textwrap.fill(line, letters, subsequent_indent=" " * 11) for line in lines)
    heights = 1.7, 1.15 * style.height_of(text) + 0.1
    with style.new_chart(max(heights) if is_beside else sum(heights), width) as figure:
        if is_beside:
            picture, words = figure.subplots(1, 2, width_ratios=(1, 2))
        else:
            picture, words = figure.subplots(2, height_ratios=heights)
        _draw_board(picture, trial)
        words.text(0, 0.5, text, va="center", family="monospace", linespacing=1.3)
        words.set_axis_off()
    return figure


def suite_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """A suite's scores and the paper's, each with the number and the `title` of its `panel`."""
    panels = rows[rows["family"] != ALL][["suite", "family"]].drop_duplicates()
    if rows["adaptive"].any():  # its rungs were asked in no order
        panels = panels.sort_values("family", key=lambda names: names.str.rjust(20))
    rotated = panels["suite"].nunique() == len(panels) > 1
    panels["title"] = wording.short_names(list(panels["suite" if rotated else "family"]))
    if panels["suite"].nunique() == 1 and len(panels) > 1 and not rows["adaptive"].any():
        whole = panels[:1].assign(family=ALL, title="whole suite")
        panels = pd.concat([panels, whole]) if len(panels) < _MOST_PANELS else whole
    measure = wording.measure_name(rows["headline"].iloc[0], any(rows["pairs"]))
    bars = pd.concat([rows, published_beside(rows).assign(at_most=lambda paper: paper["mean"])])
    return panels.assign(panel=range(len(panels)), measure=measure).merge(bars)


def draw_suite(rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    labels, names = list(rows["label"].unique()), marked_labels(trials)
    looks = {label: look for label, look in style.looks(trials).items() if label in labels}
    keys: list[Artist] = [Line2D([], [], label=names[n], **style.point(looks[n])) for n in looks]
    for label, hatch in zip(
        [n for n in labels if n not in looks], _PUBLISHED_HATCHES, strict=False
    ):
        looks[label] = {"fc": "white", "ec": "#555555", "hatch": hatch, "lw": 0.6}
        keys.append(Patch(label=label, **looks[label]))
    panels = [own for _, own in rows.groupby("panel")]
    public = trials[~trials["private"]].drop_duplicates(["suite", "family"])
    samples = rows.drop_duplicates("panel")[["suite", "family", "panel"]].merge(public)
    boards = [board_of(text) for text in samples["board"]] if width > 1.5 * COLUMN else []

    least = max(_PANEL, _BAR * len(looks) + 0.2, *(_TILE * (board.width + 2) for board in boards))
    down = math.ceil(len(panels) / max(1, int((width - _SCALE) / least)))
    across = math.ceil(len(panels) / down)
    room = (width - _SCALE) / across - 0.1
    titles = [fitted(own["title"].iloc[0], room) for own in panels]
    longest = max(map(style.width_of, _figures(rows)))
    is_upright = longest + 0.02 < room / (max(len(looks), 3) + 0.4)
    below = max(map(style.height_of, titles)) + (LINE if is_upright else longest) + 0.2
    with style.new_chart(down * (_BARS_HEIGHT + below), width) as figure:
        style.add_legend(figure, [*keys, style.floor_key()])
        shape = max(((board.height + 2) / (board.width + 2) for board in boards), default=0)
        above = min(1.3, shape * room, (style.TALLEST - figure.get_figheight()) / down - 0.1)
        ratios = [above, _BARS_HEIGHT] if above > 0.45 else [_BARS_HEIGHT]
        figure.grow(down * (above + 0.08) * (len(ratios) - 1))
        grid = figure.add_gridspec(len(ratios) * down, across, height_ratios=ratios * down)
        for index, (own, title) in enumerate(zip(panels, titles, strict=True)):
            line, column = divmod(index, across)
            if len(ratios) > 1:
                for _, trial in samples[samples["panel"] == own["panel"].iloc[0]].iterrows():
                    _draw_board(figure.add_subplot(grid[2 * line, column]), trial)
            axes = figure.add_subplot(grid[len(ratios) * (line + 1) - 1, column], xlabel=title)
            _draw_bars(axes, own, looks)
            axes.tick_params(axis="x", rotation=0 if is_upright else 90, labelcolor="#444444")
            axes.tick_params(labelleft=column == 0, length=0)
            if column == 0:
                axes.set_ylabel(fitted(f"{own['measure'].iloc[0]} (%)", _BARS_HEIGHT + 0.05))
    return figure


def _figures(rows: pd.DataFrame) -> list[str]:
    ends = zip(rows["mean"], rows["at_most"], strict=True)
    return [wording.bounds(least, most, "{:.0f}") for least, most in ends]


def _draw_board(axes: Axes, trial: pd.Series) -> None:
    renaming = None if pd.isna(trial["renaming"]) else json.loads(trial["renaming"])
    axes.imshow(render(board_of(trial["board"]), renaming=renaming))
    axes.set_axis_off()


def _draw_bars(axes: Axes, rows: pd.DataFrame, looks: dict[str, Look]) -> None:
    # Our runs keep their places in every panel. The paper has figures for only some.
    labels = [n for n, look in looks.items() if "marker" in look or n in set(rows["label"])]
    bars = rows.set_index("label").reindex(labels).reset_index()
    for place, row in enumerate(bars.to_dict("records")):
        if "hatch" in (look := looks[row["label"]]):
            axes.bar(place, row["mean"], 0.8, **look)
        elif not math.isnan(row["mean"]):
            axes.bar(place, row["mean"], 0.8, fc=look["color"], alpha=0.55)
            if row["at_most"] > row["mean"]:  # an outline for the trials that have no score
                axes.bar(place, row["at_most"], 0.8, fill=False, ec=look["color"], ls=":", lw=0.7)
            axes.plot(place, row["mean"], clip_on=False, **style.point(look))
    axes.vlines(bars.index, bars["low"], bars["high"], style.INK, lw=0.7)
    axes.hlines(bars["floor"], bars.index - 0.5, bars.index + 0.5, **FLOOR_LINE)
    margin = 0.7 + (max(len(looks), 3) - len(labels)) / 2
    axes.set(xlim=(-margin, len(labels) - 1 + margin), ylim=(-6, 104), yticks=(0, 50, 100))
    axes.set_xticks(bars.index, _figures(bars))
    axes.grid(axis="y")
    axes.spines[:].set_visible(False)
