"""Writes the declarations that some types need, each as one line with no fields."""

from collections.abc import Mapping

from ..terms.binding import subterms
from ..terms.intern import ANY
from ..terms.nodes import Data, Head, Term
from .lexer import spelled
from .printer import Printer, show


def own_heads(*types: Term) -> list[Head]:
    """The names in these types that are not Julia's own, each after those that its declaration needs."""
    found: list[Head] = []
    seen: set[Head] = set()

    def visit(term: Term) -> None:
        for node in subterms(term):
            if type(node) is Data and ":" not in node.head.key and node.head not in seen:
                seen.add(head := node.head)
                for part in *head.parameters, list(head.ancestors.values())[1]:
                    visit(part)
                found.append(head)

    for term in types:
        visit(term)
    return found


def declarations(*types: Term) -> str:
    """Julia text that declares each name in these types that is not Julia's own, in an order that Julia accepts."""
    return declarations_as({head: head.name for head in own_heads(*types)})


def declarations_as(names: Mapping[Head, str]) -> str:
    return "".join(_declaration(head, names) for head in names)


def _declaration(head: Head, names: Mapping[Head, str]) -> str:
    name, supertype = names[head], list(head.ancestors.values())[1]
    if name.startswith("typeof("):
        return f"function {name.removeprefix('typeof(')[:-1]} end\n"
    binders = [Printer(variable, names).binder(variable, spelled(variable.name or "T")) for variable in head.parameters]
    name += f"{{{', '.join(binders)}}}" if binders else ""
    name += "" if supertype is ANY else f" <: {show(supertype, names)}"
    return f"{'abstract type' if head.abstract else 'struct'} {name} end\n"
