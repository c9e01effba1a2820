"""Puts a scope to a real Julia. Each difference must have the name of a departure, and few others may."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Final

import subtyping
from subtyping import AmbiguityError, MethodTable, Term, Undecided, tuple_of
from subtyping.julia.asking import Asker
from subtyping.julia.installation import find_julia
from subtyping.questions import departures
from subtyping.terms.binding import close_binders, open_binders, subterms
from subtyping.terms.builtins import type_of_type
from subtyping.terms.intern import TYPE_HEAD
from subtyping.terms.nodes import CONCRETE, Data, Head, Tuple, Where
from subtyping.terms.storing import as_stored

from ..queries.enumeration import Alphabet
from ..queries.families import AMBIGUOUS, CONSTRUCT, SELECT, SPECIFICITY, SUBTYPE, Query, parsed
from ..targets.sweeping import sweep
from ..targets.target import REFUSED, Target
from .checking import Tally
from .model import STEPS, Model, holds

_TIMEOUT, _PAIR_TIMEOUT = 10.0, 0.5
_FAILED: Final = "!"
# Julia is asked about this many values against each signature, and to choose between this many pairs of methods for
# each.
_CALLS: Final = 12
_SELECTIONS: Final = 3
STATIC: Final = "static parameters"
DEPARTURES, SILENT, FALSE_ALARMS = "departures", "differences with no name", "false alarms"
# To look for a warning costs a hundred times as much as to answer, so of the pairs that agree, one in this many is
# tried.
_ONE_IN: Final = 8
_LEAST_NAMED, _MOST_FALSE = 0.95, 0.5


def judge_warnings(tally: Tally) -> str:
    """Over all that was put to Julia, nearly every difference must get a warning, and most warnings must be right."""
    named, silent, false = (
        sum(count for kind, count in tally.counts.items() if kind.startswith(start))
        for start in (DEPARTURES, SILENT, FALSE_ALARMS)
    )
    summary = f"{named:,} of {named + silent:,} differences have a name, "
    summary += f"and {false:,} of {named + false:,} warnings are false"
    if named < _LEAST_NAMED * (named + silent) or false > _MOST_FALSE * (named + false):
        tally.fail("the warnings miss their target", summary)
    return summary


class JuliaCheck:
    def __init__(self, alphabet: Alphabet, julia: str, tally: Tally) -> None:
        self._alphabet, self._tally, self._random = alphabet, tally, Random(0)
        self._target, self._asker = (
            Target(f"julia={julia}" if julia else "julia"),
            Asker(find_julia(julia or None), _TIMEOUT),
        )

    def close(self) -> None:
        self._target.close()
        self._asker.close()

    def _judge(self, operation: str, differs: bool, warning: Callable[[], str | None], case: object) -> None:
        counts = self._tally.counts
        counts[f"put to Julia: {operation}"] += 1
        if differs:
            name = warning()
            self._tally.note(f"{DEPARTURES}: {name}" if name else f"{SILENT}: {operation}", str(case))
        elif self._random.randrange(weight := _ONE_IN if operation in (SUBTYPE, SPECIFICITY) else 1) == 0:
            if name := warning():
                self._tally.note(f"{FALSE_ALARMS}: {name}", str(case))
                counts[f"{FALSE_ALARMS}: {name}"] += weight - 1

    def _table(self, operation: str, types: list[Term]) -> Iterator[tuple[Term, Term, bool]]:
        self._target.start()
        runs = sweep(self._target, operation, list(map(str, types)), self._alphabet.declarations, _PAIR_TIMEOUT)
        cells = "".join(run if isinstance(run, str) else _FAILED for run in runs)
        self._tally.counts[f"hangs and crashes of Julia: {operation}"] += cells.count(_FAILED)
        pairs = zip(itertools.product(types, repeat=2), cells, strict=True)
        return ((left, right, cell == "1") for (left, right), cell in pairs if cell in "01")

    def check_subtyping(self, scope: list[Term]) -> None:
        for left, right, theirs in self._table(SUBTYPE, scope):
            with contextlib.suppress(Undecided, RecursionError):
                ours = holds(left, right)
                warning = partial(departures.departure, left, right, ours)
                self._judge(SUBTYPE, ours != theirs, warning, _Lazy("{}  <:  {}  is {} here", left, right, ours))

    def check_specificity(self, scope: list[Term]) -> None:
        signatures = list(dict.fromkeys(form(term) for term in scope for form in (_as_method, _as_argument)))
        for left, right, theirs in self._table(SPECIFICITY, [each for each in signatures if each]):
            with contextlib.suppress(Undecided):
                ours = subtyping.more_specific(left, right, budget=subtyping.Budget(STEPS))
                warning = partial(departures.specificity_departure, left, right)
                self._judge(SPECIFICITY, ours != theirs, warning, _Lazy("{}  beats  {}  is {} here", left, right, ours))

    def check_calls(self, scope: list[Term], model: Model) -> None:
        """With those values of the model that an argument can have as its type."""
        takers: dict[Term, list[Term]] = {}
        values = {
            value
            for value in with_one_spelling([*scope, *model.values])
            if value.flags & CONCRETE or value.head is TYPE_HEAD
        }
        for term in scope:
            with contextlib.suppress(Undecided):
                taken = [value for value in model.among(model.members(term)) if value in values]
                for value in taken:
                    takers.setdefault(value, []).append(term)
                if (signature := _as_method(term)) and type(signature) is Where:
                    for value in taken[:: len(taken) // _CALLS + 1]:
                        self._check_static_parameters(tuple_of(value), signature)
        for value, terms in takers.items():
            for pair in itertools.islice(zip(terms, reversed(terms), strict=True), min(_SELECTIONS, len(terms) // 2)):
                self._check_selection(value, *pair)

    def _check_static_parameters(self, call: Term, signature: Term) -> None:
        table = MethodTable()
        table.add(signature, None)
        values = table.lookup(call).static_parameters
        printed = str(self._asker.ask(("static_parameters", call, signature))).replace("Val{:undefined}", "Any")
        theirs = parsed(printed, self._alphabet.universe, self._alphabet.declarations)
        ours = tuple_of(*[type_of_type(value) if value else subtyping.ANY for value in values])
        warning = partial(departures.static_departure, call, signature)
        case = _Lazy("{}  on  {}  gives {} here and {} there", signature, call, values, printed)
        self._judge(STATIC, not (theirs and subtyping.is_equivalent(ours, theirs)), warning, case)

    def _check_selection(self, value: Term, first: Term, second: Term) -> None:
        table, call, signatures = MethodTable(), tuple_of(value), [tuple_of(first), tuple_of(second)]
        for number, signature in enumerate(signatures):
            table.add(signature, number)
        ours = AMBIGUOUS
        with contextlib.suppress(AmbiguityError):
            ours = table.lookup(call).method.value
        query = Query(SELECT, str(value), f"Methods{{{first}, {second}}}", self._alphabet.declarations)
        differs = self._target.ask(query, _TIMEOUT).selected != (ours,)
        self._judge(
            SELECT,
            differs,
            partial(departures.call_departure, call, signatures),
            _Lazy("{}  among  {}  selects {} here", value, query.right, ours),
        )

    def check_building(self, results: list[Term]) -> None:
        for result in results:
            reply = self._target.ask(Query(CONSTRUCT, str(result), "Any", self._alphabet.declarations), _TIMEOUT)
            self._tally.counts["results built by Julia"] += 1
            if reply.status == REFUSED:
                self._tally.fail("Julia cannot build a result", f"{result}: {reply.message}")


def with_one_spelling(scope: list[Term]) -> list[Term]:
    """Julia keeps one object for equal types, so it would answer a later spelling as if it were the first."""
    spellings: dict[Head | None, list[Term]] = {}

    def is_first(part: Term) -> bool:
        known = spellings.setdefault(part.head, [])
        if part not in known:
            if any(holds(part, other) and holds(other, part) for other in known):
                return False
            known.append(part)
        return True

    kept = []
    for term in scope:
        parts = [part for part in subterms(as_stored(term)) if type(part) in (Data, Tuple) and not part.loose]
        with contextlib.suppress(Undecided):
            if all(map(is_first, parts)):
                kept.append(term)
    return kept


class _Lazy:
    """A text that is put together only if it is needed."""

    def __init__(self, pattern: str, *parts: object) -> None:
        self._pattern, self._parts = pattern, parts

    def __str__(self) -> str:
        return self._pattern.format(*self._parts)


def _as_argument(term: Term) -> Term | None:
    """The signature of `f(::(Box{T} where T))`."""
    return None if term is subtyping.BOTTOM else tuple_of(term)


def _as_method(term: Term) -> Term | None:
    """The signature of `f(::Box{T}) where T`."""
    variables, body = open_binders(term)
    return None if term is subtyping.BOTTOM else close_binders(variables, tuple_of(body))
