"""Names the answers on which Julia may differ from us. docs/semantics.md has the evidence for each name.

Most are found by asking again with a rule bent as Julia bends it (`slips`). The rest depend on the order in which Julia
meets unions, and are told by their shape.
"""

import contextlib
import itertools
from collections.abc import Iterable
from typing import Final

from ..dispatch.indexed import with_engine
from ..dispatch.specificity import beats_as_spelled, more_specific
from ..dispatch.table import static_parameters
from ..errors import SubtypingError
from ..queries import is_subtype
from ..relation.loopholes import parameters
from ..relation.screens import clashes
from ..solver import Solver, current_solver
from ..terms import intern
from ..terms.binding import open_binders, subterms, with_parts
from ..terms.intern import BOTTOM
from ..terms.nodes import CONCRETE, IRREGULAR, SPLITS, Bound, Term, Tuple, Union, Value, Var, Where
from ..terms.occurrences import Usage
from ..terms.storing import as_stored
from .slips import SLIPS

# The reference is exponential. A question that takes it longer than this is judged by its shape alone.
_STEPS: Final = 3_000


def departure(left: Term, right: Term, holds: bool) -> str | None:
    """For `left <: right`, to which our answer is `holds`."""
    if left is right or not (left.flags | right.flags) & IRREGULAR or clashes(left, right, 0):
        return None
    stored = as_stored(left), as_stored(right)
    if stored != (left, right) and is_subtype(*stored) != holds:
        return "inlined-bound"
    return _by_shape(*stored, holds) or _by_a_bent_rule(*stored, holds)


def _by_a_bent_rule(left: Term, right: Term, holds: bool) -> str | None:
    for engine, name in SLIPS[holds].items():
        with contextlib.suppress(SubtypingError, RecursionError):
            if engine(_STEPS).holds(left, right) != holds:
                return name
    return None


def _by_shape(left: Term, right: Term, holds: bool) -> str | None:
    ours, theirs = subterms(left), subterms(right)
    if _is_cover(left, right):
        return "tuple-cover"
    if any(type(member) is Where and type(member.core) is Union for member in _members(ours + theirs)):
        return "where-in-union"
    return _where_we_say_yes(ours, theirs) if holds else _where_we_say_no(ours, theirs)


def _members(nodes: list[Term]) -> list[Term]:
    return [member for node in nodes if type(node) is Union for member in node.parts]


def _is_cover(left: Term, right: Term) -> bool:
    """Several unions in a tuple, against tuples of which none takes all, and one has the very union before another."""
    body = open_binders(left)[1]
    rows = [member for member in intern.members(right) if type(member) is Tuple]
    unions = [place for place, part in enumerate(body.parts) if part.flags & SPLITS] if type(body) is Tuple else []
    if len(unions) < 2 or len(rows) < 2 or any(is_subtype(left, row) for row in rows):
        return False
    return any(
        row.elements[place : place + 1] == body.parts[place : place + 1] for row in rows for place in unions[:-1]
    )


def _where_we_say_yes(ours: list[Term], theirs: list[Term]) -> str | None:
    tuple_bounds = [node for node in theirs if type(node) is Where and node.upper.loose and type(node.upper) is Tuple]
    hidden = [inner for part in parameters(ours) for inner in subterms(part)]
    if any(binder.usage == Usage.INVARIANT for binder in tuple_bounds):
        if any(type(node) is Union and sum(type(member) is Tuple for member in node.parts) > 1 for node in hidden):
            return "missed-value"
    if any(type(node) is Tuple and node.flags & SPLITS for node in ours):
        if any(type(binder.core) is Union and Bound in map(type, binder.core.parts) for binder in tuple_bounds):
            return "union-under-bound"
    return None


def _where_we_say_no(ours: list[Term], theirs: list[Term]) -> str | None:
    tails = [node.tail for node in theirs if type(node) is Tuple and type(node.tail) is Union and node.tail.loose]
    for tail, left in itertools.product(tails, [node for node in ours if type(node) is Tuple]):
        if any(element.flags & SPLITS and len(list(run)) > 2 for element, run in itertools.groupby(left.elements)):
            return "equal-elements"
        if left.tail and sum(type(member) is Bound for member in tail.parts) > 1:
            return "vararg-as-one"
    return None


class _Departing(Solver):
    """Gives the other answer wherever Julia may, and keeps the name of the first such departure."""

    name: str | None = None

    def holds(self, left: Term, right: Term) -> bool:
        ours = current_solver().holds(left, right)
        name = None if Value in (type(left), type(right)) else departure(left, right, ours)
        self.name = self.name or name
        return ours != bool(name)

    def equal(self, left: Term, right: Term) -> bool:
        return self.holds(left, right) and self.holds(right, left)


def specificity_departure(left: Term, right: Term) -> str | None:
    """Specificity rests on `<:`, so it is worked out again with each answer that Julia may give instead."""
    if not (left.flags | right.flags) & IRREGULAR:
        return None
    engine = _Departing()
    is_turned = beats_as_spelled(engine, as_stored(left), as_stored(right)) != more_specific(left, right)
    return (engine.name or "inlined-bound") if is_turned else None


def call_departure(call: Term, signatures: Iterable[Term]) -> str | None:
    """For the choice among these methods."""
    fits = {signature: is_subtype(call, signature) for signature in signatures}
    applicable = [signature for signature, holds in fits.items() if holds]
    names = itertools.chain(
        (departure(call, signature, holds) for signature, holds in fits.items()),
        itertools.starmap(specificity_departure, itertools.combinations(applicable, 2)),
    )
    is_respelled = any(_has_twin(call, signature) for signature in applicable)
    return next(filter(None, names), "respelled" if is_respelled else None)


def _has_twin(call: Term, signature: Term) -> bool:
    """Whether a concrete argument fits only as `Union{Int, T} where T` equals `Any`. Julia's table goes by hashes."""
    pairs = zip(intern.core(call).parts, intern.core(signature).parts, strict=False)
    twins = [pair for pair in pairs if pair[0] is not pair[1] and pair[0].flags & pair[1].flags & CONCRETE]
    inner = [part for pair in twins for side in pair for part in parameters(parameters(subterms(side)))]
    return any(Bound in map(type, _members(subterms(part))) for part in inner)


def static_departure(call: Term, signature: Term) -> str | None:
    """For the values that a call, which the signature takes, gives to its variables."""
    variables, values = open_binders(signature)[0], _values(call, signature)
    if not variables:
        return None
    stored = as_stored(call), as_stored(signature)
    if stored != (call, signature) and _values(*stored) != values:
        return "inlined-bound"
    defined = {variable: value for variable, value in zip(variables, values or (), strict=True) if value}
    is_open = _is_left_to_a_bound(signature, defined) or _depends_on_a_member(call, signature)
    return "static-parameter" if is_open else departure(call, signature, True)


def _is_left_to_a_bound(signature: Term, defined: dict[Var, Term]) -> bool:
    """Whether a value of ours is only the least that some bound allows, where Julia may leave it undefined."""
    inner = [node for part in parameters(subterms(signature)) for node in subterms(part) if type(node) is Where]
    if defined and any(binder.lower.loose or binder.upper.loose for binder in inner):
        return True
    floors = [
        value for variable, value in defined.items() if variable.lower is not BOTTOM and not intern.is_leaf(value)
    ]
    is_optional = Bound in map(type, _members(subterms(signature)))
    return any(variable.lower.variables for variable in defined) or bool(floors and is_optional)


def _depends_on_a_member(call: Term, signature: Term) -> bool:
    """Whether two members of a union would each take the call, with different values."""
    nodes = subterms(signature)
    for union in [node for node in nodes if type(node) is Union and node.loose]:
        # Both here and in Julia, a bare variable is tried last.
        is_parameter = union in parameters(nodes)
        members = [member for member in union.parts if (member.loose if is_parameter else type(member) is not Bound)]
        if len({_values(call, _replaced(signature, union, member, {})) for member in members} - {None}) > 1:
            return True
    return False


def _values(call: Term, signature: Term) -> tuple[Term | None, ...] | None:
    """None if the signature does not take the call."""
    if not is_subtype(call, signature):
        return None
    values = with_engine(lambda solver: static_parameters(solver, call, signature), call, signature)
    return tuple([value and as_stored(value, is_parameter=True) for value in values])


def _replaced(term: Term, old: Term, new: Term, done: dict[Term, Term]) -> Term:
    if term is old or term.size <= old.size:
        return new if term is old else term
    if term not in done:
        done[term] = with_parts(term, [_replaced(part, old, new, done) for part in term.parts])
    return done[term]
