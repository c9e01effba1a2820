"""Quick ways to tell that types share no value. None of them ever parts two that do."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Final

from ..engines.screening import SCREENED_WIDTH, Binders, are_disjoint_by_name, erased
from ..terms import intern
from ..terms.builtins import KIND_HEADS
from ..terms.nodes import IRREGULAR, Data, Term, Tuple

_DEPTH: Final = 2
_INDEX_DEPTH: Final = 4
_Path = tuple[Hashable, ...]


def plainly_disjoint(
    left: Term, right: Term, ours: Binders = None, theirs: Binders = None, depth: int = _DEPTH
) -> bool:
    """A quick look at names, lengths, upper bounds and fixed parameters. False settles nothing."""
    if left is right:
        return False
    if are_disjoint_by_name(left, right):
        return True
    (left, ours), (right, theirs) = erased(left, ours), erased(right, theirs)
    if left.head is not right.head or left.head is None:
        pairs = itertools.product(intern.members(left), intern.members(right))
        narrow = len(intern.members(left)) * len(intern.members(right)) <= SCREENED_WIDTH
        return narrow and all(itertools.starmap(are_disjoint_by_name, pairs))
    if type(left) is Tuple and type(right) is Tuple:
        shorter = min(left, right, key=lambda side: len(side.elements))
        if len(left.elements) != len(right.elements) and shorter.tail is None:
            return True
        elements = left.elements if depth == _DEPTH else left.elements[: depth and SCREENED_WIDTH]
        for first, second in zip(elements, right.elements, strict=False):
            if plainly_disjoint(first, second, ours, theirs, depth - 1):
                return True
        return False
    for first, second in zip(left.parts, right.parts, strict=True) if type(left) is Data else [(left, right)]:
        if first.head is not None and second.head is not None:
            if first is not second and (first.head is not second.head or not (first.flags | second.flags) & IRREGULAR):
                return True
        elif first.head or second.head:
            # The other parameter is a variable or a union, and has to equal this one.
            if are_disjoint_by_name(erased(first, ours)[0], erased(second, theirs)[0]):
                return True
    return False


class OverlapIndex:
    """Finds the entries that may overlap a type, without a look at the others. An entry is a bit."""

    __slots__ = ("_fixed", "_having")

    def __init__(self, entries: Iterable[Term]) -> None:
        self._fixed: dict[_Path, int] = {}
        self._having: dict[tuple[_Path, Hashable], int] = {}
        for position, entry in enumerate(entries):
            for fact in _facts(entry, (), _INDEX_DEPTH):
                self._fixed[fact[0]] = self._fixed.get(fact[0], 0) | 1 << position
                self._having[fact] = self._having.get(fact, 0) | 1 << position

    def overlapping(self, term: Term) -> int:
        """A mask with the bit of every entry that may share a value with `term`. It may be negative."""
        mask = -1
        for fact in _facts(term, (), _INDEX_DEPTH):
            mask &= ~self._fixed.get(fact[0], 0) | self._having.get(fact, 0)
        return mask


def _facts(term: Term, path: _Path, depth: int) -> Iterator[tuple[_Path, Hashable]]:
    """What every value of `term` has at each path. Two types that differ at one path are disjoint."""
    term = intern.core(term)
    head = term.head
    if head is None or head in KIND_HEADS:
        return
    if not head.abstract:
        yield path, head
    parts = term.elements if type(term) is Tuple else term.parts
    for position, part in enumerate(parts[: depth and SCREENED_WIDTH]):
        if type(term) is Data and not part.flags & IRREGULAR:
            yield (*path, head, position, "is"), part
        yield from _facts(part, (*path, head, position), depth - 1)
