"""The public subtyping queries, and the frame in which every query runs."""

from collections.abc import Callable
from typing import Final, TypeVar

from . import native
from .caches import nested, trim_caches
from .errors import InvalidType, LimitReached, TooLarge, Undecided
from .limits import MAX_MEMO
from .relation.budget import Budget, Meter
from .relation.reference import Reference
from .solver import Solver, answers
from .stack import with_deep_stack, within_this_stack
from .syntax.printer import show_briefly
from .syntax.scope import known_texts
from .syntax.universe import Universe, as_type, default_universe, recalled
from .terms.nodes import Data, Term, Tuple, Union, Where

_Result = TypeVar("_Result")
_Engine = TypeVar("_Engine", bound=Meter)
_TYPES: Final = frozenset([Data, Tuple, Union, Where])


def run_query(
    engine: type[_Engine],
    work: Callable[[_Engine, Term, Term], _Result],
    left: Term,
    sign: str,
    right: Term,
    budget: Budget | None,
) -> _Result:
    """Runs `work` under a budget and with room for deep types. Any limit ends it with `Undecided`."""
    if budget is not None and not isinstance(budget, Budget):
        raise InvalidType(f"`budget` takes a Budget, such as Budget(10_000), not {budget!r}")
    trim_caches()
    meter = engine() if budget is None else engine(budget.limit)
    # The solver alone is written to recurse in Python frames only.
    with_room = with_deep_stack if work in (Solver.holds, Solver.equal) else within_this_stack
    try:
        if isinstance(meter, Solver):
            return meter.paying_for(lambda: with_room(lambda: work(meter, left, right)))
        return with_room(lambda: work(meter, left, right))
    except (LimitReached, TooLarge) as error:
        raise _undecided(left, sign, right, error) from None
    finally:
        if budget is not None:
            meter.report(budget)


def _undecided(left: Term, sign: str, right: Term, error: LimitReached | TooLarge) -> Undecided:
    limit = str(error) if isinstance(error, LimitReached) else f"a limit on size ({error})"
    return Undecided(f"undecided: {show_briefly(left)} {sign} {show_briefly(right)} went past {limit}")


def is_subtype(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> bool:
    """Whether `left <: right`. Raises `Undecided` rather than go past the budget."""
    # This block equals the last line, without its microseconds of set-up.
    if budget is None:
        try:
            if right in answers and left in (known := answers[right]):
                return known[left]
            if type(left) in _TYPES and type(right) in _TYPES and nested.count <= MAX_MEMO:
                if not (left.variables or right.variables):  # type: ignore[union-attr]
                    return left is right or Solver().holds(left, right)  # type: ignore[arg-type]
        except (LimitReached, TooLarge) as error:
            raise _undecided(as_type(left, None), "<:", as_type(right, None), error) from None
        except (RecursionError, TypeError, KeyError):
            pass  # a deep type, an argument that is no type at all, or a memo that another thread has just emptied
        if isinstance(left, str) or isinstance(right, str):
            return is_subtype(recalled(left, universe), recalled(right, universe))
    return run_query(Solver, Solver.holds, as_type(left, universe), "<:", as_type(right, universe), budget)


is_subtype.__module__ = "subtyping"
if native.IS_IN_USE:
    from .native._speedups import in_front_of

    is_subtype = in_front_of(is_subtype, "subtyping", default_universe, known_texts)


def is_equivalent(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> bool:
    """Whether each is a subtype of the other, which is Julia's `==` on types."""
    return run_query(Solver, Solver.equal, recalled(left, universe), "==", recalled(right, universe), budget)


def reference_is_subtype(
    left: Term | str, right: Term | str, *, universe: Universe | None = None, budget: Budget | None = None
) -> bool:
    """`is_subtype` by the reference engine, which states the rules plainly and is exponential."""
    return run_query(Reference, _on_usual_stack, as_type(left, universe), "<:", as_type(right, universe), budget)


def _on_usual_stack(engine: Reference, left: Term, right: Term) -> bool:
    # The reference nests generators, and those do take C stack.
    try:
        return engine.holds(left, right)
    except RecursionError:
        raise LimitReached("Python's recursion limit, which the reference engine does not raise") from None
