"""Keep a run under --max-cost, by setting money aside for each request before it is sent."""

from collections.abc import Sequence

from babaisai.models import Message, Price, Reply, Usage, estimate_tokens
from babaisai.transports.transport import Request

TYPICAL_OUTPUT = 1_000  # tokens; a guess, until a reply has been seen


class Budget:
    """Only a reply tells what it costs, so each is expected to be dearer than all before it."""

    def __init__(self, limit: float, price: Price, model: str, max_tokens: int | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self.sharing = [self]  # the budgets of all the models that the limit is for
        self.used_up = False
        self._price, self._model, self._max_tokens = price, model, max_tokens
        self._most_input = self._most_output = 0
        self._held: dict[str, float] = {}
        self._seen: set[bool] = set()  # whether study turns, and trials, have had a reply

    @property
    def spent_in_all(self) -> float:
        return sum(budget.spent for budget in self.sharing)

    def reserve(self, request: Request) -> bool:
        """Set money aside, if the request is safe to send now."""
        # The first request of a kind goes alone, as nothing is known of its reply.
        if self._held and request.is_study not in self._seen:
            return False
        worst = self._worst(estimate_tokens(self._model, request.messages))
        fits = self.spent_in_all + sum(self._held.values()) + worst <= self.limit
        self.used_up = not fits
        if fits:
            self._held[request.id] = worst
        return fits

    def settle(self, request: Request, reply: Reply) -> None:
        del self._held[request.id]
        self.count(reply, request.messages)
        if reply.status != "error":
            self._seen.add(request.is_study)

    def count(self, reply: Reply, messages: Sequence[Message]) -> None:
        usage = reply.usage
        if usage is None and reply.status != "error":  # unreported, but not free
            sent = estimate_tokens(self._model, messages)
            usage = Usage(sent, estimate_tokens(self._model, [Message("assistant", (reply.text,))]))
        if usage:
            self.spent += self._price.cost(usage)
            self._most_input = max(self._most_input, usage.input)
            self._most_output = max(self._most_output, usage.output)

    def _worst(self, tokens: int) -> float:
        """A miss in the cache, a longer prompt than any yet, and twice the longest reply."""
        sent = round(1.2 * max(tokens, self._most_input))
        output = 2 * self._most_output or TYPICAL_OUTPUT
        output = max(min(output, self._max_tokens or output), self._most_output)
        return max(self._price.cost(Usage(sent, output, cache_write=n)) for n in (0, sent))
