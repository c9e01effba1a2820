"""The method table: Julia's dispatch, on types."""

import threading
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, Final

from .. import native
from ..errors import InvalidType
from ..files import check_version
from ..intersection.intersector import Intersector
from ..limits import MAX_MEMO
from ..relation.budget import Budget
from ..relation.screens import clashes, plainly_disjoint
from ..solver import Solver, least_values
from ..syntax.printer import show_briefly
from ..syntax.universe import PICKLE_VERSION, Universe, as_type
from ..terms import intern
from ..terms.intern import BOTTOM, TUPLE_HEAD
from ..terms.nodes import Term
from . import ambiguity, messages, parameters
from .buildable import buildable
from .indexed import MethodIndex, with_engine
from .methods import Ambiguity, AmbiguityError, Match, Method, NoMethodError
from .ordering import by_structure, ranked, winner
from .specificity import beats

# A new method drops only the calls that it reaches, unless more are cached. Else n methods would take time in n².
_CALLS_KEPT: Final = 64


class MethodTable:
    """Methods under tuple types. No result depends on the order in which they were added."""

    def __init__(self, *, name: str = "", universe: Universe | None = None) -> None:
        self._name = name
        self.universe = universe
        self._lock = threading.RLock()
        self.indexed = MethodIndex()  # for this package's own use
        self._selected: dict[Term, Match] = {}

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._name, self.universe, list(self.indexed)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_version("this pickle", state[0], PICKLE_VERSION)
        MethodTable.__init__(self, name=state[1], universe=state[2])
        self.indexed = MethodIndex(state[3])

    def __len__(self) -> int:
        return len(self.indexed)

    def __iter__(self) -> Iterator[Method]:
        return iter(by_structure(self.indexed))

    def snapshot(self) -> list[Method]:
        """In no order, and whole even while another thread adds one."""
        with self._lock:
            return list(self.indexed)

    def _tuple_type(self, given: Term | str, role: str) -> Term:
        term = as_type(given, self.universe)
        members = intern.members(intern.core(term))
        if not members or any(member.head is not TUPLE_HEAD for member in members):
            raise InvalidType(f"{role} is a tuple type, such as Tuple{{Int, String}}, and {show_briefly(term)} is not")
        return term

    def add(self, signature: Term | str, value: Any, *, budget: Budget | None = None) -> Method:
        """Adds a method, in place of any with an equivalent signature."""
        method = Method(self._tuple_type(signature, "a signature"), value)
        with self._lock:
            signature = method.signature
            # All that can fail comes before any change.
            replaced = with_engine(lambda solver: self.indexed.equivalent(solver, signature), signature, budget=budget)
            cached = self._selected.items() if len(self._selected) <= _CALLS_KEPT else ()
            kept = {call: match for call, match in cached if not _may_reach(call, signature)}
            for old in replaced:
                self.indexed.discard(old)
            self.indexed.add(method)
            self._selected = kept
        return method

    def remove(self, signature: Term | str) -> Method:
        """Removes and returns the method whose signature is equivalent to this one."""
        wanted = self._tuple_type(signature, "a signature")
        with self._lock:
            found = with_engine(lambda solver: self.indexed.equivalent(solver, wanted), wanted)
            if not found:
                raise NoMethodError(wanted, lambda: f"no method has the signature {show_briefly(wanted)}")
            for method in found:
                self.indexed.discard(method)
            self._selected = {}
        return found[0]

    def lookup(self, call: Term | str, *, invoke: Term | str | None = None, budget: Budget | None = None) -> Match:
        """The method that the call selects. With `invoke`, the one that this wider signature selects."""
        if invoke is None and isinstance(call, Term) and (known := self._selected.get(call)):
            return known
        actual = self._tuple_type(call, "a call")
        if invoke is not None:
            wider = self._tuple_type(invoke, "`invoke`")
            if not with_engine(lambda solver: solver.holds(actual, wider), actual, wider):
                raise InvalidType(
                    f"the call {show_briefly(actual)} is not below {show_briefly(wider)}, so cannot invoke it"
                )
            return self.match_of(self.lookup(wider, budget=budget).method, actual)
        with self._lock:
            if len(self._selected) > MAX_MEMO:
                self._selected.clear()
            if actual not in self._selected:
                self._selected[actual] = with_engine(lambda engine: self._select(engine, actual), actual, budget=budget)
            return self._selected[actual]

    def match_of(self, method: Method, call: Term) -> Match:
        """For a method that applies to the call."""
        return with_engine(lambda solver: _match(solver, call, method), call, method.signature)

    def _select(self, engine: Intersector, call: Term) -> Match:
        applicable = self.indexed.applicable(engine, call)
        method = winner(engine, applicable)
        if method is not None:
            return _match(engine, call, method)
        if not applicable:
            raise NoMethodError(call, lambda: messages.no_method(self._name, call, list(self.indexed), self.universe))
        candidates = ranked(engine, applicable)[1]
        # The best one may beat only some of the others, and then those others are in the running too.
        rivals = [m for m in applicable if not any(beats(engine, best.signature, m.signature) for best in candidates)]
        candidates = by_structure({*candidates, *rivals})

        def describe() -> str:
            return messages.ambiguous(self._name, call, error.candidates, error.fix)

        error = AmbiguityError(call, describe)
        error.candidates = tuple(candidates)
        error.find_fix = lambda: with_engine(lambda engine: _fix_for_call(engine, call, candidates, applicable), call)
        raise error

    def matches(self, call: Term | str) -> list[Match]:
        """The methods that some call below this abstract one can reach, most specific first."""
        calls = self._tuple_type(call, "a call")

        def reached(engine: Intersector) -> list[Match]:
            overlaps = {}
            for method in self.indexed.overlapping(calls):
                overlap = BOTTOM if plainly_disjoint(calls, method.signature) else engine.meet(calls, method.signature)
                if buildable(engine, overlap) is not BOTTOM:
                    above = self.indexed.applicable(engine, overlap)
                    if not any(beats(engine, other.signature, method.signature) for other in above):
                        overlaps[method] = overlap
            return [_match(engine, overlaps[method], method) for method in ranked(engine, list(overlaps))[0]]

        return with_engine(reached, calls)

    def ambiguities(self, involving: Collection[Method] | None = None) -> list[Ambiguity]:
        """Each pair of methods that some call cannot choose between, once; or those with one in `involving`."""
        examine = partial(ambiguity.ambiguity_of, applicable=self.indexed.applicable, universe=self.universe)
        found = [
            with_engine(partial(examine, first=first, second=second), first.signature, second.signature)
            for first, second in ambiguity.overlapping_pairs(self.indexed, involving)
        ]
        return list(filter(None, found))

    def undefined_parameters(self) -> list[tuple[Method, str]]:
        """Each method and static parameter to which some call of that method gives no value."""
        examine = partial(parameters.undefined_parameters, applicable=self.indexed.applicable)
        return [
            (method, name) for method in self for name in with_engine(partial(examine, method=method), method.signature)
        ]


def _may_reach(call: Term, signature: Term) -> bool:
    return not clashes(call, signature) and with_engine(lambda solver: solver.holds(call, signature), call, signature)


def _match(solver: Solver, call: Term, method: Method) -> Match:
    return Match(method, static_parameters(solver, call, method.signature))


def static_parameters(solver: Solver, call: Term, signature: Term) -> tuple[Term | None, ...]:
    if solver.native_tries and (plain := native.static_parameters(call, signature)) is not None:
        return plain
    return tuple([value if is_defined else None for _, value, is_defined in least_values(solver, call, signature)])


def _fix_for_call(engine: Intersector, call: Term, candidates: list[Method], applicable: list[Method]) -> Term | None:
    for fix in ambiguity.fixing_signature(engine, candidates), ambiguity.fixing_signature(engine, applicable), call:
        if fix is not None and all(beats(engine, fix, method.signature) for method in applicable):
            return fix
    return None
