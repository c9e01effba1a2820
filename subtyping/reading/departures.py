"""Recognises the shapes on which we knowingly depart from Julia. docs/semantics.md has the evidence for each.

Whether Julia slips can depend on the order in which it meets unions, so a name means that it may.
"""

import itertools

from ..queries import is_subtype
from ..terms import intern
from ..terms.binding import open_binders, subterms
from ..terms.nodes import IRREGULAR, SPLITS, Bound, Data, Term, Tuple, Union, Where
from ..terms.occurrences import Usage


def departure(left: Term, right: Term, holds: bool) -> str | None:
    if left is right or not right.flags & IRREGULAR:
        return None
    ours, theirs = subterms(left), subterms(right)
    if _is_cover(left, right):
        return "tuple-cover"
    if any(type(member) is Where and type(member.core) is Union for member in _members(ours + theirs)):
        return "where-in-union"
    return _where_we_say_yes(ours, theirs) if holds else _where_we_say_no(ours, theirs)


def _members(nodes: list[Term]) -> list[Term]:
    return [member for node in nodes if type(node) is Union for member in node.parts]


def _is_cover(left: Term, right: Term) -> bool:
    """Several unions in a tuple, against tuples of which one takes a union whole and none takes all."""
    body = open_binders(left)[1]
    rows = [member for member in intern.members(right) if type(member) is Tuple]
    unions = [part for part in body.parts if part.flags & SPLITS] if type(body) is Tuple else []
    if len(unions) < 2 or len(rows) < 2 or any(is_subtype(left, row) for row in rows):
        return False
    pairs = [pair for row in rows for pair in zip(body.parts, row.elements, strict=False)]
    return any(part in unions and not part.variables and is_subtype(part, slot) for part, slot in pairs)


def _has_variable_member(term: Term) -> bool:
    return type(term) is Union and any(type(member) is Bound for member in term.parts)


def _where_we_say_yes(ours: list[Term], theirs: list[Term]) -> str | None:
    parameters = [part for node in ours if type(node) is Data for part in node.parts]
    hidden = [inner for part in parameters for inner in subterms(part) if type(inner) in (Where, Union)]
    binders = [node for node in theirs if type(node) is Where and node.upper.loose]
    for bound in [binder.upper for binder in binders if binder.usage == Usage.INVARIANT]:
        if _has_variable_member(bound) and any(type(node) is Where for node in hidden):
            return "missed-value"
        if type(bound) is Tuple and any(type(node) is Union and node.parts[:1] != () for node in hidden):
            return "missed-value"
    repeating = [part for node in theirs if type(node) is Data for part in node.parts if type(part) is Tuple]
    if any(part.uses.surely_twice for part in repeating) and any(node.head is intern.TUPLE_HEAD for node in hidden):
        return "missed-value"
    for element in [part for node in theirs if type(node) in (Tuple, Data) for part in node.parts]:
        if type(element) is Where and element.usage == Usage.ONCE and element.upper.uses.bare:
            return "inlined-bound"
    splits = any(type(node) is Tuple and node.flags & SPLITS for node in ours)
    if splits and any(type(binder.upper) is Tuple and _has_variable_member(binder.core) for binder in binders):
        return "union-under-bound"
    return None


def _where_we_say_no(ours: list[Term], theirs: list[Term]) -> str | None:
    tuples = [node for node in ours if type(node) is Tuple]
    for right in [node for node in theirs if type(node) is Tuple and node.tail is not None]:
        assert type(right) is Tuple and right.tail is not None
        for left in tuples:
            runs = [(element, len(list(run))) for element, run in itertools.groupby(left.elements)]
            if (
                right.tail.loose
                and type(right.tail) is Union
                and any(element.flags & SPLITS and count > 2 for element, count in runs)
            ):
                return "equal-elements"
            if left.length and right.length and len(left.elements) > len(right.elements):
                return "length-offset"
            if left.tail and type(right.tail) is Union and sum(type(part) is Bound for part in right.tail.parts) > 1:
                return "vararg-as-one"
    for part in [part for node in theirs if type(node) is Data for part in node.parts if _has_variable_member(part)]:
        if any(member.head and member.loose for member in part.parts) and any(type(node) is Where for node in ours):
            return "bound-in-parameter"
    return None
