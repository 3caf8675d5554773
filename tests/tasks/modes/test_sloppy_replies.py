"""No text makes scoring raise, in any mode."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from babaisai import load_results
from babaisai.tasks.modes.registry import MODES
from tests.running import Recorder, run
from tests.support import FULL
from tests.tasks.modes.sloppy import ANSWERS, PIECES, check_scoring

WORDS = "baba key ball door wall is is you win stop red not and text 7 通".split()  # noqa: SIM905
words = st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join)
steps = st.builds("{}[{}]".format, st.sampled_from(["make", "break", "goto", "push"]), words)
commands = st.sampled_from(["up", "rrd", "undo", "restart", "quit", "left x999", "x", "٣"])
replies = st.one_of(
    st.text(),
    st.lists(steps, max_size=3).map(lambda found: f"Plan: {', '.join(found)}, goto[key]"),
    st.lists(commands).map(lambda found: f"Moves: {', '.join(found)}"),
    st.builds("Objects: {}\nRules: {}".format, words, words),
)


@st.composite
def near_misses(draw):
    """An answer with a few stretches replaced."""
    text = draw(st.sampled_from(ANSWERS))
    for _ in range(draw(st.integers(1, 5))):
        at, length = draw(st.integers(0, len(text))), draw(st.integers(0, 6))
        text = text[:at] + draw(st.sampled_from(PIECES + ANSWERS)) + text[at + length :]
    return text


@pytest.mark.parametrize("mode", MODES)
@settings(max_examples=3_000 if FULL else 250)
@given(text=replies | near_misses() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_reply_gets_a_score(mode, text):
    check_scoring(mode, text)


def test_a_stored_plan_that_names_no_rule_is_invalid(out):
    plans = [f"Plan: {step}, goto[key]" for step in ("make[key win]", "make[key=win]", "make[win]")]
    run(out, Recorder(*plans), shots=0, generations=3)
    trials = load_results(out)
    assert trials.verdict.tolist() == ["invalid"] * 3
    assert trials.reason.notna().all()
