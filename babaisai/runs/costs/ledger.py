"""Keep a run under --max-cost: record each attempt, at the most it can cost, before it is sent."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache

from babaisai.models import FatalError, Message, Reply, Usage, estimate_tokens
from babaisai.models.catalogue import CHARACTERS_PER_TOKEN
from babaisai.models.meter import Meter
from babaisai.models.prices import BATCH, ListPrice
from babaisai.runs.costs.bounds import Bounds, size_of
from babaisai.runs.costs.tariff import cache_misses, is_unreported
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import AttemptRecord, Payment, Place, StudyPlace, TurnPlace

# A kill or an outage loses all that is on its way, and must not use up the limit. So more than a
# few requests at once may have only this share of it set aside.
_FEW, _MOST_AT_STAKE = 4, 0.25


class BudgetSpentError(FatalError):
    """The next attempt might pass the limit, and none is on its way that could leave room."""


class Budget:
    """One run's spending. All that it counts is in the run folder, so a resume counts the same."""

    def __init__(
        self,
        folder: RunFolder,
        bounds: Bounds,
        limit: float | None,
        listed: ListPrice | None,
        in_batches: bool = False,
    ) -> None:
        self.folder, self.bounds, self.limit, self.in_batches = folder, bounds, limit, in_batches
        self.sharing = [self]  # the budgets of all the models that the limit is for
        self.spent = 0.0  # by the attempts that have ended
        self.in_flight: dict[int, float] = {}  # what is set aside for each of the others
        self.at_stake = 0.0  # and for all of them
        self.begun = 0  # trials
        self.is_active = False  # whether it is being asked beside others, and has more to ask
        self.is_spent = False
        self.has_reply = in_batches and folder.has_answered
        self._listed = listed
        self._tiers = {listed.tier if listed else None, "default"}  # that a reply may be billed at
        self.most = lru_cache(maxsize=256)(self._most)

    @property
    def spent_in_all(self) -> float:
        return sum(budget.spent + budget.at_stake for budget in self.sharing)

    def count_stored(self, suites: Container[str], lesson: Sequence[Message]) -> None:
        """Count what earlier commands spent on these suites. A `lesson` shows a prompt's size."""
        contents, tariff = self.folder.contents, self.folder.tariff
        attempts = [attempt for attempt in contents.attempts.values() if attempt.suite in suites]
        self.spent += tariff.of_attempts(attempts)
        for attempt in attempts:
            seen = attempt.set_aside if attempt.status == "unreported" else attempt.usage
            self.bounds.learn(Usage(output=seen.output if seen else 0))
        sent = estimate_tokens(self.folder.record.settings["model"], lesson)
        for stored in contents.replies:
            usage = stored.start.usage
            if is_unreported(stored) and stored.payment.attempts is None:  # none was recorded
                usage = Usage(sent, self.unreported_output(stored.length))
            if usage and stored.place.suite in suites:
                self.spent += tariff.cost(usage, stored.payment.cost, stored.start.tier)
                self.bounds.learn(usage)
                self.note_tier(stored.start.tier)

    def has_room(self, worst: Usage, begins_trial: bool) -> bool:
        """Whether an attempt may go now. The runs of one limit take turns to begin a trial."""
        if self.limit is None:
            return True
        active = [budget for budget in self.sharing if budget.is_active or budget is self]
        if any(budget.is_spent for budget in self.sharing):
            raise BudgetSpentError
        if begins_trial and any(budget.begun < self.begun for budget in active):
            return False
        if any(budget.in_flight for budget in active):
            return self._fits_beside_others(self.most(worst), self.limit)
        # Only a request that goes alone may rest on the likely length of a reply.
        likely = replace(worst, output=self.bounds.likely_output)
        if self.spent_in_all + self.most(likely) > self.limit:
            self.is_spent = True
            raise BudgetSpentError
        return True

    def _fits_beside_others(self, cost: float, limit: float) -> bool:
        if self.spent_in_all + cost > limit:
            return False
        is_little = sum(budget.at_stake for budget in self.sharing) + cost <= _MOST_AT_STAKE * limit
        if self.in_batches:  # which a kill does not lose
            return self.has_reply or is_little or not self.in_flight
        if self.in_flight and not self.has_reply:
            return False  # the first goes alone, to show how this server counts
        return is_little or sum(len(budget.in_flight) for budget in self.sharing) < _FEW

    def hold(self, attempt: int, cost: float) -> None:
        self.in_flight[attempt] = cost
        self.at_stake += cost

    def settle(self, attempt: int, cost: float) -> None:
        self.at_stake -= self.in_flight.pop(attempt)
        self.spent += cost

    def cost(self, usage: Usage, tier: str | None) -> float:
        if self._listed:
            return self._listed.cost(usage, tier)
        return self.folder.tariff.cost(usage, tier=tier)

    def note_tier(self, tier: str | None) -> None:
        if tier not in self._tiers:
            self._tiers.add(tier)
            self.most.cache_clear()

    def unreported_output(self, characters: int) -> int:
        """Such a reply is not free, and may have had reasoning that we do not see."""
        return self.bounds.max_tokens or math.ceil(characters / CHARACTERS_PER_TOKEN)

    def _most(self, usage: Usage) -> float:
        """With a miss in the cache, at the dearest tier and hour."""
        if not self._listed:
            return self.folder.tariff.most(usage, BATCH if self.in_batches else None)
        tiers = {BATCH} if self.in_batches else self._tiers
        return max(self._listed.most(miss, tier) for miss in cache_misses(usage) for tier in tiers)


class RequestMeter(Meter):
    """The attempts at one request. Only the thread that sends them calls this."""

    def __init__(self, budget: Budget, place: Place, messages: Sequence[Message]) -> None:
        self._budget, self.place, self._messages = budget, place, messages
        self.is_first_turn = isinstance(place, TurnPlace) and place.turn == 0
        self._size, self._is_study = size_of(messages), isinstance(place, StudyPlace)
        self._parts: list[AttemptRecord] = []  # the attempts whose usage the reply will have
        self._has_started = False
        self.attempt: AttemptRecord  # the latest

    def start(self) -> bool:
        budget, bounds = self._budget, self._budget.bounds
        sent = bounds.input(self._messages, self._size, self._is_study)
        sent += sum(part.usage.output for part in self._parts if part.usage)  # it is read again
        worst = Usage(sent, bounds.output)
        if not budget.has_room(worst, self.is_first_turn and not self._has_started):
            return False
        attempt = AttemptRecord(
            attempt=budget.folder.contents.last_attempt + 1,
            id=self.place.id,
            suite=self.place.suite,
            status="sent",
            set_aside=worst,
            cost=budget.most(worst),
            tier=BATCH if budget.in_batches else None,
        )
        budget.folder.add_attempt(attempt)
        self._begin(attempt, budget.most(worst))
        return True

    def resume(self, attempt: AttemptRecord) -> None:
        """Take over an attempt that an earlier command left in a batch."""
        cost = self._budget.folder.tariff.of_attempts([attempt])
        self._budget.spent -= cost
        self._begin(attempt, cost)

    def _begin(self, attempt: AttemptRecord, cost: float) -> None:
        self._budget.begun += self.is_first_turn and not self._has_started
        self._budget.hold(attempt.attempt, cost)
        self.attempt, self._has_started = attempt, True

    def answered(self, reply: Reply) -> None:
        budget = self._budget
        if reply.usage:
            self._settle("continued", reply, None)
            self._parts.append(self.attempt)
            if reply.continuation:  # otherwise the reply's own line is the record
                budget.folder.add_attempt(self.attempt, reply)
        elif reply.status == "error":
            return self.failed(reply, billed=True)
        else:
            output = budget.unreported_output(len(reply.text) + len(reply.reasoning or ""))
            budget.bounds.learn(Usage(output=output))
            self._settle("unreported", reply, replace(self._set_aside, output=output))
            budget.folder.add_attempt(self.attempt)
        budget.has_reply = True

    def failed(self, reply: Reply, billed: bool) -> None:
        self._settle("failed", reply, self._set_aside if billed else None)
        self._budget.folder.add_attempt(self.attempt, reply)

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
        budget, usage = self._budget, reply.usage
        if usage:
            cost = budget.cost(usage, self.attempt.tier or reply.tier)
            budget.bounds.learn(usage, None if self._parts else self._size, self._is_study)
            budget.note_tier(reply.tier)
        else:
            cost = budget.most(otherwise) if otherwise else 0.0
        facts = {"status": status, "usage": usage, "set_aside": None if usage else otherwise}
        self.attempt = self.attempt.model_copy(update=facts | {"cost": cost})
        budget.settle(self.attempt.attempt, cost)
