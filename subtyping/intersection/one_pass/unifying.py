"""Walks the two types, and works out a value or bounds for each variable."""

import itertools
from collections.abc import Callable, Sequence

from ...errors import InvalidType
from ...relation.loopholes import may_be_of_kind
from ...relation.screens import are_disjoint_by_name
from ...solver import Judge
from ...terms import intern
from ...terms.builtins import KIND_HEADS
from ...terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ...terms.nodes import CONCRETE, Bound, Data, Term, Tuple, Value, Where
from ..general.widening import named_in_bounds
from .cells import Cell, NeedsTheGeneral, Ref, Row, Scope, cell_of, cells_in, give_up, resolved
from .shapes import are_apart, lone_cells, may_name_types, near_members, takes_all, telling_length, without_idle
from .writing import bound_in, union_of, whole, written


class _Empty(Exception):
    pass


def meet_in_one_pass(judge: Judge, meet: Callable[[Term, Term], Term], left: Term, right: Term) -> Term | None:
    """`meet` intersects the parts that have no variable of the whole."""
    try:
        return _Pass(judge, meet).of(left, right)
    except _Empty:
        return BOTTOM
    except (NeedsTheGeneral, InvalidType):
        return None


class _Pass:
    def __init__(self, judge: Judge, meet: Callable[[Term, Term], Term]) -> None:
        self._judge, self._meet_closed = judge, meet
        self._cells: list[Cell] = []
        self._floor = 0  # the variables before this one are outside the bounds that are being met
        self._tuples = 0
        # Places where an invariant variable stands by itself. They wait until the parameters have been unified.
        self._waiting: list[tuple[list[Row | Ref], int, Ref, Ref]] = []

    def of(self, left: Term, right: Term) -> Term:
        found = self._by_shape((left, ()), (right, ())) or give_up()
        for elements, position, one, other in self._waiting:
            elements[position] = self._settled(one, other)
        self._settle_bounds(0)
        self._judge.spend(len(self._cells))
        return whole(found)

    def _entered(self, ref: Ref) -> Ref:
        term, scope = ref
        while type(term) is Where:
            if term.usage and (term.lower is not BOTTOM or named_in_bounds(term.body) & 1):
                give_up()
            self._cells.append(Cell(term, scope, len(self._cells)))
            term, scope = term.body, (self._cells[-1], *scope)
        return term, scope

    def _meet(self, left: Ref, right: Ref) -> Row | Ref | None:
        """None if the place has to wait."""
        left, right = without_idle(left) if left[0].loose else left, without_idle(right) if right[0].loose else right
        if left[0] is ANY or right[0] is ANY:
            return right if left[0] is ANY else left
        if left[0].loose or right[0].loose:
            return self._by_shape(left, right)
        found = self._meet_closed(left[0], right[0])
        if found is BOTTOM:
            raise _Empty
        return found, ()

    def _by_shape(self, left: Ref, right: Ref) -> Row | Ref | None:
        if type(left[0]) is Bound or type(right[0]) is Bound:
            return self._meet_variable(*((left, right) if type(left[0]) is Bound else (right, left)))
        low, high = left[0].head, right[0].head
        if low is None or high is None:
            union, other = (left, right) if low is None else (right, left)
            if not (near := near_members(union, other)):
                raise _Empty
            if len(near) == 1 and near[0].head:
                # The variables of the members that go are no longer held to anything, as they were not in this one.
                return self._meet((near[0], self._entered(union)[1]), other)
            found = self._meet_members(left, right)
            if found[0] is BOTTOM:
                raise _Empty
            return found
        if high not in low.ancestors:
            if low not in high.ancestors:
                raise _Empty
            left, right, low, high = right, left, high, low
        (first, ours), (second, theirs) = self._entered(left), self._entered(right)
        if low in KIND_HEADS:
            # No type says "of this kind". The kind is left out, if there is a bound and the variable can learn no more.
            cell = cell_of((second.parts[0], theirs)) if high is TYPE_HEAD else None
            return (second, theirs) if cell and cell.uppers and cell.is_lone() else give_up()
        if type(first) is Tuple and type(second) is Tuple:
            if len(first.elements) < len(second.elements):
                return self._meet_tuples(second, theirs, first, ours)
            return self._meet_tuples(first, ours, second, theirs)
        sources = first.parts if low is high else low.passes.get(high, ())
        if len(sources) != len(second.parts):
            give_up()
        for source, part in zip(sources, second.parts):
            if isinstance(source, int):
                source = first.parts[source]
            elif low is not high and source.loose:
                give_up()
            if source is not part or part.loose:
                self._unify((source, ours), (part, theirs))
        return first, ours

    def _meet_variable(self, variable: Ref, other: Ref) -> Ref | None:
        cell, rival = cell_of(variable), cell_of(other)
        assert cell is not None
        if not cell.is_diagonal or (rival and not rival.is_diagonal):
            return None
        if rival:
            self._unify(variable, other)
        elif may_name_types(other[0]):
            give_up()
        else:
            (cell_of(resolved(variable)) or cell).uppers.append(other)
        return variable

    def _settled(self, one: Ref, other: Ref) -> Ref:
        one, other = resolved(one), resolved(other)
        if not (one[0].loose or other[0].loose) and Value not in (type(one[0]), type(other[0])):
            found = self._meet_closed(one[0], other[0])
            return (found, ()) if found is not BOTTOM else give_up()
        for variable, bound in (one, other), (other, one):
            if (cell := cell_of(variable)) and not cell.is_diagonal:
                uppers = [upper for upper, _ in cell.uppers if not (upper.loose or bound[0].loose)]
                if cell is cell_of(bound) or any(self._judge.holds(upper, bound[0]) for upper in uppers):
                    return variable
                if cell.lower[0] is not BOTTOM or type(bound[0]) is Value or may_name_types(bound[0]):
                    continue
                if not bound[0].flags & CONCRETE:
                    # No type says "in both T and X", but a new variable below both does.
                    self._cells.append(part := Cell(intern.PART, (), len(self._cells)))
                    part.uppers, bound = [bound, *cell.uppers], (intern.bound(0), (part,))
                cell.lower = bound
                return bound
        give_up()

    def _meet_tuples(self, left: Tuple, ours: Scope, right: Tuple, theirs: Scope) -> Row:
        """`left` has no fewer fixed elements."""
        self._tuples += 1
        surplus, slots, tail = len(left.elements) - len(right.elements), right.elements, right.tail
        if surplus:
            if tail is None:
                raise _Empty
            # Each use would need variables of its own.
            if surplus > 1 and tail.loose and type(tail) not in (Bound, Data):
                give_up()
            slots += (tail,) * surplus
        row = Row([], None, None)
        for position, (element, slot) in enumerate(zip(left.elements, slots)):
            if element is slot and not element.loose:
                row.elements.append((element, ()))
                continue
            found = self._meet((element, ours), (slot, theirs))
            row.elements.append(found or (ANY, ()))
            if found is None:
                self._waiting.append((row.elements, position, (element, ours), (slot, theirs)))
        if left.tail is None or tail is None:
            for length, scope, count in (left.length, ours, 0), (right.length, theirs, surplus):
                if length:
                    self._unify((length, scope), (intern.integer(count), ()))
        else:
            lengths = [ref for side in ((left, ours), (right, theirs)) if (ref := telling_length(*side))]
            if surplus and telling_length(right, theirs):
                give_up()
            if len(lengths) > 1:
                self._unify(*lengths)
            fixed = [(element, ours) for element in left.elements] + [(slot, theirs) for slot in slots]
            rest = self._meet_many((left.tail, ours), (tail, theirs), fixed)
            if rest[0] is not BOTTOM:
                row.tail, row.length = rest, lengths[0] if lengths else None
            elif BOTTOM in (resolved((left.tail, ours))[0], resolved((tail, theirs))[0]):
                give_up()  # subtyping does not take a run of `Union{}` for an empty one
            elif lengths:
                self._unify(lengths[0], (intern.integer(0), ()))
        return row

    def _meet_many(self, one: Ref, other: Ref, fixed: list[Ref]) -> Ref:
        """The element of two Varargs. There may be none, so it must ask nothing of a variable used elsewhere."""
        for variable, bound in (one, other), (other, one):
            cell, rival = cell_of(variable), cell_of(bound)
            if not cell or not cell.is_diagonal or cell.value or self._tuples > 1 or cell in cells_in([*fixed]):
                continue
            # It has no other use, so it can be whatever the other side asks, and `Union{}` if there is no element.
            if rival and cell_of(resolved(bound)) and rival.is_diagonal:
                if all(self._is_surely_below(resolved(bound), upper) for upper in cell.uppers):
                    return bound
            elif not (rival or self._is_surely_below(variable, bound) or are_apart(one, other)):
                return self._meet_variable(variable, bound) or give_up()
        return self._meet_bounds(resolved(one), resolved(other))

    def _unify(self, kept: Ref, other: Ref) -> None:
        kept, other = resolved(kept), resolved(other)
        cell, rival = cell_of(kept), cell_of(other)
        if cell and rival:
            if rival.serial < self._floor <= cell.serial:
                cell.value = other
            elif cell is rival:
                pass
            elif cell.serial < self._floor:
                rival.value = kept if rival.serial >= self._floor else give_up()
            else:
                if rival.lower[0] is not BOTTOM:
                    cell.lower = rival.lower if cell.lower[0] is BOTTOM else give_up()
                cell.uppers += rival.uppers
                rival.value, rival.uppers, rival.lower = kept, [], (BOTTOM, ())
        elif free := cell or rival:
            value = other if cell else kept
            if free.serial < self._floor or (value[0].loose and free in cells_in([value])):
                give_up()
            free.value = value
        elif not (kept[0].loose or other[0].loose):
            if not self._judge.equal(kept[0], other[0]):
                raise _Empty
        elif type(kept[0]) is Data and type(other[0]) is Data:
            if kept[0].head is not other[0].head:
                raise _Empty
            for one, two in zip(kept[0].parts, other[0].parts):
                self._unify((one, kept[1]), (two, other[1]))
        else:
            self._unify_partly_applied(kept, other)

    def _unify_partly_applied(self, kept: Ref, other: Ref) -> None:
        """As in `Array{T}`. The parameters that are given must be equal, and the rest then be written alike."""
        count = len(self._cells)
        (first, ours), (second, theirs) = self._entered(kept), self._entered(other)
        if type(first) is not Data or first.head is not second.head or type(second) is not Data:
            give_up()
        if any(cell.lower[0] is not BOTTOM for cell in self._cells[count:]):
            give_up()
        del self._cells[count:]
        own, rival = (1 << len(ours) - len(kept[1])) - 1, (1 << len(theirs) - len(other[1])) - 1
        for one, two in zip(first.parts, second.parts):
            if not (one.loose & own or two.loose & rival):
                self._unify((one, ours), (two, theirs))
        around = list(cells_in([kept, other]))
        if written(kept, around) is not written(other, around):
            give_up()

    def _closed(self, ref: Ref) -> Term:
        return ref[0] if not ref[0].loose else give_up() if cells_in([ref]) else written(ref, [])

    def _settle_bounds(self, first: int) -> None:
        """Holds each value to its bounds, which can give others a value, and then makes one bound of each rest."""
        while valued := [
            cell for cell in self._cells[first:] if cell.value and (cell.uppers or cell.lower[0] is not BOTTOM)
        ]:
            for cell in valued:
                assert cell.value
                uppers, lower, cell.uppers, cell.lower = cell.uppers, cell.lower, [], (BOTTOM, ())
                if lower[0] is not BOTTOM and not self._judge.holds(self._closed(lower), self._closed(cell.value)):
                    raise _Empty
                for upper in uppers:
                    self._require_below(resolved(cell.value), resolved(upper))
        for cell in self._cells[first:]:
            if not cell.value and (len(cell.uppers) > 1 or cell.is_diagonal or cell.lower[0] is not BOTTOM):
                self._merge_bounds(cell)

    def _require_below(self, value: Ref, upper: Ref) -> None:
        if value[0] is BOTTOM or upper[0] is ANY:
            return
        if not ((value[0].loose or upper[0].loose) and cells_in([value, upper])):
            low, high = written(value, []), written(upper, [])
            if not self._judge.holds(low, high):
                raise NeedsTheGeneral if may_be_of_kind(low, high) else _Empty
        elif not self._is_surely_below(value, upper):
            name, members = value[0].head, intern.members(upper[0])
            if (
                type(value[0]) is not Data
                or not name
                or TYPE_HEAD in name.ancestors
                or not all(m.head for m in members)
            ):
                give_up()
            if not (above := [member for member in members if member.head in name.ancestors]):
                raise _Empty
            # For a name with all its parameters, to share a value with a name above it is to be below that.
            self._by_shape(value, (above[0], upper[1])) if len(above) == 1 else give_up()

    def _is_surely_below(self, low: Ref, high: Ref) -> bool:
        """Whatever the variables turn out to be."""
        if high[0] is ANY:
            return True
        if cell := cell_of(low):
            is_same = cell is cell_of(high)
            return is_same or any(
                self._is_surely_below(resolved(upper), high) for upper in cell.uppers if type(upper[0]) is not Bound
            )
        if high[0].loose or type(high[0]) is Value or type(low[0]) is Value:
            return False
        if not low[0].loose:
            return self._judge.holds(low[0], high[0])
        names = [member.head for member in intern.members(high[0]) if takes_all(member)]
        return all(
            m.head and any(name in m.head.ancestors for name in names) for m in intern.members(intern.core(low[0]))
        )

    def _merge_bounds(self, cell: Cell) -> None:
        if cell.is_diagonal and any(may_name_types(bound[0]) for bound in cell.uppers):
            give_up()
        upper = cell.uppers[0] if cell.uppers else (ANY, ())
        # With a lower bound, the upper ones may have been copied to another variable.
        is_own = len(cell.uppers) > 1 and cell.lower[0] is BOTTOM and cell.binder is not intern.PART
        lone = [found for bound in cell.uppers for found in lone_cells(bound)] if is_own else []
        for bound in cell.uppers[1:]:
            upper = self._meet_bounds(resolved(upper), resolved(bound), lone)
        cell.uppers = [upper]
        if cell.lower[0] is not BOTTOM and not self._is_surely_below(cell.lower, upper):
            if not self._judge.holds(self._closed(cell.lower), self._closed(upper)):
                give_up()
        if not upper[0].loose and (upper[0] is cell.lower[0] or (cell.is_diagonal and upper[0].flags & CONCRETE)):
            cell.value, cell.uppers, cell.lower = upper, [], (BOTTOM, ())

    def _meet_bounds(self, one: Ref, other: Ref, lone: Sequence[Cell] = ()) -> Ref:
        """What lies below them may be empty, so this must ask nothing of any variable outside them but `lone`."""
        if not ((one[0].loose or other[0].loose) and cells_in([one, other])):
            ends = written(one, []), written(other, [])
            return give_up() if Value in map(type, ends) else self._meet_closed(*ends), ()
        for low, high in (one, other), (other, one):
            if self._is_surely_below(low, high):
                return low
        return (BOTTOM, ()) if are_apart(one, other) else self._meet_members(one, other, lone)

    def _meet_members(self, one: Ref, other: Ref, lone: Sequence[Cell] = ()) -> Ref:
        """Each pair of members by itself, with variables of its own. It gives up if one asks something of another."""
        around, pieces, outer_floor = list(cells_in([one, other])), [], self._floor
        if one[0] is other[0] and written(one, around) is written(other, around):
            return one
        everything = itertools.product(*[intern.members(intern.core(ref[0])) for ref in (one, other)])
        pairs = [pair for pair in everything if not are_disjoint_by_name(*pair)]
        # A variable that is nowhere else can be whatever one pair asks, though not what two do.
        lent = {cell: cell.serial for cell in around if len(pairs) == 1 and cell in lone and cell.serial >= outer_floor}
        for first, second in pairs:
            if not {None, TUPLE_HEAD}.isdisjoint([first.head, second.head]):
                give_up()
            self._floor = len(self._cells)
            for cell in lent:
                cell.serial = len(self._cells)
                self._cells.append(cell)
            try:
                found = self._by_shape((first, self._entered(one)[1]), (second, self._entered(other)[1])) or give_up()
                self._settle_bounds(self._floor)
                around += self._taken_back(lent)
                own = [cell for cell in cells_in([found]) if cell.serial >= self._floor]
                pieces.append(bound_in(found, around, own))
            except _Empty:
                for cell in lent:
                    cell.value, cell.uppers, cell.lower = (BOTTOM, ()), [], (BOTTOM, ())
            self._judge.spend()
            del self._cells[self._floor :]
        self._floor = outer_floor
        return union_of(pieces), tuple(reversed(around))

    def _taken_back(self, lent: dict[Cell, int]) -> list[Cell]:
        """The variables that now stand for these. They are bound outside the piece, so they must not depend on it."""
        ends = {cell: resolved((intern.bound(0), (cell,))) for cell in lent}
        heirs = {
            heir: lent[cell] for cell, end in ends.items() if (heir := cell_of(end)) and heir.serial >= self._floor
        }
        if any(cell.serial >= self._floor and cell not in heirs for cell in cells_in([*ends.values()])):
            give_up()
        for heir, serial in heirs.items():
            heir.serial = serial
        return [heir for heir in heirs if heir not in lent]
