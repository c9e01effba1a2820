"""Reads a Python annotation into a pattern. What dispatch cannot check is refused here."""

import types
import typing
from dataclasses import dataclass
from typing import Any, Final, TypeAlias, TypeVar

from ..errors import InvalidType
from ..terms.nodes import Term

_CONTAINERS: Final = (list, set, frozenset, dict)


@dataclass(frozen=True)
class Instance:
    kind: type


@dataclass(frozen=True)
class Exactly:
    kind: type
    value: object


@dataclass(frozen=True)
class Lattice:
    """`Annotated[pattern, term]`."""

    pattern: "Pattern"
    term: Term


@dataclass(frozen=True)
class Either:
    members: tuple["Pattern", ...]


@dataclass(frozen=True)
class Holding:
    """A container whose first elements fit `fixed`, and all others `rest`. A dict holds pairs."""

    kind: type
    fixed: tuple["Pattern", ...]
    rest: "Pattern | None"


@dataclass(frozen=True)
class Variable:
    variable: Any
    bounds: tuple[type, ...]


@dataclass(frozen=True)
class Subclass:
    of: Variable | tuple[type, ...]


Pattern: TypeAlias = Instance | Exactly | Lattice | Either | Holding | Variable | Subclass
ANYTHING: Final = Instance(object)


def parts_of(pattern: Pattern) -> list[Pattern]:
    """The pattern and all that is in it."""
    inner: tuple[Pattern | None, ...] = ()
    if isinstance(pattern, Either):
        inner = pattern.members
    elif isinstance(pattern, Holding):
        inner = (*pattern.fixed, pattern.rest)
    elif isinstance(pattern, Lattice):
        inner = (pattern.pattern,)
    elif isinstance(pattern, Subclass) and isinstance(pattern.of, Variable):
        inner = (pattern.of,)
    return [pattern, *[part for each in inner if each is not None for part in parts_of(each)]]


def classes_in(pattern: Pattern) -> list[type]:
    found: list[type] = []
    for part in parts_of(pattern):
        if isinstance(part, Instance | Exactly | Holding):
            found.append(part.kind)
        elif isinstance(part, Variable):
            found += part.bounds
        elif isinstance(part, Subclass):
            found += [type] if isinstance(part.of, Variable) else [type, *part.of]
    return found


class Reader:
    """Raises `NameError` for a name in a string that is not defined yet."""

    def __init__(self, names: dict[str, Any], local_names: dict[str, Any]) -> None:
        self._names, self._local_names = names, local_names
        self._aliases: list[object] = []

    def pattern(self, given: Any) -> Pattern:
        if isinstance(given, str | typing.ForwardRef):
            return self._expanded(given, self._evaluated(given if isinstance(given, str) else given.__forward_arg__))
        origin, arguments = typing.get_origin(given), typing.get_args(given)
        if given is Any or given is None:
            return ANYTHING if given is Any else Instance(types.NoneType)
        if isinstance(given, TypeVar):
            return Variable(given, self._classes(given.__constraints__ or (given.__bound__ or object,)))
        if type(origin or given).__name__ == "TypeAliasType":
            meaning = (origin or given).__value__
            return self._expanded(given, meaning[arguments] if origin else meaning)
        if origin is typing.Annotated:
            pattern = self.pattern(arguments[0])
            for term in [extra for extra in arguments[1:] if isinstance(extra, Term)]:
                pattern = Lattice(pattern, term)
            return pattern
        if origin is typing.Union or origin is types.UnionType:
            return Either(tuple(map(self.pattern, arguments)))
        if origin is typing.Literal:
            return Either(tuple(Exactly(type(value), value) for value in arguments))
        if isinstance(origin, type) and (arguments or given in (tuple[()], typing.Tuple[()])):  # noqa: UP006
            return self._subscripted(given, origin, arguments)
        return Instance(_checkable(origin or given))

    def _evaluated(self, text: str) -> object:
        try:
            return eval(text, self._names, self._local_names)  # as `typing.get_type_hints` does
        except (SyntaxError, TypeError, AttributeError) as error:
            raise InvalidType(f"the annotation {text!r} is no Python type: {error}") from None

    def _expanded(self, alias: object, meaning: object) -> Pattern:
        if alias in self._aliases:
            raise InvalidType(f"{alias} refers to itself, which dispatch does not support")
        self._aliases.append(alias)
        try:
            return self.pattern(meaning)
        finally:
            self._aliases.pop()

    def _subscripted(self, given: object, origin: type, arguments: tuple[Any, ...]) -> Pattern:
        if origin is type:
            inner = self.pattern(arguments[0])
            return Subclass(inner if isinstance(inner, Variable) else self._classes(arguments))
        if origin is tuple and arguments[1:] == (...,):
            return Holding(tuple, (), self.pattern(arguments[0]))
        if origin is tuple and not any(getattr(argument, "__unpacked__", False) for argument in arguments):
            return Holding(tuple, tuple(map(self.pattern, arguments)), None)
        if all(argument in (Any, object, ...) for argument in arguments):
            return Instance(_checkable(origin))
        if origin not in _CONTAINERS or len(arguments) != 1 + (origin is dict):
            raise InvalidType(
                f"dispatch cannot check {given}; it looks inside tuple, list, set, frozenset, dict and type"
            )
        parts = tuple(map(self.pattern, arguments))
        return Holding(origin, (), Holding(tuple, parts, None) if origin is dict else parts[0])

    def _classes(self, given: tuple[Any, ...]) -> tuple[type, ...]:
        parts = [part for each in given for part in parts_of(self.pattern(each)) if not isinstance(part, Either)]
        classes = tuple(part.kind for part in parts if isinstance(part, Instance))
        if len(classes) < len(parts):
            raise InvalidType(
                f"a bound, and what stands in `type[...]`, must be made of classes, and {given[0]} is not"
            )
        return classes


def _checkable(kind: object) -> type:
    if not isinstance(kind, type):
        hint = "; write Annotated[object, term]" if isinstance(kind, Term) else ""
        raise InvalidType(f"dispatch cannot check the annotation {kind!r}{hint}")
    try:
        issubclass(type("Probe", (), {}), kind)
    except TypeError as error:
        raise InvalidType(f"dispatch cannot check {kind.__qualname__}: {error}") from None
    return kind
