"""The requests of one run: those that wait for a batch, and those that are in one."""

import contextlib
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from babaisai.evaluation.pending import Request
from babaisai.evaluation.transports.batch.remote import NOT_CREATED, Remote, Running
from babaisai.evaluation.transports.transport import Job
from babaisai.models import FatalError, Reply
from babaisai.models.batches.batch_api import Status
from babaisai.models.caller import ADVICE, explain
from babaisai.models.failures import RequestError
from babaisai.models.prices import BATCH
from babaisai.runs.costs.ledger import Ledger, RequestMeter

_NO_LINE = RequestError("the batch's results have no line for this request")
_NO_API = "has no batch API at {address}, or no such model. Check both, or leave out --batch"


class Lane:
    def __init__(self, job: Job, ledger: Ledger, remote: Remote, only_collects: bool) -> None:
        self._job, self._ledger, self._remote = job, ledger, remote
        self.account = ledger.accounts[job.folder]
        self.account.is_active, self.account.begun = True, job.progress.done
        self._meters: dict[str, RequestMeter] = {}  # by request
        self._name, self._display = job.progress.name, job.progress.display
        self._only_collects, self._has_answered = only_collects, job.folder.has_answered
        self.waiting: deque[Request] = deque()
        self._admitted: list[Request] = []
        self._most: int | None = None  # requests in a round, once one has proved too large
        self._failures: Counter[str] = Counter()  # by request
        self.running = self._resume()

    def _new_requests(self) -> Iterator[Request]:
        for request in self._job.pending.requests():
            meter = self._ledger.meter(self._job.folder, request.place, request.messages)
            self._meters[request.id] = meter
            yield request

    def _resume(self) -> list[Running]:
        """Take over what earlier commands submitted, and release what they only meant to."""
        contents = self._job.folder.contents
        uncollected = contents.uncollected()
        batches = [Running(record, []) for record in contents.batches.values()]
        batch_of = {attempt: batch for batch in batches for attempt in batch.record.attempts}
        for request in self._new_requests():
            attempt = uncollected.pop(request.id, None)
            if attempt:
                self._meters[request.id].resume(attempt)
            if attempt and attempt.attempt in batch_of:
                batch_of[attempt.attempt].requests.append(request)
                continue
            if attempt:
                self._settle(request, NOT_CREATED)
            self.waiting.append(request)
        if uncollected:
            self._display.say(
                f"{self._name}: batches hold {len(uncollected):,} more requests, of other suites "
                "or sizes. The command that submitted them collects them."
            )
        return [batch for batch in batches if batch.requests]

    def line_up(self) -> None:
        """Study turns, open episodes, new trials: in one order for all runs, to keep them alike."""

        def place(request: Request) -> tuple[bool, bool, int, str]:
            meter = self._meters[request.id]
            return not request.is_study, meter.is_first_turn, meter.place.seed, meter.place.suite

        self.waiting = deque(sorted(self.waiting, key=place))

    def admit(self, only_studies: bool) -> bool:
        """Reserve money for the next request, if it can go in this round."""
        with self._stopping():
            if self.waiting and len(self._admitted) != self._most:
                request = self.waiting[0]
                if (request.is_study or not only_studies) and self._meters[request.id].start():
                    self._admitted.append(self.waiting.popleft())
                    return True
        return False

    def submit(self) -> None:
        while self._admitted:
            lines = self._remote.api.first_batch((r.id, r.messages) for r in self._admitted)
            requests, self._admitted = self._admitted[: len(lines)], self._admitted[len(lines) :]
            attempts = tuple(self._meters[request.id].attempt.attempt for request in requests)
            self.running.append(batch := self._remote.create(requests, attempts, lines))
            if batch.record.id:
                self._display.remark(
                    f"{self._name}: submitted a batch of {len(requests):,} ({batch.record.id})."
                )

    def collect(self) -> int:
        """Store the replies of the batches that have ended, and count them."""
        replies = 0
        with self._stopping():
            for batch in list(self.running):
                self._remote.look(batch)
                if batch.status and batch.status.has_ended:
                    self.running.remove(batch)
                    replies += self._end(batch.requests, batch.status)
            size = sum(len(batch.requests) for batch in self.running)
            if size and self._only_collects:
                raise FatalError(
                    f"{self._name} has a batch of {size:,} that is still running. "
                    "Run the same command again later, or add --batch to wait for it."
                )
            done = sum(batch.status.done for batch in self.running if batch.status)
            later = f", {len(self.waiting):,} wait for the next" * bool(self.waiting)
            self._job.progress.waiting(
                f"{done:,}/{size:,} of this round done{later}" if size else ""
            )
        self.waiting += self._new_requests()
        if self._only_collects or not (self.running or self.waiting):
            self.account.is_active = False
        return replies

    def _end(self, requests: list[Request], status: Status) -> int:
        failed = []
        for request in requests:
            outcome = (status.rows or {}).get(request.id) or status.error or _NO_LINE
            if isinstance(outcome, Reply):
                reply = replace(outcome, tier=BATCH, continuation=None)
                self._meters[request.id].answered(reply)
                self._store(request, reply)
                self._has_answered = True
            else:
                self._settle(request, outcome)
                failed.append((request, outcome))
        if status.is_too_large and len(requests) > 1:
            self._most = len(requests) // 2
            self.waiting.extendleft(request for request, _ in reversed(failed))
            self._display.remark(f"{self._name}: that batch was too large, so the next is half.")
        else:
            self._ask_again(failed, status)
        return len(requests) - len(failed)

    def _ask_again(self, failed: list[tuple[Request, RequestError]], status: Status) -> None:
        """Unless its retries are spent, it cannot go otherwise, or the user cancelled it."""
        provider, again = self._remote.provider, []
        for request, error in failed:
            self._failures[request.id] += error is not NOT_CREATED
            is_spent = self._failures[request.id] > self._remote.policy.retries
            if error is status.error or self._failures[request.id] > 1:
                self._stop_if_hopeless(error, of_batch=error is status.error)
            if is_spent or status.is_cancelled or error.kind in ("refused", "request"):
                self._store(request, error.as_reply(provider.secrets))
            else:
                again.append(request)
                cause = error.as_reply(provider.secrets).error
        if again:
            self.waiting.extendleft(reversed(again))
            self._display.remark(f"{self._name}: asking again for {len(again):,}, as {cause}")

    def _stop_if_hopeless(self, error: RequestError, of_batch: bool) -> None:
        if error.is_temporary or error.kind not in ADVICE:
            return
        if of_batch or error.kind in ("key", "quota") or not self._has_answered:
            has_no_api = of_batch and error.kind in ("model", "address")
            advice = _NO_API if has_no_api else ADVICE[error.kind]
            raise FatalError(explain(self._remote.provider, advice, error))

    def _store(self, request: Request, reply: Reply) -> None:
        self._job.folder.add_reply(request.place, reply, self._meters[request.id].payment(reply))

    def _settle(self, request: Request, error: RequestError) -> None:
        self._meters[request.id].failed(
            error.as_attempt(self._remote.provider.secrets), error.billed
        )

    @contextlib.contextmanager
    def _stopping(self) -> Iterator[None]:
        try:
            yield
        except FatalError as error:
            self.account.is_active = False
            self._job.stop(error)
