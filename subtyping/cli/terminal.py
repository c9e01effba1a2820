"""Files, streams and colour."""

import json
import os
import sys
from pathlib import Path
from typing import Final

from ..errors import InvalidType, SubtypingError
from ..syntax.pasted import decode

TRUE, FALSE, BAD_INPUT, UNDECIDED = range(4)
_COLOURS: Final = {"true": 32, "false": 31}


class CommandError(SubtypingError):
    """A file or a program that the command cannot use."""


def read_file(name: str) -> str:
    """`-` is standard input."""
    try:
        return decode(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise CommandError(f"{name}: {error.strerror}") from None
    except InvalidType as error:
        raise CommandError(f"{name}: {error}") from None


def write_file(path: Path, text: str) -> None:
    """An earlier file of that name stays whole if this fails."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")
            return
        partial = path.with_name(f".{path.name}.partial")
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None


def coloured(text: str) -> str:
    on_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[1;{_COLOURS[text]}m{text}\x1b[0m" if on_terminal and text in _COLOURS else text


def print_json(record: object) -> None:
    print(json.dumps(record, indent=1))


def show_progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
