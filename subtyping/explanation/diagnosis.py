"""Finds where and why `left <: right` fails.

It walks down the two types with the solver's own store, always into the first part that cannot be
satisfied together with the parts before it, and so cannot disagree with the solver.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from ..relation import rules
from ..solver import Goal, Place, Scopes, Solver, Store, has_solution, join, unpinned
from ..syntax.printer import show_briefly
from ..terms import intern
from ..terms.binding import close_binders, outermost_first
from ..terms.build import make_union
from ..terms.builtins import KIND_HEADS, kind_of, upcast
from ..terms.intern import BOTTOM, TYPE_HEAD, may_be_diagonal
from ..terms.nodes import FLEXIBLE, RIGID, SPLITS, UNKNOWN, Data, Term, Tuple, Union, Var, Where
from ..terms.values import opaque_literal


class Failure(NamedTuple):
    path: tuple[str, ...]
    rule: str
    reason: str
    suggestion: str | None = None


def _text(term: Term) -> str:
    return show_briefly(rules.unnarrowed(unpinned(term)), 120)


class Diagnosis:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._scopes = Scopes(solver, frozenset())
        self._store = Store(self._scopes)
        self._path: list[str] = []

    def failing_member(self, left: Term, right: Term) -> Term:
        """`left` with its covariant unions split, as far as one member alone fails."""
        variables, body = self._scopes.open(left, RIGID, Goal.outermost(left, right))
        while body.flags & SPLITS and type(body) is not Where:
            pieces = self._scopes.pieces(body, 0, 0, through_bounds=False)
            if any(not piece.variables <= body.variables for piece in pieces):
                break
            body = next((piece for piece in pieces[:-1] if not self._solver.holds(piece, right)), pieces[-1])
        return close_binders(variables, body, keep_usage=True)

    def of(self, left: Term, right: Term) -> Failure:
        step: Goal | Failure = Goal.outermost(left, right)
        while isinstance(step, Goal):
            self._solver.spend()
            step = self._unequal(step) if step.place is None else self._not_below(step, step.place)
        return step

    def _failure(self, rule: str, reason: str, suggestion: str | None = None) -> Failure:
        return Failure(tuple(self._path), rule, reason, suggestion)

    def _fails(self, *goals: Goal) -> bool:
        trial = self._store.branch(self._store.choices)
        return not trial.add(goals) or not has_solution(trial)

    def _first_failing(self, goals: list[Goal], label: Callable[[int], str]) -> Goal:
        """Commits the goals before the first that fails, and steps into that one."""
        position = min(bisect_left(range(len(goals)), True, key=lambda n: self._fails(*goals[: n + 1])), len(goals) - 1)
        self._store.add(goals[:position])
        self._path.append(label(position))
        return goals[position]

    def _not_below(self, goal: Goal, place: Place) -> Goal | Failure:
        left, right = goal.left, goal.right
        if type(right) is Var and right.role == FLEXIBLE:
            return self._variable_refuses(left, right)
        if type(left) is Union:
            goals = [Goal(member, right, place) for member in left.parts]
            return self._first_failing(goals, lambda position: f"the member {_text(left.parts[position])}")
        if type(left) is Where:
            return Goal(self._scopes.open(left, RIGID, goal)[1], right, place)
        if type(right) is Where:
            return Goal(left, self._scopes.open(right, FLEXIBLE, goal)[1], place)
        if type(right) is Union and right is not BOTTOM:
            members = self._solver.candidates(left, right)
            if len(members) == 1 and members[0].head and left.head and self._fails(Goal(left, members[0], place)):
                return Goal(left, members[0], place)
            what = "is missing from" if type(left) is Tuple else "is a subtype of no member of"
            return self._failure("union", f"{_described(left)} {what} {_text(right)}")
        if type(left) is Var and type(right) is not Var and self._fails(Goal(left.upper, right, place)):
            self._path.append(f"the upper bound of {_name(left)}")
            return Goal(left.upper, right, place)
        if type(left) is Tuple and type(right) is Tuple:
            return self._tuple(goal, left, right, place)
        if type(left) is Data and type(right) is Data:
            if left.head is TYPE_HEAD and right.head in KIND_HEADS:
                kind = kind_of(left.parts[0])
                fact = f"is a {kind}, not a {right}" if kind else f"need not be a {right}"
                return self._failure("kind", f"{_text(left.parts[0])} {fact}")
            if left.head in KIND_HEADS and right.head is TYPE_HEAD:
                return self._failure("kind", f"{left} holds many types, and they do not all fit {_text(right)}")
            if right.head in left.head.ancestors:
                return self._parameters(upcast(left, right.head), right, covariant=True)
        if type(left) is Data and type(right) is Data and left.head in right.head.ancestors:
            return self._failure("nominal", f"{left.head.name} is a supertype of {right.head.name}, not a subtype")
        reason = f"{_described(left)} is not a subtype of {_described(right)}"
        if left.head and right.head and any(head.name == right.head.name for head in left.head.ancestors):
            if right.head not in left.head.ancestors:
                reason += f": {right.head.name} has been declared twice, and these are different types"
        elif type(left) is Data and type(right) is Data and left is not intern.ANY:
            return self._nominal(left, right, reason)
        return self._failure("nominal", reason)

    def _tuple(self, goal: Goal, left: Tuple, right: Tuple, place: Place) -> Goal | Failure:
        alignment = rules.align(left, right, lambda: self._scopes.any_length(goal))
        if alignment is None:
            return self._failure("length", f"the left tuple has {_length(left)}, and the right has {_length(right)}")
        level, site = place.level, self._scopes.site
        goals = [Goal(*pair, place._replace(site=site(place.site, n))) for n, pair in enumerate(alignment.fixed)]
        labels = [f"element {position + 1}" for position in range(len(goals))]
        inside = Place(level + 1, site(place.site, len(goals)), place.varargs | 2 << level)
        goals += [Goal(*pair, inside) for pair in alignment.repeated]
        labels += ["the Vararg's element"] * len(alignment.repeated)
        if alignment.lengths:
            goals.append(Goal(*alignment.lengths, None))
            labels.append("the length")
        return self._first_failing(goals, labels.__getitem__)

    def _parameters(self, left: Term, right: Data, covariant: bool) -> Goal | Failure:
        goals = [Goal(*pair, None) for pair in zip(left.parts, right.parts, strict=True)]
        step = self._first_failing(goals, lambda position: f"parameter {position + 1} of {right.head.name}")
        if not covariant or step.right.variables or not self._solver.holds(step.left, step.right):
            return step
        # Every parameter that differs is opened at once, or the suggestion would fail at the next.
        parts, wider = list(right.parts), []
        for position, (ours, theirs, _) in enumerate(goals):
            if not theirs.variables and not self._solver.equal(ours, theirs) and self._solver.holds(ours, theirs):
                wider.append(intern.new_variable("", BOTTOM, theirs))
                parts[position] = wider[-1]
        suggestion = self._checked(left, close_binders(wider, intern.data(right.head, tuple(parts))))
        fact = f"{_described(step.left)} is a subtype of {_text(step.right)}, but not equal to it"
        return self._failure("invariance", f"parameters are invariant: {fact}", suggestion)

    def _checked(self, left: Term, suggestion: Term) -> str | None:
        is_unfit = opaque_literal(suggestion) or self._fails(Goal.outermost(left, suggestion))
        return None if is_unfit else _text(suggestion)

    def _nominal(self, left: Data, right: Data, reason: str) -> Failure:
        """Shows what is above the left side, and the nearest type that holds both."""
        if right.head is TYPE_HEAD:
            fact = f"{_text(right)} holds a type, as a value, and {_text(left)} holds values; `isa` asks that of a type"
            return self._failure("nominal", f"{reason}: {fact}", self._checked(left, right.parts[0]))
        chain = " <: ".join(_text(upcast(left, head)) for head in left.head.ancestors if head is not TYPE_HEAD)
        hidden = outermost_first(right.variables)
        nearest = join(self._solver, close_binders(outermost_first(left.variables), left), close_binders(hidden, right))
        nearest = make_union([left, right]) if nearest is intern.ANY and not (hidden or left.variables) else nearest
        return self._failure("nominal", f"{reason}; its supertypes are {chain}", self._checked(left, nearest))

    def _unequal(self, goal: Goal) -> Goal | Failure:
        left, right = goal.left, goal.right
        if type(right) is Var and right.role == FLEXIBLE:
            return self._variable_differs(left, right)
        if type(left) is Data and type(right) is Data and left.head is right.head:
            return self._parameters(left, right, covariant=False)
        if type(left) is Tuple and type(right) is Tuple and right.flags & UNKNOWN:
            forward = Goal(left, right, Place(max(left.level, right.level) + 1))
            if left.tail is None and right.tail is None and len(left.parts) == len(right.parts):
                goals = [Goal(*pair, None) for pair in zip(left.parts, right.parts, strict=True)]
                return self._first_failing(goals, lambda position: f"element {position + 1}")
            if self._fails(forward):
                return forward
        if self._path[-1:] == ["the length"]:
            return self._failure("length", f"the lengths {_text(left)} and {_text(right)} need not be equal")
        unknown = sorted(_name(variable) for variable in right.variables if variable.role == FLEXIBLE)
        tail = f" for any {', '.join(unknown)} that fits" if unknown else ""
        return self._failure(
            "invariance", f"parameters are invariant: {_described(left)} is not {_described(right)}{tail}"
        )

    def _variable_differs(self, value: Term, variable: Var) -> Failure:
        name, known = _name(variable), self._store.settled.get(variable)
        if known is not None:
            first, second = _text(known), _text(value)
            note = ", which are two variables with one name" if first == second else ""
            return self._failure("conflict", f"{name} would be both {first} and {second}{note}")
        if value.level > variable.level:
            reason = f"{name} is chosen once, so it cannot follow {_text(value)}, which varies inside this parameter"
            return self._failure("scope", reason)
        inside = Place(variable.level + 1)
        if self._fails(Goal(value, variable.upper, inside)):
            return self._failure(
                "bound", f"{name} would be {_described(value)}, against its bound <: {_text(variable.upper)}"
            )
        if self._fails(Goal(variable.lower, value, inside)):
            return self._failure(
                "bound", f"{name} would be {_described(value)}, against its bound >: {_text(variable.lower)}"
            )
        for lower, _ in self._store.bounds_of(variable).lowers:
            if self._fails(Goal(lower, value, inside)):
                return self._failure("conflict", f"{name} would be {_text(value)}, and must also hold {_text(lower)}")
        return self._failure("conflict", f"{name} would be {_text(value)}, which its other uses do not allow")

    def _variable_refuses(self, term: Term, variable: Var) -> Failure:
        name, known = _name(variable), self._store.settled.get(variable)
        if known is not None:
            return self._failure(
                "conflict", f"{name} is {_text(known)}, and {_described(term)} is not a subtype of that"
            )
        if self._fails(Goal(term, variable.upper, Place(max(term.level, variable.level)))):
            return self._failure(
                "bound", f"{name} would hold {_described(term)}, against its bound <: {_text(variable.upper)}"
            )
        if not may_be_diagonal(variable.usage, variable.lower):
            return self._failure("conflict", f"{name} would hold {_text(term)}, which its other uses do not allow")
        lowers = [variable.lower, *[lower for lower, _ in self._store.bounds_of(variable).lowers], term]
        held = list(dict.fromkeys(_text(lower) for lower in lowers if lower is not BOTTOM))
        problem = f"hold both {' and '.join(held[-2:])}" if len(held) > 1 else f"hold {held[0]}, which is not concrete"
        rule = (
            f"by the diagonal rule {name} is one concrete type, as it is used more than once and never as a parameter"
        )
        return self._failure("diagonal", f"{rule}; here it would {problem}")


def _name(variable: Var) -> str:
    """The variable of `Vector{<:Real}` has none."""
    return variable.name or "the parameter"


def _described(term: Term) -> str:
    if type(term) is Var and term.role == RIGID:
        bounds = "" if term.upper is intern.ANY else f" below {_text(term.upper)}"
        return f"{term.name} (any type{bounds})" if term.name else f"any type{bounds}"
    return _text(term)


def _length(term: Tuple) -> str:
    count = len(term.elements)
    if term.tail is not None and not count:
        return "any number of elements"
    return f"{'' if term.tail is None else 'at least '}{count} element{'' if count == 1 else 's'}"
