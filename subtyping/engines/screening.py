"""Quick ways to rule right sides out. None of them ever rules out a true one."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any, Final, TypeGuard

from ..terms.builtins import KIND_HEADS
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD, core
from ..terms.nodes import FLEXIBLE, IRREGULAR, PINNED, RIGID, Bound, Data, Head, Term, Tuple, Union, Value, Var, Where

# How far down the screens look. Deeper differences are left to the solver, which has a memo.
_CLASH_DEPTH: Final = 2
_BOUNDS_DEPTH: Final = 3
_INDEX_DEPTH: Final = 5
# Below the top level, only this many members or elements are looked at.
SCREENED_WIDTH: Final = 16
_UNION_MEMBERS: Final = 3
_ALL: Final = -1
# Threads share the index of a union, and the first to need a part of it sorts that part.
_sorting: Final = threading.Lock()


def are_disjoint_by_name(left: Term, right: Term) -> bool:
    """Every type has one supertype, so two names share values only if one is above the other."""
    first, second = left.head, right.head
    if first is None or second is None:
        return False
    return first not in second.ancestors and second not in first.ancestors


def clashes(left: Term, right: Term, depth: int = _CLASH_DEPTH) -> bool:
    """Whether no member of `left` can be below `right`, whatever the variables turn out to be."""
    low, high = left.head, right.head
    if low is None or high is None:
        if type(left) is Union and 0 < len(left.parts) <= SCREENED_WIDTH:
            for member in left.parts:
                if not clashes(member, right, depth):
                    return False
            return True
        if type(right) is Union and len(right.parts) <= SCREENED_WIDTH and (low is not None or _is_rigid(left)):
            for member in right.parts:
                if not clashes(left, member, depth):
                    return False
            return low is not None or bool(right.parts)
        # A left variable is below a name only by way of its upper bound.
        if high is not None and _is_rigid(left):
            return (depth > 0 or left.upper.head is not None) and clashes(left.upper, right, 0)
        # And a name is below a variable that is not to be chosen only by way of its lower bound.
        if low is not None and type(right) is Var and right.role != FLEXIBLE:
            return (depth > 0 or right.lower.head is not None or right.lower is BOTTOM) and clashes(
                left, right.lower, 0
            )
        return False
    if low is not high:
        return high not in low.ancestors and not (low is TYPE_HEAD and high in KIND_HEADS)
    left, right = core(left), core(right)
    if type(left) is Tuple and type(right) is Tuple:
        surplus = len(left.elements) - len(right.elements)
        if (surplus > 0 and right.tail is None) or (surplus < 0 and left.length is None):
            return True
        elements = left.elements if depth == _CLASH_DEPTH else left.elements[: depth and SCREENED_WIDTH]
        for below, above in zip(elements, right.elements):
            if below is not above and above is not ANY and clashes(below, above, depth - 1):
                return True
        return False
    for first, second in zip(left.parts, right.parts):
        if type(second) is Var and second.role == PINNED:
            second = second.upper
        if first is not second and not (first.flags | second.flags) & IRREGULAR:
            return True
    return type(left) is Value and type(right) is Value and left is not right


def _is_rigid(term: Term) -> TypeGuard[Var]:
    return type(term) is Var and term.role == RIGID


def may_hide_variable(member: Term) -> bool:
    """Whether a left variable can be below this member other than by way of its upper bound."""
    return type(core(member)) in (Var, Union, Bound)


# The binders around a subterm, innermost first, as a linked list. mypyc cannot take a recursive alias.
Binders = tuple[Where, Any] | None
_Scoped = tuple[Term, Binders]


def erased(term: Term, scope: Binders) -> _Scoped:
    """Steps under binders, and from a bound variable to its upper bound."""
    while True:
        if type(term) is Where:
            scope = term, scope
            term = term.body
        elif type(term) is Bound and scope is not None:
            for _ in range(term.index):
                scope = scope[1] or scope
            term, scope = scope[0].upper, scope[1]
        else:
            return term, scope if term.loose else None


def escapes(left: Term, right: Term, ours: Binders = None, theirs: Binders = None, depth: int = _BOUNDS_DEPTH) -> bool:
    """Whether some member of `left` is plainly outside `right`, judging variables by their upper bounds."""
    if right is ANY or (left is right and not left.loose):
        return False
    (left, ours), (right, theirs) = erased(left, ours), erased(right, theirs)
    if type(left) is Union and depth:
        return any(escapes(member, right, ours, theirs, depth - 1) for member in left.parts[:_UNION_MEMBERS])
    if left.head is not right.head or left.head is None or not depth:
        return clashes(left, right)
    if type(left) is Tuple and type(right) is Tuple:
        surplus = len(left.elements) - len(right.elements)
        if (surplus > 0 and right.tail is None) or (surplus < 0 and left.length is None):
            return True
        for below, above in zip(left.elements[: None if depth == _BOUNDS_DEPTH else SCREENED_WIDTH], right.elements):
            if escapes(below, above, ours, theirs, depth - 1):
                return True
        return False
    for first, second in zip(left.parts, right.parts):
        if not (first.flags | second.flags) & IRREGULAR:
            if first is not second:
                return True
        elif escapes(first, second, ours, theirs, depth - 1):
            return True
    return type(left) is Value and type(right) is Value and left is not right


class _Group:
    """The entries with one head, or the tuples of one shape, indexed by each of their parts."""

    __slots__ = ("mask", "parts")

    def __init__(self, count: int, depth: int) -> None:
        self.mask = 0
        indexed = count if depth == _INDEX_DEPTH else min(count, depth and SCREENED_WIDTH)
        self.parts = [SupertypeIndex(depth=depth - 1) for _ in range(indexed)]


class SupertypeIndex:
    """Finds the entries that may be above a type, without a look at the others.

    An entry is a bit. Every part is treated as covariant, because equal parameters are also below
    each other. Entries are sorted into the tree only when a query first needs them.
    """

    __slots__ = ("_answers", "_depth", "_groups", "_shapes", "_unsorted", "_values", "_wild")

    def __init__(self, entries: Iterable[Term] = (), depth: int = _INDEX_DEPTH) -> None:
        self._depth = depth
        self._wild = 0
        self._values: dict[Term, int] = {}
        self._groups: dict[Head, _Group] = {}
        self._shapes: dict[tuple[int, bool], _Group] = {}
        self._unsorted: dict[_Scoped, int] = {}
        self._answers: dict[Term, int] = {}
        for position, entry in enumerate(entries):
            self.add(entry, 1 << position)

    def add(self, entry: Term, mask: int, scope: Binders = None) -> None:
        key = entry, scope if entry.loose else None
        self._unsorted[key] = self._unsorted.get(key, 0) | mask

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
            group = self._shapes.get(shape) or self._shapes.setdefault(shape, _Group(sum(shape), self._depth))
        elif type(entry) is Data and entry is not ANY:
            if entry.head not in self._groups:
                self._groups[entry.head] = _Group(len(entry.parts), self._depth)
            group = self._groups[entry.head]
        else:
            self._wild |= mask
            return
        group.mask |= mask
        for index, part in zip(group.parts, entry.parts):
            index.add(part, mask, scope)

    def above(self, term: Term, scope: Binders = None) -> int:
        """A mask with the bit of every entry that may be a supertype of `term`. It may be negative."""
        if self._unsorted:
            with _sorting:
                for (entry, entry_scope), mask in self._unsorted.items():
                    self._sort(entry, entry_scope, mask)
                self._answers.clear()
                self._unsorted.clear()
        if term.loose:
            return self._search(*erased(term, scope))
        found = self._answers.get(term)
        if found is None:
            if len(self._answers) > SCREENED_WIDTH:
                self._answers.clear()
            found = self._answers[term] = self._search(*erased(term, None))
        return found

    def _search(self, term: Term, scope: Binders) -> int:
        found = self._wild
        if type(term) is Value:
            return found | self._values.get(term, 0)
        if type(term) is Tuple:
            return found | self._tuples_above(term, scope)
        if type(term) is not Data:
            # An entry above a union is above each member, and one above a left variable is above its bound.
            below = (term.upper,) if type(term) is Var and term.role != FLEXIBLE else term.parts * (type(term) is Union)
            found = _ALL
            for member in below[:_UNION_MEMBERS]:
                found &= _ALL if type(member) in (Bound, Var) else self.above(member, scope)
            return found
        for head in (*term.head.ancestors, *KIND_HEADS) if term.head is TYPE_HEAD else term.head.ancestors:
            group = self._groups.get(head)
            if group is not None:
                mask = group.mask
                if head is term.head:
                    for index, part in zip(group.parts, term.parts):
                        mask &= index.above(part, scope)
                found |= mask
        return found

    def _tuples_above(self, term: Tuple, scope: Binders) -> int:
        found, count = 0, len(term.elements)
        for (fixed, has_tail), group in self._shapes.items():
            if (count > fixed and not has_tail) or (count < fixed and term.length is None):
                continue
            mask = group.mask
            for position, element in enumerate(term.elements[: len(group.parts) + SCREENED_WIDTH]):
                if min(position, fixed) >= len(group.parts):
                    break
                mask &= group.parts[min(position, fixed)].above(element, scope)
                if not mask:
                    break
            found |= mask
        return found


def set_bits(mask: int, count: int) -> Iterator[int]:
    """The positions below `count` whose bits are set."""
    mask &= (1 << count) - 1
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
