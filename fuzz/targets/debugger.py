"""Talks to gdb over its machine interface. No other module does."""

import contextlib
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Final, NamedTuple

from pygdbmi.gdbmiparser import parse_response

from ..errors import UsageError

# Reading the symbols of a large library is the slowest thing that gdb is asked to do.
_PATIENCE_SECONDS: Final = 60.0
_LEAVING_SECONDS: Final = 10.0
_SETTINGS: Final = (
    # In all-stop mode gdb interrupts a program with SIGINT, which Julia would take for the user's Ctrl-C.
    "set non-stop on",
    "set mi-async on",
    # The symbols of all Julia's libraries take seconds to read, and only its runtime's are always needed.
    "set auto-solib-add off",
    "set auto-load off",
    "set debuginfod enabled off",
    "set backtrace past-main on",
    "set print frame-arguments none",
    # Julia uses SIGSEGV and SIGUSR2 itself.
    "handle all nostop noprint pass",
    "handle SIGINT nostop noprint pass",
)
_RUNTIME: Final = re.compile(r"/.*/libjulia(?:-internal)?(?:-debug)?\.so[\d.]*$", re.MULTILINE)
_FIRST_FRAMES: Final = 64
FAULTS: Final = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGABRT")


class Refused(Exception):
    """gdb could not do what was asked. Most often the process has just ended."""


class Frame(NamedTuple):
    level: int
    address: int
    function: str  # empty if gdb has no symbol there
    in_runtime: bool  # whether it is a function of Julia's C runtime, as far as gdb can tell
    file: str = ""
    line: int = 0


def gdb_command() -> list[str]:
    if sys.platform != "linux":
        raise UsageError("looking into a running Julia needs Linux and gdb")
    program = shutil.which("gdb")
    if program is None:
        raise UsageError("there is no `gdb` on PATH; install it, as with `apt-get install gdb` or `dnf install gdb`")
    # On a fault of its own, gdb would lift the limit on core files and write its memory into the user's folder.
    settings = "set confirm off", "maint set internal-error corefile no", "maint set internal-warning corefile no"
    return [program, "--nx", "--quiet", "--interpreter=mi", *[word for each in settings for word in ("-iex", each)]]


@contextlib.contextmanager
def started() -> Iterator["Debugger"]:
    """A gdb of our own. When its input ends, as it also does if we are killed, it lets go of every process."""
    pipe = subprocess.PIPE
    gdb = subprocess.Popen(gdb_command(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)
    assert gdb.stdin and gdb.stdout
    try:
        yield Debugger(gdb.stdin, gdb.stdout)
    finally:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            gdb.stdin.close()
            gdb.wait(_LEAVING_SECONDS)
        gdb.kill()
        gdb.wait()


def runtime_of(pid: int) -> str | None:
    """The library that holds Julia's runtime in a process, or None if the process is no Julia."""
    try:
        paths = _RUNTIME.findall(os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()))
    except OSError:
        return None
    return max(paths, key=len, default=None)


class Debugger:
    """One gdb. Each thread of the processes that it is attached to runs or stands by itself."""

    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self._commands = commands
        self._records: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._running: dict[str, bool] = {}  # for each thread, by gdb's number
        self._studied: set[str] = set()
        self._inferiors: dict[int, str] = {}  # gdb's name for each process
        self._inferior_of: dict[str, str] = {}  # and for that of each thread
        self.signals: dict[str, str] = {}  # what has stopped a thread, if a signal has
        threading.Thread(target=self._read, args=[replies], daemon=True).start()
        for setting in _SETTINGS:
            with contextlib.suppress(Refused):  # an older gdb lacks some
                self._console(setting)

    def _read(self, replies: IO[bytes]) -> None:
        with replies:
            for line in replies:
                if line.startswith((b"^", b"*", b"=thread-")):
                    self._records.put(parse_response(line.decode(errors="replace").rstrip()))
        self._records.put(None)

    def _next(self, seconds: float) -> dict[str, Any]:
        """The next record, with what it says of threads noted. Raises `queue.Empty` if none comes in time."""
        record = self._records.get(timeout=max(0.0, seconds))
        if record is None:
            self._records.put(None)
            raise UsageError("gdb ended unexpectedly")
        event, details = record["message"], record["payload"] or {}
        if event == "thread-created":
            self._running[details["id"]] = True
            self._inferior_of[details["id"]] = details["group-id"]
        elif event == "thread-exited":
            self._running.pop(details["id"], None)
        elif event in ("running", "stopped") and record["type"] == "notify":
            which = details.get("thread-id")
            for thread in self._running.keys() if which == "all" else self._running.keys() & {which}:
                self._running[thread] = event == "running"
                self.signals[thread] = details.get("signal-name", "")
        return record

    def _until(self, what: str) -> dict[str, Any]:
        try:
            return self._next(_PATIENCE_SECONDS)
        except queue.Empty:
            raise UsageError(f"gdb did not finish {what} in {_PATIENCE_SECONDS:g} s") from None

    def _ask(self, command: str) -> dict[str, Any]:
        with contextlib.suppress(BrokenPipeError):  # the reader reports that gdb has ended
            self._commands.write(command.encode() + b"\n")
            self._commands.flush()
        while (record := self._until(command))["type"] != "result":
            pass
        if record["message"] == "error":
            raise Refused(record["payload"]["msg"])
        return record["payload"] or {}

    def _console(self, command: str, thread: str = "") -> None:
        self._ask(f"-interpreter-exec {thread and f'--thread {thread} '}console {_quoted(command)}")

    def study(self, library: str) -> None:
        """Reads a library's symbols while nothing is stopped. Each later attach shares them."""
        if library not in self._studied:
            self._studied.add(library)
            holder = self._ask("-add-inferior")["inferior"]
            with contextlib.suppress(Refused):
                self._ask(f"-file-exec-and-symbols --thread-group {holder} {_quoted(library)}")
            self._console("inferior 1")

    def attach(self, pid: int) -> None:
        """All its threads are stopped afterwards."""
        # A used inferior would keep the last process's program.
        self._inferiors[pid] = inferior = self._ask("-add-inferior")["inferior"]
        try:
            self._console(f"inferior {inferior[1:]}")
            self._ask(f"-target-attach {pid}")
            while any(self._running[thread] for thread in self._threads_of(pid)):
                self._until("attaching")
        except Refused:
            self.detach(pid)
            raise

    def detach(self, pid: int) -> None:
        threads, inferior = self._threads_of(pid), self._inferiors.pop(pid)
        with contextlib.suppress(Refused):
            self._ask(f"-target-detach {inferior}")
        for thread in threads:
            self._running.pop(thread, None)
        with contextlib.suppress(Refused):
            self._console("inferior 1")
            self._ask(f"-remove-inferior {inferior}")

    def _threads_of(self, pid: int) -> list[str]:
        return [thread for thread in self._running if self._inferior_of[thread] == self._inferiors[pid]]

    def process_of(self, thread: str) -> int:
        return next(pid for pid, inferior in self._inferiors.items() if inferior == self._inferior_of[thread])

    def stop_on_faults(self) -> None:
        """A thread then stands before Julia's handler sees the signal, and gets it when it is resumed."""
        self._console(f"handle {' '.join(FAULTS)} stop print pass")

    def read_runtime_symbols(self, thread: str) -> None:
        self._console(r"sharedlibrary /libjulia\(-internal\)\?\(-debug\)\?\.so\|/libc\.so", thread)

    def read_all_symbols(self, thread: str) -> None:
        """Lets stacks be followed through Julia's own code and that of packages."""
        self._console("sharedlibrary /sys[^/]*\\.so\\|/compiled/", thread)

    def pause(self, thread: str) -> None:
        while self._running.get(thread):
            self._ask(f"-exec-interrupt --thread {thread}")
            with contextlib.suppress(queue.Empty):
                while self._running.get(thread):
                    self._next(0.2)
        if thread not in self._running:
            raise Refused("the thread has ended")

    def resume(self, thread: str) -> None:
        if self._running.get(thread) is False:
            self._running[thread] = True
            self._ask(f"-exec-continue --thread {thread}")

    def resume_all(self, pid: int) -> None:
        for thread in self._threads_of(pid):
            self.resume(thread)

    def stopped(self, seconds: float) -> list[str]:
        """The threads that stand, after a wait for one."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(queue.Empty):
            while all(self._running.values()):
                self._next(deadline - time.monotonic())
        return [thread for thread, runs in self._running.items() if not runs]

    def threads(self, pid: int) -> dict[int, str]:
        """gdb's number for each thread, by the system's."""
        rows = self._ask(f"-list-thread-groups {self._inferiors[pid]}").get("threads", [])
        return {int(re.findall(r"(?:LWP|process) (\d+)", row["target-id"])[0]): row["id"] for row in rows}

    def depth(self, thread: str) -> int:
        return int(self._ask(f"-stack-info-depth --thread {thread}")["depth"])

    def frames_from(self, thread: str, level: int, count: int) -> list[Frame]:
        rows = self._ask(f"-stack-list-frames --thread {thread} {level} {level + count - 1}")["stack"]
        return list(map(_frame, rows))

    def frames(self, thread: str) -> list[Frame]:
        """A stack, innermost first. It may end once it has left the runtime."""
        count = _FIRST_FRAMES
        while len(frames := self.frames_from(thread, 0, count)) == count and frames[-1].in_runtime:
            count *= 16
        return frames

    def number(self, expression: str, thread: str, level: int = 0) -> int:
        """The value of a C expression in a frame."""
        text = _quoted(f"(unsigned long long)({expression})")
        value = self._ask(f"-data-evaluate-expression --thread {thread} --frame {level} {text}")["value"]
        if not value.isdecimal():
            raise Refused(f"{expression} is {value}")
        return int(value)

    def finish(self, thread: str, frame: Frame) -> None:
        """Lets a thread run until this very frame, which must not be an inlined one, has returned."""
        self._running[thread] = True
        self._ask(f"-exec-finish --thread {thread} --frame {frame.level}")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _frame(row: dict[str, str]) -> Frame:
    function = "" if row.get("func", "??") == "??" else row["func"]
    in_runtime = "libjulia" in row.get("from", "") or row.get("file", "").endswith((".c", ".h", ".cpp"))
    address = int(row["addr"], 16) if row.get("addr", "").startswith("0x") else 0
    return Frame(
        int(row["level"]), address, plain_name(function), in_runtime, row.get("file", ""), int(row.get("line", 0))
    )


def plain_name(function: str) -> str:
    """The compiler clones functions, and since 1.8 the runtime calls its own `jl_x` by the name `ijl_x`."""
    return re.sub(r"^i(?=jl_)|\..*", "", function)
