"""Run tasks on this machine's cores or on a Dask cluster: in order, and only a few ahead."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from babaisai.cores import usable_cores
from babaisai.errors import UserError

Work = Callable[..., Any]
Chunks = Generator[Any, None, None]
Tasks = Iterable[tuple[Any, ...]]

_AHEAD = 4  # tasks for each worker; this bounds the memory
_CONNECT_SECONDS = 15


def on_cores(work: Work, tasks: Tasks, workers: int | None, most: int) -> Chunks:
    count = min(workers or usable_cores(), most, 61 if sys.platform == "win32" else most)
    if count == 1:
        yield from (work(*task) for task in tasks)
        return
    # Spawned, as a fork would copy the locks that the progress bar's thread holds.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield from _in_order(lambda task: pool.submit(work, *task), tasks, lambda: count)
    except BrokenProcessPool:
        raise UserError("A worker process died. If memory ran out, lower --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(work: Work, tasks: Tasks, address: str) -> Chunks:
    """The scheduler hands a dead worker's tasks to the others."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import get_address_host_port
    except ImportError:
        raise UserError(
            '--scheduler needs Dask. In the clone, run: pip install ".[dask]"'
        ) from None
    for handler in logging.getLogger("distributed").handlers:
        handler.setLevel(logging.CRITICAL)  # it would log tracebacks of what we report in a line
    try:
        get_address_host_port(address)  # a Client that fails on this hangs the exit
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Check that one is running, and give its "
            "address, such as tcp://127.0.0.1:8786."
        ) from None

    def threads() -> int:
        return max(1, sum(client.nthreads().values()))

    with client:
        if not client.nthreads():
            print("The cluster has no workers yet. Waiting for one.", file=sys.stderr)
        try:
            yield from _in_order(lambda task: client.submit(work, *task), tasks, threads)
        except KilledWorker:
            raise UserError("One task killed several workers. See the cluster's logs.") from None
        except FutureCancelledError:
            raise UserError(f"The scheduler at {address} is gone. Start it again.") from None


def _in_order(
    submit: Callable[[tuple[Any, ...]], Any], tasks: Tasks, workers: Callable[[], int]
) -> Chunks:
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        ahead = _AHEAD * workers()  # which come and go
        while len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
