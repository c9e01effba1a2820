"""Finds the cause of a slow query: the functions that recur in a few samples of Julia's stack."""

import contextlib
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import Final

from ..errors import UsageError
from .debugger import Debugger, Frame, Refused, gdb_command, runtime_of
from .stacks import outermost_query

_SAMPLES: Final = 7
_PAUSE_SECONDS: Final = 0.003
# A type's own few levels repeat a function too. More often than this, it goes with the size.
_DEEP: Final = 4
# These try each choice of union members in turn, so they can be slow with no recursion.
_LOOPS: Final = ("forall_exists_subtype", "intersect_all")
# These only hand a question on, and the compiler inlines some of them some of the time.
_RELAYS: Final = ("exists_subtype", "jl_subtype", "jl_subtype_env", "local_forall_exists_subtype", "subtype_tuple_tail")


def recurring(samples: Sequence[Sequence[Frame]]) -> tuple[str, ...]:
    """The innermost loop that every sample is in, and the functions that most have many times."""
    stacks = [
        [f.function for f in frames[: query.level + 1]] for frames in samples if (query := outermost_query(frames))
    ]
    if len(stacks) < _DEEP:
        return ()
    counts = list(map(Counter, stacks))
    common = [name for name in dict.fromkeys(stacks[0]) if name and all(name in count for count in counts)]
    deep = [name for name in common if statistics.median(count[name] for count in counts) >= _DEEP]
    deep = [name for name in deep if name not in _RELAYS]
    loop = [name for name in common if name in _LOOPS][:1]
    return tuple(dict.fromkeys([*loop, *sorted(deep)] or common[:1]))


def can_sample() -> bool:
    return sys.platform == "linux" and shutil.which("gdb") is not None


class Sampler:
    """One gdb, started when it is first needed. Where there is none, or it may not attach, stacks are empty."""

    def __init__(self) -> None:
        self._gdb: tuple[subprocess.Popen[bytes], Debugger] | None = None

    def stack_of(self, pid: int) -> tuple[str, ...]:
        runtime, samples = runtime_of(pid), []
        if runtime is None:
            return ()
        try:
            debugger = self._debugger()
            debugger.study(runtime)
            with debugger.attached(pid):
                thread = debugger.threads()[pid]
                for _ in range(_SAMPLES):
                    samples.append(debugger.frames(thread))
                    debugger.resume(thread)
                    time.sleep(_PAUSE_SECONDS)
                    debugger.pause()
        except (Refused, UsageError, KeyError):
            self.close()
        return recurring(samples)

    def _debugger(self) -> Debugger:
        if self._gdb is None:
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                gdb_command(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
            assert process.stdin and process.stdout
            self._gdb = process, Debugger(process.stdin, process.stdout)
        return self._gdb[1]

    def close(self) -> None:
        running, self._gdb = self._gdb, None
        if running is not None:
            running[0].kill()
            with contextlib.suppress(OSError):
                assert running[0].stdin
                running[0].stdin.close()
            running[0].wait()
