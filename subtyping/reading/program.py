"""Goes through the statements of a program: right, or refused by line, and never wrong."""

import contextlib
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Final

from ..errors import FileError, InvalidType, SubtypingError
from ..files import read_text, without_decoration
from ..limits import MAX_REPEATED_INCLUDES
from ..queries import is_subtype
from ..relation.budget import Budget
from ..syntax.aliases import aliases_in
from ..syntax.evaluator import bind
from ..syntax.source import ParseError
from ..syntax.universe import Universe, reading, scope_of
from ..terms.nodes import Term, Tuple
from . import builtins, macros, recovery, transcript
from .answers import Answer, Questions
from .definitions import TYPE_DEFINITIONS, Definitions, header_of
from .effects import Bodies
from .expressions import Expressions
from .functions import Fails, Functions, call_type
from .grammar import BLOCKS, Syntax
from .names import Names
from .reports import answer_report
from .spoiling import Changes, after_running, spoil
from .values import Instance, Known, Spoiled, Unknowable, as_parameter, items_of, type_of

Outcome = Answer | SubtypingError
_INERT: Final = ("string_literal", "public_statement", "prefixed_string_literal")
_CLAUSES: Final = ("elseif_clause", "else_clause", "catch_clause", "finally_clause")
_DEFINING: Final = (*BLOCKS, *TYPE_DEFINITIONS, "function_definition", "assignment", "const_statement")
_DECLARATION: Final = re.compile(rb"(?:mutable|struct|abstract|primitive)\b")
_MAX_ITERATIONS: Final = 20_000


class Refusal(ParseError):
    """A statement that was not run, with the class of the error behind it."""

    cause: type[InvalidType] = InvalidType
    is_declaration = False
    answer: Answer | None = None


class Program:
    def __init__(self, universe: Universe, budget: Budget | None, origin: Universe | None = None) -> None:
        """With `origin`, the program is a set of declarations on trial for that universe."""
        self.universe, self.origin, self.is_declaring = universe, scope_of(origin or universe), origin is not None
        self.names, self.functions = Names(scope_of(universe)), Functions(universe)
        self.questions = Questions(universe, budget)
        self.bodies, self.expressions = Bodies(), Expressions(self)
        self.definitions = Definitions(self)
        self.declared = self._iterations = self._open_loops = 0
        self.is_evaluating = False
        self._refusals: dict[Syntax, list[SubtypingError]] = {}
        self.approximate: set[str] = set()  # the names of types that rest on an approximate intersection
        self.changes: dict[Syntax, Changes] = {}  # of each statement that was refused
        self.spliceable = self.names.locals
        self._files: list[Path | None] = []
        self._included: set[str] = set()
        self._repeats = 0
        self._scanners: dict[bytes, recovery.Scanner] = {}
        self._source, self._breaks = b"", list[int]()
        self._outcomes: list[tuple[int, Outcome]] = []

    def run(self, text: str, path: Path | None = None) -> list[tuple[int, Outcome]]:
        """The line and the outcome of each question, and of each statement that cannot be run."""
        outer = self._source, self._breaks, self._outcomes
        source = self._source = without_decoration(text).encode("utf-8", "replace")
        self._breaks, self._outcomes = [found.start() for found in re.finditer(b"\n", source)], []
        self._files.append(path)
        try:
            code, reports = transcript.pieces(source)
            for node in reading(text, lambda: recovery.read(source, code)):
                while reports and reports[0][0] < node.start:
                    self._pasted(*reports.pop(0))
                self.statement(node)
            for span in reports:
                self._pasted(*span)
            return self._outcomes
        finally:
            self._files.pop()
            self._source, self._breaks, self._outcomes = outer

    @property
    def included(self) -> str:
        return str(self._files[-1]) if len(self._files) > 1 else ""

    @property
    def is_in_loop(self) -> bool:
        return self._open_loops > 0

    def line_of(self, node: Syntax) -> int:
        return bisect_left(self._breaks, node.start) + 1

    def text_of(self, node: Syntax) -> str:
        """All of it, even where the grammar stumbled at its end."""
        whole = None
        if recovery.is_cut_short(node):
            scanner = self._scanners.setdefault(node.source, recovery.Scanner(node.source))
            whole = scanner.closed_statement(node.start, len(node.source))
        return node.source[node.start : whole.stop if whole else node.stop].decode("utf-8", "replace")

    def error_at(self, node: Syntax, error: InvalidType) -> Refusal:
        line = self.line_of(node)
        start = self._breaks[line - 2] + 1 if line > 1 else 0
        shown = self._source[start : self._breaks[line - 1] if line <= len(self._breaks) else None].decode(
            "utf-8", "replace"
        )
        refusal = Refusal(str(error), shown, len(self._source[start : node.start].decode("utf-8", "replace")))
        refusal.line, refusal.cause = line, type(error)
        refusal.answer = error.answer if isinstance(error, Fails) else None
        return refusal

    def cause_of(self, error: ParseError) -> type[InvalidType]:
        return error.cause if isinstance(error, Refusal) else InvalidType

    def holds(self, left: Term, right: Term) -> bool:
        return is_subtype(left, right, budget=self.questions.budget)

    def _pasted(self, start: int, stop: int) -> None:
        line, last = bisect_left(self._breaks, start) + 1, self._outcomes[-1][1] if self._outcomes else None
        text = self._source[start:stop].decode("utf-8", "replace")
        try:
            outcome: Outcome = reading(
                text, lambda: answer_report(text, line, self.names.scope, self.universe, self.functions)
            )
        except SubtypingError as error:
            outcome = error
        # In a transcript the error only repeats the call before it.
        if not (isinstance(last, Answer) and "dispatch" in last.record and not last.holds and self._is_echo(start)):
            self._outcomes.append((line, outcome))

    def _is_echo(self, start: int) -> bool:
        since = self._source[self._breaks[self._outcomes[-1][0] - 2] if self._outcomes[-1][0] > 1 else 0 : start]
        return b"MethodError:" not in since and b"Ambiguity #" not in since and since.count(b"julia>") <= 1

    def statement(self, node: Syntax) -> None:
        kept = len(self._outcomes)

        def attempt() -> None:
            del self._outcomes[kept:]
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
                    reading("this type", attempt)
            else:
                reading("this type", attempt)
        except SubtypingError as error:
            error.__traceback__ = error.__context__ = None  # their frames would last as long as the outcome
            if isinstance(error, Refusal):
                error.is_declaration = node.kind in TYPE_DEFINITIONS or bool(
                    _DECLARATION.match(node.source, node.start)
                )
            self._outcomes.append((self.line_of(node), (isinstance(error, Refusal) and error.answer) or error))
            self._refusals[node] = [*self._refusals.get(node, [])[:1], error] * (not getattr(error, "answer", None))
            spoil(self, node)
        if not self.is_in_loop:
            # Only a loop comes back to a statement. To keep them all would make garbage collection a third of the work.
            node.forget_parts()
            self._refusals.clear()
            self.changes.clear()

    def execute(self, node: Syntax, macro: str = "") -> None:
        kind = node.kind
        if recovery.is_fault(node):
            raise InvalidType("cannot read this statement; look for a missing `end`, bracket or quote")
        if kind in TYPE_DEFINITIONS:
            self.definitions.define_type(node, macro)
        elif header := header_of(node):
            self.definitions.define_method(node, header)
        elif kind in ("using_statement", "import_statement"):
            self.names.run_import(node)
        elif kind == "export_statement":
            self.names.module.exports.update(part.text for part in node.parts)
        elif kind == "macrocall_expression":
            macros.expand(self, node, is_statement=True)
        elif kind == "macro_definition":
            self.bodies.add_macro(node.parts[0].text.partition("(")[0], self.text_of(node))
        elif kind in BLOCKS:
            self._block(node, self.statement)
        elif kind not in _INERT:
            self.show(node)

    def show(self, node: Syntax, is_label: bool = False) -> None:
        """Gives the answer to an expression that stands alone, if it is a question."""
        if is_label and node.kind in ("identifier", "field_expression"):
            with contextlib.suppress(ParseError):
                self.report(node, self.expressions.value(node))
            return
        if node.kind == "call_expression" and node.parts[0].text == "include" and len(node.parts[1].parts) == 1:
            return self._include(self.expressions.value(node.parts[1].parts[0]))
        if builtins.calls_own_method(self.expressions, node):
            if self.bodies.effects_of(node.text) != self.bodies.effects_of(""):
                raise Unknowable("this call may assign names or define methods, and no body is run")
            self.dispatch(node)
            return self.ran(node)
        value = self.expressions.value(node)
        if node.kind == "call_expression" and isinstance(value, Term):
            if node.parts[0].text == "typeof":
                self.questions.computed(value)
            value = Instance(value, answer=self.questions.results.get(value))
        self.report(node, value)

    def report(self, node: Syntax, value: Known) -> None:
        if isinstance(value, Instance) and value.answer and node.kind not in ("assignment", "const_statement"):
            self._outcomes.append((self.line_of(node), value.answer))
        elif isinstance(value, Instance) and node.kind in (
            "tuple_expression",
            "open_tuple",
            "comprehension_expression",
        ):
            for item in value.items or ():
                self.report(node, item)

    def dispatch(self, node: Syntax) -> None:
        callee, arguments, keywords = builtins.arguments_of(self.expressions, node)
        self._outcomes.append((self.line_of(node), self.functions.dispatch(call_type(callee, arguments), keywords)[0]))

    def note_body(self, name: str, body: str) -> None:
        self.bodies.add(name, body, self.names.local if self.names.locals else None)

    def ran(self, node: Syntax) -> None:
        """Julia would have run the program's own code here."""
        self.expressions.forget_elements()
        after_running(self, node, node.text)

    def printed(self, node: Syntax) -> None:
        """Julia may have run one of the program's methods of `show`."""
        after_running(self, node, "")

    def _include(self, name: Known) -> None:
        if not isinstance(name, Instance) or name.text is None or self._files[-1] is None:
            raise Unknowable("the file that this includes is not known")
        path = self._files[-1].parent / name.text
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                raise FileError(f"{path} is not a regular file")
            text = read_text(path)
        except FileError as error:
            raise Unknowable(str(error)) from None
        real = os.path.realpath(path)
        if real in [os.path.realpath(file) for file in self._files if file]:
            raise InvalidType(f"{path} includes itself")
        # Thirty files that each include the next twice would be a billion.
        self._repeats += 1 + len(text) // 1000 if real in self._included else 0
        if real in self._included and self._repeats > MAX_REPEATED_INCLUDES:
            raise InvalidType(f"files are included again past the limit of {MAX_REPEATED_INCLUDES:,} times, or kB")
        self._included.add(real)
        outcomes = self.run(text, path)
        for _, outcome in outcomes:
            if isinstance(outcome, Refusal):
                outcome.reason = f"in {path}: {outcome.reason}"
        self._outcomes += outcomes

    def value_of_block(self, node: Syntax) -> Known:
        """The value of a statement that stands where an expression does."""
        if node.kind == "macrocall_expression":
            return macros.expand(self, node, is_statement=False)
        if node.kind in ("assignment", "const_statement", "global_statement", "local_statement"):
            return self._assignment(node)
        if node.kind not in BLOCKS:
            raise Unknowable("cannot run this; we read definitions, assignments and questions, and run no code")
        values: list[Known] = [self.expressions.literals.of(None)]
        self._block(node, lambda part: values.append(self.expressions.value(part)))
        return values[0 if node.kind == "for_statement" else -1]

    def _block(self, node: Syntax, run: Callable[[Syntax], None]) -> None:
        parts, names, is_abandoned = node.parts, self.names, False
        heading = [part for part in parts if part.kind in ("let_binding", "for_binding")]
        body = [part for part in parts[len(heading) :] if part.kind not in _CLAUSES]
        with contextlib.ExitStack() as stack:
            if node.kind == "module_definition":
                stack.enter_context(names.inside_module(body.pop(0).text))
            elif node.kind == "let_statement":
                own = stack.enter_context(names.local_scope())
                for binding in heading:
                    self._bind(
                        binding.parts[0],
                        self.expressions.value(binding.parts[-1]),
                        partial(self._keep_in, own, binding),
                    )
            elif node.kind == "if_statement":
                clauses = [
                    body,
                    *[part.parts if "if" in part.kind else [None, *part.parts] for part in parts[len(body) :]],
                ]
                taken = next((rest for test, *rest in clauses if test is None or self.expressions.truth(test)), [])
                body = [part for part in taken if part]
            elif node.kind == "for_statement" and re.search(r"\b(?:break|continue)\b", node.text):
                raise Unknowable("a loop with `break` or `continue` is not run")
            rounds = self.iterations(heading if node.kind == "for_statement" else [])
            for _ in stack.enter_context(contextlib.closing(rounds)):
                before, methods = len(self._outcomes), self.functions.count
                for part in body:
                    run(part)
                new = [outcome for _, outcome in self._outcomes[before:]]
                # Another round would only be refused again.
                if new and methods == self.functions.count and not any(isinstance(each, Answer) for each in new):
                    is_abandoned = node.kind == "for_statement"
                    break
        if is_abandoned:
            spoil(self, node)

    def iterations(self, bindings: list[Syntax]) -> Generator[None, None, None]:
        """Brings each combination of a loop's variables into scope in turn."""
        if not bindings:
            yield
            return
        for item in items_of(self.expressions.value(bindings[0].parts[-1])):
            self._iterations += 1
            if self._iterations > _MAX_ITERATIONS:
                raise Unknowable(f"the loops of this program go past the limit of {_MAX_ITERATIONS:,} rounds")
            with self.names.local_scope(soft=True) as own:
                self._bind(bindings[0].parts[0], item, partial(self._keep_in, own, bindings[0]))
                self._open_loops += 1
                try:
                    yield from self.iterations(bindings[1:])
                finally:
                    self._open_loops -= 1

    def _bind(self, target: Syntax, value: Known, assign: Callable[[str, Known], None]) -> None:
        if target.kind in ("open_tuple", "tuple_expression"):
            parts, items = target.parts, items_of(value)
            if parts and parts[-1].kind == "splat_expression" and type(type_of(value)) is Tuple:
                *parts, rest = parts
                self._bind(rest.parts[0], self.expressions.literals.tuple_(list(items[len(parts) :])), assign)
            if len(items) < len(parts) or target.around(";")[1]:
                raise Unknowable("the values for these names are not known")
            for part, item in zip(parts, items, strict=False):
                self._bind(part, item, assign)
        elif target.kind == "typed_expression" and self.holds(type_of(value), self.expressions.type_(target.parts[1])):
            self._bind(target.parts[0], value, assign)
        elif name := self.expressions.spelling(target):
            assign(name, value)
            (self.approximate.add if self.questions.is_approximate else self.approximate.discard)(name)
        else:
            raise Unknowable("only names and tuples of names can be assigned")

    def _keep_in(self, own: dict[str, Known | Spoiled], binding: Syntax, name: str, value: Known) -> None:
        own[name] = value
        if binding.parts[0].kind == "typed_expression":
            self.names.declare_type(name, self.expressions.type_(binding.parts[0].parts[1]), is_global=False)
        if isinstance(value, Instance) and value.text is None:  # it may be a function, or hold one
            self.note_body(name, binding.parts[-1].text)

    def _assignment(self, node: Syntax) -> Known:
        keywords = []
        while node.kind.endswith("_statement"):
            keywords.append(node.kind.partition("_")[0])
            node = node.parts[0]
        if header := header_of(node):
            with (
                self.names.outer_scope(all_the_way="global" in keywords)
                if "global" in keywords
                else contextlib.nullcontext()
            ):
                self.definitions.define_method(node, header)
            return self.expressions.literals.of(None)
        target = node.parts[0] if node.kind == "assignment" else node
        if target.kind == "typed_expression" and "const" not in keywords:
            self.names.declare_type(target.parts[0].text, None, "global" in keywords)
            self.names.declare_type(target.parts[0].text, self.expressions.type_(target.parts[1]), "global" in keywords)
            if target is node:
                return self.expressions.literals.of(None)
            target = target.parts[0]
        if node.kind != "assignment" or recovery.is_fault(node.parts[-1]):
            raise Unknowable("the value of this is not known")
        reader, code = self.expressions, node.parts[-1].text
        if target.kind == "parametrized_type_expression":
            with self.names.local_scope() as own:
                variables = reader.binders(target.parts[1], own)
                value: Known = bind(variables, as_parameter(reader.value(node.parts[-1])))
            target = target.parts[0]
        else:
            value = reader.value(node.parts[-1])

        def assign(name: str, value: Known) -> None:
            earlier = self.names.scope.declared.get((*self.names.module.path, name))
            if self.is_declaring and isinstance(earlier, Term) and earlier is not value and not self.names.locals:
                raise InvalidType(f"{name} is already declared as something else")
            if "local" in keywords and self.names.locals:
                self.names.locals[0][name] = value
            if isinstance(value, Instance) and value.text is None:  # it may be a function, or hold one
                self.note_body(name, code)
            self.declared += 1
            self.names.assign(name, value, "global" in keywords, "const" in keywords)

        self._bind(target, value, assign)
        return value

    def spliced(self, node: Syntax) -> Known:
        """The value of `$x`, which sees the local names around an `@eval`."""
        inner, was_evaluating = self.names.locals, self.is_evaluating
        self.names.locals, self.is_evaluating = self.spliceable if was_evaluating else inner, False
        try:
            return self.expressions.value(node.parts[0])
        finally:
            self.names.locals, self.is_evaluating = inner, was_evaluating
