"""The MCP server of a scored run: its tools, their results, and the address that it serves at."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import Field

from babaisai.errors import UserError
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.agent import Agent, State
from babaisai.evaluation.transports.player import Served
from babaisai.evaluation.transports.transport import Job
from babaisai.files import wording
from babaisai.play.servers.local_server import LocalServer, is_loopback
from babaisai.play.servers.mcp_server import http_app, server_with
from babaisai.play.servers.pages import MAX_BODY_BYTES
from babaisai.play.servers.tokens import BehindTokens, token_for
from babaisai.runs.costs.ledger import Ledger
from babaisai.tasks.modes.move_lists import MAX_COMMANDS
from babaisai.tasks.records import digest

_HANDSHAKES = ("initialize", "server/discover")  # of the older protocol and of the newer


class _Tools:
    """Each public method is a tool. Their descriptions are in `prompts/mcp.toml`."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def next_level(self) -> CallToolResult:
        return self._result(self._agent.next_level())

    def get_game_state(self) -> CallToolResult:
        return self._result(self._agent.look())

    def execute_commands(self, commands: str | list[str]) -> CallToolResult:
        text = commands if isinstance(commands, str) else ", ".join(commands)
        if len(text) > MAX_BODY_BYTES:  # which only HTTP refuses by itself
            raise UserError(f"That is over {MAX_BODY_BYTES:,} characters. Send less.")
        return self._result(self._agent.act("execute_commands", text))

    def move_to(self, x: int, y: int) -> CallToolResult:
        return self._result(self._agent.walk(x, y))

    def undo_multiple(self, n: Annotated[int, Field(ge=1, le=MAX_COMMANDS)]) -> CallToolResult:
        return self._result(self._agent.act("undo_multiple", f"undo x{n}"))

    def restart_level(self) -> CallToolResult:
        return self._result(self._agent.act("restart_level", "restart"))

    def leave_level(self) -> CallToolResult:
        return self._result(self._agent.act("leave_level", "quit"))

    def game_rules(self) -> str:
        return self._agent.instructions()

    def _result(self, state: State) -> CallToolResult:
        texts, episode = wording("mcp")["results"], self._agent.episode
        blocks: list[ContentBlock] = []
        lines = [state.instructions, state.message]
        if episode:
            if episode.question.wording.settings.view != "text":
                picture = episode.question.wording.message((0,), [episode.board]).pictures[0]
                blocks.append(ImageContent(data=picture.base64, mime_type="image/png"))
            blocks += [TextContent(text=state.board)] if state.board else []
            lines.append(texts["status"].format(level=state.level, calls_left=state.calls_left))
        if state.rules is not None:
            lines.append(texts["rules"].format(rules=", ".join(state.rules) or "none"))
        blocks.append(TextContent(text="\n\n".join(filter(None, lines))))
        # Many clients drop the blocks if there is structured content, which cannot hold a picture.
        structured = None if episode and not state.board else state.model_dump(exclude_none=True)
        return CallToolResult(content=blocks, structured_content=structured)


class AgentServer(Served):
    """Serves on stdio until the client leaves; or at an address, which is a host and a port."""

    def __init__(
        self, name: str, rules: bool, move_to: bool, address: tuple[str, int] | None, token: bool
    ) -> None:
        """`rules` and `move_to` give the agent more than a model gets, so its run records them."""
        extras = {"rules": rules, "move_to": move_to}
        self.parameters = {"mcp": True} | {extra: True for extra, on in extras.items() if on}
        self.name, self._address, self._needs_token = name, address, token

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        (job,) = jobs
        agent, out = Agent(job, "rules" in self.parameters), job.folder.path.parent
        server = _server(agent, "move_to" in self.parameters)
        if self._address is None:
            display.say(f"MCP on stdio. The run is stored in {out}.")
            return server.run()
        (host, port), app, path = self._address, http_app(server), "mcp"
        if self._needs_token or not is_loopback(host):
            token = token_for(f"agent-{digest(self.name)}", out)
            app, path = BehindTokens({token: app}), f"{token}/mcp"
        local = LocalServer(app, port, host)
        agent.request()  # which draws the first levels, so that no client times out on them
        print(f"MCP at {local.url}/{path}\nThe run is stored in {out}. Ctrl-C stops.", flush=True)
        local.run()


def _server(agent: Agent, may_walk: bool) -> MCPServer:
    def one_at_a_time(tool: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(tool)
        def call(**arguments: Any) -> Any:
            with agent.lock:
                return tool(**arguments)

        return call

    async def notice_clients(ctx: Any, call_next: Any) -> Any:
        if ctx.method in _HANDSHAKES:
            agent.connect()
        return await call_next(ctx)

    texts, tools = wording("mcp"), _Tools(agent)
    limits = {"calls": agent.job.task.settings.max_turns, "commands": MAX_COMMANDS}
    offered = [
        (one_at_a_time(getattr(tools, name)), description.format(**limits))
        for name, description in texts["tools"].items()
        if name != "move_to" or may_walk
    ]
    server = server_with(texts["instructions"].format(**limits), offered)
    server.middleware.append(notice_clients)
    return server
