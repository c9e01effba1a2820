"""What is known of a program so far, and the steps that every rule of reading takes.

The rules are functions of a `Reader` and a node, in the modules above this one. They reach each other only through
`evaluate`, `execute` and `statement`, which `program.py` fills in.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Final

from ..errors import InvalidType, SubtypingError, Unknowable
from ..queries import is_subtype
from ..questions.answers import Answer, Questions
from ..questions.functions import Functions
from ..relation.budget import Budget
from ..syntax.literals import CONSTANTS
from ..syntax.source import ParseError
from ..syntax.universe import Universe, scope_of
from ..terms.nodes import Head, Term
from .effects import Bodies
from .grammar import Syntax, joined
from .literals import Literals
from .names import Names, UnknownName
from .source import Refusal, Source
from .values import Instance, Known, as_symbol, as_type, items_of, python_of, type_of

Outcome = Answer | SubtypingError
_VERSION: Final = (1, 12, 0, 1), (1, 12, 999, 1)  # whose rules we follow


def is_unknown_name(error: ParseError) -> bool:
    return isinstance(error, Refusal) and error.cause is UnknownName


class Reader(ABC):
    def __init__(self, universe: Universe, budget: Budget | None, origin: Universe | None = None) -> None:
        """With `origin`, the program is a set of declarations on trial for that universe."""
        self.universe, self.origin, self.is_declaring = universe, scope_of(origin or universe), origin is not None
        self.names, self.functions = Names(scope_of(universe)), Functions(universe)
        self.questions, self.literals = Questions(universe, budget), Literals(self.names)
        self.bodies = Bodies(self.names.modules_among)
        self.source = Source(b"")
        self.outcomes: list[tuple[int, Outcome]] = []  # each with its line
        self.fields: dict[Head, list[object]] = {}  # what tells a repeated declaration from a new one
        self.arrays: list[Instance] = []  # whose elements are known
        self.approximate: set[str] = set()  # the names of types that rest on an approximate intersection
        self.declared = self.rounds = self.open_loops = 0
        self.in_signature = False
        # Under `@eval`, `$x` sees the local names around it.
        self.is_evaluating, self.spliceable = False, self.names.locals

    @abstractmethod
    def evaluate(self, node: Syntax) -> Known:
        """By the rule for its kind. `value` does the same, and gives an error its place."""

    @abstractmethod
    def execute(self, node: Syntax, macro: str = "") -> None:
        """Runs a statement, which may be a definition under `macro`."""

    @abstractmethod
    def statement(self, node: Syntax) -> None:
        """`execute`, with a refusal as an outcome."""

    def line_of(self, node: Syntax) -> int:
        return self.source.line_at(node.start)

    def error_at(self, node: Syntax, error: InvalidType) -> Refusal:
        return self.source.refusal(error, node.start)

    def holds(self, left: Term, right: Term) -> bool:
        return is_subtype(left, right, budget=self.questions.budget)

    def value(self, node: Syntax) -> Known:
        try:
            return self.evaluate(node)
        except ParseError:
            raise
        except InvalidType as error:
            raise self.error_at(node, error) from None

    def type_(self, node: Syntax) -> Term:
        value = self.value(node)
        try:
            return as_type(value)
        except InvalidType as error:
            raise self.error_at(node, error) from None

    def truth(self, node: Syntax) -> bool:
        known = python_of(self.value(node))
        if not isinstance(known, bool):
            raise self.error_at(node, Unknowable("whether this holds is not known"))
        return known

    def listed(self, nodes: list[Syntax]) -> list[Known]:
        found: list[Known] = []
        if len(nodes) > 1 and nodes[1].kind == "for_clause":
            return [self.evaluate(joined("generator", nodes))]
        for node in nodes:
            inner = node.parts[0] if node.kind == "splat_expression" else None
            if inner and inner.kind == "parenthesized_expression" and len(inner.parts) > 1:
                found += items_of(self.listed(inner.parts)[-1])
            else:
                found += items_of(self.value(inner)) if inner else [self.value(node)]
        return found

    def named(self, name: str, is_strict: bool = True) -> Known:
        value = self.names.get(name, strictly=is_strict and not self.in_signature)
        self.questions.is_approximate |= name in self.approximate
        if name == "VERSION" and isinstance(value, Instance) and name not in self.names.module.names:
            return Instance(value.type, version=_VERSION)
        if name in CONSTANTS and isinstance(value, Instance) and name not in self.names.module.names:
            constant = self.literals.holding(CONSTANTS[name])
            return constant if constant.type is value.type else value
        return value

    def closure(self, node: Syntax) -> Instance:
        return Instance(self.names.scope.new_function((f"#{node.start}#0",)))

    def forget_elements(self) -> None:
        """Code that we do not run may change any array."""
        while self.arrays:
            self.arrays.pop().items = None

    def spelling(self, node: Syntax) -> str | None:
        """The name that this is, however it is written."""
        if node.kind in ("identifier", "operator"):
            return node.text
        if node.kind in ("quote_expression", "parenthesized_expression") and len(node.parts) < 2:
            return self.spelling(node.parts[0]) if node.parts else node.text.removeprefix(":")
        if node.kind == "prefixed_string_literal" and node.parts[0].text == "var":
            return node.text[4:-1]
        return as_symbol(self.spliced(node)) if node.kind == "interpolation_expression" else None

    def spliced(self, node: Syntax) -> Known:
        """The value of `$x`, which sees the local names around an `@eval`."""
        inner, was_evaluating = self.names.locals, self.is_evaluating
        self.names.locals, self.is_evaluating = self.spliceable if was_evaluating else inner, False
        try:
            return self.value(node.parts[0])
        finally:
            self.names.locals, self.is_evaluating = inner, was_evaluating

    @contextlib.contextmanager
    def signature_mode(self) -> Iterator[None]:
        outer, self.in_signature = self.in_signature, True
        try:
            yield
        finally:
            self.in_signature = outer

    def type_of_function(self, node: Syntax) -> Term:
        """In a signature, a name that nobody declared is a new function."""
        try:
            return type_of(self.value(node))
        except ParseError as error:
            if not (self.in_signature and is_unknown_name(error)):
                raise
            path = [self.spelling(part) for part in node.walk(("quote_expression",)) if part.kind != "field_expression"]
            if None in path:
                raise
            return self.names.scope.new_function(tuple(map(str, path)))

    def report(self, node: Syntax, value: Known) -> None:
        """Gives the answers that a value holds."""
        if isinstance(value, Instance) and value.answer and node.kind not in ("assignment", "const_statement"):
            self.outcomes.append((self.line_of(node), value.answer))
        elif isinstance(value, Instance) and node.kind in (
            "tuple_expression",
            "open_tuple",
            "comprehension_expression",
        ):
            for item in value.items or ():
                self.report(node, item)

    def note_body(self, name: str, body: str) -> None:
        self.bodies.add(name, body, self.names.local if self.names.locals else None)
