"""What tokens cost, from the table that genai-prices ships or from the user."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from babaisai.errors import UserError
from babaisai.models.catalogue import PROVIDERS
from babaisai.models.messages import Usage

BATCH = "batch"  # the tier of a reply that came in a batch
BATCH_SHARE = 0.5  # of the price, at all three providers

_FORM = "--price is INPUT,OUTPUT[,CACHED[,CACHE_WRITE]] in dollars per million tokens, as in 2.5,10"
_TIER_FIELDS = ("speed", "service_tier", "serviceTier")
_CLOSED = re.compile(
    r"(openai|azure)[\w-]*/(gpt-\d|o\d)|google/gemini-|(anthropic|azure)/claude-|vertex/|bedrock"
)
_LISTED_AS = {"vertex": "google", "bedrock": "aws"}


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens. Cache reads and writes cost as much as input unless given."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        if not all(rate is None or 0 <= rate < math.inf for rate in vars(self).values()):
            raise UserError(f"A price must be 0 or more. {_FORM}.")

    @classmethod
    def parse(cls, text: str) -> "Price":
        try:
            rates = [float(part.strip().removeprefix("$")) for part in text.split(",")]
        except ValueError:
            rates = []
        if not 2 <= len(rates) <= 4:
            raise UserError(f"Cannot read the price {text[:100]!r}. {_FORM}.")
        return cls(*rates)

    def cost(self, usage: Usage, tier: str | None = None) -> float:
        if tier == BATCH:
            return BATCH_SHARE * self.cost(usage)
        return (
            max(usage.input - usage.cached - usage.cache_write, 0) * self.input
            + usage.cached * (self.input if self.cached is None else self.cached)
            + usage.cache_write * (self.input if self.cache_write is None else self.cache_write)
            + usage.output * self.output
        ) / 1e6


FREE = Price(0, 0)


class ListPrice:
    """A model's entry in genai-prices, whose rates may turn on the tier, the hour and the size."""

    def __init__(self, provider: Any, model: Any, tier: str | None) -> None:
        self._provider, self._model = provider, model
        self.tier = tier  # that requests ask for
        self.context_window: int | None = model.context_window
        now = datetime.now(UTC)
        coming = (now + timedelta(minutes=30 * step) for step in range(49))
        # A moment for each set of rates that the next day has.
        self._moments = list({repr(model.get_prices(at)): at for at in coming}.values())

    def flat(self, standard: bool = False) -> Price | None:
        """Today's rates for short prompts, at the tier that is asked for or the standard one."""
        listed = self._model.get_prices(
            datetime.now(UTC), _context(None if standard else self.tier)
        )

        def rate(kind: str) -> float | None:
            value = getattr(listed, f"{kind}_mtok", None)
            return None if value is None else float(getattr(value, "base", value))

        sent, received = rate("input"), rate("output")
        if sent is None or received is None:
            return None
        return Price(sent, received, rate("cache_read"), rate("cache_write"))

    def cost(self, usage: Usage, tier: str | None = None, at: datetime | None = None) -> float:
        """Of one request, at the tier that its reply names, or else the one asked for."""
        import genai_prices

        cached = min(usage.cached, usage.input)  # it raises on counts that do not add up
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            cache_read_tokens=cached,
            cache_write_tokens=min(usage.cache_write, usage.input - cached),
            output_tokens=usage.output,
            output_reasoning_tokens=min(usage.reasoning, usage.output),
        )

        def priced(context: dict[str, str]) -> float:
            found = self._model.calc_price(
                tokens, self._provider, genai_request_timestamp=at, price_context=context
            )
            return float(found.total_price)

        if tier != BATCH:
            return priced(_context(tier or self.tier))
        full, in_batch = priced({}), priced({"processing": BATCH})
        return in_batch if in_batch < full else BATCH_SHARE * full  # the table may lack the rate

    def most(self, usage: Usage, tier: str | None = None) -> float:
        """The cost at the dearest hour."""
        return max(self.cost(usage, tier, at) for at in self._moments)


def _context(tier: str | None) -> dict[str, str]:
    return {"service_tier": tier.lower(), "speed": tier.lower()} if tier else {}


def list_price(
    name: str, endpoint: str | None = None, extra: dict[str, Any] | None = None
) -> ListPrice | None:
    """A model's name says nothing of another server's prices. `extra` may ask for a tier."""
    prefix, _, model = name.partition("/")
    if prefix not in PROVIDERS:
        return None
    from genai_prices.data_snapshot import get_snapshot

    prefix = prefix.removesuffix("-responses")
    try:
        found = get_snapshot().find_provider_model(
            model, None, None if endpoint else _LISTED_AS.get(prefix, prefix), endpoint
        )
    except LookupError:
        return None
    tiers = [str(extra[field]) for field in _TIER_FIELDS if extra and field in extra]
    listed = ListPrice(*found, tiers[0] if tiers else None)
    return listed if listed.flat() else None


def is_closed(name: str) -> bool:
    """Whether only its maker runs a model, so that any other server must relay to the maker's."""
    return _CLOSED.match(name) is not None


def dollars(amount: float | None) -> str:
    """A small sum keeps its digits, so that it never reads as nothing."""
    if amount is None:
        return "unknown"
    if amount >= 0.05 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.0001 else "under $0.0001"
