"""Writes what the pass found as a term. `around` has the variables of the result, outermost first."""

from ...terms import intern
from ...terms.build import Vararg, make_tuple, make_union
from ...terms.intern import ANY, BOTTOM
from ...terms.nodes import CONCRETE, Bound, Data, Term, Tuple, Union, Value, Where
from ...terms.occurrences import Usage
from ...terms.substitution import check_application, check_arguments
from .cells import Cell, Ref, Row, Scope, cells_in, give_up


def whole(found: Row | Ref) -> Term:
    """A variable that only one element has is bound around that element."""
    if not isinstance(found, Row):
        return bound_in(found, [], list(cells_in([found])))
    shared = cells_in(found.rest) if found.tail else {}
    elements: list[Term] = []
    places: dict[int, dict[Cell, None]] = {}
    seen: dict[Cell, None] = {}
    for position, element in enumerate(found.elements):
        if isinstance(element, Row) or element[0].loose:
            cells = places[position] = cells_in([element])
            for cell in cells:
                (shared if cell in seen else seen)[cell] = None
        elements.append(ANY if isinstance(element, Row) else element[0])
    outer = [cell for cell in seen | shared if cell in shared] if shared else []
    for position, cells in places.items():
        elements[position] = bound_in(found.elements[position], outer, [cell for cell in cells if cell not in shared])
    return _wrapped(_row(elements, found, outer), [], outer)


def bound_in(found: Row | Ref, around: list[Cell], own: list[Cell]) -> Term:
    """Under a `where` for each of `own`."""
    return _wrapped(written(found, around + own), around, own) if own else written(found, around)


def written(found: Row | Ref, around: list[Cell]) -> Term:
    if isinstance(found, Row):
        return _row([written(element, around) for element in found.elements], found, around)
    return _term(*found, around, 0, 0) if found[0].loose else found[0]


def _wrapped(body: Term, outer: list[Cell], own: list[Cell]) -> Term:
    for count in reversed(range(len(own))):
        cell, around = own[count], outer + own[:count]
        upper = written(cell.uppers[0], around) if cell.uppers else ANY
        if type(body) is Bound:
            body = upper if not body.index else give_up()
            continue
        # The general intersection has tighter spellings: with the bound for its variable, or with a `where` inside it.
        if type(upper) is Value or (upper.flags & CONCRETE and body.uses.surely_once & 1):
            give_up()
        if cell.is_diagonal and upper.loose and any(inner.is_of_one_element() for inner in cells_in([*cell.uppers])):
            give_up()
        body = intern.where(written(cell.lower, around), upper, body, cell.binder.name)
        if (body.usage > Usage.ONCE and not cell.is_diagonal) or (upper is BOTTOM and body.body.uses.in_tuple & 1):
            give_up()
    return body


def _row(elements: list[Term], row: Row, around: list[Cell]) -> Term:
    return _tuple(elements, row.tail and written(row.tail, around), row.length and written(row.length, around))


def _term(term: Term, scope: Scope, around: list[Cell], own: int, shift: int) -> Term:
    """`own` counts the binders entered within `term`'s reference, and `shift` those of the result outside it."""
    if not term.loose >> own:
        return term
    if type(term) is Bound:
        cell = scope[term.index - own]
        if cell.value:
            return _term(*cell.value, around, 0, shift + own)
        return intern.bound(len(around) - 1 - around.index(cell) + shift + own)
    parts = list(term.parts)
    for position, part in enumerate(parts):
        if part.loose:
            parts[position] = _term(part, scope, around, own + (position == 2 and type(term) is Where), shift)
    if tuple(parts) == term.parts:
        return term
    if type(term) is Data:
        _check_parameters(term, parts)
        return intern.data(term.head, tuple(parts))
    if type(term) is Tuple:
        fixed = len(term.elements)
        return _tuple(parts[:fixed], *[*parts[fixed:], None, None][:2])
    if type(term) is Where and parts[2].loose & 1 and Value not in map(type, parts):
        is_empty = parts[1] is BOTTOM and (term.usage or parts[2].uses.in_tuple & 1 or parts[0] is not BOTTOM)
        return give_up() if is_empty else intern.where(parts[0], parts[1], parts[2], term.name)
    if type(term) is not Union:
        give_up()
    return union_of(parts)


def union_of(members: list[Term]) -> Term:
    """Members with variables must have unrelated names, as no other could be dropped."""
    if len(members) < 2 or not any(member.loose for member in members):
        return make_union(members)
    heads = {member.head for member in members}
    if len(heads) < len(members) or not all(head and heads.isdisjoint(list(head.ancestors)[1:]) for head in heads):
        give_up()
    return intern.union(members)


def _tuple(elements: list[Term], tail: Term | None, length: Term | None) -> Term:
    if Value in map(type, elements) or type(tail) is Value or tail is BOTTOM:
        give_up()
    if length is None or not length.loose:
        return make_tuple(elements, Vararg(tail, length) if tail else None)
    return (
        intern.tuple_(tuple(elements), tail, length) if type(length) is Bound and BOTTOM not in elements else give_up()
    )


def _check_parameters(term: Data, parts: list[Term]) -> None:
    """A signature's variable may be wider than the declaration allows, which binds closed arguments only."""
    for declared, old, new in zip(term.head.parameters, term.parts, parts):
        # The bound of a `NamedTuple`'s types is a tuple, and they must also fit its names.
        rests_on_others = declared.lower.variables or declared.upper.variables or type(declared.upper) is Tuple
        if new.loose or not (old.loose or (rests_on_others and not any(part.loose for part in parts))):
            continue
        if declared.lower is BOTTOM and (new is BOTTOM or declared.upper is ANY):
            continue
        if not rests_on_others:
            check_arguments([declared], [new], term.head.name)
        elif any(part.loose for part in parts):
            give_up()
        else:
            check_application(term.head, parts, term.head.name)
