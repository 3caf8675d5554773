"""Knots and suites as rows and as environments, with train and test kept apart."""

import copy
import shutil
import warnings
from pathlib import Path

import gymnasium
import pandas as pd
import pytest
from pyarrow.parquet import read_table

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.gym.episodes import MOVES
from babaisai.integrations.gym.observation import VOCABULARY
from babaisai.integrations.trl import data_files, dataset
from babaisai.integrations.trl.dataset import write_dataset
from babaisai.levels import load_family
from babaisai.levels.knots.bank import NOUNS
from babaisai.levels.knots.knot import Knot, shape_of
from babaisai.levels.knots.miner import mine
from babaisai.tasks.modes import moves as moves_mode
from babaisai.tasks.suites import load_suites, suites
from tests.knots import TOP_RUNG, mined_file
from tests.running import Recorder
from tests.support import FULL, rows

pytestmark = pytest.mark.filterwarnings("error:.*test set")


@pytest.fixture(scope="module")
def mined_once(tmp_path_factory):
    """Two knots of rung 4 and three of rung 6 are for training, and three are held out."""
    path = tmp_path_factory.mktemp("knots") / "mined.jsonl"
    for rung in 4, 6:
        mine(path, rung, 4, workers=1)
    return path


@pytest.fixture
def mined(mined_once, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(mined_once, tmp_path)).name


def exported(families, count=None, **options):
    write_dataset(families, Path("rows.jsonl"), count, workers=1, overwrite=True, **options)
    return rows(Path("rows.jsonl"))


def asked(suite, out, reply="Moves: none", **options):
    """The trials in the order of their levels, and the chats that posed them."""
    model = Recorder(reply)
    trials = babaisai.evaluate(model, suite, out=out, quiet=True, **options)
    chats = [babaisai.to_chat(messages) for messages in model.requests]
    return trials.sort_values(["family", "level"]), sorted(chats, key=str)


def test_a_rung_is_exported_as_it_is_asked_with_a_word_of_warning(mined, out):
    with pytest.warns(UserWarning, match="knot-8 is part of the test set.*babaisai mine"):
        found = exported(["knot-8"], 4)
    assert [row["text"] for row in found] == list(asked("knot-8", out, levels=4)[0].board)
    assert len({row["fingerprint"] for row in found}) == 4
    for row in found:
        assert babaisai.parse_board(row["text"]).play(row["moves"]).won
        assert row["rung"] == 8 and row["pushes"] == pytest.approx(8, rel=0.15)


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        (
            "knot-8",
            {"count": 1000, "split": "test"},
            r"only \d+ knots in this split. Lower --count.*babaisai mine",
        ),
        ("knot-8", {"split": "train"}, "test set.*babaisai mine"),
        ("mined.jsonl", {"count": 6}, "only 5 knots"),
        ("mined.jsonl", {"seed": 3}, "Lower --seed"),
        ("mined.jsonl:test", {"split": "train"}, "test set"),
        ("knots", {"split": "train"}, "test set"),
        ("mined.jsonl", {"chat": {"mode": "plan"}}, "--mode moves"),
        ("mined.jsonl", {"out": Path("mined.jsonl"), "overwrite": True}, "another --out"),
    ],
)
def test_an_export_that_would_mislead_is_refused(mined, tmp_path, family, options, message):
    with pytest.raises(UserError, match=message):
        write_dataset([family], **{"out": Path("rows.jsonl")} | options)
    assert [path.name for path in tmp_path.iterdir()] == [mined]


def test_a_mined_file_gives_each_knot_once_with_the_evaluations_prompt(mined, out, monkeypatch):
    def elsewhere(work, tasks, *_, **__):
        for task in tasks:
            with monkeypatch.context() as patch:
                patch.chdir("/")  # as a worker may be
                yield work(*copy.deepcopy(task))

    found = exported([mined], chat={})
    assert [(row["rung"], row["seed"]) for row in found] == [(4, 0), (6, 0), (4, 1), (6, 1), (6, 2)]
    assert {row["mode"] for row in found} == {"moves"} and "image" not in found[0]
    held_out = exported([mined], chat={}, split="test")
    assert sorted((row["prompt"] for row in held_out), key=str) == asked(f"{mined}:test", out)[1]
    assert babaisai.chat_rows(mined) == found
    in_order = sorted(found, key=lambda row: row["rung"])
    assert babaisai.chat_rows([f"{mined}:knot-6", mined], curriculum=True) == in_order
    assert exported([mined], chat={}, seed=1) == found[2:]
    monkeypatch.setattr(dataset, "on_cores", elsewhere)
    monkeypatch.setattr(dataset, "CHUNK", 2)
    write_dataset([mined], out / "far.jsonl", chat={})
    assert rows(out / "far.jsonl") == found


def shapes_given(name, split):
    """By rows and by both kinds of environment, which must agree."""
    found = {row["text"] for row in babaisai.chat_rows(name, split=split)}
    env = gymnasium.make("BabaIsAI/mix-v0", families=name, split=split).unwrapped
    env.reset(seed=0)
    assert {env.reset() and str(env.level.board) for _ in range(20 * len(found))} == found
    env = babaisai.PlayEnvironment(name, split=split)
    assert {env.reset() and str(env._episode.board) for _ in range(2 * len(found))} == found
    return {shape_of(babaisai.parse_board(text)) for text in found}


def test_no_file_gives_a_trainer_a_knot_that_another_holds_out(mined):
    train, test = shapes_given(mined, "train"), shapes_given(mined, "test")
    assert (len(train), len(test), len(train | test)) == (5, 3, 8)

    # The same knots in another order, with other nouns, and some with rows and columns swapped.
    lines = []
    for rung in "knot-4", "knot-6":
        for number, knot in enumerate(load_family(f"{mined}:{rung}").knots.knots):
            other = babaisai.generate(f"{mined}:{rung}", number, salt="other")
            assert other.board != knot.board
            fields = knot.model_dump() | {"text": str(other.board), "moves": other.moves, "seed": 1}
            lines.insert(0, Knot(**fields).signed().model_dump_json())
    Path("other.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert (shapes_given("other.jsonl", "train"), shapes_given("other.jsonl", "test")) == (
        train,
        test,
    )


def test_a_copy_of_the_bank_is_not_for_training_either(tmp_path):
    with pytest.raises(UserError, match="no knots in the train split"):
        babaisai.chat_rows(mined_file(tmp_path))


def test_a_rung_with_no_knot_in_the_split_is_left_out_with_a_warning(mined):
    lines = Path(mined).read_text(encoding="utf-8").splitlines(True)
    Path(mined).write_text("".join(lines[:5]), encoding="utf-8")
    with pytest.warns(UserWarning, match="knot-6 has no knots in the test split"):
        assert len(shapes_given(mined, "test")) == 2
    Path(mined).write_text(lines[1], encoding="utf-8")
    with pytest.raises(UserError, match="no held-out knots"):
        load_suites(f"{mined}:test")


@pytest.mark.parametrize("name", suites() if FULL else ["knots", "held-out", "figure6"])
def test_a_suite_stands_for_the_families_that_it_tests(name):
    families = list(dict.fromkeys(family for it in load_suites(name) for family in it.tests))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found, env = babaisai.chat_rows(name, 2 * len(families)), babaisai.PlayEnvironment(name)
    assert sum("test set" in str(it.message) for it in caught) == 2 * (name == "knots")
    assert list(dict.fromkeys(row["family"] for row in found)) == families
    assert env.reset() and env.execute_commands(found[0]["moves"] or "quit") and env.get_reward()


def test_a_suite_file_poses_its_rows_in_its_own_words(tmp_path, out):
    own = tmp_path / "own.toml"
    own.write_text("examples = ['make_win']\ntests = ['goto_win']\nallow_none = true", "utf-8")
    (row,) = babaisai.chat_rows(own, 1, split="test")
    assert [row["prompt"]] == asked(own, out, shots=0, seeds=1, generations=1, view="text")[1]
    assert row["prompt"] != babaisai.chat_rows("goto_win", 1, split="test")[0]["prompt"]


def test_a_curriculum_may_begin_with_many_rows_that_have_no_rung(mined, monkeypatch):
    monkeypatch.setattr(data_files, "_ROW_GROUP", 1)
    write_dataset([mined, "ladder-2", "goto_win"], Path("a.parquet"), 4, curriculum=True)
    assert read_table("a.parquet")["rung"].to_pylist() == [None, 2, 4, 6]


def test_knots_and_other_families_share_one_schema_and_a_pair_one_limit(mined, out):
    write_dataset(["impossible", mined], Path("rows.parquet"), 4, split=None, chat={})
    found = read_table("rows.parquet").to_pylist()
    assert [row["rung"] for row in found] == [None, None, 4, 6]
    (limit,) = {row["prompt"][0]["content"].rpartition("Only your")[2] for row in found[:2]}
    assert f"first {4 * max(len(row['moves']) for row in found[:2])} moves" in limit
    frame = pd.read_parquet("rows.parquet")
    assert babaisai.reward(frame.completion, **frame) == [1] * 4


@pytest.mark.filterwarnings("ignore:.*to trainers")
def test_the_reward_is_the_evaluations_score_and_needs_no_search(mined, out, monkeypatch):
    (row,) = exported([f"{mined}:knot-6"], 1, chat={})
    moves, columns = row["moves"], {name: [value] for name, value in row.items()}
    slack = "w" * 3 * len(moves)
    tries = [moves, slack + moves, f"w{slack}{moves}", moves[:-1], f"u undo {moves}", "none", "?"]
    replies = [f"Moves: {each}" for each in tries]
    size = {"levels": 1, "generations": len(tries), "quiet": True}
    trials = babaisai.evaluate(Recorder(*replies), f"{mined}:knot-6", out=out, **size)
    monkeypatch.setattr(moves_mode, "fatal_move", None)
    paid = {reply: babaisai.reward([reply], **columns)[0] for reply in replies}
    assert paid == dict(zip(trials.reply, trials.correct.astype(float), strict=True))
    assert list(paid.values()) == [1, 1, 0, 0, 0, 0, 0]
    del columns["moves"]  # without which the limit would be another
    with pytest.raises(UserError, match="`moves` is missing"):
        babaisai.reward(replies[:1], **columns)


def test_the_play_environment_words_a_knots_turns_as_the_evaluation_does(mined):
    other, knot = exported(["goto_win", mined], 2, chat={"mode": "play"})
    for env in (babaisai.PlayEnvironment(), babaisai.PlayEnvironment(mined)):
        for row in (other, knot):
            env.reset(**row)
            assert ("Rules in force" in env.execute_commands("idle")) == (row is knot)
            assert "Level won" in env.execute_commands(row["moves"]) and env.get_reward() == 1
    for family in (f"{mined}:knot-4", f"{mined}:knot-6"):
        assert "A turn has five steps" in env.reset()
        assert "Level won" in env.execute_commands(babaisai.generate(family, split="train").moves)


def test_the_longest_knot_is_won_in_one_call_but_is_not_for_training():
    with pytest.warns(UserWarning, match="test set"):
        env = babaisai.PlayEnvironment(TOP_RUNG)
    env.reset()
    moves = babaisai.generate(TOP_RUNG).moves
    assert "Level won" in env.execute_commands("w" * 3 * len(moves) + moves)


def test_every_noun_of_a_knot_has_a_code_of_its_own():
    assert set(NOUNS) <= set(VOCABULARY)


def test_a_mined_file_is_an_environment_of_its_training_knots(mined):
    env = copy.deepcopy(gymnasium.make("BabaIsAI/mix-v0", families=mined, pool_size=1)).unwrapped
    env.reset(seed=0)
    seen = set()
    for _ in range(60):
        family = env.reset()[1]["family"]
        seen.add(env.board)
        longest = max(len(knot.moves) for knot in load_family(f"{mined}:{family}").knots.knots)
        assert env.max_steps == 4 * longest
    assert len(seen) == 5

    envs = gymnasium.make_vec("BabaIsAI/mix-v0", 2, families=["goto_win", mined])
    envs.set_weights({mined: 1})
    envs.reset(seed=0)
    moves = envs.levels[0].moves
    ends = [envs.step([MOVES.index(move), 0])[2].tolist() for move in moves]
    assert ends == [[False, False]] * (len(moves) - 1) + [[True, False]]


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_no_environment_trains_on_the_bank(make):
    usual = gymnasium.spec("BabaIsAI/mix-v0").kwargs["families"]
    assert not any(load_family(family).knots for family in usual)
    with pytest.raises(UserError, match="test set"):
        make("BabaIsAI/knot-8-v0", split="train")
    with pytest.raises(UserError, match="test set"):
        make("BabaIsAI/mix-v0", families=["goto_win", "knot-8"])
    env = copy.deepcopy(make("BabaIsAI/mix-v0", families={"goto_win": 1, "knot-8": 0}))
    with pytest.raises(UserError, match="test set"):
        env.unwrapped.set_weights({"knot-8": 1})
