"""Where a term's loose bound variables occur, as bit masks over de Bruijn indices.

Every node keeps one summary, made from its children's, so a `where` learns how its variable is
used without walking its body.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Usage(IntEnum):
    """How the text of a `where` uses its variable, which decides the diagonal rule."""

    INVARIANT = 0  # somewhere inside a parameter or as a length
    ONCE = 1
    SOMETIMES_REPEATED = 2  # twice in some members of a union, or under a Vararg
    REPEATED = 3


class Occurrences(NamedTuple):
    anywhere: int = 0
    invariant: int = 0
    exposed: int = 0  # reached through tuple elements, unions and bodies alone
    bare: int = 0  # outside every tuple
    in_tuple: int = 0
    maybe_twice: int = 0
    surely_once: int = 0
    surely_twice: int = 0

    @property
    def usage(self) -> Usage:
        """The usage of the innermost variable."""
        if self.invariant & 1:
            return Usage.INVARIANT
        if self.surely_twice & 1:
            return Usage.REPEATED
        return Usage.SOMETIMES_REPEATED if self.maybe_twice & 1 else Usage.ONCE


NOWHERE = Occurrences()


def of_variable(index: int) -> Occurrences:
    bit = 1 << index
    return Occurrences(anywhere=bit, exposed=bit, bare=bit, surely_once=bit)


def of_parameters(anywhere: int) -> Occurrences:
    return Occurrences(anywhere, anywhere)


def of_tuple(elements: Iterable[Occurrences], tail: Occurrences, length: int) -> Occurrences:
    repeated = tail.bare | tail.in_tuple
    anywhere, invariant = tail.anywhere | length, tail.invariant | length
    seen = maybe_twice = repeated
    exposed = once = twice = 0
    for element in elements:
        if element.anywhere:
            covariant = element.bare | element.in_tuple
            anywhere |= element.anywhere
            invariant |= element.invariant
            exposed |= element.exposed
            maybe_twice |= element.maybe_twice | seen & covariant
            twice |= element.surely_twice | once & element.surely_once
            seen |= covariant
            once |= element.surely_once
    return Occurrences(anywhere, invariant, exposed, 0, seen, maybe_twice, once, twice)


def of_union(members: Iterable[Occurrences]) -> Occurrences:
    anywhere = invariant = exposed = bare = in_tuple = maybe_twice = 0
    once = twice = -1
    for member in members:
        anywhere |= member.anywhere
        invariant |= member.invariant
        exposed |= member.exposed
        bare |= member.bare
        in_tuple |= member.in_tuple
        maybe_twice |= member.maybe_twice
        once &= member.surely_once
        twice &= member.surely_twice
    return Occurrences(anywhere, invariant, exposed, bare, in_tuple, maybe_twice, once, twice)


def of_where(lower: Occurrences, upper: Occurrences, body: Occurrences) -> Occurrences:
    """A use inside a tuple in the upper bound counts once for each use of the variable."""
    outer = Occurrences(*[mask >> 1 for mask in body])
    if not lower.anywhere | upper.anywhere:
        return outer
    again = upper.in_tuple if body.maybe_twice & 1 else upper.in_tuple & (outer.bare | outer.in_tuple)
    return outer._replace(
        anywhere=outer.anywhere | lower.anywhere | upper.anywhere,
        invariant=outer.invariant | lower.invariant | upper.invariant,
        exposed=outer.exposed | (upper.exposed if body.exposed & 1 else 0),
        in_tuple=outer.in_tuple | upper.in_tuple,
        maybe_twice=outer.maybe_twice | upper.maybe_twice | again,
    )
