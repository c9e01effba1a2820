"""What is known of a call. A live Julia knows it all; a pasted error shows a part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..queries import is_subtype
from ..relation import rules
from ..syntax.signatures import Spelling, spelling_of
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders, subterms
from ..terms.builtins import type_of_type
from ..terms.nodes import CONCRETE, Data, Head, Term, Tuple


@dataclass(eq=False)
class Candidate:
    """A method of the function that is called."""

    signature: Term
    place: str
    is_own: bool = False  # whether the user can edit it
    variables: Sequence[str] = ()
    names: Sequence[str] = ()  # of its arguments
    keywords: Sequence[str] = ()  # one that ends in `...` takes any
    refused: frozenset[int] | None = None  # the arguments that Julia marks as not matched, from 1

    def takes(self, keywords: Sequence[str]) -> bool:
        return set(keywords) <= set(self.keywords) or any(name.endswith("...") for name in self.keywords)


class Remedy(NamedTuple):
    text: str
    call: str = ""  # Julia code that has a method
    signature: str = ""  # the head of a method that would take the call


@dataclass
class Situation:
    call: Term
    name: str  # of the function, as a call spells it
    defined_as: str  # and as a definition does: `Base.:+`
    candidates: list[Candidate]
    universe: Universe
    keywords: Sequence[str] = ()
    given_names: Sequence[str] = ()  # the arguments as the user wrote them
    given_keywords: Sequence[str] = ()  # and the keywords, with their values
    given_callee: str = ""
    own_arguments: frozenset[int] = frozenset()  # those of the user's own types, from 1
    undeclared: frozenset[Head] = frozenset()  # types of which we know only the name
    is_too_new: bool = False
    has_all_methods: bool = True
    is_keyword_refused: bool = False  # whether Julia has said that a method takes the arguments, but not the keywords
    namesakes: list[tuple[str, Candidate]] = field(default_factory=list)  # take the call, under another function

    def spelling(self, signature: Term, method: Candidate | None = None) -> Spelling:
        return spelling_of(signature, method.variables if method else ())

    def selects(self, call: Term) -> bool:
        """Whether this other call would have a method."""
        return any(is_subtype(call, method.signature) for method in self.closest if method.takes(self.keywords))

    @cached_property
    def arguments(self) -> tuple[Term, ...]:
        variables, body = open_binders(self.call)
        return tuple([close_binders(variables, part) for part in body.elements[1:]]) if type(body) is Tuple else ()

    @cached_property
    def names(self) -> list[str]:
        count = len(self.arguments)
        plain = list("xyz") if count <= 3 else [f"x{n}" for n in range(1, count + 1)]
        given = [name if len(name) < 30 else "" for name in [*self.given_names, *[""] * count]]
        return [name or other for name, other in zip(given, plain[:count], strict=False)]

    @cached_property
    def applicable(self) -> list[Candidate]:
        return [method for method in self.candidates if is_subtype(self.call, method.signature)]

    def with_arguments(self, arguments: Sequence[Term]) -> Term:
        return intern.tuple_((intern.core(self.call).parts[0], *arguments))

    def head(self, signature: Term, method: Candidate | None = None) -> str:
        """In method syntax, with the names of `method`'s arguments."""
        return self.spelling(signature, method).head(self.name, method.names if method else ())

    def definition(self, signature: Term, method: Candidate | None = None) -> str:
        """The same to define it by, so that it takes the call's keywords too."""
        options = "; options..." if self.keywords and not method else ""
        return self.spelling(signature, method).head(self.defined_as, method.names if method else (), options)

    def described(self, method: Candidate) -> str:
        return f"{self.head(method.signature, method)} at {method.place}"

    def slots(self, method: Candidate) -> list[Term] | None:
        """The type that the method asks of each argument, taken alone. None if it takes another number."""
        variables, body = open_binders(method.signature)
        given = intern.core(self.call)
        if type(body) is not Tuple or type(given) is not Tuple:
            return None
        slots = rules.slots(given, body)
        return [close_binders(variables, slot) for slot in slots[1:]] if len(slots) == len(given.elements) else None

    def misfits(self, method: Candidate) -> list[int] | None:
        """The arguments, from 1, that do not fit even alone. None if the method takes another number."""
        if (slots := self.slots(method)) is None:
            return None
        pairs = enumerate(zip(self.arguments, slots, strict=True), 1)
        failing = [(place, pair) for place, pair in pairs if not is_subtype(*pair)]
        # Julia also marks an argument that fits alone, if a variable ties it to an earlier one.
        if method.refused:
            return [place for place, _ in failing if place in method.refused]
        return [place for place, pair in failing if self.is_certain(*pair)] or [place for place, _ in failing]

    def is_certain(self, argument: Term, slot: Term) -> bool:
        """Whether it could not fit, whatever is above the types that are not declared."""
        if not any(node.head in self.undeclared for node in subterms(argument)):
            return True
        # A parameter has to be the very same type, so what is above it does not matter.
        return type(argument) is Data and type(slot) is Data and argument.head not in self.undeclared

    @cached_property
    def closest(self) -> list[Candidate]:
        """The methods: first by the arguments that do not fit, and then by how much the others tell."""

        def distance(method: Candidate) -> tuple[float, bool, int, bool, int, int]:
            misfits, slots = self.misfits(method), self.slots(method) or []
            pairs = list(zip(self.arguments, slots, strict=False))
            alike = sum(bool(a.head and s.head in a.head.ancestors and s is not intern.ANY) for a, s in pairs)
            row = intern.core(method.signature).parts[1:]
            is_obscure = any(node.head and "." in node.head.name for part in row for node in subterms(part))
            if misfits is None:
                excess = abs(len(row) - len(self.arguments))
                return len(self.arguments) + excess - 0.5, not method.is_own, 0, is_obscure, 0, method.signature.size
            narrow = sum(bool(slots[place - 1].flags & CONCRETE) for place in misfits if place <= len(slots))
            return len(misfits), not method.is_own, -alike, is_obscure, narrow, method.signature.size

        # Base has methods on `Type{Union{}}` that only throw, so that no call of it is ambiguous.
        guard = type_of_type(intern.BOTTOM)
        return sorted([m for m in self.candidates if guard not in intern.core(m.signature).parts], key=distance)
