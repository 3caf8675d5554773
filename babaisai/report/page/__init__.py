"""The report as one HTML page that needs no network and no other file."""

import json
from collections.abc import Hashable
from typing import Any

import jinja2
import pandas as pd

from babaisai import __version__
from babaisai.errors import printable
from babaisai.files import data_url
from babaisai.modes import MODES, find_mode
from babaisai.report import tables
from babaisai.report.averages import OUTCOME_COLOURS, OUTCOMES
from babaisai.report.charts import all_charts, chart_name
from babaisai.report.charts.drawing import Chart
from babaisai.report.page.animations import Animations
from babaisai.report.paper import paper
from babaisai.report.summary import Summary, count

# All replies together may take this many characters, so that the page stays quick to open.
REPLY_BUDGET, LEAST_PER_REPLY, MOST_PER_REPLY = 12_000_000, 1_000, 50_000
_SHOWN = (
    *("label", "suite", "family", "seed", "level", "generation", "outcome", "mode", "view"),
    *("plan", "reference", "reason", "reply", "reasoning", "renaming", "moves", "reference_moves"),
    "misstep",
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("babaisai.report.page", "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(summary: Summary) -> str:
    trials, rows = summary.trials, summary.scores
    figures = {name: _figure(chart) for name, chart in all_charts(trials, rows).items()}
    sections = [
        {
            "id": f"suite-{number}",
            "title": tables.heading(suite, mode),
            "figure": figures[chart_name(suite, mode)],
            "by_depth": "valid" in find_mode(mode).measures
            and part["family"].str.fullmatch(r"depth-\d+").any(),
            "tables": tables.suite_tables(part),
            "finding": paper()["findings"].get(suite) if find_mode(mode).follows_paper else None,
        }
        for number, (suite, mode, part) in enumerate(tables.sections(rows))
    ]
    details = [] if trials.empty else [tables.outcome_table(trials), tables.generation_table(rows)]
    template = _TEMPLATES.get_template("page.html")
    html = template.render(
        version=__version__,
        source=paper()["source"],
        size=f"{count(len(summary.runs), 'run')}, {count(len(trials), 'trial')}",
        warnings=summary.warnings,
        legend=tables.LEGEND,
        figures=figures,
        sections=sections,
        overviews=tables.overview_tables(rows),
        horizons=tables.horizon_tables(summary.horizons),
        details=details,
        runs=tables.run_tables(summary),
        settings=[(run["label"], _settings(run)) for run in summary.runs],
        private=int(trials["private"].sum()),
        browser=_browser_data(trials[~trials["private"]]),
    )
    return printable(html)


def _settings(run: dict[str, Any]) -> str:
    facts = {"model version": " and ".join(run["model_versions"]), **run["settings"]}
    facts |= run["versions"]
    return ", ".join(f"{name} {value}" for name, value in facts.items() if value not in (None, ""))


def _figure(chart: Chart) -> dict[str, Any]:
    # In an <img>, a drawing cannot run scripts, whatever names are written in it.
    url = data_url(chart.as_bytes("svg"), "image/svg+xml")
    return {"url": url, "width": round(chart.get_figwidth() * 104)}


def _browser_data(trials: pd.DataFrame) -> str | None:
    """JSON for the trial browser. Each distinct value is stored once, and trials point to it."""
    if trials.empty:
        return None
    limit = max(LEAST_PER_REPLY, min(MOST_PER_REPLY, REPLY_BUDGET // len(trials)))
    animations = Animations()
    values: dict[Hashable, int] = {}
    rows = []
    for trial in trials.astype(object).where(trials.notna(), None).to_dict("records"):
        reply, reasoning = trial["reply"] or "", trial["reasoning"] or ""
        if reasoning in reply:  # between marks, so it is shown there
            reasoning = ""
        share = limit // 2 if reasoning else limit
        trial["reply"], trial["reasoning"] = _shortened(reply, share), _shortened(reasoning, share)
        shown = [trial[name] for name in _SHOWN]
        start = trial["board"], trial["renaming"]
        shown.append(animations.board(*start))
        for moves in (trial["moves"], trial["reference_moves"], trial["moves_to_misstep"]):
            shown.append(animations.animation(*start, moves) if moves else None)
        rows.append([values.setdefault(value, len(values)) for value in shown])
    data = {
        **animations.as_data(),
        "columns": [*_SHOWN, "board", "animation", "reference_animation", "misstep_animation"],
        "values": [printable(value) if isinstance(value, str) else value for value in values],
        "trials": rows,
        "planning": [mode.name for mode in MODES.values() if "valid" in mode.measures],
        "outcomes": OUTCOMES,
        "colours": OUTCOME_COLOURS,
    }
    # With no "<" in it, no reply can close the script element that holds it.
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _shortened(reply: str, limit: int) -> str:
    """The start and the end, which has the plan."""
    if len(reply) <= limit:
        return reply
    note = f"[... {len(reply) - limit:,} characters left out; replies.jsonl has them ...]"
    return f"{reply[: limit // 2]}\n\n{note}\n\n{reply[-limit // 2 :]}"
