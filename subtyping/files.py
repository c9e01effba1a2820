"""The one way to files, for both packages: text, writes that are whole or not at all, and format versions."""

import codecs
import contextlib
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, Final

from .errors import FileError, InvalidType
from .limits import MAX_FILE

STANDARD_INPUT: Final = "-"
# Tried in turn, after the one that a byte-order mark names. Any bytes are Latin-1, so the library never goes on to
# guess, which it would do with whichever detector is installed. Those take a short UTF-8 text for something else.
_NO_KNOWN_ENCODING: Final = "latin-1"
_ENCODINGS: Final = ["utf-8", "windows-1252", _NO_KNOWN_ENCODING]
_EMPTY: Final = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE)
_COLOUR: Final = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")


def without_decoration(text: str) -> str:
    """The text as it was on screen: no colour codes, byte-order mark or carriage returns."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes) -> str:
    """The text of a file, however it was saved: as UTF-8, as UTF-16 with its byte-order mark, or as Windows-1252."""
    if not isinstance(data, bytes | bytearray):
        raise InvalidType(f"`decode` takes bytes, not a Python {type(data).__name__}")
    if data in _EMPTY:
        return ""  # which the library takes for a failure
    from bs4.dammit import UnicodeDammit  # few callers read a file, so it loads here

    found = UnicodeDammit(bytes(data), user_encodings=_ENCODINGS)
    if found.unicode_markup is None or found.original_encoding == _NO_KNOWN_ENCODING:
        raise InvalidType("this is not a text file in an encoding that we read; save it as UTF-8")
    if "\0" in found.unicode_markup:
        raise InvalidType("this is not a text file, or it is UTF-16 with no byte-order mark; save it as UTF-8")
    return without_decoration(found.unicode_markup).rstrip("\x1a")


def read_text(path: str | Path) -> str:
    """The string `-` is standard input."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as file:
            data = file.read(MAX_FILE + 1)
        if len(data) > MAX_FILE:
            raise InvalidType(f"it is larger than the limit of {MAX_FILE >> 20} MB")
        return decode(data)
    except (OSError, ValueError, InvalidType) as error:
        raise FileError(f"{path}: {getattr(error, 'strerror', error)}") from None


def check_version(what: str, found: object, version: int) -> None:
    if type(found) is not int or found != version:
        problem = "has no `format_version`" if found is None else f"has format version {found!r}"
        raise FileError(f"{what} {problem}, and this release reads version {version}")


@contextlib.contextmanager
def stored_record(
    path: str | Path, what: str, version: int, parse: Callable[[str], Any] = json.loads
) -> Iterator[dict[str, Any]]:
    """The record in a file that should be `what`.

    A key that the block misses, or finds malformed, is the file's fault.
    """
    try:
        record = parse(read_text(path))
        if not isinstance(record, dict):
            raise TypeError("it holds no object")
        check_version(str(path), record.get("format_version"), version)
        yield record
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FileError(f"{path} is not {what}: {problem}") from None


def write_json(path: Path, record: object) -> None:
    write_text(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    """A reader, or a run that resumes after `kill -9`, sees the old file or the new one."""
    data = text.encode("utf-8", "backslashreplace")
    try:
        if stream := own_stream(path):
            stream.flush()
            with open(stream.fileno(), "wb", closefd=False) as file:
                file.write(data)
        elif os.path.exists(path) and (not path.is_file() or path.parent == Path("/dev/fd")):
            with open(path, "ab") as file:
                file.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None


def own_stream(path: Path) -> IO[str] | None:
    """Our standard output or error, if this is it.

    To replace the file behind `/dev/stdout` would cut the stream off.
    """
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            if os.path.samestat(os.stat(path), os.fstat(stream.fileno())):
                return stream
    return None


def _replace(path: Path, data: bytes) -> None:
    earlier = None
    with contextlib.suppress(FileNotFoundError), open(path, "r+b") as old:  # which refuses one that is read-only
        earlier = os.fstat(old.fileno())
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            if earlier:
                with contextlib.suppress(PermissionError, AttributeError):
                    os.chown(partial, earlier.st_uid, earlier.st_gid)
                partial.chmod(stat.S_IMODE(earlier.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot write in {path}: {error.strerror}") from None


def require_ours(path: Path, mark: str, way_out: str) -> None:
    """Before writing to a name that we chose. A file of that name must have the `mark` of those that we write there."""
    try:
        is_ours = not os.path.lexists(path) or (os.path.isfile(path) and re.search(mark, read_text(path)))
    except FileError:
        is_ours = False
    if not is_ours:
        raise FileError(f"{path} exists, and is not a file that we wrote; move it, or {way_out}")


def is_same_file(first: Path, second: Path) -> bool:
    """Either may be yet to be written."""
    with contextlib.suppress(OSError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
