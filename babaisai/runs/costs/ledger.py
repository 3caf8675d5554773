"""Keep runs under --max-cost: reserve the most that an attempt can cost, before it is sent."""

from collections.abc import Sequence
from dataclasses import replace

from babaisai.errors import UserError
from babaisai.models import FREE, FatalError, Message, Reply, Usage
from babaisai.models.caller import Meter
from babaisai.models.prices import BATCH
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.bounds import size_of
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import AttemptRecord, Payment, Place, StudyPlace, TurnPlace

# A kill or an outage loses every request in flight, and must not use up the limit. So more than
# a few of them may have only this share of it reserved.
_FEW, _MOST_RESERVED = 4, 0.25


class BudgetSpentError(FatalError):
    """The next attempt might pass the limit, and none is in flight that could leave room."""


class Ledger:
    """The accounts of a command's runs, and the one limit that is for them all."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.accounts: dict[RunFolder, Account] = {}
        self.limited: list[Account] = []  # those that the limit is for
        self._is_spent = False

    def put_under_limit(self, account: Account) -> None:
        price = account.folder.record.price
        if self.limit is None or price == FREE:
            return
        if price is None:
            raise UserError(
                f"The price of {account.model} is unknown, and --max-cost needs a price. "
                "Give it as --price INPUT,OUTPUT, in dollars per million tokens."
            )
        if any(each.in_batches != account.in_batches for each in self.limited):
            raise UserError(
                "Models with and without --batch cannot advance evenly under one limit. "
                "Give it to all that cost money, or to none.",
                "batch",
            )
        self.limited.append(account)

    @property
    def committed(self) -> float:
        return sum(account.spent + account.reserved for account in self.limited)

    @property
    def lost(self) -> float:
        """The most that failed attempts have cost."""
        folders = [account.folder for account in self.limited]
        return sum(folder.tariff.of_attempts(folder.contents.lost) for folder in folders)

    def meter(self, folder: RunFolder, place: Place, messages: Sequence[Message]) -> "RequestMeter":
        return RequestMeter(self, self.accounts[folder], place, messages)

    def has_room(self, account: Account, worst: Usage, begins_trial: bool) -> bool:
        """Whether an attempt may go now. The runs take turns to begin a trial."""
        if self.limit is None or account not in self.limited:
            return True
        if self._is_spent:
            raise BudgetSpentError
        active = [each for each in self.limited if each.is_active or each is account]
        if begins_trial and any(each.begun < account.begun for each in active):
            return False
        if any(each.in_flight for each in active):
            return self._fits_beside_others(account, account.most(worst), self.limit)
        # Only a request that goes alone may rest on the likely length of a reply.
        likely = replace(worst, output=account.bounds.likely_output)
        if self.committed + account.most(likely) > self.limit:
            self._is_spent = True
            raise BudgetSpentError
        return True

    def _fits_beside_others(self, account: Account, cost: float, limit: float) -> bool:
        if self.committed + cost > limit:
            return False
        is_little = sum(each.reserved for each in self.limited) + cost <= _MOST_RESERVED * limit
        if account.in_batches:  # which a kill does not lose
            return account.has_reply or is_little or not account.in_flight
        if account.in_flight and not account.has_reply:
            return False  # the first goes alone, to show how this server counts
        return is_little or sum(len(each.in_flight) for each in self.limited) < _FEW


class RequestMeter(Meter):
    """The attempts at one request. Only the thread that sends them calls this."""

    def __init__(
        self, ledger: Ledger, account: Account, place: Place, messages: Sequence[Message]
    ) -> None:
        self._ledger, self._account = ledger, account
        self.place, self._messages = place, messages
        self.is_first_turn = isinstance(place, TurnPlace) and place.turn == 0
        self._size, self._is_study = size_of(messages), isinstance(place, StudyPlace)
        self._parts: list[AttemptRecord] = []  # the attempts whose usage the reply will have
        self._has_started = False
        self.attempt: AttemptRecord  # the latest

    def start(self) -> bool:
        account, bounds = self._account, self._account.bounds
        sent = bounds.input(self._messages, self._size, self._is_study)
        sent += sum(part.usage.output for part in self._parts if part.usage)  # it is read again
        worst = Usage(sent, bounds.output)
        if not self._ledger.has_room(account, worst, self.is_first_turn and not self._has_started):
            return False
        attempt = AttemptRecord(
            attempt=account.folder.contents.last_attempt + 1,
            id=self.place.id,
            suite=self.place.suite,
            status="sent",
            set_aside=worst,
            cost=account.most(worst),
            tier=BATCH if account.in_batches else None,
        )
        account.folder.add_attempt(attempt)
        self._begin(attempt, account.most(worst))
        return True

    def resume(self, attempt: AttemptRecord) -> None:
        """Take over an attempt that an earlier command left in a batch."""
        cost = self._account.folder.tariff.of_attempts([attempt])
        self._account.spent -= cost
        self._begin(attempt, cost)

    def _begin(self, attempt: AttemptRecord, cost: float) -> None:
        self._account.begun += self.is_first_turn and not self._has_started
        self._account.reserve(attempt.attempt, cost)
        self.attempt, self._has_started = attempt, True

    def answered(self, reply: Reply) -> None:
        account = self._account
        if reply.usage:
            self._settle("continued", reply, None)
            self._parts.append(self.attempt)
            if reply.continuation:  # otherwise the reply's own line is the record
                account.folder.add_attempt(self.attempt, reply)
        elif reply.status == "error":
            return self.failed(reply, billed=True)
        else:
            output = account.unreported_output(len(reply.text) + len(reply.reasoning or ""))
            account.bounds.learn(Usage(output=output))
            self._settle("unreported", reply, replace(self._set_aside, output=output))
            account.folder.add_attempt(self.attempt)
        account.has_reply = True

    def failed(self, reply: Reply, billed: bool) -> None:
        self._settle("failed", reply, self._set_aside if billed else None)
        self._account.folder.add_attempt(self.attempt, reply)

    def payment(self, reply: Reply) -> Payment:
        """What the line of the request's reply takes over from its attempts."""
        if not self._has_started:  # the reply was not bought here
            return Payment()
        parts = self._parts if reply.usage else []
        cost = sum(part.cost or 0 for part in parts) if parts else None
        return Payment(attempts=tuple(part.attempt for part in parts), cost=cost)

    @property
    def _set_aside(self) -> Usage:
        return self.attempt.set_aside or Usage()

    def _settle(self, status: str, reply: Reply, otherwise: Usage | None) -> None:
        """Count the attempt at its usage, or `otherwise` where none is reported."""
        account, usage = self._account, reply.usage
        if usage:
            cost = account.cost(usage, self.attempt.tier or reply.tier)
            account.bounds.learn(usage, None if self._parts else self._size, self._is_study)
            account.note_tier(reply.tier)
        else:
            cost = account.most(otherwise) if otherwise else 0.0
        facts = {"status": status, "usage": usage, "set_aside": None if usage else otherwise}
        self.attempt = self.attempt.model_copy(update=facts | {"cost": cost})
        account.settle(self.attempt.attempt, cost)
