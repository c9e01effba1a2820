"""Intersection of closed types: the memo, the plain cases, and the public entry points.

    Tuple{Union{Int, String}, Any} ∩ Tuple{Real, Bool}  =  Tuple{Int, Bool}

With no variable, intersection distributes over unions and goes through tuples element by element, and is exact. Each
pair of nodes is met once. A `where` goes to `one_pass`, and if that gives up, to `general`.

Corpus: growth/meet-overlapping-unions
"""

from collections.abc import Sequence
from functools import partial
from typing import Final

from .. import native, tuning
from ..caches import memo_table
from ..errors import InvalidType, TooLarge
from ..queries import run_query
from ..relation import rules
from ..relation.budget import Budget
from ..relation.loopholes import loophole
from ..relation.screens import are_disjoint_by_name, plainly_disjoint
from ..solver import Solver, narrow_scopes
from ..syntax.universe import Universe, as_type
from ..terms import intern
from ..terms.binding import subterms, with_parts
from ..terms.build import Vararg, make_tuple, make_union
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD
from ..terms.nodes import ENGINE_ONLY, OPENS, Data, Term, Tuple, Union, Where
from ..terms.order import compare
from ..terms.substitution import keeps_declared_bounds
from .general.alternatives import Alternatives
from .general.effort import Effort, share
from .general.widening import Widener
from .one_pass import meet_in_one_pass

_meets: Final[dict[tuple[Term, Term, int], Term]] = memo_table()


class Intersector(Solver):
    __slots__ = ("_circles", "_under_way")

    def __init__(self, limit: int | None = None) -> None:
        super().__init__(limit)
        self._under_way: set[tuple[Term, Term]] = set()
        self._circles = 0

    def meet(self, left: Term, right: Term, allowance: int = 0) -> Term:
        """`allowance` is the work that may go into a tight result. The parts of a type share that of the whole."""
        if left is right or right is ANY:
            return left
        if left is ANY:
            return right
        plain = None
        if self.native_tries:
            if plain := native.meet(left, right):
                return plain
            self.native_tries -= plain is None
        if plain is None and are_disjoint_by_name(left, right):
            return BOTTOM
        allowance = allowance or tuning.ALLOWANCE
        # One order for both orders makes the operation commutative.
        key = (left, right) if compare(left, right) < 0 else (right, left)
        result = _meets.get((*key, allowance))
        if result is not None:
            self.memo_hits += 1
            return result
        if key in self._under_way:
            self._circles += 1
            return key[0]  # circular bounds led back here, and either side is a sound answer
        self.spend()
        self._under_way.add(key)
        circles = self._circles
        try:
            result = (plain is None and self._plain_meet(*key)) or self._vetted(*key, allowance)
        finally:
            self._under_way.discard(key)
        # A result that leant on one still under way would differ if it were asked for first.
        if circles == self._circles:
            _meets[*key, allowance] = result
        return result

    def _plain_meet(self, left: Term, right: Term) -> Term | None:
        is_disjoint = native.plainly_disjoint(left, right)
        if plainly_disjoint(left, right) if is_disjoint is None else is_disjoint:
            return BOTTOM
        return left if self.holds(left, right) else right if self.holds(right, left) else None

    def _vetted(self, left: Term, right: Term, allowance: int) -> Term:
        """Every new type passes here. One that is no Julia type gives way to a side, which holds no less."""
        try:
            result = self._compute(left, right, allowance)
            is_spelled = not (result.flags & ENGINE_ONLY or result.loose)
            if is_spelled and result.variables <= left.variables | right.variables:
                return result
        except TooLarge:
            raise
        except InvalidType:
            pass
        return min(left, right, key=lambda side: side.size)

    def _compute(self, left: Term, right: Term, allowance: int) -> Term:
        if type(left) is Union or type(right) is Union:
            return self._meet_union(*((left, right) if type(left) is Union else (right, left)), allowance)
        if type(left) is Tuple and type(right) is Tuple:
            return self._meet_tuples(left, right, allowance)
        if max(left.size, right.size) <= tuning.ORDINARY_SIZE:
            ordinary = meet_in_one_pass(self, partial(self.meet, allowance=share(allowance, tuning.FEW)), left, right)
            if ordinary is not None:
                return ordinary
        # Most of a bulky union is gone from the result, so only what is left of it is compared pair by pair.
        bulky = _is_bulky(intern.core(left)) or _is_bulky(intern.core(right))
        simple = [Widener(self).simplified(side, intern.union if bulky else make_union) for side in (left, right)]
        first, second = map(narrow_scopes, simple)
        kinds = type(first), type(second)
        plain = (first, second) != (left, right) and (Where not in kinds or (bulky and Union in kinds))
        result = self.meet(first, second, allowance) if plain else self._meet_open(first, second, allowance)
        return result if [first, second] == simple and not bulky else _with_unions_simplified(result, {})

    def _meet_union(self, union: Term, other: Term, allowance: int) -> Term:
        members = self._may_overlap(union, other)
        self.spend(len(members) // 4)
        pieces: list[Term] = []
        rest = other
        if type(other) is Union:
            # A member that lies within the other side need not meet each member of it.
            pieces = [*self._within(union, other), *self._within(other, union)]
            done = frozenset(pieces)
            members = [member for member in members if member not in done]
            rest = intern.union([member for member in other.parts if member not in done])
        each = share(allowance, len(members))
        bulky, inexact = _is_bulky(union), 0
        for member in members:
            pieces.append(piece := self.meet(member, rest, each))
            inexact += bulky and not (self.holds(piece, member) and self.holds(piece, other))
            if inexact > tuning.FEW:
                return min(other, union, key=lambda side: side.size)
        return make_union(pieces)

    def _within(self, union: Term, other: Term) -> list[Term]:
        present = frozenset(other.parts)

        def is_within(member: Term) -> bool:
            near = self._may_overlap(other, member)
            self.spend(len(near) // 8)
            return self.holds(member, other if len(near) > tuning.SCREENED_WIDTH else intern.union(list(near)))

        return [member for member in union.parts if member in present or is_within(member)]

    def _meet_open(self, left: Term, right: Term, allowance: int) -> Term:
        walk = Alternatives(Effort(self, allowance), partial(self.meet, allowance=share(allowance, tuning.FEW)))
        pieces = [piece for piece in walk.intersect(left, right) if piece is not BOTTOM]
        given = {*subterms(left), *subterms(right)}
        for node in [node for piece in pieces for node in subterms(piece, lambda node: node not in given)]:
            if type(node) is Data and not node.loose and not keeps_declared_bounds(node):
                raise InvalidType(f"{node} is outside its declared bounds")
        hull = _hull(pieces)
        return hull if hull is not None and self.holds(hull, left) and self.holds(hull, right) else make_union(pieces)

    def _may_overlap(self, union: Term, other: Term) -> Sequence[Term]:
        members = union.parts
        if len(members) <= tuning.SCREENED_WIDTH or type(other) is Union:
            return members
        return [members[position] for position in self.index_of(union).overlapping(other)]

    def _meet_tuples(self, left: Tuple, right: Tuple, allowance: int) -> Term:
        if len(left.elements) < len(right.elements):
            left, right = right, left
        pairs = list(zip(left.elements, rules.slots(left, right), strict=True))
        each = share(allowance, sum([bool(part.flags & OPENS) for part in (*left.parts, *right.parts)]) // 2)
        # One empty position empties the whole, and a small one shows that soonest.
        met = {}
        for pair in sorted(pairs, key=lambda pair: pair[0].size + pair[1].size):
            met[pair] = self.meet(*pair, each)
            if met[pair] is BOTTOM:
                return BOTTOM
        rest = Vararg(self.meet(left.tail, right.tail, each)) if left.tail and right.tail else None
        return make_tuple([met[pair] for pair in pairs], rest)

    def is_exact(self, left: Term, right: Term) -> bool:
        """A sound result that is below both sides is their intersection."""
        result = self.meet(left, right)
        return all(self.holds(result, side) and not loophole(result, side) for side in (left, right))


def _is_bulky(term: Term) -> bool:
    """Whether this is a union of many large tuples, which are costly to meet one by one and to compare."""
    if type(term) is not Union or len(term.parts) <= tuning.WIDE_UNION:
        return False
    return (
        sum([member.head is TUPLE_HEAD and member.size > tuning.WIDE_UNION for member in term.parts])
        > tuning.WIDE_UNION
    )


def _with_unions_simplified(term: Term, done: dict[Term, Term]) -> Term:
    """Moving a `where` into a union leaves members that Julia would drop, and a result has to read back as itself."""
    if type(term) not in (Tuple, Union, Where):
        return term
    if term not in done:
        parts = [_with_unions_simplified(part, done) for part in term.parts]
        done[term] = make_union(parts) if type(term) is Union and not term.loose else with_parts(term, parts)
    return done[term]


def _hull(pieces: list[Term]) -> Term | None:
    """One tuple of unions around several tuples of one length."""
    rows = [piece.elements for piece in pieces if type(piece) is Tuple and piece.tail is None]
    if len(rows) < max(2, len(pieces)) or len(set(map(len, rows))) > 1:
        return None
    return make_tuple([make_union(dict.fromkeys(column)) for column in zip(*rows, strict=True)])


def intersect(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> Term:
    """A type that holds everything below both sides. It is `BOTTOM` only if they are disjoint."""
    # This block equals the last line, without its microseconds of set-up.
    if budget is None and (plain := native.meet(left, right)):
        return plain
    return run_query(Intersector, Intersector.meet, as_type(left, universe), "∩", as_type(right, universe), budget)


def is_exact_intersection(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> bool:
    """Whether `intersect(left, right)` holds nothing but what is below both sides."""
    return run_query(Intersector, Intersector.is_exact, as_type(left, universe), "∩", as_type(right, universe), budget)
