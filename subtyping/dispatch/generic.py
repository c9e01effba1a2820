"""Generic functions: Julia's dispatch on live Python values."""

from __future__ import annotations

import functools
import operator
import sys
import threading
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from ..errors import InvalidType
from ..limits import MAX_MEMO
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.universe import Universe, as_type, reading, scope_of
from ..terms.binding import open_binders
from ..terms.build import make_tuple
from ..terms.nodes import Term
from . import values
from .methods import Ambiguity, Method
from .table import MethodTable

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Code = Callable[..., Any]
_ABSENT: Final = object()

# A `staticmethod` calls its function from C, so a call pays for no `__call__` frame and no `self`.
_Callable = staticmethod[..., Any] if TYPE_CHECKING else staticmethod


class _Definition(NamedTuple):
    function: _Code
    variables: list[str]  # of the signature, outermost first
    wanted: list[str]  # those that the function takes as keywords
    specializes: bool


class GenericFunction(_Callable):  # type: ignore[misc,valid-type]
    """A function with many methods, of which each call runs the most specific that applies."""

    def __init__(self, name: str, doc: str | None = None, *, universe: Universe | None = None) -> None:
        if not isinstance(name, str):
            raise InvalidType(f"a generic function is made from its name, not from {name!r}")
        self._universe = universe
        self._lock = threading.RLock()
        self._table = MethodTable(name=name, universe=universe)
        self._specializations: dict[tuple[Method, Term], _Code] = {}
        # What to run, by the classes of the arguments: one, two, or any other number.
        self._unary: dict[type, _Code] = {}
        self._binary: dict[type, dict[type, _Code]] = {}
        self._other: dict[tuple[type, ...], _Code] = {}
        self._cached = 0
        super().__init__(self._entry_point())
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.__module__ = sys._getframe(1).f_globals.get("__name__", "__main__")
        values.watchers.add(self)

    def _entry_point(self) -> _Code:
        unary, binary, other, resolve = self._unary, self._binary, self._other, self._resolve

        def call(first: Any = _ABSENT, second: Any = _ABSENT, /, *rest: Any, **keywords: Any) -> Any:
            code: _Code | None
            if second is _ABSENT:
                if first is _ABSENT:
                    return (other.get(()) or resolve(()))(**keywords)
                code = unary.get(type(first)) or resolve((first,))
                return code(first, **keywords) if keywords else code(first)
            if rest:
                arguments = (first, second, *rest)
                return (other.get(tuple(map(type, arguments))) or resolve(arguments))(*arguments, **keywords)
            try:
                code = binary[type(first)][type(second)]
            except KeyError:
                code = None
            if code is None:  # outside the handler, so that a failed call shows no KeyError
                code = resolve((first, second))
            return code(first, second, **keywords) if keywords else code(first, second)

        return call

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        """It is pickled by name and copied as itself, like any function."""
        return str(self.__qualname__)

    def __repr__(self) -> str:
        count = len(self._table)
        return f"{self.__name__} (generic function with {count} method{'' if count == 1 else 's'})"

    def method(self, signature: str | Term) -> Callable[[_Function], _Function]:
        """A decorator that adds a method, such as `"(x::T, y::T) where T<:Real"`.

        A parameter of the function that has the name of a variable receives its value.
        """
        return self._definer(signature, specializes=False)

    def specializer(self, signature: str | Term) -> Callable[[_Function], _Function]:
        """Like `method`, for a function that takes the arguments' types and returns the code to run.

        It runs once for each concrete signature.
        """
        return self._definer(signature, specializes=True)

    def _definer(self, signature: str | Term, specializes: bool) -> Callable[[_Function], _Function]:
        def read(text: str) -> tuple[Term, list[str]]:
            tree, plain = read_type(text, arguments_only=True)
            return Evaluator(scope_of(self._universe), plain).signature(tree)

        if callable(signature):
            raise InvalidType(f'a method needs its signature, as in @{self.__name__}.method("(x::Int, y)")')
        text = signature if isinstance(signature, str) else None
        term, variables = _named(as_type(signature, None)) if text is None else reading(text, lambda: read(text))

        def define(function: _Function) -> Any:
            if not callable(function):
                raise InvalidType(f"a method of {self.__name__} must be callable, and {function!r} is not")
            with self._lock:
                self._table.add(term, _Definition(function, variables, _keywords(function, variables), specializes))
                current = set(self._table._methods()) if self._specializations else set()
                self._specializations = {key: code for key, code in self._specializations.items() if key[0] in current}
                self._forget_calls()
            self.__doc__ = self.__doc__ or function.__doc__
            # `def area(...)` under `@area.method(...)` must not take the name away.
            return self if getattr(function, "__name__", None) == self.__name__ else function

        return define

    def _forget_calls(self) -> None:
        with self._lock:
            self._cached = 0
            for cache in self._unary, self._binary, self._other:
                cache.clear()

    def specialization(self, *argument_types: Term | str) -> _Code:
        """The code that runs for arguments of these types. Equal types give the identical object."""
        arguments = [as_type(argument, self._universe) for argument in argument_types]
        call = make_tuple(arguments)
        with self._lock:
            match = self._table.lookup(call)
            code = self._specializations.get((match.method, call))
            if code is None:
                function, variables, wanted, specializes = match.method.value
                known = dict(zip(variables, match.static_parameters, strict=True))
                static = {name: values.as_python(known[name]) for name in wanted}
                code = function(*arguments, **static) if specializes else _with_keywords(function, static)
                if not callable(code):
                    raise InvalidType(f"a specializer of {self.__name__} must return the code to run, not {code!r}")
                if specializes or len(self._specializations) < MAX_MEMO:
                    self._specializations[match.method, call] = code
            return code

    def ambiguities(self) -> list[Ambiguity]:
        """Each pair of methods that some call cannot choose between. A method's value is its function."""

        def public(method: Method) -> Method:
            return Method(method.signature, method.value.function)

        return [Ambiguity(public(a.first), public(a.second), a.example, a.fix) for a in self._table.ambiguities()]

    def _code_for(self, arguments: tuple[Any, ...]) -> _Code:
        """The caller holds the lock, so that a new method cannot come between this and caching it."""
        self._cached += 1
        if self._cached > MAX_MEMO:
            self._forget_calls()
        return self.specialization(*map(values.typeof, arguments))

    def _resolve(self, arguments: tuple[Any, ...]) -> _Code:
        kinds = tuple(map(type, arguments))
        with self._lock:
            varying = [position for position, kind in enumerate(kinds) if values.key_function(kind)]
            code = self._by_value(kinds, varying) if varying else self._code_for(arguments)
            if len(kinds) == 1:
                self._unary[kinds[0]] = code
            elif len(kinds) == 2:
                self._binary.setdefault(kinds[0], {})[kinds[1]] = code
            else:
                self._other[kinds] = code
            return code

    def _by_value(self, kinds: tuple[type, ...], varying: list[int]) -> _Code:
        """A second dispatch, for arguments whose classes do not settle their types."""
        cache: dict[object, _Code] = {}
        key_of: Callable[[tuple[Any, ...]], object] = operator.itemgetter(*varying)
        if not all(values.identity_is_key(kinds[position]) for position in varying):
            keys = [(position, values.key_function(kinds[position]) or type) for position in varying]
            key_of = lambda arguments: tuple([key(arguments[position]) for position, key in keys])  # noqa: E731

        def call(*arguments: Any, **keywords: Any) -> Any:
            key = key_of(arguments)
            code = cache.get(key)
            if code is None:
                with self._lock:
                    code = cache[key] = self._code_for(arguments)
            return code(*arguments, **keywords) if keywords else code(*arguments)

        return call


def _named(signature: Term) -> tuple[Term, list[str]]:
    return signature, [variable.name for variable in open_binders(signature)[0]]


def _keywords(function: _Code, variables: list[str]) -> list[str]:
    """The variables that the function asks for by name. `**keywords` asks for none."""
    import inspect

    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return []
    by_name = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name in variables if name in parameters and parameters[name].kind in by_name]


def _with_keywords(function: _Code, static: dict[str, object]) -> _Code:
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
