"""The board that a name on the command line stands for."""

import os
import re

from babaisai.errors import unknown
from babaisai.files import shipped
from babaisai.game import Board, LevelFile, load_board, load_levels
from babaisai.levels.generator import generate
from babaisai.levels.level import Level
from babaisai.levels.names import FAMILY_FILE, families, parse_level_name


def tutorial() -> list[LevelFile]:
    return load_levels(shipped("envs", "tutorial"))


def find_board(
    name: str, seed: int | None = None, index: int = 0, salt: str = ""
) -> tuple[Board, Level | None]:
    """A file's or a tutorial's board; or a family's (`NAME` or `NAME:SEED`) with its level."""
    # A file wins over a family of the same name. A folder does not: results are often named so.
    if os.path.isfile(name) and not FAMILY_FILE.fullmatch(name):  # noqa: PTH113
        return load_board(name), None
    family, seed = parse_level_name(name, seed)
    if FAMILY_FILE.fullmatch(family) or family in families():
        level = generate(family, seed, index, salt=salt)
        return level.board, level
    on_disk = any(map(os.path.exists, (name, name.rpartition("#")[0])))
    if on_disk or re.search(r"[./\\]", name.removeprefix("env/")):
        return load_board(name), None
    lessons = {level.name: level.board for level in tutorial() if level.board}
    if name not in lessons:
        raise unknown("level", family, [*families(), *lessons])
    return lessons[name], None
