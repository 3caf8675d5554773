"""The figures of a report: scores under sample boards, validity by depth, outcomes, a trial."""

import json
import math
import re
import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from babaisai.errors import UserError, unknown
from babaisai.report.charts.expenses import EXPENSES, spending_chart
from babaisai.report.charts.ladder import horizon_chart
from babaisai.report.charts.style import (
    FLOOR_LINE,
    WIDTH,
    Chart,
    add_legend,
    colours,
    fitted,
    floor_key,
    style,
)
from babaisai.report.layout import one_line
from babaisai.report.paper import published_beside
from babaisai.report.tables.details import sections
from babaisai.report.tables.titles import marked_label, short_names
from babaisai.scores.averages import (
    ALL,
    OUTCOME_COLOURS,
    OUTCOMES,
    marks,
    measure_name,
    outcomes,
    scores,
)
from babaisai.scores.horizon import ladders
from babaisai.scores.labels import by_model, labelled
from babaisai.scores.ranks import ranking
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.records import board_of
from babaisai.views import render

_PUBLISHED_HATCHES = ("/////", "\\\\\\\\\\", "xxxx", "....")
_MOST_PANELS = 60  # beyond this, as for a folder of level files, only the whole suite is drawn
_NAME_LETTERS = 80  # on one line, beside a bar
_TILES_ACROSS, _BARS_ACROSS = 64, 36  # any more could not be read


def chart(trials: pd.DataFrame, suite: str) -> Chart:
    """The score of each model on each family of a suite, under a sample board."""
    trials = labelled(trials)
    groups = trials["suite"].str.split("/").str[0]
    chosen = trials[(groups == suite) | (trials["suite"] == suite)]
    if chosen.empty:
        raise unknown("suite", suite, groups.unique())
    if chosen["mode"].nunique() > 1:
        raise UserError(f"{suite} was run in several modes. Select the trials of one `mode` first.")
    return _suite_chart(suite, scores(chosen), trials)


def depth_chart(trials: pd.DataFrame) -> Chart:
    """The share of valid plans against the number of steps in the reference plan."""
    trials = labelled(trials)
    rows = _depths(scores(trials))
    if rows.empty:
        raise UserError("There are no trials of the depth families. Run --suite frontier.")
    return _depth_chart(rows, trials)


def outcome_chart(trials: pd.DataFrame) -> Chart:
    """How the trials of each model ended, suite by suite."""
    if trials.empty:
        raise UserError("There are no trials to chart.")
    return _outcome_chart(trials, scores(trials))


def _outcome_chart(trials: pd.DataFrame, rows: pd.DataFrame) -> Chart:
    trials = labelled(trials)
    counts = outcomes(trials.assign(suite=trials["suite"].str.split("/").str[0]))
    order, paired = by_model(trials).index, set(rows["suite"][rows["pairs"] > 0])
    totals = rows[rows["family"] == ALL]
    floors = totals.groupby([totals["suite"].str.split("/").str[0], "label"])["floor"].mean()
    shares = 100 * counts.div(counts.sum(axis=1), axis=0)
    suites = [
        (suite, part.iloc[order.get_indexer(part.index.get_level_values("label")).argsort()])
        for suite, part in shares.groupby("suite", sort=False)
    ]
    names = {label: fitted(label, _NAME_LETTERS) for label in order}
    lines = max(name.count("\n") + 1 for name in names.values())
    with style():
        height = (0.08 + 0.14 * lines) * len(shares) + 0.35 * len(suites) + 0.6
        figure = Chart(figsize=(WIDTH, height), layout="constrained")
        sizes = [len(part) for _, part in suites]
        panels = figure.subplots(len(suites), sharex=True, squeeze=False, height_ratios=sizes)
        palette = {kind: OUTCOME_COLOURS.get(kind, "#000000") for kind in shares.columns}
        for (suite, part), axes in zip(suites, panels[:, 0], strict=True):
            starts, places = part.cumsum(axis=1) - part, range(len(part))
            for kind, colour in palette.items():
                axes.barh(places, part[kind], 0.8, starts[kind], color=colour)
            # The floor of twins is a share of pairs, and these bars are of single boards.
            for place, floor in enumerate(() if suite in paired else floors[part.index]):
                axes.plot([floor] * 2, [place - 0.5, place + 0.5], clip_on=False, **FLOOR_LINE)
            axes.set_yticks(places, [names[label] for _, label in part.index], fontsize=8)
            axes.set(xlim=(0, 100), ylim=(len(part) - 0.5, -0.5))
            title = f"{suite}, each board of a pair by itself" if suite in paired else str(suite)
            axes.set_title(fitted(title), loc="left", fontsize=9, fontweight="bold")
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        axes.set_xlabel("share of trials (%)")
        keys = [Patch(color=c, label=OUTCOMES.get(kind, kind)) for kind, c in palette.items()]
        add_legend(figure, [*keys, floor_key()])
    return figure


def trial_card(trial: pd.Series) -> Chart:
    """One row of `load_results`: its board, plan and reference, and the checker's reason."""
    with style():
        figure = Chart(figsize=(WIDTH, 2.4), layout="constrained")
        picture, words = figure.subplots(1, 2, width_ratios=(1, 2))
        _draw_board(picture, trial)
        lines = [
            textwrap.fill(
                f"{name:<11}{one_line(trial[name])[:300]}", 80, subsequent_indent=" " * 11
            )
            for name in ("model", "family", "reference", "plan", "outcome", "reason", "misstep")
            if not pd.isna(trial.get(name))
        ]
        words.text(0, 0.5, "\n".join(lines), va="center", family="monospace", linespacing=1.6)
        words.set_axis_off()
    return figure


def all_charts(
    trials: pd.DataFrame, rows: pd.DataFrame, ranks: pd.DataFrame | None = None
) -> dict[str, Chart]:
    """Each figure of a report, by a name that is safe for a file."""
    charts, ranks = {}, ranking(trials) if ranks is None else ranks
    for name, expense in EXPENSES.items():
        if figure := spending_chart(trials, ranks, expense):
            charts[name] = figure
    charts |= {
        chart_name(suite, mode): _suite_chart(suite, part, trials)
        for suite, mode, part in sections(rows)
    }
    if not (depths := _depths(rows)).empty:
        charts["validity-by-depth"] = _depth_chart(depths, trials)
    if any(ladders(marks(trials))):
        charts["horizon"] = horizon_chart(trials)
    if not trials.empty:
        charts["outcomes"] = _outcome_chart(trials, rows)
    return charts


def chart_name(suite: str, mode: str) -> str:
    name = re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):02x}", suite)
    return f"suite-{name}" if find_mode(mode).follows_paper else f"{mode}-{name}"


def _draw_board(axes: Axes, trial: pd.Series) -> None:
    renaming = None if pd.isna(trial["renaming"]) else json.loads(trial["renaming"])
    axes.imshow(render(board_of(trial["board"]), renaming=renaming))
    axes.set_axis_off()


def _suite_chart(suite: str, rows: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    paper = published_beside(rows)
    tests = rows[rows["family"] != ALL].drop_duplicates(["suite", "family"])
    panels = list(zip(tests["suite"], tests["family"], strict=True))
    rotated = tests["suite"].nunique() == len(panels) > 1
    names = [leaf if rotated else family for leaf, family in panels]
    titles = short_names(names)
    if tests["suite"].nunique() == 1 and len(panels) > 1:
        panels.append((panels[0][0], ALL))
        titles.append("whole suite")
        if len(panels) > _MOST_PANELS:
            panels, titles = panels[-1:], titles[-1:]
    looks: dict[str, dict[str, Any]] = {
        label: {"facecolor": colour}
        for label, colour in colours(trials).items()
        if (rows["label"] == label).any()
    }
    for label, hatch in zip(paper["label"].unique(), _PUBLISHED_HATCHES, strict=False):
        looks[label] = {"facecolor": "white", "edgecolor": "#555555", "hatch": hatch, "lw": 0.6}
    bars = pd.concat([rows, paper])
    public = trials[~trials["private"]].drop_duplicates(["suite", "family"])
    boards = {(row["suite"], row["family"]): row for _, row in public.iterrows()}

    shown = [board_of(boards[panel]["board"]) for panel in panels if panel in boards]
    tiles = max((board.width + 2 for board in shown), default=8)
    shape = max(((board.height + 2) / (board.width + 2) for board in shown), default=0.01)
    most = max(2, min(6, _TILES_ACROSS // tiles, _BARS_ACROSS // len(looks)))
    down = math.ceil(len(panels) / most)
    across = math.ceil(len(panels) / down)
    width = min(WIDTH, max(1.6 + 2.8 * across, 0.8 * len(looks)))
    above = min(2.2, 0.95 * shape * min(3.0, (width - 0.6) / across))
    height, partial = down * (above + 2.1), set(rows["label"][rows["partial"]])
    measure = measure_name(rows["headline"].iloc[0], any(rows["pairs"]))
    with style():
        figure = Chart(figsize=(width, height), layout="constrained")
        grid = figure.add_gridspec(2 * down, across, height_ratios=[above, 1.5] * down)
        for index, (panel, title) in enumerate(zip(panels, titles, strict=True)):
            line, column = divmod(index, across)
            if panel in boards:
                _draw_board(figure.add_subplot(grid[2 * line, column]), boards[panel])
            axes = figure.add_subplot(grid[2 * line + 1, column])
            _draw_bars(
                axes, bars[(bars["suite"] == panel[0]) & (bars["family"] == panel[1])], looks
            )
            letters = int(13 * (width - 0.6) / across)
            axes.set_xlabel(textwrap.fill(one_line(title), letters, break_long_words=False))
            if column == 0:
                axes.set_ylabel(f"{measure} (%)")
            else:
                axes.tick_params(labelleft=False)
        keys = [
            Patch(label=marked_label(label, label in partial), **look)
            for label, look in looks.items()
        ]
        add_legend(figure, [*keys, floor_key()])
    return figure


def _draw_bars(axes: Axes, bars: pd.DataFrame, looks: dict[str, dict[str, Any]]) -> None:
    found = {row["label"]: row for row in bars.to_dict("records")}
    # Our runs keep their places in every panel. The paper has figures for only some.
    labels = [label for label, look in looks.items() if label in found or "hatch" not in look]
    figures = ["–"] * len(labels)
    for place, label in enumerate(labels):
        row = found.get(label)
        if row is None or math.isnan(row["mean"]):
            axes.text(place, 2, "no trials", rotation=90, ha="center", fontsize=7, color="#666666")
            continue
        # A bar starts just below zero, so that a score of 0 still shows whose it is.
        axes.bar(place, row["mean"] + 2, 0.82, bottom=-2, **looks[label])
        axes.plot([place, place], [row["low"], row["high"]], "-_", color="#222222", lw=0.8, ms=4)
        axes.plot([place - 0.5, place + 0.5], [row["floor"]] * 2, **FLOOR_LINE)
        figures[place] = f"{row['mean']:.0f}"
    margin = 0.7 + max(0, max(len(looks), 4) - len(labels)) / 2
    axes.set(xlim=(-margin, len(labels) - 1 + margin), ylim=(-2, 103))
    axes.set_xticks(range(len(labels)), figures, fontsize=8, color="#444444")
    axes.set_yticks(range(0, 101, 25))
    axes.grid(axis="y")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _depths(rows: pd.DataFrame) -> pd.DataFrame:
    depth = rows["family"].astype(str).str.extract(r"^depth-(\d+)$")[0].astype(float)
    return rows.assign(depth=depth).dropna(subset=["depth", "valid"]).sort_values("depth")


def _depth_chart(rows: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    palette = colours(trials)
    lines = [
        (label, suite, line)
        for label in palette
        for suite, line in rows[rows["label"] == label].groupby("suite")
    ]
    with style():
        figure = Chart(figsize=(WIDTH, 4.2), layout="constrained")
        axes = figure.subplots()
        for index, (label, suite, line) in enumerate(lines):
            depth = line["depth"] + 0.3 * ((index + 0.5) / len(lines) - 0.5)  # side by side
            name = label if rows["suite"].nunique() == 1 else f"{label}, {suite}"
            axes.plot(depth, line["valid"], "o-", color=palette[label], markersize=4, label=name)
            axes.vlines(depth, line["valid_low"], line["valid_high"], palette[label], alpha=0.45)
        axes.plot(rows.groupby("depth")["floor"].max(), label="floor", **FLOOR_LINE)
        axes.set(xlabel="steps in the reference plan", ylabel="valid (%)", ylim=(-3, 103))
        axes.set_xticks(rows["depth"].unique())
        axes.grid(axis="y")
        add_legend(figure, axes.lines)
    return figure
