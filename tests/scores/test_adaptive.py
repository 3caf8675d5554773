"""The adaptive test's choices, and its error rates and cost in a seeded simulation.

`BABAISAI_FULL=1 pytest -s tests/scores/test_adaptive.py` prints the figures of the docs.
"""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from babaisai.levels import load_family
from babaisai.report.wording import horizon_interval, horizon_text
from babaisai.scores.adaptive import DEFAULT_TRIALS, next_round
from babaisai.scores.curve import fit
from tests.knots import RUNGS
from tests.support import FULL

BANK = {int(name.removeprefix("knot-")): len(load_family(name).source) for name in RUNGS}
ONE_RUNG = 1.5  # as from 16 to 24
# How many doublings harder than its rung a knot turns out to be for a player.
SHAPES = {
    "gentle": stats.logistic(scale=1 / 2),
    "uneven": stats.norm(scale=0.6),
    "steep": stats.logistic(scale=1 / 4),
    "cliff": stats.norm(scale=0.03),
}


def take(bank, wins, trials=DEFAULT_TRIALS):
    """The results by rung, and the rounds, for a player who `wins(rung, knot)`."""
    results, rounds = defaultdict(list), []
    while chosen := next_round(bank, results, trials):
        rounds.append(chosen)
        for rung, count in chosen.items():
            results[rung] += [wins(rung, len(results[rung]) + n) for n in range(count)]
    return dict(results), rounds


def curve_of(results):
    rungs = np.repeat(list(results), [len(own) for own in results.values()])
    return fit(rungs, np.concatenate(list(results.values())))


def player(bank, horizon, shape, lapses, rng):
    """Whether it would win each knot of a fresh bank. It wins half at its horizon."""
    reach, size = np.log2(horizon) + shape.ppf(0.5 / (1 - lapses)), (len(bank), 32)
    won = np.log2(list(bank))[:, None] + shape.rvs(size, rng) < reach
    won &= rng.random(size) >= lapses
    return {rung: own[: bank[rung]].tolist() for rung, own in zip(bank, won, strict=True)}


def measured(results, horizon):
    curve = curve_of(results)
    low, high = curve.interval()
    return {
        "covers": low <= horizon <= high,
        "reach": max(curve.horizon / max(low, 0.25), min(high, 4096) / max(curve.horizon, 0.25)),
        "width": min(high, 4096) / max(low, 0.25),
        "tokens": sum(rung**2 * len(own) for rung, own in results.items()),
    }


def adaptive_run(bank, horizon, *kind):
    knots = player(bank, horizon, *kind)
    results, rounds = take(bank, lambda rung, knot: knots[rung][knot])
    return measured(results, horizon) | {"rounds": len(rounds)}


def fixed_tokens(width, repeats, bank, horizon, *kind):
    """Of the fixed test with this median width, or of the whole bank if that is still wider."""
    medians = []
    for size in (32, 16, 8, 4):
        players = (player(bank, horizon, *kind) for _ in range(repeats))
        runs = [measured({r: own[:size] for r, own in each.items()}, horizon) for each in players]
        medians.append(pd.DataFrame(runs)[["width", "tokens"]].median())
        if medians[-1]["width"] > width:
            break
    widths, tokens = np.log(medians).T
    return np.exp(np.interp(np.log(np.log(width)), np.log(np.maximum.accumulate(widths)), tokens))


def test_the_default_test_holds_the_truth_within_a_rung_for_half_the_tokens():
    rng, rows = np.random.default_rng(0), []
    cases = product([BANK], (8, 13, 24, 40, 64), SHAPES, (0, 0.1, 0.2))
    few = [(BANK, 8, "gentle", 0.2), (BANK, 24, "uneven", 0.1), (BANK, 64, "steep", 0)]
    for bank, horizon, shape, lapses in cases if FULL else few:
        case = bank, horizon, SHAPES[shape], lapses, rng
        runs = pd.DataFrame(adaptive_run(*case) for _ in range(150 if FULL else 15))
        rows.append(
            {"top": max(bank), "horizon": horizon, "shape": shape, "lapses": lapses}
            | dict(runs[["covers", "tokens", "rounds"]].mean())
            | {"reach": runs["reach"].median(), "near": (runs["reach"] <= ONE_RUNG).mean()}
            | {"fixed": fixed_tokens(runs["width"].median(), 15 if FULL else 3, *case)}
            | {"most rounds": runs["rounds"].max()}
        )
    table = pd.DataFrame(rows).eval("spent = tokens / fixed")
    for keys in (["shape", "lapses"], ["top", "horizon"]):
        figures = table.groupby(keys)[["covers", "reach", "near", "spent", "rounds"]]
        print(f"\n{figures.agg(['min', 'max']).round(3).to_string()}")
    totals = table.groupby("top")[["tokens", "fixed"]].sum().eval("tokens / fixed")
    print(f"\nspent in all: {totals.round(3).to_dict()}; most rounds: {table['most rounds'].max()}")
    # Near the top of the bank, the dearest knots are those that any test needs, and they run out.
    below_the_top = table.query("4 * horizon <= top")
    assert totals.max() <= 0.5 and below_the_top["spent"].max() <= 0.5
    assert (table["covers"].min() if FULL else table["covers"].mean()) >= 0.9
    assert below_the_top["reach"].max() <= ONE_RUNG


@pytest.mark.parametrize("bank", [BANK])
@pytest.mark.parametrize("wins", [True, False])
def test_who_wins_everything_or_nothing_gets_a_bound_and_stops_early(bank, wins):
    results, _ = take(bank, lambda *_: wins)
    curve, rungs = curve_of(results), (min(results), max(results))
    low, high = curve.interval()
    bound = f"above {max(bank)}" if wins else "below 4"
    assert horizon_text(curve.horizon, rungs) == bound
    assert horizon_interval({"low": low, "high": high, "rungs": rungs}) == bound
    assert sum(map(len, results.values())) <= 40


def test_it_climbs_by_every_second_rung_and_then_asks_near_the_horizon():
    results, rounds = take(BANK, lambda rung, _: rung <= 48)
    assert rounds[:3] == [{4: 4, 8: 4, 16: 4}, {32: 4}, {64: 4}]
    assert len(rounds) == 5 and sum(map(len, results.values())) == DEFAULT_TRIALS
    assert len(results[48] + results[64]) > DEFAULT_TRIALS / 2 and 128 not in results


@pytest.mark.parametrize("unlucky", [4, 8, 16, 32])
def test_losing_a_whole_rung_of_the_climb_does_not_end_it(unlucky):
    results, _ = take(BANK, lambda rung, knot: rung <= 64 and (rung != unlucky or knot >= 4))
    low, high = curve_of(results).interval()
    assert 48 <= low < 78 < high <= 128


@pytest.mark.parametrize("trials", [1, 5, 13, 40, 1000])
def test_it_keeps_to_its_size_and_asks_no_knot_twice(trials):
    rng = np.random.default_rng(trials)
    for bank in ({24: 5}, {4: 1, 256: 2}, {5: 3, 7: 40, 100: 1}, BANK):
        results, _ = take(bank, lambda *_: rng.random() < 0.6, trials)
        assert 1 <= sum(map(len, results.values())) <= trials
        assert all(len(own) <= bank[rung] for rung, own in results.items())
