"""The tables of whole runs: how their trials ended, what went wrong and what they cost."""

from collections import defaultdict

from babaisai.models.prices import dollars
from babaisai.report.averages import STATUSES
from babaisai.report.layout import Row, Table, count
from babaisai.report.summary import Summary
from babaisai.report.tables.wording import is_unmetered
from babaisai.report.warnings import MOST_APART
from babaisai.runs.table import TOKENS


def run_tables(summary: Summary) -> list[Table]:
    """How the trials of each run ended, and what it cost. Baselines and people use no tokens."""
    labels = [run["label"] for run in summary.runs]
    kinds = [*STATUSES, "undecided"]
    if any(run["turns"] for run in summary.runs):
        kinds += ["turns", "truncated_turns"]
    counts, costs, notes = [], [], []
    for run in summary.runs:
        name = (
            run["label"] if labels.count(run["label"]) == 1 else f"{run['label']} in {run['run']}"
        )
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
        Table("Trials", [kind.replace("_", " ") for kind in kinds], counts),
        _shared_faults(summary),
        Table("Tokens and cost", [*TOKENS, "cost"], costs, [note, *notes]),
    ]
    return [table for table in tables if table.rows]


def _shared_faults(summary: Summary) -> Table:
    """The runs that a shared warning does not name."""
    kinds: dict[str, list[Row]] = defaultdict(list)
    for run in summary.runs:
        for kind, fault in run["faults"].items():
            number = f"{fault['number']:,} of {fault['among']:,}" if fault["among"] else ""
            kinds[kind].append(Row(run["label"], [number], nested=True))
    body = []
    for kind, rows in kinds.items():
        if len(rows) > MOST_APART:
            body += [Row(kind, [""]), *rows]
    return Table("Warnings, run by run", ["affected"], body)
