"""Reads as much of a value as the methods ask about, and no more."""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from ..terms.intern import ANY
from ..terms.nodes import Term
from . import values
from .patterns import Again, Either, Exactly, Holding, Lattice, Pattern, Subclass

# All the elements of one of these have one class, so the first tells, unless a literal is asked for.
_UNIFORM: Final = (str, bytes, bytearray, range)


class Reading(NamedTuple):
    kind: type
    literal: Exactly | None = None
    julia: Term = ANY
    stands_for: type | None = None  # for a value that is a class
    # Its elements, and the values of a mapping or the scalar type of an array. Each kind of reading is there once.
    held: tuple[tuple[Reading, ...] | None, tuple[Reading, ...] | None] = None, None

    def inner(self) -> list[Reading]:
        return [each for part in self.held for each in part or ()]

    def classes(self) -> list[type]:
        return [
            self.kind,
            *filter(None, [self.stands_for]),
            *[kind for each in self.inner() for kind in each.classes()],
        ]

    def depth(self) -> int:
        return max([1 + each.depth() for each in self.inner()], default=0)

    def key(self) -> Hashable:
        """For a cache, which must keep no class alive."""
        held = [None if part is None else tuple([each.key() for each in part]) for part in self.held]
        return weakref.ref(self.kind), self.literal, self.julia, self.stands_for and weakref.ref(self.stands_for), *held


class Demand:
    """What the patterns that stand at one place ask about a value."""

    def __init__(self, patterns: Iterable[Pattern], terms: Sequence[Term] = ()) -> None:
        self._literals: dict[type, dict[object, object]] = {}
        self._terms, self._containers = list(terms), list[Holding]()
        self._reads_classes = False
        waiting, aliases = list(patterns), set()
        for pattern in waiting:
            if isinstance(pattern, Either):
                waiting += pattern.members
            elif isinstance(pattern, Again) and id(pattern.meaning) not in aliases:
                aliases.add(id(pattern.meaning))
                waiting += pattern.meaning
            elif isinstance(pattern, Lattice):
                waiting.append(pattern.pattern)
                self._terms.append(pattern.term)
            elif isinstance(pattern, Exactly):
                self._literals.setdefault(pattern.kind, {})[pattern.value] = pattern.value
            elif isinstance(pattern, Holding):
                self._containers.append(pattern)
            self._reads_classes |= isinstance(pattern, Subclass)
        self._kinds = tuple({pattern.kind for pattern in self._containers})
        self._kinds_with_values = tuple({pattern.kind for pattern in self._containers if pattern.values})
        self._longest = max([len(pattern.fixed) for pattern in self._containers], default=0)

    @functools.cached_property
    def _of_elements(self) -> Demand:
        return Demand(part for each in self._containers for part in (*each.fixed, each.rest) if part is not None)

    @functools.cached_property
    def _of_values(self) -> Demand:
        return Demand(each.values for each in self._containers if each.values)

    def varies(self, kind: type) -> bool:
        """Whether two instances of this class can be read differently."""
        if kind in self._literals or issubclass(kind, self._kinds) or (self._reads_classes and issubclass(kind, type)):
            return True
        return bool(self._terms) and values.key_function(kind, self._terms) is not None

    def key_function(self, kind: type) -> Callable[[Any], object]:
        """A quick stand-in for `read`, on instances of one class. The first two are calls into C."""
        if not issubclass(kind, self._kinds):
            if kind in self._literals:
                return self._literals[kind].get
            if values.identity_is_key(kind):
                return weakref.ref if issubclass(kind, type) else _itself
            if self._terms and (key := values.key_function(kind, self._terms)):
                return key
        return lambda value: self.read(value).key()

    def read(self, value: Any) -> Reading:
        kind = type(value)
        literal = Exactly(kind, value) if kind in self._literals and value in self._literals[kind] else None
        julia = values.typeof_as_asked(value, self._terms) if self._terms else ANY
        if not issubclass(kind, self._kinds):
            return Reading(kind, literal, julia, value if self._reads_classes and isinstance(value, type) else None)
        held = None
        if issubclass(kind, self._kinds_with_values):
            inner = self._of_values
            held = (
                inner._distinct(value.values()) if isinstance(value, Mapping) else (inner.of_class(value.dtype.type),)
            )
        return Reading(kind, literal, julia, None, (self._elements(value), held))

    def _elements(self, container: Any) -> tuple[Reading, ...]:
        inner = self._of_elements
        if type(container) is str and len(container) == 1:  # it is its own element, for ever
            return (inner.of_class(str)._replace(literal=inner._literal_for(container)),)
        if values.is_numpy(type(container), "ndarray") and not container.dtype.hasobject:
            container = list(itertools.islice(container, 1)) if container.ndim else []
        elif type(container) in _UNIFORM and not inner._literals:
            container = container[:1]
        # Past the longest fixed pattern, neither the order nor the number of the elements matters.
        fixed = self._longest if isinstance(container, tuple) else 0
        first, rest = (container[:fixed], container[fixed:]) if fixed else ((), container)
        return *map(inner.read, first), *inner._distinct(rest)

    def _literal_for(self, text: str) -> Exactly | None:
        return Exactly(str, text) if text in self._literals.get(str, ()) else None

    def _distinct(self, items: Collection[Any]) -> tuple[Reading, ...]:
        kinds = set(map(type, items))
        if not any(map(self.varies, kinds)):
            return tuple(map(self.of_class, sorted(kinds, key=id)))
        return tuple(dict.fromkeys(map(self.read, items)))

    def of_class(self, kind: type) -> Reading:
        """An instance of which nothing else is known."""
        return Reading(kind, None, values.type_of_instances(kind) if self._terms else ANY)


def _itself(value: object) -> object:
    return value
