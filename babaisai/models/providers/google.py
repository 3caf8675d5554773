"""Google's Gemini API, on google-genai. It caches shared prefixes with no mark from us."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from babaisai.models.failures import finished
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


class Google(Provider):
    prefix = "google"
    home = "https://generativelanguage.googleapis.com"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    url_variable = "GOOGLE_GEMINI_BASE_URL"

    @staticmethod
    def trim(address: str) -> str:
        return address.removesuffix("/v1beta").removesuffix("/v1")

    def connect(self, key: str, address: str, http: Any) -> Any:
        from google import genai

        # Left to choose, the SDK turns to aiohttp where that is installed, and retries unasked.
        options = genai.types.HttpOptions(base_url=address, httpx_async_client=http)
        if self._url.path.rstrip("/").endswith("/v1beta"):
            options.api_version = "v1beta"
        return genai.Client(vertexai=False, api_key=key, http_options=options)

    async def go_on(self, messages: Sequence[Message], continuation: str) -> Reply:
        return self.reply_in(await self.send(self.client, messages, continuation))

    async def send(self, client: Any, messages: Sequence[Message], continuation: str = "") -> Json:
        from google.genai import types

        body = self.request_body(messages)
        contents = list(map(types.Content.model_validate, body["contents"]))
        config = types.GenerateContentConfig(
            **self._sampling(),
            system_instruction=body.get("systemInstruction"),
            http_options=types.HttpOptions(extra_body=self._extra_body(continuation)),
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            should_return_http_response=True,
        )
        try:
            response = await client.aio.models.generate_content(
                model=self.model, contents=contents, config=config
            )
        except Exception as error:
            raise failure(error) from None
        return parse(response.sdk_http_response.body or "")

    def request_body(self, messages: Sequence[Message]) -> Json:
        def part_of(part: str | Picture) -> Json:
            if isinstance(part, str):
                return {"text": part}
            return {"inlineData": {"mimeType": "image/png", "data": part.base64}}

        body: Json = {"contents": [], "generationConfig": self._sampling()}
        for role, marked_parts in turns(messages):
            parts = [part_of(part) for part, _ in marked_parts]
            if role == "system":
                body.setdefault("systemInstruction", {"parts": []})["parts"] += parts
            else:
                speaker = "user" if role == "user" else "model"
                body["contents"].append({"role": speaker, "parts": parts})
        return merged(body, self._extra_body(""))

    def _sampling(self) -> Json:
        settings = self.settings
        config = settings.renamed(
            temperature="temperature", top_p="topP", max_tokens="maxOutputTokens"
        )
        if settings.image_detail:
            config["mediaResolution"] = f"MEDIA_RESOLUTION_{settings.image_detail.upper()}"
        return config

    def _extra_body(self, continuation: str) -> Json:
        """Thinking goes here, under the API's names: the SDK would send them in snake case."""
        thinking = self.settings.renamed(thinking_budget="thinkingBudget")
        if effort := self.settings.reasoning_effort:
            thinking["thinkingLevel"] = effort.upper()
        ours: Json = {"generationConfig": {"thinkingConfig": thinking}} if thinking else {}
        if continuation:
            ours["continuationToken"] = continuation
        return merged(ours, self.settings.extra_body)

    def read(self, body: Json) -> Reply:
        candidate, usage = (body.get("candidates") or [{}])[0], body.get("usageMetadata")
        parts = (candidate.get("content") or {}).get("parts") or []
        reply = Reply(
            "".join(part.get("text") or "" for part in parts if not part.get("thought")),
            finish_reason=label(candidate.get("finishReason")),
            usage=_usage(usage),
            model_version=label(body.get("modelVersion")),
            reasoning="".join(part.get("text") or "" for part in parts if part.get("thought")),
            tier=label((usage or {}).get("serviceTier")),
        )
        if blocked := (body.get("promptFeedback") or {}).get("blockReason"):
            return replace(reply, status="refused", finish_reason=label(blocked))
        token = candidate.get("continuationToken")
        if token and reply.finish_reason in ("CONTINUATION", None):
            return replace(reply, status="truncated", continuation=str(token))
        return finished(reply)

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


def _usage(usage: Any) -> Usage | None:
    sent, thoughts = count(usage, "promptTokenCount"), count(usage, "thoughtsTokenCount")
    if not sent:
        return None
    output = count(usage, "candidatesTokenCount") + thoughts
    return Usage(sent, output, count(usage, "cachedContentTokenCount"), reasoning=thoughts)
