"""Finds the static parameters that a call of a method can leave undefined."""

import contextlib
from collections.abc import Callable, Sequence

from ..errors import InvalidType
from ..explanation.examples import Examples
from ..solver import Solver
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.intern import ANY
from ..terms.nodes import Data, Term, Tuple, Union, Var, Where
from ..terms.substitution import Pruning
from .ambiguity import Applicable
from .methods import Method
from .specificity import beats


def undefined_parameters(
    solver: Solver, method: Method, applicable: Applicable, names: Sequence[str] = ()
) -> list[str]:
    """The variables of a method that some call matches without giving them a value."""
    variables, body = open_binders(method.signature)
    if type(body) is Tuple and body.tail is not None and body.length is None:
        # Another method may take every call in which the Vararg is empty.
        rivals = applicable(solver, close_binders(variables, intern.tuple_(body.elements)))
        if any(beats(solver, rival.signature, method.signature) for rival in rivals):
            body = intern.tuple_((*body.elements, body.tail))
    defined: list[Var] = []
    for variable in reversed(variables):
        # A variable also gets a value through the upper bound of an inner one that has a value.
        if any(_defines(term, variable, True, {}) for term in (body, *[inner.upper for inner in defined])):
            defined.append(variable)
    spelled = dict(zip(variables, names, strict=False)) if len(names) == len(variables) else {}
    return [spelled.get(variable, variable.name) for variable in variables if variable not in defined]


def call_without(
    method: Method, place: int | None, is_wanted: Callable[[Term], bool], universe: Universe | None
) -> Term | None:
    """A call of the method in which nothing stands for the variable at this place, as `f(nothing)` for `Union{Nothing,
    T}`.
    """
    variables, body = open_binders(method.signature)
    regions = [method.signature]
    with contextlib.suppress(InvalidType):
        if place is not None:
            others = [variable for variable in variables if variable is not variables[place]]
            if not any(variables[place] in other.variables for other in others):
                regions.insert(0, close_binders(others, Pruning({variables[place]: intern.BOTTOM}).of(body)))
    found = (
        Examples([region], universe).find(region, bool, is_wanted) for region in regions if region is not intern.BOTTOM
    )
    return next(filter(None, found), None)


def _defines(term: Term, variable: Var, covariant: bool, done: dict[tuple[Term, bool], bool]) -> bool:
    """Whether every type that matches `term` gives the variable a value."""
    if term is variable or variable not in term.variables or type(term) is Var:
        return term is variable
    if (term, covariant) not in done:
        if type(term) is Union:
            members = [_defines(member, variable, covariant, done) for member in term.parts]
            # `Vector{Union{T,Nothing}}` matches `Vector{Nothing}` with T left open.
            found = all(members)
        elif type(term) is Where:
            inner, body = open_binders(term)
            bounds = [other.upper for other in inner if covariant and _defines(body, other, True, {})]
            found = any([_defines(part, variable, covariant, done) for part in (body, *bounds)])
        elif type(term) is Tuple:
            # A Vararg may be empty, unless it has to equal another.
            parts = [*term.elements, term.length or ANY, ANY if covariant or term.length else term.tail or ANY]
            found = any([_defines(part, variable, covariant, done) for part in parts])
        else:
            found = type(term) is Data and any([_defines(part, variable, False, done) for part in term.parts])
        done[term, covariant] = found
    return done[term, covariant]
