"""Raw constructors: one object for each structure, with no simplification and no checks.

The table holds its nodes weakly, and is swept whenever it has doubled, so its size follows the terms in use.
It holds a hash in place of each key. A key would keep its node's parts alive, and a chain of n dead
variables would then take n rounds of sweeping and garbage collection to go.
"""

import itertools
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Final, TypeVar

from ..errors import TooLarge
from ..limits import MAX_DEPTH
from . import occurrences
from .nodes import (
    CHOICES,
    CONCRETE,
    COUNTS,
    COVARIANT,
    ENGINE_ONLY,
    FLEXIBLE,
    INHERITED,
    IRREGULAR,
    NARROWED,
    OPENS,
    PINNED,
    RIGID,
    SPLITS,
    UNKNOWN,
    Bound,
    Data,
    Head,
    Offset,
    Term,
    Tuple,
    Union,
    Value,
    Var,
    Where,
)
from .occurrences import NOWHERE, Usage
from .order import in_order

_Node = TypeVar("_Node", bound=Term)
_NO_VARIABLES: Final[frozenset[Var]] = frozenset()
# A `WeakValueDictionary` would do, but its Python frames take a tenth of an ordinary query's time.
_table: Final[dict[int, Callable[[], Any]]] = {}
# For a node whose hash was taken by another.
_crowded_out: Final[weakref.WeakValueDictionary[Hashable, Any]] = weakref.WeakValueDictionary()
_NOT_THERE: Final = type(None)  # called, it gives None, as a dead reference does
_SMALLEST_SWEEP: Final = 4096
_sweep_at = _SMALLEST_SWEEP
_lock: Final = threading.RLock()
_serials: Final = itertools.count()

ANY_HEAD: Final = Head.of_core("Any", abstract=True)
TUPLE_HEAD: Final = Head.of_core("Tuple", abstract=False)
VALUE_HEAD: Final = Head.of_core("value", abstract=False)
TYPE_HEAD: Final = Head.of_core("Type", abstract=True)

# A term refuses assignment. So a node starts as a draft, of a subclass that allows it, and takes its own class last.
_ASSIGNABLE: Final = {name: getattr(object, name) for name in ("__new__", "__setattr__", "__delattr__")}
_DRAFTS: Final[dict[type[Term], Any]] = {
    kind: type("Draft", (kind,), {"__slots__": (), **_ASSIGNABLE})
    for kind in (Value, Data, Tuple, Union, Where, Bound, Var, Offset)
}


def _node(kind: type[_Node], parts: tuple[Term, ...], head: Head | None = None) -> _Node:
    """A draft with the facts that follow from its parts alone."""
    flags = loose = size = depth = level = 0
    variables = _NO_VARIABLES
    for part in parts:
        flags |= part.flags
        loose |= part.loose
        size += part.size
        if part.depth > depth:
            depth = part.depth
        if part.variables:
            level = max(level, part.level)
            variables = variables or part.variables
    if depth >= MAX_DEPTH:
        raise TooLarge(f"this type nests deeper than the limit of {MAX_DEPTH:,} levels")
    if variables and len(parts) > 1:
        variables = variables.union(*[part.variables for part in set(parts)])
    node: _Node = _DRAFTS[kind]()
    node.parts, node.head, node.flags = parts, head, flags & INHERITED
    node.variables, node.level, node.loose, node.uses = variables, level, loose, NOWHERE
    node.size, node.depth = size + 1, depth + 1
    return node


def _keep(key: Hashable, node: _Node) -> _Node:
    node.key, slot = key, hash(key)
    node.__class__ = type(node).__base__  # type: ignore[assignment]
    with _lock:
        earlier: _Node | None = _table.get(slot, _NOT_THERE)()
        if earlier is not None or (_crowded_out and key in _crowded_out):
            kept: _Node = earlier if earlier is not None and earlier.key == key else _crowded_out.setdefault(key, node)
            return kept
        _table[slot] = weakref.ref(node)
        if len(_table) > _sweep_at:
            _sweep()
        return node


def _sweep() -> None:
    global _sweep_at
    for slot in [slot for slot, reference in _table.items() if reference() is None]:
        del _table[slot]
    _sweep_at = max(_SMALLEST_SWEEP, 2 * len(_table))


def value(text: str, python: object, type_name: str, is_opaque: bool = False) -> Value:
    node: Value | None = _table.get(hash(text), _NOT_THERE)()
    if node is not None and node.key == text:
        return node
    node = _node(Value, (), VALUE_HEAD)
    node.text, node.python, node.type_name, node.is_opaque = text, python, type_name, is_opaque
    return _keep(text, node)


def integer(number: int) -> Value:
    return value(str(number), number, "Int64" if -(2**63) <= number < 2**63 else "Int128")


def data(head: Head, parameters: tuple[Term, ...] = ()) -> Data:
    key = (head, parameters)
    node: Data | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    node = _node(Data, parameters, head)
    if node.loose:
        node.uses = occurrences.of_parameters(node.loose)
    elif not (head.abstract or node.variables):
        node.flags |= CONCRETE
    if head is not TYPE_HEAD and TYPE_HEAD in head.ancestors:
        node.flags |= OPENS  # a kind is `Type{T}` for many T
    return _keep(key, node)


def tuple_(elements: tuple[Term, ...], tail: Term | None = None, length: Term | None = None) -> Tuple:
    key = (elements, tail, length)
    node: Tuple | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    rest = () if tail is None else (tail,) if length is None else (tail, length)
    node = _node(Tuple, elements + rest, TUPLE_HEAD)
    node.elements, node.tail, node.length = elements, tail, length
    some, every = 0, CONCRETE
    for element in elements:
        some |= element.flags
        every &= element.flags
    node.flags |= some & COVARIANT
    node.flags |= every if tail is None else IRREGULAR | (OPENS if length is None else 0)
    if node.loose:
        node.uses = occurrences.of_tuple(
            [element.uses for element in elements], tail.uses if tail else NOWHERE, length.loose if length else 0
        )
    return _keep(key, node)


def union(members: Iterable[Term]) -> Term:
    """Flattens, drops repeats and sorts; members that lie below others stay."""
    flat: dict[Term, None] = {}
    for member in members:
        if type(member) is Union:
            flat.update(dict.fromkeys(member.parts))
        else:
            flat[member] = None
    if len(flat) == 1:
        return next(iter(flat))
    key = frozenset(flat)
    node: Union | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    node = _node(Union, tuple(in_order(flat)))
    if flat:
        node.flags |= IRREGULAR | SPLITS | CHOICES
        for member in flat:
            node.flags |= member.flags & OPENS
    if node.loose:
        node.uses = occurrences.of_union([member.uses for member in flat])
    return _keep(key, node)


def where(lower: Term, upper: Term, body: Term, name: str, usage: Usage | None = None, apart: Hashable = None) -> Where:
    """The engines pass `usage` to keep the verdict of the original text on a part of that text.

    With `apart`, the node is a twin of the usual one, and so can have a name of its own.
    """
    usage = body.uses.usage if usage is None else usage
    key = (lower, upper, body, usage, apart)
    node: Where | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    node = _node(Where, (lower, upper, body), body.head)
    node.lower, node.upper, node.body, node.usage, node.name = lower, upper, body, usage, name
    node.namings, node.is_twin = (), apart is not None
    node.core = body.core if type(body) is Where else body
    node.flags |= IRREGULAR | OPENS
    if body.flags & CHOICES or (body.uses.exposed & 1 and upper.flags & CHOICES):
        node.flags |= SPLITS | CHOICES
    node.loose = lower.loose | upper.loose | body.loose >> 1
    if node.loose:
        node.uses = occurrences.of_where(lower.uses, upper.uses, body.uses)
    return _keep(key, node)


def bound(index: int) -> Bound:
    node: Bound | None = _table.get(hash(index), _NOT_THERE)()
    if node is not None and node.key == index:
        return node
    node = _node(Bound, ())
    node.index, node.loose, node.uses, node.flags = index, 1 << index, occurrences.of_variable(index), IRREGULAR
    return _keep(index, node)


def offset(base: Term, count: int) -> Term:
    """The length `base + count`."""
    if type(base) is Offset:
        return offset(base.base, base.count + count)
    if type(base) is Value and type(base.python) is int:
        return integer(base.python + count)
    if not count:
        return base
    key = (Offset, base, count)
    node: Offset | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    node = _node(Offset, (base,), VALUE_HEAD)
    node.base, node.count = base, count
    node.flags |= IRREGULAR | ENGINE_ONLY
    if node.loose:
        node.uses = occurrences.of_parameters(node.loose)
    return _keep(key, node)


def new_variable(name: str, lower: Term, upper: Term, usage: Usage = Usage.INVARIANT, role: int = RIGID) -> Var:
    """A variable that is unlike every other."""
    node = _variable(name, lower, upper, usage, role, 0, next(_serials), None)
    node.__class__ = Var
    return node


def variable(
    name: str, lower: Term, upper: Term, usage: Usage, role: int, level: int, serial: int, origin: Var | None = None
) -> Var:
    """An interned variable: queries that open their binders alike meet in the memo."""
    key = (lower, upper, usage, role, level, serial, origin)
    node: Var | None = _table.get(hash(key), _NOT_THERE)()
    if node is not None and node.key == key:
        return node
    return _keep(key, _variable(name, lower, upper, usage, role, level, serial, origin))


def _variable(
    name: str, lower: Term, upper: Term, usage: Usage, role: int, level: int, serial: int, origin: Var | None
) -> Var:
    node = _node(Var, (lower, upper) if origin is None else (lower, upper, origin))
    node.name, node.lower, node.upper, node.usage = name, lower, upper, usage
    node.role, node.serial, node.origin = role, serial, origin
    node.variables |= {node}
    node.level = max(level, node.level)
    node.size = node.depth = 1
    node.flags |= IRREGULAR if origin is None else IRREGULAR | NARROWED
    if role == FLEXIBLE:
        node.flags |= UNKNOWN | (COUNTS if may_be_diagonal(usage, lower) else 0)
    elif role != PINNED:
        node.flags |= upper.flags & (CHOICES | OPENS)
    return node


def may_be_diagonal(usage: Usage, lower: Term) -> bool:
    """A variable whose lower bound is abstract is never held to concrete types."""
    return usage >= Usage.SOMETIMES_REPEATED and (lower is BOTTOM or is_leaf(lower))


def is_leaf(term: Term) -> bool:
    """Whether a diagonal variable may stand for this: a concrete type, a `Type{...}` or a value."""
    return bool(term.flags & CONCRETE) or (type(term) is Data and term.head is TYPE_HEAD) or type(term) is Value


def members(term: Term) -> tuple[Term, ...]:
    return term.parts if type(term) is Union else (term,)


def core(term: Term) -> Term:
    return term.core if type(term) is Where else term


BOTTOM: Final = union(())
ANY: Final = data(ANY_HEAD)
# The binder of a variable that an intersection brings in.
PART: Final = where(BOTTOM, ANY, bound(0), "S")
