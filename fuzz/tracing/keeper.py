"""Starts gdb and, below it, the traced program. A script: it imports nothing of this package.

Under Yama's default policy gdb may attach only to its descendants, so this process becomes gdb and
leaves a child to run the program. That child adopts every orphan, and kills them all when the
program ends or its pipe closes, even if the tracer was killed with `kill -9`.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from typing import Final

import psutil

_PR_SET_CHILD_SUBREAPER: Final = 36


def _become_gdb(command: list[str], commands: int, replies: int, unused: list[int]) -> None:
    os.setsid()  # Ctrl-C is not for gdb
    for descriptor in unused:
        os.close(descriptor)
    os.dup2(commands, 0)
    os.dup2(replies, 1)
    os.dup2(replies, 2)
    os.execv(command[0], command)


def _kill_descendants() -> None:
    while children := psutil.Process().children(recursive=True):
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(children, timeout=0.1)


def _keep(command: list[str], orders: int, news: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # A handler, unlike SIG_IGN, is not passed on to the program.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, lambda *_: None)

    def await_gdb() -> None:
        """In the program's process, before it becomes the program."""
        os.write(news, b"%d\n" % os.getpid())
        if not os.read(orders, 1):
            os._exit(0)

    def await_the_end() -> None:
        os.read(orders, 1)
        _kill_descendants()

    try:
        program = subprocess.Popen(command, preexec_fn=await_gdb)
    except OSError as error:
        os.write(news, f"{error.strerror}\n".encode())
        return
    threading.Thread(target=await_the_end, daemon=True).start()
    status = program.wait()
    _kill_descendants()
    with contextlib.suppress(BrokenPipeError):
        os.write(news, b"%d\n" % status)


def main() -> None:
    gdb, program, (commands, replies, orders, news) = json.loads(sys.argv[1])
    if os.fork():
        _become_gdb(gdb, commands, replies, [orders, news])
    os.close(commands)
    os.close(replies)
    _keep(program, orders, news)


if __name__ == "__main__":
    main()
