"""Label each run with its model and with whatever sets it apart from the other runs.

Trials with the same label are scored together. Runs share a label only if they differ just in
their suites, or are the participants of one study.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from babaisai.report.wording import marked_label
from babaisai.scores.averages import Record, count_gaps
from babaisai.scores.effects import EFFORTS
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.modes.registry import find_mode

_POOLED = "pooled"
_OF_AGENTS = {"mcp": "MCP", "rules": "active rules", "move_to": "move_to"}
_PROTOCOL = ("model", "mode", "view", "shots", "study", "private")
_OF_A_RUN = [
    *_PROTOCOL,
    *("run", "folder", "model_label", "settings", "server", "participant", "track", "prompt"),
]


class Label(NamedTuple):
    shared: str  # the same for all the participants of a study
    own: str  # names the participant too


def labelled(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with a `label` column. One that is there already is kept."""
    if "label" in trials:
        return trials
    columns = [column for column in _OF_A_RUN if column in trials]
    number = trials.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
    runs = _records(trials.drop_duplicates(columns))
    labels = run_labels(runs, list(trials.groupby(number)["suite"].unique()))
    return trials.assign(label=pd.array([label.shared for label in labels], dtype="str")[number])


def run_labels(runs: Sequence[Record], suites: Sequence[Sequence[str]]) -> list[Label]:
    """From each run's columns and suites."""
    keys = [_study(run) or index for index, run in enumerate(runs)]
    entries: dict[object, Record] = {}  # a run, or a whole study
    for key, run, own in zip(keys, runs, suites, strict=True):
        if keys.count(key) > 1:
            study = Path(run["folder"] or "").parent
            run = run | {"participant": _POOLED, "run": study.parent.name, "folder": study}
        entries.setdefault(key, run | {"suites": own})
    marks = dict(zip(entries, _differences(list(entries.values())), strict=True))
    return [
        Label(_label(entries[key], marks[key]), _label(run, marks[key]))
        for key, run in zip(keys, runs, strict=True)
    ]


def marked_labels(trials: pd.DataFrame) -> dict[str, str]:
    """Each label as it is shown: marked if its run is unfinished or has failed trials."""
    runs = trials.reindex(columns=["status", "partial"], fill_value=False).groupby(trials["label"])
    return {str(label): marked_label({"label": label} | count_gaps(own)) for label, own in runs}


def by_model(trials: pd.DataFrame) -> pd.DataFrame:
    """For each label, its model's `name`, `effort` and `series`, by name and by rising effort."""
    rows = []
    for run in _records(trials.drop_duplicates("label"), "label"):
        settings = _settings(run)
        effort, budget = settings.get("reasoning_effort"), settings.get("thinking_budget")
        series = ", ".join([_name(run), *_controls(run)])  # shared by runs that differ in effort
        level = EFFORTS.index(effort) if effort in EFFORTS else -1
        shown = effort or ("" if budget is None else f"{budget:,}")
        rows.append([_name(run), series, level, budget or 0, run["label"], shown])
    order = ["name", "series", "level", "budget", "label"]
    return pd.DataFrame(rows, columns=[*order, "effort"]).sort_values(order).set_index("label")


def conditions_of(trials: pd.DataFrame) -> tuple[dict[str, Record], dict[str, str]]:
    """By label, the settings that each run's user chose, and the name of its model."""
    runs = _records(trials.drop_duplicates("label"), "label")
    conditions = {}
    for run, own in zip(runs, _named_settings(runs), strict=True):
        own.setdefault("mode_version", 1)
        own["align"] = None if run["view"] == "image" else own.get("align", False)
        conditions[run["label"]] = own | {"track": run["track"]}
    return conditions, {run["label"]: _name(run) for run in runs}


def value_words(value: object) -> str:
    """As an experiment file would have it."""
    return "default" if value is None else str(value).lower() if type(value) is bool else str(value)


def setting_words(name: str, value: object) -> str:
    return str(value) if name in ("mode", "view", "runs") else f"{name} {value_words(value)}"


def _label(run: Record, differences: Sequence[str]) -> str:
    marks = [*_controls(run), *differences]
    return f"{_name(run)} ({', '.join(marks)})" if marks else _name(run)


def _differences(runs: Sequence[Record]) -> list[list[str]]:
    """What sets each run apart from others of its model: its settings, or else its folder."""
    settings = _named_settings(runs)
    traits = [_traits(run, own) for run, own in zip(runs, settings, strict=True)]
    lacked = {name for own in traits for name, has in own.items() if has is False}
    marks = [[name for name, has in own.items() if has and name in lacked] for own in traits]

    def alike() -> list[list[int]]:
        groups: dict[str, list[int]] = {}
        for index, run in enumerate(runs):
            groups.setdefault(_label(run, marks[index]), []).append(index)
        return list(groups.values())

    for group in alike():
        for key in dict.fromkeys(key for index in group for key in settings[index]):
            if len({str(settings[index].get(key)) for index in group}) > 1:
                for index in group:
                    if (value := settings[index].get(key)) is not None:
                        marks[index].append(f"{key} {value}")
    for group in alike():
        covered = [suite for index in group for suite in runs[index]["suites"]]
        if len(covered) > len(set(covered)):
            distinct = len({runs[index]["run"] for index in group}) == len(group)
            for index in group:
                marks[index].append(str(runs[index]["run" if distinct else "folder"]))
    return marks


def _named_settings(runs: Sequence[Record]) -> list[Record]:
    """With a number for each server, and for a user's prompt its name in place of its hash."""
    servers = list(dict.fromkeys(filter(None, (run["server"] for run in runs))))
    settings = [_settings(run) for run in runs]
    prompts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run, own in zip(runs, settings, strict=True):
        prompts[run["mode"], run["prompt"]].add(own.get("prompt", ""))
    for run, own in zip(runs, settings, strict=True):
        name = run["prompt"]
        if name and len(prompts[run["mode"], name]) > 1:  # as when the file was edited
            name += f" {own['prompt'][:6]}"
        own.update(prompt=name, server=run["server"] and servers.index(run["server"]) + 1)
    return settings


def _traits(run: Record, settings: Record) -> dict[str, bool | None]:
    """Each is said only beside a run that could have it and does not. They leave the `settings`."""
    is_play = run["mode"] == PlayMode.name
    return {
        "unaligned": None if run["view"] == "image" else not settings.pop("align", False),
        "no limit on moves": not settings.pop("mode_version", None) if is_play else None,
        "tools": run["track"] and run["track"] == "tools",
    }


def _controls(run: Record) -> list[str]:
    """How a run departs from the paper's protocol. This is said even of a run on its own."""
    mode = find_mode(run["mode"])
    marks = [] if mode.follows_paper else [mode.name]
    if run["view"] != "image":
        marks.append("image and text" if run["view"] == "both" else f"{run['view']} view")
    if mode.follows_paper and run["shots"] != mode.shots:
        marks.append(f"{run['shots']}-shot")
    if mode.follows_paper and run["shots"] and not run["study"]:
        marks.append("no study")
    if run["private"]:
        marks.append("private")
    settings = _settings(run)
    marks += [mark for name, mark in _OF_AGENTS.items() if settings.get(name)]
    if who := run["participant"]:
        marks.append(_POOLED if who == _POOLED else f"participant {who}")
    return marks


def _study(run: Record) -> str | None:
    """What is the same for all the participants of one study."""
    if run["participant"] is None:
        return None
    return json.dumps([str(Path(run["folder"] or "").parent), _settings(run), run["track"]])


def _records(runs: pd.DataFrame, *more: str) -> list[Record]:
    runs = runs.reindex(columns=[*_OF_A_RUN, *more]).astype(object)
    return runs.where(runs.notna(), None).to_dict("records")


def _name(run: Record) -> str:
    return str(run["model_label"] or run["model"])


def _settings(run: Record) -> Record:
    protocol = {key: run[key] for key in _PROTOCOL}
    return json.loads(run["settings"] or "{}") | protocol | {"participant": None}
