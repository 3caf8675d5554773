"""Send each request at once, many at a time, and deliver each reply the moment it lands."""

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from anyio.from_thread import BlockingPortal, start_blocking_portal

from babaisai.evaluation.transports.transport import Job, Request, Transport
from babaisai.models import Caller, FatalError, Model, Policy, Provider
from babaisai.models.caller import Gate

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

    def __init__(self, model: Model, policy: Policy, concurrency: int, free: bool = False) -> None:
        self.name, self.concurrency, self.free = model.name, concurrency, free
        self.model, self.policy = model, policy
        self.provider = model if isinstance(model, Provider) else None

    @classmethod
    def run_together(cls, jobs: Sequence[Job["Live"]]) -> None:
        changed = asyncio.Event()
        gates: dict[object, Gate] = defaultdict(lambda: Gate(changed))
        with start_blocking_portal() as portal, contextlib.ExitStack() as closing:
            lanes = []
            for job in jobs:
                # A user's own models share one gate, as they may well share one GPU.
                provider = job.transport.provider
                lanes.append(
                    _Lane(job, gates[provider and (provider.name, provider.address)], portal)
                )
                closing.enter_context(portal.wrap_async_context_manager(lanes[-1].caller))
            try:
                while lanes := [lane for lane in lanes if not lane.is_done]:
                    if not sum(lane.step() for lane in lanes):
                        wait(_in_flight(lanes), _LONGEST_WAIT, FIRST_COMPLETED)
            except BaseException as cause:
                _stop(lanes, cause)
                raise


class _Lane:
    """The requests of one run."""

    def __init__(self, job: Job[Live], gate: Gate, portal: BlockingPortal) -> None:
        live, line = job.transport, job.line
        self.job, self._portal, self._loop = job, portal, portal.call(asyncio.get_running_loop)
        self.caller = Caller(
            live.model, live.policy, line.retrying, line.crashed, live.has_answered
        )
        self.caller.share(gate, live.concurrency)
        self.in_flight: InFlight = set()
        self.is_done = self._has_stopped = False
        if job.budget:
            job.budget.is_active = True

    def step(self) -> bool:
        """Send the next request, if there is one and room for it, and say so."""
        self._collect()
        has_room = len(self.in_flight) < self.job.transport.concurrency and not self._has_stopped
        if has_room and (request := next(self.job.pending(), None)):
            self.in_flight.add(asyncio.run_coroutine_threadsafe(self._ask(request), self._loop))
            # Let it start. In a burst, none would leave until all were prepared.
            self._portal.call(asyncio.sleep, 0)
            return True
        if not self.in_flight:
            self.is_done = True
            self.stop()
        return False

    def stop(self) -> None:
        self._has_stopped = True
        if self.job.budget:
            self.job.budget.is_active = False
        self._loop.call_soon_threadsafe(self.caller.stop)

    async def _ask(self, request: Request) -> BaseException | None:
        try:
            self.job.deliver(request.id, await self.caller.ask(request.messages, request.meter))
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            return error  # raised here, a user's model's exit would end the other requests
        return None

    def _collect(self) -> None:
        """Take out the requests that have ended, and raise what would stop every run."""
        for request in [request for request in self.in_flight if request.done()]:
            self.in_flight.remove(request)
            error = request.result()
            if isinstance(error, FatalError):
                if not self._has_stopped:
                    self.stop()
                    self.job.stopped(error)
            elif error:
                raise error


def _in_flight(lanes: Sequence[_Lane]) -> InFlight:
    return {request for lane in lanes for request in lane.in_flight}


def _stop(lanes: Sequence[_Lane], cause: BaseException) -> None:
    """Send nothing more, and give the replies that are paid for some time to land."""
    for lane in lanes:
        lane.stop()
    display = lanes[0].job.line.display
    grace = max(lane.caller.timeout or math.inf for lane in lanes)
    if not isinstance(cause, Exception):
        grace = GRACE_ATTENDED if display.attended else GRACE
    deadline = time.monotonic() + grace
    paid = _in_flight([lane for lane in lanes if not lane.job.transport.free])
    with contextlib.suppress(KeyboardInterrupt):
        # Those that were only waiting for their turn end at once.
        if grace and (left := wait(paid, _LONGEST_WAIT).not_done):
            display.say(
                f"Stopping. Waiting up to {grace:,.0f} s for the replies that are on their way "
                f"({len(left)}). Press Ctrl-C to give them up."
            )
            while left and time.monotonic() < deadline:
                left = wait(left, _LONGEST_WAIT).not_done
    for lane in lanes:
        given_up = sum(request.cancel() for request in lane.in_flight)
        if given_up and not lane.job.transport.free:
            display.say(
                f"{lane.job.line.name}: gave up on the replies that were still on their way "
                f"({given_up}). They may be billed, so they count in the run's cost, and will be "
                "asked for again."
            )
