"""The join: the nearest type above two others that is no new union, as Julia's `typejoin`.

    typejoin(Tuple{Int, Vector{Int}}, Tuple{Float64, Vector{Bool}}) == Tuple{Real, Vector}

Tuples join element by element, and names at their nearest common supertype, with the parameters that differ left open.
"""

import functools

from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.build import Vararg, make_tuple, make_variable
from ..terms.builtins import upcast
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import Data, Head, Term, Tuple, Union, Value, Var, Where
from ..terms.substitution import Inheriting
from .judge import Judge


def join(judge: Judge, *types: Term) -> Term:
    """A result that `<:` does not put above each of the types is widened until it does."""
    found = _of_all(judge, list(types))
    return next(wide for wide in (found, TUPLE_HEAD.wrapper, ANY) if all(judge.holds(term, wide) for term in types))


def _of_all(judge: Judge, types: list[Term]) -> Term:
    return functools.reduce(functools.partial(_of_two, judge), types) if types else BOTTOM


def _of_two(judge: Judge, left: Term, right: Term) -> Term:
    judge.spend()
    if type(left) is Var or type(right) is Var:
        return _of_two(judge, *[side.upper if type(side) is Var else side for side in (left, right)])
    for low, high in (left, right), (right, left):
        if judge.holds(low, high):
            return high
    if left.head and right.head and left.head is not right.head:
        if not (head := _nearest_above(left.head, right.head)).parameters:
            return head.wrapper
    for side, other in (left, right), (right, left):
        if type(side) is Where:
            variables, body = open_binders(side)
            return close_binders(variables, _of_two(judge, body, other))
    for side, other in (left, right), (right, left):
        if type(side) is Union:
            return _of_all(judge, [*side.parts, other])
    if type(left) is Tuple and type(right) is Tuple:
        elements = [_of_two(judge, *pair) for pair in zip(left.elements, right.elements, strict=False)]
        rest = [part for side in (left, right) for part in (*side.elements[len(elements) :], side.tail) if part]
        return make_tuple(elements, Vararg(_of_all(judge, rest)) if rest else None)
    return _common_ancestor(judge, left, right) if type(left) is Data and type(right) is Data else ANY


def _nearest_above(left: Head, right: Head) -> Head:
    return next(head for head in right.ancestors if head in left.ancestors)


def _common_ancestor(judge: Judge, left: Data, right: Data) -> Term:
    head = _nearest_above(left.head, right.head)
    if head is TYPE_HEAD:
        return head.wrapper
    given, variables = Inheriting({}), []
    for own, first, second in zip(head.parameters, upcast(left, head).parts, upcast(right, head).parts, strict=True):
        # A variable of a signature may be wider than the declaration allows, as in `UnitRange{T} where T`.
        lower, upper = given.of(own.lower), given.of(own.upper)
        if not judge.equal(first, second):
            fits = Value not in (type(lower), type(upper)) and all(
                judge.holds(lower, part) and judge.holds(part, upper) for part in (first, second)
            )
            variables.append(first := make_variable(own.name, lower, upper) if fits else make_variable(own.name))
        given.mapping[own] = first
    return close_binders(variables, intern.data(head, tuple(given.mapping[own] for own in head.parameters)))
