"""Runs the declarations, assignments and queries of a reproducer."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from ..errors import SubtypingError
from ..intersection.closed import intersect
from ..relation.budget import Budget
from ..syntax.declarations import BLOCK_OPENERS, DeclarationParser
from ..syntax.evaluator import Evaluator
from ..syntax.lexer import END, NAME, STRING, Token
from ..syntax.source import ParseError
from ..syntax.tree import (
    AliasDeclaration,
    Apply,
    Declaration,
    Expression,
    FunctionDeclaration,
    Literal,
    Name,
    TypeDeclaration,
    WhereClause,
)
from ..syntax.universe import Universe, reading, scope_of
from ..terms.intern import BOTTOM
from ..terms.nodes import Term
from . import questions
from .questions import RELATIONS, Answer
from .transcript import statements

# These only show, time or check their argument.
_WRAPPERS: Final = ("time", "timev", "elapsed", "btime", "show", "test", "test_broken", "assert", "testset")
_PRINTERS: Final = ("println", "print", "show", "display")
_IGNORED: Final = ("using", "import", "export")
_IDENTITIES: Final = {"===": "==", "!==": "!="}


@dataclass
class _Session:
    universe: Universe
    budget: Budget
    modules: set[str] = field(default_factory=set)
    # Names that code we could not run may have assigned. No query is answered with an earlier meaning.
    unknown: set[str] = field(default_factory=set)
    asked: list[tuple[str, Term, Term]] | None = None  # if a list, queries are put there and not answered


class ScriptQuery(NamedTuple):
    line: int
    operation: str  # `subtype` or `intersect`
    left: Term
    right: Term


def script_queries(text: str, *, universe: Universe | None = None) -> list[ScriptQuery]:
    """The queries of a script or a transcript, unanswered. Raises if a statement cannot be read."""
    found: list[ScriptQuery] = []
    asked: list[tuple[str, Term, Term]] = []
    session = _Session(universe or Universe.julia(), Budget(), asked=asked)
    for lines_before, code in statements(text):
        try:
            reading(code, lambda: _Statements(code, session).run([]))  # noqa: B023
        except ParseError as error:
            raise error.within(text, lines_before) from None
        found += [ScriptQuery(lines_before + 1, *query) for query in asked]
        asked.clear()
    return found


def run_script(text: str, universe: Universe, budget: Budget) -> Iterator[tuple[int, Answer | SubtypingError]]:
    """The line and the outcome of each query, and of each statement that cannot be run."""
    session = _Session(universe, budget)
    for lines_before, code in statements(text):
        outcomes: list[Answer | SubtypingError] = []
        try:
            reading(code, lambda: _Statements(code, session).run(outcomes))  # noqa: B023
        except ParseError as error:
            outcomes.append(error.within(text, lines_before))
        except SubtypingError as error:
            outcomes.append(error)
        yield from ((lines_before + 1, outcome) for outcome in outcomes)


class _Statements(DeclarationParser):
    def __init__(self, code: str, session: _Session) -> None:
        super().__init__(code)
        self._session, self._scope = session, scope_of(session.universe)
        self._meets: dict[Expression, tuple[Term, Term]] = {}
        self.tokens = [token for token in self.tokens if token.kind != "$"]  # as in `@btime $A <: $B`

    def run(self, outcomes: list[Answer | SubtypingError]) -> None:
        outcomes.clear()
        while self.skip_separators():
            start = self.position
            try:
                answer = self._statement()
            except SubtypingError:
                rest = itertools.pairwise(self.tokens[start:])
                self._session.unknown.update(name.text for name, sign in rest if name.kind == NAME and sign.text == "=")
                raise
            outcomes += [answer] if answer else []

    def _statement(self) -> Answer | None:
        while self.at("@") and self.peek().text in _WRAPPERS:
            self.position += 2 + (self.peek(2).kind == STRING)
        if self._skip_framing() or self._define_method():
            return None
        start = self.position + self.at("const")
        if self.peek(start - self.position + 1).text == "=" and self.tokens[start + 2].kind == "@":
            self._session.unknown.add(self.tokens[start].text)
            self.position = start + 2
        declaration = self._enum() or self.declaration()
        answer = None if declaration else self._query()
        if not self.at("end"):
            self.end_statement()
        if declaration is not None:
            self._scope.declare([declaration], self.text, replace=isinstance(declaration, AliasDeclaration))
            self._session.unknown.discard(declaration.name.path[0])
        return answer

    def _skip_framing(self) -> bool:
        """Moves past an import, or the edge of a module or of a block that only groups statements."""
        if self.token.kind == NAME and self.token.text in _IGNORED:
            while self.advance().kind == "," or not (self.token.after_break or self.token.kind == ";"):
                pass
        elif self.accept("module"):
            self._session.modules.add(self.advance().text)
        # A `let` that assigns would need a scope of its own.
        elif self.at("let") and not any(token.text == "=" for token in self.tokens):
            self.advance()
        else:
            return self.accept("begin") or self.accept("end")
        return True

    def _enum(self) -> Declaration | None:
        if not (self.at("@") and self.peek().text == "enum"):
            return None
        self.position += 2
        name = self.name()
        base = self.application() if self.accept("::") else Name(name.at, ("Int32",))
        self.skip_until(";")
        return TypeDeclaration(name, False, [], Apply(name.at, Name(name.at, ("Base", "Enum")), [base]))

    def _define_method(self) -> bool:
        """`f(x::T) where T = ...` declares `f`, and its body is skipped."""
        start = self.position
        if self.token.kind == NAME and self.peek().kind in ("(", "."):
            name = self.name()
            if self.token.kind == "(":
                self.skip_brackets()
                while not (self.token.after_break or self.token.kind == ";" or self.at("=")):
                    self.skip_brackets() if self.token.kind in ("(", "{", "[") else self.advance()
                if self.at("="):
                    self.skip_until(";")
                    if not isinstance(self._scope.own.get(name.path), Term):
                        self._scope.declare([FunctionDeclaration(name)], self.text)
                    return True
        self.position = start
        return False

    def _query(self) -> Answer | None:
        while self.at("@") and self.peek().text in _WRAPPERS:
            self.position += 2
        start = self.position
        negated = self.accept("!")
        printed = self.token.text in _PRINTERS and self.peek().kind == "(" and bool(self.advance())
        if printed and self.peek().kind == STRING:
            self.skip_brackets()
            return None
        if self.token.kind == "(" and (negated or printed or self._encloses_a_query()):
            self.advance()
            answer = self._query()
            self.expect(")")
            if self._at_truth_value():
                self.position += 2
                negated ^= self.peek(-1).text == "false"
            return _negation(answer) if negated and answer else answer
        self.position = start
        is_call = self.peek().kind == "(" and self.token.text not in ("typeof", "typeintersect")
        if self.token.kind == "@" or is_call or self.token.text in BLOCK_OPENERS:
            self.fail("cannot run this; only declarations, assignments, `<:`, `>:`, `==` and `typeintersect` are run")
        return self._comparison()

    def _at_truth_value(self) -> bool:
        return self.token.text in ("==", "===") and self.peek().text in ("true", "false")

    def _at_end(self) -> bool:
        return self.token.kind in (END, ";", ")") or self.at("end") or self.token.after_break

    def _encloses_a_query(self) -> bool:
        start = self.position
        self.skip_brackets()
        encloses, self.position = self._at_end() or self._at_truth_value(), start
        return encloses

    def _comparison(self) -> Answer | None:
        evaluator, session = Evaluator(self._scope, self.text), self._session
        node = self.expression()
        left = evaluator.type_(node)
        if self.token.text in (*RELATIONS, *_IDENTITIES):
            sign = self.advance()
            right = evaluator.type_(self.expression())
            if sign.text in _IDENTITIES and BOTTOM not in (left, right):
                self.fail("whether two types are `===` depends on how Julia stores them; use `==`", sign.start)
            if session.asked is not None:
                session.asked += [("subtype", left, right)] * (sign.text != ">:")
                session.asked += [("subtype", right, left)] * (sign.text != "<:")
                return None
            return questions.compare(
                left, _IDENTITIES.get(sign.text, sign.text), right, session.universe, session.budget
            )
        if not self._at_end():
            self.unexpected("`<:`, `>:` or `==`")
        is_meet = isinstance(node, Literal) and node in self._meets
        if isinstance(node, WhereClause) and " <: " in self.text[node.binders[0].at : self.token.start]:
            self.fail("Julia reads this `<:` as a bound; put the `where` type in parentheses", node.at)
        return questions.meet(*self._meets[node], session.budget) if is_meet and session.asked is None else None

    def expression(self) -> Expression:
        """A name that a `where` binds is no variable of the script."""
        start = self.position
        node = super().expression()
        if not self._nesting:
            words = self.tokens[start : self.position]
            bound = {token.text for token in itertools.dropwhile(lambda token: token.text != "where", words)}
            for token in words:
                if token.text in self._session.unknown and (token.text not in bound or token is words[0]):
                    self.fail(f"{token.text} was assigned by code that could not be run", token.start)
        return node

    def named(self, token: Token) -> Expression:
        """`typeintersect(A, B)` can stand wherever a type can, and a script's only module can be a prefix."""
        while self.peek().kind == "." and (
            self._session.modules == {self.token.text} or (self.at("Base") and self.peek(2).text == "typeintersect")
        ):
            self.position += 2
        if not (self.at("typeintersect") and self.peek().kind == "("):
            return super().named(self.token)
        self.position += 2
        evaluator = Evaluator(self._scope, self.text)
        arguments = [evaluator.type_(node) for node in self.listed(self.expression, ")")]
        if len(arguments) != 2:
            self.fail("`typeintersect` takes two types", token.start)
        if self._session.asked is not None:
            self._session.asked.append(("intersect", arguments[0], arguments[1]))
        node = Literal(token.start, intersect(arguments[0], arguments[1], budget=self._session.budget))
        self._meets[node] = arguments[0], arguments[1]
        return node


def _negation(answer: Answer) -> Answer:
    holds = not answer.holds
    return Answer(
        "true" if holds else "false", holds, answer.details, answer.record | {"answer": holds, "negated": True}
    )
