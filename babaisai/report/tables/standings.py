"""The ranking as tables, each with notes that say what its score covers."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import pandas as pd

from babaisai.models.prices import dollars
from babaisai.report.layout import Row, Table, count
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.tables.titles import coverage, is_unmetered, listed, marked_label
from babaisai.scores.averages import ALL, interval
from babaisai.scores.labels import Record

_HORIZON = "horizon (CI)"


def ranking_tables(summary: Summary) -> list[Table]:
    """One table, unless some runs cannot be ranked with the others."""
    groups = [group for _, group in summary.ranking.groupby("group")]
    return [_table(group, summary, len(groups)) for group in groups]


def _table(group: pd.DataFrame, summary: Summary, groups: int) -> Table:
    runs = group.to_dict("records")
    first, ranks = runs[0], {run["label"]: run["rank"] for run in runs}
    columns: dict[str, Callable[[Record], str]] = {
        "score": lambda run: f"{run['score']:.1f}",
        "95% CI": lambda run: interval(run["low"], run["high"]),
    }
    floor = {"score": f"{first['floor']:.1f}"}
    if len(runs) > 1:
        columns["tied with"] = lambda run: _spans(ranks[label] for label in run["tied_with"])
    if horizons := summary.horizons[summary.horizons["label"].isin(ranks)].to_dict("records"):
        shown = {row["label"]: _horizon(row) for row in horizons}
        columns[_HORIZON] = lambda run: shown.get(run["label"], "–")
        floor[_HORIZON] = _signs(max(horizons, key=lambda row: row["floor"])["shown_floor"])
    if not all(map(is_unmetered, group["model"])):
        columns["output tokens"] = _tokens
        columns["cost"] = _cost
    body = [Row(_name(run), [cell(run) for cell in columns.values()]) for run in runs]
    body.append(Row("floor", [floor.get(name, "") for name in columns]))
    title = "Partial ranking" if group["partial"].any() else "Ranking"
    title += f" {first['group']} of {groups}," if groups > 1 else ""
    notes = [" ".join(_method(group, list(columns))), *_remarks(group, summary.scores)]
    if "cost" in columns:
        notes.append(_spending([run for run in summary.runs if run["label"] in ranks]))
    if groups > 1:
        notes.append(
            "Runs in another mode, on other levels or with few trials so far are ranked apart, "
            "and their scores cannot be compared with these."
        )
    key = "ranking" if first["group"] == 1 else f"ranking-{first['group']}"
    return Table(f"{title} on {coverage(first)}", list(columns), body, notes, key)


def _method(group: pd.DataFrame, columns: list[str]) -> Iterator[str]:
    shared = " that all the runs answered" if len(group) > 1 else ""
    weights = ", with suites weighted by their families" if len(group["suites"].iloc[0]) > 1 else ""
    yield f"Scores are in per cent, on {count(group['levels'].iloc[0], 'level')}{shared}{weights}."
    yield "The floor is the best blind score."
    if "tied with" in columns:
        pairs = count(math.comb(len(group), 2), "pair")
        yield f"Tied runs cannot be told apart by paired tests (5%, corrected for {pairs})."
    if _HORIZON in columns:
        yield "The horizon is the number of steps at which half of the plans are valid."


def _remarks(group: pd.DataFrame, scores: pd.DataFrame) -> Iterator[str]:
    totals = scores[scores["label"].isin(group["label"]) & (scores["family"] == ALL)]
    ranked = totals["suite"].isin(group["suites"].iloc[0])
    if most := group["levels_left_out"].max():
        among = "" if ranked.all() else f", with all of {listed(totals['suite'][~ranked])}"
        yield f"Levels that some run lacks are left out, at most {most:,} for each run{among}."
    for run in group[group["people"] > 1].to_dict("records"):
        yield f"{run['label']} is {run['people']} people; its interval is over people and levels."
    if group["partial"].any():
        yield "A partial run is unfinished, so the scores and ranks may yet change."
    for suite, paper in published_beside(totals[ranked]).groupby("suite"):
        figures = ", ".join(f"{row['model']} {row['mean']:.1f}" for _, row in paper.iterrows())
        yield f"The paper's own figures, on {suite} alone: {figures}."


def _spending(runs: list[Record]) -> str:
    text = "Tokens and cost are of whole runs"
    costs = [run["cost"] for run in runs]
    text += f", {dollars(sum(costs))} in all." if len(runs) > 1 and None not in costs else "."
    if failed := sum(run["failed_attempts"] for run in runs):
        text += f" {count(failed, 'attempt')} failed or got no reply, and may have been billed."
    return text


def _name(run: Record) -> str:
    return f"{run['rank']}. {marked_label(run['label'], run['partial'], run['failed'])}"


def _spans(ranks: Iterable[int]) -> str:
    """Such as "1–3, 5"."""
    spans = []
    for _, run in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0]):
        span: Sequence[int] = [rank for _, rank in run]
        spans.append(f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]))
    return ", ".join(spans) or "none"


def _horizon(row: Record) -> str:
    return _signs(f"{row['shown']} ({row['shown_interval']})")


def _signs(text: str) -> str:
    return re.sub(r"above (\d+)", r"\1+", text).replace("below ", "<").replace(" to ", "–")


def _cost(run: Record) -> str:
    return dollars(None if math.isnan(run["cost"]) else run["cost"])


def _tokens(run: Record) -> str:
    if pd.isna(tokens := run["output_tokens"]):
        return "–" if is_unmetered(run["model"]) else "unknown"
    if tokens < 10_000:
        return f"{tokens:,}"
    return f"{tokens / 1e3:.0f}k" if tokens < 999_500 else f"{tokens / 1e6:,.2f}M"
