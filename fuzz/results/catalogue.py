"""The causes in Julia that we know, from `catalogue.toml`, and which of them a finding has."""

import contextlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import subtyping
from subtyping.questions.departures import departure

from ..queries import shapes
from ..queries.families import SUBTYPE, Family, universe_of


@dataclass(frozen=True)
class Cause:
    """The head of `catalogue.toml` says what each field means."""

    name: str
    summary: str
    kind: str
    reproducer: str
    operation: str = ""
    shapes: Sequence[str] = ()
    marks: Sequence[str] = ()
    faults: Sequence[str] = ()
    reports: Sequence[str] = ()


@cache
def causes() -> dict[str, Cause]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: Cause(name, **entry) for name, entry in entries.items()}


def entry_for(kind: str, family: Family, stack: Sequence[str], fault: str) -> str | None:
    """Of the entries that fit, the one with the most marks; with no stack to go by, the first."""
    if kind not in ("timeout", "crash"):
        return next((cause.name for cause in causes().values() if fault in cause.faults), None)
    shape = shapes.likely_cause(family) if family.is_sized else "small"
    alike = [c for c in causes().values() if (c.kind, c.operation) == (kind, family.operation) and shape in c.shapes]
    if stack:
        alike = sorted([c for c in alike if set(c.marks) <= set(stack)], key=lambda cause: -len(cause.marks))
    return alike[0].name if alike else None


def departure_of(family: Family) -> str | None:
    """The name under which the manual explains that Julia answers this `<:` otherwise than we do."""
    if family.operation == SUBTYPE and not family.is_sized:
        with contextlib.suppress(subtyping.SubtypingError):
            left, right = map(universe_of(family.universe, family.declarations).parse, map(str, family.sides[:2]))
            return departure(left, right, subtyping.is_subtype(left, right))
    return None
