"""The application that holds all commands, and how it reports errors."""

import atexit
import gc
import io
import sys
import warnings
from typing import Annotated

import typer

from babaisai import __version__
from babaisai.cli import (
    bridge,
    evaluate,
    export,
    generate,
    levels,
    mcp,
    mine,
    play,
    report,
    submissions,
)
from babaisai.errors import UserError, printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks can show locals, and so keys
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (evaluate, report, submissions, levels, generate, mine, play, mcp, export, bridge):
    app.add_typer(_module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"babaisai {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Test whether a model can win a puzzle by rewriting its rules."""


def main() -> None:
    # The imports make millions of lasting objects, which each collection and the exit would scan.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # it may be an encoding that lacks a character
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(str(message))}\n"
    try:
        app(prog_name="babaisai")
    except UserError as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {printable(f'{where}{error.strerror or error}')}.")
