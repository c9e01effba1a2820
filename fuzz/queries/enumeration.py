"""Every type over an alphabet, the smallest first, and each once.

Random draws follow what their author thought of. Over `Cat` and the forms `Box{_}` and `_ where T`, this gives
`Cat` at size 1, `Box{Cat}` at size 2, and `Box{Box{Cat}}` and `Box{T} where T` at size 3.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

from subtyping import Term

from .families import parsed

HOLE: Final = "_"
# The variable of a `where` has its name by the number of others around it.
VARIABLES: Final = "TSR"


@dataclass(frozen=True)
class Alphabet:
    """An atom and a variable have size 1. A form has 1 more than what fills its holes."""

    name: str
    atoms: tuple[str, ...]
    # Julia text with holes, such as `Tuple{_, Vararg{_}}`. One that starts with `_ where T` binds a variable.
    forms: tuple[str, ...]
    declarations: str = ""
    universe: str = "core"
    variables: int = 2  # that can be in scope at once, up to 3


@lru_cache(maxsize=256)
def texts(alphabet: Alphabet, size: int, in_scope: int) -> list[str]:
    """All of this size, with so many variables in scope. Some are no types, and some are the same type."""
    if size == 1:
        return [*alphabet.atoms, *VARIABLES[:in_scope]]
    return [text for form in alphabet.forms for text in _filled(alphabet, form, size - 1, in_scope)]


def _filled(alphabet: Alphabet, form: str, size: int, in_scope: int) -> Iterator[str]:
    binds = form.startswith(f"{HOLE} where")
    if binds and in_scope == alphabet.variables:
        return
    pattern = form.replace("{", "{{").replace("}", "}}").replace(HOLE, "{}")
    for sizes in _compositions(size, form.count(HOLE)):
        choices = [texts(alphabet, part, in_scope) for part in sizes]
        if binds:
            name = VARIABLES[in_scope]
            uses = re.compile(rf"\b{name}\b").search
            choices[0] = [body for body in texts(alphabet, sizes[0], in_scope + 1) if body != name and uses(body)]
            pattern = "(" + re.sub(r"\bT\b", name, form).replace(HOLE, "{}") + ")"
        yield from itertools.starmap(pattern.format, itertools.product(*choices))


def by_size(alphabet: Alphabet) -> Iterator[list[Term]]:
    """The types of size 1, then those of size 2, and so on. Text that makes no type, or an earlier one, is left out."""
    seen: set[Term | None] = {None}
    for size in itertools.count(1):
        found = texts(alphabet, size, 0)
        terms = dict.fromkeys(parsed(text, alphabet.universe, alphabet.declarations) for text in found)
        yield [term for term in terms if term and term not in seen]
        seen.update(terms)


def up_to(alphabet: Alphabet, size: int) -> list[Term]:
    return list(itertools.chain.from_iterable(itertools.islice(by_size(alphabet), size)))


def _compositions(total: int, count: int) -> Iterator[tuple[int, ...]]:
    """Each way to write `total` as a sum of `count` positive numbers, in order."""
    for cuts in itertools.combinations(range(1, total), count - 1):
        yield tuple(stop - start for start, stop in itertools.pairwise((0, *cuts, total)))
