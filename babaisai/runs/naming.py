"""Which folder a model's run goes in."""

import re
from collections.abc import Sequence
from pathlib import Path

from babaisai.errors import UserError
from babaisai.runs.format import read_run_record
from babaisai.tasks.records import digest


def folders_for(models: Sequence[str], out: Path) -> list[Path]:
    """A folder is named after its model, with a hash where that would not tell two apart."""
    folders: list[Path] = []
    for model in models:
        if models.count(model) > 1:
            raise UserError(f"Two models named {model} would share the folder. Drop or rename one.")
        plain = out / _plain_name(model)
        readable = re.sub(r"[^\w.-]+", "-", model)[:50].strip(".-")
        hashed = out / f"{readable or 'model'}-{digest(model)[:8]}"
        owner = _owner(plain)
        taken = plain.name.lower() in (folder.name.lower() for folder in folders)
        free = owner is None and model.isascii() and not taken and not hashed.exists()
        folders.append(plain if owner == model or free else hashed)
    return folders


def _plain_name(model: str) -> str:
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", model).strip(".-")
    return name if 0 < len(name) <= 100 else f"{name[:80]}model-{digest(name)[:8]}"


def _owner(folder: Path) -> str | None:
    return read_run_record(folder).settings["model"] if (folder / "run.json").exists() else None
