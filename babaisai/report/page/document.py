"""The report as one HTML page that needs no network and no other file."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import jinja2

from babaisai import __version__
from babaisai.errors import printable
from babaisai.files import data_url
from babaisai.report.charts.depths import depth_rows
from babaisai.report.charts.figures import all_charts, chart_name, scale_suffix
from babaisai.report.charts.style import Chart
from babaisai.report.citations import BIBTEX
from babaisai.report.page.browser import browser_data, run_keys
from babaisai.report.paper import paper
from babaisai.report.paragraph import methods_of
from babaisai.report.summary import Summary
from babaisai.report.tables import details as tables
from babaisai.report.tables.causes import cause_tables
from babaisai.report.tables.effects import effect_tables
from babaisai.report.tables.runs import run_tables
from babaisai.report.tables.standings import ranking_tables
from babaisai.report.wording import count, heading
from babaisai.tasks.modes.registry import find_mode

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("babaisai.report.page", "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(summary: Summary) -> str:
    trials, rows = summary.trials, summary.scores
    sections = [
        {
            "id": chart_name(suite, mode),
            "title": heading(suite, mode),
            "by_depth": not depth_rows(part).empty,
            "tables": tables.suite_tables(part),
            "finding": paper()["findings"].get(suite) if find_mode(mode).follows_paper else None,
        }
        for suite, mode, part in tables.sections(rows)
    ]
    details = (
        [] if trials.empty else [tables.outcome_table(trials), *tables.generation_tables(rows)]
    )
    html = TEMPLATES.get_template("page.html").render(
        version=__version__,
        source=paper()["source"],
        size=f"{count(len(summary.runs), 'run')}, {count(len(trials), 'trial')}",
        warnings=summary.warnings,
        headline=_headline(summary),
        ranking=ranking_tables(summary),
        effects=effect_tables(summary),
        causes=cause_tables(summary),
        cause_links=list(_cause_links(summary)),
        legend=tables.LEGEND,
        figures={name: _figure(chart) for name, chart in all_charts(summary).items()},
        sections=sections,
        overviews=tables.overview_tables(rows),
        horizons={
            scale_suffix(str(scale)): tables.horizon_table(own)
            for scale, own in summary.horizons.groupby("scale")
        },
        details=details,
        runs=run_tables(summary),
        settings=[(run["own_label"], _settings(run)) for run in summary.runs],
        methods=methods_of(summary),
        bibtex=BIBTEX,
        private=int(trials["private"].sum()),
        browser=browser_data(trials, summary.stored),
    )
    return printable(html)


def _headline(summary: Summary) -> str:
    """The line that is still shown when the warnings are folded."""
    warnings = count(len(summary.warnings), "warning")
    if partial := sum(run["partial"] for run in summary.runs):
        return f"{count(partial, 'run')} {'is' if partial == 1 else 'are'} partial ({warnings})"
    return warnings


def _cause_links(summary: Summary) -> Iterator[str | None]:
    """For each row of the table of causes, the address of its trials, if they are in the page."""
    keys, public = run_keys(summary.stored), summary.trials[~summary.trials["private"]]
    folders = dict(zip(public["label"], public["folder"], strict=True))
    for label, rows in summary.failures.groupby("label", sort=False):
        yield None
        for cause in rows["cause"]:
            key = keys.get(folders.get(label, ""))
            yield key and "#" + urlencode({"model": key, "cause": cause})


def _settings(run: dict[str, Any]) -> str:
    facts = {"model version": " and ".join(run["model_versions"]), **run["settings"]}
    facts |= {f"version of {name}": version for name, version in run["suite_versions"].items()}
    facts |= run["versions"]
    return ", ".join(f"{name} {value}" for name, value in facts.items() if value not in (None, ""))


def _figure(chart: Chart) -> dict[str, Any]:
    # In an <img>, a drawing cannot run scripts, whatever names are written in it.
    url = data_url(chart.as_bytes("svg"), "image/svg+xml")
    width, height = (round(inches * 140) for inches in chart.get_size_inches())
    return {"url": url, "width": width, "height": height}
