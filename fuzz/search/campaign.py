"""A whole run: rounds on an executor until the budget is spent, with each finding saved as it comes."""

import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Final

from ..errors import UsageError
from ..queries.families import Family
from ..results.findings import Finding
from ..results.report import Report
from ..targets.target import REFERENCE, Target
from .executors import executor_for
from .hunt import Group, Outcome, Task, hunt

_TICK_SECONDS: Final = 0.25
_SHORTEST_ROUND: Final = 0.3
# A checker may know only some shapes, so a few refusals in a row do not show that it is broken.
_ENOUGH_REFUSALS: Final = 100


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


def run_campaign(plan: Plan, report: Report, started: float, progress: Callable[[Finding | None], None]) -> list[str]:
    """Returns its warnings. `started` is when the budget began, on the monotonic clock."""
    names = {}
    for spec in plan.targets:
        # A broken target is reported at once, and not after the others have had their turn.
        with Target(spec, plan.memory_cap) as target:
            names[spec] = target.name, target.version
    report.begin(plan.seed, list(names.values()))
    deadline, run = started + plan.budget, os.urandom(8).hex()
    repeats: dict[str, Counter[Group]] = {spec: Counter() for spec in plan.targets}
    spent = dict.fromkeys(plan.targets, 0.0)
    asked, answered = Counter[str](), Counter[str]()
    refusals: dict[str, str] = {}
    running: dict[Future[Outcome], tuple[str, float]] = {}

    def next_task() -> Task:
        # The reference is slow by design, so once it has shown that, its share of the time falls.
        def share(spec: str) -> float:
            busy = sum(1 for other, _ in running.values() if other == spec)
            return (spent[spec] + busy) * ((1 + len(report.of(*names[spec]))) / 5 if spec == REFERENCE else 1)

        spec = min(plan.targets, key=share)
        report.rounds += 1
        known, left = report.of(*names[spec]), deadline - time.monotonic()
        return Task(
            run,
            spec,
            plan.seed,
            report.rounds,
            left,
            plan.timeout,
            plan.memory_cap,
            plan.max_size,
            known,
            repeats[spec].copy(),
            plan.seeds,
        )

    with executor_for(run, plan.jobs, plan.scheduler) as (executor, jobs):
        while time.monotonic() < deadline + (min(1.0, plan.budget / 30) if running else -_SHORTEST_ROUND):
            while len(running) < jobs and time.monotonic() < deadline - _SHORTEST_ROUND:
                task = next_task()
                running[executor.submit(hunt, task)] = task.target, time.monotonic()
            for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                spec, began = running.pop(future)
                outcome = future.result()
                spent[spec] += time.monotonic() - began
                repeats[spec] += outcome.repeats
                asked[spec] += outcome.queries
                answered[spec] += outcome.answered
                refusals[spec] = outcome.last_refusal[:200] or refusals.get(spec, "")
                report.families += outcome.families
                report.queries += outcome.queries
                if outcome.finding is not None and report.add(outcome.finding):
                    progress(outcome.finding)
            progress(None)
    warnings = []
    for spec in [spec for spec in plan.targets if not answered[spec] and not report.of(*names[spec])]:
        why = f"it refused all {asked[spec]} queries ({refusals[spec]})" if refusals.get(spec) else "the budget ran out"
        warnings.append(f"nothing was tested on {spec}: {why}")
        if asked[spec] >= _ENOUGH_REFUSALS:
            raise UsageError(warnings[-1])
    return warnings
