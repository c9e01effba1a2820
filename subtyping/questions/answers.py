"""Answers one question about types, for people and as JSON."""

from typing import Any, Final, NamedTuple

from ..dispatch.specificity import more_specific
from ..errors import InvalidType
from ..explanation.explain import explain
from ..intersection.intersector import intersect, is_exact_intersection
from ..julia.asking import Question
from ..queries import is_subtype
from ..relation.budget import Budget
from ..syntax.universe import Universe
from ..terms.binding import subterms
from ..terms.nodes import IRREGULAR, Term, Tuple, Where
from .departures import departure, specificity_departure

RELATIONS: Final = ("<:", ">:", "==", "!=", "≠")
_IDENTITIES: Final = {"===": "==", "≡": "==", "!==": "!=", "≢": "!="}


class Answer(NamedTuple):
    text: str  # what Julia would print
    holds: bool  # for an intersection: whether it is not empty; for a call: whether it selects a method
    details: list[str]
    record: dict[str, Any]
    question: "Question | None" = None  # to put to Julia


def _word(holds: bool) -> str:
    return "true" if holds else "false"


def plain(holds: bool) -> Answer:
    """A constant, which is no question."""
    return Answer(_word(holds), holds, [], {}, holds)


def about(function: str, term: Term, holds: bool) -> Answer:
    return Answer(_word(holds), holds, [], {"answer": holds}, (function, term))


def negated(answer: Answer) -> Answer:
    record = answer.record | {"answer": not answer.holds, "negated": not answer.record.get("negated")}
    return Answer(_word(not answer.holds), not answer.holds, answer.details, record, ("not", answer.question))


def combined(sign: str, parts: list[Answer]) -> Answer:
    last = parts[-1]
    holds = (parts[0].holds == last.holds) == (sign == "==") if sign in ("==", "!=") else last.holds
    record = {"answer": holds, "parts": [part.record for part in parts if part.record]}
    if departures := [part.record["departure"] for part in parts if "departure" in part.record]:
        record["departure"] = departures[0]
    question = ({"&&": "all", "||": "any"}.get(sign, "equal"), *[part.question for part in parts])
    return Answer(_word(holds), holds, last.details, record, ("not", question) if sign == "!=" else question)


def _ties_places(binder: Where) -> bool:
    """Whether its variable stands in several parts of the body, or in another variable's bound."""
    body, depth = binder.body, 0
    while type(body) is Where:
        if (body.lower.loose | body.upper.loose) >> depth & 1:
            return True
        body, depth = body.body, depth + 1
    return sum(part.loose >> depth & 1 for part in body.parts) + (type(body) is Tuple and bool(body.tail)) > 1


class Questions:
    def __init__(self, universe: Universe, budget: Budget | None) -> None:
        self.universe, self.budget = universe, budget
        # The types that the statement in hand has worked out, each with the answer to give if it stands alone.
        self.results: dict[Term, Answer] = {}
        # Whether the statement in hand rests on an intersection of which Julia may give a wider or a narrower one.
        self.is_approximate = False

    def _spelled(self, term: Term) -> Question:
        """Julia is to work an intersection out for itself."""
        return (term in self.results and self.results[term].question) or term

    def compare(self, left: Term, relation: str, right: Term) -> Answer:
        sides = self._spelled(left), self._spelled(right)
        question: Question = ("identical" if relation in _IDENTITIES else "equal", *sides)
        if relation in ("<:", ">:"):
            question = ("below", *(sides if relation == "<:" else reversed(sides)))
        elif _IDENTITIES.get(relation, relation) != "==":
            question = ("not", question)
        pairs = [(left, right), (right, left)]
        pairs = pairs[:1] if relation == "<:" else pairs[1:] if relation == ">:" else pairs
        failing = next((pair for pair in pairs if not is_subtype(*pair, budget=self.budget)), None)
        if relation in _IDENTITIES and not failing and (left.flags | right.flags) & IRREGULAR:
            raise InvalidType("whether two equal types are `===` depends on how Julia stores them; use `==`")
        relation = _IDENTITIES.get(relation, relation)
        found = explain(*(failing or pairs[0]), universe=self.universe, budget=self.budget)
        assert found.holds == (failing is None), "the native path and the explanation differ"
        holds = found.holds != (relation in ("!=", "≠"))
        whole = [line.strip() for line in str(found).splitlines()] if failing else []
        record = {"left": str(left), "relation": relation, "right": str(right), "answer": holds}
        record["values"] = {name: value and str(value) for name, value in found.values.items() if len(pairs) == 1}
        record |= {"path": found.path, "rule": found.rule, "reason": found.reason, "suggestion": found.suggestion}
        record["counterexample"] = found.counterexample and str(found.counterexample)
        if self.is_approximate:
            record["departure"] = "approximate-intersection"
        for pair in [failing] if failing else pairs:
            if name := departure(*pair, not failing):
                record["departure"] = name
        return Answer(_word(holds), holds, found.details() if len(pairs) == 1 else whole, record, question)

    def meet(self, left: Term, right: Term) -> Term:
        result = intersect(left, right, budget=self.budget)
        text, exact = str(result), is_exact_intersection(left, right, budget=self.budget)
        binders = [node for side in (left, right) for node in subterms(side) if type(node) is Where]
        if not exact or (result not in (left, right) and any(_ties_places(binder) for binder in binders)):
            self.is_approximate = True
        note = "exact" if exact else "not exact: it holds all that is in both, and may hold more"
        record = {"left": str(left), "right": str(right), "intersection": text, "exact": exact}
        question = ("typeintersect", self._spelled(left), self._spelled(right))
        self.results[result] = Answer(text, text != "Union{}", [note], record, question)
        return result

    def computed(self, result: Term) -> Term:
        self.results[result] = Answer(str(result), True, [], {"type": str(result)})
        return result

    def more_specific(self, left: Term, right: Term) -> Answer:
        holds = more_specific(left, right, budget=self.budget)
        record = {"left": str(left), "relation": "morespecific", "right": str(right), "answer": holds}
        if name := specificity_departure(left, right):
            record["departure"] = name
        return Answer(_word(holds), holds, [], record, ("morespecific", left, right))
