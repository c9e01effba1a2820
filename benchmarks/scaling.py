"""Ten times the input should take about ten times as long."""

import contextlib
import io
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final

import subtyping
from subtyping.cli.main import main as command

_SIZE: Final = 200


def _methods_and_calls(n: int) -> str:
    return "".join(f"struct S{i} end\nf(x::S{i}) = {i}\nf(S{i}())\n" for i in range(n))


def _methods_then_calls(n: int) -> str:
    methods = "".join(f"struct S{i} end\nf(x::S{i}) = {i}\n" for i in range(n))
    return methods + "".join(f"f(S{i}())\nf(S{i})\n" for i in range(n))


def _syntax_faults(n: int) -> str:
    forms = ["x{} = (1 +\n", "function g{}(x\n", "y{} = ]\n", "struct T{}\n", "z{} = = 2\n"]
    return "".join(forms[i % len(forms)].format(i) + "Int <: Real\n" for i in range(n))


def _undeclared_types(n: int) -> str:
    arguments = ", ".join(f"::Unknown{i}{{Int64}}" for i in range(n))
    return f"ERROR: MethodError: no method matching f({arguments})\nClosest candidates are:\n  f(::Int64)\n"


def _ambiguities(n: int) -> str:
    signatures = [f"Tuple{{typeof(P.f), P.S{i}, {rest}}}" for i in range(n) for rest in ("Int64, Any", "Any, Int64")]
    return json.dumps(
        {
            "format_version": 1,
            "julia_version": "1.12.5",
            "packages": ["P"],
            "declarations": ["function P.f end", *[f"struct P.S{i} end" for i in range(n)]],
            "methods": [
                {"signature": signature, "module": "P", "file": "P.jl", "line": line, "own": True}
                for line, signature in enumerate(signatures, 1)
            ],
        }
    )


# For each kind of input: the command that takes it, and its text at a size.
INPUTS: Final[dict[str, tuple[str, Callable[[int], str]]]] = {
    "methods and calls in turn": ("run", _methods_and_calls),
    "methods, and then calls": ("run", _methods_then_calls),
    "syntax faults": ("run", _syntax_faults),
    "undeclared types in an error": ("run", _undeclared_types),
    "ambiguities in an export": ("audit", _ambiguities),
}


def run_on(name: str, size: int, folder: Path) -> float:
    """The seconds that the command takes, in this process."""
    word, text = INPUTS[name]
    (path := folder / "input.json").write_text(text(size), "utf-8")
    subtyping.clear_caches()
    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        command([word, str(path)])
    return time.process_time() - started


def run() -> None:
    print(f"| Input | n = {_SIZE:,} | n = {10 * _SIZE:,} | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in INPUTS:
            small, large = (min(run_on(name, size, Path(folder)) for _ in range(3)) for size in (_SIZE, 10 * _SIZE))
            print(f"| {name} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)
