"""What a method table holds, returns and raises."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import SubtypingError
from ..terms.nodes import Term


@dataclass(frozen=True, eq=False)
class Method:
    signature: Term
    value: Any


@dataclass(frozen=True)
class Match:
    method: Method
    # In `where` order, outermost first. None for a variable that the call leaves undefined.
    static_parameters: tuple[Term | None, ...]


@dataclass(frozen=True)
class Ambiguity:
    first: Method
    second: Method
    example: Term | None  # a call that is ambiguous: a concrete one, if one was found
    fix: Term | None  # a signature that beats both and covers their overlap, if there is one


class DispatchError(SubtypingError, TypeError):
    """A call that selects no single method. Its message is worked out when it is first read."""

    def __init__(self, call: Term, describe: Callable[[], str]) -> None:
        super().__init__(call)
        self.call = call
        self._describe = describe

    @cached_property
    def _message(self) -> str:
        return self._describe()

    def __str__(self) -> str:
        return self._message

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), self.call, str(self))


def _restored(kind: type[DispatchError], call: Term, message: str) -> DispatchError:
    error = kind.__new__(kind)
    DispatchError.__init__(error, call, lambda: message)
    return error


class NoMethodError(DispatchError):
    """No method applies. The message lists the closest candidates, and why each fails."""


class AmbiguityError(DispatchError):
    """Several methods apply and none beats all the others. `candidates` are those in the running."""

    candidates: tuple[Method, ...] = ()
    find_fix: Callable[[], Term | None] | None = None

    @cached_property
    def fix(self) -> Term | None:
        """A signature that would take the call from all the candidates."""
        return self.find_fix() if self.find_fix else None
