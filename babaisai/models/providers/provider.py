"""What the APIs share: one streamed request, and the judging of what came."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Any, ClassVar

from babaisai.errors import UserError, flag
from babaisai.models import keys
from babaisai.models.failures import RequestError, failure, finished, from_error_field
from babaisai.models.messages import Attempt, Reply
from babaisai.models.providers.hosts import Host
from babaisai.models.providers.wire import MALFORMED, RAW, Json, events, merged
from babaisai.models.settings import Policy, Settings

# The longest replies that the makers list, in tokens, by the first pattern that a name holds.
_LONGEST_REPLY = {
    r"gpt-5-pro": 272_000,
    r"gpt-4o(?!-2024-05)|gpt-.*chat": 16_384,
    r"gpt-4\.1": 32_768,
    r"gpt-[5-9]": 128_000,
    r"(?<![\w-])o[134]\b": 100_000,
    r"gemini-[4-9]": 1_000_000,
    r"gemini-(2\.5|3)": 65_536,
    r"gemini-[12]": 8_192,
}
_IN_HOPS = re.compile(r"gemini-[4-9]")  # these stop after one hop unless a higher limit is sent
_HOP = 65_536  # tokens


class Provider(ABC):
    """A model behind an API. `complete` makes one attempt; a Caller adds the retry policy."""

    sdk: ClassVar[str]  # the Host's method that makes its client
    path: ClassVar[str]
    lacks: ClassVar[dict[str, str]] = {}  # settings that the API has not, and what to do instead
    # What we add to a request unasked, each with the words by which a server refuses it.
    extras: ClassVar[dict[str, str]] = {"stream": r"\bstream(ing)?\b"}

    def __init__(self, name: str, settings: Settings, host: Host) -> None:
        self.name, self.settings, self.host = name, settings, host
        self.prefix, _, self.model = name.partition("/")
        self.client: Any = None
        self.needs_room = False  # whether its questions take long thought, whatever its settings
        self._refused: set[str] = set()
        host.secrets += tuple(keys.field_secrets(settings.extra_body))
        self.check_settings()

    def check_settings(self) -> None:
        """Refuse a setting that the API would ignore or reject."""
        for setting in self.settings.given():
            if setting in self.lacks:
                cause = f"{self.prefix}/ models take no {flag(setting)}."
                raise UserError(f"{cause} {self.lacks[setting]}", setting)

    @abstractmethod
    def request_body(self, attempt: Attempt) -> Json:
        """The request as a batch holds it, with the user's --extra-body."""

    def live_fields(self, attempt: Attempt) -> Json:
        """What a request has besides, when it is not in a batch."""
        return {"stream": True} if self.offers("stream") else {}

    @abstractmethod
    def add(self, body: Json, event: Json) -> int:
        """Add a stream's event to the body that it builds up. Returns the characters written."""

    @abstractmethod
    def read(self, body: Json) -> Reply:
        """What a response's body holds, whether that is finished or not."""

    @staticmethod
    @abstractmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        """About how many input tokens a picture costs."""

    @staticmethod
    def shortest_cached(model: str) -> int:
        """A prefix of fewer tokens is paid for in full each time."""
        return 1_024

    @property
    def longest_reply(self) -> int | None:
        """The model's own limit in tokens, if it is known."""
        return next((n for name, n in _LONGEST_REPLY.items() if re.search(name, self.model)), None)

    @property
    def longest_hop(self) -> int | None:
        """The most that one request gives. A gateway with another API may join the hops itself."""
        return _HOP if _IN_HOPS.search(self.model) and self.sdk == "google" else None

    def max_tokens(self, attempt: Attempt) -> int | None:
        """The limit to send. The user's own comes first, in whichever field it is."""
        if self.settings.longest_reply:
            return self.settings.max_tokens
        return attempt.max_tokens or (self.longest_reply if _IN_HOPS.search(self.model) else None)

    def offers(self, extra: str) -> bool:
        return extra not in self._refused

    def open(self, policy: Policy) -> None:
        """Load the SDK. Connections belong to one event loop, so `close` before it ends."""
        self.policy, self.client = policy, self.host.open(self.sdk, policy.timeout)

    async def close(self) -> None:
        await self.host.http.aclose()

    async def complete(self, attempt: Attempt, heard: Callable[[int], object]) -> Reply:
        """A request that is refused for one of our extras costs nothing, and goes without it."""
        dropped: set[str] = set()
        while True:
            offered = list(filter(self.offers, self.extras))
            body = merged(self.live_fields(attempt), self.request_body(attempt))
            try:
                return await self._stream(body, heard)
            except RequestError as error:
                named = [e for e in offered if re.search(self.extras[e], error.cause, re.I)]
                if error.billed or error.is_temporary or not named:
                    if not error.is_temporary:  # so they were not the cause
                        self._refused -= dropped
                    raise
                dropped.add(named[0])
                self._refused.add(named[0])

    def send(self, request: Json, **headers: str) -> AsyncGenerator[Json]:
        """Make the request, and give its events."""
        return events(
            self.client.post(self.path, body=request, options={"headers": headers}, **RAW)
        )

    async def _stream(self, request: Json, heard: Callable[[int], object]) -> Reply:
        body: Json = {}
        cut, has_written = RequestError("the stream ended before the reply did"), False
        try:
            async with aclosing(self.send(request)) as stream:
                async for event in stream:
                    if "unstreamed" in event:
                        return self.reply_in(event["unstreamed"])
                    if event.get("error"):
                        body["error"] = event["error"]
                    heard(characters := self.add(body, event))
                    has_written |= characters > 0 or "content_block" in event
        except Exception as error:
            cut = failure(error)
            if not body:
                raise cut from None
        try:
            return self.reply_in(body, cut)
        except RequestError as error:
            raise replace(error, billed=error.billed or has_written) from None

    def reply_in(self, body: Json, cut: RequestError | None = None) -> Reply:
        """The reply, or a part that can be continued. `cut` is why a stream has no end, if so."""
        try:
            reply = self._without_keys(self.read(body))
        except MALFORMED:
            reply, cut = Reply(""), RequestError("HTTP 200, but not in this provider's format")
        if reply.continuation:
            return reply
        if cut and not reply.finish_reason:  # then not all of the output has been counted
            reply = replace(reply, usage=None)
        elif not body.get("error"):
            return reply if reply.status == "refused" else finished(reply)
        error = from_error_field(body["error"]) if body.get("error") else cut
        assert error
        raise replace(error, partial=reply)

    def _without_keys(self, reply: Reply) -> Reply:
        texts = {name: getattr(reply, name) for name in ("text", "reasoning", "state")}
        hidden: Json = {name: keys.hide(it, self.host.secrets) for name, it in texts.items() if it}
        return replace(replace(reply, reasoning=None), **hidden)


def state_of(value: Any, is_needed: object) -> str | None:
    """What a later request hands back, as the text that a run folder keeps."""
    return json.dumps(value) if is_needed else None
