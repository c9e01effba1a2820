"""Prints a tuple type as the call, or the method, that it stands for."""

from collections.abc import Sequence

from ..stack import with_deep_stack
from ..terms.binding import open_binders
from ..terms.builtins import is_type_of_type
from ..terms.nodes import Head, Term, Tuple, Var
from .lexer import spelled_path
from .printer import Printer


def as_method(signature: Term, names: Sequence[str] = ()) -> str:
    """`f(::A, ::B...) where {...}`, which Julia takes as the head of a definition. `names` are for its variables."""
    return with_deep_stack(lambda: _as_method(signature, names))


def _as_method(signature: Term, names: Sequence[str]) -> str:
    variables, body = open_binders(signature)
    if type(body) is not Tuple or not body.elements:
        return str(signature)
    printer = Printer(signature)
    binders = [printer.binder(variable, "".join(names[n : n + 1])) for n, variable in enumerate(variables)]
    callee, *rest = body.elements
    name = printer.shared(callee)
    if callee.head is not None and callee.head.is_function:
        # To extend one of Base's functions takes its module, and the rest are as we print them.
        is_bases = callee.head.is_julias and callee.head.path[0] == "Base"
        name = spelled_path(callee.head.path) if is_bases else function_name(callee.head)
    elif is_type_of_type(callee) and type(callee.parts[0]) is not Var and " where " not in name and "<:" not in name:
        name = printer.shared(callee.parts[0])
    else:
        name = f"(::{name})"
    arguments = [f"::{_enclosed(printer.shared(element))}" for element in rest]
    if body.tail is not None:
        arguments.append(f"::Vararg{{{', '.join(map(printer.shared, body.parts[len(body.elements) :]))}}}")
    return f"{name}({', '.join(arguments)})" + (f" where {{{', '.join(binders)}}}" if binders else "")


def _enclosed(text: str) -> str:
    return f"({text})" if " where " in text else text


def function_name(head: Head) -> str:
    """As a call spells it: `sin` for the type that is printed `typeof(sin)`, and for any other type its own name."""
    return head.name[len("typeof(") : -1] if head.is_function else head.name
