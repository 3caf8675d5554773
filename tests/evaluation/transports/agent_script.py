"""A scripted agent, and a model that sends the same commands."""

import zlib
from functools import cache

from babaisai import solve
from babaisai.levels.knots.search import shortest_win
from babaisai.views import read_text_view

CALLS = 6
MOST_PUSHES = 10  # of a knot that it wins


def solution(grid):
    return solve(read_text_view(grid, horizontal=True)).moves


def grid_in(message):
    return message.text.split("```")[1].strip("\n")


@cache
def script(grid):
    """The commands of each call on a level, by its first board. Some win, and some do not."""
    kind = zlib.crc32(grid.encode()) % 4
    if grid.split()[0] == "1":  # only a knot has numbered columns
        win = shortest_win(read_text_view(grid))
        moves, kind = win.moves, kind % 2 + 2 * (win.pushes > MOST_PUSHES)
    else:
        moves = solution(grid)
    return [
        ["up", "undo", moves[:1], moves[1:]],
        ["left, left", "jump", "restart", moves],
        ["down", "quit"],
        ["idle"] * CALLS,
    ][kind]


def scripted(messages):
    return f"Moves: {script(grid_in(messages[1]))[len(messages) // 2 - 1]}"


def play_roughly(client, rng):
    """Go through a run in bursts, with calls that come twice or late. Returns each level's name."""
    names, scripts, least_used = {}, {}, {}
    while True:
        if not (shown := client.burst([("next_level", {})] * rng.randint(1, 4))):
            continue
        if (state := shown[-1].structured_content)["finished"]:
            return list(names.values())
        number, used = int(state["level"].split()[0]), CALLS - state["calls_left"]
        if number not in names:
            assert (number, used) == (len(names) + 1, 0)
            names[number], scripts[number] = state["level"], script(state["board"])
        assert used >= least_used.get(number, 0)
        left = scripts[number][used:]
        calls = [("execute_commands", {"commands": each}) for each in left[: rng.randint(1, 8)]]
        if len(calls) == len(left):
            calls += [("leave_level", {}), ("next_level", {}), ("leave_level", {"level": number})]
        for result in client.burst(calls):
            if (state := result.structured_content) and state.get("level") == names[number]:
                least_used[number] = CALLS - state["calls_left"]
