"""Records what gdb and a stuck Julia's memory say while a query is read, and plays that back without either.

To record again, with Julia 1.12 and gdb on PATH: `python tests/fuzzing/tracing/recording.py`
"""

import gzip
import json
import math
import struct
import tempfile
from pathlib import Path

from fuzz.targets.debugger import Debugger, Refused
from fuzz.tracing import traced
from fuzz.tracing.hangs import read_hang
from fuzz.tracing.heap import _ADDRESSES, Heap
from fuzz.tracing.profiling import Profile
from fuzz.tracing.watching import Watch
from subtyping.julia.installation import find_julia

SESSIONS = Path(__file__).parents[2] / "data/tracer-sessions.json.gz"
PROGRAMS = {
    "an overflow": """link(head::Tuple{K}, a::K, b::K) where {K} = 1
        link(a::V, head::Tuple{V}, b::V) where {V} = 2""",
    "specificity": """struct Link{T} end; wrap(T, n) = n == 0 ? T : Link{<:wrap(T, n - 1)}
        @eval depth(::$(wrap(Int, 40)), ::Any) = 1
        @eval depth(::$(wrap(Char, 40)), ::Int) = 2
        methods(depth)""",
    "inference": """Ts = [Symbol(:T, i) for i in 1:32]
        @eval count_known(::Tuple{$([:(Union{Missing,$T}) for T in Ts]...)}) where {$(Ts...)} = 0
        report(row::Ref{NTuple{32,Union{Missing,Int}}}) = count_known(row[])
        report(Ref{NTuple{32,Union{Missing,Int}}}())""",
    "values": """Ts = [TypeVar(Symbol(:T, i)) for i in 1:34]
        rest = Val{:a}, Val{0x01}, Val{1.5}, Val{(true, -2)}, typeof(sin), Vector{>:Int}
        A = foldr(UnionAll, Ts; init = Tuple{[Union{Int,T} for T in Ts]..., rest...})
        println(A <: NTuple{40,Any})""",
}


class PlayedDebugger(Debugger):
    def __init__(self, session):
        self.replies = session["gdb"]

    def _ask(self, command):
        if isinstance(reply := self.replies.get(command, "That was not recorded."), str):
            raise Refused(reply)
        return reply


class PlayedHeap(Heap):
    def __init__(self, debugger, session):
        self._debugger, self.thread, self._reads = debugger, session["thread"], session["memory"]
        self._known, self._names = {}, {}

    def bytes(self, address, count):
        if (data := self._reads.get(f"{address} {count}")) is None:
            raise Refused(f"there is no memory at {address:#x}")
        return bytes.fromhex(data)


def played(name):
    """A debugger and a heap that answer as they did."""
    session = json.loads(gzip.decompress(SESSIONS.read_bytes()))[name]
    return (debugger := PlayedDebugger(session)), PlayedHeap(debugger, session)


def _without_folders(reply):
    for frame in reply.get("stack", ()):
        frame.pop("fullname", None)
        frame.update({key: Path(frame[key]).name for key in ("file", "from") if key in frame})
    return reply


def _needed(data):
    """Of a stack only the addresses, and of a name only what comes before its end."""
    if len(data) > 1024:
        words = [word if word in _ADDRESSES else 0 for word in memoryview(data).cast("Q")]
        return struct.pack(f"{len(words)}Q", *words)
    return data.partition(b"\0")[0] if len(data) == 1024 else data


def record(code, folder):
    julia, session = find_julia(None, None), {"gdb": {}, "memory": {}}
    with traced.running(julia.command("-e", code), julia.environment) as program:
        stuck = Watch(program, Profile(folder), 1.0, math.inf).outcome()
        debugger, heap = program.debugger, Heap(program.debugger, stuck.pid, stuck.thread)
        debugger.read_runtime_symbols(stuck.thread)
        ask, read = debugger._ask, heap.bytes

        def noted_ask(command):
            try:
                session["gdb"][command] = _without_folders(ask(command))
            except Refused as error:
                session["gdb"][command] = str(error)
                raise
            return session["gdb"][command]

        def noted_read(address, count):
            session["memory"][f"{address} {count}"] = (data := _needed(read(address, count))).hex()
            return data

        debugger._ask, heap.bytes = noted_ask, noted_read
        read_hang(debugger, heap)
        debugger._ask = ask
    return session | {"thread": stuck.thread}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sessions = {name: record(code, Path(scratch)) for name, code in PROGRAMS.items()}
    SESSIONS.write_bytes(gzip.compress(json.dumps(sessions).encode(), mtime=0))
