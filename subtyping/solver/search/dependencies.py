"""Which variables the open goals of a store can still affect, and what follows from that.

    Tuple{Box{Int}, Box{Int}} <: Tuple{Union{Box{S}, S}, Union{Box{T}, T}} where {S, T}

The two choices reach no variable in common, so no option of one can make an option of the other fail. They are
connected components, and their costs add up where they would multiply. For the same reason, a group's outcome depends
only on the bounds of the variables that it reaches, which is its key in the memo.

Corpus: growth/right-choices-late-conflict
"""

from collections import Counter
from collections.abc import Hashable, Iterable

from ...terms.nodes import FLEXIBLE, UNKNOWN, Term, Var
from ..goals import Choice
from ..store import NO_BOUNDS, Store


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
