"""What an audit finds."""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final

from ..julia.exports import ExportedMethod
from ..syntax.universe import Universe
from ..terms.build import make_union
from ..terms.nodes import Term

AMBIGUITIES, PARAMETERS, PIRACY, SLOW = CHECKS = ("ambiguities", "parameters", "piracy", "slow")
# Julia numbers closures in the order that it meets them, so the numbers move when lines do.
_CLOSURE_NUMBER: Final = re.compile(r"#\d+")
Key = tuple[str, ...]


def stable_text(signature: str) -> str:
    return _CLOSURE_NUMBER.sub("#", signature)


@dataclass
class Entry:
    check: ClassVar[str]
    methods: tuple[ExportedMethod, ...]
    is_known: bool = field(default=False, kw_only=True)

    @property
    def key(self) -> Key:
        """What stays the same when lines move."""
        return self.check, *sorted(stable_text(method.signature) for method in self.methods)

    @property
    def modules(self) -> tuple[str, ...]:
        return tuple(sorted({method.root_module for method in self.methods}))

    @property
    def headline(self) -> str:
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        return {}


@dataclass
class Ambiguous(Entry):
    check = AMBIGUITIES
    example: Term | None = None
    fixes: list[Term] = field(default_factory=list)
    narrowed: str | None = None  # the first method's head, such that it has no ambiguity left
    can_mend: list[str] = field(default_factory=list)  # the packages in which the fix is no piracy
    definitions: list[str] = field(default_factory=list)  # the fix, as methods to paste
    confirmed: bool | None = None  # None if Julia was not asked
    missed_by_test: bool | None = None

    @property
    def headline(self) -> str:
        return "Ambiguous" + (" (Test.detect_ambiguities misses this)" if self.missed_by_test else "")

    def details(self) -> dict[str, Any]:
        texts = {
            "example": self.example and str(self.example),
            "fix": str(make_union(self.fixes)) if self.fixes else None,
        }
        return texts | {
            "fix_methods": self.definitions,
            "narrow_to": self.narrowed,
            "can_mend": self.can_mend,
            "confirmed": self.confirmed,
            "missed_by_test": self.missed_by_test,
        }


@dataclass
class Undefined(Entry):
    check = PARAMETERS
    parameter: str
    example: Term

    @property
    def key(self) -> Key:
        return *super().key, self.parameter

    @property
    def headline(self) -> str:
        return f"A call can leave {self.parameter} undefined"

    def details(self) -> dict[str, Any]:
        return {"parameter": self.parameter, "example": str(self.example)}


@dataclass
class Pirate(Entry):
    check = PIRACY

    @property
    def headline(self) -> str:
        return "Type piracy, since neither the function nor any argument belongs to the package"


@dataclass
class TimedPair(Entry):
    check = SLOW
    seconds: float
    hung: bool
    is_slow: bool

    @property
    def headline(self) -> str:
        took = f"hangs (over {self.seconds:g} s)" if self.hung else f"takes {self.seconds * 1000:,.1f} ms"
        return f"{'Slow' if self.is_slow else 'Among the slowest'}: Julia {took} on"

    def details(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "hung": self.hung}


@dataclass
class SlowCall(Entry):
    check = SLOW
    example: str | None  # a small call of the kind; None if Julia hung before it could be measured
    factor: float | None
    points: list[tuple[int, float]]

    @property
    def headline(self) -> str:
        growth = f"takes ×{self.factor:.1f} the time for each element" if self.factor else "did not come back"
        return f"A long call will hang, since matching it {growth}"

    def details(self) -> dict[str, Any]:
        return {"example": self.example, "factor": self.factor, "points": self.points}


@dataclass
class Audit:
    packages: tuple[str, ...]
    julia_version: str
    method_count: int
    universe: Universe
    checks: list[str]  # those that were made
    findings: list[Entry] = field(default_factory=list)
    unread: list[tuple[ExportedMethod, str]] = field(default_factory=list)
    absent_extensions: list[str] = field(default_factory=list)
    # Each by its `root_module`: those whose methods were checked, and those whose methods they were compared with.
    own_modules: set[str] = field(default_factory=set)
    loaded_modules: set[str] = field(default_factory=set)
    has_julia: bool = False
    is_timed_whole: bool = True  # false if timing stopped early, after too many hangs
    terms: dict[str, Term] = field(default_factory=dict)  # of the signatures that have been read

    @property
    def faults(self) -> list[Entry]:
        return [found for found in self.findings if not isinstance(found, TimedPair) or found.is_slow]

    @property
    def why_nothing_was_checked(self) -> str | None:
        unread = [reason for method, reason in self.unread if method.own]
        if not self.method_count:
            return f"{', '.join(self.packages)} defines no methods"
        if len(unread) == self.method_count:
            return f"no method could be read ({unread[0]})"
        return None if self.checks else "these checks need Julia, or a newer export; give --julia"

    @property
    def is_clean(self) -> bool:
        return not self.unread and all(found.is_known for found in self.faults)
