"""The `mcp` command: a server for free play, for the running game, or to score an agent."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from babaisai.cli.bridge import UNTRIED
from babaisai.cli.evaluate import is_given
from babaisai.cli.levels import Salt
from babaisai.cli.play import Logs
from babaisai.errors import UserError

if TYPE_CHECKING:
    from babaisai.play.servers.mcp_server import Games

app = typer.Typer()

Transport = Literal["stdio", "http", "streamable-http"]  # the last is the protocol's name for HTTP
View = Literal["table", "dense", "grid", "picture", "text", "image", "both"]
Address = tuple[str, int] | None  # None for stdio

_FREE_VIEWS = {"text": "grid", "image": "picture", "both": "picture"}
_SCORED_VIEWS = {"grid": "text", "picture": "both"}
_PATHS = ("out", "levels_from", "logs", "game")
_SCORED = ("suite", "name", "out", "seeds", "levels", "max_turns", "rules", "move_to", "token")


def _scored(help: str, metavar: str, *spellings: str, **options: Any) -> Any:
    return typer.Option(*spellings, metavar=metavar, help=f"Scored: {help}", **options)


def _count(text: str) -> int:
    if not str(text).isdecimal():
        raise typer.BadParameter("It takes a number. For a folder, give --levels-from DIR.")
    return int(text)


@app.command()
def mcp(
    context: typer.Context,
    suite: Annotated[
        list[str] | None, _scored("a suite, a family or a run folder. May be repeated.", "NAME")
    ] = None,
    name: Annotated[str | None, _scored("the agent's name in reports.", "LABEL")] = None,
    out: Annotated[Path | None, _scored("gets a folder for the agent's run.", "DIR")] = None,
    seeds: Annotated[int | None, _scored("as in eval.", "N")] = None,
    levels: Annotated[
        int | None,
        _scored(
            "levels for each family and seed.", "N", "--levels", "--level-count", parser=_count
        ),
    ] = None,
    max_turns: Annotated[int, _scored("calls that may act on a level.", "N")] = 30,
    rules: Annotated[bool, typer.Option("--rules", help="Scored: show the active rules.")] = False,
    move_to: Annotated[bool, typer.Option("--move-to", help="Scored: offer that tool.")] = False,
    token: Annotated[
        bool, typer.Option("--token", help="Scored: need a token even on 127.0.0.1.")
    ] = False,
    levels_from: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Level files to offer, or to be scored on.")
    ] = None,
    game: Annotated[
        Path | None,
        typer.Option(metavar="GAME_FOLDER", help="Play the level that is open in the real game."),
    ] = None,
    logs: Logs = None,
    salt: Salt = "",
    view: Annotated[
        View | None, typer.Option(help="How boards are shown.  [default: table, or text if scored]")
    ] = None,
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
    """Let an agent play over the Model Context Protocol. With --name and --out, score it."""
    addressed = port is not None or host is not None or token
    if transport == "stdio" and addressed:
        raise UserError(
            "--port, --host and --token are for HTTP. Leave them out, or use --transport http."
        )
    address: Address = None
    if addressed or transport not in (None, "stdio"):
        address = host or "127.0.0.1", 8765 if port is None else port
    if print_config and address:
        raise UserError("--print-config is for stdio. Over HTTP, give the client the URL.")
    scored = any(is_given(context, flag) for flag in _SCORED)
    free_view = _FREE_VIEWS.get(str(view), view) or "table"
    if game:
        if scored or levels_from:
            raise UserError(
                "--game plays the level that is open in the game, and is not scored. Leave out "
                "--levels-from and the flags of a scored run."
            )
        return _serve_live(context, game, logs, free_view, address, print_config)
    if not scored:
        if print_config:
            return _print_config(context, {"logs": logs or "runs/games"}, salt)
        return _serve_freely(levels_from, logs, salt, free_view, address)

    from babaisai.evaluation.experiment import Experiment
    from babaisai.evaluation.runner import run_experiment
    from babaisai.evaluation.transports.agent_server import AgentServer
    from babaisai.files import shipped
    from babaisai.tasks.modes.play import PlayMode

    if not (name and name.strip() and out and (suite or levels_from)):
        raise UserError("A scored run needs --name LABEL, --out DIR, and --suite or --levels-from.")
    if logs:
        raise UserError("A scored run keeps its calls in --out. Leave out --logs.")
    if view in ("table", "dense"):
        raise UserError("A scored run shows boards as eval does. Give --view text, image or both.")
    experiment = Experiment.from_flags(
        AgentServer(name, rules, move_to, address, token),
        mode=PlayMode.name,
        prompt=shipped("prompts", "mcp.jinja"),
        view=_SCORED_VIEWS.get(str(view), view or "text"),
        suite=suite or None,
        levels_from=levels_from,
        seeds=seeds,
        levels=levels,
        generations=1,
        max_turns=max_turns,
        salt=salt,
        out=out,
    )
    if print_config:  # only now, as a client would hide a fault in the suite
        return _print_config(context, {}, salt)
    runs, _ = run_experiment(experiment)
    if address:  # on stdio, the output belongs to the protocol
        from babaisai.report.terminal import print_report

        print_report(runs[0].folder)


def _serve_freely(
    levels: Path | None, logs: Path | None, salt: str, view: str, address: Address
) -> None:
    from babaisai.play.catalogue import Catalogue
    from babaisai.play.log import log_folder
    from babaisai.play.open_games import OpenGames

    catalogue, folder = Catalogue(levels, salt), log_folder(logs)
    _serve(OpenGames(catalogue, folder), {}, folder, view, address)


def _serve_live(
    context: typer.Context,
    game: Path,
    logs: Path | None,
    view: str,
    address: Address,
    print_config: bool,
) -> None:
    from babaisai.play.bridge.connection import Connection
    from babaisai.play.bridge.live_game import WORDING, LiveGames
    from babaisai.play.log import log_folder

    connection = Connection(game)
    print(UNTRIED, file=sys.stderr)
    if print_config:
        return _print_config(context, {"logs": logs or "runs/games"}, "")
    folder = log_folder(logs)
    _serve(LiveGames(connection, folder, view), WORDING, folder, view, address)


def _serve(
    games: "Games", reworded: dict[str, Any], folder: Path, view: str, address: Address
) -> None:
    from babaisai.play.servers import mcp_server

    server = mcp_server.build_server(games, cast(mcp_server.View, view), reworded)
    if address:
        local = mcp_server.http_server(server, *address)
        print(f"MCP at {local.url}/mcp\nGames are logged in {folder}. Ctrl-C stops.", flush=True)
        local.run()
    else:
        print(f"MCP on stdio. Games are logged in {folder}.", file=sys.stderr)
        server.run()


def _print_config(context: typer.Context, usual: dict[str, Any], salt: str) -> None:
    """With full paths, as a client starts the server in its own folder and with its own PATH."""
    from babaisai.tasks.suites import is_shipped

    given = {flag: value for flag, value in context.params.items() if is_given(context, flag)}
    arguments = ["-m", "babaisai", "mcp"]
    for flag, value in (usual | given).items():
        if flag in ("salt", "print_config"):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            if flag in _PATHS or (flag == "suite" and not is_shipped(each)):
                each = Path(each).expanduser().absolute()
            arguments += [f"--{flag.replace('_', '-')}", *([] if each is True else [str(each)])]
    server: dict[str, object] = {"command": sys.executable, "args": arguments}
    if salt:  # a client does not pass its own environment on
        server["env"] = {"BABAISAI_SALT": salt}
        print("This holds your salt. Keep it where the model cannot read it.", file=sys.stderr)
    print(json.dumps({"mcpServers": {"babaisai": server}}, indent=2))
