"""What every round of a search has: its task, its workers, and its outcome.

A round is a plain function of its `Task`, so any executor can run it. Workers stay alive between
rounds in whichever process ran the last one.
"""

import contextlib
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final, TypeVar

import hypothesis
from hypothesis import strategies as st

from subtyping.julia.process import Launch

from ..errors import OutOfTime
from ..queries.families import Family
from ..results.findings import Finding
from ..targets.target import Target
from . import compare
from .reducing import Reducer

_Drawn = TypeVar("_Drawn")
# A kind of finding, its operation or law, and its cause.
Group = tuple[str, str, str]


@dataclass(frozen=True)
class Plan:
    targets: tuple[str, ...]
    budget: float
    seed: int
    timeout: float
    memory_cap: int
    max_size: int
    jobs: int | None = None
    scheduler: str | None = None
    seeds: tuple[Family, ...] = ()
    baseline: str | None = None
    launches: Mapping[str, Launch] = field(default_factory=dict)  # of the targets, on this machine


@dataclass(frozen=True)
class Task:
    run: str  # tells this run's workers from those of another on the same cluster
    plan: Plan
    builds: Mapping[str, str]  # what each target adds to its version
    target: str
    versions: tuple[str, ...]  # the other targets that are versions of this one
    round: int
    seconds_left: float
    known: tuple[Finding, ...]  # this target's findings so far
    repeats: Counter[Group]  # how often shrinking has led to one of those


@dataclass
class Outcome:
    families: int = 0
    queries: int = 0  # asked and judged
    compared: int = 0  # of those, how many a second engine answered too
    differences: Counter[str] = field(default_factory=Counter)  # those on which it differed, by what explains them
    refused: int = 0
    answered: int = 0
    last_refusal: str = ""
    laws: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    mended: list[str] = field(default_factory=list)  # the IDs of known findings that the target no longer shows
    repeats: Counter[Group] = field(default_factory=Counter)


class _RoundOver(BaseException):
    """Ends a Hypothesis run without being taken for a failure of its test."""


_workers: Final[dict[tuple[str, int, str], Target]] = {}


def stop_workers(run: str) -> None:
    for key in [key for key in list(_workers) if key[0] == run]:
        if target := _workers.pop(key, None):
            target.deadline = 0
            target.close()


class Round:
    lane = ""  # rounds in different lanes have different workers

    def __init__(self, task: Task) -> None:
        self.task, self.plan, self.outcome = task, task.plan, Outcome()
        self.deadline = time.monotonic() + task.seconds_left
        self.random = random.Random(f"{self.plan.seed} {task.round}")
        self.target = self.worker(task.target)
        self.baseline = self.worker(self.plan.baseline) if self.plan.baseline else None
        self.reducer = Reducer(self.target, self.plan.timeout, self.plan.max_size, self.baseline)

    def worker(self, spec: str, overtime: float = 0.0) -> Target:
        key = self.task.run, threading.get_ident(), self.lane + spec
        if key not in _workers:
            launch = None if self.plan.scheduler else self.plan.launches.get(spec)
            _workers[key] = Target(spec, self.plan.memory_cap, self.task.builds.get(spec, ""), launch)
            # If the run is killed, a cluster's process lives on and nobody else would stop these.
            timer = threading.Timer(self.task.seconds_left + 2 * self.plan.timeout + 5, stop_workers, [key[0]])
            timer.daemon = True
            timer.start()
        _workers[key].deadline = self.deadline + overtime
        return _workers[key]

    def search(self) -> None:
        raise NotImplementedError

    def is_over(self, is_late: bool) -> bool:
        return is_late or bool(self.outcome.findings)

    def run(self) -> Outcome:
        target, outcome = self.target, self.outcome
        target.queries = target.answered = target.refused = 0
        with contextlib.suppress(OutOfTime):
            target.start()
            self.search()
        outcome.queries, outcome.answered = target.queries - target.refused, target.answered
        outcome.refused, outcome.last_refusal = target.refused, target.last_refusal
        return outcome

    def explore(self, strategy: st.SearchStrategy[_Drawn], examine: Callable[[_Drawn], float], seconds: float) -> None:
        """Draws until the round is over. Hypothesis steers towards high scores."""
        ends = time.monotonic() + seconds

        @hypothesis.seed(self.random.getrandbits(64))
        @hypothesis.settings(
            max_examples=80,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategy)
        def explore(drawn: _Drawn) -> None:
            try:
                hypothesis.target(examine(drawn))
            except Exception as error:  # Hypothesis would replay it, and call it flaky
                raise _RoundOver(error) from None
            if self.is_over(time.monotonic() > ends):
                raise _RoundOver

        try:
            explore()
        except _RoundOver as over:
            if over.args:
                raise over.args[0] from None

    def report(self, finding: Finding) -> None:
        """With its result on the other versions. What the baseline fails too is no regression."""
        verdicts = []
        for spec in [*filter(None, [self.plan.baseline]), *self.task.versions]:
            with contextlib.nullcontext() if spec == self.plan.baseline else contextlib.suppress(OutOfTime):
                other = self.worker(spec)
                other.start()
                verdicts.append(compare.judge_finding(other, finding, self.plan.timeout))
            if spec == self.plan.baseline and verdicts[0].state != compare.QUICK:
                return
        self.outcome.findings.append(replace(finding, versions=[verdict._asdict() for verdict in verdicts]))


class Recheck(Round):
    """Puts the findings of an earlier run to the target again, which may have been mended since."""

    def search(self) -> None:
        for finding in self.task.known:
            if finding.family.is_sized and self.reducer.examine(finding.family, finding.size)[0]:
                continue  # its growth shows in milliseconds, where a timeout would cost a second and a worker
            if compare.judge_finding(self.target, finding, self.plan.timeout).state == compare.QUICK:
                self.outcome.mended.append(finding.id)
