"""The traced program, with gdb attached: one that we start, through `keeper.py`, or one that already runs."""

import contextlib
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Protocol

import psutil

from ..errors import UsageError
from ..targets.debugger import Debugger, Refused, gdb_command, runtime_of, started


class Traced(Protocol):
    debugger: Debugger
    pid: int  # of its first process, to which gdb is attached

    def processes(self) -> list[psutil.Process]:
        """The program, and all that it has started."""

    def status(self, seconds: float) -> int | None:
        """The exit status, if the program ends within this time."""


class _Joined:
    def __init__(self, debugger: Debugger, pid: int) -> None:
        self.debugger, self.pid, self._process = debugger, pid, psutil.Process(pid)

    def processes(self) -> list[psutil.Process]:
        try:
            return [self._process, *self._process.children(recursive=True)]
        except psutil.Error:
            return []

    def status(self, seconds: float) -> int | None:
        """Only its parent learns its real status."""
        time.sleep(seconds)
        return None if runtime_of(self.pid) else 0


class _Started:
    def __init__(self, debugger: Debugger, pid: int, news: IO[bytes], name: str) -> None:
        self.debugger, self.pid = debugger, pid
        self._keeper, self._news, self._name = psutil.Process(psutil.Process(pid).ppid()), news, name

    def processes(self) -> list[psutil.Process]:
        try:
            return self._keeper.children(recursive=True)
        except psutil.Error:
            return []

    def status(self, seconds: float) -> int | None:
        if not select.select([self._news], [], [], max(0.0, seconds))[0]:
            return None
        line = self._news.readline().decode().strip()
        if not line.lstrip("-").isdecimal():
            raise UsageError(f"cannot run {self._name}: {line or 'the process that watches it was killed'}")
        return int(line)


@contextlib.contextmanager
def running(command: list[str], environment: Mapping[str, str]) -> Iterator[Traced]:
    """Runs a command on our own standard streams. Nothing that it starts outlives the block."""
    gdb = gdb_command()
    commands, replies, orders, news = os.pipe(), os.pipe(), os.pipe(), os.pipe()
    theirs = commands[0], replies[1], orders[0], news[1]
    keeper = [sys.executable, "-P", str(Path(__file__).with_name("keeper.py")), json.dumps([gdb, command, theirs])]
    with (
        open(commands[1], "wb", 0) as to_gdb,
        open(orders[1], "wb", 0) as to_keeper,
        open(news[0], "rb", 0) as from_keeper,
        subprocess.Popen(keeper, pass_fds=theirs, env={**os.environ, **environment}) as process,
    ):
        for descriptor in theirs:
            os.close(descriptor)
        try:
            debugger = Debugger(to_gdb, open(replies[0], "rb"))  # noqa: SIM115
            program = _Started(debugger, int(from_keeper.readline()), from_keeper, command[0])
            _attach(debugger, program.pid, "a process of its own", "0 or 1")
            to_keeper.write(b"!")
            yield program
        finally:
            # Were gdb to go first, a stopped thread could run into a breakpoint that is left, and print a crash.
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True)[1:]:
                    with contextlib.suppress(psutil.Error):
                        child.kill()
            to_keeper.close()
            process.kill()
            from_keeper.read()


def program_of(pid: int) -> str:
    """The file of a running Julia of the user's own."""
    gdb_command()
    try:
        process = psutil.Process(pid)
        if process.uids().real != os.getuid():
            raise UsageError(f"process {pid} is another user's")
        if runtime_of(pid) is None:
            raise UsageError(f"process {pid} is no Julia; if it is a launcher, name the process that it started")
        return process.exe()
    except psutil.Error:
        raise UsageError(f"there is no process {pid} of yours") from None


@contextlib.contextmanager
def joined(pid: int) -> Iterator[Traced]:
    """A running Julia, which runs on untouched after the block."""
    program_of(pid)
    with started() as debugger:
        _attach(debugger, pid, f"process {pid}", "0")
        yield _Joined(debugger, pid)


def _attach(debugger: Debugger, pid: int, what: str, scopes: str) -> None:
    try:
        debugger.attach(pid)
        debugger.stop_on_faults()
        debugger.resume_all(pid)
    except Refused as error:
        raise UsageError(
            f"gdb may not attach to {what} ({' '.join(str(error).split())}). Set kernel.yama.ptrace_scope to {scopes} "
            "with sysctl, start the container with --cap-add=SYS_PTRACE, or close the debugger that already has it"
        ) from None
