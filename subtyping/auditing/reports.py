"""An audit and a diff, as text and as JSON."""

from dataclasses import replace
from typing import Any, Final, TypeVar

from ..dispatch.methods import Method
from ..errors import SubtypingError
from ..julia.exports import ExportedMethod
from ..syntax.signatures import as_method, spelling_of, without_keywords
from ..terms.nodes import Term
from .causes import oddness
from .changes import KINDS, LOST, Change
from .findings import (
    AMBIGUITIES,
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
from .tables import AMBIGUOUS

_WIDTH: Final = 300
_SHOWN_RIVALS: Final = 2
_Finding = TypeVar("_Finding", bound=Entry)


def _of(audit: Audit, kind: type[_Finding]) -> list[_Finding]:
    return [found for found in audit.findings if isinstance(found, kind)]


def _readable(audit: Audit, text: str) -> str:
    try:
        return str(audit.terms.get(text) or audit.universe.parse(text))
    except SubtypingError:
        return text


def _groups(audit: Audit) -> list[list[Entry]]:
    """One for each line that has to change. Of ambiguities, those with a call that somebody would make come first."""
    groups: dict[object, list[Entry]] = {}
    for found in sorted(audit.findings, key=lambda found: (found.check, _oddness(found))):
        place = found.check, found.methods[0].file, found.methods[0].line
        groups.setdefault(id(found) if found.check == SLOW else place, []).append(found)
    return list(groups.values())


def _oddness(found: Entry) -> tuple[int, bool]:
    has_keywords = "kwcall" in found.methods[0].signature
    return (oddness(found.example) if isinstance(found, Ambiguous) else 0), has_keywords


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


def _as_written(signature: Term) -> str:
    stripped = without_keywords(signature)
    text = spelling_of(stripped).head(more="; ...") if stripped else as_method(signature)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]} …"


def _method_lines(audit: Audit, method: ExportedMethod) -> list[str]:
    try:
        text = _as_written(audit.terms.get(method.signature) or audit.universe.parse(method.signature))
    except SubtypingError:
        text = method.signature[:_WIDTH]
    return [f"  {text}", f"      at {method.file}:{method.line}"]


def lines_for(audit: Audit, group: list[Entry]) -> list[str]:
    first = group[0]
    if isinstance(first, Ambiguous):
        return _ambiguity_lines(audit, [found for found in group if isinstance(found, Ambiguous)])
    if isinstance(first, Undefined):
        names = dict.fromkeys(found.parameter for found in group if isinstance(found, Undefined))
        first = replace(first, parameter=", ".join(names))
    lines = [first.headline if isinstance(first, TimedPair) else f"{first.headline}:"]
    lines += [line for method in first.methods for line in _method_lines(audit, method)]
    if isinstance(first, Undefined):
        lines.append(f"  example call: {_as_written(first.example)}")
    elif isinstance(first, SlowCall) and first.example:
        lines.append(f"  a short call of the kind: {_readable(audit, first.example)}")
    return lines


def _ambiguity_lines(audit: Audit, group: list[Ambiguous]) -> list[str]:
    first, rivals = group[0], dict[tuple[str, int], ExportedMethod]()
    for found in group:
        rivals.setdefault((found.methods[1].file, found.methods[1].line), found.methods[1])
    count = "1 method" if len(rivals) == 1 else f"{len(rivals)} methods"
    lines = [f"{first.headline}:", *_method_lines(audit, first.methods[0]), f"  meets {count}:"]
    lines += [f"  {line}" for rival in list(rivals.values())[:_SHOWN_RIVALS] for line in _method_lines(audit, rival)]
    lines += [f"    and {len(rivals) - _SHOWN_RIVALS} more"] if len(rivals) > _SHOWN_RIVALS else []
    remarks = {
        True: ", confirmed by Julia",
        False: "; Test reports the pair, perhaps for a type that is yet to be declared",
    }
    example = _as_written(first.example) if first.example else "none found"
    lines.append(f"  example call: {example}{'' if first.confirmed is None else remarks[first.confirmed]}")
    if first.narrowed:
        return [*lines, "  fix: narrow this signature to what its body needs, such as", f"    {first.narrowed}"]
    definitions = dict.fromkeys(definition for found in group for definition in found.definitions)
    where = f", in {' or '.join(first.can_mend)} or in an extension" if audit.packages[1:] and first.can_mend else ""
    lines += [f"  fix: define{where}", *[f"    {definition}" for definition in definitions]] if definitions else []
    if unmended := sum(not found.definitions for found in group):
        which = f" for {unmended} of the pairs" if definitions else ""
        lines.append(
            f"  no fix is offered{which}: none was found that the package can write and that spares every working call"
        )
    return lines


def _new_groups(audit: Audit) -> list[list[Entry]]:
    return list(filter(None, ([found for found in group if not found.is_known] for group in _groups(audit))))


def by_check(audit: Audit) -> dict[str, str]:
    """For `Subtyping.test`: each report that fails a check, with an empty line after it."""
    texts, faults = dict.fromkeys(audit.checks, ""), set(map(id, audit.faults))
    for group in [group for group in _new_groups(audit) if id(group[0]) in faults]:
        texts[group[0].check] += "\n".join([*lines_for(audit, group), "", ""])
    unread = [
        "\n".join([f"Not checked ({why}):", *_method_lines(audit, method), "", ""]) for method, why in audit.unread
    ]
    return texts | ({"unread": "".join(unread)} if unread else {})


def diff_as_record(changes: list[Change], unread: list[tuple[ExportedMethod, str]]) -> dict[str, Any]:
    def place(method: Method) -> dict[str, Any]:
        return {"signature": str(method.signature)} | {
            key: getattr(method.value, key) for key in ("module", "file", "line")
        }

    listed = [
        {"kind": c.kind, "example": str(c.example), "old": place(c.old), "new": c.new and place(c.new)} for c in changes
    ]
    return {"changes": listed, "unread": [{"signature": method.signature, "reason": why} for method, why in unread]}


def diff_as_text(changes: list[Change], unread: list[tuple[ExportedMethod, str]]) -> str:
    lines, outcomes = [], {LOST: "has no method", AMBIGUOUS: "is ambiguous"}
    for kind, example, old, new in changes:
        lines += [
            f"{kind}: {_as_written(example)}",
            f"  called {_as_written(old.signature)} at {old.value.file}:{old.value.line}",
        ]
        now = f"calls {_as_written(new.signature)} at {new.value.file}:{new.value.line}" if new else outcomes[kind]
        lines += [f"  and now {now}", ""]
    lines += [f"Not compared ({why}): {method.file}:{method.line}" for method, why in unread]
    return "\n".join([*lines, "; ".join(f"{kind}: {sum(c.kind == kind for c in changes)}" for kind in KINDS)])


def as_text(audit: Audit) -> str:
    lines = [line for group in _new_groups(audit) for line in (*lines_for(audit, group), "")]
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
