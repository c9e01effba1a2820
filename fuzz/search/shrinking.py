"""Shrinks a family for as long as it keeps its symptom.

Hypothesis shrinks choices and needs a test that never wavers. Timings do waver, and the two sides
must often change together, so this works on the trees themselves.
"""

import time
from collections.abc import Callable, Iterator
from typing import Final, TypeVar

from ..queries.editing import binder_name, is_well_formed, mentioned, tidied
from ..queries.families import Family
from ..queries.shapes import variable_stem
from ..queries.templates import (
    AFTER,
    ANY,
    BEFORE,
    BELOW,
    BINDER,
    BOTTOM,
    EACH,
    HOLE,
    NEST,
    WHERE,
    Node,
    node,
    rewrite,
    walk,
)
from .oracles import Symptom

_CAT: Final = Node("Cat")
_SIMPLER_NAMES: Final = {"Jar": "Box", "Holder": "Box", "Type": "Box", "Animal": "Cat", "Dog": "Cat", "Rock": "Dog"}
_RANK: Final = {"Duo": 3, "Cat": 0, "Any": 1, "Dog": 1, "Rock": 2, "Animal": 3, "Box": 0, "Tuple": 0, "Union": 1}
_LISTS: Final = ("Tuple", "Union", "Methods")
_MARKERS: Final = (EACH, BEFORE, AFTER, "Vararg", BELOW, BINDER)
_KNOWN_HEADS: Final = (*_LISTS, *_SIMPLER_NAMES, NEST, "NTuple", "Tag", "Val")

Path = tuple[int, ...]
_Trees = tuple[Node, ...]
_Found = TypeVar("_Found")


def shrink(symptom: Symptom, examine: Callable[[Family], Symptom | None], deadline: float) -> tuple[Symptom, bool]:
    """The smallest symptom that `examine` accepts, and whether there was time to finish."""
    return least(symptom, lambda found: found.family.sides, lambda sides: examine(symptom.family.on(sides)), deadline)


def least(
    start: _Found,
    trees_of: Callable[[_Found], _Trees],
    examine: Callable[[_Trees], _Found | None],
    deadline: float,
) -> tuple[_Found, bool]:
    found, tried = start, {trees_of(start)}
    improved = True
    while improved:
        improved = False
        weight = _weight(trees_of(found))
        for candidate in sorted({c: None for c in _simpler(trees_of(found)) if c not in tried}, key=_weight):
            if _weight(candidate) >= weight:
                break
            if time.monotonic() > deadline:
                return found, False
            tried.add(candidate)
            if smaller := examine(candidate):
                found, improved = smaller, True
                break
    return found, True


def _weight(trees: _Trees) -> tuple[int, int]:
    nodes = [part for side in trees for part in walk(side)]
    return len(nodes), sum(_RANK.get(part.head, 4) + ("$" in part.head) for part in nodes)


def _simpler(sides: _Trees) -> Iterator[_Trees]:
    variables = _bound(node("", *sides))
    for trees in map(tuple, _simpler_sides(list(sides))):
        changed = [tree for tree, side in zip(trees, sides, strict=True) if tree != side]
        # An edit must not turn the name in a binder into a type's, or leave a variable unbound.
        if all(is_well_formed(tree) and mentioned(tree) & variables <= _bound(tree) <= variables for tree in changed):
            yield tuple([tidied(tree) if tree in changed else tree for tree in trees])


def _bound(tree: Node) -> set[str]:
    return {variable_stem(part.parts[1].head) for part in walk(tree) if part.head == BINDER}


def _simpler_sides(sides: list[Node]) -> Iterator[list[Node]]:
    everything = node("", *sides)
    # One edit, at one place.
    for index, side in enumerate(sides):
        for path, part in _places(side):
            for edit in _edits(part).values():
                yield [*sides[:index], _put(side, path, edit), *sides[index + 1 :]]
    # The same edit at the same place on every side, and on every member of an outer union.
    for path, part in _places(_rows(sides[0])[0]):
        for name in _edits(part):
            yield [_in_rows(side, path, name) for side in sides]
    # One edit wherever the same part stands.
    for part in dict.fromkeys(walk(everything)):
        for edit in _edits(part).values() if part.head not in ("", BINDER) and part not in (ANY, BOTTOM) else ():
            yield [rewrite(side, lambda found: edit if found == part else found) for side in sides]  # noqa: B023
    for head in dict.fromkeys(part.head for part in walk(everything) if part.children):
        if head not in ("", WHERE, NEST, *_MARKERS):
            for name in "only 0", "only 1", "box 0", "box 1", "rename":
                yield [_at_every(head, name, side) for side in sides]
    # A variable becomes a type, or another variable.
    for index, side in enumerate(sides):
        names = [binder_name(binder) for binder in side.parts[1:]] if side.head == WHERE else []
        for name in names:
            for value in _CAT, ANY, *[Node(other) for other in names if variable_stem(other) == other != name]:
                yield [*sides[:index], _substituted(side, variable_stem(name), value), *sides[index + 1 :]]


def _edits(tree: Node) -> dict[str, Node]:
    """The simpler trees that could stand in place of this one, each under the name of its edit."""
    parts = tree.parts
    edits: dict[str, Node] = {}
    if tree.head == BINDER:
        return {"unbound": node(BINDER, BOTTOM, parts[1], parts[2]), "any": node(BINDER, parts[0], parts[1], ANY)}
    if tree.head == WHERE or (tree.head == EACH and parts[0].head == BINDER):
        return {}
    if tree.head not in _MARKERS and tree != HOLE and tree.head[0] not in "$0123456789":
        edits |= {f"leaf {leaf}": Node(leaf) for leaf in ("Cat", "Dog", "Any")}
        edits["rename"] = Node(_SIMPLER_NAMES.get(tree.head, tree.head.replace("$j", "$i")), tree.children)
        if tree.head not in _KNOWN_HEADS and len(parts) in (1, 2):
            edits["rename"] = Node("Box" if len(parts) == 1 else "Duo", parts)
    if tree.head == NEST:
        edits["once"] = rewrite(parts[0], lambda part: parts[1] if part == HOLE else part)
    for position, part in enumerate(parts):
        if part.head not in (EACH, BEFORE, AFTER) and tree.head not in ("Methods", "Tag"):
            edits[f"only {position}"] = part.parts[0] if part.head in ("Vararg", BELOW) else part
        if tree.head in _LISTS and len(parts) > 1:
            edits[f"without {position}"] = edits[f"without {position - len(parts)}"] = Node(
                tree.head, parts[:position] + parts[position + 1 :]
            )
        if tree.head == "Duo":
            edits[f"box {position}"] = node("Box", part)
    return edits


def _at_every(head: str, edit: str, side: Node) -> Node:
    return rewrite(side, lambda part: _edits(part).get(edit, part) if part.head == head else part)


def _places(tree: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    yield path, tree
    for position, part in enumerate(tree.parts):
        if tree.head != BINDER or (position != 1 and part not in (ANY, BOTTOM)):
            yield from _places(part, (*path, position))


def _put(tree: Node, path: Path, new: Node) -> Node:
    if not path:
        return new
    position = path[0]
    return Node(
        tree.head, (*tree.parts[:position], _put(tree.parts[position], path[1:], new), *tree.parts[position + 1 :])
    )


def _rows(side: Node) -> tuple[Node, ...]:
    body = side.parts[0] if side.head == WHERE else side
    return body.parts if body.head in ("Union", "Methods") and body.parts else (body,)


def _in_rows(side: Node, path: Path, name: str) -> Node:
    if side.head == WHERE:
        return node(WHERE, _in_rows(side.parts[0], path, name), *side.parts[1:])
    if side.head in ("Union", "Methods") and side.parts:
        return Node(side.head, tuple([_in_rows(row, path, name) for row in side.parts]))
    part = dict(_places(side)).get(path)
    return side if part is None else _put(side, path, _edits(part).get(name, part))


def _substituted(side: Node, stem: str, value: Node) -> Node:
    binders = [binder for binder in side.parts[1:] if variable_stem(binder_name(binder)) != stem]
    return rewrite(
        node(WHERE, side.parts[0], *binders), lambda part: value if variable_stem(part.head) == stem else part
    )
