"""A worker process that speaks JSON lines, and that can be killed whatever it is doing."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from typing import IO, Any, Final

_POLL_SECONDS: Final = 0.05
# On a busy machine a worker gets this many timeouts of waiting in which to use one of processor time.
_PATIENCE: Final = 3
_LAST_WORDS: Final = 600
# A hung worker never notices that we have gone. This shell does, when its pipe closes, even after `kill -9`.
_WATCHDOG: Final = 'read ignored; kill -s KILL -- "-$1" 2>/dev/null'


class TimedOut(Exception):
    """No reply in time."""


class Died(Exception):
    """The worker ended, broke the protocol or passed its memory cap."""


class WorkerProcess:
    def __init__(self, command: Sequence[str], memory_cap: int) -> None:
        self._memory_cap = memory_cap
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, start_new_session=True
            )
        except OSError:
            self._errors.close()
            raise
        self.pid = self._process.pid
        self._watchdog = None
        if os.name == "posix":
            watch = ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(self._process.pid)]
            self._watchdog = subprocess.Popen(
                watch,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self._lines.put(line)
        self._lines.put(None)

    def _write(self, stream: IO[bytes]) -> None:
        """In a thread, since a worker that does not read would block the writer."""
        with contextlib.suppress(OSError), stream:
            for request in iter(self._requests.get, None):
                stream.write(request)
                stream.flush()

    def send(self, message: dict[str, Any]) -> None:
        self._requests.put(json.dumps(message, ensure_ascii=False).encode() + b"\n")

    def receive(self, timeout: float, deadline: float) -> dict[str, Any]:
        """The next message. Gives up after `timeout` seconds of the worker's own time, or at `deadline`."""
        started = time.monotonic()
        baseline = None
        while True:
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                now, usage = time.monotonic(), self._usage()
                if usage is not None and usage[1] > self._memory_cap:
                    raise Died(f"it passed the memory cap of {self._memory_cap >> 20} MB") from None
                baseline = usage[0] - _POLL_SECONDS if usage and baseline is None else baseline
                starved = usage is not None and baseline is not None and usage[0] - baseline < timeout
                if now >= deadline or now - started >= timeout * (_PATIENCE if starved else 1):
                    raise TimedOut from None
                continue
            return self._decoded(line)

    def _decoded(self, line: bytes | None) -> dict[str, Any]:
        if line is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self._errors.seek(0)
            said = self._errors.read()[-_LAST_WORDS:].decode(errors="replace").strip()
            raise Died(f"it ended with status {self._process.returncode}" + (f": {said}" if said else ""))
        with contextlib.suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                return message
        raise Died(f"it wrote a line that is not a JSON object: {line[:200].decode(errors='replace').strip()}")

    def _usage(self) -> tuple[float, int] | None:
        """Seconds of processor time and bytes of memory, where the system tells."""
        try:
            with open(f"/proc/{self._process.pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except OSError:
            return None
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
            "SC_PAGE_SIZE"
        )

    def kill(self) -> None:
        if self._watchdog is not None:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._watchdog.kill()
            self._watchdog.communicate()
        self._process.kill()
        self._process.wait()
        self._requests.put(None)
        self._errors.close()
