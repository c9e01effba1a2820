"""The Julia type of a Python value. docs/dispatch.md has the table."""

from __future__ import annotations

import functools
import numbers
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple, TypeVar, overload
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from ..errors import InvalidType
from ..stack import with_deep_stack
from ..syntax.declarations import DeclarationParser
from ..syntax.evaluator import Evaluator, new_head
from ..syntax.lexer import spelled
from ..syntax.scope import julia_library
from ..syntax.tree import Literal, TypeDeclaration
from ..syntax.universe import Universe, from_text, scope_of
from ..terms import intern, values
from ..terms.build import make_tuple
from ..terms.builtins import FUNCTION, kind_of, set_supertype, type_of_type
from ..terms.intern import ANY, TUPLE_HEAD
from ..terms.nodes import Data, Head, Term, Tuple, Union, Value, Where
from ..terms.substitution import apply_type

_Class = TypeVar("_Class", bound=type)
Parameters = Callable[[Any], Sequence[object]]

_BUILT_IN: Final[dict[type, tuple[str, ...]]] = {
    bool: ("Bool",),
    int: ("Int64",),
    float: ("Float64",),
    complex: ("ComplexF64",),
    str: ("String",),
    type(None): ("Nothing",),
    bytes: ("Vector", "UInt8"),
    bytearray: ("Vector", "UInt8"),
    list: ("Vector", "Any"),
    dict: ("Dict", "Any", "Any"),
    set: ("Set", "Any"),
    frozenset: ("Set", "Any"),
}
# By NumPy's `dtype.kind`; the number is the size in bits.
_NUMPY_NAMES: Final = {
    "b": "Bool",
    "i": "Int{}",
    "u": "UInt{}",
    "f": "Float{}",
    "c": "ComplexF{}",
    "U": "String",
    "T": "String",
}
_NUMBERS: Final[dict[type, str]] = {
    numbers.Number: "Number",
    numbers.Complex: "Number",
    numbers.Real: "Real",
    numbers.Integral: "Integer",
}
_PLAIN: Final = frozenset([int, str, type, type(None), Data, Tuple, Union, Where])
# A longer tuple is not kept in a cache element by element.
_LONG: Final = 64
# What a signature with a variable at some place asks about the value there.
EVERYTHING: Final = intern.where(intern.BOTTOM, ANY, intern.tuple_((), intern.bound(0)), "T")


class _Declared(NamedTuple):
    head: Head
    parameters: Parameters | None = None


_lock: Final = threading.RLock()
_declared: Final[WeakKeyDictionary[type, _Declared]] = WeakKeyDictionary()
_undeclared: Final[WeakKeyDictionary[type, Term]] = WeakKeyDictionary()
_hiding: Final[dict[tuple[str, ...], Term]] = {}
# Whatever caches by class, and so must forget when a class gets a new type.
watchers: Final[WeakSet[Any]] = WeakSet()


@functools.cache
def _library_type(name: str, *parameters: str) -> Term:
    meaning = julia_library().find((name,))
    if not isinstance(meaning, Term):
        return ANY
    return apply_type(meaning, [_library_type(parameter) for parameter in parameters]) if parameters else meaning


class Val:
    """A value carried in a type: `typeof(Val(3))` is `Val{3}`. Equal ones are one object."""

    __slots__ = ("__weakref__", "_type", "value")
    _instances: Final[WeakValueDictionary[Term, Val]] = WeakValueDictionary()
    _type: Term
    value: object

    def __new__(cls, value: object) -> Val:
        term = apply_type(_library_type("Val"), [_parameter(value)])
        with _lock:
            instance = cls._instances.get(term)
            if instance is None:
                instance = cls._instances[term] = super().__new__(cls)
                # Equal ones are one object, so it holds the plain value and not, say, an enum's member.
                instance._type, instance.value = (
                    term,
                    value if isinstance(value, type | Term) else as_python(term.parts[0]),
                )
        return instance

    def __reduce__(self) -> tuple[Any, ...]:
        return Val, (self.value,)

    def __repr__(self) -> str:
        return f"Val({self.value!r})"


def _parameter(given: object) -> Term:
    if isinstance(given, Term):
        return given
    if isinstance(given, type):
        return _class_as_type(given)
    # NumPy's scalars, as found in a shape, stand for the Python numbers that they hold.
    return values.from_python(_plain(given))


def _plain(given: object) -> object:
    if isinstance(given, tuple):
        return tuple(map(_plain, given))
    return given.item() if is_numpy(type(given), "generic") and hasattr(given, "item") else given


def as_python(term: Term | None) -> object:
    """A static parameter as a method receives it: a value as itself, and a type as a term."""
    return term.python if type(term) is Value else term


def is_numpy(kind: type, name: str) -> bool:
    """NumPy is never imported here: if one of its values is at hand, it is already loaded."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and issubclass(kind, getattr(numpy, name))


def _element_type(dtype: Any) -> Term:
    bits = dtype.itemsize * (4 if dtype.kind == "c" else 8)
    return _library_type(_NUMPY_NAMES.get(dtype.kind, "Any").format(bits))


def _declaration_of(kind: type) -> _Declared | None:
    return next((_declared[base] for base in kind.__mro__ if base in _declared), None)


def _class_as_type(kind: type) -> Term:
    """The type above all the instances of a class."""
    declared = _declaration_of(kind)
    if declared is not None and (kind in _declared or not declared.head.abstract):
        return declared.head.wrapper
    if declared is None:
        if kind is object or issubclass(kind, tuple):
            return ANY if kind is object else TUPLE_HEAD.wrapper
        if issubclass(kind, type | Term | Val) or is_numpy(kind, "ndarray"):
            return _library_type("Val" if kind is Val else "Array" if is_numpy(kind, "ndarray") else "Type")
        scalars = sys.modules["numpy"].sctypeDict.values() if is_numpy(kind, "generic") else ()
        for base in [base for base in kind.__mro__ if base in scalars]:
            scalar = _element_type(sys.modules["numpy"].dtype(base))
            if scalar is not ANY:
                return scalar
        for base in kind.__mro__:
            if base in _BUILT_IN:
                return _library_type(*_BUILT_IN[base])
    return _own_type(kind, declared)


def _own_type(kind: type, abstract: _Declared | None) -> Term:
    """A concrete type for a class that nobody declared, below its abstract base if it has one."""
    with _lock:
        if kind not in _undeclared:
            is_callable = any("__call__" in vars(base) for base in kind.__mro__)
            above = abstract.head if abstract else FUNCTION.head if is_callable else ANY.head
            head = new_head(("Python", f"{kind.__module__}.{kind.__qualname__}"), False, above.parameters)
            set_supertype(head, intern.data(above, above.parameters))
            _undeclared[kind] = head.wrapper
        return _undeclared[kind]


def typeof(value: object) -> Term:
    """The type on which dispatch sees a Python value. A class or a term `T` has `Type{T}`."""
    return with_deep_stack(lambda: _typeof(value))


def _typeof(value: Any) -> Term:
    kind = type(value)
    declared = _declaration_of(kind)
    if declared is not None:
        term = _own_type(kind, declared) if declared.head.abstract else declared.head.wrapper
        if not declared.head.parameters:
            return term
        if declared.parameters is None:
            raise InvalidType(f"{declared.head.name} has parameters, so `julia_type` needs `parameters=` to find them")
        given = declared.parameters(value)
        if not isinstance(given, tuple | list) or len(given) != len(declared.head.parameters):
            count = len(declared.head.parameters)
            raise InvalidType(f"`parameters` of {declared.head.name} must return a tuple of {count}, not {given!r}")
        return apply_type(term, [_parameter(parameter) for parameter in given])
    if isinstance(value, type | Term):
        return type_of_type(_parameter(value))
    if isinstance(value, Val):
        return value._type
    if isinstance(value, tuple):
        # As in Julia, a type inside a tuple is seen only as an instance of its kind.
        return make_tuple([_kind(item) if isinstance(item, type | Term) else _typeof(item) for item in value])
    if is_numpy(kind, "ndarray"):
        return apply_type(_library_type("Array"), [_element_type(value.dtype), intern.integer(value.ndim)])
    return _own_type(kind, None) if kind is object else _class_as_type(kind)


def _kind(item: type | Term) -> Term:
    return kind_of(_parameter(item)) or ANY


def identity_is_key(kind: type) -> bool:
    """Whether each instance has a type of its own, and can stand for that type in a cache."""
    return issubclass(kind, type | Term | Val) and kind.__hash__ in (object.__hash__, type.__hash__)


def key_function(kind: type, asked: Sequence[Term]) -> Callable[[Any], object] | None:
    """What, besides its class, an instance's type depends on. None if the class says all that is asked."""
    declared = _declaration_of(kind)
    if declared is not None:
        return _parameter_key(declared.parameters) if declared.head.parameters and declared.parameters else None
    if is_numpy(kind, "ndarray"):
        return lambda array: (array.dtype, array.ndim)
    if issubclass(kind, tuple):
        return functools.partial(_tuple_key, asked) if _tuples_in(asked) != [] else None
    return typeof if issubclass(kind, type | Term | Val) else None


def _parameter_key(parameters: Parameters) -> Callable[[Any], object]:
    def key(value: object) -> object:
        given = parameters(value)
        # Equal values of other classes may be different parameters: 1 and True, or 0.0 and -0.0.
        if type(given) is tuple and _PLAIN.issuperset(map(type, given)):
            return given
        return _exact(given) if isinstance(given, tuple | list) else typeof(value)

    return key


def _exact(given: object) -> object:
    """A key that tells apart all that are different parameters."""
    if isinstance(given, tuple | list):
        return type(given), *map(_exact, given)
    if isinstance(given, float):
        return float, given.hex()
    return (type(given), given) if isinstance(given, int | str | type | Term | None) else _parameter(given)


def _tuple_key(asked: Sequence[Term], items: tuple[object, ...]) -> object:
    kinds = tuple(map(type, items))
    return kinds if len(kinds) < _LONG and _BUILT_IN.keys() >= set(kinds) else typeof_as_asked(items, asked)


def _tuples_in(asked: Sequence[Term]) -> list[Tuple] | None:
    """The members of these types that take some tuples and not others. None if one of them has variables."""
    members = [member for term in asked for member in intern.members(term) if member is not TUPLE_HEAD.wrapper]
    if any(type(member) is Where and member.head in (None, TUPLE_HEAD) for member in members):
        return None
    return [member for member in members if type(member) is Tuple]


def typeof_as_asked(value: object, asked: Sequence[Term]) -> Term:
    """A type that is below the same of `asked` as the value's own is, with no more of a tuple read than that takes."""
    rows = _tuples_in(asked) if isinstance(value, tuple) and not _declaration_of(type(value)) else None
    if rows is None or not isinstance(value, tuple):
        return typeof(value)
    if not rows:
        return TUPLE_HEAD.wrapper
    inner, longest = [part for row in rows for part in row.parts], max(len(row.elements) for row in rows)

    def of(item: object) -> Term:
        return _kind(item) if isinstance(item, type | Term) else typeof_as_asked(item, inner)

    # Past the longest fixed pattern, neither the order nor the number of the elements matters.
    rest = value[longest:]
    samples = dict(zip(map(type, rest), rest, strict=True))
    return make_tuple(
        [
            *map(of, value[:longest]),
            *dict.fromkeys(map(of, samples.values() if _BUILT_IN.keys() >= samples.keys() else rest)),
        ]
    )


def type_of_instances(kind: type) -> Term:
    """For a class whose instances all have one type."""
    return (
        _own_type(kind, None)
        if kind is object
        else TUPLE_HEAD.wrapper
        if issubclass(kind, tuple)
        else _class_as_type(kind)
    )


def nearest_to_class(kind: type) -> Term:
    name = _NUMBERS.get(kind)
    return _library_type(name) if name else _class_as_type(kind)


@overload
def julia_type(declaration: _Class, /) -> _Class: ...
@overload
def julia_type(
    declaration: str = "",
    /,
    *,
    abstract: bool = False,
    parameters: Parameters | None = None,
    universe: Universe | None = None,
) -> Callable[[_Class], _Class]: ...
def julia_type(
    declaration: type | str = "",
    /,
    *,
    abstract: bool = False,
    parameters: Parameters | None = None,
    universe: Universe | None = None,
) -> Any:
    """A class decorator that puts the class into the lattice.

    `declaration` is what follows `struct` in Julia, such as `"Grid{T,N} <: AbstractArray{T,N}"`. It
    defaults to the class's name, below its nearest declared base. `parameters` gives an instance's.
    """

    def declare(kind: _Class) -> _Class:
        if not isinstance(kind, type):
            raise InvalidType(f"`julia_type` decorates a class, not {kind!r}")
        heading = declaration if isinstance(declaration, str) and declaration else spelled(kind.__name__)
        text = f"{'abstract type' if abstract else 'struct'} {heading}\nend"
        with _lock:
            head = from_text(text, lambda: _declare(kind, text, parameters, universe))
            _declared[kind] = _Declared(head, parameters)
            for subclass in [known for known in _undeclared if issubclass(known, kind)]:
                del _undeclared[subclass]
            stale = list(watchers)
        for watcher in stale:
            watcher._forget_calls()
        return kind

    return declare if isinstance(declaration, str) else declare(declaration)


def _declare(kind: type, text: str, parameters: Parameters | None, universe: Universe | None) -> Head:
    nodes = DeclarationParser(text).declarations()
    node = nodes[0]
    if len(nodes) > 1 or not isinstance(node, TypeDeclaration):
        raise InvalidType(f"`julia_type` takes the heading of one declaration, not {text!r}")
    if node.parameters and parameters is None and not node.abstract:
        raise InvalidType(f"{kind.__name__} has parameters, so `julia_type` needs `parameters=` to find them")
    base = next((_declared[base].head for base in kind.__mro__[1:] if base in _declared), None)
    if node.supertype is None and base is not None:
        if base.parameters or not base.abstract:
            why = "has parameters, so" if base.abstract else "is concrete, so give it `abstract=True`, or"
            raise InvalidType(f"the base {base.name} {why} write the supertype, as in `{kind.__name__} <: ...`")
        node = node._replace(supertype=Literal(node.name.at, base.wrapper))
    hides = universe is None and julia_library().find(node.name.path) is not None
    scope = scope_of(for_dispatch(universe, is_apart=hides))
    # A module that is run again defines its classes again.
    scope.declare([node], text, replace=True)
    term = Evaluator(scope, text).term(node.name)
    if hides:
        _hiding[node.name.path] = term
    elif scope is not scope_of(universe):
        scope_of(universe).update({node.name.path: term})
    assert term.head is not None
    return term.head


def for_dispatch(universe: Universe | None, is_apart: bool = False) -> Universe | None:
    """In the default universe, a class with a name of Julia's hides it from signatures, and from nothing else."""
    if universe is None and (_hiding or is_apart):
        scope_of(universe := Universe.julia()).update({**scope_of(None).own, **_hiding})
    return universe
