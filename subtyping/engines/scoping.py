"""Moves the `where`s of a right side inward, so that independent parts are solved apart."""

from ..caches import memo_table
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.nodes import Term, Tuple, Union, Var, Where

_SHARED = -1
_narrowest: dict[Term, Term] = memo_table()


def narrow_scopes(term: Term) -> Term:
    """The same right side, with each variable bound around only the element or member that uses it.

    Each binder keeps the usage that its original text gave it. Without that, moving a `where`
    into a union could make its variable diagonal.
    """
    if type(term) is not Where or type(term.core) not in (Tuple, Union):
        return term
    result = _narrowest.get(term)
    if result is None:
        variables, body = open_binders(term)
        result = _narrowest[term] = _bind(variables, body)
    return result


def _bind(variables: list[Var], body: Term) -> Term:
    if type(body) is Union:
        # A left variable can match a bare right one only while both stand in the union.
        if not any(type(member) is Var for member in body.parts):
            return intern.union([_bind(variables, member) for member in body.parts])
    elif type(body) is Tuple:
        owners: dict[Var, int] = {}
        for position, part in enumerate(body.parts):
            # `S where S<:B` would turn into B, and a variable in B would then count as used here.
            stays = position >= len(body.elements) or (type(part) is Var and len(part.variables) > 1)
            for variable in part.variables:
                owners[variable] = _SHARED if stays or variable in owners else position
        groups: dict[int, list[Var]] = {}
        for variable in variables:
            if variable in owners:
                groups.setdefault(owners[variable], []).append(variable)
        variables = groups.pop(_SHARED, [])
        elements = list(body.elements)
        for position, private in groups.items():
            elements[position] = close_binders(private, elements[position], keep_usage=True)
        body = intern.tuple_(tuple(elements), body.tail, body.length)
    return close_binders(variables, body, keep_usage=True)
