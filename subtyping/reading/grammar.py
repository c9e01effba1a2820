"""Julia's syntax, from tree-sitter, with `where` and comparisons grouped as Julia groups them."""

from __future__ import annotations

import itertools
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Final

import tree_sitter
import tree_sitter_julia

from ..syntax.lexer import SIGNS_IN_NAMES
from ..terms.values import normal_name

_LANGUAGE: Final = tree_sitter.Language(tree_sitter_julia.language())
COMPARISONS: Final = frozenset("<: >: == != ≠ === !== ≡ ≢ isa < > <= >= ≤ ≥ in".split())  # noqa: SIM905
_LOOSEST_FIRST: Final = ("=>", "||", "&&")
_REGROUPED: Final = COMPARISONS.union(_LOOSEST_FIRST)
BLOCKS: Final = ("module_definition", "compound_statement", "let_statement", "for_statement", "if_statement")
_SPACED: Final = (*BLOCKS, "elseif_clause", "macro_argument_list")
_DOCUMENTING: Final = ("source_file", "module_definition", "compound_statement")
_SIGNATURES: Final = ("call_expression", "where", "identifier", "field_expression", "parametrized_type_expression")
# What Julia takes and the grammar does not: signs in a name, `public` as a name, and `global` beside `const`.
_UNKNOWN_TO_THE_GRAMMAR: Final = re.compile(
    rf"[{SIGNS_IN_NAMES}]|public(?=[(!\w])|(?<=[@.:])public|(?<=const )global\b|global(?= const\b)"
)
_LETTERS: Final = {2: "é", 3: "ḁ", 4: "𐐨"}  # by their length in UTF-8
_COMMENTS: Final = ("line_comment", "block_comment")
_CHAINS: Final = ("where_expression", "binary_expression")
_NEW_CELL: Final = re.compile(rb"[ \t]+(?=[-+:~&$][^\s=])")
# Sound source takes a tenth of this time. It is handed over in chunks of so many bytes, unless it is short.
_SECONDS_PER_BYTE, _CHUNK, _SURELY_QUICK = 5e-6, 2_048, 4_096
# By the grammar's number for each. To ask a node for its type makes a new string every time.
_KINDS: Final = defaultdict(
    lambda: "ERROR", {n: sys.intern(_LANGUAGE.node_kind_for_id(n) or "") for n in range(_LANGUAGE.node_kind_count)}
)


def whole_words(*words: str) -> str:
    """A pattern for any of them. A search is much quicker if a letter comes first, and not `\\b`."""
    return "|".join(rf"{word}\b(?<!\w{word})" for word in words)


def within_the_grammar(source: bytes) -> bytes:
    """With a stand-in for each piece that it would stumble on. Every byte keeps its place."""

    def stand_in(found: re.Match[str]) -> str:
        return {"public": "PUBLIC", "global": "      "}.get(found[0]) or _LETTERS[len(found[0].encode())]

    text = source.decode("utf-8", "surrogateescape")
    return _UNKNOWN_TO_THE_GRAMMAR.sub(stand_in, text).encode("utf-8", "surrogateescape")


def parse(source: bytes) -> tree_sitter.Node:
    return tree_sitter.Parser(_LANGUAGE).parse(source + b"\n").root_node


def parse_unless_bogged_down(source: bytes) -> tree_sitter.Node | None:
    """Nothing for source with so many faults that the grammar's recovery, which is quadratic in them, takes over.

    tree-sitter counts no steps that would tell, so this goes by the processor time that it has used.
    """
    if len(source) <= _SURELY_QUICK:
        return parse(source)
    source, started, has_given_up = source + b"\n", time.thread_time(), False

    def next_chunk(offset: int, _: object) -> bytes:
        nonlocal has_given_up
        has_given_up |= time.thread_time() - started > _SECONDS_PER_BYTE * (_SURELY_QUICK + offset)
        return b"" if has_given_up else source[offset : offset + _CHUNK]

    root = tree_sitter.Parser(_LANGUAGE).parse(next_chunk).root_node
    return None if has_given_up else root


class Syntax:
    """A node. Its kind is the grammar's, or one of `comparison`, `where`, `=>`, `||` and `&&`. Places count bytes."""

    __slots__ = ("_node", "_parts", "kind", "source", "start", "stop")

    def __init__(self, kind: str, source: bytes, span: tuple[int, int], node: tree_sitter.Node | None) -> None:
        self.kind, self.source, self._node = kind, source, node
        self.start, self.stop = span
        self._parts: list[Syntax] | None = None

    @property
    def text(self) -> str:
        text = self.source[self.start : self.stop].decode("utf-8", "replace")
        return normal_name(text) if self.kind in ("identifier", "operator") else text

    @property
    def parts(self) -> list[Syntax]:
        """Made on first use, so that a body costs nothing."""
        if self._parts is None:
            assert self._node is not None
            parts, source = [], self.source
            for child in self._node.named_children:
                if (kind := _KINDS[child.kind_id]) in _CHAINS:
                    parts.append(syntax(child, source))
                elif kind not in _COMMENTS:
                    parts.append(Syntax(kind, source, child.byte_range, child))
            parts = _rejoined(parts) if self.kind in _SPACED else parts
            self._parts = _without_documented(parts) if self.kind in _DOCUMENTING else parts
        return self._parts

    def forget_parts(self) -> None:
        if self._node is not None:
            self._parts = None

    def has(self, text: bytes) -> bool:
        return self.source.find(text, self.start, self.stop) >= 0

    def around(self, separator: str) -> tuple[list[Syntax], list[Syntax]]:
        """The parts before a piece of punctuation, and those after it."""
        if not self.has(separator.encode()):
            return self.parts, []
        marks = [child.start_byte for child in self._node.children if child.type == separator] if self._node else []
        before = [part for part in self.parts if not marks or part.start < marks[0]]
        return before, self.parts[len(before) :]

    def walk(self, skipping: tuple[str, ...] = ()) -> Iterator[Syntax]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += () if node.kind in skipping else reversed(node.parts)


def _rejoined(parts: list[Syntax]) -> list[Syntax]:
    """The grammar takes `if A <: B` for the condition `A` and the statement `<: B`."""
    found: list[Syntax] = []
    for part in parts:
        source = part.source
        if found and source.startswith((b"<: ", b">: "), part.start) and source[found[-1].stop : part.start] == b" ":
            part = _read_again(source, found.pop().start, part.stop)
        found.append(part)
    return found


def _without_documented(parts: list[Syntax]) -> list[Syntax]:
    """Right under a docstring, `f(::Int8)` only names what is documented."""

    def is_documented(before: Syntax, part: Syntax) -> bool:
        is_text = before.kind == "string_literal" or (before.text.startswith("@doc") and before.text.endswith('"'))
        return (
            is_text
            and part.source.count(b"\n", before.stop, part.start) < 2
            and b";" not in part.source[before.stop : part.start]
        )

    pairs = itertools.pairwise(parts)
    return parts[:1] + [
        part for before, part in pairs if not (part.kind in _SIGNATURES and is_documented(before, part))
    ]


def _read_again(source: bytes, start: int, stop: int) -> Syntax:
    span = tree_sitter.Range((0, start), (0, stop), start, stop)
    return syntax(
        tree_sitter.Parser(_LANGUAGE, included_ranges=[span]).parse(source).root_node.named_children[0], source
    )


def joined(kind: str, parts: list[Syntax]) -> Syntax:
    whole = Syntax(kind, parts[0].source, (parts[0].start, parts[-1].stop), None)
    whole._parts = parts
    return whole


def syntax(node: tree_sitter.Node, source: bytes) -> Syntax:
    if len(row := _flattened(node, source)) > 1:
        return _grouped(row[::-1])
    return row[0]


def _flattened(node: tree_sitter.Node, source: bytes) -> list[Syntax]:
    """Operands and operators in turn, for the operators that bind more loosely than `where` does in Julia."""
    row, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if (kind := _KINDS[node.kind_id]) in _CHAINS:
            left, sign, right = [child for child in node.children if _KINDS[child.kind_id] not in _COMMENTS]
            if sign.type == "where" or source[sign.start_byte : sign.end_byte].decode() in _REGROUPED:
                waiting += right, sign, left
                continue
        row.append(Syntax(kind, source, node.byte_range, node))
    return row


def _grouped(row: list[Syntax], level: int = 0) -> Syntax:
    """Takes one expression off the end of `row`."""
    if level < len(_LOOSEST_FIRST):
        left = _grouped(row, level + 1)
        if row and row[-1].text == _LOOSEST_FIRST[level]:
            return joined(row.pop().text, [left, _grouped(row, level)])
        return left
    chain = [_with_where(row)]
    while row and row[-1].text in COMPARISONS:
        chain += row.pop(), _with_where(row)
    return joined("comparison", chain) if len(chain) > 1 else chain[0]


def _with_where(row: list[Syntax]) -> Syntax:
    body = row.pop()
    if body.kind == "unary_expression" and body.parts[0].text in ("<:", ">:") and row and row[-1].kind == "where":
        return joined(body.kind, [body.parts[0], _with_where_after(body.parts[1], row)])
    return _with_where_after(body, row)


def _with_where_after(body: Syntax, row: list[Syntax]) -> Syntax:
    while row and row[-1].kind == "where":
        row.pop()
        binder = [row.pop()]
        while row and row[-1].text in ("<:", ">:") and binder[0].kind != "curly_expression":
            binder += row.pop(), row.pop()
        body = joined("where", [body, joined("comparison", binder) if len(binder) > 1 else binder[0]])
    return body


def rows_of(array: Syntax) -> list[list[Syntax]]:
    """The cells of `[a b; c d]`, row by row. Nothing for a list with commas, or of one element."""
    if array.kind == "matrix_expression":
        return [[cell for part in row.parts for cell in _cells(part)] for row in array.parts]
    cells = _cells(array.parts[0]) if len(array.parts) == 1 else []
    return [cells] if len(cells) > 1 else []


def _cells(node: Syntax) -> list[Syntax]:
    """The grammar overlooks the space that makes two cells of `1 -1` and of `1 x`."""
    source, starts, waiting = node.source, [], [node]
    while waiting:
        part = waiting.pop()
        if part.kind in ("binary_expression", "juxtaposition_expression", "range_expression", "unary_expression"):
            waiting += part.parts
            first, second = part.parts[0], part.parts[1]
            gap = _NEW_CELL.match(source, first.stop) if part.kind != "unary_expression" else None
            is_spaced = part.kind == "juxtaposition_expression" and first.stop < second.start
            starts += [second.start] if is_spaced else [gap.end()] if gap else []
    edges = [node.start, *sorted(starts), node.stop]
    return [_read_again(source, *span) for span in itertools.pairwise(edges)] if starts else [node]
