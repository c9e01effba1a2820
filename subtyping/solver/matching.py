"""One pass over an ordinary signature, with no right variable opened and no store.

    Tuple{Vector{Int}, Int} <: Tuple{Vector{T}, T} where T<:Real

The parameter pins T to `Int`, and the other use and the bound are checked afterwards. Nothing was chosen, so a
failure is final. `match(judge, left, right)` equals `witness(left, right) is not None` wherever it gives an answer,
and gives None as soon as it meets a choice.

Corpus: growth/distinct-unions-vararg
"""

from __future__ import annotations

from typing import Final

from .. import tuning
from ..caches import memo_table
from ..relation import rules
from ..relation.screens import clashes
from ..terms.binding import open_binders
from ..terms.builtins import KIND_HEADS, inherited_parameters
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD, core, integer, may_be_diagonal, members
from ..terms.nodes import (
    CHOICES,
    CONCRETE,
    NARROWED,
    OPENS,
    PINNED,
    SPLITS,
    Bound,
    Data,
    Term,
    Tuple,
    Union,
    Value,
    Var,
    Where,
)
from .judge import Judge

_openings: Final[dict[Term, list[tuple[list[Var], Term]]]] = memo_table()


class _Slot:
    """A right variable: its binder, the slots outside it, and what it has met."""

    __slots__ = ("binder", "lowers", "outer", "value")

    def __init__(self, binder: Where, outer: tuple[_Slot, ...]) -> None:
        self.binder = binder
        self.outer = outer
        self.value: Term | None = None
        self.lowers: tuple[Term, ...] = ()


class _Pass:
    """The slots whose bounds are still to check, and the left variables in use."""

    __slots__ = ("is_trial", "taken", "unchecked")

    def __init__(self, taken: frozenset[Var], is_trial: bool = False) -> None:
        self.taken = taken
        self.is_trial = is_trial
        self.unchecked: list[_Slot] = []

    def opened(self, left: Where) -> Term:
        """The body of `left`, with variables that no other part of the question has."""
        openings = _openings.setdefault(left, [])
        opening = next((known for known in openings if self.taken.isdisjoint(known[0])), None)
        if opening is None:
            openings.append(opening := open_binders(left))
        self.taken = self.taken.union(opening[0])
        return opening[1]


def match(judge: Judge, left: Term, right: Where) -> bool | None:
    state = _Pass(left.variables | right.variables if right.variables else left.variables)
    verdict = _below(judge, left, right, (), state, False)
    # Inner variables first, since their bounds say more about the outer ones.
    while verdict and state.unchecked:
        verdict = _within_bounds(judge, state.unchecked.pop(), state)
    return verdict


def match_unopened(judge: Judge, left: Where, right: Term) -> bool | None:
    """Settles `left <: right` from names and upper bounds, where the left's variables do not matter."""
    body, pattern = left.core, core(right)
    if (
        type(body) is not Tuple
        or type(pattern) is not Tuple
        or body.tail is not None
        or left.size > tuning.MATCHED_SIZE
    ):
        return None
    binders = [left]
    while type(inner := binders[-1].body) is Where:
        binders.append(inner)
    verdict: bool | None = True if pattern is right and pattern.length is None else None
    for element, slot in zip(body.elements, rules.slots(body, pattern)):
        if slot is ANY or slot.loose:
            continue
        if type(element) is Bound and not slot.variables:
            element = binders[-1 - element.index].upper
        if not element.loose:
            if not judge.holds(element, slot):
                return False
        elif not _accepts_every_instance(slot, element):
            verdict = None
    return verdict and rules.fits_lengths(body, pattern)


def _accepts_every_instance(slot: Term, element: Term) -> bool:
    """Whether `slot` is a bare name, with no bounds on its parameters, at or above that of `element`."""
    if element.head is None or slot.head not in element.head.ancestors or slot is not slot.head.wrapper:
        return False
    while type(slot) is Where and slot.lower is BOTTOM and slot.upper is ANY:
        slot = slot.body
    return type(slot) is Data


def _below(
    judge: Judge, left: Term, right: Term, scope: tuple[_Slot, ...], state: _Pass, in_bound: bool
) -> bool | None:
    """`scope` has the innermost variable first."""
    if type(left) is Var and type(right) is not Bound:
        if right.head is None or left.role == PINNED:
            return None
        return _below(judge, left.upper, right, scope, state, in_bound)
    while type(right) is Where:
        scope = (_Slot(right, scope), *scope)
        state.unchecked.append(scope[0])
        right = right.body
    if type(right) is Bound:
        slot = scope[right.index]
        if left.flags & (SPLITS | NARROWED) or (in_bound and may_be_diagonal(slot.binder.usage, slot.binder.lower)):
            return None
        slot.lowers += (left,)
        return True
    if type(left) is Where and not (in_bound or left.flags & CHOICES):
        return _below(judge, state.opened(left), right, scope, state, False)
    if type(left) is Data and type(right) is Data:
        if right.head not in left.head.ancestors:
            return None if left.head is TYPE_HEAD else False
        return None if left.head in KIND_HEADS else _equal(judge, inherited_parameters(left, right.head), right, scope)
    if type(left) is Tuple and type(right) is Tuple:
        return _tuple(judge, left, right, scope, state, in_bound)
    if left is BOTTOM or clashes(left, right):
        return left is BOTTOM
    if type(left) is Union and len(left.parts) <= tuning.SCREENED_WIDTH and left.size <= tuning.MATCHED_SIZE:
        return None if all(_may_fit(judge, member, right, scope, state, in_bound) for member in left.parts) else False
    if type(right) is not Union or type(left) is Value or left.flags & (CHOICES | OPENS):
        return None
    possible = [member for member in right.parts if not clashes(left, member)]
    for member in possible:
        if not member.loose and judge.holds(left, member):
            return True
    possible = [member for member in possible if member.loose]
    # The member that is left is walked again, so trials within trials would double the work at each level.
    if len(possible) > 1 and not state.is_trial:
        possible = [member for member in possible if _may_fit(judge, left, member, scope, state, in_bound)]
    if len(possible) == 1:
        return _below(judge, left, possible[0], scope, state, in_bound)
    return None if possible else False


def _may_fit(judge: Judge, left: Term, right: Term, scope: tuple[_Slot, ...], state: _Pass, in_bound: bool) -> bool:
    """Tries a member of a union on either side, and leaves the slots as they were."""
    saved = [(slot.value, slot.lowers) for slot in scope]
    verdict = _below(judge, left, right, scope, _Pass(state.taken, is_trial=True), in_bound)
    for slot, before in zip(scope, saved):
        slot.value, slot.lowers = before
    return verdict is not False


def _tuple(
    judge: Judge, left: Tuple, right: Tuple, scope: tuple[_Slot, ...], state: _Pass, in_bound: bool
) -> bool | None:
    slots = right.elements
    surplus = len(left.elements) - len(slots)
    if surplus > tuning.MATCHED_SIZE:
        return None
    if left.tail is not None:
        if rules.stretches(left) or right.length is not None or (right.tail is not None and right.tail.loose):
            return None
        if right.tail is None or not judge.holds(left.tail, right.tail):
            return False
    if surplus or right.tail is not None:
        if not rules.fits_lengths(left, right):
            return False
        slots = rules.slots(left, right)
        if right.length is not None:
            verdict = _pin(judge, integer(surplus), right.length, scope)
            if not verdict:
                return verdict
    for element, slot in zip(left.elements, slots):
        if slot.loose:
            verdict = _below(judge, element, slot, scope, state, in_bound)
            if not verdict:
                return verdict
        elif element is not slot and not judge.holds(element, slot):
            return False
    return True


def _equal(judge: Judge, parameters: tuple[Term, ...], right: Term, scope: tuple[_Slot, ...]) -> bool | None:
    for value, pattern in zip(parameters, right.parts):
        if value is not pattern:
            verdict = _pin(judge, value, pattern, scope)
            if not verdict:
                return verdict
    return True


def _pin(judge: Judge, value: Term, pattern: Term, scope: tuple[_Slot, ...]) -> bool | None:
    if type(pattern) is Bound:
        slot = scope[pattern.index]
        if slot.value is None:
            slot.value = value
            return True
        return judge.equal(value, slot.value)
    if not pattern.loose:
        return judge.equal(value, pattern)
    if type(value) is Data and type(pattern) is Data:
        return value.head is pattern.head and _equal(judge, value.parts, pattern, scope)
    if type(value) is Tuple and type(pattern) is Tuple and value.tail is None and pattern.tail is None:
        return len(value.parts) == len(pattern.parts) and _equal(judge, value.parts, pattern, scope)
    if type(value) is Var and value.lower is BOTTOM:
        # Nothing with a name is below a left variable that has no lower bound.
        return False if any(member.head for member in members(pattern)) else None
    return False if clashes(value, pattern) or any(clashes(member, value) for member in members(pattern)) else None


def _within_bounds(judge: Judge, slot: _Slot, state: _Pass) -> bool | None:
    binder, lowers, value = slot.binder, slot.lowers, slot.value
    if binder.lower.loose:
        return None
    if value is not None:
        for lower in lowers if binder.lower is BOTTOM else (binder.lower, *lowers):
            if not judge.holds(lower, value):
                return False
        lowers = (value,)
    elif len(lowers) > 1 and may_be_diagonal(binder.usage, binder.lower):
        plain = binder.lower is BOTTOM and lowers[0].flags & CONCRETE and lowers.count(lowers[0]) == len(lowers)
        if not (plain or rules.fits_one_concrete_type((binder.lower, *lowers), lowers, judge.equal)):
            return False
    for lower in lowers if binder.upper is not ANY else ():
        if not binder.upper.loose:
            if not judge.holds(lower, binder.upper):
                return False
        elif lower.flags & (CHOICES | OPENS) or len(lowers) > 1:
            return None
        elif lower is not BOTTOM:
            return _below(judge, lower, binder.upper, slot.outer, state, True)
    return True
