"""Runs the macros whose meaning we know. Any other is taken to keep a definition, and is refused elsewhere."""

from __future__ import annotations

import re

from ..errors import Unknowable
from ..syntax.evaluator import inherit
from ..terms.intern import ANY
from . import calls, definitions, lowering
from .grammar import BLOCKS, Syntax
from .headers import TYPE_DEFINITIONS, callee_of, header_of
from .invalidation import may_have_more_methods
from .known_macros import KEEPING, MEASURES, SHOWING, SILENT, TESTING, TRANSPARENT, name_and_arguments
from .reader import Reader
from .values import Instance, Known


def expand(reader: Reader, node: Syntax, is_statement: bool) -> Known:
    name, given = name_and_arguments(node)
    nothing = reader.literals.of(None)
    if name in ("NamedTuple", "Kwargs"):
        return lowering.with_fields(
            reader, node, name, given[0].parts if given and given[0].kind == "compound_statement" else given
        )
    if name in SILENT:
        return nothing
    if not given:
        raise Unknowable(f"what the macro @{name} does is not known")
    last = given[-1]
    if name == "enum":
        _enum(reader, node, given[0])
    elif name == "deprecate" and is_statement and len(given) > 1 and given[0].kind in ("call_expression", "where"):
        definitions.define_method(reader, node, given[0])
    elif name == "which" or (name == "test_throws" and given[0].text == "MethodError"):
        calls.dispatch(reader, last)
    elif name in TESTING:
        reader.report(given[0], reader.value(given[0]))
    elif name == "testset" and last.kind in BLOCKS:
        with reader.names.local_scope():
            reader.execute(last)
    elif name == "eval" and len(given) == 1 and is_statement:
        outer = reader.spliceable, reader.is_evaluating
        reader.spliceable, reader.is_evaluating = reader.names.locals, True
        try:
            with reader.names.outer_scope(all_the_way=True):
                reader.execute(last)
        finally:
            reader.spliceable, reader.is_evaluating = outer
    elif name in SHOWING or name in TRANSPARENT:
        if not is_statement and name not in MEASURES:
            value = reader.value(last)
            reader.report(last, value if name in SHOWING else nothing)
            return Instance(ANY) if name in ("code_warntype", "doc", "everywhere") else value
        for argument in given if name == "show" else given[:1] if name in ("btime", "benchmark") else [last]:
            reader.execute(argument)
        if not is_statement:
            return Instance(reader.names.builtin(MEASURES[name]))
    elif name not in ("test_throws", "deprecate") and is_statement and _is_definition(last):
        reader.execute(last, name)
        if name in reader.bodies.macros and header_of(last):
            raise Unknowable(f"what the macro @{name} makes of this definition is not known")
        if name not in KEEPING and (header := header_of(_innermost(last))):
            may_have_more_methods(reader, callee_of(header).text, f"is defined under @{name}, which may add methods")
    else:
        raise Unknowable(f"what the macro @{name} does is not known")
    return Instance(ANY)


def _enum(reader: Reader, node: Syntax, heading: Syntax) -> None:
    is_typed = heading.kind == "typed_expression"
    base = reader.type_(heading.parts[1]) if is_typed else reader.names.builtin("Int32")
    name = (heading.parts[0] if is_typed else heading).text
    earlier, head = definitions.earlier_meaning(reader, name), definitions.declared_head(reader, name)
    inherit(head, reader.literals.applied("Enum", base))
    head = definitions.kept(reader, name, earlier, head, ["enum"])
    reader.functions.incomplete[head] = "has the constructors of an enum"
    # The grammar reads `a=1 b` as a product, so the members are taken from the text.
    listing = re.sub(r'#.*|"[^"]*"|=\s*(?:\([^)]*\)|[^\s;]+)', " ", node.source[heading.stop : node.stop].decode())
    for member in set(re.findall(r"[^\W\d][\w!]*", listing)) - {"begin", "end"}:
        reader.names.assign(member, Instance(head.wrapper), is_global=True, is_constant=True)


def _innermost(node: Syntax) -> Syntax:
    while node.kind == "macrocall_expression" and node.parts[-1].parts:
        node = node.parts[-1].parts[-1]
    return node


def _is_definition(node: Syntax) -> bool:
    node = _innermost(node)
    return node.kind in (*TYPE_DEFINITIONS, "const_statement", "macro_definition") or header_of(node) is not None
