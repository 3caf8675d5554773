"""The environment for TRL plays as an evaluation's episode does."""

import inspect
import random
import subprocess
import sys

import numpy as np
import pytest

import babaisai
from babaisai import PlayEnvironment
from babaisai.errors import UserError
from babaisai.levels import draw
from babaisai.views import as_text
from tests.support import FULL


def rows_of(family, split="train", **chat):
    return babaisai.chat_rows(family, 1, split=split, **{"mode": "play"} | chat)


def test_its_public_methods_are_those_that_trl_expects():
    methods = inspect.getmembers(PlayEnvironment, inspect.isfunction)
    assert [name for name, _ in methods if name[0] != "_"] == [
        "execute_commands",
        "get_reward",
        "reset",
    ]


@pytest.mark.parametrize("family", ["make_win", "impossible"])
def test_calls_earn_what_replies_earn_in_an_evaluation(family, out):
    found, env = rows_of(family, "test", max_turns=3), PlayEnvironment()
    moves = found[0]["moves"] or found[1]["moves"]
    scripts = [[moves], [moves[:2], "jump", moves[2:]], ["u", "undo", "idle"], ["quit"]]
    earned = []
    for number, script in enumerate(scripts):

        def model(messages, script=script):
            turn = sum(message.role == "assistant" for message in messages)
            return f"Moves: {[*script, 'idle', 'idle'][turn]}"

        size = {"seeds": 1, "generations": 1, "max_turns": 3, "quiet": True}
        trials = babaisai.evaluate(model, family, mode="play", out=out / str(number), **size)
        for trial in trials.itertuples():
            assert "execute_commands" in env.reset(**found[trial.level])
            said = [env.execute_commands(commands) for commands in [*script, "idle", "idle", moves]]
            assert env.get_reward() == trial.correct
            assert said[-1] == "This level is over. Make no more calls."
            earned.append(env.get_reward())
    assert set(earned) == {0, 1}


def test_later_boards_are_shown_as_the_row_shows_the_first():
    (row,), env = rows_of("renamed", view="both"), PlayEnvironment()
    level = babaisai.generate("renamed", split="train")
    row["tile_size"] = 16
    del row["prompt"]
    assert "image" in [block["type"] for block in env.reset(**row)]
    _, picture, text = env.execute_commands(level.moves[0])
    board = level.board.play(level.moves[0])
    assert np.array_equal(picture["image"], babaisai.render(board, 16, level.renaming))
    assert as_text(board, "grid", level.renaming) in text["text"]


def test_with_no_data_set_every_instance_goes_through_the_same_training_levels():
    first, second = (PlayEnvironment(["goto_win", "twins"], seed=4) for _ in range(2))
    twins = draw("twins", 4, split="train")
    plain = [babaisai.generate("goto_win", seed, split="train") for seed in (4, 5)]
    for level in plain[0], twins[0], plain[1], twins[1]:
        shown = first.reset(prompt=[{"role": "user", "content": ""}])
        assert shown == second.reset() and as_text(level.board) in shown
        assert "In each call of execute_commands" in shown and first.get_reward() == 0
        assert first.execute_commands(level.moves).startswith("Level won!")
        assert (first.get_reward(), second.get_reward()) == (1, 0)


@pytest.mark.parametrize("at_once", [1, 6, 16])
def test_a_group_that_is_dealt_from_a_pool_plays_one_level(at_once):
    rng, free, busy, groups = random.Random(0), [], [], []
    for _ in range(20):
        prompt, shown = [{"role": "user", "content": ""}], set()
        for _ in range(4):
            if len(busy) == at_once:
                free.append(busy.pop(rng.randrange(at_once)))
            busy.append(free.pop() if free else PlayEnvironment("make_win"))
            shown.add(busy[-1].reset(prompt=prompt))
        groups.append(shown)
    assert [len(shown) for shown in groups] == [1] * 20 and len(set().union(*groups)) >= 15
    assert PlayEnvironment("make_win").reset() in groups[0]


def as_released(row):
    """With no limit on moves, in a column or in its prompt."""
    return {name: value for name, value in row.items() if name != "move_limit"}


def test_random_moves_are_paid_on_a_fifth_of_the_families_at_most():
    rng, env = random.Random(0), PlayEnvironment()
    found = babaisai.chat_rows((), 53 * (20 if FULL else 1), mode="play")
    in_one_reply = in_five_calls = 0
    for row in map(as_released, found):
        tries = ["".join(rng.choices("udlr", k=1_000)) for _ in range(5)]
        columns = {name: [value] for name, value in row.items()}
        in_one_reply += babaisai.reward([f"Moves: {tries[0]}"], **columns)[0]
        env.reset(**row)
        for moves in tries:
            env.execute_commands(f"restart, {moves}")
        in_five_calls += env.get_reward()
    assert max(in_one_reply, in_five_calls) <= len(found) / 5


def test_the_limit_on_moves_is_stated_and_tells_nothing_of_which_board_can_be_won():
    pair, env = rows_of("impossible"), PlayEnvironment("impossible")
    limit = 4 * max(len(row["moves"]) for row in pair)
    for row in pair:
        assert row["move_limit"] == limit and f"Moves left: {limit}." in row["prompt"][0]["content"]
        assert f"Moves left: {limit}." in env.reset()
        assert f"Moves left: {limit}." in env.reset(**as_released(row))
        assert "Moves left" not in env.reset(**row)
        assert f"Moves left: {limit - 1}." in env.execute_commands("up, undo, restart")
        assert "No moves are left" in env.execute_commands("w" * (limit - 1))
        assert env.execute_commands("quit") and env.get_reward() == 0


def test_a_call_with_several_answers_plays_one_of_them_and_a_win_stands():
    (row,), env = rows_of("make_win"), PlayEnvironment()
    for commands in "{}\nMoves: idle", "{} or idle", "{}</think>", "quit, {}":
        env.reset(**row)
        env.execute_commands(commands.format(row["moves"]))
        assert env.get_reward() == 0, commands
    env.reset(**row)
    assert [env.execute_commands(it) and env.get_reward() for it in (row["moves"], "quit")] == [
        1,
        1,
    ]


def test_misuse_is_named_and_odd_arguments_do_no_harm():
    env = PlayEnvironment("goto_win")
    with pytest.raises(UserError, match="reset"):
        env.execute_commands("up")
    with pytest.raises(UserError, match="--chat --mode play"):
        env.reset(**rows_of("goto_win", mode="plan")[0])
    env.reset()
    for commands in None, 3, {"a": 1}, "":
        assert env.execute_commands(commands).startswith("No commands")
    assert env.execute_commands(list(babaisai.generate("goto_win", split="train").moves))
    assert env.get_reward() == 1


def test_neither_it_nor_the_reward_imports_a_trainer():
    code = "import sys, babaisai; babaisai.reward, babaisai.PlayEnvironment; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "babaisai.integrations.trl.rewards" in loaded.split()
    assert not {"trl", "torch", "transformers", "datasets"} & set(loaded.split())
