"""Calls that come in bursts, late or twice, and servers that are killed: nothing may be lost."""

import random
import re
import threading
from contextlib import closing

import httpx2
import pytest
from mcp import Client

import babaisai
from babaisai import report
from babaisai.runs import folder
from tests.evaluation.transports.agent_script import CALLS, play_roughly, scripted, solution
from tests.evaluation.transports.test_agent import agent, flags, in_a_thread
from tests.play.servers.clients import RoughClient, connected, on_stdio
from tests.support import FULL

IDLE, NEXT = ("execute_commands", {"commands": "idle"}), ("next_level", {})
SHORT_KNOTS = 'tests = ["knot-4", "knot-8", "knot-16"]\nadaptive = true'
GAMES = {"suite": "balrog", "seeds": 5} if FULL else {"suite": "figure6", "seeds": 2}


def played_roughly(serving, transport, tmp_path, options, levels):
    """Checks that all went as for a model that sent the same. Gives the names and the terminal."""
    rng, out = random.Random(transport), tmp_path / "runs"
    fatal = rng.sample(range(2, 2 * levels), levels // 8 if FULL else 1)
    command = ["mcp", *flags(name="agent", out=out, **options), "--max-turns", CALLS]
    with closing(RoughClient(serving, transport, command, tmp_path, fatal, rng)) as client:
        names = play_roughly(client, rng)
    print(f"{len(names)} games, {client.kills} kills, {client.cut_off} calls cut off")
    assert client.kills == len(fatal)

    settings = {"mode": "play", "view": "text", "max_turns": CALLS, "generations": 1}
    babaisai.evaluate(scripted, out=out, quiet=True, **settings, **options)
    trials = babaisai.load_results(out)
    columns = ["family", "seed", "level", "fingerprint", "outcome", "moves", "moves_made", "turns"]
    of_agent, of_model = (trials[trials.model == name] for name in ("agent", "scripted"))
    assert len(of_agent) == len(names) >= levels
    assert of_agent[columns].to_numpy().tolist() == of_model[columns].to_numpy().tolist()
    assert set(of_agent.won) == {True, False}
    assert report.ranking(trials).group.tolist() == [1, 1]

    said = repr(client.results)
    assert [secret for secret in ("seed", *of_agent.family) if secret in said] == []
    return names, client.printed


@pytest.mark.parametrize("transport", ["http", "stdio"] if FULL else ["http"])
def test_bursts_and_kills_lose_no_level_and_no_move(serving, transport, tmp_path):
    levels = 200 if FULL else 6
    names, _ = played_roughly(serving, transport, tmp_path, GAMES, levels)
    assert names == [f"{number + 1} of {levels}" for number in range(levels)]


@pytest.mark.parametrize("transport", ["http", "stdio"] if FULL else ["stdio"])
def test_the_adaptive_test_goes_through_kills_to_its_horizon(serving, transport, tmp_path):
    (suite := tmp_path / "short.toml").write_text(SHORT_KNOTS, encoding="utf-8")
    options = {"suite": "knots"} if FULL else {"suite": suite, "trials": 12}
    names, printed = played_roughly(serving, transport, tmp_path, options, 40 if FULL else 8)
    most = options.get("trials", 100)
    assert names[0] == f"1 of at most {most}"
    assert all(name.endswith((f"at most {most}", f" of {len(names)}")) for name in names)
    horizon = report.horizons(babaisai.load_results(tmp_path / "runs" / "agent")).horizon[0]
    assert 8 < horizon < 16
    assert re.search(rf"(?is)horizon.*\b{horizon:.1f}\b", printed), printed


def check_bursts_and_hints(player):
    before = player("get_game_state")
    shown = [each.structured_content for each in player.burst([NEXT] * 25)]
    assert {(it["level"], it["calls_left"]) for it in shown} == {("1 of 2", before["calls_left"])}
    states = [each.structured_content for each in player.burst([IDLE, NEXT] * 25)]
    assert [it["turn"] - before["turn"] for it in states] == [n // 2 + 1 for n in range(50)]
    for tool in player.tools():
        hints = tool.annotations
        assert (hints.destructive_hint, hints.open_world_hint) == (False, False)


LONG = ["--suite", "knot-16", "--levels", 2, "--max-turns", 200]


def test_a_server_for_each_call_plays_and_bursts_keep_their_order(out):
    command = ["mcp", "--name", "agent", "--out", out, *LONG]
    with connected(on_stdio(*command)) as player:
        board = player("next_level")["board"]
    with connected(on_stdio(*command)) as player:
        state = player("execute_commands", commands="idle, undo")
        assert (state["board"], state["calls_left"]) == (board, 199)
        check_bursts_and_hints(player)

    before = folder.locked(out / "agent")
    before.__enter__()
    threading.Timer(0.3, before.__exit__, [None] * 3).start()
    with agent("--out", out, *LONG) as player:
        assert player("get_game_state")["last_call"] == "execute_commands Moves: idle"
        check_bursts_and_hints(player)


def test_a_call_that_overtakes_another_over_http_waits_for_it(out):
    def idle(number):
        call = {"name": IDLE[0], "arguments": IDLE[1]}
        body = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}
        turns[number] = http.post(url, json=body).json()["result"]["structuredContent"]["turn"]

    turns, accept = {}, {"Accept": "application/json, text/event-stream"}
    with (
        in_a_thread("--name", "agent", "--out", out, *LONG) as url,
        httpx2.Client(headers=accept, trust_env=False) as http,
        pytest.MonkeyPatch.context() as patch,
    ):
        with connected(Client(url)) as player:
            player("next_level")
        idle(1000)  # with no handshake, as are all of these
        patch.setattr("babaisai.play.servers.call_order._PATIENCE", 600)
        (early := threading.Thread(target=idle, args=[1002])).start()
        early.join(0.1)
        idle(1001)
        early.join()
        patch.setattr("babaisai.play.servers.call_order._PATIENCE", 0)
        idle(1005)  # whose forerunners never come
    assert turns == {1000: 1, 1001: 2, 1002: 3, 1005: 4}


def test_no_reconnection_gives_a_level_up_and_no_late_call_harms_the_next(out):
    command = ["--name", "agent", *flags(suite="goto_win", seeds=3, out=out)]
    with in_a_thread(*command) as url:
        with connected(Client(url)) as player:
            first = player("next_level")
        with connected(Client(url, mode="legacy")) as player:
            assert player("get_game_state")["instructions"] == first["instructions"]
            assert player("next_level")["board"] == first["board"]
            moves = solution(first["board"])
            player("execute_commands", commands=moves)  # whose result we take to be lost
    with in_a_thread(*command) as url, connected(Client(url)) as player:
        assert "No level is open" in player.refusal("execute_commands", commands=moves)
        state = player("get_game_state")
        assert (state["level"], state["won"], state["open"]) == ("1 of 3", True, False)
        assert state["last_call"].endswith(moves)
        assert player("next_level")["level"] == "2 of 3"
        for late in (1, "1 of 3", 3, "mine"):
            assert "Level 2 is open" in player.refusal("leave_level", level=late)
        state = player("execute_commands", commands="idle " * 500, level="2 of 3")
        assert (state["moves_left"], state["open"]) == (0, False)
        assert "No moves are left" in state["message"]
    assert babaisai.load_results(out).outcome.tolist()[:2] == ["won", "out-of-moves"]


@pytest.mark.parametrize(("reads_rules", "rounds"), [(True, 5), (False, 100)])
def test_a_loop_that_gives_up_with_next_level_is_stopped_and_loses_nothing(
    out, reads_rules, rounds
):
    """The first is the loop of the first release's guide, with a model that calls no tool."""
    with agent(*flags(suite="goto_win", seeds=2, out=out)) as player:
        for _ in range(rounds):
            assert player("next_level")["level"] == "1 of 2"
            if reads_rules:
                player("game_rules")
        assert "leave_level" in player.refusal("next_level")
        state = player("next_level")
        assert (state["level"], state["calls_left"]) == ("1 of 2", 30)
