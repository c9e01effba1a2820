"""What a stack of Julia's says it was doing. The tracer's samples and a pasted C stack trace are both read here."""

import re
import shlex
from collections.abc import Sequence
from typing import Final, NamedTuple

from .answers import Answer

TYPES, INFERENCE, COMPILING, PRINTING, RUNNING, OTHER = (
    "types",
    "inference",
    "compiling",
    "printing",
    "running",
    "other",
)
DOING: Final = {
    TYPES: "comparing types, or searching method tables",
    INFERENCE: "inferring types",
    COMPILING: "generating machine code",
    PRINTING: "printing a type",
    RUNNING: "running the program's code",
    OTHER: "parsing, loading or other work",
}
_C_FUNCTIONS: Final = {
    TYPES: re.compile(
        r"(?:sub|jl_(?:obvious_)?sub|(?:forall_)?exists_sub)type|intersect|forall_exists_equal|var_[lg]t|type_morespecific"
        r"|jl_type_(?:intersection|morespecific)|jl_method_(?:morespecific|table_)"
        r"|ml_matches|jl_matching_methods|jl_typemap_(?:\w*intersection|insert)|jl_gf_invoke_lookup"
    ),
    INFERENCE: re.compile("jl_type_infer"),
    COMPILING: re.compile(
        r".*(?:llvm|LLVM|libjulia-codegen)|emit_|jl_(?:emit_|compile_codeinst|generate_fptr|create_native)"
    ),
    OTHER: re.compile(
        r"apply_cl|fl_|jl_(?:expand|lower|fl_|parse|restore_|load_dynamic|create_system_image)|_?(?:jl|julia)_init"
    ),
}
_INFERRING: Final = re.compile(r"typeinf|abstract_(?:call|eval)|run_passes")
# Printing asks many subtype queries to find aliases, so it counts wherever it stands in the stack.
_PRINTING: Final = re.compile(
    r"_?show_(?:datatype|type|unionaliases|tuple_as_call|wheres)|make_typealias|type_depth_limit|jl_static_show"
)

_PLACE: Final = r"(?P<file>\S.*?)(?::(?P<line>-?\d+)| \(unknown line\))(?: \[inlined\])?"
_GDB_START: Final = r"#\d+ +(?:0x[0-9a-f]+ in )?"
_FRAME: Final = re.compile(
    rf"^[ \t]*(?:{_GDB_START}(?P<c>\S+) \(.*\)|(?P<name>\S[^\n(]*?)) (?:at|from) (?:{_PLACE}|\S+\.so[.\d]*)[ \t]*$",
    re.MULTILINE,
)
_IN_THE_RUNTIME: Final = re.compile(r"\.(?:c|cpp|h)$|libjulia|libLLVM")
# What Julia or gdb prints before the frames, among them and after them.
_BETWEEN_FRAMES: Final = re.compile(
    r"(?:\^C)*(?:\[\d+\] )?signal \(?\d+|in expression starting at |unknown function \(ip|Allocations: |={10}|\.\.\.|…"
    r"|Thread \d|#\d+ |fatal: |\^C|$"
)
_JULIAS_OWN: Final = re.compile(r"^\./|^[\w-]+\.jl$|/stdlib/|/base/|/Compiler/|^compiler/")


class Call(NamedTuple):
    function: str
    is_julia_code: bool  # or else C


def activity_of(calls: Sequence[Call]) -> str:
    """The calls are innermost first, and the first that tells anything decides."""
    calls = list(dict.fromkeys(calls))
    if any(_PRINTING.match(call.function) for call in calls):
        return PRINTING
    for function, is_julia_code in calls:
        if is_julia_code and _INFERRING.match(function):
            return INFERENCE
        for activity, pattern in () if is_julia_code else _C_FUNCTIONS.items():
            if pattern.match(function):
                return activity
    return RUNNING if any(call.is_julia_code for call in calls) else OTHER


def traces_in(text: str) -> list[tuple[int, int]]:
    """Where each run of frames starts and ends, of those that go through Julia's C runtime."""
    found: list[tuple[int, int]] = []
    start = position = in_runtime = 0
    for line in [*re.findall(r".*\n|.+", text), "end"]:
        frame = _FRAME.match(line[:2000].rstrip())
        in_runtime += bool(frame and _IN_THE_RUNTIME.search(frame["file"] or line))
        if not frame and not _BETWEEN_FRAMES.match(line.strip()):
            found += [(start, position)] if in_runtime > 1 else []
            start, in_runtime = position + len(line), 0
        position += len(line)
    return found


def answer_trace(text: str) -> Answer:
    frames = [f for f in _FRAME.finditer(text.replace("\r", "")) if f["name"] != "in expression starting"]
    calls = [Call(re.sub("^i(?=jl_)", "", f["c"] or f["name"]), (f["file"] or "").endswith(".jl")) for f in frames]
    activity = activity_of(calls)
    own = [f for f in frames if re.search(r"\.jl$|^REPL\[", f["file"] or "") and not _JULIAS_OWN.search(f["file"])]
    started = re.search(r"in expression starting at (.+):(\d+)", text)
    nearest = (
        f"{own[0]['name']} at {own[0]['file']}:{own[0]['line']}" if own else started and f"{started[1]}:{started[2]}"
    )
    script = started[1] if started else own[-1]["file"] if own else ""
    command = f"subtyping trace {shlex.quote(script) if script.endswith('.jl') else 'SCRIPT'}"
    details = [f"it was asked to by {INFERENCE}"] if activity == TYPES and "jl_type_infer" in text else []
    details.append(f"the nearest frame of your code is {nearest}" if nearest else "no frame of your own code is shown")
    details.append(
        f"frames show no types; to get them, run `{command}`, or `subtyping trace --pid PID` while it is stuck"
    )
    record = {"activity": activity, "frame": nearest, "command": command}
    return Answer(f"this stack trace shows Julia {DOING[activity]}", True, details, record)
