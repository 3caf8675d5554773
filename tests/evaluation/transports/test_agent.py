"""The scored MCP server, with real clients and real processes."""

import base64
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from typer.testing import CliRunner

import babaisai
from babaisai import report
from babaisai.cli import app
from babaisai.errors import UserError
from babaisai.levels.knots.search import shortest_win
from babaisai.play.servers import mcp_server
from babaisai.play.servers.local_server import LocalServer
from babaisai.report.page.browser import browser_data
from babaisai.report.summary import summarise
from babaisai.runs.journal import Journal
from babaisai.runs.run import load_runs
from babaisai.views import read_text_view
from tests.evaluation.transports.agent_script import grid_in, solution
from tests.play.servers.clients import connected, on_stdio
from tests.running import Recorder

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/how-to/agents.md").read_text(encoding="utf-8")
SALT = "a made-up salt"


def flags(**options):
    return [text for name, value in options.items() for text in (f"--{name}", str(value))]


@contextmanager
def in_a_thread(*arguments):
    """The real command in this process, on HTTP. Gives its address."""
    servers, started = [], threading.Event()

    def local_server(app, port, host):
        servers.append(LocalServer(app, port, "127.0.0.1"))  # whatever host was asked for
        started.set()
        return servers[0]

    command = ["mcp", "--port", "0", *map(str, arguments)]
    thread = threading.Thread(target=partial(app, command, standalone_mode=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mcp_server, "LocalServer", local_server)
        thread.start()
        while not started.wait(0.05):
            assert thread.is_alive()
    try:
        yield f"{servers[0].url}/mcp"
    finally:
        servers[0].stop()
        thread.join()


@contextmanager
def agent(*arguments):
    with in_a_thread("--name", "agent", *arguments) as url, connected(Client(url)) as player:
        yield player


def test_the_agent_is_shown_what_a_model_is_and_no_more(out):
    model, size = Recorder("Moves: up"), {"suite": "renamed", "seeds": 2}
    settings = {"mode": "play", "view": "both", "max_turns": 2, "generations": 1}
    babaisai.evaluate(model, out=out, quiet=True, **settings, **size)
    asked = {grid_in(each[1]): each for each in model.requests if len(each) == 4}
    with agent(*flags(out=out, view="both", **size)) as player:
        assert {tool.name for tool in player.tools()} == {
            *("next_level", "get_game_state", "execute_commands", "undo_multiple"),
            *("restart_level", "leave_level", "game_rules"),
        }
        assert "Unknown tool" in player.refusal("enter_level", level="goto_win")
        assert "No level is open" in player.refusal("execute_commands", commands="up")
        instructions = []
        while not (state := player("next_level"))["finished"]:
            lesson, first, _, second = asked.pop(state["board"])
            assert player.results[-1].content[0].data == first.pictures[0].base64
            instructions += filter(None, [state.get("instructions")])
            assert instructions[-1].startswith(lesson.text.partition("Your task")[0])
            assert player.result("game_rules").content[0].text == instructions[-1]
            state = player("execute_commands", commands=["up"])
            assert state["board"] == grid_in(second) and "rules" not in state
            assert f"Moves left: {state['moves_left']}." in second.text
            player("leave_level")
        assert asked == {} and len(instructions) == 2


def test_extras_are_recorded_and_each_call_is_in_the_page(out, level_folder, tmp_path):
    (levels := tmp_path / "levels").mkdir()
    (levels / "yard.txt").write_bytes((level_folder / "yard.txt").read_bytes())
    with agent("--levels-from", levels, "--out", out, "--rules", "--move-to") as player:
        assert player("next_level")["rules"] == ["baba is you", "flag is win"]
        assert "fixed block" in player("move_to", x=6, y=7)["message"]
        assert player("execute_commands", commands="rr")["turn"] == 2
        assert player("undo_multiple", n=1)["turn"] == 1
        assert player("restart_level")["turn"] == 0
        limit = player.results[0].structured_content["moves_left"]
        assert player("execute_commands", commands="jump")["moves_left"] == limit - 2
        player.refusal("undo_multiple", n=-1)
        assert player("get_game_state")["calls_left"] == 25
        assert player("move_to", x=7, y=7)["moves_left"] == limit - 2 - 9
        assert player("get_game_state")["won"]
        assert "No level is left" in player.refusal("undo_multiple", n=1)
        assert "yard" not in repr(player.results)
    summary = summarise(load_runs(out))
    assert "MCP, active rules, move_to" in summary.ranking.label[0]
    assert summary.ranking.cost.isna().all()
    page = json.loads(browser_data(summary.trials, summary.stored).json)
    assert [text[0].split("\n")[0] for text in page["texts"] if text[0]] == [
        *("move_to(6, 7)", "execute_commands", "undo_multiple", "restart_level"),
        *("execute_commands", "move_to(7, 7)"),
    ]
    refused = CliRunner().invoke(
        app, ["mcp", f"--levels-from={levels}", *flags(name="agent", out=out)]
    )
    assert "rules is true there and not set now" in str(refused.exception)


def test_a_picture_alone_has_no_structured_content_to_hide_it(out):
    with agent(*flags(suite="goto_win", seeds=1, out=out, view="image")) as player:
        result = player.result("next_level")
    assert result.structured_content is None
    assert base64.b64decode(result.content[0].data).startswith(b"\x89PNG")
    assert "BABA IS YOU ." not in result.content[1].text


def test_a_restarted_server_goes_on_in_mid_level_and_giving_up_can_be_right(out):
    command = flags(suite="impossible", seeds=1, out=out)
    with agent(*command) as player:
        player("next_level")
        before = player("execute_commands", commands="idle")
    with agent(*command) as player:
        after = player("execute_commands", commands="idle")
        assert (after["level"], after["turn"], after["calls_left"]) == (before["level"], 2, 28)
        while not player("next_level")["finished"]:
            player("leave_level")
    outcomes = babaisai.load_results(out).outcome.value_counts()
    assert outcomes["gave-up-rightly"] == outcomes["lost"] == outcomes.sum() / 2


def test_a_full_disk_is_told_to_the_terminal_and_not_to_the_agent(out, monkeypatch, capfd):
    def full(*_):
        raise UserError(f"Cannot write {out}")

    with agent(*flags(suite="goto_win", seeds=1, out=out)) as player:
        player("next_level")
        monkeypatch.setattr(Journal, "append", full)
        for tool in ("leave_level", "next_level"):
            assert str(out) not in (refusal := player.refusal(tool)) and "terminal" in refusal
    assert f"Cannot write {out}" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("flag", "scored"), [("--host=0.0.0.0", True), ("--host=0.0.0.0", False), ("--token", False)]
)
def test_a_token_is_needed_and_outlives_the_server(out, capfd, flag, scored):
    command = flags(suite="goto_win", seeds=1, out=out, name="agent") if scored else flags(logs=out)
    call, tokens = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, set()
    for _ in range(2):
        with in_a_thread(*command, flag) as url:

            def status(url=url, **headers):
                headers["Accept"] = "application/json, text/event-stream"
                return httpx2.post(url, json=call, headers=headers, trust_env=False).status_code

            assert status() == 403
            printed, token = re.search(
                r"MCP at (\S+/(\w{32})/mcp)", capfd.readouterr().out
            ).groups()
            tokens.add(token)
            for wrong in (token[:-1], f"{token}0", "", "%C3%A9"):
                assert status(printed.replace(token, wrong)) == 403
                assert status(Authorization=f"Bearer {wrong}".strip()) == 403
            assert status(Authorization=f"Bearer {token}") == 200
            assert status(printed, Host="host.docker.internal:8765") == 200
            pasted = re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1]
            pasted = json.loads(pasted.replace("http://ADDRESS:8765/TOKEN/mcp", printed))
            with connected(Client(pasted["mcpServers"]["babaisai"]["url"])) as player:
                assert ("next_level" in [tool.name for tool in player.tools()]) == scored
    assert len(tokens) == 1
    assert not any(token in path.read_text("utf-8") for path in out.glob("agent/*"))


def test_a_token_can_be_chosen_in_advance(out, monkeypatch):
    monkeypatch.setenv("BABAISAI_TOKEN", "too/short")
    refused = CliRunner().invoke(app, ["mcp", *flags(logs=out, port=0)])
    assert "16 or more" in str(refused.exception)
    monkeypatch.setenv("BABAISAI_TOKEN", token := "a-made-up-token-0123")
    with in_a_thread(*flags(suite="goto_win", seeds=1, out=out, name="agent")) as url:
        assert httpx2.post(url, trust_env=False).status_code == 403
        with connected(Client(url.replace("/mcp", f"/{token}/mcp"))) as player:
            assert player("next_level")["level"] == "1 of 1"


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("--suite balrog", "--name LABEL, --out DIR"),
        ("--mode plan", "--name LABEL, --out DIR"),
        ("--name a --out o --suite balrog --mode replan", "play, moves, plan"),
        ("--name a --out o --suite balrog --mode plan --move-to", "Leave out --max-turns"),
        ("--name a --out o --suite knot-8 --mode plan", "--mode moves or --mode play"),
        ("--name a --out o --suite balrog --track none", "unaided"),
        ("--rules", "--name LABEL, --out DIR"),
        ("--name a --out o", "--suite or --levels-from"),
        ("--name a --out o --suite balrog --levels 0", "--levels must"),
        ("--name a --out o --suite balrog --level-count 0", "--levels must"),
        ("--name a --out o --suite balrog --view table", "--view text"),
        ("--name a --out o --suite balrog --logs l", "Leave out --logs"),
        ("--name a --out o --suite barlog --print-config", "Did you mean 'balrog'"),
        ("--name a --out o --suite balrog --max-turns 0", "--max-turns must"),
    ],
)
def test_bad_flags_name_their_fix(arguments, fix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = CliRunner().invoke(app, ["mcp", *arguments.split()]).exception
    assert isinstance(error, UserError) and fix in str(error)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["mcp", "play", "list"])
def test_a_folder_for_levels_is_sent_to_levels_from(command):
    refused = CliRunner().invoke(app, [command, "--levels", "my-folder"])
    assert refused.exit_code == 2 and "--levels-from" in refused.output


def test_a_printed_configuration_works_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["mcp", *flags(suite="goto_win", seeds=2, name="a b", out="o", salt=SALT), "--rules"]
    printed = CliRunner().invoke(app, [*command, "--print-config"]).stdout
    entry = json.loads(printed)["mcpServers"]["babaisai"]
    assert SALT not in entry["args"]
    server = StdioServerParameters(**entry, cwd=ROOT)
    with connected(Client(stdio_client(server), mode="legacy")) as player:
        state = player("next_level")
        assert state["level"] == "1 of 2" and "baba is you" in state["rules"]
    assert SALT not in repr(player.results)
    assert [(run.model, run.private) for run in load_runs("o")] == [("a b", True)]


class ToolCaller(BaseHTTPRequestHandler):
    """A chat model that sends a bad call and then the solution, but on level 2 only talks."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        level = json.loads(messages[0]["content"].partition(": ")[2])
        assert "word tiles" in level["instructions"]
        message = {"role": "assistant", "content": "Done."}
        if len(messages) < 5 and level["level"] != "2 of 3":
            arguments = {"commands": solution(level["board"])} if len(messages) > 1 else {}
            call = {"name": "execute_commands", "arguments": json.dumps(arguments)}
            message["tool_calls"] = [{"id": "call", "type": "function", "function": call}]
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = {"id": "0", "object": "chat.completion", "created": 1, "model": "NAME"}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body | {"choices": [choice]}).encode())


def test_the_tool_calling_recipe_runs_as_written(tmp_path):
    (tmp_path / "agent.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    command = re.search(r"^python (agent\.py .*)", MANUAL, re.MULTILINE)[1].split()
    with HTTPServer(("127.0.0.1", 0), ToolCaller) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1", "OPENAI_API_KEY": "k"}
        subprocess.run([sys.executable, *command], cwd=tmp_path, env=os.environ | env, check=True)
        model.shutdown()
    (row,) = report.ranking(babaisai.load_results(tmp_path / "runs")).to_dict("records")
    assert row["label"].startswith("openai/NAME (play, text view, MCP")
    assert (round(row["score"]), row["trials"], row["partial"]) == (67, 3, False)
    assert set(babaisai.load_results(tmp_path / "runs").track) == {"unaided"}


@pytest.mark.parametrize("mode", [{}, {"mode": "moves"}])
def test_an_agent_on_knots_gets_the_full_rules_and_those_in_force(out, mode):
    with agent(*flags(suite="knot-16", levels=1, out=out, **mode)) as player:
        rules, state = player("game_rules")["result"], player("next_level")
        board = read_text_view(state["board"])
        assert state["rules"] == list(map(str, board.rules))
        assert "Active rules: " in player.results[1].content[-1].text
        tool, argument = ("submit_moves", "moves") if mode else ("execute_commands", "commands")
        player(tool, **{argument: shortest_win(board).moves})
    model = Recorder("Moves: quit")
    babaisai.evaluate(model, "knot-16", levels=1, out=out.with_name("model"), quiet=True)
    game = model.requests[0][0].text.partition("Your task")[0]
    assert "five steps" in game and rules.startswith(game)
    assert babaisai.load_results(out).won.tolist() == [True]


@pytest.mark.parametrize(("mode", "view"), [("plan", "both"), ("moves", "text")])
def test_one_answer_is_asked_scored_and_ranked_as_a_models(out, mode, view):
    def answer(grid):
        found = babaisai.solve(read_text_view(grid, horizontal=True))
        right = str(found.plan) if mode == "plan" else found.moves
        return right if len(answers) % 2 else {"plan": "goto[wall]", "moves": "w"}[mode]

    def blocks(*messages):
        return [p if isinstance(p, str) else p.base64 for each in messages for p in each.parts]

    answers, shown, size = {}, {}, {"suite": "figure6", "seeds": 1, "mode": mode, "view": view}
    command = flags(out=out, track="unaided", **size)
    over_stdio = on_stdio("mcp", "--name", "agent", *command)
    with connected(over_stdio) if mode == "plan" else agent(*command) as player:
        names = {tool.name for tool in player.tools()} - {f"submit_{mode}"}
        assert names == {"next_level", "get_game_state", "game_rules", "leave_level"}
        while not (state := player("next_level"))["finished"]:
            content = player.result("next_level").content[:-1]  # again, so with the instructions
            shown[state["board"]] = [b.text if b.type == "text" else b.data for b in content]
            answers[state["board"]] = answer(state["board"])
            given = answers[state["board"]]
            if len(answers) == 2:  # its whole line will do as well
                given = f"So it is this.\n{mode.title()}: {given}"
            first, second = player.burst([(f"submit_{mode}", {mode: given})] * 2)
            assert second.is_error
            for told in (first.structured_content, player("get_game_state")):  # right or wrong
                assert told["message"] == "Your answer is stored. Call next_level."
                assert told["board"] == state["board"] and "won" not in told

    def model(messages):
        assert blocks(*messages) == shown.pop(grid_in(messages[-1]))
        return f"{mode.title()}: {answers[grid_in(messages[-1])]}"

    babaisai.evaluate(
        model, out=out, quiet=True, track="unaided", study=False, generations=1, **size
    )
    ranking = report.ranking(babaisai.load_results(out))
    assert not shown and ranking.group.tolist() == [1, 1]
    assert ranking.score.tolist() == [pytest.approx(100 / 3)] * 2


def test_a_picture_alone_reaches_the_agent_with_its_examples(out):
    with agent(*flags(suite="goto_win", seeds=2, out=out, view="image", mode="plan")) as player:
        for tool, pictures in (("next_level", 11), ("game_rules", 10), ("get_game_state", 1)):
            result = player.result(tool)
            assert [block.type for block in result.content].count("image") == pictures
            assert result.structured_content is None
        assert (
            "not in the form" in player.result("submit_plan", plan="I do not know").content[0].text
        )
    trials = babaisai.load_results(out)
    assert (trials.outcome[0], trials.track[0]) == ("unparsed", "tools")
