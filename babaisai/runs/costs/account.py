"""One run's spending. All that it counts is in the run folder, so a resume counts the same."""

import math
from collections.abc import Container, Sequence
from functools import lru_cache

from babaisai.models import Message, Usage, estimate_tokens
from babaisai.models.catalogue import CHARACTERS_PER_TOKEN
from babaisai.models.prices import BATCH, ListPrice
from babaisai.runs.costs.bounds import Bounds
from babaisai.runs.costs.tariff import cache_misses, is_unreported
from babaisai.runs.folder import RunFolder


class Account:
    def __init__(
        self, folder: RunFolder, max_tokens: int | None, listed: ListPrice | None, in_batches: bool
    ) -> None:
        self.folder, self.listed, self.in_batches = folder, listed, in_batches
        self.model: str = folder.record.settings["model"]
        self.bounds = Bounds(self.model, max_tokens)
        self.spent = 0.0  # by the attempts that have ended
        self.in_flight: dict[int, float] = {}  # what is reserved for each of the others
        self.reserved = 0.0  # and for all of them
        self.begun = 0  # trials
        self.is_active = False  # whether it is being asked beside others, and has more to ask
        self.has_reply = in_batches and folder.has_answered
        self._tiers = {listed.tier if listed else None, "default"}  # that a reply may be billed at
        self.most = lru_cache(maxsize=256)(self._most)

    def count_stored(self, suites: Container[str], lesson: Sequence[Message]) -> None:
        """Count what earlier commands spent on these suites. A `lesson` shows a prompt's size."""
        contents, tariff = self.folder.contents, self.folder.tariff
        attempts = [attempt for attempt in contents.attempts.values() if attempt.suite in suites]
        self.spent += tariff.of_attempts(attempts)
        for attempt in attempts:
            seen = attempt.set_aside if attempt.status == "unreported" else attempt.usage
            self.bounds.learn(Usage(output=seen.output if seen else 0))
        sent = estimate_tokens(self.model, lesson)
        for stored in contents.replies:
            usage = stored.start.usage
            if is_unreported(stored) and stored.payment.attempts is None:  # none was recorded
                usage = Usage(sent, self.unreported_output(stored.length))
            if usage and stored.place.suite in suites:
                self.spent += tariff.cost(usage, stored.payment.cost, stored.start.tier)
                self.bounds.learn(usage)
                self.note_tier(stored.start.tier)

    def reserve(self, attempt: int, cost: float) -> None:
        self.in_flight[attempt] = cost
        self.reserved += cost

    def settle(self, attempt: int, cost: float) -> None:
        self.reserved -= self.in_flight.pop(attempt)
        self.spent += cost

    def cost(self, usage: Usage, tier: str | None) -> float:
        if self.listed:
            return self.listed.cost(usage, tier)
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
        if not self.listed:
            return self.folder.tariff.most(usage, BATCH if self.in_batches else None)
        tiers = {BATCH} if self.in_batches else self._tiers
        return max(self.listed.most(miss, tier) for miss in cache_misses(usage) for tier in tiers)
