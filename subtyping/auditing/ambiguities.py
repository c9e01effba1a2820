"""From an ambiguous pair to a call that shows it, and methods that mend it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Final, Protocol

from ..dispatch import ambiguity
from ..dispatch.buildable import buildable
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..intersection.general.widening import Widener
from ..intersection.intersector import Intersector
from ..queries import is_subtype
from ..solver import narrow_scopes
from ..syntax.signatures import without_keywords
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders, rename, subterms
from ..terms.build import make_variable
from ..terms.builtins import is_type_of_type
from ..terms.nodes import Term, Tuple, Value, Var
from ..terms.substitution import Substitution
from .changes import harm_of
from .findings import Ambiguous
from .tables import AMBIGUOUS, is_ambiguous, open_pieces, selected

# Julia is asked about this many examples of one pair.
_TRIES: Final = 4
# A fix may be ambiguous with a third method, and need a fix of its own. No more methods than this are offered.
_MOST_FIXES: Final = 8
# The share of a function's methods that makes a bound its convention.
_CONVENTION: Final = 0.9


class Witness(Protocol):
    """A real Julia, with the methods loaded."""

    def is_ambiguous(self, call: Term) -> bool: ...

    def would_take(self, signature: Term, call: Term) -> bool:
        """Whether a new method with this signature would win the call."""


def share_a_call(first: Method, second: Method) -> bool:
    pair = first.signature, second.signature
    return with_engine(lambda engine: bool(ambiguity.shared_pieces(engine, engine.meet(*pair))), *pair)


def _examples(table: MethodTable, first: Method, second: Method) -> Iterator[Term]:
    tried: list[Term] = []

    def work(engine: Intersector) -> Term | None:
        overlap = buildable(engine, engine.meet(first.signature, second.signature))
        return ambiguity.ambiguous_call(first, second, overlap, table.indexed.applicable, table.universe, tried)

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
            pieces = open_pieces(table, one, other)
            pieces = pieces if is_exact else [with_engine(partial(_unlinked, calls=piece), piece) for piece in pieces]
            new = [Method(piece, None) for piece in pieces]
            for method in new:
                if with_engine(partial(table.indexed.equivalent, signature=method.signature), method.signature):
                    return []  # it would replace a method
                table.indexed.add(method)
                added.append(method)
            if is_ambiguous(table, one, other):
                return []  # it would not win
            waiting += ambiguity.overlapping_pairs(table.indexed, new)
        return [] if waiting or len(added) > _MOST_FIXES else [method.signature for method in added]
    finally:
        for method in added:
            table.indexed.discard(method)


def _may_be_written(signatures: list[Term], is_built_by_julia: bool) -> bool:
    """Raw text could be any code. Julia builds a type with some only if it wrote that text itself, for a value."""
    literals = [node for term in signatures for node in subterms(term) if type(node) is Value and node.is_opaque]
    is_spelled = len(signatures) == 1 and not any('literal("' in literal.text for literal in literals)
    return not literals or (is_built_by_julia and is_spelled)


def described(
    table: MethodTable, first: Method, second: Method, julia: Witness | None, test_finds: bool | None
) -> Ambiguous | None:
    """None if Julia is at hand, and neither confirms a call nor reports the pair itself."""
    found = Ambiguous((first.value, second.value), missed_by_test=None if test_finds is None else not test_finds)
    found.example = call = next(
        (call for call in _examples(table, first, second) if not julia or julia.is_ambiguous(call)), None
    )
    found.confirmed = bool(call) if julia else None
    if found.confirmed is False and not test_finds:
        return None
    # The twin of a method with keywords gets the fix of that method.
    for is_exact in () if without_keywords(first.signature) else (True, False):
        fixes = _fix(table, first, second, is_exact)
        if not fixes or not _may_be_written(fixes, is_built_by_julia=bool(julia and call)):
            continue
        is_winner = not (julia and call) or any(julia.would_take(signature, call) for signature in fixes)
        if is_winner and all(_is_only_ambiguous(table, signature) for signature in fixes) and not harm_of(table, fixes):
            found.fixes = fixes
            break
    return found


def _is_only_ambiguous(table: MethodTable, signature: Term) -> bool:
    """Whether two methods take all of its calls, and none wins them all. A search for harm could miss a call."""
    return selected(table, signature) == AMBIGUOUS


def narrowed(
    table: MethodTable, method: Method, rivals: list[Method], family: Callable[[Method], list[Method]]
) -> Term | None:
    """The signature with a bound on one argument that has none, such as `io::IO`, if that ends every ambiguity.

    The bound has to be the function's convention, which nearly all of its `family` of methods keep. What a rival
    alone asks for says nothing of this method: `==(::Tag, ::Missing)` is no fix for `==(::Tag, other)`.
    """
    row = intern.core(method.signature).parts
    for place, slot in () if without_keywords(method.signature) else enumerate(row):
        # No rival says what the body needs of `Type{T}`, but a conversion is most often to a number.
        is_target = is_type_of_type(slot) and place > 0
        for bound in _number(table.universe) if is_target else dict.fromkeys(_column(rivals, place)):
            tighter = _bounded(method.signature, place, bound) if bound.head and bound.head.abstract else None
            if tighter and _ends_all(table, method, Method(tighter, None)):
                usual = [] if is_target else _column([other for other in family(method) if not other.value.own], place)
                keeping = sum(is_subtype(other, bound) for other in usual)
                if is_target or keeping > max(len(rivals), _CONVENTION * len(usual)):
                    return tighter
    return None


def _bounded(signature: Term, place: int, bound: Term) -> Term | None:
    """None unless what stands there has no bound yet."""
    variables, body = open_binders(signature)
    if type(body) is not Tuple or place >= len(body.elements) or bound is intern.ANY:
        return None
    if (slot := body.elements[place]) is intern.ANY:
        row = (*body.elements[:place], bound, *body.elements[place + 1 :])
        return close_binders(variables, intern.tuple_(row, body.tail, body.length))
    free = slot.parts[0] if is_type_of_type(slot) else slot
    if type(free) is not Var or free.upper is not intern.ANY or free.lower is not intern.BOTTOM:
        return None
    new = make_variable(free.name, upper=bound)
    return close_binders([new if old is free else old for old in variables], Substitution({free: new}).of(body))


def _number(universe: Universe | None) -> list[Term]:
    return [universe.parse("Core.Number")] if universe else []


def _column(methods: list[Method], place: int) -> list[Term]:
    """What each of them asks for at this place."""
    opened = [open_binders(method.signature) for method in methods]
    rows = [(variables, body.elements) for variables, body in opened if type(body) is Tuple]
    return [close_binders(variables, row[place]) for variables, row in rows if place < len(row)]


def _ends_all(table: MethodTable, old: Method, new: Method) -> bool:
    table.indexed.discard(old)
    table.indexed.add(new)
    try:
        return not any(is_ambiguous(table, *pair) for pair in ambiguity.overlapping_pairs(table.indexed, [new]))
    finally:
        table.indexed.discard(new)
        table.indexed.add(old)
