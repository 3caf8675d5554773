"""Resuming and reporting a finished run, against one a tenth of its size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import babaisai
from benchmarks.processes import COMMAND, run_measured
from benchmarks.rows import Row
from benchmarks.scaling import tenfold

_MODEL = "baseline/copy"


def large_run(quick: bool) -> Row:
    return tenfold("Resuming and reporting {:,} trials", "trials", _resume, seeds=5, quick=quick)


def _resume(suite: str, seeds: int) -> tuple[int, float, str]:
    with TemporaryDirectory() as folder:
        trials = babaisai.evaluate(_MODEL, suite, out=folder, seeds=seeds, quiet=True)
        flags = f"--model={_MODEL}", f"--suite={suite}", f"--seeds={seeds}", f"--out={folder}"
        seconds, memory = run_measured(COMMAND, "eval", *flags)
        stored = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    space = f"{memory:.0f} MB of memory, {stored / 1e6:.1f} MB on disk"
    return len(trials), seconds, f"{seconds:.1f} s, {space}"
