"""Runs of a reasoning model, with replies of 28 kB, beside release 0.1.0."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.processes import COMMAND, NO_RELEASE, run_measured, unpack_release
from benchmarks.rows import Row

# Half of the replies mark their reasoning, which is full of drafts and is not all ASCII.
_EVALUATE = r"""
import itertools, sys, babaisai
numbers = itertools.count()
thought = "The wall is in the way, so break[wall is stop] → perhaps.\nPlan: goto[ball]? No.\n" * 342

def reasoner(messages):
    number = next(numbers)
    noun = ("key", "ball", "door")[number % 3]
    opening, closing = ("<think>", "</think>") if number % 2 else ("", "")
    return f"{opening}{thought}{closing}\nThat is try {number}.\nPlan: goto[{noun}]"

out, suite, seeds = sys.argv[1:]
trials = babaisai.evaluate(reasoner, suite, out=out, seeds=int(seeds), quiet=True)
assert trials.plan.notna().all()
print(len(trials))
"""


class Measured(NamedTuple):
    evaluating: float  # seconds
    memory: float  # megabytes, while evaluating
    reporting: float
    reporting_memory: float


def report(quick: bool) -> Row:
    work, target = f"Reporting {_trials(quick):,} replies of 28 kB", "5× as fast"
    ours, peer = _measure(quick), _measure(quick, released=True)
    assert ours
    figures = f"{ours.reporting:.1f} s, {ours.reporting_memory:.0f} MB"
    if not peer:
        return Row(work, figures, NO_RELEASE, "", target, None)
    ratio = peer.reporting / ours.reporting
    theirs = f"0.1.0, {peer.reporting:.1f} s, {peer.reporting_memory:.0f} MB"
    return Row(work, figures, theirs, f"{ratio:.1f}×", target, ratio >= 5)


def memory(quick: bool) -> Row:
    ours, peer = _measure(quick), _measure(quick, released=True)
    assert ours
    return Row(
        f"Evaluating {_trials(quick):,} replies of 28 kB",
        f"{ours.memory:.0f} MB, {ours.evaluating:.0f} s",
        f"0.1.0, {peer.memory:.0f} MB, {peer.evaluating:.0f} s" if peer else NO_RELEASE,
        f"{ours.memory / peer.memory:.2f}× the memory" if peer else "",
        "under 600 MB",
        ours.memory < 600,
    )


def scale(quick: bool) -> Row:
    usual, large = _measure(quick), _measure(quick, times=10)
    assert usual and large
    ratios = large.evaluating / usual.evaluating, large.reporting / usual.reporting
    return Row(
        f"Evaluating, and reporting, {10 * _trials(quick):,} replies of 28 kB",
        f"{large.evaluating:.0f} s; {large.reporting:.1f} s, {large.reporting_memory:.0f} MB",
        f"A tenth of them, {usual.evaluating:.0f} s; {usual.reporting:.1f} s",
        "{:.1f}×; {:.1f}×".format(*ratios),
        "at most 10×",
        max(ratios) <= 10,
    )


def _trials(quick: bool) -> int:
    return 5 if quick else 3_500


@cache
def _measure(quick: bool, times: int = 1, released: bool = False) -> Measured | None:
    suite, seeds = ("composition", 1) if quick else ("paper", 50)
    with TemporaryDirectory() as folder, TemporaryDirectory() as old:
        checkout = Path(old) if released else None
        if checkout and (quick or not unpack_release(checkout)):
            return None
        if checkout:  # which compiles its kernel, so that this is not timed
            run_measured(COMMAND, "solve", "goto_win", checkout=checkout)
        evaluated = run_measured(_EVALUATE, folder, suite, str(times * seeds), checkout=checkout)
        return Measured(*evaluated, *run_measured(COMMAND, "report", folder, checkout=checkout))
