"""Load a family by name from `envs/`, or from a user's own file."""

import fnmatch
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike, line_of, parse_toml, read_text, read_toml
from babaisai.levels.family_file import RenamedFile
from babaisai.levels.frontier.cave_levels import CaveFile, Caves
from babaisai.levels.knots.bank import HELD_OUT, Bank, banks_in
from babaisai.levels.ladder.rungs import Ladder, LadderFile
from babaisai.levels.layout import Layout, LayoutFile
from babaisai.levels.level import MOVES_ALLOWED, STEP_LIMIT
from babaisai.levels.names import (
    EVERY_RUNG,
    FAMILY_FILE,
    check_name,
    shipped_files,
    shipped_name,
    versioned,
)

_MINED = re.compile(rf"(?is)(?P<path>.*\.jsonl)(?P<held_out>{HELD_OUT})?(?::(?P<name>[^/\\]*))?")


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    version: int | str  # for a file of knots, a hash of them
    description: str
    source: Layout | Caves | Ladder | Bank | RenamedFile
    size: tuple[int, int]
    max_steps: int  # every level can be won in this many moves
    pair: str | None = None  # "twins" or "impossible", where two levels are drawn together

    @property
    def knots(self) -> Bank | None:
        return self.source if isinstance(self.source, Bank) else None

    @property
    def rung(self) -> int | None:
        """In pushes for knots, and in steps on the ladder."""
        if isinstance(self.source, Ladder):
            return self.source.rung.depth
        return self.knots.rung if self.knots else None


def load_family(name: PathLike) -> Family:
    """By name, or from `FILE` (its first family) or `FILE:NAME`. A file is TOML, or holds knots."""
    if not (own := _MINED.fullmatch(str(name)) or FAMILY_FILE.fullmatch(str(name))):
        return _shipped(shipped_name(str(name)) or str(name))
    known = families_in(own["path"], bool(own.groupdict().get("held_out")))
    wanted = own["name"] or next(iter(known))
    if wanted not in known:
        raise unknown("family", wanted, known)
    return known[wanted]


def families_in(path: PathLike, held_out: bool = False) -> dict[str, Family]:
    """The families of a TOML file, or the rungs of a file of knots."""
    path = Path(path)
    if path.suffix.lower() == ".toml":
        return _families_in(path, read_text(path))
    # A file of knots is too long to read for each level, so its time and size tell if it changed.
    status = path.stat() if path.is_file() else None
    stamp = status and (status.st_ino, status.st_mtime_ns, status.st_size)
    return _rungs_in(path, held_out, stamp)


def expanded(family: PathLike) -> list[str]:
    """`knot-*` stands for the rungs of the bank, and a mined file for its own."""
    if family == EVERY_RUNG:
        return fnmatch.filter(shipped_files(), EVERY_RUNG)
    if (mined := _MINED.fullmatch(str(family))) and mined["name"] is None:
        return [f"{family}:{name}" for name in families_in(mined["path"], bool(mined["held_out"]))]
    return [str(family)]


@cache
def _shipped(name: str) -> Family:
    if name not in shipped_files():
        check_name(name)
        raise unknown("family", name, shipped_files())
    return families_in(shipped_files()[name])[name]


@lru_cache(maxsize=64)
def _families_in(path: Path, text: str) -> dict[str, Family]:
    readers = {"layout": _layouts, "cave": _caves, "ladder": _ladders, "renamed": _renamed}
    kind = str(parse_toml(text, path).get("kind", "layout"))
    if kind not in readers:
        raise UserError(f"{path}, line {line_of(text, 'kind')}: {unknown('kind', kind, readers)}")
    return {family.name: family for family in readers[kind](path, text)}


@lru_cache(maxsize=32)
def _rungs_in(path: Path, held_out: bool, stamp: object) -> dict[str, Family]:
    families = {}
    for bank in banks_in(path, held_out):
        name, boards = f"knot-{bank.rung}", [knot.board for knot in bank.knots]
        about = f"A mined board whose shortest win has about {bank.rung} pushes."
        side = max(max(board.width, board.height) for board in boards)
        longest = max(len(knot.moves) for knot in bank.knots)
        version = bank.checksum if bank.path else 1
        families[name] = Family(name, version, about, bank, (side, side), MOVES_ALLOWED * longest)
    return families


def _layouts(path: Path, text: str) -> Iterator[Family]:
    file = read_toml(path, LayoutFile)
    if fault := next(file.faults(), None):
        raise UserError(f"{path}, line {line_of(text, fault[0])}: {fault[1]}")
    for name, description, layout in file.layouts():
        name = versioned(name, file.version)
        yield Family(name, file.version, description, layout, layout.size, STEP_LIMIT)


def _caves(path: Path, text: str) -> Iterator[Family]:
    file = read_toml(path, CaveFile)
    for name, member in file.families.items():
        name, source = versioned(name, file.version), Caves(file, member)
        about = name, file.version, member.description
        yield Family(*about, source, member.size, file.max_steps, member.pair)


def _ladders(path: Path, text: str) -> Iterator[Family]:
    file = read_toml(path, LadderFile)
    for name, rung in file.families.items():
        about = versioned(name, file.version), file.version, rung.description
        # A win takes the rooms in turn and never goes back, so it has fewer moves than cells.
        yield Family(*about, Ladder(file, rung), rung.size, math.prod(rung.size))


def _renamed(path: Path, text: str) -> Iterator[Family]:
    file = read_toml(path, RenamedFile)
    if file.of not in shipped_files():
        error = unknown("family", file.of, shipped_files())
        raise UserError(f"{path}, line {line_of(text, 'of')}: {error}")
    name, of = versioned(file.name, file.version), _shipped(file.of)
    yield Family(name, file.version, file.description, file, of.size, of.max_steps, of.pair)
