"""One real server on 127.0.0.1 for the four APIs, at their makers' paths and the clouds'.

    with Loopback(reply=lambda request: "Plan: goto[key]", failure_rate=0.3) as server:
        model = load_model("google/any", base_url=server.url("google"))
        server.script("503", "429", "Plan: none")   # what the next three requests get
        ...
        server.requests, server.usage

`reply` and `script` give a text, an Answer or a Fault; in `script` a name in FAULTS is that fault.
Tokens are counted, and prefixes cached, by each provider's rules: 1,024 tokens at least, only once
the request that wrote them is answered, and only up to a mark where the provider wants marks.
A reply keeps to the request's limit on tokens, and Gemini 4 gives it in hops.
"""

import asyncio
import base64
import hashlib
import json
import random
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from babaisai.models import Message, Picture, Usage
from tests.models import protocols, streams

KEY = "sk-loopback-0123456789abcdefghij"
PICTURE_TOKENS = 255
SHORTEST_CACHED = 1024
TOKEN = "ya29.made-up-access-token"

PASSING = ("429", "500", "503", "529", "html", "empty", "broken-json", "drop", "cut")
FAULTS = (*PASSING, "hang", "key", "model", "parameter", "quota", "too-long")


@dataclass(frozen=True)
class Answer:
    text: str = ""
    status: str = "answered"  # or "truncated", "refused"
    reasoning: int = 0  # tokens
    thought: str = "Plan: goto[thought]"  # their text, in the provider's field for it
    finish: str | None = ""  # in place of the status's usual reason; None sends none
    continuation: str | None = None  # the token with which to go on
    prompt_tokens: int | None = None  # in place of the true count
    version: str | None = None
    tier: str | None = None
    call: tuple[str, dict] | None = None  # a tool's name and arguments
    breaks: str | None = None  # its stream ends half way: by a "cut", "cleanly", or in a "stall"


@dataclass(frozen=True)
class Events:
    """A stream as it is given, which breaks off if it is `cut`."""

    listed: list
    cut: bool = False


@dataclass(frozen=True)
class Fault:
    name: str  # one of FAULTS, or any HTTP status
    retry_after: float | str | None = None
    body: object = None  # sent in place of the provider's usual one


@dataclass
class Request:
    provider: str
    model: str
    path: str
    headers: dict
    body: dict = field(repr=False)
    time: float
    earlier: int = 0  # how many had been answered when it came
    outcome: str = "pending"  # then "ok", or the name of the fault
    text: str | None = None
    usage: Usage | None = None
    read_again: int = 0  # tokens of earlier hops

    @cached_property
    def turns(self):
        return protocols.turns(self.provider, self.body)

    @cached_property
    def messages(self):
        return [
            Message(
                role,
                tuple(
                    Picture(base64.urlsafe_b64decode(data)) if is_png else data
                    for is_png, data, _ in p
                ),
                cache=any(marked for _, _, marked in p),
            )
            for role, p in self.turns
        ]


class Loopback:
    def __init__(
        self,
        reply="Plan: goto[key]",
        delay=0.0,
        failure_rate=0.0,
        faults=PASSING,
        seed=0,
        keep_bodies=True,
    ):
        """`reply` and `delay` (seconds) are values, or functions of the Request."""
        self.reply, self.delay = reply, delay
        self.failure_rate, self.faults = failure_rate, faults
        self.keep_bodies = keep_bodies
        self.streams = self.obeys_limit = True
        self.hangs_at_end = False
        self.follow_ups = []  # the next responses to calls about a background response
        self.piece, self.hop = 12, 65_536  # characters in an event; tokens in a hop
        self.requests, self.other_calls = [], []
        self._hops, self._in_background = {}, {}
        self._at_once = 0
        self._script = deque()
        self._random = random.Random(seed)
        self._cache = set()

    def __enter__(self):
        started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run(started)), daemon=True)
        self._thread.start()
        started.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    def url(self, provider="openai"):
        return f"http://127.0.0.1:{self.port}" + ("/v1" if provider.startswith("openai") else "")

    def env(self):
        """Variables that point every SDK here, with a made-up key and short waits."""
        return {
            "OPENAI_BASE_URL": self.url("openai"),
            "GOOGLE_GEMINI_BASE_URL": self.url("google"),
            "ANTHROPIC_BASE_URL": self.url("anthropic"),
            **dict.fromkeys(("OPENAI_API_KEY", "GOOGLE_API_KEY", "ANTHROPIC_API_KEY"), KEY),
            "BABAISAI_BACKOFF": "0.01",
        }

    def script(self, *responses):
        self._script.extend(Fault(each) if each in FAULTS else each for each in responses)

    @property
    def usage(self):
        return sum((request.usage for request in self.requests if request.usage), Usage())

    async def _run(self, started):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024, limit=2**20)
        self.port = server.sockets[0].getsockname()[1]
        started.set()
        await self._done.wait()
        server.close()

    async def _serve(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                content = await reader.readexactly(int(headers.get("content-length", 0)))
                method, path = first.split()[:2]
                if "/responses/" in path:
                    await self._follow_up(method, path, writer)
                    continue
                if other := self._other_route(method, path, headers, content):
                    writer.write(other)
                    continue
                request = request_of(path, headers, json.loads(content))
                request.earlier = len(self.requests) - self._at_once
                self.requests.append(request)
                self._at_once += 1
                try:
                    response = await self._respond(request, writer)
                finally:
                    self._at_once -= 1
                if not self.keep_bodies:
                    request.body = request.turns = request.messages = request.text = None
                if request.outcome == "hang":
                    await reader.read()
                if request.outcome in ("hang", "drop"):
                    return
                writer.write(response[:-5] if request.outcome == "cut" else response)
                await writer.drain()
                if request.outcome == "cut":
                    return
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            pass
        finally:
            writer.close()

    def _other_route(self, method, path, headers, content):
        """The response to what is no request for a reply, for a server that has more."""
        if path == "/token":
            return http_response(200, {"access_token": TOKEN, "expires_in": 3600}, {})

    async def _follow_up(self, method, path, writer):
        """To a response that is written in the background."""
        self.other_calls.append((method, path))
        request, events, seconds = self._in_background.get(re.search(r"resp_\d+", path)[0], [0] * 3)
        if self.follow_ups:
            writer.write(http_response(*self.follow_ups.pop(0)))
        elif not request:
            writer.write(http_response(404, {"error": {"message": "Not found."}}, {}))
        elif method != "GET":
            writer.write(http_response(200, {}, {}))
        else:
            after = int(re.search(r"starting_after=(\d+)", path)[1])
            left = request.time + seconds - time.monotonic()
            writer.write(await self._stream(request, events[after + 1 :], left, writer))

    async def _respond(self, request, writer):
        if self._script:
            response = self._script.popleft()
        elif self._random.random() < self.failure_rate:
            response = Fault(self._random.choice(self.faults))
        else:
            response = self.reply(request) if callable(self.reply) else self.reply
        if complaint := protocols.complaint(request):
            response = Fault("400", body={"error": {"message": complaint}})
        if isinstance(response, Fault):
            request.outcome = response.name
            return http_response(*protocols.fault(request, response))
        if isinstance(response, Events):
            ending = await self._stream(request, response.listed, 0, writer)
            request.outcome = "drop" if response.cut else "ok"
            return ending
        answer = self._within_limits(request, response)
        usage, prefixes = self._count(request, answer)
        request.usage = usage  # which is billed even if the client goes away
        delay = self.delay(request) if callable(self.delay) else self.delay
        body = protocols.answer(request, answer, usage)
        is_streamed = self.streams and (request.body.get("stream") or "stream" in request.path)
        if not (is_streamed and answer.reasoning):  # then nothing comes while the model works
            await asyncio.sleep(request.time + delay - time.monotonic())
        self._cache.update(prefixes)
        request.outcome, request.text = "ok", answer.text
        if not is_streamed:
            return http_response(200, body, {})
        events = streams.events(request, body, self.piece)
        if request.body.get("background") and self.keep_bodies:
            events = list(events)
            self._in_background[body["id"]] = request, events, delay
        if answer.breaks:
            events = list(events)
            events = events[: len(events) // 2]
            request.outcome = {"cut": "drop", "stall": "hang"}.get(answer.breaks, "ok")
        return await self._stream(request, events, request.time + delay - time.monotonic(), writer)

    async def _stream(self, request, events, seconds, writer):
        """Send the events over so many seconds, and return the bytes that end the response."""
        headers = f"content-type: {streams.content_type(request)}\r\ntransfer-encoding: chunked"
        writer.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode())
        events, pause, together = iter(events), 0, 50
        if seconds > 0:
            listed = list(events)
            events, pause, together = iter(listed), seconds / len(listed), 1
        while data := b"".join(streams.framed(request, it) for it in islice(events, together)):
            await asyncio.sleep(pause)
            writer.write(b"%x\r\n%s\r\n" % (len(data), data))
            await writer.drain()
        return b"" if self.hangs_at_end else b"0\r\n\r\n"

    def _within_limits(self, request, response):
        """What this request gives of an answer, whose reasoning comes first."""
        answer = Answer(response) if isinstance(response, str) else response
        answer, done = self._hops.get(request.body.get("continuationToken"), (answer, 0))
        in_hops = request.provider == "google" and "gemini-4" in request.model
        limit = protocols.limit(request.body) or (self.hop if in_hops else None)
        room = min(limit - done, self.hop if in_hops else limit) if limit else None
        request.read_again, left = done, answer.reasoning - done
        if not (self.obeys_limit and room and left + _tokens(answer.text) > room):
            return replace(answer, reasoning=max(left, 0))
        if done + room == limit:
            kept = answer.text[: 4 * max(room - left, 0)]
            return replace(answer, text=kept, status="truncated", reasoning=min(left, room))
        token = base64.b64encode(b"\xfb\xff hop %d" % len(self._hops)).decode()
        self._hops[token] = answer, done + room
        return replace(answer, text="", reasoning=room, finish="CONTINUATION", continuation=token)

    def _count(self, request, answer):
        """The request's usage, and the prefixes that it leaves in the cache."""
        by_marks = protocols.caches_by_marks(request)
        route = (request.provider, request.model, request.body.get("prompt_cache_key"))
        digest, total, prefixes, kept = hashlib.sha1(repr(route).encode()), 0, {}, {}
        for role, parts in request.turns:
            for is_png, data, marked in parts:
                digest.update(f"\0{role}\0{data}".encode())
                total += PICTURE_TOKENS if is_png else _tokens(data)
                if total >= SHORTEST_CACHED:
                    prefixes[digest.digest()] = total
                    if marked or not by_marks:
                        kept[digest.digest()] = total
        last = max(kept.values(), default=0)  # a mark finds what was written at it or before it
        hits = [size for key, size in prefixes.items() if key in self._cache and size <= last]
        cached = max(hits, default=0)
        if request.provider == "openai" and not by_marks:
            cached -= cached % 128
        written = last - cached if by_marks else 0
        output = _tokens(answer.text) + answer.reasoning
        if answer.prompt_tokens:
            total, cached, written = answer.prompt_tokens, 0, 0
        return Usage(total + request.read_again, output, cached, written, answer.reasoning), kept


def _tokens(text):
    return (len(text) + 3) // 4


def request_of(path, headers, body):
    bare = path.partition("?")[0]
    fits = {name: re.fullmatch(form, bare) for name, form in protocols.PATHS.items()}
    provider = next(filter(fits.get, fits), "anthropic" if "/messages" in path else "openai")
    in_path = next(filter(None, fits[provider].groupdict().values()), "") if fits[provider] else ""
    return Request(
        provider, unquote(in_path) or body.get("model"), path, headers, body, time.monotonic()
    )


def http_response(status, body, headers):
    content = (body if isinstance(body, str) else json.dumps(body)).encode()
    kind = "text/html" if content.startswith(b"<") else "application/json"
    headers = {"content-type": kind, "content-length": len(content), **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} Status\r\n{lines}\r\n".encode() + content
