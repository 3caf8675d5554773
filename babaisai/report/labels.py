"""Name each run by its model and by whatever sets it apart, so that no two are ever pooled."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from babaisai.models.keys import HIDDEN
from babaisai.modes import find_mode
from babaisai.runs.reading import Run


def labelled(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with a `label` column. One that is there already is kept."""
    if "label" in trials:
        return trials
    return trials.assign(label=trials["folder"].map(run_labels(trials)))


def run_labels(trials: pd.DataFrame, runs: Sequence[Run] = ()) -> dict[str, str]:
    """A label for each run's folder. Runs share one only if they differ in nothing but suites."""
    settings = {str(run.folder): public_settings(run) for run in runs}
    servers = list(dict.fromkeys(filter(None, (run.settings.get("endpoint") for run in runs))))
    for run in runs:
        settings[str(run.folder)]["private"] = run.private
        if endpoint := run.settings.get("endpoint"):
            settings[str(run.folder)]["server"] = servers.index(endpoint) + 1
    titles = {str(run.folder): run.name for run in runs}
    for row in trials.drop_duplicates("folder").to_dict("records"):
        known = {key: row[key] for key in ("model", "mode", "view", "shots", "study", "private")}
        settings[row["folder"]] = settings.get(row["folder"], {}) | known
        titles[row["folder"]] = row["run"]
    suites = trials.groupby("folder")["suite"].unique()
    marks = {name: _controls(values) for name, values in settings.items()}

    def alike() -> list[list[str]]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for name, values in settings.items():
            groups.setdefault((values["model"], *marks[name]), []).append(name)
        return list(groups.values())

    for names in alike():
        for key in dict.fromkeys(key for name in names for key in settings[name]):
            if len({str(settings[name].get(key)) for name in names}) > 1:
                for name in names:
                    if (value := settings[name].get(key)) is not None:
                        marks[name].append(f"{key} {value}")
    for names in alike():
        covered = [suite for name in names for suite in suites.get(name, ())]
        if len(covered) > len(set(covered)):
            distinct = len({titles[name] for name in names}) == len(names)
            for name in names:
                marks[name].append(titles[name] if distinct else name)
    return {
        name: f"{values['model']} ({', '.join(marks[name])})" if marks[name] else values["model"]
        for name, values in settings.items()
    }


def _controls(settings: Mapping[str, Any]) -> list[str]:
    """How a run departs from the paper's protocol. This is said even of a run on its own."""
    mode = find_mode(settings["mode"])
    marks = [] if mode.follows_paper else [mode.name]
    if settings["view"] != "image":
        marks.append("image and text" if settings["view"] == "both" else f"{settings['view']} view")
    if mode.follows_paper and settings["shots"] != mode.shots:
        marks.append(f"{settings['shots']}-shot")
    if mode.follows_paper and settings["shots"] and not settings["study"]:
        marks.append("no study")
    if settings["private"]:
        marks.append("private")
    return marks


def public_settings(run: Run) -> dict[str, Any]:
    """On one level, and without the address of anyone's own server."""
    flat = _flatten({name: value for name, value in run.settings.items() if name != "endpoint"})
    return {name: HIDDEN if "://" in str(value) else value for name, value in flat.items()}


def _flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value) if isinstance(value, Mapping) else {key: value}
    return flat
