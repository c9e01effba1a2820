"""Answers closed questions, those with no right variable left to choose, and memoizes them by node.

    Box{Box{Tuple{Union{A, B}}}} <: Box{Box{Union{Tuple{A}, Tuple{B}}}}

Each parameter asks both directions of the one inside it, which doubles the work at every level. Terms are interned
and a left variable carries its bounds, so an answer holds wherever its two nodes meet again, and each pair is asked
once.

A right `where` starts a search (`matching`, then `store` and `search`), which comes back here for its closed parts.

Corpus: growth/invariant-nest-respelled
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Final, TypeVar

from .. import native, tuning
from ..caches import memo_table, nested
from ..relation import rules
from ..relation.screens import clashes, escapes, may_hide_variable
from ..terms import intern
from ..terms.builtins import KIND_HEADS, inherited_parameters, kind_of
from ..terms.intern import ANY, TYPE_HEAD, VALUE_HEAD
from ..terms.nodes import CHOICES, IRREGULAR, RIGID, Data, Term, Tuple, Union, Var, Where
from .cover.columns import Cover, alternatives
from .goals import Goal, Place, Scopes
from .index import TypeIndex
from .judge import Judge
from .matching import match, match_unopened
from .samples import sample_members
from .scoping import narrow_scopes
from .search.propagation import may_hold
from .search.search import Search
from .search.splitting import telling_pieces
from .store import Store
from .tangles import tangled_among

# Only finished answers are written, so an interrupted or undecided query leaves the memo sound.
# `answers[right][left]` makes no key object, which spares both the lookup and the garbage collector.
answers: Final[dict[Term, dict[Term, bool]]] = memo_table()
_bodies: Final[dict[Term, Term]] = memo_table()
_scans: Final[dict[Term, int]] = memo_table()
_indexes: Final[dict[Term, TypeIndex]] = memo_table()


_running: Final[ContextVar["Solver | None"]] = ContextVar("running", default=None)
_Result = TypeVar("_Result")


def current_solver() -> "Solver":
    """The solver for the questions that building a type raises: that of the query under way, if there is one."""
    return _running.get() or Solver()


class Solver(Judge):
    __slots__ = ()

    def paying_for(self, work: Callable[[], _Result]) -> _Result:
        """Does `work`, and charges to this budget the subtyping that it takes to build types meanwhile."""
        token = _running.set(self)
        try:
            return work()
        finally:
            _running.reset(token)

    def holds(self, left: Term, right: Term) -> bool:
        if left is right or right is ANY:
            return True
        low, high = left.head, right.head
        if low is not None and high is not None and low is not high and low is not TYPE_HEAD:
            if high not in low.ancestors:
                return False
            if not right.parts:
                return True
        if self.native_tries and not (left.variables or right.variables):
            if (verdict := native.decide(left, right)) is not None:
                return verdict
            self.native_tries -= left not in answers.get(right, ())
        known = answers.get(right)
        if known is None:
            known = answers[right] = {}
        elif left in known:
            self.memo_hits += 1
            return known[left]
        self.steps += 1
        if self.steps > self.limit:
            raise self.exhausted()
        nested.count += 1
        answer = known[left] = self._decide(left, right)
        return answer

    def equal(self, left: Term, right: Term) -> bool:
        if left is right:
            return True
        if not (left.flags | right.flags) & IRREGULAR:
            return False
        if type(left) is Data and type(right) is Data:
            # Invariance makes the two directions one question.
            return left.head is right.head and self.holds(left, right)
        return self.holds(left, right) and self.holds(right, left)

    def candidates(self, left: Term, right: Term) -> list[Term]:
        members = intern.members(right)
        if len(members) > tuning.WIDE_UNION and not left.flags & CHOICES:
            members = tuple([members[position] for position in self.index_of(right).above(left)])
        return self._unclashing(left, members)

    def index_of(self, union: Term) -> TypeIndex:
        index = _indexes.get(union)
        if index is None:
            self.spend(len(union.parts))
            index = _indexes[union] = TypeIndex(union.parts)
        return index

    def _unclashing(self, left: Term, members: tuple[Term, ...]) -> list[Term]:
        self.spend(len(members) // 4)
        return [member for member in members if not clashes(left, member)]

    def _decide(self, left: Term, right: Term) -> bool:
        if (
            type(left) is Tuple
            and type(right) is Tuple
            and right.length is None
            and not (left.length and rules.stretches(left))
        ):
            return self._tuple(left, right)
        if type(left) is Data and type(right) is Data:
            return self._nominal(left, right)
        if type(right) is Where and right.size <= tuning.MATCHED_SIZE and type(left) is not Where:
            verdict = match(self, left, right)
            if verdict is not None:
                return verdict
        if type(left) is Union:
            present = frozenset(right.parts) if type(right) is Union else ()
            for member in left.parts:
                if member not in present and not self.holds(member, right):
                    return False
            return True
        if type(left) is Var:
            return self._variable(left, right)
        if type(right) is Var:
            return self.holds(left, right.lower)
        if type(right) is Union and (not left.flags & CHOICES or type(left) is not Where):
            return self._union(left, right)
        if type(left) is Where and (verdict := match_unopened(self, left, right)) is not None:
            return verdict
        is_small = left.size <= tuning.MATCHED_SIZE and right.size <= tuning.MATCHED_SIZE
        if escapes(left, right) if is_small else clashes(left, right):
            return False
        if type(left) is Where:
            return self.holds(self._opened(left, right), right)
        narrow = narrow_scopes(right) if right.size > tuning.SMALL_RIGHT or left.flags & CHOICES else right
        return self.witness(left, right) is not None if narrow is right else self.holds(left, narrow)

    def _opened(self, left: Where, right: Term) -> Term:
        """The body of `left`, with variables that neither side has yet."""
        taken = left.variables | right.variables
        body = None if taken else _bodies.get(left)
        if body is None:
            body = Scopes(self, taken).open(left, RIGID, Goal.outermost(left, right))[1]
            if not taken:
                _bodies[left] = body
        return body

    def _nominal(self, left: Data, right: Data) -> bool:
        if left.head is not right.head:
            if left.head is TYPE_HEAD:
                return kind_of(left.parts[0]) is right
            if left.head in KIND_HEADS:
                return type(right.parts[0]) is Var and self.holds(TYPE_HEAD.wrapper, right)
        for first, second in zip(inherited_parameters(left, right.head), right.parts):
            if first is not second and not self.equal(first, second):
                return False
        return True

    def _tuple(self, left: Tuple, right: Tuple) -> bool:
        slots, count = right.elements, len(left.elements)
        if left.tail is not None or len(slots) != count:
            if not rules.fits_lengths(left, right) or (left.tail and not self.holds(left.tail, right.tail or ANY)):
                return False
            slots = rules.slots(left, right)
        if count >= 16:
            self.steps += count // 16
        for element, slot in zip(left.elements, slots):
            if element is not slot and slot is not ANY and not self.holds(element, slot):
                return False
        return True

    def _variable(self, left: Var, right: Term) -> bool:
        if type(right) is Where and may_hide_variable(right):
            top: Term = left
            is_named = False
            while type(top) is Var:
                is_named |= (top.origin or top) in right.variables
                top = top.upper
            # A right side that names no variable of the chain can take it only by its top.
            return self.holds(top, right) or (is_named and self.witness(left, right) is not None)
        if type(right) is Var and (left.origin is right or self.holds(left, right.lower)):
            return True
        if type(right) is Union:
            for member in right.parts:
                if may_hide_variable(member) and self.holds(left, member):
                    return True
        return self.holds(left.upper, right)

    def _union(self, left: Term, right: Term) -> bool:
        if left.head is VALUE_HEAD:
            return False
        scans = tuning.SCANS
        if len(right.parts) > tuning.WIDE_UNION:
            _scans[right] = 1 + (scans := _scans.get(right, 0))
        members = self.candidates(left, right) if scans >= tuning.SCANS else self._unclashing(left, right.parts)
        for member in members:
            if self.holds(left, member):
                return True
        if type(left) is Where:
            # Its variable is chosen before the member is, but cannot change which one fits.
            return False
        return type(left) is Tuple and bool(left.flags & CHOICES) and len(members) > 1 and self._covered(left, members)

    def _covered(self, left: Tuple, members: list[Term]) -> bool:
        """Whether `members` hold `left` between them, though none holds it alone."""
        rights = [right for member in members for right in alternatives(member) if not clashes(left, right)]
        taken = left.variables.union(*[right.variables for right in rights])
        scopes = Scopes(self, taken)
        # A variable that ties positions together rules out a matrix, for as long as its tuple is in the running.
        for right in [right for right in rights if type(right) is not Tuple]:
            if may_hold(Store(scopes), Goal.outermost(left, right)):
                break
            rights.remove(right)
        remaining = intern.union(rights)
        for suspect in sample_members(left):
            if suspect is not left and not self.holds(suspect, remaining):
                return False
        rows = [row for right in rights if type(row := narrow_scopes(right, unroll=True)) is Tuple]
        if len(rows) == len(rights):
            return Cover(self, taken).uncovered(left, rows) is None
        for piece in telling_pieces(scopes, left, rights, Place(max(left.level, remaining.level))):
            if not self.holds(piece, remaining):
                return False
        return True

    def witness(self, left: Term, right: Term) -> Store | None:
        """Searches for values of the right side's variables. `left` is neither a union nor a `where`."""
        store = Store(Scopes(self, left.variables | right.variables))
        return Search().solve(store) if store.expand(Goal.outermost(left, right)) and store.add([]) else None

    def maximal(self, members: list[Term]) -> list[Term]:
        """The members that are below no other one. Of two equal members the first stays, or a huge one.

        Two tangled members are not compared: the union means the same with both.
        """
        # Only an equal type is above a concrete one, and equal regular types are identical.
        wide = [member for member in members if member.flags & IRREGULAR or not intern.is_leaf(member)]
        if len(members) < 2 or not (wide or any(member.head in KIND_HEADS for member in members)):
            return members
        index = TypeIndex(members) if len(members) > tuning.WIDE_UNION else None
        kept = dict.fromkeys(members)
        tangled = tangled_among(wide)
        # A yes is found sooner than a no, and a small member is likely to be below a large one.
        for position in sorted(range(len(members)), key=lambda position: members[position].size):
            member = members[position]
            others = index.above(member) if index else range(len(members))
            for place in sorted(others, key=lambda place: -members[place].size) if member in kept else ():
                other = members[place]
                if other is member or other not in kept or (member in tangled and other in tangled):
                    continue
                if self.holds(member, other):
                    if place < position or other.size > tuning.HUGE_MEMBER or not self.holds(other, member):
                        del kept[member]
                        break
                    del kept[other]
        rest = list(kept)
        # Fewer members may no longer be too many to compare, and a union has to read back as itself.
        return rest if not tangled or tangled_among(rest) == tangled & kept.keys() else self.maximal(rest)
