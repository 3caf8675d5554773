"""A real MCP client, the real command and the mod in a real Lua, each in a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from babaisai.game import load_board, parse_board
from babaisai.play.bridge.connection import Connection
from babaisai.play.bridge.live_game import LiveGames
from babaisai.play.log import replay
from babaisai.play.servers.mcp_server import build_server
from babaisai.views import as_text
from tests.play.bridge.levels import NEXT, SOLUTION, YARD
from tests.play.servers.clients import connected
from tests.support import FULL


@pytest.fixture
def level(request, tmp_path):
    """A level of the real game where the reference data is at hand, and else one of ours."""
    if os.environ.get("BABAISAI_REFERENCE_DATA"):
        path = request.getfixturevalue("reference_data") / "submerged-ruins.txt"
        return path, path.with_suffix(".moves").read_text(encoding="utf-8").strip()
    (tmp_path / "yard.txt").write_text(YARD, encoding="utf-8")
    return tmp_path / "yard.txt", SOLUTION


@contextmanager
def running_game(folder, *levels):
    command = [sys.executable, "-m", "tests.play.bridge.stand_in", folder, *levels]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE) as game:
        try:
            assert game.stdout.readline().strip() == b"ready"
            yield
        finally:
            game.kill()


def kill_child(arguments):
    children = [child for child in psutil.Process().children() if child.status() != "zombie"]
    (server,) = [child for child in children if child.cmdline()[1:] == arguments]
    server.kill()


def test_a_client_wins_though_each_side_is_killed_midway(folder, level, tmp_path):
    path, moves = level
    start, half, logs = load_board(path), len(moves) // 2, tmp_path / "logs"
    (tmp_path / "next.txt").write_text(NEXT, encoding="utf-8")
    arguments = ["-m", "babaisai", "mcp", "--game", str(folder), "--logs", str(logs)]
    command = StdioServerParameters(command=sys.executable, args=arguments)
    # The server that takes over is in this process, since starting another takes seconds.
    successor = command if FULL else build_server(LiveGames(Connection(folder), logs, "table"))

    with connected(Client(command)) as player:
        with running_game(folder, path):
            assert player("enter_level", level=path.stem)["board"] == as_text(start, "table")
            assert player("execute_commands", commands=moves[:2])["turn"] == 2

        with running_game(folder, path, tmp_path / "next.txt"):
            state = player("get_game_state")
            assert (state["turn"], state["board"]) == (0, as_text(start, "table"))
            state = player("execute_commands", commands=moves[:half])
            assert state["board"] == as_text(start.play(moves[:half]), "table")
            kill_child(arguments)

            with connected(Client(successor)) as player:
                assert not player("execute_commands", commands=moves[half:-1])["won"]
                state = player("execute_commands", commands=moves[-1] + "rr")
                assert (state["won"], state["turn"]) == (True, len(moves))

                state = player("get_game_state")
                assert (state["won"], state["turn"], state["level"]) == (False, 0, "next")
                assert state["board"] == as_text(parse_board(NEXT), "table")

    ends = {(game.moves, game.won) for _, game in map(replay, logs.iterdir())}
    assert ends == {(moves[:2], False), (moves[:half], False), (moves[half:], True)}
