"""Binds the variables of an intersection's result, and widens away those that say nothing."""

from collections.abc import Collection

from ..engines.budget import Meter
from ..terms import intern
from ..terms.binding import close_binders, open_binders, outermost_first, rename, with_parts
from ..terms.build import make_union, make_variable
from ..terms.intern import may_be_diagonal
from ..terms.nodes import Term, Tuple, Union, Var, Where
from ..terms.occurrences import Usage


class Widener:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._loosened: dict[Term, Term] = {}

    def loosened(self, term: Term) -> Term:
        """A closed type above `term`, whatever its variables are."""
        if term not in self._loosened:
            variables = outermost_first(term.variables)
            self._loosened[term] = self.bind(variables, term, _diagonal(variables))
        return self._loosened[term]

    def simplified(self, term: Term) -> Term:
        """An equal type, with each `where` inside its union, and no variable that only stands for its upper bound."""
        variables, body = open_binders(term)
        if not variables or (type(body) is not Union and all(v.usage == Usage.INVARIANT for v in variables)):
            return term
        diagonal = _diagonal(variables)
        return make_union([self.bind(variables, member, diagonal) for member in intern.members(body)])

    def bind(self, variables: list[Var], body: Term, diagonal: Collection[Var]) -> Term:
        """Binds the variables such that only those in `diagonal` can be, and drops those that say nothing."""
        variables = [variable for variable in variables if variable in body.variables]
        self._meter.spend(2 * len(variables))
        # The innermost ones that are used as parameters stay as they are, so one pass binds them all.
        doubtful = len(variables)
        if doubtful > 2 and type(body) is not Var:
            whole, doubtful = close_binders(variables, body), 0
            for count in range(1, len(variables) + 1):
                assert type(whole) is Where
                doubtful = doubtful if whole.usage == Usage.INVARIANT else count
                whole = whole.body
            body = close_binders(variables[doubtful:], body)
        for variable in reversed(variables[:doubtful]):
            if variable not in body.variables:
                continue
            self._meter.spend(body.depth)
            binder = close_binders([variable], body)
            if type(binder) is Where and body is not variable and binder.usage != Usage.INVARIANT:
                repeated = may_be_diagonal(binder.usage, variable.lower)
                if not (repeated and variable in diagonal):
                    widened = self._widened(body, variable, {})
                    if repeated or variable not in widened.variables:
                        binder = close_binders([variable], widened)
            body = binder
        return body

    def _widened(self, term: Term, variable: Var, done: dict[Term, Term]) -> Term:
        """Puts the upper bound in place of each covariant use."""
        if term is variable:
            return variable.upper
        if variable not in term.variables or type(term) not in (Tuple, Union, Where):
            return term
        if term not in done:
            self._meter.spend(1 + (len(term.parts) + len(term.variables)) // 16)
            if type(term) is Where:
                done[term] = self._widened_under(term, variable, done)
            else:
                parts = [self._widened(part, variable, done) for part in term.parts]
                done[term] = make_union(parts) if type(term) is Union else with_parts(term, parts)
        return done[term]

    def _widened_under(self, term: Where, variable: Var, done: dict[Term, Term]) -> Term:
        variables, body = open_binders(term)
        self._meter.spend(len(variables) * (8 + len(body.variables) // 16))
        renamed: dict[Var, Term] = {}
        for old in variables:
            upper = self._widened(rename(old.upper, renamed), variable, done)
            renamed[old] = make_variable(old.name, rename(old.lower, renamed), upper)
        inner = self._widened(rename(body, renamed), variable, done)
        return close_binders([new for new in renamed.values() if type(new) is Var], inner)


def _diagonal(variables: list[Var]) -> set[Var]:
    return {variable for variable in variables if may_be_diagonal(variable.usage, variable.lower)}
