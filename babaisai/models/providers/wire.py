"""JSON as servers really send it. An SDK's own types would hide what a faulty one did."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing, suppress
from itertools import groupby
from typing import Any

import httpx2

from babaisai.models.failures import RequestError

Json = dict[str, Any]
MALFORMED = (ValueError, RecursionError, AttributeError, LookupError, TypeError)
RAW: Json = {"cast_to": httpx2.Response, "stream": True}  # for an SDK's `post` and `get`
ENDINGS = ("message_stop", "response.completed", "response.incomplete", "response.failed", "error")


async def events(call: Awaitable[Any]) -> AsyncGenerator[Json]:
    """Those of a response. A server that does not stream gives one, `unstreamed`."""
    result = await call  # openai 2 wraps the response in a stream of its own
    async with aclosing(getattr(result, "response", result)) as response:
        if "event-stream" not in response.headers.get("content-type", "") or response.is_error:
            content = await response.aread()
            response.raise_for_status()
            if not content.startswith((b"data:", b"event:", b":")):
                yield {"unstreamed": parse(content)}
                return
            response.headers["content-type"] = "text/event-stream"
        source = aiter(httpx2.EventSource(response, max_event_size=None))
        async for sent in source:
            if sent.data == "[DONE]":
                break
            if sent.data.strip():
                yield (event := parse(sent.data))
                if event.get("type") in ENDINGS:
                    break
        with suppress(TimeoutError, httpx2.HTTPError):  # a connection is used again once drained
            async with asyncio.timeout(1):
                async for _ in source:
                    pass


def parse(content: str | bytes) -> Json:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RequestError("HTTP 200, but a web page or broken JSON. Check the address.")
    return body


def grow(fields: Json, delta: Any, *texts: str) -> int:
    """The named texts lengthen, and other fields are replaced. Returns the characters added."""
    added = 0
    for name, value in (delta or {}).items():
        if name in texts and isinstance(value, str):
            text = fields.pop(name, None) or ""
            text += value  # in place, as nothing else refers to it, so the time stays linear
            fields[name] = text
            added += len(value)
        elif value is not None:
            fields[name] = value
    return added


def count(fields: Any, name: str) -> int:
    """A token count, which servers also leave out or send as null."""
    value = fields.get(name) if isinstance(fields, dict) else None
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else 0


def label(value: object) -> str | None:
    return None if value is None else str(value)[:200]


def merged(body: Json, extra: Json | None) -> Json:
    """The body with further fields, nested ones added to its own."""
    result = dict(body)
    for name, value in (extra or {}).items():
        both = isinstance(value, dict) and isinstance(body.get(name), dict)
        result[name] = merged(body[name], value) if both else value
    return result


def joined(turns: list[tuple[str, list[Json]]], field: str) -> list[Json]:
    """Roles with their blocks, as a conversation in which the roles alternate."""
    spoken = groupby((turn for turn in turns if turn[0] != "system"), lambda turn: turn[0])
    return [{"role": role, field: [b for _, each in own for b in each]} for role, own in spoken]


def given(**fields: Any) -> Json:
    """Those that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
