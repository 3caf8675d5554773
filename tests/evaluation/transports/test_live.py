"""Whole runs through each provider's real SDK: what is sent, and what is made of the answers."""

import itertools
import json
import os
import random
import re
import subprocess
import sys
import threading

import numpy as np
import pytest

from babaisai import UserError, generate
from babaisai.runs.run import load_runs
from babaisai.views import png
from tests.models.loopback import KEY, Answer, Fault
from tests.running import PROVIDERS, Recorder, is_study, numbered, run, solution_to, stored
from tests.support import FULL

every_provider = pytest.mark.parametrize("model", [f"{name}/test" for name in PROVIDERS])


@every_provider
def test_a_run_sends_the_papers_protocol(server, out, model):
    server.reply = lambda r: "My algorithm." if is_study(r) else solution_to(r.messages)
    trials = run(out, model, shots=10)

    study, *tests = server.requests
    (opening,) = study.messages
    assert (len(opening.pictures), opening.text.count("\nPlan: ")) == (10, 10)
    assert len(tests) == 5
    board = generate("two_room-break_stop-make_win", seed=0).board
    for request in tests:
        first, said, test = request.messages
        assert first.parts == opening.parts
        assert (said.role, said.text) == ("assistant", "My algorithm.")
        assert [picture.png for picture in test.pictures] == [png(board)]
        sent = json.dumps(request.body)
        assert sent.count("This is a puzzle") == 1
        assert not any(f'"{name}"' in sent for name in ("temperature", "n", "candidateCount"))
    assert trials.exact.tolist() == [True] * 5
    assert all(line["finish_reason"] and line["model_version"] for line in stored(out))


@every_provider
def test_temperature_zero_is_sent_and_recorded(server, out, model):
    run(out, model, temperature=0, generations=1)
    assert all('"temperature": 0' in json.dumps(request.body) for request in server.requests)
    assert load_runs(out)[0].settings["parameters"] == {"temperature": 0}


def test_requests_ignore_the_global_generators_and_the_hash_seed(tmp_path):
    first, second = Recorder(), Recorder()
    run(tmp_path / "a", first, suite="figure6")
    random.seed(99)
    np.random.seed(99)
    run(tmp_path / "b", second, suite="figure6")
    assert first.requests == second.requests

    code = (
        "from babaisai.evaluation.preview import prompt_messages as p\n"
        "print([(m.text, [x.digest for x in m.pictures]) for m in p('figure6', 3, view='both')])"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in ("1", "2")
    }
    assert len(printed) == 1


@every_provider
@pytest.mark.parametrize("fault", ["empty", "html"])
def test_a_hollow_200_is_retried_and_then_an_error(server, out, model, fault):
    server.reply = lambda request: "Notes." if is_study(request) else Fault(fault)
    trials = run(out, model, generations=1, retries=2)
    assert len(server.requests) == 1 + 3
    assert trials.status.tolist() == ["error"]
    assert trials.exact.isna().all()
    assert not trials.attrs["finished"]


@every_provider
def test_a_reply_lost_to_reasoning_is_wrong_and_not_asked_again(server, out, model, capsys):
    server.reply = Answer("", "truncated", reasoning=500)
    run(out, model, generations=2)
    trials = run(out, model, generations=2)
    assert len(server.requests) == 3
    assert trials.status.tolist() == ["truncated"] * 2
    assert trials.exact.tolist() == trials.correct.tolist() == [False] * 2
    assert "--max-tokens" in trials.reason[0]
    assert "study replies were cut off" in capsys.readouterr().err


def test_the_final_plan_counts_and_not_a_draft(server, out):
    plan = generate("two_room-break_stop-make_win", seed=0).plan
    server.script(
        "Notes.",
        f"Plan: goto[baba]\nWait.\n**Final plan:** `{plan}`",
        f"<think>{plan}</think>I cannot tell.",
        Answer(f"Plan: {plan}\nBut wait, if", "truncated"),
        Answer("", "refused"),
    )
    trials = run(out, generations=4, concurrency=1)
    assert trials.outcome.tolist() == ["exact", "unparsed", "truncated", "refused"]


def test_503_for_ever_ends_with_visible_retries_and_a_failing_exit(server, out, cli):
    server.reply = Fault("503")
    flags = ["--suite", "composition", "--seeds", 1, "--shots", 1, "--retries", 2]
    done = cli("eval", "--model", "openai/test", "--out", out, *flags)
    assert done.returncode == 1
    assert len(server.requests) == 3
    assert "retry 2/2" in done.stderr
    assert "5 of its trials failed" in done.stderr
    assert "Traceback" not in done.stderr


@every_provider
def test_retry_after_and_the_rate_cap_are_waited_for(server, out, model):
    server.script(Fault("429", retry_after=0.4))
    trials = run(out, model, generations=3, rpm=600)
    times = [request.time for request in server.requests]
    assert times[1] - times[0] >= 0.4
    assert times[-1] - times[0] >= 0.4 + 3 * 0.099
    assert trials.status.tolist() == ["answered"] * 3


@every_provider
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("key", r"rejected the key\. Check \w+_API_KEY"),
        ("model", "was not found"),
        ("parameter", "'temperature' is not supported"),
        ("quota", "no quota or credit"),
    ],
)
def test_what_cannot_succeed_stops_at_once(server, out, model, fault, cause):
    server.reply = Fault(fault)
    with pytest.raises(UserError, match=cause) as error:
        run(out, model, seeds=20, concurrency=2)
    assert len(server.requests) <= 2
    assert KEY not in str(error.value)


def test_failed_requests_are_neither_wrong_nor_gone(server, out, capsys):
    from babaisai.report import print_report

    right = f"Plan: {generate('two_room-break_stop-make_win', seed=0).plan}"
    server.script("Notes.", *[right] * 7, *["503"] * 3)
    trials = run(out, generations=10, retries=0, concurrency=1)
    assert trials.status.value_counts().to_dict() == {"answered": 7, "error": 3}
    assert trials.exact.mean() == 1
    print_report([out], brief=False)
    report = capsys.readouterr().out
    assert re.search(r"answered +truncated +refused +failed(?s:.*)\s7 +0 +0 +3\s", report)

    assert run(out, generations=10).status.tolist() == ["answered"] * 10
    assert len(server.requests) == 11 + 3


def test_a_failed_study_turn_fails_only_its_own_trials(server, out):
    server.script("503")
    trials = run(out, seeds=2, retries=0, concurrency=1)
    assert trials.groupby("seed").status.unique().map(list).tolist() == [["error"], ["answered"]]
    assert "study turn" in trials.reason[0]
    assert run(out, seeds=2).attrs["finished"]
    assert len(server.requests) == 1 + 6 + 6


def test_no_key_reaches_a_file(server, out):
    server.script("Notes.", Fault("500", body={"error": {"message": f"Bad {KEY}"}}))
    run(out, retries=0, base_url=server.url().replace("//", "//user:hunter2pass@"))
    written = "".join(path.read_text(encoding="utf-8") for path in out.glob("*/*"))
    assert "Bad " in written
    assert KEY not in written
    assert "hunter2pass" not in written


def test_a_missing_key_is_named_before_any_work(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="ANTHROPIC_API_KEY"):
        run(out, ["baseline/copy", "anthropic/test"])
    assert not out.exists()


@every_provider
def test_most_input_is_cached_and_the_usage_is_the_servers(server, out, model):
    server.reply, server.delay = numbered(), 0.02
    run(out, model, suite="paper", seeds=5 if FULL else 1, shots=10, concurrency=32)
    (stored_run,) = load_runs(out)
    print(model, server.usage, f"{server.usage.cached / server.usage.input:.1%} cached")
    assert stored_run.usage == server.usage
    assert server.usage.cached >= 0.8 * server.usage.input


def test_one_request_fills_the_cache_before_the_rest_go(server, out):
    server.delay = 0.05
    run(out, concurrency=8)
    study, first, *rest = (request.earlier for request in server.requests)
    assert (study, first, min(rest)) == (0, 1, 2)


def test_as_many_requests_are_in_flight_as_the_concurrency_says(out):
    together, calls = threading.Barrier(50, timeout=120), itertools.count()

    def model(messages):
        if next(calls):  # the first goes alone
            together.wait()
        return "Plan: goto[key]"

    trials = run(out, model, shots=0, generations=101, concurrency=50)
    assert trials.status.tolist() == ["answered"] * 101


def test_a_slow_reply_holds_up_no_other_episode(out):
    others_ended, calls = threading.Event(), itertools.count()

    def model(messages):
        call = next(calls)
        if call == 1:
            assert others_ended.wait(120)
        elif call == 9:  # so the others have had eight turns meanwhile
            others_ended.set()
        return "Moves: idle"

    options = {"mode": "play", "generations": 4, "max_turns": 4, "concurrency": 2}
    assert run(out, model, shots=0, **options).turns.tolist() == [4] * 4


def test_an_exception_in_a_users_model_shows_its_traceback_once(out, capsys, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "a-made-up-key-of-mine")

    def mistyped(messages):
        return mesages + os.environ["MY_API_KEY"]  # noqa: F821

    def leaking(messages):
        raise KeyError(os.environ["MY_API_KEY"])

    trials = run(out, [mistyped, leaking], shots=0)
    said = capsys.readouterr().err
    assert set(trials.status) == {"error"}
    assert said.count("Traceback") == said.count('  File "') == 2
    assert "in mistyped\n    return mesages" in said
    assert "again" not in said and "made-up" not in said


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_a_users_model_can_stop_the_run(out, stop):
    replies = iter(["Notes.", "Plan: goto[key]", "Plan: goto[key]"])

    def model(messages):
        if reply := next(replies, None):
            return reply
        raise stop

    with pytest.raises(stop):
        run(out, model)
    assert len(stored(out)) == 2
