"""`subtyping trace`: turns the query that stops a program into a finding and a way out, or else shows a profile."""

import contextlib
import math
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

import psutil

import subtyping
from subtyping.julia.installation import Julia
from subtyping.questions.stack_traces import DOING, PRINTING
from subtyping.terminal import INTERRUPTED, tell

from ..queries.families import CONSTRUCT, INTERSECT, SPECIFICITY, SUBTYPE, Family, universe_of
from ..results.findings import Finding
from ..results.report import Report
from ..search.user_queries import reduced
from ..targets import stacks
from ..targets.target import ANSWERED, CRASH, JULIA, TIMEOUT, Target
from .hangs import SIGNS, Hang, read_hang
from .profiling import Profile
from .remedies import Remedy, remedies
from .traced import Traced
from .watching import OVERFLOW, Stuck, Watch

# A reproducer must keep Julia busy for this long.
_REPRODUCED_SECONDS: Final = 3.0
_REDUCING_SECONDS: Final = 15.0
# With fewer samples than this, a share says little.
_ENOUGH_SAMPLES: Final = 10
_NOTABLE_SHARE: Final = 0.05
_SPEED_UP: Final = 4
_LONGEST_SHOWN: Final = 300


@dataclass(frozen=True)
class Tracing:
    julia: Julia
    program: AbstractContextManager[Traced]
    after: float
    budget: float | None
    out: Path


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


def trace(plan: Tracing) -> int:
    """The exit status: 1 for a finding, and 0 for none."""
    report, profile, hang = Report(plan.out, ()), Profile(plan.out), None
    outcome: Stuck | int | None = None
    try:
        with plan.program as program:
            deadline = time.monotonic() + (plan.budget or math.inf)
            with contextlib.closing(Watch(program, profile, plan.after, deadline)) as watch:
                outcome = watch.outcome()
                if isinstance(outcome, Stuck):
                    hang = read_hang(program.debugger, watch.heap(outcome.pid, outcome.thread))
                    _describe(hang, outcome)
                else:
                    _explain_the_end(watch, outcome, plan)
    except KeyboardInterrupt:
        tell(f"trace: interrupted, and no query took {plan.after:g} s")
        _show_profile(profile, plan)
        return INTERRUPTED
    if hang is None or not isinstance(outcome, Stuck):
        _show_profile(profile, plan)
        return 0
    _say(f"  our answer: {_our_answer(hang)}")
    if hang.family is None:
        _say("These types are too large to write without `let`, so they are not reduced.")
        return 1
    with Target(JULIA, launch=plan.julia.launch("worker")) as target:
        report.begin(0, [(target.name, target.version)])
        with contextlib.suppress(KeyboardInterrupt):
            _follow_up(hang, outcome, hang.family, target, report)
    return 1


def _explain_the_end(watch: Watch, status: int | None, plan: Tracing) -> None:
    if status is not None:
        ending = f" with status {status}" if status > 0 else f" by {signal.strsignal(-status)}" if status else ""
        tell(f"trace: the program ended{ending}, and no query took {plan.after:g} s")
        return
    tell(f"trace: no query took {plan.after:g} s before the budget of {plan.budget:g} s ran out")
    for doing in watch.whereabouts():
        tell(f"trace: Julia was {doing}")


def _show_profile(profile: Profile, plan: Tracing) -> None:
    profile.write()
    if profile.samples < _ENOUGH_SAMPLES:
        tell(f"trace: {profile.samples} samples are too few to say where the time went; they are in {profile.path}")
        return
    tell(f"trace: where the time went, by {profile.samples} samples (in {profile.path}, with stacks.txt beside it):")
    for activity, share in profile.activities().items():
        if share >= _NOTABLE_SHARE:
            tell(f"  {share:4.0%} {activity}: {DOING[activity]}")
    if profile.printed[1] and profile.activities()[PRINTING] >= _NOTABLE_SHARE:
        tell(f"  The type is {profile.printed[0]}, which has {profile.printed[1]:,} names when it is written out.")
    costly = [(method, share) for method, share in profile.methods().items() if share >= _NOTABLE_SHARE][:3]
    for method, share in [pair for pair in costly if profile.counts[pair[0]] > 1]:
        tell(f"  {share:4.0%} for the method {method}")
    if costly and (pair := profile.pairs.get(costly[0][0])) and pair.family:
        tell(f"  A typical `{SIGNS[pair.operation]}` of it, in {pair.activity}:")
        tell(f"    left:  {_briefly(pair.left)}\n    right: {_briefly(pair.right)}")
        with contextlib.suppress(KeyboardInterrupt), Target(JULIA, launch=plan.julia.launch("worker")) as target:
            if (reply := target.ask(pair.family.at(1), plan.after)).status == ANSWERED:
                tell(f"  Alone it takes {reply.seconds * 1000:.2f} ms. Rewrites that are {_SPEED_UP} times as quick:")
                found = remedies(target, pair.family, _sides(pair, pair.family), reply.seconds / _SPEED_UP)
                tell("\n".join(_ways_out(pair, found)))


def _briefly(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def _describe(hang: Hang, stuck: Stuck) -> None:
    is_precompiling = "--output-ji" in psutil.Process(stuck.pid).cmdline()
    place = f"in {hang.activity}" + (", while precompiling" if is_precompiling else "")
    _say(f"\nJulia has {_event(stuck)} in one `{SIGNS[hang.operation]}`, {place}.")
    _say(f"  left:  {hang.left}", f"  right: {hang.right}")
    methods = zip(("method", "other method"), hang.methods.values(), strict=False)
    _say(*[f"  {role}: {method}" for role, method in methods] or ["  method: none"])
    if hang.caller:
        _say(f"  {'inferring' if hang.activity == stacks.INFERENCE else 'function'}: {hang.caller}")


def _event(stuck: Stuck) -> str:
    events = {"": f"spent {stuck.seconds:.1f} s", OVERFLOW: "overflowed its stack"}
    return events.get(stuck.fault, f"crashed with {stuck.fault}")


def _our_answer(hang: Hang) -> str:
    operations = {
        SUBTYPE: subtyping.is_subtype,
        INTERSECT: subtyping.intersect,
        SPECIFICITY: subtyping.more_specific,
        stacks.EQUAL: subtyping.is_equivalent,
    }
    try:
        left, right = map(universe_of("julia", hang.declarations).parse, (hang.left, hang.right))
        started = time.perf_counter()
        answer = operations[hang.operation](left, right)
    except subtyping.SubtypingError as error:
        return f"none ({str(error).splitlines()[0]})"
    seconds = time.perf_counter() - started
    return f"{str(answer).lower() if isinstance(answer, bool) else answer}, in {seconds * 1000:.2f} ms"


def _follow_up(hang: Hang, stuck: Stuck, query: Family, target: Target, report: Report) -> None:
    queries = [query]
    if hang.operation == stacks.EQUAL:
        queries.append(replace(query, left=query.right, right=query.left))
    elif hang.operation == SUBTYPE:
        # Where it needs static parameters Julia does more than `<:` does, and an intersection starts with that.
        queries.append(replace(query, operation=INTERSECT))
    kind, detail = CRASH if stuck.fault else TIMEOUT, f"the program {_event(stuck)} in this query"
    unreduced = Finding(target.name, target.version, kind, query, 1, detail, 0, subtyping.__version__, False)
    _say("\nReducing it...")
    finding = None
    try:
        finding = reduced(target, queries, _REPRODUCED_SECONDS, _REDUCING_SECONDS, is_slow=not stuck.fault)
    finally:
        kept = replace(finding or unreduced, origin=hang.to_record())
        report.add(kept, replace=True)
        _say(report.account(kept))
    if finding is None:
        _say("Outside the program Julia does not fail on these types, so they stand as they were read.")
        return
    if finding.family.operation == CONSTRUCT:
        query = replace(query, operation=CONSTRUCT)
    else:
        query = next((other for other in queries if other.operation == finding.family.operation), query)
    _say(f"\nRewrites on which Julia {target.version} {'answers' if stuck.fault else 'is quick'}:")
    for line in _ways_out(hang, remedies(target, query, _sides(hang, query), untie=bool(stuck.fault))):
        _say(line)


def _sides(hang: Hang, query: Family) -> dict[str, bool]:
    order = dict.fromkeys([*hang.methods, "right", "left"])
    return {side: side in hang.methods for side in list(order)[: 1 if query.operation == CONSTRUCT else 2]}


def _ways_out(hang: Hang, found: Iterator[Remedy]) -> Iterator[str]:
    count, signatures = 0, list(hang.methods)
    for count, remedy in enumerate(found, 1):
        what = "the call" if signatures == ["right"] else f"the {remedy.side} side"
        if remedy.side in signatures:
            what = "the signature" if remedy.side == signatures[0] else "the other method's signature"
        verdict = "equivalent" if remedy.equivalent else "wider"
        yield f"  {count}. In {what}, {remedy.change} ({verdict}; {remedy.seconds * 1000:.2f} ms):"
        yield f"       {remedy.code}"
    if not count:
        yield "  none of the usual ones"
