"""A child process that speaks JSON lines, and that ends when we do, whatever it is doing and however we end.

Every Julia and every worker of the fuzzer is one of these. A hung `<:` ignores each signal that it can catch,
and never notices that its caller has gone. So the child joins the process group of a small shell, which waits
on a pipe from us and kills the group when that closes, even after `kill -9`.
"""

import contextlib
import json
import math
import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, Final, NamedTuple

# Julia starts in a fraction of a second, and in a few from a cold disk.
STARTUP_SECONDS: Final = 15.0
# A child may say that it is loading, and then has this long.
_LOADING_SECONDS: Final = 120.0
_POLL_SECONDS: Final = 0.05
# On a busy machine a child gets this many timeouts of waiting in which to use one of processor time.
_PATIENCE: Final = 3
_LAST_WORDS: Final = 600
# A child that writes without end must not fill our memory.
_LONGEST_LINE: Final = 32 << 20
_BACKLOG: Final = 4
_WATCHDOG: Final = ("/bin/sh", "-c", "read ignored; kill -s KILL 0")

Message = dict[str, Any]


class Launch(NamedTuple):
    command: Sequence[str]
    environment: Mapping[str, str] | None = None  # laid over ours


class TimedOut(Exception):
    """No message came in time."""


class Died(Exception):
    """The child did not start, ended, broke the protocol or passed its memory cap. The reason is one line."""


def _one_line(data: bytes) -> str:
    text = data.decode(errors="backslashreplace")
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


class Process:
    def __init__(self, launch: Launch, memory_cap: float = math.inf) -> None:
        """`memory_cap` is in bytes, and holds where `/proc` tells."""
        self._memory_cap = memory_cap
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        with contextlib.ExitStack() as stack:
            try:
                self._errors = stack.enter_context(tempfile.TemporaryFile())
                watchdog = None
                if os.name == "posix":
                    watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, stdout=nothing, stderr=nothing, process_group=0)
                    stack.enter_context(watchdog)  # on leaving, it closes the pipe and waits
                self._child = subprocess.Popen(
                    launch.command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=self._errors,
                    env={**os.environ, **(launch.environment or {})},
                    process_group=watchdog.pid if watchdog else None,
                )
            except (OSError, ValueError) as error:
                raise Died(getattr(error, "strerror", str(error))) from None
            self._resources = stack.pop_all()
        self.pid = self._child.pid
        self._is_closed = False
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._chunks: queue.Queue[list[bytes]] = queue.Queue(_BACKLOG)
        self._lines: list[bytes] = []  # of the latest chunk, the next one last
        threading.Thread(target=self._read, args=[self._child.stdout], daemon=True).start()
        threading.Thread(target=self._write, args=[self._child.stdin], daemon=True).start()

    def _read(self, stream: Any) -> None:
        """Hands on whole lines, as many as have come. An empty list is the end."""
        with stream:
            while not self._is_closed and (data := stream.read1()):
                self._chunks.put((data if data.endswith(b"\n") else data + stream.readline(_LONGEST_LINE)).splitlines())
        self._chunks.put([])

    def _write(self, stream: IO[bytes]) -> None:
        """In a thread, since a child that does not read would block the writer."""
        with contextlib.suppress(OSError), stream:
            for request in iter(self._requests.get, None):
                stream.write(request)
                stream.flush()

    def send(self, message: Message) -> None:
        self._requests.put(json.dumps(message, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n")

    def receive(self, deadline: float, timeout: float = math.inf, poll: Callable[[], None] = lambda: None) -> Message:
        """The next message. Gives up at `deadline` on the monotonic clock, or after `timeout` seconds of the child's
        own.

        `poll` is called now and then during the wait, and may raise.
        """
        started, used_before = time.monotonic(), None
        while not self._lines:
            try:
                self._lines = self._chunks.get(timeout=_POLL_SECONDS)[::-1]
            except queue.Empty:
                poll()
                now, usage = time.monotonic(), self._usage()
                if usage is not None and usage[1] > self._memory_cap:
                    raise Died(f"it passed the memory cap of {int(self._memory_cap) >> 20} MB") from None
                if usage is not None and used_before is None:
                    used_before = usage[0] - _POLL_SECONDS
                is_starved = usage is not None and used_before is not None and usage[0] - used_before < timeout
                if now >= deadline or now - started >= timeout * (_PATIENCE if is_starved else 1):
                    raise TimedOut from None
            else:
                if not self._lines:
                    self._chunks.put([])
                    raise self._ended()
        line = self._lines.pop()
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line.decode(errors="replace")), dict):
                return message
        raise Died(f"it wrote a line that is not a JSON object: {_one_line(line[:200])}")

    def reply(self, deadline: float, timeout: float) -> tuple[Message, float]:
        """The next message that is not about loading, and the seconds that it took apart from that."""
        started, message = time.perf_counter(), self.receive(deadline, timeout)
        while "loading" in message:
            started = time.perf_counter()
            message = self.receive(deadline, _LOADING_SECONDS if message["loading"] else timeout)
        return message, time.perf_counter() - started

    def greeting(self, deadline: float = math.inf) -> Message:
        """The first message, which must come soon."""
        try:
            message = self.receive(min(deadline, time.monotonic() + STARTUP_SECONDS))
            return self.reply(deadline, _LOADING_SECONDS)[0] if "loading" in message else message
        except TimedOut:
            if time.monotonic() >= deadline:
                raise
            raise Died("it did not introduce itself in time") from None

    @property
    def was_killed(self) -> bool:
        return (self._child.poll() or 0) < 0

    def _ended(self) -> Died:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_WORDS))
        said = _one_line(self._errors.read(_LAST_WORDS))
        return Died(f"it ended with status {self._child.returncode}" + (f": {said}" if said else ""))

    def _usage(self) -> tuple[float, int] | None:
        """Seconds of processor time and bytes of memory, where the system tells."""
        try:
            with open(f"/proc/{self.pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except OSError:
            return None
        ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
        return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE")

    def close(self) -> None:
        """Kills the child, and all that it has started."""
        self._is_closed = True
        self._child.kill()
        self._resources.close()
        self._child.wait()
        self._requests.put(None)
        with contextlib.suppress(queue.Empty):
            for _ in range(_BACKLOG):  # so that the reader is not left waiting for room
                self._chunks.get_nowait()
