"""MCP middleware that runs calls in order, where the SDK would let a thread for each one race."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

_MOST_CLIENTS = 1_000
_MOST_OVERTAKEN = 100  # requests; a larger gap means that a client does not count them one by one
_PATIENCE = 0.5  # seconds


class OneAtATime:
    """The calls on each game, which `game_of` finds in their arguments, run as they arrived."""

    def __init__(self, game_of: Callable[[Any], str]) -> None:
        self._game_of = game_of
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def __call__(self, ctx: Any, call_next: Any) -> Any:
        if ctx.method != "tools/call":
            return await call_next(ctx)
        game = self._game_of((ctx.params or {}).get("arguments"))
        async with self._queues.setdefault(game, asyncio.Lock()):  # first come, first served
            return await call_next(ctx)


class AsNumbered:
    """Over HTTP, each call of a burst has a connection of its own, and one may overtake another.

    Clients count their requests, so one that is early waits a moment for those before it.
    """

    def __init__(self) -> None:
        self._expected: deque[int] = deque(maxlen=_MOST_CLIENTS)  # the next id of each client
        self._early: WeakValueDictionary[int, asyncio.Event] = WeakValueDictionary()

    async def __call__(self, ctx: Any, call_next: Any) -> Any:
        # To check a call, the SDK may first list the tools for itself, under that call's id.
        is_clients = ctx.request.headers.get("mcp-method", ctx.method) == ctx.method
        if is_clients and isinstance(number := ctx.request_id, int):
            gaps = [number - each for each in self._expected if each <= number]
            if 0 < min(gaps, default=0) <= _MOST_OVERTAKEN:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PATIENCE):
                        await self._early.setdefault(number, asyncio.Event()).wait()
            with suppress(ValueError):
                self._expected.remove(number)
            self._expected.append(number + 1)
            if turn := self._early.pop(number + 1, None):
                turn.set()
        return await call_next(ctx)
