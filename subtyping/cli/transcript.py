"""Splits a reproducer or a REPL transcript into its statements."""

import re
from collections.abc import Iterator
from typing import Final

from ..syntax.declarations import BLOCK_OPENERS
from ..syntax.lexer import NAME, OPERATOR, tokenize
from ..syntax.source import ParseError

_PROMPT: Final = re.compile(r"\s*julia>")
_FENCE: Final = re.compile(r"\s*(```|~~~)")
_FOREIGN_FENCE: Final = re.compile(r"\s*(```|~~~)\s*(?!julia|jl)\w", re.IGNORECASE)
_CONTINUING: Final = (OPERATOR, ",", "<:", ">:", "::")


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each complete run of code lines, with the number of lines before it. Prompts become blanks."""
    lines = text.split("\n")
    in_transcript = any(map(_PROMPT.match, lines))
    # In a whole bug report, only what is fenced is code.
    in_prose = any(map(_FENCE.match, lines))
    after_prompt = foreign = False
    start, pending = 0, ""
    for number, line in enumerate(lines):
        prompt, fence = _PROMPT.match(line), _FENCE.match(line)
        if pending and (prompt or fence):
            yield start, pending
            pending = ""
        if fence:
            foreign = in_prose and bool(_FOREIGN_FENCE.match(line))
            in_prose, after_prompt = not in_prose, False
            continue
        if foreign and not prompt and not pending:
            continue
        if prompt:
            line, after_prompt = " " * prompt.end() + line[prompt.end() :], True
        elif not pending and (in_prose or after_prompt or (in_transcript and _is_banner(line))):
            continue
        start, pending = (start, f"{pending}\n{line}") if pending else (number, line)
        if _is_complete(pending):
            yield start, pending
            pending = ""
    if pending:
        yield start, pending


def _is_banner(line: str) -> bool:
    """Before the first prompt there may be code, or the shell's and Julia's greetings."""
    return not re.match(r"\s*(?:struct|mutable|abstract|primitive|function|const|using|import)\b|\s*\w+ *=", line)


def _is_complete(code: str) -> bool:
    try:
        tokens = tokenize(code)[:-1]
    except ParseError:
        return False  # inside a block comment
    if code.count('"""') % 2:
        return False
    brackets = blocks = 0
    for previous, token in zip([None, *tokens], tokens, strict=False):
        brackets += (token.kind in ("(", "[", "{")) - (token.kind in (")", "]", "}"))
        if token.kind == NAME and not brackets and not (previous and previous.kind in (".", ":")):
            is_type = token.text == "type" and previous is not None and previous.text in ("abstract", "primitive")
            blocks += (token.text in BLOCK_OPENERS or is_type) - (token.text == "end")
    unfinished = bool(tokens) and (tokens[-1].kind in _CONTINUING or tokens[-1].text == "where")
    return brackets <= 0 and blocks <= 0 and not unfinished
