"""What a thread that stands in a query is doing: the query, its types, and the method and function behind it."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple

from ..errors import UsageError
from ..queries.families import INTERSECT, SPECIFICITY, SUBTYPE, Family
from ..targets import stacks
from ..targets.debugger import Debugger, Frame, Refused
from .heap import WORD, Heap, Method
from .spelling import Speller

SIGNS: Final = {SUBTYPE: "<:", INTERSECT: "typeintersect", SPECIFICITY: "morespecific", stacks.EQUAL: "=="}
_PAGE: Final = 1000  # frames
# Callee-saved registers are pushed just below the query's own frame.
_SAVED_REGISTERS: Final = 128 * WORD


class Operands(NamedTuple):
    operation: str  # one of `SIGNS`
    activity: str
    left: int
    right: int
    methods: dict[str, Method]  # for those of `left` and `right` that are signatures, the blamed one first


@dataclass(frozen=True)
class Hang:
    """A query as the program asked it."""

    operation: str
    activity: str
    left: str
    right: str
    declarations: str
    family: Family | None  # None if a type is too large to write without `let`
    methods: dict[str, Method]
    caller: str | None = None

    def to_record(self) -> dict[str, Any]:
        method, other = [*[method._asdict() for method in self.methods.values()], None, None][:2]
        return {
            "operation": self.operation,
            "activity": self.activity,
            "left": self.left,
            "right": self.right,
            "declarations": self.declarations,
            "method": method,
            "other_method": other,
            "caller": self.caller,
        }


def outer_frames(debugger: Debugger, thread: str) -> list[Frame]:
    """From some way inside the outermost query to the start of the thread. An overflow has 100,000 more."""
    debugger.read_all_symbols(thread)
    level, frames = debugger.depth(thread), list[Frame]()
    while level and not stacks.outermost_query(frames[_PAGE // 10 :]):
        count = min(level, _PAGE)
        level -= count
        frames = debugger.frames_from(thread, level, count) + frames
    return frames


def operands(debugger: Debugger, heap: Heap, frames: list[Frame]) -> Operands | None:
    """Of the outermost query whose types gdb can read."""
    entries = [frame for frame in reversed(frames) if frame.function in stacks.ENTRIES]
    for entry in entries:
        with contextlib.suppress(Refused):
            operation, *names = stacks.ENTRIES[entry.function]
            left, right = (debugger.number(name, heap.thread, entry.level) for name in names)
            methods = heap.methods_on_stack(debugger.number("$sp", heap.thread, entries[0].level) - _SAVED_REGISTERS)
            if operation == SPECIFICITY and not {left, right} & methods.keys():
                # Its outer calls leave no frames, so these are only parts of the two signatures.
                left, right = (_signature_with(heap, part, methods) for part in (left, right))
            activity = stacks.activity(frames, entries[0])
            # A call stands on the left, and so does a method that is being added.
            sides = {"left": left, "right": right} if activity == stacks.ADDING else {"right": right, "left": left}
            blamed = {side: methods[address] for side, address in sides.items() if address in methods}
            return Operands(operation, activity, left, right, blamed)
    return None


def _signature_with(heap: Heap, part: int, methods: dict[int, Method]) -> int:
    return next((signature for signature in methods if Speller(heap).mentions(signature, part)), part)


def spelled(heap: Heap, query: Operands) -> Hang:
    speller = Speller(heap)
    texts = speller.text(query.left), speller.text(query.right)
    left, right = speller.tree(query.left), speller.tree(query.right)
    asked = SUBTYPE if query.operation == stacks.EQUAL else query.operation
    family = Family(asked, left, right, speller.declarations, "julia") if left and right else None
    return Hang(query.operation, query.activity, *texts, speller.declarations, family, query.methods)


def read_hang(debugger: Debugger, heap: Heap) -> Hang:
    frames = outer_frames(debugger, heap.thread)
    if (query := operands(debugger, heap, frames)) is None:
        entry = stacks.outermost_query(frames)
        what = (
            f"`{SIGNS[stacks.ENTRIES[entry.function][0]]}`, in {stacks.activity(frames, entry)}" if entry else "query"
        )
        raise UsageError(
            f"Julia is stuck in one {what}, but gdb cannot read the types. "
            "Use a build with debug information, such as conda-forge's, with --julia PATH"
        )
    if query.activity == stacks.INFERENCE:
        return replace(spelled(heap, query), caller=_inferred(debugger, heap, frames))
    return replace(spelled(heap, query), caller=next((method.name for method in query.methods.values()), None))


def _inferred(debugger: Debugger, heap: Heap, frames: list[Frame]) -> str | None:
    frame = stacks.inference_frame(frames)
    # Julia 1.1 passes the address of the method instance.
    for expression in ("mi", "li", "*pli") if frame else ():
        with contextlib.suppress(Refused):
            if frame and (method := heap.method_in(debugger.number(expression, heap.thread, frame.level))):
                return heap.method(method).name
    return None
