"""What `submit` takes, leaves out and refuses."""

import json
import shutil
from pathlib import Path

import pytest

from babaisai import UserError, evaluate, report
from babaisai.evaluation.submissions.submission import submit
from babaisai.evaluation.submissions.texts import public_name
from babaisai.models import Reply, Usage
from babaisai.runs.run import load_runs
from tests.evaluation.submissions.entries import KINDS, Player
from tests.evaluation.test_knots import player
from tests.evaluation.transports.test_agent import agent, flags
from tests.models.loopback import KEY, Answer, Fault
from tests.support import FULL, rows

RELEASED = Path(__file__).parents[2] / "released"


def ask(out, kind, model=None, **more):
    return evaluate(model or Player(), out=out / "runs", quiet=True, **KINDS[kind] | more)


def submitted(out, **words):
    (entry,) = submit(out / "runs", out / "entry", **words)
    return entry.summary


def all_text(folder):
    paths = sorted(folder.rglob("*"))
    return "".join(f"{it.name} {it.is_file() and it.read_text('utf-8')}" for it in paths)


def test_a_stopped_retried_and_extended_test_keeps_its_numbers_and_no_secret(server, out):
    echo = f"{KEY} at {server.url()} in /home/alice/notes.txt"
    version = "/srv/alice/tuned-3"
    server.reply = lambda it: Answer(f"{echo}\n{player(6)(it)}", reasoning=9, version=version)
    model, extra = "openai//home/alice/tuned", {"top_k": 3, "via": "gpu7.corp.example"}
    options = {"base_url": server.url(), "extra_body": extra, "price": "1,10", "temperature": 1}
    server.script(Fault("cut"), Fault("500"))
    assert not ask(out, "knots", model, retries=0, trials=14, **options).attrs["finished"]
    with pytest.raises(UserError, match=r"It is unfinished.*same command"):
        submitted(out)
    ask(out, "knots", model, trials=14, **options)
    trials = ask(out, "knots", model, trials=24, **options)

    summary, (run,) = submitted(out, name="Tuned", link="https://example.org/t"), load_runs(out)
    assert [each.trials for each in summary.asked["knots"].rounds] == [24, 14, 24]
    (expected,) = report.horizons(trials).itertuples()
    found = summary.horizons["public-1"]
    assert (found.horizon, found.high) == pytest.approx((expected.horizon, expected.high))
    assert summary.tokens == run.usage and summary.cost == pytest.approx(run.cost)
    assert summary.overhead.cost > 0 and summary.suites["knots"].size == "smaller"
    assert (summary.model, summary.model_versions) == ("openai/tuned", ("tuned-3",))
    assert (summary.parameters.temperature, summary.parameters.extra) == (1, True)
    text = all_text(out / "entry")
    secrets = KEY, "127.0.0.1", "alice", "gpu7", "thought", str(out), "board", "endpoint"
    assert [secret for secret in secrets if secret in text] == []


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("openai/meta-llama/Llama-3.1-8B", None),
        ("openai/qwen2.5:72b", None),
        ("anthropic/us.anthropic.claude-x-v1:0", None),
        ("openai/C:\\Users\\alice\\m.gguf", "openai/m.gguf"),
        ("openai/~/alice/m/", "openai/m"),
        ("openai/http://gpu7:8000", "openai/[hidden]"),
        ("openai/gpu7.corp.example/m", "openai/[hidden]/m"),
        ("m@10.0.0.7:8000\n\x1b", "m@[hidden]"),
        ("tuned (/data/alice/m)", "tuned ([hidden])"),
        ("<script>alert(1)</script>", None),
        ("openai-responses/runs/alice/m", "openai-responses/m"),
        ("anthropic/arn:aws:bedrock:us-east-1:123456789012:model/m", "anthropic/m"),
    ],
)
def test_a_models_name_loses_its_path_and_host(name, public):
    assert public_name(name, None) == (public or name)


@pytest.mark.parametrize(
    ("kind", "around"),
    [
        ("fixed", "<think>" + "Plan: none? No. " * 2_000 + "</think>{}"),
        ("episodes", "Hm. " * 8_000 + "\n{}"),
        ("episodes", "Hm. " * 2_000 + "\n{}\n\n" + "That is all. " * 500),
        ("fixed", "<think>" + "Hm. " * 8_000 + "\n{}"),  # whose end alone would be right
    ],
    ids=range(4),
)
def test_long_replies_are_cut_and_score_the_same(out, kind, around):
    trials = ask(out, kind, Player(around=around), levels=1, generations=1)
    assert submitted(out).overall.score == 100 * trials.correct.mean()
    assert trials.correct.all() == (not around.startswith("<think>Hm"))
    assert max(len(line["text"]) for line in rows(out / "entry" / "replies.jsonl")) < 4_020


def test_a_run_that_several_commands_grew_and_every_mode_is_taken(out):
    ask(out, "fixed", levels=1, generations=5)
    ask(out, "fixed", seeds=2, levels=1, generations=1)
    ask(out, "fixed", suite="twins" if FULL else "goto_win", levels=1, generations=1)
    assert submitted(out).asked["composition"].sizes == ((1, 1, 5), (2, 1, 1))
    for mode in ("probe", "replan", "moves"):
        ask(out / mode, "episodes", "baseline/solver", mode=mode, levels=1, view="image")
        assert submitted(out / mode).overall.score == 100


def test_single_rungs_beside_the_test_do_not_pass_for_the_standard(out):
    stored = RELEASED.parents[1] / "results" / "knots" / "baseline-search-100"
    shutil.copytree(stored, out / "runs" / stored.name)
    evaluate("baseline/search-100", "knot-4", levels=1, out=out / "runs", quiet=True)
    assert {it.size for it in submitted(out).suites.values()} == {"grown", "smaller"}


def test_a_server_that_counts_no_tokens_has_no_cost(out):
    ask(out, "episodes", lambda _: Reply("Moves: quit", usage=Usage()), levels=1, price="1,10")
    summary = submitted(out)
    assert (summary.tokens, summary.cost) == (None, None)


def test_a_person_has_their_own_rounds_and_no_name(out):
    ask(out, "knots", Player("human"), trials=4, label="Ada Example")
    summary = submitted(out)
    assert [sum(each.knots.values()) for each in summary.asked["knots"].rounds] == [1] * 4
    assert summary.name == "human" and "Ada" not in all_text(out / "entry")


def test_an_agent_is_on_its_track_at_no_known_cost(out):
    with agent("--rules", *flags(suite="knot-4", levels=1, out=out / "runs")) as client:
        client("next_level")
        client("execute_commands", commands="up")
        client("leave_level")
    summary = submitted(out)
    assert (summary.track, summary.cost, summary.parameters.rules) == ("tools", None, True)


def test_each_run_of_the_last_release_gets_a_folder(out):
    runs = RELEASED / "88fb143" / "runs"
    entries = submit(runs / "study", out) + submit(runs / "batch", out / "batch")
    assert len({each.folder for each in entries}) == len(list(out.iterdir())) == 3
    assert entries[-1].summary.cost == pytest.approx(load_runs(runs / "batch")[0].cost)
    assert "participant" not in all_text(out)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("0.1.0/runs/private", "has a salt"),
        ("0.1.0/runs/level-files", "levels of levels are your own"),
        ("0.1.0/runs/play", "prompt is your own, or of an earlier version"),
        ("88fb143/runs", "unfinished"),
        ("88fb143/levels", "holds no run"),
    ],
)
def test_what_nobody_could_check_is_refused_and_nothing_is_left(tmp_path, run, words):
    with pytest.raises(UserError, match=words):
        submit(RELEASED / run, tmp_path / "new" / "entry")
    assert list(tmp_path.iterdir()) == []


def test_a_users_suite_cannot_borrow_the_name_of_ours(out, tmp_path):
    own = tmp_path / "two-room.toml"
    own.write_text('version = 1\nexamples = ["goto_win"]\ntests = ["goto_win"]\n')
    ask(out, "fixed", suite=own)
    with pytest.raises(UserError, match="our own suites"):
        submitted(out)


def test_only_an_earlier_submission_is_replaced(honest, out):
    run = shutil.copytree(honest / "runs", out / "runs") / "episodes"
    shutil.copytree(honest / "fixed", out / "entry")
    (out / "notes").mkdir()
    for name in ("summary.json", "replies.jsonl"):
        (out / "notes" / name).write_text("{}")
    before = all_text(out)
    for source, target in [(run, run / "scripted"), (run, "notes"), (run, "notes/summary.json")]:
        with pytest.raises(UserError, match="holds something else"):
            submit(source, out / target)
    with pytest.raises(UserError, match="holds something else"):
        submit(out / "runs", out / "entry")
    for words in ({"link": "javascript:alert(1)"}, {"notes": "x" * 301}, {"name": KEY}):
        with pytest.raises(UserError, match=next(iter(words))):
            submit(run, out / "entry", **words)
    assert all_text(out) == before
    submit(run, out / "entry")
    assert list(json.loads((out / "entry" / "summary.json").read_bytes())["asked"]) == ["goto_win"]
    assert all_text(out / "entry") == all_text(honest / "episodes")
