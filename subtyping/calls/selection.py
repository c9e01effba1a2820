"""Chooses among the methods of a generic function of which some are annotated."""

from __future__ import annotations

import itertools
import reprlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final, NamedTuple

from ..dispatch.ambiguity import open_pieces
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Ambiguity, AmbiguityError, Method, NoMethodError
from ..dispatch.specificity import more_specific
from ..queries import is_subtype, run_query
from ..solver import Solver, least_values
from ..terms import intern
from ..terms.nodes import Term
from .definitions import Annotated, Code, place_of
from .encoding import World, nearest_type
from .patterns import ANYTHING, Exactly, Holding, Instance, Lattice, Pattern, classes_in, depth_of, parts_of
from .readings import Reading

_LISTED: Final = 8


class Candidate(NamedTuple):
    """A method, as it takes one shape of call. One that is written in Julia has no patterns."""

    method: Annotated | Method
    patterns: list[Pattern] | None

    @property
    def nearest(self) -> Term:
        return self.method.signature if self.patterns is None else nearest_type(self.patterns)


def function_of(method: Annotated | Method) -> Code:
    return (method if isinstance(method, Annotated) else method.value).function


def priority_of(method: Annotated | Method) -> int:
    return (method if isinstance(method, Annotated) else method.value).priority


def by_priority(tied: Sequence[Annotated | Method]) -> Annotated | Method | None:
    """The one that has a higher priority than all the others."""
    first, *others = sorted(tied, key=priority_of, reverse=True)
    return first if others and priority_of(first) > priority_of(others[0]) else None


def public(method: Annotated | Method) -> Method:
    return Method(method.signature, function_of(method))


class Call:
    """The arguments of a call, as far as they were read. Those passed by name come last."""

    def __init__(self, readings: Sequence[Reading], names: Sequence[str], values: Sequence[object] = ()) -> None:
        self.values = values  # for messages
        self.readings, self.names, self.count = readings, names, len(readings) - len(names)
        self._world = World.of_call(readings)
        self._type = intern.tuple_(tuple(map(self._world.value, readings)))
        self.julia = intern.tuple_(tuple(reading.julia for reading in readings[: self.count]))

    def fits(self, patterns: Sequence[Pattern], wanted: Sequence[str] = ()) -> bool:
        """With fewer patterns than arguments, whether the first arguments fit."""
        return is_subtype(
            intern.tuple_(self._type.elements[: len(patterns)]), self._world.signature(patterns, wanted)[0]
        )

    def applicable(self, annotated: Sequence[Annotated], written: Sequence[Method]) -> list[Candidate]:
        bound = [(method, method.patterns_for(self.count, self.names)) for method in annotated]
        found = [
            Candidate(method, patterns)
            for method, patterns in bound
            if patterns is not None and self.fits(patterns, method.wanted)
        ]
        return found + [Candidate(method, None) for method in written if is_subtype(self.julia, method.signature)]

    def classes_for(self, patterns: Sequence[Pattern], wanted: Sequence[str]) -> dict[str, type | None]:
        signature, names = self._world.signature(patterns, wanted)
        found = run_query(Solver, least_values, self._type, "<:", signature, None)
        return {name: self._world.class_for(value) for name, (_, value, _) in zip(names, found, strict=True)}

    def text(self, function: str) -> str:
        labels = [""] * self.count + [f"{name}=" for name in self.names]
        return f"{function}({', '.join(a + _spelled(b) for a, b in zip(labels, self.readings, strict=True))})"


def _spelled(reading: Reading) -> str:
    if reading.stands_for:
        return f"type[{reading.stands_for.__qualname__}]"
    if reading.literal:
        return f"Literal[{reading.literal.value!r}]"
    between = ", " if issubclass(reading.kind, tuple) else " | "
    inside = ", ".join(between.join(map(_spelled, part)) for part in reading.held if part)
    return ("None" if reading.kind is type(None) else reading.kind.__qualname__) + (f"[{inside}]" if inside else "")


def _types_of(*rows: Sequence[Pattern]) -> list[Term]:
    patterns = [pattern for row in rows for pattern in row]
    classes = [kind for pattern in patterns for kind in classes_in(pattern)]
    world = World(classes, True, 1 + max(map(depth_of, patterns), default=0))
    return [world.signature(row)[0] for row in rows]


def beats(one: Candidate, other: Candidate) -> bool:
    """Between annotations, the narrower wins; of two that take the same arguments, the one that takes fewer others."""
    first, second = one.method, other.method
    if isinstance(first, Annotated) and isinstance(second, Annotated):
        assert one.patterns is not None and other.patterns is not None
        ours, theirs = _types_of(one.patterns, other.patterns)
        narrower, wider = is_subtype(ours, theirs), is_subtype(theirs, ours)
        if narrower and wider and first.rest and second.rest and len(first.slots) == len(second.slots):
            ours, theirs = _types_of(
                [*one.patterns, first.rest, first.rest], [*other.patterns, second.rest, second.rest]
            )
            return is_subtype(ours, theirs) and not is_subtype(theirs, ours)
        if narrower and wider:
            return _looseness(first) < _looseness(second)
        parts = [part for pattern in (*one.patterns, *other.patterns) for part in parts_of(pattern)]
        if narrower or wider or not any(isinstance(part, Lattice) for part in parts):
            return narrower
    ours, theirs = one.nearest, other.nearest
    if one.patterns is not None and other.patterns is None and is_subtype(ours, theirs) and is_subtype(theirs, ours):
        # Julia's types do not tell a literal, or a list of something, from the rest of its class.
        return any(isinstance(part, Exactly | Holding) for pattern in one.patterns for part in parts_of(pattern))
    return more_specific(ours, theirs)


def _looseness(method: Annotated) -> tuple[bool, int]:
    return (True, -len(method.slots)) if method.rest else (False, len(method.slots))


def best(function: str, call: Call, candidates: list[Candidate]) -> Candidate:
    for candidate in candidates:
        if all(other is candidate or beats(candidate, other) for other in candidates):
            return candidate
    running = [one for one in candidates if not any(beats(other, one) for other in candidates if other is not one)]
    methods = [candidate.method for candidate in running or candidates]
    if preferred := by_priority(methods):
        return next(candidate for candidate in candidates if candidate.method is preferred)
    lines = [f"the call {call.text(function)} is ambiguous", "candidates:", *[_listed(function, m) for m in methods]]
    error = AmbiguityError(
        call.julia,
        lambda: "\n".join([*lines, "to fix it, add a method that is narrower than each, or give one a `priority=`"]),
    )
    error.candidates = tuple(map(public, methods))
    raise error


def no_method(function: str, call: Call, methods: Sequence[Annotated | Method]) -> NoMethodError:
    def describe() -> str:
        reasons = sorted([(*_why_not(call, method), method) for method in methods], key=lambda entry: -entry[0])
        lines = [f"{_listed(function, method)}\n    {reason}" for _, reason, method in reasons[:_LISTED]]
        return "\n".join([f"no method matches {call.text(function)}", "closest candidates:", *lines])

    return NoMethodError(call.julia, describe)


def _why_not(call: Call, method: Annotated | Method) -> tuple[float, str]:
    """How many arguments fit, with a half for one of the right class; and what is wrong with the next."""
    if not isinstance(method, Annotated):
        return 0, f"{call.julia} is not a subtype of its signature"
    patterns = method.patterns_for(call.count, call.names)
    if patterns is None:
        return -1, method.binding_fault(call.count, call.names)
    position = next((n for n in range(len(patterns)) if not call.fits(patterns[: n + 1], method.wanted)), None)
    if position is None:
        return len(patterns), "it has had its turn"
    label = f"argument {position + 1 if position < call.count else call.names[position - call.count]}"
    reading, parts = call.readings[position], parts_of(patterns[position])
    alike = [part for part in parts if isinstance(part, Exactly | Holding) and issubclass(reading.kind, part.kind)]
    what, problem = _spelled(reading), "which does not fit"
    if call.fits([ANYTHING] * position + [patterns[position]]):
        problem = "but a TypeVar that is used twice stands for one class"
    elif call.values and any(isinstance(part, Exactly) for part in alike):
        what, problem = reprlib.repr(call.values[position]), "which is none of its literals"
    elif int in reading.classes() and Instance(float) in parts:
        problem = "and `float` takes no `int`; write `float | int`, or `numbers.Real`"
    return position + bool(alike) / 2, f"{label} is {what}, {problem}"


def _listed(function: str, method: Annotated | Method) -> str:
    if isinstance(method, Annotated):
        return f"  {function}{method.declared} at {method.place}"
    return f"  {method.signature} at {place_of(method.value.function)}"


def ambiguities(annotated: Sequence[Annotated], written: Sequence[Method]) -> Iterator[Ambiguity]:
    """Among the classes that the annotations name. A class that is yet to inherit from two of them is not foreseen."""
    found = set()
    for count in range(max(len(method.slots) + bool(method.rest) for method in annotated) + 1):
        rows = {method: row for method in annotated if (row := method.patterns_for(count)) is not None}
        exact = dict[Annotated | Method, Term](zip(rows, _types_of(*rows.values()), strict=True))
        candidates = [*itertools.starmap(Candidate, rows.items()), *[Candidate(method, None) for method in written]]
        for one, other in itertools.combinations(candidates, 2):
            terms = {each.method: each.nearest for each in candidates} if other.patterns is None else exact
            is_open = priority_of(one.method) == priority_of(other.method) and (one.method, other.method) not in found
            if one.patterns is not None and is_open:
                if _is_ambiguous(
                    one, other, [Method(terms[each.method], each) for each in candidates if each.method in terms]
                ):
                    found.add((one.method, other.method))
                    yield Ambiguity(public(one.method), public(other.method), None, None)


def _is_ambiguous(one: Candidate, other: Candidate, methods: list[Method]) -> bool:
    """Each method's value is its candidate."""
    first, second = (next(method for method in methods if method.value is each) for each in (one, other))

    def applicable(solver: Solver, calls: Term) -> list[Method]:
        return [method for method in methods if solver.holds(calls, method.signature)]

    work = partial(
        open_pieces, first=first, second=second, applicable=applicable, wins=lambda a, b: beats(a.value, b.value)
    )
    return bool(with_engine(work, first.signature, second.signature))
