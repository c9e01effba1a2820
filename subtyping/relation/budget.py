"""The allowance of work for one query."""

from ..errors import InvalidType, LimitReached
from ..limits import DEFAULT_STEPS


class Budget:
    """A limit on a query's steps. After the query, it holds that query's statistics."""

    __slots__ = ("limit", "memo_hits", "steps", "z3_calls")

    def __init__(self, limit: int = DEFAULT_STEPS) -> None:
        if type(limit) is not int or limit < 0:
            raise InvalidType(f"a budget is a whole number of steps, not {limit!r}")
        self.limit = limit
        self.steps = self.memo_hits = self.z3_calls = 0

    def __repr__(self) -> str:
        return f"Budget(limit={self.limit}, steps={self.steps}, memo_hits={self.memo_hits}, z3_calls={self.z3_calls})"


class Meter:
    """Counts the work of a running query, and stops it at its limit."""

    __slots__ = ("limit", "memo_hits", "steps", "z3_calls")

    def __init__(self, limit: int = DEFAULT_STEPS) -> None:
        self.limit = limit
        self.steps = self.memo_hits = self.z3_calls = 0

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise self.exhausted()

    def exhausted(self) -> LimitReached:
        return LimitReached(f"the budget of {self.limit:,} steps")

    def report(self, budget: Budget) -> None:
        budget.steps, budget.memo_hits, budget.z3_calls = self.steps, self.memo_hits, self.z3_calls
