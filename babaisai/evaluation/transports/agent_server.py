"""The MCP server of a scored run: its tools, their results, and the address that it serves at."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import Field

from babaisai.errors import UserError
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.agent import Agent, Level, State, say
from babaisai.evaluation.transports.player import Served
from babaisai.evaluation.transports.transport import Job
from babaisai.files import shipped, wording
from babaisai.models import Picture
from babaisai.play.servers.mcp_server import Address, http_server, server_with
from babaisai.play.servers.pages import MAX_BODY_BYTES
from babaisai.runs.costs.ledger import Ledger
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.records import digest

_HANDSHAKES = ("initialize", "server/discover")  # of the older protocol and of the newer
_MOST_UNDONE = 9_999  # the largest count that is read in a reply

ForLevel = Annotated[Level, Field(description=wording("mcp")["level"])]


class _Tools:
    """Each public method is a tool. `prompts/mcp.toml` describes them, and lists each mode's."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def next_level(self) -> CallToolResult:
        return _result(self._agent.next_level())

    def get_game_state(self) -> CallToolResult:
        return _result(self._agent.look())

    def execute_commands(self, commands: str | list[str], level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.act(f"execute_commands\nMoves: {_text(commands)}", level))

    def move_to(self, x: int, y: int, level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.walk(x, y, level))

    def undo_multiple(
        self, n: Annotated[int, Field(ge=1, le=_MOST_UNDONE)], level: ForLevel = None
    ) -> CallToolResult:
        return _result(self._agent.act(f"undo_multiple\nMoves: undo x{n}", level))

    def restart_level(self, level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.act("restart_level\nMoves: restart", level))

    def submit_moves(self, moves: str | list[str], level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.act(_marked("Moves:", _text(moves)), level))

    def submit_plan(self, plan: str | list[str], level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.act(_marked("Plan:", _text(plan)), level))

    def leave_level(self, level: ForLevel = None) -> CallToolResult:
        return _result(self._agent.leave(level))

    def game_rules(self) -> CallToolResult:
        lesson = self._agent.instructions()
        structured = None if lesson.pictures else {"result": lesson.text}
        return CallToolResult(content=_blocks(lesson.parts), structured_content=structured)


def _text(given: str | list[str]) -> str:
    text = given if isinstance(given, str) else ", ".join(given)
    if len(text) > MAX_BODY_BYTES:  # which only HTTP refuses by itself
        raise UserError(f"That is over {MAX_BODY_BYTES:,} characters. Send less.")
    return text


def _marked(marker: str, answer: str) -> str:
    """As a model's reply, whether the agent has sent the answer alone or its whole line."""
    return answer if marker.lower() in answer.lower() else f"{marker} {answer}"


def _blocks(parts: Iterable[str | Picture]) -> list[ContentBlock]:
    return [
        TextContent(text=part)
        if isinstance(part, str)
        else ImageContent(data=part.base64, mime_type="image/png")
        for part in parts
    ]


def _result(state: State) -> CallToolResult:
    fields = state.model_dump(exclude_none=True)
    worded = fields | {"rules": ", ".join(state.rules or ["none"])}
    told = [name for name in ("level", "calls_left", "rules", "last_call") if name in fields]
    status = " ".join(say(name, **worded) for name in told if state.level)
    text = f"{state.message}\n\n{status}".strip()
    # Many clients drop the blocks if there is structured content, which cannot hold a picture.
    structured = None if state.level and not state.board else fields
    return CallToolResult(content=_blocks([*state.shown, text]), structured_content=structured)


class AgentServer(Served):
    """Serves on stdio until the client leaves, or at an address until Ctrl-C."""

    lock_wait = 15.0  # as a client may start it again while the last one is still ending

    def __init__(
        self,
        name: str,
        rules: bool,
        move_to: bool,
        address: Address | None,
        on_finish: Callable[[Path], None],
    ) -> None:
        """`on_finish` gets the run's folder, once, after a call that leaves no level to play.

        `rules` and `move_to` give the agent more than a model gets, so its run records them.
        """
        extras = {"rules": rules, "move_to": move_to}
        self.parameters = {"mcp": True} | {extra: True for extra, on in extras.items() if on}
        self.name, self._address, self._on_finish = name, address, cache(on_finish)

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        (job,) = jobs
        agent, out = Agent(job, "rules" in self.parameters), job.folder.path.parent
        server = self._server(agent)
        if self._address is None:
            display.say(f"MCP on stdio. The run is stored in {out}.")
            return server.run()
        local, url = http_server(server, self._address, f"agent-{digest(self.name)}", out)
        agent.request()  # which draws the first levels, so that no client times out on them
        print(f"MCP at {url}\nThe run is stored in {out}. Ctrl-C stops.", flush=True)
        local.run()

    def _server(self, agent: Agent) -> MCPServer:
        async def follow(ctx: Any, call_next: Any) -> Any:
            if ctx.method in _HANDSHAKES:  # a new client needs the instructions
                agent.known = None
            result = await call_next(ctx)
            if ctx.method == "tools/call" and agent.is_done:
                self._on_finish(agent.job.folder.path)
            return result

        task, tools, texts = agent.job.task, _Tools(agent), wording("mcp")
        own, calls = texts["modes"][task.mode.name], task.settings.max_turns
        offered = [
            (getattr(tools, name), description.format(calls=calls))
            for name, description in (texts["tools"] | own["tools"]).items()
            if name != "move_to" or "move_to" in self.parameters
        ]
        server = server_with(own["instructions"].format(calls=calls), offered)
        server.middleware.append(follow)
        return server


def settings_for(mode: str | None, has_flags_of_play: bool = False) -> dict[str, Any]:
    """Those of `eval` with which an agent is asked. It has no turn in which to study examples."""
    mode = mode or PlayMode.name
    if mode not in (served := wording("mcp")["modes"]):
        raise UserError(f"An agent cannot take --mode {mode}. Give one of: {', '.join(served)}.")
    if mode != PlayMode.name and has_flags_of_play:
        raise UserError(f"--mode {mode} takes one answer. Leave out --max-turns and --move-to.")
    prompt = shipped("prompts", "mcp.jinja") if mode == PlayMode.name else None
    return {"mode": mode, "prompt": prompt, "study": False, "generations": 1}
