"""What counts as a failure: a timeout, a crash, a wrong answer, or a disagreement.

Julia is not always right, and neither are we. A target is blamed for an answer only on evidence
that it confirms itself, and any other difference is a disagreement.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final

import subtyping

from ..queries import templates
from ..queries.editing import union_free_members
from ..queries.families import (
    AMBIGUOUS,
    CONSTRUCT,
    DISPATCH,
    EXPLAIN,
    INTERSECT,
    NO_METHOD,
    SUBTYPE,
    Family,
    Query,
    table_changes,
    universe_of,
)
from ..results.findings import WRONG_ANSWER
from ..targets.target import ANSWERED, CRASH, REFERENCE, SOLVER, TIMEOUT, Target
from . import growth

DISAGREEMENT: Final = "disagreement"
_MAX_MEMBERS: Final = 81
_SECOND_OPINION_STEPS: Final = 20_000
# A flagged family is confirmed at a size where it should take this many timeouts, so that it really hangs.
_MARGIN: Final = 1_000
_LARGEST_CONFIRMATION: Final = 64


@dataclass(frozen=True)
class Symptom:
    kind: str
    family: Family
    size: int
    detail: str
    climb: growth.Climb | None = None
    # For an answer: what the target said, and the witness or the members that it contradicts itself on.
    evidence: dict[str, Any] = field(default_factory=dict)
    stack: tuple[str, ...] = ()
    hot: tuple[dict[str, Any], ...] = ()


def growth_symptom(family: Family, climb: growth.Climb) -> Symptom | None:
    if climb.while_building:
        family = replace(family, operation=CONSTRUCT)
    if climb.reply.status == CRASH:
        return Symptom(CRASH, family, climb.size, climb.reply.message, climb, stack=climb.reply.stack)
    if climb.steep or climb.reply.status == TIMEOUT:
        return Symptom(TIMEOUT, family, climb.size, climb.reply.message, climb)
    return None


def confirmed(target: Target, symptom: Symptom, timeout: float, largest: int = 0) -> Symptom | None:
    """The symptom at a size where the target has just been seen to fail for real."""
    if symptom.climb is None:
        return symptom
    size = symptom.size
    if symptom.kind == TIMEOUT and symptom.family.is_sized:
        hangs_at = growth.size_at(symptom.climb.points, _MARGIN * timeout) or size + 4
        size = max(size, min(max(hangs_at, size + 2), max(largest, _LARGEST_CONFIRMATION)))
    reply = target.ask(symptom.family.at(size), timeout, sample=True)
    if reply.status == CRASH != symptom.kind:  # the worker may have been killed from outside
        reply = target.ask(symptom.family.at(size), timeout, sample=True)
    if reply.status not in (TIMEOUT, CRASH) or reply.while_building != (symptom.family.operation == CONSTRUCT):
        return None
    return replace(symptom, kind=reply.status, size=size, detail=reply.message, stack=reply.stack, hot=reply.hot)


def answer_symptom(target: Target, family: Family, timeout: float) -> Symptom | None:
    """Checks the target's answer to a family of one size."""
    query = family.at(1)
    reply = target.ask(query, timeout)
    if reply.status != ANSWERED:
        return growth_symptom(family, growth.Climb(size=1, reply=reply, while_building=reply.while_building))

    def says(left: str, right: str) -> bool | None:
        return target.ask(Query(SUBTYPE, left, right, query.declarations, query.universe), timeout).answer

    def wrong(detail: str, **evidence: Any) -> Symptom:
        return Symptom(WRONG_ANSWER, family, 1, detail, None, {"answer": reply.answer, **evidence})

    if family.operation == DISPATCH:
        fault = dispatch_fault(query, reply.selected)
        return wrong(fault) if fault else None
    if family.operation == INTERSECT:
        lost = query.witness and reply.keeps_witness is False
        if query.witness and lost and says(query.witness, query.left) and says(query.witness, query.right):
            return wrong(
                f"the intersection loses {query.witness}, which it says is below both sides", witness=query.witness
            )
        return None
    universe = universe_of(query.universe, query.declarations)
    opinion = (
        second_opinion(target, query.left, query.right, universe) if family.operation in (SUBTYPE, EXPLAIN) else None
    )
    if opinion is None or opinion == reply.answer:
        return None
    if reply.answer:
        members = [str(member) for member in itertools.islice(union_free_members(family.left), _MAX_MEMBERS)]
        for witness in filter(None, [_counterexample(query), *members]):
            if says(witness, query.right) is False and says(witness, query.left):
                return wrong(
                    f"it says yes, but also that {witness} is below the left and not the right", witness=witness
                )
    else:
        members = [str(member) for member in itertools.islice(union_free_members(family.left), _MAX_MEMBERS + 1)]
        if 1 < len(members) <= _MAX_MEMBERS and all(says(member, query.right) for member in members):
            return wrong(f"it says no, but yes for all {len(members)} union-free members of the left", members=members)
    other = REFERENCE if target.spec == SOLVER else SOLVER
    detail = f"it says {str(reply.answer).lower()}, and the {other} says {str(opinion).lower()}"
    return Symptom(DISAGREEMENT, family, 1, detail, None, {"answer": reply.answer})


def second_opinion(
    target: Target, left: subtyping.Term | str, right: subtyping.Term | str, universe: subtyping.Universe | None = None
) -> bool | None:
    """The reference's answer for the solver, and the solver's for every other target."""
    try:
        if target.spec != SOLVER and isinstance(left, subtyping.Term):
            return subtyping.is_subtype(left, right)  # a pool's types are small
        decide = subtyping.reference_is_subtype if target.spec == SOLVER else subtyping.is_subtype
        return decide(left, right, universe=universe, budget=subtyping.Budget(_SECOND_OPINION_STEPS))
    except subtyping.SubtypingError:
        return None


def dispatch_fault(query: Query, selected: Sequence[int]) -> str:
    """How a table's selections differ from a plain scan while methods come and go. Empty if they do not."""
    parse = universe_of(query.universe, query.declarations).parse
    call, signatures = parse(query.left), [parse(str(part)) for part in templates.parse(query.right).parts]
    present: list[subtyping.Term] = []
    for (adding, number), chosen in zip(table_changes(len(signatures)), selected, strict=False):
        signature = signatures[number]
        present = [other for other in present if not subtyping.is_equivalent(other, signature)] + (
            [signature] if adding else []
        )
        rivals = [other for other in present if subtyping.is_subtype(call, other)]
        winners = [one for one in rivals if all(one is two or subtyping.more_specific(one, two) for two in rivals)]
        expected: list[object] = [*winners] or ["ambiguous" if rivals else "no method"]
        found = {AMBIGUOUS: "ambiguous", NO_METHOD: "no method", **dict(enumerate(signatures))}.get(chosen)
        if found not in expected:
            change = "adding" if adding else "removing"
            return f"after {change} {signature}: the table gives {found}, and a scan {expected[0]}"
    return ""


def _counterexample(query: Query) -> str | None:
    try:
        found = subtyping.explain(query.left, query.right, universe=universe_of(query.universe, query.declarations))
    except subtyping.SubtypingError:
        return None
    return None if found.counterexample is None else str(found.counterexample)
