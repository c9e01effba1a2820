"""`python -m subtyping`: arguments, output and exit status."""

import argparse
import contextlib
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

from .. import files
from ..errors import InvalidType, SubtypingError, Undecided, UsageError
from ..julia.asking import Asker, Unbuildable
from ..questions.answers import Answer, Questions
from ..reading.entry import check_declarations
from ..relation.budget import Budget
from ..syntax.aliases import aliases_in
from ..syntax.source import ParseError
from ..syntax.universe import Universe, scope_of
from ..terminal import BAD_INPUT, FALSE, TRUE, coloured, print_json, run_command, status_of, tell
from . import arguments as _arguments
from . import live, packages
from .questions import split_question

if TYPE_CHECKING:
    from ..reading.program import Program

_FORMATS: Final = {"": "svg", ".svg": "svg", ".dot": "dot", ".gv": "dot"}
_OWN_FAILURE: Final = 4

_Options = argparse.Namespace


class _Session:
    """The universe and the methods that `--using` and `--types` give, and the questions asked in them."""

    def __init__(self, options: _Options, script: str = "") -> None:
        self._options, self.universe = options, Universe.julia()
        # With no budget of its own, a query takes the native path where it can. Its explanation never does.
        self.budget = None if options.steps is None else Budget(options.steps)
        self.questions = Questions(self.universe, self.budget)
        self._exports = packages.exports_of(options.using, options, script)
        self._asker = None
        if options.julia is not None and "timeout" in options:
            self._asker = Asker(packages.julia_of(options), options.timeout)
            options.cleanup.callback(self._asker.close)
        for export in self._exports:
            export.declare_in(self.universe, prefer_library=True)
        for name in options.types:
            try:
                before = self.program.declared
                check_declarations(self.program.run(files.read_text(name), Path(name)), self.program.declared - before)
            except InvalidType as error:
                raise UsageError(f"{name}: {error}") from None

    @cached_property
    def program(self) -> "Program":
        from ..reading.program import Program  # loads the grammar, which a plain question does not need

        program = Program(self.universe, self.budget)
        program.functions.exported = [method for export in self._exports for method in export.methods]
        program.functions.whole = {name for export in self._exports for name in export.whole_functions}
        return program

    def checked(self, answer: Answer) -> Answer:
        """With Julia's own answer, if that was asked for."""
        if self._asker is None or answer.question is None:
            return answer
        try:
            return answer._replace(record=answer.record | {"julia": self._asker.ask(answer.question)})
        except Unbuildable as refusal:
            return answer._replace(record=answer.record | {"error": str(refusal)})


def _show(answer: Answer, with_details: bool) -> None:
    record = answer.record
    lines = [coloured(answer.text), *(answer.details if with_details else [])]
    if "julia" in record:
        lines.append(f"Julia: {str(record['julia']).lower() if isinstance(record['julia'], bool) else record['julia']}")
    print("\n  ".join(lines), flush=True)
    if "error" in record:
        tell(f"error: {record['error']}")
    elif "departure" in record and "julia" not in record:
        tell(f"warning: Julia may answer otherwise here ({record['departure']}, in docs/semantics.md); --julia asks it")


def _print_answer(answer: Answer, options: _Options) -> int:
    if options.json:
        print_json(answer.record)
    else:
        _show(answer, with_details=True)
    return _status(answer)


def _status(answer: Answer) -> int:
    return BAD_INPUT if "error" in answer.record else TRUE if answer.holds else FALSE


def _ask(words: list[str], options: _Options) -> int:
    session, text = _Session(options), files.read_text("-") if words == ["-"] else " ".join(words)
    left, relation, right = split_question(text, session.universe)
    with aliases_in(text, scope_of(session.universe).find):
        return _print_answer(session.checked(session.questions.compare(left, relation, right)), options)


def _intersect(words: list[str], options: _Options) -> int:
    if len(words) != 2:
        raise UsageError(f"`intersect` takes two types, each in quotes, and got {len(words)}")
    session = _Session(options)
    result = session.questions.meet(*map(session.universe.parse, words))
    return _print_answer(session.checked(session.questions.results[result]), options)


def _run(words: list[str], options: _Options) -> int:
    if len(words) > 1:
        raise UsageError("`run` takes one file")
    text = files.read_text(name := words[0] if words else "-")
    session = _Session(options, text)
    statuses, records = set(), []
    for line, outcome in session.program.run(text, Path(name)):
        if isinstance(outcome, Answer):
            answer = session.checked(outcome)
            statuses.add(_status(answer))
            records.append({"line": line} | answer.record)
            if not options.json:
                is_call = not answer.record.keys().isdisjoint(["dispatch", "methods", "activity"])
                _show(answer, options.explain or is_call or answer.record.get("exact") is False)
        else:
            statuses.add(status_of(outcome))
            records.append({"line": line} | _error_record(outcome))
            if not options.json:
                tell(outcome if isinstance(outcome, ParseError) else f"line {line}: {outcome}")
    if not statuses:
        raise UsageError("found no query to run; expected `<:`, `>:`, `==`, `typeintersect`, a call or a MethodError")
    if options.json:
        print_json({"results": records})
    return BAD_INPUT if BAD_INPUT in statuses else max(statuses)


def _lattice(words: list[str], options: _Options) -> int:
    from . import lattice  # loads networkx, which the other commands seldom need

    if not words:
        raise UsageError("`lattice` takes one or more types, each in quotes")
    session = _Session(options)
    diagram = lattice.hasse_diagram(list(map(session.universe.parse, words)), session.budget)
    suffix = options.out.suffix.lower() if options.out else ""
    if not options.format and suffix not in _FORMATS:
        raise UsageError(f"cannot draw a {suffix} file; name a .svg or .dot file, or give --format")
    drawing = lattice.as_dot(diagram) if (options.format or _FORMATS[suffix]) == "dot" else lattice.as_svg(diagram)
    if options.out:
        files.write_text(options.out, drawing)
    if options.out:
        packages.report_written(options.out, f"wrote {options.out}", lattice.as_record(diagram), options)
    elif options.json:
        print_json(lattice.as_record(diagram))
    else:
        print(drawing.rstrip())
    return TRUE


_COMMANDS: Final[dict[str, Callable[[list[str], _Options], int]]] = {
    "ask": _ask,
    "intersect": _intersect,
    "run": _run,
    "lattice": _lattice,
    "export": packages.export,
    "audit": packages.audit,
    "diff": packages.diff,
    "julia": live.julia,
}


def _error_record(error: SubtypingError) -> dict[str, object]:
    if isinstance(error, ParseError):
        return {"error": error.reason, "line": error.line, "column": error.column} | (
            {"file": error.file} if error.file else {}
        )
    return {"undecided" if isinstance(error, Undecided) else "error": str(error)}


def _work(arguments: Sequence[str]) -> int:
    try:
        options = _arguments.parse(arguments)
        with contextlib.ExitStack() as options.cleanup:
            return _COMMANDS[options.command](options.words, options)
    except SubtypingError as error:
        if "--json" not in arguments:
            raise
        print_json(_error_record(error))
        return status_of(error)


def _own_failure(error: Exception) -> int:
    place = traceback.extract_tb(error.__traceback__)[-1]
    tell(f"error: a fault in subtyping itself, which is worth a report: {error!r} at {place.filename}:{place.lineno}")
    return _OWN_FAILURE


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    place = _arguments.command_in(words)
    if place is not None and words[place] in _arguments.OF_THE_FUZZER:
        from fuzz.cli import main as fuzzer  # which no other command needs

        command = words.pop(place)
        return fuzzer(words, "subtyping fuzz") if command == "fuzz" else fuzzer([command, *words], "subtyping")
    return run_command(lambda: _work(words), _own_failure)
