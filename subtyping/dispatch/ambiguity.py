"""What makes a pair of methods ambiguous, a call that shows it, and the signature that settles it.

    f(::Int, ::Any)    f(::Any, ::Int)

Neither beats the other, they share `f(::Int, ::Int)`, and no third method takes those calls and beats one of the two.
Julia's side of an audit only rules out pairs that are plainly fine; every verdict is made here.
"""

import contextlib
from collections.abc import Callable, Collection

from ..errors import InvalidType, LimitReached
from ..explanation.examples import Examples, is_ordinary
from ..intersection.intersector import Intersector
from ..relation.screens import plainly_disjoint
from ..solver import Solver
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.intern import ANY
from ..terms.nodes import Term, Tuple, Union, Var, Where
from ..terms.occurrences import Usage
from ..terms.substitution import Substitution
from .buildable import buildable
from .indexed import MethodIndex
from .methods import Ambiguity, Method
from .ordering import by_structure, winner
from .specificity import beats

# The methods whose signatures are above a type.
Applicable = Callable[[Solver, Term], list[Method]]
Wins = Callable[[Method, Method], bool]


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


def open_pieces(
    engine: Intersector, first: Method, second: Method, applicable: Applicable, wins: Wins | None = None
) -> list[Term]:
    """The calls on which the pair is ambiguous. Each member of a union of them may have a method of its own.

    `wins` takes the place of Julia's specificity.
    """
    wins = wins or (lambda one, other: beats(engine, one.signature, other.signature))
    if wins(first, second) or wins(second, first):
        return []

    def is_settled(calls: Term) -> bool:
        others = [method for method in applicable(engine, calls) if method not in (first, second)]
        return any(wins(other, one) for other in others for one in (first, second))

    overlap = engine.meet(first.signature, second.signature)
    pieces = [] if is_settled(overlap) else shared_pieces(engine, overlap)
    # A lone piece is only narrowed to declared bounds, and Julia reports a pair that is settled just within those.
    return [piece for piece in pieces if len(pieces) == 1 or not is_settled(piece)]


def shared_pieces(engine: Intersector, overlap: Term) -> list[Term]:
    """The members of an overlap that hold some call which a program could make."""
    variables, body = open_binders(intern.BOTTOM if needs_bottom(overlap) else buildable(engine, overlap))
    pieces = [close_binders(variables, member) for member in intern.members(body)]
    return [piece for piece in pieces if not (needs_bottom(piece) or _squeezes_an_argument(engine, piece))]


def _squeezes_an_argument(engine: Intersector, calls: Term) -> bool:
    """Whether an argument's variable lies below another whose bound it cannot meet, as in `S<:String, S<:T<:Real`."""
    variables, body = open_binders(calls)
    links = [(low, high) for high in variables for low in intern.members(high.lower) if type(low) is Var]
    ends = [(low.upper, high.upper) for low, high in links if type(body) is Tuple and low in body.elements]
    return any(engine.meet(*pair) is intern.BOTTOM for pair in ends if not (pair[0].variables or pair[1].variables))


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


def ambiguity_of(
    engine: Intersector, first: Method, second: Method, applicable: Applicable, universe: Universe | None
) -> Ambiguity | None:
    if not open_pieces(engine, first, second, applicable):
        return None
    overlap = buildable(engine, engine.meet(first.signature, second.signature))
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
