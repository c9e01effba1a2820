"""Writes a template as Julia code that builds it for the `n` in scope."""

import re
from collections.abc import Mapping
from typing import Final

from .editing import binder_name
from .templates import (
    ABOVE,
    AFTER,
    ANY,
    BEFORE,
    BELOW,
    BINDER,
    BOTTOM,
    EACH,
    HOLE,
    NEST,
    REPEATS,
    WHERE,
    Node,
    at_size,
    linear,
    node,
    walk,
)

_RANGES: Final = {EACH: "i in 1:n", BEFORE: "k in 1:i-1", AFTER: "k in i+1:n"}
_OWN_NAMES: Final = re.compile(r"\b(?:[ikn]|inner|foldr|TypeVar|Symbol)\b")
# For the stem of each row of variables in scope: its vector, and the place in it of the variable with index 0.
_Rows = Mapping[str, tuple[str, int]]


class _Unspellable(Exception):
    pass


def julia_code(tree: Node, n: int, declarations: str) -> str:
    """An expression in `n`. A template that has none is written out at this size."""
    try:
        return _code(tree, {}, False) if not _OWN_NAMES.search(declarations) else str(at_size(tree, n))
    except _Unspellable:
        return str(at_size(tree, n))


def _index(use: str, shift: int) -> str:
    factor, index, constant = linear(use)
    constant += shift - factor * (index == "j")
    return f"{factor if factor != 1 else ''}{index.replace('j', 'i')}{f'{constant:+}' if constant else ''}"


def _atom(name: str, rows: _Rows) -> str:
    if name.startswith("$"):
        return _index(name, 0)
    match = re.fullmatch(r"(\w+?)(\$\w|\$\([^()]*\)|[1-9]\d*)", name)
    if match and match[1] in rows:
        vector, zero = rows[match[1]]
        return f"{vector}[{int(match[2]) + zero if match[2].isdecimal() else _index(match[2], zero)}]"
    if "$" in name:
        raise _Unspellable
    return name


def _code(tree: Node, rows: _Rows, indexed: bool, enclosed: bool = False) -> str:
    head, parts = tree.head, tree.parts
    if tree.children is None:
        return "inner" if tree == HOLE else _atom(head, rows)
    if head == WHERE:
        text = _where(parts[0], parts[1:], rows, indexed)
        return f"({text})" if enclosed else text
    if head == NEST:
        step, base = _code(parts[0], rows, True), _code(parts[1], rows, indexed)
        return f"let inner = {base}; for i in 1:n; inner = {step}; end; inner end"
    if head in REPEATS:
        if parts[0].head in (*REPEATS, BELOW, ABOVE) or not (indexed or head == EACH):
            raise _Unspellable
        return f"[{_code(parts[0], rows, True, True)} for {_RANGES[head]}]..."
    if head == "Tuple" and str(tree).startswith("NTuple{$n"):
        return f"NTuple{{n, {_code(parts[0].parts[0], rows, indexed)}}}"
    enclosed = head in (BINDER, BELOW, ABOVE)
    # The parts pass as atoms, so that the template's own printer gives the syntax around them.
    return str(Node(head, tuple([p if p in (ANY, BOTTOM) else Node(_code(p, rows, indexed, enclosed)) for p in parts])))


def _where(body: Node, binders: tuple[Node, ...], rows: _Rows, indexed: bool) -> str:
    plain = next((position for position, binder in enumerate(binders) if binder.head == EACH), len(binders))
    if plain == len(binders):
        text = _code(body, rows, indexed, bool(binders))
    else:
        stem, _, index = binder_name(binders[plain]).partition("$")
        if index != "i":
            raise _Unspellable
        rest = node(WHERE, body, *binders[plain:])
        has_zero = any(part.head == f"{stem}$j" for part in walk(rest))
        vector = f"{stem}s"
        inside = {**rows, stem: (vector, int(has_zero))}
        lower, _, upper = binders[plain].parts[0].parts
        bounds = [lower, upper] if lower != BOTTOM else [upper] if upper != ANY else []
        variable = f"TypeVar({', '.join([f'Symbol(:{stem}, i)', *[_code(bound, inside, True) for bound in bounds]])})"
        made = (
            f"[{stem}0]; for i in 1:n; push!({vector}, {variable}); end" if has_zero else f"[{variable} for i in 1:n]"
        )
        inner = _where(body, binders[plain + 1 :], inside, indexed)
        text = f"let {vector} = {made}; foldr(UnionAll, {vector}{'[2:end]' * has_zero}; init = {inner}) end"
        text = f"({text})" if plain else text
    return (
        f"{text} where {{{', '.join(_code(binder, rows, indexed) for binder in binders[:plain])}}}" if plain else text
    )
