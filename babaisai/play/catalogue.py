"""The levels that a player may enter: a folder's, the tutorial's, and each family's by seed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.game import Board, LevelFile, load_board, load_levels
from babaisai.levels import families, generate
from babaisai.levels.lookup import tutorial
from babaisai.levels.names import FAMILY_FILE, parse_level_name

Group = Literal["file", "tutorial", "family", "live"]
MAX_SEED = 10**18 - 1

_MOVES = re.compile(r"\b[udlrws]{6,}\b", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """A line of the level list."""

    name: str
    group: Group
    title: str = ""
    problem: str | None = None


@dataclass(frozen=True)
class Puzzle:
    """A level as a player may know it: with no plan and no solution."""

    name: str
    title: str
    board: Board
    renaming: Mapping[str, str] = field(default_factory=dict)


class Catalogue:
    """Files are read before play begins. `open` only looks a name up, and never reads a path."""

    def __init__(self, folder: PathLike | None = None, salt: str = "") -> None:
        self._salt = salt
        self._files: dict[str, tuple[Group, LevelFile]] = {}
        self._families = {name: name for name in families()}  # one from a file has its path
        if folder is not None:
            self._add("file", load_levels(folder))
        self._add("tutorial", tutorial())

    @cached_property
    def nouns(self) -> frozenset[str]:
        boards = [level.board for _, level in self._files.values() if level.board]
        return frozenset(piece.name for board in boards for piece in board.pieces)

    def admit(self, level: str) -> str:
        """The name of a level given on the command line, where it may also be a file's path."""
        if level not in self._files and FAMILY_FILE.fullmatch(path := parse_level_name(level)[0]):
            self._families = {Path(path).name: path, **self._families}
            return self.open(Path(path).name + level.strip().removeprefix(path)).name
        if level not in self._files and os.path.isfile(level.partition("#")[0]):  # noqa: PTH113
            name = Path(level).name
            self._files = {name: ("file", LevelFile(name, name, load_board(level))), **self._files}
            return name
        return self.open(level).name

    def _add(self, group: Group, levels: list[LevelFile]) -> None:
        for level in levels:
            taken = level.name in self._files
            name = f"{group}/{level.name}" if taken else level.name
            self._files[name] = group, _without_solution(level)

    def listings(self) -> list[Listing]:
        files = [
            Listing(name, group, "" if level.title == name else level.title, level.problem)
            for name, (group, level) in self._files.items()
        ]
        return files + [Listing(name, "family") for name in self._families]

    def open(self, name: str, seed: int | None = None) -> Puzzle:
        """A file's level, or a family's: `FAMILY:SEED`, or `FAMILY` with `seed` (default 0)."""
        name = name if name in self._files else name.strip()
        if name in self._files:
            level = self._files[name][1]
            if level.board is None:
                raise UserError(f"Level {name!r} cannot be played. {level.problem}")
            return Puzzle(name, level.title, level.board)

        family, seed = parse_level_name(name[:200], seed)
        if family not in self._families:
            raise unknown("level", name, [*self._files, *self._families])
        if not 0 <= seed <= MAX_SEED:
            raise UserError("The seed must be a whole number from 0 up, of at most 18 digits.")
        drawn = generate(self._families[family], seed, salt=self._salt)
        return Puzzle(f"{family}:{seed}", f"{family}, seed {seed}", drawn.board, drawn.renaming)


def _without_solution(level: LevelFile) -> LevelFile:
    """A text file of moves, kept beside its level, must not show up as a board or in an error."""
    board, problem = level.board, level.problem and _MOVES.sub("...", level.problem)
    if board and not any(piece.word for piece in board.pieces):
        board, problem = None, "It has no word tiles, so it is not a level."
    return replace(level, board=board, problem=problem, solution=None)
