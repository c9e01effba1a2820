"""The commands that take a Julia package: `export`, `audit` and `diff`."""

import argparse
import contextlib
import json
import re
import tomllib
from functools import partial
from pathlib import Path
from typing import Final

from .. import __version__, files
from ..auditing import reports
from ..auditing.baseline import Baseline
from ..auditing.changes import REROUTED, Diff, is_confirmed
from ..auditing.checking import apply, audit_export, audit_loaded
from ..auditing.findings import CHECKS, PARAMETERS, SLOW, Audit
from ..auditing.ownership import FILE_NAME, Settings
from ..auditing.sarif import as_sarif
from ..auditing.timing import add_timings
from ..errors import UsageError
from ..julia import exports, session
from ..julia.exports import Export
from ..julia.installation import Julia, find_julia
from ..terminal import FALSE, TRUE, print_json, tell

_Options = argparse.Namespace
_EXTENDED: Final = re.compile(r"\bBase\.(?::\(?)?([\w!]+|[^\w\s(){]+)\)?\(|\bimport +Base *[:.](.+)")


def julia_of(options: _Options) -> Julia:
    """The same one throughout a command, whatever a launcher would choose next."""
    if "found_julia" not in options:
        options.found_julia = find_julia(options.julia, options.project)
    julia: Julia = options.found_julia
    return julia


def _julia_for(packages: list[str], options: _Options) -> Julia:
    if not packages:
        raise UsageError("name a Julia package, or its folder")
    julia = julia_of(options)
    tell(f"Loading {', '.join(packages)} in Julia")
    return julia


def _is_stored(word: str) -> bool:
    return not word.endswith(".jl") and (word.endswith(".json") or Path(word).is_file())


def exports_of(words: list[str], options: _Options, script: str = "") -> list[Export]:
    """Those that are stored, and one of the packages among these words, with the functions that a script extends."""
    found = [Export.read(word) for word in words if _is_stored(word)]
    if packages := [word for word in words if not _is_stored(word)]:
        extended = " ".join(map("".join, _EXTENDED.findall(script))).replace(",", " ").split()
        found.append(session.exported(_julia_for(packages, options), packages, options.load_timeout, extended))
    return found


def report_written(path: Path, text: str, record: object, options: _Options) -> None:
    """Nothing may follow a file that went to standard output."""
    if files.own_stream(path):
        tell(text)
    elif options.json:
        print_json(record)
    else:
        print(text)


def export(words: list[str], options: _Options) -> int:
    found = session.exported(_julia_for(words, options), words, options.load_timeout)
    path = options.out or Path(f"{'-'.join(found.packages).replace('/', '_')}.json")
    if not options.out:
        files.require_ours(path, exports.MARK, "name the file with --out")
    found.write(path)
    own = sum(method.own for method in found.methods)
    text = f"wrote {path}: {own:,} methods, and {len(found.methods) - own:,} others that compete with them"
    report_written(path, text, {"file": str(path), "methods": own}, options)
    return TRUE


def _baseline(words: list[str], options: _Options) -> Baseline:
    if options.update_baseline and not options.baseline:
        raise UsageError("--update-baseline needs --baseline FILE")
    for other in filter(None, [options.baseline, *map(Path, words)] if options.sarif else []):
        if files.is_same_file(options.sarif, other):
            raise UsageError(f"--sarif would overwrite {other}; name another file")
    is_new = options.update_baseline and not options.baseline.exists()
    return Baseline.read(options.baseline) if options.baseline and not is_new else Baseline({})


def _checked(words: list[str], options: _Options, are_names: bool) -> Audit:
    # An undefined parameter is nothing that the meeting of two packages causes.
    usual = [check for check in CHECKS if check != PARAMETERS or len(words) == 1]
    checks = [check for check in CHECKS if check in (options.only or usual) and check not in options.skip]
    if not checks:
        raise UsageError("--only and --skip leave no check to make")
    stored = Export.read(words[0]) if len(words) == 1 and not are_names and _is_stored(words[0]) else None
    # A file names its packages, and loading them runs their code, so that waits for the user's word.
    if stored and options.julia is None:
        return audit_export(stored, checks, None)
    packages = list(stored.packages) if stored else words
    start = partial(
        session.loading,
        _julia_for(packages, options),
        packages,
        options.load_timeout,
        by_name=are_names or bool(stored),
    )
    with start() as loaded:
        result = audit_export(stored, checks, loaded) if stored else audit_loaded(loaded, checks)
    if SLOW in checks:
        tell("Timing Julia on competing signatures, and on the calls that they invite")
        add_timings(result, start, options.timeout, tell)
    result.has_julia = True
    return result


def _packages_of(project: str) -> list[str]:
    """All that an environment names."""
    folder = Path(project).expanduser()
    for path in filter(Path.is_file, [folder, folder / "JuliaProject.toml", folder / "Project.toml"]):
        try:
            record = tomllib.loads(files.read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{path}: {error}") from None
        return [*filter(None, [record.get("name")]), *record.get("deps", ())]
    raise UsageError(f"--project {project} has no Project.toml; name the packages")


def audit(words: list[str], options: _Options) -> int:
    are_names = bool(options.project and not words)
    words = _packages_of(options.project) if are_names else words
    baseline = _baseline(words, options)
    path = options.settings or next(filter(Path.is_file, [Path(word, FILE_NAME) for word in words]), None)
    settings = Settings.read(path) if path else Settings()
    result = _checked(words, options, are_names)
    apply(settings, result)
    if reason := result.why_nothing_was_checked:
        raise UsageError(f"nothing was checked: {reason}")
    if options.update_baseline:
        baseline = baseline.updated(result)
        baseline.write(options.baseline)
        tell(f"wrote {options.baseline}")
    for found in result.faults:
        found.is_known = found.key in baseline.known
    if stale := baseline.known.keys() - baseline.updated(result).known.keys():
        tell(f"{len(stale)} of the baseline's findings are gone; --update-baseline drops them")
    if options.sarif:
        files.write_json(options.sarif, as_sarif(result, __version__))
    if options.sarif and files.own_stream(options.sarif):
        tell(reports.as_text(result))
    elif options.for_tests:
        print(json.dumps(reports.by_check(result), ensure_ascii=False))
    elif options.json:
        print_json(reports.as_record(result))
    else:
        print(reports.as_text(result))
    return TRUE if result.is_clean else FALSE


def diff(words: list[str], options: _Options) -> int:
    if len(words) != 2:
        raise UsageError(f"`diff` takes two versions, each an export or a folder, and got {len(words)}")
    with contextlib.ExitStack() as stack:
        sessions = [
            None
            if _is_stored(word)
            else stack.enter_context(session.loading(_julia_for([word], options), [word], options.load_timeout))
            for word in words
        ]
        for loaded in filter(None, sessions):
            loaded.ask("export")
        old, new = (
            loaded.export() if loaded else Export.read(word) for word, loaded in zip(words, sessions, strict=True)
        )
        compared = Diff(old, new)
        changes = [change for change in compared.changes() if is_confirmed(change, *sessions)]
    unread = [entry for entry in compared.old.unread + compared.new.unread if entry[0].own]
    if options.json:
        print_json(reports.diff_as_record(changes, unread))
    else:
        print(reports.diff_as_text(changes, unread))
    return FALSE if unread or any(change.kind != REROUTED for change in changes) else TRUE
