"""From a symptom to a finding: find what repeats, shrink, and confirm.

The fuzzer, `trace` and `reduce` all end here.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Final

import subtyping

from ..errors import OutOfTime
from ..queries import shapes
from ..queries.editing import on_base_types, spelled_out
from ..queries.families import CONSTRUCT, INTERSECT, SPECIFICITY, SUBTYPE, Family
from ..queries.folding import rolled
from ..queries.templates import depth, walk
from ..results.findings import Finding
from ..targets.sampling import can_sample
from ..targets.target import ANSWERED, CRASH, JULIA, SOLVER, TIMEOUT, Target
from . import growth, oracles
from .oracles import Symptom
from .shrinking import shrink

# While sizes climb, an engine other than the solver that needs this long is flagged without waiting for the timeout.
_PROBE_SECONDS: Final = 0.3
# A query of this length can be sampled, and does not cost the worker its life.
_SAMPLED_SECONDS: Final = 0.12


class Reducer:
    def __init__(self, target: Target, timeout: float, largest: int, baseline: Target | None = None) -> None:
        """`timeout` is the time that counts as a hang, and `largest` the size up to which a family is grown.

        With a `baseline`, a symptom counts only if that target is free of it.
        """
        self._target, self._timeout, self._largest = target, timeout, largest
        self._probe = timeout if target.spec == SOLVER else min(timeout, _PROBE_SECONDS)
        self._harmless: set[Family] = set()
        self._baseline = baseline and Reducer(baseline, timeout, largest)

    def examine(self, family: Family, largest: int | None = None) -> tuple[Symptom | None, float]:
        """What is wrong with the target on this family, and the degree of its growth."""
        if family.is_sized:
            climb = growth.climb(self._target, family, self._probe, largest or self._largest)
            symptom, degree = oracles.growth_symptom(family, climb), climb.degree
        else:
            symptom, degree = oracles.answer_symptom(self._target, family, self._timeout), 0.0
        if symptom and self._baseline and not self._baseline.is_fine_on(family):
            return None, 0.0
        return symptom, degree

    def is_fine_on(self, family: Family) -> bool:
        self._target.start()
        refused = self._target.refused
        return (
            family.operation in self._target.operations
            and not self.examine(family)[0]
            and self._target.refused == refused
        )

    def growing(self, queries: Sequence[Family], deadline: float) -> Symptom | None:
        """A family that repeats parts of one of these queries, and on which the target's time grows steeply."""
        for family in [family for query in queries for family in rolled(query)]:
            if time.monotonic() > deadline:
                break
            symptom = self.examine(family)[0]
            if symptom and symptom.kind == TIMEOUT:
                return symptom
        return None

    def smallest(self, symptom: Symptom, deadline: float) -> tuple[Symptom, bool]:
        """The least that keeps the symptom, and whether there was time to finish."""
        symptom = self.in_the_slow_operation(symptom)
        small, finished = shrink(symptom, self._keeping(symptom), deadline)
        if small.kind == TIMEOUT and not small.family.is_sized and (sized := self.growing([small.family], deadline)):
            small, finished = shrink(sized, self._keeping(sized), deadline)
        if finished and small.family.is_sized and self._target.name == JULIA and can_sample():
            # The shape is only a guess at the cause. What has another shape and the same stack is the same fault.
            smaller, finished = shrink(small, self._keeping(small, any_shape=True), deadline)
            small = smaller if smaller is small or self.stack_of(smaller) == self.stack_of(small) else small
        if (inner := self.in_the_slow_operation(small)) is not small:
            return self.smallest(inner, deadline)
        plainer = map(self._keeping(small), self._plainer(small.family))
        return next(filter(None, plainer), small), finished

    def in_the_slow_operation(self, symptom: Symptom) -> Symptom:
        """An intersection and `morespecific` both start with `<:` each way, and that may be where the time goes."""
        family = replace(symptom.family, operation=SUBTYPE, witness=None)
        if symptom.kind != TIMEOUT or symptom.family.operation not in (INTERSECT, SPECIFICITY):
            return symptom
        ways = [family, family.on([family.right, family.left])] if SUBTYPE in self._target.operations else []
        inner = (self.examine(way, max(self._largest, symptom.size))[0] for way in ways)
        return next((found for found in inner if found and found.kind == TIMEOUT), symptom)

    def _keeping(self, symptom: Symptom, any_shape: bool = False) -> Callable[[Family], Symptom | None]:
        original, cause = symptom.family, shapes.likely_cause(symptom.family)

        def still_fails(family: Family) -> Symptom | None:
            # Keeping the cause stops a rare failure from shrinking into a common one.
            is_alike = any_shape or not family.is_sized or shapes.likely_cause(family) == cause
            if family.is_sized != original.is_sized or not is_alike or family in self._harmless:
                return None
            smaller = self.examine(family, min(self._largest, 2 * symptom.size + 4))[0]
            self._harmless.update([family] if smaller is None else [])
            same = smaller and (smaller.kind, smaller.family.operation) == (symptom.kind, original.operation)
            if smaller and smaller.kind == CRASH and smaller.stack != symptom.stack:
                return None  # another cycle is another fault
            return smaller if same else None

        return still_fails

    def _plainer(self, family: Family) -> Iterator[Family]:
        for sides in on_base_types(family.sides) if self._target.knows_base else ():
            yield replace(family.on(sides), universe="julia")

    def stack_of(self, symptom: Symptom) -> tuple[str, ...]:
        """The cause of steep growth, where the target is a Julia and gdb can look into it."""
        size = symptom.climb and growth.size_at(symptom.climb.points, _SAMPLED_SECONDS)
        if not size or symptom.kind != TIMEOUT or self._target.name != JULIA or not can_sample():
            return ()
        return self._target.stack_during(symptom.family.at(size), self._timeout)

    def confirmed(self, symptom: Symptom) -> Symptom | None:
        if symptom.family.operation == CONSTRUCT and symptom.family.is_sized:
            # Julia keeps the types that it has built, so only a new worker shows their true cost.
            self._target.stop()
            symptom = self.examine(symptom.family)[0] or symptom
        return oracles.confirmed(self._target, symptom, self._timeout, self._largest)

    def finding(self, symptom: Symptom, minimal: bool, seed: int, solver: Target | None) -> Finding:
        family, measured = symptom.family, None
        if symptom.climb is not None and family.is_sized:
            measured = growth.summary(symptom.climb.points, symptom.size, self._timeout)
        return Finding(
            target=self._target.name,
            target_version=self._target.version,
            kind=symptom.kind,
            family=family.with_needed_declarations(str(symptom.evidence)),
            size=symptom.size,
            detail=symptom.detail,
            seed=seed,
            package_version=subtyping.__version__,
            minimal=minimal,
            growth=measured,
            evidence=symptom.evidence,
            stack=list(symptom.stack),
            hot=list(symptom.hot),
            versioninfo=self._target.versioninfo,
            solver=self._beside(symptom, solver) if solver else None,
        )

    def _beside(self, symptom: Symptom, solver: Target) -> dict[str, Any] | None:
        """The solver's time and answer on the same query, and at the sizes that were measured."""
        sizes = [n for n, _ in symptom.climb.points] if symptom.climb else []
        try:
            replies = {n: solver.ask(symptom.family.at(n), self._timeout) for n in [*sizes, symptom.size]}
        except OutOfTime:
            return None
        building = symptom.family.operation == CONSTRUCT
        times = {n: r.build_seconds if building else r.seconds for n, r in replies.items() if r.status == ANSWERED}
        points = [[n, float(f"{seconds:.3g}")] for n, seconds in times.items()]
        return {"answer": replies[symptom.size].answer, "seconds": times.get(symptom.size), "points": points}


def breadth(family: Family) -> int:
    """No less than the number of times that anything repeats in a plain query."""
    sides = spelled_out(family.left), spelled_out(family.right)
    return max(*map(depth, sides), *[len(part.parts) for side in sides for part in walk(side)])
