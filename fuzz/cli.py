"""The command line: `python -m fuzz`, and its subcommands `replay`, `keep` and `compare`."""

import argparse
import contextlib
import functools
import math
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

import subtyping

from .console import Progress, print_summary
from .errors import UsageError
from .queries.families import Family
from .queries.shapes import fingerprint
from .results import corpus
from .results.findings import load_finding
from .results.report import Report
from .results.seeds import load_seeds
from .search import compare
from .targets.target import DEFAULT_MEMORY_CAP, REFERENCE, SOLVER, Target, command_for

_UNITS: Final = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}
_TARGET_HELP: Final = "solver, reference, julia (from PATH), julia=PATH or cmd=COMMAND; may be repeated"
_INTERRUPTED: Final = 130
# Work that doubles with each element shows by this size, even if it starts at a nanosecond.
_MAX_SIZE: Final = 32


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", text.strip())
    if match is None or match[2] not in _UNITS or not 0 < float(match[1]) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 500ms, 60s, 10m or 2h")
    return float(match[1]) * _UNITS[match[2]]


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(prog=f"python -m fuzz {command}".strip(), description=description)


def _fuzz_parser() -> argparse.ArgumentParser:
    parser = _parser("", "Hunts queries on which a subtyping engine hangs, crashes or is wrong.")
    parser.epilog = (
        "Subcommands: replay, keep and compare. Exit status: 0 for nothing new, 1 for a finding, 2 for bad usage."
    )
    option = parser.add_argument
    option("--budget", type=_duration, default=60.0, help="how long to run (default: 60s)")
    option("--target", action="append", help=f"{_TARGET_HELP} (default: solver and reference)")
    option("--timeout", type=_duration, default=1.0, help="the time that counts as a hang (default: 1s)")
    option("--seed", type=int, help="for the families drawn (default: random)")
    option("--max-size", type=_positive, default=_MAX_SIZE, metavar="N", help="of a family (default: %(default)s)")
    option("--out", type=Path, default=Path("fuzz-out"), metavar="DIR", help="created or resumed (default: fuzz-out)")
    paths = functools.partial(option, type=Path, action="append", default=[], metavar="PATH")
    paths("--corpus", help="findings that are here do not fail the run")
    paths("--mutate", help="also edit these corpus entries, or this file of signatures")
    option("--jobs", type=_positive, metavar="N", help="rounds at a time (default: 1, or a cluster's threads)")
    option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    megabytes = DEFAULT_MEMORY_CAP >> 20
    option("--memory", type=_positive, default=megabytes, metavar="MB", help="a worker's cap (default: %(default)s)")
    option("--version", action="version", version=subtyping.__version__)
    return parser


def _fuzz(arguments: Sequence[str]) -> int:
    started = time.monotonic()
    options = _fuzz_parser().parse_args(arguments)
    targets = tuple(dict.fromkeys(options.target or [SOLVER, REFERENCE]))
    for spec in targets:
        command_for(spec)
    known = {fingerprint(corpus.load_entry(path).family) for path in corpus.entry_files(options.corpus)}
    seed = int.from_bytes(os.urandom(3)) if options.seed is None else options.seed
    from .search.campaign import Plan, run_campaign  # loads Hypothesis, which the subcommands do without

    seeds = load_seeds(options.mutate)
    plan = Plan(
        targets,
        options.budget,
        seed,
        options.timeout,
        options.memory << 20,
        options.max_size,
        options.jobs,
        options.scheduler,
        seeds,
    )
    report = Report(options.out, known)
    progress = Progress(report, started, plan.budget)
    resumed = f", resuming with {report.resumed} findings" if report.resumed else ""
    print(f"Fuzzing {', '.join(targets)} for {plan.budget:g} s with seed {seed}{resumed}.", flush=True)
    interrupted, warnings = False, []
    try:
        warnings = run_campaign(plan, report, started, progress)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        progress.clear()
    report.save()
    print_summary(report, interrupted)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 1 if report.failures() else _INTERRUPTED if interrupted else 0


def _replay(arguments: Sequence[str]) -> int:
    parser = _parser("replay", "Runs corpus entries on the solver, and checks their answers and bounds on steps.")
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="an entry, or a folder of them")
    paths = parser.parse_args(arguments).paths
    entries = [corpus.load_entry(path) for path in corpus.entry_files(paths)]
    if not entries:
        raise UsageError(f"no corpus entries (*.toml) in {', '.join(map(str, paths))}")
    failed = 0
    for entry in entries:
        problems = list(corpus.replay(entry))
        failed += bool(problems)
        print("\n    ".join([f"{'FAIL' if problems else 'ok  '} {entry.path}", *problems]), flush=True)
    print(f"{len(entries) - failed} passed, {failed} failed")
    return 1 if failed else 0


def _keep(arguments: Sequence[str]) -> int:
    parser = _parser("keep", "Turns a finding into a corpus entry.")
    parser.add_argument("finding", type=Path, help="such as fuzz-out/findings/ID.json")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), metavar="DIR", help="(default: corpus)")
    parser.add_argument("--name", help="of the new file, without .toml (default: the finding's ID)")
    options = parser.parse_args(arguments)
    print(f"wrote {corpus.keep(load_finding(options.finding), options.corpus, options.name)}")
    return 0


def _subject(path: Path) -> tuple[Family, int, bool | None]:
    """A family, its largest size, and its answer there."""
    if path.suffix == ".json":
        finding = load_finding(path)
        return finding.family, finding.size, (finding.solver or {}).get("answer")
    case = corpus.load_entry(path).cases[-1]
    return case.family, case.n, case.answer


def _compare(arguments: Sequence[str]) -> int:
    parser = _parser("compare", "Runs findings or corpus entries on several targets, and says where each changed.")
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="ENTRY", help="an entry, a finding, or a folder of either"
    )
    parser.add_argument("--target", action="append", required=True, help=_TARGET_HELP)
    parser.add_argument("--timeout", type=_duration, default=1.0, help="the time that counts as slow (default: 1s)")
    options = parser.parse_args(arguments)
    findings = [
        found
        for path in options.paths
        if path.is_dir()
        for found in sorted(path.rglob("*.json"))
        if found.parent.name == "findings"
    ]
    subjects = {path: _subject(path) for path in corpus.entry_files(options.paths) + findings}
    if not subjects:
        raise UsageError(f"no corpus entries or findings in {', '.join(map(str, options.paths))}")
    with contextlib.ExitStack() as stack:
        targets = [stack.enter_context(Target(spec)) for spec in options.target]
        for path, subject in subjects.items():
            verdicts = compare.in_version_order(
                [compare.judge(target, *subject, options.timeout) for target in targets]
            )
            lines = [f"{f'{v.target} {v.version}':16} {v.state}: {v.detail}" for v in verdicts]
            print("\n  ".join([str(path), *lines, *compare.changes(verdicts)]), flush=True)
    return 0


_SUBCOMMANDS: Final[dict[str, Callable[[Sequence[str]], int]]] = {"replay": _replay, "keep": _keep, "compare": _compare}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        command = _SUBCOMMANDS.get(arguments[0]) if arguments else None
        return command(arguments[1:]) if command else _fuzz(arguments)
    except subtyping.SubtypingError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except RecursionError:
        print("error: a type in these files nests too deeply for the fuzzer", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
