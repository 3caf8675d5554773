"""The settings that decide what is asked. An Experiment or a suite fills in a default of None."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import field_validator

from babaisai.errors import unknown
from babaisai.settings import SettingsModel, setting

VIEWS = ("image", "text", "both")
DEFAULT_VIEW_FOR_KNOTS = "text"  # as a picture tests sight as well
# Those that shape the messages, and so set one run apart from another.
PROTOCOL = ("mode", "view", "shots", "study", "tile_size", "max_turns", "history")
CONDITIONS = (*PROTOCOL, "align", "prompt")  # all that change how the same levels are asked


class TaskSettings(SettingsModel):
    suite: Sequence[str | Path] | Path | str | None = setting(
        None, "NAME", "A suite, a family, its file or a run folder. Default: paper."
    )
    seeds: int | None = setting(
        None,
        "N",
        "Seeds, each with its own examples. Default: 5, or 1 for ladder and knots.",
        ge=1,
        le=10_000,
    )
    levels: int | None = setting(
        None,
        "N",
        "Levels for each family and seed. Default: 1, 30 for ladder, all for a rung of knots.",
        ge=1,
        le=10_000,
    )
    generations: int | None = setting(
        None,
        "N",
        "Replies to each level. Default: 5, or 1 for ladder, knots and human.",
        ge=1,
        le=1_000,
    )
    trials: int | None = setting(
        None,
        "N",
        "The most trials of an adaptive test, such as knots. Default: 100, or 16 for human.",
        ge=1,
        le=10_000,
    )
    mode: str = setting(None, "MODE", "The way to answer.")
    view: str = setting("image", "VIEW", "Show boards as image, text or both. Knots use text.")
    align: bool = setting(True, None, "Line up the columns of boards that are shown as text.")
    shots: int = setting(
        None, "N", "Examples in the prompt. Default: 10, or 0 for moves and episodes.", ge=0, le=100
    )
    study: bool = setting(True, None, "Let the model study the examples first, as the paper does.")
    prompt: Path | None = setting(None, "FILE", "A file of Jinja blocks that replace ours.")
    tile_size: int = setting(32, "N", "Pixels for each cell.", ge=16, le=128)
    max_turns: int = setting(30, "N", "The most replies in an episode.", ge=1, le=1_000)
    history: int = setting(8, "N", "Turns of an episode that stay in view.", ge=1, le=1_000)
    levels_from: Path | None = setting(None, "DIR", "A folder of level files, in place of a suite.")
    salt: str = setting(
        None,
        "SECRET",
        "Draw a private test set. It is safer to set BABAISAI_SALT.",
        repr=False,
        coerce_numbers_to_str=True,
    )

    @field_validator("view")
    @classmethod
    def _known_view(cls, view: str) -> str:
        if view not in VIEWS:
            raise unknown("view", view, VIEWS)
        return view
