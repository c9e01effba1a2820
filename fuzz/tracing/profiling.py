"""Where a program's time went, from the samples that the watch takes.

Each sample stands for the processor time that its thread has used since the one before, since looks are further apart
where they take longer.
"""

import contextlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Final

from subtyping import files
from subtyping.questions.stack_traces import DOING, INFERENCE, PRINTING, TYPES

from ..targets.debugger import Debugger, Frame, Refused
from . import hangs
from .heap import Heap, Method
from .spelling import Speller
from .unwinding import Stack

FORMAT_VERSION: Final = 1
_STACKS_HEADING: Final = "# Samples of Julia's stack: the calls, outermost first, and how many samples had them."
_INFERENCE_BYTES: Final = 1 << 16
_PRINTING_BYTES: Final = 1 << 17
# Types are slow to read, so they are read at only these of a method's samples, or of those of printing.
_READ_AT: Final = (2, 8, 32)
_KEPT_CALLS: Final = 400
_LISTED_METHODS: Final = 20


class Profile:
    def __init__(self, folder: Path) -> None:
        self.path, self._stacks_path = folder / "profile.json", folder / "stacks.txt"
        files.require_ours(self.path, r'"activities":', "choose another --out")
        files.require_ours(self._stacks_path, _STACKS_HEADING, "choose another --out")
        self.samples = 0
        self._seconds: dict[str | Method, float] = defaultdict(float)
        self.counts = Counter[str | Method]()
        self._stacks = Counter[str]()
        self.pairs: dict[Method, hangs.Hang] = {}
        self.printed = "", 0  # the largest type that was being printed, and its size

    def add(
        self, activity: str, seconds: float, stack: Stack, debugger: Debugger, heap: Heap, frames: list[Frame]
    ) -> None:
        """The thread stands. `frames` are gdb's, if it may be in a query."""
        self.samples += 1
        self._count(activity, seconds)
        self._stacks[";".join(call.function for call in reversed(stack.calls[:_KEPT_CALLS]))] += 1
        with contextlib.suppress(Refused, RecursionError):
            if activity == TYPES and (query := hangs.operands(debugger, heap, frames)) and query.methods:
                self._count(method := next(iter(query.methods.values())), seconds)
                if self.counts[method] in _READ_AT or (self.counts[method] > 1 and method not in self.pairs):
                    self.pairs[method] = hangs.spelled(heap, query)
            elif activity in (TYPES, INFERENCE) and (nearest := _nearest_method(heap, stack)):
                self._count(nearest, seconds)
            elif activity == PRINTING and self.counts[PRINTING] in _READ_AT:
                self.printed = max([self.printed, *_types_on(heap, stack)], key=lambda found: found[1])

    def _count(self, key: str | Method, seconds: float) -> None:
        self._seconds[key] += seconds
        self.counts[key] += 1

    def _share(self, key: str | Method) -> float:
        total = sum(self._seconds.get(activity, 0.0) for activity in DOING)
        return round(self._seconds.get(key, 0.0) / total, 3) if total else 0.0

    def activities(self) -> dict[str, float]:
        """The costliest first."""
        return {activity: self._share(activity) for activity in sorted(DOING, key=self._share, reverse=True)}

    def methods(self) -> dict[Method, float]:
        found = sorted([key for key in self._seconds if isinstance(key, Method)], key=self._share, reverse=True)
        return {method: self._share(method) for method in found[:_LISTED_METHODS]}

    def write(self) -> None:
        record: dict[str, Any] = {"format_version": FORMAT_VERSION, "activities": self.activities()}
        record["samples"] = self.samples
        record["methods"] = [method._asdict() | {"share": share} for method, share in self.methods().items()]
        record["printed"] = {"type": self.printed[0], "size": self.printed[1]} if self.printed[1] else None
        files.make_folder(self.path.parent)
        files.write_json(self.path, record)
        lines = [_STACKS_HEADING, *[f"{calls} {count}" for calls, count in self._stacks.most_common()]]
        files.write_text(self._stacks_path, "\n".join(lines) + "\n")


def _nearest_method(heap: Heap, stack: Stack) -> Method | None:
    """The innermost on the stack that is not Julia's own, since those are what a user can change."""
    first = None
    for method in filter(None, map(heap.method_in, heap.objects_on_stack(stack.pointer, _INFERENCE_BYTES))):
        if not heap.is_julias(method):
            return heap.method(method)
        first = first or method
    return heap.method(first) if first else None


def _types_on(heap: Heap, stack: Stack) -> list[tuple[str, int]]:
    speller, found = Speller(heap), []
    for address in heap.objects_on_stack(stack.pointer, _PRINTING_BYTES):
        with contextlib.suppress(Refused):
            if heap.kind(address) in ("DataType", "Union", "UnionAll"):
                found.append(speller.outline(address))
    return found
