"""OpenAI's Chat Completions API, and the many servers that speak it."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from babaisai.models.failures import RequestError, finished
from babaisai.models.messages import Message, Picture, Reply, Usage
from babaisai.models.providers.provider import Json, Part, Provider, body_of, count, label, turns

_UNKNOWN_FIELD = re.compile(
    r"(?:unsupported|unknown|unrecogni[sz]ed|unexpected|extra) (?:param|field|input|key|arg|req)"
    r"|use .?max_completion_tokens",
    re.IGNORECASE,
)
_MAX_BREAKPOINTS = 3  # the API places a fourth itself


class OpenAI(Provider):
    prefix = "openai"
    home = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)
    url_variable = "OPENAI_BASE_URL"
    lacks: ClassVar = {"thinking_budget": "Use --reasoning-effort, or --extra-body."}

    # Fields of our own choosing that this server has rejected by name. None changes a reply.
    _rejected: frozenset[str] = frozenset()

    @staticmethod
    def trim(address: str) -> str:
        return address.removesuffix("/chat/completions")

    def http_client(self, **options: Any) -> Any:
        from openai import DefaultAsyncHttpxClient

        return DefaultAsyncHttpxClient(**options)

    def connect(self, key: str, address: str, http: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(
            api_key=key, base_url=address, http_client=http, max_retries=0, timeout=http.timeout
        )

    async def send(self, client: Any, messages: Sequence[Message]) -> Json:
        create = client.chat.completions.with_raw_response.create
        while True:
            optional = self._optional_fields() - self._rejected
            arguments = self._arguments(messages, optional)
            try:
                return await body_of(create(**arguments, extra_body=self.settings.extra_body))
            except RequestError as error:
                named = {name for name in optional if name in error.cause}
                # A value that is out of range is the user's to mend, under any name.
                if "max_tokens" in named and not _UNKNOWN_FIELD.search(error.cause):
                    raise
                if error.kind != "setting" or not named:
                    raise
                self._rejected |= named

    def request_body(self, messages: Sequence[Message]) -> Json:
        return self._arguments(messages, self._optional_fields()) | (self.settings.extra_body or {})

    def _optional_fields(self) -> set[str]:
        fields = {"prompt_cache_key"}
        if _gpt_version(self.model) >= (5, 6):
            fields.add("prompt_cache_breakpoint")
        if self.endpoint and not re.match(r"gpt-\d|o\d", self.model):
            # OpenAI's newer models refuse the old name; other servers may ignore the new one.
            fields.add("max_tokens")
        return fields

    def _arguments(self, messages: Sequence[Message], optional: set[str]) -> Json:
        ends = [index for index, message in enumerate(messages) if message.cache]
        marks = _MAX_BREAKPOINTS if "prompt_cache_breakpoint" in optional else 0
        arguments = {
            "model": self.model,
            "messages": [
                {"role": role, "content": self._content(parts)}
                for role, parts in turns(messages, marks)
            ],
            **self.settings.renamed(
                temperature="temperature",
                top_p="top_p",
                max_tokens="max_tokens" if "max_tokens" in optional else "max_completion_tokens",
                reasoning_effort="reasoning_effort",
            ),
        }
        if ends and "prompt_cache_key" in optional:
            arguments["prompt_cache_key"] = cache_key(messages[: ends[0] + 1])
        return arguments

    def _content(self, parts: list[Part]) -> str | list[Json]:
        if len(parts) == 1 and isinstance(parts[0][0], str) and not parts[0][1]:
            return parts[0][0]  # the form that every server takes
        detail = self.settings.renamed(image_detail="detail")
        content: list[Json] = []
        for part, marked in parts:
            if isinstance(part, str):
                content.append({"type": "text", "text": part})
            else:
                image = {"url": f"data:image/png;base64,{part.base64}", **detail}
                content.append({"type": "image_url", "image_url": image})
            if marked:
                content[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return content

    def read(self, body: Json) -> Reply:
        choice = (body.get("choices") or [{}])[0]
        message = choice.get("message") or {}
        reply = Reply(
            _text(message.get("content")),
            finish_reason="error" if choice.get("error") else label(choice.get("finish_reason")),
            usage=_usage(body.get("usage")),
            model_version=label(body.get("model")),
            reasoning=_reasoning(message),
            tier=label(body.get("service_tier")),
        )
        if message.get("refusal"):
            return replace(reply, text=reply.text or message["refusal"], status="refused")
        return finished(reply)

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        if model.startswith(("gpt-4o", "gpt-4.1", "o1", "o3")):
            scale = min(1, 2048 / max(width, height), 768 / min(width, height))
            tiles = math.ceil(width * scale / 512) * math.ceil(height * scale / 512)
            return 2833 + 5667 * tiles if model.startswith("gpt-4o-mini") else 85 + 170 * tiles
        return round(1.2 * math.ceil(width / 32) * math.ceil(height / 32))


def _gpt_version(model: str) -> tuple[int, int]:
    found = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def cache_key(prefix: Sequence[Message]) -> str:
    """The same for requests that start alike, so that they reach the machine with their cache."""
    parts = [
        part.digest if isinstance(part, Picture) else part
        for message in prefix
        for part in message.parts
    ]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _reasoning(message: Json) -> str | None:
    """Servers differ in where they put it, and some give it in two places."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    details = [each for each in message.get("reasoning_details") or [] if isinstance(each, dict)]
    places = (
        message.get("reasoning"),
        message.get("reasoning_content"),
        "".join(_text(part.get("thinking")) for part in parts),
        "".join(str(detail.get("text") or detail.get("summary") or "") for detail in details),
    )
    return next((text for text in places if text and isinstance(text, str)), None)


def _usage(usage: Any) -> Usage | None:
    sent = count(usage, "prompt_tokens")
    if not sent:  # no request is free, so this server does not count
        return None
    details = usage.get("prompt_tokens_details")
    return Usage(
        input=sent,
        # Some servers count reasoning only in the total.
        output=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - sent),
        cached=count(details, "cached_tokens"),
        cache_write=count(details, "cache_write_tokens"),
        reasoning=count(usage.get("completion_tokens_details"), "reasoning_tokens"),
    )
