"""Runs one query on our own engines, in this process."""

import sys
import time
from collections.abc import Callable
from typing import Any

import subtyping
from subtyping import Budget, Term

from ..queries import templates
from ..queries.families import CONSTRUCT, DISPATCH, EXPLAIN, INTERSECT, Query, universe_of


def run(query: Query, reference: bool = False, on_built: Callable[[float], None] = lambda _: None) -> dict[str, Any]:
    """The protocol's reply. Caches start empty, so that the count of steps is the same every time."""
    subtyping.clear_caches()
    started = time.perf_counter()
    parse = universe_of(query.universe, query.declarations).parse
    texts = map(str, templates.parse(query.right).parts) if query.operation == DISPATCH else [query.right]
    left, rights = parse(query.left), [parse(text) for text in texts]
    witness = parse(query.witness) if query.witness else None
    on_built(time.perf_counter() - started)
    subtyping.clear_caches()
    # The reference is there to be timed out, so only the clock limits it.
    budget = Budget(sys.maxsize) if reference else Budget()
    started = time.perf_counter()
    reply: dict[str, Any] = {"answer": True}
    if query.operation == DISPATCH:
        note = _dispatch_fault(left, rights)
        return {"answer": not note, "note": note, "seconds": time.perf_counter() - started}
    if query.operation == INTERSECT:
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
    return reply | {"seconds": time.perf_counter() - started, "steps": budget.steps}


def _dispatch_fault(call: Term, signatures: list[Term]) -> str:
    """How an indexed, cached table differs from a plain scan while methods come and go. Empty if it does not."""
    table = subtyping.MethodTable()
    present: list[Term] = []
    applies = {signature: subtyping.is_subtype(call, signature) for signature in signatures}
    for adding, signature in [(True, s) for s in signatures] + [(False, s) for s in signatures[::2]]:
        others = [other for other in present if not subtyping.is_equivalent(other, signature)]
        if adding:
            table.add(signature, None)
        elif others != present:
            table.remove(signature)
        present = others + [signature] * adding
        applicable = [other for other in present if applies[other]]
        winners = [
            one for one in applicable if all(one is two or subtyping.more_specific(one, two) for two in applicable)
        ]
        expected: object = winners[0] if winners else "ambiguous" if applicable else "no method"
        try:
            selected: object = table.lookup(call).method.signature
        except subtyping.AmbiguityError:
            selected = "ambiguous"
        except subtyping.NoMethodError:
            selected = "no method"
        if selected != expected and selected not in winners:
            change = "adding" if adding else "removing"
            return f"after {change} {signature}: the table gives {selected}, and a scan {expected}"
    return ""
