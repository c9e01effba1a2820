"""The types that every universe shares, and the declaring of heads."""

from typing import Final

from . import intern
from .binding import close_binders
from .intern import ANY, ANY_HEAD, BOTTOM, TUPLE_HEAD, TYPE_HEAD, VALUE_HEAD
from .nodes import Data, Head, Term, Tuple, Union, Where
from .substitution import Inheriting


def start_head(head: Head) -> Head:
    """Makes the name usable, directly below `Any`, so that its supertype can mention it."""
    applied = intern.data(head, head.parameters)
    head.wrapper = close_binders(head.parameters, applied)
    head.ancestors = {head: applied, ANY_HEAD: ANY}
    return head


def set_supertype(head: Head, supertype: Data) -> None:
    above = {ancestor: upcast(supertype, ancestor) for ancestor in supertype.head.ancestors}
    head.ancestors = {head: head.ancestors[head], **above}


def upcast(term: Data, ancestor: Head) -> Term:
    """`term` as its declared supertype with the head `ancestor`."""
    head = term.head
    if head is ancestor:
        return term
    template = head.ancestors[ancestor]
    if not template.variables:
        return template
    given = Inheriting(dict(zip(head.parameters, term.parts, strict=True)))
    return intern.data(ancestor, tuple([given.of_optional(part) for part in template.parts]))


def _kind(name: str) -> Data:
    head = Head(name, False, key=f"core:{name}")
    head.ancestors = {head: ANY, TYPE_HEAD: TYPE_HEAD.wrapper, ANY_HEAD: ANY}
    head.wrapper = head.ancestors[head] = kind = intern.data(head)
    return kind


start_head(ANY_HEAD)
TYPE_HEAD.parameters = (intern.new_variable("T", BOTTOM, ANY),)
start_head(TYPE_HEAD)
TUPLE_HEAD.wrapper = intern.tuple_((), ANY)
TUPLE_HEAD.ancestors = {TUPLE_HEAD: TUPLE_HEAD.wrapper, ANY_HEAD: ANY}
VALUE_HEAD.wrapper = ANY
VALUE_HEAD.ancestors = {VALUE_HEAD: ANY, ANY_HEAD: ANY}

FUNCTION: Final = intern.data(start_head(Head("Function", True, key="core:Function")))
DATATYPE: Final = _kind("DataType")
UNIONALL: Final = _kind("UnionAll")
UNION: Final = _kind("Union")
# `Core.TypeofBottom` equals `Type{Union{}}`, so they are one term.
TYPEOF_BOTTOM: Final = intern.data(TYPE_HEAD, (BOTTOM,))
KINDS: Final = (DATATYPE, UNIONALL, UNION)
KIND_HEADS: Final = frozenset(kind.head for kind in KINDS)


def kind_of(term: Term) -> Data | None:
    """Julia's `typeof(term)`, which shows how a type is written. None for a variable or a value."""
    if type(term) is Data or type(term) is Tuple:
        return DATATYPE
    if type(term) is Where:
        return UNIONALL
    if type(term) is Union:
        return UNION if term.parts else TYPEOF_BOTTOM
    return None


def type_of_type(term: Term) -> Data:
    return intern.data(TYPE_HEAD, (term,))


def is_type_of_type(term: Term) -> bool:
    return type(term) is Data and term.head is TYPE_HEAD
