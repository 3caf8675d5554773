"""Batches, through each provider's real SDK."""

import math
import os
import random
import signal
import threading
from collections import Counter

import pytest

from babaisai import UserError
from babaisai.models import Price
from babaisai.models.batches.apis import BATCH_APIS
from babaisai.runs.run import load_runs
from tests.models.loopback import Answer, Fault
from tests.running import PROVIDERS, is_study, numbered, run, stored
from tests.support import FULL

PRICE = Price(3, 15, 0.3, 3.75)
SMALL = {"view": "text", "batch": True}
EVENTS = ("upload", "create", "created", "look", "download")  # Anthropic has no upload
each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def bill(server):
    return PRICE.cost(server.bill) / 2


def sizes(server):
    return [len(batch.requests) for batch in server.batches]


def leave_at(server, event):
    """Run a command until the server stops answering at this event."""
    server.on = lambda now: Fault("key") if now == event else None


@each_provider
def test_no_kill_buys_a_request_twice_or_loses_a_reply(batches, out, launcher, provider):
    rng, child = random.Random(provider), None
    batches.reply, batches.row_failures, batches.expiries = numbered(), 0.3, 0.3
    # The two worst moments come first. The rest are at random, and mostly between two calls.
    events = EVENTS[provider == "anthropic" :]
    kills = [("created", 0), ("create", 0), ("download", 0.02)]
    kills += [(rng.choice(events), rng.choice([0, rng.random() / 20])) for _ in range(17 * FULL)]
    expected, timers = len(kills), []

    def kill(process):
        if process == child:
            os.kill(process, signal.SIGKILL)

    def on(event):
        if kills and event == kills[0][0] and not timers:
            if delay := kills.pop(0)[1]:
                timers.append(threading.Timer(delay, kill, [child]))
                return timers[0].start()
            timers.append(kill(child))
            raise ConnectionError

    batches.on = on
    flags = {"model": f"{provider}/test", "base_url": batches.url(provider), "out": str(out)}
    flags |= {"suite": "goto_win", "shots": 1, "seeds": 3, "quiet": True, "retries": 50, **SMALL}
    flags |= {"generations": 0, "price": "3,15,0.3,3.75"}
    killed, status = 0, 0
    while kills or status:
        flags["generations"] += 0 if status else 8  # so that there is always something to ask
        timers.clear()
        child = launcher.start(flags)
        status, child = launcher.wait(), None
        killed += status == signal.SIGKILL
        if not kills and killed < expected:  # a command ended before its kill came
            kills.append((rng.choice(events), 0))
        assert status in (0, signal.SIGKILL)

    print(
        f"{provider}: {killed} kills, {len(batches.batches)} batches, {len(batches.rows)} replies"
    )
    assert killed >= expected and batches.repeats == []
    lines = stored(out, "studies.jsonl") + stored(out)
    assert Counter(line["text"] for line in lines) == Counter(row.text for row in batches.rows)
    assert len({line["id"] for line in lines}) == len(lines) == 3 + 3 * flags["generations"]
    (kept,) = load_runs(out)
    assert kept.cost - kept.doubt == pytest.approx(bill(batches))


@pytest.mark.parametrize("provider", [*PROVIDERS, "openai-responses"])
def test_a_batch_holds_what_would_be_sent_live_studies_first(batches, out, provider, monkeypatch):
    settings = {"temperature": 0.5, "max_tokens": 99, "reasoning_effort": "low", "seeds": 2}
    settings |= {"extra_body": {"top_k": 3}, "generations": 3, "model": f"{provider}/test"}
    run(out / "live", **settings)
    monkeypatch.setattr(BATCH_APIS[provider], "most_requests", 4)
    assert run(out / "batch", **settings, batch=True).attrs["finished"]
    assert sizes(batches) == [2, 4, 2]
    assert all(map(is_study, batches.batches[0].requests.values()))
    for row in batches.rows:
        (live, *_) = [each for each in batches.requests if each.messages == row.messages]
        assert {
            k: v for k, v in live.body.items() if not k.startswith(("stream", "back"))
        } == row.body


def test_a_batch_is_split_by_its_bytes_and_by_the_accounts_queue(batches, out, monkeypatch):
    run(out / "one", shots=0, generations=1, **SMALL)
    size = len(batches._files["f0"])
    monkeypatch.setattr(BATCH_APIS["openai"], "most_bytes", 3 * size)
    run(out / "bytes", "openai/other", shots=0, generations=7, **SMALL)
    assert sizes(batches) == [1, 3, 3, 1]
    batches.queue_limit = 2
    assert run(out / "queue", "openai/third", shots=0, retries=0, **SMALL).attrs["finished"]


@each_provider
def test_a_running_batch_is_collected_later_and_never_asked_live(batches, out, provider):
    model, batches.looks = f"{provider}/test", 99
    run(out, model, view="text", generations=1)
    leave_at(batches, "look")
    with pytest.raises(UserError, match="rejected the key"):
        run(out, model, generations=3, **SMALL)
    batches.on = lambda event: None
    with pytest.raises(UserError, match="batch of 2 that is still running"):
        run(out, model, view="text")
    batches.looks = 0
    assert len(run(out, model, view="text")) == 5
    assert (len(batches.requests), sizes(batches)) == (4, [2])


def test_a_folder_with_nothing_but_a_running_batch_is_not_started_afresh(batches, out):
    leave_at(batches, "look")
    with pytest.raises(UserError):
        run(out, **SMALL)
    with pytest.raises(UserError, match="different run"):
        run(out, temperature=1, **SMALL)
    with pytest.raises(UserError, match="Collect them first"):
        run(out, view="text", export_requests=out / "requests.jsonl")


@pytest.mark.parametrize(
    ("provider", "event"), [(p, event) for p in PROVIDERS for event in EVENTS[p == "anthropic" :]]
)
def test_a_passing_fault_at_any_call_costs_nothing(batches, out, provider, event, monkeypatch):
    monkeypatch.setenv("BABAISAI_BACKOFF", "0.001")
    faults = [Fault("503")]
    batches.on = lambda now: faults.pop() if faults and now == event else None
    assert run(out, f"{provider}/test", shots=0, **SMALL).attrs["finished"]
    assert (faults, sizes(batches)) == ([], [5])


def test_another_persons_batch_of_the_same_size_is_not_taken(batches, out):
    run(out / "theirs", "anthropic/theirs", shots=0, **SMALL)
    faults = [Fault("500")]
    batches.on = lambda event: faults.pop() if faults and event == "create" else None
    ours = run(out / "ours", "anthropic/ours", shots=0, **SMALL)
    assert set(ours.model_version) == {"ours-2026-01-01"} and sizes(batches) == [5, 5]


@each_provider
def test_max_cost_holds_and_leaves_the_runs_level(batches, out, provider):
    batches.reply, batches.row_failures = Answer("Plan: none", reasoning=997), 0.1
    flags = {"price": "3,15,0.3,3.75", "max_cost": 0.3, "max_tokens": 1_000, "generations": 50}
    trials = run(out, [f"{provider}/a", f"{provider}/b"], **flags, **SMALL)
    assert 0.26 < bill(batches) <= 0.3 and not trials.attrs["finished"]
    first, second = trials.groupby("model").size()
    assert abs(first - second) <= 2


@pytest.mark.parametrize(
    ("event", "fault", "words"),
    [("upload", "404", "no batch API"), ("create", "quota", "no quota"), ("", "", "the setting")],
)
def test_what_no_retry_can_mend_stops_the_run(batches, out, event, fault, words):
    batches.on, batches.reply = lambda now: now == event and Fault(fault), Fault("parameter")
    with pytest.raises(UserError, match=words):
        run(out, price="1,1", **SMALL)
    assert len(batches.batches) <= 2 and load_runs(out)[0].cost == 0


@each_provider
def test_a_cancelled_batch_is_not_bought_again_by_the_same_command(batches, out, provider):
    batches.on = lambda event: event == "created" and batches.end(batches.batches[0], "cancelled")
    trials = run(out, f"{provider}/test", shots=0, generations=12, **SMALL)
    assert sizes(batches) == [12] and set(trials.status) == {"answered", "error"}


def test_the_dry_run_gives_both_prices_and_a_listed_price_is_halved(batches, out, capsys):
    run(out, price="1000,1000", dry_run=True, view="text")
    live, half = (
        float(line.partition("$")[2][:4])
        for line in capsys.readouterr().out.splitlines()
        if line.startswith(("  Cost", "  Batch"))
    )
    assert half == pytest.approx(live / 2, abs=0.05)
    for model in ("anthropic/claude-opus-4-1", "openai/gpt-4o"):  # with no batch rate, and with one
        costs = [
            run(out / str(batch), model, shots=0, generations=1, batch=batch).cost.sum()
            for batch in (False, True)
        ]
        assert costs[1] == pytest.approx(costs[0] / 2) and costs[1] > 0


TIGHT = {"price": "3,15,0.3,3.75", "max_cost": 3, "max_tokens": 20_000, "shots": 0, **SMALL}
TIGHT |= {"generations": 40}


def lose_the_first(batches, lists):
    """Its creation gets a 504, though the server has taken it."""

    def on(event):
        if event == "created" and len(batches.batches) == 1:
            batches.batches[0].unlisted = lists
            return Fault("504")

    batches.reply, batches.on = Answer("Plan: none", reasoning=19_000), on


@each_provider
def test_a_batch_that_may_exist_stays_reserved_and_is_collected_later(batches, out, provider):
    lose_the_first(batches, math.inf)
    assert len(run(out, f"{provider}/test", **TIGHT)) < 10
    assert 2.5 < bill(batches) <= load_runs(out)[0].cost <= 3
    batches.batches[0].unlisted = 0
    trials, (kept,) = run(out, f"{provider}/test", **TIGHT), load_runs(out)
    assert len(trials) == len(batches.rows) - len(batches.repeats) > 10
    assert (kept.doubt, kept.cost) == (0, pytest.approx(bill(batches))) and kept.cost <= 3


def test_a_lost_batch_that_was_bought_again_is_counted_once_it_appears(batches, out):
    lose_the_first(batches, math.inf)
    flags = TIGHT | {"generations": 3}
    assert run(out, **flags).attrs["finished"] and sizes(batches) == [3, 3]
    batches.batches[0].unlisted = 0
    trials, (kept,) = run(out, **flags), load_runs(out)
    assert len(trials) == len(stored(out)) == 3
    assert (kept.doubt, kept.cost) == (0, pytest.approx(bill(batches)))


def test_a_batch_that_never_appears_is_released_after_an_hour(batches, out, monkeypatch):
    faults = [Fault("504")]
    batches.on = lambda event: faults.pop() if faults and event == "create" else None
    batches.reply = Answer("Plan: none", reasoning=1_900)
    assert not run(out, **TIGHT | {"max_cost": 0.92}).attrs["finished"]
    monkeypatch.setattr("babaisai.evaluation.transports.batch.remote._SURELY_LISTED", 0)
    assert run(out, **TIGHT | {"max_cost": 0.92}).attrs["finished"]
    assert load_runs(out)[0].doubt == 0


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_batch_that_is_gone_stays_counted(batches, out, is_deleted):
    batches.reply = Answer("Plan: none", reasoning=19_000)
    batches.on = lambda event: event == "created" and setattr(batches.batches[0], "is_gone", True)
    with pytest.raises(UserError, match="run the same command again: the batch then counts"):
        run(out, **TIGHT)
    if is_deleted:
        (out / "openai-test" / "batches.jsonl").unlink()
    run(out, **TIGHT)
    assert bill(batches) <= load_runs(out)[0].cost <= 3
    assert run(out, **TIGHT | {"max_cost": 10}).attrs["finished"]
    assert bill(batches) <= load_runs(out)[0].cost <= 10


def test_a_lost_batch_is_not_bought_again_until_it_has_been_looked_for(batches, out):
    faults = [Fault("503"), Fault("model")]
    batches.on = lambda event: faults.pop() if faults and event == "look" else None
    with pytest.raises(UserError, match="does not know"):
        run(out, shots=0, **SMALL)
    assert run(out, shots=0, **SMALL).attrs["finished"] and sizes(batches) == [5]


@each_provider
def test_results_that_come_as_a_web_page_are_fetched_again(batches, out, provider):
    faults = [Fault("html")]
    batches.on = lambda event: faults.pop() if faults and event == "download" else None
    assert run(out, f"{provider}/test", shots=0, **SMALL).attrs["finished"]
    assert sizes(batches) == [5]


def test_a_batch_that_a_busy_server_turned_away_is_released(batches, out):
    faults = [Fault("503")]
    batches.on = lambda event: faults.pop() if faults and event == "create" else None
    assert run(out, **TIGHT).attrs["finished"] and load_runs(out)[0].doubt == 0


def test_batches_grow_again_once_the_queue_is_free(batches, out):
    def on(event):
        batches.queue_limit = 1 if len(batches.batches) < 4 else None

    batches.on = on
    assert run(out, shots=0, generations=60, **SMALL).attrs["finished"]
    assert sizes(batches) == [60, 30, 15, 7, 3, 6, 12, 24, 15]


def test_hops_go_on_in_the_next_round(batches, out):
    batches.reply = Answer("Plan: goto[key]", reasoning=150_000)
    trials = run(out, "google/gemini-4-argon", **TIGHT | {"max_tokens": None, "generations": 1})
    assert (trials.plan[0], sizes(batches)) == ("goto[key]", [1, 1, 1])
    assert load_runs(out)[0].cost == pytest.approx(bill(batches))
