"""Parses type expressions and method signatures into syntax trees."""

from collections.abc import Callable
from typing import Final, NoReturn, TypeVar

from ..errors import InvalidType
from ..terms import values
from ..terms.nodes import Value
from . import literals
from .lexer import CHARACTER, END, NAME, NUMBER, OPERATOR, STRING, Token, tokenize
from .literals import CONSTANTS, unescaped
from .source import ParseError
from .tree import Apply, Binder, Expression, Let, Literal, Name, Reference, TypeOf, WhereClause, binder_of, with_fields

_Item = TypeVar("_Item")
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS: Final = ("where", "end")
_SPECIAL: Final = frozenset([*_KEYWORDS, *CONSTANTS])
_CUT_SHORT: Final = (
    "Julia cut this type short with `…`. Get the whole type with `show(err)` after an error, "
    "or with `println(T)` for a type T"
)


class Parser:
    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.tokens = tokenize(text, start)
        self.position = 0
        self._nesting = 0

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.tokens[self.position]
        self.position += token.kind != END
        return token

    def at(self, text: str) -> bool:
        token = self.tokens[self.position]
        return token.text == text and token.stop - token.start == len(text)

    def accept(self, text: str) -> bool:
        found = self.at(text)
        self.position += found
        return found

    def touching(self, kind: str) -> bool:
        """Whether the next token is of this kind, with no space before it."""
        token = self.tokens[self.position]
        return token.kind == kind and token.start == self.tokens[self.position - 1].stop

    def fail(self, reason: str, at: int | None = None) -> NoReturn:
        raise ParseError(reason, self.text, self.token.start if at is None else at)

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.token
        if token.text in ("…", "⋯", "⋮"):
            self.fail(_CUT_SHORT)
        if token.text[:1] in ("[", "<") and token.kind != "<:" and self.position and self.touching(token.kind):
            self.fail("Julia writes type parameters in braces, as in `Dict{String, Int}`")
        self.fail(f"expected {wanted}, but " + ("the text ends" if token.kind == END else f"found `{token.text[:40]}`"))

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.unexpected(f"`{text}`")

    def listed(self, item: Callable[[], _Item], closer: str) -> list[_Item]:
        """Items between commas, up to and including `closer`."""
        items = []
        tokens = self.tokens
        while tokens[self.position].kind != closer:
            items.append(item())
            if tokens[self.position].kind == ",":
                self.position += 1
            elif tokens[self.position].kind != closer:
                self.unexpected(f"`,` or `{closer}`")
        self.position += 1
        return items

    def skip_brackets(self) -> None:
        """Moves past the bracket at hand and all that is in it."""
        closers = [_CLOSERS[self.advance().kind]]
        while closers:
            if self.token.kind in _CLOSERS:
                closers.append(_CLOSERS[self.token.kind])
            elif self.token.kind == closers[-1]:
                closers.pop()
            elif self.token.kind in (END, *_CLOSERS.values()):
                self.unexpected(f"`{closers[-1]}`")
            self.advance()

    def skip_until(self, *kinds: str) -> None:
        while self.token.kind not in (END, *kinds):
            if self.token.kind in _CLOSERS:
                self.skip_brackets()
            else:
                self.advance()

    def expression(self) -> Expression:
        return self.with_where(self.application())

    def with_where(self, body: Expression) -> Expression:
        if not self.at("where"):
            return body
        binders: list[Binder] = []
        while self.accept("where"):
            binders += (
                self.listed(self.braced_binder, "}")[::-1] if self.accept("{") else [self.binder(self.application)]
            )
        return WhereClause(body.at, body, binders[::-1])

    def braced_binder(self) -> Binder:
        return self.binder(self.expression)

    def binder(self, bound: Callable[[], Expression]) -> Binder:
        """`T`, `T<:U`, `T>:L`, `L<:T<:U` or `U>:T>:L`."""
        parts = [self.application()]
        sign = self.token.kind
        while sign in ("<:", ">:") and len(parts) < 3 and self.accept(sign):
            parts.append(bound())
        try:
            return binder_of(parts, sign)
        except InvalidType as error:
            self.fail(str(error), parts[1 if len(parts) == 3 else 0].at)

    def _argument(self) -> Expression:
        token = self.tokens[self.position]
        if token.kind == "<:" or token.kind == ">:":
            self.position += 1
            bound = self.expression()
            return Binder(token.start, "", *((None, bound) if token.kind == "<:" else (bound, None)))
        # Most arguments are one plain name. This equals the last line, without its six calls.
        if token.kind == NAME and self.tokens[self.position + 1].kind in (",", "}") and token.text not in _SPECIAL:
            self.position += 1
            return Name(token.start, (token.text,))
        return self.expression()

    def application(self) -> Expression:
        self._nesting += 1
        result = self._atom()
        while self.tokens[self.position].kind == "{" and not self.token.after_break:
            self.position += 1
            result = Apply(result.at, result, self.listed(self._argument, "}"))
        if self.touching("(") and self._nesting > 1:
            # Some other literal, such as `Core.AddrSpace{Core}(0x00)`.
            self.skip_brackets()
            result = Literal(result.at, self._value(literals.call, result.at))
        self._nesting -= 1
        return result

    def _atom(self) -> Expression:
        token = self.tokens[self.position]
        if token.kind == NAME:
            return self.named(token)
        if self.accept("("):
            return self._parenthesised(token)
        if self.accept("@"):
            return self._macro(token)
        return Literal(token.start, self._literal())

    def named(self, token: Token) -> Expression:
        """Whatever starts with a name."""
        follower = self.tokens[self.position + 1]
        if token.text in _KEYWORDS and self.at(token.text):
            self.unexpected("a type")
        if token.text in CONSTANTS and self.at(token.text):
            return Literal(self.advance().start, CONSTANTS[token.text])
        if token.text == "let" and follower.kind == NAME:
            return self._let()
        if follower.kind == "(" and token.text == "typeof":
            self.position += 2
            argument = self.name() if self.peek().kind == ")" and self._at_operator() else self._inner()
            self.expect(")")
            return TypeOf(token.start, argument)
        if follower.kind == "(" and token.text == "Symbol" and (self.peek(2).kind, self.peek(3).kind) == (STRING, ")"):
            self.position += 4
            return Literal(token.start, values.symbol(unescaped(self.peek(-2).text)))
        if follower.kind == STRING and token.text == "MIME" and follower.start == token.stop:
            self.position += 2
            kind = Literal(follower.start, values.symbol(unescaped(follower.text)))
            return Apply(token.start, Name(token.start, ("MIME",)), [kind])
        name = self.name()
        return self._macro(token) if self.accept(".") and self.accept("@") else name

    def _inner(self) -> Expression:
        if self.token.kind == "(" and self.peek().kind == OPERATOR and self.peek(2).kind == ")":
            return self.name()
        return self.expression()

    def _at_operator(self) -> bool:
        return self.token.kind in (OPERATOR, "<:", ">:", ":")

    def name(self) -> Name:
        """A dotted name, whose last part may be an operator."""
        start = self.token.start
        path = [self._name_part()]
        while self.tokens[self.position].kind == "." and self.peek().kind != "@":
            self.position += 1
            if self.token.kind == ":" and self.peek().kind != ")":
                self.advance()
            path.append(self._name_part())
        return Name(start, tuple(path))

    def _name_part(self) -> str:
        if self.token.kind == NAME or self._at_operator():
            return self.advance().text
        if self.token.kind != "(" or self.peek().kind == ")":
            self.unexpected("a name")
        start = self.token.stop
        self.skip_brackets()
        return self.text[start : self.peek(-1).start].strip()

    def _parenthesised(self, opener: Token) -> Expression:
        items = self.listed(self.expression, ")")
        if len(items) == 1 and self.peek(-2).kind != ",":
            return items[0]
        held = []
        for item in items:
            if not isinstance(item, Literal) or not isinstance(item.value, Value):
                self.fail("a tuple in a type holds values only; a tuple of types is written `Tuple{A, B}`", item.at)
            held.append(item.value)
        return Literal(opener.start, values.value_tuple(held))

    def _let(self) -> Let:
        def binding() -> tuple[str, Expression]:
            name = self._name_part()
            self.expect("=")
            return name, self.expression()

        start = self.advance().start
        result = Let(start, self.listed(binding, ";"), self.expression())
        self.expect("end")
        return result

    def _macro(self, start: Token) -> Expression:
        def field() -> tuple[str, Expression | None]:
            return self._name_part(), self.expression() if self.accept("::") else None

        at, macro = start.start, self.name().path[-1]
        if macro not in ("NamedTuple", "Kwargs"):
            self.fail(f"the macro @{macro} cannot be read here; paste the type that it expands to", at)
        self.expect("{")
        fields = self.listed(field, "}")
        try:
            return with_fields(at, macro, fields)
        except InvalidType as error:
            self.fail(str(error), at)

    def _literal(self) -> Value:
        token = self.token
        if token.kind == ":" and self.peek().kind in (NAME, OPERATOR, "("):
            self.advance()
            return values.symbol(self._name_part())
        if token.kind == CHARACTER:
            return literals.character(self.advance().text)
        if token.kind == STRING:
            self.fail("a string cannot be a type parameter; use a symbol, as in `:name`")
        is_signed = token.text in ("-", "+") and (self.peek().kind == NUMBER or self.peek().text.startswith("Inf"))
        if not is_signed and token.kind != NUMBER:
            self.unexpected("a type")
        self.position += 2 if is_signed else 1
        return self._value(lambda text: literals.number("".join(text.split())), token.start)

    def _value(self, read: Callable[[str], Value], start: int) -> Value:
        """The literal from `start` to the token just passed."""
        try:
            return read(self.text[start : self.peek(-1).stop])
        except InvalidType as error:
            self.fail(str(error), start)

    def at_signature(self) -> bool:
        """Whether the text goes on as `f(...)`, `T{...}(...)` or `(f::T)(...)`."""
        start = self.position
        try:
            # Most text is a plain type, which should not be parsed twice.
            if self.at("typeof") or "(" not in self.text:
                return False
            while self.token.kind == NAME and self.peek().kind == "." and self.peek(2).kind == NAME:
                self.position += 2
            if self.token.kind == NAME and self.peek().kind == "{":
                if "}(" not in self.text:
                    return False
                self.advance()
                self.skip_brackets()
                return self.touching("(")
            self._callee()
            return self.touching("(")
        except ParseError:
            return False
        finally:
            self.position, self._nesting = start, 0

    def _callee(self) -> Expression:
        """The type of what a signature calls."""
        at = self.token.start
        if self.token.kind == "(" and "::" in (self.peek().kind, self.peek(2).kind):
            self.position += 1
            self.skip_until("::")
            self.position += 1
            callee = self.expression()
            self.expect(")")
            return callee
        if self._at_operator() or (self.token.kind == "(" and self.peek(2).kind == ")"):
            return TypeOf(at, self.name())
        if self.token.kind == NAME and self.peek().kind == "(":
            return Apply(at, Reference(at, "Typeof"), [self.name()])
        return Apply(at, Reference(at, "Typeof"), [self.application()])

    def signature(self, named: bool = True) -> Expression:
        """`f(x::T, ys...; keywords) where T`, as the tuple type that Julia dispatches on."""
        at = self.token.start
        elements = [self._callee()] if named else []
        self.expect("(")
        self._nesting += 1
        while self.token.kind not in (")", ";"):
            elements.append(self._parameter(by_hand=not named))
            if not self.accept(",") and self.token.kind not in (")", ";"):
                self.unexpected("`,` or `)`")
        self._nesting -= 1
        self.skip_until(")")
        self.expect(")")
        if self.accept("::"):
            self.application()
        return self.with_where(Apply(at, Reference(at, "Tuple"), elements))

    def _parameter(self, by_hand: bool) -> Expression:
        at = self.token.start
        if self.accept("@"):  # @nospecialize(x::T)
            self.name()
            enclosed = self.accept("(")
            declared = self._parameter(by_hand)
            if enclosed:
                self.expect(")")
            return declared
        self.accept("!")  # a MethodError marks a mismatch as `!Matched::T`
        name = None
        if self.token.kind == "(":
            self.skip_brackets()
        elif self.token.kind == NAME:
            name = self.expression() if self.peek().kind in ("{", ".") else Name(at, (self.advance().text,))
        elif self.token.kind != "::":
            self.unexpected("an argument such as `x::T`")
        if self.accept("::"):
            declared = self.expression()
            if isinstance(declared, Literal):
                self.fail(f"{declared.value} is a value, not a type", declared.at)
        elif name is not None and (self.at("...") or by_hand or not isinstance(name, Name)):
            declared = Apply(at, Reference(at, "Rest" if self.at("...") else "Argument"), [name])
        else:
            declared = Reference(at, "Any")
        if self.at("="):
            self.fail("a default value makes several methods; give the signature of each")
        return Apply(at, Reference(at, "Vararg"), [declared]) if self.accept("...") else declared
