"""The messages of failed calls."""

import heapq
from typing import Final

from ..errors import Undecided
from ..explanation.explain import explain
from ..relation import rules
from ..relation.screens import clashes
from ..syntax.printer import show_briefly
from ..syntax.universe import Universe
from ..terms import intern
from ..terms.nodes import Term, Tuple
from .methods import Method
from .ordering import by_structure

_CLOSEST: Final = 3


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
