"""The environment for TRL plays as an evaluation's episode does."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

import babaisai
from babaisai import PlayEnvironment
from babaisai.errors import UserError
from babaisai.integrations.trl.dataset import Job
from babaisai.levels import draw
from babaisai.views import as_text


def rows_of(family, split="train", **chat):
    return Job((family,), 0, 16, split, {"mode": "play", "view": "text"} | chat).rows(family, 0)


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
