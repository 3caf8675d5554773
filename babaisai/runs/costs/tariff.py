"""What the replies and the failed attempts of a run have cost."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from babaisai.models import FREE, Price, Usage
from babaisai.runs.contents import StoredReply
from babaisai.runs.format import AttemptRecord


@dataclass(frozen=True)
class Tariff:
    """A run's price. Where that is `listed`, the cost that is stored with a line comes first."""

    price: Price | None = None
    listed: bool = False

    def cost(
        self, usage: Usage | None, stored: float | None = None, tier: str | None = None
    ) -> float:
        """Dollars; 0 for what has no price or no usage."""
        if self.listed and stored is not None:
            return stored
        return self.price.cost(usage, tier) if self.price and usage else 0.0

    def of_replies(self, replies: Iterable[StoredReply]) -> float | None:
        """None if that cannot be known."""
        replies = list(replies)
        if self.price is None or (self.price != FREE and any(map(is_unreported, replies))):
            return None
        return sum((self.cost(r.start.usage, r.payment.cost, r.start.tier) for r in replies), 0.0)

    def most(self, usage: Usage, tier: str | None = None) -> float:
        return max(self.cost(miss, tier=tier) for miss in cache_misses(usage))

    def of_attempts(self, attempts: Iterable[AttemptRecord]) -> float:
        return sum(map(self._of_attempt, attempts), 0.0)

    def _of_attempt(self, attempt: AttemptRecord) -> float:
        if attempt.set_aside and not (self.listed and attempt.cost is not None):
            return self.most(attempt.set_aside, attempt.tier)
        return self.cost(attempt.usage, attempt.cost, attempt.tier)


def cache_misses(usage: Usage) -> tuple[Usage, Usage]:
    """The prompt may be billed as plain input, or as written to the cache."""
    return usage, replace(usage, cache_write=usage.input)


def is_unreported(reply: StoredReply) -> bool:
    """A request that a filter turns away reports no usage either, but is not billed."""
    return not (reply.start.usage or reply.start.error or reply.failed)


def total(usages: Iterable[Usage | None]) -> Usage | None:
    reported = [usage for usage in usages if usage]
    return sum(reported, Usage()) if reported else None
