"""Edits on templates that generation, shrinking and evidence share."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Final

from .shapes import variable_stem
from .templates import ANY, BELOW, BINDER, BOTTOM, EACH, HOLE, NEST, REPEATS, WHERE, Node, node, rewrite, walk

# Julia's own types that can stand in for the fuzzer's. It sorts the members of a union, so their names can matter.
_BASE_NAMES: Final = {"Animal": "Real", "Duo": "Pair", "Tag": "Val", "Holder": "AbstractVector", "Jar": "Vector"}
_BASE_CHOICES: Final = (
    {"Cat": "Int", "Dog": "Float64", "Rock": "String", "Box": "Ref"},
    {"Cat": "Float64", "Dog": "Int", "Rock": "Nothing", "Box": "Some"},
    {"Cat": "Missing", "Dog": "Nothing", "Rock": "Int", "Box": "Val"},
)


def on_base_types(trees: Sequence[Node]) -> Iterator[tuple[Node, ...]]:
    """Ways to write these with no declaration."""
    for names in [_BASE_NAMES | choice for choice in _BASE_CHOICES]:

        def renamed(part: Node, names: dict[str, str] = names) -> Node:
            return Node(names.get(part.head, part.head), part.children)

        yield tuple([with_plain_variables(rewrite(tree, renamed)) for tree in trees])


def binder_name(binder: Node) -> str:
    return (binder.parts[0] if binder.head == EACH else binder).parts[1].head


def mentioned(*trees: Node) -> set[str]:
    return {variable_stem(part.head) for tree in trees for part in walk(tree) if part.children is None}


def tidied(tree: Node) -> Node:
    """Without unused binders, nested or repeated union members, and unions of one."""
    return rewrite(tree, _tidy)


def _tidy(tree: Node) -> Node:
    if tree.head == WHERE:
        body, *binders = tree.parts
        if body.head == WHERE:
            body, binders = body.parts[0], [*binders, *body.parts[1:]]
        used = mentioned(body)
        kept: list[Node] = []
        for binder in reversed(binders):
            name = binder_name(binder)
            # `T0` is needed only by `T$j`, or by name.
            first = name.endswith("0") and not any(
                part.head in (name, f"{name[:-1]}$j") for part in walk(node("", body, *kept))
            )
            if variable_stem(name) in used and not first:
                kept.insert(0, binder)
                used |= mentioned(binder)
        return node(WHERE, body, *kept) if kept else body
    if tree.head == "Union" and tree.children:
        members = [
            inner for part in tree.parts for inner in (part.parts if part.head == "Union" and part.children else [part])
        ]
        members = list(dict.fromkeys(members))
        return members[0] if len(members) == 1 and members[0].head != EACH else Node("Union", tuple(members))
    return tree


def union_free_members(tree: Node) -> Iterator[Node]:
    """Splits the unions in covariant position of a plain type."""
    if tree.head == "Union" and tree.children:
        for part in tree.parts:
            yield from union_free_members(part)
    elif tree.head == "NTuple" and len(tree.parts) == 2 and tree.parts[0].head.isdigit():
        yield from union_free_members(node("Tuple", *[tree.parts[1]] * int(tree.parts[0].head)))
    elif tree.head == "Tuple" and tree.children:
        for parts in itertools.product(*map(union_free_members, tree.parts)):
            yield Node("Tuple", parts)
    elif tree.head == WHERE:
        for body in union_free_members(tree.parts[0]):
            yield node(WHERE, body, *tree.parts[1:])
    else:
        yield tree


def is_well_formed(tree: Node, indices: str = "n", holes: bool = False) -> bool:
    """Whether each index and hole is inside what gives it a value. The target judges the rest."""
    if tree.children is None:
        return (holes or tree != HOLE) and set(re.findall(r"\$\(?\d*(\w)", tree.head)) <= set(indices)
    if tree.head == NEST:
        step, base = tree.parts
        return (
            list(walk(step)).count(HOLE) == 1
            and is_well_formed(step, indices + "ij", True)
            and is_well_formed(base, indices)
        )
    if tree.head == WHERE and not all((b.parts[0] if b.head == EACH else b).head == BINDER for b in tree.parts[1:]):
        return False
    indices += "ij" if tree.head == EACH else "k" if tree.head in REPEATS else ""
    return all(is_well_formed(part, indices, holes) for part in tree.parts)


def spelled_out(tree: Node) -> Node:
    """With each `NTuple` of a given length as a `Tuple`, and `Box{T} where T<:X` as `Box{<:X}`."""

    def rule(part: Node) -> Node:
        if part.head == "NTuple" and len(part.parts) == 2 and part.parts[0].head.isdecimal():
            return Node("Tuple", part.parts[1:] * int(part.parts[0].head))
        return with_shorthand(part)

    return rewrite(tree, rule)


def with_shorthand(tree: Node) -> Node:
    if tree.head == WHERE and len(tree.parts) == 2 and tree.parts[1].head == BINDER:
        body, (lower, name, upper) = tree.parts[0], tree.parts[1].parts
        is_parameter = name in body.parts and body.head not in ("Tuple", "Union", "Vararg", "NTuple")
        if is_parameter and lower == BOTTOM and upper != ANY and list(walk(body)).count(name) == 1:
            return Node(body.head, tuple([node(BELOW, upper) if part == name else part for part in body.parts]))
    return tree


def with_plain_variables(tree: Node) -> Node:
    """With short names that end in no digit, so that only a row of variables looks like one."""
    names = [part.parts[1].head for part in walk(tree) if part.head == BINDER]
    rows = {variable_stem(name) for name in names if "$" in name}

    def stem(name: str) -> str:
        return variable_stem(name) if variable_stem(name) in rows else name

    stems = dict.fromkeys(map(stem, names))
    taken = {part.head for part in walk(tree) if stem(part.head) not in stems}
    letters = ("".join(word) for size in itertools.count(1) for word in itertools.product("TSRQPVWXYZU", repeat=size))
    new = dict(zip(stems, (word for word in letters if word not in taken), strict=False))

    def renamed(part: Node) -> Node:
        old = stem(part.head)
        return Node(new[old] + part.head[len(old.rstrip("$")) :], part.children) if old in new else part

    return rewrite(tree, renamed)
