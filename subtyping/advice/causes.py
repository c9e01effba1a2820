"""Causes that are more than a guess. Where one holds, no other edit of the call is offered."""

import difflib
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from ..queries import is_subtype
from ..terms.binding import subterms
from ..terms.builtins import is_type_of_type
from ..terms.intern import core
from .converting import is_a, of_scalars
from .situation import Remedy, Situation

# Base's functions that generic code calls on a type of the user's: what they make it, and the further arguments.
_INTERFACES: Final = {
    "iterate": ("iterated over", ", state = 1"),
    "length": ("counted, as `collect` and broadcasting do", ""),
    "getindex": ("indexed", None),
    "setindex!": ("assigned to by index", None),
    "size": ("an array", ""),
    "keys": ("searched by key", ""),
    "firstindex": ("indexed with `begin`", ""),
    "lastindex": ("indexed with `end`", ""),
    "isless": ("ordered", None),
    "zero": ("summed when there are none", ""),
    "one": ("multiplied when there are none", ""),
    "copy": ("copied", ""),
    "convert": ("converted", None),
}
_ABSENT: Final = {
    "Nothing": "`nothing`, as from a search that found none or a function with no result;"
    " test for it with `isnothing({0})`, or give a default with `something({0}, default)`",
    "Missing": "`missing`; test for it with `ismissing({0})`, or give a default with `coalesce({0}, default)`",
}


class Cause(NamedTuple):
    text: str
    remedies: tuple[Remedy, ...] = ()


def certain_cause(situation: Situation) -> Cause | None:
    rules = _too_new, _keyword, _replaced_type, _namesake, _not_callable, _not_indexable, _absent_value, _stored
    return next((cause for rule in rules for cause in rule(situation)), None)


def _too_new(situation: Situation) -> Iterator[Cause]:
    if situation.is_too_new:
        call = f"Base.invokelatest({', '.join([situation.name, *situation.names])})"
        text = "its method is too new: it was defined after the calling code had started, in a later world"
        yield Cause(text, (Remedy(f"define it before that code runs, or call {call}"),))


def _keyword(situation: Situation) -> Iterator[Cause]:
    for method in situation.applicable if situation.keywords else ():
        if any(name.endswith("...") for name in method.keywords):
            yield Cause(f"{situation.described(method)} passes its keywords on, to a method that refuses one")
        for stray in [name for name in situation.keywords if name not in method.keywords][:1]:
            known = ", ".join(method.keywords)
            text = f"{situation.described(method)} has no keyword `{stray}`; " + (
                f"it has {known}" if known else "it has none"
            )
            close = difflib.get_close_matches(stray, method.keywords, 1, 0.5)
            advice = f"spell it `{close[0]}`" if close else f"leave out `{stray}`"
            yield Cause(text, (Remedy(f"pass `{stray}` by position" if stray in method.names else advice),))
    for method in situation.closest[:3]:
        named = [name for name in situation.keywords if name in method.names[len(situation.arguments) :]]
        if named and not method.takes(named):
            text = f"{situation.described(method)} takes `{named[0]}` by position, and not as a keyword"
            yield Cause(text, (Remedy(f"pass {', '.join(f'`{name}`' for name in named)} by position"),))
    if situation.is_keyword_refused:
        named = [f"`{name}`" for name in situation.keywords]
        text = f"a method takes these arguments, but not the keyword {' or '.join(named)}"
        yield Cause(text, (Remedy(f"see `methods({situation.name})` for its keywords; the error does not show it"),))


def _replaced_type(situation: Situation) -> Iterator[Cause]:
    """The earlier of two types of one name comes with `@` and a number after it."""
    given = {node.head.path[-1] for node in subterms(situation.call) if node.head and node.head.path}
    for name in [name.partition("@")[0] for name in given if "@" in name[1:]]:
        advice = Remedy(f"make the value again, with today's {name}")
        yield Cause(f"an argument was made before {name} was declared again, and has the earlier type", (advice,))
    for method in situation.closest[:3]:
        for head in [node.head for node in subterms(method.signature) if node.head and node.head.path]:
            name, is_old, _ = head.path[-1].partition("@")
            if is_old and name in given:
                text = f"the method at {method.place} is for an earlier {name}, which has since been declared again"
                yield Cause(text, (Remedy("run that method's definition again"),))


def _namesake(situation: Situation) -> Iterator[Cause]:
    for other, method in situation.namesakes:
        ours, bare = situation.defined_as, situation.defined_as.rpartition(".")[2].strip(":()")
        text = f"{other} takes this call, at {method.place}, but it is another function than {ours}"
        call = f"{other}({', '.join(situation.names)})"
        extends = (ours if method.is_own else other).rpartition(".")[0]
        remedies = [Remedy(f"call it by its full name: {call}", call)]
        if extends:
            advice = f"write `import {extends}: {bare}` first, or define it as {extends}.{ours.rpartition('.')[2]}"
            remedies.insert(0, Remedy(f"to make them one function, {advice}"))
        yield Cause(text, tuple(remedies))


def _not_callable(situation: Situation) -> Iterator[Cause]:
    callee, parse = core(situation.call).parts[0], situation.universe.parse
    if situation.candidates or is_type_of_type(callee) or callee.head in situation.undeclared:
        return
    if is_subtype(callee, parse("Function")):
        if situation.has_all_methods:
            yield Cause("the function has no methods; a package that defines them may have to be loaded")
        return
    text = f"a {callee} is no function; a variable may have taken the name of one"
    if is_subtype(callee, parse("Union{AbstractArray, AbstractDict, Tuple, AbstractString}")):
        yield Cause(text, (Remedy("to index it, write square brackets"),))
    yield Cause(text, (Remedy("to multiply, write `*`"),) if is_subtype(callee, parse("Number")) else ())


def _not_indexable(situation: Situation) -> Iterator[Cause]:
    for indexed in situation.arguments[:1]:
        if situation.defined_as == "Base.getindex" and is_a(situation, indexed, "Function"):
            yield Cause("argument 1 is a function", (Remedy("to call it, write parentheses"),))
        if situation.defined_as == "Base.setindex!" and is_a(situation, indexed, "Union{Tuple, NamedTuple, String}"):
            advice = Remedy("make a new one, or keep the elements in a Vector or a Dict")
            yield Cause(f"a {indexed} is immutable", (advice,))


def _absent_value(situation: Situation) -> Iterator[Cause]:
    for place, (argument, name) in enumerate(zip(situation.arguments, situation.names, strict=True), 1):
        misfits = (situation.misfits(method) for method in situation.closest)
        if str(argument) in _ABSENT and ([place] in misfits or not (situation.closest or situation.has_all_methods)):
            cause, advice = _ABSENT[str(argument)].format(name).split("; ")
            yield Cause(f"argument {place} is {cause}", (Remedy(advice),))


def _stored(situation: Situation) -> Iterator[Cause]:
    """Hardly anybody calls `convert`: Julia does."""
    if situation.defined_as == "Base.convert" and len(situation.arguments) == 2 and not situation.own_arguments:
        target, value = situation.arguments
        for wanted in target.parts if is_type_of_type(target) else ():
            ways = [way for way in of_scalars(situation) if way.place == 1 and is_subtype(way.result, wanted)]
            text = f"a field, an element or a result is declared as {wanted}, and Julia converts no {value} to that"
            yield Cause(text, tuple(Remedy(f"convert it first: {way.code}") for way in ways[:1]))


def missing_method(situation: Situation) -> tuple[Remedy, bool] | None:
    """A method to define, where that is no piracy; and whether it is one of an interface."""
    if not situation.own_arguments and not any(method.is_own for method in situation.candidates):
        return None
    head = situation.definition(situation.call)
    if situation.defined_as != f"Base.{situation.name}" or situation.name not in _INTERFACES:
        return Remedy(f"define {head} = ...", signature=head), False
    if not situation.own_arguments:
        return None
    purpose, further = _INTERFACES[situation.name]
    if further and len(situation.arguments) == 1:
        head = head.replace("(::", "(x::").removesuffix(")") + f"{further})"
    subject = situation.spelling(situation.call).slots[min(situation.own_arguments) - 1]
    subject = re.sub(r"^Type\{(.*)\}$", r"\1", subject)
    return Remedy(f"for a {subject} to be {purpose}, define {head} = ...", signature=head), True
