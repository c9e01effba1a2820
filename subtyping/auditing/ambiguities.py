"""From an ambiguous pair to a call that shows it, and methods that mend it."""

from collections.abc import Iterator
from functools import partial
from typing import Final, Protocol

from ..dispatch import checks
from ..dispatch.buildable import buildable
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..intersection.closed import Intersector
from ..intersection.generalizing import Widener
from ..solver import narrow_scopes
from ..syntax.signatures import as_method
from ..terms import intern
from ..terms.binding import close_binders, open_binders, rename, subterms
from ..terms.build import make_union
from ..terms.nodes import Term, Tuple, Value, Var
from .findings import Ambiguous

# Julia is asked about this many examples of one pair.
_TRIES: Final = 4
# A fix may be ambiguous with a third method, and need a fix of its own. No more methods than this are offered.
_MOST_FIXES: Final = 8


class Judge(Protocol):
    """A real Julia, with the methods loaded."""

    def is_ambiguous(self, call: Term) -> bool: ...

    def would_take(self, signature: Term, call: Term) -> bool:
        """Whether a new method with this signature would win the call."""


def is_ambiguous(table: MethodTable, first: Method, second: Method) -> bool:
    """One method cannot take a union of calls, so it is enough if each member has its own."""

    def work(engine: Intersector) -> bool:
        overlap = checks.ambiguous_overlap(engine, first, second, table.indexed.applicable)
        return overlap is not None and not all(
            checks.is_covered(engine, piece, first, second, table.indexed.applicable)
            for piece in _pieces(engine, overlap)
        )

    return with_engine(work, first.signature, second.signature)


def share_a_call(table: MethodTable, first: Method, second: Method) -> bool:
    pair = first.signature, second.signature
    return with_engine(lambda engine: bool(_pieces(engine, engine.meet(*pair))), *pair)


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
        return checks.ambiguous_call(first, second, overlap, table.indexed.applicable, table._universe, tried)

    while len(tried) < _TRIES and (example := with_engine(work, first.signature, second.signature)):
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
    added, waiting = list[Method](), [(first, second)]
    try:
        while waiting and len(added) <= _MOST_FIXES:
            one, other = waiting.pop(0)
            if not is_ambiguous(table, one, other):
                continue
            pieces = with_engine(partial(_uncovered, table, one, other, is_exact), one.signature, other.signature)
            new = [Method(piece, None) for piece in pieces]
            for method in new:
                if with_engine(partial(table.indexed.equivalent, signature=method.signature), method.signature):
                    return []  # it would replace a method
                table.indexed.add(method)
                added.append(method)
            if is_ambiguous(table, one, other):
                return []  # it would not win
            waiting += checks.overlapping_pairs(table.indexed, new)
        return [] if waiting or len(added) > _MOST_FIXES else [method.signature for method in added]
    finally:
        for method in added:
            table.indexed.discard(method)


def _uncovered(table: MethodTable, one: Method, other: Method, is_exact: bool, engine: Intersector) -> list[Term]:
    pieces = _pieces(engine, engine.meet(one.signature, other.signature))
    pieces = [piece for piece in pieces if not checks.is_covered(engine, piece, one, other, table.indexed.applicable)]
    return pieces if is_exact else [_unlinked(engine, piece) for piece in pieces]


def _may_be_written(signatures: list[Term], is_built_by_julia: bool) -> bool:
    """Raw text could be any code. Julia builds a type with some only if it wrote that text itself, for a value."""
    literals = [node for term in signatures for node in subterms(term) if type(node) is Value and node.is_opaque]
    is_spelled = len(signatures) == 1 and not any('literal("' in literal.text for literal in literals)
    return not literals or (is_built_by_julia and is_spelled)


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
    call = found.example
    offers = filter(None, (_fix(table, first, second, is_exact) for is_exact in (True, False)))
    offers = filter(lambda new: _may_be_written(new, is_built_by_julia=bool(julia and call)), offers)
    if fixes := next(
        (new for new in offers if not (julia and call) or any(julia.would_take(s, call) for s in new)), None
    ):
        found.fix = make_union(fixes)
        found.definitions = [as_method(fix) + ' = error("not implemented")' for fix in fixes]
    return found
