"""The standard streams and the exit status, for the commands of both packages."""

import contextlib
import io
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, Final

from .errors import SubtypingError, Undecided

TRUE, FALSE, BAD_INPUT, UNDECIDED = range(4)
# As a shell reports a command that SIGINT or SIGPIPE ended.
INTERRUPTED: Final = 130
READER_LEFT: Final = 141
_COLOURS: Final = {"true": 32, "false": 31}


class _Terminated(BaseException):
    """SIGTERM came. As an exception, it lets a write that is under way clear up after itself."""


def coloured(text: str) -> str:
    on_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[1;{_COLOURS[text]}m{text}\x1b[0m" if on_terminal and text in _COLOURS else text


def print_json(record: object) -> None:
    print(json.dumps(record, indent=1))


def tell(text: object, end: str = "\n") -> None:
    """Writes to standard error. If that is closed or full, the command goes on."""
    try:
        print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def status_of(error: SubtypingError) -> int:
    return UNDECIDED if isinstance(error, Undecided) else BAD_INPUT


def run_command(work: Callable[[], int], on_own_failure: Callable[[Exception], int]) -> int:
    """The exit status of a command. Nothing that a user can do to it gives a traceback, or the status of an answer."""
    _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _sigterm_as_exception():
            try:
                return work()
            finally:
                sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard(sys.stdout)
        return READER_LEFT
    except OSError as error:
        _discard(sys.stdout)
        tell(f"error: {error.filename or 'cannot write the output'}: {error.strerror or error}")
        return BAD_INPUT
    except SubtypingError as error:
        tell(error if isinstance(error, Undecided) else f"error: {error}")
        return status_of(error)
    except (MemoryError, RecursionError) as error:
        tell("error: out of memory" if isinstance(error, MemoryError) else "error: this input nests too deeply")
        return BAD_INPUT
    except Exception as error:
        return on_own_failure(error)


def _open_closed_streams() -> None:
    """After `<&-`, the next file that we opened would become standard input, also for our children."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, stream := open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)


def _discard(stream: IO[str]) -> None:
    """Python would complain again as it flushes on the way out, and exit with 120."""
    with contextlib.suppress(OSError, ValueError), open(os.devnull, "wb") as nothing:
        os.dup2(nothing.fileno(), stream.fileno())


@contextlib.contextmanager
def _sigterm_as_exception() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise _Terminated

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
