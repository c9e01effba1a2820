"""The order in which the search makes choices.

    Tuple{Int, Int, Int} <: Tuple{Union{S, T}, Union{U, V}, Union{S, W}} where ...

After a guess about S, the third element comes before the second. If it fails, then no guess in between has to be
undone. Every choice is still made, so the order changes only the time.

Corpus: found/solver-dead-ends-that-undo-long-chains
"""

from collections.abc import Iterable

from ... import tuning
from ...terms.nodes import FLEXIBLE, UNKNOWN, Var
from ..goals import Choice, Goal
from ..store import Store


class Agenda:
    """The choices still to make. What a guess bears on comes right after it, so that its failure blames little else."""

    __slots__ = ("_users", "_waiting")

    def __init__(self, store: Store, hoisted: Iterable[Goal] = ()) -> None:
        # The next one comes last, as it does in the store.
        self._waiting = {choice.goal: choice for choice in sorted(store.choices, key=is_guess, reverse=True)}
        self._users: dict[Var, list[Goal]] = {}
        for goal in self._waiting:
            variables = goal.left.variables if goal.left.flags & UNKNOWN else goal.right.variables
            unknowns = [variable for variable in variables if variable.role == FLEXIBLE]
            for variable in unknowns if len(unknowns) <= tuning.FEW else ():
                self._users.setdefault(variable, []).append(goal)
        for goal in hoisted:
            self.hoist(goal)
        store.scopes.judge.spend(len(self._waiting) // 2)

    def take(self) -> Choice | None:
        return self._waiting.popitem()[1] if self._waiting else None

    def hoist(self, goal: Goal) -> None:
        if goal in self._waiting:
            self._waiting[goal] = self._waiting.pop(goal)

    def follow(self, trial: Store) -> list[Choice]:
        """Brings forward the choices that a guess bears on, and adds those that it opened, which it returns."""
        for variable in dict.fromkeys(trial.touched):
            users = self._users.get(variable, ())
            for goal in users if len(users) <= tuning.FEW else ():
                self.hoist(goal)
        opened = [choice for choice in trial.choices if choice.goal not in self._waiting]
        self._waiting.update({choice.goal: choice for choice in sorted(opened, key=_lateness, reverse=True)})
        return opened

    def undo(self, opened: Iterable[Choice], made: Choice | None) -> None:
        for choice in opened:
            del self._waiting[choice.goal]
        if made is not None:
            self._waiting[made.goal] = made


def is_guess(choice: Choice) -> bool:
    """A known left side calls for its variables' values; an unknown one would only guess at them."""
    return bool(choice.goal.left.flags & UNKNOWN)


def offers_nothing(choice: Choice) -> bool:
    """A left variable has no structure that could pin anything, so it waits for those that do."""
    return type(choice.goal.left) is Var


def _lateness(choice: Choice) -> tuple[bool, bool]:
    return is_guess(choice), offers_nothing(choice)
