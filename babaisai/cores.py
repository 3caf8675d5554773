"""How much work can run side by side."""

import os


def usable_cores() -> int:
    """Those that this process may use, which under a batch system are not all."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
