"""Constructors that check and simplify exactly as much as Julia's do.

Kinds show how a type is written (`Type{Union{Int,Real}} <: DataType`), so more simplification
than Julia's would be as wrong as less.
"""

from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from ..caches import memo_table
from ..errors import InvalidType, TooLarge
from ..limits import MAX_WIDTH
from . import intern
from .binding import close_around_part, close_binders, open_binders
from .intern import ANY, BOTTOM, TYPE_HEAD
from .nodes import Bound, Data, Offset, Services, Term, Tuple, Union, Value, Var, Where, require_type

# Substitution builds the same wide unions again and again. Types are built outside queries too, so this is capped.
_unions: Final[dict[Term, Term]] = memo_table()
_REMEMBERED_WIDTHS: Final = range(5, 129)
_MAX_UNIONS: Final = 1_024


class Vararg(NamedTuple):
    """The last argument of a tuple type. It is not a type by itself."""

    element: Term = ANY
    length: Term | None = None


def check_length(length: Term) -> None:
    """`Ref{T}` is no length, whatever `T` becomes."""
    if length.variables and type(intern.core(length)) not in (Data, Tuple):
        return
    if type(length) is not Value or type(length.python) is not int:
        raise InvalidType(f"the length of a Vararg must be an Int, not {length}")
    if length.python < 0:
        raise InvalidType(f"the length of a Vararg cannot be negative, and is {length}")


def as_parameter(term: Term) -> Term:
    """In a parameter, Julia writes a type that equals a bare name as that name.

    So `Type{Union{T, S}} where {T, S}` becomes `Type`. Only with a union in it would `<:` treat the two differently.
    """
    if type(term) is not Where or type(term.core) is not Data or term.variables or term.loose:
        return term
    parts, name = term.core.parts, term.core.head.wrapper
    may_equal = Union in map(type, parts) and all(Bound in map(type, intern.members(part)) for part in parts)
    return name if may_equal and Services.is_subtype(name, term) and Services.is_subtype(term, name) else term


def make_tuple(elements: Sequence[Term], rest: Vararg | None = None) -> Term:
    """A fixed length is written out."""
    fixed = tuple(elements)
    if Where in map(type, fixed):
        fixed = tuple(map(as_parameter, fixed))
    tail, length = rest or (None, None)
    if tail is not None and length is not None:
        check_length(length)
        count = 0
        if type(length) is Offset:
            count, length = length.count, length.base
        elif type(length) is Value and type(length.python) is int:
            count, length, rest = length.python, None, None
        _check_width(len(fixed) + count)
        fixed += (tail,) * count
    _check_width(len(fixed))
    if BOTTOM in fixed:
        raise InvalidType("a Tuple cannot have Union{} as an element")
    if rest is None or (tail is BOTTOM and length is None):
        return intern.tuple_(fixed)
    return intern.tuple_(fixed, tail, length)


def _check_width(width: int) -> None:
    if width > MAX_WIDTH:
        raise TooLarge(f"a tuple of {width} elements is wider than the limit of {MAX_WIDTH:,}")


def make_union(arguments: Iterable[Term]) -> Term:
    given = [require_type(argument, "a member of a Union") for argument in arguments]
    if len(given) == 1:
        return given[0]
    flat = intern.union([member for argument in given for member in _flattened(argument)])
    if type(flat) is not Union or flat is BOTTOM:
        return flat
    if ANY in flat.parts:
        return ANY
    if len(flat.parts) not in _REMEMBERED_WIDTHS:
        return _simplified(flat)
    if len(_unions) > _MAX_UNIONS:
        _unions.clear()
    return _unions.get(flat) or _unions.setdefault(flat, _simplified(flat))


def _simplified(flat: Union) -> Term:
    kept = Services.maximal([member for member in flat.parts if not member.variables])
    if flat.variables:
        kept += [member for member in flat.parts if member.variables]
        present = dict.fromkeys(kept)
        floors = [member for member in kept if type(member) is Var and member.lower is not BOTTOM]
        for member in kept:
            # Only a kind, or a variable by its lower bound, absorbs a member that has no bound of its own.
            bounded = member.head is TYPE_HEAD or (type(member) is Var and member.upper is not ANY)
            if (bounded or floors) and _absorbed(member, present if bounded else filter(present.__contains__, floors)):
                del present[member]
        kept = list(present)
    return intern.union(_merge_varargs(kept))


def _flattened(term: Term) -> list[Term]:
    if type(term) is Union:
        return [inner for member in term.parts for inner in _flattened(member)]
    if type(term) is Where and type(term.core) is Union:
        variables, body = open_binders(term)
        # Julia always moves the `where` inward, and loses values when that makes a variable diagonal.
        members = [closed for member in body.parts if (closed := close_around_part(variables, member))]
        if len(members) == len(body.parts):
            return [inner for member in members for inner in _flattened(member)]
    return [term]


def _absorbed(member: Term, others: Iterable[Term]) -> bool:
    for other in others:
        if other is not member and (member.variables or other.variables) and _plainly_below(member, other):
            return True
    return False


def _plainly_below(left: Term, right: Term) -> bool:
    """The little that Julia looks at when a member of a union has free variables."""
    while True:
        if left is right or left is BOTTOM or right is ANY:
            return True
        if not (left.variables or right.variables):
            return Services.is_subtype(left, right)
        if type(left) is Var:
            left = left.upper
        elif type(right) is Var:
            # Dropping a concrete member beside a variable could make that variable diagonal.
            if right.lower is BOTTOM or intern.is_leaf(right.lower):
                return False
            right = right.lower
        else:
            is_datatype = right.head is not None and right.head.is_julias and right.head.name == "DataType"
            return (
                is_datatype and type(left) is Data and left.head is TYPE_HEAD and type(left.parts[0]) in (Data, Tuple)
            )


def _merge_varargs(members: list[Term]) -> list[Term]:
    """`Union{Tuple{}, Tuple{T, Vararg{T}}}` is `Tuple{Vararg{T}}`."""
    present = dict.fromkeys(members)
    for member in members:
        if type(member) is Tuple and member.length is None and set(member.elements) == {member.tail}:
            elements = member.elements
            while elements and (shorter := intern.tuple_(elements[:-1])) in present:
                del present[shorter]
                elements = elements[:-1]
            del present[member]
            present[intern.tuple_(elements, member.tail)] = None
    return list(present)


def make_variable(name: str, lower: Term = BOTTOM, upper: Term = ANY) -> Var:
    role = f"a bound of {name}"
    return intern.new_variable(name, require_type(lower, role), require_type(upper, role))


def make_where(variables: Sequence[Var], body: Term) -> Term:
    """Binds `variables`, outermost first."""
    return close_binders(variables, require_type(body, "the body of a `where`"))
