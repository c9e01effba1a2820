"""Other calls that the user may have meant. One is offered only if it has a method."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from ..errors import InvalidType
from ..queries import is_subtype
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.builtins import is_type_of_type, type_of_type
from ..terms.nodes import CONCRETE, Term, Tuple
from . import converting
from .converting import Conversion, element_of, is_a
from .situation import Remedy, Situation

_MOST_ARGUMENTS: Final = 6  # past this, the ways to reorder them say nothing
_MOST_SHUFFLED: Final = 4
_TRIED_METHODS: Final = 3
# Broadcasting takes these as they are. Any other value that is no container goes in a `Ref`.
_SCALARS: Final = "Union{Number, AbstractString, Symbol, Function, Type, Nothing, Missing, AbstractChar}"
_ENCLOSED: Final = re.compile(r'"[^"]*"|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}')


class _Edit(NamedTuple):
    advice: str
    types: Sequence[Term]  # of the new call's arguments
    code: Sequence[str]
    sign: str = ""  # after the function
    keyword: str = ""  # one more, as code


def mended_calls(situation: Situation) -> Iterator[Remedy]:
    """The likeliest first."""
    if len(situation.arguments) > _MOST_ARGUMENTS:
        return
    for rule in _instances, _reorders, _splats, _broadcast, _promotions, _conversions, _as_keyword, _drops, _additions:
        for edit in rule(situation):
            with contextlib.suppress(InvalidType):
                if _changes_the_same_value(situation, edit) and situation.selects(situation.with_arguments(edit.types)):
                    call = _written(situation, edit)
                    yield Remedy(f"{edit.advice}: {call}", call)
                    break


def _changes_the_same_value(situation: Situation, edit: _Edit) -> bool:
    """`push!(collect(x), y)` has a method, and changes a copy."""
    if not situation.name.endswith("!") or not situation.arguments or is_a(situation, situation.arguments[0], _SCALARS):
        return True
    is_longer = len(edit.code) > len(situation.arguments)
    return situation.names[0] in edit.code[: 1 + is_longer]


def _written(situation: Situation, edit: _Edit) -> str:
    name = _operand(situation.given_callee or "f") if situation.name.startswith("(::") else situation.name
    keywords = ", ".join(filter(None, [*(situation.given_keywords or situation.keywords), edit.keyword]))
    is_operator = not (name[-1].isalnum() or name[-1] in "!_})]" or "." in name)
    if is_operator and len(edit.code) == 2 and not keywords:
        return f"{_operand(edit.code[0])} {edit.sign}{name} {_operand(edit.code[1])}"
    callee = f"{edit.sign}{name}" if is_operator else f"{name}{edit.sign}"
    return f"{callee}({', '.join(edit.code)}{keywords and '; '}{keywords})"


def _operand(code: str) -> str:
    """In parentheses, unless it is one name, literal or call: `a:b .+ 1` is `a:(b .+ 1)`."""
    rest, count = code, 1
    while count:
        rest, count = _ENCLOSED.subn("", rest)
    return code if re.fullmatch(r"[\w.!']*", rest) else f"({code})"


def _replaced(situation: Situation, advice: str, place: int, types: Sequence[Term], code: str) -> _Edit:
    old, names = situation.arguments, situation.names
    return _Edit(
        advice, [*old[:place], *types, *old[place + 1 :]], [*names[:place], *filter(None, [code]), *names[place + 1 :]]
    )


def _instances(situation: Situation) -> Iterator[_Edit]:
    for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
        if is_type_of_type(argument):
            advice = f"argument {place + 1} is the type {argument.parts[0]} itself; pass an instance of it"
            yield _replaced(situation, advice, place, argument.parts, f"{argument.parts[0]}(...)")
        elif argument.flags & CONCRETE and _is_wanted(situation, place, type_of_type(argument)):
            advice = f"argument {place + 1} is an instance, where a type is wanted"
            yield _replaced(situation, advice, place, [type_of_type(argument)], f"typeof({name})")


def _is_wanted(situation: Situation, place: int, term: Term) -> bool:
    """Whether the closest method takes this there."""
    slots = situation.slots(situation.closest[0]) if situation.closest else None
    return bool(slots and slots[place] is not intern.ANY and is_subtype(term, slots[place]))


def _reorders(situation: Situation) -> Iterator[_Edit]:
    def edit(advice: str, order: Sequence[int]) -> _Edit:
        return _Edit(advice, [situation.arguments[n] for n in order], [situation.names[n] for n in order])

    places = range(len(situation.arguments))
    for one, other in itertools.combinations(places, 2):
        swapped = [{one: other, other: one}.get(place, place) for place in places]
        yield edit(f"swap the order of arguments {one + 1} and {other + 1}", swapped)
    for order in itertools.permutations(places) if 2 < len(places) <= _MOST_SHUFFLED else ():
        yield edit("put the arguments in another order", order)


def _broadcast(situation: Situation) -> Iterator[_Edit]:
    elements = [element_of(situation, argument) for argument in situation.arguments]
    containers = [place for place, found in enumerate(elements) if found]
    for spread in [containers, *[[place] for place in containers]] if containers else []:
        types, code = [], []
        for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
            types.append((elements[place] if place in spread else None) or argument)
            code.append(name if place in spread or is_a(situation, argument, _SCALARS) else f"Ref({name})")
        yield _Edit("to apply it to each element, broadcast", types, code, ".")


def unchecked_broadcast(situation: Situation) -> Remedy | None:
    """For a paste, which shows three of Base's methods: numbers in an array are most often meant one by one."""
    if not situation.has_all_methods and situation.defined_as.startswith("Base.") and not situation.name.endswith("!"):
        for edit in itertools.islice(_broadcast(situation), 1):
            if all(is_a(situation, each, "Number") for each in edit.types):
                call = _written(situation, edit)
                return Remedy(f"if it is meant for each element, try a broadcast: {call}")
    return None


def _splats(situation: Situation) -> Iterator[_Edit]:
    has_this_count = _has_this_count(situation)
    for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True)):
        if type(argument) is Tuple and argument.tail is None and len(argument.elements) > 1:
            yield _replaced(situation, "to pass the tuple's elements, splat it", place, argument.elements, f"{name}...")
        elif (element := element_of(situation, argument)) and not has_this_count:
            for count in range(2, _MOST_ARGUMENTS):
                yield _replaced(
                    situation, f"if it has {count} elements, splat it", place, [element] * count, f"{name}..."
                )
        elif element and _takes_any_count(situation):
            yield _replaced(situation, "to pass its elements, splat it", place, [element] * 2, f"{name}...")
    if len(situation.arguments) > 1 and not has_this_count:
        if not situation.selects(situation.with_arguments([intern.ANY])):
            together = intern.tuple_(situation.arguments)
            yield _Edit("pass them as one tuple", [together], [f"({', '.join(situation.names)})"])


def _has_this_count(situation: Situation) -> bool:
    return any(situation.slots(method) is not None for method in situation.closest)


def _takes_any_count(situation: Situation) -> bool:
    """Whether the closest method ends in a `Vararg`."""
    rows = [intern.core(method.signature) for method in situation.closest[:1]]
    return any(type(row) is Tuple and row.tail is not None for row in rows)


def _promotions(situation: Situation) -> Iterator[_Edit]:
    """Several numbers at once, as `clamp(x::T, low::T, high::T)` needs for `(0.5, 0, 1)`."""
    floats = [argument for argument in situation.arguments if is_a(situation, argument, "Base.IEEEFloat")]
    target = floats[0] if floats else situation.universe.parse("Float64")
    whole = [is_a(situation, argument, "Base.BitInteger") for argument in situation.arguments]
    if sum(whole) > 1:
        types = [target if is_whole else old for old, is_whole in zip(situation.arguments, whole, strict=True)]
        code = [
            f"{target}({name})" if is_whole else name for name, is_whole in zip(situation.names, whole, strict=True)
        ]
        # One conversion is the smaller edit, unless it rounds.
        singles = (situation.selects(situation.with_arguments(edit.types)) for edit in _conversions(situation))
        if floats or not any(singles):
            yield _Edit("convert the integers", types, code)


def _conversions(situation: Situation) -> Iterator[_Edit]:
    def edit(each: Conversion) -> _Edit:
        return _replaced(situation, f"{each.verb} argument {each.place + 1}", each.place, [each.result], each.code)

    for method in situation.closest[:_TRIED_METHODS]:
        slots = situation.slots(method) or []
        for place in [n - 1 for n in situation.misfits(method) or []][:1] or range(len(slots)):
            yield from map(edit, converting.of_container(situation, place, slots[place]))
            yield from map(edit, converting.wrapped(situation, place, slots[place]) if method.is_own else ())
    yield from map(edit, converting.of_scalars(situation))


def _as_keyword(situation: Situation) -> Iterator[_Edit]:
    if situation.arguments and not _has_this_count(situation):
        shorter = _replaced(situation, "", len(situation.arguments) - 1, [], "")
        for method in situation.closest[:_TRIED_METHODS]:
            free = [name for name in method.keywords if name not in situation.keywords and not name.endswith("...")]
            if free and is_subtype(situation.with_arguments(shorter.types), method.signature):
                advice = f"if the last argument is for a keyword ({', '.join(free[:4])}), name it"
                yield shorter._replace(advice=advice, keyword=f"{free[0]} = {situation.names[-1]}")


def _may_miscount(situation: Situation) -> bool:
    """Where one of Base's methods takes so many, it is no slip. Else `"a" + 1` would be told to drop an argument."""
    is_own = any(method.is_own for method in situation.candidates)
    return not _has_this_count(situation) or (is_own and not _takes_any_count(situation))


def _drops(situation: Situation) -> Iterator[_Edit]:
    for place in reversed(range(len(situation.arguments))) if _may_miscount(situation) else ():
        yield _replaced(situation, f"drop argument {place + 1}", place, [], "")


def _additions(situation: Situation) -> Iterator[_Edit]:
    count, methods = len(situation.arguments), situation.closest if _may_miscount(situation) else []
    for place, method in itertools.product(reversed(range(count + 1)), methods):
        variables, body = open_binders(method.signature)
        if type(body) is Tuple and len(body.elements) == count + 2:
            missing = close_binders(variables, body.elements[place + 1])
            types, names = list(situation.arguments), list(situation.names)
            types.insert(place, missing)
            name = [*method.names[place : place + 1], ""][0]
            names.insert(place, f"{name if name.isidentifier() else 'value'}::{_operand(str(missing))}")
            yield _Edit(f"add argument {place + 1}", types, names)
