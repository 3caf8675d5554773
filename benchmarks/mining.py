"""Mining knots: the positions searched a second, and what a second core adds."""

import json
import os
import subprocess
import time
from contextlib import closing

import psutil

from babaisai.levels.knots.annealer import Annealer
from babaisai.levels.knots.miner import Vein, runs_of
from babaisai.levels.knots.small_boards import small_aim
from babaisai.levels.randomness import SeededRandom
from benchmarks.harness import SERVER_CORES
from benchmarks.rows import Row


def positions(quick: bool) -> Row:
    """We and the peer take turns. All of our time counts, the annealer's own too."""
    peer, rung = os.environ.get("BABAISAI_MINER_PEER"), 4 if quick else 96
    ours, theirs, seconds, peer_seconds = 0, 0, 0.0, 0
    _searched(8, 0)  # loads the compiled code
    for seed in range(1 if quick else 8):
        start = time.process_time()
        ours += _searched(rung, seed)
        seconds += time.process_time() - start
        if peer and not quick:
            printed = subprocess.check_output([peer, str(seed), "3", "30000", "1"])
            theirs, peer_seconds = theirs + json.loads(printed)["states_searched"], peer_seconds + 3
    ratio = ours / seconds / (theirs / peer_seconds) if theirs else None
    return Row(
        "Positions that the miner searches",
        f"{ours / seconds:,.0f}/s",
        f"A prototype in C++, {theirs / peer_seconds:,.0f}/s" if ratio else "It was not run",
        f"{ratio:.2f}×" if ratio else "",
        "0.7×",
        ratio and ratio >= 0.7,
    )


def _searched(rung: int, seed: int) -> int:
    rng = SeededRandom(seed)
    annealer = Annealer(small_aim(rung, rng), rng)
    annealer.run()
    return annealer.searched


def cores(quick: bool) -> Row:
    rung, runs = (4, 2) if quick else (12, 600)
    pinned = os.sched_getaffinity(0) if SERVER_CORES else None
    if pinned:
        os.sched_setaffinity(0, SERVER_CORES)
    (one, _), (two, memory) = (_mined(rung, runs, workers) for workers in (1, 1 if quick else 2))
    if pinned:
        os.sched_setaffinity(0, pinned)
    return Row(
        f"{runs} runs of the miner at rung {rung}, on two cores",
        f"{two:.0f} s, {memory:.0f} MB a worker",
        f"On one core, {one:.0f} s",
        f"{one / two:.2f}×",
        "1.8×, under 1 GB",
        one / two >= 1.8 and memory < 1_000,
    )


def _mined(rung: int, runs: int, workers: int) -> tuple[float, float]:
    """Seconds once the workers have started, and the megabytes of the largest."""
    with closing(runs_of(Vein(rung), range(runs + 1), workers)) as knots:
        next(knots)
        start = time.perf_counter()
        for _ in range(runs):
            next(knots)
        seconds = time.perf_counter() - start
        sizes = [each.memory_info().rss for each in psutil.Process().children()]
    return seconds, max(sizes, default=0) / 1e6
