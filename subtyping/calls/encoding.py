"""Puts Python's classes into the lattice, where each name has one supertype, so that the solver can judge them.

Each class in play gets a name of its own, and an annotation is the union of the names of its subclasses.
A value is `Tuple{class, literal, Julia type, contents}`, each part read only if some method asks about it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final, NamedTuple

from ..terms import intern
from ..terms.binding import close_binders
from ..terms.build import make_variable
from ..terms.builtins import start_head
from ..terms.intern import ANY
from ..terms.nodes import Head, Term, Var
from . import values
from .annotations import Either, Exactly, Holding, Lattice, Pattern, Subclass, Variable

# Invariant, as `Type` is: the class that a class stands for.
_CLASS: Final = start_head(Head("Class", False, (make_variable("T"),)))
_UNREAD: Final = start_head(Head("Unread", False)).wrapper


class Reading(NamedTuple):
    """As much of a value as the methods ask about. It is the key under which a call is cached."""

    kind: type
    literal: Exactly | None = None
    julia: Term = ANY
    contents: tuple[Reading, ...] | type | None = None


class Demand:
    """What the patterns that stand at one place ask about a value."""

    def __init__(self, patterns: Iterable[Pattern], terms: Sequence[Term] = ()) -> None:
        self._literals: dict[type, set[object]] = {}
        self._terms, self._containers = list(terms), list[Holding]()
        self._reads_classes = False
        waiting = list(patterns)
        for pattern in waiting:
            if isinstance(pattern, Either):
                waiting += pattern.members
            elif isinstance(pattern, Lattice):
                waiting.append(pattern.pattern)
                self._terms.append(pattern.term)
            elif isinstance(pattern, Exactly):
                self._literals.setdefault(pattern.kind, set()).add(pattern.value)
            elif isinstance(pattern, Holding):
                self._containers.append(pattern)
            self._reads_classes |= isinstance(pattern, Subclass)
        self._kinds = tuple({pattern.kind for pattern in self._containers})
        self._longest = max([len(pattern.fixed) for pattern in self._containers], default=0)

    @functools.cached_property
    def _inner(self) -> Demand:
        return Demand(part for each in self._containers for part in (*each.fixed, each.rest) if part is not None)

    def varies(self, kind: type) -> bool:
        """Whether two instances of this class can be read differently."""
        if kind in self._literals or issubclass(kind, self._kinds) or (self._reads_classes and issubclass(kind, type)):
            return True
        return bool(self._terms) and values.key_function(kind, self._terms) is not None

    def key_function(self, kind: type) -> Callable[[Any], object] | None:
        """A quick stand-in for `read`, on instances of one class. None if the instance is its own key."""
        if kind in self._literals or issubclass(kind, self._kinds):
            return self.read
        return None if values.identity_is_key(kind) else values.key_function(kind, self._terms) or self.read

    def read(self, value: Any) -> Reading:
        kind = type(value)
        literal = Exactly(kind, value) if kind in self._literals and value in self._literals[kind] else None
        julia = values.typeof_as_asked(value, self._terms) if self._terms else ANY
        if not isinstance(value, self._kinds):
            return Reading(kind, literal, julia, value if self._reads_classes and isinstance(value, type) else None)
        items: Any = value.items() if isinstance(value, dict) else value
        # Past the longest fixed pattern, neither the order nor the number of the elements matters.
        fixed = self._longest if isinstance(value, tuple) else 0
        first, rest = (items[:fixed], items[fixed:]) if fixed else ((), items)
        kinds = dict.fromkeys(map(type, rest))
        others = dict.fromkeys(map(self._inner.read, rest)) if any(map(self._inner.varies, kinds)) else kinds
        last = [self._inner.of_class(each) if isinstance(each, type) else each for each in others]
        return Reading(kind, literal, julia, (*map(self._inner.read, first), *last))

    def of_class(self, kind: type) -> Reading:
        return Reading(kind, None, values.type_of_instances(kind) if self._terms else ANY)


def _classes_of(reading: Reading) -> list[type]:
    inner = reading.contents
    nested = [kind for each in inner for kind in _classes_of(each)] if isinstance(inner, tuple) else []
    return [reading.kind, *nested, *([inner] if isinstance(inner, type) else [])]


class World:
    """The classes in play: those of a call's values, which are concrete, or those of some annotations."""

    def __init__(self, classes: Iterable[type], abstract: bool) -> None:
        self._names = {kind: _atom(n, abstract) for n, kind in enumerate(dict.fromkeys(classes))}
        self.classes = self._names.keys()
        self._literals: dict[Exactly, Term] = {}
        self._meanings: dict[Term, type] = {name: kind for kind, name in self._names.items()}
        self._are_abstract = abstract

    @classmethod
    def of_call(cls, readings: Sequence[Reading]) -> World:
        return cls([kind for reading in readings for kind in _classes_of(reading)], abstract=False)

    def class_for(self, term: Term | None) -> type | None:
        """The class that a variable's value stands for."""
        return self._meanings.get(term) if term else None

    def _below(self, *kinds: type) -> Term:
        if object in kinds:
            return ANY
        # Python holds `object` to be a subclass of `Hashable`, though its own subclasses need not be.
        known = [pair for pair in self._names.items() if pair[0] is not object or not self._are_abstract]
        return intern.union([name for kind, name in known if issubclass(kind, kinds)])

    def _literal(self, literal: Exactly) -> Term:
        return self._literals.setdefault(literal, intern.data(_CLASS, (intern.integer(len(self._literals)),)))

    def value(self, reading: Reading) -> Term:
        inner = reading.contents
        contents = _UNREAD
        if isinstance(inner, type):
            self._meanings.setdefault(self._below(inner), inner)
            contents = intern.data(_CLASS, (self._below(inner),))
        elif inner is not None:
            contents = intern.tuple_(tuple(map(self.value, inner)))
        literal = self._literal(reading.literal) if reading.literal else _UNREAD
        return intern.tuple_((self._names[reading.kind], literal, reading.julia, contents))

    def signature(self, patterns: Sequence[Pattern]) -> tuple[Term, list[str]]:
        """The type of a row of patterns, and the names of its variables."""
        variables: dict[object, Var] = {}
        row = _row([self._pattern(pattern, variables) for pattern in patterns])
        used = [variable for variable in variables.values() if variable in row.variables]
        return close_binders(used, row), [variable.name for variable in used]

    def _variable(self, pattern: Variable, variables: dict[object, Var]) -> Var:
        if pattern.variable not in variables:
            variables[pattern.variable] = make_variable(pattern.variable.__name__, upper=self._below(*pattern.bounds))
        return variables[pattern.variable]

    def _pattern(self, pattern: Pattern, variables: dict[object, Var]) -> Term:
        if isinstance(pattern, Either):
            return intern.union([self._pattern(member, variables) for member in pattern.members])
        if isinstance(pattern, Lattice):
            rows = [member.parts or (ANY,) * 4 for member in intern.members(self._pattern(pattern.pattern, variables))]
            return intern.union([_row([*row[:2], pattern.term, row[3]]) for row in rows])
        if isinstance(pattern, Variable):
            return _row([self._variable(pattern, variables), ANY, ANY, ANY])
        if isinstance(pattern, Subclass):
            of = pattern.of
            own = [] if isinstance(of, Variable) else [make_variable("", upper=self._below(*of))]
            inner = self._variable(of, variables) if isinstance(of, Variable) else own[0]
            return _row([self._below(type), ANY, ANY, close_binders(own, intern.data(_CLASS, (inner,)))])
        contents: Term = ANY
        if isinstance(pattern, Holding):
            rest = None if pattern.rest is None else self._pattern(pattern.rest, variables)
            contents = _row([self._pattern(part, variables) for part in pattern.fixed], rest)
        literal = self._literal(pattern) if isinstance(pattern, Exactly) else ANY
        return _row([self._below(pattern.kind), literal, ANY, contents])


def _row(elements: Sequence[Term], rest: Term | None = None) -> Term:
    if intern.BOTTOM in elements:
        return intern.BOTTOM
    return intern.tuple_(tuple(elements), None if rest is intern.BOTTOM else rest)


@functools.cache
def _atom(number: int, abstract: bool) -> Term:
    """Classes are numbered within each world, so the solver's memo serves many, and holds on to no class."""
    return start_head(Head(f"Class{number}", abstract)).wrapper


def nearest_type(patterns: Sequence[Pattern], rest: Pattern | None = None) -> Term:
    """The Julia signature that comes nearest, by which a method is compared with one that is written in Julia."""
    variables: dict[object, Var] = {}

    def of_classes(kinds: Iterable[type]) -> Term:
        return intern.union(map(values.nearest_to_class, kinds))

    def nearest(pattern: Pattern) -> Term:
        if isinstance(pattern, Either):
            return intern.union(map(nearest, pattern.members))
        if isinstance(pattern, Lattice):
            return pattern.term
        if isinstance(pattern, Variable):
            fresh = make_variable(pattern.variable.__name__, upper=of_classes(pattern.bounds))
            return variables.setdefault(pattern.variable, fresh)
        if isinstance(pattern, Subclass):
            own = [] if isinstance(pattern.of, Variable) else [make_variable("", upper=of_classes(pattern.of))]
            inner = nearest(pattern.of) if isinstance(pattern.of, Variable) else own[0]
            return close_binders(own, intern.data(intern.TYPE_HEAD, (inner,)))
        if isinstance(pattern, Holding) and pattern.kind is tuple:
            return _row(list(map(nearest, pattern.fixed)), None if pattern.rest is None else nearest(pattern.rest))
        return of_classes([pattern.kind])

    row = _row(list(map(nearest, patterns)), None if rest is None else nearest(rest))
    return close_binders(variables.values(), row)
