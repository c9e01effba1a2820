"""Makes the checks, on a stored export or on packages that Julia has loaded."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..dispatch import ambiguity, parameters
from ..dispatch.indexed import with_engine
from ..dispatch.methods import Method
from ..dispatch.table import MethodTable
from ..julia.exports import Export, ExportedMethod
from ..julia.session import Session
from ..questions.functions import owner_of
from ..syntax.printer import show_qualified
from ..syntax.scope import julia_library
from ..syntax.signatures import without_keywords
from ..terms.nodes import Term
from . import causes
from .ambiguities import described, share_a_call
from .findings import AMBIGUITIES, PARAMETERS, PIRACY, SLOW, Ambiguous, Audit, Entry, Pirate, Undefined
from .ownership import Settings, belongs_to, is_named
from .tables import ReadExport, is_ambiguous, selected


def _undefined(read: ReadExport, among: Iterable[ExportedMethod]) -> list[Entry]:
    """Each with a call that selects the method and gives the variable no value."""
    found: list[Entry] = []
    for exported in [exported for exported in among if exported in read.methods and exported.unguarded != ()]:
        method, (used, idle) = read.methods[exported], read.variables[exported]
        work = partial(
            parameters.undefined_parameters, method=method, applicable=read.table.indexed.applicable, names=used
        )
        for name in (*with_engine(work, method.signature), *idle):
            if exported.unguarded is None or name in exported.unguarded:
                place = used.index(name) if name in used else None
                is_wanted = partial(_leaves_undefined, read.table, method, place)
                if example := parameters.call_without(method, place, is_wanted, read.universe):
                    found.append(Undefined((exported,), name, example))
    return found


def _leaves_undefined(table: MethodTable, method: Method, place: int | None, call: Term) -> bool:
    return selected(table, call) is method and (place is None or table.lookup(call).static_parameters[place] is None)


class _Julia:
    def __init__(self, session: Session) -> None:
        self._session = session

    def is_ambiguous(self, call: Term) -> bool:
        return self._session.ask("confirm", show_qualified(call)) == [["verdict", "true"]]

    def would_take(self, signature: Term, call: Term) -> bool:
        return self._session.ask("wins", f"({show_qualified(signature)}, {show_qualified(call)})") == [
            ["verdict", "true"]
        ]


def _family(read: ReadExport, session: Session | None, method: Method) -> list[Method]:
    """All the methods of its function. A live Julia writes them only when asked."""
    if session and (number := {each: n for n, each in session.methods.items()}.get(method.value)):
        session.ask("family", number)
        read.extend(session.export())
    return [other for other in read if owner_of(other.signature) is owner_of(method.signature)]


def _ambiguities(
    read: ReadExport, export: Export, pairs: dict[tuple[Method, Method], bool | None], session: Session | None
) -> list[Ambiguous]:
    """`pairs` come each with whether `Test` reports it. Of several packages, only what their meeting causes counts."""
    families = {record[0]: record[1] for record in session.greeting("extension")} if session else {}
    nameable: dict[str, list[str]] = {}
    for owner, name in session.greeting("nameable") if session else ():
        nameable.setdefault(owner, []).append(name)

    def is_meeting(pair: tuple[Method, Method]) -> bool:
        homes = {families.get(m.value.root_module, m.value.root_module) for m in pair if m.value.own}
        return len(export.packages) == 1 or len(homes) == 2

    julia = _Julia(session) if session else None
    real = [pair for pair in filter(is_meeting, pairs) if pairs[pair] or is_ambiguous(read.table, *pair)]
    findings = list(filter(None, (described(read.table, *pair, julia, pairs[pair]) for pair in real)))
    causes.blame(findings, read, partial(_family, read, session))
    causes.write_fixes(findings, read, families, nameable)
    return findings


def _in_order(audit: Audit, export: Export, read: ReadExport) -> Audit:
    audit.terms = {exported.signature: method.signature for exported, method in read.methods.items()}
    audit.absent_extensions = list(export.absent_extensions)
    audit.own_modules |= {*export.packages, *[method.root_module for method in export.methods if method.own]}
    audit.loaded_modules |= {"Base", "Core", *audit.own_modules, *[method.root_module for method in export.methods]}
    audit.findings += [Pirate((method,)) for method in export.methods if method.pirate and PIRACY in audit.checks]
    audit.findings.sort(key=lambda found: (found.check, [(m.file, m.line, m.signature) for m in found.methods]))
    return audit


def apply(settings: Settings, audit: Audit) -> None:
    """Drops the findings that the package has ruled out."""

    def is_kept(found: Entry) -> bool:
        terms = [term for method in found.methods if (term := audit.terms.get(method.signature))]
        if any(is_named(owner_of(without_keywords(term) or term), settings.ignore) for term in terms):
            return False
        return not (isinstance(found, Pirate) and any(belongs_to(term, settings.treat_as_own) for term in terms))

    audit.findings = list(filter(is_kept, audit.findings))


def audit_export(export: Export, wanted: Collection[str], session: Session | None) -> Audit:
    """With a session, Julia confirms each ambiguity."""
    own, read = [method for method in export.methods if method.own], ReadExport(export)
    can_make = {PIRACY: all(method.pirate is not None for method in own), SLOW: False}
    made = [check for check in wanted if can_make.get(check, True)]
    audit = Audit(export.packages, export.julia_version, len(own), read.universe, made, unread=read.unread)
    if AMBIGUITIES in made:
        ours = [read.methods[method] for method in own if method in read.methods]
        pairs = dict.fromkeys(ambiguity.overlapping_pairs(read.table.indexed, ours))
        audit.findings += _ambiguities(read, export, pairs, session)
    audit.findings += _undefined(read, own) if PARAMETERS in made else []
    return _in_order(audit, export, read)


def audit_loaded(session: Session, wanted: Collection[str]) -> Audit:
    """Julia rules out what is plainly fine, so only the few signatures that are left have to be written and read."""
    julia_library()  # while Julia loads
    methods = session.methods
    suspects = session.ask("pairs") if AMBIGUITIES in wanted else []
    read = ReadExport(session.export())

    def pair(record: list[str]) -> tuple[Method, Method]:
        return read.methods[methods[record[1]]], read.methods[methods[record[2]]]

    suspects = [record for record in suspects if {methods[number] for number in record[1:3]} <= read.methods.keys()]
    with ThreadPoolExecutor(1) as meanwhile:
        asked = {check: meanwhile.submit(session.ask, check) for check in (PARAMETERS, PIRACY) if check in wanted}
        suspects = [record for record in suspects if record[3] == "true" or share_a_call(*pair(record))]
    doubtful = [methods[number] for _, number in asked[PARAMETERS].result()] if PARAMETERS in asked else []
    for future in asked.values():
        future.result()
    for request in ([("types", "")] if suspects or doubtful else []) + [("around", " ".join(r[1:3])) for r in suspects]:
        session.ask(*request)
    pairs: dict[tuple[Method, Method], bool | None] = {pair(record): record[3] == "true" for record in suspects}
    read.extend(session.export())
    findings = [*_ambiguities(read, session.export(), pairs, session), *_undefined(read, doubtful)]
    export, made = session.export(), [check for check in wanted if check != SLOW]
    count = int(session.greeting("julia")[0][2])
    audit = Audit(export.packages, export.julia_version, count, read.universe, made, findings, read.unread)
    audit.own_modules = {name for name, _ in session.greeting("extension")}
    audit.loaded_modules = {name for [name] in session.greeting("loaded")}
    return _in_order(audit, export, read)
