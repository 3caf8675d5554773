"""One step takes the wrapping off plans, moves and listings alike."""

import pytest

from babaisai import parse_plan
from babaisai.plans.parser import part
from babaisai.tasks.modes.listings import read_listing
from babaisai.tasks.modes.move_lists import read_commands

# Each has an opening mark, and what ends the reasoning. The last few are made up.
REASONING = [
    ("<think>", "</think>"),
    ("", "</think>\n\n"),
    ("<think><think>\n", "</think>"),
    ('<thinking mode="deep">', "</thinking>"),
    ("<thinking><reflection>Hm.</reflection>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("", "<channel|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("<|im_start|>think\n", "<|im_start|>answer\n"),
    ("«think»", "«/think»"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("", "\n[BEGIN FINAL RESPONSE]\n"),
    ("<ponder>", "</ponder>"),
    ("", "</ponder>"),
    ("◁muse▷", "◁/muse▷"),
    ("[DRAFT]", "[/DRAFT]"),
    ("<|begin_of_musing|>", "<|end_of_musing|>"),
]
TOKENS = ["", "<|im_end|>", "</s>", "<eos>", "<end_of_turn>", "<turn|>", "<｜end▁of▁sentence｜>"]
TOKENS += ["<|return|>", "[|endofturn|]", "[EOS]", "\n[END FINAL RESPONSE]<|end|>"]
READERS = {
    "plan": (parse_plan, "Plan: goto[ball]", "break[wall is stop], goto[door]"),
    "moves": (read_commands, "Moves: left", "right, up"),
    "listing": (
        lambda reply: read_listing(reply, {}),
        "Objects: ball\nRules: ball is win",
        "Objects: key\nRules: key is win",
    ),
}
every_reader = pytest.mark.parametrize(("read", "draft", "final"), READERS.values(), ids=READERS)


@every_reader
@pytest.mark.parametrize(("opening", "closing"), REASONING)
def test_only_the_answer_is_read(read, draft, final, opening, closing):
    thought = f"Perhaps this.\n{draft}\nNo, that fails."
    for token in TOKENS:
        reply = f"{opening}{thought}{closing}{final}{token}"
        assert part(reply).answer == final
        assert part(reply).reasoning.endswith(thought)
        assert read(reply) == read(final) is not None
    assert read(f"{opening}{thought}{closing}I cannot tell.") is None


@pytest.mark.parametrize("opening", sorted({opening for opening, _ in REASONING[:-2]} - {""}))
def test_reasoning_that_never_ends_is_no_answer(opening):
    for read, draft, _ in READERS.values():
        assert read(f"{opening}Perhaps this.\n{draft}") is None
        assert read(f"{opening}I will put it so: <answer>{draft}</answer>") is None
        assert read(f"{draft}\n<think>Or is it") is None


@every_reader
@pytest.mark.parametrize("name", ["answer", "response", "reply", "code"])
def test_a_tag_around_the_answer_is_no_reasoning(read, draft, final, name):
    assert read(f"<{name}>\n{final}\n</{name}>") == read(final)


@every_reader
def test_a_long_reply_is_read_like_a_short_one(read, draft, final):
    filler = "The wall is in the way, and the key lies behind it.\n" * 600
    assert read(f"{filler}\n{final}") == read(final)
    assert read(f"{draft}\n\n{filler}") == read(draft)
    assert read(f"<think>{filler}{draft}") is None


def test_the_providers_field_and_inline_marks_are_joined():
    assert part("<think>Second.</think> Done.", "First.") == ("First.\n\nSecond.", "Done.")


@pytest.mark.parametrize(
    "text",
    ["<wall> is STOP.", "[BOARD]\nSo.", "Analysis: so.", "Use break[<rule>].", "a <b>c</b> d < e"],
)
def test_ordinary_text_is_left_as_it_is(text):
    assert part(text) == ("", text)
