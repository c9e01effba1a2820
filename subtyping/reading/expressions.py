"""Works out what an expression is, where that can be known without running a body."""

import re
from collections.abc import Callable
from typing import Final

from ..errors import InvalidType, Unknowable
from ..syntax.literals import unescaped
from ..syntax.source import ParseError
from ..terms.nodes import CONCRETE, Term
from . import calls, lowering
from .assignments import iterations
from .definitions import define_closure
from .grammar import Syntax, rows_of
from .reader import Reader
from .values import Instance, Known, Module, argument_type, as_integer, as_symbol, items_of, type_of

_QUOTES_ITSELF: Final = re.compile(r"""-?(?:0[xob]\w+|[\d_.]*\d[\d_.]*(?:[ef][-+]?\d+)?)|"[^"$]*"|'[^']+'""")


def _interpolated(reader: Reader, node: Syntax) -> Known:
    value = reader.spliced(node)
    if reader.is_evaluating and isinstance(value, Instance) and value.code:
        return reader.value(value.code)
    return reader.named(name) if reader.is_evaluating and (name := as_symbol(value)) else value


def _field(reader: Reader, node: Syntax) -> Known:
    owner, name = reader.value(node.parts[0]), reader.spelling(node.parts[1])
    if not isinstance(owner, Module) or name is None:
        raise Unknowable("the value of a field is not known")
    return reader.named(name) if (owner.path, name) == (("Base",), "VERSION") else reader.names.member(owner, name)


def _pair(reader: Reader, node: Syntax) -> Known:
    items = reader.listed(node.parts)
    return Instance(reader.literals.applied("Pair", *map(type_of, items)), items=items)


def _parenthesised(reader: Reader, node: Syntax) -> Known:
    if len(node.parts) > 1 and node.parts[1].kind == "for_clause":
        raise Unknowable("the type of a generator is not known; write it in square brackets")
    return [reader.value(part) for part in node.parts][-1]


def _tuple(reader: Reader, node: Syntax) -> Known:
    if not any(part.kind == "named_field" for part in node.parts) and not node.text[1:].lstrip().startswith(";"):
        return reader.literals.tuple_(reader.listed(node.parts))
    fields = [(part.parts if part.kind == "named_field" else [part]) for part in node.parts]
    return reader.literals.tuple_([reader.value(field[-1]) for field in fields], [field[0].text for field in fields])


def _generated(reader: Reader, body: Syntax, clauses: list[Syntax]) -> list[Known]:
    if not clauses:
        return [reader.value(body)]
    if clauses[0].kind == "if_clause":
        return _generated(reader, body, clauses[1:]) if reader.truth(clauses[0].parts[0]) else []
    if len(clauses[0].parts) > 1:
        raise Unknowable("a comprehension of several dimensions is not read")
    return [item for _ in iterations(reader, clauses[0].parts) for item in _generated(reader, body, clauses[1:])]


def _array(reader: Reader, node: Syntax, element: Term | None = None) -> Known:
    rank = 1
    if node.kind == "comprehension_expression":
        items = _generated(reader, node.parts[0], node.parts[1:])
        if not (items or element):
            raise Unknowable("the type of an empty comprehension is not known")
        element = element or reader.literals.widened(list(map(type_of, items)))
    elif rows := rows_of(node):
        items = reader.listed([cell for row in rows for cell in row])
        arrays = reader.names.builtin("AbstractArray")
        if (
            ";;" in node.text
            or (len(rows[0]) > 1 and node.has(b"..."))
            or any(reader.holds(type_of(item), arrays) for item in items)
        ):
            raise Unknowable("the type of arrays joined together is not known")
        rank += any(len(row) > 1 for row in rows)
    else:
        items = reader.listed(node.parts)
    element = element or reader.literals.promoted(items)
    # Elements are converted as they are stored, unless the element type already holds them.
    is_kept = rank == 1 and all(reader.holds(type_of(item), element) for item in items)
    converted: list[Known] | None = [Instance(element)] * len(items) if rank == 1 and element.flags & CONCRETE else None
    reader.arrays.append(reader.literals.array(element, rank, items if is_kept else converted))
    return reader.arrays[-1]


def _indexed(reader: Reader, node: Syntax) -> Known:
    target = reader.value(node.parts[0])
    if isinstance(target, Term):
        return _array(reader, node.parts[1], target)
    items, indices = items_of(target), reader.listed(node.parts[1].parts)
    if len(indices) != 1 or not 0 < as_integer(indices[0]) <= len(items):
        raise Unknowable("this element is not known")
    return items[as_integer(indices[0]) - 1]


def _range(reader: Reader, node: Syntax) -> Known:
    first, last = node.parts
    return reader.literals.range_(reader.listed([*(first.parts if first.kind == node.kind else [first]), last]))


def _string(reader: Reader, node: Syntax) -> Known:
    pieces = [_piece(reader, part) for part in node.parts]
    is_known = None not in pieces and not node.text.startswith('"""')
    return reader.literals.string("".join(map(str, pieces)) if is_known else None)


def _piece(reader: Reader, node: Syntax) -> str | None:
    if node.kind != "string_interpolation":
        return unescaped(f'"{node.text}"')
    try:
        value = reader.value(node.parts[0])
    except ParseError:
        return None
    reader.report(node, value)
    return calls.printed(value)


def _prefixed(reader: Reader, node: Syntax) -> Known:
    prefix, content = node.parts[0].text, node.text.partition('"')[2].rpartition('"')[0]
    return reader.named(content) if prefix == "var" else reader.literals.prefixed(prefix, content)


def _quoted(reader: Reader, node: Syntax) -> Known:
    inner = node
    while len(inner.parts) == 1 and (inner is node or inner.kind == "parenthesized_expression"):
        inner = inner.parts[0]
    if inner.kind == "quote_expression" and inner is not node:
        return Instance(reader.names.builtin("QuoteNode"), code=inner)
    if inner.text in ("true", "false"):
        return reader.literals.of(inner.text == "true")
    if inner.kind == "interpolation_expression":
        return reader.value(inner.parts[0])
    if _QUOTES_ITSELF.fullmatch(inner.text):
        return reader.value(inner)
    name = reader.spelling(node) if len(node.parts) < 2 else None
    return Instance(reader.names.builtin("Expr"), code=node.parts[0]) if name is None else reader.literals.of(name)


def _generator(reader: Reader, node: Syntax) -> Known:
    return Instance(reader.names.builtin("Generator"), items=_generated(reader, node.parts[0], node.parts[1:]))


def _asserted(reader: Reader, node: Syntax) -> Known:
    """`x::T` gives `x`, or throws."""
    value, declared = reader.value(node.parts[0]), reader.type_(node.parts[1])
    if not reader.holds(argument_type(value), declared):
        raise InvalidType(f"this asserts {declared}, and the value is a {type_of(value)}")
    return value


# For each kind of node.
RULES: Final[dict[str, Callable[[Reader, Syntax], Known]]] = {
    "identifier": lambda reader, node: reader.named(node.text),
    "operator": lambda reader, node: reader.named(node.text),
    "field_expression": _field,
    "parametrized_type_expression": lowering.type_,
    "where": lowering.type_,
    "comparison": calls.comparison,
    "&&": calls.connective,
    "||": calls.connective,
    "=>": _pair,
    "call_expression": calls.call,
    "unary_expression": lambda reader, node: calls.operation(reader, node.parts[0], node.parts[1:]),
    "binary_expression": lambda reader, node: calls.operation(reader, node.parts[1], node.parts[::2]),
    "juxtaposition_expression": lambda reader, node: reader.literals.arithmetic("*", reader.listed(node.parts)),
    "ternary_expression": lambda reader, node: reader.value(node.parts[1 if reader.truth(node.parts[0]) else 2]),
    "typed_expression": _asserted,
    "interpolation_expression": _interpolated,
    "parenthesized_expression": _parenthesised,
    "tuple_expression": _tuple,
    "open_tuple": _tuple,
    "vector_expression": _array,
    "matrix_expression": _array,
    "comprehension_expression": _array,
    "generator": _generator,
    "index_expression": _indexed,
    "range_expression": _range,
    "integer_literal": lambda reader, node: reader.literals.number(node.text),
    "float_literal": lambda reader, node: reader.literals.number(node.text),
    "boolean_literal": lambda reader, node: reader.literals.of(node.text == "true"),
    "character_literal": lambda reader, node: reader.literals.character(node.text),
    "string_literal": _string,
    "prefixed_string_literal": _prefixed,
    "quote_expression": _quoted,
    "arrow_function_expression": define_closure,
    "function_definition": define_closure,
}
