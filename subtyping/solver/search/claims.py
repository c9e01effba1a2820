"""What an option asks of the variables, and when two options cannot both have what they ask.

    Tag{1} <: Tag{S}    and    Tag{2} <: Tag{S}

Each claims S for its own value, so the two are rivals: an edge in the conflict graph on which `counting` and
`cliques` work. Two claims are called rivals only if no value of the variable grants both. To miss a rivalry only
weakens the count.

Corpus: found/solver-more-members-than-variables
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...relation import rules
from ...terms import intern
from ...terms.binding import outermost_first, rename
from ...terms.intern import ANY, BOTTOM, may_be_diagonal
from ...terms.nodes import CHOICES, FLEXIBLE, UNKNOWN, Term, Var
from ...terms.occurrences import Usage
from ..goals import MANY, ROOT, Choice, Goal, Scopes
from ..store import NO_BOUNDS, Store


class Claim(NamedTuple):
    """An option puts `value` below `resource`. The other fields say what makes that shut other values out."""

    resource: Term
    value: Term
    exact: bool = False  # the two are equal
    site: int = ROOT  # of the use of a variable that may be diagonal
    cap: Term | None = None  # a union, one member of which has to hold the resource


class Rivalry:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._holders: dict[tuple[Term, Term], frozenset[Term]] = {}

    def are_rivals(self, one: Claim, other: Claim) -> bool:
        """Whether one resource cannot grant both."""
        judge, values = self._scopes.judge, [one.value, other.value]
        judge.spend()
        if one.cap and one.cap is other.cap:
            return self._holding(one.value, one.cap).isdisjoint(self._holding(other.value, one.cap))
        if (one.value.flags | other.value.flags) & UNKNOWN:
            return False
        if one.exact or other.exact:
            return any(top.exact and not judge.holds(low.value, top.value) for low, top in [(one, other), (other, one)])
        twice = ROOT not in (one.site, other.site) and (one.site != other.site or one.site == MANY)
        return twice and not rules.fits_one_concrete_type(values, values, judge.equal)

    def _holding(self, value: Term, cap: Term) -> frozenset[Term]:
        """The members of `cap` that may hold `value`."""
        if (value, cap) not in self._holders:
            judge = self._scopes.judge
            fits = self._scopes.relaxation.allows if value.flags & UNKNOWN else judge.holds
            self._holders[value, cap] = frozenset([top for top in judge.candidates(value, cap) if fits(value, top)])
        return self._holders[value, cap]


def is_cap(choice: Choice) -> bool:
    """Whether the choice puts its whole left side below one member of a known union."""
    left, right, _ = choice.goal
    return type(left) is not Var and not (left.flags & CHOICES or right.flags & UNKNOWN)


def on_variables(before: Store, after: Store) -> Iterator[Claim]:
    for variable in dict.fromkeys(after.touched):
        if variable in after.settled:
            yield Claim(variable, after.settled[variable], exact=True)
        elif may_be_diagonal(variable.usage, variable.lower):
            bounds, known = after.bounds[variable], before.bounds.get(variable, NO_BOUNDS).counted
            values = [term for term in bounds.counted if term not in known and not term.flags & UNKNOWN]
            yield from [Claim(variable, value, site=bounds.site) for value in values]


def on_lower_bounds(before: Store, after: Store) -> Iterator[Claim]:
    for variable in dict.fromkeys(after.touched):
        known = before.bounds.get(variable, NO_BOUNDS).lowers
        lowers = [lower[0] for lower in after.bounds.get(variable, NO_BOUNDS).lowers if lower not in known]
        yield from [Claim(variable, value) for value in lowers if not value.flags & UNKNOWN]


def on_parameters(after: Store) -> Iterator[Claim]:
    """The parameters that have to equal known ones."""
    for left, right, _ in after.equated:
        value, resource = (right, left) if left.flags & UNKNOWN else (left, right)
        if not value.flags & UNKNOWN:
            yield Claim(resource, value, exact=True)


def on_cap(cap: Goal, claim: Claim) -> Claim:
    """What a claim on a variable asks of a capped term that has the variable in it."""
    floors: dict[Var, Term] = {}
    for variable in outermost_first([variable for variable in cap.left.variables if variable.flags & UNKNOWN]):
        lower = claim.value if variable is claim.resource else BOTTOM
        upper: Term = ANY
        if variable.role != FLEXIBLE:
            lower, upper = rename(variable.lower, floors), rename(variable.upper, floors)
        # Variables that differ only in name are made one, so that like caps share their answers.
        floors[variable] = intern.variable("", lower, upper, Usage.INVARIANT, variable.role, 0, -1)
    return Claim(cap.left, rename(cap.left, floors), cap=cap.right)
