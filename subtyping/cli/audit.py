"""Audits a package: ambiguities, undefined static parameters, and the pairs on which Julia is slow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Final

from ..dispatch.methods import Ambiguity, Method
from ..dispatch.table import MethodTable
from ..errors import SubtypingError
from ..julia.bridge import SlowPair
from ..julia.exports import Export, ExportedMethod
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.printer import show_briefly
from ..syntax.tree import WhereClause
from ..syntax.universe import Universe, reading, scope_of
from ..terms.nodes import Term

# An ordinary pair takes microseconds. One that takes this long is felt when the package loads.
SLOW_SECONDS: Final = 0.02
_SHOWN_PAIRS: Final = 5
_WIDTH: Final = 300


@dataclass
class Audit:
    export: Export
    universe: Universe
    ambiguities: list[Ambiguity] = field(default_factory=list)
    undefined: list[tuple[Method, str]] = field(default_factory=list)
    unread: list[tuple[ExportedMethod, str]] = field(default_factory=list)
    pairs: list[SlowPair] | None = None  # None if Julia was not timed

    @property
    def slow_pairs(self) -> list[SlowPair]:
        return [pair for pair in self.pairs or [] if pair.hung or pair.seconds >= SLOW_SECONDS]

    @property
    def shown_pairs(self) -> list[SlowPair]:
        return (self.pairs or [])[: max(_SHOWN_PAIRS, len(self.slow_pairs))]

    @property
    def is_clean(self) -> bool:
        return not (self.ambiguities or self.undefined or self.slow_pairs or self.unread)

    def _signature(self, method: ExportedMethod) -> str:
        try:
            return str(self.universe.parse(method.signature))
        except SubtypingError:
            return method.signature

    def _place(self, method: ExportedMethod) -> dict[str, Any]:
        return {"signature": self._signature(method), "module": method.module, "file": method.file, "line": method.line}

    def to_record(self) -> dict[str, Any]:
        return {
            "packages": self.export.packages,
            "julia_version": self.export.julia_version,
            "methods": sum(method.own for method in self.export.methods),
            "ambiguities": [
                {"first": self._place(found.first.value), "second": self._place(found.second.value)}
                | {"example": found.example and str(found.example), "fix": found.fix and str(found.fix)}
                for found in self.ambiguities
            ],
            "undefined_parameters": [
                self._place(method.value) | {"parameter": name} for method, name in self.undefined
            ],
            "slowest_pairs": None
            if self.pairs is None
            else [
                {
                    "first": self._place(pair.first),
                    "second": self._place(pair.second),
                    "seconds": pair.seconds,
                    "hung": pair.hung,
                }
                for pair in self.shown_pairs
            ],
            "unread": [self._place(method) | {"reason": reason} for method, reason in self.unread],
        }

    def _lines(self, *methods: ExportedMethod) -> list[str]:
        texts = [self._signature(method) for method in methods]
        texts = [text if len(text) <= _WIDTH else f"{text[:_WIDTH]} …" for text in texts]
        return [
            line
            for text, method in zip(texts, methods, strict=True)
            for line in (f"  {text}", f"      at {method.file}:{method.line}")
        ]

    def __str__(self) -> str:
        lines = []
        for found in self.ambiguities:
            lines += ["Ambiguous:", *self._lines(found.first.value, found.second.value)]
            lines.append(f"  example call: {show_briefly(found.example, _WIDTH) if found.example else 'none found'}")
            fix = f"define {show_briefly(found.fix, _WIDTH)}" if found.fix else "no one signature beats both"
            lines.append(f"  fix: {fix}\n")
        for method, name in self.undefined:
            lines += [f"A call can leave {name} undefined:", *self._lines(method.value), ""]
        for pair in self.shown_pairs:
            took = f"hangs (over {pair.seconds:g} s)" if pair.hung else f"takes {pair.seconds * 1000:,.1f} ms"
            lines += [
                f"{'Slow' if pair in self.slow_pairs else 'Among the slowest'}: Julia {took} on",
                *self._lines(pair.first, pair.second),
                "",
            ]
        for exported, reason in self.unread:
            lines += [f"Not checked ({reason}):", *self._lines(exported), ""]
        own = sum(method.own for method in self.export.methods)
        slow = "not timed, which needs Julia" if self.pairs is None else len(self.slow_pairs)
        lines.append(f"{', '.join(self.export.packages)}: {own:,} methods, in Julia {self.export.julia_version}")
        counts = f"ambiguities: {len(self.ambiguities)}; undefined static parameters: {len(self.undefined)}"
        lines.append(f"{counts}; slow pairs: {slow}")
        return "\n".join(lines)


def audit(export: Export, progress: Callable[[str], None]) -> Audit:
    result = Audit(export, export.universe())
    table = MethodTable(universe=result.universe)
    unused: dict[Method, list[str]] = {}  # for each of the package's own methods
    progress(f"Reading {len(export.methods):,} signatures")
    # The package's own come last, so that they replace an equivalent signature as they do in Julia.
    for exported in sorted(export.methods, key=lambda method: bool(method.own)):
        try:
            signature, idle = _read(exported.signature, result.universe)
            method = table.add(signature, exported)
        except SubtypingError as error:
            result.unread.append((exported, str(error).partition("\n")[0]))
            continue
        if exported.own:
            unused[method] = idle
    progress("Looking for ambiguities")
    result.ambiguities = table.ambiguities(unused.keys())
    progress("Looking for undefined static parameters")
    result.undefined = [(method, name) for method, name in table.undefined_parameters() if method in unused]
    result.undefined += [(method, name) for method in table for name in unused.get(method, [])]
    return result


def _read(signature: str, universe: Universe) -> tuple[Term, list[str]]:
    """The type of a signature, and the variables that it has no trace of, as in `f(x) where T`."""

    def read() -> tuple[Term, list[str]]:
        tree, text = read_type(signature)
        term, used = Evaluator(scope_of(universe), text).signature(tree)
        binders = tree.binders if isinstance(tree, WhereClause) else []
        return term, [binder.name for binder in binders if binder.name not in used]

    return reading(signature, read)
