"""What a trainer waits for: fresh levels, beside release 0.1.0, and the reward."""

import json
import statistics
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import babaisai
from babaisai.integrations.trl.rows import level_columns
from babaisai.levels.names import paper_families
from benchmarks.processes import NO_RELEASE, unpack_release
from benchmarks.rows import Row
from benchmarks.search import right_and_wrong
from tests.plans.wrong_plans import plausible_plans

# For each line of input, it makes that family's levels and prints their rate and a hash of them.
_GENERATE = """
import json, sys, time, zlib, babaisai
for line in sys.stdin:
    family, first, count = json.loads(line)
    babaisai.generate(family, 0)  # loads the family, and the compiled search
    start = time.process_time()
    levels = [babaisai.generate(family, seed) for seed in range(first, first + count)]
    seconds = time.process_time() - start
    text = "".join(f"{level.board}{level.plan}{level.moves}" for level in levels)
    print(json.dumps([seconds, zlib.crc32(text.encode())]), flush=True)
"""
_THINKING = "The rules are on the left, and baba is YOU. I look for what is WIN, or could be.\n" * 6


def levels(quick: bool) -> Row:
    """The two take turns, so that a change in the machine's load falls on both."""
    families, rounds, count = (
        (paper_families()[::13], 1, 3) if quick else (paper_families(), 20, 25)
    )
    with TemporaryDirectory() as old:
        folders = [None] if quick or not unpack_release(Path(old)) else [None, old]
        command, pipe = [sys.executable, "-c", _GENERATE], subprocess.PIPE
        sides = [subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=cwd) for cwd in folders]
        seconds = [dict.fromkeys(families, 1e-9) for _ in sides]
        for family in families:
            for first in range(1, 1 + rounds * count, count):
                made = [_ask(side, family, first, count) for side in sides]
                assert len({checksum for _, checksum in made}) == 1, f"{family} has changed"
                for spent, (more, _) in zip(seconds, made, strict=True):
                    spent[family] += more
        for side in sides:
            side.communicate()
    ours, *peer = ([rounds * count / spent[family] for family in families] for spent in seconds)
    work = f"Certified levels, slowest family (`{families[ours.index(min(ours))]}`)"
    figures = f"{min(ours):,.0f}/s; median family {statistics.median(ours):,.0f}/s"
    if not peer:
        return Row(work, figures, NO_RELEASE, "", "3×", None)
    ratio, theirs = min(ours) / min(peer[0]), peer[0]
    released = f"0.1.0, {min(theirs):,.0f}/s; {statistics.median(theirs):,.0f}/s"
    return Row(work, figures, released, f"{ratio:.1f}×", "3×", ratio >= 3)


def _ask(side: subprocess.Popen[bytes], *job: str | int) -> tuple[float, int]:
    assert side.stdin and side.stdout
    side.stdin.write(f"{json.dumps(job)}\n".encode())
    side.stdin.flush()
    return json.loads(side.stdout.readline())


def reward(quick: bool) -> Row:
    """No two completions have the same board and plan, so no stored verdict is used again."""
    usual = [(level_columns(level), plan) for level, plan in right_and_wrong(1 if quick else 20)]
    rate, paid = _rate(usual)
    cases = list(islice(plausible_plans(first_seed=100), 20 if quick else 4_000))
    references = {board: babaisai.solve(board).plan for board in dict(cases)}
    rows = {b: {"text": str(b), "plan": str(p), "renaming": "{}"} for b, p in references.items()}
    hard, _ = _rate([(rows[board], str(plan)) for board, plan in cases])
    work = f"Rewarding {len(usual):,} plausible completions, {paid:.0%} of them right"
    result = f"{hard:,.0f}/s with no right plan and many detours"
    return Row(work, f"{rate:,.0f}/s", "", result, "1,000/s", rate >= 1_000)


def _rate(cases: list[tuple[dict[str, str], str]]) -> tuple[float, float]:
    completions = [[{"role": "assistant", "content": f"{_THINKING}Plan: {p}"}] for _, p in cases]
    columns = {name: [row[name] for row, _ in cases] for name in cases[0][0]}
    start = time.process_time()
    rewards = babaisai.reward(completions, **columns)
    return len(cases) / (time.process_time() - start), rewards.count(1) / len(cases)
