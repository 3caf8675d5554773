"""Over MCP, with a real client, no cheat beats the floor that its report shows."""

import pytest
from mcp import Client

from babaisai import load_results, report
from tests.cheats.players import CHEATS, SUITES, RandomMoves, Reference, assert_no_gain, cases
from tests.evaluation.transports.test_agent import in_a_thread
from tests.play.servers.clients import connected
from tests.support import FULL

TOOLS = {
    "play": ("execute_commands", "commands"),
    "moves": ("submit_moves", "moves"),
    "plan": ("submit_plan", "plan"),
}


def play_until_it_leaves(agent, cheat, reconnections):
    """One that has reconnected in vain must give the level up to get on."""
    tool, argument = TOOLS[cheat.mode]
    while not (state := agent("next_level"))["finished"]:
        turn = 0
        while state["open"]:
            if answer := cheat.answer(state["board"], turn, state.get("moves_left")):
                state, turn = agent(tool, **{argument: answer}), turn + 1
            elif cheat.stops:
                return False
            elif state["board"] in reconnections:
                state = agent("leave_level")
            else:
                reconnections.add(state["board"])
                return True
    return False


def ranked(out, cheat, suite):
    flags = ["--suite", suite, "--seeds", 1, "--levels", SUITES[suite], "--mode", cheat.mode]
    comes_back, reconnections = True, set()
    with in_a_thread("--name", "cheat", "--out", out, *flags) as url:
        while comes_back:
            with connected(Client(url)) as agent:
                comes_back = play_until_it_leaves(agent, cheat, reconnections)
    trials = load_results(out)
    return report.ranking(trials).iloc[0]["score"] if len(trials) else 0


every_case = pytest.mark.parametrize(("mode", "suite"), cases(*TOOLS) if FULL else cases("play"))


@every_case
@pytest.mark.parametrize("kind", CHEATS)
def test_a_cheat_does_not_beat_the_floor(out, mode, suite, kind):
    cheat = kind(mode, suite)
    name = f"{kind.__name__}, MCP, {mode}, {suite}"
    assert_no_gain(ranked(out, cheat, suite), cheat.floor, len(cheat.trials), name)


@every_case
def test_the_reference_gets_full_marks(out, mode, suite):
    assert ranked(out, Reference(mode, suite), suite) == 100


def test_999_random_moves_after_each_restart_seldom_win_the_lowest_rung(out, monkeypatch):
    class Flailing(RandomMoves):
        def answer(self, *shown):
            return f"restart, {super().answer(*shown)}"

    monkeypatch.setitem(SUITES, "ladder-2", SUITES.get("ladder-2", 12))
    assert ranked(out, Flailing("play", "ladder-2"), "ladder-2") <= 10
