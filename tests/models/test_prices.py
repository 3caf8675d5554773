"""Prices agree with genai-prices, and an unknown one is never zero."""

from datetime import UTC, datetime, time
from decimal import Decimal

import genai_prices
import pytest
from genai_prices import types

from babaisai.errors import UserError
from babaisai.models import Price, Usage
from babaisai.models.prices import ListPrice, list_price


@pytest.mark.parametrize(
    "name", ["openai/gpt-4o", "google/gemini-2.5-flash", "anthropic/claude-sonnet-4-5"]
)
def test_cost_is_what_genai_prices_computes(name):
    provider, model = name.split("/")
    theirs = genai_prices.Usage(
        input_tokens=9000, output_tokens=700, cache_read_tokens=6000, cache_write_tokens=1000
    )
    expected = genai_prices.calc_price(theirs, model, provider_id=provider).total_price
    usage = Usage(9000, 700, cached=6000, cache_write=1000, reasoning=300)
    assert list_price(name).flat().cost(usage) == pytest.approx(float(expected))


def test_unknown_models_and_servers_have_no_price():
    assert list_price("openai/no-such-model") is None
    assert list_price("baseline/solver") is None
    assert list_price("openai/gpt-4o", "http://127.0.0.1:8000/v1") is None
    assert list_price("openai/openai/gpt-4o", "https://openrouter.ai/api/v1").flat().input > 0


def test_a_users_price():
    usage = Usage(2_000_000, 1_000_000, cached=1_000_000)
    assert Price.parse("2, $10").cost(usage) == 14
    assert Price.parse("2,10,0").cost(usage) == 12


@pytest.mark.parametrize("text", ["", "2", "a,b", "1,2,3,4,5", "-1,2", "nan,1"])
def test_a_bad_price_shows_the_form(text):
    with pytest.raises(UserError, match="INPUT,OUTPUT"):
        Price.parse(text)


def test_a_price_by_the_hour():
    """The entry is made up, as the listed ones come and go."""

    def rates(dollars):
        return types.ModelPrice(input_mtok=Decimal(dollars), output_mtok=Decimal(dollars))

    peak = types.TimeOfDateConstraint(time(6, tzinfo=UTC), time(10, tzinfo=UTC))
    prices = [
        types.ConditionalPrice(prices=rates(1)),
        types.ConditionalPrice(peak, prices=rates(3)),
    ]
    model = types.ModelInfo(id="m", match=types.ClauseEquals("m"), prices=prices)
    listed = ListPrice(types.Provider(id="p", name="P", api_pattern="p"), model, None)
    usage = Usage(1_000_000, 1_000_000)
    hours = [datetime(2026, 1, 1, hour, tzinfo=UTC) for hour in (5, 7, 11)]
    assert [listed.cost(usage, at=at) for at in hours] == [2, 6, 2]
    assert listed.most(usage) == 6


def test_counts_that_do_not_add_up_are_still_priced():
    assert list_price("openai/gpt-4o").cost(Usage(10, 5, cached=50, cache_write=9, reasoning=9)) > 0
