"""From an ambiguous pair to a call that shows it, and methods that mend it."""

import copy
import re
from collections.abc import Iterator
from functools import partial
from typing import Final, Protocol

from ..dispatch import checks
from ..dispatch.buildable import buildable
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..intersection.closed import Intersector
from ..intersection.generalizing import Widener
from ..solver import narrow_scopes
from ..syntax.signatures import as_method
from ..terms import intern
from ..terms.binding import close_binders, open_binders, rename
from ..terms.build import make_union
from ..terms.nodes import Term, Tuple, Var
from .findings import Ambiguous

# Julia is asked about this many examples of one pair.
_TRIES: Final = 4
# A fix may be ambiguous with a third method, and need a fix of its own. No more methods than this are offered.
_MOST_FIXES: Final = 8
_LITERAL: Final = re.compile(r'literal\("(\w+) ([\w.-]+)"\)')


class Judge(Protocol):
    """A real Julia, with the methods loaded."""

    def is_ambiguous(self, call: Term) -> bool: ...

    def would_take(self, signature: Term, call: Term) -> bool:
        """Whether a new method with this signature would win the call."""


def is_ambiguous(table: MethodTable, first: Method, second: Method) -> bool:
    """One method cannot take a union of calls, so it is enough if each member has its own."""

    def work(engine: Intersector) -> bool:
        overlap = checks.ambiguous_overlap(engine, first, second, table._applicable)
        return overlap is not None and not all(
            checks.is_covered(engine, piece, first, second, table._applicable) for piece in _pieces(engine, overlap)
        )

    return table._run(work, first.signature, second.signature)


def share_a_call(table: MethodTable, first: Method, second: Method) -> bool:
    pair = first.signature, second.signature
    return table._run(lambda engine: bool(_pieces(engine, engine.meet(*pair))), *pair)


def _pieces(engine: Intersector, overlap: Term) -> list[Term]:
    variables, body = open_binders(intern.BOTTOM if checks.needs_bottom(overlap) else buildable(engine, overlap))
    pieces = [close_binders(variables, member) for member in intern.members(body)]
    return [piece for piece in pieces if not (checks.needs_bottom(piece) or _squeezes_an_argument(engine, piece))]


def _squeezes_an_argument(engine: Intersector, calls: Term) -> bool:
    """Whether an argument's variable lies below another whose bound it cannot meet, as in `S<:String, S<:T<:Real`."""
    variables, body = open_binders(calls)
    links = [(low, high) for high in variables for low in intern.members(high.lower) if type(low) is Var]
    ends = [(low.upper, high.upper) for low, high in links if type(body) is Tuple and low in body.elements]
    return any(engine.meet(*pair) is intern.BOTTOM for pair in ends if not (pair[0].variables or pair[1].variables))


def _examples(table: MethodTable, first: Method, second: Method) -> Iterator[Term]:
    tried: list[Term] = []

    def work(engine: Intersector) -> Term | None:
        overlap = buildable(engine, engine.meet(first.signature, second.signature))
        return checks.ambiguous_call(first, second, overlap, table._applicable, table._universe, tried)

    while len(tried) < _TRIES and (example := table._run(work, first.signature, second.signature)):
        tried.append(example)
        yield example


def _unlinked(engine: Intersector, calls: Term) -> Term:
    """Wider, with no variable in another's lower bound. Julia often misjudges how specific such a link is."""
    variables, body = open_binders(calls)
    renamed: dict[Var, Term] = {}
    for old in variables:
        lower = intern.BOTTOM if old.lower.variables else old.lower
        renamed[old] = intern.new_variable(old.name, lower, rename(old.upper, renamed), old.usage)
    renewed = [new for new in renamed.values() if type(new) is Var]
    return narrow_scopes(Widener(engine).simplified(close_binders(renewed, rename(body, renamed))))


def _fix(table: MethodTable, first: Method, second: Method, is_exact: bool) -> list[Term]:
    """Signatures that end this ambiguity, and bring no new one into the table. Empty if none were found."""
    trial, added, waiting = copy.copy(table), list[Method](), [(first, second)]
    while waiting and len(added) <= _MOST_FIXES:
        one, other = waiting[0]
        if not is_ambiguous(trial, one, other):
            del waiting[0]
            continue
        count, work = len(trial), partial(_uncovered, trial, one, other, is_exact)
        new = [trial.add(piece, None) for piece in trial._run(work, one.signature, other.signature)]
        if len(trial) != count + len(new) or is_ambiguous(trial, one, other):
            return []  # it would replace a method, or would not win
        added += new
        waiting += checks.overlapping_pairs(trial._methods(), new)
    return [] if waiting else [method.signature for method in added]


def _uncovered(table: MethodTable, one: Method, other: Method, is_exact: bool, engine: Intersector) -> list[Term]:
    pieces = _pieces(engine, engine.meet(one.signature, other.signature))
    pieces = [piece for piece in pieces if not checks.is_covered(engine, piece, one, other, table._applicable)]
    return pieces if is_exact else [_unlinked(engine, piece) for piece in pieces]


def described(
    table: MethodTable, first: Method, second: Method, julia: Judge | None, test_finds: bool | None
) -> Ambiguous | None:
    """None if Julia is at hand, and neither confirms a call nor reports the pair itself."""
    found = Ambiguous((first.value, second.value), missed_by_test=None if test_finds is None else not test_finds)
    found.example = next(
        (call for call in _examples(table, first, second) if not julia or julia.is_ambiguous(call)), None
    )
    found.confirmed = bool(found.example) if julia else None
    if found.confirmed is False and not test_finds:
        return None
    offers = filter(None, (_fix(table, first, second, is_exact) for is_exact in (True, False)))
    call = found.example
    if fixes := next(
        (new for new in offers if not (julia and call) or any(julia.would_take(s, call) for s in new)), None
    ):
        found.fix = make_union(fixes)
        found.definitions = [_LITERAL.sub(r"\1(\2)", as_method(fix)) + ' = error("not implemented")' for fix in fixes]
    return found
