"""The tables of whole runs: how their trials ended, what went wrong and what they cost."""

from collections import defaultdict

import pandas as pd

from babaisai.models.prices import dollars
from babaisai.report.layout import Row, Table
from babaisai.report.summary import Summary
from babaisai.report.warnings import MOST_APART
from babaisai.report.wording import count, decimal, interval, is_unmetered, marked_label
from babaisai.scores.averages import ENDINGS
from babaisai.scores.columns import TOKENS


def run_tables(summary: Summary) -> list[Table]:
    """How the trials of each run ended, and what it cost. Baselines and people use no tokens."""
    labels = [run["own_label"] for run in summary.runs]
    kinds = list(ENDINGS)
    if any(run["turns"] for run in summary.runs):
        kinds += ["turns", "truncated_turns"]
    counts, costs, notes = [], [], []
    for run, label in zip(summary.runs, labels, strict=True):
        name = label if labels.count(label) == 1 else f"{label} in {run['run']}"
        trials, expected = run["trials"], run["expected"]
        done = f" [{trials:,} of {expected:,}]" if trials < expected else ""
        if run["rounds_left"]:
            done = " [partial]"
        counts.append(Row(name + done, [f"{run[kind]:,}" for kind in kinds]))
        if not is_unmetered(run["model"]):
            tokens = [run[f"{kind}_tokens"] for kind in TOKENS]
            cells = ["unknown" if number is None else f"{number:,}" for number in tokens]
            costs.append(Row(name, [*cells, dollars(run["cost"])]))
        if run["failed_attempts"]:
            cost = run["failed_attempts_cost"]
            counted = "" if cost is None else f" The cost includes up to {dollars(cost)} for them."
            notes.append(
                f"{name}: {count(run['failed_attempts'], 'attempt')} failed or got no reply, and "
                f"may have been billed.{counted}"
            )
        if doubt := run["cost_doubt"]:
            notes.append(f"{name}: the bill may be up to {dollars(doubt)} lower than this cost.")
    note = "Study turns are included. Cached tokens are part of input, and reasoning of output."
    tables = [
        *_participants(summary),
        Table("Trials", [kind.replace("_", " ") for kind in kinds], counts),
        _shared_faults(summary),
        Table("Tokens and cost", [*TOKENS, "cost"], costs, [note, *notes]),
    ]
    return [table for table in tables if table.rows]


def _participants(summary: Summary) -> list[Table]:
    """Their scores on fixed levels, and their horizons in an adaptive test."""
    scores, horizons = [], []
    for person in summary.participants.to_dict("records"):
        label = summary.own_label(person["label"], person["participant"])
        name = marked_label(person | {"label": label, "failed": 0})
        effort = [f"{person['trials']:,}", decimal(person["seconds"])]
        if pd.notna(person["horizon"]):
            cells = [person[f"horizon_shown{part}"] for part in ("", "_interval", "_floor")]
            horizons.append(Row(name, [*cells, *effort]))
        if pd.notna(person["score"]):
            cells = [decimal(person["score"]), interval(person), decimal(person["floor"])]
            scores.append(Row(name, [*cells, *effort]))
    columns = ["95% CI", "floor", "trials", "seconds"]
    seconds = "Seconds are the median of a trial."
    scored = f"Each is scored on all the levels that they answered. {seconds}"
    fitted = f"A range runs from losing to winning the knot at which a person stopped. {seconds}"
    return [
        Table("Participants", ["score", *columns], scores, [scored]),
        Table("Participants' horizons, in pushes", ["horizon", *columns], horizons, [fitted]),
    ]


def _shared_faults(summary: Summary) -> Table:
    """A warning that many runs share names only one of them. This table lists them all."""
    kinds: dict[str, list[Row]] = defaultdict(list)
    for run in summary.runs:
        for kind, fault in run["faults"].items():
            number = f"{fault.number:,} of {fault.among:,}" if fault.among else ""
            kinds[kind].append(Row(run["own_label"], [number], True))
    body = []
    for kind, rows in kinds.items():
        if len(rows) > MOST_APART:
            body += [Row(kind, [""]), *rows]
    return Table("Warnings, run by run", ["affected"], body)
