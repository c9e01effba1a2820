"""The least widening of one of the user's own methods that takes the call.

    total(::Vector{Shape})  with a Vector{Circle}  becomes  total(::Vector{<:Shape})
    half(::Int)             with a Float64         becomes  half(::Real)

Types that have nothing in common but `Any` are never joined: such a call is more likely a slip.
"""

import contextlib
from collections.abc import Iterator
from typing import Final

from ..errors import InvalidType
from ..lattice import typejoin
from ..queries import is_subtype
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.build import make_variable
from ..terms.builtins import is_type_of_type, upcast
from ..terms.intern import ANY
from ..terms.nodes import Data, Term, Tuple, Value, Var
from ..terms.substitution import Substitution, apply_type
from .situation import Candidate, Remedy, Situation

_MOST_CHANGES: Final = 2


def mended_method(situation: Situation) -> Remedy | None:
    for method in [method for method in situation.closest if method.is_own][:3]:
        with contextlib.suppress(InvalidType):
            for wider in _widenings(situation, method):
                if is_subtype(situation.call, wider) and is_subtype(method.signature, wider):
                    head = situation.definition(wider, method)
                    # A struct's own constructor has no line to edit.
                    if is_type_of_type(intern.core(situation.call).parts[0]):
                        return Remedy(f"add a wider constructor than the one at {method.place}: {head}", signature=head)
                    return Remedy(f"widen the method at {method.place} to {head}", signature=head)
    return None


def _widenings(situation: Situation, method: Candidate) -> Iterator[Term]:
    (variables, body), misfits = open_binders(method.signature), situation.misfits(method)
    if misfits is None or len(misfits) > _MOST_CHANGES or type(body) is not Tuple or body.tail is not None:
        return
    if not all(situation.is_certain(situation.arguments[place - 1], body.elements[place]) for place in misfits):
        return
    # Each argument fits alone, so a variable ties them. The last one that has it gets a variable of its own.
    for place in [] if misfits else reversed(range(1, len(body.elements))):
        row = list(body.elements)
        row[place] = close_binders(variables, row[place])
        yield close_binders(variables, intern.tuple_(tuple(row)))
    row, raised = list(body.elements), dict[Var, Term]()
    for place in misfits:
        argument, slot = situation.arguments[place - 1], row[place]
        if (wider := _above(slot.upper if type(slot) is Var else slot, argument, variables)) is None:
            return
        if type(slot) is Var:
            raised[slot] = make_variable(slot.name, slot.lower, wider)  # the body may need the variable
        else:
            row[place] = wider
    renewed = [new for old in variables if type(new := raised.get(old, old)) is Var]
    yield close_binders(renewed, Substitution(raised).of(intern.tuple_(tuple(row))))


def _above(slot: Term, argument: Term, variables: list[Var]) -> Term | None:
    """Above both, and as like `slot` as it can be. None if only `Any` is."""
    if type(slot) is Data and type(argument) is Data and slot.head in argument.head.ancestors:
        own, parts = [], []
        for wanted, given in zip(slot.parts, upcast(argument, slot.head).parts, strict=True):
            is_value = type(given) is Value
            if wanted is given or (type(wanted) is Var and (is_value or is_subtype(given, wanted.upper))):
                parts.append(wanted)
                continue
            closed = ANY if is_value or type(wanted) is Value else close_binders(variables, wanted)
            bound = closed if closed is ANY or is_subtype(given, closed) else _above(closed, given, [])
            own.append(make_variable("#s", upper=bound or ANY))
            parts.append(own[-1])
        return close_binders(own, apply_type(slot.head.wrapper, tuple(parts), slot.head.name))
    if is_type_of_type(argument):
        return None
    joined = typejoin(close_binders(variables, slot), argument)
    return None if joined is ANY else joined
