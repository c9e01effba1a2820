"""How much work one intersection may put into being tight.

    NTuple{30, Union{Box{Int}, Box{Bool}}} ∩ (Tuple{Union{Box{T1}, T2}, Union{Box{T2}, T3}, ...} where ...)

The exact result has exponentially many members. Leaving a constraint out only widens the result, so past an allowance
the optional work stops. Only the intersection's own steps count, and closed questions at most by their expected cost.
So the result is the same whatever the memo holds.

Corpus: reports/vararg-of-open-union-meet
"""

from collections.abc import Callable
from typing import Final, TypeVar

from ... import tuning
from ...solver import Judge
from ...terms.nodes import Term
from .widening import Widener

# About what an intersection costs for each pair of variables, one from either side.
_STEPS_PER_PAIR: Final = 64
_Result = TypeVar("_Result")


def share(allowance: int, parts: int) -> int:
    """Rounded to a power of two, so that the same parts of different types meet in the memo."""
    return max(tuning.LEAST_SHARE, allowance >> max(0, parts - 1).bit_length())


class _Tired(Exception):
    pass


class Effort(Judge):
    """Passes questions and steps on to the query's own judge."""

    __slots__ = ("_judge", "_optional", "widener")
    shares_memos = False

    def __init__(self, judge: Judge, allowance: int) -> None:
        super().__init__(allowance)
        self._judge = judge
        self._optional = False
        self.widener = Widener(self)

    def holds(self, left: Term, right: Term) -> bool:
        return self._judge.holds(left, right)

    def equal(self, left: Term, right: Term) -> bool:
        return self._judge.equal(left, right)

    def candidates(self, left: Term, right: Term) -> list[Term]:
        return self._judge.candidates(left, right)

    def spend(self, steps: int = 1) -> None:
        self._judge.spend(steps)
        self.steps += steps
        if self._optional and self.steps > self.limit:
            raise _Tired

    def scale_to_work_done(self) -> None:
        """Large types take many steps just to walk, and get an allowance to match."""
        self.limit += 2 * self.steps

    def can_afford_meet(self, left: Term, right: Term) -> bool:
        """Takes out of the allowance what it should cost to close these two terms and intersect them."""
        ours, theirs = len(left.variables), len(right.variables)
        self.steps += _STEPS_PER_PAIR * (ours * theirs or ours + theirs)
        return not self.is_tired

    @property
    def is_tired(self) -> bool:
        return self.steps > self.limit

    def unless_tired(self, work: Callable[[], _Result]) -> _Result | None:
        """None if the allowance runs out before `work` ends."""
        was_optional, self._optional = self._optional, True
        try:
            return work()
        except _Tired:
            if was_optional:
                raise
            return None
        finally:
            self._optional = was_optional
