"""The allowance of work for one query."""

from .. import tuning
from ..errors import InvalidType, LimitReached
from ..limits import DEFAULT_STEPS
from ..native import IS_IN_USE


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

    __slots__ = ("limit", "memo_hits", "native_tries", "steps", "z3_calls")

    def __init__(self, limit: int | None = None) -> None:
        """With a limit, somebody counts the steps, and they must not depend on whether the native path was built."""
        self.limit = DEFAULT_STEPS if limit is None else limit
        self.native_tries = tuning.NATIVE_MISSES if IS_IN_USE and limit is None else 0
        self.steps = self.memo_hits = self.z3_calls = 0

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise self.exhausted()

    def exhausted(self) -> LimitReached:
        return LimitReached(f"the budget of {self.limit:,} steps")

    def report(self, budget: Budget) -> None:
        budget.steps, budget.memo_hits, budget.z3_calls = self.steps, self.memo_hits, self.z3_calls
