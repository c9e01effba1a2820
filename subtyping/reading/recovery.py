"""Keeps a fault to its own statement. The grammar's recovery can swallow the rest of a file.

So where it stumbles, statements are found by counting brackets and blocks, and each is tried alone. A
body that it cannot read is blanked, and any other statement becomes `FAULT`. Every byte keeps its place.
"""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Final, NamedTuple

from tree_sitter import Node

from .grammar import Syntax, parse, parse_unless_bogged_down, syntax, within_the_grammar

FAULT: Final = "_"
_TOKEN: Final = re.compile(
    rb"""(?P<comment>\#(?!=)[^\n]*) | (?P<nested>\#=) | (?P<quote>\"\"\"|"|```|`)
    | (?P<plain>(?<![\w)\]}'.\x80-\xff])'(?:\\.[0-9a-fA-F]*|[^'\\\n][\x80-\xbf]*)'
        | (?:(?<![\w:<>])[:@]|(?<!\.)\.)[a-zA-Z_]\w* | \.\.\. | :[-+*/\\^%&|<>=!~]+(?=\s))
    | (?P<word>(?:abstract|primitive)[ \t]+type\b|[\w\x80-\xff][\w!\x80-\xff]*)
    | (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<break>[\n;]) | (?P<operator>[-+*/\\^%&|<>=~,?:]+) | \S""",
    re.VERBOSE,
)
_BODIES: Final = (b"function", b"macro", b"do", b"quote")
_CONTAINERS: Final = (b"begin", b"let", b"for", b"while", b"if", b"try", b"module", b"baremodule", b"struct")
_UNFINISHED: Final = (b"where", b"export", b"import", b"using", b"const")
_CLAUSE: Final = re.compile(rb"(?:else|elseif|catch|finally)\b")
_MARGIN: Final = re.compile(rb"\n(?=[^\s)\]}])(?!(?:end|else|elseif|catch|finally)\b)")
_DOCUMENTED: Final = re.compile(rb"[ \t]+(?!in\b|isa\b)[@a-zA-Z_]")
_WHOLE_LINES: Final = ("_definition", "_statement", "assignment", "call_expression")
_NO_SPANS: Final[Mapping[int, int]] = MappingProxyType({})
_NOT_A_BREAK: Final = bytes([byte if byte == ord("\n") else ord(" ") for byte in range(256)])
_Token = tuple[str | None, bytes, int, int]  # its kind, its text, its start and its end


class Statement(NamedTuple):
    start: int
    stop: int
    is_closed: bool
    assignment: int | None = None  # just past its first `=`
    block: tuple[bytes, int, int] | None = None  # the keyword of its first block, and the span of the inside


def blanked(source: bytes) -> bytes:
    return source.translate(_NOT_A_BREAK)


def _end_of_comment(source: bytes, position: int, limit: int) -> int:
    depth = 1
    if source.find(b"=#", position, limit) < 0:
        return limit + 1
    for edge in re.compile(rb"#=|=#").finditer(source, position, limit):
        if not (depth := depth + (1 if edge[0] == b"#=" else -1)):
            return edge.end()
    return limit + 1


def _end_of_string(source: bytes, opening: re.Match[bytes], limit: int) -> int:
    is_raw = source[opening.start() - 1 : opening.start()].isalnum()
    special, position = re.compile(rb"\\.|\$\(|" + opening[0], re.DOTALL), opening.end()
    while found := special.search(source, position, limit):
        position = found.end()
        if found[0] == opening[0]:
            return position
        if found[0] == b"$(" and not is_raw:
            depth = 1
            for kind, _, _, position in _tokens(source, found.end(), limit):  # noqa: B007
                if not (depth := depth + (kind == "open") - (kind == "close")):
                    break
    return limit + 1


def _tokens(source: bytes, position: int, limit: int, sound: Mapping[int, int] = _NO_SPANS) -> Iterator[_Token]:
    """A string or a comment that never closes ends past the limit. Each span of `sound` is one token."""
    while position < limit and (token := _TOKEN.search(source, position, limit)):
        kind, (start, position) = token.lastgroup, token.span()
        if start in sound and sound[start] <= limit:
            yield "plain", b"", start, (position := sound[start])
            continue
        if kind == "nested":
            position = _end_of_comment(source, position, limit)
        elif kind == "quote":
            position = _end_of_string(source, token, limit)
        if kind not in ("comment", "nested") or position > limit:
            yield kind, token[0], start, position


def _opens_block(kind: str | None, text: bytes) -> bool:
    return text in _BODIES or text in _CONTAINERS or (kind == "word" and len(text.split()) > 1)


class Scanner:
    """Finds where statements end. `sound` has the start and the end of some that need no look inside."""

    def __init__(self, source: bytes, sound: Mapping[int, int] = _NO_SPANS) -> None:
        self.source, self.sound = source, sound
        # The places of brackets and blocks that never close. Without them each fault would be followed to the end.
        self._never_closed: set[int] = set()

    def next_statement(self, position: int, limit: int) -> Statement | None:
        start = assignment = inside = block = None
        brackets = blocks = stop = 0
        keyword, goes_on = b"", False
        for kind, text, first, end in _tokens(self.source, position, limit, self.sound):
            if kind == "break":
                if start is not None and brackets <= 0 and not goes_on:
                    if blocks <= 0:
                        break
                    inside = inside or end
                continue
            start, stop = first if start is None else start, end
            if first in self._never_closed:
                return Statement(start, limit, False)
            brackets += (kind == "open") - (kind == "close")
            goes_on = kind == "operator" or text in _UNFINISHED
            if brackets > 0:
                continue
            if text == b"=" and not blocks:
                assignment = assignment or end
            elif _opens_block(kind, text):
                keyword, blocks = keyword or text, blocks + 1
            elif text == b"end" and not (blocks := blocks - 1) and inside and not block:
                block = keyword, inside, first
        if start is None:
            return None
        if brackets > 0 or blocks > 0:
            self._note_unclosed(start, limit)
        return Statement(start, min(stop, limit), brackets <= 0 and blocks <= 0 and stop <= limit, assignment, block)

    def _note_unclosed(self, position: int, limit: int) -> None:
        # Each open bracket has its own list of open blocks, since `end` in brackets closes none outside them.
        brackets: list[int] = []
        blocks: list[list[int]] = [[]]
        for kind, text, first, _ in _tokens(self.source, position, limit, self.sound):
            if kind == "open":
                brackets.append(first)
                blocks.append([])
            elif kind == "close" and brackets:
                del brackets[-1], blocks[-1]
            elif _opens_block(kind, text):
                blocks[-1].append(first)
            elif text == b"end":
                del blocks[-1][-1:]
        self._never_closed.update(brackets, *blocks)

    def closed_statement(self, position: int, limit: int) -> Statement | None:
        """One that never closes is taken to end before the next line that starts at the margin."""
        found = self.next_statement(position, limit)
        if found is None or found.is_closed:
            return found
        margin = _MARGIN.search(self.source, found.start, limit)
        return Statement(found.start, margin.start() if margin else limit, False)


def _sound_statements(source: bytes, root: Node) -> dict[int, int]:
    """The start and the end of those that the first parse read to the end of a line, with no fault in them."""
    found, faulty = {}, [root]
    while faulty:
        for node in faulty.pop().named_children:
            if node.has_error:
                faulty.append(node)
            elif node.type.endswith(_WHOLE_LINES) and source.startswith(b"\n", node.end_byte):
                found[node.start_byte] = node.end_byte
    return found


def _repair(scanner: Scanner, mended: bytearray, position: int, limit: int) -> None:
    source, sound = scanner.source, scanner.sound

    def is_sound(start: int, stop: int) -> bool:
        root = parse_unless_bogged_down(bytes(mended[start:stop]))
        return root is not None and not root.has_error

    while found := scanner.closed_statement(position, limit):
        start, position = found.start, found.stop
        if _CLAUSE.match(source, start) or sound.get(start) == position:
            continue
        if source.startswith(b'"', start) and _DOCUMENTED.match(source, end := next(_tokens(source, start, limit))[3]):
            # The grammar wants a line break after a docstring.
            mended[start:end], position = blanked(source[start:end]), end
            continue
        # A container can be the whole file, and is tried once its statements have been.
        if not (found.block and found.block[0] in _CONTAINERS) and is_sound(start, position):
            continue
        if found.block and len(found.block[0].split()) > 1:
            # The grammar refuses the `;` of `abstract type A; end`.
            mended[start:position] = source[start:position].replace(b";", b" ")
        elif found.block and found.block[0] in _CONTAINERS:
            _repair(scanner, mended, *found.block[1:])
        elif found.block:
            mended[found.block[1] : found.block[2]] = blanked(source[found.block[1] : found.block[2]])
        if found.block and is_sound(start, position):
            continue
        for first in dict.fromkeys([found.assignment or start, start]):
            first += len(source[first:position]) - len(source[first:position].lstrip())
            mended[first:position] = (FAULT.encode() + blanked(source[first + 1 : position]))[: position - first]
            if is_sound(start, position):
                break


def read(source: bytes, spans: list[tuple[int, int]]) -> list[Syntax]:
    """The statements in these parts of the source. Their text is the source's own, also where it was blanked."""
    code, readable = bytearray(blanked(source)), within_the_grammar(source)
    for start, stop in spans:
        code[start:stop] = readable[start:stop]
    root = parse_unless_bogged_down(bytes(code))
    if root is None or root.has_error:
        scanner = Scanner(source, _NO_SPANS if root is None else _sound_statements(source, root))
        for span in spans:
            _repair(scanner, code, *span)
        root = parse(bytes(code))
    return syntax(root, source).parts


def is_fault(node: Syntax) -> bool:
    """`FAULT` is a name of one byte, and the source has something else there or goes on after it."""
    if node.kind != "identifier" or node.stop != node.start + 1:
        return node.kind == "ERROR"
    return not re.match(rb"[a-zA-Z_][ \t]*(?:[\n;#]|end\b|else\b|\Z)", node.source[node.start : node.start + 80])


def is_cut_short(node: Syntax) -> bool:
    return is_fault(node) or (node.kind == "assignment" and is_fault(node.parts[-1]))
