"""Holds the solver to a corpus entry, and makes an entry from a finding."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import subtyping
from subtyping import native

from ..errors import UsageError
from ..queries.families import DISPATCH, INTERSECT, SUBTYPE, Query, universe_of
from ..results.corpus import Entry, write_entry
from ..results.findings import WRONG_ANSWER, Finding
from ..targets import engines
from .oracles import dispatch_fault

_SIZES: Final = (4, 8, 16, 32, 64)
# A bound leaves room for small changes to the solver, and none for a change in its growth.
_HEADROOM: Final = 2
_SLACK: Final = 50


def _run(query: Query) -> dict[str, Any]:
    reply = engines.run(query)
    return reply | {"answer": not dispatch_fault(query, reply["selected"])} if query.operation == DISPATCH else reply


def _native_answer(query: Query) -> bool | None:
    """A query that counts its steps stays in Python, so the C is asked apart. None if it hands the case back."""
    if query.operation not in (SUBTYPE, INTERSECT):
        return None
    left, right = map(universe_of(query.universe, query.declarations).parse, (query.left, query.right))
    if query.operation == SUBTYPE:
        return native.decide(left, right)
    met = native.meet(left, right)
    return met is not subtyping.BOTTOM if met else None


def replay(entry: Entry) -> Iterator[str]:
    """Runs an entry on the solver, and says what is wrong with each case that fails."""
    for case in entry.cases:
        place = f"at n={case.n}: " if len(entry.cases) > 1 else ""
        try:
            reply = _run(case.family.at(case.n))
        except subtyping.Undecided as error:
            yield f"{place}{error}"
            continue
        except subtyping.SubtypingError as error:
            raise UsageError(f"{entry.path}: {place}{error}") from None
        if reply["answer"] != case.answer:
            yield f"{place}the answer is {json.dumps(reply['answer'])}, and should be {json.dumps(case.answer)}"
        if _native_answer(case.family.at(case.n)) not in (None, case.answer):
            yield f"{place}the native path's answer should be {json.dumps(case.answer)}"
        if reply.get("keeps_witness") is False:
            yield f"{place}the intersection loses the witness"
        # An entry for dispatch that has only the slack as its bound was written with no count of steps.
        if reply["steps"] > case.max_steps and (case.family.operation, case.max_steps) != (DISPATCH, _SLACK):
            yield f"{place}{reply['steps']:,} steps, and the bound is {case.max_steps:,}"


def measured_case(query: Query, n: int) -> dict[str, Any]:
    """A case with the solver's answer, and a bound from its steps."""
    reply = _run(query)
    return {"n": n, "answer": reply["answer"], "max_steps": _HEADROOM * reply["steps"] + _SLACK}


def keep(finding: Finding, folder: Path, name: str | None = None) -> Path:
    """Writes a finding as an entry."""
    path = folder / f"{name or finding.id}.toml"
    if os.path.lexists(path):
        raise UsageError(f"{path} exists already; choose another --name")
    family, cases = finding.family, []
    for n in _SIZES if family.is_sized else (1,):
        try:
            cases.append(measured_case(family.at(n), n))
        except subtyping.Undecided:
            # The solver fails here too. The entry holds it to the last answer, and to cubic growth.
            if not cases:
                raise UsageError(
                    "the solver cannot decide this finding, so its answer must be written by hand"
                ) from None
            cases.append({**cases[-1], "n": n, "max_steps": 8 * cases[-1]["max_steps"]})
    if finding.kind == WRONG_ANSWER and not finding.law:
        cases[0]["answer"] = family.operation in (INTERSECT, DISPATCH) or not finding.evidence["answer"]
    source = f"Found by `python -m fuzz` {finding.package_version} with seed {finding.seed}: {finding.headline}."
    write_entry(path, source, finding.measurement.partition("; the solver")[0], family, cases)
    return path
