"""The traced program, with the gdb above it. `keeper.py` is the other end of these pipes."""

import contextlib
import json
import os
import select
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import psutil

from ..errors import UsageError
from ..targets.debugger import Debugger, Refused, gdb_command


class Traced:
    def __init__(self, debugger: Debugger, keeper: int, news: IO[bytes], name: str) -> None:
        self.debugger = debugger
        self._keeper, self._news, self._name = psutil.Process(keeper), news, name

    def processes(self) -> list[psutil.Process]:
        """The program, and all that it has started."""
        try:
            return self._keeper.children(recursive=True)
        except psutil.Error:
            return []

    def status(self, seconds: float) -> int | None:
        """The exit status, if the program ends within this time."""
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
            pid = int(from_keeper.readline())
            _check_permission(debugger, pid)
            to_keeper.write(b"!")
            yield Traced(debugger, pid, from_keeper, command[0])
        finally:
            # Were gdb to go first, a stopped thread could run into a breakpoint that is left, and print a crash.
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True)[1:]:
                    with contextlib.suppress(psutil.Error):
                        child.kill()
            to_keeper.close()
            process.kill()
            from_keeper.read()


def _check_permission(debugger: Debugger, pid: int) -> None:
    """Before the program starts, so that it is not run in vain."""
    try:
        with debugger.attached(pid):
            pass
    except Refused as error:
        raise UsageError(
            f"gdb may not attach to a process of its own ({' '.join(str(error).split())}). "
            "Set kernel.yama.ptrace_scope to 0 or 1 with sysctl, or start the container with --cap-add=SYS_PTRACE"
        ) from None
