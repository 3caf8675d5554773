"""Anthropic's Messages API."""

import math
import re
from collections.abc import Sequence
from typing import Any, ClassVar

from babaisai.errors import UserError, flag
from babaisai.models.failures import RequestError, finished
from babaisai.models.messages import Message, Picture, Reply, Usage
from babaisai.models.providers.provider import (
    Json,
    Provider,
    count,
    failure,
    label,
    merged,
    parse,
    turns,
)

DEFAULT_MAX_TOKENS = 16_000  # this API alone demands a limit

# From Anthropic's table of models: the longest reply, by the first version that allows it.
_LONGEST_REPLY = {(4, 6): 128_000, (4, 5): 64_000, (3, 7): 32_000, (3, 0): 4_096}
_LONGEST_UNSTREAMED = 32_000
_SAMPLING = ("temperature", "top_p", "top_k")
_SAMPLING_VERSION = {"anthropic-version": "2023-06-01"}  # the last that has those fields
_MAX_BREAKPOINTS = 4
_MARK = {"cache_control": {"type": "ephemeral"}}


class Anthropic(Provider):
    prefix = "anthropic"
    home = "https://api.anthropic.com"
    key_variables = ("ANTHROPIC_API_KEY",)
    url_variable = "ANTHROPIC_BASE_URL"
    lacks: ClassVar = {"image_detail": "Use --tile-size."}

    def check_settings(self) -> None:
        super().check_settings()
        settings = self.settings
        for name, value in settings.renamed(temperature="temperature", top_p="top_p").items():
            if value != 1 and _version(self.model) >= (4, 7):
                raise UserError(
                    f"{self.name} takes no {flag(name)}: Anthropic's API refuses it for Claude "
                    "models after 4.6. Leave it out.",
                    name,
                )
        if settings.thinking_budget and settings.temperature not in (None, 1):
            raise UserError("Claude takes no --temperature while it thinks. Leave one of them out.")

    @property
    def max_tokens(self) -> int:
        """By default the model's own longest reply, as other makers' models have no lower cap."""
        settings, version = self.settings, _version(self.model)
        longest = next((n for first, n in _LONGEST_REPLY.items() if version >= first), 0)
        if not longest and settings.reasoning_effort in ("high", "xhigh", "max"):
            longest = 64_000
        budget = settings.thinking_budget or 0
        return settings.max_tokens or (longest if longest > budget else DEFAULT_MAX_TOKENS + budget)

    @staticmethod
    def trim(address: str) -> str:
        return address.removesuffix("/messages").removesuffix("/v1")

    def http_client(self, **options: Any) -> Any:
        from anthropic import DefaultAsyncHttpxClient

        return DefaultAsyncHttpxClient(**options)

    def connect(self, key: str, address: str, http: Any) -> Any:
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(
            api_key=key, base_url=address, http_client=http, max_retries=0, timeout=http.timeout
        )

    async def send(self, client: Any, messages: Sequence[Message]) -> Json:
        body = self.request_body(messages)
        arguments = {name: body.pop(name) for name in ("model", "messages", "max_tokens")}
        # The SDK has no argument for temperature or top_p, nor for a user's further fields.
        arguments |= {"extra_body": body, "extra_headers": headers_for(body)}
        if self.max_tokens > _LONGEST_UNSTREAMED:
            arguments["stream"] = True
        try:
            response = (await client.messages.with_raw_response.create(**arguments)).http_response
            try:
                if "event-stream" in response.headers.get("content-type", ""):
                    return await _gathered(response)
                content = await response.aread()
            finally:
                await response.aclose()
        except RequestError:
            raise
        except Exception as error:
            raise failure(error) from None
        return parse(content)

    def request_body(self, messages: Sequence[Message]) -> Json:
        settings, budget = self.settings, self.settings.thinking_budget
        system: list[Json] = []
        conversation = []
        for role, parts in turns(messages, _MAX_BREAKPOINTS):
            blocks = [_block(part) | (_MARK if marked else {}) for part, marked in parts]
            if role == "system":
                system += blocks
            else:
                conversation.append({"role": role, "content": blocks})
        arguments: Json = {
            "model": self.model,
            "messages": conversation,
            "max_tokens": self.max_tokens,
            **settings.renamed(temperature="temperature", top_p="top_p"),
        }
        if system:
            arguments["system"] = system
        if budget:
            arguments["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif budget == 0:
            arguments["thinking"] = {"type": "disabled"}
        if effort := settings.renamed(reasoning_effort="effort"):
            arguments["output_config"] = effort
        return merged(arguments, settings.extra_body)

    def read(self, body: Json) -> Reply:
        blocks, usage = body.get("content") or [], body.get("usage")
        reply = Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            finish_reason=label(body.get("stop_reason")),
            usage=_usage(usage),
            model_version=label(body.get("model")),
            reasoning="\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            tier=label((usage or {}).get("speed")),
        )
        return finished(reply)

    @staticmethod
    def shortest_cached(model: str) -> int:
        """It varies by model, so this is the most for a version."""
        return 4_096 if (4, 5) <= _version(model) < (5, 0) else 1_024

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        return math.ceil(width * height / 750)


def headers_for(body: Json) -> dict[str, str]:
    return _SAMPLING_VERSION if body.keys() & _SAMPLING else {}


def _version(model: str) -> tuple[int, int]:
    """Of claude-opus-4-6, claude-3-7-sonnet or claude-sonnet-4-20250514; (0, 0) if unknown."""
    found = re.search(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


async def _gathered(response: Any) -> Json:
    """The body that a stream's events add up to."""
    from anthropic import AsyncStream

    body: Json = {}
    usage: Json = {}
    pieces: dict[str, list[str]] = {"thinking": [], "text": []}
    async for sent in AsyncStream.raw_events(response):
        event = parse(sent.data or "{}")
        if sent.event in ("message_start", "message_delta"):
            body |= event.get("message") or event.get("delta") or {}
            counts = event.get("usage") or body.get("usage") or {}
            usage |= {name: value for name, value in counts.items() if value is not None}
        elif sent.event == "error":
            body["error"] = event.get("error") or event
        for kind, texts in pieces.items():
            texts.append((event.get("delta") or event.get("content_block") or {}).get(kind) or "")
    if not body.get("stop_reason"):  # then the output has not been counted, either
        body["stop_reason"], usage = "the stream ended early", {}
    content = [{"type": kind, kind: "".join(texts)} for kind, texts in pieces.items()]
    return body | {"content": content, "usage": usage}


def _block(part: str | Picture) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": "image/png", "data": part.base64}
    return {"type": "image", "source": source}


def _usage(usage: Any) -> Usage | None:
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    sent = count(usage, "input_tokens") + cached + written
    if not sent:
        return None
    reasoning = count(usage.get("output_tokens_details"), "thinking_tokens")
    return Usage(sent, count(usage, "output_tokens"), cached, written, reasoning)
