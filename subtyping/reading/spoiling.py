"""Works out which names a statement that was not run may have changed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final, NamedTuple

from ..errors import InvalidType
from ..terms.nodes import Term
from . import macros, recovery
from .definitions import TYPE_DEFINITIONS, callee_of, header_of, name_of_type
from .effects import words_of
from .grammar import Syntax, whole_words
from .values import Instance, Spoiled

if TYPE_CHECKING:
    from .program import Program

_MAY_CHANGE: Final = re.compile(rb"@|=(?<![=!<>]=)(?![=>])|function\b|struct\b|type\b")
_GLOBAL: Final = re.compile(rf"(?:{whole_words('global', 'struct', 'type')})[^=\n]*")
_RUNS_TEXT: Final = re.compile(rf"(?:{whole_words('include', 'include_string', 'eval', 'delete_method')})\(")
_NOT_RUN: Final = "was assigned by code that could not be run"
_ASSIGNED: Final = re.compile(r"(?:\b(?:struct|type) +|(?=[\w, ]+(?:\{.*\})? *=(?!=)))([^\W\d]\w*)")
_DEFINED: Final = re.compile(r"^(?:@\S+ +)*(?:function +|(?=.*\).*= ))([^\s(]+)\(", re.MULTILINE)


class Changes(NamedTuple):
    text: str
    assigned: set[str]
    extended: set[str]  # the text of each callee that gets a method
    given: set[str]  # the names that a macro gets as such, and so may assign or extend


def _changes(node: Syntax, text: str) -> Changes:
    found = Changes(text, set(), set(), set())
    if recovery.is_fault(node):
        return Changes(text, set(_ASSIGNED.findall(text)), set(_DEFINED.findall(text)), set())
    waiting = [node]
    while waiting:
        part = waiting.pop()
        if not _MAY_CHANGE.search(part.source, part.start, part.stop):
            continue
        if part.kind == "macrocall_expression":
            found.given.update(_given_by_name(part))
        if part.kind in TYPE_DEFINITIONS:
            found.assigned.add(name_of_type(part).text)
        elif header := header_of(part):
            found.extended.add(callee_of(header).text)
        elif part.kind != "macro_definition":
            is_assignment = part.kind in ("assignment", "compound_assignment_expression")
            found.assigned.update(_targets(part.parts[0]) if is_assignment else ())
            waiting += part.parts
    return found


def _given_by_name(call: Syntax) -> list[str]:
    name, given = macros.name_and_arguments(call)
    if name == "deprecate":
        return [callee_of(part).text for part in given[:1]]
    return [] if name in macros.KNOWN else [word for part in given for word in _targets(part)]


def _targets(node: Syntax) -> list[str]:
    if node.kind in ("typed_expression", "parametrized_type_expression", "splat_expression"):
        return _targets(node.parts[0])
    if node.kind in ("open_tuple", "tuple_expression", "parenthesized_expression"):
        return [name for part in node.parts for name in _targets(part)]
    return [node.text] if node.kind == "identifier" else []


def spoil(program: Program, node: Syntax) -> None:
    if node not in program.changes:
        program.changes[node] = _changes(node, program.text_of(node))
    (text, assigned, extended, given), names = program.changes[node], program.names
    reason = f"may have a method at line {program.line_of(node)}, which could not be read"
    program.expressions.forget_elements()
    if not header_of(node):
        after_running(program, node, text)
        if _RUNS_TEXT.search(text):
            program.functions.incomplete[None] = reason
            names.spoil_variables(None if "include" in text else words_of(text), _NOT_RUN)
    is_local = node.kind in ("let_statement", "macrocall_expression") and text.startswith(("let", "@testset"))
    declared = words_of(" ".join(_GLOBAL.findall(text)))
    names.spoil_variables(given | declared, _NOT_RUN)
    for name in assigned:
        is_global = name in declared
        if is_global or not is_local or names.local(name) is not None:
            names.assign(name, Spoiled(_NOT_RUN), is_global)
    for name in extended | given:
        _mark_incomplete(program, name, reason)


def after_running(program: Program, node: Syntax, text: str) -> None:
    """Forgets whatever the bodies that this code reaches may have changed."""
    for effect in program.bodies.effects_of(text):
        reason = f"may have a method from the code that line {program.line_of(node)} runs"
        given = words_of(text if effect.changes_its_arguments else "")
        program.names.spoil_variables(effect.assigned | given, _NOT_RUN)
        for name in effect.declared:
            program.names.assign(name, Spoiled(_NOT_RUN), is_global=True)
        for name in effect.extended | given:
            _mark_incomplete(program, name, reason)
        if effect.changes_any_method:
            program.functions.incomplete[None] = reason


def _mark_incomplete(program: Program, callee: str, reason: str) -> None:
    """`callee` is text, which may be a name, a type with parameters, an object in parentheses or a `$` splice."""
    if "$" in callee:
        program.functions.incomplete[None] = reason
    name = callee.rpartition("::")[2].partition("{")[0].rpartition(".")[2].strip("(:)")
    try:
        known = program.names.find(name)
    except InvalidType:
        return
    if known is None:
        program.names.assign(name, Spoiled(reason), is_constant=True)
    if head := known.head if isinstance(known, Term) else known.type.head if isinstance(known, Instance) else None:
        program.functions.incomplete[head] = reason
