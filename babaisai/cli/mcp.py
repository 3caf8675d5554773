"""The `mcp` command: a server for free play, for the running game, or to score an agent."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import typer

from babaisai.cli.bridge import UNTRIED
from babaisai.cli.options import LOGS, SALT, is_given, option, switch
from babaisai.errors import UserError, flag

if TYPE_CHECKING:
    from babaisai.play.bridge.connection import Connection
    from babaisai.play.servers.mcp_server import Address

app = typer.Typer()

Transport = Literal["stdio", "http", "streamable-http"]  # the last is the protocol's name for HTTP
View = Literal["table", "dense", "grid", "picture", "text", "image", "both"]

_FREE_VIEWS = {None: "table", "text": "grid", "image": "picture", "both": "picture"}
_SCORED_VIEWS = {None: "text", "grid": "text", "picture": "both"}
_PATHS = ("out", "levels_from", "logs", "game")
_SCORED = (
    *("suite", "name", "out", "seeds", "levels", "trials"),
    *("mode", "track", "max_turns", "rules", "move_to"),
)


def _count(text: str) -> int:
    if not str(text).isdecimal():
        raise typer.BadParameter("It takes a number. For a folder, give --levels-from DIR.")
    return int(text)


@app.command()
def mcp(
    context: typer.Context,
    suite: list[str] | None = option(
        None, "NAME", "Scored: a suite, a family or a run folder. May be repeated."
    ),
    name: str | None = option(None, "LABEL", "Scored: the agent's name in reports."),
    out: Path | None = option(None, "DIR", "Scored: where the agent gets a run folder."),
    seeds: int | None = option(None, "N", "Scored: the number of seeds, as in eval."),
    levels: int | None = option(
        None, "N", "Scored: levels per family and seed.", "--levels", "--level-count", parser=_count
    ),
    trials: int | None = option(None, "N", "Scored: the most levels of an adaptive test."),
    mode: str | None = option(None, "MODE", "Scored: play, moves or plan.  [default: play]"),
    track: str | None = option(
        None, "NAME", "Scored: unaided if the agent can run no code.  [default: tools]"
    ),
    max_turns: int = option(30, "N", "Scored: the most calls that may act on a level."),
    rules: bool = switch("--rules", "Scored: show the active rules."),
    move_to: bool = switch("--move-to", "Scored: offer the tool move_to."),
    token: bool = switch("--token", "Serve HTTP, and need a token even on 127.0.0.1."),
    levels_from: Path | None = option(None, "DIR", "Level files to offer, or to be scored on."),
    game: Path | None = option(None, "GAME_FOLDER", "Play the open level of the real game."),
    logs: Path | None = LOGS,
    salt: str = SALT,
    view: View | None = option(None, None, "How boards look.  [default: table, or text if scored]"),
    transport: Transport | None = option(None, None, "[default: stdio, or HTTP with a port]"),
    port: int | None = option(None, "N", "Serve HTTP here.  [default: 8765]", min=0, max=65535),
    host: str | None = option(None, "HOST", "Serve HTTP here.  [default: 127.0.0.1]"),
    print_config: bool = switch("--print-config", "Print a configuration for an MCP client."),
) -> None:
    """Let an agent play over the Model Context Protocol. With --name and --out, score it."""
    from babaisai.play.servers.mcp_server import Address

    addressed = port is not None or host is not None or token
    if transport == "stdio" and addressed:
        raise UserError(
            "--port, --host and --token are for HTTP. Leave them out, or use --transport http."
        )
    address = None  # for stdio
    if addressed or transport not in (None, "stdio"):
        address = Address(host or "127.0.0.1", 8765 if port is None else port, token)
    if print_config and address:
        raise UserError("--print-config is for stdio. Over HTTP, give the client the URL.")
    scored = any(is_given(context, each) for each in _SCORED)
    if game and (scored or levels_from):
        raise UserError(
            "--game plays the level that is open in the game, and is not scored. Leave out "
            "--levels-from and the flags of a scored run."
        )
    connection = None
    if game:
        from babaisai.play.bridge.connection import Connection

        connection = Connection(game)
        print(UNTRIED, file=sys.stderr)
    if print_config and not scored:
        return _print_config(context, {"logs": logs or "runs/games"}, "" if game else salt)
    if not scored:
        return _serve(connection, levels_from, logs, salt, _FREE_VIEWS.get(view, view), address)

    from babaisai.evaluation.experiment import Experiment
    from babaisai.evaluation.runner import run_experiment
    from babaisai.evaluation.transports.agent_server import AgentServer, settings_for

    if not (name and name.strip() and out and (suite or levels_from)):
        raise UserError("A scored run needs --name LABEL, --out DIR, and --suite or --levels-from.")
    if logs:
        raise UserError("A scored run keeps its calls in --out. Leave out --logs.")
    if view in ("table", "dense"):
        raise UserError("A scored run shows boards as eval does. Give --view text, image or both.")
    experiment = Experiment.from_flags(
        AgentServer(name, rules, move_to, address, _report_aside),
        **settings_for(mode, move_to or is_given(context, "max_turns")),
        track=track,
        view=_SCORED_VIEWS.get(view, view),
        suite=suite or None,
        levels_from=levels_from,
        seeds=seeds,
        levels=levels,
        trials=trials,
        max_turns=max_turns,
        salt=salt,
        out=out,
    )
    if print_config:  # only now, as a client would hide a fault in the suite
        return _print_config(context, {}, salt)
    runs, _ = run_experiment(experiment)
    if address:
        from babaisai.report.terminal import print_report

        print_report(runs[0].folder)


def _report_aside(folder: Path) -> None:
    """On stdio, standard output belongs to the protocol."""
    from babaisai.report.terminal import print_report

    with redirect_stdout(sys.stderr):
        print_report(folder)


def _serve(
    game: "Connection | None",
    files: Path | None,
    logs: Path | None,
    salt: str,
    view: Any,
    address: "Address | None",
) -> None:
    """Play that is not scored, in the real game or else in our engine."""
    from babaisai.play.catalogue import Catalogue
    from babaisai.play.kept_games import KeptGames
    from babaisai.play.log import log_folder
    from babaisai.play.servers.mcp_server import build_server, http_server

    if game:
        from babaisai.play.bridge.live_game import WORDING, LiveGames

        folder = log_folder(logs)
        server = build_server(LiveGames(game, folder, view), view, WORDING)
    else:
        catalogue, folder = Catalogue(files, salt), log_folder(logs)
        server = build_server(KeptGames(catalogue, folder), view)
    if address:
        local, url = http_server(server, address, "mcp", folder)
        print(f"MCP at {url}\nGames are logged in {folder}. Ctrl-C stops.", flush=True)
        local.run()
    else:
        print(f"MCP on stdio. Games are logged in {folder}.", file=sys.stderr)
        server.run()


def _print_config(context: typer.Context, usual: dict[str, Any], salt: str) -> None:
    """With full paths, as a client starts the server in its own folder and with its own PATH."""
    from babaisai.tasks.suites import is_shipped

    given = {name: value for name, value in context.params.items() if is_given(context, name)}
    arguments = ["-m", "babaisai", "mcp"]
    for name, value in (usual | given).items():
        if name in ("salt", "print_config"):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            if name in _PATHS or (name == "suite" and not is_shipped(each)):
                each = Path(each).expanduser().absolute()
            arguments += [flag(name), *([] if each is True else [str(each)])]
    server: dict[str, object] = {"command": sys.executable, "args": arguments}
    if salt:  # a client does not pass its own environment on
        server["env"] = {"BABAISAI_SALT": salt}
        print("This holds your salt. Keep it where the model cannot read it.", file=sys.stderr)
    print(json.dumps({"mcpServers": {"babaisai": server}}, indent=2))
