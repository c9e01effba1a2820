"""Room on the stack for deep types: more frames than Python allows, or fewer where a thread's stack is small."""

import collections
import contextlib
import itertools
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from .errors import LimitReached
from .limits import MAX_DEPTH

# Python frames allowed while a deep type is in hand. Calls from Python to Python take no C stack.
_DEEP_FRAMES = 16 * MAX_DEPTH

# A call through C, as to a generator, does take some: less than this many bytes.
_BYTES_PER_FRAME = 1024
# A thread with this much has room for all that our engines do in that way.
_AMPLE_STACK = 4 << 20

_Result = TypeVar("_Result")
_this_thread = threading.local()


@contextlib.contextmanager
def _shifted_depth(count: int) -> Iterator[None]:
    """Gives this thread alone `count` frames, or takes that many away if it is negative."""
    import ctypes

    # Each call of the first gives the thread back one frame, and each of the second takes one.
    give, take = (ctypes.pythonapi[f"Py_{name}RecursiveCall"] for name in ("Leave", "Enter"))
    change, undo = (give, take) if count > 0 else (take, give)
    changed = itertools.count()
    try:
        # One loop in C, which a signal cannot cut in two.
        collections.deque(zip(map(change, [b""] * abs(count)), changed, strict=False), 0)
        yield
    finally:
        collections.deque(map(undo, [b""] * next(changed)), 0)


if sys.version_info < (3, 12):
    # To lower the shared limit again while any thread is deep would abort the interpreter.
    _more_frames = _shifted_depth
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
    frame, ours = sys._getframe(2), (with_deep_stack.__code__, _with_few_frames.__code__)
    while frame.f_back and frame.f_code not in ours:
        frame = frame.f_back
    return frame.f_code in ours


def _stack_size() -> int:
    """Of this thread, in bytes, where the system tells. From 3.14 on, Python watches its stack itself."""
    if sys.platform != "linux" or sys.version_info >= (3, 14) or threading.current_thread() is threading.main_thread():
        return _AMPLE_STACK
    import ctypes

    libc, attributes, size = ctypes.CDLL(None), ctypes.create_string_buffer(256), ctypes.c_size_t(_AMPLE_STACK)
    if libc.pthread_getattr_np(ctypes.c_ulong(threading.get_ident()), attributes) == 0:
        libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
        libc.pthread_attr_destroy(attributes)
    return size.value


def _frames_left() -> int:
    """Calls through C that Python would still allow this thread, found by taking them all."""
    import ctypes

    # They are looked up first, since that takes frames too.
    take, give = ctypes.pythonapi.Py_EnterRecursiveCall, ctypes.pythonapi.Py_LeaveRecursiveCall
    taken = itertools.count()
    try:
        collections.deque(zip(map(take, itertools.repeat(b"")), taken, strict=False), 0)
    except RecursionError:
        pass
    finally:
        collections.deque(map(give, [b""] * (count := next(taken))), 0)
    return count


def within_this_stack(work: Callable[[], _Result]) -> _Result:
    """`with_deep_stack`, for work that recurses through C. On a small stack it ends with an error, and not a crash."""
    if not hasattr(_this_thread, "frames"):
        size = _stack_size()
        _this_thread.frames = size // _BYTES_PER_FRAME if size < _AMPLE_STACK else None
    return with_deep_stack(work) if _this_thread.frames is None else _with_few_frames(work, _this_thread.frames)


def _with_few_frames(work: Callable[[], _Result], count: int) -> _Result:
    surplus = _frames_left() - count
    try:
        with _shifted_depth(-surplus) if surplus > 0 else contextlib.nullcontext():
            return work()
    except RecursionError:
        raise LimitReached("the room on this thread's stack; raise `threading.stack_size`") from None
