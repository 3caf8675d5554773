"""Anthropic's Messages API."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from babaisai.models.failures import RequestError
from babaisai.models.messages import Message, Picture, Reply, Usage
from babaisai.models.provider import Json, Provider, body_of, count, label, merged, turns

DEFAULT_MAX_TOKENS = 16_000  # this API alone demands a limit

_STATUS = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
_MAX_BREAKPOINTS = 4
_MARK = {"cache_control": {"type": "ephemeral"}}


class Anthropic(Provider):
    prefix = "anthropic"
    home = "https://api.anthropic.com"
    key_variables = ("ANTHROPIC_API_KEY",)
    url_variable = "ANTHROPIC_BASE_URL"
    lacks: ClassVar = {"image_detail": "Use --tile-size."}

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
        arguments = self._arguments(messages)
        extra = self.settings.extra or {}
        # The SDK has no temperature or top_p, which some models take: the API decides.
        ours = self.settings.renamed(temperature="temperature", top_p="top_p")
        # It would put a user's object in the place of ours, and so drop a setting.
        ours |= {name: arguments[name] for name in extra if name in arguments}
        create = client.messages.with_raw_response.create
        return await body_of(create(**arguments, extra_body=merged(ours, extra)))

    def _arguments(self, messages: Sequence[Message]) -> Json:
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
            "max_tokens": settings.max_tokens or DEFAULT_MAX_TOKENS + (budget or 0),
        }
        if system:
            arguments["system"] = system
        if budget:
            arguments["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif budget == 0:
            arguments["thinking"] = {"type": "disabled"}
        if effort := settings.renamed(reasoning_effort="effort"):
            arguments["output_config"] = effort
        return arguments

    def read(self, body: Json) -> Reply:
        reason = label(body.get("stop_reason"))
        blocks = body.get("content") or []
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        if not (text or reason):
            raise RequestError("HTTP 200, but no content in the response")
        status = _STATUS.get(reason or "", "answered")
        return Reply(text, status, reason, _usage(body.get("usage")), label(body.get("model")))

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        return math.ceil(width * height / 750)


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
