"""Create a batch and find it again, so that a kill or a lost answer never hides one.

Creating a batch cannot safely be repeated. So its label is on record before the provider hears of
it, and one that has no id yet is looked for in the provider's list. A batch that cannot be found
is lost: its money stays reserved, and its requests may be bought again beside that.
"""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal

from babaisai.models import FatalError, Policy, Provider
from babaisai.models.batches.apis import BATCH_APIS
from babaisai.models.batches.batch_api import Status
from babaisai.models.caller import explain
from babaisai.models.failures import ADVICE, RequestError, failure
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import AttemptRecord, BatchRecord

Result = TypeVar("Result")

NOT_CREATED = RequestError("the batch was not created", billed=False)
_TIME_TO_APPEAR = 60  # times the first pause, which is a second; after that a batch is lost
_SURELY_LISTED = 3_600  # seconds; a batch that has not appeared by then was never created
_LONGEST_CALL = 600  # seconds
_LATER = "gives no news of its batch. Nothing is lost: run the same command again later"
_GONE = (
    "does not know this run's batch. Check {key} and the address. If they are right, run the same "
    "command again: the batch then counts at the most that it may have cost, and is bought again"
)


@dataclass(eq=False)
class Running:
    record: BatchRecord
    attempts: list[AttemptRecord]  # those that have no outcome yet
    status: Status | None = None  # at the last look
    is_missing: bool = False  # whether this command has seen that the provider does not show it
    refusal: RequestError | None = (
        None  # a busy server's, which likely means that it does not exist
    )


class Remote:
    """One run's batches at its provider. `known` has the ids that are some run's already."""

    def __init__(
        self,
        provider: Provider,
        policy: Policy,
        folder: RunFolder,
        portal: BlockingPortal,
        known: set[str | None],
    ) -> None:
        self.provider, self.policy = provider, policy
        self.api = BATCH_APIS[provider.prefix](provider)
        self._folder, self._portal, self._known = folder, portal, known
        self._silences = 0  # looks in a row that got no answer
        known.update(batch.id for batch in folder.contents.batches.values())
        portal.call(provider.open, policy)

    def create(self, attempts: list[AttemptRecord], lines: list[bytes]) -> Running:
        """A batch that surely does not exist has ended at once, with the reason."""
        label, numbers = f"babaisai-{uuid.uuid4().hex}", tuple(it.attempt for it in attempts)
        batch = Running(BatchRecord(label=label, created=0, attempts=numbers), attempts)
        try:
            uploaded = self._call(self.api.upload, lines)
            self._record(batch, *attempts, created=time.time())
            self._record(batch, id=self._call(self.api.create, uploaded, label))
        except RequestError as error:
            may_exist = error.kind == "passing" and "HTTP 429" not in error.cause
            if not (batch.record.created and may_exist):
                batch.status = Status(rows={}, error=replace(error, billed=False))
            elif error.cause.startswith(("HTTP 503", "HTTP 529")):
                batch.refusal = error
        return batch

    def look(self, batch: Running) -> None:
        """Bring its status up to date."""
        if batch.status and batch.status.has_ended:
            return
        try:
            if batch.record.id:
                batch.status = self._call(self.api.status, batch.record.id)
            else:
                batch.status = self._find(batch)
        except RequestError as error:
            return self._unanswered(batch, error)
        self._silences = 0
        if batch.status and batch.record.lost:
            self._record(batch, lost=None)
        batch.is_missing = bool(batch.record.lost)

    def _unanswered(self, batch: Running, error: RequestError) -> None:
        if error.kind == "model" and batch.record.id:
            if batch.record.lost:
                batch.is_missing = True
                return
            self._record(batch, lost=True)
        self._silences += 1
        if not error.is_temporary or self._silences > self.policy.retries:
            advice = _GONE if batch.record.lost and error.kind == "model" else _LATER
            advice = ADVICE["key"] if error.kind == "key" else advice
            raise FatalError(explain(self.provider, advice, error)) from None

    def _find(self, batch: Running) -> Status | None:
        """Where batches have no labels, only the results show whose one is."""
        record, ids = batch.record, {attempt.id for attempt in batch.attempts}
        age, is_missing = time.time() - record.created, True
        listed = self._call(self.api.find, record.label, len(record.attempts), record.created)
        for candidate in [each for each in listed if each not in self._known]:
            status = self._call(self.api.status, candidate)
            if self.api.has_labels or ids & (status.rows or {}).keys():
                self._record(batch, id=candidate)
                return status
            is_missing &= status.has_ended
        is_missing &= age > _TIME_TO_APPEAR * self.policy.backoff or bool(record.lost)
        if is_missing and (batch.refusal or age > _SURELY_LISTED):
            return Status(rows={}, error=batch.refusal or NOT_CREATED)
        if is_missing and not record.lost:
            self._record(batch, lost=True)
        return None

    def _record(self, batch: Running, *attempts: AttemptRecord, **facts: object) -> None:
        batch.record = batch.record.model_copy(update=facts)
        self._folder.add_batch(batch.record, *attempts)
        self._known.add(batch.record.id)

    def _call(self, call: Callable[..., Coroutine[Any, Any, Result]], *arguments: object) -> Result:
        seconds = min(self.policy.timeout or _LONGEST_CALL, _LONGEST_CALL)

        async def timed() -> Result:
            try:
                return await asyncio.wait_for(call(*arguments), seconds)
            except Exception as error:
                if isinstance(error, TimeoutError) or failure(error).kind == "timeout":
                    raise RequestError(f"no answer in {seconds:g} s") from None
                raise failure(error) from None

        return self._portal.call(timed)
