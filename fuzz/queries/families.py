"""Queries, and families of them that grow with a size `n`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Final

import subtyping

from ..errors import UsageError
from . import templates
from .templates import Node

SUBTYPE: Final = "subtype"
INTERSECT: Final = "intersect"
CONSTRUCT: Final = "construct"
EXPLAIN: Final = "explain"
DISPATCH: Final = "dispatch"  # the left side is a call, and the right `Methods{signatures...}`
SPECIFICITY: Final = "specificity"
SELECT: Final = "select"  # as `dispatch`, for methods of one argument that are only added
OPERATIONS: Final = (SUBTYPE, INTERSECT, CONSTRUCT, EXPLAIN, DISPATCH, SPECIFICITY, SELECT)
_SIGNS: Final = {SUBTYPE: "<:", INTERSECT: "∩", CONSTRUCT: "and", EXPLAIN: "<:", SPECIFICITY: "beats"}
# What a call selects, if not the signature of some number.
AMBIGUOUS, NO_METHOD = -1, -2

# The types from which families are drawn. Every Julia from 1.1 on can declare them.
DECLARATIONS: Final = """\
abstract type Animal end
struct Cat <: Animal end
struct Dog <: Animal end
struct Rock end
struct Tag{N} end
struct Box{T} end
struct Duo{A, B} end
abstract type Holder{T} end
struct Jar{T} <: Holder{T} end
"""
_DECLARATION: Final = re.compile(
    r"(?:(abstract type|(?:mutable )?struct|function) (.+?)|(primitive type) (.+?)( \d+)) *;? *end"
)


@dataclass(frozen=True)
class Query:
    """One request to a target, with each type as plain Julia text."""

    operation: str
    left: str
    right: str
    declarations: str = DECLARATIONS
    universe: str = "core"
    witness: str | None = None  # for an intersection: a type that is expected in it


@dataclass(frozen=True)
class Family:
    """A query at every size. One with no `each`, `nest` or `$n` is the same query at all of them."""

    operation: str
    left: Node
    right: Node
    declarations: str = DECLARATIONS
    universe: str = "core"
    witness: Node | None = None

    @property
    def is_sized(self) -> bool:
        return templates.is_sized(self.left) or templates.is_sized(self.right)

    @property
    def sides(self) -> tuple[Node, ...]:
        return (self.left, self.right, self.witness) if self.witness else (self.left, self.right)

    def on(self, sides: Sequence[Node]) -> Family:
        return replace(self, left=sides[0], right=sides[1], witness=sides[2] if len(sides) > 2 else None)

    def at(self, n: int) -> Query:
        left, right = (str(templates.at_size(side, n)) for side in (self.left, self.right))
        witness = self.witness and str(templates.at_size(self.witness, n))
        return Query(self.operation, left, right, self.declarations, self.universe, witness)

    def fixed_at(self, n: int) -> Family:
        witness = self.witness and templates.at_size(self.witness, n)
        return replace(
            self, left=templates.at_size(self.left, n), right=templates.at_size(self.right, n), witness=witness
        )

    def __str__(self) -> str:
        return f"{self.left}  {_SIGNS.get(self.operation, 'against')}  {self.right}"

    def to_record(self) -> dict[str, str]:
        record = {"universe": self.universe, "declarations": self.declarations, "operation": self.operation}
        record |= {"left": str(self.left), "right": str(self.right)}
        return record | ({"witness": str(self.witness)} if self.witness else {})

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> Family:
        fields = {"universe": "core", "declarations": "", "operation": SUBTYPE, "witness": ""} | dict(record)
        for name in ("universe", "declarations", "operation", "left", "right", "witness"):
            if not isinstance(fields.get(name), str):
                raise UsageError(f"`{name}` must be given, as text")
        for name, allowed in ("operation", OPERATIONS), ("universe", ("core", "julia")):
            if fields[name] not in allowed:
                raise UsageError(f"`{name}` must be one of {', '.join(allowed)}, not {fields[name]!r}")
        trees = {}
        for name in "left", "right", "witness":
            try:
                trees[name] = templates.parse(fields[name]) if fields[name] or name != "witness" else None
            except UsageError as error:
                raise UsageError(f"in `{name}`: {error}") from None
        left, right, witness = trees.values()
        assert left is not None and right is not None
        return Family(fields["operation"], left, right, checked(fields["declarations"]), fields["universe"], witness)

    def with_needed_declarations(self, evidence: str = "") -> Family:
        """The family without the declarations that neither it nor the evidence mentions."""
        text = f"{self} {self.witness} {evidence}"
        kept: list[str] = []
        for line in reversed(self.declarations.splitlines()):
            if re.search(rf"\b{declared_name(line)}\b", text):
                kept.insert(0, line + "\n")
                text += line
        return replace(self, declarations="".join(kept))


def table_changes(count: int) -> list[tuple[bool, int]]:
    """For `dispatch`: each signature is added, and then every other one removed."""
    return [(True, number) for number in range(count)] + [(False, number) for number in range(0, count, 2)]


def declared_name(line: str) -> str:
    return re.split(r"\W", re.split(r"(?:type|struct|function) ", line, maxsplit=1)[-1])[0]


def with_building_blocks(family: Family) -> Family:
    """Edits bring in the fuzzer's own types, so those are declared too, unless the family has its own."""
    own = set(map(declared_name, family.declarations.splitlines()))
    missing = [line for line in DECLARATIONS.splitlines(keepends=True) if declared_name(line) not in own]
    return replace(family, declarations=family.declarations + "".join(missing))


def checked(declarations: str) -> str:
    """Declarations that are headings and nothing else, so that Julia can evaluate them safely."""
    lines = []
    for line in filter(None, map(str.strip, declarations.splitlines())):
        match = _DECLARATION.fullmatch(line)
        if match is None:
            raise UsageError(f"in `declarations`: expected one declaration with no fields on each line, not `{line}`")
        try:
            heading = templates.parse_heading(match[2] or match[4])
        except UsageError as error:
            raise UsageError(f"in the declaration `{line}`: {error}") from None
        lines.append(f"{match[1] or match[3]} {heading}{match[5] or ''} end\n")
    return "".join(lines)


@lru_cache(maxsize=64)
def universe_of(name: str, declarations: str) -> subtyping.Universe:
    universe = subtyping.Universe.julia() if name == "julia" else subtyping.Universe.core()
    universe.declare(declarations)
    return universe


def parsed(text: str, universe: str = "core", declarations: str = DECLARATIONS) -> subtyping.Term | None:
    """None for text that is no well-formed type."""
    try:
        return universe_of(universe, declarations).parse(text)
    except subtyping.SubtypingError:
        return None
