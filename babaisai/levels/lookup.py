"""The board that a name on the command line stands for."""

import os
import re

from babaisai.errors import UserError, unknown
from babaisai.files import shipped
from babaisai.game import Board, LevelFile, load_board, load_levels
from babaisai.levels.family import OWN_FILE
from babaisai.levels.generating import generate
from babaisai.levels.level import Level
from babaisai.levels.names import families

_SEEDED = re.compile(r"(.+):(\d{1,18})")


def tutorial() -> list[LevelFile]:
    return load_levels(shipped("envs", "tutorial"))


def chosen_seed(in_name: str | None, given: int | None) -> int:
    """A seed may end a level's name, or be given beside it. The default is 0."""
    if in_name is None:
        return given or 0
    if given not in (None, int(in_name)):
        raise UserError(f"The seed is given as both {in_name} and {given}. Give it once.")
    return int(in_name)


def find_board(
    name: str, seed: int | None = None, index: int = 0, salt: str = ""
) -> tuple[Board, Level | None]:
    """A file's or a tutorial's board; or a family's (`NAME` or `NAME:SEED`) with its level."""
    seeded = _SEEDED.fullmatch(name)
    family = seeded[1] if seeded else name
    known = family.removeprefix("env/").removesuffix("@1") in families()
    # A folder of results may well be named after a family; a file is meant to be read.
    if OWN_FILE.fullmatch(family) or (known and not os.path.isfile(name)):  # noqa: PTH113
        level = generate(family, chosen_seed(seeded[2] if seeded else None, seed), index, salt=salt)
        return level.board, level
    on_disk = any(map(os.path.exists, (name, name.rpartition("#")[0])))
    if on_disk or re.search(r"[./\\]", name.removeprefix("env/")):
        return load_board(name), None
    lessons = {level.name: level.board for level in tutorial() if level.board}
    if name not in lessons:
        raise unknown("level", family, [*families(), *lessons])
    return lessons[name], None
