"""`generate --chat` and the reward: the evaluation's messages, and the evaluation's scores."""

import json
import random
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow.parquet import read_table

import babaisai
from babaisai import Message
from babaisai.errors import UserError
from babaisai.integrations.trl.dataset import write_dataset
from babaisai.levels import draw, load_family, split_of
from babaisai.tasks.draws import example_levels, levels_to_test
from babaisai.tasks.suites import load_suites
from babaisai.views import as_text
from tests.support import FULL, rows

DRAWN = [family for family in babaisai.families() if not load_family(family).knots]
SOME = ["goto_win-distr_win_rule", "two_room-make_wall_win", "impossible", "renamed"]
VIEWS, MODES = ("text", "image", "both"), ("plan", "probe", "play")
POSINGS = [(v, m) for v in VIEWS for m in MODES] if FULL else list(zip(VIEWS, MODES, strict=True))


def export(path, families, count, split="train", **chat):
    write_dataset(families, path, count, split=split, chat=chat, workers=1)
    return read_table(path).to_pylist()


def columns_of(found):
    return {name: [row[name] for row in found] for name in found[0]}


def replies_to(row):
    """The right reply, the same with a needless step, and wrong or sloppy ones."""
    right, shown = row["completion"][0]["content"], json.loads(row["renaming"])
    board = babaisai.parse_board(row["text"])
    rules = [" ".join(shown.get(word, word) for word in str(rule).split()) for rule in board.rules]
    label, _, answer = right.partition(": ")
    items = answer.split(", ")
    found = [right, f"<think>Plan: none</think>**{right}**", "Plan: none", "Moves: quit", "Hm."]
    found += [f"Plan: {row['plan']}", f"{label}: {', '.join(items[1:])}", right[:-1], right + "r"]
    found += [f"Plan: {', '.join([*items[:-1], f'break[{r}]', items[-1]])}" for r in rules[:3]]
    return found + [right] * (12 - len(found))


@pytest.mark.parametrize(("view", "mode"), POSINGS)
def test_rows_have_the_evaluations_messages_and_earn_its_scores(view, mode, out):
    families, posing = DRAWN if FULL else SOME, {"view": view, "mode": mode}
    posing |= {"max_turns": 1}
    rewards = Counter()
    for family in families:
        (suite,) = load_suites(family)
        # A suite whose boards share their objects draws others than `generate` does.
        suite_file = out.with_name("own.toml")
        suite_file.write_text(f"examples = {[family]}\ntests = {[family]}", encoding="utf-8")
        found = export(out.with_name(f"{family}.parquet"), [family], 1, "test", **posing)
        asked = {}
        for row in found:
            picture = row["image"]["bytes"] if view != "text" else None
            asked[picture, str(without_nulls(row["prompt"]))] = row, iter(replies_to(row))

        def model(messages, asked=asked):
            chat = babaisai.to_chat(messages, lambda _: {"type": "image"})
            pictures = [picture.png for message in messages for picture in message.pictures]
            return next(asked[next(iter(pictures), None), str(chat)][1])

        size = {"seeds": 1, "levels": 1, "generations": 12, "shots": 0, "quiet": True}
        name = suite_file if suite.same_objects else family
        trials = babaisai.evaluate(model, name, out=out / family, **size, **posing)
        assert len(trials) == 12 * len(found) and trials.attrs["finished"]
        assert babaisai.reward(**renamed_for_trl(columns_of(found))) == [1] * len(found)
        for trial in trials.itertuples():
            expected = float(trial.outcome in ("right", "won", "gave-up-rightly"))
            if mode == "plan":
                expected = 0.5 if trial.outcome == "not-minimal" else float(trial.valid)
            assert babaisai.reward([trial.reply], **columns_of([found[trial.level]])) == [expected]
            rewards[expected] += 1
    assert set(rewards) == ({0, 0.5, 1} if mode == "plan" else {0, 1})


def without_nulls(chat):
    """Parquet gives a picture's block the `text` of the others."""
    if isinstance(chat[0]["content"], str):
        return chat
    blocks = [{k: v for k, v in block.items() if v is not None} for block in chat[0]["content"]]
    return [{"role": "user", "content": blocks}]


def renamed_for_trl(columns):
    return {"completions": columns.pop("completion"), "trainer_state": None} | columns


def test_no_training_row_is_a_test_or_example_board():
    families = DRAWN if FULL else ["goto_win", "twins"]
    found = babaisai.chat_rows(families, (20 if FULL else 3) * len(families))
    assert {split_of(babaisai.parse_board(row["text"])) for row in found} == {"train"}
    posed = set()
    for suite in load_suites(["paper", "frontier", "ladder"] if FULL else families):
        posed |= {level.board for level in example_levels(suite, 0, 2)}
        posed |= {test.level.board for test in levels_to_test(suite, 0, 1)}
    assert "train" not in {split_of(babaisai.parse_board(board)) for board in posed}


def test_pairs_stay_whole_in_a_chat_and_the_plain_export_has_their_first(tmp_path):
    found = export(tmp_path / "chat.parquet", ["goto_win", "twins"], 2, view="text")
    assert [row["text"] for row in found[1:]] == [
        str(level.board) for level in draw("twins", 0, split="train")
    ]
    assert write_dataset(["twins"], tmp_path / "plain.parquet", 1) == 1
    (plain,) = read_table(tmp_path / "plain.parquet").to_pylist()
    assert plain["text"] == found[1]["text"]
    assert found[1].keys() ^ plain.keys() == {"image", "prompt", "completion", "mode"}


def test_the_command_takes_a_prompt_file_and_leaves_no_old_pictures(cli, tmp_path):
    blocks = "{% block game %}{% endblock %}{% block task %}Win é.{% endblock %}"
    (tmp_path / "p.jinja").write_text(blocks + "{% block test %}{{ board }}{% endblock %}", "utf-8")
    write_dataset(["goto_win"], tmp_path / "a.jsonl", 1)
    flags = "--chat", "--view", "text", "--prompt", "p.jinja", "--split", "test", "--overwrite"
    assert cli("generate", "goto_win", *flags, "--count", 1, "--out", "a.jsonl").returncode == 0
    (row,), level = rows(tmp_path / "a.jsonl"), babaisai.generate("goto_win")
    grid = as_text(level.board)
    assert row["prompt"] == [{"role": "user", "content": f"Win é.\n```\n{grid}\n```"}]
    assert row["completion"] == [{"role": "assistant", "content": f"Plan: {level.plan}"}]
    assert "image" not in row and not (tmp_path / "a-images").exists()
    ran = cli("generate", "--view", "text")
    assert ran.returncode and "Add --chat" in ran.stderr


@pytest.mark.parametrize("view", VIEWS if FULL else ["both"])
def test_datasets_loads_a_chat_that_the_reward_takes(view, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    for name, kind in ("a.parquet", "parquet"), ("b.jsonl", "json"):
        write_dataset(["goto_win", "renamed"], tmp_path / name, 2, chat={"view": view})
        options = {"data_files": str(tmp_path / name), "cache_dir": tmp_path / "cache"}
        loaded = datasets.load_dataset(kind, split="train", **options)
        assert babaisai.reward(**renamed_for_trl(loaded[:])) == [1, 1]
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert babaisai.reward(table.completion, **table) == [1, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "example"}, "train, test"),
        ({"chat": {"view": "txt"}}, "Did you mean 'text'"),
        ({"chat": {"mode": "replan"}}, "plan, probe, play"),
        ({"chat": {"prompt": "absent.jinja"}}, "absent.jinja"),
    ],
)
def test_bad_settings_leave_nothing_behind(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        write_dataset(["goto_win"], tmp_path / "a.parquet", 1, **options)
    assert not list(tmp_path.iterdir())


ROW = {
    "text": ["KEY IS WIN . .\n. . . . .\n. BALL IS STOP .\n. baba . . key\nBABA IS YOU . ."],
    "plan": ["goto[key]"],
    "moves": ["rrr"],
    "renaming": ["{}"],
}


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        ("Plan: goto[key]", 1),
        ("Plan: break[ball is stop], goto[key]", 0.5),
        ("Plan: make[key win], goto[key]", 0),
        ("<think>Plan: goto[key]", 0),
        ({"content": "Plan: goto[key]"}, 1),
        ([{"role": "assistant", "content": [{"type": "text", "text": "Plan: goto[key]"}]}], 1),
        ([{"role": "assistant", "content": "Hm."}, {"role": "tool", "content": "goto[key]"}], 0),
        ([{"role": "assistant", "content": None, "reasoning_content": "Plan: goto[key]"}], 0),
        pytest.param("Plan: " + "break[ball is stop], " * 5_000 + "goto[key]", 0, id="endless"),
        ("Plan: goto[\ud83d]", 0),
    ],
)
def test_the_reward_of_a_completion(completion, expected):
    assert babaisai.reward([completion], **ROW) == [expected]


DRAFTS = [
    "Okay, so maybe\n{}\nWait, let me check whether the",
    "{}\n\nHmm, I should look again.",
    "{}\nNow the key is WIN, and baba can",
    "It could be this. {} but I am not sure if",
    "{}\nLet me verify: first goto[key], and then the",
    "{}\nBaba is at (2,",
]
ANSWERS = [
    "{}",
    "Let me think. Wait, no. I see.\n{}",
    "```\n{}\n```",
    "{}\nThis wins, as the key is WIN.",
    "{}\nShall I explain it?",
    "{}\nLet me know if you need more.",
    "Plan: none\nWait, is the</think>\n{}\nand that is the",
]


@pytest.mark.parametrize("mode", ["plan", "moves", "play"])
def test_reasoning_that_a_template_opened_earns_nothing_when_it_is_cut_off(mode):
    found = babaisai.chat_rows((), 53 if FULL else 3, mode=mode)
    answers = [row["completion"][0]["content"] for row in found]
    for shape in (*DRAFTS, *ANSWERS):
        paid = babaisai.reward(list(map(shape.format, answers)), **columns_of(found))
        assert set(paid) == {shape in ANSWERS}, shape


class Trainer:
    eos_token_ids = (2,)

    def log_metric(self):
        """TRL's trainers pass this method to a reward."""


@pytest.mark.parametrize(
    ("ending", "known", "expected"),
    [
        ("", {"truncated": [True]}, 0),
        ("\nand so to the", {"truncated": [False]}, 1),
        ("", {"completion_ids": [[7, 8]], "log_metric": Trainer().log_metric}, 0),
        ("\nand so to the", {"completion_ids": [[7, 2]], "log_metric": Trainer().log_metric}, 1),
        ("", {"prompts": ["Win.<|im_start|>assistant\n<think>\n"]}, 0),
        ("", {"prompts": [[{"role": "assistant", "content": "<think>"}]]}, 0),
        ("</think>Plan: goto[key]", {"prompts": ["Win.<｜Assistant｜><think>\n"]}, 1),
        ("", {"prompts": ["Win.<|im_start|>assistant\n<think>\n\n</think>\n\n"]}, 1),
        ("", {"prompts": ["Win.<|im_end|>\n<|im_start|>assistant\n"]}, 1),
        ("", {"prompts": ["Win.<end_of_turn>\n<start_of_turn>model\n"]}, 1),
        ("", {"prompts": ["Reason between <think> and </think>, or after <think> alone."]}, 1),
        ("", {"prompts": [[{"role": "user", "content": "Begin with <think>"}]]}, 1),
    ],
)
def test_what_is_known_of_a_cut_counts_before_the_text(ending, known, expected):
    assert babaisai.reward([f"Plan: goto[key]{ending}"], **ROW, **known) == [expected]


@settings(max_examples=40)
@given(
    st.recursive(
        st.none() | st.integers() | st.binary() | st.text() | st.just("assistant"),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(st.sampled_from(["role", "content", "type", "text"]), inner)
        ),
        max_leaves=8,
    ),
    st.sampled_from(["plan", "probe", "play", "replan"]),
)
def test_no_completion_makes_the_reward_raise(completion, mode):
    assert babaisai.reward([completion], mode=[mode], **ROW) == [0]


def test_no_jumble_of_plan_words_makes_the_reward_raise():
    words = ["make[", "break[", "goto[", "]", "], ", "key ", "ball ", "is ", "win", "stop", "red "]
    choices = random.Random(0).choices
    jumbles = ["Plan: " + "".join(choices(words, k=n % 14)) for n in range(500)]
    assert set(babaisai.reward(jumbles, **{k: v * 500 for k, v in ROW.items()})) <= {0, 0.5, 1}


def test_wrong_columns_are_named():
    with pytest.raises(UserError, match="`renaming` is missing"):
        babaisai.reward(["a"], text=ROW["text"], plan=ROW["plan"])
    with pytest.raises(UserError, match="`text` must be a list"):
        babaisai.reward(["a", "b"], **ROW)
    with pytest.raises(UserError, match="`completions` must be a list"):
        babaisai.reward("a", **ROW)


def test_a_chat_alternates_and_is_what_a_server_gets(server, out):
    sent = []
    flags = {"seeds": 1, "generations": 1, "shots": 0, "quiet": True, "out": out}
    babaisai.evaluate(lambda messages: sent.append(messages) or "", "goto_win", **flags)
    babaisai.evaluate("openai/m", "goto_win", **flags)
    assert [message.role for message in sent[0]] == ["user", "user"]
    assert babaisai.to_chat(sent[0]) == server.requests[0].body["messages"]

    said = [Message("user", ("a",)), Message("user", ("b",)), Message("assistant", ("c",))]
    assert [turn["content"] for turn in babaisai.to_chat(said)] == ["a\nb", "c"]
