"""Other calls that the user may have meant. One is offered only if it has a method."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Final

from ..errors import InvalidType
from ..queries import is_subtype
from ..terms import intern
from ..terms.builtins import is_type_of_type, type_of_type, upcast
from ..terms.nodes import CONCRETE, Data, Term, Tuple
from .situation import Remedy, Situation

_MOST_ARGUMENTS: Final = 6  # past this, the ways to reorder them say nothing
_TRIED_METHODS: Final = 3
# Broadcasting takes these as they are. Any other value that is no container goes in a `Ref`.
_SCALARS: Final = "Union{Number, AbstractString, Symbol, Function, Type, Nothing, Missing, AbstractChar}"
# An edit: what to do, the types of the new call, its arguments as code, and the sign after the function.
_Edit = tuple[str, Sequence[Term], Sequence[str], str]


def mended_calls(situation: Situation) -> Iterator[Remedy]:
    """The likeliest first."""
    if len(situation.arguments) > _MOST_ARGUMENTS:
        return
    for rule in _instances, _swaps, _broadcast, _conversions, _splats, _other_counts:
        for advice, types, code, sign in rule(situation):
            with contextlib.suppress(InvalidType):
                if situation.selects(situation.with_arguments(types)):
                    call = _written(situation, code, sign)
                    yield Remedy(f"{advice}: {call}", call)
                    break


def _written(situation: Situation, code: Sequence[str], sign: str) -> str:
    name = "f" if situation.name.startswith("(::") else situation.name
    if name[-1].isalnum() or name[-1] in "!_})" or len(code) != 2 or "." in name:
        return f"{name}{sign}({', '.join(code)})"
    left, right = (f"({part})" if " " in part and not part.endswith(")") else part for part in code)
    return f"{left} {sign}{name} {right}"


def _replaced(situation: Situation, place: int, types: Sequence[Term], code: str) -> tuple[list[Term], list[str]]:
    old, names = situation.arguments, situation.names
    return [*old[:place], *types, *old[place + 1 :]], [*names[:place], *filter(None, [code]), *names[place + 1 :]]


def _instances(situation: Situation) -> Iterator[_Edit]:
    for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
        if is_type_of_type(argument):
            edit = _replaced(situation, place, argument.parts, f"{argument.parts[0]}(...)")
            yield f"argument {place + 1} is the type {argument.parts[0]} itself; pass an instance of it", *edit, ""
        elif argument.flags & CONCRETE and _is_wanted(situation, place, type_of_type(argument)):
            edit = _replaced(situation, place, [type_of_type(argument)], f"typeof({name})")
            yield f"argument {place + 1} is an instance, where a type is wanted", *edit, ""


def _is_wanted(situation: Situation, place: int, term: Term) -> bool:
    """Whether the closest method takes this there."""
    slots = situation.slots(situation.closest[0]) if situation.candidates else None
    return bool(slots and slots[place] is not intern.ANY and is_subtype(term, slots[place]))


def _swaps(situation: Situation) -> Iterator[_Edit]:
    for one, other in itertools.combinations(range(len(situation.arguments)), 2):
        types, names = list(situation.arguments), list(situation.names)
        types[one], types[other], names[one], names[other] = types[other], types[one], names[other], names[one]
        yield f"swap the order of arguments {one + 1} and {other + 1}", types, names, ""


def _element(situation: Situation, container: Term) -> Term | None:
    if type(container) is Tuple:
        return container.elements[0] if len(set(container.elements)) == 1 and container.tail is None else None
    array = situation.universe.parse("AbstractArray").head
    if type(container) is Data and array in container.head.ancestors:
        return upcast(container, array).parts[0]
    return None


def _broadcast(situation: Situation) -> Iterator[_Edit]:
    elements = [_element(situation, argument) for argument in situation.arguments]
    scalars, containers = situation.universe.parse(_SCALARS), [n for n, found in enumerate(elements) if found]
    for spread in [containers, *[[place] for place in containers]] if containers else []:
        types, code = [], []
        for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
            types.append((elements[place] if place in spread else None) or argument)
            code.append(name if place in spread or is_subtype(argument, scalars) else f"Ref({name})")
        yield "to apply it to each element, broadcast", types, code, "."


def _splats(situation: Situation) -> Iterator[_Edit]:
    for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
        if type(argument) is Tuple and argument.tail is None and len(argument.elements) > 1:
            yield (
                "to pass the tuple's elements, splat it",
                *_replaced(situation, place, argument.elements, f"{name}..."),
                "",
            )
        elif (element := _element(situation, argument)) and not _has_this_count(situation):
            for count in range(2, _MOST_ARGUMENTS):
                edit = _replaced(situation, place, [element] * count, f"{name}...")
                yield f"if it has {count} elements, splat it", *edit, ""
    if len(situation.arguments) > 1 and not _has_this_count(situation):
        together = intern.tuple_(situation.arguments)
        if not situation.selects(situation.with_arguments([intern.ANY])):
            yield "pass them as one tuple", [together], [f"({', '.join(situation.names)})"], ""


def _has_this_count(situation: Situation) -> bool:
    return any(situation.slots(method) is not None for method in situation.candidates)


def _conversions(situation: Situation) -> Iterator[_Edit]:
    for method in situation.closest[:_TRIED_METHODS]:
        slots = situation.slots(method) or []
        for place in [n - 1 for n in situation.misfits(method) or []][:1] or range(len(slots)):
            for advice, result, code in _converted(situation, place, slots[place]):
                yield f"{advice} argument {place + 1}", *_replaced(situation, place, [result], code), ""


def _converted(situation: Situation, place: int, slot: Term) -> Iterator[tuple[str, Term, str]]:
    """Ways that Julia has to make one value of another, with the type that each gives."""
    argument, name, parse = situation.arguments[place], situation.names[place], situation.universe.parse

    def is_a(term: Term | None, text: str) -> bool:
        return term is not None and is_subtype(term, parse(text))

    def array_of(element: Term, like: Term) -> Term:
        array, above = parse("Array").head, parse("AbstractArray").head
        assert array and above
        dimensions = upcast(like, above).parts[1] if type(like) is Data else vector.parts[1]
        return intern.data(array, (element, dimensions))

    vector = parse("Vector{Any}")
    element, wanted = _element(situation, argument), _element(situation, slot)
    if element:
        yield "collect", array_of(element, argument), f"collect({name})"
        others = [_element(situation, other) for other in situation.arguments]
        for target in filter(None, [wanted, *others]):
            # A conversion to floating point loses no more than rounding. Any other could throw.
            is_safe = is_subtype(element, target) or (is_a(element, "Real") and is_a(target, "AbstractFloat"))
            if (is_safe or element is intern.ANY) and type(argument) is Data:
                yield "convert", array_of(target, argument), f"convert({array_of(target, argument)}, {name})"
    elif is_a(argument, "AbstractString") and is_a(slot, "String"):
        yield "convert", slot, f"String({name})"
    elif is_a(argument, "Real") and is_a(slot, "AbstractFloat") and argument.head and argument.head.is_julias:
        target = slot if slot.flags & CONCRETE else parse("Float64")
        yield "convert", target, f"{target}({name})"
    elif is_a(slot, "AbstractVector") and argument.flags & CONCRETE and not is_type_of_type(argument):
        yield "wrap", array_of(argument, vector), f"[{name}]"


def _other_counts(situation: Situation) -> Iterator[_Edit]:
    """Only where no method takes so many. Else `"a" + 1` would be told to drop an argument."""
    if _has_this_count(situation) and not any(method.is_own for method in situation.candidates):
        return
    count = len(situation.arguments)
    for place in reversed(range(count)):
        yield f"drop argument {place + 1}", *_replaced(situation, place, [], ""), ""
    for place, method in itertools.product(reversed(range(count + 1)), situation.closest):
        row = intern.core(method.signature).parts
        if len(row) == count + 2 and not (missing := row[place + 1]).loose:
            types, names = list(situation.arguments), list(situation.names)
            types.insert(place, missing)
            names.insert(place, f"{[*method.names[place : place + 1], ''][0].strip('#') or 'value'}::{missing}")
            yield f"add argument {place + 1}", types, names, ""
