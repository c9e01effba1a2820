"""Looks one step ahead at each open choice, to drop its options that fail and take those that are forced.

    Tuple{Int, Box{Real}} <: Tuple{Union{S, Box{T}}, Union{Box{S}, Jar{T}}} where {S, T}

In each union only one member survives a trial, so nothing is left to search. This is forward checking with unit
propagation. An option that fails now fails in every larger store, so no solution is lost.

Corpus: found/solver-failing-core-after-guesses
"""

from typing import TypeVar

from ... import tuning
from ...terms.nodes import UNKNOWN, Tuple, Var
from ..goals import Choice, Goal, Option
from ..store import Store
from .dependencies import Sharing
from .splitting import samples, split

_Store = TypeVar("_Store", bound=Store)


def propagate(store: _Store, one_solution: bool = False) -> _Store | None:
    """Drops the options that fail at once, and takes those that are forced or cost nothing.

    If `one_solution` will do, an option that binds only variables of its own costs nothing either.
    """
    store = store.branch(store.choices)
    progress, backward = True, True
    while progress and store.choices:
        # A chain of choices that runs against the order would take a round for each link.
        backward = not backward
        # A choice that failed on one branch is likely to fail on the next.
        choices = sorted(
            store.choices[:: -1 if backward else 1], key=lambda choice: choice.goal != store.scopes.last_conflict
        )
        progress = False
        sharing = Sharing(store, choices) if one_solution else None
        waiting: list[Choice] = []
        for position, choice in enumerate(choices):
            store.choices = []
            outcome = _examine(store, choice, sharing.shared if sharing else None)
            if outcome is None:
                store.scopes.last_conflict = choice.goal
                return None
            if isinstance(outcome, Choice):
                waiting.append(outcome)
                continue
            store, progress = outcome, True
            waiting += store.choices
            if store.choices:
                # The new choices may share variables that only their parent could reach.
                sharing = None
            elif sharing:
                sharing.release(position, store)
        store.choices = waiting[:: -1 if backward else 1]
    return store


def _examine(store: _Store, choice: Choice, shared: set[Var] | None) -> _Store | Choice | None:
    """The store with the choice made, or the choice with fewer options, or None if it has none."""
    goal = store.resolved(choice.goal) if choice.universal or _is_closed(store, choice.goal) else choice.goal
    if goal[:2] != choice.goal[:2]:
        trial = store.branch()
        return trial if trial.add([goal]) else None
    if not is_plausible(store, goal):
        return None
    if choice.universal:
        if type(goal.left) is Tuple:
            return _examine_alternatives(store, choice) if choice.options else choice
        return _examine_pieces(store, choice)
    alive: list[Option] = []
    survivor = None
    for position, option in enumerate(choice.options):
        if len(alive) == tuning.FEW:
            alive += choice.options[position:]
            break
        if not all(is_plausible(store, part) for part in option):
            continue
        trial = store.branch()
        if trial.add(option):
            harmless = not trial.touched if shared is None else shared.isdisjoint(trial.touched)
            if harmless and not trial.choices:
                return trial
            alive.append(option)
            survivor = trial
    if not alive and choice.may_split:
        trial, members = store.branch(), samples(goal)
        if not trial.add(members) or (goal not in members and propagate(trial) is None):
            return None
        trial = store.branch()
        return trial if trial.add(split(store.scopes, choice)) else None
    if len(alive) > 1 or choice.may_split:
        return choice._replace(options=tuple(alive))
    return survivor


def is_plausible(store: Store, goal: Goal) -> bool:
    return goal.place is None or store.scopes.relaxation.allows(goal.left, goal.right)


def _is_closed(store: Store, goal: Goal) -> bool:
    variables = goal.left.variables | goal.right.variables
    return not any(variable.flags & UNKNOWN for variable in variables.difference(store.settled))


def _examine_pieces(store: _Store, choice: Choice) -> _Store | Choice | None:
    """One left member that fails settles the matter, and one that asks for nothing can be dropped."""
    demanding = []
    for goal in split(store.scopes, choice):
        trial = store.branch()
        if not trial.add([goal]):
            return None
        if trial.choices and not any(inner.universal for inner in trial.choices):
            checked = propagate(trial)
            if checked is None:
                return None
            if not checked.choices and (checked.bounds, checked.settled) == (store.bounds, store.settled):
                continue
        if trial.touched or trial.choices:
            demanding.append(trial)
    return choice if len(demanding) > 1 else demanding[0] if demanding else store.branch()


def _examine_alternatives(store: _Store, choice: Choice) -> _Store | Choice | None:
    alive = [option for option in choice.options if may_hold(store, option[0])]
    if len(alive) > 1:
        return choice._replace(options=tuple(alive))
    trial = store.branch()
    return trial if alive and trial.add(alive[0]) else None


def may_hold(store: Store, goal: Goal) -> bool:
    """False only if the goal fails for every member of its left side."""
    trial = store.branch()
    trial.optimistic = True
    return trial.add([goal])
