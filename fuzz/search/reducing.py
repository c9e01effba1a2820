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
from ..queries.editing import spelled_out, with_plain_variables
from ..queries.families import CONSTRUCT, DISPATCH, Family
from ..queries.rolling import rolled
from ..queries.templates import Node, depth, rewrite, walk
from ..results.findings import Finding
from ..targets.target import ANSWERED, JULIA, SOLVER, TIMEOUT, Target
from . import growth, oracles
from .oracles import Symptom
from .shrinking import shrink

# While sizes climb, an engine other than the solver that needs this long is flagged without waiting for the timeout.
_PROBE_SECONDS: Final = 0.3
# Julia's own types that can stand in for the fuzzer's. It sorts the members of a union, so their names can matter.
_BASE_NAMES: Final = {"Animal": "Real", "Duo": "Pair", "Tag": "Val", "Holder": "AbstractVector", "Jar": "Vector"}
_BASE_CHOICES: Final = (
    {"Cat": "Int", "Dog": "Float64", "Rock": "String", "Box": "Ref"},
    {"Cat": "Float64", "Dog": "Int", "Rock": "Nothing", "Box": "Some"},
    {"Cat": "Missing", "Dog": "Nothing", "Rock": "Int", "Box": "Val"},
)


class Reducer:
    def __init__(self, target: Target, timeout: float, largest: int) -> None:
        """`timeout` is the time that counts as a hang, and `largest` the size up to which a family is grown."""
        self._target, self._timeout, self._largest = target, timeout, largest
        self._probe = timeout if target.spec == SOLVER else min(timeout, _PROBE_SECONDS)

    def examine(self, family: Family, largest: int | None = None) -> tuple[Symptom | None, float]:
        """What is wrong with the target on this family, and the degree of its growth."""
        if not family.is_sized:
            return oracles.answer_symptom(self._target, family, self._timeout), 0.0
        climb = growth.climb(self._target, family, self._probe, largest or self._largest)
        if family.operation == DISPATCH and climb.reply.status == ANSWERED and not climb.reply.answer:
            return self.examine(family.fixed_at(climb.size))
        return oracles.growth_symptom(family, climb), climb.degree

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
        small, finished = shrink(symptom, self._keeping(symptom), deadline)
        if small.kind == TIMEOUT and not small.family.is_sized and (sized := self.growing([small.family], deadline)):
            small, finished = shrink(sized, self._keeping(sized), deadline)
        plainer = map(self._keeping(small), self._plainer(small.family) if finished else ())
        return next(filter(None, plainer), small), finished

    def _keeping(self, symptom: Symptom) -> Callable[[Family], Symptom | None]:
        original, cause = symptom.family, shapes.likely_cause(symptom.family)

        def still_fails(family: Family) -> Symptom | None:
            # Keeping the cause stops a rare failure from shrinking into a common one.
            if family.is_sized != original.is_sized or (family.is_sized and shapes.likely_cause(family) != cause):
                return None
            smaller = self.examine(family, min(self._largest, 2 * symptom.size + 4))[0]
            same = smaller and (smaller.kind, smaller.family.operation) == (symptom.kind, original.operation)
            return smaller if same else None

        return still_fails

    def _plainer(self, family: Family) -> Iterator[Family]:
        """The family on Base's types, which need no declaration."""
        if self._target.name != JULIA:
            return
        for choice in _BASE_CHOICES:
            names = _BASE_NAMES | choice

            def renamed(tree: Node, names: dict[str, str] = names) -> Node:
                return with_plain_variables(rewrite(tree, lambda p: Node(names.get(p.head, p.head), p.children)))

            sides = renamed(family.left), renamed(family.right)
            witness = family.witness and renamed(family.witness)
            yield replace(family, left=sides[0], right=sides[1], witness=witness, universe="julia")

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
