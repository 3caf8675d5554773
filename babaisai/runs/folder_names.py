"""Which folder a model's run goes in."""

import glob
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.runs.format import RunRecord, Track, read_run_record, without_keys_in
from babaisai.tasks.records import digest
from babaisai.tasks.settings import PROTOCOL
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class Identity:
    """What tells a run from the others of a command."""

    settings: dict[str, Any]  # its model, endpoint and parameters
    label: str | None = None
    server_moved: bool = False
    track: Track | None = None  # as its user gave it
    is_known: bool = False  # whether the replies surely come from the model that it names
    asked: dict[str, Any] = field(default_factory=dict)  # as `asked_in` gives it
    prompt_name: str | None = None  # of the user's own file
    may_be_unaligned: bool = False  # whether a run that was begun so is this run


def asked_in(task: Task) -> dict[str, Any]:
    """What tells the conditions of a model apart, under the names that run.json has."""
    settings = task.settings
    align = None if settings.view == "image" else settings.align
    protocol = {name: getattr(settings, name) for name in PROTOCOL}
    return protocol | {"align": align, "prompt": task.prompt.fingerprint}


def telling_apart(records: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Of each record, the values that set it apart, without any that an earlier one implies."""
    marks: list[dict[str, Any]] = [{} for _ in records]
    for name in dict.fromkeys(name for record in records for name in record):
        groups, values = list(map(str, marks)), defaultdict(set)
        for group, record in zip(groups, records, strict=True):
            values[group].add(str(record.get(name)))
        for own, group, record in zip(marks, groups, records, strict=True):
            if len(values[group]) > 1 and record.get(name) is not None:
                own[name] = record[name]
    return marks


def names_of(runs: Sequence[Identity]) -> list[str]:
    names = [run.label or run.settings["model"] for run in runs]
    marks = (", ".join(f"{key} {it}" for key, it in own.items()) for own in _marks(runs, names))
    return [f"{name} ({own})" if own else name for name, own in zip(names, marks, strict=True)]


def folders_for(runs: Sequence[Identity], out: Path) -> list[Path]:
    """A run keeps the folder that it has, however the list of runs around it changes."""
    models = [run.settings["model"] for run in runs]
    homes = _homes(list(dict.fromkeys(models)), out)
    stored = {
        folder: read_run_record(folder)
        for home in homes.values()
        for folder in [home, *sorted(out.glob(f"{glob.escape(home.name)}@*"))]
        if (folder / "run.json").exists()
    }
    folders = _stored_folders(runs, stored, out)
    # A model with none of its runs here may have had a setting changed by mistake. Its folder then
    # refuses it, before its replies are bought again.
    going_on = {models[number] for number in folders}
    for number, (run, marks) in enumerate(zip(runs, _marks(runs, models), strict=True)):
        if number not in folders:
            home, taken = homes[models[number]], [*folders.values()]
            taken += stored if models[number] in going_on else []
            name = ",".join(f"{key}={_plain_name(value)}" for key, value in marks.items())
            folder = out / f"{home.name}@{name[:100]}" if marks else home
            if str(folder).lower() in (str(each).lower() for each in taken):
                folder = out / f"{home.name}@{digest(_flat(run.settings), run.asked)[:8]}"
            folders[number] = folder
    return [folders[number] for number in range(len(runs))]


def _stored_folders(
    runs: Sequence[Identity], stored: dict[Path, RunRecord], out: Path
) -> dict[int, Path]:
    """By number, those of the runs that have been begun."""
    # Lined-up text comes first, for a run that may have either.
    order = sorted(stored, key=lambda folder: "align" not in stored[folder].settings)
    unclaimed = {folder: _flat(stored[folder].settings) for folder in order}
    folders: dict[int, Path] = {}

    def matching(run: Identity, **ignored: None) -> list[Path]:
        own = _flat(run.settings) | ignored
        same = (folder for folder, it in unclaimed.items() if it | ignored == own)
        return [folder for folder in same if _is_asked_alike(run, stored[folder].settings)]

    for number, run in sorted(enumerate(runs), key=lambda each: each[1].may_be_unaligned):
        if participant := run.settings["parameters"].get("participant"):
            folders[number] = participant_folder(out, participant)
        elif same := matching(run):
            del unclaimed[folders.setdefault(number, same[0])]
    for number, run in enumerate(runs):
        if run.server_moved and number not in folders:
            moved = matching(run, server=None)
            moved = [folder for folder in moved if stored[folder].label == run.label] or moved
            if len(moved) > 1:
                raise UserError(
                    f"Both {moved[0]} and {moved[1]} may be the run whose server moved. "
                    "Move the other one out of that folder."
                )
            if moved:
                del unclaimed[folders.setdefault(number, moved[0])]
    return folders


def _is_asked_alike(run: Identity, stored: dict[str, Any]) -> bool:
    is_aligned_alike = run.may_be_unaligned or bool(run.asked["align"]) == ("align" in stored)
    names = run.asked.keys() - {"align"}
    return is_aligned_alike and all(stored.get(name) == run.asked[name] for name in names)


def _marks(runs: Sequence[Identity], groups: Sequence[str]) -> list[dict[str, str]]:
    """The settings that set each run apart from the others of its group."""
    records = [
        {"group": group} | run.asked | {"prompt": run.prompt_name} | _flat(run.settings)
        for run, group in zip(runs, groups, strict=True)
    ]
    found = telling_apart(records)
    return [{name: str(it) for name, it in own.items() if name != "group"} for own in found]


def participant_folder(out: Path, number: int) -> Path:
    """A study's runs stand together, which is what pools them."""
    return out / "human-study" / f"participant-{number:02}"


def _flat(identity: dict[str, Any]) -> dict[str, Any]:
    """What cannot go in a folder's name, such as an address, is there as a hash."""
    flat = json.loads(json.dumps(without_keys_in(identity).get("parameters", {}), sort_keys=True))
    flat |= {"server": identity["endpoint"]} if identity.get("endpoint") else {}
    hashed = {name: digest(flat[name])[:8] for name in flat.keys() & {"server", "extra"}}
    return {"model": identity["model"], **flat, **hashed}


def _homes(models: Sequence[str], out: Path) -> dict[str, Path]:
    """A folder is named after its model, with a hash where that would not tell two apart."""
    homes: dict[str, Path] = {}
    for model in models:
        plain = out / _plain_name(model)
        readable = re.sub(r"[^\w.-]+", "-", model)[:50].strip(".-")
        hashed = out / f"{readable or 'model'}-{digest(model)[:8]}"
        owner = _owner(plain)
        taken = plain.name.lower() in (folder.name.lower() for folder in homes.values())
        free = owner is None and model.isascii() and not taken and not hashed.exists()
        homes[model] = plain if owner == model or free else hashed
    return homes


def _plain_name(model: str) -> str:
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", model).strip(".-")
    return name if 0 < len(name) <= 100 else f"{name[:80]}model-{digest(name)[:8]}"


def _owner(folder: Path) -> str | None:
    return read_run_record(folder).settings["model"] if (folder / "run.json").exists() else None
