"""What a change of methods does to calls: the diff of two versions, and the check that a fix does no harm.

Only a signature that has come or gone, or a type whose declaration has changed, can change a call. So each old method
is met with each of those, and that region is searched for a call that it took and no longer takes. A search that finds
nothing is slow, so none is made for a kind of change that the new methods rule out.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Final, NamedTuple

from ..dispatch.buildable import buildable
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Method
from ..dispatch.specificity import more_specific
from ..dispatch.table import MethodTable
from ..errors import SubtypingError
from ..explanation.examples import Examples, is_ordinary
from ..julia.exports import Export
from ..julia.session import Session
from ..queries import is_equivalent, is_subtype
from ..relation.screens import plainly_disjoint
from ..syntax.printer import show_qualified
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import subterms
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import Term
from .ownership import path_of
from .tables import AMBIGUOUS, NONE, ReadExport, is_ambiguous, selected

LOST, REROUTED = "lost", "rerouted"
KINDS: Final = LOST, AMBIGUOUS, REROUTED
_CONTEXT: Final = 20  # the rival signatures whose types an example may use
_DECLARED: Final = re.compile(
    r"(?:function|(?:mutable )?struct|(?:abstract|primitive) type) ((?:var\"[^\"]*\"|[^\s{])+)"
)
# Closures and the bodies of methods with keywords have numbered names, and nobody calls them from outside.
_NUMBERED: Final = re.compile(r'\A(?:let .*?; )?Core\.Tuple\{(?:typeof\()?[\w.]*var"#')
# The kind of change to a call, if any, and the method that takes it now.
_Verdict = tuple[str | None, Method | None]


class Change(NamedTuple):
    kind: str
    example: Term
    old: Method
    new: Method | None


class _Suspect(NamedTuple):
    """An old method, some calls of which it may have lost, and the ways in which it may have."""

    method: Method
    calls: Term
    kinds: tuple[str, ...]


def _met_by(old: MethodTable, added: Term) -> Iterator[_Suspect]:
    """A new signature takes nothing from a method that beats it."""
    for method in old.indexed.overlapping(added):
        if not plainly_disjoint(added, method.signature) and not more_specific(method.signature, added):
            kinds = (REROUTED,) if more_specific(added, method.signature) else (AMBIGUOUS,)
            yield _Suspect(method, _shared(added, method.signature), kinds)


def changes_in(
    old: MethodTable,
    suspects: Iterable[_Suspect],
    verdict: Callable[[Term, Method], _Verdict],
    is_served: Callable[[Term], bool] = lambda calls: False,
) -> Iterator[Change]:
    """At most one of each kind for a suspect. `verdict` is asked only of calls that its method took.

    A lost call is not looked for among those that one new method takes all of, which `is_served` tells.
    """
    for method, calls, kinds in suspects:
        for kind in kinds if calls is not BOTTOM else ():
            is_safe = is_served if kind == LOST else lambda calls: False
            if example := _example(old, method, calls, is_safe, partial(_is_of_kind, kind, verdict, method)):
                yield Change(kind, example, method, verdict(example, method)[1])


def _shared(one: Term, other: Term) -> Term:
    return with_engine(lambda engine: buildable(engine, engine.meet(one, other)), one, other)


def _is_of_kind(kind: str, verdict: Callable[[Term, Method], _Verdict], method: Method, call: Term) -> bool:
    return verdict(call, method)[0] == kind


def _example(
    old: MethodTable, method: Method, calls: Term, is_safe: Callable[[Term], bool], is_changed: Callable[[Term], bool]
) -> Term | None:
    def may_be_its(part: Term) -> bool:
        """It has to beat each method that takes all of these calls."""
        above = with_engine(lambda solver: old.indexed.applicable(solver, part), part)
        return all(m is method or more_specific(method.signature, m.signature) for m in above) and not is_safe(part)

    def is_wanted(call: Term) -> bool:
        return is_ordinary(call) and selected(old, call) is method and is_changed(call)

    if not may_be_its(calls):
        return None
    context = [calls, *[other.signature for other in old.indexed.overlapping(calls)][:_CONTEXT]]
    return Examples(context, old.universe).find(calls, may_be_its, is_wanted)


def harm_of(table: MethodTable, signatures: list[Term]) -> Change | None:
    """A working call that these new methods would take, or make ambiguous."""
    after = MethodTable(universe=table.universe)
    for method in {method for signature in signatures for method in table.indexed.overlapping(signature)}:
        after.indexed.add(method)
    for signature in signatures:
        after.indexed.add(Method(signature, None))

    def verdict(call: Term, method: Method) -> _Verdict:
        return None if selected(after, call) is method else REROUTED, None

    suspects = (each._replace(kinds=(REROUTED,)) for signature in signatures for each in _met_by(table, signature))
    return next(changes_in(table, suspects, verdict), None)


def _by_name(export: Export) -> dict[str, str]:
    matches = filter(None, map(_DECLARED.match, export.declarations.splitlines()))
    return {match[1].removeprefix("Main."): match.string for match in matches}


def _completed(export: Export, other: Export) -> Export:
    """An export has only what its own methods meet. So it gets the other's types, and the other's foreign methods."""
    own = _by_name(export)
    declarations = "\n".join([*own.values(), *[line for name, line in _by_name(other).items() if name not in own]])
    foreign = (
        [method for method in other.methods if not method.own] if export.julia_version == other.julia_version else []
    )
    known = {method.signature for method in export.methods}
    methods = [*[method for method in foreign if method.signature not in known], *export.methods]
    return replace(
        export, declarations=declarations, methods=tuple(m for m in methods if not _NUMBERED.match(m.signature))
    )


def _parsed(text: str, universe: Universe) -> Term | None:
    try:
        return universe.parse(text)
    except SubtypingError:
        return None


class Diff:
    def __init__(self, old: Export, new: Export) -> None:
        self.old, self.new = ReadExport(_completed(old, new)), ReadExport(_completed(new, old))
        self._before, self._after = _by_name(old), _by_name(new)
        self._packages = {*old.packages, *new.packages}
        self._old_methods = {method.value.signature: method for method in self.old}
        # The type of the same spelling in the other version, if that has one.
        self._moved = cache(lambda term, universe: _parsed(show_qualified(term), universe))

    def _has_only_types_of(self, call: Term, declared: dict[str, str]) -> bool:
        heads = [node.head for node in subterms(call) if node.head and path_of(node.head)[0] in self._packages]
        names = {name.replace('var"', "").replace('"', "") for name in declared}
        return all(".".join(head.path) in names for head in heads)

    def _verdict(self, call: Term, method: Method) -> _Verdict:
        if not self._has_only_types_of(call, self._before):
            return None, None  # nobody could make this call
        moved = self._moved(call, self.new.universe)
        now = selected(self.new.table, moved) if moved and self._has_only_types_of(call, self._after) else NONE
        if isinstance(now, str):
            return LOST if now == NONE else AMBIGUOUS, None
        return None if self._is_twin(method, now) else REROUTED, now

    def _is_twin(self, old: Method, new: Method) -> bool:
        was = self._moved(old.signature, self.new.universe)
        return was is not None and is_equivalent(was, new.signature)

    def _possible(self, method: Method, calls: Term) -> tuple[str, ...]:
        """None can be lost if one new method takes them all, and none is ambiguous if no two are tied."""
        moved, table = self._moved(calls, self.new.universe), self.new.table
        if moved is None:
            return KINDS
        above = with_engine(lambda solver: table.indexed.applicable(solver, moved), moved)
        rivals = [
            rival
            for rival in table.indexed.overlapping(moved)
            if not any(more_specific(other.signature, rival.signature) for other in above)
            and self._may_gain(rival, _shared(moved, rival.signature), method)
        ]
        is_possible = {
            LOST: not above,
            AMBIGUOUS: any(is_ambiguous(table, *pair) for pair in itertools.combinations(rivals, 2)),
            REROUTED: not all(self._is_twin(method, rival) for rival in rivals),
        }
        return tuple(kind for kind in KINDS if is_possible[kind])

    def _is_served(self, calls: Term) -> bool:
        if (moved := self._moved(calls, self.new.universe)) is None or not self._has_only_types_of(calls, self._after):
            return False
        return bool(with_engine(lambda solver: self.new.table.indexed.applicable(solver, moved), moved))

    def _may_gain(self, rival: Method, calls: Term, method: Method) -> bool:
        """Not if the old version had this rival, with all of these calls, and the method did not beat it there."""
        was = self._old_methods.get(rival.value.signature)
        if calls is BOTTOM or was in (None, method) or more_specific(method.signature, was.signature):
            return calls is not BOTTOM
        before = self._moved(calls, self.old.universe)
        return before is None or not is_subtype(before, was.signature)

    def _suspects(self) -> Iterator[_Suspect]:
        kept = {method.value.signature for method in self.new}
        for added in [method.signature for method in self.new if method.value.signature not in self._old_methods]:
            if moved := self._moved(added, self.old.universe):
                yield from _met_by(self.old.table, moved)
        yield from (_Suspect(m, m.signature, KINDS) for m in self.old if m.value.signature not in kept)
        for region in self._with_changed_types():
            for method in self.old.table.indexed.overlapping(region):
                yield _Suspect(method, _shared(region, method.signature), KINDS)

    def _with_changed_types(self) -> Iterator[Term]:
        longest = max([len(intern.core(method.signature).parts) for method in self.old], default=0)
        for name in sorted(self._before.keys() & self._after.keys()):
            headings = {side[name].partition(name)[2].replace(" 8 end", " end") for side in (self._before, self._after)}
            is_own = name.partition(".")[0] in self._packages and "#" not in name
            if len(headings) == 2 and is_own and (changed := _parsed(name, self.old.universe)):
                yield from (intern.tuple_((*[ANY] * place, changed), ANY) for place in range(1, longest))

    def changes(self) -> list[Change]:
        found: dict[tuple[str, Method, Method | None], Change] = {}
        suspects = (
            _Suspect(method, calls, tuple(kind for kind in self._possible(method, calls) if kind in kinds))
            for method, calls, kinds in self._suspects()
            if calls is not BOTTOM
        )
        for change in changes_in(self.old.table, suspects, self._verdict, self._is_served):
            found.setdefault((change.kind, change.old, change.new), change)
        return sorted(found.values(), key=lambda c: (KINDS.index(c.kind), c.old.value.file, c.old.value.line))


def is_confirmed(change: Change, old: Session | None, new: Session | None) -> bool:
    """Whether each Julia that is at hand selects what the change says."""

    def agrees(session: Session | None, expected: Method | None, *otherwise: str) -> bool:
        if session is None:
            return True
        [[_, verdict]] = session.ask("winner", show_qualified(change.example))
        found = session.methods.get(verdict)
        return (
            found.signature == expected.value.signature if found and expected else not expected and verdict in otherwise
        )

    failures = [AMBIGUOUS] if change.kind == AMBIGUOUS else [NONE, "unbuildable"]
    return agrees(old, change.old) and agrees(new, change.new, *failures)
