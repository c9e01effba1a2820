"""Parses declarations. Fields, constructors and method bodies are skipped: no rule looks at them."""

from typing import Final

from ..terms.nodes import Layout
from .lexer import END, NAME, NUMBER, OPERATOR, STRING
from .parser import Parser
from .tree import AliasDeclaration, Declaration, FunctionDeclaration, TypeDeclaration, WhereClause

BLOCK_OPENERS: Final = ("begin", "do", "for", "function", "if", "let", "macro", "quote", "struct", "try", "while")


class DeclarationParser(Parser):
    def declarations(self) -> list[Declaration]:
        found = []
        while self.skip_separators():
            declaration = self.declaration()
            if declaration is None:
                self.unexpected("a declaration (`struct`, `abstract type`, `primitive type`, `function` or `const`)")
            found.append(declaration)
            self.end_statement()
        return found

    def skip_separators(self) -> bool:
        """Moves past semicolons and docstrings. False at the end of the text."""
        while self.token.kind in (";", STRING):
            self.advance()
        return self.token.kind != END

    def end_statement(self) -> None:
        if not (self.token.after_break or self.token.kind == ";"):
            self.unexpected("`;` or a new line")

    def declaration(self) -> Declaration | None:
        """None, with nothing consumed, if no declaration starts here."""
        start = self.position
        if self.at("Base") and self.peek(2).kind == "@":
            self.position += 2
        if self.accept("@") and not self.accept("kwdef"):
            self.position = start
            return None
        if (self.at("abstract") or self.at("primitive")) and self.peek().text == "type":
            self.position += 2
            return self._type(self.peek(-2).text)
        if self.accept("struct") or (self.peek().text == "struct" and self.accept("mutable") and self.accept("struct")):
            return self._type("mutable" if self.position > 1 and self.peek(-2).text == "mutable" else "struct")
        if self.accept("function"):
            name = self.name()
            supertype = self.expression() if self.accept("<:") else None
            self.skip_block(name.at)
            return FunctionDeclaration(name, supertype)
        constant = self.accept("const")
        if constant or self._at_assignment():
            return self._alias()
        self.position = start
        return None

    def _at_assignment(self) -> bool:
        start = self.position
        while self.token.kind == NAME and self.peek().kind == ".":
            self.position += 2
        named = self.advance().kind == NAME
        if named and self.token.kind == "{":
            self.skip_brackets()
        found = named and self.at("=")
        self.position = start
        return found

    def _type(self, keyword: str) -> TypeDeclaration:
        if self.at("end") or self.token.kind != NAME:
            self.unexpected("the name of the type")
        name = self.name()
        parameters = self.listed(self.braced_binder, "}") if self.accept("{") else []
        supertype = self.expression() if self.accept("<:") else None
        self.accept(";")
        layouts = {"primitive": Layout.BITS, "struct": Layout.SINGLETON if self.at("end") else Layout.BOXED}
        if keyword in ("struct", "mutable"):
            self.skip_block(name.at)
        else:
            if keyword == "primitive" and self.advance().kind != NUMBER:
                self.fail("a primitive type needs its size in bits before `end`", self.peek(-1).start)
            self.accept(";")
            self.expect("end")
        return TypeDeclaration(name, keyword == "abstract", parameters, supertype, layouts.get(keyword, Layout.BOXED))

    def _alias(self) -> AliasDeclaration:
        name = self.name()
        parameters = self.listed(self.braced_binder, "}") if self.accept("{") else []
        self.expect("=")
        value = self.name() if self.token.kind == OPERATOR and self.peek().after_break else self.expression()
        return AliasDeclaration(name, WhereClause(value.at, value, parameters) if parameters else value)

    def skip_block(self, opened_at: int) -> None:
        """Moves past the `end` of the block that is open. In brackets, `end` and `for` open and close none."""
        depth = 1
        while depth:
            if self.token.kind == END:
                self.fail("this declaration has no `end`", opened_at)
            if self.token.kind in ("(", "[", "{"):
                self.skip_brackets()
                continue
            if self.token.kind == NAME and self.at(self.token.text) and self.peek(-1).kind not in (".", ":"):
                depth += (self.token.text in BLOCK_OPENERS) - (self.token.text == "end")
            self.advance()
