"""`python -m benchmarks [PART...]`."""

import argparse
import importlib
import platform
import shutil
from collections.abc import Callable
from pathlib import Path

from subtyping import native

from . import (
    auditing,
    blowups,
    calls,
    counterexamples,
    families,
    live,
    memory,
    ordinary,
    reading,
    scaling,
    tables,
    tracing,
)

PARTS = [
    "families",
    "ordinary",
    "tables",
    "calls",
    "counterexamples",
    "memory",
    "reading",
    "tracing",
    "auditing",
    "scaling",
    "forms",
    "live",
    "blowups",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measures the package beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--julia", default="julia", metavar="PATH", help="Julia 1.12 (default: from PATH)")
    parser.add_argument(
        "--plot", type=Path, default=Path("docs/growth.svg"), metavar="FILE", help="(default: %(default)s)"
    )
    parser.add_argument("--package", action="append", help="to use, from JULIA_PROJECT (default: standard libraries)")
    parser.add_argument("--older", metavar="PATH", help="a Julia 1.1 as well, for blowups")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    julia = shutil.which(options.julia)
    if julia is None:
        parser.error(f"the peer is Julia 1.12, and `{options.julia}` is not a program; give --julia PATH")
    runs: dict[str, Callable[[], None]] = {
        "families": lambda: families.run(julia, options.plot),
        "ordinary": lambda: ordinary.run(julia),
        "tables": lambda: tables.run(julia, options.package or ["Base", "LinearAlgebra", "SparseArrays"]),
        "calls": lambda: calls.run(julia),
        "counterexamples": lambda: counterexamples.run(julia),
        "memory": memory.run,
        "scaling": scaling.run,
        "reading": lambda: reading.run(julia),
        "auditing": lambda: auditing.run(
            julia, options.package or ["Dates", "Random", "SparseArrays", "LinearAlgebra"]
        ),
        "forms": lambda: importlib.import_module("benchmarks.forms").run(),
        "live": lambda: live.run(julia, options.package or []),
        "blowups": lambda: blowups.run(julia, options.older),
        "tracing": lambda: tracing.run(julia),
    }
    print(f"Python {platform.python_version()} on {platform.machine()}, {'native' if native.IS_IN_USE else 'pure'}")
    for part in options.parts or PARTS:
        print(f"\n{part}", flush=True)
        runs[part]()


if __name__ == "__main__":
    main()
