"""The solver's state: bounds on the right side's variables, and the goals still open.

    Tuple{Int, Box{Real}} <: Tuple{Union{T, String}, Box{T}} where T

Taken in order, the union is a choice. But the parameter pins T to `Real`, and then `Int <: Union{Real, String}` is a
closed question for the memo. `Store.add` applies every rule that involves no choice. Rules only ever add bounds, and
adding one twice changes nothing, so goals can be taken in any order, and the cheap ones go first.

Every goal and bound carries its reason: a bit mask of the guesses that it rests on. So a contradiction names the
guesses that led to it, and the search need not retry the others.

Corpus: growth/right-choices-late-failure
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Final, Self

from .. import tuning
from ..relation import rules
from ..relation.screens import clashes, may_hide_variable
from ..terms import intern
from ..terms.binding import rename
from ..terms.builtins import KIND_HEADS, kind_of, upcast
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD, VALUE_HEAD, may_be_diagonal
from ..terms.nodes import (
    CHOICES,
    COUNTS,
    FLEXIBLE,
    NARROWED,
    OPENS,
    PINNED,
    RIGID,
    SPLITS,
    UNKNOWN,
    Data,
    Term,
    Tuple,
    Union,
    Var,
    Where,
)
from .goals import MANY, ROOT, Choice, Goal, Place, Scopes, below, pinned
from .scoping import narrow_scopes

# Steps are charged, and seen goals shared, this many at a time: one at a time would cost as much as the work.
_BATCH: Final = 64


class Bounds:
    """What is known of one right variable, beyond its declaration. Stores share it until one edits."""

    __slots__ = ("counted", "lowers", "owner", "reason", "sealed", "site", "uppers")

    def __init__(self, owner: object, model: Bounds | None = None) -> None:
        self.owner = owner
        # Each lower bound comes with the level for the variables that it binds. The values are reasons.
        self.lowers: dict[tuple[Term, int], int] = dict(model.lowers) if model else {}
        self.uppers: dict[Term, int] = dict(model.uppers) if model else {}
        self.sealed: frozenset[Term] = model.sealed if model else frozenset()  # see `rules.is_sealed`
        self.counted: dict[Term, None] = dict(model.counted) if model else {}
        self.site: int = model.site if model else ROOT  # of its one covariant use, or MANY
        self.reason: int = model.reason if model else 0  # for all that the diagonal rule looks at

    def terms(self) -> list[Term]:
        return [*[term for term, _ in self.lowers], *self.uppers]

    def key(self) -> object:
        return frozenset(self.lowers), frozenset(self.uppers), frozenset(self.counted), self.site, self.sealed


NO_BOUNDS: Final = Bounds(None)


class Store:
    __slots__ = (
        "_later",
        "_now",
        "_owner",
        "_pinned_by",
        "_renamed",
        "_seen",
        "_seen_before",
        "bits_used",
        "bounds",
        "choices",
        "equated",
        "optimistic",
        "reason",
        "scopes",
        "settled",
        "touched",
    )

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.bounds: dict[Var, Bounds] = {}
        self.settled: dict[Var, Term] = {}
        self.choices: list[Choice] = []
        self.touched: list[Var] = []  # the variables changed since this store was copied
        self.equated: list[Goal] = []  # the equations taken up since then that pin no variable
        # Assume the best of left unions: what fails then, fails for every member.
        self.optimistic = False
        # The goals already taken up. Copies share the older ones, so that a copy stays cheap.
        self._seen: set[Hashable] = set()
        self._seen_before: frozenset[Hashable] = frozenset()
        self._renamed: dict[Term, Term] = {}  # under the present `settled`
        self.reason = 0  # of the goal in hand, which after a failure is the one that failed
        self.bits_used = 0  # by the reasons in this store
        self._pinned_by: dict[Term, int] = {}
        self._now: list[tuple[Goal, int]] = []
        self._later: list[tuple[Goal, int]] = []
        self._owner = object()

    def branch(self, choices: Iterable[Choice] = ()) -> Self:
        """A copy that has `choices` as its open goals."""
        if len(self._seen) ** 2 > _BATCH**2 + len(self._seen_before):
            self.scopes.judge.spend(len(self._seen_before) // 128)
            self._seen, self._seen_before = set(), self._seen_before.union(self._seen)
        self.scopes.judge.spend(2 + (len(self.bounds) + len(self.settled) + len(self._seen)) // 128)
        copy = type(self)(self.scopes)
        copy.bounds, copy.settled, copy._seen = self.bounds.copy(), self.settled.copy(), self._seen.copy()
        copy.choices, copy._seen_before, copy._renamed = list(choices), self._seen_before, self._renamed
        copy._pinned_by, copy.bits_used = self._pinned_by, self.bits_used
        self._owner = object()
        return copy

    def add(self, goals: Iterable[Goal], reason: int = 0) -> bool:
        """False if the goals contradict the store, which is then of no further use."""
        now, later, judge = self._now, self._later, self.scopes.judge
        now += [(goal, reason) for goal in goals]
        now.reverse()
        steps = 0
        while now or later:
            steps += 2
            if steps > _BATCH:
                judge.spend(steps)
                steps = 0
            urgent = bool(now)
            goal, self.reason = now.pop() if urgent else later.pop()
            left, right, place = goal
            if self.settled:
                if self._pinned_by:
                    self._blame_pins(left, right, urgent)
                if not urgent:
                    left, right, place = self.resolved(goal)
                left, right = self.settled.get(left, left), self.settled.get(right, right)  # type: ignore[call-overload]
            if left is right:
                continue
            if not (self.equate(left, right, urgent) if place is None else self._below(left, right, place, urgent)):
                judge.spend(steps)
                return False
        judge.spend(steps)
        return True

    def _blame_pins(self, left: Term, right: Term, outermost_only: bool) -> None:
        """Adds the reasons for the values that are about to be written into a goal."""
        pinned_by = self._pinned_by
        if outermost_only:
            self.reason |= pinned_by.get(left, 0) | pinned_by.get(right, 0)
        else:
            for variable in pinned_by.keys() & (left.variables | right.variables):
                self.reason |= pinned_by[variable]

    def resolved(self, goal: Goal) -> Goal:
        """The goal with its settled variables replaced."""
        if self.settled.keys().isdisjoint(goal.left.variables) and self.settled.keys().isdisjoint(goal.right.variables):
            return goal
        left, right = self.current(goal.left), self.current(goal.right)
        return Goal(left, right, None) if goal.place is None else below(left, right, goal.place)

    def current(self, term: Term) -> Term:
        known = len(self._renamed)
        result = rename(term, self.settled, self._renamed)
        self.scopes.judge.spend(2 * (len(self._renamed) - known))
        return result

    def _is_new(self, goal: Hashable) -> bool:
        if goal in self._seen or goal in self._seen_before:
            return False
        self._seen.add(goal)
        return True

    def _push(self, goals: list[Goal]) -> bool:
        for goal in reversed(goals):
            self._now.append((goal, self.reason))
        return True

    def equate(self, left: Term, right: Term, urgent: bool) -> bool:
        if rules.is_minimum(right):
            return self._push([Goal(left, right, Place(left.level + 1))])
        if not (left.flags | right.flags) & UNKNOWN:
            return self.scopes.judge.equal(left, right)
        for variable, value in (right, left), (left, right):
            if _is_flexible(variable) and not value.flags & UNKNOWN and value.level <= variable.level:
                assert type(variable) is Var
                return self._pin(variable, value)
        goal = Goal(left, right, None)
        if type(left) is Data and type(right) is Data:
            return left.head is right.head and self._equal_parts(goal)
        if type(left) is Tuple and type(right) is Tuple and left.tail is None and right.tail is None:
            return len(left.parts) == len(right.parts) and self._equal_parts(goal)
        if urgent:
            self._later.append((goal, self.reason))
        elif self._is_new(frozenset([left, right])):
            self.equated.append(goal)
            place = Place(max(left.level, right.level) + 1)
            self._push([Goal(left, right, place), Goal(right, left, place)])
        return True

    def _equal_parts(self, goal: Goal) -> bool:
        if self._is_new(goal):
            self._push([Goal(*pair, None) for pair in zip(goal.left.parts, goal.right.parts, strict=True)])
        return True

    def _below(self, left: Term, right: Term, place: Place, urgent: bool) -> bool:
        if left is BOTTOM or right is ANY or (type(left) is Var and left.origin is right):
            return True
        if self.optimistic and left.flags & CHOICES and not (type(left) is Tuple and type(right) in (Tuple, Where)):
            return not clashes(left, right)
        if not (left.flags | right.flags) & UNKNOWN and not (self.optimistic and left.flags & CHOICES):
            return self.below_known(left, right)
        if type(right) is Var and right.role == FLEXIBLE:
            return self._below_variable(left, right, place)
        if type(left) is Var and left.role == FLEXIBLE:
            return self._add_upper(left, right, place)
        if type(left) is Data and type(right) is Data:
            return self.below_nominal(left, right, place)
        goal = below(left, right, place)
        if urgent and not (type(left) is Tuple and type(right) is Tuple):
            self._later.append((goal, self.reason))
            return True
        return not self._is_new(goal) or self.expand(goal)

    def below_known(self, left: Term, right: Term) -> bool:
        return self.scopes.judge.holds(left, right)

    def expand(self, goal: Goal) -> bool:
        """Applies the rule for the outermost shapes of a goal in which neither side is flexible."""
        left, right, place = goal
        assert place is not None
        if type(left) is Union:
            if place.outermost:
                return self.offer(Choice(goal, (), universal=True))
            present = frozenset(intern.members(right))
            return self._push([below(member, right, place) for member in left.parts if member not in present])
        if type(left) is Where:
            return self._push([below(self.scopes.open(left, RIGID, goal)[1], right, place)])
        if type(right) is Where and not rules.goes_by_its_bound(left, right):
            return self._below_where(goal, place)
        if type(left) is Var or type(right) is Var or type(right) is Union:
            return self.below_some(goal, self._ways(left, right, place))
        if type(left) is Tuple and type(right) is Tuple:
            return self.below_tuple(goal, left, right, place)
        lengths = rules.cancel_offsets(left, right)
        return lengths is not None and (lengths[1] is ANY or self._push([Goal(*lengths, None)]))

    def offer(self, choice: Choice) -> bool:
        self.choices.append(choice._replace(reason=self.reason) if self.reason else choice)
        return True

    def _below_where(self, goal: Goal, place: Place) -> bool:
        left, right, _ = goal
        # Each member of the left gets its own copy of the variables, if the members share a store.
        copies = left.flags & CHOICES and not place.outermost and not self.optimistic
        if (copies or len(intern.members(intern.core(right))) > tuning.SCREENED_WIDTH) and (
            narrow := narrow_scopes(right)
        ) is not right:
            return self._push([below(left, narrow, place)])
        opened = below(left, self.scopes.open(right, FLEXIBLE, goal)[1], place)
        return self.offer(Choice(goal, ((opened,),), may_split=True)) if copies else self._push([opened])

    def _ways(self, left: Term, right: Term, place: Place) -> list[Goal]:
        """The goals of which any one would do."""
        is_type = left.head is not VALUE_HEAD  # a union holds no value
        members = self.scopes.judge.candidates(left, right) if type(right) is Union and is_type else []
        # A member that holds with no variable bound is as good as any other can be.
        closed = [] if left.flags & UNKNOWN else [member for member in members if not member.flags & UNKNOWN]
        for member in [left] if left in members else closed:
            if self.scopes.judge.holds(left, member):
                return [Goal(left, left, place)]
        if type(left) is Var:
            members = [member for member in members if may_hide_variable(member)]
        if type(right) is Var:
            members.append(right.lower)
        ways = [below(left, member, place) for member in members if member is not BOTTOM]
        if type(left) is Var and (rest := right if _may_split(left) else _beyond_variables(right)) is not None:
            ways.append(below(left.upper, rest, Place(place.level) if left.role == PINNED else place))
        return ways

    def below_some(self, goal: Goal, ways: list[Goal]) -> bool:
        self.scopes.judge.spend(len(ways) // 2)
        if len(ways) < 2:
            return bool(ways) and self._push(ways)
        if len(ways) > 2 and goal.right.flags & UNKNOWN:
            self.scopes.note_union(goal.right)
        assert goal.place is not None
        splits = bool(goal.left.flags & CHOICES)
        universal = splits and goal.place.outermost
        # In one environment, a way that takes one piece of a variable takes it whole, or else goes by its bound.
        may_split = splits and not universal and type(goal.left) is not Var
        if may_split and len(ways) > tuning.FEW:
            # Here a way has to take the whole left side, and the split will find the others again.
            ways = [way for way in ways if not clashes(way.left, way.right)]
        return self.offer(Choice(goal, tuple([(way,) for way in ways]), universal, may_split))

    def below_tuple(self, goal: Goal, left: Tuple, right: Tuple, place: Place) -> bool:
        goals = self.tuple_goals(goal, left, right, place)
        return goals is not None and self._push(goals)

    def tuple_goals(self, goal: Goal, left: Tuple, right: Tuple, place: Place) -> list[Goal] | None:
        alignment = rules.align(left, right, lambda: self.scopes.any_length(goal))
        if alignment is None:
            return None
        level, site, varargs, outermost = place
        goals = [Goal(*alignment.lengths, None)] if alignment.lengths else []
        first_use: dict[rules.Pair, int] = {}
        for position, pair in enumerate(alignment.fixed):
            element, slot = pair
            # The same goal again only makes its variables diagonal, unless it has choices of its own.
            if pair in first_use and not element.flags & (CHOICES | OPENS) and _is_definite(slot):
                if slot.flags & COUNTS:
                    goals[first_use[pair]] = Goal(
                        *pair, Place(level, self.scopes.site(site, position), varargs | 2 << level)
                    )
                continue
            if slot is not ANY and element is not slot:
                first_use[pair] = len(goals)
                goals.append(below(*pair, Place(level, self.scopes.site(site, position), varargs, outermost)))
        for pair in alignment.repeated:
            goals.append(
                below(*pair, Place(level + 1, self.scopes.site(site, len(left.elements)), varargs | 2 << level))
            )
        return goals

    def below_nominal(self, left: Data, right: Data, place: Place) -> bool:
        if left.head is TYPE_HEAD and right.head is not TYPE_HEAD:
            return kind_of(left.parts[0]) is right
        if left.head in KIND_HEADS and right.head is TYPE_HEAD:
            return type(right.parts[0]) is Var and self._push([below(TYPE_HEAD.wrapper, right, place)])
        return right.head in left.head.ancestors and self._push([Goal(upcast(left, right.head), right, None)])

    def _below_variable(self, left: Term, variable: Var, place: Place) -> bool:
        if left.flags & SPLITS:
            if place.outermost:
                return self.offer(Choice(Goal(left, variable, place), (), universal=True))
            if type(left) is not Tuple and (left.flags & UNKNOWN or variable.flags & COUNTS):
                pieces = self.scopes.pieces(left, place.site, place.level)
                return self._push([below(piece, variable, place) for piece in pieces])
        if type(left) is Var and left.role == FLEXIBLE:
            self._add_upper(left, variable, place)
        return self._add_lower(variable, rules.as_lower_bound(variable, left, place.varargs), place)

    def bounds_of(self, variable: Var) -> Bounds:
        return self.bounds.get(variable, NO_BOUNDS)

    def edit(self, variable: Var) -> Bounds:
        bounds = self.bounds.get(variable)
        if bounds is None or bounds.owner is not self._owner:
            bounds = self.bounds[variable] = Bounds(self._owner, bounds)
            self.scopes.judge.spend((len(bounds.lowers) + len(bounds.uppers)) // 64)
        self.touched.append(variable)
        return bounds

    def _add_lower(self, variable: Var, term: Term, place: Place) -> bool:
        bounds = self.bounds.get(variable, NO_BOUNDS)
        lower = term, variable.level + (place.level > variable.level and _may_open(term))
        changed = lower not in bounds.lowers
        if changed:
            bounds = self.edit(variable)
            bounds.lowers[lower] = self.reason
            bounds.reason |= self.reason
            # Along a chain of variables, most of these bounds have reached `term` by another way.
            reached = self.bounds.get(term, NO_BOUNDS).uppers if type(term) is Var else ()
            uppers = [upper for upper in bounds.uppers if upper not in reached]
            self.scopes.judge.spend(len(uppers) // 2 + len(bounds.uppers) // 32)
            for upper in variable.upper, *uppers:
                self._check(variable, lower, upper, bounds.uppers.get(upper, 0))
        if not may_be_diagonal(variable.usage, variable.lower):
            return True
        if place.site > ROOT:
            once = bounds.site in (ROOT, place.site) and not rules.repeats_for(variable, place.varargs)
            site = place.site if once else MANY
            if site != bounds.site or term not in bounds.counted:
                bounds, changed = self.edit(variable), True
                bounds.site = site
                bounds.counted[term] = None
                bounds.reason |= self.reason
        self.reason |= bounds.reason
        return not changed or bounds.site != MANY or self.is_concrete(variable, bounds)

    def is_concrete(self, variable: Var, bounds: Bounds) -> bool:
        self.scopes.judge.spend(len(bounds.lowers))
        lowers = [variable.lower, *[term for term, _ in bounds.lowers]]
        return rules.fits_one_concrete_type(lowers, bounds.counted, self.scopes.judge.equal)

    def _add_upper(self, variable: Var, term: Term, place: Place) -> bool:
        bounds = self.bounds.get(variable, NO_BOUNDS)
        is_sealed = rules.is_sealed(variable, term, place.level)
        if term not in (bounds.sealed if is_sealed else bounds.uppers):
            bounds = self.edit(variable)
            bounds.uppers[term] = bounds.uppers.get(term, 0) | self.reason
            if is_sealed:
                bounds.sealed |= {term}
            reached = self.bounds.get(term, NO_BOUNDS).lowers if type(term) is Var else ()
            lowers = [lower for lower in bounds.lowers if lower not in reached or type(lower[0]) is not Var]
            self.scopes.judge.spend(len(lowers) // 2 + len(bounds.lowers) // 32)
            for lower in (variable.lower, variable.level + 1), *lowers:
                self._check(variable, lower, term, bounds.lowers.get(lower, 0))
        return True

    def _pin(self, variable: Var, value: Term) -> bool:
        bounds = self.bounds.get(variable, NO_BOUNDS)
        for upper in *bounds.uppers, variable.upper:
            self._check(variable, (value, variable.level + 1), upper, bounds.uppers.get(upper, 0))
        for lower in *bounds.lowers, (variable.lower, variable.level + 1):
            self._check(variable, lower, value, bounds.lowers.get(lower, 0))
        if self.reason:
            self._pinned_by = {**self._pinned_by, variable: self.reason}
        self.settle(variable, value)
        return True

    def stand_in(self, value: Term) -> Term:
        return pinned(value)

    def settle(self, variable: Var, value: Term) -> None:
        self.settled[variable] = self.stand_in(value)
        self._renamed = {}
        self.touched.append(variable)

    def _check(self, variable: Var, lower: tuple[Term, int], upper: Term, reason: int) -> None:
        """Every lower bound must be below every upper bound. `reason` is that of the older of the two."""
        term, level = lower
        if upper is not ANY and term is not BOTTOM and term is not upper:
            # In a chain of variables, one pair of bounds meets at every link.
            counts = upper.flags & COUNTS and type(upper) is not Var
            if not (counts or term.flags & OPENS) and not self._is_new((term, upper, level)):
                return
            if level > variable.level and upper in self.bounds_of(variable).sealed:
                level = upper.level + 1
            upper = rules.as_upper_bound(variable, upper, term)
            _, site, varargs, _ = self.scopes.homes[variable]
            goal = below(term, upper, Place(max(level, term.level, upper.level), site, varargs))
            self._now.append((goal, self.reason | reason))


def _is_flexible(term: Term) -> bool:
    return type(term) is Var and term.role == FLEXIBLE


def _may_open(term: Term) -> bool:
    """Whether a `where` may turn up in a covariant place of this left side."""
    if term.flags & OPENS or not term.flags & UNKNOWN or type(term) is Data or _is_flexible(term):
        return bool(term.flags & OPENS)
    return any(variable.role == RIGID and variable.upper.flags & UNKNOWN for variable in term.variables)


def _may_split(term: Term) -> bool:
    """Whether a left variable's upper bound is a union, is one member of a union, or may turn out to be one."""
    if term.flags & NARROWED:
        return True
    while type(term) is Var and term.role != FLEXIBLE:
        term = term.upper
    return bool(term.flags & (CHOICES | UNKNOWN))


def _beyond_variables(right: Term) -> Term | None:
    """`right` without the members that would take a left variable as readily as its upper bound. None if all would."""
    rest = [member for member in intern.members(right) if not _is_flexible(member) or member.flags & COUNTS]
    return right if len(rest) == len(intern.members(right)) else intern.union(rest) if rest else None


def _is_definite(slot: Term) -> bool:
    """Whether a right side offers no union or `where` on the way to its variables."""
    return type(slot) is Var or not slot.flags & (SPLITS | OPENS)
