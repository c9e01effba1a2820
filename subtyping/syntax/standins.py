"""Writes the declarations that some types need, each as one line with no fields."""

from ..terms.binding import subterms
from ..terms.intern import ANY
from ..terms.nodes import Data, Head, Term, Var
from .printer import show, show_binder


def declarations(*types: Term) -> str:
    """Julia text that declares each name in these types that is not Julia's own, in an order that Julia accepts."""
    lines: list[str] = []
    seen: set[Head] = set()

    def visit(term: Term) -> None:
        for node in subterms(term):
            if type(node) is Data and ":" not in node.head.key and node.head not in seen:
                seen.add(head := node.head)
                supertype = list(head.ancestors.values())[1]
                for part in *head.parameters, supertype:
                    visit(part)
                lines.append(_declaration(head.name, head.abstract, head.parameters, supertype))

    for term in types:
        visit(term)
    return "".join(lines)


def _declaration(name: str, abstract: bool, parameters: tuple[Var, ...], supertype: Term) -> str:
    if name.startswith("typeof("):
        return f"function {name.removeprefix('typeof(')[:-1]} end\n"
    name += f"{{{', '.join(map(show_binder, parameters))}}}" if parameters else ""
    name += "" if supertype is ANY else f" <: {show(supertype)}"
    return f"{'abstract type' if abstract else 'struct'} {name} end\n"
