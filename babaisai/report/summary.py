"""All that a report is made from, scored once, and what its reader must be warned of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from babaisai.report.layout import count
from babaisai.report.warnings import faults_of, warnings_of
from babaisai.runs.run import Run
from babaisai.scores.averages import STATUSES, marks, scores_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.labels import run_labels
from babaisai.scores.participants import participants_of
from babaisai.scores.ranks import ranking_of
from babaisai.scores.trials import TOKENS, public_settings, run_columns, table_of

__all__ = ["Summary", "count", "summarise"]


@dataclass(frozen=True)
class Summary:
    trials: pd.DataFrame  # of `load_results`, with labels
    ranking: pd.DataFrame
    scores: pd.DataFrame  # in the order of the ranking, as `runs` are
    horizons: pd.DataFrame
    participants: pd.DataFrame
    runs: list[dict[str, Any]]  # the counts, tokens, cost and faults of each
    warnings: list[str]
    stored: Sequence[Run] = ()  # the runs as they were read, in the order of `trials`


def summarise(runs: list[Run], texts: bool = True) -> Summary:
    """Without `texts`, the trials lack their replies and missteps, which no table needs."""
    labels = run_labels([run_columns(run) for run in runs], [list(run.suites) for run in runs])
    of_folder = {str(run.folder): label for run, label in zip(runs, labels, strict=True)}
    trials = table_of(runs, texts)
    trials = trials.assign(label=trials["folder"].map(of_folder))
    marked = marks(trials)
    rows, horizons = scores_of(marked), horizons_of(marked)
    ranking = ranking_of(marked, horizons)
    places = {label: place for place, label in enumerate(ranking["label"])}
    rows = rows.sort_values("label", key=lambda labels: labels.map(places), kind="stable")
    totals = [_totals(run, label, trials) for run, label in zip(runs, labels, strict=True)]
    totals.sort(key=lambda run: places.get(run["label"], len(places)))
    return Summary(
        trials=trials,
        ranking=ranking,
        scores=rows.reset_index(drop=True),
        horizons=horizons.sort_values("horizon", ascending=False, kind="stable", ignore_index=True),
        participants=participants_of(marked),
        runs=totals,
        warnings=warnings_of(totals, rows, trials),
        stored=runs,
    )


def _totals(run: Run, label: str, trials: pd.DataFrame) -> dict[str, Any]:
    trials = trials[trials["run"] == run.name]
    totals = {
        "label": label,
        "run": run.name,
        "participant": run_columns(run)["participant"],
        "model": run.model,
        "model_versions": sorted(trials["model_version"].dropna().unique()),
        "settings": public_settings(run),
        "versions": run.versions,
        "private": run.private,
        "expected": run.expected,
        "trials": len(trials),
        **{name: int((trials["status"] == status).sum()) for name, status in STATUSES.items()},
        "undecided": int((trials["outcome"] == "undecided").sum()),
        **{name: int(trials[name].sum()) for name in ("turns", "truncated_turns")},
        **{f"{kind}_tokens": getattr(run.usage, kind, None) for kind in TOKENS},
        "cost": run.cost,
        "failed_attempts": len(run.lost),
        "failed_attempts_cost": run.tariff.of_attempts(run.lost) if run.price else None,
    }
    faults = faults_of(run, totals, trials["outcome"].tolist())
    return totals | {"faults": {kind: vars(fault) for kind, fault in faults.items()}}
