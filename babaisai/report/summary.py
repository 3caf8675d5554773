"""Score some runs once, and gather all that a report's tables, charts and page are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from babaisai.report.frames import effect_rows, worded_participants, worded_ranking, worded_scores
from babaisai.report.labels import Label, run_labels
from babaisai.report.warnings import faults_of, warnings_of
from babaisai.runs.run import Run
from babaisai.scores.averages import Record, count_endings, scores_of
from babaisai.scores.causes.shares import failures_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.ranks import participants_of, ranking_of
from babaisai.scores.trials import public_settings, run_columns, table_of, token_columns
from babaisai.scores.units import units_of


@dataclass(frozen=True)
class Summary:
    trials: pd.DataFrame  # of `load_results`, with labels
    units: pd.DataFrame
    ranking: pd.DataFrame
    scores: pd.DataFrame  # in the order of the ranking, as `runs` are
    horizons: pd.DataFrame  # in that order too
    participants: pd.DataFrame
    runs: list[Record]  # the counts, tokens, cost and faults of each
    warnings: list[str]
    stored: Sequence[Run]  # the runs as they were read, in the order of `trials`

    @cached_property
    def effects(self) -> pd.DataFrame:
        return effect_rows(self.trials, self.units, self.horizons)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """In the order of the ranking."""
        places = {run["label"]: place for place, run in enumerate(self.runs)}
        rows = failures_of(self.units)
        return rows.sort_values("label", key=lambda own: own.map(places), kind="stable")

    def own_label(self, label: str, participant: int) -> str:
        """The label of one participant of a study."""
        labels = {(run["label"], run["participant"]): run["own_label"] for run in self.runs}
        return labels[label, participant]


def summarise(runs: list[Run], texts: bool = True, causes: bool = True) -> Summary:
    """No table needs the `texts` of the replies, and a brief report needs no `causes`."""
    labels = run_labels([run_columns(run) for run in runs], [list(run.suites) for run in runs])
    by_folder = {str(run.folder): label.shared for run, label in zip(runs, labels, strict=True)}
    trials = table_of(runs, texts, causes)
    trials["label"] = trials["folder"].map(by_folder)

    units = units_of(trials)
    scores, horizons = worded_scores(scores_of(units)), horizons_of(units)
    ranking = worded_ranking(ranking_of(units, horizons))
    totals = [_totals(run, label, trials) for run, label in zip(runs, labels, strict=True)]

    places = {label: place for place, label in enumerate(ranking["label"].unique())}
    scores = scores.sort_values("label", key=lambda labels: labels.map(places), kind="stable")
    totals.sort(key=lambda run: places.get(run["label"], len(places)))
    return Summary(
        trials=trials,
        units=units,
        ranking=ranking,
        scores=scores.reset_index(drop=True),
        horizons=horizons.sort_values("label", key=lambda own: own.map(places), kind="stable"),
        participants=worded_participants(participants_of(units)),
        runs=totals,
        warnings=warnings_of(totals, scores, units),
        stored=runs,
    )


def _totals(run: Run, label: Label, trials: pd.DataFrame) -> Record:
    trials = trials[trials["run"] == run.name]
    failed = [attempt for attempt in run.lost if attempt.status != "continued"]
    return {
        "label": label.shared,
        "own_label": label.own,
        "run": run.name,
        "participant": run_columns(run)["participant"],
        "model": run.model,
        "model_versions": sorted(trials["model_version"].dropna().unique()),
        "settings": public_settings(run),
        "versions": run.versions,
        "suite_versions": run.suite_versions,
        "private": run.private,
        "track": run.track,
        "expected": run.expected,
        "partial": run.partial,
        "rounds_left": not all(suite.finished for suite in run.suites.values()),
        "trials": len(trials),
        **count_endings(trials),
        **{name: int(trials[name].sum()) for name in ("turns", "truncated_turns")},
        **token_columns(run.usage),
        "cost": run.cost,
        "cost_doubt": None if run.cost is None else run.doubt,
        "failed_attempts": len(failed),
        "failed_attempts_cost": run.tariff.bill(attempts=failed).cost if run.price else None,
        "faults": faults_of(run, trials),
    }
