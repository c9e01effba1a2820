"""The guesses in force, and the sets of guesses that are known to fail: nogoods.

    Box{Union{Tag{1}, Tag{2}, Tag{3}}} <: Box{Union{Tag{S}, Tag{T}, Tag{U}}} where {S, T, U}

That `Tag{1}` and `Tag{2}` cannot both go to S is found once, and holds on every later branch, since bounds are only
ever added. A guess is an option that the search has taken. While in force it has a bit, by its depth, for the store's
reasons. A nogood is remembered by its options, so it outlives those bits.

Corpus: found/solver-neighbours-blocked
"""

from ... import tuning
from ..goals import Option
from ..store import Store

# A store, or the bits of the guesses that rule it out.
Outcome = Store | int


class Guesses:
    """What it learns holds for the store that it starts from, and for no other."""

    __slots__ = ("_bits", "_first", "_nogoods", "_numbers", "_taken")

    def __init__(self, start: Store) -> None:
        self._first = start.bits_used  # lower bits are guesses of an earlier search, and facts to this one
        self._numbers: dict[Option, int] = {}
        self._taken: list[int] = []  # their numbers
        self._bits: dict[int, int] = {}
        self._nogoods: dict[int, list[frozenset[int]]] = {}  # for each option, sets of others that rule it out

    @property
    def depth(self) -> int:
        return len(self._taken)

    def latest_of(self, blamed: int) -> int:
        """The depth just after the last of these guesses was made, or 0 if there is none."""
        return max(0, blamed.bit_length() - self._first)

    def ours(self, reason: int) -> int:
        """The reason without what is not a guess in force."""
        return reason & (1 << self._first + len(self._taken)) - (1 << self._first)

    def attempt(self, store: Store, option: Option) -> Outcome:
        """`store` with the option as the next guess, or the guesses that rule it out."""
        number = self._numbers.setdefault(option, len(self._numbers))
        nogoods = self._nogoods.get(number, ())
        store.scopes.judge.spend(len(nogoods) // 32)
        for others in nogoods:
            if others <= self._bits.keys():
                return sum([self._bits[other] for other in others])
        trial = store.branch()
        trial.bits_used = self._first + len(self._taken) + 1
        if trial.add(option, 1 << trial.bits_used - 1):
            return trial
        blamed = self.ours(trial.reason)
        if blamed.bit_count() < tuning.LARGEST_NOGOOD:
            self._nogoods.setdefault(number, []).append(self._options_of(blamed))
        return blamed

    def take(self, option: Option) -> None:
        self._bits.setdefault(self._numbers[option], 1 << self._first + len(self._taken))
        self._taken.append(self._numbers[option])

    def retract(self) -> None:
        number = self._taken.pop()
        if self._bits[number] >> self._first + len(self._taken):
            del self._bits[number]

    def learn(self, blamed: int) -> None:
        if blamed.bit_count() <= tuning.LARGEST_NOGOOD:
            nogood = self._options_of(blamed)
            for number in nogood:
                self._nogoods.setdefault(number, []).append(nogood - {number})

    def _options_of(self, blamed: int) -> frozenset[int]:
        found = []
        while blamed:
            found.append(self._taken[self.latest_of(blamed) - 1])
            blamed ^= 1 << blamed.bit_length() - 1
        return frozenset(found)
