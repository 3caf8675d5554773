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
from multiprocessing.connection import Connection
from typing import Any

from babaisai.cores import usable_cores
from babaisai.errors import UserError

Work = Callable[..., Any]
Chunks = Generator[Any, None, None]
Tasks = Iterable[tuple[Any, ...]]

_AHEAD = 4  # tasks for each worker; this bounds the memory
_CONNECT_SECONDS = 15


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and workers < 1:
        raise UserError(f"--workers must be 1 or more, not {workers}.")
    if workers and scheduler:
        raise UserError("With --scheduler the cluster's workers do the work. Leave out --workers.")


def on_cores(
    work: Work, tasks: Tasks, workers: int | None, most: int = 1_024, ahead: int = _AHEAD
) -> Chunks:
    count = min(workers or usable_cores(), most, 61 if sys.platform == "win32" else most)
    if count == 1:
        yield from (work(*task) for task in tasks)
        return
    # Spawned, as a fork would copy the locks that the progress bar's thread holds.
    context = multiprocessing.get_context("spawn")
    leash, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _follow_parent, (leash,))
    try:
        yield from _in_order(lambda task: pool.submit(work, *task), tasks, lambda: ahead * count)
    except BrokenProcessPool:
        raise UserError("A worker process died. If memory ran out, lower --workers.") from None
    finally:
        held.close()  # or the pool would wait for tasks that are no longer wanted
        pool.shutdown()


def on_cluster(work: Work, tasks: Tasks, address: str, ahead: int = _AHEAD) -> Chunks:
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

    def room() -> int:
        return ahead * max(1, sum(client.nthreads().values()))

    with client:
        if not client.nthreads():
            print("The cluster has no workers yet. Waiting for one.", file=sys.stderr)
        try:
            yield from _in_order(lambda task: client.submit(work, *task), tasks, room)
        except KilledWorker:
            raise UserError("One task killed several workers. See the cluster's logs.") from None
        except FutureCancelledError:
            raise UserError(f"The scheduler at {address} is gone. Start it again.") from None


def _in_order(
    submit: Callable[[tuple[Any, ...]], Any], tasks: Tasks, room: Callable[[], int]
) -> Chunks:
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        ahead = room()  # workers come and go
        while len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _follow_parent(leash: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when it lets go of the pipe, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        leash.poll(None)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
