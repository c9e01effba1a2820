"""The vocabulary that both engines share: tuple lengths, scopes and the diagonal test.

Nothing here searches or recurses into a subtyping question.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ..terms import intern
from ..terms.binding import close_binders, outermost_first, rename, subterms
from ..terms.builtins import is_type_of_type, kind_of
from ..terms.intern import ANY, BOTTOM, is_leaf, may_be_diagonal
from ..terms.nodes import CONCRETE, FLEXIBLE, NARROWED, PINNED, RIGID, UNKNOWN, Offset, Term, Tuple, Value, Var
from ..terms.occurrences import Usage

Pair = tuple[Term, Term]


class Alignment(NamedTuple):
    """What must hold for one tuple to be below another."""

    fixed: list[Pair]  # for each fixed element of the left, its place on the right
    repeated: list[Pair]  # the left's Vararg element, and each right element that it may meet
    lengths: Pair | None  # two lengths that must be equal


def stretches(left: Tuple) -> bool:
    """Only a length that the right side chooses can stretch to fit."""
    return type(left.length) is Var and left.length.role != RIGID


def lengths_clash(left: Tuple, right: Tuple) -> bool:
    """Whether the lengths alone keep `left` from being below `right`, whatever the variables turn out to be."""
    surplus = len(left.elements) - len(right.elements)
    return right.tail is None if surplus > 0 else surplus < 0 and left.length is None


def lengths_differ(left: Tuple, right: Tuple) -> bool:
    """Whether no tuple has a length that both allow."""
    surplus = len(left.elements) - len(right.elements)
    return right.tail is None if surplus > 0 else surplus < 0 and left.tail is None


def slots(left: Tuple, right: Tuple) -> tuple[Term, ...]:
    """The elements of `right`, with its Vararg written out as far as the fixed elements of `left` go."""
    surplus = len(left.elements) - len(right.elements)
    return right.elements + (right.tail,) * surplus if surplus > 0 and right.tail else right.elements


def fits_lengths(left: Tuple, right: Tuple) -> bool:
    """For a `left` that cannot stretch, and a `right` whose length names no variable: whether the lengths fit."""
    surplus = len(left.elements) - len(right.elements)
    return surplus >= 0 if right.tail is not None else not surplus and left.tail is None


def align(left: Tuple, right: Tuple, any_length: Callable[[], Term]) -> Alignment | None:
    """None if the lengths rule it out. `any_length` makes a variable for a free left length."""
    surplus = len(left.elements) - len(right.elements)
    if lengths_clash(left, right) if stretches(left) else not fits_lengths(left, right):
        return None
    fixed = list(zip(left.elements, slots(left, right), strict=False))
    if left.tail is None:
        return Alignment(fixed, [], (intern.integer(surplus), right.length) if right.length else None)
    rest = right.elements[len(left.elements) :] + (() if right.tail is None else (right.tail,))
    repeated = [(left.tail, element) for element in rest]
    if right.tail is not None and right.length is None and surplus >= 0:
        return Alignment(fixed, repeated, None)
    needed = intern.integer(0) if right.tail is None else right.length or ANY
    lengths = intern.offset(left.length or any_length(), max(surplus, 0)), intern.offset(needed, max(-surplus, 0))
    return Alignment(fixed, repeated, lengths)


def is_minimum(length: Term) -> bool:
    """Whether this says "at least", so that it is a bound to stay below and not a value to equal."""
    return type(length) is Offset and length.base is ANY


def cancel_offsets(left: Term, right: Term) -> Pair | None:
    """The same equation between two values with a common count taken off; None if it has no solution."""
    counts = []
    for side in left, right:
        if type(side) is Offset:
            counts.append(side.count)
        elif type(side) is Value and type(side.python) is int and side.python > 0:
            counts.append(side.python)
        else:
            return None
    if type(left) is Value and type(right) is Value:
        return None
    return intern.offset(left, -min(counts)), intern.offset(right, -min(counts))


def narrowed(variable: Var, member: Term) -> Var:
    """One use of a left variable, taken to lie in one member of its upper bound."""
    origin = variable.origin or variable
    return intern.variable(origin.name, origin.lower, member, origin.usage, RIGID, origin.level, origin.serial, origin)


def unnarrowed(term: Term) -> Term:
    if not term.flags & NARROWED:
        return term
    return rename(term, {variable: variable.origin for variable in term.variables if variable.origin})


def goes_by_its_bound(left: Term, right: Term) -> bool:
    """Whether a left variable hands this `where` on to its upper bound, unopened.

    In `Box{Box{<:Box}} <: (Box{Box{<:T}} where T>:Box{Int})`, all that is below T must be below `Box`. Opened first,
    that would be one `Box{S}` for all of T.
    """
    if type(left) is not Var or not left.upper.flags & UNKNOWN:
        return False
    return not right.variables or all(member.head for member in intern.members(intern.core(right)))


def repeats_for(variable: Var, varargs: int) -> bool:
    """Whether one of the left Varargs at these levels, given as bits, lies inside the variable's scope."""
    return varargs >> variable.level > 1


def as_lower_bound(variable: Var, term: Term, varargs: int) -> Term:
    """The least type above `term` that the right variable may mention.

    A variable is chosen before the left variables of deeper scopes are, so it cannot depend on them.
    """
    level, is_diagonal = variable.level, may_be_diagonal(variable.usage, variable.lower)
    # A piece of a left variable is enough for a bound that is known, so `S where S<:B` takes all that B does.
    if is_diagonal or variable.upper.flags & UNKNOWN or term.level > level:
        term = unnarrowed(term)
    if term.level <= level:
        return term
    if is_diagonal and type(term) is Var and may_be_diagonal(term.usage, term.lower):
        # No parameter names the right variable, so it may follow a concrete one that a parameter hides.
        if not repeats_for(variable, varargs & (2 << term.level) - 1):
            return term
    if type(term) is Offset:
        return term if term.flags & UNKNOWN else ANY
    # A flexible variable is left as it is, whatever its bounds mention: its own lower bounds follow it.
    inside = subterms(term, lambda node: node.level > level and not (type(node) is Var and node.role == FLEXIBLE))
    hidden = [node for node in inside if type(node) is Var]
    return close_binders(outermost_first(hidden), term, keep_usage=True)


def is_sealed(variable: Var, upper: Term, level: int) -> bool:
    """Whether an upper bound, met at this level, has right variables that must each serve all that is below it.

    In `Box{T} <: (Box{Box{S}} where S)` the bound `Box{S}` is met inside a parameter. One S must serve all of T,
    so T cannot be the whole family `Box`. In `Tuple{T} <: (Tuple{Box{S}} where S)` it can.
    """
    return level > upper.level > variable.level and bool(upper.flags & UNKNOWN)


def as_upper_bound(variable: Var, upper: Term, lower: Term) -> Term:
    """`upper`, with its hidden left variables out of reach of the right variables in `lower`.

    One value of T must be below `Box{R}` for every R. So if T is above `Box{S}`, then S cannot be chosen to be R.
    """
    if not (lower.flags & UNKNOWN and variable.level < min(lower.level, upper.level)):
        return upper
    deeper: dict[Var, Term] = {}
    for old in outermost_first(upper.variables):
        if old.role == RIGID and variable.level < old.level <= lower.level:
            floor, ceiling = rename(old.lower, deeper), rename(old.upper, deeper)
            deeper[old] = intern.variable(old.name, floor, ceiling, old.usage, RIGID, lower.level + 1, old.serial)
    return rename(upper, deeper)


def fits_one_concrete_type(
    lowers: Iterable[Term], counted: Collection[Term], equal: Callable[[Term, Term], bool]
) -> bool:
    """The diagonal test: whether one concrete type is above all of a variable's lower bounds.

    `counted` are those that came from its uses. More bounds never turn a no into a yes, so the
    test can be made after each.
    """
    bounds = _known_members(lowers)
    uses = _known_members(counted)
    variables = [use for use in uses if type(use) is Var]
    # Julia keeps two unrelated variables apart even if one concrete type is above both.
    if any(a not in _chain(b) and b not in _chain(a) for a in variables for b in variables):
        return False
    for candidate in dict.fromkeys(above for bound in bounds for above in _chain(bound)):
        if type(candidate) is Var:
            repeated = candidate.usage == Usage.REPEATED or all(use is candidate for use in uses)
            concrete = repeated and may_be_diagonal(candidate.usage, candidate.lower)
        else:
            concrete = is_leaf(candidate)
        if concrete and all(_under(bound, candidate, equal) for bound in bounds):
            return True
    return not bounds


def _known_members(terms: Iterable[Term]) -> list[Term]:
    """A flexible variable says nothing itself: its own lower bounds follow it."""
    found: list[Term] = []
    for term in terms:
        for member in intern.members(term):
            if type(member) is Var and member.role == PINNED:
                found += _known_members([member.upper])
            elif type(member) is not Var or member.role == RIGID:
                found.append(member)
    return list(dict.fromkeys(found))


def _chain(term: Term) -> list[Term]:
    """The term, the upper bounds above a variable, and the kind above a `Type{...}`."""
    chain = [term]
    while type(term) is Var:
        term = term.upper
        chain.append(term)
    if is_type_of_type(term := intern.core(term)) and (kind := kind_of(term.parts[0])):
        chain.append(kind)
    return chain


def _under(bound: Term, concrete: Term, equal: Callable[[Term, Term], bool]) -> bool:
    chain = _chain(bound)
    if concrete in chain or BOTTOM in chain:
        return True
    top = concrete.lower if type(concrete) is Var else concrete
    return top in chain or any(above.flags & top.flags & CONCRETE and equal(above, top) for above in chain)
