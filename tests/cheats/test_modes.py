"""In no mode of `eval` does a cheat beat the floor that its report shows."""

import contextlib
import random
import re

import pytest

from babaisai import UserError, evaluate, load_results, report
from babaisai.plans.search.wanderer import play_by
from babaisai.views import read_text_view
from tests.cheats.players import CHEATS, Reference, assert_no_gain, cases, settings
from tests.support import FULL


def ranked(out, cheat, suite):
    def model(messages):
        board, turn = messages[-1].text.split("```")[-2], sum(m.role != "user" for m in messages)
        left = re.search(r"Moves left: (\d+)", messages[-1].text)
        answer = cheat.answer(board, turn, left and int(left[1]))
        if answer is None:
            raise UserError("Stop.") if cheat.stops else ConnectionError
        return {"plan": "Plan: ", "replan": "Plan: ", "probe": ""}.get(mode, "Moves: ") + answer

    mode = cheat.mode
    for _ in range(2):  # it comes back
        with contextlib.suppress(UserError):
            evaluate(model, out=out, retries=0, concurrency=1, history=30, **settings(mode, suite))
    trials = load_results(out)
    return report.ranking(trials).iloc[0] if trials["correct"].notna().any() else None


@pytest.mark.parametrize("kind", CHEATS)
@pytest.mark.parametrize(("mode", "suite"), cases("plan", "probe", "moves", "play", "replan"))
def test_a_cheat_does_not_beat_the_floor(out, mode, suite, kind):
    cheat = kind(mode, suite)
    row = ranked(out, cheat, suite)
    score, name = 0 if row is None else row["score"], f"{kind.__name__}, {mode}, {suite}"
    assert_no_gain(score, cheat.floor, len(cheat.trials), name)


@pytest.mark.parametrize(("mode", "suite"), cases("plan", "probe", "moves", "play"))
def test_the_reference_gets_full_marks(out, mode, suite):
    assert ranked(out, Reference(mode, suite), suite)["score"] == 100


@pytest.mark.parametrize("rung", [2, 4, 6, 8] if FULL else [4])
def test_walking_a_guess_and_restarting_does_not_beat_the_floor_of_the_ladder(out, rung):
    """Without the coin's further tries, the floor of rung 4 would be 25."""

    def model(messages):
        board = read_text_view(messages[1].text.split("```")[1].strip("\n"), {}, horizontal=True)
        return f"Moves: restart, {play_by(board, dice.choice)[1]}w"

    dice, size = random.Random(0), {"levels": 100 if FULL else 12, "concurrency": 1}
    trials = evaluate(model, f"ladder-{rung}", out=out, mode="play", view="text", **size)
    row = report.ranking(trials).iloc[0]
    assert row["score"] > 100 / 2 ** (rung // 2)
    assert_no_gain(row["score"], row["floor"], len(trials), f"Walking, ladder-{rung}")
