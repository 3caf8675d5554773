"""What real servers send besides a plain answer: reasoning, odd endings, parts and streams."""

import asyncio
import socket
import sys

import pytest

from babaisai.errors import UserError
from babaisai.models import Caller, FatalError, Settings, Usage, load_model
from babaisai.models.caller import DEAD_AFTER
from tests.models.conftest import QUESTION
from tests.models.loopback import KEY, Answer, Events, Fault


def chat(message, finish="stop"):
    return Fault("200", body={"choices": [{"message": message, "finish_reason": finish}]})


def rejection(message, status="400", **more):
    return Fault(status, body={"error": {"message": message}}, **more)


def test_reasoning_is_kept_apart_and_without_keys(ask, server, provider):
    server.reply = Answer("Plan: none", reasoning=9, thought=f"I see {KEY}.")
    (reply,) = ask(f"{provider}/m")
    assert (reply.text, reply.reasoning) == ("Plan: none", "I see [hidden].")


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "Hm."},
        {"reasoning": "Hm.", "reasoning_content": "Hm."},
        {"reasoning": {"effort": "low"}, "reasoning_details": [{"summary": "Hm."}, {"data": "x"}]},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                {"type": "text", "text": "Done."},
            ]
        },
    ],
)
def test_each_place_for_reasoning_in_a_chat(ask, server, fields):
    server.reply = chat({"content": "Done."} | fields)
    (reply,) = ask("openai/m")
    assert (reply.text, reply.reasoning) == ("Done.", "Hm.")


@pytest.mark.parametrize(
    "finish",
    [
        *("aborted", "insufficient_system_resource", "error", "pause_turn"),
        *("OTHER", "MALFORMED_RESPONSE", "a_reason_of_next_year"),
    ],
)
def test_an_unknown_ending_is_retried_and_then_an_error(ask, server, provider, finish):
    server.reply = Answer("Plan: goto[ball]", finish=finish)
    (reply,) = ask(f"{provider}/m", retries=1)
    assert (reply.status, reply.text, reply.finish_reason) == ("error", "", finish)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("finish", "status"),
    [("eos_token", "answered"), ("model_length", "truncated")],
)
def test_other_servers_endings(ask, server, finish, status):
    server.reply = Answer("Plan: goto[ball]", finish=finish)
    assert [(r.status, r.text) for r in ask("openai/m")] == [(status, "Plan: goto[ball]")]


@pytest.mark.parametrize(
    ("model", "effort", "limit"),
    [
        ("claude-opus-5-6", "max", 128_000),
        ("claude-sonnet-4-6", None, 128_000),
        ("claude-haiku-4-5-20251001", None, 64_000),
        ("another-makers", "max", 64_000),
    ],
)
def test_claude_gets_its_longest_reply_and_streams_it(ask, server, model, effort, limit):
    server.reply = Answer("Plan: none", reasoning=50_000, thought="At length.")
    (reply,) = ask(f"anthropic/{model}", settings=Settings(reasoning_effort=effort))
    assert (server.requests[0].body["max_tokens"], server.requests[0].body["stream"]) == (
        limit,
        True,
    )
    assert (reply.text, reply.reasoning, reply.status) == ("Plan: none", "At length.", "answered")
    assert (reply.usage, reply.model_version) == (server.usage, f"{model}-2026-01-01")


@pytest.mark.parametrize(
    "given", [{"temperature": 0}, {"top_p": 0.5}, {"extra_body": {"top_k": 5}}]
)
def test_claude_samples_as_told_where_the_api_allows(ask, server, given):
    assert ask("anthropic/claude-sonnet-4-5", settings=Settings(**given))[0].status == "answered"
    assert given.get("extra_body", given).items() <= server.requests[0].body.items()
    ask("anthropic/claude-sonnet-4-5")
    assert server.requests[1].headers["anthropic-version"] >= "2026-10-21"


@pytest.mark.parametrize(
    ("model", "given", "reason"),
    [
        ("claude-opus-4-7", {"temperature": 0}, "no --temperature.*after 4.6"),
        ("claude-fable-5-2", {"top_p": 0.5}, "no --top-p"),
        ("claude-sonnet-4-5", {"temperature": 0, "thinking_budget": 2_000}, "while it thinks"),
        ("claude-sonnet-4-6", {"temperature": 0, "reasoning_effort": "low"}, "while it thinks"),
    ],
)
def test_otherwise_it_is_refused_before_any_request(server, model, given, reason):
    with pytest.raises(UserError, match=reason):
        load_model(f"anthropic/{model}", Settings(**given))


def test_a_quiet_connection_is_kept_alive(server, provider, monkeypatch):
    opened, connect = [], socket.socket.connect
    monkeypatch.setattr(
        socket.socket, "connect", lambda it, to: opened.append(it) or connect(it, to)
    )

    async def options():
        async with Caller(load_model(f"{provider}/m")) as caller:
            await caller.ask(QUESTION)
            return [each.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) > 0 for each in opened]

    assert asyncio.run(options()) == [True]


@pytest.mark.parametrize(
    "message",
    [
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "'max_tokens' or 'max_completion_tokens' is too large: 99999. This model's maximum "
        "context length is 8192 tokens",
        "A max_tokens of 99999 is not supported",
        "max_tokens is in an unsupported range: it must be at most 8192",
        "max_tokens: 99999 > 64000, which is the maximum allowed number of output tokens",
    ],
)
def test_a_limit_out_of_range_stops_the_run_and_is_not_renamed(ask, server, provider, message):
    server.reply = rejection(message)
    with pytest.raises(FatalError, match=r"(rejected the request|lower --max-tokens).*max_tokens"):
        ask(f"{provider}/m", settings=Settings(max_tokens=99_999))
    assert len(server.requests) == 1


def test_a_limit_under_an_unknown_name_is_renamed(ask, server):
    server.script(rejection("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."))
    ask("openai/m", settings=Settings(max_tokens=50))
    assert server.requests[1].body["max_completion_tokens"] == 50


def test_credit_that_is_only_held_by_requests_in_flight_is_waited_for(ask, server, provider):
    details = {
        "message": "Add credits.",
        "metadata": {"limit_source": "openrouter_in_flight_budget"},
    }
    server.script(Fault("402", retry_after=0.2, body={"error": details}), "Done.")
    server.reply = rejection("Add credits.", "402")
    assert ask(f"{provider}/m")[0].text == "Done."
    assert server.requests[1].time - server.requests[0].time >= 0.2
    with pytest.raises(FatalError, match="no quota or credit"):
        ask(f"{provider}/m")


def test_one_rejected_request_fails_alone(ask, server, provider):
    too_long = "The decoder prompt (length 9000) is longer than the maximum model length of 8192."
    server.script(rejection(too_long), "Fine.", rejection("Could not process the image."), "Fine.")
    replies = ask(f"{provider}/m", *[QUESTION] * 4)
    assert [reply.status for reply in replies] == ["error", "answered"] * 2


def test_rejections_without_end_stop_the_run_even_after_an_answer(ask, server):
    server.script("Fine.")
    server.reply = rejection("Bad picture.")
    with pytest.raises(FatalError, match=r"in a row.*Bad picture"):
        ask("openai/m", *[QUESTION] * 100)
    assert len(server.requests) == 1 + DEAD_AFTER


def test_a_wrong_path_that_answers_200_stops_at_once(ask, server, provider):
    server.reply = Fault("200", body={"error": "Unexpected endpoint or method. (POST /chat)"})
    with pytest.raises(FatalError, match=r"no such API at http://127.*/v1\. \(HTTP 200: Unexp"):
        ask(f"{provider}/m")
    assert len(server.requests) == 1


@pytest.mark.parametrize(("scheme", "advice"), [("socks5", "socksio"), ("gopher", "ALL_PROXY")])
def test_a_proxy_that_cannot_be_used_is_named(ask, server, provider, monkeypatch, scheme, advice):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{server.port}")
    for name in ("all_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(FatalError, match=advice):
        ask(f"{provider}/m")
    assert server.usage == Usage()


@pytest.mark.parametrize(
    ("model", "given", "thinking"),
    [
        ("anthropic/claude-opus-4-6", {"reasoning_effort": "high"}, {"type": "adaptive"}),
        ("anthropic/claude-opus-4-8", {"reasoning_effort": "low"}, {"type": "adaptive"}),
        ("anthropic/claude-opus-4-8", {}, None),
        ("anthropic/claude-opus-4-5", {"reasoning_effort": "low"}, None),
        (
            "anthropic/claude-opus-4-7",
            {"reasoning_effort": "low", "thinking_budget": 0},
            {"type": "disabled"},
        ),
    ],
)
def test_an_effort_makes_claude_think(ask, server, model, given, thinking):
    ask(model, settings=Settings(**given))
    assert server.requests[0].body.get("thinking") == thinking


def routed(native, *details):
    """As OpenRouter streams it."""
    delta = {"content": "Plan: goto[ball]", "reasoning_details": list(details)}
    ending = {"delta": {}, "finish_reason": "stop", "native_finish_reason": native}
    return Events([{"choices": [{"delta": delta}]}, {"choices": [ending]}])


@pytest.mark.parametrize(
    ("native", "status", "requests"),
    [
        *[(name, "error", 2) for name in ("network_error", "MALFORMED_FUNCTION_CALL", "OTHER")],
        ("CONTINUATION", "error", 1),
        ("MAX_TOKENS", "truncated", 1),
        ("SAFETY", "refused", 1),
        *[(name, "answered", 1) for name in ("STOP", "end_turn", "a_makers_own_word", None)],
    ],
)
def test_openrouters_native_reason_is_the_true_one(ask, server, native, status, requests):
    server.reply = routed(native)
    assert (ask("openai/m", retries=1)[0].status, len(server.requests)) == (status, requests)


def test_gemini_is_continued_through_openrouter(ask, server):
    token = {"type": "reasoning.encrypted", "data": "token", "index": 0}
    server.script(routed("CONTINUATION", token), "\nPlan: goto[key]")
    (reply,) = ask("openai/google/gemini-4-argon")
    assert (reply.status, reply.text) == ("answered", "Plan: goto[ball]\nPlan: goto[key]")
    assert server.requests[1].body["messages"][-1]["reasoning_details"] == [token]
    assert server.requests[0].body["max_tokens"] == 1_000_000


@pytest.mark.parametrize(
    ("status", "message", "advice"),
    [
        ("404", "This model is only supported in v1/responses.", "as openai-responses/m"),
        ("404", "This is not a chat model and thus not supported.", "as openai-responses/m"),
        ("500", "image input is not supported - hint: provide the mmproj", "--view text"),
        ("500", "Context size has been exceeded.", "--ctx-size"),
        ("400", "request (4390 tokens) exceeds the available context size", "--ctx-size"),
        ("400", "Exceeded maximum number of images (50) allowed.", "--shots.*--view text"),
        ("400", "Too many images in request. Max is 10.", "--shots.*--view text"),
        ("400", "At most 5 image(s) may be provided in one request.", "--shots.*--view text"),
    ],
)
def test_what_would_meet_every_request_stops_at_once_with_advice(
    ask, server, status, message, advice
):
    server.script("The study turn, which has a picture less.")
    server.reply = rejection(message, status)
    with pytest.raises(FatalError, match=advice):
        ask("openai/m", QUESTION, QUESTION)
    assert len(server.requests) == 2
