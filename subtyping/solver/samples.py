"""The union-free members of a left side: how many there are, and which to try first.

    NTuple{30, Union{Int, Real}} <: Tuple{Vararg{T}} where T

A yes needs all 2^30 members, but a no needs one. The member that is least concrete at each union is the likeliest to
fail, so it is tried before any split. It is a true member, so its failure is a proof; its success proves nothing.

Corpus: found/solver-two-members-conflict
"""

from collections.abc import Callable
from typing import Final

from .. import tuning
from ..caches import memo_table
from ..relation import rules
from ..terms import intern
from ..terms.nodes import CHOICES, CONCRETE, Term, Tuple, Union, Var, Where

_hardest: Final[dict[Term, Term]] = memo_table()
_first: Final[dict[Term, Term]] = memo_table()
_counts: Final[dict[Term, int]] = memo_table()


def count_members(left: Term) -> int:
    """Counts no further than `MANY_MEMBERS`, which it also gives for a `where`."""
    if not left.flags & CHOICES:
        return 1
    count = _counts.get(left)
    if count is None:
        if type(left) is Tuple:
            count = 1
            for element in left.elements:
                count = min(tuning.MANY_MEMBERS, count * count_members(element))
        elif type(left) is Union:
            count = min(tuning.MANY_MEMBERS, sum([count_members(member) for member in left.parts]))
        else:
            count = count_members(left.upper) if type(left) is Var else tuning.MANY_MEMBERS
        _counts[left] = count
    return count


def hardest_member(left: Term) -> Term:
    """A guess at the member that is least likely to be covered: at each union, the least concrete."""
    return _member(left, _least_concrete, _hardest)


def first_member(left: Term) -> Term:
    return _member(left, lambda members: members[0], _first)


def sample_members(left: Term) -> list[Term]:
    """The hardest member, and the first, which may be at odds with it if they share an environment."""
    return [hardest_member(left), first_member(left)]


def _least_concrete(members: tuple[Term, ...]) -> Term:
    return min(reversed(members), key=lambda member: member.flags & CONCRETE)


def _member(left: Term, pick: Callable[[tuple[Term, ...]], Term], done: dict[Term, Term]) -> Term:
    if not left.flags & CHOICES or type(left) is Where:
        return left
    member = done.get(left)
    if member is None:
        if type(left) is Tuple:
            elements = tuple([_member(element, pick, done) for element in left.elements])
            member = intern.tuple_(elements, left.tail, left.length)
        elif type(left) is Var:
            member = rules.narrowed(left, _member(left.upper, pick, done))
        else:
            member = _member(pick(left.parts), pick, done)
        done[left] = member
    return member
