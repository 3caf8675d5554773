"""The single environment, its registration, and Minigrid's wrappers on it."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from minigrid import wrappers
from minigrid.minigrid_env import MiniGridEnv

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.gym.episodes import MOVES, _pad
from babaisai.integrations.gym.observation import VOCABULARY, encode
from babaisai.integrations.gym.registration import env_id
from babaisai.levels import load_family
from babaisai.levels.names import paper_families, shipped_files
from tests.levels.samples import sample
from tests.support import FULL

FAMILY = "two_room-make_you"


def make(family=FAMILY, **options):
    return gymnasium.make(env_id(family), **options)


@pytest.mark.parametrize("family", babaisai.families())
def test_each_levels_moves_win_on_the_last_one(family):
    env = make(family)
    for seed in range(200 if FULL and family in paper_families() else 1):
        observation, _ = env.reset(seed=seed)
        level = sample(family, seed)[0]
        # A knot that is smaller than others of its rung is padded.
        assert env.unwrapped.board == _pad(level.board, *load_family(family).size)
        assert observation in env.observation_space
        steps = [env.step(MOVES.index(move))[1:4] for move in level.moves]
        if steps:  # an unwinnable level has no moves
            paid = 1 - 0.9 * len(steps) / env.unwrapped.max_steps
            assert steps[:-1] == [(0, False, False)] * (len(steps) - 1)
            assert steps[-1][:2] == (pytest.approx(paid), True)


@pytest.mark.filterwarnings("error:.*WARN", "ignore:The system font")
@pytest.mark.parametrize("family", paper_families() if FULL else ["make_win#no_ball_win"])
def test_check_env(family, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = make(family).unwrapped
    assert isinstance(env, MiniGridEnv)
    check_env(env)


@pytest.mark.parametrize(
    "code",
    [
        "import gymnasium; gymnasium.make('babaisai:BabaIsAI/make_win.no_ball_win-v0')",
        "import babaisai, gymnasium; gymnasium.spec('BabaIsAI/goto_win-v0')",
        "import babaisai.views, gymnasium; gymnasium.spec('BabaIsAI/goto_win-v0')",
        "import gymnasium, babaisai; gymnasium.spec('BabaIsAI/goto_win-v0')",
        "import babaisai, sys; assert not {'numba', 'pandas', 'minigrid'} & set(sys.modules)",
    ],
)
def test_registration_in_any_order_of_imports(code):
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_an_episode_has_100_steps_and_a_reset_forgets_a_win():
    env = make()
    env.reset(seed=0)
    for move in env.unwrapped.level.moves:
        env.step(MOVES.index(move))
    assert env.step(0)[1:3] == (0, True)  # a win pays once
    env.reset(seed=1)
    steps = [env.step(0)[1:4] for _ in range(100)]
    assert steps == [(0, False, False)] * 99 + [(0, False, True)]


def test_resets_with_no_seed_draw_from_the_pool_of_the_split():
    def boards(seed, **options):
        env = make(split="train", **options).unwrapped
        env.reset(seed=seed)
        return [env.reset() and env.board for _ in range(30)]

    pool = {babaisai.generate(FAMILY, seed, split="train").board for seed in range(3)}
    assert set(boards(0, pool_size=3)) == pool
    assert boards(0, pool_size=3) == boards(0, pool_size=3) != boards(1, pool_size=3)
    assert len(set(boards(0, pool_size=None))) > 25


def test_an_edited_family_file_gets_a_new_pool(tmp_path):
    text = shipped_files()["goto_win"].read_text(encoding="utf-8")
    for version in 1, 2:
        (tmp_path / "own.toml").write_text(
            text.replace("version = 1", f"version = {version}"), "utf-8"
        )
        env = gymnasium.make(env_id("goto_win"), family=str(tmp_path / "own.toml")).unwrapped
        env.reset(seed=0)
        assert env.level.version == version


def test_the_observation_shows_words_and_stacks_in_any_order():
    def cells(row):
        image = encode(babaisai.parse_board(row))
        return [[VOCABULARY[code] for code in cell] for cell in image[1:-1, 1]]

    assert cells("KEY key:red+baba@u # wall+IS") == cells("KEY baba+key:red+key:red # IS+wall")
    assert cells("KEY key:red+baba # wall+IS") == [
        ["key", "", "", "", ""],
        ["", "baba", "white", "key", "red"],
        ["", "#", "", "", ""],
        ["is", "wall", "grey", "", ""],
    ]


def test_the_frame_is_the_picture_that_models_get():
    env = make(render_mode="rgb_array", tile_size=16)
    env.reset(seed=3)
    env.step(2)
    assert np.array_equal(env.render(), babaisai.render(env.unwrapped.board, 16))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike(clone):
    env = make()
    env.reset(seed=0)
    env.step(2)
    twin = clone(env)
    assert np.array_equal(twin.step(3)[0]["image"], env.step(3)[0]["image"])
    assert np.array_equal(twin.reset()[0]["image"], env.reset()[0]["image"])


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.ImgObsWrapper,
        wrappers.RGBImgObsWrapper,
        wrappers.FlatObsWrapper,
        wrappers.FullyObsWrapper,
        wrappers.ReseedWrapper,
        wrappers.ActionBonus,
        wrappers.PositionBonus,
        lambda env: wrappers.StochasticActionWrapper(env, random_action=0),
    ],
)
@pytest.mark.filterwarnings("ignore:.*ReseedWrapper")
def test_minigrid_wrappers_that_work(wrap):
    env = wrap(make())
    seen = [env.reset(seed=0)[0], *(env.step(action % 5)[0] for action in range(20))]
    assert all(observation in env.observation_space for observation in seen)
    assert len({pickle.dumps(observation) for observation in seen}) > 1


@pytest.mark.parametrize("wrap", [wrappers.RGBImgPartialObsWrapper, wrappers.ViewSizeWrapper])
def test_wrappers_for_a_partial_view_say_why_not(wrap):
    with pytest.raises(UserError, match="always in view"):
        wrap(make()).reset(seed=0)


@pytest.mark.parametrize("action", [5, -1, 1.5, "up", None, np.array([1, 2])])
def test_a_bad_action_is_refused(action):
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(UserError, match="Use 0 to 4"):
        env.step(action)


@pytest.mark.parametrize(
    ("options", "cause"), [({"split": "trian"}, "'train'"), ({"pool_size": 0}, "pool_size")]
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(UserError, match=cause):
        make(**options)
