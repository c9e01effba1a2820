"""A family in the words and the syntax of a Julia user."""

import re
from typing import Final

from .editing import tidied
from .families import CONSTRUCT, DISPATCH, EXPLAIN, INTERSECT, SELECT, SPECIFICITY, SUBTYPE, Family
from .shapes import variable_stem
from .templates import BINDER, BOTTOM, EACH, HOLE, NEST, WHERE, Node, at_size, walk

OPERATION_NAMES: Final = {
    SUBTYPE: "`<:`",
    INTERSECT: "`typeintersect`",
    CONSTRUCT: "Building a type",
    EXPLAIN: "`explain`",
    DISPATCH: "Dispatch",
    SELECT: "Dispatch",
    SPECIFICITY: "`morespecific`",
}
SHOWN_SIZE: Final = 3
_INDEX: Final = r"\$\w|\$\(.*?\)"


def enclosed(tree: Node) -> str:
    return f"({tree})" if tree.head == WHERE else str(tree)


def in_julia(family: Family) -> str:
    """The query as one expression; for a family, at a size that shows its pattern."""
    left, right = (tidied(at_size(side, SHOWN_SIZE)) for side in (family.left, family.right))
    text = {
        INTERSECT: f"typeintersect({left}, {right})",
        CONSTRUCT: ", ".join([enclosed(side) for side in (left, right) if side.children]),
        SPECIFICITY: f"Base.morespecific({left}, {right})",
    }.get(family.operation, f"{enclosed(left)} <: {enclosed(right)}")
    if family.operation in (DISPATCH, SELECT):
        text = f"[{enclosed(left)} <: S for S in [{', '.join(map(enclosed, right.parts))}]]"
    return text + (f"  # at n = {SHOWN_SIZE}" if family.is_sized else "")


def _plural(tree: Node, variables: set[str]) -> str:
    if variable_stem(tree.head) in variables:
        return "type variables"
    noun = {"Union": "unions", "Tuple": "tuples", WHERE: "`where` types"}.get(tree.head)
    inside = " with type variables" if any(variable_stem(part.head) in variables for part in walk(tree)) else ""
    return (noun or ("parametric types" if tree.parts else "types")) + inside


def _growing_part(side: Node) -> str:
    """Such as "a tuple of n unions". Empty if nothing grows."""
    nodes = list(walk(side))
    variables = {variable_stem(part.parts[1].head) for part in nodes if part.head == BINDER}
    if any(part.head == BINDER and "$j" in f"{part.parts[0]}{part.parts[2]}" for part in nodes):
        return "a chain of n bounded variables"
    for part in nodes:
        if part.head == NEST:
            return f"n nested `{re.sub(_INDEX, 'i', str(part.parts[0])).replace(str(HOLE), '…')}`"
        for row in [row for row in part.parts if row.head == EACH and part.head != WHERE]:
            return f"a {'union' if part.head == 'Union' else 'tuple'} of n {_plural(row.parts[0], variables)}"
    return ""


def shape(family: Family) -> str:
    """What grows in a family, or else what the query is made of."""
    left, right = map(_growing_part, (family.left, family.right))
    if left and right:
        return f"{left}, on both sides" if left == right else f"{left} against {right}"
    heads = {part.head for side in (family.left, family.right) for part in walk(side) if part != BOTTOM}
    names = {"Union": "unions", WHERE: "type variables", "Vararg": "`Vararg`", "Type": "`Type`", "Tuple": "tuples"}
    return left or right or " and ".join([name for head, name in names.items() if head in heads][:2]) or "plain types"
