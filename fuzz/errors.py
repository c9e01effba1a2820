"""The errors of the fuzzer."""

from subtyping.errors import UsageError

__all__ = ["OutOfTime", "UsageError"]


class OutOfTime(BaseException):
    """The run's budget is spent. It is no `Exception`, so that Hypothesis lets it through."""
