"""The fuzzer's commands, as `subtyping fuzz`, `subtyping trace` or `python -m fuzz`."""

import argparse
import contextlib
import functools
import math
import re
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

import subtyping
from subtyping.files import read_text
from subtyping.julia.installation import find_julia
from subtyping.terminal import INTERRUPTED, run_command, tell

from .console import Progress, print_summary
from .errors import UsageError
from .queries.alphabets import ALPHABETS
from .results import corpus
from .results.findings import load_finding
from .results.report import Report
from .running import run
from .search import compare, replaying
from .search.user_queries import MAX_SIZE, reduced, script_queries
from .targets.target import DEFAULT_MEMORY_CAP, REFERENCE, SOLVER, Target, builds_of
from .tracing import commands

_UNITS: Final = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}
_TARGET_HELP: Final = "solver, reference, julia (from PATH), julia=PATH or cmd=COMMAND; may be repeated"
_OWN_FAILURE: Final = 3
_CANNOT_TEST: Final = 125  # `git bisect run` skips the commit
_Options = argparse.Namespace


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", text.strip())
    if match is None or match[2] not in _UNITS or not 0 < float(match[1]) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 500ms, 60s, 10m or 2h")
    return float(match[1]) * _UNITS[match[2]]


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("fuzz-out"), metavar="DIR", help="created or resumed (default: fuzz-out)"
    )


def _fuzz_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--budget", type=_duration, default=60.0, help="how long to run (default: 60s)")
    option("--target", action="append", help=f"{_TARGET_HELP} (default: solver and reference)")
    option("--baseline", metavar="TARGET", help="report only what is quick and right on this target")
    option("--timeout", type=_duration, default=1.0, help="the time that counts as a hang (default: 1s)")
    option("--seed", type=int, help="for the families drawn (default: random)")
    option("--max-size", type=_positive, default=MAX_SIZE, metavar="N", help="of a family (default: %(default)s)")
    _out_option(parser)
    paths = functools.partial(option, type=Path, action="append", default=[], metavar="PATH")
    paths("--corpus", help="findings that are here do not fail the run")
    paths("--mutate", help="also edit these corpus entries, or this file of signatures")
    option("--jobs", type=_positive, metavar="N", help="rounds at a time (default: 1, or a cluster's threads)")
    option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    megabytes = DEFAULT_MEMORY_CAP >> 20
    option("--memory", type=_positive, default=megabytes, metavar="MB", help="a worker's cap (default: %(default)s)")
    option("--version", action="version", version=subtyping.__version__)


def _fuzz(options: _Options) -> int:
    started, shown = time.monotonic(), []

    def watcher(report: Report, targets: Sequence[str], seed: int) -> Progress:
        against = f" against {options.baseline}" if options.baseline else ""
        resumed = f", resuming with {report.resumed} findings" if report.resumed else ""
        print(f"Fuzzing {', '.join(targets)}{against} for {options.budget:g} s with seed {seed}{resumed}.", flush=True)
        shown.append(Progress(report, started, options.budget))
        return shown[0]

    settings = {name: value for name, value in vars(options).items() if name not in ("run", "target")}
    try:
        report = run(options.target or [SOLVER, REFERENCE], **settings, _watcher=watcher)
    finally:
        for progress in shown:
            progress.finish()
    print_summary(report)
    return 1 if report.failures() else INTERRUPTED if report.was_interrupted else 0


def _trace_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION...] [JULIA'S OPTION...] (SCRIPT | FOLDER | -e CODE | --pid PID) [ARGS...]"
    parser.epilog = (
        "A script runs unchanged, and a package's folder is loaded. Other options before it go to Julia. "
        "Other arguments after it, and all after `--`, go to the script."
    )
    option = parser.add_argument
    option("--pid", type=_positive, help="look into a Julia of yours that already runs, and leave it running")
    option("--test", action="store_true", help="run the tests of the package in FOLDER")
    option("--julia", metavar="PATH", help="the Julia to run (default: from PATH)")
    option("--project", metavar="DIR", help="the script's Julia environment")
    option("--after", type=_duration, default=10.0, help="how long one query may run (default: 10s)")
    option("--budget", type=_duration, help="how long to watch (default: no limit; with --pid, --after and 5s more)")
    _out_option(parser)


def _trace(options: _Options) -> int:
    from .tracing import traced
    from .tracing.trace import Tracing, trace

    if options.pid is None:
        julia = find_julia(options.julia, options.project)
        command = commands.command_for(julia, options.for_julia, options.rest, options.test)
        program, budget = traced.running(command, julia.environment), options.budget
    elif options.for_julia or options.rest or options.test:
        raise UsageError("with --pid no program is started, so there can be no script and no options for Julia")
    else:
        julia = find_julia(options.julia or traced.program_of(options.pid))
        program, budget = traced.joined(options.pid), options.budget or options.after + 5
    return trace(Tracing(julia, program, options.after, budget, options.out))


def _reduce_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("file", type=Path, metavar="FILE", help="a script or a transcript, as `subtyping run` reads")
    option("--target", action="append", required=True, help=_TARGET_HELP)
    option("--timeout", type=_duration, default=3.0, help="the time that counts as a hang (default: 3s)")
    option("--budget", type=_duration, default=30.0, help="how long to shrink each query (default: 30s)")
    _out_option(parser)


def _reduce(options: _Options) -> int:
    text, report, count = read_text(options.file), Report(options.out, ()), 0
    with contextlib.ExitStack() as stack:
        targets = [stack.enter_context(Target(spec)) for spec in options.target]
        try:
            work = [(target, *query) for target in targets for query in script_queries(text, target)]
        except subtyping.SubtypingError as error:
            raise UsageError(f"{options.file}: {error}") from None
        if not work:
            raise UsageError(
                f"{options.file} has no query to reduce; expected `<:`, `==`, `typeintersect` or `morespecific`"
            )
        report.begin(0, [(target.name, target.version) for target in targets])
        for target, line, queries in work:
            answered = target.answered
            if finding := reduced(target, queries, options.timeout, options.budget, is_slow=False):
                count += report.add(finding, replace=True)
                print(f"line {line}:\n{report.account(finding)}", flush=True)
            elif target.answered == answered:
                raise UsageError(f"line {line}: {target.name} {target.version} refuses it ({target.last_refusal})")
            else:
                print(f"line {line}: {target.name} {target.version} is neither slow nor wrong on it", flush=True)
    return 1 if count else 0


def _replay_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="an entry, or a folder of them")


def _replay(options: _Options) -> int:
    paths = options.paths
    entries = [corpus.load_entry(path) for path in corpus.entry_files(paths)]
    if not entries:
        raise UsageError(f"no corpus entries (*.toml) in {', '.join(map(str, paths))}")
    failed = 0
    for entry in entries:
        problems = list(replaying.replay(entry))
        failed += bool(problems)
        print("\n    ".join([f"{'FAIL' if problems else 'ok  '} {entry.path}", *problems]), flush=True)
    print(f"{len(entries) - failed} passed, {failed} failed")
    return 1 if failed else 0


def _keep_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("finding", type=Path, help="such as fuzz-out/findings/ID.json")
    parser.add_argument("--corpus", type=Path, default=Path("corpus"), metavar="DIR", help="(default: corpus)")
    parser.add_argument("--name", help="of the new file, without .toml (default: the finding's ID)")


def _keep(options: _Options) -> int:
    print(f"wrote {replaying.keep(load_finding(options.finding), options.corpus, options.name)}")
    return 0


def _judge_of(path: Path) -> Callable[[Target, float], compare.Verdict]:
    if path.suffix == ".json":
        finding = load_finding(path)
        return lambda target, timeout: compare.judge_finding(target, finding, timeout)
    case = corpus.load_entry(path).cases[-1]
    return lambda target, timeout: compare.judge(target, case.family, case.n, case.answer, timeout)


def _compare_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="ENTRY", help="an entry, a finding, or a folder of either"
    )
    parser.add_argument("--target", action="append", required=True, help=_TARGET_HELP)
    parser.add_argument("--baseline", metavar="TARGET", help="compare each target with this, and not by version")
    parser.add_argument("--timeout", type=_duration, default=1.0, help="the time that counts as slow (default: 1s)")
    parser.add_argument(
        "--check",
        action="store_true",
        help="exit with 1 on a regression, or if a lone target fails; with 125 if one cannot run",
    )


def _compare(options: _Options) -> int:
    findings = [
        found
        for path in options.paths
        if path.is_dir()
        for found in sorted(path.rglob("*.json"))
        if found.parent.name == "findings"
    ]
    subjects = {path: _judge_of(path) for path in corpus.entry_files(options.paths) + findings}
    if not subjects:
        raise UsageError(f"no corpus entries or findings in {', '.join(map(str, options.paths))}")
    with contextlib.ExitStack() as stack:
        specs = dict.fromkeys([*filter(None, [options.baseline]), *options.target])
        try:
            targets, regressions, skips = [stack.enter_context(Target(spec)) for spec in specs], 0, 0
        except UsageError as error:
            if not options.check:
                raise
            tell(f"error: {error}")
            return _CANNOT_TEST
        for target, build in zip(targets, builds_of(targets).values(), strict=True):
            target.name_build(build)
        for path, judge in subjects.items():
            verdicts = [judge(target, options.timeout) for target in targets]
            lines = [
                f"{f'{v.target} {v.version}':16} {v.state}: {v.detail}" for v in compare.in_version_order(verdicts)
            ]
            changes = compare.changes(verdicts, verdicts[0] if options.baseline else None)
            regressions += any(change.startswith(compare.REGRESSED) for change in changes)
            skips += any(verdict.state == compare.UNSUPPORTED for verdict in verdicts)
            if len(verdicts) == 1:
                changes = []
                regressions += verdicts[0].state not in (compare.QUICK, compare.UNSUPPORTED)
            print("\n  ".join([str(path), *lines, *changes]), flush=True)
    if not options.check:
        return 0
    return 1 if regressions else _CANNOT_TEST if skips == len(subjects) else 0


def _check_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--alphabet", action="append", choices=list(ALPHABETS), metavar="NAME", help="%(choices)s (default: all)")
    option("--types", type=_positive, default=200, metavar="N", help="the smallest of each alphabet (default: 200)")
    option("--julia", nargs="?", const="", metavar="PATH", help="ask this Julia too (with no PATH, the usual one)")
    option("--jobs", type=_positive, default=1, metavar="N", help="processes (default: 1)")
    option("--examples", type=_positive, default=3, metavar="N", help="to show of each kind (default: 3)")


def _check(options: _Options) -> int:
    from .exhaustive.running import check, report

    tally = check(options.alphabet or list(ALPHABETS), options.types, options.julia, options.jobs)
    print("\n".join(report(tally, options.examples)))
    return 1 if tally.faults else 0


_SUBCOMMANDS: Final[dict[str, tuple[Callable[[argparse.ArgumentParser], None], Callable[[_Options], int], str]]] = {
    "trace": (_trace_options, _trace, "run a Julia program, and find where it hangs, crashes or spends its time"),
    "reduce": (_reduce_options, _reduce, "shrink the slow or wrong queries of a file to findings"),
    "replay": (_replay_options, _replay, "check corpus entries against the solver: answers, and bounds on steps"),
    "check": (_check_options, _check, "hold our engines to a model, and to Julia, on all pairs of small types"),
    "keep": (_keep_options, _keep, "turn a finding into a corpus entry"),
    "compare": (_compare_options, _compare, "run findings or entries on several targets, and say where each changed"),
}


def _parsed(arguments: list[str], program: str) -> _Options:
    parser = argparse.ArgumentParser(
        prog=program,
        description="With no command, hunts queries on which a subtyping engine hangs, crashes or is wrong.",
        epilog="Exit status: 0 for nothing new, 1 for a finding, 2 for bad usage, 3 if the fuzzer itself fails.",
    )
    _fuzz_options(parser)
    parser.set_defaults(run=_fuzz)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (add_options, work, summary) in _SUBCOMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=name != "trace")
        command.set_defaults(run=work)
        add_options(command)
    if not arguments or arguments[0] not in _SUBCOMMANDS:
        return parser.parse_args(arguments)
    command = subparsers.choices[arguments.pop(0)]
    if command.get_default("run") is not _trace:
        return command.parse_args(arguments)
    ours, for_julia, rest = commands.sorted_out(arguments)
    options = command.parse_args(ours)
    options.for_julia, options.rest = for_julia, rest
    return options


def _own_failure(error: Exception) -> int:
    tell("".join(traceback.format_exception(error)), end="")
    tell("error: the fuzzer itself failed, as above; all that it had found is saved")
    return _OWN_FAILURE


def main(arguments: Sequence[str] | None = None, program: str = "python -m fuzz") -> int:
    def work() -> int:
        options = _parsed(list(sys.argv[1:] if arguments is None else arguments), program)
        try:
            return int(options.run(options))
        except subtyping.Undecided as error:  # its usual status is the one for a failure of the fuzzer
            raise UsageError(str(error)) from None

    return run_command(work, _own_failure)
