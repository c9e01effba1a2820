"""Runs `session.jl` in a real Julia. Packages reach it as arguments, never as code."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import SubtypingError
from .exports import Export, ExportedMethod

Record = list[str]


class JuliaError(SubtypingError):
    """Julia is missing, or could not do what was asked."""


def find_julia(given: str | None) -> str | None:
    if given is None:
        return shutil.which("julia")
    # A bare name is a program first: a folder of that name, such as a checkout of Julia, must not hide it.
    found = shutil.which(given) or shutil.which(os.path.join(given, "bin", "julia"))
    found = found or shutil.which(os.path.join(given, "usr", "bin", "julia"))
    if found is None:
        raise JuliaError(f"--julia {given}: no such program")
    return found


@dataclass(frozen=True)
class Julia:
    program: str
    project: str | None
    lifetime: float  # of one process, in seconds

    def __post_init__(self) -> None:
        # Julia itself would take a mistyped path for a new, empty environment.
        if self.project and not (self.project.startswith("@") or os.path.exists(os.path.expanduser(self.project))):
            raise JuliaError(f"--project {self.project}: no such folder")

    @contextlib.contextmanager
    def session(self, packages: Sequence[str], is_brief: bool) -> Iterator[Session]:
        """It starts to load at once, and the caller can work meanwhile. A brief one writes few signatures."""
        options = ["--startup-file=no", *([f"--project={self.project}"] if self.project else [])]
        script = [str(Path(__file__).with_name("session.jl")), "interpret" if is_brief else "compile", *packages]
        environment, pipe = os.environ | {"SUBTYPING_LIFETIME": str(int(self.lifetime) + 5)}, subprocess.PIPE
        with tempfile.TemporaryFile() as log:
            try:
                command = [self.program, *options, "--", *script]
                process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=log, env=environment, start_new_session=True
                )
            except OSError as error:
                raise JuliaError(f"cannot run {self.program}: {error.strerror}") from None
            session = Session(self, process, log)
            with contextlib.suppress(BrokenPipeError), process, contextlib.closing(session):
                yield session

    def export(self, packages: Sequence[str]) -> Export:
        with self.session(packages, is_brief=False) as session:
            session.ask("export")
            return session.export()


class Session:
    """A Julia with the packages loaded. It gathers the methods and declarations that its replies mention."""

    def __init__(self, julia: Julia, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        self._julia, self._process, self._log = julia, process, log
        self.methods: dict[str, ExportedMethod] = {}  # by Julia's number for each
        self._declarations: list[str] = []
        self._greeting: list[Record] = []
        self.records: list[Record] = []  # of the latest reply, even one that was cut short
        self._timer = threading.Timer(julia.lifetime, self.kill)
        self._deadline = time.monotonic() + julia.lifetime
        self._timer.daemon = True
        self._timer.start()

    def kill(self) -> None:
        # Precompilation runs in child processes, which can hang just as well.
        with contextlib.suppress(OSError, AttributeError):
            os.killpg(self._process.pid, 9)
        self._process.kill()

    def close(self) -> None:
        self._timer.cancel()
        self.kill()

    def _reply(self) -> list[Record]:
        assert self._process.stdout is not None
        self.records = []
        for line in self._process.stdout:
            record = line.decode(errors="replace").rstrip("\r\n").split("\t")
            match record:
                case ["done"]:
                    return self.records
                case ["failure", reason]:
                    raise JuliaError(f"Julia could not load it: {reason.strip()}")
                case ["declaration", text]:
                    self._declarations.append(f"{text}\n")
                case ["method", number, owner, module, file, place, signature]:
                    own, pirate = owner != "other", owner == "pirate"
                    self.methods[number] = ExportedMethod(signature, module, file, int(place), own, pirate)
                case _:
                    self.records.append(record)
        if time.monotonic() >= self._deadline:
            seconds = f"{self._julia.lifetime:g} s"
            raise JuliaError(
                f"Julia did not finish in {seconds}; loading may itself hang. Raise --load-timeout to wait"
            )
        self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()[:600] or "it gave no message"
        raise JuliaError(f"{self._julia.program} failed (it must be Julia 1.10 or later): {said}")

    def greeting(self, kind: str) -> list[Record]:
        """The fields of the records of this kind that came with loading."""
        self._greeting = self._greeting or self._reply()
        return [record[1:] for record in self._greeting if record[0] == kind]

    def ask(self, request: str, argument: str = "") -> list[Record]:
        self.greeting("julia")
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # the reply says why
            self._process.stdin.write(f"{request} {argument}\n".encode())
            self._process.stdin.flush()
        return self._reply()

    def export(self) -> Export:
        """What has been mentioned so far."""
        [[version, packages, _]] = self.greeting("julia")
        return Export(version, tuple(packages.split(",")), "".join(self._declarations), tuple(self.methods.values()))
