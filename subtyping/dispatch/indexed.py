"""A set of methods that finds those for a call without a look at the others."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ..intersection.intersector import Intersector
from ..queries import run_query
from ..relation.budget import Budget
from ..solver import Solver, TypeIndex
from ..terms import intern
from ..terms.intern import ANY, TUPLE_HEAD
from ..terms.nodes import Term, Tuple
from .methods import Method

_Result = TypeVar("_Result")


def with_engine(
    work: Callable[[Intersector], _Result], left: Term, right: Term = TUPLE_HEAD.wrapper, budget: Budget | None = None
) -> _Result:
    """Runs `work` as one query. The two types name it, if it ends in `Undecided`."""
    return run_query(Intersector, lambda engine, *_: work(engine), left, "dispatched against", right, budget)


class MethodIndex:
    """It iterates in the order of definition. To add or to discard a method takes constant time, on average."""

    def __init__(self, methods: Iterable[Method] = ()) -> None:
        self._lock = threading.RLock()
        self._fill(list(methods))

    def _fill(self, methods: list[Method]) -> None:
        # A method's place in this list is its place in the index. A discarded one leaves None.
        self._slots: list[Method | None] = [*methods]
        self._places = {method: place for place, method in enumerate(methods)}
        self._index = TypeIndex(method.signature for method in methods)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, method: Method) -> bool:
        return method in self._places

    def __iter__(self) -> Iterator[Method]:
        with self._lock:
            return iter(list(self._places))

    def add(self, method: Method) -> None:
        with self._lock:
            self._places[method] = len(self._slots)
            self._slots.append(method)
            self._index.append(method.signature)

    def discard(self, method: Method) -> None:
        with self._lock:
            self._slots[self._places.pop(method)] = None
            if len(self._slots) > 2 * len(self._places):
                self._fill(list(self._places))

    def _at(self, places: Iterable[int]) -> Iterator[Method]:
        return filter(None, map(self._slots.__getitem__, places))

    def applicable(self, solver: Solver, calls: Term) -> list[Method]:
        """Those that take all of these calls."""
        with self._lock:
            candidates = list(self._at(self._index.above(calls)))
        return [method for method in candidates if solver.holds(calls, method.signature)]

    def equivalent(self, solver: Solver, signature: Term) -> list[Method]:
        return [method for method in self.applicable(solver, signature) if solver.holds(method.signature, signature)]

    def overlapping(self, calls: Term) -> list[Method]:
        """Those that may take some of these calls."""
        with self._lock:
            return list(self._at(self._index.overlapping(calls)))

    def near(self, call: Term, count: int) -> list[Method]:
        """At most `count`, and first of all those that fit but for one argument."""
        row = intern.core(call)
        elements = row.elements if type(row) is Tuple and row is call and len(self) > count else ()
        loosened = (intern.tuple_((*elements[:n], ANY, *elements[n + 1 :])) for n in reversed(range(len(elements))))
        found: dict[Method, None] = {}
        with self._lock:
            places = itertools.chain.from_iterable(map(self._index.overlapping, itertools.chain([call], loosened)))
            for method in itertools.chain(self._at(places), self._places):
                found[method] = None
                if len(found) == count:
                    break
            return sorted(found, key=self._places.__getitem__)
