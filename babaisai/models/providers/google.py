"""Google's Gemini API, on google-genai. It caches shared prefixes with no mark from us."""

import json
import math
import re
from collections.abc import AsyncGenerator
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar

from babaisai.models.chat import turns
from babaisai.models.messages import Attempt, Picture, Reply, ToolCall, Usage
from babaisai.models.providers.hosts import HOLD, HeldError
from babaisai.models.providers.provider import Provider, state_of
from babaisai.models.providers.wire import Json, count, events, given, grow, joined, label, merged


class Google(Provider):
    sdk = "google"
    extras: ClassVar = {"thoughts": r"include_?thoughts|thinking", "stream": r"\bstream"}

    def request_body(self, attempt: Attempt) -> Json:
        settings = self.settings
        said: list[tuple[str, list[Json]]] = []
        for turn in turns(attempt.messages):
            parts = turn.state or [_part(part) for part, _ in turn.parts]
            if turn.call:
                output = "\n".join(part["text"] for part in parts)
                result = given(id=turn.call.id or None, name=turn.call.name)
                parts = [{"functionResponse": result | {"response": {"output": output}}}]
            said.append(({"assistant": "model", "tool": "user"}.get(turn.role, turn.role), parts))
        functions = [
            {"name": it.name, "description": it.description, "parametersJsonSchema": it.parameters}
            for it in attempt.tools
        ]
        system = [part for role, parts in said if role == "system" for part in parts]
        effort, detail = settings.reasoning_effort, settings.image_detail
        body = given(
            systemInstruction=given(parts=system),
            contents=joined(said, "parts"),
            tools=functions and [{"functionDeclarations": functions}],
            continuationToken=attempt.so_far and attempt.so_far.continuation,
        )
        body["generationConfig"] = given(
            temperature=settings.temperature,
            topP=settings.top_p,
            maxOutputTokens=self.max_tokens(attempt),  # for all hops together
            mediaResolution=detail and f"MEDIA_RESOLUTION_{detail.upper()}",
            thinkingConfig=given(
                thinkingBudget=settings.thinking_budget, thinkingLevel=effort and effort.upper()
            ),
        )
        return merged(body, settings.extra_body)

    def live_fields(self, attempt: Attempt) -> Json:
        """Without summaries of its thoughts, a stream is silent for as long as the model thinks."""
        thinks = re.search(r"gemini-(?!1|2\.0)", self.model) and self.settings.thinking_budget != 0
        fields = {"generationConfig": {"thinkingConfig": {"includeThoughts": True}}}
        return fields if thinks and self.offers("thoughts") else {}

    def send(self, request: Json, **_: str) -> AsyncGenerator[Json]:
        return events(self._post(request))

    async def _post(self, request: Json) -> Any:
        """We read the response ourselves, as the SDK fails on a gateway's keep-alive comments."""
        options = {"http_options": {"extra_body": request, "headers": {HOLD: "yes"}}}
        config = options | {"automatic_function_calling": {"disable": True}}
        models, call = self.client.aio.models, {"model": self.model, "contents": "?"}
        try:
            if self.offers("stream"):
                await anext(await models.generate_content_stream(**call, config=config))
            await models.generate_content(**call, config=config)
        except HeldError as held:
            return await self.host.http.send(held.args[0], stream=True)

    def add(self, body: Json, event: Json) -> int:
        candidate = body.setdefault("candidates", [{"content": {"parts": []}}])[0]
        news, parts = (event.pop("candidates", None) or [{}])[0], candidate["content"]["parts"]
        grow(body.setdefault("usageMetadata", {}), event.pop("usageMetadata", None))
        grow(body, event)
        added = 0
        for part in (news.pop("content", None) or {}).get("parts") or ():
            is_plain = parts and {*part, *parts[-1]} <= {"text", "thought"}
            if not (is_plain and part.get("thought") == parts[-1].get("thought")):
                parts.append({})
            added += grow(parts[-1], part, "text")
        grow(candidate, news)
        if news.get("continuationToken"):  # which covers all that has come, should the stream break
            body["checkpoint"] = deepcopy(body | {"checkpoint": None})
        return added

    def read(self, body: Json) -> Reply:
        candidate, usage = (body.get("candidates") or [{}])[0], body.get("usageMetadata")
        if body.get("checkpoint") and not candidate.get("finishReason"):
            return self.read(body["checkpoint"])
        parts = (candidate.get("content") or {}).get("parts") or []
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        kept = [part for part in parts if "thoughtSignature" in part or not part.get("thought")]
        reply = Reply(
            "".join(part.get("text") or "" for part in parts if not part.get("thought")),
            finish_reason=label(candidate.get("finishReason")),
            usage=_usage(usage),
            model_version=label(body.get("modelVersion")),
            reasoning="".join(part.get("text") or "" for part in parts if part.get("thought")),
            tier=label((usage or {}).get("serviceTier")),
            tool_calls=tuple(
                ToolCall(call.get("id", ""), call["name"], json.dumps(call.get("args", {})))
                for call in calls
            ),
        )
        if blocked := (body.get("promptFeedback") or {}).get("blockReason"):
            return replace(reply, status="refused", finish_reason=label(blocked))
        goes_on = reply.finish_reason in ("CONTINUATION", None)
        token = candidate.get("continuationToken") if goes_on else None
        is_signed = any("thoughtSignature" in part for part in parts)
        return replace(reply, continuation=token, state=state_of(kept, is_signed or calls or token))

    @staticmethod
    def shortest_cached(model: str) -> int:
        return 2_048 if model.startswith("gemini-2") else 4_096

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        if not model.startswith(("gemini-1", "gemini-2")):
            return 1120
        if max(width, height) <= 384:
            return 258
        side = min(max(min(width, height) / 1.5, 256), 768)
        return 258 * math.ceil(width / side) * math.ceil(height / side)


def _part(part: str | Picture) -> Json:
    if isinstance(part, str):
        return {"text": part}
    return {"inlineData": {"mimeType": "image/png", "data": part.base64}}


def _usage(usage: Any) -> Usage | None:
    sent, thoughts = count(usage, "promptTokenCount"), count(usage, "thoughtsTokenCount")
    if not sent:
        return None
    output = count(usage, "candidatesTokenCount") + thoughts
    return Usage(sent, output, count(usage, "cachedContentTokenCount"), reasoning=thoughts)
