"""The MCP server. Its tools keep the names and arguments of Baba is Eval's."""

import base64
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent, ToolAnnotations
from pydantic import BaseModel
from starlette.types import ASGIApp

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.files import wording
from babaisai.play.catalogue import Listing
from babaisai.play.open_games import DEFAULT_GAME, LoggedGame
from babaisai.play.servers.call_order import AsNumbered, OneAtATime
from babaisai.play.servers.local_server import LocalServer, is_loopback
from babaisai.play.servers.pages import MAX_BODY_BYTES
from babaisai.play.servers.tokens import BehindTokens, chosen_token, token_for
from babaisai.views import as_text, png

View = Literal["table", "dense", "grid", "picture"]

_READ_ONLY = ("list_levels", "get_game_state", "game_rules")


class Address(NamedTuple):
    host: str
    port: int
    needs_token: bool = False  # even on loopback


class State(BaseModel):
    """A game after a call. Some clients show a model only this, so it repeats the text."""

    game: str
    level: str
    won: bool
    turn: int
    rules: list[str]
    board: str | None
    message: str


class LevelList(BaseModel):
    levels: list[Listing]


StateResult = Annotated[CallToolResult, State]


class Games(Protocol):
    """Games in our engine, or the one in a running copy of the real game."""

    def listings(self) -> list[Listing]: ...
    def explain(self, topic: str) -> str: ...
    def enter(self, name: str, level: str, seed: int | None, view: str) -> None: ...
    def use(self, name: str) -> AbstractContextManager[LoggedGame]: ...
    def leave(self, logged: LoggedGame) -> None: ...


class _Tools:
    """Each public method is a tool. Their descriptions are in `prompts/game_rules.toml`."""

    def __init__(self, games: Games, view: View, groups: dict[str, str]) -> None:
        self._games, self._view, self._groups = games, view, groups

    def list_levels(self, contains: str = "") -> Annotated[CallToolResult, LevelList]:
        wanted = contains.lower()
        listings = self._games.listings()
        found = [each for each in listings if wanted in f"{each.name} {each.title}".lower()]
        lines = []
        for group, heading in self._groups.items():
            members = [each for each in found if each.group == group]
            lines += [heading] if members else []
            for each in members:
                problem = f" [unsupported: {each.problem}]" if each.problem else ""
                lines.append(f"  {each.name}{f' ({each.title})' if each.title else ''}{problem}")
        levels = [{key: value for key, value in vars(each).items() if value} for each in found]
        return CallToolResult(
            content=[TextContent(text="\n".join(lines) or _say("no_levels"))],
            structured_content={"levels": levels},
        )

    def enter_level(
        self,
        level: str | int,
        seed: int | None = None,
        view: View | None = None,
        game: str | None = None,
    ) -> StateResult:
        self._games.enter(game or DEFAULT_GAME, str(level), seed, view or self._view)
        with self._games.use(game or DEFAULT_GAME) as logged:
            return _state(logged, _say("entered", title=logged.puzzle.title))

    def get_game_state(self, view: View | None = None, game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            return _state(logged, view=view)

    def execute_commands(self, commands: str | list[str], game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            done = logged.execute(commands)
            if done[-1] == "quit":
                return self._leave(logged)
            return _state(logged, _say("executed", count=len(done)))

    def move_to(self, x: int, y: int, game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            moves = logged.move_to(x - 1, y - 1)
            return _state(logged, _say("walked", moves=moves) if moves else _say("there"))

    def undo_multiple(self, n: int, game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            return _state(logged, _say("undone", count=logged.undo(n)))

    def restart_level(self, game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            logged.execute("restart", "restart")
            return _state(logged, _say("restarted"))

    def leave_level(self, game: str | None = None) -> StateResult:
        with self._games.use(game or DEFAULT_GAME) as logged:
            logged.execute("quit", "leave")
            return self._leave(logged)

    def game_rules(self, topic: str = "basic") -> str:
        return self._games.explain(topic)

    def _leave(self, logged: LoggedGame) -> CallToolResult:
        self._games.leave(logged)
        return _result(logged, [], None, [_say("left")])


def _say(key: str, **values: object) -> str:
    return wording("game_rules")["results"][key].format(**values)


def _state(logged: LoggedGame, news: str = "", view: str | None = None) -> CallToolResult:
    """The board has a block of its own, so that a program can parse it as it stands."""
    board, renaming, view = logged.game.board, logged.puzzle.renaming, view or logged.view
    notes = [news, _say("won") if logged.game.won else logged.warning() or ""]
    if board.horizontal:
        notes.append(_say("horizontal"))
    if renaming:
        pairs = (f"{shown.upper()} = {word.upper()}" for shown, word in logged.legend().items())
        notes.append(_say("legend", pairs=", ".join(pairs)))
    if view == "picture":
        data = base64.b64encode(png(board, renaming=renaming)).decode("ascii")
        picture = ImageContent(data=data, mime_type="image/png")
        return _result(logged, [picture], as_text(board, "grid", renaming), notes)
    text = as_text(board, view, renaming)
    return _result(logged, [TextContent(text=text)], text, notes)


def _result(
    logged: LoggedGame, blocks: list[ContentBlock], board: str | None, notes: list[str]
) -> CallToolResult:
    state = State(
        game=logged.name,
        level=logged.puzzle.name,
        won=logged.game.won,
        turn=logged.game.turns,
        rules=logged.rules(),
        board=board,
        message=" ".join(filter(None, [*notes, *logged.remarks()])),
    )
    status = _say("status", level=state.level, turn=state.turn, rules=", ".join(state.rules) or "-")
    summary = TextContent(text=f"{state.message}\n{status}".strip())
    return CallToolResult(content=[*blocks, summary], structured_content=state.model_dump())


def _telling_errors(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the message of any exception but its own."""

    @wraps(tool)
    def call(**arguments: Any) -> Any:
        try:
            return tool(**arguments)
        except UserError as error:
            raise ToolError(str(error)) from None

    return call


def server_with(
    instructions: str,
    tools: Iterable[tuple[Callable[..., Any], str]],
    game_of: Callable[[Any], str] = lambda arguments: DEFAULT_GAME,
) -> MCPServer:
    """Each tool comes with its description. The calls on a game run in the order of arrival."""
    server = MCPServer(
        "babaisai", instructions=instructions, version=__version__, log_level="WARNING"
    )
    server.middleware.append(OneAtATime(game_of))
    for tool, description in tools:
        hints = ToolAnnotations(
            read_only_hint=tool.__name__ in _READ_ONLY,
            destructive_hint=False,
            open_world_hint=False,
        )
        server.add_tool(_telling_errors(tool), description=description, annotations=hints)
    return server


def build_server(
    games: Games, view: View = "table", reworded: dict[str, Any] | None = None
) -> MCPServer:
    """`reworded` replaces the instructions, the groups of levels and some tools' descriptions."""
    usual = wording("game_rules")
    texts = usual | (reworded or {})
    tools, descriptions = _Tools(games, view, texts["groups"]), usual["tools"] | texts["tools"]
    described = [(getattr(tools, name), text) for name, text in descriptions.items()]
    return server_with(texts["instructions"], described, _game_in)


def _game_in(arguments: Any) -> str:
    """They are not validated yet."""
    return str((isinstance(arguments, Mapping) and arguments.get("game")) or DEFAULT_GAME)


def http_server(
    server: MCPServer, address: Address, holder: str, folder: Path
) -> tuple[LocalServer, str]:
    """Streamable HTTP, and its URL. A token that is needed is kept for `holder` in `folder`."""
    server.middleware.insert(0, AsNumbered())
    app: ASGIApp = server.streamable_http_app(
        json_response=True,
        stateless_http=True,  # so a restart ends no connection
        max_request_body_size=MAX_BODY_BYTES,
        # LocalServer checks Host and Origin, and is stricter: it lets no other local port in.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    token = chosen_token()
    if not token and (address.needs_token or not is_loopback(address.host)):
        token = token_for(holder, folder)
    local = LocalServer(BehindTokens({token: app}) if token else app, address.port, address.host)
    return local, f"{local.url}/{token}/mcp" if token else f"{local.url}/mcp"
