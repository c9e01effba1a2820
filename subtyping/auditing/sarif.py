"""An audit as SARIF 2.1.0, in the form that GitHub's code scanning takes."""

import hashlib
import os
import urllib.parse
from pathlib import Path
from typing import Any, Final

from ..julia.exports import ExportedMethod
from .findings import AMBIGUITIES, PARAMETERS, PIRACY, SLOW, Audit, Entry
from .reports import lines_for

_SCHEMA: Final = "https://json.schemastore.org/sarif-2.1.0.json"
# For each check: its name, what it finds, and what to do.
_RULES: Final = {
    AMBIGUITIES: (
        "Ambiguous methods",
        "Some call applies to two methods, and neither is more specific, so it throws a MethodError.",
        "Narrow one of the signatures, or define the method that the message gives.",
    ),
    PARAMETERS: (
        "Undefined static parameter",
        "Some call selects the method but gives no value to a variable that its body reads.",
        "Give that call a method of its own, or guard the use with `@isdefined`.",
    ),
    PIRACY: (
        "Type piracy",
        "Neither the function nor any argument belongs to the package, so loading it changes other people's code.",
        "Move the method to the package that owns one of them, or list that under `treat_as_own` in audit.toml.",
    ),
    SLOW: (
        "Slow signature",
        "Julia takes exponential time to compare this signature with a long call or with another signature.",
        "Drop variables that are used once, and put a bound in place of each union of variables.",
    ),
}


def _location(method: ExportedMethod) -> dict[str, Any] | None:
    """From the root of the checkout, which is where CI runs. None for a file outside it, as Base's `show.jl` is."""
    path = Path(os.path.realpath(method.file))
    if not path.is_relative_to(Path.cwd()) or not (method.own or path.is_file()):
        return None
    uri = urllib.parse.quote(path.relative_to(Path.cwd()).as_posix())
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(1, method.line)}}}


def _result(audit: Audit, found: Entry) -> dict[str, Any]:
    text = "\n".join(lines_for(audit, [found]))
    for method in found.methods:
        is_inside = _location(method) is not None
        text = text.replace(f"at {method.file}:", f"at {os.path.relpath(method.file) if is_inside else method.module}:")
    places = [place for method in found.methods if (place := _location(method))]
    # GitHub drops a result with no location.
    project = {"physicalLocation": {"artifactLocation": {"uri": "Project.toml"}, "region": {"startLine": 1}}}
    return {
        "ruleId": found.check,
        "level": "error",
        "message": {"text": text.replace("{", "{{").replace("}", "}}")},  # a single brace is a placeholder (§3.11.5)
        "locations": places[:1] or [project],
        "relatedLocations": places[1:],
        "partialFingerprints": {"signatures/v1": hashlib.sha256("\n".join(found.key).encode()).hexdigest()},
    }


def as_sarif(audit: Audit, version: str) -> dict[str, Any]:
    """GitHub ignores `suppressions`, so known findings are left out."""
    rules = [
        {"id": check, "shortDescription": {"text": name}, "fullDescription": {"text": what}, "help": {"text": advice}}
        for check, (name, what, advice) in _RULES.items()
    ]
    results = [_result(audit, found) for found in audit.faults if not found.is_known]
    driver = {"name": "subtyping audit", "version": version, "rules": rules}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
