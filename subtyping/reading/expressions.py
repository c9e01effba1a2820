"""Works out what an expression is, where that can be known without running a body."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Final

from ..errors import InvalidType
from ..syntax.evaluator import applied, bind
from ..syntax.literals import unescaped
from ..syntax.source import ParseError
from ..terms import intern, values
from ..terms.build import Vararg, make_variable
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import CONCRETE, Term, Var
from . import builtins
from .grammar import Syntax, rows_of
from .literals import Literals
from .names import UnknownName
from .values import (
    Instance,
    Known,
    Module,
    Spoiled,
    Unknowable,
    as_integer,
    as_parameter,
    as_symbol,
    as_type,
    items_of,
    python_of,
    type_of,
)

if TYPE_CHECKING:
    from .program import Program

_CONSTANTS: Final = {"nothing": None, "Inf": float("inf"), "NaN": float("nan")}
_QUOTES_ITSELF: Final = re.compile(r"""-?(?:0[xob]\w+|[\d_.]*\d[\d_.]*(?:[ef][-+]?\d+)?)|"[^"$]*"|'[^']+'""")
_VERSION: Final = (1, 12)  # whose rules we follow


class Expressions:
    def __init__(self, program: Program) -> None:
        self.program, self.names = program, program.names
        self.literals = Literals(self.names)
        self.in_signature = False
        self._arrays: list[Instance] = []
        self._by_kind: dict[str, Callable[[Syntax], Known]] = {
            "identifier": self._name,
            "operator": self._name,
            "field_expression": self._field,
            "parametrized_type_expression": self._braces,
            "where": self._where,
            "comparison": lambda node: builtins.comparison(self, node),
            "&&": lambda node: builtins.connective(self, node),
            "||": lambda node: builtins.connective(self, node),
            "=>": self._pair,
            "call_expression": lambda node: builtins.call(self, node),
            "unary_expression": lambda node: builtins.operation(self, node.parts[0], node.parts[1:]),
            "binary_expression": lambda node: builtins.operation(self, node.parts[1], node.parts[::2]),
            "juxtaposition_expression": lambda node: self.literals.arithmetic("*", self.listed(node.parts)),
            "ternary_expression": lambda node: self.value(node.parts[1 if self.truth(node.parts[0]) else 2]),
            "typed_expression": lambda node: self.value(node.parts[0]),
            "interpolation_expression": self._interpolated,
            "parenthesized_expression": self._parenthesised,
            "tuple_expression": self._tuple,
            "open_tuple": self._tuple,
            "vector_expression": self._array,
            "matrix_expression": self._array,
            "comprehension_expression": self._array,
            "index_expression": self._indexed,
            "range_expression": self._range,
            "integer_literal": lambda node: self.literals.number(node.text),
            "float_literal": lambda node: self.literals.number(node.text),
            "boolean_literal": lambda node: self.literals.of(node.text == "true"),
            "character_literal": lambda node: self.literals.character(node.text),
            "string_literal": self._string,
            "prefixed_string_literal": self._prefixed,
            "quote_expression": self._quoted,
            "arrow_function_expression": lambda node: program.definitions.define_closure(node),
            "function_definition": lambda node: program.definitions.define_closure(node),
        }

    def value(self, node: Syntax) -> Known:
        try:
            return self._by_kind.get(node.kind, self.program.value_of_block)(node)
        except ParseError:
            raise
        except InvalidType as error:
            raise self.program.error_at(node, error) from None

    def type_(self, node: Syntax) -> Term:
        value = self.value(node)
        try:
            return as_type(value)
        except InvalidType as error:
            raise self.program.error_at(node, error) from None

    def truth(self, node: Syntax) -> bool:
        known = python_of(self.value(node))
        if not isinstance(known, bool):
            raise self.program.error_at(node, Unknowable("whether this holds is not known"))
        return known

    def listed(self, nodes: list[Syntax]) -> list[Known]:
        found: list[Known] = []
        if len(nodes) > 1 and nodes[1].kind == "for_clause":
            return [Instance(self.names.builtin("Generator"), items=self._generated(nodes[0], nodes[1:]))]
        for node in nodes:
            inner = node.parts[0] if node.kind == "splat_expression" else None
            if inner and inner.kind == "parenthesized_expression" and len(inner.parts) > 1:
                found += items_of(self.listed(inner.parts)[-1])
            else:
                found += items_of(self.value(inner)) if inner else [self.value(node)]
        return found

    def closure(self, node: Syntax) -> Instance:
        return Instance(self.names.scope.new_function((f"#{node.start}#0",)))

    def forget_elements(self) -> None:
        """Code that we do not run may change any array."""
        while self._arrays:
            self._arrays.pop().items = None

    def spelling(self, node: Syntax) -> str | None:
        """The name that this is, however it is written."""
        if node.kind in ("identifier", "operator"):
            return node.text
        if node.kind in ("quote_expression", "parenthesized_expression") and len(node.parts) < 2:
            return self.spelling(node.parts[0]) if node.parts else node.text.removeprefix(":")
        if node.kind == "prefixed_string_literal" and node.parts[0].text == "var":
            return node.text[4:-1]
        return as_symbol(self.program.spliced(node)) if node.kind == "interpolation_expression" else None

    def _name(self, node: Syntax, name: str = "") -> Known:
        name = name or node.text
        value = self.names.get(name, strictly=not self.in_signature)
        self.program.questions.is_approximate |= name in self.program.approximate
        if name == "VERSION" and isinstance(value, Instance) and name not in self.names.module.names:
            return Instance(value.type, version=_VERSION)
        if name in _CONSTANTS and isinstance(value, Instance) and name not in self.names.module.names:
            return (
                self.literals.of(_CONSTANTS[name]) if value.type is self.literals.of(_CONSTANTS[name]).type else value
            )
        return value

    def _interpolated(self, node: Syntax) -> Known:
        value = self.program.spliced(node)
        if self.program.is_evaluating and isinstance(value, Instance) and value.code:
            return self.value(value.code)
        return self._name(node, name) if self.program.is_evaluating and (name := as_symbol(value)) else value

    def _field(self, node: Syntax) -> Known:
        owner, name = self.value(node.parts[0]), self.spelling(node.parts[1])
        if not isinstance(owner, Module) or name is None:
            raise Unknowable("the value of a field is not known")
        return self.names.member(owner, name)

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
            if not (self.in_signature and self.program.cause_of(error) is UnknownName):
                raise
            path = [self.spelling(part) for part in node.walk(("quote_expression",)) if part.kind != "field_expression"]
            if None in path:
                raise
            return self.names.scope.new_function(tuple(map(str, path)))

    def _braces(self, node: Syntax) -> Known:
        target = self.value(node.parts[0])
        variables, arguments = [], []
        with self.signature_mode():
            parts = node.parts[1].parts
            for part in parts:
                if part.kind == "unary_expression" and (sign := part.parts[0].text) in ("<:", ">:"):
                    bound = self.type_(part.parts[1])
                    variables.append(make_variable("", *((BOTTOM, bound) if sign == "<:" else (bound, ANY))))
                    arguments.append(as_parameter(variables[-1]))
                else:
                    arguments += map(as_parameter, self.listed([part]))
        return bind(
            variables, applied(target if isinstance(target, Vararg) else as_type(target), arguments, node.parts[0].text)
        )

    def binders(self, clause: Syntax, own: dict[str, Known | Spoiled]) -> list[Var]:
        """Brings the variables of `where {...}`, or of a declaration's braces, into scope."""
        variables = []
        for binder in clause.parts if clause.kind == "curly_expression" else [clause]:
            chain = binder.parts if binder.kind == "comparison" else [binder]
            before, middle, after = chain[::2] if len(chain) == 5 else (None, chain[0], chain[2] if chain[1:] else None)
            name = self.spelling(middle)
            if name is None or len(chain) > 5 or not {sign.text for sign in chain[1::2]} < {"<:", ">:"}:
                reason = "Julia reads this `<:` as a bound; put the `where` type in parentheses"
                raise self.program.error_at(binder, InvalidType(reason if chain[1:] else "expected a type variable"))
            lower, upper = (after, before) if chain[1:] and chain[1].text == ">:" else (before, after)
            variables.append(
                make_variable(name, self.type_(lower) if lower else BOTTOM, self.type_(upper) if upper else ANY)
            )
            own[name] = variables[-1]
        return variables

    def _where(self, node: Syntax) -> Known:
        variables: list[Var] = []
        with self.names.local_scope() as own:
            while node.kind == "where":
                variables += self.binders(node.parts[1], own)
                node = node.parts[0]
            body = self.value(node)
        return bind(variables, body if isinstance(body, Vararg) else as_type(body))

    def _pair(self, node: Syntax) -> Known:
        items = self.listed(node.parts)
        return Instance(self.literals.applied("Pair", *map(type_of, items)), items=items)

    def _parenthesised(self, node: Syntax) -> Known:
        if len(node.parts) > 1 and node.parts[1].kind == "for_clause":
            raise Unknowable("the type of a generator is not known; write it in square brackets")
        return [self.value(part) for part in node.parts][-1]

    def _tuple(self, node: Syntax) -> Known:
        if not any(part.kind == "named_field" for part in node.parts) and not node.text[1:].lstrip().startswith(";"):
            return self.literals.tuple_(self.listed(node.parts))
        fields = [(part.parts if part.kind == "named_field" else [part]) for part in node.parts]
        return self.literals.tuple_([self.value(field[-1]) for field in fields], [field[0].text for field in fields])

    def _generated(self, body: Syntax, clauses: list[Syntax]) -> list[Known]:
        if not clauses:
            return [self.value(body)]
        if clauses[0].kind == "if_clause":
            return self._generated(body, clauses[1:]) if self.truth(clauses[0].parts[0]) else []
        if len(clauses[0].parts) > 1:
            raise Unknowable("a comprehension of several dimensions is not read")
        return [item for _ in self.program.iterations(clauses[0].parts) for item in self._generated(body, clauses[1:])]

    def _array(self, node: Syntax, element: Term | None = None) -> Known:
        rank = 1
        if node.kind == "comprehension_expression":
            items = self._generated(node.parts[0], node.parts[1:])
            if not (items or element):
                raise Unknowable("the type of an empty comprehension is not known")
            element = element or self.literals.widened(list(map(type_of, items)))
        elif rows := rows_of(node):
            items = self.listed([cell for row in rows for cell in row])
            arrays = self.names.builtin("AbstractArray")
            if (
                ";;" in node.text
                or (len(rows[0]) > 1 and node.has(b"..."))
                or any(self.program.holds(type_of(item), arrays) for item in items)
            ):
                raise Unknowable("the type of arrays joined together is not known")
            rank += any(len(row) > 1 for row in rows)
        else:
            items = self.listed(node.parts)
        element = element or self.literals.promoted(items)
        # Elements are converted as they are stored, unless the element type already holds them.
        is_kept = rank == 1 and all(self.program.holds(type_of(item), element) for item in items)
        converted: list[Known] | None = (
            [Instance(element)] * len(items) if rank == 1 and element.flags & CONCRETE else None
        )
        self._arrays.append(self.literals.array(element, rank, items if is_kept else converted))
        return self._arrays[-1]

    def _indexed(self, node: Syntax) -> Known:
        target = self.value(node.parts[0])
        if isinstance(target, Term):
            return self._array(node.parts[1], target)
        items, indices = items_of(target), self.listed(node.parts[1].parts)
        if len(indices) != 1 or not 0 < as_integer(indices[0]) <= len(items):
            raise Unknowable("this element is not known")
        return items[as_integer(indices[0]) - 1]

    def _range(self, node: Syntax) -> Known:
        first, last = node.parts
        return self.literals.range_(self.listed([*(first.parts if first.kind == node.kind else [first]), last]))

    def _string(self, node: Syntax) -> Known:
        pieces = [self._piece(part) for part in node.parts]
        is_known = None not in pieces and not node.text.startswith('"""')
        return self.literals.string("".join(map(str, pieces)) if is_known else None)

    def _piece(self, node: Syntax) -> str | None:
        if node.kind != "string_interpolation":
            return unescaped(f'"{node.text}"')
        try:
            value = self.value(node.parts[0])
        except ParseError:
            return None
        self.program.report(node, value)
        return builtins.printed(value)

    def _prefixed(self, node: Syntax) -> Known:
        prefix, content = node.parts[0].text, node.text.partition('"')[2].rpartition('"')[0]
        return self._name(node, content) if prefix == "var" else self.literals.prefixed(prefix, content)

    def _quoted(self, node: Syntax) -> Known:
        inner = node
        while len(inner.parts) == 1 and (inner is node or inner.kind == "parenthesized_expression"):
            inner = inner.parts[0]
        if inner.kind == "quote_expression" and inner is not node:
            return Instance(self.names.builtin("QuoteNode"), code=inner)
        if inner.text in ("true", "false"):
            return self.literals.of(inner.text == "true")
        if inner.kind == "interpolation_expression":
            return self.value(inner.parts[0])
        if _QUOTES_ITSELF.fullmatch(inner.text):
            return self.value(inner)
        name = self.spelling(node) if len(node.parts) < 2 else None
        return Instance(self.names.builtin("Expr"), code=node.parts[0]) if name is None else self.literals.of(name)

    def named_tuple(self, fields: list[Syntax]) -> Term:
        """`@NamedTuple{a::A, b}`."""
        pairs = [(f.parts[0], self.type_(f.parts[1])) if f.kind == "typed_expression" else (f, ANY) for f in fields]
        names = values.from_python(tuple(name.text for name, _ in pairs))
        return self.literals.applied("NamedTuple", names, intern.tuple_(tuple(term for _, term in pairs)))
