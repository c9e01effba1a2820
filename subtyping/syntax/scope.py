"""What names mean: the core names, a library, and declarations laid over them."""

from __future__ import annotations

import threading
from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping
from functools import cache
from typing import Final
from weakref import WeakValueDictionary

from ..caches import memo_table
from ..terms import intern
from ..terms.binding import subterms
from ..terms.build import Vararg, make_variable, make_where
from ..terms.builtins import DATATYPE, FUNCTION, TYPEOF_BOTTOM, UNION, UNIONALL
from ..terms.intern import ANY, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import Head, Term
from .evaluator import Evaluator, Function, Meaning, Path, new_function
from .lexer import spelled_path
from .library import Library, read_table
from .source import ParseError
from .tree import AliasDeclaration, Declaration, FunctionDeclaration, TypeDeclaration


def _core_names() -> dict[Path, Meaning]:
    length, element = make_variable("N"), make_variable("T")
    names: dict[str, Meaning] = {
        "Any": ANY,
        "Union": UNION,
        "Tuple": TUPLE_HEAD.wrapper,
        "Vararg": Vararg(),
        "NTuple": make_where([length, element], intern.tuple_((), element, length)),
        "Function": FUNCTION,
        "Type": TYPE_HEAD.wrapper,
        "DataType": DATATYPE,
        "UnionAll": UNIONALL,
        "TypeofBottom": TYPEOF_BOTTOM,
    }
    return {(*prefix, name): meaning for name, meaning in names.items() for prefix in [(), ("Core",), ("Base",)]}


_CORE: Final = _core_names()
_PYTHON_NAMES: Final = {"str": "String", "None": "Nothing", "list": "Vector", "object": "Any"}
# For each scope, the terms of the texts that queries gave.
known_texts: Final[dict[Scope, dict[str, Term]]] = memo_table()
_libraries: Final[list[Library]] = []
_library_lock: Final = threading.Lock()


def julia_library() -> Library:
    with _library_lock:
        if not _libraries:
            _libraries.append(Library(read_table(), _CORE))
        return _libraries[0]


class Scope:
    """The names of a universe, or those of a `declare` in progress laid over them."""

    def __init__(self, library: Library | None, outer: Scope | None = None) -> None:
        self.library = library
        self.own: dict[Path, Meaning] = {}
        self.declared: MutableMapping[Path, Meaning] = ChainMap(self.own, outer.own) if outer else self.own
        self._children: dict[Head, list[Head]] | None = None  # of its own types, worked out when first needed
        self._outermost: Scope = outer or self
        # A function that nobody declared lasts as long as some type mentions it.
        self._functions: WeakValueDictionary[Path, Term] = outer._functions if outer else WeakValueDictionary()
        # For each word, the paths that have it and were ever declared.
        self._paths: dict[str, set[Path]] = outer._paths if outer else {}
        self._lock: threading.RLock = outer._lock if outer else threading.RLock()

    def find(self, path: Path) -> Meaning | None:
        path = _outside_main(path)
        meaning = self.declared.get(path) or _CORE.get(path) or (self.library.find(path) if self.library else None)
        if meaning is None and path not in self._functions:
            # A declaration's own module prefix may be left out.
            matches = {self.declared[name] for name in self._declared_with(path[-1]) if name[-len(path) :] == path}
            return matches.pop() if len(matches) == 1 else None
        return meaning

    def _declared_with(self, word: str) -> Iterator[Path]:
        return filter(self.declared.__contains__, tuple(self._paths.get(word, ())))

    def has_module(self, path: Path) -> bool:
        return any(name[: len(path)] == path != name for name in self._declared_with(path[-1]))

    def new_function(self, path: Path, parameters: int = 0) -> Term:
        path = _outside_main(path)
        with self._lock:
            known = self._functions.get(path)
            return known or self._functions.setdefault(path, new_function(path, parameters=parameters).type)

    def unknown(self, path: Path) -> str:
        import difflib

        name = spelled_path(path)
        rivals = [entry[0] for entry in self.library.choices(path)] if self.library else []
        rivals = rivals or [known for known in self.declared if known[-len(path) :] == path]
        if rivals:
            return f"{name} could mean {' or '.join(map(spelled_path, rivals))}; write its module"
        if self.library is None and julia_library().find(path):
            return f"unknown name {name}; declare it, or use the `julia` universe, which has it"
        if name in _PYTHON_NAMES:
            return f"unknown name {name}; did you mean {_PYTHON_NAMES[name]}?"
        typed = path[-1].lower()
        words = _by_lower_case(self.library) | {known[-1].lower(): known[-1] for known in reversed(list(self.declared))}
        # Few slips change both ends of a name, and to compare the rest takes milliseconds.
        first, last = typed[:1], typed[-2:]
        near = [word for word in words if word[:1] == first or word[-2:] == last]
        close = difflib.get_close_matches(typed, near, n=1, cutoff=0.75)
        if close and len(path[-1]) > 2:
            return f"unknown name {name}; did you mean {words[close[0]]}?"
        return f"unknown name {name}; declare it, or bind it with `where {path[-1]}` if it is a variable"

    def declare(self, declarations: list[Declaration], text: str, replace: bool = False) -> None:
        """Adds all the declarations or none. With `replace`, a name may take a new meaning."""
        with self._lock:
            trial = Scope(self.library, self)
            for declaration in declarations:
                trial._declare_one(declaration, text, replace)
            self.update(trial.own)

    def update(self, meanings: Mapping[Path, Meaning], without: Path = ()) -> None:
        self.own.pop(without, None)
        self.own.update(meanings)
        for path in meanings:
            for word in path:
                self._paths.setdefault(word, set()).add(path)
        known_texts.pop(self, None)
        self._children = None

    def forget_module(self, path: Path) -> None:
        for names in self.own, self._functions:
            for inside in [known for known in list(names) if known[: len(path)] == path]:
                names.pop(inside, None)
        known_texts.pop(self, None)
        self._children = None

    def _declare_one(self, declaration: Declaration, text: str, replace: bool) -> None:
        path = _outside_main(declaration.name.path)
        evaluator = Evaluator(self, text)
        earlier = _CORE.get(path) or (None if replace else self.declared.get(path))
        if isinstance(declaration, AliasDeclaration):
            self.update({path: evaluator.meaning(declaration.value)})
        elif isinstance(declaration, FunctionDeclaration):
            # More methods for a function leave its type as it was.
            known = earlier or (self.library and len(path) > 1 and self.library.find(path))
            mentioned = self._functions.get(path)
            known = known if isinstance(known, Function) else mentioned and Function(mentioned)
            self.update({path: known or evaluator.function(declaration, path)})
        else:
            self._declare_type(declaration, evaluator, earlier)
        if earlier is not None and earlier != self.own[path]:
            raise ParseError(f"{spelled_path(path)} is already declared as something else", text, declaration.name.at)

    def _declare_type(self, node: TypeDeclaration, evaluator: Evaluator, earlier: Meaning | None) -> None:
        path = _outside_main(node.name.path)
        head, inner = evaluator.head(node, path)
        head.origin = self._outermost
        self.update({path: head.wrapper})
        inner.inherit(head, node.supertype)
        # Julia lets a declaration be repeated.
        if isinstance(earlier, Term) and earlier.head and outline(earlier.head) == outline(head):
            self.own[path] = earlier

    def heads_below(self, parent: Head, own_only: bool) -> Iterator[Head]:
        """The declared types whose supertype is `parent`, this scope's own first."""
        if (children := self._children) is None:
            children = self._children = self._by_supertype(list(self.own))
        yield from children.get(parent, ())
        for path in self.library.declared_below(parent.path[-1]) if self.library and not own_only else []:
            yield from self._by_supertype([path]).get(parent, ())

    def _by_supertype(self, paths: list[Path]) -> dict[Head, list[Head]]:
        found: dict[Head, list[Head]] = {}
        for meaning in map(self.find, paths):
            head = meaning.head if isinstance(meaning, Term) else None
            if head is not None and meaning is head.wrapper and len(head.ancestors) > 1:
                found.setdefault(list(head.ancestors)[1], []).append(head)
        return found


@cache
def _by_lower_case(library: Library | None) -> dict[str, str]:
    words = [path[-1] for path in _CORE] + (library.type_names if library else [])
    return {word.lower(): word for word in reversed(words)}


def outline(head: Head) -> tuple[object, ...]:
    """Equal for two declarations if the second only repeats the first."""
    bounds = [(str(parameter.lower), str(parameter.upper)) for parameter in head.parameters]
    supertypes = [make_where(head.parameters, above) for above in head.ancestors.values()]
    # A name that has been declared again prints as before, and is another type.
    mentioned = {node.head for above in supertypes for node in subterms(above) if node.head is not head}
    return head.name, head.abstract, bounds, list(map(str, supertypes)), mentioned


def _outside_main(path: Path) -> Path:
    return path[1:] if len(path) > 1 and path[0] == "Main" else path
