"""The `play`, `mcp` and `replay` commands."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from babaisai.cli.levels import Salt
from babaisai.errors import UserError, printable

app = typer.Typer()

Levels = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also offer the level files in this folder.")
]
Logs = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where games are logged.  [default: runs/games]")
]
Transport = Literal["stdio", "http", "streamable-http"]  # the last is the protocol's name for HTTP
View = Literal["table", "dense", "grid", "picture"]


@app.command()
def play(
    level: Annotated[
        str | None, typer.Argument(help="Start at this level: a name, FAMILY:SEED or a file.")
    ] = None,
    levels: Levels = None,
    logs: Logs = None,
    salt: Salt = "",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    replay: Annotated[
        Path | None, typer.Option(metavar="LOG", help="Replay a logged game and print its end.")
    ] = None,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --replay, save an animation.")
    ] = None,
) -> None:
    """Play in a local web page, or replay a logged game."""
    if replay:
        return _replay(replay, gif)
    if gif:
        raise UserError("--gif animates a logged game. Add --replay LOG.")

    from babaisai.play.catalogue import Catalogue
    from babaisai.play.log import log_folder
    from babaisai.play.open_games import OpenGames
    from babaisai.serve.pages import open_in_browser
    from babaisai.serve.play_page import play_app
    from babaisai.serve.serving import LocalServer

    catalogue = Catalogue(levels, salt)
    start = f"#{quote(catalogue.admit(level), safe=':/')}" if level else ""
    folder = log_folder(logs)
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
def mcp(
    levels: Levels = None,
    logs: Logs = None,
    salt: Salt = "",
    view: Annotated[View, typer.Option(help="How boards are shown by default.")] = "table",
    transport: Annotated[
        Transport | None, typer.Option(help="[default: stdio, or HTTP if a port or host is given]")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For HTTP.  [default: 8765]")
    ] = None,
    host: Annotated[str | None, typer.Option(help="For HTTP.  [default: 127.0.0.1]")] = None,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print a configuration for an MCP client.")
    ] = False,
) -> None:
    """Let a model play, through the Model Context Protocol."""
    addressed = port is not None or host is not None
    if transport == "stdio" and addressed:
        raise UserError("--port and --host are for HTTP. Leave them out, or use --transport http.")
    over_http = addressed or transport not in (None, "stdio")
    if print_config:
        if over_http:
            raise UserError("--print-config is for stdio. Over HTTP, give the client the URL.")
        return _print_config(levels, logs, view, salt)

    from babaisai.play.catalogue import Catalogue
    from babaisai.play.log import log_folder
    from babaisai.play.open_games import OpenGames
    from babaisai.serve.mcp_server import build_server, http_server
    from babaisai.serve.serving import LOOPBACK

    catalogue, folder = Catalogue(levels, salt), log_folder(logs)
    server = build_server(OpenGames(catalogue, folder), view)
    if over_http:
        local = http_server(server, host or LOOPBACK, 8765 if port is None else port)
        print(f"MCP at {local.url}/mcp\nGames are logged in {folder}. Ctrl-C stops.", flush=True)
        local.run()
    else:
        print(f"MCP on stdio. Games are logged in {folder}.", file=sys.stderr)
        server.run()


def _print_config(levels: Path | None, logs: Path | None, view: View, salt: str) -> None:
    """With full paths, as a client starts the server in its own folder and with its own PATH."""
    arguments = ["-m", "babaisai", "mcp", "--logs", str((logs or Path("runs/games")).absolute())]
    arguments += ["--levels", str(levels.absolute())] if levels else []
    arguments += ["--view", view] if view != "table" else []
    server: dict[str, object] = {"command": sys.executable, "args": arguments}
    if salt:  # a client does not pass its own environment on
        server["env"] = {"BABAISAI_SALT": salt}
        print("This holds your salt. Keep it where the model cannot read it.", file=sys.stderr)
    print(json.dumps({"mcpServers": {"babaisai": server}}, indent=2))


@app.command()
def replay(
    levels: Annotated[
        str, typer.Argument(help="A folder or file of levels, such as a world of the real game.")
    ],
    solutions: Annotated[
        str | None,
        typer.Argument(help="A folder of solutions, named after their levels. Default: their own."),
    ] = None,
) -> None:
    """Replay recorded solutions, and count the levels that they win."""
    from babaisai.game import replay as replaying

    print(replaying.summarise(replaying.replay(levels, solutions)))
