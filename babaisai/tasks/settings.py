"""The settings that decide what is asked. An Experiment or a suite fills in a default of None."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from babaisai.files import PathLike
from babaisai.settings import setting

VIEWS = ("image", "text", "both")
# Those that shape the messages, and so set one run apart from another.
PROTOCOL = ("mode", "view", "shots", "study", "tile_size", "max_turns", "history")


@dataclass(kw_only=True, repr=False)  # a repr would show the salt
class TaskSettings:
    suite: Any = setting(
        None,
        "NAME",
        "A suite, a family, its file or a run folder. May be repeated. Default: paper.",
        list[str],
    )
    seeds: int | None = setting(
        None, "N", "Each has its own examples. Default: 5, or 1 for ladder.", ge=1, le=10_000
    )
    levels: int | None = setting(
        None, "N", "For each family and seed. Default: 1, or 30 for ladder.", ge=1, le=10_000
    )
    generations: int | None = setting(
        None, "N", "Replies a level. Default: 5, or 1 for ladder and human.", ge=1, le=1_000
    )
    mode: str = setting(None, "MODE", "The way to answer.")
    view: str = setting("image", "VIEW", "Boards as image, text or both.")
    shots: int = setting(
        None, "N", "Examples in the prompt. Default: 10, or 0 for episodes.", ge=0, le=100
    )
    study: bool = setting(True, None, "Let the model study the examples first, as the paper does.")
    prompt: PathLike | None = setting(None, "FILE", "Jinja blocks that replace ours.", Path)
    tile_size: int = setting(32, "N", "Pixels for each cell.", ge=16, le=128)
    max_turns: int = setting(30, "N", "Replies in an episode.", ge=1, le=1_000)
    history: int = setting(8, "N", "Turns of an episode kept in view.", ge=1, le=1_000)
    levels_from: PathLike | None = setting(None, "DIR", "Level files, in place of a suite.", Path)
    salt: str = setting(None, "SECRET", "Draw a private test set. Better: set BABAISAI_SALT.")
