"""Sweeps the left unions one by one, and makes each right choice as it comes.

    NTuple{n, Union{Q, Cat, Dog}} where Q <: NTuple{n, Union{X, Y}} where {X, Y}

The left has 3^n members. But all that is carried along is what has been asked of the variables still to be used, so
members that ask the same, or less, are one state: dynamic programming over an antichain. If every state gets through,
each member has a proof. One that gets stuck has a member of the left to show for it, and that is then solved with all
its choices open.

Corpus: found/solver-two-diagonal-variables
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ... import tuning
from ...relation.screens import clashes
from ...terms.nodes import Term, Var
from ..goals import MANY, Choice, Goal, Option, below
from ..samples import count_members
from ..store import Store
from .backjumping import Backjumping, GaveUp
from .dependencies import open_variables, reach
from .splitting import split

_Facts = frozenset[tuple[object, ...]]


class _State(NamedTuple):
    store: Store
    pieces: dict[Goal, Goal]  # the piece that was taken of each goal that was split


def _solved(store: Store, dead_ends: int) -> Store | None:
    """None also if that takes long, since the sweep claims nothing for a state that gets stuck."""
    try:
        return Backjumping(store, in_order=True, dead_ends=dead_ends).solve()
    except GaveUp:
        return None


def _by_one_member(store: Store, choice: Choice) -> Store | None:
    """The store with the choice made by an option that leaves no union to split."""
    store.scopes.judge.spend(len(choice.options))
    for option in choice.options:
        if not clashes(option[0].left, option[0].right):
            trial = store.branch()
            fits = trial.add(option) and not any(inner.universal for inner in trial.choices)
            if solved := fits and _solved(trial, tuning.DEAD_ENDS):
                return solved
    return None


class Sweep:
    def __init__(self, store: Store, group: list[Choice]) -> None:
        self._start = store.branch(group)
        self._judge = store.scopes.judge
        self._variables = {choice.goal: open_variables(store, choice) for choice in group}
        self._users = Counter([variable for variables in self._variables.values() for variable in variables])
        self._live: set[Var] = set(self._users)
        self._passed_sites: set[int] = set()
        self._complete = True
        self._too_deep = False

    def verdict(self) -> bool | None:
        states = [_State(self._start.branch(), {})]
        waiting, suspects = list(self._start.choices), 0
        started: set[Var] = set()
        while waiting and states and not self._too_deep:
            waiting.remove(choice := self._next(waiting, started))
            variables = self._variables[choice.goal]
            self._users.subtract(variables)
            self._live -= {variable for variable in variables if not self._users[variable]}
            started |= variables
            if choice.universal and choice.goal.place:
                self._passed_sites.add(choice.goal.place.site)
            found: dict[_Facts, _State] = {}
            for state in states:
                for after, alive in self._extended(state, choice):
                    store = after.store if alive else self._witness_for(after.pieces)
                    if store is None:
                        return False
                    # The new witness serves this member, and perhaps not the others that its state stood for.
                    self._complete &= alive
                    suspects += not alive
                    if suspects > tuning.FEW:
                        return None
                    found.setdefault(self._facts(store), _State(store, after.pieces))
            states = self._strongest(found)
        return True if self._complete else None

    def _next(self, waiting: list[Choice], started: set[Var]) -> Choice:
        """One that uses the started variable which is nearest to being forgotten, and a left union if there is one."""
        self._judge.spend(1 + len(waiting) // 8)
        rarest = min(started & self._live, key=lambda variable: (self._users[variable], variable.serial), default=None)
        return min(waiting, key=lambda choice: (rarest not in self._variables[choice.goal], not choice.universal))

    def _extended(self, state: _State, choice: Choice) -> Iterator[tuple[_State, bool]]:
        """The state after each member of the choice, and whether it got through."""
        pending = [(state.store.branch([choice]), state.pieces)]
        for _ in range(tuning.SWEEP_SPLITS):
            if not pending:
                return
            store, pieces = pending.pop()
            universal = next((inner for inner in store.choices if inner.universal), None)
            if universal is None:
                yield self._made(store, pieces)
                continue
            rest = [inner for inner in store.choices if inner is not universal]
            if whole := self._taken_whole(store, universal):
                pending.append((whole.branch(rest), pieces))
                continue
            for piece in split(store.scopes, universal):
                trial, taken = store.branch(rest), {**pieces, universal.goal: piece}
                if not trial.add([piece]):
                    yield _State(store, taken), False
                elif any(inner.universal for inner in trial.choices):
                    pending.append((trial, taken))
                else:
                    yield self._made(trial, taken)
        if pending:
            self._complete, self._too_deep = False, True

    def _taken_whole(self, store: Store, choice: Choice) -> Store | None:
        """The pieces of a long chain of bounds, or of a tuple that one member holds, would each go the same way."""
        left, right, place = choice.goal
        if place is None or count_members(left) <= tuning.FEW:
            return None
        if type(left) is not Var:
            return _by_one_member(store, choice)
        trial = store.branch()
        fits = trial.add([below(left, right, place.shared())])
        return _solved(trial, tuning.DEAD_ENDS + 2 * count_members(left)) if fits else None

    def _made(self, store: Store, pieces: dict[Goal, Goal]) -> tuple[_State, bool]:
        if not store.choices:
            return _State(store, pieces), True
        store.choices = [self._sparing(store, choice) for choice in store.choices]
        solved = _solved(store, tuning.DEAD_ENDS)
        return _State(solved or store, pieces), solved is not None

    def _sparing(self, store: Store, choice: Choice) -> Choice:
        """The choice with those options first that leave the most to the choices after it."""

        def cost(option: Option) -> tuple[list[tuple[bool, int]], int]:
            live = self._live.intersection(option[0].right.variables).difference(store.settled)
            costs = sorted([(variable not in store.bounds, self._users[variable]) for variable in live], reverse=True)
            return costs, store.scopes.demand_for(option[0].right)

        self._judge.spend(len(choice.options) // 4)
        return choice._replace(options=tuple(sorted(choice.options, key=cost)))

    def _facts(self, store: Store) -> _Facts:
        """What the store asks of the variables that are still to be used."""
        facts: list[tuple[object, ...]] = []
        known: list[Term] = [*self._live.intersection(store.bounds), *self._live.intersection(store.settled)]
        for variable in reach(store, known):
            if variable in store.settled:
                facts.append((variable, "==", store.settled[variable]))
            elif bounds := store.bounds.get(variable):
                facts += [(variable, ">:", lower) for lower in bounds.lowers]
                facts += [(variable, "sealed" if upper in bounds.sealed else "<:", upper) for upper in bounds.uppers]
                facts += [(variable, "counts", term) for term in bounds.counted]
                if bounds.counted:
                    facts.append((variable, "used"))
                    # No later use can be at a site that has been passed, so it does not matter which that was.
                    if bounds.site == MANY or not store.scopes.is_within(bounds.site, self._passed_sites):
                        facts.append((variable, "at", bounds.site))
        self._judge.spend(len(facts) // 8)
        return frozenset(facts)

    def _strongest(self, found: dict[_Facts, _State]) -> list[_State]:
        """An antichain: what follows a state also follows one that asks less."""
        kept: list[_Facts] = []
        for facts in sorted(found, key=len, reverse=True):
            self._judge.spend(len(kept) // 16)
            if not any(facts <= stronger for stronger in kept):
                kept.append(facts)
        self._complete = self._complete and len(kept) <= tuning.SWEEP_STATES
        return [found[facts] for facts in kept[: None if self._complete else tuning.FEW]]

    def _witness_for(self, pieces: dict[Goal, Goal]) -> Store | None:
        """None if these pieces fail whatever the right side chooses."""
        store = self._start.branch(self._start.choices)
        while taken := [pieces[choice.goal] for choice in store.choices if choice.universal and choice.goal in pieces]:
            store.choices = [choice for choice in store.choices if not (choice.universal and choice.goal in pieces)]
            if not store.add(taken):
                return None
        store.choices = [choice for choice in store.choices if not choice.universal]
        return Backjumping(store).solve()
