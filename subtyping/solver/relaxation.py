"""Rules out a goal by a relaxed subtyping, in which each use of a right variable may take a value of its own.

    Tuple{Int, String} <: Tuple{Union{S, T}, T} where {S, T<:Real}

`String` fails T's bound whichever member takes `Int`. With no value to remember there is nothing to undo, so this is
memoized by pair and takes polynomial time. Any real proof is also a relaxed one, so a goal that fails here fails
whatever the store holds.

Corpus: found/solver-cover-of-pinned-chains
"""

from typing import Final

from .. import tuning
from ..caches import memo_table
from ..relation import rules
from ..relation.screens import clashes, may_hide_variable
from ..terms import intern
from ..terms.binding import open_binders
from ..terms.builtins import KIND_HEADS, inherited_parameters
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD
from ..terms.nodes import CHOICES, FLEXIBLE, RIGID, UNKNOWN, Data, Term, Tuple, Union, Var, Where
from .judge import Judge
from .samples import sample_members

# Only finished answers are written, so a query that is cut off leaves nothing behind.
_answers: Final[dict[tuple[Term, Term], bool]] = memo_table()
_bodies: Final[dict[tuple[Term, int], Term]] = memo_table()


class Relaxation:
    __slots__ = ("_answers", "_bodies", "_judge", "_under_way")

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._under_way: set[rules.Pair] = set()
        self._answers = _answers if judge.shares_memos else {}
        self._bodies = _bodies if judge.shares_memos else {}

    def _equal(self, left: Term, right: Term) -> bool:
        if type(left) is Data and type(right) is Data:
            return left.head is right.head and self.allows(left, right)
        return self.allows(left, right) and self.allows(right, left)

    def allows(self, left: Term, right: Term) -> bool:
        if left is right or left is BOTTOM or right is ANY:
            return True
        answer = self._answers.get((left, right))
        if answer is None:
            if (left, right) in self._under_way:
                return True  # a pair that meets itself again has not been ruled out
            self._judge.spend()
            self._under_way.add((left, right))
            try:
                answer = self._answers[left, right] = self._by_shape(left, right)
            finally:
                self._under_way.discard((left, right))
        return answer

    def _by_shape(self, left: Term, right: Term) -> bool:
        if type(left) is Union:
            present = frozenset(intern.members(right))
            for member in left.parts:
                if member not in present and not self.allows(member, right):
                    return False
            return True
        if type(left) is Var and left.role == FLEXIBLE:
            return self.allows(left.lower, right)
        if type(right) is Var and right.role == FLEXIBLE:
            return self.allows(left, right.upper)
        if type(left) is Where:
            return self.allows(self._opened(left, RIGID), right)
        if type(right) is Where:
            return self.allows(left, self._opened(right, FLEXIBLE))
        if type(left) is Var:
            return self.allows(left.upper, right) or self._names(right, left)
        if type(right) is Var:
            return self.allows(left, right.lower)
        if type(right) is Union:
            return self._some_member(left, right)
        if clashes(left, right, 0):
            return False
        if type(left) is Tuple and type(right) is Tuple:
            return self._elements(left, right)
        return type(left) is not Data or type(right) is not Data or self._parameters(left, right)

    def _names(self, right: Term, variable: Var) -> bool:
        """Whether `right` may take a left variable other than by way of its upper bound."""
        if type(right) is Var:
            return (variable.origin or variable) is (right.origin or right) or self.allows(variable, right.lower)
        for member in right.parts if type(right) is Union else ():
            if may_hide_variable(member) and self.allows(variable, member):
                return True
        return False

    def _some_member(self, left: Term, right: Term) -> bool:
        members = self._judge.candidates(left, right)
        if len(members) > 1 and type(left) is Tuple and left.flags & (CHOICES | UNKNOWN):
            # They may hold it between them, but then one of them holds each of its members.
            samples = [] if left.flags & UNKNOWN else sample_members(left)
            return all(sample.flags & CHOICES or self.allows(sample, right) for sample in samples)
        for member in members:
            if self.allows(left, member):
                return True
        return False

    def _elements(self, left: Tuple, right: Tuple) -> bool:
        slots = rules.slots(left, right)
        self._judge.spend(len(slots) // 16)
        for element, slot in zip(left.elements, slots, strict=False):
            if not self.allows(element, slot):
                return False
        for member in intern.members(left.tail) if left.tail and left.length is None else ():
            if _is_inhabited(member) and not self.allows(member, right.tail or ANY):
                return False
        return True

    def _parameters(self, left: Data, right: Data) -> bool:
        if left.head is not right.head and (left.head is TYPE_HEAD or left.head in KIND_HEADS):
            return True
        for first, second in zip(inherited_parameters(left, right.head), right.parts, strict=True):
            if not self._equal(first, second):
                return False
        return True

    def _opened(self, term: Where, role: int) -> Term:
        """Every use of one `where` gets the same variables here, which can only let more through."""

        def variable(binder: Where, lower: Term, upper: Term) -> Var:
            self._judge.spend(2)
            return intern.new_variable(binder.name, lower, upper, binder.usage, role)

        return self._bodies.get((term, role)) or self._bodies.setdefault((term, role), open_binders(term, variable)[1])


def _is_inhabited(term: Term, depth: int = 4) -> bool:
    """False if its unknowns may leave the term empty. Then a Vararg of it is held to nothing."""
    if type(term) is Data or not term.flags & UNKNOWN:
        return term is not BOTTOM
    if type(term) is Var:
        return term.role == FLEXIBLE and term.lower is not BOTTOM and not term.lower.flags & UNKNOWN
    if type(term) is Union:
        return depth > 0 and any(_is_inhabited(member, depth - 1) for member in term.parts[: tuning.SCREENED_WIDTH])
    if type(term) is Tuple and len(term.elements) <= tuning.SCREENED_WIDTH:
        return depth > 0 and all(_is_inhabited(element, depth - 1) for element in term.elements)
    return False
