"""Julia's `supertype`, `typejoin` and `isconcretetype`."""

import functools

from .errors import InvalidType
from .queries import run_query
from .solver import Solver
from .syntax.universe import Universe, as_type
from .terms import intern
from .terms.binding import close_binders, open_binders
from .terms.build import Vararg, make_tuple, make_variable
from .terms.builtins import KIND_HEADS, upcast
from .terms.intern import ANY, TYPE_HEAD
from .terms.nodes import CONCRETE, Data, Term, Tuple, Union, Var, Where
from .terms.substitution import Inheriting


def is_concrete(term: Term | str, *, universe: Universe | None = None) -> bool:
    """Whether some value can have exactly this type."""
    return bool(as_type(term, universe).flags & CONCRETE)


def supertype(term: Term | str, *, universe: Universe | None = None) -> Term:
    """The declared supertype, with the parameters passed on. That of `Any` is `Any`."""
    variables, body = open_binders(as_type(term, universe))
    if type(body) is not Data and type(body) is not Tuple:
        raise InvalidType(f"{term} is a union, so it has no declared supertype")
    if type(body) is Data and body.head in KIND_HEADS:
        raise InvalidType(f"the supertype of {body} is `Type{{T}}` with a free variable, which is no type by itself")
    above = upcast(body, list(body.head.ancestors)[1]) if type(body) is Data and body is not ANY else ANY
    return close_binders(variables, above)


def typejoin(left: Term | str, right: Term | str, *, universe: Universe | None = None) -> Term:
    """The nearest type above both that is no new union."""
    return run_query(Solver, join, as_type(left, universe), "joined with", as_type(right, universe), None)


def join(solver: Solver, left: Term, right: Term) -> Term:
    solver.spend()
    if type(left) is Var or type(right) is Var:
        return join(solver, *[side.upper if type(side) is Var else side for side in (left, right)])
    for low, high in (left, right), (right, left):
        if solver.holds(low, high):
            return high
    for side, other in (left, right), (right, left):
        if type(side) is Where:
            variables, body = open_binders(side)
            return close_binders(variables, join(solver, body, other))
    for side, other in (left, right), (right, left):
        if type(side) is Union:
            return functools.reduce(functools.partial(join, solver), [*side.parts, other])
    if type(left) is Tuple and type(right) is Tuple:
        elements = [join(solver, *pair) for pair in zip(left.elements, right.elements, strict=False)]
        rest = [part for side in (left, right) for part in (*side.elements[len(elements) :], side.tail) if part]
        return make_tuple(elements, Vararg(functools.reduce(functools.partial(join, solver), rest)) if rest else None)
    return _common_ancestor(solver, left, right) if type(left) is Data and type(right) is Data else ANY


def _common_ancestor(solver: Solver, left: Data, right: Data) -> Term:
    """Parameters that differ are left open."""
    head = next(head for head in right.head.ancestors if head in left.head.ancestors)
    if head is TYPE_HEAD:
        return head.wrapper
    given, variables = Inheriting({}), []
    for own, first, second in zip(head.parameters, upcast(left, head).parts, upcast(right, head).parts, strict=True):
        if not solver.equal(first, second):
            variables.append(first := make_variable(own.name, given.of(own.lower), given.of(own.upper)))
        given.mapping[own] = first
    return close_binders(variables, intern.data(head, tuple(given.mapping[own] for own in head.parameters)))
