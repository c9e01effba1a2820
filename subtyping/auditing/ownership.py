"""Whose a signature is, and what a package's settings say of that. docs/auditing.md describes the file."""

from __future__ import annotations

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from .. import files
from ..errors import UsageError
from ..terms.binding import open_binders
from ..terms.nodes import Head, Term, Tuple, Union, Var, Where

FORMAT_VERSION: Final = 1
FILE_NAME: Final = "audit.toml"


def path_of(head: Head) -> tuple[str, ...]:
    """The module of a `.jl` file stands in `Main`, and is a package all the same."""
    return head.path[1:] if head.path[0] == "Main" and head.path[2:] else head.path


def is_named(head: Head | None, names: Collection[str]) -> bool:
    """By its full name, by that of a module around it, or by its bare name."""
    path = path_of(head) if head else ()
    return any(path[: len(parts)] == parts or path[-1:] == parts for parts in map(_parts, names))


def _parts(name: str) -> tuple[str, ...]:
    modules, is_operator, operator = name.partition(".:")
    return (*modules.split("."), operator.strip("()")) if is_operator else tuple(name.split("."))


def belongs_to(term: Term, names: Collection[str]) -> bool:
    """Whether every value of this type involves something so named. A method on such a signature is no piracy."""
    if type(term) is Where:
        return belongs_to(open_binders(term)[1], names)
    if type(term) is Union:
        return bool(term.parts) and all(belongs_to(member, names) for member in term.parts)
    if type(term) is Var:
        return belongs_to(term.upper, names)
    parts = term.elements if type(term) is Tuple else term.parts
    return is_named(term.head, names) or any(belongs_to(part, names) for part in parts)


@dataclass(frozen=True)
class Settings:
    treat_as_own: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @staticmethod
    def read(path: Path) -> Settings:
        try:
            record = tomllib.loads(files.read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{path}: {error}") from None
        files.check_version(str(path), record.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
        for key, names in record.items():
            if key not in ("treat_as_own", "ignore"):
                raise UsageError(f"{path}: there is no setting `{key}`; there are `treat_as_own` and `ignore`")
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise UsageError(f'{path}: `{key}` must be a list of names, such as ["Base.show"]')
        return Settings(**{key: tuple(names) for key, names in record.items()})
