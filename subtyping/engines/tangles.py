"""Tells the types whose bounds form long chains of choices, which are costly to compare with each other."""

from typing import Final

from ..terms.nodes import Bound, Term, Tuple, Union, Where

_FEW_LINKS: Final = 3


def is_tangled(term: Term) -> bool:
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

    while type(term) is Where and links <= _FEW_LINKS:
        # An index means another variable under each binder.
        exposing.clear()
        exposes(term.upper)
        term = term.body
    return links > _FEW_LINKS
