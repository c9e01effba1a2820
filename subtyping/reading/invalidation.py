"""Works out which names a statement that was not run may have changed."""

from __future__ import annotations

import contextlib
import re
from functools import lru_cache
from typing import Final, NamedTuple

from ..errors import InvalidType
from ..terms.nodes import Head, Term
from ..terms.values import normal_name
from . import known_macros, recovery
from .effects import words_of
from .grammar import Syntax, whole_words
from .headers import TYPE_DEFINITIONS, callee_of, header_of, name_of_type
from .reader import Reader
from .values import Instance, Spoiled

_MAY_CHANGE: Final = re.compile(rb"@|=(?<![=!<>]=)(?![=>])|function\b|struct\b|type\b")
_GLOBAL: Final = re.compile(rf"(?:{whole_words('global', 'struct', 'type')})[^=\n]*")
_EVAL_MACRO: Final = re.compile(r"@eval\b")
_SPLICED_STATEMENT: Final = re.compile(
    r"(?:^|@eval|begin|;)[ \t(]*\$(?:\w+|\([^=\n]*\))[ \t)]*(?:$|;|end\b)", re.MULTILINE
)
_NOT_RUN: Final = "was assigned by code that could not be run"
_ASSIGNED: Final = re.compile(r"(?:\b(?:struct|type) +|(?=[\w, ]+(?:\{.*\})? *=(?!=)))([^\W\d]\w*)")
_DEFINED: Final = re.compile(r"^(?:@\S+ +)*(?:function +|(?=.*\).*= ))([^\s(]+)\(", re.MULTILINE)


class Changes(NamedTuple):
    text: str
    assigned: set[str]
    extended: set[str]  # the text of each callee that gets a method
    given: set[str]  # the names that a macro gets as such, and so may assign or extend


@lru_cache(maxsize=256)  # a loop comes back to a statement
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
    name, given = known_macros.name_and_arguments(call)
    if name == "deprecate":
        return [callee_of(part).text for part in given[:1]]
    return [] if name in known_macros.KNOWN else [word for part in given for word in _targets(part)]


def _targets(node: Syntax) -> list[str]:
    if node.kind in ("typed_expression", "parametrized_type_expression", "splat_expression"):
        return _targets(node.parts[0])
    if node.kind in ("open_tuple", "tuple_expression", "parenthesized_expression"):
        return [name for part in node.parts for name in _targets(part)]
    return [node.text] if node.kind == "identifier" else []


def invalidate(reader: Reader, node: Syntax) -> None:
    """After a statement that was refused."""
    (text, assigned, extended, given), names = _changes(node, reader.source.text_of(node)), reader.names
    reason = f"may have a method at line {reader.line_of(node)}, which could not be read"
    reader.forget_elements()
    if not header_of(node):
        # What an `@eval` defines is in `extended` and `assigned`, unless whole statements are spliced in.
        after_running(reader, node, text if _SPLICED_STATEMENT.search(text) else _EVAL_MACRO.sub("", text))
    for callee in extended:
        reader.bodies.add(_name_in(callee), _EVAL_MACRO.sub("", text))
    is_local = node.kind in ("let_statement", "macrocall_expression") and text.startswith(("let", "@testset"))
    declared = words_of(" ".join(_GLOBAL.findall(text)))
    names.spoil_variables(given | declared, _NOT_RUN)
    for name in assigned:
        is_global = name in declared
        if is_global or not is_local or names.local(name) is not None:
            names.assign(name, Spoiled(_NOT_RUN), is_global)
    for name in extended | given:
        _mark_incomplete(reader, name, reason)


def after_running(reader: Reader, node: Syntax, code: str) -> None:
    """Forgets whatever this code, and the bodies that it reaches, may have changed."""
    for effect in reader.bodies.effects_of(code, is_statement=True):
        reason = f"may have a method from the code that line {reader.line_of(node)} runs"
        given = words_of(code if effect.changes_its_arguments else "")
        reader.names.spoil_variables(effect.assigned | given, _NOT_RUN)
        if effect.changes_any_variable:
            reader.names.spoil_variables(
                None, f"may have been assigned by the code that line {reader.line_of(node)} runs"
            )
        for name in effect.declared:
            reader.names.assign(name, Spoiled(_NOT_RUN), is_global=True)
        for name in effect.extended | given:
            _mark_incomplete(reader, name, reason)
        if effect.changes_any_method:
            reader.functions.incomplete[None] = reason


def may_have_more_methods(reader: Reader, callee: str, reason: str) -> None:
    """The methods that we know still take their calls, but a call that none takes may have one."""
    reader.functions.partly_known[_head_of(reader, callee)] = reason


def _mark_incomplete(reader: Reader, callee: str, reason: str) -> None:
    with contextlib.suppress(InvalidType):
        if "$" not in callee and reader.names.find(name := _name_in(callee)) is None:
            reader.names.assign(name, Spoiled(reason), is_constant=True)
    if (head := _head_of(reader, callee)) or "$" in callee:
        reader.functions.incomplete[head] = reason


def _name_in(callee: str) -> str:
    """`callee` is text, which may be a name, a type with parameters, or an object in parentheses."""
    return normal_name(callee.rpartition("::")[2].partition("{")[0].rpartition(".")[2].strip("(:)"))


def _head_of(reader: Reader, callee: str) -> Head | None:
    """None if it is not known, as for a `$` splice."""
    with contextlib.suppress(InvalidType):
        known = None if "$" in callee else reader.names.find(_name_in(callee))
        return known.head if isinstance(known, Term) else known.type.head if isinstance(known, Instance) else None
    return None
