"""Run some Python in a process of its own, for its time and its peak memory."""

import math
import subprocess
import sys
import time
from pathlib import Path

COMMAND = "from babaisai.cli import main; main()"
# Linux starts a child's `ru_maxrss` at its parent's, so the child reads its own peak.
_PEAK = """
import atexit, pathlib
status = pathlib.Path("/proc/self/status")
if status.exists():
    atexit.register(lambda: print(status.read_text().split("VmHWM:")[1].split()[0]))
"""


def run_measured(code: str, *arguments: str, checkout: Path | None = None) -> tuple[float, float]:
    """Seconds, and megabytes where the system tells. A `checkout` takes the place of ours."""
    command, start = [sys.executable, "-c", _PEAK + code, *arguments], time.perf_counter()
    ran = subprocess.run(command, capture_output=True, cwd=checkout)
    if ran.returncode:
        sys.exit(ran.stderr.decode(errors="replace"))
    peak = ran.stdout.split()[-1]
    return time.perf_counter() - start, int(peak) / 1e3 if peak.isdigit() else math.nan
