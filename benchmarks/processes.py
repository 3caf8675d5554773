"""Run some Python in a process of its own, on our code or a release's, for its time and memory."""

import io
import math
import subprocess
import sys
import tarfile
import time
from pathlib import Path

COMMAND = "from babaisai.cli import main; main()"
_RELEASE = "c33d435"
_ROOT = Path(__file__).parents[1]
NO_RELEASE = "0.1.0 was not run"  # in quick mode, or in a clone without its history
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


def unpack_release(folder: Path) -> bool:
    archive = subprocess.run(["git", "archive", _RELEASE], capture_output=True, cwd=_ROOT)
    if archive.returncode == 0:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
    return archive.returncode == 0
