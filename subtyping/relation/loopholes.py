"""Where a yes by Julia's rules has a counterexample. We say yes too, but never call an intersection exact for it."""

from ..terms import intern
from ..terms.binding import subterms
from ..terms.builtins import DATATYPE, KIND_HEADS, KINDS, UNION, UNIONALL, is_type_of_type, kind_of
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import IRREGULAR, Bound, Data, Term, Tuple, Union, Where
from ..terms.occurrences import Usage


def possible_kinds(operand: Term) -> tuple[Term | None, ...]:
    """The kinds that a value of `Type{operand}` may have, since that holds every type which equals `operand`.

    `Tuple{Real}` is a `DataType`, and equals the `UnionAll` `Tuple{<:Real}`. A name is taken to have no such twin.
    """
    members = intern.members(intern.core(operand))
    if type(operand) is Data or operand is BOTTOM or type(operand) not in (Tuple, Union, Where):
        return (kind_of(operand),)
    if any(member.head is None for member in members):
        return KINDS  # a variable may be, or absorb, anything
    if all(member.head is TUPLE_HEAD for member in members):
        return KINDS if operand.flags & IRREGULAR else (DATATYPE, UNIONALL) if operand.parts else (DATATYPE,)
    if len(members) > 1:
        return KINDS if operand.loose or operand.variables else (UNION, UNIONALL) if _has_where(operand) else (UNION,)
    binders = [node for node in subterms(operand) if type(node) is Where]
    return (UNIONALL, DATATYPE) if any(map(_may_have_one_value, binders)) else (UNIONALL,)


def _may_have_one_value(binder: Where) -> bool:
    return binder.lower is binder.upper or any(bound.loose or bound.variables for bound in (binder.lower, binder.upper))


def may_be_of_kind(left: Term, right: Term) -> bool:
    """Whether `left <: right`, which fails, might hold of a type that equals `left` and is spelled otherwise."""
    kinds = possible_kinds(intern.core(left).parts[0]) if left.head is TYPE_HEAD else ()
    return len(kinds) > 1 and any(member in kinds for member in intern.members(right))


def _has_where(union: Term) -> bool:
    return type(union) is Where or any(type(member) is Where for member in union.parts)


def parameters(nodes: list[Term]) -> list[Term]:
    return [part for node in nodes if type(node) is Data for part in node.parts]


def loophole(left: Term, right: Term) -> str | None:
    """The rule by which `left <: right` may hold though some value of `left` is outside `right`."""
    if left is right or right is ANY:
        return None
    ours, theirs = subterms(left), subterms(right)
    is_diagonal = any(type(node) is Where and node.usage >= Usage.SOMETIMES_REPEATED for node in theirs)
    if is_diagonal or any(node.head in KIND_HEADS for node in theirs):
        if any(is_type_of_type(node) and len(possible_kinds(node.parts[0])) > 1 for node in ours):
            return "kinds"
    if any(type(part) is Bound for part in parameters(ours)):
        if any(type(part) is Union and not any(member.head for member in part.parts) for part in parameters(theirs)):
            return "union-of-variables"
    return None
