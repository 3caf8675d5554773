"""What can be asked, and when. No transport is needed to tell."""

from contextlib import contextmanager

import pytest

from babaisai import Reply
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.pending import Pending
from babaisai.evaluation.progress import Display, RunProgress
from babaisai.runs.folder import RunFolder
from babaisai.runs.folder_names import Identity
from tests.running import stored


@contextmanager
def pending_for(out, concurrency=None, **flags):
    experiment = Experiment.from_flags(**{"suite": "goto_win", "shots": 1, "seeds": 4} | flags)
    (out / "run").mkdir(parents=True, exist_ok=True)
    folder = RunFolder(
        out / "run", Identity({"model": "test", "parameters": {}}), experiment.task, None
    )
    display = Display(quiet=True)
    with display.following([line := RunProgress(display, "test", 1)]), folder.writing():
        pending = Pending(folder, line, concurrency)
        pending.answer = lambda request, text: folder.add_reply(request.place, Reply(text))
        yield pending


def rounds(pending):
    """Answer all that is pending, again and again: S for each study turn and t for each trial."""
    kinds = []
    while requests := list(pending.requests()):
        kinds.append("".join("S" if request.is_study else "t" for request in requests))
        for request in requests:
            pending.answer(request, "Moves: idle")
    return kinds


def test_in_rounds_all_study_turns_come_first_and_then_all_trials(out):
    with pending_for(out) as pending:
        assert (rounds(pending), pending.missing) == (["SSSS", "t" * 20], 0)
    with pending_for(out, generations=6) as pending:
        assert rounds(pending) == ["tttt"]


def test_each_turn_of_an_episode_takes_a_round(out):
    with pending_for(out, mode="play", max_turns=3, generations=1) as pending:
        assert rounds(pending) == ["tttt"] * 3
    assert len(stored(out, "episodes.jsonl")) == 4


@pytest.mark.parametrize(("concurrency", "lessons"), [(1, 1), (3, 2), (8, 4)])
def test_a_few_lessons_open_early_and_one_trial_of_each_goes_ahead(out, concurrency, lessons):
    with pending_for(out, concurrency) as pending:
        asked = rounds(pending)
    assert asked[:2] == ["S" * lessons, "t" * lessons]
    assert sorted("".join(asked)) == ["S"] * 4 + ["t"] * 20


def test_a_request_is_handed_out_once_and_has_the_id_of_its_reply(out):
    with pending_for(out, shots=0, seeds=1) as pending:
        first, *others = pending.requests()
        assert (len(others), list(pending.requests())) == (4, [])
        pending.answer(first, "Plan: goto[key]")
    assert [line["id"] for line in stored(out)] == [first.id]
    with pending_for(out, shots=0, seeds=1) as pending:
        assert list(pending.requests()) == others
