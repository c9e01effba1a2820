"""Places in a text, and the error that points at one."""

from typing import Final

from ..errors import InvalidType

_CONTEXT: Final = 60


class ParseError(InvalidType):
    """Text that is not a well-formed type or declaration. `line` and `column` count from 1."""

    file = ""  # set if the text was included from another

    def __init__(self, reason: str, text: str = "", offset: int = 0) -> None:
        super().__init__(reason, text, offset)
        start = text.rfind("\n", 0, offset) + 1
        self.reason = reason
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - start + 1
        self._source = text[start:].partition("\n")[0].replace("\t", " ")

    def within(self, text: str, lines_before: int = 0) -> "ParseError":
        """The same error in a longer text, in which the one that was read starts after `lines_before` lines."""
        earlier = text.split("\n")[: lines_before + self.line - 1]
        return ParseError(self.reason, text, sum(len(line) + 1 for line in earlier) + self.column - 1)

    def __str__(self) -> str:
        first = max(0, self.column - 1 - _CONTEXT)
        shown = self._source[first : self.column + _CONTEXT]
        caret = " " * (self.column - 1 - first) + "^"
        place = f"{self.file}:{self.line}:{self.column}" if self.file else f"line {self.line}, column {self.column}"
        return f"{place}: {self.reason}\n    {shown}\n    {caret}"
