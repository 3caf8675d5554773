"""Build the lessons of a large run in a second process, a little ahead of the requests.

In a thread they would compete with the event loop for Python's lock, and delay every request.
This is no `multiprocessing` worker, as that would run a user's script a second time.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from babaisai.bench.lessons import Design, Lesson
from babaisai.bench.suite import Suite
from babaisai.cores import usable_cores

BUILT_HERE = 20  # enough to keep the workers busy until the second process has started


@contextlib.contextmanager
def building_ahead(
    design: Design, places: Sequence[tuple[Suite, int]]
) -> Iterator[Callable[[Suite, int], Lesson]]:
    """Stands in for `design.lesson`, for a caller that asks for these places in their order."""
    later = [
        (suite, seed)
        for suite, seed in places[BUILT_HERE:]
        if (suite.name, seed) not in design.built
    ]
    helper = _start(design, later) if len(later) >= BUILT_HERE else None
    coming = {(suite.name, seed) for suite, seed in later}

    def lesson(suite: Suite, seed: int) -> Lesson:
        if helper and helper.stdout and (suite.name, seed) in coming:
            # If the process has failed, building the lesson here either works or tells why.
            with contextlib.suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                sent = pickle.load(helper.stdout)
                design.built[sent.record.suite, sent.record.seed] = sent
        return design.lesson(suite, seed)

    with helper or contextlib.nullcontext():
        try:
            yield lesson
        finally:
            if helper:
                helper.kill()


def _start(design: Design, places: list[tuple[Suite, int]]) -> "subprocess.Popen[bytes] | None":
    if usable_cores() < 2:
        return None
    try:
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None
    assert helper.stdin
    with contextlib.suppress(OSError), helper.stdin:  # a pipe, as the design may hold a salt
        pickle.dump((replace(design, built={}), places), helper.stdin)
    return helper


def _serve() -> None:
    """A full pipe holds this back, and a broken one ends it if the run is killed."""
    design, places = pickle.load(sys.stdin.buffer)
    for suite, seed in places:
        pickle.dump(design.lesson(suite, seed), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        design.built.clear()


if __name__ == "__main__":
    _serve()
