"""Moves each `where` inward, so that independent parts are solved apart. Logic calls this miniscoping.

    Tuple{Union{A, B}, Union{A, B}} <: Tuple{S, T} where {S, T}

As written, S and T are chosen for each of the four members of the left. Since each is used in one element only, the
right equals `Tuple{(S where S), (T where T)}`, and the elements are two closed questions. A variable is not moved if
that would change how often it counts for the diagonal rule.

Corpus: growth/unions-independent-vars
"""

from typing import Final

from ..caches import memo_table
from ..terms import intern
from ..terms.binding import close_around_part, open_binders
from ..terms.intern import TUPLE_HEAD
from ..terms.nodes import Term, Tuple, Union, Var, Where

_SHARED: Final = -1
_narrowest: Final[dict[Term, Term]] = memo_table()
_unrolled: Final[dict[Term, Term]] = memo_table()


class _WouldBeDiagonal(Exception):
    """A variable that is invariant in one member of a union would be diagonal in another, if bound apart."""


def narrow_scopes(term: Term, unroll: bool = False) -> Term:
    """An equal type, with each outer variable bound around only the element or member that uses it.

    Only with `unroll` is a chain of bounds through tuples written out at its element.
    """
    if type(term) is not Where or type(term.core) not in (Tuple, Union):
        return term
    known = _unrolled if unroll else _narrowest
    result = known.get(term)
    if result is None:
        try:
            result = _Narrowing(unroll).bind(*open_binders(term))
        except _WouldBeDiagonal:
            result = term
        known[term] = known[result] = result
    return result


class _Narrowing:
    __slots__ = ("_done", "_unroll")

    def __init__(self, unroll: bool) -> None:
        self._unroll = unroll
        self._done: dict[tuple[object, Term], Term] = {}

    def bind(self, variables: list[Var], body: Term) -> Term:
        variables = [variable for variable in variables if variable in body.variables]
        if not variables:
            return body
        key = tuple(variables), body
        if key not in self._done:
            if type(body) is Union:
                self._done[key] = self._in_union(variables, body)
            elif type(body) is Tuple:
                self._done[key] = self._in_tuple(variables, body)
            else:
                self._done[key] = _close(variables, body)
        return self._done[key]

    def _in_union(self, variables: list[Var], body: Union) -> Term:
        # Bound by itself, a bare variable would turn into its upper bound, which does not take all that it does.
        bare = set(variables).intersection(body.parts)
        if len(bare) == 1 and len(next(iter(bare)).variables) > 1:
            return _close(variables, body)
        members = [self.bind(variables, member) for member in body.parts if member not in bare]
        return intern.union([*members, _close(variables, intern.union(bare))])

    def _in_tuple(self, variables: list[Var], body: Tuple) -> Term:
        owners: dict[Var, int] = {}
        for position, part in enumerate(body.parts):
            for variable in part.variables:
                owners[variable] = _SHARED if position >= len(body.elements) or variable in owners else position
        private = {variable for variable in variables if owners[variable] != _SHARED}
        for part in body.elements:
            if type(part) is Var and len(part.variables) > 1:
                # `S where S<:B` would turn into B, and a variable in B that is used elsewhere would then count here.
                if not part.variables <= private or (not self._unroll and _unrolls(part)):
                    owners |= dict.fromkeys(part.variables, _SHARED)
        groups: dict[int, list[Var]] = {}
        for variable in variables:
            groups.setdefault(owners[variable], []).append(variable)
        shared = groups.pop(_SHARED, [])
        elements = list(body.elements)
        for position, own in groups.items():
            elements[position] = self.bind(own, elements[position])
        return _close(shared, intern.tuple_(tuple(elements), body.tail, body.length))


def _unrolls(variable: Var) -> bool:
    """Whether its bounds hold tuples, so that writing them out would lead to the same question a level down."""
    return any(member.head is TUPLE_HEAD for link in variable.variables for member in intern.members(link.upper))


def _close(variables: list[Var], body: Term) -> Term:
    closed = close_around_part(variables, body)
    if closed is None:
        raise _WouldBeDiagonal
    return closed
