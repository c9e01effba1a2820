"""An audit as text, as JSON and as SARIF."""

import hashlib
import os
import urllib.parse
from pathlib import Path
from typing import Any, Final, TypeVar

from ..errors import SubtypingError
from ..julia.exports import ExportedMethod
from ..syntax.printer import show_briefly
from .findings import (
    AMBIGUITIES,
    CHECKS,
    PARAMETERS,
    PIRACY,
    SLOW,
    Ambiguous,
    Audit,
    Entry,
    Pirate,
    SlowCall,
    TimedPair,
    Undefined,
)

_WIDTH: Final = 300
_Finding = TypeVar("_Finding", bound=Entry)


def _of(audit: Audit, kind: type[_Finding]) -> list[_Finding]:
    return [found for found in audit.findings if isinstance(found, kind)]


def _readable(audit: Audit, text: str) -> str:
    try:
        return str(audit.terms.get(text) or audit.universe.parse(text))
    except SubtypingError:
        return text


def _groups(audit: Audit) -> list[list[Entry]]:
    """Ambiguities that one fix mends go together, and so do the variables of one method."""
    groups: dict[object, list[Entry]] = {}
    for found in audit.findings:
        shared = found.fix if isinstance(found, Ambiguous) else isinstance(found, Undefined) and found.methods
        groups.setdefault(shared or id(found), []).append(found)
    return list(groups.values())


def as_record(audit: Audit) -> dict[str, Any]:
    numbers = {id(found): number for number, group in enumerate(_groups(audit), 1) for found in group}

    def place(method: ExportedMethod) -> dict[str, Any]:
        signature = _readable(audit, method.signature)
        return {"signature": signature, "module": method.module, "file": method.file, "line": method.line}

    def listed(kind: type[Entry]) -> list[dict[str, Any]]:
        return [
            (
                dict(zip(["first", "second"], map(place, found.methods), strict=True))
                if found.methods[1:]
                else place(found.methods[0])
            )
            | found.details()
            | ({"group": numbers[id(found)]} if kind is Ambiguous else {})
            | {"known": found.is_known}
            for found in _of(audit, kind)
        ]

    return {
        "packages": audit.packages,
        "julia_version": audit.julia_version,
        "methods": audit.method_count,
        "checks": audit.checks,
        "ambiguities": listed(Ambiguous),
        "undefined_parameters": listed(Undefined),
        "piracy": listed(Pirate) if PIRACY in audit.checks else None,
        "slowest_pairs": listed(TimedPair) if SLOW in audit.checks else None,
        "slow_calls": listed(SlowCall) if SLOW in audit.checks else None,
        "unread": [place(method) | {"reason": reason} for method, reason in audit.unread],
        "extensions_not_loaded": audit.absent_extensions,
    }


def _method_lines(audit: Audit, method: ExportedMethod) -> list[str]:
    text = _readable(audit, method.signature)
    return [f"  {text if len(text) <= _WIDTH else f'{text[:_WIDTH]} …'}", f"      at {method.file}:{method.line}"]


def _lines(audit: Audit, group: list[Entry]) -> list[str]:
    lines = []
    if names := [found.parameter for found in group if isinstance(found, Undefined)]:
        group = [Undefined(group[0].methods, ", ".join(names))]
    for found in group:
        lines += [f"{found.headline}{':' * (not isinstance(found, TimedPair))}"]
        lines += [line for method in found.methods for line in _method_lines(audit, method)]
        if isinstance(found, Ambiguous):
            example = show_briefly(found.example, _WIDTH) if found.example else "none found"
            example += (
                "; Test reports the pair, perhaps for a type that is yet to be declared"
                if found.confirmed is False
                else ""
            )
            lines.append(f"  example call: {example}{', confirmed by Julia' * bool(found.confirmed)}")
        elif isinstance(found, SlowCall) and found.example:
            lines.append(f"  a short call of the kind: {_readable(audit, found.example)}")
    if isinstance(last := group[-1], Ambiguous):
        lines.append(f"  fix{' for all of these' * (len(group) > 1)}: {'define' if last.fix else 'none found'}")
        lines += [f"    {definition}" for definition in last.definitions]
    return lines


def as_text(audit: Audit) -> str:
    lines = []
    for group in filter(None, ([found for found in group if not found.is_known] for group in _groups(audit))):
        lines += [*_lines(audit, group), ""]
    for method, reason in audit.unread:
        lines += [f"Not checked ({reason}):", *_method_lines(audit, method), ""]
    if audit.absent_extensions:
        lines.append(f"Extensions whose packages did not load here: {', '.join(sorted(audit.absent_extensions))}")
    known = sum(found.is_known for found in audit.faults)
    heading = f"{', '.join(audit.packages)}: {audit.method_count:,} methods, in Julia {audit.julia_version}"

    def count(check: str, kind: type[Entry]) -> object:
        new = [found for found in audit.faults if isinstance(found, kind) and not found.is_known]
        return len(new) if check in audit.checks else "not checked"

    slow = count(SLOW, TimedPair) if SLOW in audit.checks or audit.has_julia else "not timed, which needs Julia"
    counts = f"ambiguities: {count(AMBIGUITIES, Ambiguous)}"
    return "\n".join(
        [
            *lines,
            heading + (f"; {known} known from the baseline" if known else ""),
            f"type piracy: {count(PIRACY, Pirate)}; calls that will hang: {count(SLOW, SlowCall)}",
            f"{counts}; undefined static parameters: {count(PARAMETERS, Undefined)}; slow pairs: {slow}",
        ]
    )


def _location(method: ExportedMethod) -> dict[str, Any]:
    """Code scanning wants paths from the root of the checkout, which is where CI runs."""
    path = Path(os.path.realpath(method.file))
    is_inside = path.is_relative_to(Path.cwd())
    uri = urllib.parse.quote(path.relative_to(Path.cwd()).as_posix()) if is_inside else path.as_uri()
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(1, method.line)}}}


def as_sarif(audit: Audit, version: str) -> dict[str, Any]:
    results = [
        {
            "ruleId": found.check,
            "level": "error",
            "message": {"text": "\n".join(_lines(audit, [found]))},
            "locations": [_location(found.methods[0])],
            "relatedLocations": list(map(_location, found.methods[1:])),
            "partialFingerprints": {"signatures/v1": hashlib.sha256("\n".join(found.key).encode()).hexdigest()},
            "suppressions": ([{"kind": "external"}] if found.is_known else []),
        }
        for found in audit.faults
    ]
    driver = {"name": "subtyping audit", "version": version, "rules": [{"id": check} for check in CHECKS]}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
