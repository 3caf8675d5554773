"""OpenAI's Responses API. A reply is written in the background, so a broken stream can go on."""

import asyncio
import contextlib
import math
import re
import time
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import ClassVar
from urllib.parse import quote

from babaisai.models.chat import Turn
from babaisai.models.failures import SILENT, RequestError, failure
from babaisai.models.messages import Attempt, Picture, Reply, ToolCall
from babaisai.models.providers.openai import OpenAI, usage_of
from babaisai.models.providers.provider import Provider, state_of
from babaisai.models.providers.wire import ENDINGS, RAW, Json, events, given, grow, label, merged
from babaisai.models.settings import refuse_reserved

# These would replace the prompt, or put off the reply.
_RESERVED = ("input", "instructions", "previous_response_id", "conversation", "background")
_AT_WORK = ("queued", "in_progress")


class Responses(OpenAI):
    path = "/responses"
    extras: ClassVar = {
        "cache key": "prompt_cache_key",
        "cache marks": "prompt_cache_breakpoint",
        "summary": "summar",
        "all turns": r"reasoning\.context|all_turns",
        "reasoning": r"encrypted.content|\binclude\b",
        "no store": r"\bstore\b",  # then the response is deleted once it has been read
        "background": r"background|\bstore\b",
        **Provider.extras,
    }
    _open_streams = 0

    def check_settings(self) -> None:
        super().check_settings()
        refuse_reserved(self.settings.extra_body, _RESERVED)

    def request_body(self, attempt: Attempt) -> Json:
        settings, reasons = self.settings, not re.search(r"gpt-4|gpt-.*chat", self.model)
        hands_back = any(message.reply and message.reply.state for message in attempt.messages)
        body = given(
            model=self.model,
            input=[item for turn in self._turns(attempt) for item in self._items(turn)],
            tools=[{"type": "function", **vars(tool), "strict": False} for tool in attempt.tools],
            temperature=settings.temperature,
            top_p=settings.top_p,
            max_output_tokens=self.max_tokens(attempt),
            reasoning=given(
                effort=settings.reasoning_effort,
                summary="auto" if reasons and self.offers("summary") else None,
                context="all_turns" if hands_back and self.offers("all turns") else None,
            ),
            include=["reasoning.encrypted_content"] * (reasons and self.offers("reasoning")),
            prompt_cache_key=self._cache_key(attempt.messages),
        )
        return merged(body | {"store": False}, settings.extra_body)

    def live_fields(self, attempt: Attempt) -> Json:
        background = {"background": True} if self.offers("background") else {}
        return {"stream": True, **background} if self.offers("stream") else {}

    def _items(self, turn: Turn) -> list[Json]:
        if turn.state:
            return turn.state
        if turn.role == "assistant":  # whose blocks can have no cache mark
            return [{"role": turn.role, "content": "\n".join(str(part) for part, _ in turn.parts)}]
        content = self._content(turn.parts)
        if turn.call:
            return [{"type": "function_call_output", "call_id": turn.call.id, "output": content}]
        return [{"role": turn.role, "content": content}]

    def _block(self, part: str | Picture) -> Json:
        if isinstance(part, str):
            return {"type": "input_text", "text": part}
        detail = self.settings.image_detail or "auto"
        return {"type": "input_image", "image_url": part.url, "detail": detail}

    async def send(self, request: Json, **_: str) -> AsyncGenerator[Json]:
        """Reconnect for as long as the server is at work, which costs nothing more."""
        in_background = "background" in request
        must_delete = in_background and not (self.offers("no store") or request["store"])
        stream = super().send(request | {"store": True} if must_delete else request)
        path, number, has_ended, misses, heard = "", 0, False, 0, time.monotonic()
        self._open_streams += 1
        try:
            while not has_ended:
                error, since = RequestError("the stream ended early"), time.monotonic()
                try:
                    async with contextlib.aclosing(stream):
                        async for event in stream:
                            response = event.get("unstreamed") or event.get("response") or {}
                            if in_background and response.get("status") in _AT_WORK:
                                path = f"{self.path}/{quote(response['id'], safe='')}"
                                event.pop("unstreamed", None)  # and is asked for again
                            has_ended |= event.get("type") in ENDINGS or "unstreamed" in event
                            number, heard = event.get("sequence_number", number), time.monotonic()
                            yield event
                except Exception as raised:
                    error = failure(raised)
                if not (has_ended or path):
                    raise error
                if not has_ended:
                    misses = await self._wait_to_reconnect(error, misses, since, heard)
                    place = {"stream": "true", "starting_after": number}
                    stream = events(self.client.get(path, options={"params": place}, **RAW))
        finally:
            with contextlib.suppress(Exception):
                async with asyncio.timeout(3):
                    if path and not has_ended:  # or the server would write, and bill, the rest
                        await self.client.post(f"{path}/cancel", cast_to=object)
                    if path and must_delete:
                        await self.client.delete(path, cast_to=object)
            self._open_streams -= 1

    async def _wait_to_reconnect(
        self, error: RequestError, misses: int, since: float, heard: float
    ) -> int:
        """Returns the misses in a row. A connection that lasted was only cut for being quiet."""
        was_alive = heard > since or (error.billed and time.monotonic() > since + 1)
        misses = 0 if was_alive else misses + 1
        if since > heard + (self.policy.timeout or math.inf):  # so even a new one brought nothing
            raise RequestError(SILENT, "timeout")
        if misses > self.policy.retries or not (error.is_temporary or error.kind == "timeout"):
            raise RequestError(f"the stream broke, and cannot go on: {error.cause}")
        await asyncio.sleep((error.retry_after or 0) + self.policy.pause(misses + 1))
        return misses

    async def close(self) -> None:
        while self._open_streams:  # which are being cancelled
            await asyncio.sleep(0.01)
        await super().close()

    def add(self, body: Json, event: Json) -> int:
        kind = event.get("type", "")
        if kind == "error":
            body.setdefault("error", event)
        grow(body, event.get("response"))
        if kind == "response.output_text.delta":
            return grow(body, {"draft": event["delta"]}, "draft")
        return len(event["delta"]) if isinstance(event.get("delta"), str) else 0

    def read(self, body: Json) -> Reply:
        items = body.get("output") or []
        said = [item for item in items if item["type"] == "message"]
        parts = [part for item in said for part in item["content"]]
        thoughts = [item for item in items if item["type"] == "reasoning"]
        notes = [part for it in thoughts for part in it.get("content") or it.get("summary") or []]
        calls = [item for item in items if item["type"] == "function_call"]
        # The server keeps nothing, so reasoning is of use to it only in its encrypted form.
        kept = [it for it in items if it not in thoughts or it.get("encrypted_content")]
        status = body.get("status")
        reason = (body.get("incomplete_details") or {}).get("reason") or status
        reply = Reply(
            "".join(part.get("text") or "" for part in parts) or body.get("draft", ""),
            finish_reason=None if status in _AT_WORK else label(reason),
            usage=usage_of(body.get("usage"), "input", "output"),
            model_version=label(body.get("model")),
            reasoning="\n\n".join(part["text"] for part in notes),
            tier=label(body.get("service_tier")),
            state=state_of(kept, len(kept) > len(said)),
            tool_calls=tuple(ToolCall(it["call_id"], it["name"], it["arguments"]) for it in calls),
        )
        refusal = "".join(part.get("refusal") or "" for part in parts)
        return replace(reply, text=reply.text or refusal, status="refused") if refusal else reply
