"""The signatures of a loaded package, each against those that overlap it, beside Julia."""

import subprocess
from functools import cache

from subtyping import Universe
from subtyping.julia.exports import Export

from .ordinary import compare_with
from .timing import HERE


def run(julia: str, packages: list[str]) -> None:
    for package in packages:
        print(package)
        command = [julia, "--startup-file=no", str(HERE / "tables.jl"), package]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as peer:
            assert peer.stdout is not None
            lines = [peer.stdout.readline() for _ in range(2)]
            if not all(lines):
                raise subprocess.CalledProcessError(peer.wait(), command)
            declarations, texts = (line.strip().split("\t") for line in lines)
            if len(texts) < 2:
                print("  has no method that overlaps another")
                continue
            universe = Export("1.12", (package,), "\n".join(declarations), ()).declare_in(Universe.julia())
            types = list(map(cache(universe.parse), texts))
            pairs = [(index, index + 1) for index in range(0, len(types), 2)]
            both_ways = pairs + [(second, first) for first, second in pairs]
            compare_with(peer, types, {"subtype": both_ways, "intersect": pairs})
