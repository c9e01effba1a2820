"""The constraints that an intersection puts on the variables of both sides.

    Type{T} <: DataType,  where T is still unknown

They are the solver's, with one difference. The solver fails this goal, because Julia's `<:` does, though T = Int
would satisfy it. Here that would lose values, so such goals pass. To let a goal pass can only widen the result.

Corpus: found/solver-failing-core-after-guesses
"""

from collections.abc import Iterable
from typing import Final, NamedTuple, Self, TypeGuard

from ... import tuning
from ...relation.loopholes import may_be_of_kind, possible_kinds
from ...relation.rules import is_minimum
from ...solver import Bounds, Choice, Goal, Place, Scopes, Store
from ...terms import intern
from ...terms.builtins import KIND_HEADS
from ...terms.intern import ANY, BOTTOM, TYPE_HEAD
from ...terms.nodes import FLEXIBLE, UNKNOWN, Data, Offset, Term, Tuple, Var
from ...terms.occurrences import Usage
from ...terms.substitution import Inheriting

# The variables of both sides have level 0. A goal at level 1 keeps its own variables out of them.
INSIDE: Final = Place(1)


class Ceiling(NamedTuple):
    """The intersection of some of a variable's upper bounds."""

    term: Term
    merged: frozenset[Term]


class Constraints(Store):
    __slots__ = ("ceilings", "equations", "inhabited")

    def __init__(self, scopes: Scopes) -> None:
        super().__init__(scopes)
        self.equations: tuple[tuple[Var, Term], ...] = ()
        self.inhabited: frozenset[Var] = frozenset()  # variables that stand for the type of one value
        self.ceilings: dict[Var, Ceiling] = {}

    def branch(self, choices: Iterable[Choice] = ()) -> Self:
        copy = super().branch(choices)
        copy.equations, copy.inhabited, copy.ceilings = self.equations, self.inhabited, self.ceilings
        return copy

    def fork(self) -> Self:
        return self.branch(self.choices)

    def given(self, *goals: Goal) -> list[Self]:
        """The store with the goals added: itself if they change nothing, and none if they fail."""
        trial = self.fork()
        if not trial.add(goals):
            return []
        return [trial if trial.touched or len(trial.choices) > len(self.choices) else self]

    def stand_in(self, value: Term) -> Term:
        return value

    def current(self, term: Term) -> Term:
        """The term with the values of its settled variables written in."""
        if self.settled.keys().isdisjoint(term.variables):
            return term
        known = len(self._renamed)
        result = Inheriting(self.settled, self._renamed).of_optional(term)
        self.scopes.judge.spend(3 * (len(self._renamed) - known) + len(self.settled) // 64)
        return result

    def equate(self, left: Term, right: Term, urgent: bool) -> bool:
        if is_minimum(right) and type(left) is Var and not left.level:
            # "At least k" is `M + k` for a new M, which a tuple can spell.
            assert type(right) is Offset
            rest = self.scopes.variable("N", BOTTOM, ANY, Usage.INVARIANT, FLEXIBLE, 0)
            self.scopes.homes[rest] = Place(0)
            right = intern.offset(rest, right.count)
        if _is_parameter(left) and _is_parameter(right) and (self._is_crowded(left) or self._is_crowded(right)):
            outer, inner = sorted([left, right], key=lambda variable: variable.serial)
            return self._pin(inner, outer)
        for variable, value in (left, right), (right, left):
            if urgent and type(variable) is Var and variable.role == FLEXIBLE and not value.level + variable.level:
                self.equations += ((variable, value),)
                break
        return super().equate(left, right, urgent)

    def _is_crowded(self, variable: Var) -> bool:
        return len(self.bounds_of(variable).lowers) > tuning.EQUAL_VARIABLES

    def settle(self, variable: Var, value: Term) -> None:
        for alias in [alias for alias, known in self.settled.items() if known is variable]:
            self._pinned_by = {**self._pinned_by, alias: self._pinned_by.get(alias, 0) | self.reason}
            super().settle(alias, value)
        super().settle(variable, value)

    def below_known(self, left: Term, right: Term) -> bool:
        return super().below_known(left, right) or may_be_of_kind(left, right)

    def below_nominal(self, left: Data, right: Data, place: Place) -> bool:
        if left.head is TYPE_HEAD and right.head in KIND_HEADS:
            operand = left.parts[0]
            return bool(type(operand) is Var and operand.flags & UNKNOWN) or right in possible_kinds(operand)
        return super().below_nominal(left, right, place)

    def below_some(self, goal: Goal, ways: list[Goal]) -> bool:
        # A variable in a tuple may turn out to be a union that takes several of the ways.
        spreads = len(ways) > 1 and type(goal.left) is Tuple and _exposes_unknown(goal.left)
        return spreads or super().below_some(goal, ways)

    def below_tuple(self, goal: Goal, left: Tuple, right: Tuple, place: Place) -> bool:
        if left.tail is None or not (left.length or left.tail).flags & UNKNOWN:
            return super().below_tuple(goal, left, right, place)
        # The Vararg may turn out to be empty, and then its element is held to nothing.
        emptied = Goal(left.length, intern.integer(0), None) if left.length else Goal(left.tail, BOTTOM, place)
        ways = [(emptied, Goal(intern.tuple_(left.elements), right, place))]
        usual = self.tuple_goals(goal, left, right, place)
        return self.offer(Choice(goal, (*([] if usual is None else [tuple(usual)]), *ways)))

    def is_concrete(self, variable: Var, bounds: Bounds) -> bool:
        return any(term.flags & UNKNOWN for term, _ in bounds.lowers) or super().is_concrete(variable, bounds)


def _is_parameter(term: Term) -> TypeGuard[Var]:
    """Whether this is an unknown of one of the two sides that the diagonal rule leaves alone."""
    return type(term) is Var and term.role == FLEXIBLE and term.usage == Usage.INVARIANT and not term.level


def _exposes_unknown(term: Term) -> bool:
    waiting, visited = [term], set()
    while waiting:
        term = waiting.pop()
        if term.flags & UNKNOWN and term not in visited and type(term) is not Data:
            if type(term) is Var:
                return True
            visited.add(term)
            waiting += term.elements if type(term) is Tuple else term.parts
    return False
