"""The reference engine's proof, as a tree of named rules."""

from __future__ import annotations

import html
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Final

from .. import pickling
from ..errors import LimitReached
from ..queries import run_query
from ..relation import rules
from ..relation.budget import Budget
from ..relation.reference import COPIES_PER_STEP, Environment, Place, Proofs, Reference
from ..syntax.printer import show_briefly
from ..syntax.universe import Universe, as_type
from ..terms import intern
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import FLEXIBLE, UNKNOWN, Data, Term, Tuple, Union, Var, Where

# The premises so far travel in the environment, so that backtracking takes them back too.
# They are a linked list, the latest first, since every alternative that is still open keeps its own.
_PREMISES: Final[Any] = "premises"


@dataclass(frozen=True)
class Derivation:
    """`left <: right` by `rule`, from `premises`. By the rule `invariance`, the two are equal."""

    rule: str
    left: Term
    right: Term
    premises: tuple[Derivation, ...] = ()
    holds: bool = True

    def __bool__(self) -> bool:
        return self.holds

    def __reduce__(self) -> tuple[Any, ...]:
        """All its terms go as one, so that they still share their variables."""
        steps = [self]
        for step in steps:
            steps += step.premises
        terms = intern.tuple_(tuple([rules.unnarrowed(side) for step in steps for side in (step.left, step.right)]))
        return _restored, (
            *pickling.reduce_open(terms),
            [(step.rule, len(step.premises), step.holds) for step in steps],
        )

    def _claim(self) -> str:
        sign = "==" if self.rule == "invariance" else "<:"
        left, right = (show_briefly(rules.unnarrowed(side)) for side in (self.left, self.right))
        return f"{f'({left})' if ' where ' in left else left} {sign} {right}  [{self.rule}]"

    def _lines(self, depth: int) -> Iterator[str]:
        yield "  " * depth + self._claim()
        for premise in self.premises:
            yield from premise._lines(depth + 1)

    def __str__(self) -> str:
        return "\n".join(self._lines(0))

    def _repr_html_(self) -> str:
        claim = f"<code>{html.escape(self._claim())}</code>"
        inside = "".join(f'<div style="margin-left:1.5em">{premise._repr_html_()}</div>' for premise in self.premises)
        return f"<details open><summary>{claim}</summary>{inside}</details>" if inside else claim


def _rule(left: Term, right: Term) -> str:
    if rules.unnarrowed(left) is right or left is BOTTOM or right is ANY:
        return "bottom" if left is BOTTOM else "top" if right is ANY else "reflexivity"
    for side, name in (right, "lower-bound"), (left, "upper-bound"):
        if type(side) is Var and side.role == FLEXIBLE:
            return name
    for side, kind, name in (left, Where, "for-all"), (right, Where, "exists"), (right, Union, "union-right"):
        if type(side) is kind:
            return name
    return (
        "variable" if Var in (type(left), type(right)) else {Tuple: "tuple", Data: "nominal"}.get(type(left), "length")
    )


def _restored(load: Callable[..., Term], arguments: tuple[Any, ...], steps: list[tuple[str, int, bool]]) -> Derivation:
    """The steps are level by level, so from the last one up each takes its premises from those that wait."""
    terms, waiting = load(*arguments).parts, deque[Derivation]()
    for number, (rule, count, holds) in reversed(list(enumerate(steps))):
        premises = [waiting.popleft() for _ in range(count)]
        waiting.append(Derivation(rule, terms[2 * number], terms[2 * number + 1], tuple(premises[::-1]), holds))
    return waiting[0]


class _Recording(Reference):
    __slots__ = ()

    def proof(self, left: Term, right: Term) -> Derivation:
        place, premises = Place(max(left.level, right.level)), list[Derivation]()
        for member in [left] if left is right else self.members(left, place):
            found = next(self.below(member, right, place, {}), None)
            if found is None:
                failure = Derivation("no-proof", member, right, holds=False)
                return failure if member is left else Derivation("union-left", left, right, (failure,), holds=False)
            premises += _premises(found)
        return (
            premises[0]
            if [each.left for each in premises] == [left]
            else Derivation("union-left", left, right, (*premises,))
        )

    def _noted(
        self, rule: str, left: Term, right: Term, environment: Environment, goal: Callable[[Any], Proofs]
    ) -> Proofs:
        for after in goal({**environment, _PREMISES: None}):
            self.spend(len(after) // COPIES_PER_STEP)
            yield _with(after, Derivation(rule, left, right, _premises(after)), environment)

    def below(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        return self._noted(_rule(left, right), left, right, environment, partial(super().below, left, right, place))

    def same(self, left: Term, right: Term, environment: Environment) -> Proofs:
        return self._noted("invariance", left, right, environment, partial(super().same, left, right))

    def every_member(self, left: Term, right: Term, place: Place, environment: Environment) -> Proofs:
        if left is right or right is ANY or (left.flags | right.flags) & UNKNOWN:
            yield from [environment] if right is ANY else super().every_member(left, right, place, environment)
        elif found := self.proof(left, right):
            yield _with(environment, found, environment)


def _premises(environment: Any) -> tuple[Derivation, ...]:
    found, link = [], environment.get(_PREMISES)
    while link:
        premise, link = link
        found.append(premise)
    return tuple(reversed(found))


def _with(environment: Environment, premise: Derivation, earlier: Environment) -> Environment:
    """`environment`, with this premise after those of `earlier`."""
    link: Any = premise, earlier.get(_PREMISES)
    return {**environment, _PREMISES: link}


def derivation(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> Derivation:
    """The proof of `left <: right`. If there is none the result is false, and names a member that has no proof."""

    def work(engine: _Recording, left: Term, right: Term) -> Derivation:
        try:
            return engine.proof(left, right)
        except RecursionError:
            raise LimitReached("Python's recursion limit, which the reference engine does not raise") from None

    return run_query(_Recording, work, as_type(left, universe), "<:", as_type(right, universe), budget)
