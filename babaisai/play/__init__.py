"""A game in progress: its commands, undo, walking and log."""

from pkgutil import resolve_name
from typing import Any

from babaisai.play.commands import parse_commands
from babaisai.play.game import Game

__all__ = ["Game", "HumanModel", "parse_commands"]


def __getattr__(name: str) -> Any:
    if name == "HumanModel":  # 0.1.0 exported it from here
        return resolve_name("babaisai.serve.human:HumanModel")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
