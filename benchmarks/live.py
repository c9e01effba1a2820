"""The Julia package: its cost in units of Julia's start, and whether its advice holds on generated calls."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

_TIMES = """
loaded = @elapsed @eval using Subtyping
fail(x) = try +(x, 1) catch error; error end
errors = fail("a"), fail(:b), fail(:c)
first, later, last = [@elapsed(Base.invokelatest(why, error)) for error in errors]
println(loaded, " ", first, " ", min(later, last))
"""


def _seconds(command: Sequence[str]) -> tuple[float, str]:
    started = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stdout
    return time.perf_counter() - started, output


def run(julia: str, packages: Sequence[str] = ()) -> None:
    with_package = [sys.executable, "-m", "subtyping", "julia", f"--julia={julia}", "--", "--startup-file=no"]
    start = min(_seconds([julia, "--startup-file=no", "-e", "1"])[0] for _ in range(5))
    rounds = [list(map(float, _seconds([*with_package, "-e", _TIMES])[1].split())) for _ in range(4)]
    for name, times in zip(
        ["using Subtyping", "the first why on +", "a later one"], zip(*rounds, strict=True), strict=True
    ):
        print(f"  {name}: {min(times) / start:.2f} × Julia's start of {start:.2f} s")
    print(_seconds([*with_package, str(Path(__file__).with_suffix(".jl")), *packages])[1], end="")
