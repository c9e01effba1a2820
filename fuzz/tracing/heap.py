"""Reads Julia's objects from the memory of a stopped process.

Nothing runs in that process, so this works whatever locks it holds, and in a child that precompiles.
The debug information says where each field lies, which differs from version to version.
"""

import contextlib
import os
from typing import Final, NamedTuple

from ..targets.debugger import Debugger, Refused

WORD: Final = 8
# Since 1.10 the header of a common object holds a small index in place of the address of its type.
_SMALL_TAGS: Final = 64 << 4
_LONGEST_NAME: Final = 1024
_ADDRESSES: Final = range(1 << 20, 1 << 48, WORD)
_STACK_BYTES: Final = 1 << 16
# The frames that hold the method are right above the query's.
_SEARCHED_BYTES: Final = 1 << 14
# What holds a method during a search of a table: its struct, and the field.
_HOLDERS: Final = {
    "TypeMapEntry": ("jl_typemap_entry_t", "func"),
    "MethodMatch": ("jl_method_match_t", "method"),
    "MethodInstance": ("jl_method_instance_t", "def"),
}


class Method(NamedTuple):
    name: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.name} at {self.file}:{self.line}"


class Heap:
    """Of one process. `thread` must be one of its threads that stands."""

    def __init__(self, debugger: Debugger, pid: int, thread: str) -> None:
        self._debugger, self.thread = debugger, thread
        self._memory = open(f"/proc/{pid}/mem", "rb", 0)  # noqa: SIM115
        self._known: dict[str, int] = {}
        self._names: dict[int, str] = {}

    def close(self) -> None:
        self._memory.close()

    def evaluate(self, *spellings: str) -> int:
        """The first of these C expressions that this version of Julia has."""
        if spellings[0] not in self._known:
            try:
                self._known[spellings[0]] = self._debugger.number(spellings[0], self.thread)
            except Refused:
                if not spellings[1:]:
                    raise
                self._known[spellings[0]] = self.evaluate(*spellings[1:])
        return self._known[spellings[0]]

    def bytes(self, address: int, count: int) -> bytes:
        try:
            return os.pread(self._memory.fileno(), count, address)
        except (OSError, OverflowError):
            raise Refused(f"there is no memory at {address:#x}") from None

    def word(self, address: int, size: int = WORD, signed: bool = False) -> int:
        return int.from_bytes(self.bytes(address, size), "little", signed=signed)

    def field(self, address: int, struct: str, name: str, size: int = WORD) -> int:
        return self.word(address + self.evaluate(f"&(({struct} *)0)->{name}"), size)

    def text(self, address: int) -> str:
        return self.bytes(address, _LONGEST_NAME).partition(b"\0")[0].decode(errors="replace")

    def symbol(self, address: int) -> str:
        return self.text(address + self.evaluate("sizeof(jl_sym_t)"))

    def items(self, vector: int) -> list[int]:
        return [self.word(vector + WORD * (1 + position)) for position in range(self.word(vector))]

    def type_of(self, address: int) -> int:
        tag = self.word(address - WORD) & ~15
        return self.word(self.evaluate("&ijl_small_typeof", "&small_typeof") + tag) if tag < _SMALL_TAGS else tag

    def name_of(self, datatype: int) -> str:
        key = self.field(datatype, "jl_datatype_t", "name")
        if key not in self._names:
            self._names[key] = self.symbol(self.field(key, "jl_typename_t", "name"))
        return self._names[key]

    def kind(self, address: int) -> str:
        """The name of an object's type."""
        return self.name_of(self.type_of(address))

    def module_path(self, module: int) -> list[str]:
        name, parent = (
            self.symbol(self.field(module, "jl_module_t", "name")),
            self.field(module, "jl_module_t", "parent"),
        )
        return [name] if parent == module or name in ("Base", "Core") else [*self.module_path(parent), name]

    def method(self, address: int) -> Method:
        name, file = (self.symbol(self.field(address, "jl_method_t", part)) for part in ("name", "file"))
        return Method(name, file, self.field(address, "jl_method_t", "line", 4))

    def method_in(self, address: int) -> int | None:
        """The method that an object is or holds. The address may be anything."""
        with contextlib.suppress(Refused):
            if (kind := self.kind(address)) == "InferenceState":
                return self.method_in(self.word(address))  # its first field is the method instance
            if kind in _HOLDERS:
                address = self.field(address, *_HOLDERS[kind])
                kind = self.kind(address)
            return address if kind == "Method" else None
        return None

    def objects_on_stack(self, start: int, count: int) -> list[int]:
        """What may be the address of an object, from `start` up.

        Variables are often optimized away, but what they held is still in some frame.
        """
        stack = self.bytes(start, count)
        words = dict.fromkeys(memoryview(stack[: len(stack) // WORD * WORD]).cast("Q"))
        return [word for word in words if word in _ADDRESSES and abs(word - start) > _STACK_BYTES]

    def methods_on_stack(self, start: int) -> dict[int, Method]:
        """By their signatures."""
        found = filter(None, map(self.method_in, reversed(self.objects_on_stack(start, _SEARCHED_BYTES))))
        return {self.field(method, "jl_method_t", "sig"): self.method(method) for method in found}

    def is_julias(self, method: int) -> bool:
        return self.module_path(self.field(method, "jl_method_t", "module"))[0] in ("Base", "Core")
