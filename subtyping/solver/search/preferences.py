"""The order in which the search tries the options of a choice.

    (T2 where {T1<:Union{Int, T0}, T2<:Union{Int, T1}}) <: (S2 where {S1<:Union{Int, S0}, S2<:Union{Int, S1}})

T1 fits below S1 and below S0, but only the link of the same height leaves room for the rest of the chain. So options
go by height, and by what was taken last time (phase saving). Every option is still tried, so the order changes only
the time.

Corpus: found/solver-plain-type-below-chain
"""

from typing import Final

from ... import tuning
from ...caches import memo_table
from ...terms.nodes import Term, Var
from ..goals import Choice, Goal, Option
from ..store import Store
from .agenda import is_guess

_heights: Final[dict[Term, int]] = memo_table()


def _height(term: Term) -> int:
    """The length of the longest chain of upper bounds from one of the term's variables."""
    if not term.variables:
        return 0
    height = _heights.get(term)
    if height is None:
        height = 1 + _height(term.upper) if type(term) is Var else max([_height(part) for part in term.parts])
        _heights[term] = height
    return height


class Preferences:
    __slots__ = ("_bound_first", "_in_order", "_last_taken", "_partners")

    def __init__(self, in_order: bool) -> None:
        self._in_order = in_order
        self._bound_first = False
        self._last_taken: dict[Goal, Option] = {}
        # In two equal unions, a member is likely to be below the one that was last put below it.
        self._partners: dict[Term, Term] = {}

    def remember(self, choice: Choice, option: Option) -> None:
        self._last_taken[choice.goal] = option
        self._partners[option[0].right] = option[0].left

    def vary(self) -> None:
        """No one order suits every query, so a search that is getting nowhere takes the next of four."""
        self._in_order ^= self._bound_first
        self._bound_first = not self._bound_first
        self._last_taken.clear()

    def ranked(self, store: Store, choice: Choice, favourite: Option | None) -> list[Option]:
        store.scopes.judge.spend(len(choice.options) // 8)
        used = set() if self._in_order else store.bounds.keys() | store.settled.keys()
        whole = choice.goal.left
        partner = self._partners.get(whole)
        # Two chains of bounds are likely to match link by link, so neither should run ahead.
        in_step = not self._bound_first and min(map(_height, choice.goal[:2])) >= tuning.NESTING

        def unmatched_first(option: Option) -> tuple[int, ...]:
            return option[0].right is not partner, option[0].right in self._partners

        def least_crowded_first(option: Option) -> tuple[int, ...]:
            """Unused variables come first, but a bare one is kept for last, the more so the more members use it."""
            left, right, _ = option[0]
            spare = not self._in_order and type(right) is Var and right not in used
            demand = 0 if self._in_order else store.scopes.demand_for(right)
            return (
                in_step and _height(left) > _height(right),
                (left is whole) == self._bound_first,
                right is not partner,
                # Put below a chain of bounds, a plain type burdens every link.
                not (left.variables or self._in_order) and _height(right) >= tuning.NESTING,
                len(used & right.variables),
                spare,
                demand,
            )

        options = sorted(choice.options, key=unmatched_first if is_guess(choice) else least_crowded_first)
        if (favourite := favourite or self._last_taken.get(choice.goal)) in options:
            options.remove(favourite)
            options.insert(0, favourite)
        return options
