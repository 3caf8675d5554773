"""Knots as rows, in the reward and in both kinds of environment; and the bank, kept for tests."""

import copy
from pathlib import Path

import gymnasium
import pandas as pd
import pytest
from pyarrow.parquet import read_table

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.gym.episodes import MOVES
from babaisai.integrations.gym.observation import VOCABULARY
from babaisai.integrations.knots import knots_of
from babaisai.integrations.trl import dataset
from babaisai.integrations.trl.dataset import write_dataset
from babaisai.levels.knots.bank import NOUNS
from babaisai.tasks.modes import moves as moves_mode
from tests.knots import TOP_RUNG, mined_file
from tests.running import Recorder
from tests.support import rows

pytestmark = pytest.mark.filterwarnings("error:.*test set")


@pytest.fixture
def mined(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return mined_file(tmp_path).name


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
        ("knot-8", {"count": 1000}, r"only \d+ knots. Lower --count.*babaisai mine"),
        ("knot-8", {"split": "train"}, "test set.*babaisai mine"),
        ("mined.jsonl", {"count": 6}, "only 5 knots"),
        ("mined.jsonl", {"seed": 3}, "Lower --seed"),
        ("mined.jsonl", {"split": "test"}, "no splits"),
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
    assert [(row["rung"], row["seed"]) for row in found] == [(4, 0), (8, 0), (4, 1), (8, 1), (8, 2)]
    assert {row["mode"] for row in found} == {"moves"} and "image" not in found[0]
    assert sorted((row["prompt"] for row in found), key=str) == asked(mined, out)[1]
    assert exported([mined], chat={}, seed=1) == found[2:]
    monkeypatch.setattr(dataset, "on_cores", elsewhere)
    monkeypatch.setattr(dataset, "CHUNK", 2)
    write_dataset([mined], out / "far.jsonl", chat={})
    assert rows(out / "far.jsonl") == found


def test_knots_and_other_families_share_one_schema_and_a_pair_one_limit(mined, out):
    write_dataset(["impossible", mined], Path("rows.parquet"), 4, split=None, chat={})
    found = read_table("rows.parquet").to_pylist()
    assert [row["rung"] for row in found] == [None, None, 4, 8]
    (limit,) = {row["prompt"][0]["content"].rpartition("Only your")[2] for row in found[:2]}
    assert f"first {4 * max(len(row['moves']) for row in found[:2])} moves" in limit
    frame = pd.read_parquet("rows.parquet")
    assert babaisai.reward(frame.completion, **frame) == [1] * 4


def test_the_reward_is_the_evaluations_score_and_needs_no_search(mined, out, monkeypatch):
    (row,) = exported([f"{mined}:knot-8"], 1, chat={})
    moves, columns = row["moves"], {name: [value] for name, value in row.items()}
    slack = "w" * 3 * len(moves)
    tries = [moves, slack + moves, f"w{slack}{moves}", moves[:-1], f"u undo {moves}", "none", "?"]
    replies = [f"Moves: {each}" for each in tries]
    size = {"levels": 1, "generations": len(tries), "quiet": True}
    trials = babaisai.evaluate(Recorder(*replies), f"{mined}:knot-8", out=out, **size)
    monkeypatch.setattr(moves_mode, "_fatal_move", None)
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
    for family in (f"{mined}:knot-4", f"{mined}:knot-8"):
        assert "A turn has five steps" in env.reset()
        assert "Level won" in env.execute_commands(babaisai.generate(family).moves)


def test_the_longest_knot_is_won_in_one_call_but_is_not_for_training():
    with pytest.warns(UserWarning, match="test set"):
        env = babaisai.PlayEnvironment(TOP_RUNG)
    env.reset()
    moves = babaisai.generate(TOP_RUNG).moves
    assert "Level won" in env.execute_commands("w" * 3 * len(moves) + moves)


def test_every_noun_of_a_knot_has_a_code_of_its_own():
    assert set(NOUNS) <= set(VOCABULARY)


def test_a_mined_file_is_an_environment_of_all_its_knots(mined):
    env = copy.deepcopy(gymnasium.make("BabaIsAI/mix-v0", families=mined, pool_size=1)).unwrapped
    env.reset(seed=0)
    seen = set()
    for _ in range(60):
        family = env.reset()[1]["family"]
        seen.add(env.board)
        longest = max(len(knot.moves) for knot in knots_of(f"{mined}:{family}").knots)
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
    assert not any(map(knots_of, gymnasium.spec("BabaIsAI/mix-v0").kwargs["families"]))
    with pytest.raises(UserError, match="test set"):
        make("BabaIsAI/knot-8-v0", split="train")
    with pytest.raises(UserError, match="test set"):
        make("BabaIsAI/mix-v0", families=["goto_win", "knot-8"])
    env = copy.deepcopy(make("BabaIsAI/mix-v0", families={"goto_win": 1, "knot-8": 0}))
    with pytest.raises(UserError, match="test set"):
        env.unwrapped.set_weights({"knot-8": 1})
