"""From ambiguous pairs to the lines that have to change, and to fixes that their author can paste."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping

from ..dispatch.methods import Method
from ..julia.exports import ExportedMethod
from ..syntax.signatures import spelling_of, without_keywords
from ..terms.binding import subterms
from ..terms.nodes import CONCRETE, Data, Term, Value
from .ambiguities import narrowed
from .findings import Ambiguous
from .ownership import belongs_to, path_of
from .tables import ReadExport

_Line = tuple[str, int]


def _line(method: ExportedMethod) -> _Line:
    return method.file, method.line


def blame(findings: list[Ambiguous], read: ReadExport, family: Callable[[Method], list[Method]]) -> None:
    """Puts first in each pair the method whose line is in most pairs, and looks for a narrower signature for it."""
    meetings = Counter(line for found in findings for line in set(map(_line, found.methods)))
    groups: dict[_Line, list[Ambiguous]] = defaultdict(list)
    for found in findings:
        found.methods = tuple(sorted(found.methods, key=lambda m: (not m.own, -meetings[_line(m)], _line(m))))
        groups[_line(found.methods[0])].append(found)
    for group in groups.values():
        written = {
            found.methods[0] for found in group if not without_keywords(read.methods[found.methods[0]].signature)
        }
        if len(written) == 1 and not any(found.methods[1].own for found in group):
            rivals = [read.methods[found.methods[1]] for found in group]
            if tighter := narrowed(read.table, read.methods[group[0].methods[0]], rivals, family):
                for found in group:
                    found.narrowed = spelling_of(tighter).head()


def write_fixes(
    findings: list[Ambiguous], read: ReadExport, families: Mapping[str, str], nameable: Mapping[str, Collection[str]]
) -> None:
    """`families` gives each extension's package, and `nameable` the packages that each module can import."""
    twins = {}
    for found in findings:
        stripped = [without_keywords(read.methods[method].signature) for method in found.methods]
        if all(stripped):
            twins[frozenset(stripped)] = found
    for found in [found for found in findings if found.fixes]:
        roots = {path_of(node.head)[0] for fix in found.fixes for node in subterms(fix) if node.head and node.head.path}
        homes = [method.root_module for method in found.methods if method.own]
        packages = {home: families.get(home, home) for home in homes}
        mine = [home for home in packages if all(belongs_to(fix, [home, packages[home]]) for fix in found.fixes)]
        found.can_mend = list(dict.fromkeys(packages[home] for home in mine))
        # Between two packages, the one that mends it does so in an extension, which can name the other.
        given = {"Base", "Core", *packages, *packages.values()}
        known = {*given, *nameable.get(mine[0], [m.root_module for m in found.methods])} if mine else set()
        if not roots <= known:
            found.fixes = []
            continue
        twin = twins.get(frozenset(read.methods[method].signature for method in found.methods))
        imports = "".join(f"import {root}; " for root in sorted(roots - given))
        options = "; options..." if twin else ""
        found.definitions = [
            f'{imports}{spelling_of(fix).head(more=options)} = error("not implemented")' for fix in found.fixes
        ]
        if twin:
            twin.fixes, twin.definitions, twin.can_mend = found.fixes, found.definitions, found.can_mend


def oddness(example: Term | None) -> int:
    """0 for a call that somebody would make, 1 if it needs the likes of `Taylor1{Number}`, and 2 for none."""
    if example is None:
        return 2
    applied = [node for node in subterms(example) if type(node) is Data and node.head.name != "Type"]
    parameters = [(node, part) for node in applied for part in node.parts if type(part) is not Value]
    return int(any(not part.flags & CONCRETE or part.head is node.head for node, part in parameters))
