"""JSON as servers really send it. An SDK's own types would hide what a faulty one did."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from babaisai.models.failures import RequestError

Json = dict[str, Any]
MALFORMED = (ValueError, RecursionError, AttributeError, LookupError, TypeError)


async def events(
    call: Callable[..., Awaitable[Any]], path: str, **arguments: Any
) -> AsyncGenerator[Json]:
    """Those of an SDK's `post` or `get`. A server that does not stream gives one: `unstreamed`."""
    import httpx2

    response = await call(path, cast_to=httpx2.Response, stream=True, **arguments)
    async with aclosing(response):
        if "event-stream" not in response.headers.get("content-type", ""):
            yield {"unstreamed": parse(await response.aread())}
            return
        async for event in httpx2.EventSource(response, max_event_size=None):
            if event.data.strip() not in ("", "[DONE]"):
                yield parse(event.data)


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


def given(**fields: Any) -> Json:
    """Those that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
