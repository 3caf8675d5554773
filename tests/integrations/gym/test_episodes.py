"""One environment over several families: one shape, the same game, and weights that can change."""

import copy
import re
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from minigrid.wrappers import RGBImgObsWrapper

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.gym.episodes import MOVES
from babaisai.integrations.gym.observation import BLOCK
from babaisai.integrations.gym.registration import env_id

MIX = "BabaIsAI/mix-v0"
FAMILIES = ["goto_win", "two_room-make_you", "depth-2", "ladder-2"]


def test_a_padded_level_plays_and_pays_as_in_its_own_environment():
    mix, random, seen = gymnasium.make(MIX, families=FAMILIES), np.random.default_rng(0), set()
    for seed in range(16):
        ours, info = mix.reset(seed=seed)
        own = gymnasium.make(env_id(info["family"]), split="train")
        theirs, _ = own.reset(seed=seed)
        level = own.unwrapped.level
        assert mix.unwrapped.level == level == babaisai.generate(level.family, seed, split="train")
        assert mix.unwrapped.max_steps == own.unwrapped.max_steps
        seen.add(level.family)
        width, height, _ = theirs["image"].shape
        for move in level.moves if seed % 2 else random.choice(list(MOVES), 80):
            ours, *result, _ = mix.step(MOVES.index(move))
            theirs, *expected, _ = own.step(MOVES.index(move))
            assert result == expected and ours in mix.observation_space
            assert np.array_equal(ours["image"][:width, :height], theirs["image"])
            assert (ours["image"][width:, :, 1] == BLOCK).all()
        assert result[1] or not seed % 2
    assert seen == set(FAMILIES)


def test_it_passes_gymnasiums_checks_and_has_one_size_of_picture():
    check_env(gymnasium.make(MIX, families=FAMILIES[:2]).unwrapped, skip_render_check=True)
    pictures = RGBImgObsWrapper(gymnasium.make(MIX, families=FAMILIES[:2]))
    assert len({pictures.reset(seed=seed)[0]["image"].shape for seed in range(8)}) == 1


def test_weights_decide_the_next_draws_of_one_environment_only():
    env = gymnasium.make(MIX, families={"goto_win": 3, "make_win": 1, "you_win": 0}, pool_size=2)
    env.reset(seed=0)
    other = copy.deepcopy(env)

    def drawn(env):
        return Counter(env.reset()[1]["family"] for _ in range(2000))

    assert drawn(env) == pytest.approx({"goto_win": 1500, "make_win": 500}, abs=80)
    env.unwrapped.set_weights({"you_win": np.float32(0.1)})
    assert drawn(env) == {"you_win": 2000}
    assert "you_win" not in drawn(other)


def test_new_weights_leave_running_episodes_alone():
    envs = gymnasium.make_vec(MIX, 8, families={"goto_win": 1, "two_room-make_win": 0}, pool_size=2)
    envs.reset(seed=0)
    envs.unwrapped.set_weights({"two_room-make_win": 1})
    families = [set(envs.step([0] * 8)[4]["family"]) for _ in range(101)]
    assert families == [{"goto_win"}] * 100 + [{"two_room-make_win"}]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ({"goto_wn": 1}, "Did you mean 'goto_win'"),
        ({"goto_win": -1}, "0 or more"),
        ({"goto_win": float("nan")}, "0 or more"),
        ({"goto_win": "1"}, "0 or more"),
        ({"goto_win": 0}, "above 0"),
        ([1, 2], "by family"),
    ],
)
def test_bad_weights_change_nothing(weights, cause):
    env = gymnasium.make(MIX, families={"goto_win": 0, "make_win": 1})
    with pytest.raises(UserError, match=cause):
        env.unwrapped.set_weights(weights)
    assert env.reset(seed=0)[1] == {"family": "make_win"}


def test_the_recipe_for_stable_baselines3_trains():
    pytest.importorskip("stable_baselines3")
    page = (Path(__file__).parents[3] / "docs/reference/gymnasium.md").read_text(encoding="utf-8")
    (recipe,) = (code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "PPO" in code)
    exec(re.sub(r"learn\([\d_]+", "learn(1", recipe), scope := {})
    assert scope["model"].num_timesteps > 0


def test_a_step_limit_set_on_one_familys_environment_outlasts_a_reset():
    env = gymnasium.make(env_id("goto_win"))
    env.unwrapped.max_steps = 3
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(3)] == [False, False, True]
