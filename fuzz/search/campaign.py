"""A whole run: rounds on an executor until the budget is spent, with each finding saved as it comes."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Final

from subtyping.julia.process import STARTUP_SECONDS

from ..errors import UsageError
from ..queries.families import SUBTYPE
from ..results.findings import Finding
from ..results.report import Report
from ..targets.sweeping import SWEEP
from ..targets.target import Target, builds_of
from .batches import Batches
from .executors import Jobs, jobs_for
from .hunt import Hunt
from .rounds import Group, Outcome, Plan, Recheck, Round, Task
from .sweeps import Sweeps

_TICK_SECONDS: Final = 0.25
_SHORTEST_ROUND: Final = 0.3
# The part of a target's time for each kind of round. Julia gets through far more batches than a Python checker.
_SHARES: Final[dict[type[Round], float]] = {Hunt: 0.7, Batches: 0.3}
_SHARES_WITH_SWEEPS: Final[dict[type[Round], float]] = {Hunt: 0.77, Batches: 0.12, Sweeps: 0.11}
_Work = tuple[str, type[Round]]
# No search for growth starts in this many last timeouts, since there would be no time to shrink what it found.
_CLOSING_TIMEOUTS: Final = 4
_MOST_LOSSES_IN_A_ROW: Final = 10


def _round(task: Task, kind: type[Round]) -> Outcome:
    return kind(task).run()


def _introduced(plan: Plan) -> tuple[dict[str, Target], dict[str, str]]:
    """A broken target is reported at once, and not after the others have had their turn."""
    with contextlib.ExitStack() as stack:
        specs = [*plan.targets, *filter(None, [plan.baseline])]
        targets = {
            spec: stack.enter_context(Target(spec, plan.memory_cap, launch=plan.launches.get(spec))) for spec in specs
        }
    builds = builds_of(list(targets.values()))
    for spec, target in targets.items():
        target.name_build(builds[spec])
    return targets, builds


class Campaign:
    def __init__(self, plan: Plan, report: Report, started: float, progress: Callable[[Finding | None], None]) -> None:
        """`started` is when the budget began, on the monotonic clock."""
        self._plan, self._report, self._progress = plan, report, progress
        self._deadline, self._run = started + plan.budget, os.urandom(8).hex()
        self._targets, self._builds = _introduced(plan)
        self._repeats: dict[str, Counter[Group]] = {spec: Counter() for spec in plan.targets}
        self._spent = {(spec, kind): 0.0 for spec in plan.targets for kind in reversed(self._shares(spec))}
        self._refused, self._answered = Counter[str](), Counter[str]()
        self._refusals: dict[str, str] = {}
        self._running: dict[Future[Outcome], tuple[_Work, float]] = {}
        self._losses = 0
        self._has_failed: set[str] = set()  # the targets with a finding in this run

    def run(self) -> None:
        plan, report = self._plan, self._report
        targets = [self._targets[spec] for spec in plan.targets]
        slow = [target.name for target in targets if target.is_slow_by_design]
        report.begin(plan.seed, [(target.name, target.version) for target in targets], slow)
        to_recheck = [spec for spec in plan.targets if self._known(spec)]
        with jobs_for(self._run, plan.jobs, plan.scheduler, report.warnings.append) as jobs:
            while self._left() > (-self._overtime() if self._running else _SHORTEST_ROUND):
                while len(self._running) < jobs.count and self._left() > _SHORTEST_ROUND:
                    work = min(self._spent, key=self._share)
                    kind = work[1]
                    if to_recheck:
                        work, kind = (to_recheck.pop(), Hunt), Recheck
                    self._running[jobs.submit(_round, self._task(work[0]), kind)] = work, time.monotonic()
                for future in wait(self._running, _TICK_SECONDS, FIRST_COMPLETED).done:
                    self._collect(jobs, future)
                self._progress(None)
        for spec in [spec for spec in plan.targets if not self._answered[spec] and spec not in self._has_failed]:
            refusal = self._refusals.get(spec)
            why = f"it refused all {self._refused[spec]} queries ({refusal})" if refusal else "the budget ran out"
            raise UsageError(f"nothing was tested on {spec}: {why}")

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _overtime(self) -> float:
        """How long to wait for the last rounds. A job takes a while to start, which a short run must not hold against
        it.
        """
        return min(1.0, self._plan.budget / 30) if any(self._answered.values()) else STARTUP_SECONDS

    def _known(self, spec: str) -> tuple[Finding, ...]:
        return self._report.of(self._targets[spec].name, self._targets[spec].version)

    def _shares(self, spec: str) -> dict[type[Round], float]:
        return _SHARES_WITH_SWEEPS if SWEEP in self._targets[spec].operations else _SHARES

    def _share(self, work: _Work) -> tuple[bool, float]:
        """The least goes next."""
        (spec, kind), target = work, self._targets[work[0]]
        is_closing = self._left() < min(_CLOSING_TIMEOUTS * self._plan.timeout, self._plan.budget / 10)
        busy = sum(1 + time.monotonic() - began for other, began in self._running.values() if other == work)
        used = (self._spent[work] + busy) / self._shares(spec)[kind]
        if target.is_slow_by_design and kind is Hunt:  # once it has shown that, its share falls
            used *= (1 + sum(not known.law for known in self._known(spec))) / 2
        return SUBTYPE not in target.operations if kind is Batches else is_closing, used

    def _task(self, spec: str) -> Task:
        self._report.rounds += 1
        plan, name = self._plan, self._targets[spec].name
        versions = tuple(other for other in plan.targets if other != spec and self._targets[other].name == name)
        known, repeats = self._known(spec), self._repeats[spec].copy()
        return Task(self._run, plan, self._builds, spec, versions, self._report.rounds, self._left(), known, repeats)

    def _collect(self, jobs: Jobs, future: Future[Outcome]) -> None:
        work, began = self._running.pop(future)
        spec, report, outcome = work[0], self._report, jobs.result(future)
        self._spent[work] += time.monotonic() - began
        self._losses = self._losses + 1 if outcome is None else 0
        if self._losses > _MOST_LOSSES_IN_A_ROW:
            raise RuntimeError(f"{self._losses} jobs in a row were lost")
        if outcome is None:
            return
        self._repeats[spec] += outcome.repeats
        self._refused[spec] += outcome.refused
        self._answered[spec] += outcome.answered
        self._refusals[spec] = outcome.last_refusal[:200] or self._refusals.get(spec, "")
        report.families += outcome.families
        report.queries += outcome.queries
        report.compared += outcome.compared
        report.differences += outcome.differences
        report.laws = list(dict.fromkeys([*report.laws, *outcome.laws]))
        report.mended.update(outcome.mended)
        self._has_failed.update([spec] if outcome.findings else [])
        for finding in filter(report.add, outcome.findings):
            self._progress(finding)
