"""Puts the cause, the remedies and the closest methods together, in at most 25 lines."""

import itertools
import re
from collections.abc import Iterator
from functools import partial
from typing import Final, NamedTuple

from ..dispatch import messages
from ..dispatch.buildable import buildable
from ..dispatch.indexed import with_engine
from ..dispatch.methods import AmbiguityError
from ..dispatch.specificity import more_specific
from ..dispatch.table import MethodTable
from ..explanation.explain import explain
from ..queries import is_subtype
from ..terms import intern
from ..terms.nodes import Tuple
from ..terms.values import opaque_literal
from .causes import certain_cause, missing_method
from .mending_calls import mended_calls, unchecked_broadcast
from .mending_methods import mended_method
from .situation import Candidate, Remedy, Situation

_SHOWN_METHODS: Final = 3
_SHOWN_REMEDIES: Final = 3
_SHOWN_RIVALS: Final = 6


class Advice(NamedTuple):
    cause: list[str]
    remedies: list[Remedy]
    rest: list[str]

    def lines(self) -> list[str]:
        return [*self.cause, *[f"→ {remedy.text}" for remedy in self.remedies], *self.rest]

    def in_brief(self) -> list[str]:
        """At most three lines, for under an error that Julia prints."""
        return [*self.cause[-1:], *[f"→ {remedy.text}" for remedy in self.remedies[:2]]]


def for_no_method(situation: Situation) -> Advice:
    closest = situation.closest[:_SHOWN_METHODS]
    if certain := certain_cause(situation):
        return Advice([certain.text], list(certain.remedies), [])
    cause = [f"closest: {situation.described(method)}" for method in closest[:1]]
    cause += [_reason(situation, method) for method in closest[:1]] or ["Julia lists no method that comes close"]
    calls, widened = list(itertools.islice(mended_calls(situation), _SHOWN_REMEDIES)), mended_method(situation)
    defined, is_interface = missing_method(situation) or (None, False)
    if is_interface and defined:
        return Advice([f"{situation.defined_as} has no method for this type"], [defined], [])
    # A method that misses only by a parameter was most likely meant to take the call.
    misfits = situation.misfits(closest[0]) if closest else None
    is_near = misfits and all(_has_the_name(situation, closest[0], place) for place in misfits)
    # A value of another kind may as well be meant to get a method of its own.
    last = widened or (defined if all(remedy.text.startswith("convert") for remedy in calls) else None)
    remedies = list(filter(None, [last, *calls] if is_near and widened else [*calls, last]))
    rest = [line for m in closest[1:] for line in (f"not {situation.described(m)}:", f"  {_reason(situation, m)}")]
    if len(situation.candidates) > len(closest):
        rest.append(f"and {len(situation.candidates) - len(closest)} more methods")
    return Advice(cause, remedies[:_SHOWN_REMEDIES] or list(filter(None, [unchecked_broadcast(situation)])), rest)


def _has_the_name(situation: Situation, method: Candidate, place: int) -> bool:
    argument, slots = situation.arguments[place - 1], situation.slots(method)
    return bool(slots and argument.head and slots[place - 1].head in argument.head.ancestors)


def _reason(situation: Situation, method: Candidate) -> str:
    misfits, slots, wanted = situation.misfits(method), situation.slots(method), intern.core(method.signature)
    if (misfits is None or slots is None) and type(wanted) is Tuple:
        count, least = len(wanted.elements) - 1, "at least " if wanted.tail is not None else ""
        noun = "argument" if count == 1 else "arguments"
        return f"it takes {least}{count} {noun}, and the call has {len(situation.arguments)}"
    if misfits and slots and not situation.is_certain(situation.arguments[misfits[0] - 1], slots[misfits[0] - 1]):
        place, types = misfits[0], f"a {situation.arguments[misfits[0] - 1]} for {slots[misfits[0] - 1]}"
        if method.refused or len(misfits) == 1:
            return f"Julia does not take argument {place}, {types}"
        return f"Julia does not take one of the arguments {', '.join(map(str, misfits))}"
    if misfits and slots:
        found, path = explain(situation.arguments[misfits[0] - 1], slots[misfits[0] - 1]), [f"argument {misfits[0]}"]
        return f"at {', '.join([*path, *found.path[:4]])}: {found.reason}"
    found = explain(situation.call, method.signature)
    if found.holds:
        return "by our rules it takes the call"
    return re.sub(r"^at element (\d+)", messages.as_argument, found.details()[0])


def for_ambiguity(situation: Situation, rivals: list[Candidate]) -> Advice:
    """`rivals` all apply."""
    table, fix = MethodTable(universe=situation.universe), situation.call
    for method in situation.applicable if len(situation.applicable) >= len(rivals) else ():
        table.add(method.signature, method)
    try:
        table.lookup(situation.call) if len(table) else None
    except AmbiguityError as error:
        rivals, fix = [method.value for method in error.candidates], error.fix or fix
    rivals = sorted(rivals, key=lambda method: not method.is_own)
    cause = [
        *[situation.described(m) for m in rivals[:_SHOWN_RIVALS]],
        "each of these applies, and none beats the others",
    ]
    if opaque_literal(fix):
        return Advice(cause, [], ["no fix is written, since it would hold a literal that could be any code"])
    head = situation.definition(fix)
    beside = f", beside the method at {rivals[0].place}" if rivals and rivals[0].is_own else ""
    return Advice(cause, [*_with_bounds(situation, rivals), Remedy(f"define {head} = ...{beside}", signature=head)], [])


def _with_bounds(situation: Situation, rivals: list[Candidate]) -> Iterator[Remedy]:
    """`f(::Box{T}, ::Int) where T` ties with `f(::Box, ::Integer)` if `Box` declares a bound that it leaves out."""
    for method in [method for method in rivals if method.is_own]:
        bounded = with_engine(partial(buildable, term=method.signature), method.signature)
        beats = (more_specific(bounded, other.signature) for other in rivals if other is not method)
        if bounded is not method.signature and is_subtype(situation.call, bounded) and all(beats):
            head = situation.definition(bounded, method)
            yield Remedy(f"the method at {method.place} leaves out its struct's bounds; write {head}", signature=head)


def for_winner(situation: Situation, winner: Candidate) -> Advice:
    if situation.is_too_new or not winner.takes(situation.keywords):
        situation.applicable = [winner]
        return for_no_method(situation)
    rivals = [method for method in situation.applicable if method is not winner][:_SHOWN_RIVALS]
    lines = [
        f"it beats {situation.described(m)}:\n  {messages.advantage(winner.signature, m.signature)}" for m in rivals
    ]
    return Advice([], [], "\n".join(lines).splitlines())
