"""Makes the right side's choices for one environment, by conflict-directed backjumping.

    Tuple{Box{A}, Box{A}, Box{B}} <: Tuple{Union{Box{S}, Box{T}}, Union{Box{U}, U}, Union{Box{S}, Jar{S}}} where ...

The third element fails because of the first guess, and to retry the second would change nothing. When a choice runs
out of options, the reasons for their failures name the guesses to blame. Every branch that keeps all of those fails
alike, so the search goes straight back to the latest of them, and makes the troubled choice next.

Corpus: found/solver-cover-of-two-chains
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Final

from ... import tuning
from ..goals import Choice, Goal, Option
from ..samples import count_members
from ..store import Store
from .agenda import Agenda
from .cliques import CliqueCover
from .counting import Counting
from .nogoods import Guesses, Outcome
from .preferences import Preferences
from .propagation import is_plausible, propagate
from .splitting import burdened_sample, samples, split

_SPLIT: Final[Option] = ()


class GaveUp(Exception):
    pass


class _Hopeless(Exception):
    """No guess is to blame: the search's first store has no solution."""


class _Level:
    """A choice being made, and the state to go back to for its next option."""

    __slots__ = ("blamed", "choice", "opened", "options", "store")

    def __init__(self, store: Store, choice: Choice, options: Iterator[Option]) -> None:
        self.store, self.choice, self.options = store, choice, options
        self.blamed = choice.reason
        self.opened: list[Choice] = []


class _StartOver(Exception):
    def __init__(self, troubled: _Level | None = None) -> None:
        self.troubled = troubled


class Backjumping:
    def __init__(self, start: Store, in_order: bool = False, dead_ends: float = math.inf) -> None:
        """With `in_order`, options are first tried as they stand. Past so many `dead_ends`, `solve` raises `GaveUp`."""
        self._start, self._limit = start, dead_ends
        self._guesses = Guesses(start)
        self._preferences = Preferences(in_order)
        self._counting: Counting | None = None
        self._cliques: tuple[int, CliqueCover] | None = None  # with the dead end after which it is asked
        self._hoisted: list[Goal] = []
        self._failures: Counter[Goal] = Counter()
        self._is_sampling = False
        self._dead_ends = self._long_jumps = self._splits_since_failure = 0
        self._vary_at = tuning.RESTART + 2 * len(start.choices)

    def solve(self) -> Store | None:
        """The store with all its choices made. None of them may be universal."""
        start: Store | None = self._start
        worst: list[Goal] = []
        while start is not None:
            try:
                # The hoisted choices stay in front, where the search has learnt most about them.
                outcome = self._descend(start, Agenda(start, worst + self._hoisted))
                return None if isinstance(outcome, int) else outcome
            except _StartOver as over:
                troubled = over.troubled
            except _Hopeless:
                return None
            while self._guesses.depth:
                self._guesses.retract()
            if troubled is None:
                self._preferences.vary()
                # A choice that keeps failing may do so whatever was guessed before it.
                worst = [max([choice.goal for choice in start.choices], key=self._failures.__getitem__)]
            else:
                self._hoisted.append(troubled.choice.goal)
                start = self._better_equipped(start)
        return None

    def _better_equipped(self, start: Store) -> Store | None:
        """Each tool costs more than most searches do, so it is taken up only after so many wide failures."""
        if len(self._hoisted) == 1:
            return propagate(start)
        if len(self._hoisted) == tuning.PATIENCE:
            self._counting = Counting(start, self._guesses)
            self._cliques = self._dead_ends + tuning.FEW_DEAD_ENDS, CliqueCover(start)
        return start

    def _descend(self, store: Store, agenda: Agenda) -> Outcome:
        guesses, outer = self._guesses, self._guesses.depth
        levels: list[_Level] = []
        while choice := agenda.take():
            # Each level keeps its store, and this charge is what bounds that memory.
            store.scopes.judge.spend(2 + (len(store.bounds) + len(store.settled)) // 16)
            levels.append(level := _Level(store, choice, self._options(store, choice)))
            if self._counting and (shortage := self._counting.shortage(store)) is not None:
                level.options, level.blamed = iter(()), shortage
            while (trial := self._next_trial(levels[-1])) is None:
                blamed = self._dead_end(levels[-1])
                if self._is_costly(blamed) and len(self._hoisted) < tuning.PATIENCE and not outer:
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

    def _is_costly(self, blamed: int) -> bool:
        """Whether a failure teaches little, or is one of several that each undo many sound guesses."""
        undone = self._guesses.depth - self._guesses.latest_of(blamed)
        repeated = bool(blamed) and not self._hoisted and self._dead_ends > 1 and undone > tuning.LONG_JUMP
        return repeated or blamed.bit_count() > tuning.WIDE_FAILURE

    def _dead_end(self, level: _Level) -> int:
        """Learns from a choice that has no option left, and returns the guesses to blame."""
        blamed = self._guesses.ours(level.blamed)
        level.store.scopes.judge.spend(2)
        self._guesses.learn(blamed)
        self._failures[level.choice.goal] += 1
        if blamed:
            self._long_jumps += (self._guesses.depth - self._guesses.latest_of(blamed)) // tuning.LONG_JUMP
            self._count_dead_end()
        return blamed

    def _count_dead_end(self) -> None:
        self._dead_ends += 1
        if self._dead_ends > self._limit:
            raise GaveUp
        if self._cliques and self._dead_ends > self._cliques[0]:
            cliques, self._cliques = self._cliques[1], None
            if cliques.is_too_small():
                raise _Hopeless
        if self._dead_ends + self._long_jumps > self._vary_at:
            self._vary_at *= 2
            raise _StartOver

    def _options(self, store: Store, choice: Choice) -> Iterator[Option]:
        resource = self._counting.option_of(choice.goal) if self._counting else None
        yield from self._preferences.ranked(store, choice, resource)
        if choice.may_split:
            yield _SPLIT

    def _next_trial(self, level: _Level) -> Store | None:
        """Takes the level's next option that does not fail at once."""
        store, choice = level.store, level.choice
        for option in level.options:
            if option is _SPLIT:
                if not is_plausible(store, choice.goal):
                    level.blamed = choice.reason
                    return None
                if (blamed := self._failing_samples(level)) is not None:
                    level.blamed, self._splits_since_failure = blamed, 0
                    return None
                self._count_dead_end()
                option = tuple(split(store.scopes, choice))
            trial = self._guesses.attempt(store, option)
            if isinstance(trial, int):
                level.blamed |= trial
            elif not (self._dead_ends and trial.choices) or all(is_plausible(store, goal) for goal in option):
                self._guesses.take(option)
                self._preferences.remember(choice, option)
                return trial
        return None

    def _failing_samples(self, level: _Level) -> int | None:
        """Every member has to pass, so two are tried before the pieces multiply."""
        goal = level.choice.goal
        # Samples within samples would double the work at each level.
        if self._is_sampling or count_members(goal.left) < tuning.MANY_MEMBERS or goal in (goals := samples(goal)):
            return None
        # While they keep passing, they are tried ever more rarely.
        self._splits_since_failure += 1
        if self._splits_since_failure.bit_count() > 1:
            return None
        trial = level.store.branch()
        if not trial.add(burdened_sample(level.store, goal) + goals, level.choice.reason):
            return trial.reason
        self._is_sampling = True
        try:
            outcome = self._descend(trial, Agenda(trial))
        finally:
            self._is_sampling = False
        return outcome if isinstance(outcome, int) else None
