"""The runner against a loopback server, and the command's start-up."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory
from unittest.mock import patch

import babaisai
from benchmarks.rows import Row

SERVER_CORES: set[int] = set()  # the server is not ours to time, so it may use any

_MODEL = "openai/loopback"
_REPLY = "The rule names the key, and nothing is in the way. " * 20 + "\nPlan: goto[key]"
_TRIALS, _STUDIES = 70, 4  # for each seed of the `paper` suite
_AT_ONCE = 64


def cpu_per_trial(quick: bool) -> Row:
    seeds = 1 if quick else 5
    work, target = f"Harness CPU per trial, {seeds * _TRIALS} trials", "at most 0.25×"

    def ours(folder: str, **size: int) -> None:
        trials = babaisai.evaluate(_MODEL, out=folder, concurrency=8, quiet=True, **size)
        assert set(trials.status) == {"answered"}

    def peer(folder: str, **size: int) -> None:
        import inspect_ai

        (log,) = inspect_ai.eval(
            "babaisai/paper",
            task_args=size,
            model=_MODEL,
            model_args={"responses_api": False},
            max_connections=8,
            log_dir=folder,
            display="none",
            ctl_server=False,
        )
        assert log.status == "success", log.error

    def milliseconds(run: Callable[..., None]) -> float:
        with TemporaryDirectory() as warm, TemporaryDirectory() as folder:
            run(warm, seeds=1, generations=1)  # imports are not work for a trial
            start = time.process_time()
            run(folder, seeds=seeds)
            return 1000 * (time.process_time() - start) / (seeds * _TRIALS)

    with server(delay=0):
        our_time = milliseconds(ours)
        if not find_spec("inspect_ai"):
            return Row(work, f"{our_time:.1f} ms", "Inspect is not installed", "", target, None)
        peer_time = milliseconds(peer)
    ratio = our_time / peer_time
    times = f"{our_time:.1f} ms", f"Inspect, {peer_time:.1f} ms"
    return Row(work, *times, f"{ratio:.2f}×", target, ratio <= 0.25)


def slow_server(quick: bool) -> Row:
    seeds = 1 if quick else 50
    with server(delay=1) as busy_span, TemporaryDirectory() as folder:
        flags = f"--model={_MODEL}", f"--seeds={seeds}", f"--concurrency={_AT_ONCE}"
        spent = _seconds("eval", *flags, f"--out={folder}")
        first, last = busy_span()
    ideal = seeds * (_TRIALS + _STUDIES) / _AT_ONCE
    work = f"`babaisai eval`: {seeds * _TRIALS:,} trials at 1 s each, {_AT_ONCE} at once"
    times = f"{spent:.1f} s", f"The ideal, {ideal:.1f} s"
    result = f"{spent / ideal:.2f}×; from first request to last reply {(last - first) / ideal:.2f}×"
    return Row(work, *times, result, "within 1.1×", spent <= 1.1 * ideal)


def ladder_start(quick: bool) -> Row:
    flags = f"--model={_MODEL}", "--suite=ladder", *["--levels=1", "--shots=1"] * quick
    with server(delay=0) as busy_span, TemporaryDirectory() as folder:
        start = time.monotonic()
        _seconds("eval", *flags, f"--out={folder}")
        wait = busy_span()[0] - start
    work = "`babaisai eval --suite ladder`, until its first request"
    return Row(work, f"{wait:.1f} s", "", "", "30 s", wait <= 30)


def help_time(quick: bool) -> Row:
    spent = statistics.median(_seconds("--help") for _ in range(3 if quick else 21))
    return Row("`babaisai --help`", f"{spent:.2f} s", "", "", "0.3 s", spent <= 0.3)


def _seconds(*arguments: str) -> float:
    start = time.perf_counter()
    ran = subprocess.run([sys.executable, "-m", "babaisai", *arguments], capture_output=True)
    if ran.returncode:
        sys.exit(ran.stderr.decode(errors="replace"))
    return time.perf_counter() - start


@contextmanager
def server(delay: float, reasoning: int = 0) -> Iterator[Callable[[], tuple[float, float]]]:
    """The tests' server, in a process of its own, with every SDK pointed at it."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(
        target=_serve, args=(theirs, delay, reasoning, SERVER_CORES), daemon=True
    )
    process.start()
    theirs.close()

    def busy_span() -> tuple[float, float]:
        """The times of the first request and of the last reply."""
        ours.send("When?")
        return ours.recv()

    try:
        with patch.dict(os.environ, ours.recv()):
            yield busy_span
    finally:
        process.terminate()
        process.join()


def _serve(pipe: Connection, delay: float, reasoning: int, cores: set[int]) -> None:
    from tests.models.loopback import Answer, Loopback

    if cores:
        os.sched_setaffinity(0, cores)
    reply = Answer(_REPLY, reasoning=reasoning, thought="Hmm " * reasoning)
    with Loopback(reply, delay, keep_bodies=False) as running:
        running.piece = 16  # which is four tokens
        pipe.send(running.env())
        pipe.recv()
        pipe.send((running.requests[0].time, running.requests[-1].time + delay))
