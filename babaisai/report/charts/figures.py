"""All the charts of a report, and those of a suite's scores, of outcomes and of one trial."""

import json
import math
import re
import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from babaisai.errors import UserError, unknown
from babaisai.report import wording
from babaisai.report.charts import rungs, style
from babaisai.report.charts.depths import depth_rows, draw_depths
from babaisai.report.charts.expenses import EXPENSES, spending_chart
from babaisai.report.charts.style import FLOOR_LINE, WIDTH, Chart, fitted
from babaisai.report.frames import outcomes, scores
from babaisai.report.labels import by_model, labelled, marked_labels
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.tables.details import sections
from babaisai.report.wording import OUTCOME_COLOURS, OUTCOMES, one_line, suite_group
from babaisai.scores.averages import ALL
from babaisai.scores.horizon import LADDER
from babaisai.scores.missing import with_missing
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.records import board_of
from babaisai.views import render

_PUBLISHED_HATCHES = ("/////", "\\\\\\\\\\", "xxxx", "....")
_MOST_PANELS = 60  # beyond this, as for a folder of level files, only the whole suite is drawn
_NAME_LETTERS = 80  # on one line, beside a bar
_TILES_ACROSS, _BARS_ACROSS = 64, 36  # the most in one row of panels that can still be read
_OF_SCALE: dict[str, rungs.Draw] = {
    "horizon": rungs.draw_wins,
    "tokens-by-rung": rungs.draw_tokens,
    "horizon-by-tokens": rungs.draw_horizons_by_tokens,
}


def all_charts(summary: Summary) -> dict[str, Chart]:
    """Each figure of a report, by a name that is safe for a file."""
    trials, rows, charts = summary.trials, summary.scores, {}
    for name, expense in EXPENSES.items():
        if figure := spending_chart(trials, summary.ranking, summary.horizons, expense):
            charts[name] = figure
    for suite, mode, part in sections(rows):
        charts[chart_name(suite, mode)] = _suite_chart(part, trials)
    if not (depths := depth_rows(rows)).empty:
        charts["validity-by-depth"] = draw_depths(depths, trials)
    for scale, units in rungs.scales_in(summary.units).items():
        for name, draw in _OF_SCALE.items():
            if (scale != LADDER or name == "horizon") and (figure := draw(units, trials)):
                charts[name + scale_suffix(scale)] = figure
    if not trials.empty:
        charts["outcomes"] = _outcome_chart(rows, trials)
    return charts


def scale_suffix(scale: str) -> str:
    return "" if scale == LADDER else f"-{scale}"


def chart_name(suite: str, mode: str) -> str:
    name = re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):02x}", suite)
    return f"suite-{name}" if find_mode(mode).follows_paper else f"{mode}-{name}"


def chart(trials: pd.DataFrame, suite: str) -> Chart:
    """The score of each model on each family of a suite, under a sample board."""
    trials = labelled(trials)
    asked = with_missing(trials)
    groups = asked["suite"].map(suite_group)
    chosen = asked[(groups == suite) | (asked["suite"] == suite)]
    if chosen.empty:
        raise unknown("suite", suite, groups.unique())
    if chosen["mode"].nunique() > 1:
        raise UserError(f"{suite} was run in several modes. Select the trials of one `mode` first.")
    return _suite_chart(scores(chosen), trials)


def outcome_chart(trials: pd.DataFrame) -> Chart:
    """How the trials of each model ended, suite by suite."""
    if trials.empty:
        raise UserError("There are no trials to chart.")
    return _outcome_chart(scores(trials), labelled(trials))


def trial_card(trial: pd.Series) -> Chart:
    """One row of `load_results`: its board, plan and reference, and the checker's reason."""
    with style.new_chart(2.4) as figure:
        picture, words = figure.subplots(1, 2, width_ratios=(1, 2))
        _draw_board(picture, trial)
        names = ["model", "family", "reference", "plan", "outcome", "reason", "misstep"]
        facts = trial.reindex(names).dropna()
        lines = [f"{name:<11}{one_line(text)[:300]}" for name, text in facts.items()]
        lines = [textwrap.fill(line, 80, subsequent_indent=" " * 11) for line in lines]
        words.text(0, 0.5, "\n".join(lines), va="center", family="monospace", linespacing=1.6)
        words.set_axis_off()
    return figure


def _outcome_chart(rows: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    asked, marked = with_missing(trials), marked_labels(trials)
    counts = outcomes(asked.assign(suite=asked["suite"].map(suite_group)))
    order, paired = by_model(trials).index, set(rows["suite"][rows["pairs"] > 0])
    totals = rows[rows["family"] == ALL]
    floors = totals.groupby([totals["suite"].map(suite_group), "label"])["floor"].mean()
    adaptive = set(rows["suite"][rows["adaptive"]].map(suite_group))
    if "won" in counts:  # their share of wins is no score
        counts.loc[counts.index.isin(adaptive, "suite"), "won"] = 0
    shares = 100 * counts.div(counts.sum(axis=1).clip(1), axis=0)
    suites = [
        (suite, part.iloc[order.get_indexer(part.index.get_level_values("label")).argsort()])
        for suite, part in shares.groupby("suite", sort=False)
    ]
    names = {label: fitted(marked[label], _NAME_LETTERS) for label in order}
    lines = max(name.count("\n") + 1 for name in names.values())
    with style.new_chart((0.08 + 0.14 * lines) * len(shares) + 0.35 * len(suites) + 0.6) as figure:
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
            title += ", only the trials that were not won" * (suite in adaptive)
            axes.set_title(fitted(title), loc="left", fontsize=9, fontweight="bold")
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        axes.set_xlabel("share of trials (%)")
        keys = [Patch(color=c, label=OUTCOMES.get(kind, kind)) for kind, c in palette.items()]
        style.add_legend(figure, [*keys, style.floor_key()])
    return figure


def _draw_board(axes: Axes, trial: pd.Series) -> None:
    renaming = None if pd.isna(trial["renaming"]) else json.loads(trial["renaming"])
    axes.imshow(render(board_of(trial["board"]), renaming=renaming))
    axes.set_axis_off()


def _suite_chart(rows: pd.DataFrame, trials: pd.DataFrame) -> Chart:
    paper = published_beside(rows)
    tests = rows[rows["family"] != ALL].drop_duplicates(["suite", "family"])
    panels = list(zip(tests["suite"], tests["family"], strict=True))
    rotated = tests["suite"].nunique() == len(panels) > 1
    names = [leaf if rotated else family for leaf, family in panels]
    titles = wording.short_names(names)
    if tests["suite"].nunique() == 1 and len(panels) > 1 and not rows["adaptive"].any():
        panels.append((panels[0][0], ALL))
        titles.append("whole suite")
        if len(panels) > _MOST_PANELS:
            panels, titles = panels[-1:], titles[-1:]
    looks: dict[str, dict[str, Any]] = {
        label: {"facecolor": colour}
        for label, colour in style.colours(trials).items()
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
    height, marked = down * (above + 2.1), marked_labels(trials)
    measure = wording.measure_name(rows["headline"].iloc[0], any(rows["pairs"]))
    with style.new_chart(height, width) as figure:
        grid = figure.add_gridspec(2 * down, across, height_ratios=[above, 1.5] * down)
        for index, (panel, title) in enumerate(zip(panels, titles, strict=True)):
            line, column = divmod(index, across)
            if panel in boards:
                _draw_board(figure.add_subplot(grid[2 * line, column]), boards[panel])
            axes = figure.add_subplot(grid[2 * line + 1, column])
            own = bars[(bars["suite"] == panel[0]) & (bars["family"] == panel[1])]
            _draw_bars(axes, own, looks)
            letters = int(13 * (width - 0.6) / across)
            axes.set_xlabel(textwrap.fill(one_line(title), letters, break_long_words=False))
            if column == 0:
                axes.set_ylabel(f"{measure} (%)")
            else:
                axes.tick_params(labelleft=False)
        keys = [Patch(label=marked.get(run, run), **looks[run]) for run in looks]
        style.add_legend(figure, [*keys, style.floor_key()])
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
        figures[place] = f"{row['mean']:.0f}"
        if (open_share := row["at_most"] - row["mean"]) > 0:
            axes.bar(place, open_share, 0.82, bottom=row["mean"], alpha=0.25, **looks[label])
            figures[place] += f"\nto\n{row['at_most']:.0f}"
        axes.plot([place, place], [row["low"], row["high"]], "-_", color="#222222", lw=0.8, ms=4)
        axes.plot([place - 0.5, place + 0.5], [row["floor"]] * 2, **FLOOR_LINE)
    margin = 0.7 + max(0, max(len(looks), 4) - len(labels)) / 2
    axes.set(xlim=(-margin, len(labels) - 1 + margin), ylim=(-2, 103))
    axes.set_xticks(range(len(labels)), figures, fontsize=8, color="#444444")
    axes.set_yticks(range(0, 101, 25))
    axes.grid(axis="y")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
