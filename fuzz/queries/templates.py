"""Templates: Julia's type syntax with a size. docs/formats.md describes the notation.

The grammar admits nothing that Julia could run, so text that has been through a `Node` is safe to
write into Julia code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Final, NamedTuple

from subtyping.syntax.lexer import KEYWORDS

from ..errors import UsageError

WHERE: Final = "where"  # children: the body, then the binders
BINDER: Final = "<:<:"  # children: lower bound, name, upper bound
BELOW: Final = "<:"  # the shorthand in `Vector{<:Real}`
ABOVE: Final = ">:"
EACH: Final = "each"
BEFORE: Final = "before"
AFTER: Final = "after"
NEST: Final = "nest"  # children: the step, which has a hole, and the base
REPEATS: Final = (EACH, BEFORE, AFTER)

_INDEX: Final = r"\$(?:[ijkn]|\(\d*[ijkn](?:[-+]\d+)?\))"
_NAME: Final = rf"(?:[^\W\d](?:[\w!]|{_INDEX})*)"
_PATH: Final = rf"{_NAME}(?:\.{_NAME})*"
_OPERATOR: Final = r"[-+*/\\^%&|<>=!~]+"
_VALUE: Final = rf"0x[0-9a-f]+|-?\d+(?:\.\d+)?|:{_NAME}|'[\w ]'|{_INDEX}|true|false"
_FUNCTION: Final = rf"typeof\((?:{_PATH}(?:\.:\({_OPERATOR}\))?|{_OPERATOR})\)"
_VALUE_TUPLE: Final = rf"\((?:(?:{_VALUE}), ?)*(?:{_VALUE})?\)"
_ATOM: Final = rf"{_FUNCTION}|{_VALUE_TUPLE}|(?:{_VALUE})(?!\w)|{_PATH}"
_TOKEN: Final = re.compile(rf"\s*(<:|>:|(?:{_ATOM})|\S)")
_STATEMENTS: Final = KEYWORDS - {"true", "false"}
_INDEX_USE: Final = re.compile(_INDEX)
_LINEAR: Final = re.compile(r"(\d*)([ijkn])([-+]\d+)?")


class Node(NamedTuple):
    """A name with no children is an atom; `children == ()` is a name applied to nothing, as in `Tuple{}`."""

    head: str
    children: tuple[Node, ...] | None = None

    @property
    def parts(self) -> tuple[Node, ...]:
        return self.children or ()

    def __str__(self) -> str:
        return _text(self)


HOLE: Final = Node("_")
ANY: Final = Node("Any")
BOTTOM: Final = Node("Union", ())


def node(head: str, *children: Node) -> Node:
    return Node(head, children)


def binder(name: str, upper: Node = ANY, lower: Node = BOTTOM) -> Node:
    return node(BINDER, lower, Node(name), upper)


def walk(tree: Node) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        yield (found := waiting.pop())
        waiting += reversed(found.parts)


def depth(tree: Node) -> int:
    levels, level = 0, [tree]
    while level := [part for parent in level for part in parent.parts]:
        levels += 1
    return levels


def rewrite(tree: Node, rule: Callable[[Node], Node]) -> Node:
    """Applies `rule` to every node, children first."""
    return rule(Node(tree.head, tuple([rewrite(part, rule) for part in tree.parts])) if tree.children else tree)


def is_sized(tree: Node) -> bool:
    return any(part.head in (EACH, NEST) or "$n" in part.head for part in walk(tree))


def _text(tree: Node, enclosed: bool = False) -> str:
    head, parts = tree.head, tree.parts
    if tree.children is None:
        return head
    if head == WHERE:
        text = f"{_text(parts[0], True)} where {{{', '.join([_text(part) for part in parts[1:]])}}}"
        return f"({text})" if enclosed else text
    if head == BINDER:
        lower, name, upper = [_text(part, True) for part in parts]
        if parts[0] == BOTTOM:
            return name if parts[2] == ANY else f"{name}<:{upper}"
        return f"{name}>:{lower}" if parts[2] == ANY else f"{lower}<:{name}<:{upper}"
    if head in (BELOW, ABOVE):
        return head + _text(parts[0], True)
    if (
        head == "Tuple"
        and len(parts) == 1
        and parts[0].head == EACH
        and not re.search(r"\$\(?\d*[ij]", _text(parts[0]))
    ):
        return f"NTuple{{$n, {_text(parts[0].parts[0])}}}"
    inside = ", ".join([_text(part) for part in parts])
    return f"{head}({inside})" if head in (*REPEATS, NEST) else f"{head}{{{inside}}}"


def at_size(tree: Node, n: int) -> Node:
    """The plain type that a template gives at size `n`."""
    return _expanded(tree, {"n": n}, HOLE)[0]


def _expanded(tree: Node, indices: Mapping[str, int], hole: Node) -> list[Node]:
    head, n = tree.head, indices["n"]
    if tree.children is None:
        return [
            hole
            if tree == HOLE
            else Node(_INDEX_USE.sub(lambda use: _number(use[0], indices), head))
            if "$" in head
            else tree
        ]
    if head == EACH:
        return [
            item for i in range(1, n + 1) for item in _expanded(tree.parts[0], {**indices, "i": i, "j": i - 1}, hole)
        ]
    if head in (BEFORE, AFTER):
        span = range(1, indices.get("i", 1)) if head == BEFORE else range(indices.get("i", n) + 1, n + 1)
        return [item for k in span for item in _expanded(tree.parts[0], {**indices, "k": k}, hole)]
    if head == NEST:
        inner = _expanded(tree.parts[1], indices, hole)[0]
        for i in range(1, n + 1):
            inner = _expanded(tree.parts[0], {**indices, "i": i, "j": i - 1}, inner)[0]
        return [inner]
    parts = tuple([item for part in tree.parts for item in _expanded(part, indices, hole)])
    if head == "Tuple" and len(tree.parts) == 1 and tree.parts[0].head == EACH and all(p == parts[0] for p in parts):
        return [node("NTuple", Node(str(n)), parts[0])]
    return [Node(head, parts)]


def linear(use: str) -> tuple[int, str, int]:
    """The factor, the index and the constant of a use such as `$(2i-1)`."""
    match = _LINEAR.search(use)
    assert match is not None
    return int(match[1] or 1), match[2], int(match[3] or 0)


def _number(use: str, indices: Mapping[str, int]) -> str:
    factor, index, constant = linear(use)
    if index not in indices:
        raise UsageError(f"${index} has no value here: it must be inside `each`, `nest`, `before` or `after`")
    return str(factor * indices[index] + constant)


def is_atom(text: str) -> bool:
    """Whether the text is one name or value, with no index."""
    return "$" not in text and bool(re.fullmatch(_ATOM, text))


def parse(text: str) -> Node:
    reader = _Reader(text)
    tree = reader.expression()
    reader.expect("")
    return tree


def parse_heading(text: str) -> str:
    """The heading of a declaration, such as `Jar{T<:Real} <: Holder{T}`, checked and respelled."""
    reader = _Reader(text)
    name = reader.atom()
    heading = f"{name}{{{', '.join(map(str, reader.listed(reader.binder, '}')))}}}" if reader.accept("{") else str(name)
    if reader.accept("<:"):
        heading += f" <: {reader.expression()}"
    reader.expect("")
    return heading


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [(match[1], match.start(1)) for match in _TOKEN.finditer(text)] + [("", len(text))]
        self._position = 0

    def accept(self, token: str) -> bool:
        found = self._tokens[self._position][0] == token
        self._position += found and bool(token)
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self._error(f"`{token}`" if token else "the end")

    def _error(self, wanted: str) -> UsageError:
        at = self._tokens[self._position][1]
        return UsageError(f"expected {wanted} at column {at + 1}, near `{self._text[max(0, at - 20) : at + 20]}`")

    def listed(self, item: Callable[[], Node], closer: str) -> tuple[Node, ...]:
        items = []
        while not self.accept(closer):
            items.append(item())
            if not self.accept(","):
                self.expect(closer)
                break
        return tuple(items)

    def atom(self) -> Node:
        token = self._tokens[self._position][0]
        if not re.fullmatch(_ATOM, token) or token == WHERE or not _STATEMENTS.isdisjoint(token.split(".")):
            raise self._error("a name or a value")
        self._position += 1
        return Node(token)

    def expression(self) -> Node:
        for sign in BELOW, ABOVE:
            if self.accept(sign):
                return node(sign, self.expression())
        tree = self._application()
        binders: tuple[Node, ...] = ()
        while self.accept(WHERE):
            binders = (self.listed(self.binder, "}") if self.accept("{") else (self.binder(),)) + binders
        return node(WHERE, tree, *binders) if binders else tree

    def binder(self) -> Node:
        if self.accept(EACH):
            self.expect("(")
            return self._repeat(EACH, self.listed(self.binder, ")"))
        first = self._application()
        if self.accept(">:"):
            return node(BINDER, self._application(), first, ANY)
        second = self._application() if self.accept("<:") else ANY
        return (
            node(BINDER, first, second, self._application())
            if self.accept("<:")
            else node(BINDER, BOTTOM, first, second)
        )

    def _repeat(self, head: str, children: tuple[Node, ...]) -> Node:
        if len(children) != (2 if head == NEST else 1):
            raise self._error(f"{'a step and a base' if head == NEST else 'one item'} in `{head}`")
        return Node(head, children)

    def _application(self) -> Node:
        if self.accept("("):
            tree = self.expression()
            self.expect(")")
            return tree
        tree = self.atom()
        if tree.head in (*REPEATS, NEST):
            token = self._tokens[self._position][0]
            if token.startswith("(") and len(token) > 1:  # `each($i)` looks like a tuple of values
                return self._repeat(tree.head, (Node(self.atom().head[1:-1]),))
            self.expect("(")
            return self._repeat(tree.head, self.listed(self.expression, ")"))
        if not self.accept("{"):
            return tree
        children = self.listed(self.expression, "}")
        if tree.head == "NTuple" and len(children) == 2 and children[0] == Node("$n"):
            return node("Tuple", node(EACH, children[1]))
        return Node(tree.head, children)
