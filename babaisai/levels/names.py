"""The names of families and levels. Gymnasium needs them at import, so this stays light."""

import fnmatch
import re
from functools import cache
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.files import read_shipped_toml, shipped

FAMILY_FILE = re.compile(
    r"(?P<path>.*\.(?:toml|jsonl))(?::(?P<name>[^/\\]*))?", re.IGNORECASE | re.DOTALL
)

EVERY_RUNG = "knot-*"

_SEEDED = re.compile(r"(?P<family>.+)[:/ ](?P<seed>\d{1,18})")


def families() -> list[str]:
    """The names of the families that ship with the package: the paper's 53 come first."""
    return list(shipped_files())


def paper_families() -> list[str]:
    return families()[:53]


@cache
def shipped_files() -> dict[str, Path]:
    rungs = shipped("envs", "families", "knots").glob(f"{EVERY_RUNG}.jsonl")
    return {
        name: path
        for group in ("paper", "shuffled", "frontier", "ladder")
        for path in sorted(shipped("envs", "families", group).glob("*.toml"))
        for name in _names_in(read_shipped_toml(path))
    } | {path.stem: path for path in sorted(rungs, key=lambda path: (len(path.stem), path))}


def versioned(name: str, version: int) -> str:
    """A bare name means version 1 for good; a later version stands beside it as NAME@2."""
    return name if version == 1 else f"{name}@{version}"


def shipped_name(name: str) -> str | None:
    """The shipped family that a name stands for, which may have `env/` before it or `@1` after."""
    name = name.removeprefix("env/").removesuffix("@1")
    return name if name in shipped_files() else None


def check_name(name: str) -> None:
    """Refuse a rung that the bank lacks, and a version of a family that we do not ship."""
    if re.fullmatch(r"knots?-\d{1,9}", name) and not shipped_name(name):
        rungs = ", ".join(fnmatch.filter(shipped_files(), EVERY_RUNG))
        raise UserError(f"There is no {name}. Choose from {rungs}, or use `babaisai mine`.")
    family, _, version = name.removeprefix("env/").partition("@")
    if family in shipped_files() and version.isdecimal() and not shipped_name(name):
        raise UserError(
            f"{family} has no version {version[:20]}. "
            f"A seed is written FAMILY:SEED, as in {family}:3."
        )


def parse_level_name(name: str, seed: int | None = None) -> tuple[str, int]:
    """The family and seed in FAMILY or FAMILY:SEED, where `/` or a space may stand for `:`."""
    family = name.strip()
    if seeded := _SEEDED.fullmatch(family):
        if seed not in (None, int(seeded["seed"])):
            raise UserError(f"The seed is given as both {seeded['seed']} and {seed}. Give it once.")
        family, seed = seeded["family"], int(seeded["seed"])
    check_name(family)
    return shipped_name(family) or family, seed or 0


def _names_in(file: dict[str, Any]) -> list[str]:
    names = file.get("families") or [
        file["name"] + suffix + tag
        for tag in ("", *file.get("subsets", ()))
        for suffix in ("", *file.get("variants", ()))
    ]
    return [versioned(name, file.get("version", 1)) for name in names]
