"""Universes: sets of declarations in which text has a meaning."""

from __future__ import annotations

import threading
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping
from typing import Final, TypeVar
from weakref import WeakValueDictionary

from ..errors import InvalidType, LimitReached, Undecided
from ..limits import with_deep_stack
from ..terms import intern
from ..terms.build import Vararg, make_variable, make_where
from ..terms.builtins import DATATYPE, FUNCTION, TYPEOF_BOTTOM, UNION, UNIONALL
from ..terms.intern import ANY, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import Head, Term
from .declarations import DeclarationParser
from .evaluator import Evaluator, Function, Meaning, Path, new_function
from .lexer import spelled_path
from .library import Library, read_table
from .pasted import read_type, without_decoration
from .source import ParseError
from .tree import AliasDeclaration, Declaration, FunctionDeclaration, TypeDeclaration

_Result = TypeVar("_Result")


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
        # A function that nobody declared lasts as long as some type mentions it.
        self._functions: WeakValueDictionary[Path, Term] = outer._functions if outer else WeakValueDictionary()
        self._lock: threading.Lock = outer._lock if outer else threading.Lock()

    def find(self, path: Path) -> Meaning | None:
        path = _outside_main(path)
        meaning = self.declared.get(path) or _CORE.get(path) or (self.library and self.library.find(path))
        if meaning is None and path not in self._functions:
            # A declaration's own module prefix may be left out.
            matches = {meaning for name, meaning in list(self.declared.items()) if name[-len(path) :] == path}
            return matches.pop() if len(matches) == 1 else None
        return meaning

    def new_function(self, path: Path) -> Term:
        path = _outside_main(path)
        with self._lock:
            return self._functions.get(path) or self._functions.setdefault(path, new_function(path).type)

    def function(self, path: Path) -> Function | None:
        """The function that `typeof` has already made for this name."""
        known = self._functions.get(path)
        return Function(known) if known else None

    def unknown(self, path: Path) -> str:
        import difflib

        name = spelled_path(path)
        rivals = [entry[0] for entry in self.library.choices(path)] if self.library else []
        rivals = rivals or [known for known in self.declared if known[-len(path) :] == path]
        if rivals:
            return f"{name} could mean {' or '.join(map(spelled_path, rivals))}; write its module"
        known = [known[-1] for known in (*self.declared, *_CORE)] + (self.library.type_names() if self.library else [])
        by_lower_case = {word.lower(): word for word in reversed(known)}
        close = difflib.get_close_matches(path[-1].lower(), by_lower_case, n=1, cutoff=0.75)
        if close and len(path[-1]) > 2:
            return f"unknown name {name}; did you mean {by_lower_case[close[0]]}?"
        return f"unknown name {name}; declare it, or bind it with `where {path[-1]}` if it is a variable"


def _outside_main(path: Path) -> Path:
    return path[1:] if len(path) > 1 and path[0] == "Main" else path


class Universe:
    """The declarations that give names a meaning. Make one with `julia()` or `core()`."""

    def __init__(self, library: Library | None = None) -> None:
        self._scope = Scope(library)
        self._lock = threading.RLock()

    @classmethod
    def core(cls) -> Universe:
        """A new universe with only Any, Union, Tuple, Vararg, NTuple, Function, Type and the kinds."""
        return cls()

    @classmethod
    def julia(cls) -> Universe:
        """A new universe with Core, Base and the standard libraries of Julia 1.12."""
        return cls(julia_library())

    def parse(self, text: str) -> Term:
        """The type that `text` spells. A method signature gives its tuple type."""
        return _reading(text, lambda: self._read(text))

    def _read(self, text: str, named: bool = True, values: bool = False) -> Term:
        tree, text = read_type(text, named)
        evaluator = Evaluator(self._scope, text)
        return evaluator.term(tree) if values else evaluator.type_(tree)

    def declare(self, text: str) -> None:
        """Adds Julia declarations: all of them, or none if one is ill-formed."""

        def declare() -> None:
            plain = without_decoration(text)
            self._declare(DeclarationParser(plain).declarations(), plain)

        _reading(text, declare)

    def _declare(self, declarations: list[Declaration], text: str, replace: bool = False) -> None:
        with self._lock:
            scope = Scope(self._scope.library, self._scope)
            for declaration in declarations:
                self._declare_one(declaration, scope, text, replace)
            self._scope.own.update(scope.own)

    def _declare_one(self, declaration: Declaration, scope: Scope, text: str, replace: bool) -> None:
        path = _outside_main(declaration.name.path)
        evaluator = Evaluator(scope, text)
        earlier = _CORE.get(path) or (None if replace else scope.declared.get(path))
        if isinstance(declaration, AliasDeclaration):
            scope.own[path] = evaluator.meaning(declaration.value)
            unchanged = earlier == scope.own[path]
        elif isinstance(declaration, FunctionDeclaration):
            # More methods for a function leave its type as it was.
            known = earlier or (scope.library and scope.library.find(path)) or scope.function(path)
            scope.own[path] = known if isinstance(known, Function) else evaluator.function(declaration, path)
            unchanged = earlier == scope.own[path]
        else:
            unchanged = self._declare_type(declaration, scope, evaluator, earlier)
        if earlier is not None and not unchanged:
            raise ParseError(f"{spelled_path(path)} is already declared as something else", text, declaration.name.at)

    def _declare_type(self, node: TypeDeclaration, scope: Scope, evaluator: Evaluator, earlier: Meaning | None) -> bool:
        """Whether the declaration only repeats `earlier`, as Julia allows."""
        path = _outside_main(node.name.path)
        head, inner = evaluator.head(node, spelled_path(path))
        head.origin = self
        scope.own[path] = head.wrapper
        inner.inherit(head, node.supertype)
        if isinstance(earlier, Term) and earlier.head and _outline(earlier.head) == _outline(head):
            scope.own[path] = earlier
            return True
        return False

    def _heads_below(self, parent: Head) -> Iterator[Head]:
        """The declared types whose supertype is `parent`, the universe's own first."""
        library = self._scope.library
        paths = library.declared_below(parent.name.rpartition(".")[2]) if library else []
        for path in *self._scope.own, *paths:
            meaning = self._scope.find(path)
            head = meaning.head if isinstance(meaning, Term) else None
            if head is not None and list(head.ancestors)[1:2] == [parent]:
                yield head


def _outline(head: Head) -> tuple[object, ...]:
    return head.name, head.abstract, [str(make_where(head.parameters, above)) for above in head.ancestors.values()]


def _reading(text: str, work: Callable[[], _Result]) -> _Result:
    if not isinstance(text, str):
        raise InvalidType(f"expected Julia text, not a Python {type(text).__name__}")
    try:
        return with_deep_stack(work)
    except LimitReached as limit:
        raise Undecided(f"building {text[:200]} went past {limit}") from None


_default: Final[list[Universe]] = []


def default_universe() -> Universe:
    """The universe in which text is read when the caller names none."""
    if not _default:
        _default.append(Universe.julia())
    return _default[0]


def as_type(given: Term | str, universe: Universe | None) -> Term:
    if isinstance(given, str):
        return (universe or default_universe()).parse(given)
    if not isinstance(given, Term):
        raise InvalidType(f"expected a type or its Julia text, not a Python {type(given).__name__}")
    if given.head is intern.VALUE_HEAD:
        raise InvalidType(f"{given} is a value, not a type")
    return given
