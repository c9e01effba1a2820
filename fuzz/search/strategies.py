"""Hypothesis strategies for families. They hold building blocks, and no known family.

Two independent random types almost never make an engine work hard. So a left side is a small
random part repeated in some way, and the right side is the left with a few edits.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final, TypeVar

from hypothesis import strategies as st

from ..queries.editing import mentioned, tidied
from ..queries.families import DISPATCH, INTERSECT, SPECIFICITY, Family
from ..queries.templates import (
    AFTER,
    ANY,
    BEFORE,
    BELOW,
    BINDER,
    EACH,
    HOLE,
    NEST,
    WHERE,
    Node,
    binder,
    is_sized,
    node,
    rewrite,
    walk,
)

_Item = TypeVar("_Item")
CAT, DOG, ROCK, ANIMAL = Node("Cat"), Node("Dog"), Node("Rock"), Node("Animal")
_WIDER: Final = {"Cat": "Animal", "Dog": "Animal", "Jar": "Holder"}
_VALUE_HEADS: Final = ("Tag", "Val")


class _Builder:
    """Draws the parts of one side of a family. `names` are its shared and its indexed variable."""

    def __init__(self, draw: st.DrawFn, names: str) -> None:
        self._draw = draw
        self._shared, self._indexed = names[:2], names[2]
        self._chain: Node | None = None

    def one_of(self, items: Sequence[_Item]) -> _Item:
        return items[self._draw(st.integers(0, len(items) - 1))]

    def chance(self, one_in: int) -> bool:
        return self._draw(st.integers(0, one_in - 1)) == 1

    def variable(self, indexed: bool) -> Node:
        names = [self._shared[0], *self._shared]
        return Node(self.one_of([*[f"{self._indexed}$i"] * 4, f"{self._indexed}$j", *names] if indexed else names))

    def leaf(self, indexed: bool, variables: bool = True) -> Node:
        if variables and self.chance(4):
            return self.variable(indexed)
        return self.one_of([CAT, DOG, ROCK, CAT, ANIMAL, *[node("Tag", Node("$i"))] * (3 * indexed)])

    def around(self, inner: Node, indexed: bool, variables: bool = True) -> Node:
        """`inner` under one random constructor."""
        kind = self.one_of(
            ["Union", "Box", "Union", "Jar", "Tuple", "Box", "Union", "Duo", "Pair", "Type", "Vararg", BELOW]
        )
        if kind in ("Union", "Duo", "Pair"):
            other = self.part(self.chance(3), indexed, variables)
            return node("Tuple" if kind == "Pair" else kind, *((other, inner) if self.chance(2) else (inner, other)))
        if kind in ("Vararg", BELOW):
            return node("Tuple" if kind == "Vararg" else "Box", node(kind, inner))
        return node(kind, inner)

    def part(self, depth: int, indexed: bool, variables: bool = True) -> Node:
        tree = self.leaf(indexed, variables)
        for _ in range(depth):
            tree = self.around(tree, indexed, variables)
        return tree

    def sized(self, more_towers: int = 0) -> Node:
        """Something that grows: a row, a wide union, a tower, or a chain of bounds."""
        kind = self.one_of(["row", "row", "tower", "row", "union", "tower", "chain", *["tower"] * more_towers])
        depth = self.one_of([1, 1, 2, 0, 2])
        if kind == "tower":
            step = HOLE
            for _ in range(max(1, depth) + self.chance(4)):
                step = self.around(step, True)
            return node(NEST, step, self.part(self.chance(2), False))
        if kind == "chain":
            link = self._chain = Node(f"{self._indexed}$j")
            for _ in range(depth):
                self._chain = self.around(self._chain, False, False)
            if self.chance(2):
                self._chain = node(self.one_of(["Tuple", "Union", "Duo"]), self._chain, link)
            last, every = (self.around(Node(f"{self._indexed}${index}"), False, False) for index in "ni")
            return last if self.chance(2) else node("Tuple", node(EACH, every))
        repeats = [node(EACH, self.part(depth, True)) for _ in range(1 + self.chance(5))]
        if kind == "union":
            return self.around(node("Union", *repeats), False)
        extras = [[self.part(self.chance(2), False)] if self.chance(4) else [] for _ in range(2)]
        return node("Tuple", *extras[0], *repeats, *extras[1])

    def in_context(self, tree: Node) -> Node:
        """The growing part as it might stand in a signature."""
        kind = self.one_of(["bare", "bare", "bare", "bare", "wrapped", "beside its type", "bound"])
        if kind == "wrapped":
            return self.around(tree, False)
        if kind == "beside its type":
            return node("Tuple", node(self.one_of(["Type", "Box"]), self.one_of([tree, ANIMAL, ANY])), tree)
        if kind == "bound":
            return node(WHERE, self.around(Node("W"), False), binder("W", tree))
        return tree

    def edited(self, tree: Node, rate: int, indexed: bool = False, covariant: bool = True) -> Node:
        """The tree with about one node in `rate` changed, mostly in ways that keep it a supertype."""
        if tree.head in _VALUE_HEADS and self.chance(2 * rate):
            return Node(tree.head) if covariant else node(tree.head, self.variable(indexed))
        if tree.head == BINDER:
            return node(BINDER, tree.parts[0], tree.parts[1], self.edited(tree.parts[2], rate, indexed))
        inside = (covariant and tree.head in ("Tuple", "Union", "Vararg", EACH, NEST, WHERE)) or tree.head == BELOW
        parts = [
            self.edited(part, rate, indexed or tree.head == EACH or (tree.head == NEST and not position), inside)
            for position, part in enumerate(tree.parts)
            if tree.head not in (*_VALUE_HEADS, "NTuple") or position
        ]
        result = Node(tree.head, tree.parts[: len(tree.parts) - len(parts)] + tuple(parts)) if parts else tree
        if tree.head in (EACH, BEFORE, AFTER, "Vararg", BELOW) or tree.head[0].isdigit() or not self.chance(rate):
            return result
        return self._edit(tree, result, rate, indexed, covariant)

    def _edit(self, original: Node, tree: Node, rate: int, indexed: bool, covariant: bool) -> Node:
        # The part that grows has to stay, or there is nothing to measure.
        essential = HOLE in walk(tree) or is_sized(tree)
        kinds = ["alternative", "widen", "respell"] + ([] if essential else ["abstract"] * 3)
        kinds += (["two ways"] if HOLE not in walk(tree) else []) + ["vararg", "cases"] * 2 * (
            tree.head == "Tuple" and bool(tree.parts)
        )
        kind = self.one_of(kinds)
        if kind == "abstract":
            return self.variable(indexed)
        if kind == "alternative":
            return node("Union", tree, self.variable(indexed) if self.chance(2) else self.part(self.chance(3), indexed))
        if kind == "two ways":
            return node("Union", tree, self.edited(original, max(2, rate), indexed, covariant))
        if kind == "vararg" and tree.parts[-1].head != "Vararg":
            last = tree.parts[-1]
            element = rewrite(last.parts[0], self._without_index) if last.head == EACH else last
            return node("Tuple", *tree.parts[:-1], node("Vararg", element))
        if kind == "cases":
            return self._cases(tree)
        if kind == "respell" and tree.head == "Tuple" and len(tree.parts) == 1 and tree.parts[0].head == "Union":
            return node(
                "Union", *[node("Tuple", member) for member in tree.parts[0].parts if member.head != EACH], tree
            )
        if kind == "widen" and covariant and tree.head == "Union" and not essential:
            return self.one_of([ANY, *[part for part in tree.parts if part.head != EACH]])
        return Node(_WIDER.get(tree.head, tree.head), tree.children)

    def _without_index(self, tree: Node) -> Node:
        if tree.head in _VALUE_HEADS and "$" in str(tree):
            return Node(tree.head)
        return self.variable(False) if tree.children is None and tree.head[1:2] == "$" else tree

    def _cases(self, row: Node) -> Node:
        """A tuple as a union of tuples, by cases on one of its unions, or on each in turn."""
        spots = [
            n for n, part in enumerate(row.parts) if (part.parts[0] if part.head == EACH else part).head == "Union"
        ]
        if not spots:
            return row
        spot = self.one_of(spots)
        before, chosen, after = row.parts[:spot], row.parts[spot], row.parts[spot + 1 :]
        members = [part for part in (chosen.parts[0] if chosen.head == EACH else chosen).parts if part.head != EACH]
        if len(members) < 2:
            return row
        if chosen.head != EACH:
            return node("Union", *[node("Tuple", *before, member, *after) for member in members])
        first = rewrite(members[0], lambda part: Node(part.head.replace("$i", "$k"), part.children))
        step = node("Tuple", *before, node(BEFORE, self.one_of([first, ANY])), members[1], node(AFTER, ANY), *after)
        return node("Union", node(EACH, step), node("Tuple", *before, node(EACH, members[0]), *after))

    def renamed(self, tree: Node, other: "_Builder") -> Node:
        """The other side's tree with our variables in place of its own."""
        letters = str.maketrans(other._shared + other._indexed, self._shared + self._indexed)
        own = other._shared + other._indexed
        return rewrite(
            tree,
            lambda part: (
                Node(part.head.translate(letters)) if part.head[0] in own and part.head[1:2] in ("", "$") else part
            ),
        )

    def inherit_chain(self, other: "_Builder") -> None:
        self._chain = other._chain and self.edited(self.renamed(other._chain, other), 8)

    def bound(self, body: Node) -> Node:
        """Binds whichever of our variables `body` mentions."""

        def upper(indexed: bool) -> Node:
            return self.part(self.chance(2), indexed, False) if self.chance(5) else ANY

        used = mentioned(body, self._chain or ANY)
        binders = [
            binder(name, lower=self.leaf(False, False)) if self.chance(12) else binder(name, upper(False))
            for name in self._shared
            if name in used
        ]
        if f"{self._indexed}$" in used:
            first = self.one_of([CAT, ANIMAL, ANY]) if self._chain else ANY
            binders += [
                binder(f"{self._indexed}0", first),
                node(EACH, binder(f"{self._indexed}$i", self._chain or upper(True))),
            ]
        return tidied(node(WHERE, body, *binders))


def _with_late_conflict(builder: _Builder, left: Node, right: Node) -> tuple[Node, Node]:
    """Two more elements at the end, which may fail only after every choice before them is made."""
    variable = builder.variable(False)
    ours, theirs = builder.one_of(
        [(node("Duo", CAT, DOG), node("Duo", variable, variable)), (ANY, variable), (CAT, ROCK)]
    )
    if left.head == right.head == "Tuple" and not any(part.head == "Vararg" for part in left.parts + right.parts):
        return node("Tuple", *left.parts, ours), node("Tuple", *right.parts, theirs)
    return node("Tuple", left, ours), node("Tuple", right, theirs)


@st.composite
def growing(draw: st.DrawFn, operation: str) -> Family:
    """A family in which an engine may have exponential work to do."""
    ours, theirs = _Builder(draw, "PQT"), _Builder(draw, "XYS")
    # Specificity passes along a row once, so it is depth that makes it work.
    body = ours.in_context(ours.sized(more_towers=14 * (operation == SPECIFICITY)))
    if operation == DISPATCH:
        call = body if body.head == "Tuple" else node("Tuple", body)
        rows = [theirs.edited(theirs.renamed(call, ours), 5) for _ in range(4)]
        signatures = [theirs.bound(row) for row in rows if row.head == "Tuple"]
        return Family(DISPATCH, ours.bound(call), node("Methods", *signatures))
    # Many edits make `<:` slow, which comes first in specificity and would hide it.
    rate = ours.one_of([4, 3, 6]) * (4 if operation == SPECIFICITY else 1)
    left, right = body, theirs.edited(theirs.renamed(body, ours), rate)
    theirs.inherit_chain(ours)
    if operation == INTERSECT and ours.chance(2):
        left = ours.edited(body, rate)
    if operation == SPECIFICITY:
        # Most of the work is on signatures of which neither is below the other.
        old, new = ours.one_of([(CAT, DOG), (CAT, ROCK), (DOG, CAT), (ROCK, CAT)])
        right = rewrite(right, lambda part: new if part == old else part)
        left, right = (side if side.head == "Tuple" else node("Tuple", side) for side in (left, right))
    if ours.chance(4):
        left, right = _with_late_conflict(theirs, left, right)
    return Family(operation, ours.bound(left), theirs.bound(right))


@st.composite
def small(draw: st.DrawFn, operation: str) -> Family:
    """A query of one size, on which an engine may be wrong."""
    ours, theirs = _Builder(draw, "PQT"), _Builder(draw, "XYS")
    width = ours.one_of([2, 3, 2, 1])
    if operation == INTERSECT:
        # One concrete type, widened twice, must be in the intersection of the two.
        witness = node("Tuple", *[ours.part(ours.one_of([0, 1, 2]), False, False) for _ in range(width)])
        left, right = (side.bound(side.edited(witness, 2)) for side in (ours, theirs))
        return Family(INTERSECT, left, right, witness=witness)
    unions = ours.chance(2)
    elements = [
        node("Union", *[ours.part(ours.chance(4), False, False) for _ in range(3)]) if unions else ours.part(2, False)
        for _ in range(width)
    ]
    left = node("Tuple", *elements)
    rows = [
        node("Tuple", *[theirs.edited(e, 2 if unions else 3) for e in theirs.renamed(left, ours).parts])
        for _ in range(3)
    ]
    if unions:
        rows += [
            node("Tuple", *[ours.one_of([ANY, element, *element.parts]) for element in elements]) for _ in range(3)
        ]
    if operation == DISPATCH:
        return Family(DISPATCH, ours.bound(left), node("Methods", *map(theirs.bound, rows)))
    right = node("Union", *rows[-3:]) if unions else theirs.edited(rows[0], 6)
    return Family(operation, ours.bound(left), theirs.bound(right))


@st.composite
def mutated(draw: st.DrawFn, seeds: Sequence[Family], operation: str) -> Family:
    """An edit of a corpus entry, or of a user's signature, which is made to grow if it does not."""
    ours, theirs = _Builder(draw, "ΡΘΤ"), _Builder(draw, "ΞΨΣ")
    seed = ours.one_of(seeds)
    left, right = seed.left, seed.right
    if not seed.is_sized:
        left, right = _with_last_repeated(left), _with_last_repeated(right)
    if ours.chance(3):
        left = ours.bound(ours.edited(left, 8))
    return replace(seed, operation=operation, left=left, right=theirs.bound(theirs.edited(right, 5)), witness=None)


def _with_last_repeated(tree: Node) -> Node:
    if tree.head == WHERE:
        return node(WHERE, _with_last_repeated(tree.parts[0]), *tree.parts[1:])
    if tree.head == "Tuple" and tree.parts and tree.parts[-1].head != "Vararg":
        return node("Tuple", *tree.parts[:-1], node(EACH, tree.parts[-1]))
    return node("Tuple", node(EACH, tree))
