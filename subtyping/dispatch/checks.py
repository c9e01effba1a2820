"""What can go wrong in a set of methods: ambiguous pairs, and static parameters left undefined."""

import contextlib
from collections.abc import Callable, Collection, Sequence

from ..errors import InvalidType, LimitReached
from ..explanation.examples import Examples, is_ordinary
from ..intersection.closed import Intersector
from ..relation.screens import plainly_disjoint
from ..solver import Solver
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.intern import ANY
from ..terms.nodes import Data, Term, Tuple, Union, Var, Where
from ..terms.occurrences import Usage
from ..terms.substitution import Substitution
from .buildable import buildable
from .indexed import MethodIndex
from .methods import Ambiguity, Method
from .ordering import by_structure, winner
from .specificity import beats

# The methods whose signatures are above a type.
Applicable = Callable[[Solver, Term], list[Method]]


def overlapping_pairs(methods: MethodIndex, involving: Collection[Method] | None) -> list[tuple[Method, Method]]:
    """The pairs that may share a call, or those with one in `involving`. Their order is not that of definition."""
    chosen = [method for method in (methods if involving is None else involving) if method in methods]
    pairs = {
        frozenset([method, other])
        for method in chosen
        for other in methods.overlapping(method.signature)
        if other is not method and not plainly_disjoint(method.signature, other.signature)
    }
    ordered = by_structure({method for pair in pairs for method in pair})
    places = {method: place for place, method in enumerate(ordered)}
    numbered = sorted([sorted(map(places.__getitem__, pair), reverse=True) for pair in pairs])
    return [(ordered[earlier], ordered[later]) for later, earlier in numbered]


def ambiguous_overlap(engine: Intersector, first: Method, second: Method, applicable: Applicable) -> Term | None:
    """The calls that both methods accept, if the pair is ambiguous."""
    pair = first.signature, second.signature
    if beats(engine, *pair) or beats(engine, *pair[::-1]):
        return None
    overlap = engine.meet(*pair)
    is_idle = needs_bottom(buildable(engine, overlap)) or is_covered(engine, overlap, first, second, applicable)
    return None if is_idle else overlap


def is_covered(engine: Intersector, calls: Term, first: Method, second: Method, applicable: Applicable) -> bool:
    """Whether a third method takes all of these calls, and beats one of the two."""
    others = [method for method in applicable(engine, calls) if method not in (first, second)]
    return any(beats(engine, other.signature, one.signature) for other in others for one in (first, second))


def needs_bottom(term: Term, done: dict[Term, bool] | None = None) -> bool:
    """Whether every type in `term` has `Union{}` as a parameter, which no real call does."""
    done = {} if done is None else done
    if term not in done:
        if type(term) is Where:
            done[term] = needs_bottom(open_binders(term)[1], done)
        elif type(term) is Var:
            done[term] = needs_bottom(term.upper, done)
        else:
            parts = [needs_bottom(part, done) for part in (term.elements if type(term) is Tuple else term.parts)]
            done[term] = all(parts) if type(term) is Union else any(parts)
    return done[term]


def describe_ambiguity(
    engine: Intersector, first: Method, second: Method, overlap: Term, applicable: Applicable, universe: Universe | None
) -> Ambiguity:
    overlap = buildable(engine, overlap)
    example = ambiguous_call(first, second, overlap, applicable, universe)
    abstract = (calls for calls in intern.members(overlap) if _is_tied(engine, calls, first, second, applicable))
    return Ambiguity(first, second, example or next(abstract, None), fixing_signature(engine, [first, second]))


def _is_tied(solver: Solver, call: Term, first: Method, second: Method, applicable: Applicable) -> bool:
    methods = applicable(solver, call)
    return first in methods and second in methods and winner(solver, methods) is None


def ambiguous_call(
    first: Method,
    second: Method,
    overlap: Term,
    applicable: Applicable,
    universe: Universe | None,
    besides: Collection[Term] = (),
) -> Term | None:
    """A call that can exist, of ordinary types, in which both methods apply and no method wins."""
    examples = Examples([overlap, first.signature, second.signature], universe)

    def is_unresolved(calls: Term) -> bool:
        methods = applicable(examples.engine, calls)
        return first not in methods or second not in methods or winner(examples.engine, methods) is None

    def is_wanted(call: Term) -> bool:
        is_new = call not in besides and is_ordinary(call) and not needs_bottom(call)
        return is_new and _is_tied(examples.engine, call, first, second, applicable)

    example = examples.find(overlap, is_unresolved, is_wanted)
    if example is None:
        # Where a variable has to hold both an argument and a parameter, its widest value leaves the most room.
        examples = Examples([overlap, first.signature, second.signature], universe)
        with contextlib.suppress(InvalidType, LimitReached):
            widest = examples.engine.meet(_widest(first.signature), _widest(second.signature))
            example = examples.find(widest, is_unresolved, is_wanted)
    return example


def _widest(signature: Term) -> Term:
    """With each variable that is both an argument and a parameter at its upper bound."""
    variables, body = open_binders(signature)
    tied = {v: v.upper for v in variables if v.usage == Usage.INVARIANT and v in body.parts and not v.upper.variables}
    return close_binders(variables, Substitution(tied).of(body))


def fixing_signature(engine: Intersector, methods: list[Method]) -> Term | None:
    """The overlap of the methods, if a method with that signature would beat them all."""
    overlap: Term = ANY
    for method in methods:
        overlap = engine.meet(overlap, method.signature)
    return overlap if all(beats(engine, overlap, method.signature) for method in methods) else None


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
