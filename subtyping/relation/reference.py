"""The reference engine: the rules of subtyping, one case each, with plain backtracking.

It is the specification, and the oracle for the solver. It tries every combination of the left unions that a
variable or a choice ties together, and remembers nothing. So it is exponential on purpose, much where Julia is.

`left <: right` holds if for every union-free member of `left` there is a proof. A proof picks a
member of each right union that it meets, and gathers bounds on the right side's variables; every
lower bound of a variable must be below every upper bound. Each rule is a generator of the
environments in which its goal holds.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Final, NamedTuple

from ..terms import intern
from ..terms.binding import open_binders
from ..terms.builtins import KIND_HEADS, kind_of, upcast
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD, VALUE_HEAD, may_be_diagonal
from ..terms.nodes import CHOICES, FLEXIBLE, RIGID, UNKNOWN, Data, Term, Tuple, Union, Var, Where
from ..terms.occurrences import Usage
from . import rules
from .budget import Meter

# Each alternative keeps its own copy of what it changes. To copy this many items counts as a step, which bounds memory.
COPIES_PER_STEP: Final = 4


class Place(NamedTuple):
    """Where in the two types a goal stands."""

    # Each parameter and each Vararg is a deeper scope, and a variable has the level of its scope.
    level: int
    # Tuple positions from the nearest root; the diagonal rule counts distinct paths.
    path: tuple[object, ...] = ("root",)
    # The levels of the left Varargs around the goal, as bits. For variables outside one, the goal stands for many.
    varargs: int = 0


class Bounds(NamedTuple):
    """What a proof has gathered on one right variable."""

    home: Place
    lowers: tuple[tuple[Term, int], ...]  # each with the level for the variables that it binds
    uppers: tuple[Term, ...]
    paths: frozenset[tuple[object, ...]] = frozenset()  # of its covariant uses, until there are two
    counted: tuple[Term, ...] = ()
    sealed: tuple[Term, ...] = ()  # among the upper bounds


Environment = Mapping[Var, Bounds]
Proofs = Iterator[Environment]
Goal = Callable[[Environment], Proofs]


def all_of(goals: Iterable[Goal], environment: Environment) -> Proofs:
    """Threads one environment through the goals, backing up on failure."""
    upcoming = iter(goals)
    started: list[Goal] = []
    attempts: list[Proofs] = [iter([environment])]
    while attempts:
        proof = next(attempts[-1], None)
        if proof is None:
            attempts.pop()
            continue
        if len(attempts) > len(started):
            started.extend(itertools.islice(upcoming, 1))
        if len(attempts) > len(started):
            yield proof
        else:
            attempts.append(started[len(attempts) - 1](proof))


class Reference(Meter):
    __slots__ = ()

    def holds(self, left: Term, right: Term) -> bool:
        """With no right variable in scope, each member of the left has a proof of its own."""
        if left is right or right is ANY:
            return True
        place = Place(max(left.level, right.level))
        proofs = (next(self.below(member, right, place, {}), None) for member in self.members(left, place, right))
        return all(proof is not None for proof in proofs)

    def equal(self, left: Term, right: Term) -> bool:
        return self.holds(left, right) and self.holds(right, left)

    def members(self, term: Term, place: Place, right: Term | None = None) -> Iterator[Term]:
        """Splits the unions in covariant position, those in a variable's upper bound included.

        An element that `right` meets with no variable on either side is a question of its own, and stays whole.
        """
        self.spend()
        if not term.flags & CHOICES:
            yield term
        elif type(term) is Union:
            for member in term.parts:
                yield from self.members(member, place, right)
        elif type(term) is Where:
            yield from self.members(self.open(term, RIGID, place)[1], place, right)
        elif type(term) is Var:
            for member in self.members(term.upper, place):
                yield rules.narrowed(term, member)
        elif type(term) is Tuple:
            for elements in self.combinations(term.elements, place, right):
                yield intern.tuple_(elements, term.tail, term.length)

    def combinations(self, elements: tuple[Term, ...], place: Place, right: Term | None) -> Iterator[tuple[Term, ...]]:
        """One member of each element, in every way. `itertools.product` would list all members of each first."""

        def members_at(position: int) -> Iterator[Term]:
            element, other = elements[position], _element_at(right, position)
            is_apart = other is not None and not (element.variables or other.variables or other.loose)
            return iter([element]) if is_apart else self.members(element, place, other)

        chosen: list[Term] = []
        remaining = [members_at(0)]
        while remaining:
            member = next(remaining[-1], None)
            del chosen[len(remaining) - 1 :]
            if member is None:
                remaining.pop()
            elif len(remaining) == len(elements):
                self.spend(len(elements) // COPIES_PER_STEP)
                yield (*chosen, member)
            else:
                chosen.append(member)
                remaining.append(members_at(len(remaining)))

    def every_member(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        """Inside a parameter, a bound or a Vararg, one environment must serve all members."""
        if left is right:
            yield environment
        elif _is_flexible(right) and _is_invariant(right) and not _has_unknown(left):
            yield from self.below(left, right, place, environment)  # its value is above each member if above the whole
        elif _has_unknown(left, right):
            goals = (partial(self.below, member, right, place) for member in self.members(left, place, right))
            yield from all_of(goals, environment)
        elif self.holds(left, right):
            yield environment

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        """Parameters are invariant: each must be below the other."""
        place = Place(max(left.level, right.level) + 1)
        goals = [partial(self.every_member, left, right, place)]
        if not rules.is_minimum(right):
            goals.append(partial(self.every_member, right, left, place))
        return all_of(goals, environment)

    def below(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        """The rules, for a left side with no union left to split."""
        self.spend()
        if rules.unnarrowed(left) is right or left is BOTTOM or right is ANY:
            yield environment
        elif _is_flexible(left) or _is_flexible(right):
            goals: list[Goal] = []
            if type(right) is Var and right.role == FLEXIBLE:
                goals.append(partial(self.add_lower, right, left, place))
            if type(left) is Var and left.role == FLEXIBLE:
                goals.append(partial(self.add_upper, left, right, place))
            yield from all_of(goals, environment)
        elif type(left) is Where:
            yield from self.below(self.open(left, RIGID, place)[1], right, place, environment)
        elif type(right) is Where and not rules.goes_by_its_bound(left, right):
            yield from self.below_where(left, right, place, environment)
        elif type(left) is Var or type(right) is Var or type(right) is Union:
            if type(right) is Union and left.head is not VALUE_HEAD:  # a union holds types, and no value
                for member in right.parts:
                    yield from self.below(left, member, place, environment)
            if type(right) is Var:
                yield from self.below(left, right.lower, place, environment)
            if type(left) is Var:
                yield from self.every_member(left.upper, right, place, environment)
        elif type(left) is Tuple and type(right) is Tuple:
            yield from self.below_tuple(left, right, place, environment)
        elif type(left) is Data and type(right) is Data:
            yield from self.below_nominal(left, right, place, environment)
        elif lengths := rules.cancel_offsets(left, right):
            yield from self.same(*lengths, environment) if lengths[1] is not ANY else [environment]

    def below_where(self, left: Term, right: Where, place: Place, environment: Environment) -> Proofs:
        variables, body = self.open(right, FLEXIBLE, place)
        self.spend(len(environment) // COPIES_PER_STEP)
        inner = dict(environment)
        for position, variable in enumerate(variables):
            home = place._replace(path=((place.path, right.depth - position),))
            inner[variable] = Bounds(home, ((variable.lower, place.level + 1),), (variable.upper,))
        return self.below(left, body, place, inner)

    def below_tuple(self, left: Tuple, right: Tuple, place: Place, environment: Environment) -> Proofs:
        """Tuples are covariant, and their lengths are invariant."""
        alignment = rules.align(left, right, lambda: self.variable("N", BOTTOM, ANY, Usage.INVARIANT, RIGID, place))
        if alignment is None:
            return
        self.spend(len(alignment.fixed) // COPIES_PER_STEP)
        goals: list[Goal] = [
            partial(
                self.every_member if pair[0].flags & CHOICES else self.below,
                *pair,
                place._replace(path=(*place.path, position)),
            )
            # An element with no variable to choose goes first, since no other choice can save it.
            for position, pair in sorted(enumerate(alignment.fixed), key=lambda item: _has_unknown(*item[1]))
        ]
        inside = Place(place.level + 1, (*place.path, "tail"), place.varargs | 2 << place.level)
        goals += [partial(self.every_member, *pair, inside) for pair in alignment.repeated]
        if alignment.lengths:
            goals.append(partial(self.same, *alignment.lengths))
        yield from all_of(goals, environment)

    def below_nominal(self, left: Data, right: Data, place: Place, environment: Environment) -> Proofs:
        if left.head is TYPE_HEAD and right.head is not TYPE_HEAD:
            if kind_of(left.parts[0]) is right:
                yield environment
        elif left.head in KIND_HEADS and right.head is TYPE_HEAD:
            if type(right.parts[0]) is Var:
                yield from self.below(TYPE_HEAD.wrapper, right, place, environment)
        elif right.head in left.head.ancestors:
            pairs = zip(upcast(left, right.head).parts, right.parts, strict=True)
            yield from all_of([partial(self.same, *pair) for pair in pairs], environment)

    def add_lower(self, variable: Var, term: Term, place: Place, environment: Environment) -> Proofs:
        bounds = environment[variable]
        self.spend((len(environment) + len(bounds.lowers) + len(bounds.counted)) // COPIES_PER_STEP)
        term = rules.as_lower_bound(variable, term, place.varargs)
        lower = term, min(place.level, variable.level + 1)
        # The declared bound comes first, and has not been held to the upper ones.
        is_new = lower not in bounds.lowers[1:]
        uppers = bounds.uppers if is_new else ()
        bounds = bounds._replace(lowers=bounds.lowers + ((lower,) if is_new else ()))
        if len(place.path) > 1:
            again = [(*place.path, "again")] if rules.repeats_for(variable, place.varargs) else []
            paths = bounds.paths if len(bounds.paths) > 1 else bounds.paths | {place.path, *again}
            bounds = bounds._replace(paths=paths, counted=bounds.counted + (() if term in bounds.counted else (term,)))
        if len(bounds.paths) > 1 and may_be_diagonal(variable.usage, variable.lower):
            if not self.fits_diagonal(bounds):
                return
        goals = [partial(self.consistent, variable, lower, upper) for upper in uppers]
        yield from all_of(goals, {**environment, variable: bounds})

    def fits_diagonal(self, bounds: Bounds) -> bool:
        return rules.fits_one_concrete_type([term for term, _ in bounds.lowers], bounds.counted, self.equal)

    def add_upper(self, variable: Var, term: Term, place: Place, environment: Environment) -> Proofs:
        bounds = environment[variable]
        self.spend((len(environment) + len(bounds.uppers)) // COPIES_PER_STEP)
        is_sealed = rules.is_sealed(variable, term, place.level)
        if term in (bounds.sealed if is_sealed else bounds.uppers[1:]):
            return iter([environment])
        bounds = bounds._replace(
            uppers=(*bounds.uppers, term), sealed=(*bounds.sealed, term) if is_sealed else bounds.sealed
        )
        goals = [partial(self.consistent, variable, lower, term) for lower in bounds.lowers]
        return all_of(goals, {**environment, variable: bounds})

    def consistent(self, variable: Var, lower: tuple[Term, int], upper: Term, environment: Environment) -> Proofs:
        term, level = lower
        bounds = environment[variable]
        if level > variable.level and upper in bounds.sealed:
            level = upper.level + 1
        upper = rules.as_upper_bound(variable, upper, term)
        place = bounds.home._replace(level=max(level, term.level, upper.level))
        return self.every_member(term, upper, place, environment)

    def open(self, term: Where, role: int, place: Place) -> tuple[list[Var], Term]:
        return open_binders(
            term, lambda binder, lower, upper: self.variable(binder.name, lower, upper, binder.usage, role, place)
        )

    def variable(self, name: str, lower: Term, upper: Term, usage: Usage, role: int, place: Place) -> Var:
        """A variable that no other part of this query has: the step count never repeats."""
        self.spend()
        return intern.variable(name, lower, upper, usage, role, place.level, self.steps)


def _element_at(term: Term | None, position: int) -> Term | None:
    """Of a tuple type, under any `where`s."""
    while type(term) is Where:
        term = term.body
    if type(term) is not Tuple:
        return None
    return term.elements[position] if position < len(term.elements) else term.tail


def _has_unknown(*terms: Term) -> bool:
    return any(term.flags & UNKNOWN for term in terms)


def _is_invariant(term: Term) -> bool:
    return type(term) is Var and term.usage == Usage.INVARIANT


def _is_flexible(term: Term) -> bool:
    return type(term) is Var and term.role == FLEXIBLE
