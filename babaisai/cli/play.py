"""The `play` and `replay` commands."""

from pathlib import Path
from urllib.parse import quote

import typer

from babaisai.cli.options import LOGS, SALT, argument, option
from babaisai.errors import UserError, printable

app = typer.Typer()


@app.command()
def play(
    level: str | None = argument(None, None, "Start at this level: a name, FAMILY:SEED or a file."),
    levels_from: Path | None = option(None, "DIR", "Also offer the level files in this folder."),
    logs: Path | None = LOGS,
    salt: str = SALT,
    port: int | None = option(
        None, None, "0 takes any free port.  [default: one for each --logs]", min=0, max=65535
    ),
    browser: bool = option(True, None, "Open the page in a browser."),
    replay: Path | None = option(None, "LOG", "Replay a logged game and print its end."),
    gif: Path | None = option(None, "FILE", "With --replay, save an animation."),
) -> None:
    """Play in a local web page, or replay a logged game."""
    if replay:
        return _replay(replay, gif)
    if gif:
        raise UserError("--gif animates a logged game. Add --replay LOG.")

    from babaisai.play.catalogue import Catalogue
    from babaisai.play.log import log_folder, refuse_log
    from babaisai.play.open_games import OpenGames
    from babaisai.play.servers.local_server import LocalServer, usual_port
    from babaisai.play.servers.pages import open_in_browser
    from babaisai.play.servers.play_page import play_app

    refuse_log(level or "")
    catalogue = Catalogue(levels_from, salt)
    start = f"#{quote(catalogue.admit(level), safe=':/')}" if level else ""
    folder = log_folder(logs)
    port = usual_port(folder) if port is None else port
    server = LocalServer(play_app(OpenGames(catalogue, folder)), port)
    url = f"{server.url}/{start}"
    print(f"Play at {url}\nGames are logged in {folder}. Ctrl-C stops.", flush=True)
    if browser:
        open_in_browser(url)
    server.run()


def _replay(log: Path, gif: Path | None) -> None:
    from babaisai.play.log import replay
    from babaisai.views import as_text, save_gif

    puzzle, game = replay(log)
    print(as_text(game.board, "grid", puzzle.renaming))
    outcome = "won" if game.won else "not won"
    print(f"{printable(puzzle.name)}: {outcome} at turn {game.turns}. Moves: {game.moves or '-'}")
    if gif:
        save_gif(game.start, game.moves, gif, renaming=puzzle.renaming)


@app.command()
def replay(
    levels: str = argument(
        ..., None, "A folder or file of levels, such as a world of the real game."
    ),
    solutions: str | None = argument(
        None, None, "A folder of solutions, named after their levels. Default: their own."
    ),
) -> None:
    """Replay recorded solutions, and count the levels that they win."""
    from babaisai.game import solutions as replaying

    print(replaying.summarise(replaying.replay(levels, solutions)))
