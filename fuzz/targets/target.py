"""A target: an engine behind a persistent worker, which is replaced when it hangs or dies."""

import math
import os
import shlex
import shutil
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Final

from ..errors import OutOfTime, UsageError
from ..queries.families import SUBTYPE, Query
from .process import Died, TimedOut, WorkerProcess

PROTOCOL: Final = 1
SOLVER: Final = "solver"
REFERENCE: Final = "reference"
JULIA: Final = "julia"
DEFAULT_MEMORY_CAP: Final = 2 << 30
_STARTUP_SECONDS: Final = 20.0
_LOADING_SECONDS: Final = 120.0
# Julia keeps every type that it has ever built, so a worker retires before it grows large.
_QUERIES_PER_WORKER: Final = 20_000

ANSWERED: Final = "answered"
REFUSED: Final = "refused"  # the target finds the types ill-formed, or cannot read them
TIMEOUT: Final = "timeout"
CRASH: Final = "crash"


@dataclass(frozen=True)
class Reply:
    status: str
    answer: bool | None = None
    seconds: float = 0.0
    build_seconds: float = 0.0
    steps: int | None = None
    keeps_witness: bool | None = None
    while_building: bool = False
    message: str = ""


def find_julia(given: str | None, option: str) -> str:
    """A program, or the folder of an installation or a build. `option` is how the user would name one."""
    path = os.path.expanduser(given or "")
    places = [os.path.join(path, inside, JULIA) for inside in ("bin", "usr/bin", ".")] if os.path.isdir(path) else []
    found = next(filter(None, map(shutil.which, [*places, path or JULIA])), None)
    if found is None:
        raise UsageError(f"{given!r} is not a program" if given else f"there is no `julia` on PATH; use {option}")
    return found


def command_for(spec: str) -> list[str]:
    """The command line of a `--target`."""
    kind, equals, argument = spec.partition("=")
    if spec in (SOLVER, REFERENCE):
        start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from fuzz.targets.worker import main; main()"
        return [sys.executable, "-c", start, str(Path(__file__).resolve().parents[2]), spec]
    if kind == JULIA:
        found = find_julia(argument if equals else None, "--target julia=PATH")
        return [found, "--startup-file=no", "--depwarn=no", "-O0", str(Path(__file__).with_name("worker.jl"))]
    if kind == "cmd" and argument.strip():
        try:
            return shlex.split(argument)
        except ValueError as error:
            raise UsageError(f"target {spec}: {error}") from None
    raise UsageError(f"unknown target {spec!r}; use solver, reference, julia, julia=PATH or cmd=COMMAND")


class Target:
    def __init__(self, spec: str, memory_cap: int = DEFAULT_MEMORY_CAP) -> None:
        self.spec = spec
        self.deadline = math.inf  # on the monotonic clock
        self.name = self.version = ""
        self.operations: tuple[str, ...] = ()
        self.queries = self.answered = 0
        self.last_refusal = ""
        self._command = command_for(spec)
        self._memory_cap = memory_cap
        self._worker: WorkerProcess | None = None

    def __enter__(self) -> "Target":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> WorkerProcess:
        if self._worker is not None:
            return self._worker
        try:
            self._worker = WorkerProcess(self._command, self._memory_cap)
            hello = self._worker.receive(_STARTUP_SECONDS / 3, self.deadline)
        except (OSError, Died, TimedOut) as error:
            self.stop()
            if time.monotonic() >= self.deadline:
                raise OutOfTime from None
            reason = "it did not introduce itself in time" if isinstance(error, TimedOut) else error
            raise UsageError(f"target {self.spec} did not start: {reason}") from None
        operations = hello.get("operations", [SUBTYPE])
        if hello.get("protocol") != PROTOCOL or not isinstance(operations, list):
            self.stop()
            raise UsageError(f'target {self.spec} must first write {{"protocol": {PROTOCOL}, ...}}, and wrote {hello}')
        self.name, self.version = str(hello.get("name", "cmd")), str(hello.get("version", "unknown"))
        self.operations = tuple(map(str, operations))
        return self._worker

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.kill()

    def ask(self, query: Query, timeout: float) -> Reply:
        """Building the types and answering each get `timeout` seconds."""
        if time.monotonic() >= self.deadline:
            raise OutOfTime
        self.queries += 1
        if not self.queries % _QUERIES_PER_WORKER:
            self.stop()
        worker = self.start()
        worker.send({name: value for name, value in asdict(query).items() if value is not None})
        # A worker that never reports on building spends all its time answering.
        built = None if "construct" in self.operations else 0.0
        started = time.perf_counter()
        try:
            message = worker.receive(timeout, self.deadline)
            while "loading" in message:
                started = time.perf_counter()
                message = worker.receive(_LOADING_SECONDS if message["loading"] else timeout, self.deadline)
            if "built" in message:
                built, started = _seconds(message["built"], 0.0), time.perf_counter()
                message = worker.receive(timeout, self.deadline)
            self.answered += "answer" in message
            self.last_refusal = str(message.get("error", self.last_refusal))
            return _reply(message, built, time.perf_counter() - started)
        except TimedOut:
            self.stop()
            if time.monotonic() >= self.deadline:
                raise OutOfTime from None
            return Reply(TIMEOUT, seconds=timeout, while_building=built is None, message=f"no answer in {timeout:g} s")
        except Died as error:
            self.stop()
            return Reply(CRASH, while_building=built is None, message=str(error))
        except BaseException:
            self.stop()  # its reply would be taken for that of the next query
            raise


def _seconds(given: object, otherwise: float) -> float:
    return float(given) if isinstance(given, int | float) and 0 <= given < math.inf else otherwise


def _reply(message: dict[str, Any], built: float | None, elapsed: float) -> Reply:
    seconds = _seconds(message.get("seconds"), elapsed)
    for key, status in ("error", REFUSED), ("crash", CRASH), ("undecided", TIMEOUT):
        if key in message:
            return Reply(status, seconds=seconds, while_building=built is None, message=str(message[key]))
    answer, steps, keeps = message.get("answer"), message.get("steps"), message.get("keeps_witness")
    if not isinstance(answer, bool):
        raise Died(f"its reply has no `answer` that is true or false: {str(message)[:200]}")
    return Reply(
        ANSWERED,
        answer,
        seconds,
        built or 0.0,
        steps if isinstance(steps, int) else None,
        keeps if isinstance(keeps, bool) else None,
        message=str(message.get("note", "")),
    )
