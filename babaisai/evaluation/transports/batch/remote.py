"""Create a batch and find it again, so that a kill at any moment never buys one twice.

Creating a batch cannot safely be repeated. So its label is on record before the provider hears of
it, and one that has no id yet is looked for in the provider's list.
"""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal

from babaisai.evaluation.pending import Request
from babaisai.models import FatalError, Policy, Provider
from babaisai.models.batches.apis import BATCH_APIS
from babaisai.models.batches.batch_api import Status
from babaisai.models.caller import ADVICE, explain
from babaisai.models.failures import RequestError
from babaisai.models.providers.provider import failure
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import BatchRecord

Result = TypeVar("Result")

NOT_CREATED = RequestError("the batch was not created", billed=False)
_TIME_TO_APPEAR = 15  # seconds, for a batch whose creation was cut off
_LATER = "gives no news of its batch. Nothing is lost: run the same command again later"
_GONE = (
    "does not know this run's batch. Check {key} and the address. If the batch is gone for good, "
    "delete batches.jsonl in the run's folder, and its requests are bought again"
)


@dataclass
class Running:
    record: BatchRecord
    requests: list[Request]
    status: Status | None = None  # at the last look
    error: RequestError = NOT_CREATED  # why it does not exist, should it never be found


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
        portal.call(provider.open)

    def create(
        self, requests: list[Request], attempts: tuple[int, ...], lines: list[bytes]
    ) -> Running:
        """A batch that surely does not exist has ended at once, with the reason."""
        label = f"babaisai-{uuid.uuid4().hex}"
        batch = Running(BatchRecord(label=label, created=0, attempts=attempts), requests)
        try:
            uploaded = self._call(self.api.upload, lines)
            self._record(batch, created=time.time())
            self._record(batch, id=self._call(self.api.create, uploaded, label))
        except RequestError as error:
            batch.error = replace(error, billed=False)
            if not (batch.record.created and error.is_temporary):
                batch.status = Status(rows={}, error=batch.error)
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
            self._silences = 0
        except RequestError as error:
            self._silences += 1
            if not error.is_temporary or self._silences > self.policy.retries:
                advice = {"key": ADVICE["key"], "model": _GONE}.get(error.kind, _LATER)
                raise FatalError(explain(self.provider, advice, error)) from None

    def _find(self, batch: Running) -> Status | None:
        """Where batches have no labels, only the results show whose one is."""
        record = batch.record
        is_missing = time.time() > record.created + _TIME_TO_APPEAR * self.policy.backoff
        listed = self._call(self.api.find, record.label, len(record.attempts), record.created)
        for candidate in [each for each in listed if each not in self._known]:
            status = self._call(self.api.status, candidate)
            if self.api.has_labels or any(r.id in (status.rows or {}) for r in batch.requests):
                self._record(batch, id=candidate)
                return status
            is_missing &= status.has_ended
        return Status(rows={}, error=batch.error) if is_missing else None

    def _record(self, batch: Running, **facts: object) -> None:
        batch.record = batch.record.model_copy(update=facts)
        self._folder.add_batch(batch.record)
        self._known.add(batch.record.id)

    def _call(self, call: Callable[..., Coroutine[Any, Any, Result]], *arguments: object) -> Result:
        async def timed() -> Result:
            try:
                return await asyncio.wait_for(call(*arguments), self.policy.timeout)
            except TimeoutError:
                raise RequestError(f"no answer in {self.policy.timeout:g} s (--timeout)") from None
            except Exception as error:
                raise failure(error) from None

        return self._portal.call(timed)
