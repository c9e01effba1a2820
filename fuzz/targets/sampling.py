"""Finds the cause of a slow query: the functions that recur in a few samples of Julia's stack."""

import contextlib
import shutil
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, Final, NamedTuple

from ..errors import UsageError
from .debugger import Debugger, Frame, Refused, plain_name, runtime_of, started
from .stacks import outermost_query

_SAMPLES: Final = 7
_GLANCES: Final = 33  # further samples, of the innermost frame alone
_HOT_FUNCTIONS: Final = 5
_PAUSE_SECONDS: Final = 0.003
# A type's own few levels repeat a function too. More often than this, it goes with the size.
_DEEP: Final = 4
# These try each choice of union members in turn, so they can be slow with no recursion.
_LOOPS: Final = ("forall_exists_subtype", "intersect_all")
# These only hand a question on, and the compiler inlines some of them some of the time.
_RELAYS: Final = ("exists_subtype", "jl_subtype", "jl_subtype_env", "local_forall_exists_subtype", "subtype_tuple_tail")


class Sampled(NamedTuple):
    stack: tuple[str, ...] = ()
    hot: tuple[dict[str, Any], ...] = ()


def hottest(frames: Sequence[Frame]) -> tuple[dict[str, Any], ...]:
    """The functions that most samples stopped in, each with its share and its commonest line."""
    rows = []
    for function, count in Counter(frame.function for frame in frames if frame.function).most_common(_HOT_FUNCTIONS):
        file, line = statistics.mode((frame.file, frame.line) for frame in frames if frame.function == function)
        share = round(count / len(frames), 2)
        rows.append({"function": function, "share": share, "file": PurePath(file).name, "line": line})
    return tuple(rows)


def cycle(functions: Iterable[str]) -> tuple[str, ...]:
    """The functions that recur in an overflow, in the same spelling wherever the cycle was entered."""
    return tuple(sorted(set(map(plain_name, functions)) - {"", *_RELAYS}))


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
        self._gdb = contextlib.ExitStack()
        self._debugger: Debugger | None = None

    def sample(self, pid: int, with_shares: bool = False) -> Sampled:
        runtime, samples = runtime_of(pid), []
        if runtime is None:
            return Sampled()
        try:
            debugger = self._debugger = self._debugger or self._gdb.enter_context(started())
            debugger.study(runtime)
            debugger.attach(pid)
            thread = debugger.threads(pid)[pid]
            debugger.read_runtime_symbols(thread)
            for number in range(_SAMPLES + (_GLANCES if with_shares else 0)):
                samples.append(debugger.frames(thread) if number < _SAMPLES else debugger.frames_from(thread, 0, 1))
                debugger.resume(thread)
                time.sleep(_PAUSE_SECONDS)
                debugger.pause(thread)
            debugger.detach(pid)
        except (Refused, UsageError, KeyError):
            self.close()
        return Sampled(recurring(samples[:_SAMPLES]), hottest([frames[0] for frames in samples]))

    def close(self) -> None:
        self._debugger = None
        self._gdb.close()
