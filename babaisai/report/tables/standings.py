"""The ranking as tables, each with notes that say what its score covers."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import pandas as pd

from babaisai.models.prices import dollars
from babaisai.report import wording
from babaisai.report.layout import Row, Table
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.wording import count, is_unmetered, marked_label
from babaisai.scores.averages import ALL, Record
from babaisai.scores.horizon import unit_of

Columns = dict[str, Callable[[Record], str]]  # for each heading, how a run's cell is written
Layout = tuple[
    Columns, dict[str, str], str
]  # with the cells of the floor, and a note on the method


def ranking_tables(summary: Summary) -> list[Table]:
    """One table, unless some runs cannot be ranked with the others."""
    groups = [group for _, group in summary.ranking.groupby("group")]
    return [_table(group, summary, len(groups)) for group in groups]


def _table(group: pd.DataFrame, summary: Summary, groups: int) -> Table:
    runs = group.to_dict("records")
    first, ranks = runs[0], {run["label"]: run["rank"] for run in runs}
    own = summary.horizons[summary.horizons["scale"] == first["scale"]]
    horizons = {row["label"]: row for row in own.to_dict("records") if row["label"] in ranks}
    columns, floor, method = _by_horizon(horizons) if first["adaptive"] else _by_score(first)
    notes = list(_remarks(group, summary.scores))
    if (ranked := group["rank"].count()) > 1:
        columns["tied with"] = lambda run: ties(run, ranks)
        pairs = count(math.comb(ranked, 2), "pair")
        tests = "their horizons" if first["adaptive"] else "paired tests"
        method += f" Tied runs cannot be told apart by {tests} (5%, corrected for {pairs})."
    if horizons and not first["adaptive"]:
        shown = {label: _horizon(row) for label, row in horizons.items()}
        columns["horizon (CI)"] = lambda run: shown.get(run["label"], "–")
        floor["horizon (CI)"] = wording.highest_floor(horizons.values(), short=True)
        method += f" The horizon is {wording.HORIZONS[unit_of(first['scale'])]}."
        if any(row["weak_kinds"] for row in horizons.values()):
            method += " * marks a run that fails some kinds of choice more often than depth "
            method += "explains. The table of horizons has its horizon without them."
    if not all(map(is_unmetered, group["model"])):
        columns["output tokens"] = output_tokens
        columns["cost"] = lambda run: dollars(None if math.isnan(run["cost"]) else run["cost"])
        notes.append(_spending([run for run in summary.runs if run["label"] in ranks]))
    body = [Row(_name(run), [cell(run) for cell in columns.values()]) for run in runs]
    body.append(Row("floor", [floor.get(name, "") for name in columns]))
    title = "Partial ranking" if group["partial"].any() else "Ranking"
    if groups > 1:
        title += f" {first['group']} of {groups},"
        notes.append(
            "Runs in another mode, track or version, or on more, fewer or other levels, are ranked "
            "apart. `babaisai compare` tests two runs on the levels that they share."
        )
    key = "ranking" if first["group"] == 1 else f"ranking-{first['group']}"
    title += f" on {wording.coverage(first)}"
    if len(versions := dict.fromkeys(first["versions"])) > 1:
        named = map(" ".join, zip(first["suites"], first["versions"], strict=True))
        notes.insert(0, f"The suites' versions are {', '.join(named)}.")
    title += f", version {' and '.join(versions)}"
    for track in group["track"].dropna().unique():
        title += f", {track} track"
        notes.insert(0, wording.TRACKS[track])
    return Table(title, list(columns), body, [method, *notes], key)


def _by_score(run: Record) -> Layout:
    columns: Columns = {
        "score": lambda run: wording.bounds(run["score"], run["at_most"]),
        "95% CI": wording.interval,
    }
    levels = count(run["levels"] + run["levels_left_out"], "level")
    weights = ", with suites weighted by their families" if len(run["suites"]) > 1 else ""
    method = f"Scores are in per cent, on {levels}{weights}. The floor is the best blind score."
    return columns, {"score": f"{run['floor']:.1f}"}, method


def _by_horizon(horizons: dict[str, Record]) -> Layout:
    def cell(words: Callable[[Record], str]) -> Callable[[Record], str]:
        return lambda run: words(horizons[run["label"]]) if run["label"] in horizons else "–"

    columns: Columns = {
        "horizon": cell(wording.horizon_of),
        "95% CI": cell(wording.horizon_interval),
        "knots": cell(lambda row: f"{row['levels']:,}"),
    }
    method = f"The horizon is {wording.HORIZONS['pushes']}. The test is adaptive, so each run was "
    method += "asked other knots. The floor is the horizon of the best blind player."
    floor = wording.highest_floor(horizons.values()) if horizons else "–"
    return columns, {"horizon": floor}, method


def _remarks(group: pd.DataFrame, scores: pd.DataFrame) -> Iterator[str]:
    totals = scores[scores["label"].isin(group["label"]) & (scores["family"] == ALL)]
    if ((group["at_most"] > group["score"]) | (group["horizon_at_most"] > group["horizon"])).any():
        yield wording.GAPS
    is_stopped = group["adaptive"] & group["partial"] & (group["people"] < 2)
    if is_stopped.any():
        yield "A test that was stopped may not have reached its horizon yet, so it has no rank."
    if (group["rank"].isna() & ~is_stopped).any():
        yield "A run has no rank if those trials could change its place."
    for run in group[group["people"] > 1].to_dict("records"):
        yield f"{run['label']} is {run['people']} people; its interval is over people and levels."
        if run["adaptive"]:
            yield "Each took a test of their own, and the pooled horizon is the median person's."
    if group["partial"].any():
        yield "A partial run is unfinished, so the scores and ranks may yet change."
    for suite, paper in published_beside(totals).groupby("suite"):
        figures = ", ".join(f"{row['model']} {row['mean']:.1f}" for _, row in paper.iterrows())
        yield f"The paper's own figures, on {suite} alone: {figures}."


def _spending(runs: list[Record]) -> str:
    text = "Tokens and cost are of whole runs"
    costs = [run["cost"] for run in runs]
    text += f", {dollars(sum(costs))} in all." if len(runs) > 1 and None not in costs else "."
    if failed := sum(run["failed_attempts"] for run in runs):
        text += f" {count(failed, 'attempt')} failed or got no reply, and may have been billed."
    if doubt := sum(run["cost_doubt"] or 0 for run in runs):
        text += f" The bill may be up to {dollars(doubt)} lower, as some usage was never reported."
    return text


def _name(run: Record) -> str:
    return ("" if pd.isna(run["rank"]) else f"{run['rank']}. ") + marked_label(run)


def ties(run: Record, ranks: Record) -> str:
    return "–" if pd.isna(run["rank"]) else _spans(ranks[label] for label in run["tied_with"])


def _spans(ranks: Iterable[int]) -> str:
    """Such as "1–3, 5"."""
    spans = []
    for _, run in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0]):
        span = [rank for _, rank in run]
        spans.append(f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]))
    return ", ".join(spans) or "none"


def _horizon(row: Record) -> str:
    length = wording.horizon_of(row, short=True) + "*" * bool(row["weak_kinds"])
    return f"{length} ({wording.horizon_interval(row, short=True)})"


def output_tokens(run: Record) -> str:
    if pd.isna(tokens := run["output_tokens"]):
        return "–" if is_unmetered(run["model"]) else "unknown"
    if tokens < 10_000:
        return f"{tokens:,}"
    return f"{tokens / 1e3:.0f}k" if tokens < 999_500 else f"{tokens / 1e6:,.2f}M"
