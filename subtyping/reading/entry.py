"""The ways in to the reader. It loads the grammar, so they import it only when they are called."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InvalidType, SubtypingError
from ..relation.budget import Budget
from ..syntax.scope import Scope
from ..syntax.universe import Universe, scope_of
from ..terms.intern import ANY
from ..terms.nodes import Term

if TYPE_CHECKING:
    from .reader import Outcome


class ScriptQuery(NamedTuple):
    line: int
    operation: str  # `subtype`, `intersect`, `specificity`, or `method`, whose signature is both sides
    left: Term
    right: Term


def script_queries(text: str, *, universe: Universe | None = None, methods: bool = False) -> list[ScriptQuery]:
    """The queries of a script or a transcript, unanswered. Raises if a statement cannot be read.

    With `methods`, its method signatures instead; then what cannot be read is left out.
    """
    from ..questions.answers import Answer, Questions, plain
    from .program import Program

    class Unanswered(Questions):
        def compare(self, left: Term, relation: str, right: Term) -> Answer:
            asked = ([("subtype", left, right)] if relation != ">:" else []) + (
                [("subtype", right, left)] if relation != "<:" else []
            )
            asked += [query for answer in self.results.values() for query in answer.record["asked"]]
            return plain(True)._replace(record={"asked": asked})

        def more_specific(self, left: Term, right: Term) -> Answer:
            return plain(True)._replace(record={"asked": [("specificity", left, right)]})

        def meet(self, left: Term, right: Term) -> Term:
            self.results[ANY] = plain(True)._replace(record={"asked": [("intersect", left, right)]})
            return ANY

    program = Program(universe := universe or Universe.julia(), Budget())
    program.questions = Unanswered(universe, Budget())
    outcomes = program.run(text)
    if methods:
        found = [definition for listed in program.functions.definitions.values() for definition in listed]
        return sorted(
            [ScriptQuery(each.line, "method", each.signature, each.signature) for each in found],
            key=lambda query: query.line,
        )
    queries = []
    for line, outcome in outcomes:
        if isinstance(outcome, SubtypingError):
            raise outcome
        for record in [outcome.record, *outcome.record.get("parts", [])]:
            asked = record.get("asked", [])
            meets = [query for query in asked if query[0] == "intersect"]
            queries += [ScriptQuery(line, *query) for query in meets or asked]
    return queries


def check_declarations(outcomes: list[tuple[int, Outcome]], declared: int) -> None:
    """Raises for a type or an alias that is ill-formed. Code that only running would explain is no fault here."""
    from .source import Refusal

    errors = [outcome for _, outcome in outcomes if isinstance(outcome, SubtypingError)]
    for error in errors:
        if not declared or not isinstance(error, Refusal) or error.is_declaration:
            raise error


def declare(universe: Universe, text: str) -> None:
    """`Universe.declare`, for any Julia source."""
    from .program import Program

    scope, trial = scope_of(universe), copy.copy(universe)
    trial._scope = Scope(scope.library, scope)
    program = Program(trial, Budget(), origin=universe)
    check_declarations(program.run(text), program.declared)
    if not program.declared:
        raise InvalidType("expected a declaration")
    scope.update(trial._scope.own)
