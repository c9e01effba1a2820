"""Puts the cause, the remedies and the closest methods together, in at most 25 lines."""

import itertools
import re
from typing import Final, NamedTuple

from ..dispatch import messages
from ..dispatch.methods import AmbiguityError
from ..dispatch.table import MethodTable
from ..explanation.explain import explain
from ..terms import intern
from ..terms.nodes import Tuple
from ..terms.values import opaque_literal
from .causes import certain_cause, missing_method
from .mending_calls import mended_calls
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
    cause += [_reason(situation, method) for method in closest[:1]]
    calls, widened = list(itertools.islice(mended_calls(situation), _SHOWN_REMEDIES)), mended_method(situation)
    defined, is_interface = missing_method(situation) or (None, False)
    if is_interface and defined:
        return Advice([f"{situation.defined_as} has no method for this type"], [defined], [])
    # A method that misses only by a parameter or a variable was most likely meant to take the call.
    is_near = bool(closest) and all(
        _has_the_name(situation, closest[0], n) for n in situation.misfits(closest[0]) or []
    )
    remedies = list(filter(None, [widened, *calls] if is_near else [*calls, widened]))
    rest = [line for m in closest[1:] for line in (f"not {situation.described(m)}:", f"  {_reason(situation, m)}")]
    if len(situation.candidates) > len(closest):
        rest.append(f"and {len(situation.candidates) - len(closest)} more methods")
    return Advice(cause, remedies[:_SHOWN_REMEDIES] or list(filter(None, [defined])), rest)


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
    head = situation.head(fix, name=situation.defined_as)
    beside = f", beside the method at {rivals[0].place}" if rivals and rivals[0].is_own else ""
    return Advice(cause, [Remedy(f"define {head} = ...{beside}", signature=head)], [])


def for_winner(situation: Situation, winner: Candidate) -> Advice:
    if situation.is_too_new or any(name not in winner.keywords for name in situation.keywords):
        if not any(name.endswith("...") for name in winner.keywords) or situation.is_too_new:
            situation.applicable = [winner]
            return for_no_method(situation)
    rivals = [method for method in situation.applicable if method is not winner][:_SHOWN_RIVALS]
    lines = [
        f"it beats {situation.described(m)}:\n  {messages.advantage(winner.signature, m.signature)}" for m in rivals
    ]
    return Advice([], [], "\n".join(lines).splitlines())
