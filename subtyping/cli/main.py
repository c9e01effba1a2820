"""`python -m subtyping`: arguments, output and exit status."""

import argparse
import difflib
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, NoReturn

from .. import __version__
from ..errors import InvalidType, SubtypingError, Undecided
from ..julia.bridge import Julia, JuliaError, find_julia
from ..julia.exports import Export
from ..limits import DEFAULT_STEPS
from ..relation.budget import Budget
from ..syntax.source import ParseError
from ..syntax.universe import Universe
from . import questions
from .audit import audit
from .script import run_script
from .terminal import (
    BAD_INPUT,
    FALSE,
    TRUE,
    UNDECIDED,
    CommandError,
    coloured,
    print_json,
    read_file,
    show_progress,
    write_file,
)

_USAGE: Final = """%(prog)s 'A <: B'             the answer and its reasons; also >: and ==
       %(prog)s intersect A B        the intersection, and whether it is exact
       %(prog)s run [FILE]           a reproducer or REPL transcript; standard input by default
       %(prog)s lattice TYPE...      the Hasse diagram
       %(prog)s export PACKAGE...    a Julia package's types and methods, as a file
       %(prog)s audit PACKAGE|FILE   its ambiguities, undefined parameters and slow pairs"""
_FORMATS: Final = {"": "svg", ".svg": "svg", ".dot": "dot", ".gv": "dot"}
_Options = argparse.Namespace


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message}\n{self.format_usage().rstrip()}")


def _seconds(text: str) -> float:
    if not text.removesuffix("s").replace(".", "", 1).isdecimal() or not 0 < float(text.removesuffix("s")) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text.removesuffix("s"))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="subtyping", usage=_USAGE, description="Julia's type lattice, from the command line.")
    parser.epilog = "Exit status: 0 for true, 1 for false, 2 for bad input, 3 for undecided."
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--types", action="append", default=[], metavar="FILE", help="Julia declarations to read first")
    parser.add_argument(
        "--steps", type=int, default=DEFAULT_STEPS, metavar="N", help="the budget of each query (default: %(default)s)"
    )
    parser.add_argument("--explain", action="store_true", help="run: give the reasons for each answer")
    parser.add_argument("--format", choices=["svg", "dot"], help="lattice: by default that of --out, or else svg")
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="lattice and export: where to write")
    parser.add_argument("--julia", metavar="PATH", help="export and audit: the Julia to run (default: from PATH)")
    parser.add_argument("--project", metavar="DIR", help="export and audit: the Julia environment that has the package")
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=2.0,
        metavar="SECONDS",
        help="audit: the time that counts as a hang (default: 2)",
    )
    parser.add_argument(
        "--load-timeout",
        type=_seconds,
        default=600.0,
        metavar="SECONDS",
        help="export and audit: the longest that Julia may run (default: 600)",
    )
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def _universe(options: _Options) -> Universe:
    universe = Universe.julia()
    for name in options.types:
        try:
            for _, outcome in run_script(read_file(name), universe, Budget(options.steps)):
                if isinstance(outcome, SubtypingError):
                    raise outcome
        except InvalidType as error:
            raise CommandError(f"{name}: {error}") from None
    return universe


def _print_answer(answer: questions.Answer, options: _Options) -> int:
    if options.json:
        print_json(answer.record)
    else:
        print("\n  ".join([coloured(answer.text), *answer.details]))
    return TRUE if answer.holds else FALSE


def _ask(words: list[str], options: _Options) -> int:
    if words[0].islower() and (close := difflib.get_close_matches(words[0], _COMMANDS, n=1, cutoff=0.75)):
        raise CommandError(f"there is no command `{words[0]}`; did you mean `{close[0]}`?")
    universe = _universe(options)
    left, relation, right = questions.split_question(read_file("-") if words == ["-"] else " ".join(words), universe)
    return _print_answer(questions.compare(left, relation, right, universe, Budget(options.steps)), options)


def _intersect(words: list[str], options: _Options) -> int:
    if len(words) != 2:
        raise CommandError(f"`intersect` takes two types, each in quotes, and got {len(words)}")
    left, right = map(_universe(options).parse, words)
    return _print_answer(questions.meet(left, right, Budget(options.steps)), options)


def _run(words: list[str], options: _Options) -> int:
    if len(words) > 1:
        raise CommandError("`run` takes one file")
    statuses, records = set(), []
    for line, outcome in run_script(read_file(words[0] if words else "-"), _universe(options), Budget(options.steps)):
        if isinstance(outcome, questions.Answer):
            statuses.add(TRUE if outcome.holds else FALSE)
            records.append({"line": line} | outcome.record)
            if not options.json:
                print("\n  ".join([coloured(outcome.text), *(outcome.details if options.explain else [])]), flush=True)
        else:
            statuses.add(_status(outcome))
            records.append({"line": line} | _error_record(outcome))
            if not options.json:
                print(outcome if isinstance(outcome, ParseError) else f"line {line}: {outcome}", file=sys.stderr)
    if not statuses:
        raise CommandError("found no query to run; expected `<:`, `>:`, `==` or `typeintersect`")
    if options.json:
        print_json({"results": records})
    return BAD_INPUT if BAD_INPUT in statuses else max(statuses)


def _lattice(words: list[str], options: _Options) -> int:
    from . import lattice  # loads networkx, which the other commands seldom need

    if not words:
        raise CommandError("`lattice` takes one or more types, each in quotes")
    diagram = lattice.hasse_diagram(list(map(_universe(options).parse, words)), Budget(options.steps))
    suffix = options.out.suffix.lower() if options.out else ""
    if not options.format and suffix not in _FORMATS:
        raise CommandError(f"cannot draw a {suffix} file; name a .svg or .dot file, or give --format")
    drawing = lattice.as_dot(diagram) if (options.format or _FORMATS[suffix]) == "dot" else lattice.as_svg(diagram)
    if options.out:
        write_file(options.out, drawing)
    if options.json:
        print_json(lattice.as_record(diagram))
    else:
        print(f"wrote {options.out}" if options.out else drawing.rstrip())
    return TRUE


def _julia(options: _Options) -> Julia | None:
    program = find_julia(options.julia)
    return Julia(program, options.project, options.load_timeout) if program else None


def _exported(packages: list[str], options: _Options) -> Export:
    julia = _julia(options)
    if not packages:
        raise CommandError("name a Julia package, or its folder")
    if julia is None:
        raise JuliaError("there is no `julia` on PATH; give --julia PATH, or audit a file that `export` wrote")
    show_progress(f"Loading {', '.join(packages)} in Julia")
    return julia.export(packages)


def _export(words: list[str], options: _Options) -> int:
    export = _exported(words, options)
    path = options.out or Path(f"{'-'.join(export.packages)}.json")
    write_file(path, export.to_text())
    own = sum(method.own for method in export.methods)
    if options.json:
        print_json({"file": str(path), "methods": own})
    else:
        print(f"wrote {path}: {own:,} methods, and {len(export.methods) - own:,} others that compete with them")
    return TRUE


def _audit(words: list[str], options: _Options) -> int:
    stored = (
        len(words) == 1 and not words[0].endswith(".jl") and (words[0].endswith(".json") or Path(words[0]).is_file())
    )
    try:
        export = Export.from_text(read_file(words[0])) if stored else _exported(words, options)
    except InvalidType as error:
        raise CommandError(f"{words[0]}: {error}") from None
    # A file names its packages, and loading them runs their code, so that waits for the user's word.
    julia = None if stored and options.julia is None else _julia(options)
    result = audit(export, show_progress)
    if julia is not None:
        show_progress("Timing Julia on each pair of competing signatures")
        result.pairs = julia.slow_pairs(export.packages if stored else words, options.timeout, show_progress)
    if options.json:
        print_json(result.to_record())
    else:
        print(result)
    return TRUE if result.is_clean else FALSE


_COMMANDS: Final[dict[str, Callable[[list[str], _Options], int]]] = {
    "intersect": _intersect,
    "run": _run,
    "lattice": _lattice,
    "export": _export,
    "audit": _audit,
}


def _status(error: SubtypingError) -> int:
    return UNDECIDED if isinstance(error, Undecided) else BAD_INPUT


def _error_record(error: SubtypingError) -> dict[str, object]:
    if isinstance(error, ParseError):
        return {"error": error.reason, "line": error.line, "column": error.column}
    return {"undecided" if isinstance(error, Undecided) else "error": str(error)}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = _parser()
        options = parser.parse_intermixed_args(arguments)
        if not options.words:
            parser.error("ask a question, or name a command")
        command = _COMMANDS.get(options.words[0])
        return command(options.words[1:], options) if command else _ask(options.words, options)
    except SubtypingError as error:
        if "--json" in arguments:
            print_json(_error_record(error))
        else:
            print(error if isinstance(error, Undecided) else f"error: {error}", file=sys.stderr)
        return _status(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python would complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
