"""Goes through the statements of a program: right, or refused by line, and never wrong."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Final

from ..advice.pasted_errors import answer_report
from ..errors import FileError, InvalidType, SubtypingError, Unknowable
from ..files import read_text, without_decoration
from ..limits import MAX_REPEATED_INCLUDES
from ..questions.answers import Answer
from ..questions.stack_traces import answer_trace, traces_in
from ..relation.budget import Budget
from ..syntax.aliases import aliases_in
from ..syntax.source import ParseError
from ..syntax.universe import Universe, from_text
from . import calls, expressions, macros, recovery, transcript
from .assignments import assignment
from .blocks import run_block, value_of_block
from .definitions import define_method, define_type
from .grammar import BLOCKS, Syntax
from .headers import TYPE_DEFINITIONS, header_of
from .invalidation import invalidate
from .reader import Outcome, Reader
from .source import Refusal, Source
from .values import Instance, Known

_INERT: Final = ("string_literal", "public_statement", "prefixed_string_literal")
_DEFINING: Final = (*BLOCKS, *TYPE_DEFINITIONS, "function_definition", "assignment", "const_statement")
_DECLARATION: Final = re.compile(rb"(?:mutable|struct|abstract|primitive)\b")
_RULES: Final[dict[str, Callable[[Reader, Syntax], Known]]] = {
    **expressions.RULES,
    **dict.fromkeys(BLOCKS, value_of_block),
    **dict.fromkeys(["assignment", "const_statement", "global_statement", "local_statement"], assignment),
    "macrocall_expression": lambda reader, node: macros.expand(reader, node, is_statement=False),
}


class Program(Reader):
    def __init__(self, universe: Universe, budget: Budget | None, origin: Universe | None = None) -> None:
        super().__init__(universe, budget, origin)
        self._refusals: dict[Syntax, list[SubtypingError]] = {}  # of the statements of the loop in hand
        self._included: set[str] = set()
        self._repeats = 0

    def run(self, text: str, path: Path | None = None, is_included: bool = False) -> list[tuple[int, Outcome]]:
        """The line and the outcome of each question, and of each statement that cannot be run."""
        outer = self.source, self.outcomes
        source = without_decoration(text).encode("utf-8", "replace")
        self.source, self.outcomes = Source(source, path, self.source if is_included else None), []
        try:
            code, reports = transcript.pieces(source)
            for node in from_text(text, lambda: recovery.read(source, code)):
                while reports and reports[0][0] < node.start:
                    self._pasted(*reports.pop(0))
                self.statement(node)
            for span in reports:
                self._pasted(*span)
            return self.outcomes
        finally:
            self.source, self.outcomes = outer

    def _pasted(self, start: int, stop: int) -> None:
        line, text = self.source.line_at(start), self.source.code[start:stop].decode("utf-8", "replace")
        if "MethodError" not in text and traces_in(text):
            self.outcomes.append((line, answer_trace(text)))
            return
        try:
            outcome: Outcome = from_text(
                text, lambda: answer_report(text, line, self.names.scope, self.universe, self.functions)
            )
        except SubtypingError as error:
            outcome = error
        if not self._is_echo(start):
            self.outcomes.append((line, outcome))

    def _is_echo(self, start: int) -> bool:
        """In a transcript an error only repeats the call before it."""
        line, last = self.outcomes[-1] if self.outcomes else (1, None)
        if not isinstance(last, Answer) or "dispatch" not in last.record or last.holds:
            return False
        since = self.source.code[self.source.start_of(line) : start]
        return b"MethodError:" not in since and b"Ambiguity #" not in since and since.count(b"julia>") <= 1

    def evaluate(self, node: Syntax) -> Known:
        if node.kind not in _RULES:
            raise Unknowable("cannot run this; we read definitions, assignments and questions, and run no code")
        return _RULES[node.kind](self, node)

    def statement(self, node: Syntax) -> None:
        kept = len(self.outcomes)

        def attempt() -> None:
            del self.outcomes[kept:]
            self.questions.results.clear()
            self.questions.is_approximate = False
            try:
                self.execute(node)
            except ParseError:
                raise
            except InvalidType as error:
                raise self.error_at(node, error) from None

        try:
            # In a loop, a statement that was refused twice is not tried again.
            if len(earlier := self._refusals.get(node, [])) > 1:
                raise earlier[-1].with_traceback(None)
            if node.kind not in _DEFINING and node.has(b"<:"):
                with aliases_in(node.text, self.names.scope.find):
                    from_text("this type", attempt)
            else:
                from_text("this type", attempt)
        except SubtypingError as error:
            error.__traceback__ = error.__context__ = None  # their frames would last as long as the outcome
            if isinstance(error, Refusal):
                error.is_declaration = node.kind in TYPE_DEFINITIONS or bool(
                    _DECLARATION.match(node.source, node.start)
                )
            answer = error.answer if isinstance(error, Refusal) else None
            self.outcomes.append((self.line_of(node), answer or error))
            self._refusals[node] = [] if answer else [*self._refusals.get(node, [])[:1], error]
            invalidate(self, node)
        if not self.open_loops:
            # Only a loop comes back to a statement. To keep them all would make garbage collection a third of the work.
            node.forget_parts()
            self._refusals.clear()

    def execute(self, node: Syntax, macro: str = "") -> None:
        kind = node.kind
        if recovery.is_fault(node):
            raise InvalidType("cannot read this statement; look for a missing `end`, bracket or quote")
        if kind in TYPE_DEFINITIONS:
            define_type(self, node, macro)
        elif header := header_of(node):
            define_method(self, node, header)
        elif kind in ("using_statement", "import_statement"):
            self.names.run_import(node)
        elif kind == "export_statement":
            self.names.module.exports.update(part.text for part in node.parts)
        elif kind == "macrocall_expression":
            macros.expand(self, node, is_statement=True)
        elif kind == "macro_definition":
            self.bodies.add_macro(node.parts[0].text.partition("(")[0], self.source.text_of(node))
        elif kind in BLOCKS:
            run_block(self, node, self.statement)
        elif kind == "call_expression" and node.parts[0].text == "include" and len(node.parts[1].parts) == 1:
            self._include(self.value(node.parts[1].parts[0]))
        elif kind not in _INERT:
            calls.show(self, node)

    def _include(self, name: Known) -> None:
        if not isinstance(name, Instance) or name.text is None or self.source.path is None:
            raise Unknowable("the file that this includes is not known")
        path = self.source.path.parent / name.text
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise FileError(f"{path} is not a regular file")
            text = read_text(path)
        except FileError as error:
            raise Unknowable(str(error)) from None
        real = os.path.realpath(path)
        if real in self.source.real_paths():
            raise InvalidType(f"{path} includes itself")
        # Thirty files that each include the next twice would be a billion.
        self._repeats += 1 + len(text) // 1000 if real in self._included else 0
        if real in self._included and self._repeats > MAX_REPEATED_INCLUDES:
            raise InvalidType(f"files are included again past the limit of {MAX_REPEATED_INCLUDES:,} times, or kB")
        self._included.add(real)
        self.outcomes += self.run(text, path, is_included=True)
