"""Runs `methods.jl` in a real Julia. Packages reach it as arguments, never as code."""

import contextlib
import os
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, NamedTuple

from ..errors import SubtypingError
from .exports import Export, ExportedMethod

_POLL_SECONDS: Final = 0.1
_POSITION: Final = struct.Struct("=3q")
_TIMING: Final = 1
# Each hang costs a restart, and a few are enough to act on.
_MAX_HANGS: Final = 5


class JuliaError(SubtypingError):
    """Julia is missing, or could not do what was asked."""


class SlowPair(NamedTuple):
    first: ExportedMethod
    second: ExportedMethod
    seconds: float
    hung: bool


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

    @contextlib.contextmanager
    def _running(self, folder: Path, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        options = ["--startup-file=no", *([f"--project={self.project}"] if self.project else [])]
        command = [self.program, *options, "--", str(Path(__file__).with_name("methods.jl")), *arguments]
        settings = {"SUBTYPING_OUTPUT": str(folder / "records"), "SUBTYPING_LIFETIME": str(int(self.lifetime) + 5)}
        with (folder / "log").open("wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | settings,
                    start_new_session=True,
                )
            except OSError as error:
                raise JuliaError(f"cannot run {self.program}: {error.strerror}") from None
            try:
                yield process
            finally:
                # Precompilation runs in child processes, which can hang just as well.
                with contextlib.suppress(OSError, AttributeError):
                    os.killpg(process.pid, 9)
                process.kill()
                process.wait()

    def _records(self, folder: Path, finished: bool) -> list[list[str]]:
        text = (folder / "records").read_text("utf-8", "replace") if (folder / "records").exists() else ""
        records = [line.split("\t") for line in text.split("\n")[:-1]]
        if records and records[0][0] == "failure":
            raise JuliaError(f"Julia could not load it: {records[0][1].strip()}")
        if finished and ["done"] not in records:
            log = (folder / "log").read_text("utf-8", "replace").strip()
            raise JuliaError(
                f"{self.program} failed (it must be Julia 1.10 or later): {log[:600] or 'it gave no message'}"
            )
        return records

    def _too_long(self) -> JuliaError:
        return JuliaError(
            f"Julia did not finish in {self.lifetime:g} s; loading may itself hang. Raise --load-timeout to wait"
        )

    def export(self, packages: Sequence[str]) -> Export:
        with tempfile.TemporaryDirectory() as name, self._running(Path(name), "export", *packages) as process:
            try:
                process.wait(self.lifetime)
            except subprocess.TimeoutExpired:
                raise self._too_long() from None
            records = self._records(Path(name), finished=True)
        declarations = "".join(f"{record[1]}\n" for record in records if record[0] == "declaration")
        return Export(records[0][1], tuple(records[0][2].split(",")), declarations, tuple(_methods(records).values()))

    def slow_pairs(self, packages: Sequence[str], timeout: float, progress: Callable[[str], None]) -> list[SlowPair]:
        """Times `<:` both ways and `typeintersect` on each pair of methods that compete, slowest first."""
        pairs: list[SlowPair] = []
        with tempfile.TemporaryDirectory() as name:
            folder, position = Path(name), (0, 0)
            for _ in range(_MAX_HANGS):
                (folder / "position").write_bytes(_POSITION.pack(*position, 0))
                with self._running(folder, "time", str(folder / "position"), *packages) as process:
                    stuck = self._watch(process, folder / "position", timeout)
                records = self._records(folder, finished=stuck is None)
                methods = _methods(records)
                pairs += [SlowPair(methods[r[1]], methods[r[2]], float(r[3]), False) for r in records if r[0] == "pair"]
                if stuck is None:
                    break
                position = stuck
                pairs.append(SlowPair(methods[str(stuck[0])], methods[str(stuck[1])], timeout, True))
                progress("Julia hung on a pair; starting it again")
            else:
                progress(f"Stopped timing after {_MAX_HANGS} hangs; later pairs were not timed")
        return sorted(pairs, key=lambda pair: -pair.seconds)

    def _watch(self, process: subprocess.Popen[bytes], path: Path, timeout: float) -> tuple[int, int] | None:
        """The pair on which Julia is stuck, or None once it has ended."""
        started = changed = time.monotonic()
        last = None
        while process.poll() is None:
            time.sleep(_POLL_SECONDS)
            now, current = time.monotonic(), _POSITION.unpack(path.read_bytes())
            if current != last:
                last, changed = current, now
            elif current[2] == _TIMING and current[1] and now - changed > timeout:
                return current[0], current[1]
            if now - started > self.lifetime:
                raise self._too_long()
        return None


def _methods(records: list[list[str]]) -> dict[str, ExportedMethod]:
    rows = [record[1:] for record in records if record[0] == "method"]
    return {
        index: ExportedMethod(signature, module, file, int(line), own == "true")
        for index, own, module, file, line, signature in rows
    }
