"""What `python -m fuzz trace` adds to the time of a script that does not hang."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Final

from .timing import seconds

_ROUNDS: Final = 3
# Each does a fixed amount of work, of about ten seconds.
_SCRIPTS: Final = {
    "arithmetic": "f(n) = sum(sin, 1:n); f(500_000_000)",
    "compiling": "for i in 1:650; @eval (x -> sum(map(y -> y + $i, x)))([1.0]); end",
    "quick queries": """
        variables = [TypeVar(Symbol(:S, i)) for i in 1:11]
        right = foldr(UnionAll, variables; init = Tuple{[Union{v,Nothing} for v in variables]...})
        pair = Any[NTuple{11,Union{Int,Nothing}}, right]
        for _ in 1:1_200; global answer = pair[1] <: pair[2]; end""",
}


def run(julia: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "script.jl"
        plain = [julia, "--startup-file=no", str(script)]
        traced = [sys.executable, "-m", "fuzz", "trace", str(script), "--julia", julia, "--out", folder]
        commands = [
            functools.partial(subprocess.run, words, check=True, capture_output=True) for words in (plain, traced)
        ]
        for name, text in _SCRIPTS.items():
            script.write_text(text)
            alone, watched = map(min, zip(*[map(seconds, commands) for _ in range(_ROUNDS)], strict=True))
            print(f"  {name:14}{alone:5.1f} s alone, {watched:5.1f} s traced: {watched / alone:.2f} ×", flush=True)
