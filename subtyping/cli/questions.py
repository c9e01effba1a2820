"""Answers one question about two types, for people and as JSON."""

import re
from typing import Any, Final, NamedTuple

from ..explanation.explain import explain
from ..intersection.closed import intersect, is_exact_intersection
from ..queries import is_subtype
from ..relation.budget import Budget
from ..syntax.lexer import Token, tokenize
from ..syntax.pasted import without_decoration
from ..syntax.source import ParseError
from ..syntax.universe import Universe
from ..terms.nodes import Term
from .terminal import show_progress

RELATIONS: Final = ("<:", ">:", "==", "!=", "≠")
_OPEN_BINDER: Final = re.compile(r"\bwhere\s+\w+\s*\Z")


class Answer(NamedTuple):
    text: str  # what Julia would print
    holds: bool  # for an intersection: whether it is not empty
    details: list[str]
    record: dict[str, Any]


def compare(left: Term, relation: str, right: Term, universe: Universe, budget: Budget) -> Answer:
    pairs = [(left, right), (right, left)]
    pairs = pairs[:1] if relation == "<:" else pairs[1:] if relation == ">:" else pairs
    failing = next((pair for pair in pairs if not is_subtype(*pair, budget=budget)), None)
    found = explain(*(failing or pairs[0]), universe=universe, budget=budget)
    holds = found.holds != (relation in ("!=", "≠"))
    details = (
        found.details() if len(pairs) == 1 else [line.strip() for line in str(found).splitlines()] if failing else []
    )
    record = {"left": str(left), "relation": relation, "right": str(right), "answer": holds}
    record["values"] = {name: value and str(value) for name, value in found.values.items()} if len(pairs) == 1 else {}
    record |= {"path": found.path, "rule": found.rule, "reason": found.reason, "suggestion": found.suggestion}
    record["counterexample"] = found.counterexample and str(found.counterexample)
    return Answer("true" if holds else "false", holds, details, record)


def meet(left: Term, right: Term, budget: Budget) -> Answer:
    result = intersect(left, right, budget=budget)
    text, exact = str(result), is_exact_intersection(left, right, budget=budget)
    note = "exact" if exact else "not exact: it holds all that is in both, and may hold more"
    record = {"left": str(left), "right": str(right), "intersection": text, "exact": exact}
    return Answer(text, text != "Union{}", [note], record)


def split_question(text: str, universe: Universe) -> tuple[Term, str, Term]:
    """Reads `A <: B`. A `<:` may also be a bound, so each is tried, those between spaces first."""
    text = without_decoration(text)
    signs, depth = [], 0
    for token in tokenize(text):
        depth += (token.kind in ("(", "{", "[")) - (token.kind in (")", "}", "]"))
        if depth <= 0 and token.text in RELATIONS:
            signs.append(token)

    def is_cramped(sign: Token) -> bool:
        return not (text[sign.start - 1 : sign.start].isspace() and text[sign.stop : sign.stop + 1].isspace())

    errors = []
    for sign in sorted(signs, key=is_cramped):
        # Blanks in place of the left side keep the lines and columns of an error true.
        blanks = "".join(character if character == "\n" else " " for character in text[: sign.stop])
        try:
            left, right = universe.parse(text[: sign.start]), universe.parse(blanks + text[sign.stop :])
        except ParseError as error:
            errors.append(error.within(text))
            continue
        if sign.text in ("<:", ">:") and _OPEN_BINDER.search(text, 0, sign.start):
            show_progress(f"note: Julia would take this `{sign.text}` for a bound; here it is read as the question")
        return left, sign.text, right
    if not errors:
        universe.parse(text)
    raise (
        errors[0]
        if errors
        else ParseError("expected a question such as `A <: B`, `A >: B` or `A == B`", text, len(text))
    )
