"""No surprise bill: --max-cost and prices."""

import pytest

from babaisai import Reply, UserError
from babaisai.bench import load_runs
from babaisai.models import Price
from tests.models.loopback import Answer
from tests.running import PROVIDERS, is_study, run

PRICE = Price(10, 50, 1)
PRICED = {"price": "10,50,1", "shots": 10, "suite": "single-room", "seeds": 2}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_max_cost_stops_in_time_and_can_be_raised(server, out, provider):
    # The trials are far dearer than the study turn, and than any estimate.
    server.reply = lambda r: "Notes." if is_study(r) else Answer("Plan: goto[key]", reasoning=4000)
    server.delay = 0.01
    model = f"{provider}/test"
    trials = run(out, model, **PRICED, max_cost=3, concurrency=32)
    assert not trials.attrs["finished"]
    assert 2.4 < PRICE.cost(server.usage) <= 3
    assert load_runs(out)[0].cost == pytest.approx(PRICE.cost(server.usage))

    sent = len(server.requests)
    run(out, model, **PRICED, max_cost=3)
    assert len(server.requests) == sent
    assert run(out, model, **PRICED, max_cost=100).attrs["finished"]
    assert len(server.requests) == 52


def test_max_cost_covers_all_models_together(server, out):
    server.reply = Answer("Plan: goto[key]", reasoning=4000)
    run(out, ["openai/a", "baseline/copy", "openai/b"], **PRICED, max_cost=1)
    assert 0 < PRICE.cost(server.usage) <= 1


def test_max_cost_holds_when_usage_is_not_reported(out):
    trials = run(out, lambda messages: Reply("word " * 4000), **PRICED, max_cost=2)
    assert 0 < len(trials) < 10


@pytest.mark.parametrize(("name", "priced"), [("gpt-4o", True), ("gpt-oss-20b", False)])
def test_only_a_closed_model_keeps_its_price_on_another_server(server, out, capsys, name, priced):
    trials = run(out, f"openai/{name}")
    assert trials.cost.notna().all() == priced
    assert ("its maker's list price" in capsys.readouterr().err) == priced


def test_an_unknown_price_is_not_zero_and_can_be_given_later(server, out):
    with pytest.raises(UserError, match="--price"):
        run(out, max_cost=1)
    assert run(out).cost.isna().all()
    assert load_runs(out)[0].cost is None
    run(out, price="10,50,1")
    run(out)
    assert load_runs(out)[0].cost == pytest.approx(PRICE.cost(server.usage))
    assert len(server.requests) == 6
