"""Anthropic's Messages API."""

import json
import math
import re
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any, ClassVar

from babaisai.errors import UserError, flag
from babaisai.models.chat import turns
from babaisai.models.messages import Attempt, Picture, Reply, ToolCall, Usage
from babaisai.models.providers.provider import Provider, state_of
from babaisai.models.providers.wire import Json, count, given, grow, joined, label, merged

# From Anthropic's table of models: the longest reply, by the first version that allows it.
_LONGEST_REPLY = {(4, 6): 128_000, (4, 5): 64_000, (3, 7): 32_000, (3, 0): 4_096}
_SAMPLING = ("temperature", "top_p", "top_k")
_MARK = {"cache_control": {"type": "ephemeral"}}
_GROWING = ("text", "thinking", "signature", "partial_json")
_PAUSES = ("server_timeout", "pause_turn")


class Anthropic(Provider):
    sdk = "anthropic"
    path = "/v1/messages"
    lacks: ClassVar = {"image_detail": "Use --tile-size."}
    extras: ClassVar = {"resumption": r"resumption|\bbeta\b", **Provider.extras}

    def check_settings(self) -> None:
        super().check_settings()
        settings = self.settings
        for name, value in given(temperature=settings.temperature, top_p=settings.top_p).items():
            if value != 1 and _version(self.model) >= (4, 7):
                raise UserError(
                    f"{self.name} takes no {flag(name)}: Anthropic's API refuses it for Claude "
                    "models after 4.6. Leave it out.",
                    name,
                )
        if (settings.thinking_budget or self.is_adaptive) and settings.temperature not in (None, 1):
            raise UserError(
                "Claude takes no --temperature while it thinks. Leave it out, or turn thinking off "
                "with --thinking-budget 0."
            )

    @property
    def is_adaptive(self) -> bool:
        """Claude 4.6 to 4.8 think only if told to. Later versions do so unasked."""
        settings = self.settings
        is_open = settings.thinking_budget is None and "thinking" not in (settings.extra_body or {})
        return is_open and bool(settings.reasoning_effort) and (4, 6) <= _version(self.model) < (5,)

    @property
    def longest_reply(self) -> int:
        """This API demands a limit, so a model that is not known gets one too."""
        settings, version = self.settings, _version(self.model)
        longest = next((n for first, n in _LONGEST_REPLY.items() if version >= first), 0)
        if not longest and (
            self.needs_room or settings.reasoning_effort in ("high", "xhigh", "max")
        ):
            longest = 64_000
        budget = settings.thinking_budget or 0
        return longest if longest > budget else 16_000 + budget

    def request_body(self, attempt: Attempt) -> Json:
        settings, budget = self.settings, self.settings.thinking_budget
        said: list[tuple[str, list[Json]]] = []
        # Thinking is bound to all that came before it, and is refused if that has changed.
        is_whole = not any(message.follows_gap for message in attempt.messages)
        for turn in turns(attempt.messages, 4):
            blocks = [_block(part) | (_MARK if marked else {}) for part, marked in turn.parts]
            if turn.state:
                blocks = [b for b in turn.state if is_whole or "thinking" not in b["type"]]
            if turn.call:
                blocks = [{"type": "tool_result", "tool_use_id": turn.call.id, "content": blocks}]
            said.append(("user" if turn.call else turn.role, blocks))
        if attempt.so_far and (blocks := json.loads(attempt.so_far.state or "[]")):
            said.append(("assistant", blocks))
        thinking: Json = {"type": "adaptive"} if self.is_adaptive else {}
        if budget is not None:
            thinking = given(type="enabled" if budget else "disabled", budget_tokens=budget or None)
        body = given(
            model=self.model,
            system=[block for role, blocks in said if role == "system" for block in blocks],
            messages=joined(said, "content"),
            tools=[
                {"name": it.name, "description": it.description, "input_schema": it.parameters}
                for it in attempt.tools
            ],
            max_tokens=self.max_tokens(attempt) or self.longest_reply,
            temperature=settings.temperature,
            top_p=settings.top_p,
            thinking=thinking,
            output_config=given(effort=settings.reasoning_effort),
        )
        return merged(body, settings.extra_body)

    def live_fields(self, attempt: Attempt) -> Json:
        """The API ends a request after an hour, but can leave a token with which to go on."""
        may_pause = self.prefix == "anthropic" and _version(self.model) >= (4, 6)
        if not (may_pause and self.offers("resumption")):
            return super().live_fields(attempt)
        token = attempt.so_far and attempt.so_far.continuation
        return super().live_fields(attempt) | {"resumption": given(type="enabled", token=token)}

    def send(self, request: Json, **_: str) -> AsyncGenerator[Json]:
        headers = headers_for(request)
        if headers and self.host.old_claude_version:
            request, headers = {"anthropic_version": self.host.old_claude_version} | request, {}
        if "resumption" in request:
            headers["anthropic-beta"] = "resumption-2026-10-08"
        return super().send(request, **headers)

    def add(self, body: Json, event: Json) -> int:
        kind, blocks = event.get("type"), body.setdefault("content", [])
        if kind == "content_block_delta":
            delta = {name: event["delta"].get(name) for name in _GROWING}
            return grow(blocks[-1], delta, *_GROWING)
        if kind == "content_block_start":
            blocks.append(event["content_block"])
        elif kind == "content_block_stop":
            if arguments := blocks[-1].pop("partial_json", None):
                blocks[-1]["input"] = json.loads(arguments)
            if event.get("incomplete"):
                blocks[-1]["incomplete"] = True
        elif kind in ("message_start", "message_delta"):
            news = event.get("message") or event["delta"]
            counts = news.pop("usage", None) or event.get("usage") or {}
            body["usage"] = body.get("usage", {}) | {k: v for k, v in counts.items() if v}
            grow(body, news | {"content": news.get("content") or None})
        return 0

    def read(self, body: Json) -> Reply:
        blocks, usage = body.get("content") or [], body.get("usage")
        resumption = (body.get("stop_details") or {}).get("resumption") or {}
        token = resumption.get("token") if body.get("stop_reason") in _PAUSES else None
        if token:  # the next response repeats the block that was cut
            blocks = [block for block in blocks if not block.get("incomplete")]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        is_signed = any(block.get("signature") or block.get("data") for block in blocks)
        reply = Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            finish_reason=label(body.get("stop_reason")),
            usage=_usage(usage),
            model_version=label(body.get("model")),
            reasoning="\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            tier=label((usage or {}).get("speed")),
            tool_calls=tuple(ToolCall(c["id"], c["name"], json.dumps(c["input"])) for c in calls),
        )
        kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        return replace(reply, state=state_of(kept, is_signed or calls or token), continuation=token)

    @staticmethod
    def shortest_cached(model: str) -> int:
        """It varies by model, so this is the most for a version."""
        return 4_096 if (4, 5) <= _version(model) < (5, 0) else 1_024

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        return math.ceil(width * height / 750)


def headers_for(body: Json) -> dict[str, str]:
    """Only the old version of the API has the fields for sampling."""
    return {"anthropic-version": "2023-06-01"} if body.keys() & _SAMPLING else {}


def _version(model: str) -> tuple[int, int]:
    """Of claude-opus-4-6, claude-3-7-sonnet or claude-sonnet-4-20250514; (0, 0) if unknown."""
    found = re.search(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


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
