"""Reads a Python annotation into a pattern. What dispatch cannot check at all is refused here."""

import builtins
import collections.abc
import contextlib
import io
import types
import typing
from collections.abc import Hashable, Sequence
from typing import Any, Final, TypeVar

from ..errors import InvalidType
from ..terms.nodes import Term
from .patterns import (
    ANYTHING,
    Again,
    Either,
    Exactly,
    Holding,
    Instance,
    Lattice,
    Pattern,
    Subclass,
    Variable,
    parts_of,
)
from .values import is_numpy

# A class of these modules means by its parameters what it holds. One of the user's own may mean anything.
_STANDARD_MODULES: Final = ("builtins", "collections", "collections.abc")
_TEXT, _BYTES = (io.TextIOBase,), (io.RawIOBase, io.BufferedIOBase)
_STAND_INS: Final[dict[object, tuple[type, ...]]] = {
    typing.TextIO: _TEXT,
    typing.IO[str]: _TEXT,
    typing.BinaryIO: _BYTES,
    typing.IO[bytes]: _BYTES,
    typing.IO: (io.IOBase,),
    typing.LiteralString: (str,),
    typing.Never: (),
    typing.NoReturn: (),
    None: (types.NoneType,),
    Any: (object,),
}
_MOST_ALIASES: Final = 50


class _Absorbing(type):
    def __getitem__(cls, _: object) -> type:
        return cls

    def __getattr__(cls, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls


class _Undefined(metaclass=_Absorbing):
    """Stands for a name that is not defined yet, and for whatever is made of it."""


class _Names(dict[str, Any]):
    def __init__(self, local_names: dict[str, Any], names: dict[str, Any], undefined: list[str]) -> None:
        super().__init__(local_names)
        self._names, self._undefined = names, undefined

    def __missing__(self, name: str) -> Any:
        if name in self._names or hasattr(builtins, name):
            raise KeyError(name)
        self._undefined.append(name)
        return _Undefined


class Reader:
    """A name that is not defined yet is taken for `object`, and is listed in `undefined`."""

    def __init__(self, names: dict[str, Any], local_names: dict[str, Any], owner: type | None) -> None:
        self.undefined: list[str] = []
        self._names, self._local_names, self._owner = names, _Names(local_names, names, self.undefined), owner
        # For each alias that is being read: its meaning to come, and how many containers were open around it.
        self._aliases: dict[Hashable, tuple[list[Pattern], int]] = {}
        self._containers = 0
        self._given: dict[object, Pattern] = {}  # to the parameters of the innermost alias

    def pattern(self, given: Any) -> Pattern:
        if isinstance(given, str | typing.ForwardRef):
            text = given if isinstance(given, str) else given.__forward_arg__
            return self._expanded(text, text, self._evaluated(given), self._given)
        with contextlib.suppress(KeyError, TypeError):
            kinds = _STAND_INS[Any if given is _Undefined else given]
            return Instance(kinds[0]) if len(kinds) == 1 else Either(tuple(map(Instance, kinds)))
        origin, arguments = typing.get_origin(given), typing.get_args(given)
        if isinstance(given, TypeVar):
            bounds = given.__constraints__ or (given.__bound__ or object,)
            return self._given.get(given) or Variable(given, self._classes(bounds))
        if type(origin or given).__name__ == "TypeAliasType":
            return self._alias(origin or given, arguments)
        if given is typing.Self:
            if self._owner is None:
                self.undefined.append("Self")
            return Instance(self._owner or object)
        if isinstance(given, typing.NewType):
            return Either(tuple(Instance(kind, repr(given)) for kind in self._outer_classes(given.__supertype__)))
        if typing.is_typeddict(origin or given):
            return Instance(dict, repr(given))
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
            self._containers += 1
            pattern = self._subscripted(given, origin, arguments)
            self._containers -= 1
            return pattern
        return ANYTHING if isinstance(given, typing.ParamSpecArgs) else Instance(_checkable(origin or given))

    def variadic(self, given: Any) -> tuple[list[Pattern], Pattern | None]:
        """For `*args`: the arguments that there must be, and what any further ones must fit."""
        if isinstance(given, str):
            given = self._evaluated(f"({given},)[0]" if given.startswith("*") else given)
        return self._row([given]) if _unpacked(given) is not None else ([], self.pattern(given))

    def _row(self, elements: Sequence[Any]) -> tuple[list[Pattern], Pattern | None]:
        if elements[1:] == (...,):
            return [], self.pattern(elements[0])
        fixed: list[Pattern] = []
        rest = None
        for element in elements:
            if rest is not None:
                raise InvalidType(f"dispatch cannot check {element} after any number of others")
            inner = _unpacked(element)
            more, rest = ([self.pattern(element)], None) if inner is None else self._row(inner)
            fixed += more
        return fixed, rest

    def _evaluated(self, given: str | typing.ForwardRef) -> object:
        if hasattr(given, "evaluate"):  # from 3.14 on, it knows the names around it
            with contextlib.suppress(NameError):
                return given.evaluate()
        text = given if isinstance(given, str) else given.__forward_arg__
        try:
            return eval(text, self._names, self._local_names)  # as `typing.get_type_hints` does
        except (SyntaxError, TypeError, AttributeError) as error:
            if self.undefined:
                return _Undefined
            raise InvalidType(f"the annotation {text!r} is no Python type: {error}") from None

    def _alias(self, alias: Any, arguments: tuple[Any, ...]) -> Pattern:
        try:
            meaning = alias.__value__
        except NameError as error:
            self.undefined.append(error.name or str(error))
            return ANYTHING
        patterns = [*map(self.pattern, arguments), *[ANYTHING] * len(alias.__type_params__)]
        given = dict(zip(alias.__type_params__, patterns, strict=False))
        return self._expanded((alias, *given.values()), repr(alias), meaning, given)

    def _expanded(self, key: Hashable, name: str, meaning: object, given: dict[object, Pattern]) -> Pattern:
        if key in self._aliases and self._aliases[key][1] < self._containers:
            return Again(name, self._aliases[key][0])
        if key in self._aliases or len(self._aliases) > _MOST_ALIASES:
            raise InvalidType(f"{name} refers to itself, other than as it is and inside a container")
        outer, self._given, self._aliases[key] = self._given, given, ([], self._containers)
        pattern = self.pattern(meaning)
        self._aliases.pop(key)[0].append(pattern)
        self._given = outer
        return pattern

    def _subscripted(self, given: object, origin: type, arguments: tuple[Any, ...]) -> Pattern:
        if origin is type:
            inner = self.pattern(arguments[0])
            return Subclass(inner if isinstance(inner, Variable) else self._classes(arguments))
        if origin is tuple:
            fixed, rest = self._row(arguments)
            return Instance(tuple) if (fixed, rest) == ([], ANYTHING) else Holding(tuple, tuple(fixed), rest)
        if is_numpy(origin, "ndarray"):
            scalar = self.pattern(next(iter(typing.get_args(arguments[-1])), Any))
            return Instance(origin) if scalar == ANYTHING else Holding(origin, (), ANYTHING, scalar)
        if origin.__module__ not in _STANDARD_MODULES or not issubclass(origin, collections.abc.Collection):
            is_bare = all(argument in (Any, object, ...) for argument in arguments)
            return Instance(_checkable(io.IOBase if origin is typing.IO else origin), "" if is_bare else repr(given))
        parts = list(map(self.pattern, arguments))
        if origin is collections.abc.ItemsView:
            parts = [Holding(tuple, tuple(parts), None)]
        if len(parts) != 1 + (issubclass(origin, collections.abc.Mapping) and origin is not collections.Counter):
            raise InvalidType(f"{given} has the wrong number of parameters")
        return Instance(origin) if set(parts) == {ANYTHING} else Holding(origin, (), *parts)

    def _outer_classes(self, given: object) -> list[type]:
        pattern = self.pattern(given)
        members = pattern.members if isinstance(pattern, Either) else (pattern,)
        return [getattr(member, "kind", object) for member in members]

    def _classes(self, given: tuple[Any, ...]) -> tuple[type, ...]:
        parts = [part for each in given for part in parts_of(self.pattern(each)) if not isinstance(part, Either)]
        classes = tuple(part.kind for part in parts if isinstance(part, Instance))
        if len(classes) < len(parts):
            raise InvalidType(
                f"a bound, and what stands in `type[...]`, must be made of classes, and {given[0]} is not"
            )
        return classes


def _unpacked(given: object) -> tuple[Any, ...] | None:
    """The elements of `*tuple[...]`, `Unpack[tuple[...]]` or `*Ts`."""
    if typing.get_origin(given) is typing.Unpack:
        [inner] = typing.get_args(given)
        return (Any, ...) if isinstance(inner, typing.TypeVarTuple) else typing.get_args(inner)
    return typing.get_args(given) if getattr(given, "__unpacked__", False) else None


def _checkable(kind: object) -> type:
    if not isinstance(kind, type):
        hint = "; write Annotated[object, term]" if isinstance(kind, Term) else ""
        raise InvalidType(f"dispatch cannot check the annotation {kind!r}{hint}")
    try:
        issubclass(_Undefined, kind)
    except TypeError as error:
        raise InvalidType(f"dispatch cannot check {kind.__qualname__}: {error}") from None
    return kind
