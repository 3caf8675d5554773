"""Send each request at once, many at a time, and store each reply the moment it lands."""

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from anyio.from_thread import BlockingPortal, start_blocking_portal

from babaisai.evaluation.pending import Request
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models import Caller, FatalError, Reply
from babaisai.models.caller import Gate
from babaisai.models.failures import TIMEOUT
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.costs.meter import RequestMeter

GRACE = 5  # seconds for which a signal waits for the replies in flight, if nobody is there
_TIME_TO_CACHE = 10  # seconds, after which a model has read its prompt even if it says nothing
_LONGEST_WAIT = 0.25  # on Windows, Ctrl-C cannot break a wait

Asking = Future[BaseException | None]


@dataclass(frozen=True)
class Live(Transport):
    """Requests run in an event loop on another thread, which also works inside a notebook's loop.

    So whatever this thread is busy with, such as drawing levels, a reply is stored when it lands.
    """

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        changed = asyncio.Event()
        gates: dict[object, Gate] = defaultdict(lambda: Gate(changed))
        with start_blocking_portal() as portal, contextlib.ExitStack() as closing:
            lanes = []
            for job in jobs:
                # A user's own models share one gate, as they may well share one GPU.
                gate = gates[job.provider and (job.provider.name, job.provider.host.address)]
                lanes.append(_Lane(job, self.concurrency(job), ledger, gate, portal))
                closing.enter_context(portal.wrap_async_context_manager(lanes[-1].caller))
            try:
                while lanes := [lane for lane in lanes if not lane.is_done]:
                    if not sum(lane.step() for lane in lanes):
                        wait(_in_flight(lanes), _LONGEST_WAIT, FIRST_COMPLETED)
            except BaseException as cause:
                _stop(lanes, cause, display)
                raise

    def concurrency(self, job: Job) -> int:
        """A user's own model may not be safe in two threads, as when it is on one GPU."""
        return job.settings.concurrency or (8 if job.provider else 1)


class _Lane:
    """The requests of one run."""

    def __init__(
        self, job: Job, concurrency: int, ledger: Ledger, gate: Gate, portal: BlockingPortal
    ) -> None:
        self.job, self._concurrency, self._ledger = job, concurrency, ledger
        self._portal, self._loop = portal, portal.call(asyncio.get_running_loop)
        self.caller = Caller(
            job.model,
            job.settings,
            job.progress.retrying,
            job.progress.crashed,
            job.folder.has_answered,
            gate,
            concurrency,
        )
        self.in_flight: dict[Asking, RequestMeter] = {}
        self._unread: dict[RequestMeter, float] = {}  # prompts that may not be cached yet, and when
        self.is_done = self._has_stopped = False
        self._account = ledger.accounts[job.folder]
        self._account.is_active, self._account.begun = True, job.progress.done

    def step(self) -> bool:
        """Send the next request, if there is one and room for it. Returns whether one went."""
        self._collect()
        # A few more wait at the gate, so that a free place need not wait for this thread.
        most = self._concurrency + self._concurrency // 16
        has_room = len(self.in_flight) < most and not self._has_stopped
        if has_room and (request := next(self.job.pending.requests(), None)):
            meter = RequestMeter(self._ledger, self.job.folder, request.place, request.messages)
            asking = self._ask(request, meter)
            self.in_flight[asyncio.run_coroutine_threadsafe(asking, self._loop)] = meter
            if self.job.pending.is_awaited(request.id):
                self._unread[meter] = time.monotonic()
            # Give the loop a turn, or this request would wait until all others are prepared.
            self._portal.call(asyncio.sleep, 0)
            return True
        self.show_progress()
        if not self.in_flight:
            self.is_done = True
            self.stop()
        return False

    async def _ask(self, request: Request, meter: RequestMeter) -> BaseException | None:
        try:
            reply = self._given_up(request) or await self.caller.ask(request.messages, meter=meter)
            self.job.folder.add_reply(request.place, reply, meter.payment(reply))
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            return error  # for `_collect`; raising it in this loop would end the other requests
        return None

    def show_progress(self) -> None:
        meters = [meter for asking, meter in self.in_flight.items() if not asking.done()]
        self.job.progress.streaming([it.characters for it in meters if it.has_started])

    def _given_up(self, request: Request) -> Reply | None:
        """Asking until a reply is quick enough would keep only the short ones."""
        stored = self.job.folder.contents.latest(request.place)
        if not (stored and stored.failed and stored.start.finish_reason == TIMEOUT):
            return None
        is_longer = (self.job.settings.timeout or math.inf) > (stored.start.seconds or 0)
        return None if is_longer else stored.start

    def stop(self) -> None:
        self._has_stopped, self._account.is_active = True, False
        self._loop.call_soon_threadsafe(self.caller.stop)

    def _collect(self) -> None:
        """Take out the requests that have ended, and raise what would stop every run."""
        for meter, since in list(self._unread.items()):
            if meter.characters or time.monotonic() > since + _TIME_TO_CACHE:
                del self._unread[meter]
                self.job.pending.prompt_is_read(meter.place.id)
        for request in [request for request in self.in_flight if request.done()]:
            del self.in_flight[request]
            error = request.result()
            if isinstance(error, FatalError):
                if not self._has_stopped:
                    self.stop()
                    self.job.stop(error)
            elif error:
                raise error


def _in_flight(lanes: Sequence[_Lane]) -> set[Asking]:
    return {request for lane in lanes for request in lane.in_flight}


def _stop(lanes: Sequence[_Lane], cause: BaseException, display: Display) -> None:
    """Send nothing more, and give the replies that are paid for some time to land."""
    for lane in lanes:
        lane.stop()
    grace = math.inf if display.attended or isinstance(cause, Exception) else GRACE
    deadline = time.monotonic() + grace
    with contextlib.suppress(KeyboardInterrupt):
        # Those that were only waiting for their turn end at once.
        if grace and (left := wait(_in_flight(lanes), _LONGEST_WAIT).not_done):
            limit = f" up to {grace} s" if grace < math.inf else ""
            display.say(
                f"Stopping. Waiting{limit} for the replies in flight ({len(left)}). "
                "Press Ctrl-C to give them up."
            )
            while left and time.monotonic() < deadline:
                left = wait(left, _LONGEST_WAIT).not_done
                for lane in lanes:
                    lane.show_progress()
    for lane in lanes:
        if given_up := sum(request.cancel() for request in lane.in_flight):
            display.say(
                f"{lane.job.progress.name}: gave up on the replies that were still in flight "
                f"({given_up}). They may be billed, so they count in the run's cost, and will be "
                "asked for again."
            )
