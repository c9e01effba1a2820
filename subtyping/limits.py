"""The limits of the package, and the room on Python's stack that they need."""

import collections
import contextlib
import itertools
import sys
import threading
from collections.abc import Callable, Iterator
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


if sys.version_info < (3, 12):

    @contextlib.contextmanager
    def _more_frames(count: int) -> Iterator[None]:
        """For this thread alone. To lower the shared limit while any thread is deep would abort the interpreter."""
        import ctypes

        # Each call of the first gives the thread back one frame, and each of the second takes one.
        give, take = (ctypes.pythonapi[f"Py_{name}RecursiveCall"] for name in ("Leave", "Enter"))
        given = itertools.count()
        try:
            # One loop in C, which a signal cannot cut in two.
            collections.deque(zip(itertools.starmap(give, [()] * count), given, strict=False), 0)
            yield
        finally:
            collections.deque(map(take, [b""] * next(given)), 0)

else:
    _lock = threading.Lock()
    _usual_limits: list[int] = []  # one for each thread that is deep

    @contextlib.contextmanager
    def _more_frames(count: int) -> Iterator[None]:
        """Raises the shared limit for as long as any thread is inside. From 3.12 on it guards no C stack."""
        with _lock:
            _usual_limits.append(_usual_limits[0] if _usual_limits else sys.getrecursionlimit())
            sys.setrecursionlimit(_usual_limits[0] + _DEEP_FRAMES)  # another thread may need more than `count`
        try:
            yield
        finally:
            with _lock:
                usual = _usual_limits.pop()
                if not _usual_limits and sys.getrecursionlimit() == usual + _DEEP_FRAMES:
                    sys.setrecursionlimit(usual)


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Runs `work`, and runs it again on a deeper stack if the usual one overflows."""
    try:
        return work()
    except RecursionError:
        # Only the outermost call starts again. If each did, the work would double with each that is nested.
        if _is_nested():
            raise
    for count in _DEEP_FRAMES // 10, _DEEP_FRAMES:  # on Python 3.11, making room takes time in proportion
        with contextlib.suppress(RecursionError), _more_frames(count):
            return work()
    raise LimitReached(f"the limit of {_DEEP_FRAMES:,} nested calls")


def _is_nested() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code is not with_deep_stack.__code__:
        frame = frame.f_back
    return frame.f_code is with_deep_stack.__code__
