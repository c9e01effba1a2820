"""Watches a program until one of its threads faults inside a query, or has spent too long in one.

Two looks at a stack cannot tell one slow query from many quick ones on the same types. So when a
look finds a query, a breakpoint goes where it returns, and the query is slow if that is not reached.
Each look is also a sample for the profile.
"""

import contextlib
import itertools
import time
from typing import Final, NamedTuple

import psutil

from subtyping.questions.stack_traces import TYPES, activity_of

from ..targets.debugger import FAULTS, Frame, Refused, runtime_of
from ..targets.stacks import ENTRIES, outermost_query
from . import unwinding
from .heap import Heap
from .profiling import Profile
from .traced import Traced

# Julia's own start is over by then.
_FIRST_PAUSE: Final = 0.3
_SHORTEST_PAUSE: Final = 0.05
# A look stops a thread. The pause after it is this many times as long, which bounds what tracing costs.
_PAUSE_PER_LOOK: Final = 10
_LONGEST_PAUSE: Final = 1.0
# A thread may get little of the processor, so a query is followed for this many times `--after` by the clock.
_PATIENCE: Final = 10
_TICK_SECONDS: Final = 0.05
# Julia stops its threads for the collector by a fault on a page that it has locked. This is that kind of fault.
_NO_ACCESS: Final = 2
_NEAR_THE_STACK: Final = 1 << 16
OVERFLOW: Final = "overflow"


class Stuck(NamedTuple):
    """A thread that stands inside a query."""

    pid: int
    thread: str
    seconds: float
    fault: str = ""  # `OVERFLOW`, the name of a signal, or nothing for a hang


class _Found(Exception):
    """Ends the watch, with a `Stuck`."""


def _processor_times(process: psutil.Process) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in process.threads()}


class Watch:
    def __init__(self, program: Traced, profile: Profile, after: float, deadline: float) -> None:
        self._program, self._profile, self._after, self._deadline = program, profile, after, deadline
        self._debugger = program.debugger
        self._attached = {program.pid: psutil.Process(program.pid)}
        self._heaps: dict[int, Heap] = {}
        self._times: dict[int, float] = {}
        with contextlib.suppress(psutil.Error):
            self._times = _processor_times(self._attached[program.pid])
        self._adopted_at = 0.0

    def outcome(self) -> Stuck | int | None:
        """The stuck thread, which stays stopped; or the exit status; or None at the deadline."""
        next_look = time.monotonic() + _FIRST_PAUSE
        try:
            while (status := self._program.status(0)) is None and time.monotonic() < self._deadline:
                self._attend(min(_TICK_SECONDS, next_look - time.monotonic()))
                if time.monotonic() >= next_look:
                    stood = max([0.0, *map(self._look, list(self._attached.values()))])
                    next_look = time.monotonic() + min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, _PAUSE_PER_LOOK * stood))
        except _Found as found:
            stuck: Stuck = found.args[0]
            return stuck
        return status

    def heap(self, pid: int, thread: str) -> Heap:
        """The first time, gdb takes up the symbols of the runtime in that process."""
        if pid not in self._heaps:
            self._debugger.read_runtime_symbols(thread)
            self._heaps[pid] = Heap(self._debugger, pid, thread)
        self._heaps[pid].thread = thread
        return self._heaps[pid]

    def close(self) -> None:
        for heap in self._heaps.values():
            heap.close()

    def whereabouts(self) -> list[str]:
        """For each Julia, whether it is running, and its top-level statement."""
        found = []
        for pid, process in self._attached.items():
            with contextlib.suppress(Refused, psutil.Error, OSError, KeyError):
                doing = "running" if process.cpu_percent(0.1) else "waiting"
                self._debugger.pause(thread := self._debugger.threads(pid)[pid])
                with contextlib.suppress(Refused):
                    heap = self.heap(pid, thread)
                    if line := heap.word(heap.evaluate("&jl_lineno"), 4):
                        file = heap.text(heap.word(heap.evaluate("&jl_filename")))
                        doing += f" in the top-level statement at {file}:{line}"
                self._debugger.resume(thread)
                found.append(doing)
        return found

    def _attend(self, seconds: float, followed: str = "") -> bool:
        """Lets each thread that stops run on, unless it has faulted in a query. True once `followed` has stopped."""
        if time.monotonic() > self._adopted_at + 2 * _TICK_SECONDS:
            self._adopt_children()
        stopped = self._debugger.stopped(seconds)
        for thread in stopped:
            with contextlib.suppress(Refused, OSError):
                self._check_for_fault(thread)
            if thread != followed:
                with contextlib.suppress(Refused):
                    self._debugger.resume(thread)
        return followed in stopped

    def _adopt_children(self) -> None:
        self._adopted_at = time.monotonic()
        processes = {process.pid: process for process in self._program.processes()}
        for pid in self._attached.keys() - processes.keys():
            del self._attached[pid]
            self._debugger.detach(pid)
            if heap := self._heaps.pop(pid, None):
                heap.close()
        for pid in processes.keys() - self._attached.keys():
            with contextlib.suppress(Refused, psutil.Error):
                # Between a fork and its exec, any child looks like its parent.
                if runtime_of(pid) and processes[pid].cmdline() != psutil.Process(processes[pid].ppid()).cmdline():
                    self._debugger.attach(pid)
                    self._attached[pid] = processes[pid]
                    self._debugger.resume_all(pid)

    def _check_for_fault(self, thread: str) -> None:
        debugger = self._debugger
        if (fault := debugger.signals.get(thread, "")) not in FAULTS:
            return
        if fault == "SIGSEGV":
            address = debugger.number("$_siginfo._sifields._sigfault.si_addr", thread)
            if abs(address - debugger.number("$sp", thread)) < _NEAR_THE_STACK:
                fault = OVERFLOW
            elif debugger.number("$_siginfo.si_code", thread) == _NO_ACCESS:
                return
        pid = debugger.process_of(thread)
        calls = unwinding.stack_of(debugger, pid, thread).calls
        inside = [level for level, call in enumerate(calls) if call.function in ENTRIES and not call.is_julia_code]
        # The script's own recursion may also reach the end of the stack in a query, but that query is shallow.
        if inside and (fault != OVERFLOW or inside[-1] > len(calls) / 2):
            raise _Found(Stuck(pid, thread, 0.0, fault))

    def _look(self, process: psutil.Process) -> float:
        """At each thread that has worked since the last look. It gives the longest time for which one stood."""
        stood = 0.0
        with contextlib.suppress(Refused, psutil.Error, OSError, KeyError):
            times = _processor_times(process)
            busy = {thread: used for thread in times if (used := times[thread] - self._times.get(thread, 0.0)) > 0}
            if not busy or (runtime := runtime_of(process.pid)) is None:
                return stood
            self._times |= times
            self._debugger.study(runtime)
            for *_, library in unwinding.code_in(process.pid):
                if "/compiled/" not in library:
                    unwinding.symbols_of(library)
            numbers = self._debugger.threads(process.pid)
            for thread in busy.keys() & numbers.keys():
                stood = max(stood, self._look_at(process, thread, numbers[thread], busy[thread]))
        return stood

    def _look_at(self, process: psutil.Process, thread: int, number: str, seconds: float) -> float:
        began = time.monotonic()
        self._debugger.pause(number)
        self._check_for_fault(number)
        is_first_look = process.pid not in self._heaps
        heap = self.heap(process.pid, number)
        if is_first_look:  # the symbols are read only once, so that sets no pace
            began = time.monotonic()
        stack = unwinding.stack_of(self._debugger, process.pid, number)
        activity = activity_of(stack.calls)
        is_asking = activity == TYPES or any(call.function in ENTRIES for call in stack.calls)
        frames = self._debugger.frames(number) if is_asking else []
        self._profile.add(activity, seconds, stack, self._debugger, heap, frames)
        stood = time.monotonic() - began
        if frames:
            self._follow(process, thread, number, frames)
        self._debugger.resume(number)
        # Queries that take long but end often grow longer, and the next should be timed from its start.
        return stood if time.monotonic() - began - stood < _LONGEST_PAUSE / 2 else 0.0

    def _follow(self, process: psutil.Process, thread: int, number: str, frames: list[Frame]) -> None:
        """Counts the thread's own time, so that neither a busy machine nor gdb makes a query look slow."""
        began = _processor_times(process)[thread]
        ends = min(self._deadline, time.monotonic() + _PATIENCE * self._after)
        while query := _returning_frame(frames):
            self._debugger.finish(number, query)
            while not self._attend(_TICK_SECONDS, number):
                spent = _processor_times(process)[thread] - began
                if spent >= self._after or time.monotonic() > ends:
                    self._debugger.pause(number)
                    if spent >= self._after and outermost_query(self._debugger.frames(number)):
                        raise _Found(Stuck(process.pid, number, spent))
                    return
            # The collector's signal ends the wait, but not the query.
            if self._debugger.signals.get(number) not in FAULTS:
                return
            frames = self._debugger.frames(number)


def _returning_frame(frames: list[Frame]) -> Frame | None:
    """That of the outermost query. An inlined function has the address of the one around it."""
    if (query := outermost_query(frames)) is None:
        return None
    *_, frame = itertools.takewhile(lambda frame: frame.address == query.address, frames[query.level :])
    return frame
