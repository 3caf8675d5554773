"""A run's prices, and the one place where what it has cost is added up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from babaisai.models import FREE, Price, Usage
from babaisai.models.prices import ListPrice
from babaisai.runs.contents import StoredReply
from babaisai.runs.format import AttemptRecord


@dataclass(frozen=True)
class Bill:
    """Dollars. The provider charges at most `cost`, and at least `cost - doubt`."""

    cost: float = 0.0
    doubt: float = 0.0  # what is reserved for attempts whose usage never came

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(self.cost + other.cost, self.doubt + other.doubt)

    def __sub__(self, other: "Bill") -> "Bill":
        return Bill(self.cost - other.cost, self.doubt - other.doubt)


@dataclass(frozen=True)
class Tariff:
    """Where the price is `listed`, it varies, so each line is stored with its own cost."""

    price: Price | None = None
    listed: bool = False
    entry: ListPrice | None = None  # in the list, while the run is being asked

    def cost(self, usage: Usage, tier: str | None = None) -> float:
        """Of one request, now; 0 if there is no price."""
        rates = self.entry or self.price
        return rates.cost(usage, tier) if rates else 0.0

    def most(self, usage: Usage, tier: str | None = None) -> float:
        """At the dearest hour, whether the prompt is plain input or is written to the cache."""
        priced = self.entry.most if self.entry else self.cost
        return max(priced(usage, tier), priced(replace(usage, cache_write=usage.input), tier))

    def bill(
        self, replies: Iterable[StoredReply] = (), attempts: Iterable[AttemptRecord] = ()
    ) -> Bill:
        """For stored replies, and for attempts that no stored reply accounts for."""
        cost = sum(self._paid(r.start.usage, r.start.tier, r.payment.cost) for r in replies)
        doubt = 0.0
        for attempt in attempts:
            if not attempt.set_aside:
                cost += self._paid(attempt.usage, attempt.tier, attempt.cost)
            elif self.listed and attempt.cost is not None:
                doubt += attempt.cost
            else:
                doubt += self.most(attempt.set_aside, attempt.tier)
        return Bill(cost + doubt, doubt)

    def of_replies(self, replies: Iterable[StoredReply]) -> float | None:
        """None if that cannot be known."""
        replies = list(replies)
        if self.price is None or (self.price != FREE and any(map(is_unreported, replies))):
            return None
        return self.bill(replies).cost

    def _paid(self, usage: Usage | None, tier: str | None, stored: float | None) -> float:
        if self.listed and stored is not None:
            return stored
        return self.price.cost(usage, tier) if self.price and usage else 0.0


def is_unreported(reply: StoredReply) -> bool:
    """A request that a filter turns away reports no usage either, but is not billed."""
    return not (reply.start.usage or reply.start.error or reply.failed)


def total(usages: Iterable[Usage | None]) -> Usage | None:
    reported = [usage for usage in usages if usage]
    return sum(reported, Usage()) if reported else None
