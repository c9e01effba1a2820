"""The limits of the package, and the room on Python's stack that they need."""

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from .errors import LimitReached

# Real types nest about 20 deep. One written level can take three nodes (a name, a union and a
# `where`), and 500 such levels must fit.
MAX_DEPTH = 2_500
# A tuple is stored element by element, so `NTuple{n,T}` costs memory in proportion to n.
MAX_WIDTH = 100_000
# Hundreds of times what any pair of Base's signatures needs, and a few seconds of work.
DEFAULT_STEPS = 1_000_000
# Entries in one memo table. A full table is emptied between queries, which keeps memory flat.
MAX_MEMO = 1 << 17
# Classes that the cache of one generic function may keep alive. A full cache is emptied.
MAX_CACHED_CLASSES = 512
# Texts whose terms are remembered: in how many universes, how many in each, and up to what length.
MAX_KNOWN_UNIVERSES = 16
MAX_KNOWN_TEXTS = 1 << 14
MAX_KNOWN_LENGTH = 2_000
# Python frames allowed while a deep type is in hand. Calls from Python to Python take no C stack.
_DEEP_FRAMES = 16 * MAX_DEPTH

_Result = TypeVar("_Result")


class _RaisedRecursionLimit:
    """Raises the interpreter's recursion limit for as long as any thread is inside."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._usual = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual = sys.getrecursionlimit()
                sys.setrecursionlimit(self._usual + _DEEP_FRAMES)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                sys.setrecursionlimit(self._usual)


_raised_limit = _RaisedRecursionLimit()


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Runs `work`, and runs it again on a deeper stack if the usual one overflows."""
    try:
        return work()
    except RecursionError:
        pass
    try:
        with _raised_limit:
            return work()
    except RecursionError:
        pass
    raise LimitReached(f"the limit of {_DEEP_FRAMES:,} nested calls")
