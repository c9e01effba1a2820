"""What the layers above ask of a store with open choices: whether it has a solution, and which it has."""

from typing import TypeVar

from ... import tuning
from ..store import Store
from .dependencies import independent_groups
from .propagation import propagate
from .search import Search
from .splitting import options

_Store = TypeVar("_Store", bound=Store)


def has_solution(store: Store) -> bool:
    return Search().solve(store) is not None


def all_solutions(store: _Store) -> list[_Store]:
    """Stores with no choice left, which between them allow all that this one does, and perhaps more."""
    start = propagate(store)
    if start is None or not has_solution(start.branch(start.choices)):
        return []
    found = [start.branch()]
    for group in independent_groups(start, start.choices):
        extended = _enumerate([partial.branch(group) for partial in found])
        found = found if extended is None else extended
    return found


def _enumerate(waiting: list[_Store]) -> list[_Store] | None:
    """None if there are too many solutions."""
    found: list[_Store] = []
    for _ in range(8 * tuning.SOLUTIONS):
        if not waiting:
            return found if len(found) <= tuning.SOLUTIONS else None
        store = propagate(waiting.pop())
        if store is not None and not store.choices:
            found.append(store)
        elif store is not None:
            choice, *rest = store.choices
            for option in options(store.scopes, choice):
                trial = store.branch(rest)
                if trial.add(option):
                    waiting.append(trial)
    return None
