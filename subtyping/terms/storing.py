"""A type as Julia stores it, which is not always as it was written.

As Julia builds a parameter, it replaces a variable that says no more than its bound by that bound:

    Tuple{Tuple{T, Int} where T}    is stored as    Tuple{Tuple{Any, Int}}

The two are equal, and we keep the first. But specificity and static parameters go by the way a type is written,
and so at times does Julia's `<:`. And the two are not always equal: `Box{>:T} where T>:Int` becomes `Box{>:Any}`.
"""

from typing import Final

from ..caches import memo_table
from ..errors import InvalidType
from . import intern
from .binding import close_binders, open_binders, rename, subterms
from .build import Vararg, make_tuple, make_union, make_variable
from .intern import TYPE_HEAD
from .nodes import CONCRETE, IRREGULAR, Data, Services, Term, Tuple, Union, Var, Where
from .occurrences import Usage
from .substitution import Substitution

_stored: Final[dict[tuple[Term, bool], Term]] = memo_table()


def as_stored(term: Term, is_parameter: bool = False) -> Term:
    if not term.flags & IRREGULAR or type(term) is Var:
        return term
    key = term, is_parameter
    if key not in _stored:
        _stored[key] = _rebuilt(term, is_parameter) if _may_change(term, is_parameter) else term
    return _stored[key]


def _as_argument(term: Term) -> Term:
    """One that equals a bare name, as `Box{<:T} where T` does, is stored as that name."""
    head = intern.members(intern.core(term))[0].head if type(term) is Where and not term.variables else None
    if head and Services.is_subtype(head.wrapper, term) and Services.is_subtype(term, head.wrapper):
        return head.wrapper
    return as_stored(term, True)


def _may_change(term: Term, is_parameter: bool) -> bool:
    outermost = term.core if type(term) is Where and not is_parameter else term
    bounds = [bound for variable in open_binders(term)[0] for bound in variable.parts] if outermost is not term else []
    nodes = [node for part in (outermost, *bounds) for node in subterms(part, lambda n: bool(n.flags & IRREGULAR))]
    binders = [node for node in nodes if type(node) is Where]
    return any(
        node.usage != Usage.INVARIANT or node.lower is node.upper or type(node.core) is Union for node in binders
    )


def _rebuilt(term: Term, is_parameter: bool) -> Term:
    if type(term) is Union:
        return make_union([as_stored(member, is_parameter) for member in term.parts])
    if type(term) is Tuple:
        rest = Vararg(as_stored(term.tail, True), term.length) if term.tail else None
        return make_tuple(list(map(_as_argument, term.elements)), rest)
    if type(term) is Data:
        return intern.data(term.head, tuple(map(as_stored if term.head is TYPE_HEAD else _as_argument, term.parts)))
    variables, body = open_binders(term)
    renewed: dict[Var, Var] = {}
    for old in variables:
        renewed[old] = make_variable(old.name, *[as_stored(rename(bound, renewed)) for bound in old.parts])
    body = as_stored(rename(body, renewed), is_parameter)
    if not is_parameter:
        return close_binders(renewed.values(), body)
    for variable in reversed(renewed.values()):
        body = _inlined(variable, body) or close_binders([variable], body)
    return body


def _inlined(variable: Var, body: Term) -> Term | None:
    uses = _covariant_uses(variable, body, {})
    if variable.lower is not variable.upper and (uses is None or (uses > 1 and not variable.upper.flags & CONCRETE)):
        return None
    try:
        return Substitution({variable: variable.upper}).of(body)
    except InvalidType:
        return None


def _covariant_uses(variable: Var, term: Term, done: dict[Term, int | None]) -> int | None:
    """None if it has any other use. One under a Vararg stands for many."""
    if type(term) is Var or variable not in term.variables:
        return int(term is variable)
    if term not in done:
        counts = [_covariant_uses(variable, part, done) for part in term.parts]
        is_length = type(term) is Tuple and term.length is variable
        if None in counts or is_length or (type(term) is Data and any(counts)):
            done[term] = None
        else:
            repeated = counts[len(term.elements) :] if type(term) is Tuple else []
            done[term] = sum(filter(None, [*counts, *repeated]))
    return done[term]
