"""A run warns of its own faults: early in the terminal, and at the top of its report."""

import itertools

import pytest

from babaisai import load_results
from babaisai.evaluation.progress import Display
from babaisai.report import print_report
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs
from tests.models.loopback import Answer
from tests.running import PROVIDERS, is_study, run, stored

every_provider = pytest.mark.parametrize("model", [f"{name}/test" for name in PROVIDERS])
PLAN = "Plan: goto[key]"


def trials_get(answer):
    return lambda request: "Notes." if is_study(request) else answer


def studies_get(answer):
    return lambda request: answer if is_study(request) else PLAN


@pytest.fixture
def said(server, monkeypatch):
    """Each warning of the terminal, with how many requests had been sent by then."""
    found = []
    monkeypatch.setattr(Display, "say", lambda _, text: found.append((len(server.requests), text)))
    return found


@every_provider
@pytest.mark.parametrize(
    ("reply", "by", "words"),
    [
        (trials_get("I would walk right."), 5, ("no answer that could be read", "--prompt")),
        (trials_get(f"<think>{PLAN}"), 5, ("never ends its reasoning",)),
        (trials_get(Answer("")), 5, ("were empty", "chat template")),
        (trials_get(Answer("So", "truncated")), 5, ("cut off", "--max-tokens")),
        (trials_get(Answer("", reasoning=9, thought=PLAN)), 3, ("reasoning parser",)),
        (Answer(PLAN, prompt_tokens=100), 2, ("shortened the prompt", "OLLAMA_CONTEXT_LENGTH")),
        (Answer(PLAN, prompt_tokens=1_024), 3, ("shortened the prompt",)),
        (studies_get(Answer("", "refused")), 2, ("study replies were refused", "--no-study")),
        (studies_get("<think>Hm.</think>"), 2, ("study replies held no answer",)),
        (lambda r: Answer(PLAN, version=f"v{min(r.earlier, 2)}"), 3, ("several versions", "dated")),
    ],
)
def test_a_fault_is_told_early_once_and_in_the_report(server, out, said, model, reply, by, words):
    server.reply = reply
    run(out, model, generations=12, concurrency=1)
    ((sent, warning),) = said
    (reported,) = [w for w in summarise(load_runs(out)).warnings if "One seed" not in w]
    assert sent <= by
    assert all(word in text for word in words for text in (warning, reported))


@every_provider
@pytest.mark.parametrize("options", [{}, {"view": "text"}, {"study": False}, {"shots": 0}])
def test_a_sound_run_warns_of_nothing(server, out, said, model, options):
    replies = itertools.chain([PLAN] * 12, ["I cannot tell."], itertools.repeat(PLAN))
    server.reply = lambda request: next(replies)
    run(out, model, seeds=2, generations=10, **options)
    assert said == summarise(load_runs(out)).warnings == []


def test_a_window_that_cuts_only_the_longer_requests_is_noticed(server, out, said):
    server.reply = lambda r: (
        "A long study. " * 600 if is_study(r) else Answer(PLAN, prompt_tokens=1_500)
    )
    run(out)
    assert "shortened" in said[0][1]


@pytest.mark.parametrize("mode", ["play", "replan", "probe"])
def test_every_mode_counts_its_unread_replies(server, out, said, mode):
    server.reply = "Let me see."
    run(out, mode=mode, generations=3, max_turns=2)
    replies = len(server.requests)
    assert "no answer that could be read" in said[0][1]
    assert f"{replies} of {replies} replies held no" in summarise(load_runs(out)).warnings[0]


def test_a_version_that_changes_between_commands_is_noticed(server, out, said, capsys):
    run(out)
    server.reply = Answer(PLAN, version="newer")
    run(out, generations=6)
    print_report(out)
    assert "test-2026-01-01, newer" in said[0][1]
    assert "openai/test (2-shot): replies came from several" in capsys.readouterr().out


def test_a_server_that_ignores_the_limit_is_noticed(server, out, said):
    server.reply, server.obeys_limit = Answer(PLAN, reasoning=500), False
    run(out, max_tokens=100)
    assert "longer than --max-tokens" in said[0][1]


@every_provider
def test_reasoning_is_stored_but_neither_scored_nor_sent_back(server, out, model):
    thought = "A draft.\nPlan: goto[ball]\n" * 500
    server.script(Answer(f"<think>{thought}</think>My notes.", reasoning=9, thought="Apart."))
    server.script(Answer("", reasoning=9, thought=thought), f"[THINK]{thought}[/THINK]goto[key]")
    server.script(PLAN)
    run(out, model, generations=3, concurrency=1)
    trials = load_results(out)
    assert trials.plan.fillna("").tolist() == ["", "goto[key]", "goto[key]"]
    assert trials.reasoning.fillna("").tolist() == [thought.strip(), thought.strip(), ""]
    assert trials.reply[1] == server.requests[2].text
    assert [request.messages[1].text for request in server.requests[1:]] == ["My notes."] * 3
    (study,) = stored(out, "studies.jsonl")
    assert (study["text"], study["reasoning"]) == (server.requests[0].text, "Apart.")


@every_provider
def test_a_turns_reasoning_is_not_sent_back(server, out, model):
    server.reply = f"<think>{'Moves: left, or so. ' * 600}</think>Moves: idle<|im_end|>"
    trials = run(out, model, mode="play", shots=0, generations=1, max_turns=2)
    assert [m.text for m in server.requests[1].messages if m.role == "assistant"] == ["Moves: idle"]
    assert (trials.moves[0], trials.reasoning[0].count("Moves: left")) == ("ww", 1_200)
