"""Hypothesis strategies for types, for testing a checker of one's own.

Each draws over the types that `universe` declares, or over `names`. With neither, it takes a few of Base's.
"""

from collections.abc import Callable, Sequence
from random import Random

from hypothesis import reject
from hypothesis import strategies as st

from subtyping import InvalidType, MethodTable, Term, Universe, is_subtype

from .queries.drawing import Drawer, Vocabulary

__all__ = ["method_tables", "overlaps", "pairs", "types"]


def _drawn(
    universe: Universe | None, names: Sequence[str], texts: Callable[[Drawer], list[str]]
) -> st.SearchStrategy[list[Term]]:
    chosen = universe or Universe.julia()
    words = Vocabulary(chosen, names)

    def build(random: Random) -> list[Term]:
        try:
            return [chosen.parse(text) for text in texts(Drawer(words, random))]
        except InvalidType:
            reject()

    return st.randoms(use_true_random=False).map(build)


def types(
    universe: Universe | None = None, *, names: Sequence[str] = (), depth: int = 3, variables: bool = True
) -> st.SearchStrategy[Term]:
    """Types of every shape that the syntax allows."""
    return _drawn(universe, names, lambda drawer: [drawer.text(depth, (), variables)]).map(lambda found: found[0])


def pairs(universe: Universe | None = None, *, names: Sequence[str] = ()) -> st.SearchStrategy[tuple[Term, Term]]:
    """Two types, of which one is often below the other or overlaps it."""
    return _drawn(universe, names, Drawer.pair).map(lambda found: (found[0], found[1]))


def overlaps(
    universe: Universe | None = None, *, names: Sequence[str] = (), chained: bool = False
) -> st.SearchStrategy[tuple[Term, Term, Term]]:
    """A concrete type, and two that are often above it. With `chained`, one variable bounds another in those."""
    drawn = _drawn(universe, names, Drawer.chain if chained else Drawer.widening)
    return drawn.map(lambda found: (found[0], found[1], found[2]))


def method_tables(
    universe: Universe | None = None, *, names: Sequence[str] = (), size: int = 5
) -> st.SearchStrategy[tuple[MethodTable, Term]]:
    """A table of at most `size` methods, each with its signature's text as its value, and a call that most take."""

    def build(found: list[Term]) -> tuple[MethodTable, Term]:
        table = MethodTable(universe=universe)
        for signature in found[1:]:
            if is_subtype(signature, "Tuple"):
                table.add(signature, str(signature))
        return table, found[0]

    return _drawn(universe, names, lambda drawer: drawer.widening(size)).map(build)
