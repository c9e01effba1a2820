"""Finds that more left members need a variable to themselves than there are variables.

A search would try every way to seat them. Here each option claims a seat: a variable, or a right
term, that it fixes to a value. Choices with rival values need different seats, so they have no
solution unless a bipartite matching seats them all.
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


class _Guest:
    """A choice whose every option claims a seat that no other guest can share."""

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
        # Rivalry does not depend on the seat, so one claim stands for all that differ only in that.
        self._values: dict[tuple[object, ...], Claim] = {}
        self._rivals: dict[Claim, set[Claim]] = {}
        self._granted: dict[Term, dict[Claim, None]] = {}
        self._seated: dict[Term, _Guest] = {}
        self._checked = store
        self._guests: dict[Goal, _Guest] = {}
        uninvited = store.choices
        for depth in 0, tuning.NESTING:
            # With more guests than seats, there is no need to look further.
            uninvited = [
                choice
                for choice in uninvited
                if len(self._guests) <= len(self._granted) and not self._invite(store, choice, depth)
            ]
        self._spent, self._useful_at = 0, self._judge.steps

    def _invite(self, store: Store, choice: Choice, depth: int) -> bool:
        claims = self._claims_of(store, choice, depth)
        if claims is None:
            return False
        seats: dict[Term, list[Option]] = {}
        for option, claim in claims.items():
            self._granted.setdefault(claim.seat, {})[self._values.setdefault(claim[1:], claim)] = None
            seats.setdefault(claim.seat, []).append(option)
        self._guests[choice.goal] = _Guest(seats)
        return True

    def _claims_of(self, store: Store, choice: Choice, depth: int) -> dict[Option, Claim] | None:
        """A claim that no guest so far can share, for each way to make the choice. None if some way has none.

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
            own.sort(key=lambda claim: all(claim.seat in other[0].right.variables for other in choice.options[:3]))
            # A mere lower bound shuts out only exact claims, so those have to come first.
            own += on_lower_bounds(store, trial) if depth else ()
            # No other guest could want a variable that the option itself has opened.
            own = [claim for claim in own if self._is_contested(claim.seat)]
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

    def _is_contested(self, seat: Term) -> bool:
        return seat in self._contested if type(seat) is Var else not self._contested.isdisjoint(seat.variables)

    def _is_exclusive(self, claim: Claim) -> bool:
        others = self._granted.get(claim.seat, {})
        claim = self._values.setdefault(claim[1:], claim)
        rivals = self._rivals.setdefault(claim, set())
        self._judge.spend()
        for other in [other for other in others if other not in rivals]:
            if not self._rivalry.are_rivals(claim, other):
                return False
            rivals.add(other)
        return True

    def seat_of(self, goal: Goal) -> Option:
        """The option that the goal's choice has in the present matching, if any."""
        return self._guests[goal].taking if goal in self._guests else ()

    def shortage(self, store: Store) -> int | None:
        """The guesses to blame, if the guests can no longer all be seated."""
        began = self._judge.steps
        # For as long as it finds nothing, it takes no more than half of the work.
        if not self._guests or 2 * self._spent > began - self._useful_at + tuning.GRACE:
            return None
        blamed = self._shortage(store)
        self._spent += self._judge.steps - began
        if blamed is not None:
            self._spent, self._useful_at = 0, self._judge.steps
        return blamed

    def _shortage(self, store: Store) -> int | None:
        changed, self._checked = _changed(self._checked, store), store
        self._judge.spend(1 + len(self._guests) // 8)
        for seat, guest in list(self._seated.items()):
            if self._obstacle(store, guest.taking, changed) is not None:
                del self._seated[seat]
                guest.taking = ()
        changed = _changed(self._start, store)
        for guest in self._guests.values():
            blamed: list[int] = []
            if not guest.taking and not self._seat(store, changed, guest, set(), blamed):
                return functools.reduce(operator.or_, blamed, 0)
        return None

    def _obstacle(self, store: Store, option: Option, changed: set[Var]) -> int | None:
        """Why an option that could be taken no longer can. To miss a reason only weakens the count."""
        outcome = store if changed.isdisjoint(option[0].right.variables) else self._attempt(store, option)
        return outcome if isinstance(outcome, int) else None

    def _seat(self, store: Store, changed: set[Var], guest: _Guest, visited: set[Term], blamed: list[int]) -> bool:
        """Looks for an augmenting path. An option is tried only when the path needs it, as trials are what costs."""
        self._judge.spend(1 + len(guest.options) // 16)
        for seat in sorted(guest.options, key=self._seated.__contains__):
            for option in guest.options[seat]:
                if seat in visited:
                    break
                if (obstacle := self._obstacle(store, option, changed)) is not None:
                    blamed.append(obstacle)
                    continue
                visited.add(seat)
                if seat not in self._seated or self._seat(store, changed, self._seated[seat], visited, blamed):
                    self._seated[seat], guest.taking = guest, option
                    return True
        return False


def _changed(before: Store, after: Store) -> set[Var]:
    bounded = {variable for variable, bounds in after.bounds.items() if bounds is not before.bounds.get(variable)}
    return bounded.union([v for v, value in after.settled.items() if value is not before.settled.get(v)])
