"""The ways in which Julia's `<:` slips, each as the reference with one rule bent.

If bending a rule changes the answer to a question, Julia may well give that other answer. None of these is Julia's
algorithm, so it may also not. docs/semantics.md has the evidence for each.
"""

from collections.abc import Iterator
from typing import Final, TypeGuard

from ..relation import rules
from ..relation.reference import Bounds, Environment, Place, Proofs, Reference
from ..terms import intern
from ..terms.binding import subterms
from ..terms.builtins import TYPEOF_BOTTOM, is_type_of_type
from ..terms.intern import BOTTOM
from ..terms.nodes import CONCRETE, FLEXIBLE, RIGID, UNKNOWN, Data, Offset, Term, Tuple, Union, Value, Var, Where


def _hidden_from(variable: Var, term: Term) -> set[Var]:
    """The variables in `term` that come into scope only after `variable` is chosen."""
    return {inner for inner in term.variables if inner.level > variable.level}


def _has_inside(term: Term, hidden: set[Var]) -> bool:
    """Whether one of them is inside a parameter or an element, and not just a member of a union or a bound."""
    nodes = subterms(term, lambda node: type(node) is not Var)
    return any(type(node) in (Data, Tuple) and not hidden.isdisjoint(node.variables) for node in nodes)


def _is_written_inside(term: Term, hidden: set[Var]) -> bool:
    """As `_has_inside`, but the bounds of a `where` do not count, however deep that stands."""
    if type(term) is Where:
        return _is_written_inside(term.body, hidden)
    is_direct = type(term) in (Data, Tuple) and not hidden.isdisjoint(term.parts)
    return is_direct or (type(term) is not Var and any(_is_written_inside(part, hidden) for part in term.parts))


def _is_roomy(variable: Var) -> bool:
    """Whether its declared bounds leave room for a value that is not known."""
    return not (variable.lower.head or variable.upper.flags & CONCRETE or variable.upper is BOTTOM)


def _is_flexible(term: Term) -> TypeGuard[Var]:
    return type(term) is Var and term.role == FLEXIBLE


def _is_left_variable(term: Term) -> bool:
    return type(term) is Var and term.role == RIGID


class MissedWhere(Reference):
    """Once Julia has opened a `where`, it cannot give a variable that type as its value.

    Box{Box} <: Box{Union{T, Int}} where T
    """

    def every_member(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        is_taken_whole = type(left) is Where and _is_flexible(right)
        return (self.below if is_taken_whole else super().every_member)(left, right, place, environment)

    def below(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        is_in_parameter = place.level > place.varargs.bit_count()
        for variable in filter(_is_flexible, intern.members(right)) if is_in_parameter else ():
            hidden = _hidden_from(variable, left)
            if left in hidden if _is_left_variable(left) else variable is right and _has_inside(left, hidden):
                known = intern.union([member for member in intern.members(right) if not member.flags & UNKNOWN])
                return super().below(left, known, place, environment)
        return super().below(left, right, place, environment)


class MissedValue(Reference):
    """Julia puts no variable below a value: `Val{0} <: Val{T} where {S, T>:S}`."""

    def add_upper(self, variable: Var, term: Term, place: Place, environment: Environment) -> Proofs:
        is_refused = type(term) is Value and variable.lower is not BOTTOM
        return iter(()) if is_refused else super().add_upper(variable, term, place, environment)


class BottomAsName(Reference):
    """As a parameter, `Type{Union{}}` is stored as `Core.TypeofBottom`, which has no parameter to match."""

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        is_refused = left is not right and TYPEOF_BOTTOM in (left, right) and Var not in (type(left), type(right))
        return iter(()) if is_refused else super().same(left, right, environment)


class StrictDiagonal(Reference):
    """Julia finds no common kind for `Type{Set{E}}` and `Type{Bool}`, since the first has a variable."""

    def fits_diagonal(self, bounds: Bounds) -> bool:
        lowers = {term for term, _ in bounds.lowers} - {BOTTOM}
        has_variable = any(
            is_type_of_type(intern.core(term)) and type(term) is not Var and not _is_plain(term) for term in lowers
        )
        tops = {term.upper if type(term) is Var else term for term in lowers}
        mixes = any(map(_is_left_variable, lowers)) and any(map(is_type_of_type, tops))
        return not (len(lowers) > 1 and (has_variable or mixes)) and super().fits_diagonal(bounds)


def _is_plain(term: Term) -> bool:
    return type(term) is Data and not term.variables


class ValueInUnion(Reference):
    """Only Julia's quick test knows that a union holds no value, and a union on the left gets past that test."""

    _has_met_union = False

    def members(self, term: Term, place: Place, right: Term | None = None) -> Iterator[Term]:
        self._has_met_union |= type(term) is Union and not place.level
        return super().members(term, place, right)

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        is_taken = (
            self._has_met_union and type(left) is Value and type(right) is Union and all(map(_is_flexible, right.parts))
        )
        return iter([environment]) if is_taken else super().same(left, right, environment)


class LaxDiagonal(Reference):
    """Julia takes a left variable for concrete if it may be, though a proof need not use it twice.

    (Tuple{S, Vararg{T}} where {T, S<:T}) <: (Tuple{Vararg{R}} where R)
    """

    def fits_diagonal(self, bounds: Bounds) -> bool:
        lowers = [rules.unnarrowed(term) for term, _ in bounds.lowers if not term.flags & UNKNOWN]
        tops = [
            top
            for top in lowers
            if type(top) is Var and top.role == RIGID and intern.may_be_diagonal(top.usage, top.lower)
        ]
        return any(all(self.holds(term, top) for term in lowers) for top in tops) or super().fits_diagonal(bounds)


class EscapingVariable(Reference):
    """Julia lets a left variable leave its parameter as a member of a union.

    Vector{Vector{Union{T, Int}} where T} <: (Vector{Vector{T}} where T)
    """

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        for variable, value in (left, right), (right, left):
            if _is_flexible(variable) and type(value) is not Var and (hidden := _hidden_from(variable, value)):
                if _is_roomy(variable) and not _is_written_inside(value, hidden):
                    return iter([environment])
        return super().same(left, right, environment)


class UncheckedBound(Reference):
    """Julia skips the check against the very type that is the bound: `Ref{Int} <: Ref{T} where Real<:T<:Int`."""

    def add_lower(self, variable: Var, term: Term, place: Place, environment: Environment) -> Proofs:
        is_skipped = term is variable.lower and self._is_empty(variable)
        return iter([environment]) if is_skipped else super().add_lower(variable, term, place, environment)

    def add_upper(self, variable: Var, term: Term, place: Place, environment: Environment) -> Proofs:
        is_skipped = term is variable.upper and self._is_empty(variable)
        return iter([environment]) if is_skipped else super().add_upper(variable, term, place, environment)

    def _is_empty(self, variable: Var) -> bool:
        return bool((variable.lower.flags | variable.upper.flags) & UNKNOWN) or not self.holds(*variable.parts[:2])


class DroppedBound(Reference):
    """Julia keeps one upper bound for a variable, and where a left variable is one, it forgets the declared one.

    (Box{Box{P}} where P) <: (Box{Union{Box{X}, Y}} where {X<:Int, Y})
    """

    def consistent(self, variable: Var, lower: tuple[Term, int], upper: Term, environment: Environment) -> Proofs:
        is_dropped = upper is variable.upper and any(map(_is_left_variable, environment[variable].uppers[1:]))
        return iter([environment]) if is_dropped else super().consistent(variable, lower, upper, environment)


class LooseLength(Reference):
    """Julia does not tie a length to another that differs from it by a constant."""

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        lowers = environment[right].lowers[1:] if _is_flexible(right) else ()
        has_offset = type(left) is Offset and any(term is left.base for term, _ in lowers)
        return iter([environment]) if has_offset else super().same(left, right, environment)


# For our yes and for our no: each bent rule that could turn it, with the name of its departure.
SLIPS: Final[dict[bool, dict[type[Reference], str]]] = {
    True: {
        MissedWhere: "missed-value",
        MissedValue: "missed-value",
        BottomAsName: "bottom-as-name",
        StrictDiagonal: "kind-of-variable",
    },
    False: {
        ValueInUnion: "value-in-union",
        LaxDiagonal: "lax-diagonal",
        EscapingVariable: "escaping-variable",
        UncheckedBound: "unchecked-bound",
        DroppedBound: "bound-in-parameter",
        LooseLength: "length-offset",
    },
}
