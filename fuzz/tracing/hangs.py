"""What a stuck thread is doing: the query, its types, and the method and function behind it."""

import contextlib
from dataclasses import dataclass
from typing import Any, Final

import psutil

from ..errors import UsageError
from ..queries.families import INTERSECT, SUBTYPE, Family
from ..targets import stacks
from ..targets.debugger import Debugger, Frame, Refused
from .heap import WORD, Heap, Method
from .spelling import Speller
from .watching import Stuck

SIGNS: Final = {SUBTYPE: "<:", INTERSECT: "typeintersect", stacks.EQUAL: "=="}
# Callee-saved registers are pushed just below the query's own frame.
_SAVED_REGISTERS: Final = 128 * WORD


@dataclass(frozen=True)
class Hang:
    operation: str  # one of `SIGNS`
    seconds: float
    activity: str
    left: str
    right: str
    declarations: str
    family: Family | None  # None if a type is too large to write without `let`
    method: Method | None
    signatures: tuple[str, ...]  # which of `left` and `right` are those of methods, the blamed one first
    caller: str | None
    precompiling: bool

    def to_record(self) -> dict[str, Any]:
        return {
            "operation": self.operation,
            "activity": self.activity,
            "left": self.left,
            "right": self.right,
            "declarations": self.declarations,
            "method": self.method and self.method._asdict(),
            "caller": self.caller,
        }


def read_hang(debugger: Debugger, stuck: Stuck) -> Hang:
    debugger.read_all_symbols()
    frames = debugger.frames(stuck.thread, whole=True)
    entries = [frame for frame in reversed(frames) if frame.function in stacks.ENTRIES]
    for entry in entries:
        with contextlib.suppress(Refused), Heap.of(debugger, stuck.pid, stuck.thread, entry.level) as heap:
            return _hang(debugger, stuck, heap, frames, entry)
    operation = SIGNS[stacks.ENTRIES[entries[0].function][0]]
    raise UsageError(
        f"Julia has spent {stuck.seconds:.1f} s in one `{operation}`, in {stacks.activity(frames, entries[0])}, "
        "but gdb cannot read the types. Use a build with debug information, such as conda-forge's, with --julia PATH"
    )


def _hang(debugger: Debugger, stuck: Stuck, heap: Heap, frames: list[Frame], entry: Frame) -> Hang:
    operation, *arguments = stacks.ENTRIES[entry.function]
    left, right = map(heap.evaluate, arguments)
    speller = Speller(heap)
    texts, trees = (speller.text(left), speller.text(right)), (speller.tree(left), speller.tree(right))
    family = None
    if trees[0] and trees[1]:
        asked = INTERSECT if operation == INTERSECT else SUBTYPE
        family = Family(asked, trees[0], trees[1], speller.declarations, "julia")
    query = stacks.outermost_query(frames) or entry
    methods = heap.methods_on_stack(debugger.number("$sp", stuck.thread, query.level) - _SAVED_REGISTERS)
    activity = stacks.activity(frames, query)
    # A call stands on the left, and so does a method that is being added.
    sides = {"left": left, "right": right} if activity == stacks.ADDING else {"right": right, "left": left}
    signatures = {side: methods[address] for side, address in sides.items() if address in methods}
    method = next(iter(signatures.values()), None)
    caller = _inferred(debugger, stuck, heap, frames) if activity == stacks.INFERENCE else None
    return Hang(
        operation,
        stuck.seconds,
        activity,
        *texts,
        speller.declarations,
        family,
        method,
        tuple(signatures),
        caller or (method.name if method and activity != stacks.INFERENCE else None),
        "--output-ji" in psutil.Process(stuck.pid).cmdline(),
    )


def _inferred(debugger: Debugger, stuck: Stuck, heap: Heap, frames: list[Frame]) -> str | None:
    frame = stacks.inference_frame(frames)
    # Julia 1.1 passes the address of the method instance.
    for expression in ("mi", "li", "*pli") if frame else ():
        with contextlib.suppress(Refused):
            if frame and (method := heap.method_in(debugger.number(expression, stuck.thread, frame.level))):
                return heap.method(method).name
    return None


def whereabouts(debugger: Debugger, pid: int) -> str | None:
    """The top-level statement that a Julia is running, as `file:line`."""
    with contextlib.suppress(Refused, OSError), debugger.attached(pid):
        thread = debugger.threads()[pid]
        with Heap.of(debugger, pid, thread, 0) as heap:
            line = heap.word(heap.evaluate("&jl_lineno"), 4)
            return f"{heap.text(heap.word(heap.evaluate('&jl_filename')))}:{line}" if line else None
    return None
