"""The search over the choices that a store leaves open.

The question is "for all members of the left unions, are there right choices that work?". The
search looks for one witness depth-first. It splits a left union only if no single witness serves
all members, and it solves independent groups of goals apart and remembers their outcomes.
"""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Final, TypeVar

from ..terms import intern
from ..terms.nodes import CHOICES, SPLITS, UNKNOWN, Term, Tuple, Var
from .cover import sample_members
from .dependencies import independent_groups, mirror_images, shared_variables, state_key, widen_unconstrained
from .goals import Choice, Goal, Place, Scopes, below
from .screening import clashes
from .store import Store

# Once this many options of a choice have survived a trial, it is not forced, and the rest can wait.
_TRIALS: Final = 3
# After this many dead ends, each option is first tried by itself.
_PATIENCE: Final = 8
_Store = TypeVar("_Store", bound=Store)


class Search:
    __slots__ = ("_alone", "_dead_ends", "_outcomes", "_widen")

    def __init__(self, least_values: bool = False) -> None:
        """With `least_values`, no variable is given more than its uses call for."""
        self._widen = not least_values
        self._outcomes: dict[Hashable, bool] = {}
        self._alone: dict[tuple[Goal, ...], bool] = {}
        self._dead_ends = 0

    def solve(self, store: Store) -> Store | None:
        """A store in which all the choices are made, or None.

        A variable whose value differs from one left member to the next is left as it was.
        """
        if not store.choices:
            return store
        return _first_fit(store) or _first_fit(store, spread=True) or self._solve_groups(store)

    def _resume(self, store: Store, settled_before: int) -> Store | None:
        """`solve`, further down. What served no single witness above is tried again only if a variable got pinned."""
        if len(store.settled) > settled_before:
            return self.solve(store)
        return self._solve_groups(store, hopeful=False) if store.choices else store

    def _solve_groups(self, store: Store, hopeful: bool = True) -> Store | None:
        solved = propagate(store, one_solution=True, widen=self._widen)
        if solved is None:
            return None
        for group in independent_groups(solved, solved.choices):
            solved = self._solve_group(solved, group, hopeful)
            if solved is None:
                return None
        return solved

    def _solve_group(self, store: Store, group: list[Choice], hopeful: bool) -> Store | None:
        key = state_key(store, group)
        known = self._outcomes.get(key)
        if known is not None:
            store.scopes.judge.memo_hits += 1
            return store.branch() if known else None
        if any(choice.universal for choice in group):
            holds = _first_fit(store.branch(group)) is not None or (hopeful and self._without_splitting(store, group))
            holds = holds or self._choosing_early(store, group)
            holds = self._outcomes[key] = holds or self._for_every_piece(store, group)
            return store.branch() if holds else None
        solved = self._for_some_option(store, group)
        if solved is None:
            self._outcomes[key] = False
        return solved

    def _for_some_option(self, store: Store, group: list[Choice]) -> Store | None:
        choice = min(group, key=lambda choice: (_is_guess(choice), len(choice.options) + choice.may_split))
        rest = [other for other in group if other is not choice]
        failed: tuple[Goal, ...] = ()
        for position, option in enumerate(options(store.scopes, choice)):
            if position == len(choice.options) and not self._samples_hold(store, choice.goal):
                return None
            if not mirror_images(store, group, failed, option) and self._holds_alone(store, option):
                trial = store.branch(rest)
                if trial.add(option) and (solved := self._solve_groups(trial)):
                    return solved
                self._dead_ends += 1
            failed = option
        return None

    def _samples_hold(self, store: Store, goal: Goal) -> bool:
        """Every member has to pass, so two are tried before the pieces multiply."""
        trial, samples = store.branch(), _samples(goal)
        return goal in samples or (trial.add(samples) and self._solve_groups(trial) is not None)

    def _holds_alone(self, store: Store, option: tuple[Goal, ...]) -> bool:
        """An option that fails with nothing else known fails in every state, so that is worth finding out once."""
        if self._dead_ends < _PATIENCE:
            return True
        if option not in self._alone:
            self._alone[option] = True  # for as long as it is being worked out
            empty = type(store)(store.scopes)
            self._alone[option] = empty.add(option) and self._solve_groups(empty) is not None
        return self._alone[option]

    def _without_splitting(self, store: Store, group: list[Choice]) -> bool:
        """Tries one right member for all the left's members, whose variables may still vary with them."""
        trial = store.branch()
        progress = False
        for choice in group:
            if type(choice.goal.right) is Var or not choice.universal:
                trial.choices.append(choice)
                continue
            left, right, place = choice.goal
            assert place is not None
            members = store.scopes.judge.candidates(left, right)
            for member in members if len(members) > 1 else ():
                attempt = trial.branch()
                if attempt.add([below(left, member, place)]) and self.solve(attempt.branch(attempt.choices)):
                    attempt.choices += trial.choices
                    trial, progress = attempt, True
                    break
            else:
                trial.choices.append(choice)
        return progress and self.solve(trial) is not None

    def _choosing_early(self, store: Store, group: list[Choice]) -> bool:
        """Tries making the right choices that are open before any more left unions are split.

        Left open, each subset of them would be a state of its own.
        """
        pending = [choice for choice in group if not choice.universal]
        chosen = _first_fit(store.branch(pending)) if pending else None
        unsplit = [choice for choice in group if choice.universal]
        return chosen is not None and self._resume(chosen.branch(unsplit), len(store.settled)) is not None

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


def options(scopes: Scopes, choice: Choice) -> Iterator[tuple[Goal, ...]]:
    yield from choice.options
    if choice.may_split:
        yield tuple(split(scopes, choice))


def split(scopes: Scopes, choice: Choice) -> list[Goal]:
    """The choice's goal once for each piece of one left union."""
    left, right, place = choice.goal
    assert place is not None
    position = -1
    if type(left) is Tuple and choice.universal and choice.options:
        alive = [option[0].right for option in choice.options]
        right, position = intern.union(alive), telling_position(left, alive)
    # A variable takes a left variable whole, so splitting that one's bound would gain nothing.
    whole = type(right) is Var and left.flags & SPLITS
    pieces = scopes.pieces(left, place.site, place.level, position, through_bounds=not whole)
    return [below(piece, right, place) for piece in pieces]


def telling_position(left: Tuple, rights: list[Term]) -> int:
    """The element whose members rule out the most right sides."""
    cores = [core for core in map(intern.core, rights) if type(core) is Tuple]

    def ruled_out(position: int) -> int:
        slots = [core.elements[position] for core in cores if position < len(core.elements)]
        return sum(clashes(member, slot) for member in intern.members(left.elements[position]) for slot in slots)

    return max([index for index, element in enumerate(left.elements) if element.flags & CHOICES], key=ruled_out)


def _is_guess(choice: Choice) -> bool:
    """A known left side calls for its variables' values; an unknown one would only guess at them."""
    return bool(choice.goal.left.flags & UNKNOWN)


def _crowding(used: set[Var], option: tuple[Goal, ...]) -> tuple[int, bool]:
    right = option[0].right
    return len(used & right.variables), type(right) is Var and right not in used


def _first_fit(store: Store, spread: bool = False) -> Store | None:
    """Takes the first option of each choice that fits, with one environment for all left members.

    With `spread`, options whose variables are still unused come first, and a bare variable comes last.
    """
    waiting = sorted(store.choices, key=_is_guess)[::-1]
    while waiting:
        choice = waiting.pop()
        left, right, place = choice.goal
        assert place is not None
        offered = [(below(left, right, place.shared()),)] if choice.universal else list(choice.options)
        if spread:
            used = store.bounds.keys() | store.settled.keys()
            offered.sort(key=partial(_crowding, used))
        for option in offered:
            trial = store.branch()
            if trial.add(option):
                store = trial
                # A left variable offers no structure that could pin anything, so it waits for those that do.
                waiting += sorted(trial.choices, key=lambda choice: type(choice.goal.left) is Var)[::-1]
                break
        else:
            return None
    return store


def propagate(store: _Store, one_solution: bool = False, widen: bool = False) -> _Store | None:
    """Drops the options that fail at once, and takes those that are forced or cost nothing.

    If `one_solution` will do, an option that binds only variables of its own costs nothing either.
    """
    store = store.branch(store.choices)
    progress = True
    while progress and store.choices:
        if widen:
            widen_unconstrained(store)
        # A choice that failed on one branch is likely to fail on the next.
        choices = sorted(store.choices, key=lambda choice: choice.goal != store.scopes.last_conflict)
        progress = False
        shared = shared_variables(store, choices) if one_solution else None
        waiting: list[Choice] = []
        for choice in choices:
            store.choices = []
            outcome = _examine(store, choice, shared)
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
                shared = None
        store.choices = waiting
    return store


def _examine(store: _Store, choice: Choice, shared: set[Var] | None) -> _Store | Choice | None:
    """The store with the choice made, or the choice with fewer options, or None if it has none."""
    goal = store.resolved(choice.goal) if choice.universal or _is_closed(store, choice.goal) else choice.goal
    if goal[:2] != choice.goal[:2]:
        trial = store.branch()
        return trial if trial.add([goal]) else None
    if not _is_plausible(store, goal):
        return None
    if choice.universal:
        if type(goal.left) is Tuple:
            return _examine_alternatives(store, choice) if choice.options else choice
        return _examine_pieces(store, choice)
    alive: list[tuple[Goal, ...]] = []
    survivor = None
    for position, option in enumerate(choice.options):
        if len(alive) == _TRIALS:
            alive += choice.options[position:]
            break
        if not all(_is_plausible(store, part) for part in option):
            continue
        trial = store.branch()
        if trial.add(option):
            harmless = not trial.touched if shared is None else shared.isdisjoint(trial.touched)
            if harmless and not trial.choices:
                return trial
            alive.append(option)
            survivor = trial
    if not alive and choice.may_split:
        trial, samples = store.branch(), _samples(goal)
        if not trial.add(samples) or (goal not in samples and propagate(trial) is None):
            return None
        trial = store.branch()
        return trial if trial.add(split(store.scopes, choice)) else None
    if len(alive) > 1 or choice.may_split:
        return choice._replace(options=tuple(alive))
    return survivor


def _samples(goal: Goal) -> list[Goal]:
    return [goal._replace(left=member) for member in sample_members(goal.left)]


def _is_plausible(store: Store, goal: Goal) -> bool:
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


def outermost_goal(left: Term, right: Term) -> Goal:
    return Goal(left, right, Place(max(left.level, right.level), outermost=True))
