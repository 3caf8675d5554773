"""Which folder a model's run goes in."""

import glob
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.runs.format import Track, read_run_record, without_keys_in
from babaisai.tasks.records import digest


@dataclass(frozen=True)
class Identity:
    """What tells a run from the others of a command."""

    settings: dict[str, Any]  # its model, endpoint and parameters
    label: str | None = None
    server_moved: bool = False
    track: Track | None = None  # as its user gave it
    is_known: bool = False  # whether the replies surely come from the model that it names

    def marks(self, others: Sequence["Identity"]) -> dict[str, str]:
        """The settings that set it apart from other runs of its model."""
        alike = [_flat(e.settings) for e in others if e.settings["model"] == self.settings["model"]]
        own = _flat(self.settings)
        names = [name for name in own if any(each.get(name) != own[name] for each in alike)]
        return {name: str(own[name]) for name in names}

    def name(self, others: Sequence["Identity"]) -> str:
        alike = [other for other in others if other.label == self.label]
        marks = ", ".join(f"{name} {value}" for name, value in self.marks(alike).items())
        return (self.label or self.settings["model"]) + (f" ({marks})" if marks else "")


def folders_for(runs: Sequence[Identity], out: Path) -> list[Path]:
    """A run keeps the folder that it has, however the list of runs around it changes."""
    homes = _homes(list(dict.fromkeys(each.settings["model"] for each in runs)), out)
    stored = {
        folder: read_run_record(folder)
        for home in homes.values()
        for folder in [home, *sorted(out.glob(f"{glob.escape(home.name)}@*"))]
        if (folder / "run.json").exists()
    }
    unclaimed = {folder: _flat(record.settings) for folder, record in stored.items()}
    folders: dict[int, Path] = {}
    for number, run in enumerate(runs):
        own = _flat(run.settings)
        if "participant" in own:
            folders[number] = participant_folder(out, own["participant"])
        elif same := [folder for folder, it in unclaimed.items() if it == own]:
            del unclaimed[folders.setdefault(number, same[0])]
    for number, run in enumerate(runs):
        if run.server_moved and number not in folders:
            own = _flat(run.settings) | {"server": None}
            moved = [folder for folder, it in unclaimed.items() if it | {"server": None} == own]
            moved = [folder for folder in moved if stored[folder].label == run.label] or moved
            if len(moved) > 1:
                raise UserError(
                    f"Both {moved[0]} and {moved[1]} may be the run whose server moved. "
                    "Move the other one out of that folder."
                )
            if moved:
                del unclaimed[folders.setdefault(number, moved[0])]
    for number, run in enumerate(runs):
        if number not in folders:
            home, marks = homes[run.settings["model"]], run.marks(runs)
            name = ",".join(f"{key}={_plain_name(value)}" for key, value in marks.items())
            folder = out / f"{home.name}@{name[:100]}" if marks else home
            if str(folder).lower() in (str(each).lower() for each in folders.values()):
                folder = out / f"{home.name}@{digest(_flat(run.settings))[:8]}"
            folders[number] = folder
    return [folders[number] for number in range(len(runs))]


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
