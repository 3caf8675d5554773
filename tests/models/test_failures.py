"""The retry policy, against real SDKs and a server that fails."""

import asyncio
import itertools
import socket
import threading
import time
from email.utils import formatdate

import pytest

from babaisai.errors import UserError
from babaisai.models import FatalError, Reply, as_model, load_model
from babaisai.models.caller import DEAD_AFTER
from babaisai.models.failures import from_response
from tests.models.conftest import QUESTION
from tests.models.loopback import PASSING, Fault


def test_every_passing_fault_is_retried_in_sight(ask, server, provider):
    server.script(*PASSING)
    (reply,) = ask(f"{provider}/m", retries=len(PASSING), backoff=0)
    assert reply.status == "answered"
    assert [request.outcome for request in server.requests] == [*PASSING, "ok"]
    assert [retry.attempt for retry in ask.retries] == list(range(1, len(PASSING) + 1))


@pytest.mark.parametrize("fault", ["503", "drop"])
def test_a_lasting_fault_is_retried_then_recorded(ask, server, provider, fault):
    server.reply = Fault(fault)
    (reply,) = ask(f"{provider}/m", retries=2)
    assert (reply.status, reply.text) == ("error", "")
    assert reply.error == ask.retries[0].cause
    assert len(server.requests) == 3  # so the SDK has made no retries of its own


@pytest.mark.parametrize(
    "body",
    [
        {"choices": None},
        {"choices": [None], "candidates": [None], "content": [None]},
        {"choices": [{"message": {"content": 5}}], "candidates": 5, "content": 5},
        {"error": {"code": 502, "message": "Upstream failed"}},
        [1, 2],
        "",
    ],
)
def test_a_malformed_success_is_an_error_not_a_crash(ask, server, provider, body):
    server.reply = Fault("200", body=body)
    assert ask(f"{provider}/m", retries=1)[0].status == "error"
    assert len(server.requests) == 2


def test_waits_double_and_are_jittered(ask, server):
    server.reply = Fault("503")
    ask("openai/m", retries=5, backoff=0.002)
    shares = [retry.delay / (0.002 * 2**i) for i, retry in enumerate(ask.retries)]
    assert all(0.5 <= share <= 1 for share in shares)
    assert len(set(shares)) == 5


def test_503_for_ever_ends_the_run(ask, server):
    server.reply = Fault("503")
    with pytest.raises(FatalError, match=r"requests in a row.*HTTP 503"):
        ask("openai/m", *[QUESTION] * 100, retries=1)
    assert len(server.requests) == 2 * DEAD_AFTER


def test_failures_among_answers_do_not_end_the_run(ask, server):
    server.script(*["503", "503", "Plan: none"] * DEAD_AFTER)
    replies = ask("openai/m", *[QUESTION] * 3 * DEAD_AFTER, retries=0)
    assert [reply.status for reply in replies] == ["error", "error", "answered"] * DEAD_AFTER


def test_retry_after_in_its_other_forms():
    date = {"retry-after": formatdate(time.time() + 500, usegmt=True)}
    assert 400 < from_response(429, "", date).retry_after <= 500
    assert from_response(429, "", {"retry-after-ms": "250"}).retry_after == 0.25
    assert from_response(429, '{"details": [{"retryDelay": "7s"}]}', {}).retry_after == 7
    assert from_response(429, "", {"retry-after": "soon"}).retry_after is None


def test_a_wait_of_hours_stops_the_run(ask, server):
    server.script(Fault("429", retry_after=7200))
    with pytest.raises(FatalError, match="wait of 7,200 s"):
        ask("openai/m")


def test_the_rate_cap_spaces_requests_and_retries(ask):
    starts = []

    async def model(messages):
        starts.append(time.monotonic())
        if len(starts) == 1:
            raise ConnectionError
        return "Plan: none"

    before = time.monotonic()
    ask(model, *[QUESTION] * 4, together=True, rpm=1200)
    assert len(starts) == 5
    assert all(start - before >= 0.049 * number for number, start in enumerate(starts))


def test_a_request_that_is_too_long_fails_alone(ask, server, provider):
    server.script("too-long")
    assert [r.status for r in ask(f"{provider}/m", QUESTION, QUESTION)] == ["error", "answered"]


def test_a_server_that_is_not_running_is_named(ask, provider):
    with socket.socket() as held:  # bound, so ours, but not listening
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(FatalError, match=f"cannot be reached at {url}"):
            ask(load_model(f"{provider}/m", base_url=url))


def test_own_models_sync_and_async(ask):
    def plain(messages):
        return messages[0].text

    async def waiting(messages):
        await asyncio.sleep(0)
        return Reply(messages[0].text)

    class Mine:
        name = "mine"
        complete = staticmethod(waiting)

    models = [plain, waiting, Mine(), lambda messages: waiting(messages)]
    assert [as_model(model).name for model in models] == ["plain", "waiting", "mine", "lambda"]
    assert [ask(model) for model in models] == [[Reply(QUESTION[0].text)]] * 4


def test_sync_models_run_side_by_side(ask):
    everyone = threading.Barrier(40, timeout=60)
    replies = ask(lambda _: str(everyone.wait()), *[QUESTION] * 40, together=True)
    assert {reply.text for reply in replies} == set(map(str, range(40)))


def test_an_own_models_exception_is_a_failed_request(ask, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "a-made-up-key-of-mine")
    calls = itertools.count(1)

    def broken(messages):
        raise KeyError(f"call {next(calls)} with a-made-up-key-of-mine")

    assert ask(broken) == [Reply("", "error", error="KeyError: 'call 1 with [hidden]'")]
    assert ask(lambda _: next(iter([])))[0].status == "error"


def test_what_is_no_model_is_refused(ask):
    with pytest.raises(UserError, match="returned NoneType"):
        ask(lambda messages: None)
    with pytest.raises(UserError, match="not int"):
        as_model(5)
