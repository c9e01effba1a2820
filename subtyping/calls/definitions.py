"""One method of a generic function, written in Julia's text or with annotations."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from ..errors import InvalidType
from ..terms.nodes import Term
from .annotations import ANYTHING, Instance, Pattern, Reader, Subclass, Variable, parts_of
from .encoding import nearest_type

Code = Callable[..., Any]
_Kind: Final = inspect.Parameter
_POSITIONAL: Final = (_Kind.POSITIONAL_ONLY, _Kind.POSITIONAL_OR_KEYWORD)
_NAMED: Final = (_Kind.POSITIONAL_OR_KEYWORD, _Kind.KEYWORD_ONLY)


class Written(NamedTuple):
    """A method whose signature is a term."""

    function: Code
    variables: list[str]  # of the signature, outermost first
    wanted: list[str]  # those that the function takes as keywords
    specializes: bool


class _Slot(NamedTuple):
    name: str | None  # by which it can be passed
    pattern: Pattern
    is_optional: bool


class Annotated:
    """A method whose signature is its annotations."""

    def __init__(self, function: Code, frame: Mapping[str, Any]) -> None:
        """`frame` has the local names where it is defined, for annotations that are strings."""
        self.function = function
        try:
            # From 3.14 on, an annotation that names a later class would fail here.
            lazily = (
                {"annotation_format": sys.modules["annotationlib"].Format.FORWARDREF}
                if sys.version_info >= (3, 14)
                else {}
            )
            self.declared = inspect.signature(function, **lazily)
        except (TypeError, ValueError) as error:
            raise InvalidType(
                f"a method must be a function with a signature, and {function!r} is not: {error}"
            ) from None
        inner = inspect.unwrap(function)
        words = set(re.findall(r"\w+", str(self.declared)))
        self._names = getattr(inner, "__globals__", {})
        self._local_names = {name: frame[name] for name in words if name in frame and frame is not self._names}
        self._local_names |= {variable.__name__: variable for variable in getattr(inner, "__type_params__", ())}
        self._receiver: Pattern = ANYTHING
        self.slots: list[_Slot] = []
        self.rest: Pattern | None = None
        self.wanted: list[str] = []
        self.is_read = False
        with contextlib.suppress(NameError):
            self.read()

    def belongs_to(self, owner: type, receiver: Pattern) -> None:
        """Tells a method that is defined in a class body of that class, once it exists."""
        self._local_names[owner.__name__], self._receiver, self.is_read = owner, receiver, False

    def read(self) -> None:
        reader, patterns = Reader(self._names, self._local_names), {}
        parameters = self.declared.parameters
        for position, (name, parameter) in enumerate(parameters.items()):
            if parameter.kind in (*_POSITIONAL, _Kind.VAR_POSITIONAL):
                given, unsaid = parameter.annotation, ANYTHING if position else self._receiver
                try:
                    patterns[name] = unsaid if given is _Kind.empty else reader.pattern(given)
                except InvalidType as error:
                    raise InvalidType(f"{self.place}, parameter {name}: {error}") from None
        variables = {
            p.variable.__name__ for each in patterns.values() for p in parts_of(each) if isinstance(p, Variable)
        }
        self.wanted = [name for name in variables if name in parameters and parameters[name].kind in _NAMED]
        self.slots, self.rest = [], None
        for name, pattern in patterns.items():
            kind, is_optional = parameters[name].kind, parameters[name].default is not _Kind.empty
            if kind is _Kind.VAR_POSITIONAL:
                self.rest = pattern
            elif name not in self.wanted:
                self.slots.append(_Slot(name if kind in _NAMED else None, pattern, is_optional))
        self.is_read = True

    @property
    def shape(self) -> object:
        """A later method of the same shape replaces this one."""
        return [slot[1:] for slot in self.slots], self.rest

    @property
    def signature(self) -> Term:
        return nearest_type([slot.pattern for slot in self.slots], self.rest)

    @property
    def place(self) -> str:
        return place_of(self.function)

    def patterns_for(self, count: int, names: Sequence[str] = ()) -> list[Pattern] | None:
        """What a call's positional arguments, and then those with these names, must fit. None if they do not bind."""
        if count > len(self.slots) and self.rest is None:
            return None
        later = {slot.name: slot for slot in self.slots[count:]}
        if any(not slot.is_optional and slot.name not in names for slot in self.slots[count:]):
            return None
        kinds = {name: parameter.kind for name, parameter in self.declared.parameters.items()}
        for name in [name for name in names if name not in later]:
            if (
                kinds.get(name, _Kind.KEYWORD_ONLY if _Kind.VAR_KEYWORD in kinds.values() else None)
                != _Kind.KEYWORD_ONLY
            ):
                return None
        fixed = [slot.pattern for slot in self.slots[:count]] + [self.rest or ANYTHING] * (count - len(self.slots))
        return fixed + [later[name].pattern if name in later else ANYTHING for name in names]


class ClassBody:
    """Stands in a class body, to tell the methods that are defined there of the class."""

    NAME: Final = "__generic_methods__"

    def __init__(self) -> None:
        self.waiting: list[Callable[[type], None]] = []

    def __set_name__(self, owner: type, name: str) -> None:
        for tell in self.waiting:
            tell(owner)


def receiver_of(owner: type, binding: type | None) -> Pattern:
    return Subclass((owner,)) if binding is classmethod else ANYTHING if binding else Instance(owner)


def place_of(function: Code) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)


def is_running(function: Code, frame: types.FrameType) -> bool:
    """Functions that one factory made share their code, and are told apart by what they captured."""
    inner = inspect.unwrap(function)
    if getattr(inner, "__code__", None) is not frame.f_code:
        return False
    cells = zip(frame.f_code.co_freevars, inner.__closure__ or (), strict=True)
    return all(frame.f_locals[name] is cell.cell_contents for name, cell in cells if name in frame.f_locals)


def keywords_of(function: Code) -> set[str]:
    """The names that the function asks for. `**keywords` asks for none."""
    try:
        return {name for name, each in inspect.signature(function).parameters.items() if each.kind in _NAMED}
    except (TypeError, ValueError):
        return set()


def with_keywords(function: Code, static: dict[str, object]) -> Code:
    """The function with these keywords filled in; as defaults if it can be, which cost a call nothing."""
    if not static:
        return function
    if type(function) is types.FunctionType:
        code = function.__code__
        if static.keys() <= set(code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]):
            copy = types.FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
            copy.__kwdefaults__ = {**(function.__kwdefaults__ or {}), **static}
            return functools.update_wrapper(copy, function)
    return functools.partial(function, **static)
