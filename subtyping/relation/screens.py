"""Quick ways to tell that a type is not below another, or shares no value with it. None is ever wrong."""

import itertools
from typing import Any, TypeGuard

from .. import tuning
from ..terms import intern
from ..terms.builtins import KIND_HEADS
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD, core
from ..terms.nodes import FLEXIBLE, IRREGULAR, PINNED, RIGID, Bound, Data, Term, Tuple, Union, Value, Var, Where
from .rules import lengths_clash, lengths_differ


def are_disjoint_by_name(left: Term, right: Term) -> bool:
    """Every type has one supertype, so two names share values only if one is above the other."""
    first, second = left.head, right.head
    if first is None or second is None:
        return False
    return first not in second.ancestors and second not in first.ancestors


def clashes(left: Term, right: Term, depth: int = tuning.SCREEN_DEPTH) -> bool:
    """Whether no member of `left` can be below `right`, whatever the variables turn out to be."""
    low, high = left.head, right.head
    if low is None or high is None:
        if type(left) is Union and 0 < len(left.parts) <= tuning.SCREENED_WIDTH:
            for member in left.parts:
                if not clashes(member, right, depth):
                    return False
            return True
        if type(right) is Union and len(right.parts) <= tuning.SCREENED_WIDTH and (low is not None or _is_rigid(left)):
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
        if lengths_clash(left, right):
            return True
        elements = left.elements if depth == tuning.SCREEN_DEPTH else left.elements[: depth and tuning.SCREENED_WIDTH]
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


# The binders around a subterm, innermost first, as a linked list.
Binders = tuple[Where, Any] | None
Scoped = tuple[Term, Binders]


def erased(term: Term, scope: Binders) -> Scoped:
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


def escapes(
    left: Term, right: Term, ours: Binders = None, theirs: Binders = None, depth: int = tuning.SCREEN_DEPTH + 1
) -> bool:
    """Whether some member of `left` is plainly outside `right`, judging variables by their upper bounds."""
    if right is ANY or (left is right and not left.loose):
        return False
    if type(left) is not Data:
        left, ours = erased(left, ours)
    if type(right) is not Data:
        right, theirs = erased(right, theirs)
    if type(left) is Union and depth:
        return any(escapes(member, right, ours, theirs, depth - 1) for member in left.parts[: tuning.SCREENED_MEMBERS])
    if left.head is not right.head or (type(left) is not Data and type(left) is not Tuple) or not depth:
        return clashes(left, right)
    if type(left) is Tuple and type(right) is Tuple:
        if lengths_clash(left, right):
            return True
        pairs = zip(left.elements[: None if depth > tuning.SCREEN_DEPTH else tuning.SCREENED_WIDTH], right.elements)
    else:
        pairs = zip(left.parts, right.parts)
    for first, second in pairs:
        if first is not second and type(left) is Data and not (first.flags | second.flags) & IRREGULAR:
            return True
        if escapes(first, second, ours, theirs, depth - 1):
            return True
    return False


def plainly_disjoint(
    left: Term, right: Term, ours: Binders = None, theirs: Binders = None, depth: int = tuning.SCREEN_DEPTH
) -> bool:
    """A quick look at names, lengths, upper bounds and fixed parameters. False settles nothing."""
    if left is right:
        return False
    if are_disjoint_by_name(left, right):
        return True
    (left, ours), (right, theirs) = erased(left, ours), erased(right, theirs)
    if left.head is not right.head or left.head is None:
        pairs = itertools.product(intern.members(left), intern.members(right))
        narrow = len(intern.members(left)) * len(intern.members(right)) <= tuning.SCREENED_WIDTH
        return narrow and all(itertools.starmap(are_disjoint_by_name, pairs))
    if type(left) is Tuple and type(right) is Tuple:
        if lengths_differ(left, right):
            return True
        elements = left.elements if depth == tuning.SCREEN_DEPTH else left.elements[: depth and tuning.SCREENED_WIDTH]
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
