"""Makes the checks, on a stored export or on packages that Julia has loaded."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from ..dispatch import ambiguity, parameters
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..errors import SubtypingError
from ..julia.exports import Export, ExportedMethod
from ..julia.session import Session
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.printer import show_qualified
from ..syntax.scope import julia_library
from ..syntax.tree import WhereClause
from ..syntax.universe import Universe, from_text, scope_of
from ..terms.nodes import Term
from .ambiguities import Witness, described, is_ambiguous, share_a_call
from .findings import AMBIGUITIES, PARAMETERS, PIRACY, SLOW, Audit, Entry, Pirate, Undefined


class _Table:
    def __init__(self, export: Export) -> None:
        self.universe = export.universe()
        self.table = MethodTable(universe=self.universe)
        self.methods: dict[ExportedMethod, Method] = {}
        self.unread: list[tuple[ExportedMethod, str]] = []
        self._names: dict[ExportedMethod, tuple[list[str], list[str]]] = {}
        self._seen = Export(export.julia_version, export.packages, export.declarations, ())
        self.extend(export)

    def extend(self, export: Export) -> None:
        """Takes in what has come since, in a later export from the same Julia."""
        replace(export, declarations=export.declarations[len(self._seen.declarations) :]).declare_in(self.universe)
        new, self._seen = export.methods[len(self._seen.methods) :], export
        # The package's own come last, so that they replace an equivalent signature as they do in Julia.
        for exported in sorted(new, key=lambda method: bool(method.own)):
            try:
                signature, used, idle = from_text(exported.signature, partial(_read, exported.signature, self.universe))
                self.methods[exported], self._names[exported] = self.table.add(signature, exported), (used, idle)
            except SubtypingError as error:
                self.unread.append((exported, str(error).partition("\n")[0]))
        self.methods = {exported: method for exported, method in self.methods.items() if method in self.table.indexed}

    def undefined(self, among: Iterable[ExportedMethod]) -> list[Entry]:
        found: list[Entry] = []
        for exported in [exported for exported in among if exported in self.methods]:
            method, (used, idle) = self.methods[exported], self._names[exported]
            work = partial(
                parameters.undefined_parameters, method=method, applicable=self.table.indexed.applicable, names=used
            )
            found += [Undefined((exported,), name) for name in (*with_engine(work, method.signature), *idle)]
        return found


def _read(signature: str, universe: Universe) -> tuple[Term, list[str], list[str]]:
    """The type of a signature, its variables, and those that it has no trace of, as in `f(x) where T`."""
    tree, text = read_type(signature)
    term, used = Evaluator(scope_of(universe), text).signature(tree)
    binders = tree.binders if isinstance(tree, WhereClause) else []
    return term, used, [binder.name for binder in binders if binder.name not in used]


class _Julia:
    def __init__(self, session: Session) -> None:
        self._session = session

    def is_ambiguous(self, call: Term) -> bool:
        return self._session.ask("confirm", show_qualified(call)) == [["verdict", "true"]]

    def would_take(self, signature: Term, call: Term) -> bool:
        return self._session.ask("wins", f"({show_qualified(signature)}, {show_qualified(call)})") == [
            ["verdict", "true"]
        ]


def _ambiguities(
    table: MethodTable, pairs: dict[tuple[Method, Method], bool | None], julia: Witness | None
) -> list[Entry]:
    """`pairs` come each with whether `Test` reports it."""
    real = [pair for pair, test_finds in pairs.items() if test_finds or is_ambiguous(table, *pair)]
    return list(filter(None, (described(table, *pair, julia, pairs[pair]) for pair in real)))


def _in_order(audit: Audit, export: Export, read: _Table) -> Audit:
    audit.terms = {exported.signature: method.signature for exported, method in read.methods.items()}
    audit.absent_extensions = list(export.absent_extensions)
    audit.own_modules |= {*export.packages, *[method.root_module for method in export.methods if method.own]}
    audit.loaded_modules |= {"Base", "Core", *audit.own_modules, *[method.root_module for method in export.methods]}
    audit.findings += [Pirate((method,)) for method in export.methods if method.pirate and PIRACY in audit.checks]
    for found in audit.findings:
        found.methods = tuple(sorted(found.methods, key=lambda method: (not method.own, method.file, method.line)))
    audit.findings.sort(key=lambda found: (found.check, [(m.file, m.line, m.signature) for m in found.methods]))
    return audit


def audit_export(export: Export, wanted: Collection[str], session: Session | None) -> Audit:
    """With a session, Julia confirms each ambiguity."""
    own, read = [method for method in export.methods if method.own], _Table(export)
    can_make = {PIRACY: all(method.pirate is not None for method in own), SLOW: False}
    made = [check for check in wanted if can_make.get(check, True)]
    audit = Audit(export.packages, export.julia_version, len(own), read.universe, made, unread=read.unread)
    if AMBIGUITIES in made:
        ours = [read.methods[method] for method in own if method in read.methods]
        pairs = dict.fromkeys(ambiguity.overlapping_pairs(read.table.indexed, ours))
        audit.findings += _ambiguities(read.table, pairs, _Julia(session) if session else None)
    audit.findings += read.undefined(own) if PARAMETERS in made else []
    return _in_order(audit, export, read)


def audit_loaded(session: Session, wanted: Collection[str]) -> Audit:
    """Julia rules out what is plainly fine, so only the few signatures that are left have to be written and read."""
    julia_library()  # while Julia loads
    methods = session.methods
    suspects = session.ask("pairs") if AMBIGUITIES in wanted else []
    read = _Table(session.export())

    def pair(record: list[str]) -> tuple[Method, Method]:
        return read.methods[methods[record[1]]], read.methods[methods[record[2]]]

    suspects = [record for record in suspects if {methods[number] for number in record[1:3]} <= read.methods.keys()]
    with ThreadPoolExecutor(1) as meanwhile:
        asked = {check: meanwhile.submit(session.ask, check) for check in (PARAMETERS, PIRACY) if check in wanted}
        suspects = [record for record in suspects if record[3] == "true" or share_a_call(*pair(record))]
    replies = {check: future.result() for check, future in asked.items()}
    for request in ([("types", "")] if suspects else []) + [("around", " ".join(record[1:3])) for record in suspects]:
        session.ask(*request)
    pairs: dict[tuple[Method, Method], bool | None] = {pair(record): record[3] == "true" for record in suspects}
    read.extend(session.export())
    findings = _ambiguities(read.table, pairs, _Julia(session))
    findings += read.undefined([methods[number] for _, number in replies.get(PARAMETERS, [])])
    export, made = session.export(), [check for check in wanted if check != SLOW]
    count = int(session.greeting("julia")[0][2])
    audit = Audit(export.packages, export.julia_version, count, read.universe, made, findings, read.unread)
    audit.own_modules = {name for [name] in session.greeting("extension")}
    audit.loaded_modules = {name for [name] in session.greeting("loaded")}
    return _in_order(audit, export, read)
