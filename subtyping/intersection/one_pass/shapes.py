"""What the pass can tell from the way a part is written, without unifying anything."""

from ...relation.screens import are_disjoint_by_name
from ...terms import intern
from ...terms.build import make_union
from ...terms.builtins import KIND_HEADS
from ...terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ...terms.nodes import IRREGULAR, Bound, Data, Term, Tuple, Union
from ...terms.occurrences import Usage
from .cells import Cell, Ref, Scope, cell_of


def ceiling(ref: Ref) -> Ref:
    """The upper bound that a variable was written with, or any other type itself."""
    cell = cell_of(ref)
    return (cell.binder.upper, ref[1][ref[1].index(cell) + 1 :]) if cell else ref


def without_idle(ref: Ref) -> Ref:
    """A variable that is used once, by itself or as a member of a union, says no more than its bound."""
    term, scope = ref
    if type(term) is Bound:
        return without_idle(ceiling(ref)) if scope[term.index].binder.usage == Usage.ONCE else ref
    if type(term) is Union and term.loose:
        members = [without_idle((member, scope))[0] if type(member) is Bound else member for member in term.parts]
        return ref if any(member.loose for member in members) else (make_union(members), ())
    return ref


def telling_length(row: Tuple, scope: Scope) -> Ref | None:
    """None if any length will do, as for a variable that has no other use."""
    if row.length is None:
        return None
    cell = cell_of((row.length, scope))
    if cell and cell.binder.body is row and cell.binder.upper is ANY and cell.binder.lower is BOTTOM:
        if not any(part.loose & 1 for part in row.parts[:-1]):
            return None
    return row.length, scope


def takes_all(term: Term) -> bool:
    """Whether this is a bare name. With declared bounds it is not enough, as a signature's variable may be wider."""
    if term.head is None or term is not term.head.wrapper:
        return False
    return all(own.upper is ANY and own.lower is BOTTOM for own in term.head.parameters)


def _outline(ref: Ref) -> list[Term]:
    """Its members, with those of the bound in place of a variable."""
    tops = [ceiling((member, ref[1]))[0] for member in intern.members(ref[0])]
    return [member for top in tops for member in intern.members(intern.core(top))]


def are_apart(one: Ref, other: Ref) -> bool:
    theirs = _outline(other)
    return all(are_disjoint_by_name(first, second) for first in _outline(one) for second in theirs)


def near_members(union: Ref, other: Ref) -> list[Term]:
    """Those that may share a value with `other`."""
    term, scope = union
    near = []
    for member in intern.members(intern.core(term)):
        # To drop a diagonal variable would change how often it is used.
        cell = cell_of((member, scope)) if type(term) is Union else None
        if not ((member.head or (cell and not cell.is_diagonal)) and are_apart((member, scope), other)):
            near.append(member)
    return [member for member in near if len(near) < 2 or not _differ_in_a_parameter(member, other[0])]


def _differ_in_a_parameter(one: Term, other: Term) -> bool:
    """As a vector and a matrix do, whatever their variables are."""
    low, high = intern.core(one), intern.core(other)
    if type(low) is not Data or type(high) is not Data:
        return False
    if high.head not in low.head.ancestors:
        low, high = high, low
    for source, part in zip(low.parts if low.head is high.head else low.head.passes.get(high.head, ()), high.parts):
        own = low.parts[source] if isinstance(source, int) else source
        if own is not part and not (own.flags | part.flags) & IRREGULAR:
            return True
    return False


def may_name_types(term: Term) -> bool:
    """A type is of its kind and of its `Type{...}` at once, which a diagonal variable can tell apart."""
    if type(term) in (Union, Tuple):
        return any(map(may_name_types, term.parts))
    return term.head in (None, TYPE_HEAD, TUPLE_HEAD) or term.head in KIND_HEADS


def lone_cells(ref: Ref) -> list[Cell]:
    """The variables that this part names, and that their signature names nowhere else."""
    term, scope = ref
    return [cell for index, cell in enumerate(scope) if term.loose >> index & 1 and cell.is_lone()]
