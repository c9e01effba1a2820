"""Tells the members of a union that are too costly to compare with each other.

    Union{(A where {T1<:Union{Int, T0}, T2<:Union{Int, T1}, ...}), (B where ...)}

To build a union, Julia drops each member that is below another, and here that one comparison is a hard query. The
union holds the same values with both members, so both stay.

Corpus: reports/long-bound-tuple-of-unions
"""

from .. import tuning
from ..terms.nodes import Bound, Term, Tuple, Union, Where


def tangled_among(members: list[Term]) -> set[Term]:
    """Those whose bounds form long chains of choices, and those with many variables if they are many themselves."""
    quantified = [member for member in members if type(member) is Where]
    crowd = [member for member in quantified if _count_variables(member) > tuning.TANGLED_CROWD]
    return {*filter(_has_long_chain, quantified), *(crowd if len(crowd) > tuning.TANGLED_CROWD else ())}


def _count_variables(term: Term) -> int:
    count = 0
    while type(term) is Where:
        count, term = count + 1, term.body
    return count


def _has_long_chain(term: Term) -> bool:
    """Whether the upper bounds of its variables have many unions with a covariant variable in them."""
    exposing: dict[Term, bool] = {}
    links = 0

    def exposes(node: Term) -> bool:
        nonlocal links
        if not node.loose or type(node) not in (Tuple, Union):
            return type(node) is Bound
        if node not in exposing:
            exposing[node] = True in [exposes(part) for part in node.parts]
            links += exposing[node] and type(node) is Union
        return exposing[node]

    while type(term) is Where and links <= tuning.TANGLED_LINKS:
        # An index means another variable under each binder.
        exposing.clear()
        exposes(term.upper)
        term = term.body
    return links > tuning.TANGLED_LINKS
