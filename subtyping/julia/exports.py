"""The file that `export` writes: a package's methods, their rivals, and the types that they mention."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, NamedTuple, get_type_hints

from .. import files
from ..errors import InvalidType
from ..syntax.declarations import DeclarationParser
from ..syntax.tree import Declaration
from ..syntax.universe import Universe, from_text, scope_of

FORMAT_VERSION: Final = 1
# How each export starts.
MARK: Final = r'\A\s*\{\s*"format_version": \d+,\s*"julia_version"'
_QUALIFIED: Final = re.compile(r"\w+(?:\.\w+)+")


class ExportedMethod(NamedTuple):
    signature: str
    module: str
    file: str
    line: int
    own: bool  # whether one of the exported packages defines it
    # Whether it is theirs, on a function and types that are not. None if the file does not say.
    pirate: bool | None = None
    # The variables that a call may leave undefined, and that the body reads unguarded. None if the file does not say.
    unguarded: tuple[str, ...] | None = None

    @property
    def root_module(self) -> str:
        """Its package or extension; or the module that a `.jl` file defines."""
        return self.module.removeprefix("Main.").partition(".")[0]


_FIELD_TYPES: Final = {
    name: kind for name, kind in get_type_hints(ExportedMethod).items() if name not in ("pirate", "unguarded")
}


def _method(number: int, record: dict[str, Any]) -> ExportedMethod:
    for name, kind in _FIELD_TYPES.items():
        if type(record[name]) is not kind:
            raise ValueError(f"method {number} has {record[name]!r} as its `{name}`")
    unguarded = None if record.get("unguarded") is None else tuple(map(str, record["unguarded"]))
    method = ExportedMethod(*[record[name] for name in _FIELD_TYPES])
    return method._replace(pirate=record.get("pirate"), unguarded=unguarded)


@dataclass(frozen=True)
class Export:
    julia_version: str
    packages: tuple[str, ...]
    declarations: str
    methods: tuple[ExportedMethod, ...]
    absent_extensions: tuple[str, ...] = ()  # those whose packages did not load
    aliases: tuple[str, ...] = ()  # each a `const`
    whole_functions: tuple[str, ...] = ()  # of Base, with every method here. They are not stored.

    def write(self, path: Path) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "julia_version": self.julia_version,
            "packages": self.packages,
            "extensions_not_loaded": self.absent_extensions,
            "declarations": self.declarations.splitlines(),
            "aliases": self.aliases,
            "methods": [method._asdict() for method in self.methods],
        }
        files.write_json(path, record)

    @staticmethod
    def read(path: str) -> Export:
        with files.stored_record(path, "a file that `export` wrote", FORMAT_VERSION) as record:
            methods = tuple(_method(number, method) for number, method in enumerate(record["methods"], 1))
            packages, declarations = " ".join(record["packages"]).split(), "\n".join(record["declarations"])
            absent = tuple(map(str, record.get("extensions_not_loaded", ())))
            aliases = tuple(map(str, record.get("aliases", ())))
            return Export(str(record["julia_version"]), tuple(packages), declarations, methods, absent, aliases)

    def universe(self) -> Universe:
        """The library gives Julia's names as Julia prints them, and types to make examples from."""
        return self.declare_in(Universe.julia())

    def declare_in(self, universe: Universe, *, prefer_library: bool = False) -> Universe:
        """Where this Julia declares one of its own types otherwise than 1.12 does, this one counts.

        With `prefer_library` it does not, since a script's bare names are the library's.
        """
        scope, text = scope_of(universe), self.declarations
        prefer_library = prefer_library or self.julia_version.startswith("1.12.")

        def is_the_librarys(declaration: Declaration) -> bool:
            if not (known := scope.library and scope.library.declaration(declaration.name.path)) or prefer_library:
                return bool(known)
            is_the_same = text.startswith(known, text.rfind("\n", 0, declaration.name.at) + 1)
            return is_the_same and not any(tuple(name.split(".")) in scope.own for name in _QUALIFIED.findall(known))

        def declare() -> None:
            for declaration in DeclarationParser(text).declarations():
                if not is_the_librarys(declaration):
                    scope.declare([declaration], text)

        from_text(text, declare)
        for alias in self.aliases:
            with contextlib.suppress(InvalidType):  # no method needs it, and a use of it is then refused by name
                Export("", (), alias, ()).declare_in(universe, prefer_library=prefer_library)
        return universe
