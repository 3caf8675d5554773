"""The vector environment equals single ones under Gymnasium's own vectoriser, step for step."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from PIL import Image

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.gym.batch import Batch
from babaisai.integrations.gym.episodes import MOVES, Start
from babaisai.integrations.gym.observation import encode
from babaisai.integrations.gym.registration import env_id
from babaisai.views import read_picture
from tests.support import FULL

COUNT = 4
SOME = ["you_win", "two_room-make_you-make_win", "two_room-make_wall_win", "depth-3", "knot-8"]


def assert_equal_runs(name, mode, steps, **options):
    """Half of the environments follow their level's moves, so that there are wins."""
    name, options = env_id(name), {"pool_size": 3, **options}
    ours = gymnasium.make_vec(name, COUNT, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(name, COUNT, "sync", {"autoreset_mode": mode}, **options)
    assert type(ours).__name__ == "BabaIsAIVectorEnv"
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.single_observation_space == theirs.single_observation_space
    assert data_equivalence(ours.reset(seed=0), theirs.reset(seed=0), exact=True)
    random, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(steps):
        actions = random.integers(5, size=COUNT)
        for i, env in enumerate(theirs.envs[: COUNT // 2]):
            done = env.unwrapped.step_count
            actions[i] = MOVES.index(env.unwrapped.level.moves[done : done + 1] or "w")
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        assert result[0] in ours.observation_space
        endings += result[2].sum(), result[3].sum()
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            both = [envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)]
            assert data_equivalence(*both, exact=True)
    assert data_equivalence(ours.reset(), theirs.reset(), exact=True)
    return endings


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("family", babaisai.families() if FULL else SOME)
def test_equal_step_for_step(family, mode):
    longest = len(babaisai.generate(family).moves)
    assert assert_equal_runs(family, mode, max(longest, 1000 if FULL else 220)).sum() > 0


@pytest.mark.parametrize("context", ["spawn", "fork"] if FULL else [None])
def test_processes_take_the_same_steps(context):
    options = {"families": ["goto_win", "ladder-2"], "pool_size": 2, "max_episode_steps": 7}
    ours = gymnasium.make_vec(env_id("mix"), 2, "sync", **options)
    apart = gymnasium.make_vec(env_id("mix"), 2, "async", {"context": context}, **options)
    with closing(apart):
        assert data_equivalence(ours.reset(seed=0), apart.reset(seed=0), exact=True)
        for actions in np.random.default_rng(0).integers(5, size=(40, 2)):
            assert data_equivalence(ours.step(actions), apart.step(actions), exact=True)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_mix_of_sizes_limits_and_reading_directions_is_equal_too(mode):
    weights = {"goto_win": 2, "two_room-make_you": 1, "depth-3": 1, "ladder-2": 1}
    assert assert_equal_runs("mix", mode, 1000 if FULL else 220, families=weights).all()


def test_a_lower_step_limit_is_the_same_too():
    endings = assert_equal_runs("goto_win", AutoresetMode.NEXT_STEP, 60, max_episode_steps=9)
    assert endings.all()


def test_stacks_changes_and_deaths_are_observed_alike():
    """What the families seldom show, on crowded random boards that share a batch's slot."""
    random = np.random.default_rng(0)
    nouns, targets = ["BABA", "KEY", "GHOST"], ["YOU", "YOU", "PUSH", "DEFEAT", "KEY", "GHOST"]
    things = [".", ".", "baba", "key:red", "key:blue+ghost", "baba:white+baba", "IS", "RED", "WIN"]
    level, batch = babaisai.generate("goto_win"), Batch(1, 5, 5)
    for _ in range(150):
        rows = [f". {random.choice(nouns)} IS {random.choice(targets)} ." for _ in range(3)]
        rows += [" ".join(random.choice(things, 5)) for _ in range(2)]
        board = babaisai.parse_board("\n".join(random.permutation(rows)))
        batch.load(0, Start(level, board, encode(board), 100))
        for move in random.integers(5, size=20):
            board = board.play(MOVES[move])
            if board.too_complex:  # the kernel does not count equal objects in a cell
                break
            assert batch.step(np.array([move]))[0] == board.won
            assert np.array_equal(batch.images[0], encode(board))
            if board.won:
                break


def test_frames_show_each_board():
    envs = gymnasium.make_vec(env_id("make_win"), 2, render_mode="rgb_array")
    envs.reset(seed=[5, 9])
    observations, *_ = envs.step([1, 4])
    assert [level.seed for level in envs.levels] == [5, 9]
    for frame, image in zip(envs.render(), observations["image"], strict=True):
        assert np.array_equal(encode(read_picture(Image.fromarray(frame))), image)


@pytest.mark.parametrize("actions", [[0, 5], [0, -1], [0], [0.5, 1], [[0, 1]]])
def test_bad_actions_never_reach_the_compiled_loop(actions):
    envs = gymnasium.make_vec(env_id("goto_win"), 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    with pytest.raises(UserError, match="Give 2 actions"):
        envs.step(actions)
