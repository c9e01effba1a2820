"""A breach of a law: answers of one target that cannot all be right."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final, NamedTuple

from subtyping import Undecided, is_subtype

from ..errors import UsageError
from . import templates
from .families import DECLARATIONS, INTERSECT, SELECT, SPECIFICITY, SUBTYPE, Family, parsed
from .templates import ABOVE, BELOW, BINDER, BOTTOM, WHERE, Node, node, walk

KEEPS: Final = "keeps"  # whether the intersection of the first two types is above the third
# Each law, with what to call its breach.
LAWS: Final = {
    "reflexivity": "A type is not a subtype of itself",
    "transitivity": "`<:` is not transitive",
    "symmetry": "`typeintersect` is empty in one order only",
    "absorption": "`typeintersect` of a type and its supertype loses part of that type",
    "congruence": "Equal types get different answers",
    "specificity-asymmetry": "Each of two signatures is more specific than the other",
    "specificity-cycle": "Method specificity has a cycle",
    "definition-order": "Dispatch depends on the order of definition",
}


class Assertion(NamedTuple):
    """What a target says of the types at these places. For `select`, the place of the signature, or less than 0."""

    operation: str
    places: tuple[int, ...]
    answer: int


# A law, and claims on places in a pool of types.
Suspect = tuple[str, tuple[Assertion, ...]]


@dataclass(frozen=True)
class Breach:
    law: str
    types: tuple[Node, ...]
    claims: tuple[Assertion, ...]
    declarations: str = DECLARATIONS
    universe: str = "core"

    def question(self, claim: Assertion) -> Family:
        first, *rest = [self.types[place] for place in claim.places]
        family = Family(claim.operation, first, rest[0], self.declarations, self.universe)
        if claim.operation == KEEPS:
            return replace(family, operation=INTERSECT, witness=rest[1])
        return replace(family, right=node("Methods", *rest)) if claim.operation == SELECT else family

    @property
    def evidence(self) -> dict[str, Any]:
        claims = [[claim.operation, list(claim.places), claim.answer] for claim in self.claims]
        return {"answer": bool(self.claims[-1].answer), "types": list(map(str, self.types)), "claims": claims}

    @staticmethod
    def from_evidence(law: str, evidence: Mapping[str, Any], family: Family) -> Breach:
        types = tuple(map(templates.parse, evidence["types"]))
        claims = tuple(Assertion(name, tuple(places), int(answer)) for name, places, answer in evidence["claims"])
        for name, places, _ in claims:
            is_known = name in (SUBTYPE, INTERSECT, KEEPS, SPECIFICITY, SELECT) and len(places) > 1 + (name == KEEPS)
            if not is_known or not set(places) <= set(range(len(types))):
                raise UsageError(f"`claims` has the malformed entry {name!r}")
        if law not in LAWS or not claims:
            raise UsageError(f"`law` must be one of {', '.join(LAWS)}, with its `claims`")
        return Breach(law, types, claims, family.declarations, family.universe)

    @property
    def mechanisms(self) -> list[str]:
        return mechanisms_of(self.types)

    @property
    def faults(self) -> list[str]:
        """Each mechanism with the operation that is to blame. Breaches that share the first are one fault."""
        return [f"{mechanism}, in {self._blamed}" for mechanism in self.mechanisms]

    @cached_property
    def _blamed(self) -> str:
        """The other operations rest on `<:`, so that is to blame wherever it is not transitive on these types."""
        asked = {claim.operation for claim in self.claims}
        terms = list(filter(None, (parsed(str(tree), self.universe, self.declarations) for tree in self.types)))
        with contextlib.suppress(Undecided):
            for low, middle, high in itertools.permutations(terms, 3):
                if is_subtype(low, middle) and is_subtype(middle, high) and not is_subtype(low, high):
                    return "subtyping"
        return "specificity" if asked & {SPECIFICITY, SELECT} else "subtyping" if asked == {SUBTYPE} else "intersection"


def mechanisms_of(types: Sequence[Node]) -> list[str]:
    """The rules of Julia that these types call on, the likeliest cause first. For a minimal case, that is it."""
    nodes = [part for tree in types for part in walk(tree)]
    binders = [part for part in nodes if part.head == BINDER]
    variables = {binder.parts[1] for binder in binders}
    bounds = [part for binder in binders for bound in binder.parts[::2] for part in walk(bound)]
    tests = {
        "`Union{}` as a parameter": any(BOTTOM in part.parts for part in nodes if part.head != BINDER),
        "`Type` and the kinds": any(part.head in ("Type", "DataType", "UnionAll") for part in nodes),
        "a variable in another's bound": not variables.isdisjoint(bounds),
        "a lower bound": any(b.parts[0] != BOTTOM for b in binders) or any(part.head == ABOVE for part in nodes),
        "a diagonal variable": any(map(_has_diagonal, nodes)),
        "`Vararg`": any(part.head == "Vararg" for part in nodes),
        "type variables": bool(binders) or any(part.head == BELOW for part in nodes),
        "unions": any(part.head == "Union" for part in nodes),
    }
    return [name for name, holds in tests.items() if holds] or ["plain types"]


def _covariant_uses(name: Node, tree: Node) -> int:
    counts = [_covariant_uses(name, part) for part in (tree.parts[:1] if tree.head == WHERE else tree.parts)]
    if tree.head in ("Vararg", "NTuple"):
        return 2 * sum(counts)
    return (
        sum(counts)
        if tree.head in ("Tuple", WHERE)
        else max(counts, default=0)
        if tree.head == "Union"
        else tree == name
    )


def _has_diagonal(tree: Node) -> bool:
    return tree.head == WHERE and any(_covariant_uses(binder.parts[1], tree) > 1 for binder in tree.parts[1:])


def is_signature(text: str) -> bool:
    """Specificity is asked of tuple types only."""
    return text.lstrip("(").startswith("Tuple{")
