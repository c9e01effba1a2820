"""Generic functions: multiple dispatch on live Python values."""

from __future__ import annotations

import abc
import contextlib
import sys
import threading
import types
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Final, Generic, TypeVar, overload

from ..dispatch.methods import Ambiguity, DispatchError, Method, NoMethodError
from ..dispatch.table import MethodTable
from ..errors import InvalidType, TooLarge
from ..limits import MAX_CACHED_CLASSES, MAX_MEMO
from ..queries import is_equivalent
from ..syntax.evaluator import Evaluator, names_of
from ..syntax.pasted import read_type
from ..syntax.universe import Universe, as_type, from_text, scope_of
from ..terms import intern
from ..terms.binding import open_binders
from ..terms.build import make_tuple
from ..terms.nodes import Term, Tuple
from . import calling, selection, values
from .annotations import ANYTHING, classes_in
from .calling import Code
from .definitions import Annotated, ClassBody, Written, is_running, keywords_of, receiver_of, with_keywords
from .encoding import Demand

if TYPE_CHECKING:
    from typing_extensions import TypeVar as _TypeVarWithDefault

    _Result = _TypeVarWithDefault("_Result", default=Any)
else:
    _Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_BINARY: Final = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or".split()  # noqa: SIM905
_COMPARING: Final = ("eq", "ne", "lt", "le", "gt", "ge")
# With no method, these give `NotImplemented`, so that Python tries the other operand.
_OPERATORS: Final = {f"__{name}__" for name in (*_COMPARING, *[side + op for side in ("", "r", "i") for op in _BINARY])}


def generic(function: Callable[..., _Result]) -> GenericFunction[_Result]:
    """A decorator that makes a `GenericFunction`, with this function as its first method."""
    inner = getattr(function, "__func__", function) if isinstance(function, classmethod | staticmethod) else function
    if not callable(inner):
        raise InvalidType(f"`generic` decorates a function, not {function!r}")
    made: GenericFunction[_Result] = GenericFunction(getattr(inner, "__name__", "generic"), inner.__doc__)
    made.__qualname__, made.__module__ = getattr(inner, "__qualname__", made.__name__), inner.__module__
    made._binding = type(function) if inner is not function else None
    made._add_annotated(inner, sys._getframe(1))
    return made


class GenericFunction(calling.Caller, Generic[_Result]):
    """A function with many methods, of which each call runs the most specific that applies."""

    def __init__(self, name: str, doc: str | None = None, *, universe: Universe | None = None) -> None:
        if not isinstance(name, str):
            raise InvalidType(f"a generic function is made from its name, not from {name!r}")
        self._universe = universe
        self._lock = threading.RLock()
        self._table = MethodTable(name=name, universe=universe)
        self._annotated: list[Annotated] = []
        self._specializations: dict[tuple[Method, Term], Code] = {}
        self._binding: type | None = None  # `classmethod` or `staticmethod`
        self._inherited: GenericFunction[Any] | None = None
        # All that follows can be worked out again.
        self._caches: list[Any] = [None, {}, {}]
        self._names: set[str] = set()  # by which some method takes a positional argument
        self._demands: dict[tuple[int, tuple[str, ...]], list[Demand]] = {}
        self._by_reading: dict[object, Code] = {}
        self._classes: set[type] = set()
        self._cached = 0
        self._registrations: object = None  # the ABCs' token when calls were cached, if a method names one
        super().__init__(self._caches, self._names, self._resolve)
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.__module__ = sys._getframe(1).f_globals.get("__name__", "__main__")
        values.watchers.add(self)

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, **keywords: Any) -> _Result: ...

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> GenericFunction[_Result]: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., _Result]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if self._binding is classmethod:
            return types.MethodType(self, owner or type(instance))
        return self if instance is None or self._binding else types.MethodType(self, instance)

    def __set_name__(self, owner: type, name: str) -> None:
        """In a class body, it leaves the calls that it has no method for to its namesake in a base class."""
        above = next((vars(base)[name] for base in owner.__mro__[1:] if name in vars(base)), None)
        if isinstance(above, GenericFunction) and self.__qualname__ == f"{owner.__qualname__}.{name}":
            self._inherited = above if above is not self else None

    def __reduce__(self) -> str:
        """It is pickled by name and copied as itself, like any function."""
        return str(self.__qualname__)

    def __repr__(self) -> str:
        count = len(self._table) + len(self._annotated)
        return f"{self.__name__} (generic function with {count} method{'' if count == 1 else 's'})"

    @overload
    def method(self, signature: str | Term) -> Callable[[_Function], _Function]: ...
    @overload
    def method(self, signature: _Function) -> _Function: ...
    def method(self, signature: Any) -> Any:
        """A decorator that adds a method: bare, by its annotations; or with Julia text, as `"(x::T, y::T) where T"`.

        A keyword parameter that has the name of a variable receives its value.
        """
        function = signature.__func__ if type(signature) in (classmethod, staticmethod) else signature
        if isinstance(function, type):
            raise InvalidType(f"write {function.__name__} as an annotation, under a bare @{self.__name__}.method")
        if not callable(function):
            return self._definer(signature, specializes=False)
        self._add_annotated(function, sys._getframe(1))
        return self._defined(function, signature)

    def specializer(self, signature: str | Term) -> Callable[[_Function], _Function]:
        """Like `method`, for a function that takes the arguments' types and returns the code to run.

        It runs once for each concrete signature.
        """
        if callable(signature):
            raise InvalidType(f'a specializer needs its signature, as in @{self.__name__}.specializer("(x::Int, y)")')
        return self._definer(signature, specializes=True)

    def _defined(self, function: Code, decorated: object) -> Any:
        self.__doc__ = self.__doc__ or function.__doc__
        # `def area(...)` under `@area.method` must not take the name away.
        return self if getattr(function, "__name__", None) == self.__name__ else decorated

    def _add_annotated(self, function: Code, frame: types.FrameType) -> None:
        method = Annotated(function, frame.f_locals)
        home = getattr(function, "__qualname__", "").rpartition(".")[0]
        if home and frame.f_locals.get("__qualname__") == home:
            # A method that a subclass adds is for that subclass alone.
            is_guest = home != self.__qualname__.rpartition(".")[0] and "." in self.__qualname__.rpartition(">.")[2]
            method.is_read = False

            def tell(owner: type) -> None:
                method.belongs_to(owner, receiver_of(owner, self._binding) if is_guest else ANYTHING)
                self._forget_calls()

            frame.f_locals.setdefault(ClassBody.NAME, ClassBody()).waiting.append(tell)
        with self._lock:
            if not hasattr(self, "__signature__"):
                self.__signature__ = method.declared
            self._annotated.append(method)
            self._names.update(method.declared.parameters)
            self._drop_replaced([method] if method.is_read else [])
            self._forget_calls()

    def _drop_replaced(self, newly_read: list[Annotated]) -> None:
        for method in newly_read:
            same = [other for other in self._annotated if other.is_read and other.shape == method.shape]
            self._annotated = [other for other in self._annotated if other not in same[:-1]]

    def _methods_as_read(self) -> list[Annotated]:
        """An annotation may name a class that is defined later, so it is read no later than the first call."""
        unread = [method for method in self._annotated if not method.is_read]
        for method in unread:
            try:
                method.read()
            except NameError as error:
                raise InvalidType(f"{method.place}: in an annotation, {error}") from None
        self._drop_replaced(unread)
        return self._annotated

    def _signature(self, signature: str | Term) -> tuple[Term, list[list[str]]]:
        """The term, and the names of its variables. A term may have had several sets of them."""

        def read(text: str) -> tuple[Term, list[list[str]]]:
            tree, plain = read_type(text, arguments_only=True)
            term, names = Evaluator(scope_of(self._universe), plain).signature(tree)
            return term, [names]

        if isinstance(signature, str):
            return from_text(signature, lambda: read(signature))
        return signature, names_of(as_type(signature, None))

    def _definer(self, signature: str | Term, specializes: bool) -> Callable[[_Function], _Function]:
        term, namings = self._signature(signature)

        def define(function: _Function) -> Any:
            if not callable(function):
                raise InvalidType(f"a method of {self.__name__} must be callable, and {function!r} is not")
            asked = keywords_of(function)
            variables = max(namings, key=lambda names: len(asked.intersection(names)))
            with self._lock:
                self._table.add(term, Written(function, variables, [n for n in variables if n in asked], specializes))
                self._forget_specializations()
            return self._defined(function, function)

        return define

    def methods(self) -> list[Method]:
        """Each method's `value` is its function. For an annotated one, `signature` is the nearest Julia type."""
        with self._lock:
            return [selection.public(method) for method in (*self._methods_as_read(), *self._table)]

    def remove(self, method: Code | Method | str | Term) -> None:
        """Removes a method, given as its function, as an entry of `methods()`, or by its Julia signature."""
        signature = self._signature(method)[0] if isinstance(method, str | Term) else None
        function = method.value if isinstance(method, Method) else method
        with self._lock:
            written = [
                m
                for m in self._table
                if m.value.function is function or (signature and is_equivalent(m.signature, signature))
            ]
            written = [m for m in written if not isinstance(method, Method) or m.signature is method.signature]
            kept = [each for each in self._annotated if each.function is not function]
            if not written and len(kept) == len(self._annotated):
                raise NoMethodError(signature or intern.ANY, lambda: f"{self.__name__} has no method {method!r}")
            for each in written:
                self._table.remove(each.signature)
            self._annotated = kept
            self._forget_specializations()

    def ambiguities(self) -> list[Ambiguity]:
        """Each pair of methods that some call cannot choose between. A method's value is its function."""
        with self._lock:
            public, annotated = selection.public, self._methods_as_read()
            found = [Ambiguity(public(a.first), public(a.second), a.example, a.fix) for a in self._table.ambiguities()]
            return found + list(selection.ambiguities(annotated, list(self._table)) if annotated else ())

    def next(self, *arguments: Any, **keywords: Any) -> _Result:
        """From inside a method: calls the method that would be chosen if it, and those that beat it, were not there."""
        frame: types.FrameType | None = sys._getframe(1)
        with self._lock:
            methods: list[Annotated | Method] = [*self._annotated, *self._table.indexed]
            while frame and not (running := [m for m in methods if is_running(selection.function_of(m), frame)]):
                frame = frame.f_back
            if frame is None:
                raise InvalidType(f"{self.__name__}.next is for use inside a method of {self.__name__}")
            code = self._code_for(arguments, keywords, after=running[0])
        result: _Result = code(*arguments, **keywords)
        return result

    def specialization(self, *argument_types: Term | str) -> Code:
        """The code that a method in Julia's text runs for arguments of these types. Equal types give one object."""
        call = make_tuple([as_type(argument, self._universe) for argument in argument_types])
        return self._specialized(call, None)

    def _specialized(self, call: Term, chosen: Method | None) -> Code:
        with self._lock:
            match = self._table.lookup(call, invoke=chosen.signature if chosen else None)
            code = self._specializations.get((match.method, call))
            if code is None:
                function, variables, wanted, specializes = match.method.value
                known = dict(zip(variables, match.static_parameters, strict=True))
                static = {name: values.as_python(known[name]) for name in wanted}
                code = function(*call.parts, **static) if specializes else with_keywords(function, static)
                if not callable(code):
                    raise InvalidType(f"a specializer of {self.__name__} must return the code to run, not {code!r}")
                if specializes or len(self._specializations) < MAX_MEMO:
                    self._specializations[match.method, call] = code
            return code

    def _forget_specializations(self) -> None:
        current = set(self._table.indexed) if self._specializations else set()
        self._specializations = {key: code for key, code in self._specializations.items() if key[0] in current}
        self._forget_calls()

    def _forget_calls(self) -> None:
        with self._lock:
            self._cached, self._caches[0] = 0, None
            for cache in *self._caches[1:], self._demands, self._by_reading, self._classes:
                cache.clear()

    def _demands_for(self, count: int, names: tuple[str, ...]) -> list[Demand]:
        if (count, names) not in self._demands:
            rows = [row for method in self._methods_as_read() if (row := method.patterns_for(count, names))]
            asked = [_asked_by(method, count) for method in self._table.indexed]
            terms = [[*dict.fromkeys(term for each in asked for term in each[n])] for n in range(count)]
            terms += [[] for _ in names]
            self._demands[count, names] = [Demand([row[n] for row in rows], own) for n, own in enumerate(terms)]
            classes = [kind for row in rows for pattern in row for kind in classes_in(pattern)]
            if any(isinstance(kind, abc.ABCMeta) for kind in classes):
                self._registrations = self._registrations if self._registrations is not None else abc.get_cache_token()
        return self._demands[count, names]

    def _code_for(
        self, arguments: Sequence[Any], keywords: dict[str, Any], after: Annotated | Method | None = None
    ) -> Code:
        """The caller holds the lock, so that a new method cannot come between this and caching it."""
        stale = self._registrations is not None and self._registrations != abc.get_cache_token()
        if stale or self._cached > MAX_MEMO or len(self._classes) > MAX_CACHED_CLASSES:
            self._registrations = None
            self._forget_calls()
        names = tuple(
            name for name in keywords if any(name == s.name for m in self._methods_as_read() for s in m.slots)
        )
        given = [*arguments, *[keywords[name] for name in names]]
        readings = [
            demand.read(value) for demand, value in zip(self._demands_for(len(arguments), names), given, strict=True)
        ]
        key = tuple(readings), names, after
        if key not in self._by_reading:
            call = selection.Call(readings, names)
            self._cached += 1
            self._classes.update(call.classes)
            try:
                self._by_reading[key] = self._selected(call, after)
            except NoMethodError:
                if self._inherited is None and self.__name__ not in _OPERATORS:
                    raise self._in_full(arguments) or sys.exception() from None  # type: ignore[misc]
                self._by_reading[key] = self._inherited or (lambda *_, **__: NotImplemented)
        return self._by_reading[key]

    def _selected(self, call: selection.Call, after: Annotated | Method | None) -> Code:
        if not self._annotated and after is None:
            return self._specialized(call.julia, None)
        written = list(self._table.indexed)
        candidates = call.applicable(self._annotated, written)
        if after is not None:
            patterns = after.patterns_for(call.count, call.names) if isinstance(after, Annotated) else None
            current = selection.Candidate(after, patterns)
            candidates = [c for c in candidates if c.method is not after and not selection.beats(c, current)]
        if not candidates:
            raise selection.no_method(self.__name__, call, [*self._annotated, *written])
        method, patterns = selection.best(self.__name__, call, candidates)
        if isinstance(method, Method):
            return self._specialized(call.julia, method)
        classes = call.classes_for(patterns or []) if method.wanted else {}
        return with_keywords(method.function, {name: classes.get(name) for name in method.wanted})

    def _in_full(self, arguments: Sequence[Any]) -> DispatchError | None:
        """The error with the arguments' whole types in it, though the methods asked about less."""
        try:
            with contextlib.suppress(TooLarge):
                self._annotated or self._table.lookup(make_tuple([values.typeof(value) for value in arguments]))
        except DispatchError as error:
            return error
        return None

    def _resolve(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Code:
        with self._lock:
            if not self._names.isdisjoint(keywords):
                return self._code_for(arguments, keywords)
            kinds = tuple(map(type, arguments))
            code = self._code_for(arguments, {})
            demands = zip(self._demands_for(len(kinds), ()), kinds, strict=True)
            keys = [(n, demand.key_function(kind)) for n, (demand, kind) in enumerate(demands) if demand.varies(kind)]
            code = calling.by_value(keys, self._resolve_values) if keys else code
            if self._registrations is not None:  # to register a class with an ABC may change which method applies
                code = calling.guarded(abc.get_cache_token, self._registrations, code, self._resolve)
            calling.remember(self._caches, kinds, code)
            return code

    def _resolve_values(self, arguments: tuple[Any, ...]) -> Code:
        with self._lock:
            self._cached += 1
            return self._code_for(arguments, {})


def _asked_by(method: Method, count: int) -> list[list[Term]]:
    """For each place of a call, the types that this signature may have there. A variable asks about everything."""
    body = open_binders(method.signature)[1]
    rows = [row for row in intern.members(body) if type(row) is Tuple]
    if method.value.specializes or len(rows) < len(intern.members(body)):
        return [[values.EVERYTHING]] * count
    slots = [
        [row.elements[n] if n < len(row.elements) else row.tail or intern.ANY for row in rows] for n in range(count)
    ]
    return [[values.EVERYTHING if slot.variables else slot for slot in place] for place in slots]
