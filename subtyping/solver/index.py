"""The one index of types: for the members of a wide union, and for the signatures of a method table.

    Union{K1, ..., K500} <: Union{Box{K1}, K1, ..., K500}

A scan for each member would take quadratic time. This is a discrimination tree: it sorts the entries by the name at
each place, and gives those that a type may be below as a bit mask. An entry that it cannot sort at some place, such
as a variable, is given for every query, so none is missed.

Corpus: reports/two-wide-invariant-unions
"""

import threading
from collections.abc import Iterable, Iterator
from typing import Final

from .. import tuning
from ..relation.rules import lengths_clash, lengths_differ
from ..relation.screens import Binders, Scoped, erased
from ..terms.builtins import KIND_HEADS
from ..terms.intern import ANY, TYPE_HEAD
from ..terms.nodes import FLEXIBLE, Bound, Data, Head, Term, Tuple, Union, Value, Var

_ALL: Final = -1
# Threads share the index of a union, and the first to need a part of it sorts that part.
_sorting: Final = threading.Lock()


class _Group:
    """The entries with one head, or the tuples of one shape, indexed by each of their parts."""

    __slots__ = ("mask", "model", "parts")

    def __init__(self, model: Term, count: int, depth: int) -> None:
        self.mask, self.model = 0, model
        indexed = count if not depth else min(count, tuning.SCREENED_WIDTH * (depth < tuning.INDEX_DEPTH))
        self.parts = [_Node(depth + 1) for _ in range(indexed)]


class _Node:
    """The entries as they are at one place. An entry is a bit, and is sorted in only when a query first needs it."""

    __slots__ = ("_answers", "_below", "_depth", "_groups", "_loose", "_shapes", "_unsorted", "_values", "_wild")

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._wild = 0  # may hold anything
        self._loose = 0  # as a parameter, may equal a type that is spelled otherwise
        self._values: dict[Term, int] = {}
        self._groups: dict[Head, _Group] = {}
        self._below: dict[Head, int] = {}
        self._shapes: dict[tuple[int, bool], _Group] = {}
        self._unsorted: dict[Scoped, int] = {}
        self._answers: dict[Term, int] = {}

    def add(self, entry: Term, mask: int, scope: Binders = None) -> None:
        key = entry, scope if entry.loose else None
        self._unsorted[key] = self._unsorted.get(key, 0) | mask

    def _sort_all(self) -> None:
        with _sorting:
            for (entry, scope), mask in self._unsorted.items():
                if type(entry) not in (Data, Tuple, Value):
                    self._loose |= mask
                self._sort(entry, scope, mask)
            self._answers.clear()
            self._unsorted.clear()

    def _sort(self, entry: Term, scope: Binders, mask: int) -> None:
        entry, scope = erased(entry, scope)
        if type(entry) is Union:
            for member in entry.parts:
                # A bare variable here could lead through a long chain of bounds.
                self._sort(ANY if type(member) is Bound else member, scope, mask)
            return
        if type(entry) is Value:
            self._values[entry] = self._values.get(entry, 0) | mask
            return
        if type(entry) is Tuple:
            shape = len(entry.elements), entry.tail is not None
            group = self._shapes.get(shape) or self._shapes.setdefault(shape, _Group(entry, sum(shape), self._depth))
        elif type(entry) is Data and entry is not ANY:
            head = entry.head
            group = self._groups.get(head) or self._groups.setdefault(
                head, _Group(entry, len(entry.parts), self._depth)
            )
            for ancestor in head.ancestors:
                if ancestor is not head and ancestor is not ANY.head:
                    self._below[ancestor] = self._below.get(ancestor, 0) | mask
        else:
            self._wild |= mask
            return
        group.mask |= mask
        for node, part in zip(group.parts, entry.parts, strict=False):
            node.add(part, mask, scope)

    def above(self, term: Term, scope: Binders = None) -> int:
        """Every part is treated as covariant, because equal parameters are also below each other."""
        if self._unsorted:
            self._sort_all()
        if term.loose:
            return self._above(*erased(term, scope))
        found = self._answers.get(term)
        if found is None:
            if len(self._answers) > tuning.SCREENED_WIDTH:
                self._answers.clear()
            found = self._answers[term] = self._above(*erased(term, None))
        return found

    def _above(self, term: Term, scope: Binders) -> int:
        found = self._wild
        if type(term) is Value:
            return found | self._values.get(term, 0)
        if type(term) is Tuple:
            for group in self._shapes.values():
                assert type(group.model) is Tuple
                if not lengths_clash(term, group.model):
                    mask = group.mask
                    for node, element in _places(group, term):
                        if not (mask := mask & node.above(element, scope)):
                            break
                    found |= mask
            return found
        if type(term) is not Data:
            # An entry above a union is above each member, and one above a left variable is above its bound.
            below = (term.upper,) if type(term) is Var and term.role != FLEXIBLE else term.parts * (type(term) is Union)
            found = _ALL
            for member in below[: tuning.SCREENED_MEMBERS]:
                found &= _ALL if type(member) in (Bound, Var) else self.above(member, scope)
            return found
        for head in (*term.head.ancestors, *KIND_HEADS) if term.head is TYPE_HEAD else term.head.ancestors:
            if named := self._groups.get(head):
                mask = named.mask
                for node, part in zip(named.parts, term.parts, strict=False) if head is term.head else ():
                    mask &= node.above(part, scope)
                found |= mask
        return found

    def overlapping(self, term: Term, scope: Binders = None, equal: bool = False) -> int:
        """With `equal` this place is in a parameter, where two variables with disjoint bounds can both be `Union{}`."""
        if self._unsorted:
            self._sort_all()
        if equal and type(term) not in (Data, Tuple, Value):
            return _ALL
        term, scope = erased(term, scope)
        found = self._wild | (self._loose if equal else 0)
        if type(term) is Value:
            return found | self._values.get(term, 0)
        if type(term) is Union and len(term.parts) <= tuning.SCREENED_WIDTH:
            for member in term.parts:
                found |= _ALL if type(member) is Bound else self.overlapping(member, scope)
        elif type(term) is Tuple:
            for group in self._shapes.values():
                assert type(group.model) is Tuple
                if not lengths_differ(term, group.model):
                    mask = group.mask
                    for node, element in _places(group, term):
                        mask &= node.overlapping(element, scope, equal)
                    found |= mask
        elif type(term) is Data and term is not ANY:
            found |= self._below.get(term.head, 0)
            for head in term.head.ancestors:
                if named := self._groups.get(head):
                    mask = named.mask
                    for node, part in zip(named.parts, term.parts, strict=False) if head is term.head else ():
                        mask &= node.overlapping(part, scope, True)
                    found |= mask
        else:
            return _ALL
        return found


def _places(group: _Group, term: Tuple) -> Iterator[tuple[_Node, Term]]:
    """Each fixed element of `term`, with what the group's tuples have in its place."""
    assert type(group.model) is Tuple
    fixed = len(group.model.elements)
    for position, element in enumerate(term.elements[: len(group.parts) + tuning.SCREENED_WIDTH]):
        if min(position, fixed) >= len(group.parts):
            return
        yield group.parts[min(position, fixed)], element


class TypeIndex:
    """Finds the entries that may be above a type, or overlap it, without a look at the others."""

    __slots__ = ("_count", "_root")

    def __init__(self, entries: Iterable[Term] = ()) -> None:
        self._root, self._count = _Node(0), 0
        for entry in entries:
            self.append(entry)

    def append(self, entry: Term) -> None:
        self._root.add(entry, 1 << self._count)
        self._count += 1

    def above(self, term: Term) -> Iterator[int]:
        """The positions of the entries that may be supertypes of `term`."""
        return set_bits(self._root.above(term), self._count)

    def overlapping(self, term: Term) -> Iterator[int]:
        """The positions of the entries that may share a value with `term`."""
        return set_bits(self._root.overlapping(term), self._count)


def set_bits(mask: int, count: int) -> Iterator[int]:
    """The positions below `count` whose bits are set."""
    mask &= (1 << count) - 1
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
