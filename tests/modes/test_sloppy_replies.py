"""No text makes scoring raise, in any mode."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from babaisai import Reply, load_results
from babaisai.bench.experiment import Experiment
from babaisai.modes import MODES
from babaisai.report.averages import OUTCOMES
from tests.running import Recorder, run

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


@cache
def question(mode):
    task = Experiment(suite="make_win", mode=mode, shots=0, view="text", max_turns=1).task
    return task.sample(task.suites[0]).questions[0]


@pytest.mark.parametrize("mode", MODES)
@settings(max_examples=200)
@given(text=replies)
def test_any_reply_gets_a_score(mode, text):
    episode = MODES[mode].start(question(mode))
    episode.advance(Reply(text))
    score = MODES[mode].score(question(mode).record.test, Reply(text), "valid", episode.result)
    assert episode.done
    assert score.outcome in OUTCOMES and score.correct in (True, False)


def test_a_stored_plan_that_names_no_rule_is_invalid(out):
    plans = [f"Plan: {step}, goto[key]" for step in ("make[key win]", "make[key=win]", "make[win]")]
    run(out, Recorder(*plans), shots=0, generations=3)
    trials = load_results(out)
    assert trials.verdict.tolist() == ["invalid"] * 3
    assert trials.reason.notna().all()
