"""The values that a proof of `left <: right` gives to the right side's outer variables.

    Tuple{Int, String} <: Tuple{T, T} where T>:Real    gives    T = Union{Real, String}

A solved store has lower bounds on each variable, and each is below all of its upper bounds. So their union is a value
that works, and it is the least.
"""

import itertools

from ..relation.rules import unnarrowed
from ..relation.screens import are_disjoint_by_name
from ..terms import intern
from ..terms.binding import rename
from ..terms.build import make_union
from ..terms.builtins import is_type_of_type, kind_of
from ..terms.intern import BOTTOM
from ..terms.nodes import ENGINE_ONLY, FLEXIBLE, PINNED, RIGID, UNKNOWN, Offset, Term, Union, Value, Var, Where
from ..terms.occurrences import Usage
from ..terms.union_order import halves
from .goals import Goal, Scopes
from .judge import Judge
from .search.search import Search
from .store import NO_BOUNDS, Store


def least_values(judge: Judge, left: Term, right: Term) -> list[tuple[Var, Term | None, bool]]:
    """For each variable, outermost first: its least value, and whether Julia would call it defined.

    The value is None if nothing calls for one, or if it differs between the members of `left`. It
    may mention the variables of `left`. `left <: right` must hold.
    """
    if type(right) is not Where:
        return []
    scopes = Scopes(judge, frozenset())
    goal = Goal.outermost(left, right)
    variables, body = scopes.open(right, FLEXIBLE, goal)
    store = Store(scopes)
    opened = Goal(scopes.open(left, RIGID, goal)[1], body, goal.place)
    solved = _solved(store) if store.add([opened]) else None
    found = [(variable, *_value(solved, variable)) if solved else (variable, None, False) for variable in variables]
    return [(v, None if value and value.flags & ENGINE_ONLY else value, is_defined) for v, value, is_defined in found]


def _solved(store: Store) -> Store | None:
    """Julia first tries to make two unions equal half by half, and its static parameters show it."""
    for left, right, _ in [goal for goal in store.equated if type(goal.left) is type(goal.right) is Union]:
        goals = []
        while type(left) is type(right) is Union and left.parts and right.parts:
            (first, left), (second, right) = halves(left), halves(right)
            goals.append(Goal(first, second, None))
        trial = store.branch(store.choices)
        if trial.add([*goals, Goal(left, right, None)]) and Search().solve(trial.branch(trial.choices)):
            store = trial
    return Search(least_values=True).solve(store)


def unpinned(term: Term) -> Term:
    return term.upper if type(term) is Var and term.role == PINNED else term


def _value(store: Store, variable: Var) -> tuple[Term | None, bool]:
    if variable in store.settled:
        value = unpinned(store.settled[variable])
        return value, not value.variables
    bounds = store.bounds.get(variable, NO_BOUNDS)
    lowers = [rename(term, store.settled) for term in (variable.lower, *[term for term, _ in bounds.lowers])]
    lowers = [unnarrowed(unpinned(term)) for term in lowers if term is not BOTTOM and not term.flags & UNKNOWN]
    if not lowers:
        uppers = [intern.members(upper) for upper in (variable.upper, *bounds.uppers)]
        pairs = [itertools.product(one, other) for one in uppers for other in uppers]
        is_empty = any(all(itertools.starmap(are_disjoint_by_name, members)) for members in pairs)
        return (BOTTOM, True) if is_empty else (None, False)
    if any(type(term) in (Value, Offset) for term in lowers):
        return lowers[0], not lowers[0].variables
    least = make_union(lowers)
    if bounds.uppers:
        return least, not least.variables
    # In the place of an argument, a type is an instance of its kind.
    kinds = {kind_of(member.parts[0]) if is_type_of_type(member) else member for member in intern.members(least)}
    least = (kinds.pop() or least) if len(kinds) == 1 else least
    return least, (variable.usage == Usage.INVARIANT or intern.is_leaf(least)) and not least.variables
