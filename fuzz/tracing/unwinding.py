"""The functions on a stopped thread's stack, by its frame pointers and the symbol tables of its libraries.

Julia and its runtime keep frame pointers, so this takes a millisecond and also passes through code that was just
compiled. gdb would first read the debug information of the system image, for seconds, while the thread stands.
"""

import bisect
import contextlib
import os
import platform
import re
import struct
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from subtyping.questions.stack_traces import Call

from ..targets.debugger import Debugger, plain_name

_FRAME_POINTER: Final = "$x29" if platform.machine() == "aarch64" else "$rbp"
_LARGEST_FRAME: Final = 1 << 20
_FUNCTION: Final = 2  # ELF's STT_FUNC
_JUST_COMPILED: Final = Call("(compiled in this run)", True)
_JULIA_SYMBOL: Final = re.compile(r"(?:julia|jfptr|japi\d|j1?)_(?:YY\.)?(.+?)(?:YY\.\d+)?_\d+(?:\..*)?")
_MAPPING: Final = re.compile(r"^(\w+)-(\w+) ..(.). (\w+) \S+ \d+ +(/(?!memfd).*\S)$", re.MULTILINE)


class Stack(NamedTuple):
    pointer: int
    calls: list[Call]  # innermost first


def addresses(debugger: Debugger, pid: int, thread: str) -> tuple[int, list[int]]:
    """The stack pointer, and where each frame is in its code."""
    counter, pointer, frame = (debugger.number(register, thread) for register in ("$pc", "$sp", _FRAME_POINTER))
    found, below = [counter], pointer
    with contextlib.suppress(OSError, OverflowError, struct.error), open(f"/proc/{pid}/mem", "rb", 0) as memory:
        while 0 <= frame - below < _LARGEST_FRAME:
            below = frame + 1
            frame, returns_to = struct.unpack("QQ", os.pread(memory.fileno(), 16, frame))
            found.append(returns_to - 1)
    return pointer, found


def stack_of(debugger: Debugger, pid: int, thread: str) -> Stack:
    pointer, found = addresses(debugger, pid, thread)
    code = code_in(pid)

    @cache
    def call_at(address: int) -> Call:
        for start, stop, base, path in code:
            if start <= address < stop:
                return _call_in(path, address - base)
        return _JUST_COMPILED

    return Stack(pointer, list(map(call_at, found)))


def code_in(pid: int) -> list[tuple[int, int, int, str]]:
    """For the code of each library: where it starts and ends, where the library starts, and its file."""
    bases: dict[str, int] = {}
    found = []
    for start, stop, mode, offset, path in _MAPPING.findall(os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes())):
        # Julia maps a library a second time, to read its symbols for a stack trace.
        if path not in bases or not int(offset, 16):
            bases[path] = int(start, 16)
        found += [(int(start, 16), int(stop, 16), bases[path], path)] if mode == "x" else []
    return found


def _call_in(path: str, offset: int) -> Call:
    starts, names = symbols_of(path)
    if (place := bisect.bisect(starts, offset) - 1) < 0:
        return Call(Path(path).name, False)
    name = names[place]
    return (
        Call(match[1].replace("NOT.", "!"), True)
        if (match := _JULIA_SYMBOL.fullmatch(name))
        else Call(plain_name(name), False)
    )


@cache
def symbols_of(path: str) -> tuple[list[int], list[str]]:
    """The functions of the runtime or of Julia code, in order. Any other library goes by its own name."""
    functions = []
    if re.search(r"/libjulia(?!-codegen)|/sys[^/]*\.so|/compiled/", path):
        with contextlib.suppress(OSError, ELFError), open(path, "rb") as file:
            library = ELFFile(file)
            for table in [*library.iter_sections("SHT_SYMTAB"), *library.iter_sections("SHT_DYNSYM")][:1]:
                # pyelftools takes seconds to make an object of each entry.
                text = library.get_section(table["sh_link"]).data()
                for name, kind, _, _, start, _ in struct.iter_unpack("IBBHQQ", table.data()):
                    if kind & 15 == _FUNCTION and start:
                        functions.append((start, text[name : text.index(0, name)].decode(errors="replace")))
    functions.sort()
    return [start for start, _ in functions], [name for _, name in functions]
