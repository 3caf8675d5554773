"""The attempts at one request: each is reserved in the ledger, recorded, and settled."""

from collections.abc import Sequence
from dataclasses import replace

from babaisai.models import Message, Reply, Usage
from babaisai.models.caller import Meter
from babaisai.models.prices import BATCH
from babaisai.runs.costs.bounds import size_of
from babaisai.runs.costs.ledger import BudgetSpentError, Ledger
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import AttemptRecord, Payment, Place, StudyPlace, TurnPlace

_CUT = "the limit on its tokens that --max-cost could still pay for was too low"


class RequestMeter(Meter):
    """It begins with the parts that earlier commands paid for. Only one thread may call it."""

    def __init__(
        self, ledger: Ledger, folder: RunFolder, place: Place, messages: Sequence[Message]
    ) -> None:
        self._ledger, self._folder, self._account = ledger, folder, ledger.accounts[folder]
        self.place, self.messages = place, messages
        self.is_first_turn = isinstance(place, TurnPlace) and place.turn == 0
        self._size, self.is_study = size_of(messages), isinstance(place, StudyPlace)
        self._parts: list[AttemptRecord] = []  # the attempts that the reply is made of
        for attempt, part in folder.contents.parts_of(place.id):
            self._parts.append(attempt)
            super().answered(part)
        self.has_started = False
        self.attempt: AttemptRecord  # the latest

    def start(self) -> bool:
        """An attempt in a batch is recorded only once that is about to be created."""
        account, bounds = self._account, self._account.bounds
        sent = bounds.input(self.messages, self._size, self.is_study)
        written = sum((part.usage or part.set_aside or Usage()).output for part in self._parts)
        is_new = self.is_first_turn and not self.has_started
        worst = self._ledger.grant(account, Usage(sent + written, bounds.output), is_new, written)
        if not worst:
            return False
        lowered = worst.output if bounds.is_ours and worst.output < bounds.output else None
        if bounds.is_ours and account in self._ledger.limited:
            self.max_tokens = lowered or bounds.longest
        self.attempt = AttemptRecord(
            attempt=self._folder.contents.next_attempt(),
            id=self.place.id,
            suite=self.place.suite,
            status="sent",
            set_aside=worst,
            cost=account.most(worst),
            tier=BATCH if account.in_batches else None,
            lowered=lowered,
            after=len(self._parts) or None,
        )
        if not account.in_batches:
            self._folder.add_attempt(self.attempt)
        account.reserve(self.attempt, written)
        account.begun += is_new
        self.has_started = True
        return True

    def take_over(self, attempt: AttemptRecord) -> bool:
        """From a batch, unless the part that it asked for has come in another."""
        self.attempt, self.has_started = attempt, True
        return (attempt.after or 0) == len(self._parts)

    def answered(self, part: Reply) -> Reply:
        account, sent = self._account, self.attempt
        if part.status == "error":
            self.failed(part, billed=True)
            return part
        if sent.lowered and part.status == "truncated":  # which says nothing of the model
            self.failed(replace(part, status="error", error=_CUT), billed=True)
            self._ledger.needed = account.most(Usage(output=account.bounds.output))
            raise BudgetSpentError
        if part.usage and not self._parts:
            account.bounds.learn(part.usage, self._size, self.is_study)
        status = "continued" if part.usage or part.continuation else "unreported"
        self._parts.append(settled := account.settle(sent, status, part))
        if part.continuation and part.usage and not part.finish_reason:
            self._doubt_rest(sent, part.usage)
        if part.continuation or not part.usage:  # otherwise the reply's own line is the record
            self._folder.add_attempt(settled, part if part.continuation else None)
        return super().answered(part)

    def failed(self, reply: Reply, billed: bool) -> None:
        self._folder.add_attempt(self._account.settle(self.attempt, "failed", reply, billed), reply)

    def drop_parts(self) -> None:
        super().drop_parts()
        while self._parts:
            self._folder.add_attempt(self._parts.pop().model_copy(update={"status": "failed"}))

    def payment(self, reply: Reply) -> Payment:
        """What the line of the request's reply takes over from its attempts."""
        parts = [part for part in self._parts if part.usage and reply.usage]
        cost = sum(part.cost or 0 for part in parts) if parts else None
        return Payment(attempts=tuple(part.attempt for part in parts), cost=cost)

    def _doubt_rest(self, sent: AttemptRecord, usage: Usage) -> None:
        """A stream broke after a checkpoint. What the model wrote past that may be billed too."""
        account, most = self._account, sent.set_aside or usage
        rest = Usage(output=max(most.output - usage.output, 0))
        dearer = account.most(most) - account.most(replace(most, output=most.output - rest.output))
        facts = {"attempt": self._folder.contents.next_attempt(), "status": "failed"}
        lost = sent.model_copy(update=facts | {"set_aside": rest, "cost": dearer})
        account.bill += account.tariff.bill(attempts=[lost])
        self._folder.add_attempt(lost)
