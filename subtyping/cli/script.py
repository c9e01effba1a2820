"""Runs the declarations, assignments and queries of a reproducer."""

from collections.abc import Iterator
from typing import Final

from ..engines.budget import Budget
from ..errors import SubtypingError
from ..meet.intersection import intersect
from ..syntax.declarations import DeclarationParser
from ..syntax.evaluator import Evaluator
from ..syntax.lexer import END, NAME, STRING, Token
from ..syntax.source import ParseError
from ..syntax.tree import AliasDeclaration, Expression, FunctionDeclaration, Literal, WhereClause
from ..syntax.universe import Universe, reading, scope_of
from ..terms.nodes import Term
from . import questions
from .questions import RELATIONS, Answer
from .transcript import statements

# These only show, time or check their argument.
_WRAPPERS: Final = ("time", "timev", "elapsed", "btime", "show", "test", "test_broken", "assert")
_PRINTERS: Final = ("println", "print", "show", "display")
_IGNORED: Final = ("using", "import", "export", "module", "end")


def run_script(text: str, universe: Universe, budget: Budget) -> Iterator[tuple[int, Answer | SubtypingError]]:
    """The line and the outcome of each query, and of each statement that cannot be run."""
    for lines_before, code in statements(text):
        outcomes: list[Answer | SubtypingError] = []
        try:
            reading(code, lambda: _Statements(code, universe, budget).run(outcomes))  # noqa: B023
        except ParseError as error:
            outcomes.append(error.within(text, lines_before))
        except SubtypingError as error:
            outcomes.append(error)
        yield from ((lines_before + 1, outcome) for outcome in outcomes)


class _Statements(DeclarationParser):
    def __init__(self, code: str, universe: Universe, budget: Budget) -> None:
        super().__init__(code)
        self._universe, self._scope, self._budget = universe, scope_of(universe), budget
        self._meets: dict[Expression, tuple[Term, Term]] = {}

    def run(self, outcomes: list[Answer | SubtypingError]) -> None:
        outcomes.clear()
        while self.skip_separators():
            answer = self._statement()
            outcomes += [answer] if answer else []

    def _statement(self) -> Answer | None:
        if self.token.kind == NAME and self.token.text in _IGNORED:
            self.skip_until(";")
            return None
        if self._define_method():
            return None
        start = self.position + self.at("const")
        target = self.tokens[start].text if self.peek(start - self.position + 1).text == "=" else None
        if target is not None and self.tokens[start + 2].kind == "@":
            self.position = start + 2
        try:
            declaration = self.declaration()
            answer = None if declaration else self._query()
            self.end_statement()
            if declaration is not None:
                self._scope.declare([declaration], self.text, replace=isinstance(declaration, AliasDeclaration))
        except SubtypingError:
            # A later query must not be answered with the name's earlier meaning.
            self._scope.own.pop((target or "",), None)
            raise
        return answer

    def _define_method(self) -> bool:
        """`f(x::T) where T = ...` declares `f`, and its body is skipped."""
        start = self.position
        if self.token.kind == NAME and self.peek().kind in ("(", "."):
            name = self.name()
            if self.token.kind == "(":
                self.skip_brackets()
                while self.token.kind not in (END, ";") and not self.at("="):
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
        if self.token.kind == "(" and (negated or printed or self._encloses_the_rest()):
            self.advance()
            answer = self._query()
            self.expect(")")
            return _negation(answer) if negated and answer else answer
        self.position = start
        if self.token.kind == "@" or (self.peek().kind == "(" and self.token.text not in ("typeof", "typeintersect")):
            self.fail("cannot run this; only declarations, assignments, `<:`, `>:`, `==` and `typeintersect` are run")
        return self._comparison()

    def _encloses_the_rest(self) -> bool:
        start = self.position
        self.skip_brackets()
        encloses, self.position = self.token.kind in (END, ";", ")"), start
        return encloses

    def _comparison(self) -> Answer | None:
        evaluator = Evaluator(self._scope, self.text)
        node = self.expression()
        left = evaluator.type_(node)
        if self.token.text in RELATIONS:
            relation = self.advance().text
            return questions.compare(left, relation, evaluator.type_(self.expression()), self._universe, self._budget)
        if self.token.kind not in (END, ";", ")"):
            self.unexpected("`<:`, `>:` or `==`")
        is_meet = isinstance(node, Literal) and node in self._meets
        if isinstance(node, WhereClause) and " <: " in self.text[node.binders[0].at :]:
            self.fail("Julia reads this `<:` as a bound; put the `where` type in parentheses", node.at)
        return questions.meet(*self._meets[node], self._budget) if is_meet else None

    def named(self, token: Token) -> Expression:
        """`typeintersect(A, B)` can stand wherever a type can."""
        if self.at("Base") and self.peek(2).text == "typeintersect":
            self.position += 2
        if not (self.at("typeintersect") and self.peek().kind == "("):
            return super().named(token)
        self.position += 2
        evaluator = Evaluator(self._scope, self.text)
        arguments = [evaluator.type_(node) for node in self.listed(self.expression, ")")]
        if len(arguments) != 2:
            self.fail("`typeintersect` takes two types", token.start)
        node = Literal(token.start, intersect(arguments[0], arguments[1], budget=self._budget))
        self._meets[node] = arguments[0], arguments[1]
        return node


def _negation(answer: Answer) -> Answer:
    holds = not answer.holds
    return Answer(
        "true" if holds else "false", holds, answer.details, answer.record | {"answer": holds, "negated": True}
    )
