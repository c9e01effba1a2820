"""Builds every `where` of an intersection, and widens away the variables that say nothing.

    (Tuple{Union{Box{T}, T}, T, T} where T) ∩ Tuple{Real, Any, Any}

T is not diagonal here, since it is a parameter. But `Box{T}` is gone from the result, where T would be, and
`Tuple{Int, Int, Bool}` would be lost. Whether a variable must be concrete is a fact about the input. `known_usage`
records it when a binder is opened, and it is never worked out again from rewritten text: `Widener.bind` erases to its
upper bound any other variable that the new text would make diagonal. Erasing can only widen.

Corpus: reports/crossed-bound-and-union
"""

from collections.abc import Callable, Collection
from itertools import count
from typing import Final

from ... import tuning
from ...caches import memo_table
from ...relation.budget import Meter
from ...terms import intern
from ...terms.binding import close_binders, open_binders, outermost_first, rename, with_parts
from ...terms.build import make_union
from ...terms.intern import may_be_diagonal
from ...terms.nodes import Term, Tuple, Union, Var, Where
from ...terms.occurrences import Usage

_in_bounds: Final[dict[Term, int]] = memo_table()


def known_usage(binder: Where) -> Usage:
    """The binder's usage, with the diagonal rule kept only if the variable can be taken to be concrete.

    Where a proof may use it only once, a bound that names it can ask for more than the type of that one value.
    """
    unsure = binder.usage == Usage.SOMETIMES_REPEATED and named_in_bounds(binder.body) & 1
    return Usage.ONCE if unsure else binder.usage


def named_in_bounds(term: Term) -> int:
    """A mask of the loose variables that stand in the bounds of a `where`."""
    found = _in_bounds.get(term) if term.loose else 0
    if found is None:
        found = 0
        if type(term) is Where:
            found = term.lower.loose | term.upper.loose | named_in_bounds(term.body) >> 1
        else:
            for part in term.parts:
                found |= named_in_bounds(part)
        _in_bounds[term] = found
    return found


def _opened(term: Term) -> tuple[list[Var], Term]:
    return open_binders(
        term, lambda binder, lower, upper: intern.new_variable(binder.name, lower, upper, known_usage(binder))
    )


class Widener:
    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self._loosened: dict[Term, Term] = {}

    def loosened(self, term: Term) -> Term:
        """A closed type above `term`, whatever its variables are."""
        if term not in self._loosened:
            variables = outermost_first(term.variables)
            self._loosened[term] = self.bind(variables, term, _diagonal(variables))
        return self._loosened[term]

    def simplified(self, term: Term, join: Callable[[list[Term]], Term] = make_union) -> Term:
        """The same values or more, with each `where` inside its union and no idle variable."""
        inner = term
        while type(inner) is Where and inner.usage == Usage.INVARIANT:
            inner = inner.body
        if type(term) is not Where or type(inner) not in (Where, Union):
            return term
        variables, body = _opened(term)
        diagonal = _diagonal(variables)
        return join([self.bind(variables, member, diagonal) for member in intern.members(body)])

    def bind(self, variables: list[Var], body: Term, diagonal: Collection[Var]) -> Term:
        """Binds the variables such that only those in `diagonal` can be, and drops those that say nothing."""
        for rounds in count():
            while type(body) is Var and body in variables:
                body = body.upper
            variables = [variable for variable in variables if variable in body.variables]
            self.meter.spend(3 * len(variables))
            whole = close_binders(variables, body)
            idle = _idle(variables, whole, diagonal, tidy=rounds < tuning.TIDYING_ROUNDS)
            if not idle:
                break
            widening = _Widening(self, idle)
            renewed = widening.renewed(variables)
            diagonal = {new for old, new in zip(variables, renewed, strict=True) if old in diagonal}
            variables, body = renewed, widening.of(body)
        return whole


def _idle(variables: list[Var], whole: Term, diagonal: Collection[Var], tidy: bool) -> set[Var]:
    """Those of the variables that `whole` binds whose covariant uses should give way to their upper bounds."""
    usages, binder = [], whole
    for _ in variables:
        assert type(binder) is Where
        usages.append((binder.usage, binder.body))
        binder = binder.body
    idle: set[Var] = set()
    exposed: set[Var] = set()
    lowers: dict[Term, int] = {}
    for variable, (usage, body) in zip(reversed(variables), reversed(usages), strict=True):
        if usage == Usage.INVARIANT:
            continue
        repeated = may_be_diagonal(usage, variable.lower)
        # Once the bound that it stands in is written out, a variable may turn out to be repeated.
        if variable in diagonal and variable in exposed:
            exposed |= variable.upper.variables
        elif variable not in diagonal if repeated else tidy and not _in_lower_bounds(body, lowers) & 1:
            idle.add(variable)
            exposed |= variable.upper.variables
    return idle


def _in_lower_bounds(term: Term, done: dict[Term, int]) -> int:
    """A mask of the loose variables that stand in the lower bound of a covariant `where`."""
    if not term.loose or type(term) not in (Tuple, Union, Where):
        return 0
    if term not in done:
        if type(term) is Where:
            found = term.lower.loose | _in_lower_bounds(term.upper, done) | _in_lower_bounds(term.body, done) >> 1
        else:
            found = 0
            for part in term.parts:
                found |= _in_lower_bounds(part, done)
        done[term] = found
    return done[term]


class _Widening:
    """Puts the upper bound in place of each covariant use of the idle variables, all in one walk."""

    def __init__(self, widener: Widener, idle: set[Var]) -> None:
        self._widener, self._meter = widener, widener.meter
        self._idle = idle
        self._changed = set(idle)
        self._renamed: dict[Var, Term] = {}
        self._done: dict[Term, Term] = {}
        self._done_renaming: dict[Term, Term] = {}

    def renewed(self, variables: list[Var]) -> list[Var]:
        """The variables, outermost first, with their bounds widened."""
        result = []
        for old in variables:
            lower, upper = rename(old.lower, self._renamed, self._done_renaming), self.of(old.upper)
            same = (lower, upper) == (old.lower, old.upper)
            result.append(old if same else intern.new_variable(old.name, lower, upper, old.usage))
            if result[-1] is not old:
                self._renamed[old] = result[-1]
                self._changed.add(old)
        return result

    def of(self, term: Term) -> Term:
        if self._changed.isdisjoint(term.variables):
            return term
        if type(term) not in (Tuple, Union, Where):
            renamed = rename(term, self._renamed, self._done_renaming)
            return renamed.upper if type(renamed) is Var and term in self._idle else renamed
        if term not in self._done:
            self._meter.spend(2 + (len(term.parts) + len(term.variables)) // 16)
            if type(term) is Where:
                variables, body = _opened(term)
                self._meter.spend(8 * len(variables))
                renewed = self.renewed(variables)
                self._done[term] = self._widener.bind(renewed, self.of(body), _diagonal(renewed))
            else:
                parts = [self.of(part) for part in term.parts]
                self._done[term] = make_union(parts) if type(term) is Union else with_parts(term, parts)
        return self._done[term]


def _diagonal(variables: list[Var]) -> set[Var]:
    return {variable for variable in variables if may_be_diagonal(variable.usage, variable.lower)}
