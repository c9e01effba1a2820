"""A total order on terms that depends on their structure alone, so every run prints alike."""

from collections.abc import Iterable
from functools import cmp_to_key
from typing import Any

from .nodes import Bound, Data, Offset, Term, Tuple, Union, Value, Var, Where


def _label(term: Term) -> tuple[Any, ...]:
    """What tells a node from others with the same parts. Plain names sort first, as in Julia."""
    if type(term) is Data:
        return (0, term.head.name, len(term.parts), term.head.key)
    if type(term) is Tuple:
        return (0, "Tuple", len(term.parts), "", len(term.elements))
    if type(term) is Where:
        return (1, term.head.name if term.head else "", term.usage)
    if type(term) is Value:
        return (2, term.python if type(term.python) is int else 0, term.text)
    if type(term) is Bound:
        return (3, -term.index)
    if type(term) is Var:
        return (4, term.serial, term.level, term.role, term.usage, len(term.parts))
    if type(term) is Offset:
        return (5, term.count)
    assert type(term) is Union
    return (6, len(term.parts))


def _are_alike(left: Term, right: Term) -> bool:
    """The usual ways for two labels to be equal, without making them."""
    if type(left) is Where and type(right) is Where:
        return left.head is right.head and left.usage is right.usage
    if type(left) is Tuple and type(right) is Tuple:
        return len(left.parts) == len(right.parts) and len(left.elements) == len(right.elements)
    return type(left) is Data and type(right) is Data and left.head is right.head


def compare(left: Term, right: Term) -> int:
    """Interning means that only the first differing part needs a visit."""
    while left is not right:
        if not _are_alike(left, right) and (first := _label(left)) != (second := _label(right)):
            return -1 if first < second else 1
        for one, other in zip(left.parts, right.parts):
            if one is not other:
                left, right = one, other
                break
        else:
            break
    return 0


def in_order(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=cmp_to_key(compare))
