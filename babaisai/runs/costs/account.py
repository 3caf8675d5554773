"""One run's spending. All that it counts is in the run folder, so a resume counts the same."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache

from babaisai.models import Message, Reply, Usage, estimate_tokens
from babaisai.models.catalogue import CHARACTERS_PER_TOKEN
from babaisai.models.prices import BATCH, ListPrice
from babaisai.runs.costs.bounds import Bounds
from babaisai.runs.costs.tariff import Bill, Tariff, is_unreported
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import AttemptRecord


class Account:
    def __init__(
        self, folder: RunFolder, bounds: Bounds, entry: ListPrice | None, in_batches: bool
    ) -> None:
        self.folder, self.bounds, self.in_batches = folder, bounds, in_batches
        self.model: str = folder.record.settings["model"]
        self.tariff = Tariff(folder.record.price, folder.record.listed, entry)
        self.bill = Bill()  # with the reservations of the attempts in flight
        self.in_flight: dict[int, float] = {}  # what is reserved for each of those
        self.ahead: dict[int, float] = {}  # what the further hops of their replies may cost
        self.begun = 0  # trials
        self.is_active = False  # whether it is being asked beside others, and has more to ask
        asked = entry.tier if entry else None
        self._tiers: set[str | None] = {BATCH} if in_batches else {asked, "default"}
        self.most = lru_cache(maxsize=256)(self._most)

    @property
    def can_begin(self) -> bool:
        """False while an adaptive test waits for the end of its round, which holds up no other."""
        task = self.folder.task
        return not task.adaptive or self.begun < task.chosen.total()

    def count_stored(self, suites: Container[str], lesson: Sequence[Message]) -> None:
        """Count what earlier commands spent on these suites. A `lesson` shows a prompt's size."""
        contents = self.folder.contents
        replies = [reply for reply in contents.replies if reply.place.suite in suites]
        attempts = [attempt for attempt in contents.attempts.values() if attempt.suite in suites]
        self.bill = self.tariff.bill(replies, attempts)
        sent = estimate_tokens(self.model, lesson)
        for stored in replies:
            if is_unreported(stored) and stored.payment.attempts is None:  # none was recorded
                self.bill += Bill(self.tariff.cost(Usage(sent, self._unreported(stored.length))))
            self._note_tier(stored.start.tier)
            if stored.start.usage and len(stored.payment.attempts or ()) <= 1:
                self.bounds.learn(stored.start.usage)
        for attempt in attempts:
            self._learn(attempt, attempt.usage)

    def reserve(self, attempt: AttemptRecord, written: int) -> None:
        """`written` is the tokens of its reply's earlier parts."""
        if written and (hop := self.bounds.hop) and (worst := attempt.set_aside):
            done = range(hop, self.bounds.longest - written, hop)
            self.ahead[attempt.attempt] = sum(self.most(worst + Usage(more)) for more in done)
        reserved = self.tariff.bill(attempts=[attempt])
        self.in_flight[attempt.attempt] = reserved.cost
        self.bill += reserved

    def settle(
        self, sent: AttemptRecord, status: str, came: Reply, billed: bool = True
    ) -> AttemptRecord:
        """Count an attempt at its usage. If that is unknown and it may be billed, at its most."""
        aside, tier = sent.set_aside if billed else None, sent.tier
        if came.usage:
            aside, cost = None, self.tariff.cost(came.usage, tier or came.tier)
            self._note_tier(came.tier)
            self._learn(sent, came.usage)
        elif aside and status == "unreported" and not (self.bounds.is_ours or self.bounds.is_given):
            length = len(came.text) + len(came.reasoning or "")
            aside = replace(aside, output=self._unreported(length))
            cost = self.most(aside)
            self.bounds.learn(Usage(output=aside.output))
        else:
            cost = (sent.cost or 0.0) if aside else 0.0
        facts = {"status": status, "usage": came.usage, "set_aside": aside, "cost": cost}
        settled = sent.model_copy(update=facts)
        self.bill += self.tariff.bill(attempts=[settled]) - self.tariff.bill(attempts=[sent])
        self.in_flight.pop(sent.attempt, None)
        self.ahead.pop(sent.attempt, None)
        return settled

    def _learn(self, attempt: AttemptRecord, usage: Usage | None) -> None:
        """A later hop reads the earlier ones, so its input is not that of one prompt."""
        if usage:
            self.bounds.learn(replace(usage, input=0) if attempt.after else usage)

    def _unreported(self, characters: int) -> int:
        """The tokens of a reply that was sent no limit, and reported no usage."""
        by_text = math.ceil(characters / CHARACTERS_PER_TOKEN)
        return self.bounds.longest if self.bounds.is_given else by_text

    def _note_tier(self, tier: str | None) -> None:
        if tier not in self._tiers and not self.in_batches:
            self._tiers.add(tier)
            self.most.cache_clear()

    def _most(self, usage: Usage) -> float:
        """At the dearest tier that a reply may be billed at."""
        return max(self.tariff.most(usage, tier) for tier in self._tiers)
