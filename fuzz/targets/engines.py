"""Runs one query on our own engines, in this process."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, Final

import subtyping
from subtyping import Budget, Term

from ..queries import templates
from ..queries.families import (
    AMBIGUOUS,
    CONSTRUCT,
    DISPATCH,
    EXPLAIN,
    INTERSECT,
    NO_METHOD,
    SELECT,
    SPECIFICITY,
    SUBTYPE,
    Query,
    parsed,
    table_changes,
    universe_of,
)
from ..queries.laws import KEEPS, is_signature

# In a batch the reference gives up on a query that would hold up the others.
_BATCH_STEPS: Final = 5_000


def run(
    query: Query, reference: bool = False, on_built: Callable[[float], None] = lambda _: None, is_timed: bool = True
) -> dict[str, Any]:
    """The protocol's reply. Caches start empty, so that the count of steps is the same every time."""
    subtyping.clear_caches()
    started = time.perf_counter()
    parse = universe_of(query.universe, query.declarations).parse
    texts = map(str, templates.parse(query.right).parts) if query.operation in (DISPATCH, SELECT) else [query.right]
    left, rights = parse(query.left), [parse(text) for text in texts]
    witness = parse(query.witness) if query.witness else None
    on_built(time.perf_counter() - started)
    subtyping.clear_caches()
    # In a worker the reference is there to be timed out, so only the clock limits it.
    budget = Budget(sys.maxsize if is_timed else _BATCH_STEPS) if reference else Budget()
    started = time.perf_counter()
    reply: dict[str, Any] = {"answer": True}
    if query.operation == DISPATCH:
        reply |= _selections(left, rights, table_changes(len(rights)))
    elif query.operation == SELECT:
        call, *signatures = map(subtyping.tuple_of, [left, *rights])
        reply |= _selections(call, signatures, [(True, number) for number in range(len(rights))])
    elif query.operation == SPECIFICITY:
        reply["answer"] = subtyping.more_specific(left, rights[0], budget=budget)
    elif query.operation == INTERSECT:
        meet = subtyping.intersect(left, rights[0], budget=budget)
        reply["answer"] = meet is not subtyping.BOTTOM
        if witness is not None:
            reply["keeps_witness"] = subtyping.is_subtype(witness, meet)
    elif query.operation == EXPLAIN:
        explanation = subtyping.explain(left, rights[0], budget=budget)
        reply |= {"answer": explanation.holds, "note": str(explanation)[:200]}
    elif query.operation != CONSTRUCT:
        decide = subtyping.reference_is_subtype if reference else subtyping.is_subtype
        reply["answer"] = decide(left, rights[0], budget=budget)
    return {"seconds": time.perf_counter() - started, "steps": budget.steps} | reply


def _selections(call: Term, signatures: list[Term], changes: list[tuple[bool, int]]) -> dict[str, Any]:
    """What an indexed, cached table selects after each change."""
    table, selected, budgets = subtyping.MethodTable(), [], []
    for adding, number in changes:
        budgets += [Budget(), Budget()]
        with contextlib.nullcontext() if adding else contextlib.suppress(subtyping.NoMethodError):
            table.add(signatures[number], number, budget=budgets[-2]) if adding else table.remove(signatures[number])
        try:
            selected.append(table.lookup(call, budget=budgets[-1]).method.value)
        except (subtyping.AmbiguityError, subtyping.NoMethodError) as error:
            selected.append(AMBIGUOUS if isinstance(error, subtyping.AmbiguityError) else NO_METHOD)
    return {"selected": selected, "steps": sum(budget.steps for budget in budgets)}


def _cell(question: Callable[..., object], *types: Term | None) -> str:
    try:
        return "?" if None in types else "01"[bool(question(*types))]
    except subtyping.Undecided:
        return "?"


def rows(request: dict[str, str], reference: bool) -> Iterator[dict[str, str]]:
    """The protocol's replies to a batch."""
    texts, met = request["types"].split("\n"), int(request["met"])
    types = [parsed(text, request["universe"], request["declarations"]) for text in texts]
    signatures = [term if is_signature(text) else None for text, term in zip(texts, types, strict=True)]
    for number, (left, signature) in enumerate(zip(types, signatures, strict=True)):
        if reference:
            yield {SUBTYPE: "".join([_cell(_by_reference, left, right) for right in types])}
            continue
        row = {SUBTYPE: "".join([_cell(subtyping.is_subtype, left, right) for right in types])}
        row[SPECIFICITY] = "".join([_cell(subtyping.more_specific, signature, other) for other in signatures])
        meets = [_meet(left, right) for right in types[: met if number < met else 0]]
        row[INTERSECT] = "".join([meet for meet, _ in meets]).ljust(len(types), "?")
        row[KEEPS] = "".join([keeps for _, keeps in meets]).ljust(len(types), "?")
        yield row


def _by_reference(left: Term, right: Term) -> bool:
    return subtyping.reference_is_subtype(left, right, budget=Budget(_BATCH_STEPS))


def _meet(left: Term | None, right: Term | None) -> tuple[str, str]:
    if left is None or right is None:
        return "?", "?"
    meet = subtyping.intersect(left, right)
    lower = left if subtyping.is_subtype(left, right) else right if subtyping.is_subtype(right, left) else None
    return "01"[meet is not subtyping.BOTTOM], _cell(subtyping.is_subtype, lower, meet)
