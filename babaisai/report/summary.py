"""All that a report is made from, scored once, and what its reader must be warned of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from babaisai.report.averages import ALL, STATUSES, marks, scores_of
from babaisai.report.horizon import horizons_of
from babaisai.report.labels import run_labels
from babaisai.report.layout import count
from babaisai.report.ranks import ranking_of
from babaisai.runs.reading import Run
from babaisai.runs.table import TOKENS, public_settings, run_columns, table_of

__all__ = ["Summary", "count", "summarise", "unfinished"]


@dataclass(frozen=True)
class Summary:
    trials: pd.DataFrame  # of `load_results`, with labels
    scores: pd.DataFrame
    horizons: pd.DataFrame
    runs: list[dict[str, Any]]  # the counts, tokens and cost of each
    warnings: list[str]
    ranking: pd.DataFrame
    stored: Sequence[Run] = ()  # the runs as they were read, in the order of `trials`


def summarise(runs: list[Run], texts: bool = True) -> Summary:
    """Without `texts`, the trials lack their replies and missteps, which no table needs."""
    labels = run_labels([run_columns(run) for run in runs], [list(run.suites) for run in runs])
    of_folder = {str(run.folder): label for run, label in zip(runs, labels, strict=True)}
    trials = table_of(runs, texts)
    trials = trials.assign(label=trials["folder"].map(of_folder))
    marked = marks(trials)
    rows, horizons = scores_of(marked), horizons_of(marked)
    totals = [_totals(run, label, trials) for run, label in zip(runs, labels, strict=True)]
    warnings = _warnings(runs, totals, rows, trials)
    return Summary(trials, rows, horizons, totals, warnings, ranking_of(marked, horizons))


def unfinished(runs: Sequence[dict[str, Any]]) -> list[str]:
    return [
        f"{run['label']} is only part of a run: {run['trials']:,} of "
        f"{count(run['expected'], 'trial')}. Run the same `babaisai eval` command to finish it."
        for run in runs
        if run["trials"] < run["expected"]
    ]


def _totals(run: Run, label: str, trials: pd.DataFrame) -> dict[str, Any]:
    trials = trials[trials["run"] == run.name]
    return {
        "label": label,
        "run": run.name,
        "model": run.model,
        "model_versions": sorted(trials["model_version"].dropna().unique()),
        "settings": public_settings(run),
        "versions": run.versions,
        "private": run.private,
        "expected": run.expected,
        "trials": len(trials),
        **{name: int((trials["status"] == status).sum()) for name, status in STATUSES.items()},
        "undecided": int((trials["outcome"] == "undecided").sum()),
        **{f"{kind}_tokens": getattr(run.usage, kind, None) for kind in TOKENS},
        "cost": run.cost,
        "failed_attempts": len(run.lost),
        "failed_attempts_cost": run.tariff.of_attempts(run.lost) if run.price else None,
    }


def _unread(run: Run, trials: pd.DataFrame) -> int:
    """How many replies were whole and said something, but held no answer."""
    outcomes = trials["outcome"][trials["run"] == run.name]
    unread = 0
    for trial, outcome in zip(run.trials, outcomes, strict=True):
        results = trial.episode.events if trial.episode else [outcome]
        turns = zip(trial.stored, results, strict=False)
        unread += sum(
            reply.has_answer and result in ("unread", "unparsed") for reply, result in turns
        )
    return unread


def _warnings(
    runs: list[Run], totals: list[dict[str, Any]], rows: pd.DataFrame, trials: pd.DataFrame
) -> list[str]:
    if not runs:
        return ["No runs were found. `babaisai eval` makes one; it needs no key."]
    warnings = unfinished(totals)
    consequences = {
        "failed": "failed, and are left out of the scores. Run the same command to retry them",
        "undecided": "have a plan that the checker left undecided. These do not count as valid",
    }
    for run, counts in zip(runs, totals, strict=True):
        found = list(run.health.warnings(_unread(run, trials)).values()) if run.health else []
        for kind, consequence in consequences.items():
            if counts[kind]:
                found.append(
                    f"{counts[kind]:,} of {count(counts['trials'], 'trial')} {consequence}."
                )
        warnings += [f"{counts['label']}: {warning}" for warning in found]
    lone = rows[(rows["family"] == ALL) & (rows["clusters"] == 1)]
    if ((lone["shots"] > 0) | (lone["levels"] > 1)).any():
        warnings.append(
            "One seed cannot show how much a score depends on the examples, so its interval "
            "spans nearly everything. Use --seeds 5 or more."
        )
    for label, n in Counter(trials["label"][trials["outcome"] == "gave-up-rightly"]).items():
        counted = f"counts as a win, in {count(n, 'trial')}"
        warnings.append(f"{label}: giving up on a board that cannot be won {counted}.")
    return warnings
