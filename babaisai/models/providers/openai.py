"""OpenAI's Chat Completions API, and the many servers that speak it."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from babaisai.models.chat import Part, Turn, turns
from babaisai.models.failures import status_of
from babaisai.models.messages import Attempt, Message, Picture, Reply, ToolCall, Usage
from babaisai.models.providers.provider import Provider, state_of
from babaisai.models.providers.wire import Json, count, given, grow, label

_REASONING = ("reasoning_details", "reasoning_content", "reasoning")  # servers differ
_UNKNOWN = (
    r"(?:unsupported|unknown|unrecogni[sz]ed|unexpected|extra) (?:param|field|input|key|arg|req)"
)
_NOT_AN_END = re.compile(r"error|fail|malformed|other|unspecified|abort|timeout|continuation", re.I)


class OpenAI(Provider):
    sdk = "openai"
    path = "/chat/completions"
    lacks: ClassVar = {"thinking_budget": "Use --reasoning-effort, or --extra-body."}
    extras: ClassVar = {
        "cache key": "prompt_cache_key",
        "cache marks": "prompt_cache_breakpoint",
        # A value that is out of range is the user's to mend, under either name.
        "old limit": rf"(?=.*max_tokens).*(?:{_UNKNOWN}|use .?max_completion_tokens)",
        "usage": "stream_options|include_usage",
        "reasoning": r"reasoning_(content|details)|messages.*\breasoning\b",
        **Provider.extras,
    }

    def request_body(self, attempt: Attempt) -> Json:
        # OpenAI's newer models refuse the limit's old name; other servers may ignore the new one.
        is_theirs = not self.host.endpoint or re.match(r"gpt-\d|o\d", self.model)
        is_old = self.prefix != "azure" and not is_theirs and self.offers("old limit")
        limit = {"max_tokens" if is_old else "max_completion_tokens": self.max_tokens(attempt)}
        messages = list(map(self._message, self._turns(attempt)))
        if so_far := attempt.so_far:  # as OpenRouter continues Gemini
            reasoning = json.loads(so_far.continuation or "{}")
            messages.append({"role": "assistant", "content": so_far.text, **reasoning})
        return given(
            model=self.model,
            messages=messages,
            tools=[{"type": "function", "function": vars(tool)} for tool in attempt.tools],
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
            reasoning_effort=self.settings.reasoning_effort,
            prompt_cache_key=self._cache_key(attempt.messages),
            **limit,
        ) | (self.settings.extra_body or {})

    def live_fields(self, attempt: Attempt) -> Json:
        usage = {"stream_options": {"include_usage": True}} if self.offers("usage") else {}
        return {"stream": True, **usage} if self.offers("stream") else {}

    def _turns(self, attempt: Attempt) -> list[Turn]:
        has_marks = re.match(r"gpt-(5\.[6-9]|[6-9])(?!\d)", self.model)
        # The API places a fourth itself.
        return turns(attempt.messages, 3 if has_marks and self.offers("cache marks") else 0)

    def _cache_key(self, messages: Sequence[Message]) -> str | None:
        """The same for requests that start alike, which then reach the machine with their cache."""
        end = next((index + 1 for index, message in enumerate(messages) if message.cache), 0)
        parts = (part for message in messages[:end] for part in message.parts)
        text = "\0".join(part if isinstance(part, str) else part.digest for part in parts)
        key = hashlib.sha256(text.encode()).hexdigest()[:32]
        return key if end and self.offers("cache key") else None

    def _message(self, turn: Turn) -> Json:
        state = turn.state or {}
        if not self.offers("reasoning"):
            state = given(tool_calls=state.get("tool_calls"))
        answers = {"tool_call_id": turn.call.id} if turn.call else {}
        return {"role": turn.role, "content": self._content(turn.parts), **state, **answers}

    def _content(self, parts: list[Part]) -> str | list[Json]:
        if not parts or (len(parts) == 1 and isinstance(parts[0][0], str) and not parts[0][1]):
            return str(parts[0][0]) if parts else ""  # the form that every server takes
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        return [self._block(part) | (mark if marked else {}) for part, marked in parts]

    def _block(self, part: str | Picture) -> Json:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        image = given(url=part.url, detail=self.settings.image_detail)
        return {"type": "image_url", "image_url": image}

    def add(self, body: Json, event: Json) -> int:
        choice = body.setdefault("choices", [{"message": {}}])[0]
        news, message = (event.pop("choices", None) or [{}])[0], choice["message"]
        delta, whole = news.pop("delta", None) or {}, news.pop("message", None)
        grow(body, event)
        grow(choice, {name: value or None for name, value in news.items()})
        for name in ("reasoning_details", "tool_calls"):
            for piece in delta.pop(name, None) or ():
                _add_piece(message.setdefault(name, []), piece)
        if isinstance(delta.get("content"), list):
            delta |= {"content": _text(delta["content"]), "thinking": _reasoning(delta)}
        if whole and not message:
            message |= whole
        return grow(message, delta, "content", "refusal", "thinking", *_REASONING)

    def read(self, body: Json) -> Reply:
        choice = (body.get("choices") or [{}])[0]
        message = choice.get("message") or {}
        calls = [given(**call | {"index": None}) for call in message.get("tool_calls") or []]
        state = {name: message[name] for name in _REASONING if message.get(name)}
        state = dict(list(state.items())[:1]) | given(tool_calls=calls)
        reason, native = (label(choice.get(n)) for n in ("finish_reason", "native_finish_reason"))
        # OpenRouter passes some failures on as `stop`, and gives the true reason beside that.
        if native and (_NOT_AN_END.search(native) or status_of(native) in ("truncated", "refused")):
            reason = native
        reply = Reply(
            _text(message.get("content")),
            finish_reason="error" if choice.get("error") else reason,
            usage=usage_of(body.get("usage"), "prompt", "completion"),
            model_version=label(body.get("model")),
            reasoning=_reasoning(message),
            tier=label(body.get("service_tier")),
            state=state_of(state, state),
            tool_calls=tuple(
                ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
                for call in calls
            ),
        )
        if message.get("refusal"):
            return replace(reply, text=reply.text or message["refusal"], status="refused")
        if reason == "CONTINUATION" and "reasoning.encrypted" in (reply.state or ""):
            return replace(reply, continuation=reply.state)
        return reply

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        if model.startswith(("gpt-4o", "gpt-4.1", "o1", "o3")):
            scale = min(1, 2048 / max(width, height), 768 / min(width, height))
            tiles = math.ceil(width * scale / 512) * math.ceil(height * scale / 512)
            return 2833 + 5667 * tiles if model.startswith("gpt-4o-mini") else 85 + 170 * tiles
        return round(1.2 * math.ceil(width / 32) * math.ceil(height / 32))


def _add_piece(items: list[Json], piece: Json) -> None:
    """A tool call or a detail of reasoning comes in pieces, which name it by its index."""
    last = items[-1] if items else {}
    is_new = any(piece.get(name) not in (None, last.get(name)) for name in ("index", "type", "id"))
    if is_new or not items or "data" in piece:
        items.append(last := {})
    if function := piece.pop("function", None):
        grow(last.setdefault("function", {"arguments": ""}), function, "arguments")
    grow(last, piece, "text", "summary")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _reasoning(message: Json) -> str | None:
    """Servers differ in where they put it, and some give it in two places."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    details = [each for each in message.get("reasoning_details") or [] if isinstance(each, dict)]
    places = (
        *map(message.get, ("reasoning", "reasoning_content", "thinking")),
        "".join(_text(part.get("thinking")) for part in parts),
        "".join(str(detail.get("text") or detail.get("summary") or "") for detail in details),
    )
    return next((text for text in places if text and isinstance(text, str)), None)


def usage_of(usage: Any, prompt: str, completion: str) -> Usage | None:
    """Given an API's names for the two."""
    sent = count(usage, f"{prompt}_tokens")
    if not sent:  # no request is free, so this server does not count
        return None
    details = usage.get(f"{prompt}_tokens_details")
    return Usage(
        input=sent,
        # Some servers count reasoning only in the total.
        output=max(count(usage, f"{completion}_tokens"), count(usage, "total_tokens") - sent),
        cached=count(details, "cached_tokens"),
        cache_write=count(details, "cache_write_tokens"),
        reasoning=count(usage.get(f"{completion}_tokens_details"), "reasoning_tokens"),
    )
