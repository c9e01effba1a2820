"""Intersects two types whose variables constrain each other.

    (Tuple{Union{Box{T}, Jar{T}}, T} where T) ∩ Tuple{Union{Box{Int}, Jar{Bool}}, Any}

The variables of both sides become unknowns. Walking the two types gives alternatives, each a term and the constraints
under which that term lies in both: here `Box{T}` with T = Int, and `Jar{T}` with T = Bool. A value of both sides
takes one member of each union, and so is in one alternative. The intersection is the union of them all.

Corpus: reports/three-unions-meet-self-reference
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ... import tuning
from ...errors import InvalidType, TooLarge
from ...relation import rules
from ...relation.loopholes import possible_kinds
from ...relation.screens import are_disjoint_by_name
from ...solver import MANY, Goal, Place, Scopes, all_solutions
from ...terms import intern
from ...terms.binding import open_binders, subterms
from ...terms.build import make_union
from ...terms.builtins import KIND_HEADS, KINDS, upcast
from ...terms.intern import ANY, BOTTOM, TYPE_HEAD, may_be_diagonal
from ...terms.nodes import CONCRETE, FLEXIBLE, SPLITS, Bound, Data, Term, Tuple, Union, Value, Var, Where
from ...terms.occurrences import Usage
from ...terms.substitution import keeps_declared_bounds
from .constraints import INSIDE, Ceiling, Constraints
from .effort import Effort
from .rebuilding import Solution, has_one_subtype, rebuilt
from .widening import known_usage


class Alternative(NamedTuple):
    term: Term
    store: Constraints


class Alternatives:
    def __init__(self, judge: Effort, meet_closed: Callable[[Term, Term], Term]) -> None:
        self._judge, self._widener = judge, judge.widener
        self._meet_closed = meet_closed
        self._scopes = Scopes(judge, frozenset())
        self._unknowns: list[Var] = []
        self._in_bounds: set[Var] = set()
        self._merge_depth = 0
        self._coarse = False
        self._max_alternatives = tuning.ALTERNATIVES

    def intersect(self, left: Term, right: Term) -> list[Term]:
        """Closed types whose union is the intersection."""
        found = self._by_shape(left, right, Constraints(self._scopes))
        unknowns = max([len(store.current(term).variables) for term, store in found], default=0)
        self._max_alternatives = max(tuning.FEW, min(tuning.ALTERNATIVES, tuning.ALTERNATIVES * 2 // max(1, unknowns)))
        if len(found) > self._max_alternatives < tuning.ALTERNATIVES:
            self._scopes, self._unknowns, self._in_bounds = Scopes(self._judge, frozenset()), [], set()
            found = self._by_shape(left, right, Constraints(self._scopes))
        self._judge.scale_to_work_done()
        return [term for term, _ in self._close(found, 0)]

    def _unknown(self, name: str, lower: Term, upper: Term, usage: Usage) -> Var:
        variable = self._scopes.variable(name, lower, upper, usage, FLEXIBLE, 0)
        self._scopes.homes[variable] = Place(0, -self._scopes.site(0, -len(self._unknowns) - 1))
        self._unknowns.append(variable)
        return variable

    def _open(self, term: Term) -> Term:
        variables, body = open_binders(
            self._widener.simplified(term),
            lambda binder, lower, upper: self._unknown(binder.name, lower, upper, known_usage(binder)),
        )
        nodes = subterms(body, lambda node: bool(node.variables)) if variables else []
        for node in nodes:
            if type(node) is Where or type(node) is Var:
                self._in_bounds.update(node.lower.variables, node.upper.variables)
        self._judge.spend(3 * len(variables) + len(nodes) // 2)
        return body

    def _meet(self, left: Term, right: Term, store: Constraints) -> list[Alternative]:
        """The intersection in a place that holds one value."""
        self._judge.spend(2)
        left, right = store.current(left), store.current(right)
        if not (left.variables or right.variables):
            found = [Alternative(self._meet_closed(left, right), store)]
        elif left is right or right is ANY or left is ANY:
            found = [Alternative(right if left is ANY else left, store)]
        else:
            found = [] if BOTTOM in (left, right) else self._by_shape(left, right, store)
        return [alternative for alternative in found if alternative.term is not BOTTOM]

    def _by_shape(self, left: Term, right: Term, store: Constraints) -> list[Alternative]:
        if type(left) is Var or type(right) is Var:
            if type(left) is not Var or (type(right) is Var and self._is_own_type(right, store)):
                left, right = right, left
            assert type(left) is Var
            return self._meet_variable(left, right, store)
        if are_disjoint_by_name(left, right):
            return []
        if type(left) is Union or type(right) is Union:
            union, other = (left, right) if type(left) is Union else (right, left)
            found = []
            for member in union.parts:
                found += self._meet(member, other, store)
                if len(found) > self._max_alternatives + len(union.parts):
                    return [Alternative(self._estimate(left, right, store), store)]
            free = [term for term, after in found if after is store]
            others = [alternative for alternative in found if alternative.store is not store]
            return [Alternative(make_union(free), store), *others] if free else others
        if type(left) is Where or type(right) is Where:
            for side, other in (left, right), (right, left):
                # Opening a side that accepts all of the other would only add unknowns.
                if side.variables and not other.variables and self._judge.holds(self._widener.loosened(side), other):
                    return [Alternative(side, store)]
            return self._meet(self._open(left), self._open(right), store)
        if type(left) is Tuple and type(right) is Tuple:
            return self._meet_tuples(left, right, store)
        if type(left) is Data and type(right) is Data:
            return self._meet_nominal(left, right, store)
        return []

    def _meet_nominal(self, left: Data, right: Data, store: Constraints) -> list[Alternative]:
        if left.head in KIND_HEADS and right.head is TYPE_HEAD:
            left, right = right, left
        if left.head is TYPE_HEAD and right.head in KIND_HEADS:
            operand = left.parts[0]
            return [Alternative(left, store)] if type(operand) is Var or right in possible_kinds(operand) else []
        if right.head not in left.head.ancestors:
            left, right = right, left
        result = left
        if left.head is right.head:
            # Equal parameters can be spelled either way, and the one with fewer unknowns says more.
            pairs = zip(left.parts, right.parts, strict=True)
            result = intern.data(left.head, tuple([min(pair, key=lambda part: len(part.variables)) for pair in pairs]))
            if result not in (left, right) and not keeps_declared_bounds(result):
                return []
        return [Alternative(result, after) for after in store.given(Goal(upcast(left, right.head), right, None))]

    def _is_own_type(self, variable: Var, store: Constraints) -> bool:
        """Whether the variable can be taken to be the very type of the value at each of its uses."""
        if variable.usage == Usage.INVARIANT or not (variable.lower is BOTTOM or intern.is_leaf(variable.lower)):
            return False
        if variable.usage == Usage.REPEATED or (variable in store.bounds and store.bounds[variable].site == MANY):
            return True
        return variable.lower is BOTTOM and variable not in self._in_bounds

    def _meet_variable(self, variable: Var, other: Term, store: Constraints) -> list[Alternative]:
        if self._is_own_type(variable, store):
            both = type(other) is Var and self._is_own_type(other, store)
            goal = Goal(variable, other, None if both else INSIDE)
            found = [
                _inhabiting(variable, after)
                for after in self._as_diagonal(variable, store)
                for after in after.given(goal)
            ]
            return found + self._as_kind(variable, other, store)
        if type(other) is Value or (other.flags & CONCRETE and has_one_subtype(other)):
            return [Alternative(other, after) for after in store.given(Goal(other, variable, INSIDE))]
        # No type says "in both T and X", but a new variable below both does.
        part = self._unknown("S", BOTTOM, ANY, Usage.ONCE)
        return [
            _inhabiting(part, after) for after in store.given(Goal(part, other, INSIDE), Goal(part, variable, INSIDE))
        ]

    def _as_diagonal(self, variable: Var, store: Constraints, certain: bool = False) -> list[Constraints]:
        if not (certain or variable.usage == Usage.REPEATED):
            return [store]
        store = store.fork()
        bounds = store.edit(variable)
        bounds.site = MANY
        return [store] if store.is_concrete(variable, bounds) else []

    def _as_kind(self, variable: Var, other: Term, store: Constraints) -> list[Alternative]:
        """A diagonal variable can be `DataType` while one of its uses holds only `Type{Int}`."""
        if not may_be_diagonal(variable.usage, variable.lower) or not self._may_name_a_type(other, store):
            return []
        found = []
        upper = self._widener.loosened(store.current(variable.upper))
        for kind in KINDS:
            value = self._meet_closed(kind, upper)
            bounds = store.bounds.get(variable)
            goals = [
                Goal(kind, term, INSIDE) for term in (bounds.uppers if bounds else ()) if term is not variable.upper
            ]
            goals += [
                Goal(term, kind, INSIDE)
                for term in (variable.lower, *[t for t, _ in (bounds.lowers if bounds else ())])
            ]
            for after in store.given(*goals) if value is not BOTTOM else ():
                settled = after.fork()
                settled.settle(variable, value)
                found += self._meet(value, other, settled)
        return found

    def _may_name_a_type(self, term: Term, store: Constraints) -> bool:
        """Whether `term` may hold some of a kind's instances and not all."""
        for member in intern.members(intern.core(term)):
            if member.head is TYPE_HEAD or type(member) is Bound:
                return True
            if type(member) is Var and (
                not self._is_own_type(member, store) or self._may_name_a_type(member.upper, store)
            ):
                return True
        return False

    def _meet_tuples(self, left: Tuple, right: Tuple, store: Constraints) -> list[Alternative]:
        if len(left.elements) < len(right.elements):
            left, right = right, left
        surplus = len(left.elements) - len(right.elements)
        if rules.lengths_differ(left, right):
            return []
        slots = rules.slots(left, right)
        stores = [store]
        for variable, count in (Counter(left.elements) | Counter(slots)).items():
            if count > 1 and type(variable) is Var and may_be_diagonal(variable.usage, variable.lower):
                stores = [after for before in stores for after in self._as_diagonal(variable, before, certain=True)]
        # The length of what follows the fixed elements, which each side must agree with.
        both = left.tail is not None and right.tail is not None
        length = left.length if both else intern.integer(0)
        if length is None and right.length is not None:
            length = self._unknown("N", BOTTOM, ANY, Usage.INVARIANT) if surplus else right.length
        sides = [(left.length, 0), (right.length, surplus)]
        goals = [Goal(own, intern.offset(length, extra), None) for own, extra in sides if own and length]
        found = []
        for start in [after for before in stores for after in before.given(*goals)]:
            for elements, after in self._meet_elements(list(zip(left.elements, slots, strict=True)), start):
                if left.tail is None or right.tail is None:
                    found.append(Alternative(intern.tuple_(elements), after))
                    continue
                for tail, final in self._meet_many(left.tail, right.tail, after):
                    if tail is not BOTTOM:
                        found.append(Alternative(intern.tuple_(elements, tail, length), final))
                        continue
                    emptied = final.given(Goal(length, intern.integer(0), None)) if length else [final]
                    found += [Alternative(intern.tuple_(elements), empty) for empty in emptied]
        return found

    def _meet_elements(
        self, pairs: list[tuple[Term, Term]], store: Constraints
    ) -> list[tuple[tuple[Term, ...], Constraints]]:
        """Positions that can only pin variables go first, so that the others have fewer cases."""

        def lateness(position: int) -> tuple[bool, bool]:
            sides = pairs[position]
            unknown = any(side.variables for side in sides)
            return unknown and any(side.flags & SPLITS for side in sides), unknown and any(
                type(side) is not Data for side in sides
            )

        order = sorted(range(len(pairs)), key=lateness)
        # Each enclosing tuple would repeat a failed attempt, so once tired it makes no more.
        prefixes = None if self._coarse else self._sweep([pairs[position] for position in order], store, coarse=False)
        if prefixes is None:
            self._coarse = self._judge.is_tired
            prefixes = self._sweep([pairs[position] for position in order], store, coarse=True) or []
        rank = sorted(range(len(order)), key=order.__getitem__)
        return [(tuple([prefix[index] for index in rank]), after) for prefix, after in prefixes]

    def _sweep(
        self, pairs: list[tuple[Term, Term]], store: Constraints, coarse: bool
    ) -> list[tuple[list[Term], Constraints]] | None:
        prefixes: list[tuple[list[Term], Constraints]] = [([], store)]
        for left, right in pairs:
            longer = []
            for prefix, before in prefixes:
                found = self._meet(left, right, before)
                if coarse and len(found) > 1:
                    found = [Alternative(self._estimate(left, right, before), before)]
                if len(found) == 1:
                    prefix.append(found[0].term)
                    longer.append((prefix, found[0].store))
                else:
                    longer += [([*prefix, term], after) for term, after in found]
                if len(longer) > (1 if self._judge.is_tired else self._max_alternatives):
                    return None
            prefixes = longer
        return prefixes

    def _estimate(self, left: Term, right: Term, store: Constraints) -> Term:
        """A type above the intersection that needs no constraint."""
        left, right = store.current(left), store.current(right)
        if not self._judge.can_afford_meet(left, right):
            return min(left, right, key=lambda side: len(side.variables))
        loose_left, loose_right = self._widener.loosened(left), self._widener.loosened(right)
        for side, loose, other in (left, loose_left, loose_right), (right, loose_right, loose_left):
            if side.variables and self._judge.holds(loose, other):
                return side
        return self._meet_closed(loose_left, loose_right)

    def _meet_many(self, left: Term, right: Term, store: Constraints) -> list[Alternative]:
        """The intersection in a place that holds any number of values: a Vararg, or a bound."""
        return self._meet_together(left, right, store) or [Alternative(self._estimate(left, right, store), store)]

    def _meet_together(self, left: Term, right: Term, store: Constraints) -> list[Alternative] | None:
        """Many values share the outer variables but not the inner ones, and may take different alternatives.

        The term is `Union{}` where there can be no value. None if the alternatives ask different things.
        """
        first_inner = len(self._unknowns)
        found = self._meet(left, right, store)
        if len(self._unknowns) > first_inner:
            found = [alternative for alternative in self._close(found, first_inner) if alternative.term is not BOTTOM]
        inner = set(self._unknowns[first_inner:])
        by_demand: dict[frozenset[object], list[Alternative]] = {}
        for alternative in found:
            by_demand.setdefault(_demands(store, alternative.store, inner), []).append(alternative)
        free = [term for term, _ in by_demand.pop(frozenset(), [])]
        if len(by_demand) > 1:
            return None
        more = [
            Alternative(make_union(free + [term for term, _ in same]), same[0].store) for same in by_demand.values()
        ]
        return [Alternative(make_union(free), store), *more]

    def _close(self, alternatives: list[Alternative], first: int) -> list[Alternative]:
        """Binds, in each alternative, the unknowns from the `first`-th on."""
        done: list[Alternative] = []
        last = len(self._unknowns)
        waiting = [
            (alternative, 2 * (len(self._unknowns) - first) + tuning.FEW) for alternative in reversed(alternatives)
        ]
        while waiting:
            (term, before), merges = waiting.pop()
            solutions = self._judge.unless_tired(partial(all_solutions, before)) if before.choices else [before]
            room = self._max_alternatives - len(done) - len(waiting)
            for store in [before.branch()] if solutions is None or len(solutions) > max(1, room) else solutions:
                crowded = len(done) + len(waiting) > self._max_alternatives
                crowded |= self._merge_depth >= tuning.NESTING or self._judge.is_tired
                merged = self._merged_if_affordable(store, first, last) if merges and not crowded else None
                if merged is None:
                    own = self._own(store, first)
                    done.append(Alternative(rebuilt(term, store, own, self._meet_closed, self._judge), store))
                else:
                    waiting += [(Alternative(term, after), merges - 1) for after in merged]
        return done

    def _merged_if_affordable(self, store: Constraints, first: int, last: int) -> list[Constraints] | None:
        self._merge_depth += 1
        try:
            return self._judge.unless_tired(lambda: self._merge_uppers(store, first, last))
        finally:
            self._merge_depth -= 1

    def _own(self, store: Constraints, first: int) -> set[Var]:
        """An inner unknown that an outer one's value mentions is the same for every element."""
        if not first:
            return {variable for variable in self._scopes.homes if not variable.level}
        own = set(self._unknowns[first:])
        for _ in store.equations:
            leaked = [value for variable, value in store.equations if variable not in own and type(value) is Data]
            if all(own.isdisjoint(value.variables) for value in leaked):
                break
            own.difference_update(*[value.variables for value in leaked])
        return own

    def _merge_uppers(self, store: Constraints, first: int, last: int) -> list[Constraints] | None:
        """Intersects two upper bounds of some variable. None if there are no such two left."""
        own = self._own(store, first)
        try:
            solution = Solution(store, own)
            for variable in [v for v in self._unknowns[first:last] if solution.is_free(v) and v in store.bounds]:
                uppers = [upper for upper in solution.uppers(variable) if type(upper) is not Var]
                inhabited = len(uppers) > 1 and not store.inhabited.isdisjoint(solution.equals(variable))
                # A union with a bare variable has already passed on what it implies, and is often circular.
                uppers = [
                    u for u in uppers if inhabited or not any(type(member) is Var for member in intern.members(u))
                ]
                if len(uppers) > 1 and (inhabited or any(upper.variables for upper in uppers)):
                    break
            else:
                return None
            plain: Term = ANY
            for upper in uppers:
                plain = plain if upper.variables else self._meet_closed(plain, upper)
            one, *rest = [*[upper for upper in uppers if upper.variables], plain]
            other = rest[0] if rest else ANY
            taken = {one, other, *[upper for upper in uppers if other is plain or not rest if not upper.variables]}
            merged = {raw for raw in solution.raw_uppers(variable) if solution.of(raw, optional=True) in taken}
        except TooLarge:
            raise
        except InvalidType:
            return []
        old = store.ceilings.get(variable)
        if old is not None and solution.of(old.term, optional=True) in taken:
            merged |= old.merged
        if inhabited:
            found = self._meet_together(one, other, store) or self._meet(one, other, store)
        else:
            found = self._meet_many(one, other, store)
        stores = []
        for ceiling, after in [alternative for alternative in found if alternative.term is not BOTTOM or not inhabited]:
            for linked in after.given(Goal(variable, ceiling, INSIDE)) if type(ceiling) is Var else [after]:
                stores.append(linked.fork())
                stores[-1].ceilings = {**after.ceilings, variable: Ceiling(ceiling, frozenset(merged))}
        return stores


def _inhabiting(variable: Var, store: Constraints) -> Alternative:
    store = store.fork()
    store.inhabited |= {variable}
    return Alternative(variable, store)


def _demands(before: Constraints, after: Constraints, inner: set[Var]) -> frozenset[object]:
    """What `after` asks of the outer variables beyond what `before` does."""
    if after is before:
        return frozenset()
    found: list[tuple[Var, str, Term]] = [
        (v, "==", value) for v, value in after.settled.items() if v not in before.settled
    ]
    for variable, bounds in after.bounds.items():
        known = before.bounds_of(variable)
        if bounds is not known:
            found += [(variable, ">:", lower[0]) for lower in bounds.lowers if lower not in known.lowers]
            found += [
                (variable, "<:", upper) for upper in bounds.uppers if upper not in (*known.uppers, variable.upper, ANY)
            ]
    return frozenset([entry for entry in found if not (entry[0] in inner or entry[0].level or entry[2] in inner)])
