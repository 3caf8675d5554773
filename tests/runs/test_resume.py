"""Nothing is lost, nothing is paid for twice, and nothing is mixed."""

import json
import random
import signal
import sys
import threading
import time
from functools import partial

import pandas as pd
import pytest

from babaisai import UserError, load_results
from babaisai.runs.folder import locked
from babaisai.runs.run import load_runs
from tests.models.loopback import Fault
from tests.running import Recorder, numbered, run, start, stored, wait_until
from tests.support import FULL

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
ONE_LEVEL = ("--suite", "composition", "--seeds", 1, "--shots", 2)


def contents(out):
    return {path: path.read_bytes() for path in out.glob("*/*")}


def test_a_finished_run_sends_and_changes_nothing(server, out):
    first, files = run(out), contents(out)
    again = run(out, concurrency=3, retries=1, timeout=5)
    assert len(server.requests) == 6
    assert contents(out) == files
    pd.testing.assert_frame_equal(first, again)


def test_more_seeds_levels_generations_and_suites_extend_a_run(out):
    model = Recorder()

    def further(**options):
        before = len(model.requests)
        run(out, model, **options)
        (stored_run,) = load_runs(out)
        assert stored_run.expected == stored_run.done
        return len(model.requests) - before

    assert further() == 1 + 5
    assert further(seeds=5) == 4 * (1 + 5)
    assert further(seeds=2, generations=7) == 2 * 2
    assert further(levels=3, generations=1) == 2
    assert further(suite="single-room", generations=1) == 1 + 5
    assert len(load_results(out)) == 25 + 4 + 2 + 5
    assert len(run(out, model)) == 5  # it returns what was asked for


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"temperature": 1}, "temperature is not set there and 1 now"),
        ({"prompt": "mine.jinja"}, "prompt"),
        ({"base_url": "http://127.0.0.1:9/v1"}, "endpoint"),
        ({"view": "text"}, "view is image there and text now"),
        ({"shots": 3}, "shots is 2 there and 3 now"),
        ({"study": False}, "study"),
        ({"mode": "play"}, "mode is plan there and play now"),
        ({"salt": "a secret"}, "no salt"),
    ],
)
def test_other_settings_are_refused_by_name(server, out, tmp_path, change, named):
    (tmp_path / "mine.jinja").write_text("{% block task %}Win.{% endblock %}")
    run(out, generations=1)
    files = contents(out)
    with pytest.raises(UserError, match=named):
        run(out, **change)
    assert len(server.requests) == 2
    assert contents(out) == files


def test_an_edited_suite_is_refused_unless_it_only_gains_tests(out, tmp_path):
    suite = tmp_path / "mine.toml"
    suite.write_text('examples = ["goto_win"]\ntests = ["goto_win"]')
    run(out, Recorder(), suite=suite)
    suite.write_text('examples = ["goto_win"]\ntests = ["goto_win", "make_win"]')
    assert len(run(out, Recorder(), suite=suite)) == 10
    suite.write_text('examples = ["make_win"]\ntests = ["goto_win"]')
    with pytest.raises(UserError, match="mine has examples"):
        run(out, Recorder(), suite=suite)


def test_a_changed_picture_is_refused(out, monkeypatch):
    from babaisai.tasks import lessons

    run(out, Recorder())
    frame = lessons.frame
    monkeypatch.setattr(lessons, "frame", lambda *arguments: 255 - frame(*arguments))
    with pytest.raises(UserError, match="pictures for composition, seed 0, have changed"):
        run(out, Recorder(), generations=6)


def test_a_setting_that_was_rejected_can_be_corrected(server, out):
    server.script(Fault("parameter"))
    with pytest.raises(UserError):
        run(out, temperature=0)
    assert run(out).attrs["finished"]
    assert load_runs(out)[0].settings["parameters"] == {}


@pytest.mark.parametrize(("cut", "asked_again"), [(1, 0), (40, 1)])
def test_half_a_line_costs_only_that_line(server, out, cut, asked_again):
    server.reply = numbered()
    run(out)
    (path,) = out.glob("*/replies.jsonl")
    path.write_bytes(path.read_bytes()[:-cut])
    assert len(load_results(out)) == 5 - asked_again
    assert run(out, generations=6).reply.nunique() == len(stored(out)) == 6
    assert len(server.requests) == 7 + asked_again


def test_damaged_lines_get_one_true_warning_and_are_asked_again(out):
    model = Recorder()
    run(out, model)
    for name in ("replies.jsonl", "lessons.jsonl"):
        (path,) = out.glob(f"*/{name}")
        path.write_bytes(b"\0" * 30 + path.read_bytes()[30:])
    with pytest.warns(UserWarning, match="line 1 of replies.jsonl and 1 more.*will ask again"):
        assert len(load_results(out)) == 4
    for read in (lambda: run(out, model), lambda: load_results(out)):
        with pytest.warns(UserWarning, match=r"and 1 more\. No trial is missing\.$") as said:
            assert len(read()) == 5
        assert len(said) == 1
    assert len(model.requests) == 7


@pytest.mark.parametrize(
    "names",
    [("openai/通义", "openai/智谱"), ("openai/a:7b", "openai/a-7b"), ("openai/A", "openai/a")],
)
def test_models_whose_names_look_alike_get_a_run_each(server, out, names):
    first = run(out, list(names), generations=1).attrs["folders"]
    assert len({folder.lower() for folder in first}) == 2
    assert run(out, [*reversed(names)], generations=1).attrs["folders"] == first[::-1]
    assert run(out, names[1], generations=1).attrs["folders"] == first[1:]
    assert len(server.requests) == 4


def test_replies_are_kept_if_run_json_is_lost(out):
    run(out, Recorder())
    (out / "recorder" / "run.json").unlink()
    with pytest.raises(UserError, match=r"run\.json"):
        run(out, Recorder())
    assert len(stored(out)) == 5


def test_a_folder_in_use_is_refused(server, out, cli):
    with locked(out / "openai-test"):
        done = cli("eval", "--model", "openai/test", "--out", out, *ONE_LEVEL)
    assert done.returncode == 1
    assert "Another process" in done.stderr
    assert not server.requests


@posix
def test_ctrl_c_keeps_what_is_on_its_way_and_generations_stay_distinct(server, out):
    reply, stopping = numbered(), threading.Event()

    def held_back(request):
        if len(server.requests) == 3:
            stopping.wait(120)
        return reply(request)

    server.reply = held_back
    # A shell's background job ignores SIGINT, and so would its children.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = start(server, out, *ONE_LEVEL, "--concurrency", 1, preexec_fn=listen)
    wait_until(lambda: len(server.requests) == 3, process)
    process.send_signal(signal.SIGINT)
    assert any("Stopping" in line for line in iter(process.stderr.readline, ""))
    stopping.set()
    _, said = process.communicate(timeout=60)
    assert process.returncode != 0
    assert "same command again" in said
    assert "Traceback" not in said
    assert len(stored(out)) == len(server.requests) - 1 == 2

    assert run(out).reply.nunique() == 5
    assert len(server.requests) == 6


@posix
def test_a_full_disk_is_named_and_leaves_the_folder_readable(server, out):
    import resource

    server.reply = "Hm. " * 5_000 + "\nPlan: goto[key]"
    old = resource.getrlimit(resource.RLIMIT_FSIZE)
    run(out, generations=1)  # whatever is imported or compiled writes its caches now
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, old[1]))
    try:
        with pytest.raises(UserError, match=r"Cannot write .*replies\.jsonl.* Make room"):
            run(out, concurrency=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, old)
    assert len(load_results(out)) == 2
    assert (out / "openai-test" / "replies.jsonl").read_bytes().endswith(b"}\n")
    assert len(run(out)) == 5


def test_kills_and_failures_leave_each_trial_exactly_once(server, out):
    kills, seeds, at_once = (20, 5, 8) if FULL else (1, 1, 4)
    server.reply, server.failure_rate, server.delay = numbered(), 0.3, 0.02
    flags = ("--seeds", seeds, "--concurrency", at_once, "--retries", 20)
    chance, kept = random.Random(0), {}
    for _ in range(kills):
        process, moment = (
            start(server, out, *flags),
            len(server.requests) + chance.randint(1 if FULL else 20, 25),
        )
        wait_until(lambda: len(server.requests) >= moment, process)  # noqa: B023
        time.sleep(chance.random() / 30)
        process.kill()
        process.communicate()
        kept |= {line["id"]: line["text"] for line in stored(out) if line["status"] != "error"}
    trials = run(out, suite="paper", seeds=seeds, shots=10, retries=20)

    assert trials.status.tolist() == ["answered"] * 70 * seeds
    assert not trials.duplicated(["suite", "family", "seed", "generation"]).any()
    assert trials.reply.is_unique
    lines = [line for line in stored(out) + stored(out, "studies.jsonl") if not line.get("error")]
    assert len(lines) == len({line["id"] for line in lines}) == 74 * seeds
    assert 0 < len(kept) < 70 * seeds
    assert kept.items() <= {line["id"]: line["text"] for line in lines}.items()
    # All that can be lost is what was on its way at a kill.
    served = sum(request.outcome == "ok" for request in server.requests)
    print(f"{len(server.requests)} requests, {served} answered, {len(lines)} stored")
    assert served <= len(lines) + kills * at_once


def test_the_salt_is_recognised_but_never_written(out, monkeypatch):
    salt = "correct horse battery staple"
    private = run(out, Recorder(), salt=salt)
    assert private.private.all()
    assert not any(b"horse" in data for data in contents(out).values())
    assert private.board[0] != run(out / "public", Recorder()).board[0]
    for other, named in (("another one", "another salt"), ("", "a salt")):
        with pytest.raises(UserError, match=f"made with {named}"):
            run(out, Recorder(), salt=other)

    monkeypatch.setenv("BABAISAI_SALT", salt)
    model = Recorder()
    run(out, model)
    assert not model.requests

    run(out / "twice", Recorder())
    checks = [json.loads(path.read_text())["salt_check"] for path in out.rglob("run.json")]
    assert len({check["scrypt"] for check in checks if check}) == 2  # no table of guesses serves
