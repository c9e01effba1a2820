"""The search over the choices that a store leaves open.

    Tuple{Union{A, B}, Union{A, C}} <: Tuple{Vararg{T}} where T

The question is "for all members of the left unions, are there right choices that work?". One witness for all members
implies one for each, so that is looked for first. Only if there is none is a left union split. Groups of goals that
share no variable are solved apart, and their outcomes remembered.

Corpus: growth/distinct-unions-diagonal
"""

from collections.abc import Callable, Hashable

from ... import tuning
from ...terms import intern
from ...terms.nodes import Term, Var
from ..goals import Choice, below
from ..samples import count_members, first_member, hardest_member
from ..store import Store
from .agenda import is_guess, offers_nothing
from .backjumping import Backjumping, GaveUp
from .dependencies import independent_groups, state_key
from .propagation import propagate
from .splitting import split
from .sweep import Sweep


class Search:
    __slots__ = ("_least_values", "_outcomes")

    def __init__(self, least_values: bool = False) -> None:
        """With `least_values`, no variable is given more than its uses call for."""
        self._least_values = least_values
        self._outcomes: dict[Hashable, bool] = {}

    def solve(self, store: Store) -> Store | None:
        """A store in which all the choices are made, or None.

        A variable whose value differs from one left member to the next is left as it was.
        """
        if not store.choices:
            return store
        lefts = [choice.goal.left for choice in store.choices if choice.universal]
        if any(left.depth > tuning.DEEP_LEFT for left in lefts) and _sample_fails(store, hardest_member):
            return None
        widths = [len(choice.options) for choice in store.choices]
        many = len(widths) > tuning.FIRST_FIT_CHOICES
        # Julia takes the first members that fit, and its static parameters show it.
        greedy = sum(widths) <= tuning.FIRST_FIT_OPTIONS or (
            max(widths) <= tuning.SCREENED_WIDTH and (many or self._least_values)
        )
        solved = _first_fit(store) if greedy else None
        if solved is None and lefts and (many or not greedy or any(map(_has_wide_bound, lefts))):
            solved = _one_witness(store, store.choices, tuning.FEW_DEAD_ENDS)
        return solved or self._solve_groups(store)

    def _resume(self, store: Store, settled_before: int) -> Store | None:
        """`solve`, further down. What served no single witness above is tried again only if a variable got pinned."""
        if len(store.settled) > settled_before:
            return self.solve(store)
        return self._solve_groups(store, hopeful=False) if store.choices else store

    def _solve_groups(self, store: Store, hopeful: bool = True) -> Store | None:
        solved: Store | None = store
        if any(choice.universal for choice in store.choices):
            solved = propagate(store, one_solution=True)
        for group in independent_groups(solved, solved.choices) if solved else ():
            solved = solved and self._solve_group(solved, group, hopeful)
        return solved

    def _solve_group(self, store: Store, group: list[Choice], hopeful: bool) -> Store | None:
        key = state_key(store, group)
        known = self._outcomes.get(key)
        if known is not None:
            store.scopes.judge.memo_hits += 1
            return store.branch() if known else None
        if any(choice.universal for choice in group):
            holds = self._outcomes[key] = self._for_all_members(store, group, hopeful)
            return store.branch() if holds else None
        solved = Backjumping(store.branch(group)).solve()
        if solved is None:
            self._outcomes[key] = False
        return solved

    def _for_all_members(self, store: Store, group: list[Choice], hopeful: bool) -> bool:
        if _one_witness(store, group, tuning.FEW_DEAD_ENDS) if hopeful else _first_fit(store.branch(group)):
            return True
        if hopeful:
            if (verdict := Sweep(store, group).verdict()) is not None:
                return verdict
            if any(_sample_fails(store.branch(group), sample) for sample in (hardest_member, first_member)):
                return False
            if _one_witness(store, group, tuning.DEAD_ENDS + 6 * len(group)):
                return True
        return self._for_every_piece(store, group)

    def _for_every_piece(self, store: Store, group: list[Choice]) -> bool:
        choice = next(choice for choice in group if choice.universal)
        rest = [other for other in group if other is not choice]
        trials = []
        for goal in split(store.scopes, choice):
            trials.append(store.branch(rest))
            if not trials[-1].add([goal]):
                return False
        for trial in trials:
            if self._resume(trial, len(store.settled)) is None:
                return False
        return True


def _has_wide_bound(left: Term) -> bool:
    """Split, such a variable would have its whole bound checked again for each piece."""
    return any(type(member) is Var and count_members(member) > tuning.SCREENED_WIDTH for member in intern.members(left))


def _sample_fails(store: Store, sample: Callable[[Term], Term]) -> bool:
    """Whether the goals fail for one member of each left side."""
    trial = store.branch([choice for choice in store.choices if not choice.universal])
    goals = [choice.goal for choice in store.choices if choice.universal]
    if not trial.add([goal._replace(left=sample(goal.left)) for goal in goals]):
        return True
    trial.choices = [choice for choice in trial.choices if not choice.universal]
    try:
        return Backjumping(trial, dead_ends=tuning.DEAD_ENDS).solve() is None
    except GaveUp:
        return False


def _one_witness(store: Store, choices: list[Choice], dead_ends: int) -> Store | None:
    """A short search for one environment that serves all left members."""
    trial = store.branch([choice for choice in choices if not choice.universal])
    goals = [choice.goal for choice in choices if choice.universal]
    try:
        shared = trial.add([below(left, right, place.shared()) for left, right, place in goals if place])
        return Backjumping(trial, dead_ends=dead_ends).solve() if shared else None
    except GaveUp:
        return None


def _first_fit(store: Store) -> Store | None:
    """Takes the first option of each choice that fits, with one environment for all left members."""
    waiting = sorted(store.choices, key=is_guess)[::-1]
    while waiting:
        choice = waiting.pop()
        left, right, place = choice.goal
        assert place is not None
        offered = [(below(left, right, place.shared()),)] if choice.universal else choice.options
        if min(len(offered), len(waiting)) > tuning.SCREENED_WIDTH:
            return None  # each of many members would pass over all that the earlier ones took
        for option in offered:
            trial = store.branch()
            if trial.add(option):
                store = trial
                # A left variable offers no structure that could pin anything, so it waits for those that do.
                waiting += sorted(trial.choices, key=offers_nothing)[::-1]
                break
        else:
            return None
    return store
