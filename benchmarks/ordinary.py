"""Real pairs of signatures and calls, on parsed types, beside Julia."""

import subprocess
from collections.abc import Callable

from subtyping import BOTTOM, Term, Universe, clear_caches, intersect, is_subtype

from .timing import HERE, ROUNDS, load, seconds


def _measure(
    operation: Callable[[Term, Term], object], pairs: list[tuple[Term, Term]], ask_julia: Callable[[], list[str]]
) -> None:
    def work() -> None:
        for left, right in pairs:
            operation(left, right)

    # The rounds alternate, so that a busy spell on the machine falls on both sides.
    rounds = [(float(ask_julia()[1]), seconds(work, clear_caches), seconds(work)) for _ in range(ROUNDS)]
    julia, cold, warm = map(min, zip(*rounds, strict=True))
    ours, theirs = sum(operation(*pair) not in (False, BOTTOM) for pair in pairs), int(ask_julia()[0])
    print(f"  {operation.__name__}: {len(pairs):,} pairs, of which {ours:,} hold here and {theirs:,} in Julia")
    for label, time in ("Julia", julia), ("after clear_caches()", cold), ("with a warm memo", warm):
        print(f"    {label:22}{time / len(pairs) * 1e6:9.2f} µs a query {time / julia:8.2f} × Julia")


def run(julia: str) -> None:
    data = load("ordinary")
    command = [julia, "--startup-file=no", str(HERE / "ordinary.jl")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as peer:
        print(len(data["types"]), *data["types"], sep="\n", file=peer.stdin, flush=True)
        types = list(map(Universe.julia().parse, data["types"]))
        for name, operation in ("subtype", is_subtype), ("intersect", intersect):

            def ask_julia(name: str = name) -> list[str]:
                assert peer.stdout is not None
                print(name, *[index for pair in data[name] for index in pair], file=peer.stdin, flush=True)
                return str(peer.stdout.readline()).split()

            _measure(operation, [(types[left], types[right]) for left, right in data[name]], ask_julia)
