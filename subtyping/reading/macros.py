"""The macros whose meaning we know. Any other is taken to leave a definition as it is, and is refused elsewhere."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final

from ..syntax.evaluator import inherit
from ..terms.intern import ANY
from .definitions import TYPE_DEFINITIONS, header_of
from .grammar import BLOCKS, Syntax
from .values import Instance, Known, Unknowable

if TYPE_CHECKING:
    from .program import Program

# These only show, time or check their last argument.
_SHOWING: Final = ("time", "timev", "elapsed", "allocated", "btime", "benchmark", "show", "inferred", "code_warntype")
_MEASURES: Final = {"elapsed": "Float64", "allocated": "Int64", "benchmark": "Any"}
_TESTING: Final = ("test", "test_broken", "test_skip", "assert")
_TRANSPARENT: Final = ("static", "inbounds", "doc", "inline", "noinline", "everywhere")
_SILENT: Final = ("info", "debug", "warn", "error", "nospecialize", "specialize")
KNOWN: Final = frozenset([*_SHOWING, *_TESTING, *_TRANSPARENT, *_SILENT, "which", "test_throws", "isdefined"])


def name_and_arguments(call: Syntax) -> tuple[str, list[Syntax]]:
    position = next(n for n, part in enumerate(call.parts) if part.kind == "macro_identifier")
    name = call.parts[position].text.rpartition(".")[2].lstrip("@")
    return name, [argument for part in call.parts[position + 1 :] for argument in part.parts]


def expand(program: Program, node: Syntax, is_statement: bool) -> Known:
    name, given = name_and_arguments(node)
    nothing, reader = program.expressions.literals.of(None), program.expressions
    if name == "NamedTuple":
        return reader.named_tuple(given[0].parts if given and given[0].kind == "compound_statement" else given)
    if name in _SILENT:
        return nothing
    if not given:
        raise Unknowable(f"what the macro @{name} does is not known")
    last = given[-1]
    if name == "enum":
        _enum(program, node, given[0])
    elif name == "which" or (name == "test_throws" and given[0].text == "MethodError"):
        program.dispatch(last)
    elif name in _TESTING:
        program.report(given[0], reader.value(given[0]))
    elif name == "testset" and last.kind in BLOCKS:
        with program.names.local_scope():
            program.execute(last)
    elif name == "eval" and len(given) == 1 and is_statement:
        outer = program.spliceable, program.is_evaluating
        program.spliceable, program.is_evaluating = program.names.locals, True
        try:
            with program.names.outer_scope(all_the_way=True):
                program.execute(last)
        finally:
            program.spliceable, program.is_evaluating = outer
    elif name in _SHOWING or name in _TRANSPARENT:
        if not is_statement and name not in _MEASURES:
            value = reader.value(last)
            program.report(last, value if name in _SHOWING else nothing)
            return Instance(ANY) if name in ("code_warntype", "doc", "everywhere") else value
        for argument in given if name == "show" else given[:1] if name in ("btime", "benchmark") else [last]:
            program.execute(argument)
        if not is_statement:
            return Instance(program.names.builtin(_MEASURES[name]))
    elif name not in ("test_throws", "deprecate") and is_statement and _is_definition(last):
        program.execute(last, name)
        if name in program.bodies.macros and header_of(last):
            raise Unknowable(f"what the macro @{name} makes of this definition is not known")
    else:
        raise Unknowable(f"what the macro @{name} does is not known")
    return Instance(ANY)


def _enum(program: Program, node: Syntax, heading: Syntax) -> None:
    is_typed = heading.kind == "typed_expression"
    base = program.expressions.type_(heading.parts[1]) if is_typed else program.names.builtin("Int32")
    name = (heading.parts[0] if is_typed else heading).text
    earlier, head = program.definitions.earlier(name), program.definitions.new_head(name)
    inherit(head, program.expressions.literals.applied("Enum", base))
    head = program.definitions.kept(name, earlier, head, ["enum"])
    program.functions.incomplete[head] = "has the constructors of an enum"
    # The grammar reads `a=1 b` as a product, so the members are taken from the text.
    listing = re.sub(r'#.*|"[^"]*"|=\s*(?:\([^)]*\)|[^\s;]+)', " ", node.source[heading.stop : node.stop].decode())
    for member in set(re.findall(r"[^\W\d][\w!]*", listing)) - {"begin", "end"}:
        program.names.assign(member, Instance(head.wrapper), is_global=True, is_constant=True)


def _is_definition(node: Syntax) -> bool:
    while node.kind == "macrocall_expression" and node.parts[-1].parts:
        node = node.parts[-1].parts[-1]
    return node.kind in (*TYPE_DEFINITIONS, "const_statement", "macro_definition") or header_of(node) is not None
