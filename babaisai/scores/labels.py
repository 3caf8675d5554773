"""Name each run by its model and by whatever sets it apart, so that only a study's are pooled."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai.tasks.modes.registry import find_mode

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
POOLED = "pooled"
_OF_AGENTS = {"mcp": "MCP", "rules": "active rules", "move_to": "move_to"}
_PROTOCOL = ("model", "mode", "view", "shots", "study", "private")
_OF_A_RUN = [*_PROTOCOL, "run", "folder", "model_label", "settings", "server", "participant"]
Record = dict[Any, Any]


def labelled(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with a `label` column. One that is there already is kept."""
    if "label" in trials:
        return trials
    columns = [column for column in _OF_A_RUN if column in trials]
    number = trials.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
    runs = _records(trials.drop_duplicates(columns))
    labels = run_labels(runs, list(trials.groupby(number)["suite"].unique()))
    return trials.assign(label=pd.array(labels, dtype="str")[number])


def run_labels(runs: Sequence[Record], suites: Sequence[Sequence[str]]) -> list[str]:
    """From each run's columns and suites. A study's participants share a label."""
    wholes: dict[object, tuple[Record, Sequence[str]]] = {}
    keys = [_study(run) or index for index, run in enumerate(runs)]
    for key, run, own in zip(keys, runs, suites, strict=True):
        if keys.count(key) > 1:
            study = Path(run["folder"] or "").parent
            run = run | {"participant": POOLED, "run": study.parent.name, "folder": study}
        wholes.setdefault(key, (run, own))
    labels = _distinct_labels(*zip(*wholes.values(), strict=True)) if runs else []
    return [labels[list(wholes).index(key)] for key in keys]


def _study(run: Record) -> str | None:
    """What is the same for all the participants of one study."""
    if run["participant"] is None:
        return None
    return json.dumps([str(Path(run["folder"] or "").parent), _settings(run)])


def _distinct_labels(runs: Sequence[Record], suites: Sequence[Sequence[str]]) -> list[str]:
    """Runs share a label only if they differ just in suites."""
    servers = list(dict.fromkeys(filter(None, (run["server"] for run in runs))))
    settings = [
        _settings(run) | {"server": servers.index(run["server"]) + 1 if run["server"] else None}
        for run in runs
    ]
    marks = [_controls(run) for run in runs]

    def alike() -> list[list[int]]:
        groups: dict[tuple[str, ...], list[int]] = {}
        for index, run in enumerate(runs):
            groups.setdefault((_name(run), *marks[index]), []).append(index)
        return list(groups.values())

    for group in alike():
        for key in dict.fromkeys(key for index in group for key in settings[index]):
            if len({str(settings[index].get(key)) for index in group}) > 1:
                for index in group:
                    if (value := settings[index].get(key)) is not None:
                        marks[index].append(f"{key} {value}")
    for group in alike():
        covered = [suite for index in group for suite in suites[index]]
        if len(covered) > len(set(covered)):
            distinct = len({runs[index]["run"] for index in group}) == len(group)
            for index in group:
                marks[index].append(str(runs[index]["run" if distinct else "folder"]))
    return [
        f"{_name(run)} ({', '.join(own)})" if own else _name(run)
        for run, own in zip(runs, marks, strict=True)
    ]


def own_label(label: str, participant: int | None) -> str:
    """A run's label, for when it is spoken of apart from the rest of its study."""
    return f"participant {participant}".join(label.rsplit(POOLED, 1)) if participant else label


def by_model(trials: pd.DataFrame) -> pd.DataFrame:
    """For each label, its model's `name` and its `effort`: by name, and then by rising effort.

    Runs of one `series` differ in their effort, and in none of the protocol's controls.
    """
    rows = []
    for run in _records(trials.drop_duplicates("label"), "label"):
        settings = _settings(run)
        effort, budget = settings.get("reasoning_effort"), settings.get("thinking_budget")
        rows.append(
            {
                "label": run["label"],
                "name": _name(run),
                "series": ", ".join([_name(run), *_controls(run)]),
                "level": EFFORTS.index(effort) if effort in EFFORTS else -1,
                "budget": budget or 0,
                "effort": effort or ("" if budget is None else f"{budget:,}"),
            }
        )
    order = ["name", "series", "level", "budget", "label"]
    return pd.DataFrame(rows, columns=[*order, "effort"]).sort_values(order).set_index("label")


def _records(runs: pd.DataFrame, *more: str) -> list[Record]:
    runs = runs.reindex(columns=[*_OF_A_RUN, *more]).astype(object)
    return runs.where(runs.notna(), None).to_dict("records")


def _name(run: Record) -> str:
    return str(run["model_label"] or run["model"])


def _settings(run: Record) -> Record:
    return {**json.loads(run["settings"] or "{}"), **{key: run[key] for key in _PROTOCOL}} | {
        "participant": None
    }


def _controls(settings: Record) -> list[str]:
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
    recorded = _settings(settings)
    marks += [mark for name, mark in _OF_AGENTS.items() if recorded.get(name)]
    if who := settings["participant"]:
        marks.append(POOLED if who == POOLED else f"participant {who}")
    return marks
