"""The commands that take a Julia package: `export` and `audit`."""

import argparse
import json
from pathlib import Path

from .. import __version__
from ..auditing import baseline, reports
from ..auditing.checking import audit_export, audit_loaded
from ..auditing.findings import CHECKS, SLOW, Audit, Key
from ..auditing.timing import add_timings
from ..errors import InvalidType
from ..julia.bridge import Julia, JuliaError, find_julia
from ..julia.exports import Export
from .terminal import FALSE, TRUE, CommandError, print_json, read_file, show_progress, write_file

_Options = argparse.Namespace


def _julia(packages: list[str], options: _Options) -> Julia:
    program = find_julia(options.julia)
    if not packages:
        raise CommandError("name a Julia package, or its folder")
    if program is None:
        raise JuliaError("there is no `julia` on PATH; give --julia PATH, or audit a file that `export` wrote")
    julia = Julia(program, options.project, options.load_timeout)
    show_progress(f"Loading {', '.join(packages)} in Julia")
    return julia


def _is_stored(words: list[str]) -> bool:
    return len(words) == 1 and not words[0].endswith(".jl") and (words[0].endswith(".json") or Path(words[0]).is_file())


def stored_or_exported(words: list[str], options: _Options) -> Export:
    try:
        return Export.from_text(read_file(words[0])) if _is_stored(words) else _julia(words, options).export(words)
    except InvalidType as error:
        raise CommandError(f"{words[0]}: {error}") from None


def export(words: list[str], options: _Options) -> int:
    found = _julia(words, options).export(words)
    path = options.out or Path(f"{'-'.join(found.packages)}.json")
    write_file(path, found.to_text())
    own = sum(method.own for method in found.methods)
    if options.json:
        print_json({"file": str(path), "methods": own})
    else:
        print(f"wrote {path}: {own:,} methods, and {len(found.methods) - own:,} others that compete with them")
    return TRUE


def _known(options: _Options) -> set[Key]:
    if options.update_baseline and not options.baseline:
        raise CommandError("--update-baseline needs --baseline FILE")
    if not options.baseline or (options.update_baseline and not options.baseline.exists()):
        return set()
    try:
        return baseline.known_in(read_file(str(options.baseline)))
    except InvalidType as error:
        raise CommandError(f"{options.baseline}: {error}") from None


def _checked(words: list[str], options: _Options) -> Audit:
    checks = [check for check in CHECKS if check in (options.only or CHECKS) and check not in options.skip]
    if not checks:
        raise CommandError("--only and --skip leave no check to make")
    stored = stored_or_exported(words, options) if _is_stored(words) else None
    # A file names its packages, and loading them runs their code, so that waits for the user's word.
    if stored and options.julia is None:
        return audit_export(stored, checks, None)
    packages = list(stored.packages) if stored else words
    julia = _julia(packages, options)
    with julia.session(packages, is_brief=True) as session:
        result = audit_export(stored, checks, session) if stored else audit_loaded(session, checks)
    if SLOW in checks:
        show_progress("Timing Julia on competing signatures, and on the calls that they invite")
        add_timings(result, julia, packages, options.timeout, show_progress)
    result.has_julia = True
    return result


def audit(words: list[str], options: _Options) -> int:
    known = _known(options)
    result = _checked(words, options)
    if options.update_baseline:
        known = baseline.updated(known, result)
        write_file(options.baseline, baseline.to_text(known))
        show_progress(f"wrote {options.baseline}")
    for found in result.faults:
        found.is_known = found.key in known
    if stale := known - baseline.updated(known, result):
        show_progress(f"{len(stale)} of the baseline's findings are gone; --update-baseline drops them")
    if options.sarif:
        write_file(options.sarif, json.dumps(reports.as_sarif(result, __version__), indent=1) + "\n")
    if options.json:
        print_json(reports.as_record(result))
    else:
        print(reports.as_text(result))
    return TRUE if result.is_clean else FALSE
