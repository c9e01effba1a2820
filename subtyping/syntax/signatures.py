"""Prints a tuple type as the call, or the method, that it stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from ..stack import with_deep_stack
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.builtins import is_type_of_type
from ..terms.nodes import Head, Term, Tuple, Var
from .lexer import spelled_path
from .printer import Printer


class Spelling(NamedTuple):
    """A signature in pieces of text."""

    callee: str
    slots: Sequence[str]
    binders: str

    def head(self, callee: str = "", names: Sequence[str] = (), more: str = "") -> str:
        named = [name if name.isidentifier() else "" for name in [*names, *[""] * len(self.slots)]]
        arguments = ", ".join(f"{name}::{_enclosed(slot)}" for name, slot in zip(named, self.slots, strict=False))
        return f"{callee or self.callee}({arguments}{more})" + (f" where {{{self.binders}}}" if self.binders else "")


def as_method(signature: Term, names: Sequence[str] = ()) -> str:
    """`f(::A, ::B...) where {...}`, which Julia takes as the head of a definition. `names` are for its variables."""
    body = intern.core(signature)
    return spelling_of(signature, names).head() if type(body) is Tuple and body.elements else str(signature)


def spelling_of(signature: Term, names: Sequence[str] = ()) -> Spelling:
    """For a tuple type with a function in it."""
    return with_deep_stack(lambda: _spelling_of(signature, names))


def _spelling_of(signature: Term, names: Sequence[str]) -> Spelling:
    variables, body = open_binders(signature)
    assert type(body) is Tuple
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
    slots = list(map(printer.shared, rest))
    if body.tail is not None:
        slots.append(f"Vararg{{{', '.join(map(printer.shared, body.parts[len(body.elements) :]))}}}")
    return Spelling(name, slots, ", ".join(binders))


def without_keywords(signature: Term) -> Term | None:
    """For a method of `Core.kwcall`, the signature that its author wrote."""
    variables, body = open_binders(signature)
    if type(body) is not Tuple or len(body.elements) < 3:
        return None
    if not (callee := body.elements[0].head) or callee.path != ("Core", "kwcall"):
        return None
    return close_binders(variables, intern.tuple_(body.elements[2:], body.tail, body.length))


def _enclosed(text: str) -> str:
    return f"({text})" if " where " in text else text


def function_name(head: Head) -> str:
    """As a call spells it: `sin` for the type that is printed `typeof(sin)`, and for any other type its own name."""
    return head.name[len("typeof(") : -1] if head.is_function else head.name
