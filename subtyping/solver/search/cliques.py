"""Rules out a choice in which each option also blocks its neighbours, by a clique cover.

    Box{Union{Box{<:Tag{1}}, ..., Box{<:Tag{n}}}} <: Box{Union{Box{<:Union{S0, S1}}, Box{<:Union{S1, S2}}, ...}} where
    ...

A matching sees one variable for each option, and here an option takes two. So the options that go to one right term
make a vertex, and two vertices are joined if no two claimants can take them both. The claimants need an independent
set, which has at most one vertex of each clique. If a greedy cover has fewer cliques than there are claimants, there
is no solution. A cover that is not the least only misses that.

Corpus: found/solver-neighbours-in-bounds
"""

import itertools

from ... import tuning
from ...terms.nodes import UNKNOWN, Term
from ..goals import Choice, Goal, Option
from ..store import Store
from .claims import Claim, Rivalry, is_cap, on_cap, on_lower_bounds, on_variables
from .dependencies import reach

_Claims = dict[Term, Claim]  # by resource
# What the claimants of a vertex ask of one resource: each claimant's number, and its claim without the resource.
_Demand = tuple[tuple[int, Claim], ...]
_Vertex = dict[Term, _Demand]  # for each resource that all of its options claim


class CliqueCover:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._judge = store.scopes.judge
        self._rivalry = Rivalry(store.scopes)
        self._contested = reach(store, [side for choice in store.choices for side in choice.goal[:2]])
        self._caps: dict[Term, list[Goal]] = {}
        for goal in [choice.goal for choice in store.choices if is_cap(choice)]:
            for variable in goal.left.variables & self._contested:
                self._caps.setdefault(variable, []).append(goal)
        self._ends: dict[Option, dict[Option, _Claims]] = {}
        self._clashes: dict[tuple[_Demand, _Demand], bool] = {}

    def is_too_small(self) -> bool:
        groups: dict[tuple[object, Term], list[Choice]] = {}
        for choice in filter(_is_claimant, self._store.choices):
            groups.setdefault((choice.goal.left.head, choice.goal.right), []).append(choice)
        return any(len(group) > tuning.FEW and self._has_too_few_cliques(group) for group in groups.values())

    def _has_too_few_cliques(self, group: list[Choice]) -> bool:
        visits: dict[Term, list[tuple[int, _Claims]]] = {}
        checked_at = tuning.FEW
        for claimant, choice in enumerate(group):
            for option, claims in self._ends_of(choice, tuning.NESTING).items():
                visits.setdefault(option[0].right, []).append((claimant, claims))
            # The first few claimants show whether the vertices are of any use, and how many claimants it takes to fill
            # them.
            if claimant >= checked_at:
                capacity = self._capacity([self._vertex(visit) for visit in visits.values()])
                if capacity is None or not claimant < capacity < len(group):
                    return capacity is not None and capacity <= claimant
                checked_at = capacity
        return False

    def _ends_of(self, choice: Choice, depth: int) -> dict[Option, _Claims]:
        """Options of which the choice has to take one. One that opens a choice gives way to the options of that."""
        ends: dict[Option, _Claims] = {}
        for option in choice.options:
            if option not in self._ends:
                self._ends[option] = {}
                trial = self._store.branch()
                if trial.add(option):
                    # Until its inner choice is done, an option stands for itself, in case that leads back to it.
                    self._ends[option] = {option: self._claims(trial)}
                    if inner := depth and next(filter(_is_claimant, trial.choices), None):
                        self._ends[option] = self._ends_of(inner, depth - 1)
            ends |= self._ends[option]
        return ends

    def _claims(self, trial: Store) -> _Claims:
        lowers = list(on_lower_bounds(self._store, trial))
        claims = [claim for claim in (*lowers, *on_variables(self._store, trial)) if claim.resource in self._contested]
        capped = [on_cap(cap, claim) for claim in lowers for cap in self._caps.get(claim.resource, ())[: tuning.FEW]]
        self._judge.spend(4 * len(capped))
        return {claim.resource: claim._replace(resource=claim.value) for claim in claims + capped}

    def _vertex(self, visits: list[tuple[int, _Claims]]) -> _Vertex:
        self._judge.spend(1 + len(visits) // 4)
        resources = [resource for resource in visits[0][1] if all(resource in claims for _, claims in visits)]
        return {
            resource: tuple([(claimant, claims[resource]) for claimant, claims in visits]) for resource in resources
        }

    def _capacity(self, vertices: list[_Vertex]) -> int | None:
        """At most how many claimants the vertices hold. None if one of them may hold several."""
        cliques: list[list[_Vertex]] = []
        for vertex in vertices:
            if not self._exclude(vertex, vertex):
                return None
            self._judge.spend(len(cliques) // 8)
            clique = next((clique for clique in cliques if all(self._exclude(vertex, other) for other in clique)), None)
            if clique is None:
                cliques.append([vertex])
            else:
                clique.append(vertex)
        return len(cliques)

    def _exclude(self, one: _Vertex, other: _Vertex) -> bool:
        """Whether no claimant of one vertex can be there while another claimant is in the other."""
        return any(self._clash(demand, other[resource]) for resource, demand in one.items() if resource in other)

    def _clash(self, one: _Demand, other: _Demand) -> bool:
        if (one, other) not in self._clashes:
            pairs = itertools.product(one, other)
            self._clashes[one, other] = all(g == h or self._rivalry.are_rivals(a, b) for (g, a), (h, b) in pairs)
        return self._clashes[one, other]


def _is_claimant(choice: Choice) -> bool:
    return not (choice.goal.left.flags & UNKNOWN or choice.may_split or choice.universal)
