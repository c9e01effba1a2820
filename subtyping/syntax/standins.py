"""Stand-ins for a user's types: for each a flat name, and a declaration of one line with no fields."""

import itertools
import re
from collections.abc import Callable, Mapping
from typing import Final

from ..terms.binding import subterms
from ..terms.intern import ANY
from ..terms.nodes import Data, Head, Term
from .lexer import KEYWORDS, spelled, spelled_path
from .printer import Printer, show
from .scope import julia_library

# Words of the fuzzer's templates and reproducers, and the two functions that every module has.
_TAKEN: Final = KEYWORDS | {"each", "nest", "before", "after", "where", "typeof", "eval", "include", "Main", "_"}


def own_heads(*types: Term) -> list[Head]:
    """The names in these types that are not Julia's own, each after those that its declaration needs."""
    found: list[Head] = []
    seen: set[Head] = set()

    def visit(term: Term) -> None:
        for node in subterms(term):
            if type(node) is Data and not node.head.is_julias and node.head not in seen:
                seen.add(head := node.head)
                for part in *head.parameters, list(head.ancestors.values())[1]:
                    visit(part)
                found.append(head)

    for term in types:
        visit(term)
    return found


def flat_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """A plain name that is like this one, and means nothing else in a new module: `Set` becomes `Set_2`."""
    stem = re.sub(r"[^A-Za-z0-9_!]|^[\d!]+", "", wanted.replace("#", "_")).lstrip("_0123456789!") or "Own"
    library = julia_library()

    def is_free(name: str) -> bool:
        is_julias = any(entry[1] > 1 for entry in library.choices((name,))) or library.has_module((name,))
        return not (
            is_julias or name in _TAKEN or name in ("Tuple", "Union", "Vararg", "Any", "Type") or is_taken(name)
        )

    return next(filter(is_free, itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))))


def flat_names(*types: Term) -> dict[Head, str]:
    """For each of `own_heads`, the name of its stand-in. It may have had a module's prefix, or a namesake."""
    names: dict[Head, str] = {}
    taken: set[str] = set()
    for head in own_heads(*types):
        names[head] = flat_name(head.path[-1], taken.__contains__)
        taken.add(names[head])
    return names


def declarations(*types: Term) -> str:
    """Julia text that declares each name in these types that is not Julia's own, in an order that Julia accepts."""
    return declarations_as({head: spelled_path(head.path) for head in own_heads(*types)})


def declarations_as(names: Mapping[Head, str]) -> str:
    return "".join(_declaration(head, names) for head in names)


def _declaration(head: Head, names: Mapping[Head, str]) -> str:
    name, supertype = names[head], list(head.ancestors.values())[1]
    if head.is_function:
        return f"function {name} end\n"
    binders = [Printer(variable, names).binder(variable, spelled(variable.name or "T")) for variable in head.parameters]
    name += f"{{{', '.join(binders)}}}" if binders else ""
    name += "" if supertype is ANY else f" <: {show(supertype, names)}"
    return f"{'abstract type' if head.abstract else 'struct'} {name} end\n"
