"""Where rounds run: in processes on this machine, or on a Dask cluster. A job that is lost is replaced."""

import contextlib
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any, Final, Protocol

import loky

from ..errors import UsageError
from .rounds import Outcome, stop_workers

_CONNECT_SECONDS: Final = 10
_WATCH_SECONDS: Final = 0.2
_Warn = Callable[[str], None]


class Jobs(Protocol):
    count: int  # of rounds to keep running

    def submit(self, work: Callable[..., Outcome], *arguments: object) -> Future[Outcome]: ...

    def result(self, future: Future[Outcome]) -> Outcome | None:
        """None if the job was lost."""

    def close(self) -> None: ...


@contextlib.contextmanager
def jobs_for(run: str, count: int | None, scheduler: str | None, warn: _Warn) -> Iterator[Jobs]:
    """No worker outlives the block."""
    jobs: Jobs = _Cluster(run, scheduler, count, warn) if scheduler else _Processes(count or 1, warn)
    with contextlib.closing(jobs):
        yield jobs


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Processes:
    """A pool for each job, since a pool that loses one process gives up all its work.

    loky's, unlike the standard library's, does not run the caller's script again in each process.
    """

    def __init__(self, count: int, warn: _Warn) -> None:
        self.count, self._warn = count, warn
        self._idle: list[Any] = []
        self._busy: dict[Future[Outcome], Any] = {}

    def submit(self, work: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
        pool = self._idle.pop() if self._idle else None
        pool = pool or loky.ProcessPoolExecutor(1, initializer=_die_with, initargs=(os.getpid(),))
        try:
            future: Future[Outcome] = pool.submit(work, *arguments)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._busy[future] = pool
        return future

    def result(self, future: Future[Outcome]) -> Outcome | None:
        pool = self._busy.pop(future)
        if isinstance(future.exception(), BrokenExecutor):
            self._warn("a job's process died, and was replaced; its round is lost, and no saved finding is")
            pool.shutdown(kill_workers=True)
            return None
        self._idle.append(pool)
        return future.result()

    def close(self) -> None:
        for pool in [*self._idle, *self._busy.values()]:
            pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def _without_tornado_log() -> Iterator[None]:
    """Dask logs a traceback for a result that is on its way when the client closes, and nobody waits for that one."""
    logger = logging.getLogger("tornado.application")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


class _Cluster:
    def __init__(self, run: str, address: str, count: int | None, warn: _Warn) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError('--scheduler needs Dask: run `pip install ".[cluster]"` in the clone') from None
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach the scheduler at {address}: {error}") from None
        self._run, self._warn, self._lost = run, warn, (distributed.KilledWorker, CancelledError)
        self._executor, self._workers = self._client.get_executor(pure=False), self._client.nthreads()
        self.count = count or max(1, sum(self._workers.values()))

    def submit(self, work: Callable[..., Outcome], *arguments: object) -> Future[Outcome]:
        future: Future[Outcome] = self._executor.submit(work, *arguments)
        return future

    def _note_losses(self) -> None:
        """Dask hands a lost worker's round to another by itself."""
        before, self._workers = self._workers, self._client.nthreads()
        for address in before.keys() - self._workers.keys():
            self._warn(f"the Dask worker at {address} was lost, and its rounds went to the others")

    def result(self, future: Future[Outcome]) -> Outcome | None:
        self._note_losses()
        try:
            return future.result()
        except self._lost:
            return None

    def close(self) -> None:
        with _without_tornado_log(), self._client, contextlib.suppress(OSError):
            self._note_losses()
            self._client.run(stop_workers, self._run, on_error="ignore")
