"""Long replies: streams, silences, breaks and hops, through each API's real SDK."""

import asyncio
import contextlib
import select
import socket
import socketserver
import threading
import time

import pytest

from babaisai.models import Caller, Message, Picture, Settings, Tool, Usage, load_model
from babaisai.models.caller import MOST_PARTS
from tests.models import streams
from tests.models.conftest import QUESTION
from tests.models.loopback import Answer, Events, Fault
from tests.models.protocols import SIGNATURE
from tests.running import APIS, run, stored
from tests.support import FULL

GEMINI, RESPONSES, CLAUDE = "google/gemini-4-argon", APIS[1], "anthropic/claude-opus-5-5"
LONG = Answer("Plan: goto[key]", reasoning=9_000, thought="Let me see. " * 40)
each_api = pytest.mark.parametrize("model", APIS)


@contextlib.contextmanager
def gateway(port, quiet):
    """Passes connections on to a port, and cuts each on which nothing is said for a while."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                other = {self.request: upstream, upstream: self.request}
                while ready := select.select(list(other), [], [], quiet)[0]:
                    if not (data := ready[0].recv(2**16)):
                        return
                    other[ready[0]].sendall(data)

    socketserver.ThreadingTCPServer.request_queue_size = 64
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


def test_a_gateway_that_cuts_quiet_connections_costs_no_request(clouds, out, tmp_path):
    seconds, quiet = (20, 3) if FULL else (5, 3)
    clouds.reply, clouds.delay = LONG, seconds
    with gateway(clouds.port, quiet) as port:
        models = "".join(
            f'[[models]]\nmodel = "{name}"\nbase_url = "http://127.0.0.1:{port}'
            + ('/v1"\n' if name.startswith("openai") else '"\n')
            for name in (*APIS, *clouds.models)
        )
        (tmp_path / "all.toml").write_text(models, encoding="utf-8")
        trials = run(out, tmp_path / "all.toml", shots=0, generations=2, timeout=quiet)
    assert set(trials.status) == {"answered"}
    assert len(trials) == len(clouds.requests) == 2 * (len(APIS) + len(clouds.models))
    assert clouds.other_calls == []


@each_api
def test_a_stream_adds_up_to_what_a_whole_response_holds(ask, server, model):
    server.reply = Answer("Plan: goto[key] é 日本", reasoning=9, call=("look", {"at": "the key"}))
    (streamed,) = ask(model)
    server.streams = False
    (whole,) = ask(model)
    assert streamed.text == whole.text == "Plan: goto[key] é 日本"
    for name in ("reasoning", "status", "tool_calls", "model_version"):
        assert getattr(streamed, name) == getattr(whole, name) is not None
    assert streamed.usage.output == whole.usage.output == 14


@each_api
def test_a_server_that_refuses_to_stream_is_asked_plainly(ask, server, model):
    def reply(request):
        refusal = {"error": {"message": "You must be verified to stream this model."}}
        is_streamed = request.body.get("stream") or "stream" in request.path
        return Fault("400", body=refusal) if is_streamed else "Plan: none"

    server.reply = reply
    assert [reply.text for reply in ask(model, QUESTION, QUESTION)] == ["Plan: none"] * 2
    assert [request.outcome for request in server.requests] == ["400", "ok", "ok"]


@each_api
@pytest.mark.parametrize("how", ["cut", "cleanly"])
def test_a_stream_with_no_finish_reason_is_never_an_answer(ask, server, model, how):
    server.keep_bodies = False  # so nothing can be resumed
    server.script(Answer("Plan: goto[ball]" * 9, breaks=how), "Plan: none")
    assert (ask(model)[0].text, len(server.requests)) == ("Plan: none", 2)


@pytest.mark.parametrize(
    ("model", "event"),
    [
        (APIS[0], {"error": {"code": 502, "message": "Overloaded"}}),
        (RESPONSES, {"type": "error", "code": "server_error", "message": "Overloaded"}),
        (GEMINI, {"error": {"code": 503, "message": "Overloaded"}}),
        (CLAUDE, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    ],
)
def test_an_error_within_a_stream_is_retried(ask, server, model, event):
    server.script(Events([event]), "Plan: none")
    assert ask(model)[0].text == "Plan: none"
    assert "Overloaded" in ask.retries[0].cause


@each_api
def test_a_slow_reply_is_not_swapped_for_a_quick_one(server, out, capsys, model):
    """The slow replies are the right ones, so asking again would turn 50% into 0%."""
    server.reply = lambda r: Answer("Slow", breaks="stall") if r.earlier % 2 else "Quick"
    server.keep_bodies = False  # so nothing can be resumed
    flags = {"shots": 0, "generations": 2, "concurrency": 1, "timeout": 1}
    for _ in range(2):
        trials = run(out, model, **flags)
        assert list(trials.status) == ["answered", "error"] and len(server.requests) == 2
        assert "given up" in trials.reason[1]
        assert "only with a longer --timeout" in capsys.readouterr().err
    assert [method for method, _ in server.other_calls] == ["GET", "POST"] * (model == RESPONSES)
    assert run(out, model, **flags | {"timeout": 60}).attrs["finished"]


def test_progress_shows_the_tokens_that_have_come(server, out, capsys, monkeypatch):
    monkeypatch.setattr("babaisai.evaluation.progress._LOG_EVERY", 0.2)
    server.reply, server.delay = LONG, 2
    run(out, shots=0, generations=2, quiet=False)
    assert "0/2 trials, 2 in flight, about " in capsys.readouterr().err


@pytest.mark.parametrize("how", ["cut", "cleanly", "stall"])
def test_a_broken_response_goes_on_from_its_last_event(ask, server, how):
    server.script(Answer("Plan: goto[key]", reasoning=9, breaks=how))
    (reply,) = ask(RESPONSES, timeout=1 if how == "stall" else 60)
    assert (reply.text, reply.usage) == ("Plan: goto[key]", server.usage)
    ((method, path),), (request,) = server.other_calls, server.requests
    assert method == "GET" and "starting_after=3" in path and request.body["store"] is False


def test_a_response_that_must_be_stored_is_deleted(ask, server):
    refusal = Fault("400", body={"error": {"message": "Background mode requires store=true."}})
    server.reply = lambda request: "Plan: none" if request.body["store"] else refusal
    assert ask(RESPONSES)[0].text == "Plan: none"
    assert [method for method, _ in server.other_calls] == ["DELETE"]


def test_gemini_4_is_followed_past_one_hop_and_through_a_failure(ask, server):
    server.script(Answer("Plan: goto[key]", reasoning=150_000), "503")
    (reply,) = ask(GEMINI)
    assert (reply.status, reply.text, reply.usage) == ("answered", "Plan: goto[key]", server.usage)
    first, second, third, last = (each.body.get("continuationToken") for each in server.requests)
    assert first is None and second == third != last and reply.usage.output == 150_004


def test_a_limit_of_ones_own_holds_for_all_hops(ask, server):
    server.reply = Answer("Plan: goto[key]", reasoning=150_000)
    (reply,) = ask(GEMINI, settings=Settings(max_tokens=100_000))
    assert (reply.status, reply.usage.output) == ("truncated", 100_000)


def test_a_broken_hop_goes_on_from_its_checkpoint(server, out):
    def chunk(text, **more):
        usage = {"promptTokenCount": 100, "thoughtsTokenCount": 5_000}
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, **more}
        return {"candidates": [candidate], "usageMetadata": usage}

    pieces = [chunk("Plan: ", continuationToken=SIGNATURE), chunk("goto[ball]")]
    server.script(Events(pieces, cut=True), "goto[key]")
    trials = run(out, GEMINI, shots=0, generations=1, price="0,1")
    assert (trials.reply[0], trials.output_tokens[0]) == ("Plan: goto[key]", 5_003)
    assert server.requests[1].body["continuationToken"] == SIGNATURE
    (lost,) = (line for line in stored(out, "attempts.jsonl") if line["status"] == "failed")
    assert lost["set_aside"]["output"] == 65_536 - 5_000


def test_hops_without_end_are_an_error(ask, server):
    def hop(request):
        return Answer("More.", finish="CONTINUATION", continuation=f"{request.earlier:04}")

    server.reply = hop
    assert (ask(GEMINI)[0].status, len(server.requests)) == ("error", MOST_PARTS)
    server.reply = Answer("More.", finish="CONTINUATION", continuation="same")
    assert (ask(GEMINI, retries=1)[0].status, len(server.requests)) == ("error", MOST_PARTS + 3)


def test_claude_goes_on_after_the_servers_own_timeout(ask, server):
    server.script(
        Answer("Pla", reasoning=9, finish="server_timeout", continuation="t"), "Plan: none"
    )
    (reply,) = ask(CLAUDE)
    assert (reply.text, reply.usage) == ("Plan: none", server.usage)
    body = server.requests[1].body
    assert body["resumption"] == {"type": "enabled", "token": "t"}
    assert [block["type"] for block in body["messages"][-1]["content"]] == ["thinking"]


MARKS = ("reasoning_content", "encrypted_content", "thoughtSignature", "signature")


@pytest.mark.parametrize(("model", "mark"), list(zip(APIS, MARKS, strict=True)))
@pytest.mark.parametrize("mode", ["play", "replan"])
def test_reasoning_is_handed_back_and_survives_a_resume(server, out, model, mark, mode):
    server.reply = Answer("Moves: undo", reasoning=9)
    server.script(server.reply, server.reply, "too-long")
    flags = {"mode": mode, "shots": 0, "generations": 1, "max_turns": 5, "history": 3}
    assert not run(out, model, **flags).attrs["finished"]
    assert run(out, model, **flags).attrs["finished"]
    handed_back = [str(request.body).count(f"'{mark}'") for request in server.requests]
    # Claude refuses thinking whose history has changed.
    assert handed_back == [0, 1, 2, 2, 3, 0 if mark == "signature" else 3]
    assert {request.outcome for request in server.requests} == {"ok", "too-long"}
    if model == RESPONSES:
        assert server.requests[-1].body["reasoning"]["context"] == "all_turns"


def test_a_study_turns_reasoning_is_neither_handed_back_nor_kept_twice(server, out):
    server.reply = Answer("Plan: none", reasoning=9)
    run(out, CLAUDE)
    assert not any("signature" in str(request.body) for request in server.requests)
    assert not any("state" in line for line in stored(out) + stored(out, "studies.jsonl"))


def test_a_server_that_refuses_its_own_reasoning_goes_without(ask, server):
    server.reply = Answer("Up.", reasoning=9)
    (first,) = ask("openai/m")
    refusal = {"error": {"message": "messages.1: property 'reasoning_content' is unsupported"}}
    server.script(Fault("400", body=refusal))
    assert ask("openai/m", (*QUESTION, first.as_message(), *QUESTION))[0].text == "Up."
    assert "reasoning_content" not in str(server.requests[-1].body)


@each_api
def test_a_tool_is_called_and_answered(server, model):
    server.script(Answer(reasoning=9, call=("look", {"at": "the key"})), "Plan: none")
    tools = [Tool("look", "Look at a thing.", {"type": "object", "properties": {"at": {}}})]

    async def talk():
        async with Caller(load_model(model)) as caller:
            first = await caller.ask(QUESTION, tools)
            result = Message("tool", ("It is red.", Picture(b"png")), call=first.tool_calls[0])
            return first, await caller.ask([*QUESTION, first.as_message(), result], tools)

    first, second = asyncio.run(talk())
    assert [(it.name, it.arguments) for it in first.tool_calls] == [("look", '{"at": "the key"}')]
    assert second.text == "Plan: none" and not second.tool_calls
    body = str(server.requests[1].body)
    assert "Look at a thing." in body and body.index("the key") < body.index("It is red.")
    assert server.requests[1].messages[-1].pictures == (Picture(b"png"),)


@each_api
def test_comments_and_pings_after_the_end_do_no_harm(ask, server, model, monkeypatch):
    framed = streams.framed
    monkeypatch.setattr(streams, "framed", lambda *a: b": keep-alive\r\n\r\n" + framed(*a))
    server.hangs_at_end = "google" not in model  # whose stream has no last event
    assert [it.text for it in ask(model, QUESTION, QUESTION)] == ["Plan: goto[key]"] * 2
    assert len(server.requests) == 2


@each_api
def test_a_stream_under_another_content_type_is_read(ask, server, model, monkeypatch):
    monkeypatch.setattr(streams, "content_type", lambda request: "text/plain")
    assert (ask(model)[0].text, len(server.requests)) == ("Plan: goto[key]", 1)


def test_a_connection_that_is_cut_for_its_silence_is_not_paid_for_again_and_again(ask, server):
    server.delay = 60
    with gateway(server.port, 2.1) as port:
        (reply,) = ask(load_model(APIS[0], base_url=f"http://127.0.0.1:{port}/v1"))
    assert (reply.status, len(server.requests)) == ("error", 2)
    assert "openai-responses/" in reply.error


def test_a_response_that_is_queued_and_not_streamed_is_asked_for_until_it_is_done(ask, server):
    queued = {"id": "resp_1", "status": "queued", "output": []}
    text = {"type": "message", "content": [{"text": "Plan: none"}]}
    server.script(Fault("200", body=queued))
    server.follow_ups += [(200, queued, {}), (429, {}, {"retry-after": 0.3})]
    server.follow_ups.append((200, queued | {"status": "completed", "output": [text]}, {}))
    began = time.monotonic()
    assert (ask(RESPONSES)[0].text, len(server.requests)) == ("Plan: none", 1)
    assert time.monotonic() > began + 0.3


def test_a_refusal_that_only_mentions_an_extra_does_not_cost_us_that(ask, server):
    refusal = Fault("400", body={"error": {"message": "Cannot decode the picture's stream."}})
    server.script("Fine.", refusal, refusal)
    ask("openai/m", *[QUESTION] * 3)
    assert ["stream" in request.body for request in server.requests] == [True, True, False, True]


def test_a_later_count_of_zero_does_not_erase_an_earlier_one(ask, server):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 50}}}
    counts = {"input_tokens": 0, "output_tokens": 7}
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": counts}
    server.reply = Events([start, end])
    assert ask(CLAUDE)[0].usage == Usage(50, 7)


def test_a_run_of_nothing_but_silences_is_not_begun_afresh(server, out):
    server.reply = Fault("hang")
    for _ in range(2):
        assert list(run(out, shots=0, generations=1, timeout=0.3).status) == ["error"]
    assert len(server.requests) == 1
