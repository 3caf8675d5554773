"""The tables of whole runs: how their trials ended, what went wrong and what they cost."""

import math
from collections import defaultdict

from babaisai.models.prices import dollars
from babaisai.report.layout import Row, Table, count
from babaisai.report.summary import Summary
from babaisai.report.tables.titles import is_unmetered
from babaisai.report.warnings import MOST_APART
from babaisai.scores.averages import STATUSES, interval
from babaisai.scores.labels import own_label
from babaisai.scores.trials import TOKENS


def run_tables(summary: Summary) -> list[Table]:
    """How the trials of each run ended, and what it cost. Baselines and people use no tokens."""
    labels = [own_label(run["label"], run["participant"]) for run in summary.runs]
    kinds = [*STATUSES, "undecided"]
    if any(run["turns"] for run in summary.runs):
        kinds += ["turns", "truncated_turns"]
    counts, costs, notes = [], [], []
    for run, label in zip(summary.runs, labels, strict=True):
        name = label if labels.count(label) == 1 else f"{label} in {run['run']}"
        done = (
            f" [{run['trials']:,} of {run['expected']:,}]"
            if run["trials"] < run["expected"]
            else ""
        )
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
    note = "Study turns are included. Cached tokens are part of input, and reasoning of output."
    tables = [
        _participants(summary),
        Table("Trials", [kind.replace("_", " ") for kind in kinds], counts),
        _shared_faults(summary),
        Table("Tokens and cost", [*TOKENS, "cost"], costs, [note, *notes]),
    ]
    return [table for table in tables if table.rows]


def _participants(summary: Summary) -> Table:
    body = []
    for person in summary.participants.to_dict("records"):
        score, seconds = (
            "–" if math.isnan(person[name]) else f"{person[name]:.1f}"
            for name in ("score", "seconds")
        )
        ends, floor = interval(person["low"], person["high"]), f"{person['floor']:.1f}"
        cells = [score, ends, floor, f"{person['trials']:,}", seconds]
        body.append(Row(own_label(person["label"], person["participant"]), cells))
    note = "Each is scored on all the levels that they answered. Seconds are the median of a trial."
    return Table("Participants", ["score", "95% CI", "floor", "trials", "seconds"], body, [note])


def _shared_faults(summary: Summary) -> Table:
    """The runs that a shared warning does not name."""
    kinds: dict[str, list[Row]] = defaultdict(list)
    for run in summary.runs:
        for kind, fault in run["faults"].items():
            number = f"{fault['number']:,} of {fault['among']:,}" if fault["among"] else ""
            kinds[kind].append(Row(own_label(run["label"], run["participant"]), [number], True))
    body = []
    for kind, rows in kinds.items():
        if len(rows) > MOST_APART:
            body += [Row(kind, [""]), *rows]
    return Table("Warnings, run by run", ["affected"], body)
