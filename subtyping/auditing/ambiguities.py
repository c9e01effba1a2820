"""From an ambiguous pair to a call that shows it, and methods that mend it."""

import copy
import re
from collections.abc import Callable, Iterator
from typing import Final

from ..dispatch import checks
from ..dispatch.buildable import buildable
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..intersection.closed import Intersector
from ..syntax.signatures import as_method
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.build import make_union
from ..terms.nodes import Term
from .findings import Ambiguous

# Julia is asked about this many examples of one pair.
_TRIES: Final = 4
# A fix may be ambiguous with a third method, and need a fix of its own. No more methods than this are offered.
_MOST_FIXES: Final = 8
_LITERAL: Final = re.compile(r'literal\("(\w+) ([\w.-]+)"\)')
# Whether Julia finds a call ambiguous; None if it cannot build the type.
Confirm = Callable[[Term], bool | None]


def is_ambiguous(table: MethodTable, first: Method, second: Method) -> bool:
    """One method cannot take a union of calls, so it is enough if each member has its own."""

    def work(engine: Intersector) -> bool:
        overlap = checks.ambiguous_overlap(engine, first, second, table._applicable)
        return overlap is not None and not all(
            checks.is_covered(engine, piece, first, second, table._applicable) for piece in _pieces(engine, overlap)
        )

    return table._run(work, first.signature, second.signature)


def _pieces(engine: Intersector, overlap: Term) -> list[Term]:
    variables, body = open_binders(buildable(engine, overlap))
    pieces = [close_binders(variables, member) for member in intern.members(body)]
    return [piece for piece in pieces if not checks.needs_bottom(piece)]


def _examples(table: MethodTable, first: Method, second: Method) -> Iterator[Term]:
    tried: list[Term] = []

    def work(engine: Intersector) -> Term | None:
        overlap = buildable(engine, engine.meet(first.signature, second.signature))
        return checks.ambiguous_call(first, second, overlap, table._applicable, table._universe, tried)

    while len(tried) < _TRIES and (example := table._run(work, first.signature, second.signature)):
        tried.append(example)
        yield example


def _fix(table: MethodTable, first: Method, second: Method) -> list[Term]:
    """Signatures that end this ambiguity, and bring no new one into the table. Empty if none were found."""
    trial, added, waiting = copy.copy(table), list[Method](), [(first, second)]
    while waiting and len(added) <= _MOST_FIXES:
        one, other = waiting[0]
        if not is_ambiguous(trial, one, other):
            del waiting[0]
            continue
        pair, count = (one.signature, other.signature), len(trial)
        pieces = trial._run(lambda engine, pair=pair: _pieces(engine, engine.meet(*pair)), *pair)  # type: ignore[misc]
        open_pieces = [piece for piece in pieces if not trial._run(_covering(trial, piece, one, other), *pair)]
        new = [trial.add(piece, None) for piece in open_pieces]
        if len(trial) != count + len(new) or is_ambiguous(trial, one, other):
            return []  # it would replace a method, or would not win
        added += new
        waiting += checks.overlapping_pairs(trial._methods(), new)
    return [] if waiting else [method.signature for method in added]


def _covering(table: MethodTable, piece: Term, one: Method, other: Method) -> Callable[[Intersector], bool]:
    return lambda engine: checks.is_covered(engine, piece, one, other, table._applicable)


def described(
    table: MethodTable, first: Method, second: Method, confirm: Confirm | None, test_finds: bool | None
) -> Ambiguous | None:
    """None if Julia is at hand, and neither confirms a call nor reports the pair itself."""
    found = Ambiguous((first.value, second.value), missed_by_test=None if test_finds is None else not test_finds)
    found.example = next((call for call in _examples(table, first, second) if not confirm or confirm(call)), None)
    found.confirmed = bool(found.example) if confirm else None
    if found.confirmed is False and not test_finds:
        return None
    if fixes := _fix(table, first, second):
        found.fix = make_union(fixes)
        found.definitions = [_LITERAL.sub(r"\1(\2)", as_method(fix)) + ' = error("not implemented")' for fix in fixes]
    return found
