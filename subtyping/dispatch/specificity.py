"""Which of two signatures dispatch prefers. docs/specificity.md states these rules in words."""

from collections import Counter
from typing import Final

from ..caches import memo_table
from ..intersection.intersector import Intersector
from ..queries import run_query
from ..relation.budget import Budget
from ..solver import Solver
from ..syntax.universe import Universe, as_type
from ..terms import intern
from ..terms.binding import close_binders, open_binders, outermost_first
from ..terms.builtins import KIND_HEADS, TYPEOF_BOTTOM, is_type_of_type, upcast
from ..terms.intern import ANY, BOTTOM, TYPE_HEAD
from ..terms.nodes import CONCRETE, Data, Term, Tuple, Union, Value, Var, Where
from ..terms.storing import as_stored
from ..terms.substitution import Inheriting
from ..terms.union_order import halves

_verdicts: Final[dict[tuple[Term, Term], bool]] = memo_table()
# A signature meets many others, and is taken apart once.
_openings: Final[dict[Term, tuple[list[Var], Term]]] = memo_table()
_closed: Final[dict[Term, Term]] = memo_table()


def more_specific(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> bool:
    """Whether a method with the signature `left` wins over one with `right`. This is not transitive."""
    return run_query(
        Intersector, beats, as_type(left, universe), "more specific than", as_type(right, universe), budget
    )


def beats(solver: Solver, left: Term, right: Term) -> bool:
    verdict = _verdicts.get((left, right))
    if verdict is None:
        spelled = _respelled(solver, left), _respelled(solver, right)
        verdict = _verdicts[left, right] = beats_as_spelled(solver, *spelled)
    return verdict


def beats_as_spelled(solver: Solver, left: Term, right: Term) -> bool:
    if _unrelated(left, right, {}) or solver.holds(right, left):
        return False
    return solver.holds(left, right) or _Comparison(solver).prefers(left, right)


def _respelled(solver: Solver, signature: Term) -> Term:
    """As Julia stores it, unless that changes its meaning."""
    stored = as_stored(signature)
    return stored if stored is signature or solver.equal(stored, signature) else signature


def _unrelated(left: Term, right: Term, done: dict[tuple[Term, Term], bool]) -> bool:
    """Whether the two plainly differ at some place. Lengths, declared supertypes and a left parameter `Type{Union{}}`
    do not count.
    """
    if left is right or ANY in (left, right):
        return False
    if (left, right) not in done:
        done[left, right] = _differ(intern.core(left), intern.core(right), done)
    return done[left, right]


def _differ(left: Term, right: Term, done: dict[tuple[Term, Term], bool]) -> bool:
    if {type(left), type(right)} == {Value, Union}:
        return True
    for union, other in (left, right), (right, left):
        if type(union) is Union and union is not BOTTOM:
            if not set(union.parts).isdisjoint(intern.members(other)):
                return False
            for member in union.parts:
                if not _unrelated(member, other, done):
                    return False
            return True
    if left.head is None or right.head is None:
        return BOTTOM in (left, right)
    if left.head is not right.head:
        return left.head not in right.head.ancestors and right.head not in left.head.ancestors
    if left.flags & right.flags & CONCRETE or type(left) is Value:
        return left is not right
    firsts, seconds = (side.elements if type(side) is Tuple else side.parts for side in (left, right))
    for first, second in zip(firsts, seconds, strict=False):
        bare = any(side.head is None and type(side) not in (Union, Where) for side in (first, second))
        if not (bare or (type(left) is Data and first is TYPEOF_BOTTOM)) and _unrelated(first, second, done):
            return True
    return False


class _Comparison:
    """Compares two types of which neither is a subtype of the other, part by part."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._bodies: dict[Term, Term] = {}
        self._counts: dict[Term, Counter[Term]] = {}
        self._abstract: dict[Term, tuple[Term, ...]] = {}
        self._repeated: set[Var] = set()
        self._done: dict[tuple[Term, Term, bool], bool] = {}

    def _body(self, term: Term) -> Term:
        if type(term) is Where and term not in self._bodies:
            variables, body = _openings.get(term) or _openings.setdefault(term, open_binders(term))
            counts = _uses(body, self._counts)
            self._repeated.update([variable for variable in variables if counts[variable] > 1])
            self._bodies[term] = body
        return self._bodies.get(term, term)

    def _below(self, left: Term, right: Term) -> bool:
        """Subtyping of two parts, each with its own variables bound around it."""
        return self._solver.holds(_standalone(left), _standalone(right))

    def _same(self, left: Term, right: Term) -> bool:
        return self._below(left, right) and self._below(right, left)

    def prefers(self, left: Term, right: Term, in_parameter: bool = False) -> bool:
        if left is right:
            return False
        key = left, right, in_parameter
        if key not in self._done:
            self._solver.spend(2)
            self._done[key] = self._by_shape(left, right, in_parameter)
        return self._done[key]

    def _by_shape(self, left: Term, right: Term, in_parameter: bool) -> bool:
        if type(left) is Tuple and type(right) is Tuple:
            return self._tuples(left, right, in_parameter)
        if not in_parameter and (left is ANY or (right is ANY and type(left) is not Var)):
            return left is not ANY
        if _is_union(left):
            return self._union(left, self._body(right), in_parameter)
        if not in_parameter and is_type_of_type(left) and self._type_beats_kind(left.parts[0], right):
            return True
        if _is_union(right) and type(left) is not Where:
            return self._some_member(left, right, in_parameter) and not self.prefers(right, left, in_parameter)
        if type(left) is Data and type(right) is Data:
            return self._nominal(left, right)
        if type(left) is Var:
            return (
                self._two_variables(left, right)
                if type(right) is Var
                else self._variable_first(left, right, in_parameter)
            )
        if type(right) is Var:
            return self._variable_second(left, right, in_parameter)
        if type(left) is Where:
            return self.prefers(self._body(left), right, in_parameter)
        return type(right) is Where and self.prefers(left, self._body(right), in_parameter)

    def _some_member(self, left: Term, right: Term, in_parameter: bool) -> bool:
        members = right.parts
        if type(left) is Data and left.flags & CONCRETE and left.head not in KIND_HEADS:
            # A concrete name never wins against another.
            if right not in self._abstract:
                self._abstract[right] = tuple([member for member in members if not member.flags & CONCRETE])
            members = self._abstract[right]
        for member in members:
            if self.prefers(left, member, in_parameter):
                return True
        return False

    def _has_winner(self, members: tuple[Term, ...], other: Term, in_parameter: bool) -> bool:
        for member in members:
            if in_parameter and member is TYPEOF_BOTTOM and is_type_of_type(row := self._body(other)):
                # As a member of a union it has no privilege, and is compared by its parameter.
                if self.prefers(BOTTOM, row.parts[0], True):
                    return True
            elif self.prefers(member, other, in_parameter):
                return True
        return False

    def _union(self, left: Term, right: Term, in_parameter: bool) -> bool:
        """A union wins if one of its halves does, and no half of the other side wins back."""
        if self._below(right, left) or not self._has_winner(left.parts, right, in_parameter):
            return False
        if not _is_union(right):
            return True
        self._solver.spend(len(left.parts) + len(right.parts))
        wins = self._has_winner(halves(left), right, in_parameter)
        return wins and not self._has_winner(halves(right), left, in_parameter)

    def _type_beats_kind(self, operand: Term, other: Term) -> bool:
        if operand is BOTTOM:
            return self._below(other, TYPE_HEAD.wrapper)
        is_kind = type(other) is Data and other.head in KIND_HEADS
        return is_kind and not (type(operand) is Var and self._below(ANY, operand.upper))

    def _nominal(self, left: Data, right: Data) -> bool:
        if left is TYPEOF_BOTTOM and (right.head in KIND_HEADS or right.head is TYPE_HEAD):
            return True
        if left.head is not right.head:
            if right is ANY or right.head not in left.head.ancestors:
                return False
            # A declared subtype wins whatever its parameters; a kind only against an unbounded `Type`.
            operand = right.parts[0] if right.head is TYPE_HEAD else None
            return operand is None or (type(operand) is Var and self._below(ANY, operand.upper))
        pairs = list(zip(upcast(left, right.head).parts, right.parts, strict=True))
        if any(not (a.variables or b.variables or self._solver.equal(a, b)) for a, b in pairs):
            return False
        fixes_value = [
            any(type(pair[side]) is Value and type(pair[1 - side]) is Var for pair in pairs) for side in (0, 1)
        ]
        if fixes_value[0] != fixes_value[1]:
            return fixes_value[0]
        lead = sum([self._parameter_vote(*pair) for pair in pairs])
        ties = _ties_parameters(left, self._counts) - _ties_parameters(right, self._counts)
        return min(lead, ties) >= 0 and lead + ties > 0

    def _parameter_vote(self, left: Term, right: Term) -> int:
        """1 if the left parameter is the more specific, -1 if the right is, and otherwise 0."""
        for vote, one, other in (1, left, right), (-1, right, left):
            if one is TYPEOF_BOTTOM and type(other) is Var and other.upper is not BOTTOM:
                return vote
            if self.prefers(one, other, True) and (type(one) is Var or not one.variables or other.variables):
                return vote
        closer = bool(right.variables) - bool(left.variables)
        return closer if closer and self._same(left, right) else 0

    def _two_variables(self, left: Var, right: Var) -> bool:
        """Tighter at one end, and not looser at the other."""
        if self.prefers(left.upper, right.upper) and not self.prefers(left.lower, right.lower):
            return True
        return self.prefers(right.lower, left.lower) and not self.prefers(right.upper, left.upper)

    def _variable_first(self, variable: Var, other: Term, in_parameter: bool) -> bool:
        if type(other) is Value:
            return False
        if not in_parameter:
            if other is ANY and variable.upper is ANY:
                return variable in self._repeated
        elif variable.upper is BOTTOM or not other.variables:
            return variable.upper is BOTTOM
        elif self._same(variable.upper, other):
            return variable in self._repeated
        return self.prefers(variable.upper, other)

    def _variable_second(self, other: Term, variable: Var, in_parameter: bool) -> bool:
        upper = variable.upper
        if type(other) is Value or not in_parameter:
            return type(other) is Value or self.prefers(other, upper)
        if upper is BOTTOM:
            return False
        if not other.variables:
            return not _unrelated(other, upper, {}) and not self.prefers(upper, other)
        return self.prefers(other, upper) or (variable not in self._repeated and self._same(other, upper))

    def _tuples(self, left: Tuple, right: Tuple, in_parameter: bool) -> bool:
        marks = [[n for n, element in enumerate(side.elements) if element is TYPEOF_BOTTOM] for side in (left, right)]
        if marks[0] != marks[1]:
            # The leftmost `Type{Union{}}` wins outright.
            beyond = len(left.elements) + len(right.elements)
            return [*marks[0], beyond] < [*marks[1], beyond]
        # A length that an earlier argument names is compared at the other side's length.
        if (fixed := _at_length_of(left, right)) and not self._same(fixed, right) and self.prefers(fixed, right):
            return True
        if (fixed := _at_length_of(right, left)) and not self._same(left, fixed) and not self.prefers(left, fixed):
            return False
        if not (left.parts and right.parts):
            return bool(right.parts)
        return self._position_by_position(left, right, in_parameter)

    def _position_by_position(self, left: Tuple, right: Tuple, in_parameter: bool) -> bool:
        ours, theirs = _written(left), _written(right)
        left_open, right_open = left.tail is not None, right.tail is not None
        wins = left_tied = right_tied = False
        for position in range(max(len(ours), len(theirs)) + (left_open != right_open)):
            if position >= len(ours) and not left_open:
                return True
            if position >= len(theirs) and not right_open:
                return wins
            first, second = ours[min(position, len(ours) - 1)], theirs[min(position, len(theirs) - 1)]
            if self.prefers(second, first, in_parameter):
                return False
            left_tied |= first in self._repeated
            right_tied |= second in self._repeated
            in_both_tails = position >= max(len(left.elements), len(right.elements))
            if in_both_tails and (wins or left_tied > right_tied):
                return True
            if self.prefers(first, second, in_parameter):
                wins = True
            elif not self._below(first, second):
                # Past an earlier win, only a length that is tied to another argument can carry it.
                return wins and left.length in self._repeated
            elif not left_open and position == len(ours) - 1 == len(right.elements) and right_tied > left_tied:
                if type(first) is Var and type(second) is Var and self._same(first, second):
                    return False
        if left_open and len(ours) > len(theirs) and left_tied >= right_tied:
            return True
        return wins or left_tied > right_tied


def _standalone(part: Term) -> Term:
    if not part.variables:
        return part
    return _closed.get(part) or _closed.setdefault(part, close_binders(outermost_first(part.variables), part))


def _is_union(term: Term) -> bool:
    return type(term) is Union and term is not BOTTOM


def _written(term: Tuple) -> tuple[Term, ...]:
    return term.elements if term.tail is None else (*term.elements, term.tail)


def _ties_parameters(term: Data, counts: dict[Term, Counter[Term]]) -> bool:
    """Whether a parameter is a variable that a later parameter mentions too."""
    uses = [_uses(part, counts) for part in term.parts]
    return any(part in later for position, part in enumerate(term.parts) for later in uses[position + 1 :])


def _at_length_of(term: Tuple, other: Tuple) -> Term | None:
    count = len(other.elements) - len(term.elements)
    if type(term.length) is not Var or other.tail is not None or count <= 0:
        return None
    if not any(term.length in _uses(element, {}) for element in term.elements):
        return None
    return Inheriting({term.length: intern.integer(count)}).of_optional(term)


def _uses(term: Term, done: dict[Term, Counter[Term]]) -> Counter[Term]:
    """How often each variable is written, outside bounds. A union counts as its fullest member."""
    if type(term) is Var or not term.variables:
        return Counter([term] if term.variables else [])
    if term not in done:
        counts: Counter[Term] = Counter()
        for part in (term.body,) if type(term) is Where else term.parts:
            if type(term) is Union:
                counts |= _uses(part, done)
            else:
                counts.update(_uses(part, done))
        done[term] = counts
    return done[term]
