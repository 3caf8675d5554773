"""The requests of one run: those that wait for a batch, and those that are in one."""

import contextlib
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from babaisai.evaluation.transports.batch.remote import NOT_CREATED, Remote, Running
from babaisai.evaluation.transports.transport import Job
from babaisai.models import FatalError, Reply
from babaisai.models.batches.batch_api import Outcome, Status
from babaisai.models.caller import MOST_PARTS, explain
from babaisai.models.failures import ADVICE, RequestError
from babaisai.models.messages import Attempt
from babaisai.models.prices import BATCH
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.costs.meter import RequestMeter
from babaisai.runs.format import AttemptRecord

_NO_LINE = RequestError("the batch's results have no line for this request")
_NO_API = "has no batch API at {address}, or no such model. Check both, or leave out --batch"


class Lane:
    def __init__(self, job: Job, ledger: Ledger, remote: Remote, only_collects: bool) -> None:
        self._job, self._ledger, self._remote = job, ledger, remote
        self.account = ledger.accounts[job.folder]
        self.account.is_active, self.account.begun = True, job.progress.done
        self._name, self._display = job.progress.name, job.progress.display
        self._only_collects, self._has_answered = only_collects, job.folder.has_answered
        self._open: dict[str, RequestMeter] = {}  # the requests with no reply yet, by id
        self.waiting: deque[RequestMeter] = deque()  # for a place in this round
        self._admitted: list[RequestMeter] = []
        self._most: int | None = None  # requests in a round, once one has proved too large
        self._failures: Counter[str] = Counter()  # by request
        self._take_requests()
        self._batches = self._resume()

    @property
    def running(self) -> list[Running]:
        return [batch for batch in self._batches if not batch.is_missing]

    def _take_requests(self) -> None:
        for it in self._job.pending.requests():
            self._open[it.id] = RequestMeter(self._ledger, self._job.folder, it.place, it.messages)

    def _resume(self) -> list[Running]:
        """Take over what earlier commands submitted."""
        contents, batches, others = self._job.folder.contents, [], 0
        ours = self._open.keys() | contents.answered()
        for record, attempts in contents.open_batches():
            batches.append(Running(record, [it for it in attempts if it.id in ours]))
            others += len(attempts) - len(batches[-1].attempts)
        if others:
            self._display.say(
                f"{self._name}: batches hold {others:,} more requests, of other suites "
                "or sizes. The command that submitted them collects them."
            )
        return [batch for batch in batches if batch.attempts]

    def line_up(self) -> None:
        """Study turns, begun replies, open episodes, new trials: in one order for all runs."""

        def place(meter: RequestMeter) -> tuple[bool, int, bool, int, str]:
            return (
                not meter.is_study,
                -meter.parts,
                meter.is_first_turn,
                meter.place.seed,
                meter.place.suite,
            )

        self.waiting = deque(sorted(self._open.values(), key=place))

    def admit(self, only_studies: bool) -> bool:
        """Reserve money for the next request, if it can go in this round."""
        with self._stopping():
            if self.waiting and len(self._admitted) != self._most:
                meter = self.waiting[0]
                if (meter.is_study or not only_studies) and meter.start():
                    self._admitted.append(self.waiting.popleft())
                    return True
        return False

    def submit(self) -> None:
        while self._admitted:
            lines = self._remote.api.first_batch(
                (it.place.id, Attempt(it.messages, so_far=it.so_far, max_tokens=it.max_tokens))
                for it in self._admitted
            )
            meters, self._admitted = self._admitted[: len(lines)], self._admitted[len(lines) :]
            self._batches.append(batch := self._remote.create([m.attempt for m in meters], lines))
            if batch.record.id:
                self._display.remark(
                    f"{self._name}: submitted a batch of {len(meters):,} ({batch.record.id})."
                )
        self.account.in_flight.clear()  # they stay in the bill, but hold up no later round
        self.account.ahead.clear()

    def collect(self) -> int:
        """Store the replies of the batches that have ended, and count them."""
        replies = 0
        with self._stopping():
            for batch in list(self._batches):
                was_lost = batch.record.lost
                self._remote.look(batch)
                if batch.status and batch.status.has_ended:
                    self._batches.remove(batch)
                    replies += self._end(batch.attempts, batch.status)
                elif batch.record.lost and not was_lost:
                    self._lose(batch)
            size = sum(len(batch.attempts) for batch in self.running)
            if size and self._only_collects and self._open:
                raise FatalError(
                    f"{self._name} has a batch of {size:,} that is still running. "
                    "Run the same command again later, or add --batch to wait for it."
                )
            done = sum(batch.status.done for batch in self.running if batch.status)
            later = f", {len(self.waiting):,} wait for the next" * bool(self.waiting)
            self._job.progress.waiting(
                f"{done:,}/{size:,} of this round done{later}" if size else ""
            )
        self._take_requests()
        if self._only_collects or not (self.running or self._open):
            self.account.is_active = False
        return replies

    def _lose(self, batch: Running) -> None:
        self._display.say(
            f"{self._name}: a batch of {len(batch.attempts):,} may have been created, but is not "
            "listed. Its money stays reserved. If it appears, this command or the next collects it."
        )
        meters = filter(None, (self._open.get(attempt.id) for attempt in batch.attempts))
        self._ask_again([(it, RequestError("its batch was lost")) for it in meters], Status())

    def _end(self, attempts: list[AttemptRecord], status: Status) -> int:
        failed = []
        for attempt in attempts:
            outcome = (status.rows or {}).get(attempt.id) or status.error or _NO_LINE
            meter = self._open.get(attempt.id)
            if not (meter and meter.take_over(attempt)):
                self._settle_spare(attempt, outcome)
            elif isinstance(outcome, RequestError):
                meter.failed(outcome.as_attempt(self._secrets), outcome.billed)
                failed.append((meter, outcome))
            else:
                self._has_answered = True
                with self._stopping():
                    self._take(meter, replace(outcome, tier=BATCH))
        if status.is_too_large and len(attempts) > 1:
            self._most = len(attempts) // 2
            self._display.remark(f"{self._name}: that batch was too large, so the next is half.")
        else:
            if self._most and not status.error:  # the queue may have been full only for a while
                self._most = max(self._most, 2 * len(attempts))
            self._ask_again(failed, status)
        return len(attempts) - len(failed)

    def _take(self, meter: RequestMeter, part: Reply) -> None:
        """A part that can be continued goes on in the next round."""
        reply = meter.answered(part)
        if not reply.continuation:
            self._store(meter, reply)
        elif meter.parts >= MOST_PARTS:
            meter.drop_parts()
            self._store(meter, Reply("", "error", error="the reply had no end"))

    def _settle_spare(self, attempt: AttemptRecord, outcome: Outcome) -> None:
        """Its request was bought again while its batch was lost, and that reply stands."""
        if isinstance(outcome, Reply):
            outcome = RequestError("another batch has answered this request", partial=outcome)
        came = outcome.as_attempt(self._secrets)
        settled = self.account.settle(attempt, "failed", came, outcome.billed)
        self._job.folder.add_attempt(settled, came)

    def _ask_again(self, failed: list[tuple[RequestMeter, RequestError]], status: Status) -> None:
        """Unless its retries are spent, it cannot go otherwise, or the user cancelled it."""
        again = []
        for meter, error in failed:
            self._failures[meter.place.id] += error is not NOT_CREATED
            failures = self._failures[meter.place.id]
            if error is status.error or failures > 1:
                self._stop_if_hopeless(error, of_batch=error is status.error)
            reply, is_spent = error.as_reply(self._secrets), failures > self._remote.policy.retries
            if meter.so_far and error.ends_parts:
                meter.drop_parts()
            if is_spent or status.is_cancelled or error.kind in ("refused", "request"):
                self._store(meter, reply)
            else:
                again.append(reply.error)
        if again:
            self._display.remark(f"{self._name}: asking again for {len(again):,}, as {again[-1]}")

    def _stop_if_hopeless(self, error: RequestError, of_batch: bool) -> None:
        if error.is_temporary or error.kind not in ADVICE:
            return
        if of_batch or error.kind not in ("setting", "limit", "model") or not self._has_answered:
            has_no_api = of_batch and error.kind in ("model", "address")
            advice = _NO_API if has_no_api else ADVICE[error.kind]
            raise FatalError(explain(self._remote.provider, advice, error))

    def _store(self, meter: RequestMeter, reply: Reply) -> None:
        self._job.folder.add_reply(meter.place, reply, meter.payment(reply))
        del self._open[meter.place.id]

    @property
    def _secrets(self) -> tuple[str, ...]:
        return self._remote.provider.host.secrets

    @contextlib.contextmanager
    def _stopping(self) -> Iterator[None]:
        try:
            yield
        except FatalError as error:
            self.account.is_active = False
            self._job.stop(error)
