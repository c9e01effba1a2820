"""Finds that members cannot all be seated because each also blocks the seats next to its own.

Counting sees one seat for each option. Here the options that go to one right term make a room.
Rooms that all shut each other out hold one guest between them, and there may be too few such sets.
"""

import itertools

from ... import tuning
from ...terms.nodes import UNKNOWN, Term
from ..goals import Choice, Goal, Option
from ..store import Store
from .claims import Claim, Rivalry, is_cap, on_cap, on_lower_bounds, on_variables
from .dependencies import reach

_Claims = dict[Term, Claim]  # by seat
# What the guests of a room ask of one seat: each guest's number, and its claim without the seat.
_Demand = tuple[tuple[int, Claim], ...]
_Room = dict[Term, _Demand]  # for each seat that all of its options claim


class Crowding:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._judge = store.scopes.judge
        self._rivalry = Rivalry(store.scopes)
        self._contested = reach(store, [side for choice in store.choices for side in choice.goal[:2]])
        self._caps: dict[Term, list[Goal]] = {}
        for goal in [choice.goal for choice in store.choices if is_cap(choice)]:
            for variable in goal.left.variables & self._contested:
                self._caps.setdefault(variable, []).append(goal)
        self._ends: dict[Option, dict[Option, _Claims]] = {}
        self._clashes: dict[tuple[_Demand, _Demand], bool] = {}

    def is_overfull(self) -> bool:
        parties: dict[tuple[object, Term], list[Choice]] = {}
        for choice in filter(_is_guest, self._store.choices):
            parties.setdefault((choice.goal.left.head, choice.goal.right), []).append(choice)
        return any(len(party) > tuning.FEW and self._lacks_room(party) for party in parties.values())

    def _lacks_room(self, party: list[Choice]) -> bool:
        visits: dict[Term, list[tuple[int, _Claims]]] = {}
        checked_at = tuning.FEW
        for guest, choice in enumerate(party):
            for option, claims in self._ends_of(choice, tuning.NESTING).items():
                visits.setdefault(option[0].right, []).append((guest, claims))
            # The first few guests show whether the rooms are of any use, and how many guests it takes to fill them.
            if guest >= checked_at:
                capacity = self._capacity([self._room(visit) for visit in visits.values()])
                if capacity is None or not guest < capacity < len(party):
                    return capacity is not None and capacity <= guest
                checked_at = capacity
        return False

    def _ends_of(self, choice: Choice, depth: int) -> dict[Option, _Claims]:
        """Options of which the choice has to take one. One that opens a choice gives way to the options of that."""
        ends: dict[Option, _Claims] = {}
        for option in choice.options:
            if option not in self._ends:
                self._ends[option] = {}
                trial = self._store.branch()
                if trial.add(option):
                    # Until its inner choice is done, an option stands for itself, in case that leads back to it.
                    self._ends[option] = {option: self._claims(trial)}
                    if inner := depth and next(filter(_is_guest, trial.choices), None):
                        self._ends[option] = self._ends_of(inner, depth - 1)
            ends |= self._ends[option]
        return ends

    def _claims(self, trial: Store) -> _Claims:
        lowers = list(on_lower_bounds(self._store, trial))
        claims = [claim for claim in (*lowers, *on_variables(self._store, trial)) if claim.seat in self._contested]
        capped = [on_cap(cap, claim) for claim in lowers for cap in self._caps.get(claim.seat, ())[: tuning.FEW]]
        self._judge.spend(4 * len(capped))
        return {claim.seat: claim._replace(seat=claim.value) for claim in claims + capped}

    def _room(self, visits: list[tuple[int, _Claims]]) -> _Room:
        self._judge.spend(1 + len(visits) // 4)
        seats = [seat for seat in visits[0][1] if all(seat in claims for _, claims in visits)]
        return {seat: tuple([(guest, claims[seat]) for guest, claims in visits]) for seat in seats}

    def _capacity(self, rooms: list[_Room]) -> int | None:
        """At most how many guests the rooms hold. None if one of them may hold several."""
        wings: list[list[_Room]] = []
        for room in rooms:
            if not self._exclude(room, room):
                return None
            self._judge.spend(len(wings) // 8)
            wing = next((wing for wing in wings if all(self._exclude(room, other) for other in wing)), None)
            if wing is None:
                wings.append([room])
            else:
                wing.append(room)
        return len(wings)

    def _exclude(self, one: _Room, other: _Room) -> bool:
        """Whether no guest of one room can be there while another guest is in the other."""
        return any(self._clash(demand, other[seat]) for seat, demand in one.items() if seat in other)

    def _clash(self, one: _Demand, other: _Demand) -> bool:
        if (one, other) not in self._clashes:
            pairs = itertools.product(one, other)
            self._clashes[one, other] = all(g == h or self._rivalry.are_rivals(a, b) for (g, a), (h, b) in pairs)
        return self._clashes[one, other]


def _is_guest(choice: Choice) -> bool:
    return not (choice.goal.left.flags & UNKNOWN or choice.may_split or choice.universal)
