"""`explain`: the answer to `left <: right`, with its reasons."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final, TypeVar

from ..errors import LimitReached
from ..queries import run_query
from ..relation.budget import Budget
from ..solver import Solver, least_values, uncovered_member
from ..syntax.aliases import Aliases, aliases_in, written_aliases
from ..syntax.printer import show_briefly
from ..syntax.universe import Universe, as_type, scope_of
from ..terms.nodes import SPLITS, Term
from .diagnosis import Diagnosis, Failure
from .examples import Examples, breadth

_Detail = TypeVar("_Detail")
_DETAIL_STEPS: Final = 10_000
_NO_SINGLE_PLACE: Final = Failure(
    (), "search", "no choice of union members and variable values fits every place at once"
)


@dataclass(frozen=True)
class Explanation:
    """Why `left <: right` holds or fails. `str()` is for people, and its wording may change."""

    holds: bool
    left: Term
    right: Term
    # If it holds: the least value of each outer variable of `right`, or None if it needs no single one.
    values: Mapping[str, Term | None] = field(default_factory=dict)
    # If it fails: the way in to the failing place, and the rule that fails there.
    path: tuple[str, ...] = ()
    rule: str | None = None
    reason: str | None = None
    suggestion: str | None = None  # what to write at that place, on the right
    counterexample: Term | None = None  # a concrete type below `left` and not below `right`
    _aliases: Aliases = field(default=(), repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.holds

    def details(self) -> list[str]:
        """The lines of `str()` after the verdict."""
        if self.holds:
            loose = (
                "depends on the member of the left side, or is left open"
                if self.left.flags & SPLITS
                else "is left open"
            )
            return [
                f"{name} {loose}" if v is None else f"{name} = {show_briefly(v)}" for name, v in self.values.items()
            ]
        path = self.path if len(self.path) <= 6 else (*self.path[:3], "…", *self.path[-2:])
        lines = [f"at {', '.join(path)}: {self.reason}" if path else f"{self.reason}"]
        if self.suggestion:
            what = "subtypes" if self.rule == "invariance" else "it"
            lines.append(f"to accept {what} there, write {self.suggestion}")
        if self.counterexample is not None and self.counterexample is not self.left:
            lines.append(f"counterexample: {show_briefly(self.counterexample, 2_000)}")
        return lines

    def __str__(self) -> str:
        left, right = (show_briefly(side, aliases=self._aliases) for side in (self.left, self.right))
        verdict = f"{left} is {'' if self.holds else 'not '}a subtype of {right}"
        return "\n  ".join(dict.fromkeys([verdict, *self.details()]))

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(str(self))}</pre>"


def explain(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> Explanation:
    """The answer to `left <: right`, with the variables' values or with the rule that fails."""

    def work(solver: Solver, left: Term, right: Term) -> Explanation:
        holds = solver.holds(left, right)
        allowance = _DETAIL_STEPS + solver.steps // 2 + 2 * breadth([left, right])
        if holds:
            return Explanation(True, left, right, _within(3 * allowance, lambda aside: _values(aside, left, right), {}))
        # To find the uncovered tuple is to answer again, so it may take what the answer may.
        member = _within(solver.limit, lambda aside: uncovered_member(aside, left, right), None)
        member = member or _within(allowance, lambda aside: Diagnosis(aside).failing_member(left, right), left)
        failure = _within(allowance, lambda aside: Diagnosis(aside).of(member, right), _NO_SINGLE_PLACE)
        return Explanation(False, left, right, {}, *failure, _counterexample(member, left, right, universe))

    sides = as_type(left, universe), as_type(right, universe)
    with aliases_in(" ".join(side for side in (left, right) if isinstance(side, str)), scope_of(universe).find):
        return replace(run_query(Solver, work, sides[0], "<:", sides[1], budget), _aliases=written_aliases.get())


def _within(steps: int, work: Callable[[Solver], _Detail], otherwise: _Detail) -> _Detail:
    """The answer is known, so a detail that would cost far more than it did is left out."""
    aside = Solver(steps)
    try:
        return aside.paying_for(lambda: work(aside))
    except LimitReached:
        return otherwise


def _values(solver: Solver, left: Term, right: Term) -> dict[str, Term | None]:
    values: dict[str, Term | None] = {}
    for variable, value, _ in least_values(solver, left, right):
        name = variable.name or "_"
        while name in values:
            name += "′"
        values[name] = value
    return values


def _counterexample(member: Term, left: Term, right: Term, universe: Universe | None) -> Term | None:
    starts = dict.fromkeys([member, left])
    for start in starts:
        examples = Examples([start, right], universe, share=len(starts))
        holds = examples.engine.holds
        found = examples.find(start, lambda term: not holds(term, right), lambda term: holds(term, left))  # noqa: B023
        if found is not None:
            return found
    return None
