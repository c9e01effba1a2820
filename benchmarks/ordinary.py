"""Real pairs of signatures and calls, on parsed types, beside Julia."""

import gc
import subprocess
from collections.abc import Callable
from typing import Final

from subtyping import BOTTOM, Term, Universe, clear_caches, intersect, is_subtype

from .timing import HERE, ROUNDS, best_seconds, load, seconds

_REPEATS: Final = 50


def _measure(
    operation: Callable[[Term, Term], object], pairs: list[tuple[Term, Term]], ask_julia: Callable[[], list[str]]
) -> None:
    def work() -> None:
        for left, right in pairs:
            operation(left, right)

    def start_cold() -> None:
        work()  # as on Julia's side, a first pass warms the processor's caches
        clear_caches()

    # The rounds alternate, so that a busy spell on the machine falls on both sides.
    rounds = [(float(ask_julia()[1]), seconds(work, start_cold), seconds(work)) for _ in range(ROUNDS)]
    julia, cold, warm = map(min, zip(*rounds, strict=True))
    ours, theirs = sum(operation(*pair) not in (False, BOTTOM) for pair in pairs), int(ask_julia()[0])
    print(f"  {operation.__name__}: {len(pairs):,} pairs, of which {ours:,} hold here and {theirs:,} in Julia")
    for label, time in ("Julia", julia), ("after clear_caches()", cold), ("with a warm memo", warm):
        print(f"    {label:22}{time / len(pairs) * 1e6:9.2f} µs a query {time / julia:8.2f} × Julia")


def _text(pairs: list[tuple[str, str]]) -> None:
    """The same few queries again and again, as a program asks them."""
    universe = Universe.julia()
    terms = [(universe.parse(left), universe.parse(right)) for left, right in pairs]

    def on_text() -> None:
        for left, right in pairs * _REPEATS:
            is_subtype(left, right, universe=universe)

    def on_terms() -> None:
        for left, right in terms * _REPEATS:
            is_subtype(left, right)

    text, warm = (best_seconds(work) / len(pairs) / _REPEATS for work in (on_text, on_terms))
    print(f"  a repeated query as text: {text * 1e6:.2f} µs, {text / warm:.1f} × a warm one on terms")


def _parsing(texts: list[str]) -> None:
    taken = min(seconds(lambda: list(map(Universe.julia().parse, texts)), gc.collect) for _ in range(3))
    print(f"  parsing: {taken / len(texts) * 1e6:.0f} µs a type")


def run(julia: str) -> None:
    data = load("ordinary")
    _parsing(data["types"])
    _text([(data["types"][left], data["types"][right]) for left, right in data["subtype"][::250]])
    command = [julia, "--startup-file=no", str(HERE / "ordinary.jl")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as peer:
        print(len(data["types"]), *data["types"], sep="\n", file=peer.stdin, flush=True)
        compare_with(peer, list(map(Universe.julia().parse, data["types"])), data)


def compare_with(peer: "subprocess.Popen[str]", types: list[Term], pairs: dict[str, list[tuple[int, int]]]) -> None:
    """`peer` has the same types, and `pairs` has indices into them for each operation."""
    for name, operation in ("subtype", is_subtype), ("intersect", intersect):

        def ask_julia(name: str = name) -> list[str]:
            assert peer.stdout is not None
            print(name, *[index for pair in pairs[name] for index in pair], file=peer.stdin, flush=True)
            return peer.stdout.readline().split()

        _measure(operation, [(types[left], types[right]) for left, right in pairs[name]], ask_julia)
