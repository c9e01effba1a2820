"""One method of a generic function, written in Julia's text or with annotations."""

from __future__ import annotations

import difflib
import functools
import inspect
import re
import sys
import types
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from ..errors import InvalidType
from ..terms.nodes import Term
from .annotations import Reader
from .encoding import nearest_type
from .patterns import ANYTHING, Instance, Pattern, Subclass, shape_of, uses_in

Code = Callable[..., Any]
_Kind: Final = inspect.Parameter
_POSITIONAL: Final = (_Kind.POSITIONAL_ONLY, _Kind.POSITIONAL_OR_KEYWORD)
_NAMED: Final = (_Kind.POSITIONAL_OR_KEYWORD, _Kind.KEYWORD_ONLY)
_HEAP_TYPE: Final = 1 << 9  # a class that can be collected
_with_own_code: Final[weakref.WeakSet[Code]] = weakref.WeakSet()


class Written(NamedTuple):
    """A method whose signature is a term."""

    function: Code
    variables: list[str]  # of the signature, outermost first
    wanted: list[str]  # those that the function takes as keywords
    specializes: bool
    priority: int


class _Slot(NamedTuple):
    name: str | None  # by which it can be passed
    pattern: Pattern
    is_optional: bool


class Annotated:
    """A method whose signature is its annotations."""

    def __init__(self, function: Code, frame: Mapping[str, Any], priority: int) -> None:
        """`frame` has the local names where it is defined, for annotations that are strings."""
        self.function, self.priority = function, priority
        self.declared = _signature_of(function)
        inner = inspect.unwrap(function)
        words = set(re.findall(r"\w+", str(self.declared)))
        self._names = getattr(inner, "__globals__", {})
        self._local_names = {name: frame[name] for name in words if name in frame and frame is not self._names}
        self._local_names |= {variable.__name__: variable for variable in getattr(inner, "__type_params__", ())}
        self._owner: type | None = None
        self._receiver: Pattern = ANYTHING
        self.read()

    def belongs_to(self, owner: type, receiver: Pattern) -> None:
        """Tells a method that is defined in a class body of that class, once it exists."""
        outer = {variable.__name__: variable for variable in getattr(owner, "__type_params__", ())}
        self._local_names = outer | self._local_names | {owner.__name__: owner}
        self._owner, self._receiver = owner, receiver

    def read(self) -> None:
        """Afterwards `undefined` has the names that it still lacks. Each is taken for `object` until then."""
        reader, slots, rest = Reader(self._names, self._local_names, self._owner), [], None
        parameters = self.declared.parameters
        for position, (name, parameter) in enumerate(parameters.items()):
            given, is_optional = parameter.annotation, parameter.default is not _Kind.empty
            try:
                if parameter.kind in _POSITIONAL:
                    pattern = (
                        (ANYTHING if position else self._receiver) if given is _Kind.empty else reader.pattern(given)
                    )
                    slots.append(_Slot(name if parameter.kind in _NAMED else None, pattern, is_optional))
                elif parameter.kind is _Kind.VAR_POSITIONAL:
                    fixed, rest = reader.variadic(Any if given is _Kind.empty else given)
                    slots += [_Slot(None, pattern, False) for pattern in fixed]
            except InvalidType as error:
                raise InvalidType(f"{self.place}, parameter {name}: {error}") from None
        variables = [each.__name__ for each in uses_in([*[slot.pattern for slot in slots], rest or ANYTHING])]
        self.wanted = [name for name in variables if name in parameters and parameters[name].kind in _NAMED]
        self.slots, self.rest = [slot for slot in slots if slot.name not in self.wanted], rest
        self.undefined = reader.undefined

    def shape(self, as_written: bool = False) -> Hashable:
        """Equal for methods that no call can tell apart; or, `as_written`, for those of equal annotations."""
        row = [slot.pattern for slot in self.slots] + ([self.rest, self.rest] if self.rest else [])
        shape = shape_of(row, as_written), tuple(slot.is_optional for slot in self.slots), self.priority
        others = [each for each in self.declared.parameters.values() if each.kind is _Kind.KEYWORD_ONLY]
        named = {each.name: each.annotation for each in others if each.annotation is not _Kind.empty}
        return (shape, frozenset((name, str(given)) for name, given in named.items())) if as_written else shape

    @property
    def signature(self) -> Term:
        return nearest_type([slot.pattern for slot in self.slots], self.rest)

    @property
    def place(self) -> str:
        return place_of(self.function)

    def patterns_for(self, count: int, names: Sequence[str] = ()) -> list[Pattern] | None:
        """What a call's positional arguments, and then those with these names, must fit. None if they do not bind."""
        if self.binding_fault(count, names):
            return None
        later = {slot.name: slot for slot in self.slots[count:]}
        fixed = [slot.pattern for slot in self.slots[:count]] + [self.rest or ANYTHING] * (count - len(self.slots))
        return fixed + [later[name].pattern if name in later else ANYTHING for name in names]

    def binding_fault(self, count: int, names: Sequence[str]) -> str:
        if count > len(self.slots) and self.rest is None:
            return f"it takes at most {len(self.slots)} by position, and the call has {count}"
        kinds = {name: parameter.kind for name, parameter in self.declared.parameters.items()}
        for name in names:
            if name in [slot.name for slot in self.slots[:count]]:
                return f"it would get {name} twice"
            if kinds.get(name) not in _NAMED and _Kind.VAR_KEYWORD not in kinds.values():
                close = difflib.get_close_matches(name, kinds, 1)
                return f"it has no parameter {name}" + (f"; did you mean {close[0]}?" if close else "")
        missing = [slot for slot in self.slots[count:] if not slot.is_optional and slot.name not in names]
        return f"the call lacks {missing[0].name or 'an argument'}" if missing else ""


def _signature_of(function: Code) -> inspect.Signature:
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        import annotationlib

        options["annotation_format"] = annotationlib.Format.FORWARDREF  # an annotation may name a later class
    try:
        return inspect.signature(function, **options)
    except (TypeError, ValueError) as error:
        raise InvalidType(f"a method must be a function with a signature, and {function!r} is not: {error}") from None


class ClassBody:
    """Stands in a class body, to tell the methods that are defined there of the class."""

    NAME: Final = "__generic_methods__"

    def __init__(self) -> None:
        self.waiting: list[Callable[[type], None]] = []

    def __set_name__(self, owner: type, name: str) -> None:
        delattr(owner, name)  # a protocol would take it for a member
        for tell in self.waiting:
            tell(owner)


def receiver_of(owner: type, binding: type | None) -> Pattern:
    return Subclass((owner,)) if binding is classmethod else ANYTHING if binding else Instance(owner)


def place_of(function: Code) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)


def own_code(function: Code) -> list[types.CodeType]:
    """The code of a function and of all that is nested in it, by which a frame tells which method is running.

    The functions that one loop or one factory makes share their code, so each is first given a copy.
    """
    inner = inspect.unwrap(getattr(function, "__func__", function))
    if type(inner) is not types.FunctionType:
        return []
    if inner not in _with_own_code:
        inner.__code__ = _copied(inner.__code__)
        _with_own_code.add(inner)
    found = [inner.__code__]
    for code in found:
        found += [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return found


def _copied(code: types.CodeType) -> types.CodeType:
    constants = [_copied(each) if isinstance(each, types.CodeType) else each for each in code.co_consts]
    return code.replace(co_consts=tuple(constants))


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
    if any(isinstance(value, type) and value.__flags__ & _HEAP_TYPE for value in static.values()):
        # The cache that keeps this code must not keep a class alive. The call's own arguments do.
        held = {name: weakref.ref(value) for name, value in static.items() if value is not None}
        unset = dict.fromkeys(static)
        return lambda *arguments, **given: function(*arguments, **unset | {n: r() for n, r in held.items()} | given)
    if type(function) is types.FunctionType:
        code = function.__code__
        if static.keys() <= set(code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]):
            copy = types.FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
            copy.__kwdefaults__ = {**(function.__kwdefaults__ or {}), **static}
            return functools.update_wrapper(copy, function)
    return functools.partial(function, **static)
