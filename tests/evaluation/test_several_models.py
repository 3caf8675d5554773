"""Commands with several models or servers, and what of their secrets may reach a file."""

import json
import threading

import pytest

from babaisai import UserError
from babaisai.evaluation.transports import live
from babaisai.report.exports import write_report
from tests.models.loopback import Fault, Loopback
from tests.running import PROVIDERS, is_study, run, stored
from tests.support import FULL

SMALL = ("--suite=composition", "--seeds=1", "--shots=0", "--generations=1")
SECRET = "a-made-up-secret-0123456789"


def exports(folder, to):
    forms = ("html", "markdown", "latex", "csv", "json")
    write_report(
        [folder], {form: to / f"r.{form}" for form in forms} | {"trials": to / "t.csv"}, None
    )
    return "".join(path.read_text(encoding="utf-8") for path in to.iterdir())


@pytest.mark.parametrize("provider", PROVIDERS if FULL else ["openai"])
def test_a_model_that_cannot_be_asked_holds_up_no_other(server, cli, provider):
    server.reply = lambda request: Fault("model") if request.model == "bad" else "Plan: none"
    done = cli("eval", *SMALL, *(f"--model={provider}/{name}" for name in ("a", "bad", "z")))
    assert sorted(request.model for request in server.requests) == ["a", "bad", "z"]
    assert done.returncode == 1
    assert all(f". {provider}/{name} (0-shot)  " in done.stdout for name in "az")
    assert f"{provider}/bad was not found" in done.stderr
    assert f"not finished for {provider}/bad." in done.stderr


@pytest.mark.parametrize("flag", ["--base-url={}/v1", "--temperature=0.{}"])
def test_a_flag_for_each_model_is_refused_and_not_shared_in_silence(server, cli, flag):
    one, other = (server.url("google"), f"{server.url('google')}/b") if "url" in flag else (1, 2)
    first = "--model=openai/a", flag.format(one), "--model=openai/b"
    done = cli("eval", *SMALL, *first, flag.format(other))
    assert (done.returncode, server.requests) == (1, [])
    assert "holds for every --model" in done.stderr and "experiment file" in done.stderr
    assert cli("eval", *SMALL, *first, flag.format(one)).returncode == 0


@pytest.mark.parametrize("provider", PROVIDERS)
def test_replies_on_their_way_at_a_fatal_error_are_stored(server, out, monkeypatch, provider):
    monkeypatch.setattr(live, "GRACE", 0)  # which is for Ctrl-C alone
    server.script(*["Plan: none"] * 36, "quota")
    server.delay = lambda request: 1.5 if request.earlier >= 2 else 0
    with pytest.raises(UserError, match="no quota"):
        run(out, f"{provider}/test", generations=36, concurrency=35)
    assert [line["status"] for line in stored(out)] == ["answered"] * 35


def test_replies_that_are_given_up_are_counted_aloud(out, capsys, monkeypatch):
    monkeypatch.setattr(live, "GRACE", 0.1)
    calls, together, release = iter(range(9)), threading.Barrier(4), threading.Event()

    def model(messages):
        if next(calls) and together.wait(60):
            release.wait(60)
        elif together.n_waiting or len(stored(out)):
            raise KeyboardInterrupt
        return "Plan: none"

    with pytest.raises(KeyboardInterrupt):
        run(out, model, shots=0, concurrency=4)
    release.set()
    assert "gave up on the replies that were still in flight (3)" in capsys.readouterr().err


def test_a_resumed_run_is_not_stopped_by_its_one_rejected_request(server, out):
    run(out, generations=1)
    server.script("parameter")
    assert run(out, generations=3).status.tolist() == ["answered", "error", "answered"]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    "extra",
    [{"api_key": SECRET}, {"headers": [{"Authorization": SECRET}]}, {"user": f"sk-{SECRET}"}],
)
def test_a_key_in_the_extra_body_is_sent_but_reaches_no_file(
    server, out, tmp_path, provider, extra
):
    echo = Fault("500", body={"error": {"message": f"Cannot read {json.dumps(extra)}"}})
    server.script("Notes.", echo)
    run(out, f"{provider}/test", extra_body=extra | {"top_k": 20}, retries=0)
    assert extra.items() <= server.requests[0].body.items()
    written = "".join(path.read_text(encoding="utf-8") for path in out.glob("*/*"))
    if provider == "openai":
        written += exports(out, tmp_path / "exports")
    assert SECRET not in written and "top_k" in written
    assert run(out, f"{provider}/test", extra_body=extra | {"top_k": 20}).attrs["finished"]


def test_a_run_that_stored_its_key_can_go_on_and_exports_none(server, out, tmp_path):
    run(out, extra_body={"api_key": SECRET})
    (record,) = out.glob("*/run.json")
    record.write_text(record.read_text("utf-8").replace("[hidden]", SECRET), encoding="utf-8")
    assert SECRET not in exports(out, tmp_path / "exports")
    run(out, extra_body={"api_key": SECRET}, generations=6)
    assert len(server.requests) == 7
    assert SECRET not in record.read_text("utf-8")


def test_no_address_reaches_an_export(server, out, tmp_path, capsys):
    with Loopback() as other:
        for name, each in {"one": server, "two": other}.items():
            echo = Fault("500", body=f"No upstream at 127.0.0.1:{each.port}, or {each.url()}")
            each.reply = lambda request, echo=echo: "Notes." if is_study(request) else echo
            each.script("Notes.", "Plan: none")
            extra = {"api_base": each.url()}
            run(out / name, base_url=each.url(), extra_body=extra, generations=2, retries=0)
    written = exports(out, tmp_path / "exports") + capsys.readouterr().out
    assert "127.0.0.1" not in written
    assert all(f"openai/test (2-shot, server {number})" in written for number in (1, 2))
