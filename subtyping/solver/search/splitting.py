"""Splits the left side of a choice into pieces.

    Tuple{Int, Union{A, B}} <: Union{Tuple{T, A}, Tuple{T, B}} where T

No member of the right takes the whole left, so it is split, and each piece must hold by itself. The pieces' union is
the left, so any union may go first. The one whose members rule out most of the right does, and members that rule out
the same stay together.

Corpus: found/solver-burdened-sample
"""

from collections import Counter
from collections.abc import Iterator

from ...relation.screens import clashes
from ...terms import intern
from ...terms.nodes import CHOICES, SPLITS, Term, Tuple, Union, Var
from ..goals import Choice, Goal, Place, Scopes, below
from ..samples import hardest_member, sample_members
from ..store import Store


def options(scopes: Scopes, choice: Choice) -> Iterator[tuple[Goal, ...]]:
    yield from choice.options
    if choice.may_split:
        yield tuple(split(scopes, choice))


def split(scopes: Scopes, choice: Choice) -> list[Goal]:
    """The choice's goal once for each piece of one left union."""
    left, right, place = choice.goal
    assert place is not None
    if type(left) is Tuple and type(right) is Union:
        alive = [option[0].right for option in choice.options if choice.universal]
        alive = alive or scopes.judge.candidates(left, right)
        right, pieces = intern.union(alive), telling_pieces(scopes, left, alive, place)
    else:
        # A variable takes a left variable whole, so splitting that one's bound would gain nothing.
        whole = type(right) is Var and left.flags & SPLITS
        pieces = scopes.pieces(left, place.site, place.level, through_bounds=not whole)
    return [below(piece, right, place) for piece in pieces]


def telling_pieces(scopes: Scopes, left: Tuple, rights: list[Term], place: Place) -> list[Term]:
    """Splits the element of a tuple that tells most about which of `rights` will hold it."""
    scopes.judge.spend(len(left.elements) * len(rights) // 16)
    position = _telling_position(left, rights)
    pieces = _by_takers(left, position, rights)
    return pieces if len(pieces) > 1 else scopes.pieces(left, place.site, place.level, position)


def _with_element(left: Tuple, position: int, element: Term) -> Tuple:
    return intern.tuple_((*left.elements[:position], element, *left.elements[position + 1 :]), left.tail, left.length)


def _by_takers(left: Tuple, position: int, rights: list[Term]) -> list[Term]:
    """Splits the union at `position` only so far that the members of a piece rule out the same right sides."""
    slots = _slots(rights, position)
    groups: dict[tuple[bool, ...], list[Term]] = {}
    for member in intern.members(left.elements[position]):
        groups.setdefault(tuple([clashes(member, slot) for slot in slots]), []).append(member)
    return [_with_element(left, position, intern.union(group)) for group in groups.values()]


def _slots(rights: list[Term], position: int) -> Counter[Term]:
    cores = [core for core in map(intern.core, rights) if type(core) is Tuple]
    return Counter([core.elements[position] for core in cores if position < len(core.elements)])


def samples(goal: Goal) -> list[Goal]:
    return [goal._replace(left=member) for member in sample_members(goal.left)]


def burdened_sample(store: Store, goal: Goal) -> list[Goal]:
    """The goal for the member that takes, at each union, the unknown which was first given a lower bound."""

    def pick(element: Term) -> Term:
        bounds = {m: store.bounds[m].lowers for m in intern.members(element) if type(m) is Var and m in store.bounds}
        given = [member for member in bounds if bounds[member]]
        return min(given, key=lambda member: min(bounds[member].values())) if given else element

    left = goal.left
    if type(left) is not Tuple or (elements := tuple(map(pick, left.elements))) == left.elements:
        return []
    return [goal._replace(left=hardest_member(intern.tuple_(elements, left.tail, left.length)))]


def _telling_position(left: Tuple, rights: list[Term]) -> int:
    """The element whose members rule out the most right sides. A union goes before the bound of a variable."""

    def ruled_out(position: int) -> tuple[int, int]:
        element, slots = left.elements[position], _slots(rights, position).items()
        count = sum([n for slot, n in slots for member in intern.members(element) if clashes(member, slot)])
        return count, element.flags & SPLITS

    return max([index for index, element in enumerate(left.elements) if element.flags & CHOICES], key=ruled_out)
