"""A target: an engine behind a persistent worker, which is replaced when it hangs or dies."""

import math
import os
import shlex
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from ..errors import OutOfTime, UsageError
from ..queries.families import SUBTYPE, Query
from .process import Died, TimedOut, WorkerProcess
from .sampling import Sampler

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
BATCH: Final = "batch"
# Long enough for a worker to have read a query and started on it.
_LOOK_AFTER_SECONDS: Final = 0.025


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
    selected: tuple[int, ...] = ()  # for `dispatch` and `select`
    stack: tuple[str, ...] = ()


# For each operation, a row of answers for each type against all: "1", "0", or "?" for none.
Table = dict[str, list[str]]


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
        return [
            found,
            "--startup-file=no",
            "--depwarn=no",
            "-O0",
            "--inline=no",
            str(Path(__file__).with_name("worker.jl")),
        ]
    if kind == "cmd" and argument.strip():
        try:
            return shlex.split(argument)
        except ValueError as error:
            raise UsageError(f"target {spec}: {error}") from None
    raise UsageError(f"unknown target {spec!r}; use solver, reference, julia, julia=PATH or cmd=COMMAND")


class Target:
    def __init__(self, spec: str, memory_cap: int = DEFAULT_MEMORY_CAP, build: str = "") -> None:
        """`build` is added to the version, to tell this target from another of the same."""
        self.spec, self._build = spec, build
        self.is_slow_by_design = False
        self.sampler = Sampler()
        self.deadline = math.inf  # on the monotonic clock
        self.name = self.version = ""
        self.operations: tuple[str, ...] = ()
        self.queries = self.answered = self.refused = self._served = 0
        self.last_refusal = ""
        self._command = command_for(spec)
        self._memory_cap = memory_cap
        self._worker: WorkerProcess | None = None

    @property
    def knows_base(self) -> bool:
        return not self.spec.startswith("cmd=")

    def name_build(self, build: str) -> None:
        """For a target that has started with no `build`."""
        self._build = build
        self.version += f" ({build})" * bool(build)

    def __enter__(self) -> "Target":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        self.sampler.close()

    def start(self, tries: int = 2) -> WorkerProcess:
        if self._worker is not None:
            return self._worker
        try:
            self._worker = WorkerProcess(self._command, self._memory_cap)
            hello = self._worker.receive(_STARTUP_SECONDS / 3, self.deadline)
        except (OSError, Died, TimedOut) as error:
            self.stop()
            if time.monotonic() >= self.deadline:
                raise OutOfTime from None
            if tries > 1 and isinstance(error, Died):  # it may have been killed from outside
                return self.start(tries - 1)
            reason = "it did not introduce itself in time" if isinstance(error, TimedOut) else error
            raise UsageError(f"target {self.spec} did not start: {reason}") from None
        operations = hello.get("operations", [SUBTYPE])
        if hello.get("protocol") != PROTOCOL or not isinstance(operations, list):
            self.stop()
            raise UsageError(f'target {self.spec} must first write {{"protocol": {PROTOCOL}, ...}}, and wrote {hello}')
        self.name, self.version = str(hello.get("name", "cmd")), str(hello.get("version", "unknown"))
        self.name_build(self._build)
        self.operations, self._served = tuple(map(str, operations)), 0
        self.is_slow_by_design = hello.get("slow_by_design") is True
        return self._worker

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.kill()

    def _send(self, request: dict[str, str | None], weight: int = 1) -> WorkerProcess:
        if time.monotonic() >= self.deadline:
            raise OutOfTime
        if self._served > _QUERIES_PER_WORKER:
            self.stop()
        worker = self.start()
        self._served += weight
        worker.send({name: value for name, value in request.items() if value is not None})
        return worker

    def _receive(self, worker: WorkerProcess, timeout: float) -> tuple[dict[str, Any], float]:
        """The next message, and the seconds that it took apart from loading."""
        started, message = time.perf_counter(), worker.receive(timeout, self.deadline)
        while "loading" in message:
            started = time.perf_counter()
            message = worker.receive(_LOADING_SECONDS if message["loading"] else timeout, self.deadline)
        return message, time.perf_counter() - started

    def ask(self, query: Query, timeout: float, sample: bool = False) -> Reply:
        """Building the types and answering each get `timeout` seconds. With `sample`, a timeout has its stack."""
        return self._reply_from(self._send(vars(query)), timeout, sample)

    def stack_during(self, query: Query, timeout: float) -> tuple[str, ...]:
        """For a query that takes a tenth of a second, which saves the restart after a timeout."""
        worker = self._send(vars(query))
        time.sleep(_LOOK_AFTER_SECONDS)
        stack = self.sampler.stack_of(worker.pid)
        self._reply_from(worker, timeout, False)
        return stack

    def _reply_from(self, worker: WorkerProcess, timeout: float, sample: bool) -> Reply:
        self.queries += 1
        # A worker that never reports on building spends all its time answering.
        built = None if "construct" in self.operations else 0.0
        try:
            message, elapsed = self._receive(worker, timeout)
            if "built" in message:
                built = _seconds(message["built"], 0.0)
                message, elapsed = self._receive(worker, timeout)
            self.answered += "answer" in message
            self.refused += "error" in message
            self.last_refusal = str(message.get("error", self.last_refusal))
            return _reply(message, built, elapsed)
        except TimedOut:
            is_late = time.monotonic() >= self.deadline
            reply = Reply(TIMEOUT, seconds=timeout, while_building=built is None, message=f"no answer in {timeout:g} s")
            try:
                reply = replace(reply, stack=self.sampler.stack_of(worker.pid)) if sample and not is_late else reply
            finally:
                self.stop()
            if is_late:
                self.queries -= 1
                raise OutOfTime from None
            return reply
        except Died as error:
            self.stop()
            return Reply(CRASH, while_building=built is None, message=str(error))
        except BaseException:
            self.stop()  # its reply would be taken for that of the next query
            raise

    def ask_all(self, types: Sequence[str], met: int, declarations: str, timeout: float) -> Table:
        """Each type against each, and intersections among the first `met`. The rows end where the worker failed."""
        request = {"operation": BATCH, "types": "\n".join(types), "met": str(met), "declarations": declarations}
        worker, table = self._send({**request, "universe": "core"}, len(types)), Table()
        try:
            for _ in types:
                message = self._receive(worker, timeout)[0]
                if not all(isinstance(row, str) and len(row) == len(types) for row in message.values()):
                    raise Died("it wrote no row of answers")
                for operation, row in message.items():
                    table.setdefault(operation, []).append(row)
                    self.queries += len(row) - row.count("?")
                    self.answered += len(row) - row.count("?")
        except BaseException as error:
            self.stop()
            if not isinstance(error, TimedOut | Died):
                raise
        return table


def builds_of(targets: Sequence[Target]) -> dict[str, str]:
    """For each of these started targets, what tells it from the others of its name and version, if there are any."""
    labels = [(target.name, target.version) for target in targets]
    return {t.spec: (t.spec.partition("=")[2] or t.spec) * (labels.count((t.name, t.version)) > 1) for t in targets}


def _seconds(given: object, otherwise: float) -> float:
    return float(given) if isinstance(given, int | float) and 0 <= given < math.inf else otherwise


def _reply(message: dict[str, Any], built: float | None, elapsed: float) -> Reply:
    seconds = _seconds(message.get("seconds"), elapsed)
    for key, status in ("error", REFUSED), ("crash", CRASH), ("undecided", TIMEOUT):
        if key in message:
            return Reply(status, seconds=seconds, while_building=built is None, message=str(message[key]))
    answer, steps, keeps = message.get("answer"), message.get("steps"), message.get("keeps_witness")
    selected = message.get("selected")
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
        selected=tuple(n for n in selected if isinstance(n, int)) if isinstance(selected, list) else (),
    )
