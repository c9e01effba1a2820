"""Reading and writing the fuzzer's files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import subtyping

from ..errors import UsageError


def read_text(path: Path) -> str:
    try:
        return subtyping.decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except subtyping.InvalidType as error:
        raise UsageError(f"{path}: {error}") from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(read_text(path))
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(record, dict):
        raise UsageError(f"{path}: expected a JSON object")
    return record


def check_version(record: Mapping[str, Any], path: Path, version: int) -> None:
    found = record.get("format_version")
    if type(found) is not int or found != version:
        problem = "has no `format_version`" if found is None else f"has format version {found!r}"
        raise UsageError(f"{path} {problem}, and this release reads version {version}")


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a run that resumes after `kill -9`, sees the old file or the new one."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_json(path: Path, record: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")
