"""Watches a program until one of its threads has spent too long in one query.

Two looks at a stack cannot tell one slow query from many quick ones on the same types. So when a
look finds a query, a breakpoint goes where it returns, and the query is slow if that is not reached.
"""

import contextlib
import itertools
import time
from collections.abc import Iterator
from typing import Final, NamedTuple

import psutil

from ..targets.debugger import Debugger, Frame, Refused, runtime_of
from ..targets.stacks import outermost_query
from .traced import Traced

_SHORTEST_PAUSE: Final = 0.5
# A look stops the program. The pause after it is this many times as long, which bounds what tracing costs.
_PAUSE_PER_LOOK: Final = 7
_LONGEST_PAUSE: Final = 3.0
_TICK_SECONDS: Final = 0.05


class Stuck(NamedTuple):
    """A thread that is stopped inside a slow query."""

    pid: int
    thread: str
    seconds: float


def _processor_times(process: psutil.Process) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in process.threads()}


class Watch:
    def __init__(self, program: Traced, after: float, deadline: float) -> None:
        self._program, self._after, self._deadline = program, after, deadline
        self._debugger: Debugger = program.debugger
        self._times: dict[int, float] = {}
        self._stopped_for = 0.0

    @contextlib.contextmanager
    def outcome(self) -> Iterator[Stuck | int | None]:
        """The stuck thread, which stays stopped inside the block; or the exit status; or None at the deadline."""
        while True:
            pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, _PAUSE_PER_LOOK * self._stopped_for))
            status = self._program.status(min(pause, self._deadline - time.monotonic()))
            if status is not None or time.monotonic() >= self._deadline:
                yield status
                return
            self._stopped_for = 0.0
            for process in self._program.processes():
                with contextlib.ExitStack() as attachment:
                    if stuck := self._look(process, attachment):
                        yield stuck
                        return

    def _look(self, process: psutil.Process, attachment: contextlib.ExitStack) -> Stuck | None:
        with contextlib.suppress(Refused, psutil.Error):
            times = _processor_times(process)
            busy = [thread for thread, used in times.items() if used > self._times.get(thread, 0.0)]
            self._times |= times
            runtime = runtime_of(process.pid) if busy else None
            if runtime is None:
                return None
            self._debugger.study(runtime)
            began = time.monotonic()
            attachment.enter_context(self._debugger.attached(process.pid))
            numbers = {thread: number for thread, number in self._debugger.threads().items() if thread in busy}
            while queries := {thread: query for thread, number in numbers.items() if (query := self._query(number))}:
                looked = time.monotonic()
                self._stopped_for = max(self._stopped_for, looked - began)
                if stuck := self._follow(process, queries):
                    return stuck
                # Queries that take long but end often grow longer, and the next should be timed from its start.
                began = time.monotonic()
                if began - looked < _SHORTEST_PAUSE or began >= self._deadline:
                    break
            else:
                self._stopped_for = max(self._stopped_for, time.monotonic() - began)
        return None

    def _query(self, number: str) -> Frame | None:
        """The frame of the thread's outermost query, if it is in one."""
        frames = self._debugger.frames(number)
        if (query := outermost_query(frames)) is None:
            return None
        # An inlined function has the address of the one around it.
        *_, frame = itertools.takewhile(lambda frame: frame.address == query.address, frames[query.level :])
        return frame

    def _follow(self, process: psutil.Process, queries: dict[int, Frame]) -> Stuck | None:
        """Counts a thread's own time, so that neither a busy machine nor gdb makes a query look slow."""
        numbers, began = self._debugger.threads(), _processor_times(process)
        for thread, number in numbers.items():
            if thread in queries:
                self._debugger.finish(number, queries[thread])
            else:
                self._debugger.resume(number)
        idle_after = time.monotonic() + _PAUSE_PER_LOOK * self._after
        while queries and time.monotonic() < min(self._deadline, idle_after):
            back = self._debugger.returned(_TICK_SECONDS)
            times = _processor_times(process)
            queries = {thread: query for thread, query in queries.items() if numbers[thread] not in back}
            for thread in queries:
                if (spent := times.get(thread, 0.0) - began[thread]) >= self._after:
                    self._debugger.pause()
                    # An exception, such as a stack overflow, leaves a query without returning.
                    return Stuck(process.pid, numbers[thread], spent) if self._query(numbers[thread]) else None
        self._debugger.pause()
        return None
