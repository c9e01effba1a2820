"""What a family looks like: its likely cause, and a fingerprint that its duplicates share."""

import re
from collections.abc import Iterator
from typing import Final

from .families import Family
from .templates import AFTER, BEFORE, BELOW, BINDER, EACH, HOLE, NEST, WHERE, Node, is_sized, walk

LEFT_UNIONS: Final = "left unions enumerated jointly"
RIGHT_CHOICES: Final = "right choices undone in order"
INVARIANT_NESTING: Final = "both directions re-checked at each invariant level"
SHARED_BOUNDS: Final = "shared bounds walked as trees"
COVER: Final = "tuple of unions against a union of tuples"
OTHER: Final = "other"

_COVARIANT: Final = ("Tuple", "NTuple", "Union", "Vararg", WHERE, BINDER, EACH, BEFORE, AFTER, NEST)
_STRUCTURAL: Final = (*_COVARIANT, BELOW, ">:", "Type", "Methods")


def _covariant(tree: Node) -> Iterator[Node]:
    yield tree
    for part in tree.parts if tree.head in _COVARIANT else ():
        yield from _covariant(part)


def _has_choice(tree: Node) -> bool:
    return tree.head == "Union" and (len(tree.parts) > 1 or any(part.head == EACH for part in tree.parts))


def _repeats_a_union(tree: Node) -> bool:
    """Whether many covariant positions each hold a union, directly or as the bound of a variable."""
    bounded = {
        part.parts[1].head for part in walk(tree) if part.head == BINDER and any(map(_has_choice, _covariant(part)))
    }
    return any(
        _has_choice(inner) or inner.head in bounded
        for outer in walk(tree)
        if outer.head in ("Tuple", NEST)
        for repeat in (outer.parts if outer.head == "Tuple" else (outer,))
        if repeat.head in (EACH, NEST)
        for inner in _covariant(repeat.parts[0])
    )


def _offers_tuples(tree: Node) -> bool:
    """Whether some union has several tuples as members."""
    for union in filter(_has_choice, _covariant(tree)):
        members = [part.parts[0] if part.head == WHERE else part for part in union.parts]
        rows = [part for part in members if part.head == "Tuple" and (is_sized(part) or "Vararg" in str(part))]
        if len(rows) > 1 or any(part.head == EACH and part.parts[0].head == "Tuple" for part in members):
            return True
    return False


def likely_cause(family: Family) -> str:
    """A guess from the family's shape alone. It is most often right for a minimal family."""
    sides = family.left, family.right
    nodes = [part for side in sides for part in walk(side)]
    if not family.is_sized:
        unions = [part for part in _covariant(family.left) if _has_choice(part)]
        tuples = sum(
            part.head == "Tuple" for union in _covariant(family.right) if union.head == "Union" for part in union.parts
        )
        return OTHER if not unions else COVER if tuples > 1 else LEFT_UNIONS
    if any(part.head == BINDER and "$j" in f"{part.parts[0]}{part.parts[2]}" for part in nodes):
        return SHARED_BOUNDS
    steps = [part.parts[0] for part in nodes if part.head == NEST]
    if any(HOLE in walk(step) and HOLE not in _covariant(step) for step in steps):
        return INVARIANT_NESTING
    if _repeats_a_union(family.left):
        return COVER if _offers_tuples(family.right) else LEFT_UNIONS
    if family.operation == "intersect" and _repeats_a_union(family.right):
        return LEFT_UNIONS
    return RIGHT_CHOICES if any(map(_has_choice, walk(family.right))) else OTHER


def variable_stem(name: str) -> str:
    """`T` for each of `T0`, `T$i`, `T$j` and `T$n`."""
    return re.sub(r"(\$\w|\d+)$", "", name) + "$" if re.search(r"(\$\w|\d)$", name) else name


def _outline(tree: Node, variables: set[str], names: dict[str, str]) -> str:
    """The shape, with names and leaf types erased, and leaves in tuples dropped as padding."""
    if tree.children is None and variable_stem(tree.head) in variables:
        return names.setdefault(variable_stem(tree.head), "V" if "$" in variable_stem(tree.head) else f"v{len(names)}")
    if tree == HOLE:
        return "_"
    parts = [_outline(part, variables, names) for part in tree.parts]
    if tree.head == WHERE:
        bounds = [text for text in parts[1:] if text]
        return parts[0] + (f" where {' '.join(bounds)}" if bounds else "")
    if tree.head == BINDER:
        return "" if parts[0] == parts[2] == "." else f"{parts[0]}<{parts[1]}<{parts[2]}"
    if tree.head == EACH:
        return parts[0] and f"each({parts[0]})"
    if tree.head == "Union":
        parts = sorted(set(parts))
    elif tree.head != NEST and any(part != "." for part in parts):
        parts = [part for part in parts if part != "."]
    if tree.head not in _STRUCTURAL and all(part == "." for part in parts):
        return "."
    return f"{tree.head if tree.head in _STRUCTURAL else 'P'}({','.join(parts)})" if parts else "."


def fingerprint(family: Family) -> str:
    """The same for families that differ only in names, leaf types, inert padding or, for ∩, order."""
    outlines = []
    for side in family.left, family.right:
        variables = {variable_stem(part.parts[1].head) for part in walk(side) if part.head == BINDER}
        outlines.append(_outline(side, variables, {}))
    return f"{family.operation}: {' | '.join(sorted(outlines) if family.operation == 'intersect' else outlines)}"


def features(family: Family) -> frozenset[str]:
    """The parent-child pairs of the fingerprint. A family that has all of another's may well contain it."""
    found = set()
    for side, outline in enumerate(fingerprint(family).partition(": ")[2].split(" | ")):
        parents = [family.operation]
        for token in re.findall(r"[\w<:>]+\(|\)|[vV_]", outline):
            if token == ")":
                parents.pop()
                continue
            found.add(f"{0 if family.operation == 'intersect' else side} {parents[-1]} {token}")
            if token.endswith("("):
                parents.append(token)
    return frozenset(found)
