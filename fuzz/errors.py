"""The errors of the fuzzer."""

from subtyping import SubtypingError


class UsageError(SubtypingError):
    """A bad argument, file or target. The command line prints it and exits with status 2."""


class OutOfTime(BaseException):
    """The run's budget is spent. It is no `Exception`, so that Hypothesis lets it through."""
