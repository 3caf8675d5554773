"""The ranking as tables, each with notes that say what its score covers."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import pandas as pd

from babaisai.report.averages import ALL, interval
from babaisai.report.labels import Record
from babaisai.report.layout import Row, Table, count
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.tables.wording import coverage, dollars, is_unmetered, listed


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
        columns["horizon (95% CI)"] = lambda run: shown.get(run["label"], "–")
        floor["horizon (95% CI)"] = _signs(
            max(horizons, key=lambda row: row["floor"])["shown_floor"]
        )
    if not all(map(is_unmetered, group["model"])):
        columns["output tokens"] = _tokens
        columns["cost"] = lambda run: dollars(None if math.isnan(run["cost"]) else run["cost"])
    body = [Row(_name(run), [cell(run) for cell in columns.values()]) for run in runs]
    body.append(Row("floor: the best blind score", [floor.get(name, "") for name in columns]))
    title = "Ranking" if groups == 1 else f"Ranking {first['group']} of {groups}"
    notes = list(_notes(group, summary.scores, list(columns)))
    if first["group"] == 2:
        notes.append(
            "Runs in another mode, on other levels or with few trials so far are ranked apart. "
            "Do not compare scores between rankings."
        )
    return Table(f"{title}: {coverage(first)}", list(columns), body, notes, key="ranking")


def _notes(group: pd.DataFrame, scores: pd.DataFrame, columns: list[str]) -> Iterator[str]:
    suites, levels = group["suites"].iloc[0], count(group["levels"].iloc[0], "level")
    totals = scores[scores["label"].isin(group["label"]) & (scores["family"] == ALL)]
    text = f"The score is in per cent, on {levels}"
    text += " that all of these runs answered." if len(group) > 1 else "."
    yield text + (" Each suite weighs as many families as it has." if len(suites) > 1 else "")
    if "tied with" in columns:
        pairs = count(math.comb(len(group), 2), "pair")
        yield f"Tied runs cannot be told apart by a paired test, corrected for {pairs}."
    if "horizon (95% CI)" in columns:
        yield "The horizon is the number of steps at which half of the plans are valid."
    if most := group["levels_left_out"].max():
        others = totals["suite"][~totals["suite"].isin(suites)]
        among = f", with all of {listed(others)}" if len(others) else ""
        whole = " Tokens and cost are of whole runs." if "cost" in columns else ""
        yield (
            f"Up to {count(most, 'level')} of a run are left out{among}, as another run lacks "
            f"them.{whole}"
        )
    for suite, paper in published_beside(totals[totals["suite"].isin(suites)]).groupby("suite"):
        figures = ", ".join(f"{row['model']} {row['mean']:.1f}" for _, row in paper.iterrows())
        yield f"The paper published, on its own levels of {suite}: {figures}."


def _name(run: Record) -> str:
    marks = ["partial"] if run["partial"] else []
    if run["failed"]:
        marks.append(f"{run['failed']:,} failed")
    return f"{run['rank']}. {run['label']}" + (f" [{', '.join(marks)}]" if marks else "")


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
    return text.replace("below ", "<").replace("above ", ">").replace(" to ", "–")


def _tokens(run: Record) -> str:
    if pd.isna(tokens := run["output_tokens"]):
        return "–" if is_unmetered(run["model"]) else "unknown"
    if tokens < 100_000:
        return f"{tokens:,}"
    return f"{tokens / 1e3:.0f}k" if tokens < 999_500 else f"{tokens / 1e6:,.2f}M"
