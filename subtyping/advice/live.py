"""Answers the questions of a live Julia, which has started us. why.jl is the other end.

A question is some records and then "done". We may make requests of our own, each answered in the same way, and then
give the answer. Julia's own verdict is the truth here.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Final

from ..dispatch.methods import AmbiguityError, NoMethodError
from ..dispatch.table import MethodTable
from ..errors import SubtypingError
from ..explanation.explain import explain
from ..julia.exports import Export
from ..questions.departures import call_departure, departure
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.printer import show_qualified
from ..syntax.signatures import Spelling
from ..syntax.universe import Universe, from_text, scope_of
from ..terms.nodes import Term
from . import answering
from .situation import Candidate, Remedy, Situation

_MOST_LINES: Final = 25
_WIDEST: Final = 400
_Record = list[str]


class _Julia:
    """It keeps the types and the methods that Julia has written, since each is written once."""

    def __init__(self, questions: IO[bytes], replies: IO[bytes]) -> None:
        self._questions, self._replies = questions, replies
        self._reset()

    def _reset(self) -> None:
        self.universe = Universe.julia()
        self._methods: dict[str, _Record] = {}
        self._read: dict[str, tuple[Term, list[str]]] = {}

    def receive(self) -> list[_Record]:
        """Raises `EOFError` once Julia has ended."""
        records, declarations = list[_Record](), list[str]()
        for line in self._questions:
            match json.loads(line.decode(errors="replace"))["record"]:
                case ["done"]:
                    self._declare(declarations)
                    return records
                case ["reset"]:
                    self._reset()
                case ["declaration", text]:
                    declarations.append(text)
                case ["method", number, *fields]:
                    self._methods[number] = fields
                case record:
                    records.append(record)
        raise EOFError

    def _declare(self, declarations: list[str]) -> None:
        try:
            Export("", (), "\n".join(declarations), ()).declare_in(self.universe)
        except SubtypingError:
            # Some type of Julia's own has other parameters in this version. Only what mentions it is lost.
            for text in declarations if len(declarations) > 1 else ():
                self._declare([text])

    def send(self, **message: str) -> None:
        self._replies.write(json.dumps(message, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n")
        self._replies.flush()

    def ask(self, request: str, argument: str) -> list[_Record]:
        self.send(request=request, argument=argument)
        return self.receive()

    def signature(self, text: str) -> tuple[Term, list[str]]:
        def read() -> tuple[Term, list[str]]:
            tree, plain = read_type(text)
            return Evaluator(scope_of(self.universe), plain).signature(tree)

        if text not in self._read:
            self._read[text] = from_text(text, read)
        return self._read[text]

    def candidate(self, number: str, is_own: str, names: str = "", keywords: str = "") -> Candidate:
        *_, file, line, text = self._methods[number]
        (signature, variables), path = self.signature(text), Path(file)
        if is_own != "true" or path.is_relative_to(Path.cwd()):
            file = str(path.relative_to(Path.cwd())) if is_own == "true" else path.name
        return Candidate(signature, f"{file}:{line}", is_own == "true", variables, names.split(" "), keywords.split())


def _spelling(records: list[_Record]) -> Spelling:
    return Spelling("", [r[1] for r in records if r[0] == "slot"], "".join(r[1] for r in records if r[0] == "where"))


@dataclass(kw_only=True)
class _Live(Situation):
    """Julia prints the types, with its own aliases, and checks each remedy."""

    julia: _Julia
    numbers: dict[Candidate, str]
    spelled_call: Spelling

    def spelling(self, signature: Term, method: Candidate | None = None) -> Spelling:
        if signature is self.call and method is None:
            return self.spelled_call
        if method in self.numbers and signature is method.signature:
            return _spelling(self.julia.ask("spell_method", self.numbers[method]))
        records = self.julia.ask("spell", show_qualified(signature))
        return _spelling(records) if records else super().spelling(signature, method)

    def selects(self, call: Term) -> bool:
        return super().selects(call) and self.julia.ask("selects", show_qualified(call)) == [["verdict", "true"]]


def serve(questions: IO[bytes], replies: IO[bytes]) -> None:
    julia = _Julia(questions, replies)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            records = julia.receive()
            try:
                lines, remedies = (
                    _on_types(julia, *records[0][1:]) if records[0][0] == "subtype" else _on_a_call(julia, records)
                )
            except SubtypingError as error:
                lines, remedies = [f"no explanation: {str(error).splitlines()[0]}"], []
            text = "\n".join(line if len(line) <= _WIDEST else f"{line[:_WIDEST]}…" for line in lines[:_MOST_LINES])
            calls = "\n".join(remedy.call for remedy in remedies)
            signatures = "\n".join(remedy.signature for remedy in remedies)
            julia.send(request="answer", text=re.sub(r"\bMain\.(?=\w)", "", text), calls=calls, signatures=signatures)


def _differs(ours: str, name: str | None) -> str:
    return f"  by our rules {ours}; " + (f"Julia departs from them here ({name})" if name else "that is worth a report")


def _on_types(julia: _Julia, left: str, right: str, verdict: str, *shown: str) -> tuple[list[str], list[Remedy]]:
    found = explain(julia.signature(left)[0], julia.signature(right)[0], universe=julia.universe)
    lines = [f"{shown[0]} is {'a' if verdict == 'true' else 'not a'} subtype of {shown[1]}"]
    if found.holds != (verdict == "true"):
        lines.append(_differs("it is" if found.holds else "it is not", departure(found.left, found.right, found.holds)))
    return lines + [f"  {line}" for line in found.details()], []


def _on_a_call(julia: _Julia, records: list[_Record]) -> tuple[list[str], list[Remedy]]:
    def each(kind: str) -> Iterator[_Record]:
        return (record[1:] for record in records if record[0] == kind)

    [[text, callee, name, defined_as, verdict, is_too_new, is_brief]], numbers = each("call"), {}
    for fields in each("candidate"):
        with contextlib.suppress(SubtypingError):
            numbers[julia.candidate(*fields)] = fields[0]
    situation = _Live(
        julia.signature(text)[0],
        name,
        defined_as,
        list(numbers),
        julia.universe,
        keywords=[keyword for keyword, _ in each("keyword")],
        given_keywords=[written for _, written in each("keyword")],
        given_callee=callee,
        given_names=[written for written, _ in each("argument")],
        own_arguments=frozenset(place for place, (_, is_own) in enumerate(each("argument"), 1) if is_own == "true"),
        is_too_new=is_too_new == "true",
        namesakes=[(other, julia.candidate(*fields)) for other, *fields in each("namesake")],
        julia=julia,
        numbers=numbers,
        spelled_call=_spelling(records),
    )
    winner = next((method for method, number in numbers.items() if number == verdict), None)
    if winner:
        advice = answering.for_winner(situation, winner)
        outcome = "fails" if advice.cause else f"calls {situation.described(winner)}"
    elif verdict == "ambiguous":
        advice, outcome = answering.for_ambiguity(situation, situation.applicable), "is ambiguous"
    else:
        advice, outcome = answering.for_no_method(situation), "matches no method"
    if is_brief == "true":
        return advice.in_brief() if advice.remedies else [], advice.remedies
    lines = [f"{situation.head(situation.call)} {outcome}", *_difference(situation, winner or verdict)]
    return lines + [f"  {line}" for line in advice.lines()], advice.remedies


def _difference(situation: Situation, verdict: Candidate | str) -> list[str]:
    table = MethodTable(universe=situation.universe)
    for method in situation.applicable:
        table.add(method.signature, method)
    try:
        ours = table.lookup(situation.call).method.value
    except (AmbiguityError, NoMethodError) as error:
        ours = "ambiguous" if isinstance(error, AmbiguityError) else "none"
    if ours == verdict:
        return []
    said = f"it calls {situation.described(ours)}" if isinstance(ours, Candidate) else f"the verdict is {ours}"
    return [_differs(said, call_departure(situation.call, [method.signature for method in situation.closest[:20]]))]
