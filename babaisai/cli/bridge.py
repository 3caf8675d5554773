"""The `bridge` commands, for people who own the game: install, remove and check."""

from pathlib import Path

import typer

from babaisai.cli.options import argument, option
from babaisai.errors import UserError, printable

UNTRIED = "The bridge has been tested against a stand-in only, and never against the game itself."

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(commands, name="bridge", help=f"Reach your own copy of Baba Is You. {UNTRIED}")

GAME_FOLDER = argument(..., "GAME_FOLDER", "Where Baba Is You is installed.")


@commands.command()
def install(game_folder: Path = GAME_FOLDER) -> None:
    """Add the bridge's Lua mod to the game, or bring it up to date."""
    from babaisai.play.bridge import installer

    mod = installer.install(installer.find_data(game_folder))
    print(printable(f"Installed {mod}."))
    print("Start the game again, open a level, and try `babaisai bridge check GAME_FOLDER`.")
    print(UNTRIED)


@commands.command()
def remove(game_folder: Path = GAME_FOLDER) -> None:
    """Take the mod out of the game."""
    from babaisai.play.bridge import installer

    data = installer.find_data(game_folder)
    news = "Removed the mod from" if installer.remove(data) else "The mod was not installed in"
    print(printable(f"{news} {data}."))
    print(UNTRIED)


@commands.command()
def check(
    game_folder: Path = GAME_FOLDER,
    moves: str | None = option(None, "LETTERS", "Such as rrdlw.  [default: 30 that do not win]"),
    seed: int = option(0, "N", "Draws other default moves."),
) -> None:
    """Compare the game with our engine on some moves in the open level, and take them back."""
    from babaisai.game.board import tidy_moves
    from babaisai.play.bridge import engine_check
    from babaisai.play.bridge.connection import Connection

    if moves is not None and not (moves := tidy_moves(moves)):
        raise UserError("--moves is empty. Give some, such as rrdl, or leave it out.")
    connection = Connection(game_folder)
    print(UNTRIED, flush=True)
    went_well, report = engine_check.check(connection, moves, seed)
    print(printable(report))
    if not went_well:
        raise typer.Exit(1)
