"""Splits the left side of a choice into pieces."""

from collections import Counter
from collections.abc import Iterator

from ..terms import intern
from ..terms.nodes import CHOICES, SPLITS, Term, Tuple, Union, Var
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
    if type(left) is Tuple and type(right) is Union:
        alive = [option[0].right for option in choice.options if choice.universal]
        alive = alive or scopes.judge.candidates(left, right)
        right, position = intern.union(alive), telling_position(left, alive)
        if len(pieces := _by_takers(left, position, alive)) > 1:
            scopes.judge.spend(len(left.elements) * (len(alive) + len(pieces)) // 16)
            return [below(piece, right, place) for piece in pieces]
    # A variable takes a left variable whole, so splitting that one's bound would gain nothing.
    whole = type(right) is Var and left.flags & SPLITS
    pieces = scopes.pieces(left, place.site, place.level, position, through_bounds=not whole)
    return [below(piece, right, place) for piece in pieces]


def _by_takers(left: Tuple, position: int, rights: list[Term]) -> list[Term]:
    """Splits the union at `position` only so far that the members of a piece rule out the same right sides."""
    slots = _slots(rights, position)
    groups: dict[tuple[bool, ...], list[Term]] = {}
    for member in intern.members(left.elements[position]):
        groups.setdefault(tuple([clashes(member, slot) for slot in slots]), []).append(member)
    before, after = left.elements[:position], left.elements[position + 1 :]
    return [intern.tuple_((*before, intern.union(group), *after), left.tail, left.length) for group in groups.values()]


def _slots(rights: list[Term], position: int) -> Counter[Term]:
    cores = [core for core in map(intern.core, rights) if type(core) is Tuple]
    return Counter([core.elements[position] for core in cores if position < len(core.elements)])


def samples(goal: Goal) -> list[Goal]:
    return [goal._replace(left=member) for member in sample_members(goal.left)]


def telling_position(left: Tuple, rights: list[Term]) -> int:
    """The element whose members rule out the most right sides."""

    def ruled_out(position: int) -> int:
        members = intern.members(left.elements[position])
        return sum([n for slot, n in _slots(rights, position).items() for member in members if clashes(member, slot)])

    return max([index for index, element in enumerate(left.elements) if element.flags & CHOICES], key=ruled_out)
