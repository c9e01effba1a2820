"""The fuzzer as a function."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .errors import UsageError
from .queries.shapes import fingerprint
from .results.corpus import entry_files, load_entry
from .results.findings import Finding
from .results.report import Report
from .results.seeds import load_seeds
from .search.user_queries import MAX_SIZE
from .targets.target import DEFAULT_MEMORY_CAP, REFERENCE, SOLVER, launch_of

_Path = str | os.PathLike[str]
# Given the report as a run starts, it returns what to call with each finding, and with None now and then.
Watcher = Callable[[Report, Sequence[str], int], Callable[[Finding | None], None]]


def run(
    targets: str | Sequence[str] = (SOLVER, REFERENCE),
    *,
    budget: float = 60.0,
    baseline: str | None = None,
    timeout: float = 1.0,
    seed: int | None = None,
    max_size: int = MAX_SIZE,
    out: _Path = "fuzz-out",
    corpus: Sequence[_Path] = (),
    mutate: Sequence[_Path] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    memory: int = DEFAULT_MEMORY_CAP >> 20,
    _watcher: Watcher | None = None,
) -> Report:
    """What `python -m fuzz` does, without printing. Times are in seconds, and Ctrl-C ends the run early."""
    started = time.monotonic()
    specs = (targets,) if isinstance(targets, str) else tuple(dict.fromkeys(targets))
    numbers = {"budget": budget, "timeout": timeout, "max_size": max_size, "jobs": jobs or 1, "memory": memory}
    for name, value in numbers.items():
        if not isinstance(value, int | float) or not value > 0:
            raise UsageError(f"`{name}` must be a number above 0, not {value!r}")
    if not specs or baseline in specs:
        raise UsageError("a run needs a target that is not its baseline")
    launches = {spec: launch_of(spec) for spec in [*specs, *filter(None, [baseline])]}
    known = {fingerprint(load_entry(path).family) for path in entry_files(map(Path, corpus))}
    seed = int.from_bytes(os.urandom(3)) if seed is None else seed
    # These load Hypothesis, which workers and the other commands do without.
    from .search.campaign import Campaign
    from .search.rounds import Plan

    seeds = load_seeds(list(map(Path, mutate)))
    plan = Plan(specs, budget, seed, timeout, memory << 20, max_size, jobs, scheduler, seeds, baseline, launches)
    report = Report(Path(out), known)
    try:
        Campaign(plan, report, started, _watcher(report, specs, seed) if _watcher else lambda _: None).run()
    except KeyboardInterrupt:
        report.was_interrupted = True
    finally:
        if report.targets:
            report.save()
    return report
