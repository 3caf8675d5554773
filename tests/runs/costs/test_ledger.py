"""No surprise bill: --max-cost and prices."""

import genai_prices
import pytest

from babaisai import Reply, UserError
from babaisai.models import Price
from babaisai.report import print_report
from babaisai.runs.run import load_runs
from tests.models.loopback import Answer, Events, Fault
from tests.running import APIS, PROVIDERS, is_study, run, start, stored, wait_until

PRICE = Price(10, 50, 1)
GEMINI = "google/gemini-4-argon"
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


def bill(server):
    return PRICE.cost(server.usage)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("failure", [{"finish": "OTHER"}, {"breaks": "cut"}])
def test_failed_attempts_count_and_stay_counted(server, out, capsys, provider, failure):
    dear = Answer("Plan: goto[ball]", reasoning=29_990, **failure)
    server.reply = lambda r: dear if server.requests.index(r) % 2 else "Plan: goto[key]"
    options = PRICED | {"max_cost": 5, "max_tokens": 30_000}
    assert not run(out, f"{provider}/test", **options).attrs["finished"]
    assert 3 < bill(server) <= 5
    assert ("whose cost is unknown" in capsys.readouterr().err) == ("breaks" in failure)

    sent, (stored_run,) = len(server.requests), load_runs(out)
    run(out, f"{provider}/test", **options)
    assert len(server.requests) == sent
    assert len(stored_run.lost) == sent // 2
    assert stored_run.cost - stored_run.doubt - 1e-9 <= bill(server) <= stored_run.cost + 1e-9
    if "finish" in failure:
        assert (stored_run.usage, stored_run.doubt) == (server.usage, 0)
        assert "Plan: goto[ball]" in [line.get("text") for line in stored(out, "attempts.jsonl")]
    print_report(out)
    said = " ".join(capsys.readouterr().out.split())
    assert f"{sent // 2} attempts failed" in said
    assert ("may be up to" in said) == ("breaks" in failure)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_rejected_attempt_costs_nothing(server, out, provider):
    server.script("429", "500", "503", "529")
    run(out, f"{provider}/test", price="10,50,1", max_cost=3, max_tokens=30_000)
    assert load_runs(out)[0].cost == pytest.approx(bill(server))
    assert load_runs(out)[0].lost == ()


def slow_and_long(server, tokens):
    """One reply in five."""

    def is_long(request):
        return server.requests.index(request) % 5 == 4

    server.reply = lambda r: Answer("Plan: goto[key]", reasoning=tokens - 4 if is_long(r) else 0)
    server.delay = lambda request: 0.2 if is_long(request) else 0


@pytest.mark.parametrize("provider", PROVIDERS)
def test_slow_long_replies_do_not_pass_the_limit(server, out, provider):
    slow_and_long(server, 32_000)
    run(out, f"{provider}/test", **PRICED, max_cost=5, max_tokens=32_000, concurrency=64)
    assert 3.3 < bill(server) <= 5


@pytest.mark.parametrize("model", [*APIS, "openai/unknown"])
def test_max_cost_holds_with_no_other_flag(server, out, capsys, model):
    def reply(request):
        return Answer("Plan: none", reasoning=0 if len(server.requests) < 6 else 60_000)

    server.reply, server.delay = reply, 0.02
    trials = run(out, model, **PRICED, max_cost=20)
    assert 16 < bill(server) <= 20 and set(trials.status) == {"answered"}
    assert len(trials) + len(stored(out, "studies.jsonl")) == len(server.requests)
    assert ("we send a limit of 128,000" in capsys.readouterr().err) == ("unknown" in model)


@pytest.mark.parametrize("model", APIS)
def test_a_run_that_fits_finishes_though_one_long_reply_would_not(server, out, model):
    assert run(out, model, **PRICED, max_cost=1).attrs["finished"]
    assert bill(server) <= 1


def test_a_reply_that_the_last_of_the_money_cuts_is_not_scored(server, out):
    server.reply = Answer("Plan: goto[key]", reasoning=50_000)
    flags = {"price": "10,50", "shots": 0, "generations": 1}
    assert len(run(out, **flags, max_cost=1)) == 0
    assert 0.9 < bill(server) <= 1 and load_runs(out)[0].cost == pytest.approx(bill(server))
    assert len(run(out, **flags, max_cost=1.5)) == 0 and len(server.requests) == 1
    assert list(run(out, **flags, max_cost=10).plan) == ["goto[key]"]


def test_a_roomy_limit_costs_no_concurrency(server, out):
    server.reply, server.delay = Answer("Plan: none", reasoning=9, thought="Hm. " * 90), 3
    run(out, price="1,10", shots=0, generations=8, max_cost=15)  # 11 times a request's most
    assert [request.earlier for request in server.requests] == [0] * 8


@pytest.mark.parametrize("name", ["google", "vertex"])
def test_each_hop_is_reserved_recorded_and_kept(server, out, name):
    server.script(Answer("Plan: goto[key]", reasoning=500_000), "503")
    model = f"{name}/gemini-4-argon"
    flags = {"price": "1,5", "shots": 0, "generations": 1, "base_url": server.url(name)}
    assert len(run(out, model, **flags, max_cost=3)) == 0
    assert 2.3 < Price(1, 5).cost(server.usage) <= 3
    assert load_runs(out)[0].usage == server.usage
    trials, (stored_run,) = run(out, model, **flags, max_cost=5), load_runs(out)
    assert (trials.plan[0], trials.output_tokens[0]) == ("goto[key]", 500_004)
    assert stored_run.cost == pytest.approx(Price(1, 5).cost(server.usage))
    assert (len(server.requests), stored_run.lost, stored_run.health.warnings(0)) == (9, (), {})


@pytest.mark.parametrize(
    ("message", "goes_on"), [("The continuation token has expired.", False), ("Bad place.", True)]
)
def test_hops_are_begun_again_only_if_their_token_is_refused(server, out, message, goes_on):
    refusal = Fault("400", body={"error": {"message": message}})
    server.script("Plan: none", Answer("Plan: none", reasoning=100_000), refusal)
    flags = {"price": "10,50,1", "shots": 0, "generations": 2, "concurrency": 1}
    assert list(run(out, GEMINI, **flags).status) == ["answered", "error"]
    assert run(out, GEMINI, **flags).attrs["finished"]
    assert ("continuationToken" in server.requests[3].body) == goes_on
    assert load_runs(out)[0].cost == pytest.approx(bill(server))


def test_a_tight_limit_buys_whole_replies_and_not_many_beginnings(server, out, capsys):
    server.reply, server.delay = Answer("Plan: none", reasoning=500_000), 0.05
    trials = run(out, GEMINI, price="2,10", shots=0, generations=8, max_cost=30)
    assert len(trials) >= 2 and 28 < Price(2, 10).cost(server.usage) <= 30  # each costs $8.68
    print_report(out)
    assert "attempts failed" not in capsys.readouterr().out


def test_a_gateway_that_joins_the_hops_itself_cannot_pass_the_limit(server, out):
    server.reply = Answer("Plan: none", reasoning=300_000)
    run(out, "openai/gemini-4-argon", price="2,10", shots=0, generations=8, max_cost=5)
    assert 3 < Price(2, 10).cost(server.usage) <= 5


@pytest.mark.parametrize(
    ("model", "event"),
    [
        (APIS[0], {"error": {"code": 429}}),
        (APIS[1], {"type": "error", "code": "rate_limit_exceeded"}),
        (APIS[2], {"error": {"code": 503}}),
        (APIS[3], {"type": "error", "error": {"type": "overloaded_error"}}),
    ],
)
def test_a_stream_that_only_says_that_the_server_is_busy_costs_nothing(server, out, model, event):
    server.script(Events([event]))
    assert run(out, model, **PRICED, max_cost=1).attrs["finished"]
    assert load_runs(out)[0].cost == pytest.approx(bill(server))


def test_a_longer_limit_in_the_extra_body_is_the_one_that_is_set_aside(server, out):
    slow_and_long(server, 32_000)
    options = {"max_tokens": 10, "extra_body": {"max_tokens": 32_000}}
    run(out, **PRICED, **options, max_cost=4, concurrency=64)
    assert 2 < bill(server) <= 4


def test_what_was_on_its_way_at_a_kill_counts(server, out):
    server.reply = Answer("Plan: goto[key]", reasoning=9_990)
    server.delay = lambda request: 600 if request.earlier >= 2 else 0
    flags = ["--suite=composition", "--seeds=1", "--shots=2", "--generations=20"]
    process = start(server, out, *flags, "--price=10,50,1", "--max-cost=5", "--max-tokens=10000")
    wait_until(lambda: len(server.requests) >= 6, process)
    process.kill()
    process.communicate()
    server.delay = 0
    run(out, generations=20, price="10,50,1", max_cost=5, max_tokens=10_000)
    assert 4 < bill(server) <= load_runs(out)[0].cost <= 5


@pytest.mark.parametrize(
    ("model", "asked", "tier", "context"),
    [
        (
            "openai/gpt-6-luna",
            {"service_tier": "priority"},
            "priority",
            {"service_tier": "priority"},
        ),
        ("openai/gpt-6-luna", {"service_tier": "priority"}, "default", None),
        ("openai/gpt-6-luna", None, "flex", {"service_tier": "flex"}),
        (
            "google/gemini-4-argon",
            {"serviceTier": "priority"},
            None,
            {"service_tier": "priority"},
        ),
        ("anthropic/claude-fable-5-2", {"speed": "fast"}, "fast", {"speed": "fast"}),
    ],
)
@pytest.mark.parametrize("prompt_tokens", [3_000, 300_000])
def test_each_reply_is_priced_as_genai_prices_would(
    server, out, model, asked, tier, context, prompt_tokens
):
    server.reply = Answer("Plan: none", reasoning=997, tier=tier, prompt_tokens=prompt_tokens)
    trials = run(out, model, extra_body=asked, shots=0, generations=2)
    maker, name = model.split("/")
    usage = genai_prices.Usage(input_tokens=prompt_tokens, output_tokens=1_000)
    each, standard = (
        float(genai_prices.calc_price(usage, name, provider_id=maker, price_context=it).total_price)
        for it in (context, None)
    )
    assert (each == standard) == (context is None)
    assert trials.cost.tolist() == [pytest.approx(each)] * 2
    assert load_runs(out)[0].cost == pytest.approx(2 * each)
    run(out, model, extra_body=asked, shots=0, generations=2, price="0,1000")
    assert load_runs(out)[0].cost == pytest.approx(2)
