"""`python -m subtyping`: arguments, output and exit status."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from ..errors import InvalidType, SubtypingError, Undecided
from ..julia.asking import ask
from ..julia.bridge import find_julia
from ..reading.answers import Answer, Questions
from ..reading.entry import check_declarations
from ..relation.budget import Budget
from ..syntax.aliases import aliases_in
from ..syntax.source import ParseError
from ..syntax.universe import Universe, scope_of
from . import arguments as _arguments
from . import packages
from .questions import split_question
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

if TYPE_CHECKING:
    from ..reading.program import Program

_FORMATS: Final = {"": "svg", ".svg": "svg", ".dot": "dot", ".gv": "dot"}
_Options = argparse.Namespace


class _Session:
    """The universe and the methods that `--using` and `--types` give, and the questions asked in them."""

    def __init__(self, options: _Options) -> None:
        self._options, self.universe = options, Universe.julia()
        self.questions = Questions(self.universe, Budget(options.steps))
        self._exports = [packages.stored_or_exported([name], options) for name in options.using]
        for export in self._exports:
            export.declare_in(self.universe)
        for name in options.types:
            try:
                before = self.program.declared
                check_declarations(self.program.run(read_file(name), Path(name)), self.program.declared - before)
            except InvalidType as error:
                raise CommandError(f"{name}: {error}") from None

    @cached_property
    def program(self) -> "Program":
        from ..reading.program import Program  # loads the grammar, which a plain question does not need

        program = Program(self.universe, Budget(self._options.steps))
        program.functions.exported = [method for export in self._exports for method in export.methods]
        return program

    def checked(self, answer: Answer) -> Answer:
        """With Julia's own answer, if that was asked for."""
        if self._options.julia is None or answer.question is None:
            return answer
        theirs = ask(find_julia(self._options.julia) or "julia", answer.question, self._options.timeout)
        return answer._replace(record=answer.record | {"julia": theirs})


def _show(answer: Answer, with_details: bool) -> None:
    record = answer.record
    lines = [coloured(answer.text), *(answer.details if with_details else [])]
    if "julia" in record:
        lines.append(f"Julia: {str(record['julia']).lower() if isinstance(record['julia'], bool) else record['julia']}")
    print("\n  ".join(lines), flush=True)
    if "departure" in record and "julia" not in record:
        show_progress(
            f"warning: Julia may answer otherwise here ({record['departure']}, in docs/semantics.md); --julia asks it"
        )


def _print_answer(answer: Answer, options: _Options) -> int:
    if options.json:
        print_json(answer.record)
    else:
        _show(answer, with_details=True)
    return TRUE if answer.holds else FALSE


def _ask(words: list[str], options: _Options) -> int:
    session, text = _Session(options), read_file("-") if words == ["-"] else " ".join(words)
    left, relation, right = split_question(text, session.universe)
    with aliases_in(text, scope_of(session.universe).find):
        return _print_answer(session.checked(session.questions.compare(left, relation, right)), options)


def _intersect(words: list[str], options: _Options) -> int:
    if len(words) != 2:
        raise CommandError(f"`intersect` takes two types, each in quotes, and got {len(words)}")
    session = _Session(options)
    result = session.questions.meet(*map(session.universe.parse, words))
    return _print_answer(session.checked(session.questions.results[result]), options)


def _run(words: list[str], options: _Options) -> int:
    if len(words) > 1:
        raise CommandError("`run` takes one file")
    session, name = _Session(options), words[0] if words else "-"
    statuses, records = set(), []
    for line, outcome in session.program.run(read_file(name), Path(name)):
        if isinstance(outcome, Answer):
            answer = session.checked(outcome)
            statuses.add(TRUE if answer.holds else FALSE)
            records.append({"line": line} | answer.record)
            if not options.json:
                _show(answer, options.explain or not answer.record.keys().isdisjoint(["dispatch", "methods"]))
        else:
            statuses.add(_status(outcome))
            records.append({"line": line} | _error_record(outcome))
            if not options.json:
                print(outcome if isinstance(outcome, ParseError) else f"line {line}: {outcome}", file=sys.stderr)
    if not statuses:
        raise CommandError("found no query to run; expected `<:`, `>:`, `==`, `typeintersect`, a call or a MethodError")
    if options.json:
        print_json({"results": records})
    return BAD_INPUT if BAD_INPUT in statuses else max(statuses)


def _lattice(words: list[str], options: _Options) -> int:
    from . import lattice  # loads networkx, which the other commands seldom need

    if not words:
        raise CommandError("`lattice` takes one or more types, each in quotes")
    diagram = lattice.hasse_diagram(list(map(_Session(options).universe.parse, words)), Budget(options.steps))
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


_COMMANDS: Final[dict[str, Callable[[list[str], _Options], int]]] = {
    "ask": _ask,
    "intersect": _intersect,
    "run": _run,
    "lattice": _lattice,
    "export": packages.export,
    "audit": packages.audit,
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
        options = _arguments.parse(arguments)
        return _COMMANDS[options.command](options.words, options)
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
