"""Reads every source file of Julia's Base and standard library, and counts what it understands against Julia."""

import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

from subtyping import Budget, Universe
from subtyping.reading import grammar
from subtyping.reading.program import Program

# For each type and method that Julia has loaded: the file and line of a method, or the name of a type.
_CENSUS = r"""
include(ARGS[1])
libraries = [Base.require(Main, Symbol(name)) for name in readdir(Sys.STDLIB) if !endswith(name, "_jll")]
writer = Writer()
println(dirname(Sys.BINDIR))
Base.visit(Core.methodtable) do m
    file = Base.fixup_stdlib_path(String(m.file))
    is_plain = !startswith(String(m.name), "#") && !startswith(String(m.name), "@") && m.sig !== Tuple
    is_plain && Base.unwrap_unionall(m.sig).parameters[1] !== typeof(Core.kwcall) || return
    println("method\t", file, '\t', m.line)
end
for m in reduce(vcat, submodules.([Base, libraries...])), name in names(m; all = true)
    value = isdefined(m, name) && !Base.isdeprecated(m, name) ? Base.unwrap_unionall(getglobal(m, name)) : nothing
    # The compiler's source is in neither folder.
    value isa DataType && !(:Compiler in fullname(m)) && !startswith(String(name), "#") || continue
    value.name.name === name && value.name.module === m && println("type\t", name)
end
"""


def run(julia: str) -> None:
    helpers = Path(__file__).parents[1] / "subtyping" / "julia" / "Subtyping" / "src" / "writing.jl"
    command = [julia, "--startup-file=no", "-e", _CENSUS, str(helpers)]
    home, *rows = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout.splitlines()
    shared = Path(home) / "share" / "julia"
    files = [path for part in ("base", "stdlib") for path in (shared / part).rglob("*.jl") if path.is_file()]
    lines, seconds, parsing = Counter[str](), defaultdict[str, float](float), defaultdict[str, float](float)
    methods, types = set[tuple[str, int]](), set[str]()
    for path in files:
        text, program = path.read_text("utf-8", "replace"), Program(Universe.julia(), Budget())
        started = time.perf_counter()
        program.run(text)
        finished = time.perf_counter()
        grammar.parse(text.encode())
        parsed = time.perf_counter()
        for group in "all files", "tests" if "test" in path.relative_to(shared).parts else "sources":
            lines[group] += text.count("\n")
            seconds[group] += finished - started
            parsing[group] += parsed - finished
        methods |= {(path.name, each.line) for found in program.functions.definitions.values() for each in found}
        types |= {
            name[-1] for name, term in program.origin.own.items() if getattr(getattr(term, "head", 0), "origin", 0)
        }
    records = [row.split("\t") for row in rows]
    names = {path.name for path in files}
    theirs = {(Path(row[1]).name, int(row[2])) for row in records if row[0] == "method" and Path(row[1]).name in names}
    declared = {row[1] for row in records if row[0] == "type"}
    for group, count in lines.items():
        rate, ratio = count / seconds[group], seconds[group] / parsing[group]
        print(f"{group}: {count:,} lines, {rate:,.0f} a second, {ratio:.1f} times the time of the grammar alone")
    for what, known, total in (
        ("types", len(declared & types), len(declared)),
        ("methods", len(theirs & methods), len(theirs)),
    ):
        print(f"{what} understood: {known:,} of {total:,} ({known / total:.1%})")
