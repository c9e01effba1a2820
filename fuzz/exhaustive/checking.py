"""Holds our engines to each other and to the model, on all pairs of a scope."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Final

import subtyping
from subtyping import Term, Undecided, native
from subtyping.caches import trim_caches
from subtyping.intersection.intersector import Intersector
from subtyping.relation.loopholes import loophole
from subtyping.relation.reference import Reference
from subtyping.relation.screens import are_disjoint_by_name
from subtyping.solver import Solver, join

from ..queries.enumeration import Alphabet
from ..queries.families import parsed, universe_of
from .model import STEPS, Model, holds

# Of each kind of fault, a report keeps this many. The scope is in order of size, so they are the smallest.
_EXAMPLES: Final = 200
# To explain a pair costs a hundred times as much as to decide it, so each left side gets this many.
_EXPLAINED: Final = 2
DECIDED_IN_C, MET_IN_C = "subtype queries decided in C", "intersections made in C"


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    cases: dict[str, list[str]] = field(default_factory=dict)  # some of those that were counted, by kind
    faults: set[str] = field(default_factory=set)  # the kinds that fail the check
    summary: str = ""  # of the comparison with Julia

    def note(self, kind: str, case: str) -> None:
        self.counts[kind] += 1
        if len(cases := self.cases.setdefault(kind, [])) < _EXAMPLES:
            cases.append(case)

    def fail(self, kind: str, case: str) -> None:
        self.note(kind, case)
        self.faults.add(kind)

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.faults |= other.faults
        for kind, cases in other.cases.items():
            self.cases[kind] = sorted([*self.cases.get(kind, []), *cases], key=len)[:_EXAMPLES]


class Checker:
    def __init__(self, alphabet: Alphabet, scope: list[Term]) -> None:
        self._alphabet, self._scope = alphabet, scope
        self.model = Model(alphabet, scope)
        self.tally = Tally()
        self._universe = universe_of(alphabet.universe, alphabet.declarations)
        self.results: set[Term] = set()  # intersections, joins and counterexamples

    def check_row(self, row: int) -> None:
        """One type against all. An intersection and a join are worked out once for each pair, in the later row."""
        left, failing = self._scope[row], []
        trim_caches()
        for column, right in enumerate(self._scope):
            try:
                if not self._check_subtype(left, right) and not are_disjoint_by_name(left, right):
                    failing.append(right)
                if column <= row:
                    self._check_intersection(left, right)
                    self._check_join(*((left, right) if (row + column) % 2 else (right, left)))
            except (Undecided, RecursionError):
                self.tally.note("undecided", f"{left}  and  {right}")
        self.tally.counts["pairs"] += len(self._scope)
        for right in failing[row % 7 :: len(failing) // _EXPLAINED + 1]:
            self._check_counterexample(left, right)

    def _check_subtype(self, left: Term, right: Term) -> bool:
        answer = Solver(STEPS).holds(left, right)
        if Reference(STEPS).holds(left, right) != answer:
            self.tally.fail("the solver and the reference differ", f"{left}  <:  {right}")
        if (verdict := native.decide(left, right)) is not None:
            self.tally.counts[DECIDED_IN_C] += 1
            if verdict != answer:
                self.tally.fail("the C and the solver differ", f"{left}  <:  {right}")
        if answer and (outside := self.model.members(left) & ~self.model.members(right)):
            case = f"{left}  <:  {right}, but for {self.model.among(outside)[0]}"
            if kind := loophole(left, right):
                self.tally.note(f"yeses by the loophole `{kind}`", case)
            else:
                self.tally.fail("a yes has a counterexample", case)
        return answer

    def _check_intersection(self, left: Term, right: Term) -> None:
        def fail(kind: str, remark: object = "") -> None:
            self.tally.fail(kind, f"{left}  ∩  {right}  =  {result}  {remark}")

        engine = Intersector(STEPS)
        result = engine.meet(left, right)
        for pair in (left, right), (right, left):
            if in_c := native.meet(*pair):
                self.tally.counts[MET_IN_C] += 1
                if in_c is not result:
                    fail("the C and Python intersect differently", f"and in C {in_c}")
        if not self._reads_back(result):
            return fail("a result does not read back")
        common, found = self.model.members(left) & self.model.members(right), self.model.members(result)
        if lost := common & ~found:
            for value in self.model.among(lost):
                if kind := loophole(value, left) or loophole(value, right):
                    self.tally.note(
                        f"values left out that are in a side only by the loophole `{kind}`",
                        f"{left}  ∩  {right}  without {value}",
                    )
                else:
                    fail("an intersection loses a value", f"without {value}")
        if (others := found & ~common) and engine.is_exact(left, right):
            fail("an exact intersection has another value", f"with {self.model.among(others)[0]}")

    def _check_join(self, left: Term, right: Term) -> None:
        found = join(Solver(STEPS), left, right)
        if not self._reads_back(found):
            self.tally.fail("a result does not read back", f"typejoin({left}, {right}) = {found}")
        elif not (holds(left, found) and holds(right, found)):
            self.tally.fail("a join is not above both sides", f"typejoin({left}, {right}) = {found}")

    def _check_counterexample(self, left: Term, right: Term) -> None:
        found = subtyping.explain(left, right, universe=self._universe, budget=subtyping.Budget(STEPS)).counterexample
        if found is not None:
            self.tally.counts["counterexamples"] += 1
            shows = subtyping.reference_is_subtype(found, left) and not subtyping.reference_is_subtype(found, right)
            if not (shows and self._reads_back(found)):
                self.tally.fail("a counterexample is none", f"{left}  <:  {right}, but for {found}")

    def _reads_back(self, result: Term) -> bool:
        if result not in self.results:
            if parsed(str(result), self._alphabet.universe, self._alphabet.declarations) is not result:
                return False
            self.results.add(result)
        return True
