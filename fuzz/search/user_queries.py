"""Reduces a query that somebody brings, from a trace or from a file."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

import subtyping

from ..errors import UsageError
from ..queries.families import INTERSECT, Family, with_building_blocks
from ..queries.from_terms import Templates
from ..queries.templates import Node, rewrite
from ..results.findings import Finding
from ..targets.target import SOLVER, TIMEOUT, Target
from .oracles import Symptom
from .reducing import Reducer, breadth

# Work that doubles with each element shows by this size, even if it starts at a nanosecond.
MAX_SIZE: Final = 32


def reduced(target: Target, queries: Sequence[Family], timeout: float, seconds: float, is_slow: bool) -> Finding | None:
    """A finding from the first of these queries on which the target fails. `is_slow` if that is known to be a hang."""
    deadline = time.monotonic() + seconds
    queries = [with_building_blocks(query) for query in queries]
    reducer = Reducer(target, timeout, max(MAX_SIZE, *map(breadth, queries)))

    def as_given() -> Symptom | None:
        return next(filter(None, (reducer.examine(query)[0] for query in queries)), None)

    given = None if is_slow else as_given()
    if not (given or is_slow):
        return None
    with contextlib.nullcontext() if target.spec == SOLVER else Target(SOLVER) as solver:
        # Sizes climb for milliseconds, while each step that keeps a plain query slow costs a timeout and a restart.
        if sized := (not given or given.kind == TIMEOUT) and reducer.growing(queries, deadline):
            small, minimal = reducer.smallest(sized, deadline)
            for symptom in small, sized:
                if real := reducer.confirmed(symptom):
                    return reducer.finding(real, minimal and symptom is small, 0, solver)
        if given := given or as_given():
            small, minimal = reducer.smallest(given, deadline)
            real = reducer.confirmed(small) if small.family.is_sized else small
            return reducer.finding(real or given, minimal and bool(real), 0, solver)
    return None


def spellings(query: Family) -> list[Family]:
    """The query, and the same with its unions in reverse: the order of variables in one can decide Julia's time."""

    def reverse(tree: Node) -> Node:
        return rewrite(
            tree, lambda part: Node(part.head, part.parts[::-1]) if part.head == "Union" and part.parts else part
        )

    return list(dict.fromkeys([query, replace(query, left=reverse(query.left), right=reverse(query.right))]))


def script_queries(text: str, target: Target) -> Iterator[tuple[int, list[Family]]]:
    """For each query of a script: its line, and the ways to put it to the target."""
    found = subtyping.script_queries(text)
    types = list(dict.fromkeys(side for query in found for side in (query.left, query.right)))
    for query in [query for query in found if query.operation in target.operations]:
        witnesses = _witnesses(query.left, query.right, types) if query.operation == INTERSECT else []
        try:
            templates = Templates([query.left, query.right, *witnesses])
            family = Family(
                query.operation, templates.of(query.left), templates.of(query.right), templates.declarations, "julia"
            )
            variants = [replace(family, witness=templates.of(witness)) for witness in witnesses] or [family]
        except UsageError as error:
            raise UsageError(f"line {query.line}: {error}") from None
        yield query.line, [spelled for variant in variants for spelled in spellings(variant)]


def _witnesses(left: subtyping.Term, right: subtyping.Term, mentioned: list[subtyping.Term]) -> list[subtyping.Term]:
    """Types that the intersection must keep: those that the script mentions, and one of our own."""
    found = []
    with contextlib.suppress(subtyping.Undecided):
        example = subtyping.explain(subtyping.intersect(left, right), subtyping.BOTTOM).counterexample
        for term in [*mentioned, example] if example else mentioned:
            found += [term] if subtyping.is_subtype(term, left) and subtyping.is_subtype(term, right) else []
    return found
