"""Makes the right side's choices for one environment, and learns from each dead end.

When a choice runs out of options, the reasons for their failures name the guesses to blame. The
search goes straight back to the latest of those, and makes the troubled choice next.
"""

import math
from collections.abc import Iterator
from typing import Final

from ..terms.nodes import Term
from .agenda import Agenda, is_guess, least_crowded_first
from .counting import Counting
from .goals import Choice, Goal, Option
from .nogoods import Guesses, Outcome
from .propagation import is_plausible, propagate
from .samples import MANY_MEMBERS, count_members
from .splitting import samples, split
from .store import Store
from .symmetry import Symmetry

# A failure that blames more guesses than this teaches little. Made first, its choice may show the real cause.
_WIDE: Final = 2
# Counting takes a trial of every option, so it waits until this many failures have been wide.
_PATIENCE: Final = 4
# An option that opens this many choices is a problem in its own right. Only so many get searches of their own.
_LARGE: Final = 6
_MAX_CASES: Final = 4
_FEW_MEMBERS: Final = 6
_SPLIT: Final[Option] = ()


class GaveUp(Exception):
    pass


class _Level:
    """A choice being made, and the state to go back to for its next option."""

    __slots__ = ("blamed", "choice", "opened", "options", "store")

    def __init__(self, store: Store, choice: Choice, options: Iterator[Option]) -> None:
        self.store, self.choice, self.options = store, choice, options
        self.blamed = choice.reason
        self.opened: list[Choice] = []


class _StartOver(Exception):
    def __init__(self, origin: _Level) -> None:
        self.goal = origin.choice.goal
        self.is_large = len(origin.opened) >= _LARGE and not origin.choice.may_split


class Backjumping:
    __slots__ = (
        "_cases",
        "_counting",
        "_dead_ends",
        "_guesses",
        "_hoisted",
        "_in_order",
        "_last_taken",
        "_limit",
        "_partners",
        "_start",
        "_symmetry",
    )

    def __init__(self, start: Store, in_order: bool = False, dead_ends: float = math.inf) -> None:
        """With `in_order`, options are tried as they stand. Past so many `dead_ends`, `solve` raises `GaveUp`."""
        self._start, self._in_order, self._limit = start, in_order, dead_ends
        self._guesses = Guesses(start)
        self._counting: Counting | None = None
        self._symmetry: Symmetry | None = None
        self._last_taken: dict[Goal, Option] = {}
        # In two equal unions, a member is likely to be below the one that was last put below it.
        self._partners: dict[Term, Term] = {}
        self._hoisted: list[Goal] = []
        self._dead_ends = self._cases = 0

    def solve(self) -> Store | None:
        """The store with all its choices made. None of them may be universal."""
        start: Store | None = self._start
        while start is not None:
            try:
                outcome = self._descend(start, Agenda(start, self._hoisted))
                return None if isinstance(outcome, int) else outcome
            except _StartOver as over:
                if over.is_large and self._cases < _MAX_CASES:
                    if choice := next((choice for choice in start.choices if choice.goal == over.goal), None):
                        return self._by_cases(start, choice)
                self._hoisted.append(over.goal)
                while self._guesses.depth:
                    self._guesses.retract()
            if len(self._hoisted) == 1:
                start = _with_small_ones_split(start)
                start = start and propagate(start)
                self._symmetry = Symmetry(start) if start else None
            elif len(self._hoisted) == _PATIENCE:
                self._counting = Counting(start, self._guesses)
        return None

    def _by_cases(self, store: Store, choice: Choice) -> Store | None:
        """Counting and symmetry see only the choices that a search starts with, so each option gets a search."""
        rest = [other for other in store.choices if other is not choice]
        for option in choice.options:
            trial = store.branch(rest)
            if trial.add(option):
                search = Backjumping(trial, self._in_order, self._limit)
                search._cases = self._cases + len(choice.options)
                if solved := search.solve():
                    return solved
        return None

    def _descend(self, store: Store, agenda: Agenda) -> Outcome:
        guesses, outer = self._guesses, self._guesses.depth
        levels: list[_Level] = []
        while choice := agenda.take():
            store.scopes.judge.spend(2)
            levels.append(level := _Level(store, choice, self._distinct(self._options(store, choice))))
            if self._counting and (shortage := self._counting.shortage(store)) is not None:
                level.options, level.blamed = iter(()), shortage
            while (trial := self._next_trial(levels[-1])) is None:
                blamed = self._dead_end(levels[-1])
                if blamed.bit_count() > _WIDE and len(self._hoisted) < _PATIENCE and not outer:
                    origin = levels[-1]
                    while opener := guesses.latest_of(origin.choice.reason):
                        origin = levels[opener - 1]
                    raise _StartOver(origin)
                agenda.undo([], levels.pop().choice)
                while levels and guesses.depth > guesses.latest_of(blamed):
                    guesses.retract()
                    agenda.undo(levels[-1].opened, levels.pop().choice)
                if not levels:
                    return blamed
                guesses.retract()
                agenda.undo(levels[-1].opened, None)
                levels[-1].blamed |= guesses.ours(blamed)
            agenda.hoist(choice.goal)
            levels[-1].opened = agenda.follow(store := trial)
        while guesses.depth > outer:
            guesses.retract()
        store.choices = []
        return store

    def _dead_end(self, level: _Level) -> int:
        """Learns from a choice that has no option left, and returns the guesses to blame."""
        blamed = self._guesses.ours(level.blamed)
        level.store.scopes.judge.spend(2)
        self._guesses.learn(blamed)
        if blamed:
            self._count_dead_end()
        return blamed

    def _count_dead_end(self) -> None:
        self._dead_ends += 1
        if self._dead_ends > self._limit:
            raise GaveUp

    def _options(self, store: Store, choice: Choice) -> Iterator[Option]:
        seated = self._counting and self._counting.seat_of(choice.goal)
        if (last := seated or self._last_taken.get(choice.goal)) in choice.options:
            yield last
        if is_guess(choice):
            partner, taken = self._partners.get(choice.goal.left), self._partners
            options = sorted(
                choice.options, key=lambda option: (option[0].right is not partner, option[0].right in taken)
            )
        else:
            options = [*choice.options] if self._in_order else least_crowded_first(store, choice)
        yield from [option for option in options if option != last]
        if choice.may_split:
            yield _SPLIT

    def _distinct(self, options: Iterator[Option]) -> Iterator[Option]:
        """Leaves out the mirror images of those that have been tried."""
        tried: set[Goal | None] = set()
        for option in options:
            shape = self._symmetry.shape(option, self._guesses.mentioned) if self._symmetry and option else None
            if shape is None or shape not in tried:
                tried.add(shape)
                yield option

    def _next_trial(self, level: _Level) -> Store | None:
        """Takes the level's next option that does not fail at once."""
        store, choice = level.store, level.choice
        for option in level.options:
            if option is _SPLIT:
                if not is_plausible(store, choice.goal):
                    level.blamed = choice.reason
                    return None
                if (blamed := self._failing_samples(level)) is not None:
                    level.blamed = blamed
                    return None
                self._count_dead_end()
                option = tuple(split(store.scopes, choice))
            trial = self._guesses.attempt(store, option)
            if isinstance(trial, int):
                level.blamed |= trial
            elif not (self._dead_ends and trial.choices) or all(is_plausible(store, goal) for goal in option):
                self._guesses.take(option)
                self._last_taken[choice.goal] = option
                self._partners[option[0].right] = option[0].left
                return trial
        return None

    def _failing_samples(self, level: _Level) -> int | None:
        """Every member has to pass, so two are tried before the pieces multiply."""
        goals, trial = samples(level.choice.goal), level.store.branch()
        if level.choice.goal in goals or count_members(level.choice.goal.left) < MANY_MEMBERS:
            return None
        if not trial.add(goals, level.choice.reason):
            return trial.reason
        # A sample picks one member of a union out of the others.
        symmetry, self._symmetry = self._symmetry, None
        try:
            outcome = self._descend(trial, Agenda(trial))
        finally:
            self._symmetry = symmetry
        return outcome if isinstance(outcome, int) else None


def _with_small_ones_split(store: Store) -> Store | None:
    """To take a left side whole is only a short cut. Where it has failed, it hides the members from the count."""

    def is_small(choice: Choice) -> bool:
        return choice.may_split and count_members(choice.goal.left) <= _FEW_MEMBERS

    while small := list(filter(is_small, store.choices)):
        store = store.branch([choice for choice in store.choices if not is_small(choice)])
        if not store.add([piece for choice in small for piece in split(store.scopes, choice)]):
            return None
    return store
