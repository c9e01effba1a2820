"""The names of a real Julia, read from a table of declarations when they are first used.

Each line of the table is `name`, `module`, `visibility` and a declaration, between tabs. The
visibility is 2 for a name that Main sees, 1 for one that its module exports, and 0 otherwise.
A name of Base or Core that is no type, function or public constant has visibility -1, and no declaration.
A callable object such as `(:)`, or a constant such as `pi`, is written as an alias of `Core.Instance{ItsType}`.
"""

import os
import threading
from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import Final

from ..terms.nodes import Term
from .declarations import DeclarationParser
from .evaluator import Evaluator, Function, Meaning, Path
from .lexer import spelled_path
from .tree import AliasDeclaration, Apply, FunctionDeclaration

FORMAT_LINE: Final = "# subtyping-library 1"
_IN_MAIN: Final = 2
_INSTANCE: Final = "= Core.Instance{"


class Library:
    def __init__(self, table: str, core: dict[Path, Meaning]) -> None:
        assert table.startswith(FORMAT_LINE)
        self._lines = table.split("\n")[1:-1]
        self._core = core
        self._lock = threading.RLock()
        self._meanings: dict[Path, Meaning] = {}
        self.choices = lru_cache(maxsize=4096)(self._choices)
        self._children: dict[str, list[Path]] = {}

    def _entries(self, name: str) -> list[tuple[Path, int, str]]:
        """The table is sorted by name, so those of one name stand together."""
        entries = []
        for position in range(bisect_left(self._lines, f"{name}\t"), len(self._lines)):
            found, module, visibility, declaration = self._lines[position].split("\t")
            if found != name:
                break
            if declaration:
                entries.append(((*module.split("."), name), int(visibility), declaration))
        return entries

    @cached_property
    def _modules(self) -> frozenset[Path]:
        """Each module's path, and the endings of it."""
        paths = [tuple(name.split(".")) for name in {line.split("\t", 2)[1] for line in self._lines}]
        return frozenset(path[start:] for path in paths for start in range(len(path)))

    @cached_property
    def packages(self) -> frozenset[str]:
        """Core, Base and the standard libraries."""
        return frozenset(line.split("\t", 2)[1].partition(".")[0] for line in self._lines)

    def has_module(self, prefix: Path) -> bool:
        return prefix in self._modules

    def _choices(self, path: Path) -> list[tuple[Path, int, str]]:
        """The best entries for a name whose module prefix may be partial or absent."""
        entries = self._entries(path[-1])
        matching = [entry for entry in entries if entry[0] == path and len(path) > 1]
        matching = matching or [entry for entry in entries if entry[0][-len(path) :] == path]
        if len(path) == 1:
            matching = [entry for entry in matching if entry[1] or _may_go_bare(entry)]
        elif not matching and self.has_module(path[:-1]):
            # Every module sees what Base exports, and a package passes on what its parts export.
            matching = [entry for entry in entries if entry[1] == _IN_MAIN or (entry[1] and entry[0][0] == path[0])]

        def rank(entry: tuple[Path, int, str]) -> tuple[int, bool, int]:
            return -entry[1], entry[0][0] not in ("Core", "Base"), len(entry[0])

        best = min(map(rank, matching), default=None)
        return [entry for entry in matching if rank(entry) == best]

    def is_defined(self, module: str, name: str) -> bool:
        """Julia's `isdefined`, for Base or Core."""
        start, stop = (bisect_left(self._lines, name + end) for end in "\t\n")
        return any(line.split("\t")[1] == module for line in self._lines[start:stop])

    def declaration(self, path: Path) -> str | None:
        """The text by which it declares exactly this name."""
        return next((text for found, _, text in self._entries(path[-1]) if found == path), None)

    def find(self, path: Path) -> Meaning | None:
        with self._lock:
            meaning = self._core.get(path) or self._meanings.get(path)
            if meaning is None:
                meanings = {self._meanings.get(entry[0]) or self._load(*entry) for entry in self.choices(path)}
                if len(meanings) == 1:
                    meaning = self._meanings[path] = meanings.pop()
            return meaning

    def _load(self, path: Path, visibility: int, text: str) -> Meaning:
        [declaration] = DeclarationParser(text).declarations()
        evaluator = Evaluator(self, text)
        shown = path[-1:] if visibility == _IN_MAIN else path
        meaning: Meaning
        if isinstance(declaration, AliasDeclaration) and _INSTANCE in text:
            assert isinstance(declaration.value, Apply)
            meaning = Function(evaluator.term(declaration.value.arguments[0]))
        elif isinstance(declaration, AliasDeclaration):
            meaning = evaluator.meaning(declaration.value)
        elif isinstance(declaration, FunctionDeclaration):
            meaning = evaluator.function(declaration, path, shown)
        else:
            head, inner = evaluator.head(declaration, path, shown)
            self._meanings[path] = meaning = head.wrapper
            try:
                inner.inherit(head, declaration.supertype)
            except BaseException:
                del self._meanings[path]
                raise
        self._meanings[path] = meaning
        return meaning

    def unknown(self, path: Path) -> str:
        return f"the library has no name {spelled_path(path)}"

    def new_function(self, path: Path, parameters: int = 0) -> Term:
        raise AssertionError(self.unknown(path))

    @cached_property
    def type_names(self) -> list[str]:
        rows = (line.split("\t") for line in self._lines)
        # A name in lower case is a function, or an alias of one.
        types = [
            row
            for row in rows
            if row[0][0].isupper() and row[3] and not (row[3].startswith("function") or _INSTANCE in row[3])
        ]
        return [row[0] for row in sorted(types, key=lambda row: -int(row[2]))]

    def declared_below(self, name: str) -> list[Path]:
        """The types whose supertype has this name, the most visible first."""
        with self._lock:
            if not self._children:
                rows = [line.split("\t") for line in self._lines if " <: " in line]
                for child, module, _, text in sorted(rows, key=lambda row: -int(row[2])):
                    parent = text.partition(" <: ")[2].replace("{", " ").partition(" ")[0].rpartition(".")[2]
                    self._children.setdefault(parent, []).append((*module.split("."), child))
            return self._children.get(name, [])


def _may_go_bare(entry: tuple[Path, int, str]) -> bool:
    """Whether a name that nothing exports is more likely meant than a variable or a function of the user's."""
    path = entry[0]
    return len(path[-1]) > 2 and path[-1][0] != "#" and (path[0] in ("Core", "Base") or path[-1][0].isupper())


def read_table() -> str:
    with open(os.path.join(os.path.dirname(__file__), "julia-1.12.tsv"), encoding="utf-8") as file:
        return file.read()
