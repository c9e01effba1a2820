"""Ways that Julia has to make one value of another, each with the type that it gives."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from ..queries import is_subtype
from ..terms import intern
from ..terms.binding import subterms
from ..terms.builtins import is_type_of_type, upcast
from ..terms.nodes import CONCRETE, Data, Term, Tuple, Value
from .situation import Situation

# From, to, and the code. Those that keep the value come first.
_SCALARS: Final = (
    ("AbstractString", "String", "String({})"),
    ("Union{Integer, AbstractFloat}", "Float64", "Float64({})"),
    ("Integer", "Int64", "Int64({})"),
    ("Union{Integer, AbstractFloat}", "Float32", "Float32({})"),
    ("AbstractString", "Symbol", "Symbol({})"),
    ("Union{Symbol, AbstractChar, Integer, AbstractFloat}", "String", "string({})"),
    ("AbstractFloat", "Int64", "round(Int, {})"),
    ("AbstractString", "Float64", "parse(Float64, {})"),
    ("AbstractString", "Int64", "parse(Int, {})"),
)
# `convert` takes each of the first to any of the second, and loses no more than rounding.
_CONVERTIBLE: Final = ("Real", "AbstractFloat"), ("Signed", "Union{Int64, BigInt}"), ("AbstractString", "String")


class Conversion(NamedTuple):
    place: int  # from 0
    verb: str
    result: Term
    code: str


def is_a(situation: Situation, term: Term, text: str) -> bool:
    return is_subtype(term, situation.universe.parse(text))


def element_of(situation: Situation, container: Term) -> Term | None:
    if type(container) is Tuple:
        return container.elements[0] if len(set(container.elements)) == 1 and container.tail is None else None
    array = situation.universe.parse("AbstractArray").head
    if type(container) is Data and array in container.head.ancestors:
        return upcast(container, array).parts[0]
    return None


def of_scalars(situation: Situation) -> Iterator[Conversion]:
    """Of two ways to parse, that to a type which the call mentions comes first."""
    mentioned = {node.head.name for node in subterms(situation.call) if node.head}
    for source, target, code in sorted(_SCALARS, key=lambda row: "parse" in row[2] and 1 + (row[1] not in mentioned)):
        for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
            if argument.head and argument.head.is_julias and is_a(situation, argument, source):
                yield Conversion(place, "convert", situation.universe.parse(target), code.format(name))


def of_container(situation: Situation, place: int, slot: Term) -> Iterator[Conversion]:
    """Towards `slot`, or the elements of another argument."""
    argument, name = situation.arguments[place], situation.names[place]
    if type(slot) is Data and slot.head is argument.head and _converts(situation, argument, slot):
        yield Conversion(place, "convert", slot, f"convert({slot}, {name})")
    if element := element_of(situation, argument):
        yield Conversion(place, "collect", _array(situation, element, argument), f"collect({name})")
        present = [member for member in intern.members(element) if str(member) != "Missing"]
        if 0 < len(present) < len(intern.members(element)):
            result = _array(situation, intern.union(present))
            yield Conversion(place, "drop each `missing` from", result, f"collect(skipmissing({name}))")
        for other in [slot, *situation.arguments] if type(argument) is Data else ():
            if (target := element_of(situation, other)) and _converts(situation, element, target):
                result = _array(situation, target, argument)
                yield Conversion(place, "convert", result, f"convert({result}, {name})")


def wrapped(situation: Situation, place: int, slot: Term) -> Iterator[Conversion]:
    argument = situation.arguments[place]
    if is_a(situation, slot, "AbstractVector") and argument.flags & CONCRETE and not is_type_of_type(argument):
        yield Conversion(place, "wrap", _array(situation, argument), f"[{situation.names[place]}]")


def _converts(situation: Situation, given: Term, wanted: Term) -> bool:
    """What is held as `Any` is taken to be of the right type."""
    if given is wanted or given is intern.ANY:
        return True
    if type(given) is Data and given.head is wanted.head and is_a(situation, given, "Union{Array, Dict, Set, Pair}"):
        return all(_converts(situation, *pair) for pair in zip(given.parts, wanted.parts, strict=True))
    if type(given) is Value or type(wanted) is Value:
        return False
    return is_subtype(given, wanted) or any(
        is_a(situation, given, source) and is_a(situation, wanted, target) for source, target in _CONVERTIBLE
    )


def _array(situation: Situation, element: Term, like: Term | None = None) -> Term:
    """With the dimensions of `like`, or one."""
    array, above = (situation.universe.parse(name).head for name in ("Array", "AbstractArray"))
    assert array and above
    return intern.data(array, (element, upcast(like, above).parts[1] if type(like) is Data else intern.integer(1)))
