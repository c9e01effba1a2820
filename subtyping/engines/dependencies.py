"""Which variables the open goals of a store can still affect, and what follows from that."""

from collections import Counter
from collections.abc import Hashable, Iterable

from ..terms.binding import outermost_first, rename
from ..terms.intern import ANY, may_be_diagonal
from ..terms.nodes import FLEXIBLE, UNKNOWN, Term, Tuple, Union, Var
from .goals import Choice
from .store import NO_BOUNDS, Store


def _flexible(terms: Iterable[Term]) -> list[Var]:
    return [v for term in terms if term.flags & UNKNOWN for v in term.variables if v.role == FLEXIBLE]


def reach(store: Store, terms: Iterable[Term]) -> set[Var]:
    """The flexible variables in `terms`, and in the bounds gathered on those, and so on."""
    found: set[Var] = set()
    waiting = _flexible(terms)
    while waiting:
        variable = waiting.pop()
        if variable not in found:
            found.add(variable)
            if variable in store.bounds and variable not in store.settled:
                waiting += _flexible(store.bounds[variable].terms())
    store.scopes.judge.spend(1 + len(found) // 8)
    return found


def open_variables(store: Store, choice: Choice) -> set[Var]:
    return reach(store, choice.goal[:2]).difference(store.settled)


class Sharing:
    """The variables that more than one choice can affect."""

    __slots__ = ("_users", "_variables", "shared")

    def __init__(self, store: Store, choices: list[Choice]) -> None:
        self._variables = [open_variables(store, choice) for choice in choices]
        self._users = Counter([variable for variables in self._variables for variable in variables])
        self.shared = {variable for variable, count in self._users.items() if count > 1}

    def release(self, position: int, made: Store) -> None:
        """Forgets a choice that has been made, unless that may have tied shared variables together."""
        if self.shared.isdisjoint(made.touched):
            self._users.subtract(self._variables[position])
            self.shared -= {variable for variable in self._variables[position] if self._users[variable] < 2}


def independent_groups(store: Store, choices: list[Choice]) -> list[list[Choice]]:
    """Groups of choices with no open variable in common, smallest first."""
    leaders = list(range(len(choices)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    first_user: dict[Var, int] = {}
    for index, choice in enumerate(choices):
        for user in {first_user.setdefault(variable, index) for variable in open_variables(store, choice)}:
            leaders[leader(user)] = leader(index)
    groups: dict[int, list[Choice]] = {}
    for index, choice in enumerate(choices):
        groups.setdefault(leader(index), []).append(choice)
    return sorted(groups.values(), key=len)


def state_key(store: Store, group: list[Choice]) -> Hashable:
    """All that the outcome of a group depends on. A variable past its last use is forgotten."""
    variables = reach(store, [side for choice in group for side in choice.goal[:2]])
    known = [(v, store.settled.get(v) or store.bounds.get(v, NO_BOUNDS).key()) for v in variables]
    return frozenset([choice.goal for choice in group]), frozenset(known)


def widen_unconstrained(store: Store) -> None:
    """Settles each variable that can gain only lower bounds, and need not be concrete, at its upper bound.

    Such a variable accepts whatever its bound accepts, so it need not tie its goals together.
    """
    goals = [choice.goal for choice in store.choices]
    variables = reach(store, [side for goal in goals for side in goal[:2]]).difference(store.settled)
    store.scopes.judge.spend(len(variables))
    constrained = set(_flexible([goal.left for goal in goals]))
    rights = [goal.right for goal in goals]
    for variable in variables:
        bounds = store.bounds.get(variable, NO_BOUNDS)
        constrained.update(_flexible([variable.lower, *[term for term, _ in bounds.lowers]]))
        rights += [variable.upper, *bounds.uppers]
    constrained.update(_not_covariant(rights))
    for variable in outermost_first(variables - constrained):
        upper = rename(variable.upper, store.settled)
        plain = not upper.flags & UNKNOWN and not store.bounds.get(variable, NO_BOUNDS).uppers
        if plain and not may_be_diagonal(variable.usage, variable.lower):
            store.settle(variable, upper)


def _not_covariant(rights: list[Term]) -> set[Var]:
    found: set[Var] = set()
    visited: set[Term] = set()
    while rights:
        term = rights.pop()
        if term.flags & UNKNOWN and term not in visited:
            visited.add(term)
            if type(term) is Union:
                rights += term.parts
            elif type(term) is Tuple:
                rights += [*term.elements, term.tail or ANY]
                found.update((term.length or ANY).variables)
            elif type(term) is not Var or term.role != FLEXIBLE:
                # An inner binder may go on to put its variable, and so its bounds, anywhere.
                found.update(term.variables)
    return found
