"""One real server on 127.0.0.1 for the OpenAI, Google and Anthropic protocols.

    with Loopback(reply=lambda request: "Plan: goto[key]", failure_rate=0.3) as server:
        model = load_model("google/any", base_url=server.url("google"))
        server.script("503", "429", "Plan: none")   # what the next three requests get
        ...
        server.requests, server.usage

`reply` and `script` give a text, an Answer or a Fault; in `script` a name in FAULTS is that fault.
Tokens are counted, and prefixes cached, by each provider's rules: 1,024 tokens at least, only once
the request that wrote them is answered, and only up to a mark where the provider wants marks.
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
from dataclasses import dataclass, field
from functools import cached_property

from babaisai.models import Message, Picture, Usage
from tests.models import protocols

KEY = "sk-loopback-0123456789abcdefghij"
PICTURE_TOKENS = 255
SHORTEST_CACHED = 1024

PASSING = ("429", "500", "503", "529", "html", "empty", "broken-json", "drop", "cut")
FAULTS = (*PASSING, "hang", "key", "model", "parameter", "quota", "too-long")


@dataclass(frozen=True)
class Answer:
    text: str = ""
    status: str = "answered"  # or "truncated", "refused"
    reasoning: int = 0  # tokens
    thought: str = "Plan: goto[thought]"  # their text, in the provider's field for it
    finish: str | None = ""  # in place of the status's usual reason; None sends none
    continuation: str | None = None  # Google's token
    prompt_tokens: int | None = None  # in place of the true count
    version: str | None = None
    tier: str | None = None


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
        self.requests = []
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
        return f"http://127.0.0.1:{self.port}" + ("/v1" if provider == "openai" else "")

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
                if other := self._other_route(*first.split()[:2], headers, content):
                    writer.write(other)
                    continue
                request = request_of(first.split()[1], headers, json.loads(content))
                request.earlier = len(self.requests) - self._at_once
                self.requests.append(request)
                self._at_once += 1
                try:
                    response = await self._respond(request)
                finally:
                    self._at_once -= 1
                if not self.keep_bodies:
                    request.body = request.turns = request.messages = None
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

    async def _respond(self, request):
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
        answer = Answer(response) if isinstance(response, str) else response
        usage, prefixes = self._count(request, answer)
        request.usage = usage  # which is billed even if the client goes away
        delay = self.delay(request) if callable(self.delay) else self.delay
        await asyncio.sleep(request.time + delay - time.monotonic())
        self._cache.update(prefixes)
        request.outcome, request.text = "ok", answer.text
        body = protocols.answer(request, answer, usage)
        return http_response(
            200, protocols.stream(body) if request.body.get("stream") else body, {}
        )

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
        return Usage(total, output, cached, written, answer.reasoning), kept


def _tokens(text):
    return (len(text) + 3) // 4


def request_of(path, headers, body):
    in_path = re.search(r"/models/(.+):generateContent", path)
    provider = "google" if in_path else "anthropic" if "/messages" in path else "openai"
    model = in_path[1] if in_path else body.get("model")
    return Request(provider, model, path, headers, body, time.monotonic())


def http_response(status, body, headers):
    content = (body if isinstance(body, str) else json.dumps(body)).encode()
    kind = "text/html" if content.startswith(b"<") else "application/json"
    kind = "text/event-stream" if content.startswith(b"event:") else kind
    headers = {"content-type": kind, "content-length": len(content), **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} Status\r\n{lines}\r\n".encode() + content
