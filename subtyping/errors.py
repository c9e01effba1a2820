"""The errors that types and queries raise."""


class SubtypingError(Exception):
    """The base of every error that this package raises."""


class InvalidType(SubtypingError):
    """Text or parts that do not make a well-formed type or declaration."""


class TooLarge(InvalidType):
    """A type that is deeper or wider than the documented limits."""


class Undecided(SubtypingError):
    """A query that reached a limit before it reached an answer."""


class LimitReached(Undecided):
    """Raised inside an engine, where the query's name is not at hand; entry points add it."""


class FileError(SubtypingError):
    """A file that cannot be read or written, or that is not what it should be."""


class UsageError(SubtypingError):
    """A bad argument of a command, or a program that it cannot use."""


class Unknowable(InvalidType):
    """Only running the program would tell. Any other `InvalidType` is an error in Julia too."""
