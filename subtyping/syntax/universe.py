"""Universes: sets of declarations in which text has a meaning."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Final, TypeVar

from ..caches import trim_caches
from ..errors import InvalidType, LimitReached, Undecided
from ..files import check_version, without_decoration
from ..limits import MAX_KNOWN_LENGTH, MAX_KNOWN_TEXTS, MAX_KNOWN_UNIVERSES
from ..stack import with_deep_stack
from ..terms.nodes import Term, Value
from .declarations import DeclarationParser
from .evaluator import Evaluator
from .lexer import spelled_path
from .pasted import read_type
from .scope import Scope, julia_library, known_texts
from .source import ParseError

PICKLE_VERSION: Final = 1
_Result = TypeVar("_Result")


class Universe:
    """The declarations that give names a meaning. Make one with `julia()` or `core()`."""

    _declare_source: ClassVar[Callable[[Universe, str], None]]  # filled in by `subtyping/__init__.py`

    def __init__(self) -> None:
        self._scope = Scope(None)

    @classmethod
    def core(cls) -> Universe:
        """A new universe with only Any, Union, Tuple, Vararg, NTuple, Function, Type and the kinds."""
        return cls()

    @classmethod
    def julia(cls) -> Universe:
        """A new universe with Core, Base and the standard libraries of Julia 1.12."""
        universe = cls()
        universe._scope = Scope(julia_library())
        return universe

    def __reduce__(self) -> tuple[Any, ...]:
        scope = self._scope
        return _restored, (PICKLE_VERSION, scope.library is not None, scope.own, dict(scope._functions))

    def __copy__(self) -> Universe:
        """A copy shares its declarations, present and future."""
        twin = Universe()
        twin._scope = self._scope
        return twin

    def declared(self) -> dict[str, Term]:
        """The types that were declared here, by name. Julia's own, and aliases, are not among them."""
        found = {spelled_path(path): term for path, term in self._scope.own.items() if isinstance(term, Term)}
        return {name: term for name, term in found.items() if term.head and term.head.name == name}

    def parse(self, text: str) -> Term:
        """The type that `text` spells. A method signature gives its tuple type."""

        def parse() -> Term:
            tree, plain = read_type(text)
            return Evaluator(self._scope, plain).type_(tree)

        return from_text(text, parse)

    def declare(self, text: str) -> None:
        """Adds Julia declarations: all of them, or none if one is ill-formed."""

        def declare() -> None:
            plain = without_decoration(text)
            self._scope.declare(DeclarationParser(plain).declarations(), plain)

        try:
            from_text(text, declare)
        except ParseError as error:
            # Plain declarations, which may have a module's prefix as in an export, need no grammar.
            try:
                Universe._declare_source(self, text)
            except ParseError as other:
                raise error if (other.line, other.column) <= (error.line, error.column) else other from None
            except InvalidType:
                raise error from None


def _restored(version: int, has_library: bool, own: dict[Any, Any], functions: dict[Any, Term]) -> Universe:
    """Pickles name this function, so it keeps its place and its arguments."""
    check_version("this pickle", version, PICKLE_VERSION)
    universe = Universe.julia() if has_library else Universe.core()
    universe._scope.update(own)
    universe._scope._functions.update(functions)
    for term in universe.declared().values():
        if term.head and term.head.origin is None:
            term.head.origin = universe._scope
    return universe


def from_text(text: str, work: Callable[[], _Result]) -> _Result:
    """Runs `work`, which builds types from `text`, with room for deep ones."""
    if not isinstance(text, str):
        raise InvalidType(f"expected Julia text, not a Python {type(text).__name__}")
    trim_caches()
    try:
        return with_deep_stack(work)
    except LimitReached as limit:
        raise Undecided(f"undecided: building {text[:200]} went past {limit}") from None


default_universe: Final[dict[None, Universe]] = {}


def chosen(universe: Universe | None) -> Universe:
    """The caller's universe, or the one in which text is read when the caller names none."""
    if universe is None:
        return default_universe.get(None) or default_universe.setdefault(None, Universe.julia())
    if not isinstance(universe, Universe):
        raise InvalidType(f"`universe` takes a Universe, not a Python {type(universe).__name__}")
    return universe


def scope_of(universe: Universe | None) -> Scope:
    return chosen(universe)._scope


def as_type(given: Term | str, universe: Universe | None) -> Term:
    if isinstance(given, str):
        return chosen(universe).parse(given)
    if isinstance(given, type):
        raise InvalidType(f"expected a type or its Julia text, not the Python class {given.__name__}")
    if not isinstance(given, Term):
        raise InvalidType(f"expected a type or its Julia text, not a Python {type(given).__name__}")
    if isinstance(given, Value):
        raise InvalidType(f"{given} is a value, not a type")
    if given.variables:
        names = ", ".join(sorted(variable.name for variable in given.variables))
        raise InvalidType(f"{given} has the free variable {names}; bind it with `where`")
    return given


def recalled(given: Term | str, universe: Universe | None) -> Term:
    """`as_type`, for a query whose answer shows no variable's name: a text is then parsed only once."""
    if type(given) is not str or len(given) > MAX_KNOWN_LENGTH:
        return as_type(given, universe)
    scope = scope_of(universe)
    known = known_texts.get(scope)
    if known is not None and (term := known.get(given)):
        return term
    if len(known_texts) > MAX_KNOWN_UNIVERSES or len(known or ()) > MAX_KNOWN_TEXTS:
        known_texts.clear()
    # If a declaration comes meanwhile, this table is dropped, and the entry with it.
    known = known_texts.setdefault(scope, {})
    term = known[given] = as_type(given, universe)
    return term
