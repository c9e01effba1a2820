"""`python -m fuzz trace`: runs a script, and turns the query in which it hangs into a finding and a way out."""

import contextlib
import math
import signal
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import psutil

import subtyping
from subtyping.julia.installation import Julia

from ..queries.families import CONSTRUCT, INTERSECT, SUBTYPE, Family, universe_of
from ..results.findings import Finding
from ..results.report import Report
from ..search.user_queries import reduced
from ..targets import stacks
from ..targets.debugger import runtime_of
from ..targets.target import JULIA, TIMEOUT, Target
from .hangs import SIGNS, Hang, read_hang, whereabouts
from .remedies import remedies
from .traced import Traced, running
from .watching import Stuck, Watch

# A reproducer must keep Julia busy for this long.
_REPRODUCED_SECONDS: Final = 3.0
_REDUCING_SECONDS: Final = 15.0
_LAST_WORDS_SECONDS: Final = 3.0


@dataclass(frozen=True)
class Tracing:
    julia: Julia
    command: list[str]
    after: float
    budget: float | None
    out: Path


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


def trace(plan: Tracing) -> int:
    """The exit status: 1 for a finding, and 0 for none."""
    report = Report(plan.out, ())
    with running(plan.command, plan.julia.environment) as program:
        watch = Watch(program, plan.after, time.monotonic() + (plan.budget or math.inf))
        with watch.outcome() as outcome:
            if not isinstance(outcome, Stuck):
                _explain_no_finding(program, outcome, plan)
                return 0
            hang = read_hang(program.debugger, outcome)
            _describe(hang)
    _say(f"  our answer: {_our_answer(hang)}")
    if hang.family is None:
        _say("These types are too large to write without `let`, so they are not reduced.")
        return 1
    with Target(JULIA, launch=plan.julia.launch("worker")) as target:
        report.begin(0, [(target.name, target.version)])
        with contextlib.suppress(KeyboardInterrupt):
            _follow_up(hang, hang.family, target, report, min(plan.after, _REPRODUCED_SECONDS))
    return 1


def _explain_no_finding(program: Traced, status: int | None, plan: Tracing) -> None:
    if status is not None:
        ending = f" with status {status}" if status > 0 else f" by {signal.strsignal(-status)}" if status else ""
        print(f"trace: the script ended{ending}, and no query took {plan.after:g} s", file=sys.stderr)
        return
    print(f"trace: no query took {plan.after:g} s before the budget of {plan.budget:g} s ran out", file=sys.stderr)
    for process in [process for process in program.processes() if runtime_of(process.pid)]:
        with contextlib.suppress(psutil.Error):
            doing = "running" if process.cpu_percent(0.1) else "waiting"
            place = whereabouts(program.debugger, process.pid)
            where = f" in the top-level statement at {place}" if place else ""
            print(f"trace: Julia was {doing}{where}; its own stack follows", file=sys.stderr, flush=True)
            process.terminate()
    program.status(_LAST_WORDS_SECONDS)


def _describe(hang: Hang) -> None:
    place = f"in {hang.activity}" + (", while precompiling" if hang.precompiling else "")
    _say(f"\nJulia has spent {hang.seconds:.1f} s in one `{SIGNS[hang.operation]}`, {place}.")
    _say(f"  left:  {hang.left}", f"  right: {hang.right}")
    _say(f"  method: {hang.method.name} at {hang.method.file}:{hang.method.line}" if hang.method else "  method: none")
    if hang.caller:
        _say(f"  {'inferring' if hang.activity == stacks.INFERENCE else 'function'}: {hang.caller}")


def _our_answer(hang: Hang) -> str:
    operations = {SUBTYPE: subtyping.is_subtype, INTERSECT: subtyping.intersect, stacks.EQUAL: subtyping.is_equivalent}
    try:
        left, right = map(universe_of("julia", hang.declarations).parse, (hang.left, hang.right))
        started = time.perf_counter()
        answer = operations[hang.operation](left, right)
    except subtyping.SubtypingError as error:
        return f"none ({str(error).splitlines()[0]})"
    seconds = time.perf_counter() - started
    return f"{str(answer).lower() if isinstance(answer, bool) else answer}, in {seconds * 1000:.2f} ms"


def _follow_up(hang: Hang, query: Family, target: Target, report: Report, timeout: float) -> None:
    queries = [query]
    if hang.operation == stacks.EQUAL:
        queries.append(replace(query, left=query.right, right=query.left))
    elif hang.operation == SUBTYPE:
        # Where it needs static parameters Julia does more than `<:` does, and an intersection starts with that.
        queries.append(replace(query, operation=INTERSECT))
    detail = f"the program spent {hang.seconds:.1f} s in this query"
    unreduced = Finding(target.name, target.version, TIMEOUT, query, 1, detail, 0, subtyping.__version__, False)
    _say("\nReducing it...")
    finding = None
    try:
        finding = reduced(target, queries, max(timeout, _REPRODUCED_SECONDS), _REDUCING_SECONDS, is_slow=True)
    finally:
        kept = replace(finding or unreduced, origin=hang.to_record())
        report.add(kept, replace=True)
        _say(report.account(kept))
    if finding is None:
        _say("Outside the program Julia is not slow on these types, so they stand as they were read.")
        return
    same_operation = [other for other in queries if other.operation == finding.family.operation]
    _ways_out(hang, (same_operation or [replace(query, operation=CONSTRUCT)])[0], target)


def _ways_out(hang: Hang, query: Family, target: Target) -> None:
    order = dict.fromkeys([*hang.signatures, "right", "left"])
    sides = {side: side in hang.signatures for side in list(order)[: 1 if query.operation == CONSTRUCT else 2]}
    _say(f"\nRewrites on which Julia {target.version} is quick:")
    count = 0
    for count, remedy in enumerate(remedies(target, query, sides), 1):
        what = "the call" if hang.signatures == ("right",) else f"the {remedy.side} side"
        if sides[remedy.side]:
            what = "the signature" if remedy.side == hang.signatures[0] else "the other method's signature"
        verdict = "equivalent" if remedy.equivalent else "wider"
        _say(
            f"  {count}. In {what}, {remedy.change} ({verdict}; {remedy.seconds * 1000:.2f} ms):",
            f"       {remedy.code}",
        )
    if not count:
        _say("  none of the usual ones")
