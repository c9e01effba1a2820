"""The methods of an export, read into a method table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..dispatch import ambiguity
from ..dispatch.indexed import with_engine
from ..dispatch.methods import AmbiguityError, Method, NoMethodError
from ..dispatch.table import MethodTable
from ..errors import SubtypingError
from ..julia.exports import Export, ExportedMethod
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.tree import WhereClause
from ..syntax.universe import Universe, from_text, scope_of
from ..terms.nodes import Term

AMBIGUOUS, NONE = "ambiguous", "none"


class ReadExport:
    """Each method's value is its entry in the export."""

    def __init__(self, export: Export) -> None:
        self.universe = export.universe()
        self.table = MethodTable(universe=self.universe)
        self.methods: dict[ExportedMethod, Method] = {}
        self.unread: list[tuple[ExportedMethod, str]] = []
        # The variables of each signature, and those that it has no trace of, as in `f(x) where T`.
        self.variables: dict[ExportedMethod, tuple[list[str], list[str]]] = {}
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
                self.methods[exported], self.variables[exported] = self.table.add(signature, exported), (used, idle)
            except SubtypingError as error:
                self.unread.append((exported, str(error).partition("\n")[0]))
        self.methods = {exported: method for exported, method in self.methods.items() if method in self.table.indexed}

    def __iter__(self) -> Iterator[Method]:
        return iter(self.methods.values())


def _read(signature: str, universe: Universe) -> tuple[Term, list[str], list[str]]:
    tree, text = read_type(signature)
    term, used = Evaluator(scope_of(universe), text).signature(tree)
    binders = tree.binders if isinstance(tree, WhereClause) else []
    return term, used, [binder.name for binder in binders if binder.name not in used]


def selected(table: MethodTable, call: Term) -> Method | str:
    """The method, or `AMBIGUOUS` or `NONE`."""
    try:
        return table.lookup(call).method
    except (AmbiguityError, NoMethodError) as error:
        return AMBIGUOUS if isinstance(error, AmbiguityError) else NONE


def open_pieces(table: MethodTable, first: Method, second: Method) -> list[Term]:
    work = partial(ambiguity.open_pieces, first=first, second=second, applicable=table.indexed.applicable)
    return with_engine(work, first.signature, second.signature)


def is_ambiguous(table: MethodTable, first: Method, second: Method) -> bool:
    return bool(open_pieces(table, first, second))
