"""Helpers that the reader's tests share."""

from subtyping import Budget, Universe
from subtyping.reading.program import Program


def outcomes(script):
    """Each answer's text, or the line of each refusal as `refused(line)`."""
    found = Program(Universe.julia(), Budget()).run(script)
    return [
        refused(line) if isinstance(each, Exception) else each.record.get("dispatch", each.text) for line, each in found
    ]


def refused(line):
    return f"line {line} is refused"
