"""Turns a term and the constraints on its variables back into a type.

    Tuple{T, S},  with S <: T, T <: Real and Int <: S    gives    Tuple{T, S} where {T<:Real, Int<:S<:T}

Equations are solved first. Then each variable is bound after those in its bounds. A `where` has one upper bound and
no circles, so a constraint that it cannot express is left out, which only widens the result.

Corpus: found/solver-meet-of-chains
"""

import functools
from collections.abc import Callable, Collection
from typing import Final

from ... import tuning
from ...caches import memo_table
from ...errors import InvalidType, TooLarge
from ...terms import intern
from ...terms.binding import subterms
from ...terms.build import make_union, make_variable
from ...terms.intern import ANY, BOTTOM, VALUE_HEAD, may_be_diagonal
from ...terms.nodes import CONCRETE, ENGINE_ONLY, FLEXIBLE, Data, Offset, Term, Tuple, Value, Var
from ...terms.substitution import Pruning
from .constraints import Constraints
from .effort import Effort

_direct: Final[dict[Term, tuple[Var, ...]]] = memo_table()
_Meet = Callable[[Term, Term], Term]


class Solution:
    """The equations of a store, solved: each variable has a value or represents its class."""

    def __init__(self, store: Constraints, own: Collection[Var], offsets: bool = True) -> None:
        """Raises `InvalidType` if they have no well-formed solution."""
        self.store = store
        self._values: dict[Var, Term] = dict(store.settled)
        for variable, value in store.equations:
            self._equate(self._leader(variable), self._leader(value), own, offsets)
        self._substitution = Pruning({})
        self._entered: set[Var] = set()

    def _leader(self, term: Term) -> Term:
        while type(term) is Var and term in self._values:
            term = self._values[term]
        return term

    def _equate(self, first: Term, second: Term, own: Collection[Var], offsets: bool) -> None:
        if type(first) is not Var or (type(second) is Var and second in own and first not in own):
            first, second = second, first
        if type(first) is not Var or first is second or (type(second) is Offset and not offsets):
            return
        if self._mentions(second, first, rigidly=True):
            raise InvalidType("a type cannot contain itself")
        if not self._mentions(second, first, rigidly=False):
            self._values[first] = second

    def _mentions(self, term: Term, variable: Var, rigidly: bool) -> bool:
        """`rigidly`: in a way that no value of a variable can simplify away."""
        waiting, visited = [term], set()
        while waiting:
            term = self._leader(waiting.pop())
            if term is variable:
                return True
            if term.variables and term not in visited and type(term) is not Var:
                visited.add(term)
                if not rigidly or type(term) is Data or type(term) is Offset:
                    waiting += term.parts
                elif type(term) is Tuple:
                    waiting += term.elements
        self.store.scopes.judge.spend(len(visited) // 8)
        return False

    def of(self, term: Term, optional: bool = False) -> Term:
        for variable in _direct_variables(term):
            if variable in self._values and variable not in self._entered:
                self._entered.add(variable)
                self._substitution.mapping[variable] = self.of(self._values[variable])
        return self._substitution.of_optional(term) if optional else self._substitution.of(term)

    def is_free(self, variable: Var) -> bool:
        return variable not in self._values

    def equals(self, leader: Var) -> list[Var]:
        return [leader, *[variable for variable in self._values if self._leader(variable) is leader]]

    def raw_uppers(self, variable: Var) -> list[Term]:
        """Equal variables have the same bounds, since each is below the other."""
        return [upper for upper in (variable.upper, *self.store.bounds_of(variable).uppers) if not upper.level]

    def uppers(self, variable: Var) -> list[Term]:
        ceiling = self.store.ceilings.get(variable)
        raw = self.raw_uppers(variable)
        if ceiling is not None:
            raw = [ceiling.term, *[upper for upper in raw if upper not in ceiling.merged]]
        self.store.scopes.judge.spend(len(raw))
        uppers = dict.fromkeys([self.of(upper, optional=True) for upper in raw])
        return [upper for upper in uppers if upper is not ANY and variable not in intern.members(upper)]

    def lowers(self, variable: Var) -> list[Term]:
        raw = [variable.lower, *[term for term, _ in self.store.bounds_of(variable).lowers]]
        members = [member for lower in raw if not lower.level for member in intern.members(self.of(lower))]
        return [member for member in dict.fromkeys(members) if member is not variable]


def _direct_variables(term: Term) -> tuple[Var, ...]:
    """The variables that stand in the term itself, and not just in the bounds of those."""
    if len(term.variables) < 2:
        return tuple(term.variables)
    if (known := _direct.get(term)) is not None:
        return known
    found: dict[Term, None] = {}
    waiting = [term]
    while waiting:
        node = waiting.pop()
        if node.variables and node not in found:
            found[node] = None
            if type(node) is not Var:
                waiting += reversed(node.parts)
    return _direct.setdefault(term, tuple([node for node in found if type(node) is Var]))


def rebuilt(term: Term, store: Constraints, own: Collection[Var], meet: _Meet, effort: Effort) -> Term:
    """`term`, with those of its variables that are in `own` bound. `meet` intersects closed types."""
    try:
        result = _Rebuilding(Solution(store, own), own, meet, effort).bind(term)
        if result.flags & ENGINE_ONLY:
            # `N + 1` can be written as a length, but not as a parameter.
            result = _Rebuilding(Solution(store, own, offsets=False), own, meet, effort).bind(term)
    except TooLarge:
        raise
    except InvalidType:
        return BOTTOM
    return result


class _Rebuilding:
    def __init__(self, solution: Solution, own: Collection[Var], meet: _Meet, effort: Effort) -> None:
        self._solution = solution
        self._meet = meet
        self._effort = effort
        self._own = own
        self._lowers: dict[Var, list[Term]] = {}
        self._uppers: dict[Var, list[Term]] = {}
        self._mentions: dict[Term, set[Var]] = {}
        self._enclosures: dict[Var, Var | None] = {}
        self._placed = Pruning({})
        self._diagonal: set[Var] = set()
        self._lengths: set[Term | None] = set()  # of the tuples that every value has

    def bind(self, term: Term) -> Term:
        term = self._solution.of(term)
        self._gather(term)
        self._lengths = _sure_lengths(term)
        self._enclosures = {variable: self._enclosing(variable) for variable in self._uppers}
        self._effort.spend(8 + 4 * len(self._solution.store.bounds))
        waiting = list(self._uppers)
        bound = []
        while waiting:
            self._effort.spend(1 + len(waiting) // 2)
            variable = next((variable for variable in waiting if self._is_ready(variable)), None)
            # Bounds that go round in a circle: cut it at one variable.
            variable = variable or min(waiting, key=lambda variable: sum(map(self._is_pending, self._lowers[variable])))
            waiting.remove(variable)
            value = self._placed.mapping[variable] = self._place(variable)
            if type(value) is Var and value.role != FLEXIBLE and value not in bound:
                bound.append(value)
        return self._effort.widener.bind(bound, self._placed.of(term), self._diagonal)

    def _gather(self, term: Term) -> None:
        """Finds the variables to bind. One that is only a link in a chain of bounds is not needed."""
        waiting = [*reversed(_direct_variables(term))]
        while waiting:
            variable = waiting.pop()
            if variable in self._own and variable not in self._uppers:
                self._lowers[variable], self._uppers[variable] = (
                    self._solution.lowers(variable),
                    self._solution.uppers(variable),
                )
                for bound in *self._lowers[variable], *self._uppers[variable]:
                    if type(bound) is not Var:
                        waiting += _direct_variables(bound)
        for bounds in *self._lowers.values(), *self._uppers.values():
            bounds[:] = [
                bound for bound in bounds if type(bound) is not Var or bound not in self._own or bound in self._uppers
            ]

    def _is_pending(self, term: Term) -> bool:
        if term not in self._mentions:
            self._mentions[term] = self._uppers.keys() & _direct_variables(term)
        return not self._placed.mapping.keys() >= self._mentions[term]

    def _enclosing(self, variable: Var) -> Var | None:
        """An upper bound that is a variable, and implies all the other upper bounds."""
        uppers = self._uppers[variable]
        for upper in uppers:
            if type(upper) is Var and upper not in self._lowers[variable]:
                implied = {upper, *(self._uppers[upper] if upper in self._uppers else self._solution.uppers(upper))}
                if implied.issuperset(uppers):
                    return upper
        return None

    def _is_ready(self, variable: Var) -> bool:
        """`A <: B` goes on A if B is all that A needs as a bound, and otherwise on B."""
        enclosing = self._enclosures[variable]
        if any(self._is_pending(u) for u in self._uppers[variable] if type(u) is not Var or u is enclosing):
            return False
        for lower in self._lowers[variable]:
            if self._is_pending(lower) and not (type(lower) is Var and self._enclosures[lower] is not None):
                return False
        return True

    def _place(self, variable: Var) -> Term:
        """The variable with its final bounds, or the one type that they leave."""
        enclosing = self._enclosures[variable]
        if enclosing is not None and not self._is_pending(enclosing):
            upper = self._placed.of(enclosing)
        else:
            upper = self._least([u for u in self._uppers[variable] if type(u) is not Var])
        lowers = [self._placed.of(lower) for lower in self._lowers[variable] if not self._is_pending(lower)]
        if variable in self._lengths and lowers:
            return lowers[0]  # which is refused as a length, unless it is a number
        if upper.head is VALUE_HEAD or any(lower.head is VALUE_HEAD for lower in lowers):
            # No bound can be a value. A variable that is above one is that value, or else `Any`.
            is_that_value = any(bound in lowers for bound in self._uppers[variable] if type(bound) is Value)
            return lowers[0] if is_that_value and len(lowers) == 1 else make_variable(variable.name)
        lower = make_union(lowers)
        if (
            upper is BOTTOM
            or lower is upper
            or (not (lower.variables or upper.variables) and self._effort.equal(upper, lower))
        ):
            return upper
        equals = self._solution.equals(variable)
        diagonal = any(may_be_diagonal(other.usage, other.lower) for other in equals)
        if upper.flags & CONCRETE and has_one_subtype(upper) and not self._solution.store.inhabited.isdisjoint(equals):
            return upper
        result = make_variable(variable.name, lower, upper)
        if diagonal:
            self._diagonal.add(result)
        return result

    def _least(self, uppers: list[Term]) -> Term:
        """The best single bound. Those that mention variables have been merged if they could be."""
        usable = [self._placed.of_optional(upper) for upper in uppers if not self._is_pending(upper)]
        plain: Term = ANY
        usable += self._loosened(list(filter(self._is_pending, uppers)))
        for upper in usable:
            if not upper.variables:
                plain = self._meet(plain, upper)
        mentioning = [upper for upper in usable if upper.variables]
        if not mentioning or plain is BOTTOM:
            return plain
        # Only one can stay, so what the others rule out may be worth more than its link to a variable.
        loose = self._loosened(mentioning) if len(mentioning) > 1 else []
        joint = functools.reduce(self._meet, loose, plain)
        return joint if loose and not self._effort.holds(loose[0], joint) else mentioning[0]

    def _loosened(self, uppers: list[Term]) -> list[Term]:
        affordable = [upper for upper in uppers[: tuning.FEW] if self._effort.can_afford_meet(upper, upper)]
        return [self._effort.widener.loosened(upper) for upper in affordable]


def _sure_lengths(term: Term) -> set[Term | None]:
    """Those of the term, and of the tuples among its fixed elements."""
    if type(term) is not Tuple or not term.variables:
        return set()
    return {term.length}.union(*map(_sure_lengths, set(term.elements)))


def has_one_subtype(term: Term) -> bool:
    """Whether a concrete type is its own only subtype. A kind also has each `Type{...}` of that kind."""
    nodes = subterms(term, lambda node: node is term or type(term) is Tuple)
    return not any(type(node) is Data and intern.TYPE_HEAD in node.head.ancestors for node in nodes)
