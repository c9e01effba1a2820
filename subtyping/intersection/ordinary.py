"""One pass over two ordinary signatures, with no binder opened and no store.

Parameters are unified, a diagonal variable takes on the bounds that it meets, and the result is written
out once. It is exact wherever it gives one, and gives None as soon as it meets a choice.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from .. import tuning
from ..errors import InvalidType
from ..relation.screens import are_disjoint_by_name
from ..solver import Judge
from ..terms import intern
from ..terms.build import Vararg, make_tuple, make_union
from ..terms.builtins import KIND_HEADS
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import CONCRETE, Bound, Data, Term, Tuple, Union, Value, Where
from ..terms.occurrences import Usage
from ..terms.substitution import check_arguments
from .generalizing import named_in_bounds


class _Cell:
    """A variable of either side. One with a `value` is gone from the result."""

    __slots__ = ("binder", "is_diagonal", "lower", "uppers", "value")

    def __init__(self, binder: Where, outer: _Scope) -> None:
        self.binder, self.is_diagonal = binder, binder.usage > Usage.ONCE
        self.lower: _Ref = binder.lower, outer
        self.uppers: list[_Ref] = [] if binder.upper is ANY else [(binder.upper, outer)]
        self.value: _Ref | None = None


# The variables around a term, innermost first.
_Scope = tuple[_Cell, ...]
_Ref = tuple[Term, _Scope]


@dataclass(slots=True)
class _Row:
    elements: list[_Row | _Ref]
    tail: _Ref | None
    length: _Ref | None

    @property
    def rest(self) -> list[_Row | _Ref]:
        return [ref for ref in (self.tail, self.length) if ref]


class _Empty(Exception):
    pass


class _NotOrdinary(Exception):
    pass


def meet_ordinary(judge: Judge, meet: Callable[[Term, Term], Term], left: Term, right: Term) -> Term | None:
    """`meet` intersects the parts that have no variable of the whole."""
    try:
        return _Pass(judge, meet).of(left, right)
    except _Empty:
        return BOTTOM
    except (_NotOrdinary, InvalidType):
        return None


def _resolved(ref: _Ref) -> _Ref:
    while type(term := ref[0]) is Bound and (value := ref[1][term.index].value):
        ref = value
    return ref


def _cell(ref: _Ref) -> _Cell | None:
    return ref[1][term.index] if type(term := ref[0]) is Bound else None


def _ceiling(ref: _Ref) -> _Ref:
    """The upper bound that a variable was written with, or any other type itself."""
    cell = _cell(ref)
    return (cell.binder.upper, ref[1][ref[1].index(cell) + 1 :]) if cell else ref


def _without_idle(ref: _Ref) -> _Ref:
    """A variable that is used once, by itself or as a member of a union, says no more than its bound."""
    term, scope = ref
    if type(term) is Bound:
        return _without_idle(_ceiling(ref)) if scope[term.index].binder.usage == Usage.ONCE else ref
    if type(term) is Union and term.loose:
        members = [_without_idle((member, scope))[0] if type(member) is Bound else member for member in term.parts]
        return ref if any(member.loose for member in members) else (make_union(members), ())
    return ref


def _are_apart(one: _Ref, other: _Ref) -> bool:
    ours, theirs = (intern.members(intern.core(_ceiling(ref)[0])) for ref in (one, other))
    return all(are_disjoint_by_name(first, second) for first in ours for second in theirs)


def _give_up() -> NoReturn:
    raise _NotOrdinary


def _may_name_types(term: Term) -> bool:
    """A type is of its kind and of its `Type{...}` at once, which a diagonal variable can tell apart."""
    if type(term) in (Union, Tuple):
        return any(map(_may_name_types, term.parts))
    return term.head in (None, TYPE_HEAD, TUPLE_HEAD) or term.head in KIND_HEADS


class _Pass:
    def __init__(self, judge: Judge, meet: Callable[[Term, Term], Term]) -> None:
        self._judge, self._meet_closed = judge, meet
        self._cells: list[_Cell] = []
        self._tuples = 0
        # Places where an invariant variable stands by itself. They wait until the parameters have been unified.
        self._waiting: list[tuple[list[_Row | _Ref], int, _Ref, _Ref]] = []

    def of(self, left: Term, right: Term) -> Term:
        found = self._by_shape((left, ()), (right, ())) or _give_up()
        for elements, position, one, other in self._waiting:
            elements[position] = self._settled(one, other)
        for cell in self._cells:
            if len(cell.uppers) > 1 or cell.value or cell.is_diagonal or cell.lower[0] is not BOTTOM:
                self._check(cell)
        self._judge.spend(len(self._cells))
        return _Writer().whole(found)

    def _entered(self, ref: _Ref) -> _Ref:
        term, scope = ref
        while type(term) is Where:
            if term.usage and (term.lower is not BOTTOM or named_in_bounds(term.body) & 1):
                _give_up()
            self._cells.append(_Cell(term, scope))
            term, scope = term.body, (self._cells[-1], *scope)
        return term, scope

    def _meet(self, left: _Ref, right: _Ref) -> _Row | _Ref | None:
        """None if the place has to wait."""
        left, right = _without_idle(left) if left[0].loose else left, _without_idle(right) if right[0].loose else right
        if left[0] is ANY or right[0] is ANY:
            return right if left[0] is ANY else left
        if left[0].loose or right[0].loose:
            return self._by_shape(left, right)
        found = self._meet_closed(left[0], right[0])
        if found is BOTTOM:
            raise _Empty
        return found, ()

    def _by_shape(self, left: _Ref, right: _Ref) -> _Row | _Ref | None:
        if type(left[0]) is Bound or type(right[0]) is Bound:
            return self._meet_variable(*((left, right) if type(left[0]) is Bound else (right, left)))
        low, high = left[0].head, right[0].head
        if low is None or high is None:
            union, other = (left, right) if low is None else (right, left)
            if type(union[0]) is not Union or (name := other[0].head) is None:
                _give_up()
            near = [m for m in union[0].parts if not m.head or m.head in name.ancestors or name in m.head.ancestors]
            if not near:
                raise _Empty
            # The variables of the members that go are no longer held to anything, as they were not in this one.
            return self._meet((near[0], union[1]), other) if len(near) == 1 and near[0].head else _give_up()
        if high not in low.ancestors:
            if low not in high.ancestors:
                raise _Empty
            left, right, low, high = right, left, high, low
        if low in KIND_HEADS:
            _give_up()
        (first, ours), (second, theirs) = self._entered(left), self._entered(right)
        if type(first) is Tuple and type(second) is Tuple:
            if len(first.elements) < len(second.elements):
                return self._meet_tuples(second, theirs, first, ours)
            return self._meet_tuples(first, ours, second, theirs)
        sources = first.parts if low is high else low.passes.get(high, ())
        if len(sources) != len(second.parts) or (low is not high and any(getattr(s, "loose", 0) for s in sources)):
            _give_up()
        for source, part in zip(sources, second.parts):
            self._unify((first.parts[source] if isinstance(source, int) else source, ours), (part, theirs))
        return first, ours

    def _meet_variable(self, variable: _Ref, other: _Ref) -> _Ref | None:
        cell, rival = _cell(variable), _cell(other)
        assert cell is not None
        if not cell.is_diagonal or (rival and not rival.is_diagonal):
            return None
        if rival:
            self._unify(variable, other)
        elif other[0].loose or _may_name_types(other[0]):
            _give_up()
        else:
            (_cell(_resolved(variable)) or _give_up()).uppers.append(other)
        return variable

    def _settled(self, one: _Ref, other: _Ref) -> _Ref:
        one, other = _resolved(one), _resolved(other)
        if not (one[0].loose or other[0].loose) and Value not in (type(one[0]), type(other[0])):
            found = self._meet_closed(one[0], other[0])
            return (found, ()) if found is not BOTTOM else _give_up()
        for variable, bound in (one, other), (other, one):
            if (cell := _cell(variable)) and not cell.is_diagonal:
                uppers = [upper for upper, _ in cell.uppers if not (upper.loose or bound[0].loose)]
                if cell is _cell(bound) or any(self._judge.holds(upper, bound[0]) for upper in uppers):
                    return variable
                if bound[0].flags & CONCRETE and cell.lower[0] is BOTTOM and not _may_name_types(bound[0]):
                    cell.lower = bound
                    return bound
        _give_up()

    def _meet_tuples(self, left: Tuple, ours: _Scope, right: Tuple, theirs: _Scope) -> _Row:
        """`left` has no fewer fixed elements."""
        self._tuples += 1
        surplus, slots, tail = len(left.elements) - len(right.elements), right.elements, right.tail
        if surplus:
            if tail is None:
                raise _Empty
            # Each use would need variables of its own.
            if surplus > 1 and tail.loose and type(tail) not in (Bound, Data):
                _give_up()
            slots += (tail,) * surplus
        row = _Row([], None, None)
        if left.tail is None or tail is None:
            for length, scope, count in (left.length, ours, 0), (right.length, theirs, surplus):
                if length:
                    self._unify((length, scope), (intern.integer(count), ()))
        elif right.length and (surplus or left.length):
            _give_up()
        else:
            length_ref = (left.length, ours) if left.length else (right.length, theirs) if right.length else None
            fixed = [(element, ours) for element in left.elements] + [(slot, theirs) for slot in slots]
            rest = self._meet_many((left.tail, ours), (tail, theirs), fixed)
            if rest[0] is not BOTTOM:
                row = _Row([], rest, length_ref)
            elif length_ref:
                self._unify(length_ref, (intern.integer(0), ()))
        for position, (element, slot) in enumerate(zip(left.elements, slots)):
            if element is slot and not element.loose:
                row.elements.append((element, ()))
                continue
            found = self._meet((element, ours), (slot, theirs))
            row.elements.append(found or (ANY, ()))
            if found is None:
                self._waiting.append((row.elements, position, (element, ours), (slot, theirs)))
        return row

    def _meet_many(self, one: _Ref, other: _Ref, fixed: list[_Ref]) -> _Ref:
        """The element of two Varargs. There may be none, so it must ask nothing of a variable used elsewhere."""
        if not (one[0].loose or other[0].loose):
            return self._meet_closed(one[0], other[0]), ()
        if ANY in (one[0], other[0]):
            return other if one[0] is ANY else one
        if _are_apart(one, other):
            return BOTTOM, ()
        variable, bound = (one, other) if one[0].loose else (other, one)
        cell = _cell(variable)
        is_alone = cell and cell.is_diagonal and self._tuples == 1 and cell not in _cells_in([*fixed])
        return (self._meet_variable(variable, bound) or _give_up()) if is_alone and not bound[0].loose else _give_up()

    def _unify(self, kept: _Ref, other: _Ref) -> None:
        kept, other = _resolved(kept), _resolved(other)
        cell, rival = _cell(kept), _cell(other)
        if cell and rival:
            if cell is not rival:
                if rival.lower[0] is not BOTTOM:
                    cell.lower = rival.lower if cell.lower[0] is BOTTOM else _give_up()
                cell.uppers += rival.uppers
                rival.value, rival.uppers, rival.lower = kept, [], (BOTTOM, ())
        elif free := cell or rival:
            value = other if cell else kept
            free.value = _give_up() if value[0].loose and free in _cells_in([value]) else value
        elif not (kept[0].loose or other[0].loose):
            if not self._judge.equal(kept[0], other[0]):
                raise _Empty
        elif type(kept[0]) is Data and type(other[0]) is Data:
            if kept[0].head is not other[0].head:
                raise _Empty
            for one, two in zip(kept[0].parts, other[0].parts):
                self._unify((one, kept[1]), (two, other[1]))
        else:
            _give_up()

    def _closed(self, ref: _Ref) -> Term:
        return ref[0] if not ref[0].loose else _give_up() if _cells_in([ref]) else _Writer().write(ref, [])

    def _check(self, cell: _Cell) -> None:
        """Holds a value to the bounds, or else makes one bound of them all."""
        holds = self._judge.holds
        if cell.value:
            if cell.uppers or cell.lower[0] is not BOTTOM:
                value = self._closed(cell.value)
                cell.uppers *= value is not BOTTOM
                if not holds(self._closed(cell.lower), value) or not all(
                    holds(value, self._closed(u)) for u in cell.uppers
                ):
                    raise _Empty
            return
        upper: Term = BOTTOM if len(cell.uppers) == 2 and _are_apart(*cell.uppers) else ANY
        for bound in cell.uppers if upper is ANY else ():
            if cell.is_diagonal and _may_name_types(bound[0]):
                _give_up()
            upper = self._meet_closed(upper, self._closed(bound))
        lower, cell.uppers = self._closed(cell.lower), [(upper, ())]
        if not holds(lower, upper):
            _give_up()
        if upper is lower or (cell.is_diagonal and upper.flags & CONCRETE):
            cell.value = upper, ()


def _cells_in(found: list[_Row | _Ref], cells: dict[_Cell, None] | None = None, depth: int = 0) -> dict[_Cell, None]:
    """The variables that are left in these, each after those in its bounds."""
    cells = {} if cells is None else cells
    for part in found:
        if isinstance(part, _Row):
            _cells_in([*part.elements, *part.rest], cells, depth)
            continue
        mask, scope = part[0].loose, part[1]
        while mask:
            index = mask.bit_length() - 1
            mask, cell = mask ^ 1 << index, scope[index]
            if depth > 2 * tuning.LONG_RUN:  # bounds that go round in a circle
                _give_up()
            if cell.value:
                _cells_in([cell.value], cells, depth + 1)
            elif cell not in cells:
                if cell.lower[0].loose or (cell.uppers and cell.uppers[0][0].loose):
                    _cells_in([cell.lower, *cell.uppers], cells, depth + 1)
                cells[cell] = None
    return cells


class _Writer:
    def whole(self, found: _Row | _Ref) -> Term:
        """A variable that only one element has is bound around that element."""
        if not isinstance(found, _Row):
            return self._bound(found, [], list(_cells_in([found])))
        places = [_cells_in([element]) for element in found.elements]
        shared = _cells_in(found.rest)
        seen: dict[_Cell, None] = {}
        for cells in filter(None, places):
            shared.update({cell: None for cell in cells if cell in seen})
            seen.update(cells)
        outer = [cell for cell in {**seen, **shared} if cell in shared]
        elements = [
            self._bound(element, outer, [cell for cell in cells if cell not in shared])
            for element, cells in zip(found.elements, places)
        ]
        return self._wrapped(self._tuple(elements, found, outer), [], outer)

    def _bound(self, found: _Row | _Ref, outer: list[_Cell], own: list[_Cell]) -> Term:
        return self._wrapped(self.write(found, outer + own), outer, own) if own else self.write(found, outer)

    def _wrapped(self, body: Term, outer: list[_Cell], own: list[_Cell]) -> Term:
        for count in reversed(range(len(own))):
            cell, around = own[count], outer + own[:count]
            upper = self.write(cell.uppers[0], around) if cell.uppers else ANY
            if type(body) is Bound:
                body = upper if not body.index else _give_up()
                continue
            body = intern.where(self.write(cell.lower, around), upper, body, cell.binder.name)
            if body.usage > Usage.ONCE and not cell.is_diagonal:
                _give_up()
        return body

    def _tuple(self, elements: list[Term], row: _Row, around: list[_Cell]) -> Term:
        tail, length = (self.write(ref, around) if ref else None for ref in (row.tail, row.length))
        return _tuple(elements, tail, length)

    def write(self, found: _Row | _Ref, around: list[_Cell]) -> Term:
        """`around` has the variables of the result, outermost first."""
        if isinstance(found, _Row):
            return self._tuple([self.write(element, around) for element in found.elements], found, around)
        return self._term(*found, around, 0, 0)

    def _term(self, term: Term, scope: _Scope, around: list[_Cell], own: int, shift: int) -> Term:
        """`own` counts the binders entered within `term`'s reference, and `shift` those of the result outside it."""
        if not term.loose >> own:
            return term
        if type(term) is Bound:
            cell = scope[term.index - own]
            if cell.value:
                return self._term(*cell.value, around, 0, shift + own)
            return intern.bound(len(around) - 1 - around.index(cell) + shift + own)
        is_where = type(term) is Where
        parts = [
            self._term(part, scope, around, own + (is_where and n == 2), shift) for n, part in enumerate(term.parts)
        ]
        if tuple(parts) == term.parts:
            return term
        if type(term) is Data:
            if any(type(old) is Bound and type(new) is not Bound for old, new in zip(term.parts, parts)):
                _check_parameters(term, parts)
            return intern.data(term.head, tuple(parts))
        if type(term) is Tuple:
            fixed = len(term.elements)
            return _tuple(parts[:fixed], *[*parts[fixed:], None, None][:2])
        if type(term) is Where and parts[2].loose & 1 and Value not in map(type, parts) and parts[1] is not BOTTOM:
            return intern.where(parts[0], parts[1], parts[2], term.name)
        is_plain = type(term) is Union and not any(part.loose for part in parts)
        return make_union(parts) if is_plain else _give_up()


def _tuple(elements: list[Term], tail: Term | None, length: Term | None) -> Term:
    if Value in map(type, elements) or type(tail) is Value or tail is BOTTOM:
        _give_up()
    if length is not None and length.loose:
        return (
            intern.tuple_(tuple(elements), tail, length)
            if type(length) is Bound and BOTTOM not in elements
            else _give_up()
        )
    return make_tuple(elements, Vararg(tail, length) if tail else None)


def _check_parameters(term: Data, parts: list[Term]) -> None:
    """A signature's variable may be wider than the declaration allows."""
    bounded = [n for n, own in enumerate(term.head.parameters) if own.upper is not ANY or own.lower is not BOTTOM]
    if any(type(term.parts[n]) is Bound and type(parts[n]) is not Bound for n in bounded):
        if any(part.loose for part in parts):
            _give_up()
        check_arguments(term.head.parameters, parts, term.head.name)
