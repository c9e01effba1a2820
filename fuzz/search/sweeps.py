"""A round in search of small and deadly queries: all pairs of short signatures over a few parts.

An overflow needs one variable that stands bare in one place and nested in another, on both sides and at different
places. Random trees and their edits almost never do that, since an edit keeps each part in its place. All rows over
the parts `T` and `Box{T}` do it at once.
"""

import itertools
import random
import time
from collections.abc import Sequence
from typing import Final

from ..queries import templates
from ..queries.editing import tidied, with_plain_variables
from ..queries.enumeration import VARIABLES, Alphabet, texts
from ..queries.families import DECLARATIONS, INTERSECT, SPECIFICITY, Family
from ..queries.templates import BINDER, WHERE, Node, rewrite, walk
from ..targets.sweeping import sweep
from ..targets.target import CRASH, TIMEOUT
from . import growth, oracles
from .hunt import Hunt

_ROUND_SECONDS: Final = 1.5
_MOST_ROWS: Final = 220
_ATOMS: Final = ("Cat", "Animal", "Any", "Union{}")
_FORMS: Final = (
    "Tuple{_}",
    "Box{_}",
    "Tuple{Vararg{_}}",
    "Union{_, _}",
    "Tuple{_, _}",
    "Type{_}",
    "Box{<:_}",
    "Box{>:_}",
)
_BOUNDS: Final = ("", "", "", "", "<:Animal", ">:Cat", "<:Tuple", "<:Union{Cat, Box}")
_BOUNDS_ON_THE_FIRST: Final = ("", "", "<:T", ">:T", "<:Tuple{T}", "<:Box{T}", "<:Union{Cat, T}")


def rows(chance: random.Random, earlier: Sequence[str] = ()) -> list[str]:
    """Every tuple of one width over some parts of a random alphabet, and over the `earlier` parts."""
    alphabet = Alphabet("", (chance.choice(_ATOMS),), tuple(chance.sample(_FORMS, 3)))
    count, width = chance.choice([1, 2]), chance.choice([2, 3, 3])
    parts = dict.fromkeys([*VARIABLES[:count], *earlier])
    while (len(parts) + 1) ** width <= _MOST_ROWS:
        parts[chance.choice(texts(alphabet, chance.choice([1, 2, 2, 3, 3, 4]), count) or ["T"])] = None
    binders = f"T{chance.choice(_BOUNDS)}, S{chance.choice(_BOUNDS_ON_THE_FIRST)}"
    every = itertools.islice(itertools.product(parts, repeat=width), _MOST_ROWS)
    return [f"Tuple{{{', '.join(row)}}} where {{{binders}}}" for row in every]


def parts_of(family: Family) -> list[str]:
    """The elements of a query that failed, with the variables of `rows`."""
    found = []
    for side in family.left, family.right:
        own = [part.parts[1] for part in walk(side) if part.head == BINDER]
        names = dict(zip(own, map(Node, itertools.cycle(VARIABLES[:2])), strict=False))
        body = side.parts[0] if side.head == WHERE else side
        found += [str(rewrite(part, lambda leaf: names.get(leaf, leaf))) for part in body.parts]  # noqa: B023
    return [part for part in dict.fromkeys(found) if not part.startswith("Vararg")]


class Sweeps(Hunt):
    lane = "sweeps of "

    def search(self) -> None:
        ends = time.monotonic() + _ROUND_SECONDS
        failed = [known.family for known in self.task.known if known.kind in (CRASH, TIMEOUT) and known.size == 1]
        while not self.is_over(time.monotonic() > ends):
            is_edit = failed and self.random.random() < 0.3
            types = rows(self.random, parts_of(self.random.choice(failed))[:4] if is_edit else ())
            self.random.shuffle(types)
            for operation in INTERSECT, SPECIFICITY:
                self._until_one_fails(operation, types)

    def _until_one_fails(self, operation: str, types: list[str]) -> None:
        """Each failure costs a worker, and the next among the same rows is most often the same fault."""
        position = 0
        for result in sweep(self.target, operation, types, DECLARATIONS, self.plan.timeout):
            if isinstance(result, str):
                position += len(result)
                continue
            pair = (templates.parse(types[place]) for place in divmod(position, len(types)))
            left, right = (with_plain_variables(tidied(side)) for side in pair)
            if symptom := oracles.growth_symptom(Family(operation, left, right), growth.Climb(size=1, reply=result)):
                self.follow_up(symptom)
            return
