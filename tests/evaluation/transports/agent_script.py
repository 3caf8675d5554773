"""A scripted agent. As a program, it plays through a real MCP client until it is killed."""

import sys
import time
import zlib

from mcp import Client, StdioServerParameters

from babaisai import solve
from babaisai.views import read_text_view
from tests.play.servers.clients import connected

CALLS = 6


def solution(grid):
    return solve(read_text_view(grid, horizontal=True)).moves


def script(grid):
    """The commands of each call on a level, by its first board. Some win, and some do not."""
    moves = solution(grid)
    return [
        ["up", "undo", moves[:1], moves[1:]],
        ["left, left", "jump", "restart", moves],
        ["down", "quit"],
        ["idle"] * CALLS,
    ][zlib.crc32(grid.encode()) % 4]


def play(player, scripts, pause_at=None):
    """`scripts` has the calls for each level's name, as a level may come back half played."""
    while not (state := player("next_level"))["finished"]:
        if state["level"] not in scripts:
            scripts[state["level"]] = script(state["board"])
        for commands in scripts[state["level"]][CALLS - state["calls_left"] :]:
            if commands == "quit":
                break  # which the next level must do
            if player("execute_commands", commands=commands)["won"]:
                break
            if pause_at and int(state["level"].split()[0]) >= pause_at:
                return state["level"]
    return None


def client_for(target):
    """For an address, or the arguments of a server on stdio."""
    if target[0].startswith("http"):
        return Client(target[0])
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "babaisai", *target]))


if __name__ == "__main__":
    with connected(client_for(sys.argv[2:])) as player:
        scripts = {}
        level = play(player, scripts, int(sys.argv[1]))
        print({level: scripts[level]}, flush=True)
        time.sleep(600)
