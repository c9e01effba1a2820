"""Pools of small, related types. One draw gives a pool, and each type in it is asked against each."""

from random import Random
from typing import Final

from hypothesis import strategies as st

from ..queries.drawing import Drawer, Vocabulary
from ..queries.families import DECLARATIONS, universe_of

_NAMES: Final = ("Cat", "Dog", "Rock", "Animal", "Box", "Duo", "Holder", "Jar")
# A pool starts with this many concrete types, which an intersection must not lose.
CONCRETE: Final = 2


def _texts(style: str, drawer: Drawer, random: Random, count: int) -> list[str]:
    trees = [drawer.call(1) if style != "chained" else drawer.nested_tuples() for _ in range(CONCRETE)]

    def one() -> str:
        if style == "plain":
            return drawer.plain(random.randint(1, 3))
        if style == "signatures":
            return drawer.signature(len(trees[0].parts))
        if style == "loose" and random.randrange(3):
            return drawer.text(random.randint(1, 2))
        return (drawer.chained_above if style == "chained" else drawer.above)(trees[not random.randrange(4)])

    return list(dict.fromkeys([*map(str, trees), *[one() for _ in range(2 * count)]]))[:count]


@st.composite
def pools(draw: st.DrawFn, count: int) -> list[str]:
    style = draw(st.sampled_from(["signatures", "widened", "plain", "signatures", "chained", "loose"]))
    random = draw(st.randoms(use_true_random=True))
    return _texts(style, Drawer(Vocabulary(universe_of("core", DECLARATIONS), _NAMES), random), random, count)
