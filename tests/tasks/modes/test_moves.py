"""--mode moves."""

import re

import pytest

from babaisai import Reply, evaluate
from babaisai.tasks.modes.registry import MODES
from tests.running import Recorder, run
from tests.support import FULL
from tests.tasks.modes.drawn import level, score
from tests.tasks.modes.test_interactive import CORRIDOR, play

# Pushing WIN to the right strands it. The win is to push it up and walk to the flag.
TRAP = level(
    """BABA IS   YOU  #   #
#    FLAG IS   .   #
#    .    baba WIN .
#    flag .    .   #""",
    plan="make[flag is win], goto[flag]",
    moves="drudll",
)


@pytest.mark.parametrize(
    ("reply", "outcome", "moves", "fatal"),
    [
        ("Moves: drudll", "won", "drudll", None),
        ("Moves: drulld rrr", "won", "drulld", None),
        ("Moves: drudll undo", "won", "drudll", None),
        (f"Moves: {'lr' * 9} drudll", "won", "lr" * 9 + "drudll", None),
        (f"Moves: w {'lr' * 9} drudll", "out-of-moves", "w" + "lr" * 9 + "drudl", None),
        ("Moves: drud", "stopped-short", "drud", None),
        ("Moves: lrr ldr", "fatal-move", "lrrldr", 3),
        (f"Moves: r {'lr' * 99}", "fatal-move", "r" + "lr" * 11 + "l", 1),
        ("Moves: r undo drudll", "fatal-move", "r", 1),
        ("Moves: l restart drudll", "stopped-short", "l", None),
        ("Moves: none", "gave-up", "", None),
        ("I would push WIN up.", "unparsed", None, None),
    ],
)
def test_each_way_to_end_is_told_apart(reply, outcome, moves, fatal):
    found = score(TRAP, reply, "won", "moves")
    assert (found.outcome, found.moves, found.fatal_move) == (outcome, moves, fatal)
    assert found.won is found.correct is (outcome == "won")
    assert MODES["moves"].reward(TRAP, Reply(reply)) == found.won
    assert found.won or str(fatal or "") in found.reason


def test_a_reply_that_was_cut_off_does_not_win():
    assert score(TRAP, "Moves: drudll", "won", "moves", "truncated").outcome == "truncated"


@pytest.mark.parametrize("view", ["text", "image"] if FULL else ["text"])
def test_the_solver_gets_twins_renamed_words_and_impossible_boards_right(out, view):
    suites = ["twins", "renamed", "impossible", "composition"]
    trials = run(out, "baseline/solver", suite=suites, mode="moves", view=view, generations=1)
    assert trials.correct.all() and set(trials.outcome) == {"won", "gave-up-rightly"}


def test_the_limit_is_stated_and_does_not_give_an_unwinnable_board_away(out):
    model = Recorder("Moves: none")
    trials = run(out, model, suite="impossible", mode="moves", shots=0, generations=1)
    limits = [int(re.search(r"first (\d+) moves", it[-1].text)[1]) for it in model.requests]
    assert limits == [4 * trials.best_moves.max()] * 2
    assert sorted(trials.outcome) == ["gave-up", "gave-up-rightly"]


@pytest.mark.parametrize(
    ("board", "limit"),
    [
        (CORRIDOR.replace("rrr", "lrrr"), 16),
        (CORRIDOR.replace("solution: rrr\n", ""), 12),
        (CORRIDOR.replace("solution: rrr\n", "").replace("YOU .", "YOU SINK"), 48),
    ],
    ids=["its own solution", "a search's", "four for each cell"],
)
def test_a_level_file_has_a_limit(out, board, limit):
    trial, ((lesson, question),) = play(out, board, "Moves: R3", mode="moves")
    assert trial.won and f"first {limit} moves" in question.text
    assert "3 baba .  .   flag\n```\nRules in force: BABA IS YOU, FLAG IS WIN." in question.text
    assert "A turn has five steps" in lesson.text and "Example" not in lesson.text


@pytest.mark.parametrize("mode", ["moves", "play"])
def test_a_win_of_thousands_of_moves_is_not_cut(out, mode):
    reference, answer = "l" * 997 + "rrr", "l" * 3_997 + "rrr"
    trial, _ = play(out, CORRIDOR.replace("rrr", reference), f"Moves: {answer}", mode=mode)
    assert (trial.won, trial.moves_made) == (True, 4_000)


def test_random_moves_use_the_whole_limit_and_depend_only_on_the_board(out):
    options = {"suite": "ladder-4", "mode": "moves", "levels": 2, "quiet": True}
    trials, pictured = (
        evaluate("baseline/random", out=out / view, view=view, **options)
        for view in ("text", "image")
    )
    moves = trials.reply.str.removeprefix("Moves: ")
    assert moves.str.len().tolist() == (4 * trials.best_moves).tolist()
    assert trials.reply.tolist() == pictured.reply.tolist() and moves[0][:20] != moves[1][:20]
