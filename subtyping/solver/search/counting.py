"""Rules out a choice by counting, before any option is tried.

    Box{Union{Tag{1}, Tag{2}, Tag{3}}} <: Box{Union{Tag{S}, Tag{T}}} where {S, T}

Each member on the left pins a variable to its own value, so three members need three variables. Backtracking tries
every assignment before it says no. A maximum bipartite matching of the members (claimants) to the variables
(resources) says so at once, by Hall's theorem. It only prunes, and so cannot change an answer.

The matching is our own and not networkx's, because an edge costs a trial and is tried only when a path needs it.

Corpus: found/solver-more-members-than-variables
"""

import functools
import operator

from ... import tuning
from ...terms.nodes import CHOICES, UNKNOWN, Term, Var
from ..goals import Choice, Goal, Option
from ..store import Store
from .claims import Claim, Rivalry, is_cap, on_lower_bounds, on_parameters, on_variables
from .dependencies import reach
from .nogoods import Guesses
from .splitting import options


class _Claimant:
    """A choice whose every option claims a resource that no other claimant can share."""

    __slots__ = ("options", "taking")

    def __init__(self, options: dict[Term, list[Option]]) -> None:
        self.options = options
        self.taking: Option = ()


class Counting:
    def __init__(self, store: Store, guesses: Guesses) -> None:
        self._start = store
        self._attempt = guesses.attempt
        self._judge = store.scopes.judge
        self._rivalry = Rivalry(store.scopes)
        self._contested = reach(store, [side for choice in store.choices for side in choice.goal[:2]])
        self._caps = {choice.goal.left: choice for choice in store.choices if is_cap(choice)}
        # Rivalry does not depend on the resource, so one claim stands for all that differ only in that.
        self._values: dict[tuple[object, ...], Claim] = {}
        self._rivals: dict[Claim, set[Claim]] = {}
        self._granted: dict[Term, dict[Claim, None]] = {}
        self._matched: dict[Term, _Claimant] = {}
        self._checked = store
        self._claimants: dict[Goal, _Claimant] = {}
        unmatched = store.choices
        for depth in 0, tuning.NESTING:
            # With more claimants than resources, there is no need to look further.
            unmatched = [
                choice
                for choice in unmatched
                if len(self._claimants) <= len(self._granted) and not self._admit(store, choice, depth)
            ]
        self._spent, self._useful_at = 0, self._judge.steps

    def _admit(self, store: Store, choice: Choice, depth: int) -> bool:
        claims = self._claims_of(store, choice, depth)
        if claims is None:
            return False
        resources: dict[Term, list[Option]] = {}
        for option, claim in claims.items():
            self._granted.setdefault(claim.resource, {})[self._values.setdefault(claim[1:], claim)] = None
            resources.setdefault(claim.resource, []).append(option)
        self._claimants[choice.goal] = _Claimant(resources)
        return True

    def _claims_of(self, store: Store, choice: Choice, depth: int) -> dict[Option, Claim] | None:
        """A claim that no claimant so far can share, for each way to make the choice. None if some way has none.

        An option that only opens more choices gives way to the options of one of those, `depth` times over.
        """
        if choice.goal.left.flags & UNKNOWN or (choice.may_split and not depth):
            return None
        claims: dict[Option, Claim] = {}
        for option in options(store.scopes, choice):
            trial = self._attempt(store, option)
            if isinstance(trial, int):
                continue
            own = [*on_variables(store, trial), *on_parameters(trial)]
            left, right, _ = option[0]
            if right in self._caps and not left.flags & CHOICES:
                own.append(Claim(right, left, cap=self._caps[right].goal.right))
            # A variable that every option uses tells none of them apart.
            own.sort(key=lambda claim: all(claim.resource in other[0].right.variables for other in choice.options[:3]))
            # A mere lower bound shuts out only exact claims, so those have to come first.
            own += on_lower_bounds(store, trial) if depth else ()
            # No other claimant could want a variable that the option itself has opened.
            own = [claim for claim in own if self._is_contested(claim.resource)]
            if claim := next(filter(self._is_exclusive, own), None):
                claims[option] = claim
                continue
            for inner in trial.choices if depth else ():
                if (nested := self._claims_of(store, inner, depth - 1)) is not None:
                    claims |= nested
                    break
            else:
                return None
        return claims

    def _is_contested(self, resource: Term) -> bool:
        return (
            resource in self._contested if type(resource) is Var else not self._contested.isdisjoint(resource.variables)
        )

    def _is_exclusive(self, claim: Claim) -> bool:
        others = self._granted.get(claim.resource, {})
        claim = self._values.setdefault(claim[1:], claim)
        rivals = self._rivals.setdefault(claim, set())
        self._judge.spend()
        for other in [other for other in others if other not in rivals]:
            if not self._rivalry.are_rivals(claim, other):
                return False
            rivals.add(other)
        return True

    def option_of(self, goal: Goal) -> Option:
        """The option that the goal's choice has in the present matching, if any."""
        return self._claimants[goal].taking if goal in self._claimants else ()

    def shortage(self, store: Store) -> int | None:
        """The guesses to blame, if the claimants can no longer all be matched."""
        began = self._judge.steps
        # For as long as it finds nothing, it takes no more than half of the work.
        if not self._claimants or 2 * self._spent > began - self._useful_at + tuning.GRACE:
            return None
        blamed = self._shortage(store)
        self._spent += self._judge.steps - began
        if blamed is not None:
            self._spent, self._useful_at = 0, self._judge.steps
        return blamed

    def _shortage(self, store: Store) -> int | None:
        changed, self._checked = _changed(self._checked, store), store
        self._judge.spend(1 + len(self._claimants) // 8)
        for resource, claimant in list(self._matched.items()):
            if self._obstacle(store, claimant.taking, changed) is not None:
                del self._matched[resource]
                claimant.taking = ()
        changed = _changed(self._start, store)
        for claimant in self._claimants.values():
            blamed: list[int] = []
            if not claimant.taking and not self._augment(store, changed, claimant, set(), blamed):
                return functools.reduce(operator.or_, blamed, 0)
        return None

    def _obstacle(self, store: Store, option: Option, changed: set[Var]) -> int | None:
        """Why an option that could be taken no longer can. To miss a reason only weakens the count."""
        outcome = store if changed.isdisjoint(option[0].right.variables) else self._attempt(store, option)
        return outcome if isinstance(outcome, int) else None

    def _augment(
        self, store: Store, changed: set[Var], claimant: _Claimant, visited: set[Term], blamed: list[int]
    ) -> bool:
        """Looks for an augmenting path. An option is tried only when the path needs it, as trials are what costs."""
        self._judge.spend(1 + len(claimant.options) // 16)
        for resource in sorted(claimant.options, key=self._matched.__contains__):
            for option in claimant.options[resource]:
                if resource in visited:
                    break
                if (obstacle := self._obstacle(store, option, changed)) is not None:
                    blamed.append(obstacle)
                    continue
                visited.add(resource)
                if resource not in self._matched or self._augment(
                    store, changed, self._matched[resource], visited, blamed
                ):
                    self._matched[resource], claimant.taking = claimant, option
                    return True
        return False


def _changed(before: Store, after: Store) -> set[Var]:
    bounded = {variable for variable, bounds in after.bounds.items() if bounds is not before.bounds.get(variable)}
    return bounded.union([v for v, value in after.settled.items() if value is not before.settled.get(v)])
