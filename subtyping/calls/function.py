"""Generic functions: multiple dispatch on live Python values."""

from __future__ import annotations

import contextlib
import inspect
import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final, Generic, TypeVar, overload

from ..dispatch.methods import Ambiguity, Method, NoMethodError
from ..errors import InvalidType
from ..queries import is_equivalent
from ..syntax.evaluator import Evaluator, names_of
from ..syntax.pasted import read_type
from ..syntax.universe import Universe, as_type, from_text, scope_of
from ..terms import intern
from ..terms.build import make_tuple
from ..terms.nodes import Term
from . import calling, selection, values
from .calling import Code
from .definitions import Annotated, ClassBody, Written, keywords_of, own_code, receiver_of
from .dispatcher import Dispatcher
from .methods import Methods
from .patterns import ANYTHING, Subclass
from .selection import Call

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


# By these, `inspect`, `typing` and `abc` take a generic function for its first method.
_LIKE_THE_FIRST: Final = ("__code__", "__defaults__", "__kwdefaults__", "__globals__", "__type_params__")


def generic(function: Callable[..., Any]) -> GenericFunction[Any]:
    """A decorator that makes a `GenericFunction`, with this function as its first method."""
    made = _named_after(function)
    made._add_annotated(getattr(function, "__func__", function) if made._binding else function, sys._getframe(1), 0)
    return made


def _named_after(function: Any) -> GenericFunction[Any]:
    binding = type(function) if isinstance(function, classmethod | staticmethod) else None
    inner = function.__func__ if binding else function
    if not callable(inner):
        raise InvalidType(f"`generic` decorates a function, not {function!r}")
    kind = _WithoutInstance if binding else GenericFunction
    made: GenericFunction[Any] = kind(getattr(inner, "__name__", "generic"), inner.__doc__)
    made.__qualname__, made.__module__ = getattr(inner, "__qualname__", made.__name__), inner.__module__
    made._binding = binding
    return made


class _Documentation:
    """`__doc__`, with the annotated methods after it where there are several."""

    def __init__(self, of_the_class: str) -> None:
        self._of_the_class = of_the_class

    def __get__(self, function: GenericFunction[Any] | None, owner: type | None = None) -> str | None:
        if function is None:
            return self._of_the_class
        heads = [f"    {function.__name__}{method.declared}" for method in function._methods.annotated()]
        return (
            "\n".join([inspect.cleandoc(function._doc or ""), "", "Methods:", *heads]).lstrip()
            if heads[1:]
            else function._doc
        )

    def __set__(self, function: GenericFunction[Any], text: str | None) -> None:
        function._doc = text


class GenericFunction(calling.Caller, Generic[_Result]):
    __doc__ = _Documentation("A function with many methods, of which each call runs the most specific that applies.")
    __isabstractmethod__ = False

    def __init__(self, name: str, doc: str | None = None, *, universe: Universe | None = None) -> None:
        if not isinstance(name, str):
            raise InvalidType(f"a generic function is made from its name, not from {name!r}")
        self._universe, self._methods = universe, Methods(name, universe)
        self._binding: type | None = None  # `classmethod` or `staticmethod`
        self._owner: type | None = None  # the class in whose body it was made
        self._first: Code | None = None
        self._dispatcher = Dispatcher(self._methods, self._fallback)
        self._dispatcher.on_change = self._forget_calls
        # For `next`: each method by the `id` of its code, which is kept with it; and those that have called it.
        self._running: dict[int, tuple[types.CodeType, Annotated | Method]] = {}
        self._nexts: dict[int, Code] = {}
        super().__init__(self._dispatcher.cache.by_count, self._dispatcher.cache.by_names, self._dispatcher.resolve)
        self.__name__ = self.__qualname__ = name
        self._doc = doc
        self.__module__ = sys._getframe(1).f_globals.get("__name__", "__main__")
        values.watchers.add(self)

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any, **keywords: Any) -> _Result: ...
        @overload
        def __get__(self, instance: None, owner: type | None = None) -> GenericFunction[_Result]: ...
        @overload
        def __get__(self, instance: object, owner: type | None = None) -> Callable[..., _Result]: ...
        def __get__(self, instance: object, owner: type | None = None) -> Any: ...

    @property
    def __wrapped__(self) -> Code:
        if self._first is None:
            raise AttributeError("__wrapped__")
        return self._first

    def __set_name__(self, owner: type, name: str) -> None:
        if self._owner is None and self.__qualname__ == f"{owner.__qualname__}.{name}":
            self._owner = owner
            if self._binding is classmethod:
                self._dispatcher.asked_of_the_first = [Subclass((object,))]
            self._forget_calls()

    def __reduce__(self) -> str:
        """It is pickled by name and copied as itself, like any function."""
        return str(self.__qualname__)

    def __repr__(self) -> str:
        count = len(self._methods)
        return f"{self.__name__} (generic function with {count} method{'' if count == 1 else 's'})"

    @overload
    def method(self, signature: str | Term | None = None, *, priority: int = 0) -> Callable[[_Function], _Function]: ...
    @overload
    def method(self, signature: _Function, *, priority: int = 0) -> _Function: ...
    def method(self, signature: Any = None, *, priority: int = 0) -> Any:
        """A decorator that adds a method: by its annotations, or with Julia text, as `"(x::T, y::T) where T"`.

        A keyword parameter that has the name of a variable receives its value. A higher `priority` settles a tie.
        """
        if not isinstance(priority, int):
            raise InvalidType(f"a priority is a whole number, not {priority!r}")
        if signature is None:
            return lambda function: self._define(function, sys._getframe(1), priority)
        if isinstance(signature, str | Term):
            return self._definer(signature, False, priority)
        return self._define(signature, sys._getframe(1), priority)

    def specializer(self, signature: str | Term) -> Callable[[_Function], _Function]:
        """Like `method`, for a function that takes the arguments' types and returns the code to run.

        It runs once for each concrete signature.
        """
        if callable(signature):
            raise InvalidType(f'a specializer needs its signature, as in @{self.__name__}.specializer("(x::Int, y)")')
        return self._definer(signature, True, 0)

    def _define(self, decorated: Any, frame: types.FrameType, priority: int) -> Any:
        function = decorated.__func__ if type(decorated) in (classmethod, staticmethod) else decorated
        if isinstance(function, type):
            raise InvalidType(f"write {function.__name__} as an annotation, under a bare @{self.__name__}.method")
        if self._is_guest(function, frame) and function.__name__ == self.__name__:
            # It overrides the name, so it belongs to a function of the subclass's own. Else `super()` would lead back.
            own = frame.f_locals.get(self.__name__)
            own = (
                own
                if isinstance(own, GenericFunction)
                else _named_after(self._binding(function) if self._binding else function)
            )
            own._add_annotated(function, frame, priority)
            return own
        self._add_annotated(function, frame, priority)
        return self._defined(function, decorated)

    def _defined(self, function: Code, decorated: object) -> Any:
        self._doc = self._doc or function.__doc__
        # `def area(...)` under `@area.method` must not take the name away.
        return self if getattr(function, "__name__", None) == self.__name__ else decorated

    def _is_guest(self, function: Code, frame: types.FrameType) -> bool:
        """Whether a class body adds it to a function of another class."""
        is_in_a_class = "." in self.__qualname__.rpartition(">.")[2]
        return is_in_a_class and _class_around(function, frame) not in ("", self.__qualname__.rpartition(".")[0])

    def _add_annotated(self, function: Code, frame: types.FrameType, priority: int) -> None:
        method, is_guest = Annotated(function, frame.f_locals, priority), self._is_guest(function, frame)

        def add_in(owner: type) -> None:
            # A method that a subclass adds is for that subclass alone.
            self._methods.remove([method], [])
            method.belongs_to(owner, receiver_of(owner, self._binding) if is_guest else ANYTHING)
            method.read()
            self._methods.add(method)
            self._forget_calls()

        if _class_around(function, frame):
            frame.f_locals.setdefault(ClassBody.NAME, ClassBody()).waiting.append(add_in)
        if not is_guest:
            self._methods.add(method)
        if self._first is None:
            self._look_like(method)
        self._note(function, method)

    def _look_like(self, method: Annotated) -> None:
        self._first, self.__signature__ = method.function, method.declared
        vars(self).update({name: getattr(self._first, name) for name in _LIKE_THE_FIRST if hasattr(self._first, name)})
        hints = {name: each.annotation for name, each in method.declared.parameters.items()}
        hints["return"] = method.declared.return_annotation
        self.__annotations__ = {name: hint for name, hint in hints.items() if hint is not method.declared.empty}
        self.__isabstractmethod__ = getattr(self._first, "__isabstractmethod__", False)

    def _note(self, function: Code, method: Annotated | Method) -> None:
        self._running.update({id(code): (code, method) for code in own_code(function)})
        self._forget_calls()

    def _signature(self, signature: str | Term) -> tuple[Term, list[list[str]]]:
        """The term, and the names of its variables. A term may have had several sets of them."""

        def read(text: str) -> tuple[Term, list[list[str]]]:
            tree, plain = read_type(text, arguments_only=True)
            term, names = Evaluator(scope_of(values.for_dispatch(self._universe)), plain).signature(tree)
            return term, [names]

        if isinstance(signature, str):
            return from_text(signature, lambda: read(signature))
        return signature, names_of(as_type(signature, None))

    def _definer(self, signature: str | Term, specializes: bool, priority: int) -> Callable[[_Function], _Function]:
        term, namings = self._signature(signature)

        def define(function: _Function) -> Any:
            if not callable(function):
                raise InvalidType(f"a method of {self.__name__} must be callable, and {function!r} is not")
            asked = keywords_of(function)
            variables = max(namings, key=lambda names: len(asked.intersection(names)))
            written = Written(function, variables, [name for name in variables if name in asked], specializes, priority)
            self._note(function, self._methods.table.add(term, written))
            return self._defined(function, function)

        return define

    def _all_methods(self) -> list[Annotated | Method]:
        if self._methods.read_again():
            self._forget_calls()
        return [*self._methods.annotated(), *self._methods.table]

    def methods(self) -> list[Method]:
        """Each method's `value` is its function. For an annotated one, `signature` is the nearest Julia type."""
        return list(map(selection.public, self._all_methods()))

    def remove(self, method: Code | Method | str | Term) -> None:
        """Removes a method, given as its function, as an entry of `methods()`, or by its Julia signature."""
        signature = self._signature(method)[0] if isinstance(method, str | Term) else None
        function = method.value if isinstance(method, Method) else method
        written = [
            each
            for each in self._methods.written()
            if each.value.function is function or (signature and is_equivalent(each.signature, signature))
        ]
        written = [each for each in written if not isinstance(method, Method) or each.signature is method.signature]
        annotated = [each for each in self._methods.annotated() if each.function is function]
        if not written and not annotated:
            raise NoMethodError(signature or intern.ANY, lambda: f"{self.__name__} has no method {method!r}")
        self._methods.remove(annotated, written)
        self._forget_calls()

    def ambiguities(self) -> list[Ambiguity]:
        """Each pair of methods that some call cannot choose between. A method's value is its function."""
        public, annotated = selection.public, [each for each in self._all_methods() if isinstance(each, Annotated)]
        tied = [a for a in self._methods.table.ambiguities() if not selection.by_priority([a.first, a.second])]
        found = [Ambiguity(public(a.first), public(a.second), a.example, a.fix) for a in tied]
        return found + list(selection.ambiguities(annotated, list(self._methods.table)) if annotated else ())

    def resolve(self, *classes: type) -> Code:
        """The function that a call on instances of these classes runs, if nothing else is known of them."""
        if not all(isinstance(kind, type) for kind in classes):
            raise InvalidType(f"`resolve` takes classes, and got {classes!r}")
        demands = self._dispatcher.demands(len(classes), ())
        call = Call([demand.of_class(kind) for demand, kind in zip(demands, classes, strict=True)], ())
        try:
            return selection.function_of(self._methods.choose(call, None).method)
        except NoMethodError:
            if inherited := self._inherited(classes[0] if classes and not self._binding else None):
                return inherited.resolve(*classes)
            raise

    @property
    def next(self) -> Callable[..., _Result]:
        """Inside a method: calls the method that would be chosen if it, and those that beat it, were not there."""
        return self._nexts.get(id(sys._getframe(1).f_code)) or self._next

    def _next(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._next_for(sys._getframe(1))(*arguments, **keywords)

    def _next_for(self, frame: types.FrameType | None) -> Code:
        while frame and id(frame.f_code) not in self._running:
            frame = frame.f_back
        if frame is None:
            raise InvalidType(f"{self.__name__}.next is for use inside a method of {self.__name__}")
        nexts, key = self._nexts, id(frame.f_code)  # a change replaces them
        if key not in nexts:
            dispatcher = Dispatcher(self._methods, self._fallback, self._running[key][1])
            dispatcher.asked_of_the_first = self._dispatcher.asked_of_the_first
            dispatcher.on_change = lambda: self._forget_calls() or dispatcher.forget()  # type: ignore[func-returns-value]
            nexts[key] = calling.Caller(dispatcher.cache.by_count, dispatcher.cache.by_names, dispatcher.resolve)
        return nexts[key]

    def specialization(self, *argument_types: Term | str) -> Code:
        """The code that a method in Julia's text runs for arguments of these types. Equal types give one object."""
        universe = values.for_dispatch(self._universe)
        return self._methods.specialized(make_tuple([as_type(argument, universe) for argument in argument_types]), None)

    def _forget_calls(self) -> None:
        self._dispatcher.forget()
        self._nexts = {}

    def _inherited(self, receiver: type | None) -> GenericFunction[Any] | None:
        """Its namesake that comes next in the order of resolution of the receiver's class."""
        if self._owner is None:
            return None
        order = receiver.__mro__ if receiver and self._owner in receiver.__mro__ else self._owner.__mro__
        later = [vars(base).get(self.__name__) for base in order[order.index(self._owner) + 1 :]]
        above = next((each for each in later if each is not None and each is not self), None)
        return above if isinstance(above, GenericFunction) else None

    def _fallback(self, given: tuple[Any, ...], names: tuple[str, ...]) -> Code | None:
        """For a call that none of its own methods takes."""
        receiver = given[0] if len(given) > len(names) and self._binding is not staticmethod else None
        if inherited := self._inherited(receiver if self._binding and isinstance(receiver, type) else type(receiver)):
            with contextlib.suppress(NoMethodError):  # our own error says more of what the caller named
                inherited._dispatcher.code_for(given, names)
                return inherited
        is_operator = self.__name__ in _OPERATORS and "." in self.__qualname__.rpartition(">.")[2]
        return (lambda *_: NotImplemented) if is_operator else None


class _WithoutInstance(GenericFunction[Any]):
    """Above `@classmethod` or `@staticmethod`."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return types.MethodType(self, owner or type(instance)) if self._binding is classmethod else self


_WithoutInstance.__doc__ = vars(GenericFunction)["__doc__"]


def _class_around(function: Code, frame: types.FrameType) -> str:
    """The qualified name of the class, if the frame is that of the class body in which the function was defined."""
    home: str = getattr(function, "__qualname__", "").rpartition(".")[0]
    return home if frame.f_locals.get("__qualname__") == home else ""
