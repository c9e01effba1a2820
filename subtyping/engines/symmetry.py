"""Finds variables that can trade places, so that an option which fails for one need not be tried for the others."""

from collections.abc import Hashable

from ..terms import intern
from ..terms.binding import rename
from ..terms.nodes import FLEXIBLE, RIGID, Term, Var
from .goals import Goal, Option
from .store import Store


class Symmetry:
    """The classes hold for one store, and for as long as no guess mentions the variables in question."""

    def __init__(self, store: Store) -> None:
        self._judge = store.scopes.judge
        self._goals = dict.fromkeys([choice.goal for choice in store.choices])
        self._stand_ins: dict[Var, Var] = {}  # one for each class
        self._shapes: dict[Option, tuple[Var, Goal] | None] = {}
        kinds: dict[Hashable, list[Var]] = {}
        for variable in _unattached(store):
            kinds.setdefault((variable.parts, variable.usage, variable.role, variable.level), []).append(variable)
        for first, *others in kinds.values():
            # A turn of them all and one swap give every permutation.
            turn = dict(zip([first, *others], [*others, first], strict=True))
            if others and self._keeps_goals({first: others[0], others[0]: first}) and self._keeps_goals(turn):
                self._stand_ins |= dict.fromkeys(turn, intern.new_variable("", first.lower, first.upper))

    def _keeps_goals(self, mapping: dict[Var, Var]) -> bool:
        done: dict[Term, Term] = {}
        kept = all(
            Goal(rename(left, mapping, done), rename(right, mapping, done), place) in self._goals
            for left, right, place in self._goals
        )
        self._judge.spend(2 * len(done))
        return kept

    def shape(self, option: Option, mentioned: frozenset[Var]) -> Goal | None:
        """What the option shares with each that fails if it does, while the guesses mention only these variables."""
        if option not in self._shapes:
            self._shapes[option] = None
            left, right, place = option[0]
            own = (self._stand_ins.keys() & right.variables) - left.variables
            if len(own) == len(option) == 1:
                [variable] = own
                self._judge.spend()
                self._shapes[option] = variable, Goal(left, rename(right, {variable: self._stand_ins[variable]}), place)
        known = self._shapes[option]
        return None if known is None or known[0] in mentioned else known[1]


def _unattached(store: Store) -> list[Var]:
    """The variables of the open goals that have gathered no bound, and stand in none."""
    sides = {side for choice in store.choices for side in choice.goal[:2]}
    variables = frozenset().union(*[side.variables for side in sides])
    attached = {*store.bounds, *store.settled}
    terms = [*store.settled.values(), *[term for bounds in store.bounds.values() for term in bounds.terms()]]
    for term in [*terms, *[part for variable in variables.union(attached) for part in variable.parts]]:
        attached |= term.variables
    store.scopes.judge.spend(len(terms) + len(variables))
    free = [v for v in variables - attached if v.role in (RIGID, FLEXIBLE) and len(v.variables) == 1]
    return sorted(free, key=lambda variable: (variable.serial, variable.level))
