"""Send each request at once, many at a time, and deliver each reply the moment it lands."""

import asyncio
import contextlib
import math
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from anyio.from_thread import start_blocking_portal

from babaisai.models import Caller, Model, Policy, Provider
from babaisai.transports.progress import Display
from babaisai.transports.transport import Deliver, Request, Source, Transport

# Seconds for which Ctrl-C waits for the replies that are on their way, and so paid for.
GRACE = 5
GRACE_ATTENDED = 120
_LONGEST_WAIT = 0.25  # on Windows, Ctrl-C cannot break a wait

InFlight = set[Future[BaseException | None]]


class Live(Transport):
    """Requests run in an event loop on another thread, which also works inside a notebook's loop.

    So whatever this thread is busy with, such as drawing levels, a reply is stored when it lands.
    """

    concurrency: int

    def __init__(
        self, model: Model, policy: Policy, concurrency: int, display: Display, free: bool = False
    ) -> None:
        self.name, self.concurrency, self.free = model.name, concurrency, free
        self.model, self._policy, self._display = model, policy, display

    def identity(self) -> dict[str, Any]:
        if not isinstance(self.model, Provider):
            return super().identity()
        parameters = self.model.settings.given()
        return {"model": self.name, "endpoint": self.model.endpoint, "parameters": parameters}

    def run(self, pending: Source, deliver: Deliver) -> None:
        display = self._display
        caller = Caller(
            self.model, self._policy, display.retrying, display.crashed, self.has_answered
        )

        async def ask(request: Request) -> BaseException | None:
            try:
                deliver(request.id, await caller.ask(request.messages, request.meter))
            except (Exception, KeyboardInterrupt, SystemExit) as error:
                return error  # raised here, a user's model's exit would end the other requests
            return None

        in_flight: InFlight = set()
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(caller):
            loop = portal.call(asyncio.get_running_loop)
            try:
                while True:
                    _collect(in_flight)
                    has_room = len(in_flight) < self.concurrency
                    if has_room and (request := next(pending(), None)):
                        in_flight.add(asyncio.run_coroutine_threadsafe(ask(request), loop))
                        # Let it start. In a burst, none would leave until all were prepared.
                        portal.call(asyncio.sleep, 0)
                    elif in_flight:
                        wait(in_flight, _LONGEST_WAIT, FIRST_COMPLETED)
                    else:
                        return
            except BaseException as cause:
                loop.call_soon_threadsafe(caller.stop)
                grace = caller.timeout or math.inf
                if not isinstance(cause, Exception):
                    grace = GRACE_ATTENDED if display.attended else GRACE
                self._wait_for_replies(in_flight, 0 if self.free else grace)
                raise

    def _wait_for_replies(self, in_flight: InFlight, grace: float) -> None:
        deadline = time.monotonic() + grace
        with contextlib.suppress(KeyboardInterrupt):
            # Those that were only waiting for their turn end at once.
            if grace and (left := wait(in_flight, _LONGEST_WAIT).not_done):
                self._display.say(
                    f"Stopping. Waiting up to {grace:,.0f} s for the replies that are on their way "
                    f"({len(left)}). Press Ctrl-C to give them up."
                )
                while left and time.monotonic() < deadline:
                    left = wait(left, _LONGEST_WAIT).not_done
        given_up = sum(request.cancel() for request in in_flight)
        if given_up and not self.free:
            self._display.say(
                f"{self.name}: gave up on the replies that were still on their way ({given_up}). "
                "They may be billed, so they count in the run's cost, and will be asked for again."
            )


def _collect(in_flight: InFlight) -> None:
    """Take out the requests that have ended, and raise what would stop the run."""
    for request in [request for request in in_flight if request.done()]:
        in_flight.remove(request)
        if error := request.result():
            raise error
