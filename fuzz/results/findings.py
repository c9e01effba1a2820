"""A finding, and the file that holds one."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Final

from subtyping import files

from ..errors import UsageError
from ..queries import shapes, wording
from ..queries.families import INTERSECT, Family
from ..queries.laws import LAWS, Breach, mechanisms_of
from . import catalogue

FORMAT_VERSION: Final = 1
WRONG_ANSWER: Final = "wrong-answer"
_EXPONENTIAL_FACTOR: Final = 1.4
_SHAPE: Final = {"target": str, "target_version": str, "kind": str, "size": int, "detail": str, "evidence": dict}
# Keys that a file may lack.
_ADDED_LATER: Final = {"origin": dict, "stack": list, "law": str, "versions": list, "hot": list, "versioninfo": str}
_OPTIONAL_SHAPES: Final[dict[str, dict[str, Any]]] = {
    "growth": {"points": list, "timeout": int | float, "text": str},
    "solver": {"points": list, "seconds": int | float | None},
}


def identify(target: str, version: str, kind: str, fingerprint: str) -> str:
    """A name that duplicates share, and that is safe as a file name."""
    digest = hashlib.sha256(f"{target} {version} {kind} {fingerprint}".encode()).hexdigest()
    return re.sub(r"[^A-Za-z0-9-]+", "_", f"{target[:24]}-{kind}-{digest[:8]}")


@dataclass(frozen=True)
class Finding:
    target: str
    target_version: str
    kind: str
    family: Family
    size: int  # at which the failure was confirmed
    detail: str
    seed: int
    package_version: str
    minimal: bool = True  # whether shrinking had the time to finish
    growth: dict[str, Any] | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    solver: dict[str, Any] | None = None
    origin: dict[str, Any] | None = None  # for a hang that was traced: the query as the program asked it
    stack: list[str] = field(default_factory=list)  # the functions that recur in a slow Julia, or in an overflow
    law: str | None = None
    versions: list[dict[str, str]] = field(default_factory=list)  # how other versions of the target fare
    hot: list[dict[str, Any]] = field(default_factory=list)  # where samples of a slow Julia stopped
    versioninfo: str = ""

    @cached_property
    def breach(self) -> Breach | None:
        return Breach.from_evidence(self.law, self.evidence, self.family) if self.law else None

    @cached_property
    def id(self) -> str:
        fingerprint = f"{self.law} {self.cause}" if self.law else shapes.fingerprint(self.family)
        return identify(self.target, self.target_version, self.kind, fingerprint)

    @cached_property
    def cause(self) -> str:
        return self.breach.mechanisms[0] if self.breach else shapes.likely_cause(self.family)

    @cached_property
    def fault(self) -> str:
        """What two findings of one target share if they are one fault: a mechanism, a cycle or a departure."""
        if self.breach:
            return self.breach.faults[0]
        if self.kind == "crash" and self.stack:
            return f"an overflow through {', '.join(self.stack)}"
        if self.target != "julia" or self.kind in ("timeout", "crash"):
            return self.id
        blamed = "intersection" if self.family.operation == INTERSECT else "subtyping"
        named = None if self.kind == WRONG_ANSWER else catalogue.departure_of(self.family)
        return named or f"{mechanisms_of(self.family.sides)[0]}, in {blamed}"

    @cached_property
    def known(self) -> str | None:
        """Its entry in the catalogue. That is about Julia, and about our engines as far as they follow it."""
        follows_julia = self.evidence.get("by_the_rules") or (self.target, self.kind) == ("reference", "timeout")
        if self.target != "julia" and not follows_julia:
            return None
        return catalogue.entry_for(self.kind, self.family, self.stack, self.fault)

    @property
    def group(self) -> str:
        """What it has in common with other findings: measured if it can be, and else a guess from its shape."""
        if self.law or self.kind not in ("timeout", "crash"):
            return f"Law: {self.law}" if self.law else "Wrong or disputed answers"
        return f"Stack: {', '.join(self.stack)}" if self.stack else f"Likely cause: {self.cause}"

    @property
    def title(self) -> str:
        if self.law:
            return f"{LAWS[self.law]}, with {self.cause}"
        is_steep = self.growth and self.growth.get("factor", 0) >= _EXPONENTIAL_FACTOR
        verbs = {
            "timeout": "takes exponential time" if is_steep else "hangs",
            "crash": "overflows the stack" if self.detail == "StackOverflowError" else "crashes",
            WRONG_ANSWER: "is wrong",
        }
        verb = verbs.get(self.kind, "gives a disputed answer")
        return f"{wording.OPERATION_NAMES[self.family.operation]} {verb} on {wording.shape(self.family)}"

    @property
    def headline(self) -> str:
        return f"{self.kind} in {self.target} {self.target_version} ({self.law or self.family.operation})"

    @property
    def measurement(self) -> str:
        """What was seen, with the solver's time on the same query beside it."""
        text = self.growth["text"] if self.growth and self.kind == "timeout" else self.detail
        if self.solver and self.solver["seconds"] is not None and self.kind in ("timeout", "crash"):
            text += f"; the solver takes {self.solver['seconds'] * 1000:.2f} ms"
            text += f" at n={self.size}" if self.family.is_sized else ""
        return str(text)

    def to_record(self) -> dict[str, Any]:
        record = {item.name: getattr(self, item.name) for item in fields(self)}
        record = {name: value for name, value in record.items() if value or name not in _ADDED_LATER}
        derived = {"family": self.family.to_record(), "cause": self.cause, "known": self.known}
        return {"format_version": FORMAT_VERSION, "id": self.id, **record, **derived}


def load_finding(path: Path) -> Finding:
    with files.stored_record(path, "a finding", FORMAT_VERSION) as record:
        return _finding(path, record)


def _finding(path: Path, record: dict[str, Any]) -> Finding:
    try:
        stored = {item.name: record[item.name] for item in fields(Finding) if item.name not in _ADDED_LATER}
        stored |= {name: record[name] for name in _ADDED_LATER if record.get(name)}
        _check_shape(stored, {name: kind for name, kind in _ADDED_LATER.items() if name in stored})
        stored["family"] = Family.from_record(record["family"])
        _check_shape(stored, _SHAPE)
        if "law" in stored:
            Breach.from_evidence(stored["law"], stored["evidence"], stored["family"])
        for verdict in stored.get("versions", []):
            _check_shape(verdict, dict.fromkeys(["target", "version", "state", "detail"], str))
        for row in stored.get("hot", []):
            _check_shape(row, {"function": str, "share": int | float, "file": str, "line": int})
        stored["stack"] = list(map(str, stored.get("stack", [])))
        if stored["kind"] == WRONG_ANSWER:
            _check_shape(stored["evidence"], {"answer": bool})
        for name, shape in _OPTIONAL_SHAPES.items():
            if stored[name] is not None:
                _check_shape(stored[name], shape)
                if not all(len(point) == 2 and point[0] > 0 and point[1] >= 0 for point in stored[name]["points"]):
                    raise ValueError("`points` is malformed")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return Finding(**stored)


def _check_shape(record: dict[str, Any], shape: dict[str, Any]) -> None:
    for name, kind in shape.items():
        if not isinstance(record[name], kind):
            raise ValueError(f"`{name}` is malformed")
