"""Where rounds run: in processes on this machine, or on a Dask cluster. Both are an `Executor`."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import Final

from ..errors import UsageError
from .hunt import stop_workers

_CONNECT_SECONDS: Final = 10


@contextlib.contextmanager
def executor_for(run: str, jobs: int | None, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and the number of rounds to keep running on it. No worker outlives the block."""
    with _cluster(run, scheduler, jobs) if scheduler else _processes(jobs or 1) as result:
        yield result


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        wait([parent.sentinel])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _processes(jobs: int) -> Iterator[tuple[Executor, int]]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _die_with_parent)
    try:
        yield pool, jobs
    finally:
        # Each worker's watchdog kills it when the process that started it ends.
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _cluster(run: str, address: str, jobs: int | None) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('--scheduler needs Dask: run `pip install ".[cluster]"` in the clone') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False), jobs or max(1, sum(client.nthreads().values()))
        finally:
            client.run(stop_workers, run)
