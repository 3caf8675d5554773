"""Measure each row, and print a Markdown table with the hardware."""

import argparse
import os
import platform
import re
import sys
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    environments,
    harness,
    importing,
    leaderboard,
    long_replies,
    mining,
    playing,
    resuming,
    search,
    streaming,
    training,
)

MEASURES = {
    "steps": environments.steps,
    "vector": environments.vector_steps,
    "frames": environments.frames,
    "levels": training.levels,
    "reward": training.reward,
    "frontier": partial(search.suite_levels, "frontier", 1),
    "ladder": partial(search.suite_levels, "ladder", 2),
    "mining": mining.positions,
    "cores": mining.cores,
    "check": search.checks,
    "wrong": search.wrong_plans,
    "slips": search.ladder_plans,
    "mcp": playing.mcp_call,
    "harness": harness.cpu_per_trial,
    "latency": harness.slow_server,
    "stream": streaming.long_streams,
    "start": harness.ladder_start,
    "resume": resuming.large_run,
    "import": importing.large_file,
    "long": long_replies.report,
    "memory": long_replies.memory,
    "scale": long_replies.scale,
    "board": leaderboard.opening,
    "help": harness.help_time,
}


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    text = listing.read_text(encoding="utf-8") if listing.exists() else ""
    named = re.search(r"model name\s*: (.+)", text)
    cpu = named[1] if named else platform.processor() or platform.machine()
    return (
        f"{cpu}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}, "
        f"Minigrid {version('minigrid')}, numba {version('numba')}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(MEASURES)}. Default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it runs")
    options = parser.parse_args()
    for name in options.rows:
        if name not in MEASURES:
            parser.error(f"unknown row {name!r}. Choose from: {', '.join(MEASURES)}")
    if hasattr(os, "sched_setaffinity"):
        harness.SERVER_CORES.update(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {min(harness.SERVER_CORES)})
    print("| Work, on one core | Ours | Peer | Result | Target | Met |\n|---|---|---|---|---|---|")
    for name in options.rows or MEASURES:
        row = MEASURES[name](options.quick)
        print(replace(row, met=None) if options.quick else row, flush=True)
    print(f"\n{hardware()}")
    if options.quick:
        print("Quick mode: these figures are too rough to quote.", file=sys.stderr)


if __name__ == "__main__":
    main()
