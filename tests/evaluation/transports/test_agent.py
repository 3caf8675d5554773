"""The scored MCP server, with real clients and real processes."""

import ast
import base64
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

import babaisai
from babaisai import report
from babaisai.cli import app
from babaisai.errors import UserError
from babaisai.evaluation.transports import agent_server
from babaisai.levels.knots.search import shortest_win
from babaisai.play.servers.local_server import LocalServer
from babaisai.report.page.browser import browser_data
from babaisai.report.summary import summarise
from babaisai.runs.journal import Journal
from babaisai.runs.run import load_runs
from babaisai.views import read_text_view
from tests.evaluation.transports import agent_script
from tests.evaluation.transports.agent_script import CALLS, client_for, play, script, solution
from tests.play.servers.clients import connected
from tests.running import Recorder
from tests.support import FULL

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/how-to/agents.md").read_text(encoding="utf-8")
SALT = "a made-up salt"
# Each with its number of levels.
BALROG, RUNG = ({"suite": "balrog", "seeds": 1}, 40), ({"suite": "ladder-3", "salt": SALT}, 30)
KILLS = [("http", *BALROG)]
KILLS += [("stdio", *BALROG), ("stdio", *RUNG), ("http", *RUNG)] if FULL else []


def flags(**options):
    return [text for name, value in options.items() for text in (f"--{name}", str(value))]


def grid_in(message):
    return message.text.split("```")[1].strip()


def scripted(messages):
    """The same moves, from a model."""
    return f"Moves: {script(grid_in(messages[1]))[len(messages) // 2 - 1]}"


@contextmanager
def scoring(*arguments):
    """The real command in a thread of this process, on HTTP. Gives its address."""
    servers, started = [], threading.Event()

    def local_server(app, port, host):
        servers.append(LocalServer(app, port, "127.0.0.1"))  # whatever host was asked for
        started.set()
        return servers[0]

    command = ["mcp", "--name", "agent", "--port", "0", *map(str, arguments)]
    thread = threading.Thread(target=partial(app, command, standalone_mode=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent_server, "LocalServer", local_server)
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
    with scoring(*arguments) as url, connected(Client(url)) as player:
        yield player


@pytest.mark.parametrize(("transport", "options", "levels"), KILLS)
def test_an_agent_is_killed_goes_on_and_scores_as_a_model(serving, out, transport, options, levels):
    command = ["mcp", *flags(name="agent", out=out, **options), "--max-turns", str(CALLS)]
    with ExitStack() as servers:

        def start():
            if transport == "stdio":
                return command
            servers.close()  # which kills the one before
            return [servers.enter_context(serving(*command, "--port", 0, cwd=ROOT))[0]]

        program = [sys.executable, "-m", agent_script.__name__, "5", *(target := start())]
        with subprocess.Popen(program, cwd=ROOT, stdout=subprocess.PIPE, text=True) as client:
            scripts = ast.literal_eval(client.stdout.readline())
            its_server = psutil.Process(client.pid).children()
            client.kill()
        assert not psutil.wait_procs(its_server, 60)[1]

        with connected(client_for(target)) as second:
            assert play(second, scripts, pause_at=15).endswith(f" of {levels}")
            assert "left unfinished" in second.results[0].structured_content["message"]
            for child in psutil.Process().children():
                if str(out) in child.cmdline():
                    child.kill()
        with connected(client_for(start())) as third:
            play(third, scripts)
            assert "No level is left" in third("next_level")["message"]
            assert "No level is left" in third.refusal("execute_commands", commands="r")

    settings = {"mode": "play", "view": "text", "max_turns": CALLS, "generations": 1}
    babaisai.evaluate(scripted, out=out, quiet=True, **settings, **options)
    trials = babaisai.load_results(out)
    columns = ["family", "seed", "level", "fingerprint", "correct", "outcome", "moves", "turns"]
    of_agent, of_model = (trials[trials.model == name] for name in ("agent", "scripted"))
    assert len(of_agent) == levels == len(of_agent.drop_duplicates(columns[:3]))
    assert of_agent[columns].to_numpy().tolist() == of_model[columns].to_numpy().tolist()
    assert set(of_agent.outcome) == {"won", "lost"}
    ranking = report.ranking(trials)
    assert ranking.group.tolist() == [1, 1] and ranking.levels.tolist() == [levels] * 2
    assert report.compare(of_agent, of_model).gap[0] == 0

    said = repr(second.results + third.results)
    secrets = [SALT, "seed", "ladder", *of_agent.family, *of_agent.reference]
    assert [secret for secret in secrets if secret in said] == []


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
        assert "too many" in player("execute_commands", commands="r" * 1001)["message"]
        player.refusal("undo_multiple", n=-1)
        assert player("get_game_state")["calls_left"] == 25
        assert player("move_to", x=7, y=7)["won"] and player("get_game_state")["won"]
        assert "No level is open" in player.refusal("undo_multiple", n=1)
        assert "yard" not in repr(player.results)
    summary = summarise(load_runs(out))
    assert summary.ranking.label[0] == "agent (play, text view, MCP, active rules, move_to)"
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
            pass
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


@pytest.mark.parametrize("flag", [["--host", "0.0.0.0"], ["--token"]])
def test_a_token_is_needed_and_outlives_the_server(out, capfd, flag):
    call, tokens = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, set()
    for _ in range(2):
        with scoring(*flags(suite="goto_win", seeds=1, out=out), *flag) as url:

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
                assert player("next_level")["level"] == "1 of 1"
    assert len(tokens) == 1
    assert not any(token in path.read_text("utf-8") for path in (out / "agent").iterdir())


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("--suite balrog", "--name LABEL, --out DIR"),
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
    with connected(Client(StdioServerParameters(**entry, cwd=ROOT), mode="legacy")) as player:
        state = player("next_level")
        assert state["level"] == "1 of 2" and "baba is you" in state["rules"]
    assert [(run.model, run.private) for run in load_runs("o")] == [("a b", True)]


class ToolCaller(BaseHTTPRequestHandler):
    """A chat model that sends a bad call, then the solution, and then says that it is done."""

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        level = json.loads(messages[0]["content"].partition(": ")[2])
        assert "word tiles" in level["instructions"]
        message = {"role": "assistant", "content": "Done."}
        if len(messages) < 5:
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
    assert row["label"] == "openai/NAME (play, text view, MCP)"
    assert (row["score"], row["trials"], row["partial"]) == (100, 3, False)


def win_knots(player, most_pushes):
    """Give up on the longer ones. Returns the name of each level."""
    names = []
    while not (state := player("next_level"))["finished"]:
        names.append(state["level"])
        board = read_text_view(state["board"])
        assert state["rules"] == list(map(str, board.rules))
        if (win := shortest_win(board)).pushes <= most_pushes:
            assert player("execute_commands", commands=win.moves)["won"]
    return names


def test_an_agent_on_knots_gets_the_full_rules_and_those_in_force(out):
    with agent("--suite", "knot-16", "--levels", 2, "--out", out) as player:
        rules = player.result("game_rules").content[0].text
        assert win_knots(player, 100) == ["1 of 2", "2 of 2"]
        assert "Active rules: " in player.results[1].content[-1].text
    model = Recorder("Moves: quit")
    babaisai.evaluate(model, "knot-16", levels=1, out=out.with_name("model"), quiet=True)
    game = model.requests[0][0].text.partition("Your task")[0]
    assert "five steps" in game and rules.startswith(game) and "execute_commands" in rules
    assert babaisai.load_results(out).won.tolist() == [True, True]


def test_an_agent_takes_the_adaptive_test(out):
    suite = out.with_name("short.toml")
    suite.write_text('tests = ["knot-4", "knot-8", "knot-16"]\nadaptive = true', encoding="utf-8")
    with agent("--suite", suite, "--out", out, "--trials", 12) as player:
        names = win_knots(player, 10)
    trials = babaisai.load_results(out)
    assert [name.split()[0] for name in names] == [str(n + 1) for n in range(len(trials))]
    assert trials.won.tolist() == (trials.depth < 16).tolist()
    assert 8 < report.horizons(trials).horizon[0] < 16
