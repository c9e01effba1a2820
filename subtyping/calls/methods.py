"""The methods of one generic function, and the choice among them. No code of the user's runs under its lock."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Hashable, Sequence

from ..dispatch.methods import AmbiguityError, Method
from ..dispatch.table import MethodTable
from ..errors import InvalidType
from ..limits import MAX_MEMO
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import open_binders
from ..terms.nodes import Term, Tuple
from . import selection, values
from .calling import Code
from .definitions import Annotated, with_keywords
from .patterns import Pattern
from .readings import Demand
from .selection import Call, Candidate


class Methods:
    def __init__(self, name: str, universe: Universe | None) -> None:
        self._name = name
        self.lock = threading.RLock()
        self.table = MethodTable(name=name, universe=universe)  # of those in Julia's text
        self._by_shape: dict[Hashable, Annotated] = {}
        self.waiting: list[Annotated] = []  # for a name in an annotation, or for their class
        self._specializations: dict[tuple[Method, Term], Code] = {}
        self._specializing: dict[tuple[Method, Term], threading.RLock] = {}

    def __len__(self) -> int:
        return len(self.table) + len(self._by_shape) + len(self.waiting)

    def annotated(self) -> list[Annotated]:
        with self.lock:
            return [*self._by_shape.values(), *self.waiting]

    def written(self) -> list[Method]:
        return self.table.snapshot()

    def add(self, method: Annotated) -> None:
        """It replaces one with equal annotations."""
        if method.undefined:
            self.waiting.append(method)
            return
        shape = method.shape()
        if (old := self._by_shape.get(shape)) and old.shape(as_written=True) != method.shape(as_written=True):
            raise InvalidType(
                f"{method.place}: no call could tell {self._name}{method.declared} from {self._name}{old.declared} at "
                f"{old.place}; make them one method, or remove that one first"
            )
        with self.lock:
            self._by_shape[shape] = method

    def remove(self, annotated: list[Annotated], written: list[Method]) -> None:
        with self.lock:
            self._by_shape = {shape: each for shape, each in self._by_shape.items() if each not in annotated}
            self.waiting = [each for each in self.waiting if each not in annotated]
            for method in written:
                self.table.remove(method.signature)
            self._specializations = {key: code for key, code in self._specializations.items() if key[0] not in written}

    def read_again(self) -> bool:
        """An annotation may name a class that is defined later. True if one has now been found."""
        has_changed = False
        for method in list(self.waiting):
            before = method.undefined
            method.read()
            has_changed |= method.undefined != before
            if not method.undefined:
                with contextlib.suppress(ValueError):  # another thread was first
                    self.waiting.remove(method)
                    self.add(method)
        return has_changed

    def demands(self, count: int, names: Sequence[str], more: Sequence[Pattern]) -> list[Demand]:
        """What is asked of each value of such a call. `more` is also asked of the first."""
        rows = [row for method in self.annotated() if (row := method.patterns_for(count, names))]
        asked = [_asked_by(method, count) for method in self.written()]
        return [
            Demand(
                [*[row[n] for row in rows], *(() if n else more)],
                [t for row in asked for t in row[n]] if n < count else (),
            )
            for n in range(count + len(names))
        ]

    def choose(self, call: Call, after: Annotated | Method | None) -> Candidate:
        """With `after`, among the methods that are left without it and those that beat it."""
        annotated, written = self.annotated(), self.written()
        if not annotated and after is None:
            return Candidate(self._lookup(call.julia), None)
        candidates = call.applicable(annotated, written)
        for method in [each.method for each in candidates if isinstance(each.method, Annotated)]:
            if method.undefined:
                raise InvalidType(f"{method.place}: in an annotation, name {method.undefined[0]!r} is not defined")
        if after is not None:
            patterns = after.patterns_for(call.count, call.names) if isinstance(after, Annotated) else None
            candidates = [each for each in candidates if each.method is not after]
            if patterns is not None or isinstance(after, Method):
                candidates = [each for each in candidates if not _comes_before(each, Candidate(after, patterns))]
        if not candidates:
            raise selection.no_method(self._name, call, [*annotated, *written])
        return selection.best(self._name, call, candidates)

    def _lookup(self, call: Term) -> Method:
        try:
            return self.table.lookup(call).method
        except AmbiguityError as error:
            if isinstance(preferred := selection.by_priority(error.candidates), Method):
                return preferred
            raise

    def code_of(self, chosen: Candidate, call: Call) -> Code:
        method = chosen.method
        if not isinstance(method, Annotated):
            return self.specialized(call.julia, method)
        classes = call.classes_for(chosen.patterns or [], method.wanted) if method.wanted else {}
        return with_keywords(method.function, {name: classes.get(name) for name in method.wanted})

    def specialized(self, call: Term, method: Method | None) -> Code:
        """A specializer runs once for each call's type. Only a thread that wants the same code waits for it."""
        key = method or self._lookup(call), call
        function, variables, wanted, specializes, _ = key[0].value
        with self._specializing.setdefault(key, threading.RLock()):
            try:
                if (code := self._specializations.get(key)) is None:
                    found = self.table.match_of(key[0], call).static_parameters
                    known = dict(zip(variables, found, strict=True))
                    static = {name: values.as_python(known[name]) for name in wanted}
                    code = function(*call.parts, **static) if specializes else with_keywords(function, static)
                    if not callable(code):
                        raise InvalidType(f"a specializer of {self._name} must return the code to run, not {code!r}")
                    if specializes or len(self._specializations) < MAX_MEMO:
                        code = self._specializations.setdefault(key, code)
                return code
            finally:
                self._specializing.pop(key, None)


def _comes_before(one: Candidate, other: Candidate) -> bool:
    is_preferred = selection.priority_of(one.method) > selection.priority_of(other.method)
    return selection.beats(one, other) or (is_preferred and not selection.beats(other, one))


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
