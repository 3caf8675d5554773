"""Declare a command's flags as settings are declared, and those that several commands share."""

from typing import Any

import typer

from babaisai.files import standing_salt


def option(default: Any, metavar: str | None, help: str, *spellings: str, **more: Any) -> Any:
    return typer.Option(default, *spellings, metavar=metavar, help=help, **more)


def switch(spelling: str, help: str) -> Any:
    """A flag that is off by default, and has no --no-NAME."""
    return typer.Option(False, spelling, help=help)


def argument(default: Any, metavar: str | None, help: str) -> Any:
    """With the default `...`, it is required."""
    return typer.Argument(default, metavar=metavar, help=help)


def is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _salt(context: typer.Context, salt: str) -> str:
    return salt if is_given(context, "salt") else standing_salt()


SALT = option(
    "", "SECRET", "The secret of a private test set.", envvar="BABAISAI_SALT", callback=_salt
)
LOGS = option(None, "DIR", "Where games are logged.  [default: runs/games]")
TILE_SIZE = option(32, "N", "Pixels for each cell.")
