"""Constructors that check and simplify exactly as much as Julia's do.

Kinds show how a type is written (`Type{Union{Int,Real}} <: DataType`), so more simplification
than Julia's would be as wrong as less.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import InvalidType, TooLarge
from ..limits import MAX_WIDTH
from . import intern
from .binding import close_binders, open_binders
from .intern import ANY, BOTTOM, TYPE_HEAD
from .nodes import Data, Head, Offset, Services, Term, Tuple, Union, Value, Var, Where, require_type


class Vararg(NamedTuple):
    """The last argument of a tuple type. It is not a type by itself."""

    element: Term = ANY
    length: Term | None = None


def check_length(length: Term) -> None:
    if type(length) is Var or type(length) is Offset:
        return
    if type(length) is not Value or type(length.python) is not int:
        raise InvalidType(f"the length of a Vararg must be an Int, not {length}")
    if length.python < 0:
        raise InvalidType(f"the length of a Vararg cannot be negative, and is {length}")


def make_tuple(elements: Sequence[Term], rest: Vararg | None = None, strict: bool = True) -> Term:
    """A fixed length is written out. Without `strict`, a tuple that can hold nothing is `Union{}`."""
    fixed = tuple(elements)
    tail, length = rest or (None, None)
    if tail is not None and length is not None:
        if strict:
            check_length(length)
        count = 0
        if type(length) is Offset:
            count, length = length.count, length.base
        elif type(length) is Value and type(length.python) is int and length.python >= 0:
            count, length, rest = length.python, None, None
        elif type(length) is not Var:
            return BOTTOM
        _check_width(len(fixed) + count)
        fixed += (tail,) * count
    _check_width(len(fixed))
    if BOTTOM in fixed:
        if strict:
            raise InvalidType("a Tuple cannot have Union{} as an element")
        return BOTTOM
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
    kept = Services.maximal([member for member in flat.parts if not member.variables])
    if flat.variables:
        kept += [member for member in flat.parts if member.variables]
        present = dict.fromkeys(kept)
        absorbing = any(type(member) is Var for member in kept)
        for member in kept:
            # With no bare variable among the members, only a kind can absorb an open one.
            if (absorbing or member.head is TYPE_HEAD) and _absorbed(member, present):
                del present[member]
        kept = list(present)
    return intern.union(_merge_varargs(kept))


def _flattened(term: Term) -> list[Term]:
    if type(term) is Union:
        return [inner for member in term.parts for inner in _flattened(member)]
    if type(term) is Where and type(term.core) is Union:
        variables, body = open_binders(term)
        return [inner for member in body.parts for inner in _flattened(close_binders(variables, member))]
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
            is_datatype = right.head is not None and right.head.key == "core:DataType"
            return is_datatype and type(left) is Data and left.head is TYPE_HEAD and type(left.parts[0]) in (Data, Tuple)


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


def apply_type(target: Term, arguments: Sequence[Term], name: str = "") -> Term:
    """`target{arguments...}`. Variables that get no argument stay bound."""
    head = target.head
    if head is not None and target is head.wrapper and len(arguments) == len(head.parameters) > 0:
        _check_arguments(head.parameters, arguments, name or head.name)
        return intern.data(head, tuple(arguments))
    variables, body = open_binders(target)
    if len(arguments) > len(variables):
        raise InvalidType(
            f"too many parameters for {name or target}: it takes {len(variables)}, and got {len(arguments)}"
        )
    _check_arguments(variables, arguments, name or str(target))
    mapping: dict[Var, Term] = dict(zip(variables, arguments, strict=False))
    return _substitute_under(variables[len(arguments) :], body, mapping, True)


def _check_arguments(parameters: Sequence[Var], arguments: Sequence[Term], name: str) -> None:
    """Declared bounds bind closed arguments only."""
    for parameter, argument in zip(parameters, arguments, strict=False):
        lower, upper = parameter.lower, parameter.upper
        if argument.variables or (lower is BOTTOM and upper is ANY):
            continue
        if lower.variables or upper.variables:
            mapping = dict(zip(parameters, arguments, strict=False))
            lower, upper = substitute(lower, mapping), substitute(upper, mapping)
        problem = f"{name} needs its parameter {parameter.name} to be"
        if type(argument) is Value or not (upper.variables or Services.is_subtype(argument, upper)):
            raise InvalidType(f"{problem} a subtype of {upper}, and {argument} is not")
        if not (lower.variables or Services.is_subtype(lower, argument)):
            raise InvalidType(f"{problem} a supertype of {lower}, and {argument} is not")


def substitute(term: Term, mapping: Mapping[Var, Term], strict: bool = True) -> Term:
    """Replaces free variables, and simplifies what that makes simpler.

    With `strict`, an ill-formed result is an error; without, declared bounds go unchecked.
    """
    return _substitute(term, mapping, strict, {})


def _substitute(term: Term, mapping: Mapping[Var, Term], strict: bool, done: dict[Term, Term]) -> Term:
    if type(term) is Var:
        return mapping.get(term, term)
    if mapping.keys().isdisjoint(term.variables):
        return term
    result = done.get(term)
    if result is None:
        if type(term) is Where:
            result = _substitute_under(*open_binders(term), mapping, strict, done)
        else:
            result = _rebuilt(term, [_substitute(part, mapping, strict, done) for part in term.parts], strict)
        done[term] = result
    return result


def _substitute_under(
    variables: Sequence[Var], body: Term, mapping: Mapping[Var, Term], strict: bool, done: dict[Term, Term] | None = None
) -> Term:
    inner = dict(mapping)
    done = {} if done is None else done
    renewed = []
    for old in variables:
        lower, upper = _substitute(old.lower, inner, strict, done), _substitute(old.upper, inner, strict, done)
        if not strict and (type(lower) is Value or type(upper) is Value):
            return BOTTOM
        inner[old] = new = make_variable(old.name, lower, upper)
        renewed.append(new)
    return close_binders(renewed, _substitute(body, inner, strict, done))


def _rebuilt(term: Term, parts: list[Term], strict: bool) -> Term:
    if type(term) is Tuple:
        fixed = len(term.elements)
        return make_tuple(parts[:fixed], Vararg(*parts[fixed:]) if term.tail else None, strict)
    if type(term) is Union:
        return make_union([part for part in parts if strict or type(part) is not Value])
    if type(term) is Offset:
        return intern.offset(parts[0], term.count)
    assert isinstance(term.head, Head)
    if strict:
        _check_arguments(term.head.parameters, parts, term.head.name)
    return intern.data(term.head, tuple(parts))
