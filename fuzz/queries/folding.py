"""Finds what repeats in a plain query, and makes that the size `n`.

Each family that comes of it is only a guess. The caller keeps one on which the target is still slow.
"""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Final

from .editing import is_well_formed, spelled_out, tidied, with_plain_variables
from .families import Family
from .templates import BINDER, EACH, HOLE, NEST, WHERE, Node, depth, node, rewrite, walk

_LONG: Final = 5  # elements, members, levels or links
_LONGEST_PERIOD: Final = 6
_EDGE: Final = 2  # an odd element this near to an end of a list is likely to matter
_RUNS_TRIED: Final = 4

# For each position of a long list that stays: None, or the earlier position of which it is a repeat.
_Plan = dict[int, int | None]


def rolled(family: Family) -> list[Family]:
    """Families that repeat parts of a query of one size, the smallest first."""
    sides = [with_plain_variables(tidied(spelled_out(side))) for side in (family.left, family.right)]
    found: dict[Family, None] = {}
    for coarse, only, distinct in itertools.product((False, True), (None, *range(_RUNS_TRIED)), (False, True)):
        # First each tower is n deep. Then only the lowest is, and each other one keeps its extra levels.
        lowest = None
        for _ in range(2):
            rollers = [_Roller(side, coarse, distinct, lowest) for side in sides]
            plans = _plans(rollers, only)
            left, right = (roller.rolled(plans) for roller in rollers)
            candidate = replace(family, left=left, right=right, witness=None)
            if candidate.is_sized and is_well_formed(left) and is_well_formed(right):
                found[candidate] = None
            heights = {height for roller in rollers for height in roller.heights}
            if len(heights) < 2:
                break
            lowest = min(heights)
    return sorted(found, key=lambda candidate: len(str(candidate)))


def _key(tree: Node) -> Hashable:
    """Tuples of one length meet element by element, so they are rolled alike."""
    return len(tree.parts) if tree.head == "Tuple" else tree


def _is_long(tree: Node) -> bool:
    return tree.head in ("Tuple", "Union") and len(tree.parts) >= _LONG


def _plans(rollers: list["_Roller"], only: int | None) -> dict[Hashable, _Plan]:
    """Each shape of column that recurs becomes one repeat. With `only`, just the shape of that rank stays."""
    rows: dict[Hashable, list[list[Hashable]]] = defaultdict(list)
    for roller in rollers:
        for tree in dict.fromkeys(filter(_is_long, walk(roller.side))):
            rows[_key(tree)].append([roller.shape(part) for part in tree.parts])
    plans = {}
    for key, group in rows.items():
        runs: dict[Hashable, list[int]] = defaultdict(list)
        for position, column in enumerate(zip(*group, strict=True)):
            runs[column].append(position)
        recurring = sorted([run for run in runs.values() if len(run) > 2], key=len, reverse=True)
        odd = [position for run in runs.values() if len(run) <= 2 for position in run]
        if only is not None and recurring:
            recurring = [recurring[only % len(recurring)]]
            odd = [position for position in odd if not _EDGE <= position < len(group[0]) - _EDGE]
        plan: _Plan = dict.fromkeys(odd)
        plans[key] = dict(sorted((plan | {run[-1]: run[-2] for run in recurring}).items()))
    return plans


class _Roller:
    """Rolls one side. What differs between two neighbouring repeats is what takes an index."""

    def __init__(self, side: Node, coarse: bool, distinct: bool, lowest: int | None) -> None:
        """With `coarse`, all plain names look alike. With `distinct`, names that differ in a tuple go on differing.

        `lowest` is the height of a tower at the size that the query has.
        """
        self._lowest = lowest
        self.heights: list[int] = []
        self.side, self._coarse, self._distinct = side, coarse, distinct
        self._body, *binders = side.parts if side.head == WHERE else (side,)
        self._binders = {binder.parts[1]: binder for binder in binders}
        self._variables = {part.parts[1] for part in walk(side) if part.head == BINDER}
        self._indexed: dict[Node, Node] = {}  # the variables that now stand for n of them, with their binders
        self._first: dict[Node, Node] = {}  # for those in a chain: the binder of the one before the first

    def shape(self, tree: Node) -> Hashable:
        if tree.children is not None:
            return tree.head, *[self.shape(part) for part in tree.parts]
        if tree in self._variables:
            return "variable"
        return "value" if tree.head[0] in "-0123456789:" else "name" if self._coarse and tree != HOLE else tree.head

    def rolled(self, plans: dict[Hashable, _Plan]) -> Node:
        body = self._parts_rolled(self._body, plans)
        self._binders = {name: self._parts_rolled(binder, plans) for name, binder in self._binders.items()}
        for name in [part for part in dict.fromkeys(walk(body)) if part in self._binders]:
            if name not in self._indexed and len(chain := self._chain(name)) >= _LONG:
                self._generalised(chain[1], name, False)
        binders = []
        for name, binder in self._binders.items():
            binders += [self._first[name]] if name in self._first else []
            binders.append(node(EACH, self._indexed[name]) if name in self._indexed else binder)
        last = {name: Node(f"{name}$n") for name in self._indexed}
        return tidied(rewrite(node(WHERE, body, *binders), lambda part: last.get(part, part)))

    def _parts_rolled(self, tree: Node, plans: dict[Hashable, _Plan]) -> Node:
        if not tree.children:
            return tree
        if tower := self._tower(tree, plans):
            return tower
        plan = plans.get(_key(tree)) if _is_long(tree) else None
        parts = [
            self._parts_rolled(tree.parts[position], plans)
            if earlier is None
            else node(EACH, self._generalised(tree.parts[earlier], tree.parts[position], tree.head == "Union"))
            for position, earlier in (plan or dict.fromkeys(range(len(tree.parts)))).items()
        ]
        return Node(tree.head, tuple(parts))

    def _tower(self, tree: Node, plans: dict[Hashable, _Plan]) -> Node | None:
        """`tree` as one step that is taken many times from its top down, if it is that."""
        levels, inner = [], [tree]
        while inner[-1].children:
            parts = inner[-1].parts
            spot = max(range(len(parts)), key=lambda position: depth(parts[position]))
            levels.append(Node(inner[-1].head, (*parts[:spot], HOLE, *parts[spot + 1 :])))
            inner.append(parts[spot])
        shapes = [self.shape(level) for level in levels]
        for period in range(1, _LONGEST_PERIOD + 1):
            matching = next((at for at in range(period, len(shapes)) if shapes[at] != shapes[at - period]), len(shapes))
            if matching // period >= _LONG and tree.head != BINDER:
                outer, below = (_composed(levels[start : start + period]) for start in (0, period))
                self.heights.append(height := matching // period)
                if self._lowest and self._lowest < height:
                    base = inner[self._lowest * period]
                else:
                    base = self._parts_rolled(inner[height * period], plans)
                return node(NEST, self._generalised(below, outer, False), base)
        return None

    def _chain(self, name: Node) -> list[Node]:
        """The variable, the last-bound one in its bounds, the last-bound one in that one's, and so on."""
        order = {other: position for position, other in enumerate(self._binders)}
        chain = [name]
        while earlier := [
            part for part in walk(self._binders[chain[-1]]) if order.get(part, len(order)) < order[chain[-1]]
        ]:
            chain.append(max(earlier, key=order.__getitem__))
        return chain

    def _generalised(self, earlier: Node, later: Node, in_union: bool) -> Node:
        successors = dict(_differences(earlier, later))
        own = [new for new in successors.values() if new in self._binders and new not in successors]
        for old, new in list(successors.items()):
            if new in own and old in self._binders:
                successors |= dict(_differences(self._binders[old], self._binders[new]))
        names: dict[Node, Node] = {}
        for new in successors.values():
            if new in self._binders and new not in successors:
                names[new] = Node(f"{new}$i")
            elif new in self._binders:
                names[new] = Node(f"{successors[new]}$j")
                lower, _, upper = self._binders[self._chain(new)[-1]].parts
                self._first[successors[new]] = node(BINDER, lower, Node(f"{successors[new]}0"), upper)
            elif self.shape(new) == "value":
                names[new] = Node("$i")
            elif new not in self._variables and (in_union or self._distinct):
                names[new] = node("Tag", Node("$i"))
        for name in [name for name in names if name in self._binders and name not in successors]:
            self._indexed[name] = rewrite(self._binders[name], lambda part: names.get(part, part))
        return rewrite(later, lambda part: names.get(part, part))


def _differences(earlier: Node, later: Node) -> Iterator[tuple[Node, Node]]:
    if earlier.children is None and later.children is None:
        yield from [(earlier, later)] if earlier != later else []
    elif len(earlier.parts) == len(later.parts):
        for pair in zip(earlier.parts, later.parts, strict=True):
            yield from _differences(*pair)


def _composed(levels: list[Node]) -> Node:
    step = HOLE
    for level in reversed(levels):
        step = Node(level.head, tuple([step if part == HOLE else part for part in level.parts]))
    return step
