"""Puts Python's classes into the lattice, where each name has one supertype, so that the solver can judge them.

Each class in play gets a name of its own, and an annotation is the union of the names of its subclasses.
A value is `Tuple{class, literal, Julia type, elements, values}`, each part read only if some method asks about it.
A recursive alias is written out as deep as the values in play go.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Final

from ..terms import intern
from ..terms.binding import close_binders
from ..terms.build import make_variable
from ..terms.builtins import start_head
from ..terms.intern import ANY
from ..terms.nodes import Head, Term, Var
from . import values
from .patterns import Again, Either, Exactly, Holding, Lattice, Pattern, Subclass, Variable, uses_in
from .readings import Reading

# Invariant, as `Type` is: the class that a class stands for.
_CLASS: Final = start_head(Head("Class", False, (make_variable("T"),)))
_UNREAD: Final = start_head(Head("Unread", False)).wrapper


class World:
    """The classes in play: those of a call's values, which are concrete, or those of some annotations."""

    def __init__(self, classes: Iterable[type], abstract: bool, depth: int) -> None:
        """`depth` is how many containers deep anything in play goes."""
        self._names = {kind: _atom(n, abstract) for n, kind in enumerate(dict.fromkeys(classes))}
        self._literals: dict[Exactly, Term] = {}
        self._meanings: dict[Term, type] = {name: kind for kind, name in self._names.items()}
        self._are_abstract, self._depth = abstract, depth
        # These are of the signature in hand.
        self._variables: dict[object, Var | None] = {}
        self._aliases: dict[tuple[int, int], Term] = {}

    @classmethod
    def of_call(cls, readings: Sequence[Reading]) -> World:
        classes = [kind for reading in readings for kind in reading.classes()]
        return cls(classes, False, max([reading.depth() for reading in readings], default=0))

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
        elements, held = (_UNREAD if part is None else _row(list(map(self.value, part))) for part in reading.held)
        if reading.stands_for:
            self._meanings.setdefault(self._below(reading.stands_for), reading.stands_for)
            elements = intern.data(_CLASS, (self._below(reading.stands_for),))
        literal = self._literal(reading.literal) if reading.literal else _UNREAD
        return intern.tuple_((self._names[reading.kind], literal, reading.julia, elements, held))

    def signature(self, patterns: Sequence[Pattern], wanted: Collection[str] = ()) -> tuple[Term, list[str]]:
        """The type of a row of patterns, and the names of its variables. Those `wanted` are kept even if used once."""
        uses = uses_in(patterns).items()
        self._variables = {each: None for each, count in uses if count > 1 or each.__name__ in wanted}
        self._aliases = {}
        row = _row([self._pattern(pattern, 0) for pattern in patterns])
        used = [variable for variable in self._variables.values() if variable and variable in row.variables]
        return close_binders(used, row), [variable.name for variable in used]

    def _variable(self, pattern: Variable) -> Term:
        if pattern.variable not in self._variables:
            return self._below(*pattern.bounds)
        known = self._variables[pattern.variable]
        known = known or make_variable(pattern.variable.__name__, upper=self._below(*pattern.bounds))
        self._variables[pattern.variable] = known
        return known

    def _pattern(self, pattern: Pattern, depth: int) -> Term:
        if isinstance(pattern, Again):
            key = id(pattern.meaning), depth
            if key not in self._aliases:
                self._aliases[key] = ANY if depth > self._depth else self._pattern(pattern.meaning[0], depth)
            return self._aliases[key]
        if isinstance(pattern, Either):
            return intern.union([self._pattern(member, depth) for member in pattern.members])
        if isinstance(pattern, Lattice):
            rows = [member.parts or (ANY,) * 5 for member in intern.members(self._pattern(pattern.pattern, depth))]
            return intern.union([_row([*row[:2], pattern.term, *row[3:]]) for row in rows])
        if isinstance(pattern, Variable):
            return _row([self._variable(pattern), ANY, ANY, ANY, ANY])
        if isinstance(pattern, Subclass):
            inner = self._variable(pattern.of) if isinstance(pattern.of, Variable) else self._below(*pattern.of)
            own = [] if type(inner) is Var else [make_variable("", upper=inner)]
            stands_for = close_binders(own, intern.data(_CLASS, (own[0] if own else inner,)))
            return _row([self._below(type), ANY, ANY, stands_for, ANY])
        elements: Term = ANY
        held: Term = ANY
        if isinstance(pattern, Holding):
            rest = self._pattern(pattern.rest, depth + 1) if pattern.rest else None
            elements = _row([self._pattern(part, depth + 1) for part in pattern.fixed], rest)
            held = _row([], self._pattern(pattern.values, depth + 1)) if pattern.values else ANY
        literal = self._literal(pattern) if isinstance(pattern, Exactly) else ANY
        return _row([self._below(pattern.kind), literal, ANY, elements, held])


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
        if isinstance(pattern, Lattice | Again):
            return getattr(pattern, "term", ANY)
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
