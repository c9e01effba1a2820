"""A target: an engine behind a persistent worker, which is replaced when it hangs or dies."""

import math
import re
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from subtyping.julia.installation import find_julia
from subtyping.julia.process import Died, Launch, Process, TimedOut

from ..errors import OutOfTime, UsageError
from ..queries.families import SUBTYPE, Query
from .sampling import Sampler, cycle

PROTOCOL: Final = 1
SOLVER: Final = "solver"
REFERENCE: Final = "reference"
JULIA: Final = "julia"
DEFAULT_MEMORY_CAP: Final = 2 << 30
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
    stack: tuple[str, ...] = ()  # the functions that recur in a hang or an overflow
    hot: tuple[dict[str, Any], ...] = ()


# For each operation, a row of answers for each type against all: "1", "0", or "?" for none.
Table = dict[str, list[str]]


def launch_of(spec: str) -> Launch:
    """For a `--target`."""
    kind, equals, argument = spec.partition("=")
    if spec in (SOLVER, REFERENCE):
        start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from fuzz.targets.worker import main; main()"
        return Launch([sys.executable, "-c", start, str(Path(__file__).resolve().parents[2]), spec])
    if kind == JULIA:
        return find_julia(argument if equals else None).launch("worker")
    if kind == "cmd" and argument.strip():
        try:
            return Launch(shlex.split(argument))
        except ValueError as error:
            raise UsageError(f"target {spec}: {error}") from None
    raise UsageError(f"unknown target {spec!r}; use solver, reference, julia, julia=PATH or cmd=COMMAND")


class Target:
    def __init__(
        self, spec: str, memory_cap: int = DEFAULT_MEMORY_CAP, build: str = "", launch: Launch | None = None
    ) -> None:
        """`build` is added to the version, to tell this target from another of the same."""
        self.spec, self._build = spec, build
        self.is_slow_by_design = False
        self.sampler = Sampler()
        self.deadline = math.inf  # on the monotonic clock
        self.name = self.version = self.versioninfo = ""
        self.operations: tuple[str, ...] = ()
        self.queries = self.answered = self.refused = self._served = 0
        self.last_refusal = ""
        self.launch = launch or launch_of(spec)
        self._memory_cap = memory_cap
        self._worker: Process | None = None

    @property
    def knows_base(self) -> bool:
        return not self.spec.startswith("cmd=")

    def name_build(self, build: str) -> None:
        """For a target that has started with no `build`."""
        self._build = build
        self.version += f" ({build})" if build else ""

    def __enter__(self) -> "Target":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        self.sampler.close()

    def start(self, tries: int = 2) -> Process:
        if self._worker is not None:
            return self._worker
        try:
            self._worker = Process(self.launch, self._memory_cap)
            hello = self._worker.greeting(self.deadline)
        except TimedOut:
            self.stop()
            raise OutOfTime from None
        except Died as error:
            was_killed = self._worker is not None and self._worker.was_killed
            self.stop()
            if tries > 1 and was_killed:  # from outside, perhaps
                return self.start(tries - 1)
            raise UsageError(f"target {self.spec} did not start: {error}") from None
        operations = hello.get("operations", [SUBTYPE])
        if hello.get("protocol") != PROTOCOL or not isinstance(operations, list):
            self.stop()
            raise UsageError(f'target {self.spec} must first write {{"protocol": {PROTOCOL}, ...}}, and wrote {hello}')
        self.name, self.version = str(hello.get("name", "cmd")), str(hello.get("version", "unknown"))
        if self.spec.startswith(JULIA) and re.match(r"1\.\d\.", self.version) and "-O0" not in self.launch.command:
            # Before 1.10 the worker is compiled at each start, and each timeout costs one.
            program, *rest = self.launch.command
            self.launch = self.launch._replace(command=[program, "-O0", "--inline=no", *rest])
        self.name_build(self._build)
        self.versioninfo = str(hello.get("versioninfo", ""))
        self.operations, self._served = tuple(map(str, operations)), 0
        self.is_slow_by_design = hello.get("slow_by_design") is True
        return self._worker

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.close()

    def send(self, request: dict[str, str | None], weight: int = 1) -> Process:
        if time.monotonic() >= self.deadline:
            raise OutOfTime
        if self._served > _QUERIES_PER_WORKER:
            self.stop()
        worker = self.start()
        self._served += weight
        worker.send({name: value for name, value in request.items() if value is not None})
        return worker

    def ask(self, query: Query, timeout: float, sample: bool = False) -> Reply:
        """Building the types and answering each get `timeout` seconds. With `sample`, a timeout has its stack."""
        return self._reply_from(self.send(vars(query)), timeout, sample)

    def stack_during(self, query: Query, timeout: float) -> tuple[str, ...]:
        """For a query that takes a tenth of a second, which saves the restart after a timeout."""
        worker = self.send(vars(query))
        time.sleep(_LOOK_AFTER_SECONDS)
        stack = self.sampler.sample(worker.pid).stack
        self._reply_from(worker, timeout, False)
        return stack

    def _reply_from(self, worker: Process, timeout: float, sample: bool) -> Reply:
        self.queries += 1
        # A worker that never reports on building spends all its time answering.
        built = None if "construct" in self.operations else 0.0
        try:
            message, elapsed = worker.reply(self.deadline, timeout)
            if "built" in message:
                built = _seconds(message["built"], 0.0)
                message, elapsed = worker.reply(self.deadline, timeout)
            if "crash" in message:
                self.stop()  # an overflow may have left any state behind
            self.answered += "answer" in message
            self.refused += "error" in message
            self.last_refusal = str(message.get("error", self.last_refusal))
            return _reply(message, built, elapsed)
        except TimedOut:
            is_late = time.monotonic() >= self.deadline
            reply = Reply(TIMEOUT, seconds=timeout, while_building=built is None, message=f"no answer in {timeout:g} s")
            try:
                if sample and not is_late:
                    reply = replace(reply, **self.sampler.sample(worker.pid, with_shares=True)._asdict())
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
        worker, table = self.send({**request, "universe": "core"}, len(types)), Table()
        try:
            for _ in types:
                message = worker.reply(self.deadline, timeout)[0]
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
    twins = {t.spec for t in targets if labels.count((t.name, t.version)) > 1}
    return {t.spec: (t.spec.partition("=")[2] or t.spec) if t.spec in twins else "" for t in targets}


def cycle_in(message: dict[str, Any]) -> tuple[str, ...]:
    return cycle(map(str, message["stack"])) if isinstance(message.get("stack"), list) else ()


def _seconds(given: object, otherwise: float) -> float:
    return float(given) if isinstance(given, int | float) and 0 <= given < math.inf else otherwise


def _reply(message: dict[str, Any], built: float | None, elapsed: float) -> Reply:
    seconds = _seconds(message.get("seconds"), elapsed)
    for key, status in ("error", REFUSED), ("crash", CRASH), ("undecided", TIMEOUT):
        if key in message:
            reply = Reply(status, seconds=seconds, while_building=built is None, message=str(message[key]))
            return replace(reply, stack=cycle_in(message))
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
