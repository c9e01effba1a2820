"""What the solver's search works on: goals, choices, and the variables of one query."""

from typing import Final, NamedTuple

from ..caches import memo_table
from ..relation.rules import narrowed
from ..terms import intern
from ..terms.binding import instantiate
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import (
    CHOICES,
    COUNTS,
    FLEXIBLE,
    OPENS,
    PINNED,
    RIGID,
    SPLITS,
    Term,
    Tuple,
    Union,
    Var,
    Where,
    rename_for_printing,
)
from ..terms.occurrences import Usage
from .judge import Judge
from .relaxation import Relaxation

# The site outside every tuple, and that of a variable which has been used at several.
ROOT: Final = 0
MANY: Final = -1
# Right variables are numbered apart, so that a right side opens alike whatever stands on the left.
_FLEXIBLE_SERIALS: Final = 1 << 29
# Makes a named tuple in half the time that its own constructor takes.
_new: Final = tuple.__new__
# Variables are interned, so queries that share a side open it alike.
_bodies: Final[dict[tuple[Term, ...], Term]] = memo_table()


class Place(NamedTuple):
    """As in the reference, with each path numbered: positive in a tuple, else a root."""

    level: int
    site: int = ROOT
    varargs: int = 0
    # Outside every parameter, bound and Vararg, each left member has an environment of its own.
    outermost: bool = False

    def shared(self) -> "Place":
        """The same place, with one environment for all left members."""
        return Place(self.level, self.site, self.varargs)


class Goal(NamedTuple):
    """`left <: right` at a place, or `left == right` if there is no place."""

    left: Term
    right: Term
    place: Place | None

    @staticmethod
    def outermost(left: Term, right: Term) -> "Goal":
        return Goal(left, right, Place(max(left.level, right.level), outermost=True))


def below(left: Term, right: Term, place: Place) -> Goal:
    """A goal that forgets its site where that cannot matter, so that repeats of it coincide."""
    if not right.flags & COUNTS and not left.flags & (OPENS | CHOICES if place.outermost else OPENS):
        place = _new(Place, (place.level, ROOT, 0, False))
    return _new(Goal, (left, right, place))


Option = tuple[Goal, ...]


class Choice(NamedTuple):
    """A goal that needs a search: it holds if all the goals of some option do.

    In a `universal` one the left has unions to split first, and each piece gets its own option.
    """

    goal: Goal
    options: tuple[Option, ...]
    universal: bool = False
    # One more option: split a left union, and prove every piece in the one environment.
    may_split: bool = False
    reason: int = 0


class Scopes:
    """Names the sites and variables of one query. A goal gets the same ones on every branch."""

    __slots__ = (
        "_flexible_serial",
        "_members_using",
        "_openings",
        "_parents",
        "_serial",
        "_sites",
        "_taken",
        "_unions",
        "homes",
        "judge",
        "last_conflict",
        "relaxation",
    )

    def __init__(self, judge: Judge, taken: frozenset[Var]) -> None:
        self.judge = judge
        self.relaxation = Relaxation(judge)
        self.last_conflict: Goal | None = None  # the choice that last ran out of options
        self.homes: dict[Var, Place] = {}  # where each flexible variable checks its bounds
        self._taken = {variable.serial for variable in taken}
        self._serial, self._flexible_serial = -1, _FLEXIBLE_SERIALS
        self._sites: dict[tuple[int, int], int] = {}
        self._unions: set[Term] = set()
        self._members_using: dict[Term, int] = {}
        self._parents: dict[int, int] = {}
        self._openings: dict[tuple[Goal, int], tuple[list[Var], Term]] = {}

    def site(self, parent: int, position: int) -> int:
        site = self._sites.setdefault((parent, position), len(self._sites) + 1)
        self._parents[site] = parent
        return site

    def is_within(self, site: int, outer: set[int]) -> bool:
        while site > ROOT and site not in outer:
            site = self._parents[site]
        return site > ROOT

    def variable(self, name: str, lower: Term, upper: Term, usage: Usage, role: int, level: int) -> Var:
        if role == FLEXIBLE:
            serial = self._flexible_serial = self._flexible_serial + 1
        else:
            serial = self._serial + 1
            while serial in self._taken:
                serial += 1
            self._serial = serial
        variable = intern.variable(name, lower, upper, usage, role, level, serial)
        rename_for_printing(variable, name)
        return variable

    def open(self, term: Term, role: int, goal: Goal) -> tuple[list[Var], Term]:
        """Opens the leading binders of `term`, which is a side of `goal`."""
        opening = self._openings.get((goal, role))
        if opening is None:
            place = goal.place
            assert place is not None
            variables: list[Var] = []
            while type(term) is Where:
                lower, upper = instantiate(term.lower, variables), instantiate(term.upper, variables)
                variables.append(self.variable(term.name, lower, upper, term.usage, role, place.level))
                if role == FLEXIBLE:
                    site = -self.site(place.site, -term.depth)
                    self.homes[variables[-1]] = Place(place.level, site, place.varargs)
                term = term.body
            key = term, *variables
            body = _bodies.get(key) or _bodies.setdefault(key, instantiate(term, variables))
            opening = self._openings[goal, role] = variables, body
            self.judge.spend(3 * len(variables) + len(body.parts))
        return opening

    def note_union(self, union: Term) -> None:
        if union not in self._unions:
            self._unions.add(union)
            for variable in [variable for member in union.parts for variable in member.variables]:
                self._members_using[variable] = self.demand_for(variable) + 1

    def demand_for(self, term: Term) -> int:
        """For a bare variable, how many members of the unions noted so far use it."""
        return self._members_using.get(term, 0)

    def any_length(self, goal: Goal) -> Term:
        """The length of the goal's left tuple, whose Vararg names none."""
        if (goal, PINNED) not in self._openings:
            assert goal.place is not None
            self._openings[goal, PINNED] = [], self.variable("N", BOTTOM, ANY, Usage.INVARIANT, RIGID, goal.place.level)
        return self._openings[goal, PINNED][1]

    def pieces(self, left: Term, site: int, level: int, position: int = -1, through_bounds: bool = True) -> list[Term]:
        """Splits one union of `left`: the first, or in a tuple the first of the element at `position`."""
        if type(left) is Union:
            return list(left.parts)
        if type(left) is Where:
            return [self.open(left, RIGID, Goal(left, ANY, Place(level, site)))[1]]
        if type(left) is Var:
            self.judge.spend(2 + len(left.variables) // 16)
            return [narrowed(left, piece) for piece in self.pieces(left.upper, site, level)]
        assert type(left) is Tuple
        elements = left.elements
        if position < 0:
            flag = CHOICES if through_bounds else SPLITS
            position = next(index for index, element in enumerate(elements) if element.flags & flag)
        self.judge.spend(2 + (len(elements) + len(left.variables)) // 8)
        return [
            intern.tuple_((*elements[:position], piece, *elements[position + 1 :]), left.tail, left.length)
            for piece in self.pieces(elements[position], self.site(site, position), level, -1, through_bounds)
        ]


def pinned(value: Term) -> Term:
    """What stands for a right variable once its value is known.

    It is still a variable, because `Type{T}` and `Tuple{T}` do not behave as they would with the
    value written in. It is the same one for equal values, so goals that mention it meet in the memo.
    """
    if type(value) is Var and not value.flags & CHOICES:
        return value
    return intern.variable("T", value, value, Usage.INVARIANT, PINNED, 0, 0)
