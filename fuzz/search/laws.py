"""Laws as oracles: finds answers in a table that contradict one another, and confirms them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Final

import networkx

from ..queries.families import INTERSECT, SELECT, SPECIFICITY, SUBTYPE
from ..queries.laws import KEEPS, Assertion, Suspect
from ..targets.target import Table

_LONGEST_CYCLE: Final = 4
_ENOUGH: Final = 40  # breaches of one law in one table; the rest are more of the same
_LAWS_BY_OPERATION: Final = {
    SUBTYPE: ("reflexivity", "transitivity", "congruence"),
    INTERSECT: ("symmetry", "absorption"),
    SPECIFICITY: ("specificity-asymmetry", "specificity-cycle"),
    SELECT: ("definition-order",),
}


def laws_for(operations: Sequence[str]) -> list[str]:
    return [law for operation, laws in _LAWS_BY_OPERATION.items() if operation in operations for law in laws]


class _Relation:
    """One operation's answers, as a mask of the yeses and one of the noes in each row."""

    def __init__(self, table: Table, operation: str, count: int) -> None:
        self.operation = operation
        rows = [row[count - 1 :: -1] for row in table.get(operation, [])] or ["?"] * count
        self.yes = [int(row.replace("?", "0"), 2) for row in rows]
        self.no = [int(row.replace("?", "1").translate({48: 49, 49: 48}), 2) for row in rows]

    def pairs(self, answer: bool = True) -> Iterator[tuple[int, int]]:
        for first, mask in enumerate(self.yes if answer else self.no):
            for second in _bits(mask):
                yield first, second

    def holds(self, first: int, second: int) -> bool:
        return bool(self.yes[first] >> second & 1)

    def claim(self, first: int, second: int) -> Assertion:
        return Assertion(self.operation, (first, second), self.holds(first, second))


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class Answers:
    def __init__(self, table: Table) -> None:
        self._count = len(table.get(SUBTYPE, []))
        self.below, self.meets, self._keeps, self._beats = (
            _Relation(table, operation, self._count) for operation in (SUBTYPE, INTERSECT, KEEPS, SPECIFICITY)
        )

    def suspects(self) -> Iterator[Suspect]:
        """The claims are on places in the pool."""
        laws = self._of_subtyping(), self._of_equal_types(), self._of_intersection(), self._of_specificity()
        return itertools.chain.from_iterable(itertools.islice(law, _ENOUGH) for law in laws)

    def _of_subtyping(self) -> Iterator[Suspect]:
        below = self.below
        for a in [a for a in range(self._count) if below.no[a] >> a & 1]:
            yield "reflexivity", (below.claim(a, a),)
        for a, b in below.pairs():
            for c in _bits(below.yes[b] & below.no[a]):
                if not below.holds(b, a) and not below.holds(c, b):
                    yield "transitivity", (below.claim(a, b), below.claim(b, c), below.claim(a, c))

    def _of_equal_types(self) -> Iterator[Suspect]:
        for a, b in [(a, b) for a, b in self.below.pairs() if a != b and self.below.holds(b, a)]:
            equal = self.below.claim(a, b), self.below.claim(b, a)
            for said in self.below, self.meets, self._beats:
                for c in _bits(said.yes[a] & said.no[b]):
                    yield "congruence", (*equal, said.claim(a, c), said.claim(b, c))
                for c in [c for c in range(self._count) if said.holds(c, a) and said.no[c] >> b & 1]:
                    yield "congruence", (*equal, said.claim(c, a), said.claim(c, b))

    def _of_intersection(self) -> Iterator[Suspect]:
        for a, b in self.meets.pairs(False):
            if self.meets.holds(b, a):
                yield "symmetry", (self.meets.claim(b, a), self.meets.claim(a, b))
        for a, b in self._keeps.pairs(False):
            lower, upper = (a, b) if self.below.holds(a, b) else (b, a)
            yield "absorption", (self.below.claim(lower, upper), Assertion(KEEPS, (a, b, lower), False))

    def _of_specificity(self) -> Iterator[Suspect]:
        graph = networkx.DiGraph(self._beats.pairs())
        for tangle in [part for part in networkx.strongly_connected_components(graph) if len(part) > 1]:
            for cycle in networkx.simple_cycles(graph.subgraph(tangle), _LONGEST_CYCLE):
                claims = tuple(itertools.starmap(self._beats.claim, zip(cycle, [*cycle[1:], cycle[0]], strict=True)))
                yield "specificity-cycle" if len(cycle) > 2 else "specificity-asymmetry", claims

    def rivals(self, call: int) -> list[int]:
        """Types above this one, no two of them equal: a later method replaces an equal one, in any order."""
        found: list[int] = []
        for one in _bits(self.below.yes[call] & ~(1 << call)):
            found += (
                [one] if not any(self.below.holds(one, two) and self.below.holds(two, one) for two in found) else []
            )
        return found
