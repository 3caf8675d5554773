"""All the charts of a report: whole for the page, and as files that fit a paper."""

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from babaisai.report.charts import rungs
from babaisai.report.charts.causes import draw_failures
from babaisai.report.charts.depths import depth_rows, draw_depths
from babaisai.report.charts.effects import draw_effects, effect_panels
from babaisai.report.charts.expenses import EXPENSES, draw_spending, spending_rows
from babaisai.report.charts.outcomes import draw_outcomes, outcome_rows
from babaisai.report.charts.style import COLUMN, TALLEST, WIDE, Chart, Draw
from babaisai.report.charts.suites import draw_suite, suite_rows
from babaisai.report.summary import Summary
from babaisai.report.tables.details import sections
from babaisai.scores.horizon import LADDER
from babaisai.tasks.modes.registry import find_mode

_WIDTHS = {"": WIDE, "-column": COLUMN}  # by the end of a file's name
_RUNS_AN_INCH = 6.5  # more have no room side by side
_FEW_RUNS = 16  # their legend leaves room for several panels
_OF_SCALE: dict[str, Draw] = {
    "horizon": rungs.draw_wins,
    "tokens-by-rung": rungs.draw_tokens,
    "horizon-by-tokens": rungs.draw_horizons_by_tokens,
}


def all_charts(summary: Summary) -> dict[str, Chart]:
    """Each figure of a report, by a name that is safe for a file."""
    charts = {name: draw(rows, summary.trials, WIDE) for name, draw, rows in _drawings(summary)}
    return {name: chart for name, chart in charts.items() if chart}


def paper_charts(summary: Summary) -> Iterator[tuple[str, Chart]]:
    """Each at both widths. One that would be taller than a page goes on in further parts."""
    for name, draw, rows in _drawings(summary):
        for suffix, width in _WIDTHS.items():
            for number, chart in enumerate(_parts(draw, rows, summary.trials, width), start=1):
                yield name + suffix + f"-part{number}" * (number > 1), chart


def write_figures(summary: Summary, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for name, chart in paper_charts(summary):
        for form in ("pdf", "png", "svg"):
            files.append(folder / f"{name}.{form}")
            files[-1].write_bytes(chart.as_bytes(form))
    return files


def scale_suffix(scale: str) -> str:
    return "" if scale == LADDER else f"-{scale}"


def chart_name(suite: str, mode: str) -> str:
    name = re.sub(r"[^\w-]", lambda match: f"%{ord(match[0]):02x}", suite)
    return f"suite-{name}" if find_mode(mode).follows_paper else f"{mode}-{name}"


def _drawings(summary: Summary) -> Iterator[tuple[str, Draw, pd.DataFrame]]:
    """Each chart's name, how it is drawn, and its rows, with a `label` and maybe a `panel`."""
    trials, scores = summary.trials, summary.scores
    if trials.empty:
        return
    for name, expense in EXPENSES.items():
        if len(rows := spending_rows(trials, summary.ranking, summary.horizons, expense)):
            yield name, partial(draw_spending, expense=expense), rows
    for suite, mode, part in sections(scores):
        yield chart_name(suite, mode), draw_suite, suite_rows(part)
    if len(rows := depth_rows(scores)):
        yield "validity-by-depth", draw_depths, rows
    for scale, units in rungs.scales_in(summary.units).items():
        for name, draw in _OF_SCALE.items():
            if scale != LADDER or name == "horizon":
                yield name + scale_suffix(scale), draw, units
    if len(rows := effect_panels(summary.effects)):
        for unit, own in rows.groupby("unit"):
            name = "effects" if unit == "points" else "effects-on-horizons"
            yield name, draw_effects, own
    if len(summary.failures):
        yield "causes", draw_failures, summary.failures
    yield "outcomes", draw_outcomes, outcome_rows(scores, trials)


def _parts(draw: Draw, rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Iterator[Chart]:
    """The chart, or else its halves: of its panels if it has few runs, or else of its runs."""
    runs, panels = rows["label"].nunique(), rows["panel"].nunique() if "panel" in rows else 1
    if runs <= _RUNS_AN_INCH * width:
        if (chart := draw(rows, trials, width)) is None:
            return
        if chart.get_figheight() <= TALLEST or runs == panels == 1:
            yield chart
            return
    keys = rows["panel" if panels > 1 and runs <= _FEW_RUNS else "label"]
    is_early = keys.isin(keys.unique()[: math.ceil(keys.nunique() / 2)])
    for half in rows[is_early], rows[~is_early]:
        yield from _parts(draw, half, trials, width)
