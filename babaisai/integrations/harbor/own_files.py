"""Copy a user's suites, families and levels into a task, so that they need no file outside it.

Each goes to a folder of its own, `files/NUMBER/`, as its name is that of a suite and must stay.
"""

import json
import shutil
from pathlib import Path
from typing import Any

from babaisai.files import parse_toml, read_text
from babaisai.levels.names import FAMILY_FILE

_LISTS_OF_NAMES = {"include", "rotate", "examples", "tests"}  # in a suite's file


def copy_folder(folder: Path, game: Path) -> str:
    """Returns its path from `game`. Hidden files stay behind, as `.env` holds keys."""
    copy = Path("files", "0", folder.resolve().name)
    shutil.copytree(folder, game / copy, ignore=shutil.ignore_patterns(".*"))
    return copy.as_posix()


def copy_suites(names: list[str], game: Path) -> list[str]:
    """Returns the names by which a command in `game` finds these suites and families."""
    copies: dict[Path, Path] = {}

    def copied(name: str, folder: Path, prefix: str) -> str:
        if not (own := FAMILY_FILE.fullmatch(name)):
            return name
        source = folder / own["path"]
        if source.resolve() not in copies:
            copy = copies[source.resolve()] = Path(str(len(copies)), source.name)
            (game / "files" / copy.parent).mkdir(parents=True)
            write(source, game / "files" / copy)
        return f"{prefix}/{copies[source.resolve()].as_posix()}{name[own.end('path') :]}"

    def write(source: Path, copy: Path) -> None:
        table = parse_toml(read_text(source), source) if source.suffix.lower() == ".toml" else {}
        if not (lists := _LISTS_OF_NAMES & table.keys()):
            shutil.copyfile(source, copy)
            return
        for key in sorted(lists):
            table[key] = [copied(each.strip(), source.parent, "..") for each in table[key]]
        copy.write_text(
            "".join(f"{key} = {toml_value(it)}\n" for key, it in table.items()), "utf-8"
        )

    return [copied(name, Path(), "files") for name in names]


def toml_value(value: Any) -> str:
    """Text, numbers and lists are written as in JSON, but TOML forbids one more character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
