"""What an expression is known to be: a type, or a value of a known type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import InvalidType, TooLarge, Unknowable
from ..limits import MAX_ITEMS
from ..syntax.scope import julia_library
from ..terms import values
from ..terms.build import Vararg
from ..terms.builtins import kind_of, type_of_type
from ..terms.nodes import CONCRETE, Term, Value

if TYPE_CHECKING:
    from ..questions.answers import Answer
    from .grammar import Syntax


@dataclass(eq=False, slots=True)
class Instance:
    """A value that is no type."""

    type: Term  # abstract, if no more is known
    parameter: Value | None = None  # how it is written in braces, if it can stand there
    text: str | None = None  # of a string
    items: Sequence[Known] | None = None  # of a collection, for as long as nothing can have changed them
    code: Syntax | None = None  # of a quoted expression
    answer: Answer | None = None  # of a question
    # The least and the greatest that a `VersionNumber` may be: major, minor, patch, and 0 for a prerelease or else 1.
    version: tuple[tuple[int, ...], ...] | None = None
    weight: int = field(init=False, default=1)  # the values in it, each as often as it would be written out

    def __post_init__(self) -> None:
        # `t = (t, t)` doubles with each line, and so would every walk over it.
        if isinstance(self.items, list):
            self.weight += sum(item.weight if isinstance(item, Instance) else 1 for item in self.items)
            if self.weight > MAX_ITEMS:
                raise TooLarge(f"this holds more values than the limit of {MAX_ITEMS:,}")


@dataclass(eq=False)
class Spoiled:
    """The meaning of a name that code which we cannot run may have assigned."""

    reason: str


@dataclass(eq=False)
class Module:
    """A module of the program, or a name for one of Julia's or of a package, which has no parent."""

    path: tuple[str, ...]
    parent: Module | None = None
    names: dict[str, Known | Spoiled] = field(default_factory=dict)
    imports: dict[str, tuple[Module, str]] = field(default_factory=dict)  # what was brought in by name
    only_used: set[str] = field(default_factory=set)  # those of them that `using` brought, and cannot be extended
    usings: list[Module] = field(default_factory=list)  # the program's own modules that it uses
    packages: dict[tuple[str, ...], None] = field(default_factory=dict)  # and the paths of the others, in order
    exports: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)  # the names that are not constant


Known: TypeAlias = Term | Vararg | Instance | Module


def type_of(value: Known) -> Term:
    found = value.type if isinstance(value, Instance) else kind_of(value) if isinstance(value, Term) else None
    if found is None or (isinstance(value, Instance) and not found.flags & CONCRETE):
        raise Unknowable("the type of this is not known")
    return found


def argument_type(value: Known) -> Term:
    """What dispatch sees, which for a type is `Type{...}`."""
    return type_of_type(as_type(value)) if isinstance(value, Term) else type_of(value)


def as_type(value: Known) -> Term:
    if not isinstance(value, Term):
        what = f"a value of type {value.type}" if isinstance(value, Instance) else f"a {type(value).__name__}"
        namesake = julia_library().find((what.rpartition("typeof(")[2][:-1].capitalize(),))
        raise InvalidType(
            f"this is {what}, not a type" + (f"; did you mean {namesake}?" if isinstance(namesake, Term) else "")
        )
    return value


def as_parameter(value: Known) -> Term | Vararg:
    if isinstance(value, Term | Vararg):
        return value
    if isinstance(value, Instance) and value.text is not None:
        raise InvalidType("a string cannot be a type parameter; use a symbol, as in `:name`")
    if isinstance(value, Module) or value.parameter is None:
        raise Unknowable("this value is not known, so it cannot be a type parameter")
    return value.parameter


def python_of(value: Known) -> object:
    """The bool, int or symbol that this is known to be, or None."""
    return value.parameter.python if isinstance(value, Instance) and value.parameter else None


def as_integer(value: Known) -> int:
    number = python_of(value)
    if type(number) is not int:
        raise Unknowable("this is not a known integer")
    return number


def as_symbol(value: Known) -> str | None:
    name = python_of(value)
    is_symbol = isinstance(name, str) and isinstance(value, Instance) and value.parameter is values.symbol(name)
    return str(name) if is_symbol else None


def items_of(value: Known) -> Sequence[Known]:
    if not isinstance(value, Instance) or value.items is None:
        raise Unknowable("the elements of this are not known")
    if len(value.items) > MAX_ITEMS:
        raise Unknowable(f"this has more elements than the limit of {MAX_ITEMS:,}")
    return value.items


class Numbers(Sequence[Known]):
    """The elements of a range, made as they are needed."""

    def __init__(self, numbers: range, make: Callable[[int], Known]) -> None:
        self._numbers, self._make = numbers[: MAX_ITEMS + 1], make

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        return self._make(self._numbers[index])
