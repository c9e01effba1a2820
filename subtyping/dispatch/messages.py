"""The messages of failed calls."""

import heapq
import re
from typing import Final

from ..errors import Undecided
from ..explanation.explain import explain
from ..queries import is_subtype
from ..relation import rules
from ..relation.screens import clashes
from ..syntax.printer import show_briefly
from ..syntax.signatures import as_method
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.nodes import Term, Tuple
from .buildable import buildable
from .indexed import MethodIndex, with_engine
from .methods import Method
from .ordering import by_structure
from .specificity import more_specific

_CLOSEST: Final = 3
_LISTED: Final = 12
# Of a larger table, so many are ranked for a failed call. Else n failed calls would take time in n².
_RANKED: Final = 200


def no_method(name: str, call: Term, methods: list[Method], universe: Universe | None) -> str:
    lines = [f"no method{name and ' of ' + name} matches {show_briefly(call)}"]
    closest = heapq.nsmallest(_CLOSEST, by_structure(methods), key=lambda method: _distance(call, method.signature))
    lines.append("closest candidates:" if closest else "there are no methods")
    for method in closest:
        lines.append(f"  {show_briefly(method.signature)}")
        try:
            lines += [f"    {line}" for line in explain(call, method.signature, universe=universe).details()]
        except Undecided as error:
            lines.append(f"    {error}")
    return "\n".join(lines)


def _distance(call: Term, signature: Term) -> tuple[int, int]:
    """The number of arguments that plainly do not fit; then, less the number that fit exactly."""
    given, wanted = intern.core(call), intern.core(signature)
    if type(given) is not Tuple or type(wanted) is not Tuple:
        return clashes(call, signature), 0
    slots = rules.slots(given, wanted)
    pairs = list(zip(given.elements, slots, strict=False))
    wrong = abs(len(given.elements) - len(slots)) + sum(clashes(*pair) for pair in pairs)
    return wrong, -sum(argument.head is slot.head for argument, slot in pairs)


def ambiguous(name: str, call: Term, candidates: tuple[Method, ...], fix: Term | None) -> str:
    lines = [f"the call {show_briefly(call)}{name and ' of ' + name} is ambiguous", "candidates:"]
    lines += [f"  {show_briefly(method.signature)}" for method in candidates]
    if fix is not None:
        lines += ["to fix it, define a method for", f"  {show_briefly(fix, 2_000)}"]
    return "\n".join(lines)


def why_each_fails(call: Term, methods: MethodIndex, universe: Universe | None) -> list[str]:
    """For signatures whose first element is the function. Each method is shown by its value."""
    lines = []
    for method in heapq.nsmallest(
        _LISTED, methods.near(call, _RANKED), key=lambda method: _distance(call, method.signature)
    ):
        found = explain(call, method.signature, universe=universe)
        given, wanted = intern.core(call), intern.core(method.signature)
        details = [re.sub(r"^at element (\d+)", as_argument, line) for line in found.details()]
        if found.rule == "length" and not found.path and type(given) is Tuple and type(wanted) is Tuple:
            least = "at least " if wanted.tail is not None else ""
            details = [
                f"it takes {least}{len(wanted.elements) - 1} arguments, and the call has {len(given.elements) - 1}"
            ]
        # Only a method of the user's own can be edited, and a union of unrelated types is no advice.
        is_advice = not method.value.file and not (found.suggestion or "").startswith("Union{")
        lines += [
            f"not {method.value}:",
            *[f"  {line}" for line in details[: 2 if found.suggestion and is_advice else 1]],
        ]
    return lines + ([f"and {len(methods) - _LISTED} more"] if len(methods) > _LISTED else [])


def as_argument(element: re.Match[str]) -> str:
    return f"at argument {int(element[1]) - 1}" if element[1] != "1" else "at what is called"


def why_it_wins(call: Term, winner: Method, methods: list[Method]) -> list[str]:
    rivals = [method for method in methods if method is not winner and is_subtype(call, method.signature)]
    return [f"it beats {rival.value}: {advantage(winner.signature, rival.signature)}" for rival in rivals]


def advantage(winner: Term, rival: Term) -> str:
    bounded = with_engine(lambda engine: buildable(engine, rival), rival)
    if bounded is not rival and bounded is not intern.BOTTOM and not more_specific(winner, bounded):
        return (
            f"that one leaves out the bounds that its struct declares, which makes it wider; write {as_method(bounded)}"
        )
    (ours, first), (theirs, second) = open_binders(winner), open_binders(rival)
    pairs = (
        zip(first.elements, rules.slots(first, second), strict=False)
        if type(first) is Tuple and type(second) is Tuple
        else ()
    )
    for position, (one, other) in enumerate(pairs):
        one, other = close_binders(ours, one), close_binders(theirs, other)
        if more_specific(one, other):
            relation = "a subtype of" if is_subtype(one, other) else "more specific than"
            return f"at argument {position}, {show_briefly(one)} is {relation} {show_briefly(other)}"
    if is_subtype(winner, rival):
        return "that one takes every call that this one does, and more"
    return "it ties its arguments together, or fixes their number, more tightly"
