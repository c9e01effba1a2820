"""Splits the left side of a choice into pieces."""

from collections.abc import Iterator

from ..terms import intern
from ..terms.nodes import CHOICES, SPLITS, Term, Tuple, Var
from .cover import sample_members
from .goals import Choice, Goal, Scopes, below
from .screening import clashes


def options(scopes: Scopes, choice: Choice) -> Iterator[tuple[Goal, ...]]:
    yield from choice.options
    if choice.may_split:
        yield tuple(split(scopes, choice))


def split(scopes: Scopes, choice: Choice) -> list[Goal]:
    """The choice's goal once for each piece of one left union."""
    left, right, place = choice.goal
    assert place is not None
    position = -1
    if type(left) is Tuple and choice.universal and choice.options:
        alive = [option[0].right for option in choice.options]
        right, position = intern.union(alive), telling_position(left, alive)
    # A variable takes a left variable whole, so splitting that one's bound would gain nothing.
    whole = type(right) is Var and left.flags & SPLITS
    pieces = scopes.pieces(left, place.site, place.level, position, through_bounds=not whole)
    return [below(piece, right, place) for piece in pieces]


def samples(goal: Goal) -> list[Goal]:
    return [goal._replace(left=member) for member in sample_members(goal.left)]


def telling_position(left: Tuple, rights: list[Term]) -> int:
    """The element whose members rule out the most right sides."""
    cores = [core for core in map(intern.core, rights) if type(core) is Tuple]

    def ruled_out(position: int) -> int:
        slots = [core.elements[position] for core in cores if position < len(core.elements)]
        return sum(clashes(member, slot) for member in intern.members(left.elements[position]) for slot in slots)

    return max([index for index, element in enumerate(left.elements) if element.flags & CHOICES], key=ruled_out)
