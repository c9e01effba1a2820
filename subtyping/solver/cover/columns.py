"""A tuple of unions against a union of tuples, with no variable to choose.

    Tuple{Union{A, B}, Union{A, B}} <: Union{Tuple{A, Any}, Tuple{B, A}, Tuple{B, B}}

This is the coNP-hard core of subtyping. Each element of the left becomes a column of patterns, a pattern being the
set of right tuples that accept one of its members: here {1} and {2, 3}, then {1, 2} and {1, 3}. A member of the left
is in a right tuple if that tuple is in all of its patterns. So the left is covered unless some choice of one pattern
from each column leaves no tuple, and choices that leave the same tuples are one state.

Corpus: growth/dnf-staircase
"""

from functools import reduce
from operator import or_
from typing import Final, TypeVar

from ... import tuning
from ...caches import memo_table
from ...relation import rules
from ...relation.screens import clashes
from ...terms import intern
from ...terms.intern import ANY
from ...terms.nodes import CHOICES, OPENS, Term, Tuple, Union, Var
from ..goals import Scopes
from ..index import set_bits
from ..judge import Judge
from ..scoping import narrow_scopes

# For each pattern, as a bit mask over the right sides, a member of the left that has it.
Column = dict[int, Term]
_Member = TypeVar("_Member")
_alternatives: Final[dict[Term, tuple[Term, ...]]] = memo_table()
_columns: Final[dict[tuple[Term, tuple[Term, ...]], Column]] = memo_table()


def alternatives(right: Term) -> tuple[Term, ...]:
    """The members of a right side, seen through `where`s and left variables' lower bounds."""
    if (known := _alternatives.get(right)) is not None:
        return known
    found: dict[Term, None] = {}
    waiting = [right]
    visited = set()
    while waiting:
        term = narrow_scopes(waiting.pop())
        if term not in visited:
            visited.add(term)
            if type(term) is Union:
                waiting += reversed(term.parts)
            elif type(term) is Var:
                waiting.append(term.lower)
            else:
                found[term] = None
    return _alternatives.setdefault(right, tuple(found))


class Cover:
    def __init__(self, judge: Judge, taken: frozenset[Var]) -> None:
        self._judge = judge
        self._scopes = Scopes(judge, taken)
        self._openings = 0
        self._columns: dict[tuple[Term, tuple[Term, ...]], Column] = {}

    def uncovered(self, left: Tuple, rights: list[Tuple]) -> Term | None:
        """A member of `left` that is below none of `rights`, if there is one."""
        rows = [row for right in rights if (row := self._row(left, right))]
        columns = self._columns_of(left, rows)
        everything = (1 << len(rows)) - 1
        masks = [list(column) for column in columns]
        finished, patterns = self._split(masks, everything)
        if not finished:
            from .sat import empty_choice

            patterns = empty_choice(masks, len(rows), self._judge)
        if patterns is None:
            return None
        elements = [column[pattern] for column, pattern in zip(columns, patterns, strict=True)]
        return intern.tuple_(tuple(elements), left.tail, left.length)

    def _row(self, left: Tuple, right: Term) -> tuple[Term, ...] | None:
        """What each fixed element of `left` must be below; None if the rest of it does not fit."""
        assert type(right) is Tuple
        if left.tail is None and right.tail is None:
            return right.elements if len(left.elements) == len(right.elements) else None
        alignment = rules.align(left, right, lambda: ANY)
        if alignment is None:
            return None
        row = tuple([slot for _, slot in alignment.fixed])
        return row if self._judge.holds(intern.tuple_(row, left.tail, left.length), right) else None

    def _columns_of(self, left: Tuple, rows: list[tuple[Term, ...]]) -> list[Column]:
        slots = zip(*rows, strict=True) if rows else [()] * len(left.elements)
        return [self._column(element, column) for element, column in zip(left.elements, slots, strict=True)]

    def _column(self, left: Term, slots: tuple[Term, ...]) -> Column:
        self._judge.spend(1 + len(slots) // 16)
        users: dict[Term, int] = {}
        for position, slot in enumerate(slots):
            users[slot] = users.get(slot, 0) | 1 << position
        always = 0
        unsure = []
        for slot, mask in users.items():
            if self._judge.holds(left, slot):
                always |= mask
            elif left.flags & CHOICES and not clashes(left, slot):
                unsure.append(slot)
        column: Column = {}
        for pattern, member in self._patterns(left, tuple(unsure)).items():
            accepting = [users[slot] for position, slot in enumerate(unsure) if pattern >> position & 1]
            column.setdefault(always | sum(accepting), member)
        return column

    def _patterns(self, left: Term, slots: tuple[Term, ...]) -> Column:
        """The minimal patterns of an element that none of `slots` accepts whole."""
        if not slots:
            return {0: left}
        # Members that open no variable mean the same in every query.
        known = self._columns if left.flags & OPENS else _columns
        column = known.get((left, slots))
        if column is None:
            column = self._swept(left, slots) if type(left) is Tuple else self._through_bound(left, slots)
            if column is None:
                column = {}
                # A site of its own gives each opening of a `where` its own variables.
                self._openings += 1
                for piece in self._scopes.pieces(left, -self._openings, left.level):
                    column = self._column(piece, slots) | column
            column = known[left, slots] = self._minimal(column)
        return column

    def _through_bound(self, left: Term, slots: tuple[Term, ...]) -> Column | None:
        """A variable has the patterns of its upper bound, since a slot that names it would have taken it whole."""
        if type(left) is not Var:
            return None
        return {pattern: rules.narrowed(left, member) for pattern, member in self._column(left.upper, slots).items()}

    def _swept(self, left: Tuple, slots: tuple[Term, ...]) -> Column | None:
        """The patterns of a nested tuple, position by position. None if a variable ties positions."""
        users: dict[Term, int] = {}
        for position, slot in enumerate(slots):
            rights = alternatives(slot)
            self._judge.spend(1 + len(rights) // 16)
            for right in rights:
                users[right] = users.get(right, 0) | 1 << position
        self._judge.spend(len(users))
        rows, owners = [], []
        for right, mask in users.items():
            if not clashes(left, right):
                if type(unrolled := narrow_scopes(right, unroll=True)) is not Tuple:
                    return None
                if row := self._row(left, unrolled):
                    rows.append(row)
                    owners.append(mask)
        prefixes: dict[int, tuple[Term, ...]] = {(1 << len(rows)) - 1: ()}
        for column in self._columns_of(left, rows):
            longer = {
                alive & pattern: (*prefix, member)
                for alive, prefix in prefixes.items()
                for pattern, member in column.items()
            }
            prefixes = self._minimal(longer)
        return {
            reduce(or_, [owners[row] for row in set_bits(alive, len(rows))], 0): intern.tuple_(
                elements, left.tail, left.length
            )
            for alive, elements in prefixes.items()
        }

    def _minimal(self, column: dict[int, _Member]) -> dict[int, _Member]:
        """An antichain: a member that fewer tuples accept is the harder one to cover."""
        kept: dict[int, _Member] = {}
        for pattern in sorted(column, key=int.bit_count):
            self._judge.spend(1 + len(kept) // 64)
            if not any(smaller & pattern == smaller for smaller in kept):
                kept[pattern] = column[pattern]
        return kept

    def _split(self, columns: list[list[int]], everything: int) -> tuple[bool, list[int] | None]:
        """Memoized splitting, left to right: whether it finished, and the patterns that leave no tuple."""
        # The tuples that accept whatever stands at a column or after it.
        safe = [everything]
        for column in reversed(columns):
            safe.append(safe[-1])
            for pattern in column:
                safe[-1] &= pattern
        safe.reverse()
        allowance = tuning.FRONTIER_WIDTH * len(columns)
        came_from: dict[tuple[int, int], tuple[int, int]] = {}
        waiting = [(0, everything)]
        while waiting:
            position, alive = waiting.pop()
            if alive & safe[position]:
                continue
            if position == len(columns):
                chosen = []
                for earlier in range(position, 0, -1):
                    alive, pattern = came_from[earlier, alive]
                    chosen.append(pattern)
                return True, chosen[::-1]
            allowance -= 1
            if allowance < 0:
                return False, None
            self._judge.spend()
            for pattern in columns[position]:
                if (position + 1, alive & pattern) not in came_from:
                    came_from[position + 1, alive & pattern] = alive, pattern
                    waiting.append((position + 1, alive & pattern))
        return True, None


def uncovered_member(judge: Judge, left: Term, right: Term) -> Term | None:
    """For a tuple against a union of tuples, a member that none of them holds."""
    rights = alternatives(right)
    tuples = [member for member in rights if type(member) is Tuple]
    if type(left) is not Tuple or not 1 < len(tuples) == len(rights):
        return None
    member = Cover(judge, frozenset()).uncovered(left, tuples)
    return None if member is None or member.variables else member
