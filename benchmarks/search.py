"""Making the hard levels, and checking plans."""

import random
import statistics
import time
from collections import Counter

import babaisai
from babaisai.game import Board
from babaisai.levels import Level
from babaisai.levels.names import paper_families
from babaisai.plans import Plan
from babaisai.plans.search.checker import as_plan
from babaisai.tasks.suites import load_suites
from benchmarks.rows import Row
from tests.plans.wrong_plans import one_step_off, plausible_plans

_NOUNS = ("ball", "key", "door")


def suite_levels(name: str, most_seconds: int, quick: bool) -> Row:
    families = [family for suite in load_suites(name) for family in suite.tests]
    times: dict[str, list[float]] = {family: [] for family in families}
    for family, spent in times.items():
        for seed in range(1 if quick else 100):
            start = time.process_time()
            babaisai.generate(family, seed)
            spent.append(time.process_time() - start)
    medians = {family: statistics.median(spent) for family, spent in times.items()}
    slowest = max(medians, key=medians.__getitem__)
    return Row(
        f"A {name} level, slowest family (`{slowest}`)",
        f"median {medians[slowest]:.2f} s",
        "",
        f"slowest level of any family {max(map(max, times.values())):.1f} s",
        f"median {most_seconds} s",
        medians[slowest] < most_seconds,
    )


def right_and_wrong(seeds: int) -> list[tuple[Level, str]]:
    """For levels of the paper's families: the reference, and up to three likely slips."""
    drawn = [
        babaisai.generate(family, seed) for family in paper_families() for seed in range(seeds)
    ]
    cases, choice = [], random.Random(0).choice
    for level in drawn:
        reference = str(level.plan)
        named = choice([noun for noun in _NOUNS if noun in reference] or ["wall"])
        plans = (
            reference,
            reference.replace(named, choice([noun for noun in _NOUNS if noun != named])),
            reference.split(", ", 1)[-1],
            str(choice(drawn).plan),
        )
        cases += [(level, plan) for plan in dict.fromkeys(plans)]
    return cases


def checks(quick: bool) -> Row:
    cases = [(level.board, as_plan(plan)) for level, plan in right_and_wrong(1 if quick else 10)]
    return _checking(cases, "plans, right and wrong", most_ms=2, decided=1)


def ladder_plans(quick: bool) -> Row:
    (suite,), rng = load_suites("ladder"), random.Random(0)
    seeds = range(1 if quick else 100)
    drawn = [babaisai.generate(family, seed) for family in suite.tests for seed in seeds]
    cases = [(level.board, one_step_off(level, rng)) for level in drawn * 5]
    return _checking(cases, "ladder plans that are one step off", most_ms=50, decided=0.99)


def _checking(cases: list[tuple[Board, Plan]], what: str, most_ms: int, decided: float) -> Row:
    times, undecided = [], 0
    for board, plan in cases:
        start = time.process_time()
        undecided += babaisai.check(board, plan).verdict == "undecided"
        times.append(1000 * (time.process_time() - start))
    median = statistics.median(times)
    return Row(
        f"Checking {len(times):,} {what}",
        f"median {median:.2f} ms",
        "",
        f"slowest {max(times):,.0f} ms, {undecided} undecided",
        f"median {most_ms} ms, {decided:.0%} decided",
        median <= most_ms and undecided <= (1 - decided) * len(times),
    )


def wrong_plans(quick: bool) -> Row:
    """The few plans that turn out to be valid are timed too, but do not add to the count."""
    plans, count = plausible_plans(), 200 if quick else 10_000
    babaisai.solve(babaisai.generate("make_win", 0).board)  # loads the compiled search
    times, verdicts = [], Counter[str]()
    while verdicts["invalid"] + verdicts["undecided"] < count:
        board, plan = next(plans)
        start = time.process_time()
        verdicts[babaisai.check(board, plan).verdict] += 1
        times.append(time.process_time() - start)
    return Row(
        f"Checking {count:,} plausible wrong plans, detours included",
        f"slowest {max(times):.2f} s, {verdicts['undecided']} undecided",
        "",
        f"median {1000 * statistics.median(times):.2f} ms, with {verdicts['valid']:,} valid plans",
        "all decided, none over 2 s",
        max(times) <= 2 and not verdicts["undecided"],
    )
