"""Prints a tuple type as the call, or the method, that it stands for."""

from collections.abc import Sequence

from ..terms.binding import open_binders
from ..terms.builtins import is_type_of_type
from ..terms.nodes import Term, Tuple, Var
from .printer import Printer


def as_method(signature: Term, names: Sequence[str] = ()) -> str:
    """`f(::A, ::B...) where {...}`, which Julia takes as the head of a definition. `names` are for its variables."""
    variables, body = open_binders(signature)
    if type(body) is not Tuple or not body.elements:
        return str(signature)
    printer = Printer(signature)
    binders = [printer.binder(variable, "".join(names[n : n + 1])) for n, variable in enumerate(variables)]
    callee, *rest = body.elements
    name = printer.text(callee)
    if name.startswith("typeof("):
        name = name[len("typeof(") : -1]
        is_base = callee.head is not None and callee.head.key.startswith("julia:Base.") and "." not in name
        name = callee.head.key[len("julia:") :] if is_base and callee.head else name
    elif is_type_of_type(callee) and type(callee.parts[0]) is not Var and " where " not in name and "<:" not in name:
        name = printer.text(callee.parts[0])
    else:
        name = f"(::{name})"
    arguments = [f"::{_enclosed(printer.text(element))}" for element in rest]
    if body.tail is not None:
        arguments.append(f"::Vararg{{{', '.join(map(printer.text, body.parts[len(body.elements) :]))}}}")
    return f"{name}({', '.join(arguments)})" + (f" where {{{', '.join(binders)}}}" if binders else "")


def _enclosed(text: str) -> str:
    return f"({text})" if " where " in text else text
