"""Tells code from the rest, in a script, a REPL transcript or a whole bug report."""

import re
from typing import Final, NamedTuple

from ..questions.stack_traces import traces_in
from .recovery import Scanner

_PROMPT: Final = re.compile(rb"[ \t]*julia>")
_FENCE: Final = re.compile(rb"[ \t]*(?:```|~~~)[-\w ]*$", re.MULTILINE)
_FOREIGN_FENCE: Final = re.compile(rb"\s*(?:```|~~~)[ ]*(?!julia|jl)\w", re.IGNORECASE)
_BOUNDARY: Final = re.compile(rb"^(?:%b|%b)" % (_PROMPT.pattern, _FENCE.pattern), re.MULTILINE)
# A MethodError, or an entry of Aqua's listing.
_REPORT: Final = re.compile(rb"^[ \t#]*(?:(?:ERROR: *)?(?:LoadError: *)*MethodError:|Ambiguity #\d+)", re.MULTILINE)
# Every boundary and report has one of these, and they are far quicker to look for.
_MARKS: Final = (b"julia>", b"```", b"~~~", b"MethodError:", b"Ambiguity #")
_FAILED_TEST: Final = re.compile(
    rb"^.*Error During Test at .*\n(?:[ \t]*(?:Test threw exception|Got exception outside|Expression:).*\n)*",
    re.MULTILINE,
)
_IN_A_TRACE: Final = re.compile(rb"\.c(?:pp)?:\d|libjulia")
_QUOTED: Final = re.compile(rb'""".*?"""|#=.*?=#', re.DOTALL)
# Before the first prompt there may be code, or the shell's and Julia's greetings.
_CODE: Final = re.compile(
    rb"\s*(?:(?:struct|mutable|abstract|primitive|function|const|using|import|module)\b"
    rb'|\w+ *=|\w+\(.*\).* = |@|""")'
)
Span = tuple[int, int]


class Pieces(NamedTuple):
    code: list[Span]
    reports: list[Span]


def _line_end(source: bytes, position: int) -> int:
    return source.find(b"\n", position) + 1 or len(source)


def pieces(source: bytes) -> Pieces:
    # A docstring may hold prompts, fences and stack traces of its own.
    bare = _QUOTED.sub(lambda quoted: b"." * len(quoted[0]), source)
    # Latin-1 keeps each byte in its place.
    traces = traces_in(bare.decode("latin-1")) if _IN_A_TRACE.search(bare) else []
    code, reports = _code_and_errors(source, bare)
    for start, stop in traces + [header.span() for header in _FAILED_TEST.finditer(bare) if reports]:
        around = [part for low, high in code for part in ((low, min(high, start)), (max(low, stop), high))]
        code = [(low, high) for low, high in around if low < high]
    return Pieces(code, sorted(reports + traces))


def _code_and_errors(source: bytes, bare: bytes) -> Pieces:
    if not any(mark in bare for mark in _MARKS):
        return Pieces([(0, len(source))], [])
    boundaries = list(_BOUNDARY.finditer(bare))
    reports = [found for found in _REPORT.finditer(bare) if b"#" not in found[0].partition(b"Ambiguity")[0]]
    if not boundaries and not reports:
        return Pieces([(0, len(source))], [])
    found = Pieces([], [])
    has_prompts = any(_PROMPT.match(boundary[0]) for boundary in boundaries)
    in_prose, is_foreign = not all(_PROMPT.match(boundary[0]) for boundary in boundaries), False
    edges: list[re.Match[bytes] | None] = [None, *sorted([*boundaries, *reports], key=re.Match.start)]
    for edge, limit in zip(edges, [*[edge.start() for edge in edges if edge], len(source)], strict=True):
        start = edge.end() if edge else 0
        if edge and edge.re is _REPORT:
            found.reports.append((edge.start(), limit))
        elif edge and _PROMPT.match(edge[0]):
            found.code.extend(_after_prompt(source, start, limit))
        else:
            if edge:
                is_foreign, in_prose = in_prose and bool(_FOREIGN_FENCE.match(edge[0])), not in_prose
            if not (in_prose or is_foreign):
                found.code.extend(_among_greetings(source, start, limit) if has_prompts else [(start, limit)])
    return found


def _after_prompt(source: bytes, start: int, limit: int) -> list[Span]:
    """The statements that start on the prompt's line. What follows them is output."""
    stop = start
    while (statement := Scanner(source).next_statement(stop, limit)) and statement.start < _line_end(source, stop):
        stop = statement.stop
    return [(start, stop)]


def _among_greetings(source: bytes, position: int, limit: int) -> list[Span]:
    spans, scanner = [], Scanner(source)
    while position < limit:
        if _CODE.match(source, position, _line_end(source, position)):
            statement = scanner.closed_statement(position, limit)
            spans += _after_prompt(source, position, limit) if statement and statement.is_closed else []
            position = max(position, spans[-1][1] if spans else 0)
        position = _line_end(source, position)
    return spans
