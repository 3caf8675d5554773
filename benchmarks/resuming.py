"""Resuming and reporting a finished run, against one a tenth of its size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import babaisai
from benchmarks.processes import COMMAND, run_measured
from benchmarks.rows import Row

_MODEL = "baseline/copy"


def large_run(quick: bool) -> Row:
    suite, seeds = ("composition", 1) if quick else ("paper", 5)
    usual_trials, usual_seconds, _ = _resume(suite, seeds)
    trials, seconds, space = _resume(suite, 10 * seeds)
    return Row(
        f"Resuming and reporting {trials:,} trials",
        f"{seconds:.1f} s, {space}",
        f"{usual_trials:,} trials, {usual_seconds:.1f} s",
        f"{seconds / usual_seconds:.1f}×",
        "at most 10×",
        seconds <= 10 * usual_seconds,
    )


def _resume(suite: str, seeds: int) -> tuple[int, float, str]:
    with TemporaryDirectory() as folder:
        trials = babaisai.evaluate(_MODEL, suite, out=folder, seeds=seeds, quiet=True)
        flags = f"--model={_MODEL}", f"--suite={suite}", f"--seeds={seeds}", f"--out={folder}"
        seconds, memory = run_measured(COMMAND, "eval", *flags)
        stored = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    return len(trials), seconds, f"{memory:.0f} MB of memory, {stored / 1e6:.1f} MB on disk"
