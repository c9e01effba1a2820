"""The file that is being read, and refusals that point into it."""

import os
import re
from bisect import bisect_left
from pathlib import Path

from ..errors import InvalidType
from ..questions.answers import Answer
from ..questions.functions import Fails
from ..syntax.source import ParseError
from . import recovery
from .grammar import Syntax


class Refusal(ParseError):
    """A statement that was not run, with the class of the error behind it."""

    cause: type[InvalidType] = InvalidType
    is_declaration = False
    answer: Answer | None = None


class Source:
    def __init__(self, code: bytes, path: Path | None = None, outer: "Source | None" = None) -> None:
        """`outer` is the file that includes this one."""
        self.code, self.path, self.outer = code, path, outer
        self.name = str(path) if outer else ""  # as messages give it
        self._breaks = [found.start() for found in re.finditer(b"\n", code)]
        self._scanners: dict[bytes, recovery.Scanner] = {}

    def real_paths(self) -> list[str]:
        """Its own, and those of the files that include it."""
        own = [os.path.realpath(self.path)] if self.path else []
        return own + self.outer.real_paths() if self.outer else own

    def line_at(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + 1

    def start_of(self, line: int) -> int:
        return self._breaks[line - 2] + 1 if line > 1 else 0

    def text_of(self, node: Syntax) -> str:
        """All of it, even where the grammar stumbled at its end."""
        whole = None
        if recovery.is_cut_short(node):
            scanner = self._scanners.setdefault(node.source, recovery.Scanner(node.source))
            whole = scanner.closed_statement(node.start, len(node.source))
        return node.source[node.start : whole.stop if whole else node.stop].decode("utf-8", "replace")

    def refusal(self, error: InvalidType, offset: int) -> Refusal:
        line = self.line_at(offset)
        start, stop = self.start_of(line), self._breaks[line - 1] if line <= len(self._breaks) else None
        shown, before = (self.code[start:end].decode("utf-8", "replace") for end in (stop, offset))
        refusal = Refusal(str(error), shown, len(before))
        refusal.line, refusal.file, refusal.cause = line, self.name, type(error)
        refusal.answer = error.answer if isinstance(error, Fails) else None
        return refusal
