"""Peak memory over a million distinct queries, in a process of its own."""

import multiprocessing
import resource

from subtyping import Universe, apply, is_subtype, tuple_of


def _ask_a_million() -> None:
    parse = Universe.julia().parse
    value, right, first = parse("Val"), parse("Tuple{Val{N}, Union{Nothing, Val{N}}} where N"), 0
    for number in range(1, 1_000_001):
        element = apply(value, number)
        is_subtype(tuple_of(element, element), right)
        if number % 250_000 == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            first = first or peak
            print(f"  after {number:9,} queries: peak {peak / 1024:.0f} MB, {peak / first:.2f} × the first", flush=True)


def run() -> None:
    process = multiprocessing.get_context("spawn").Process(target=_ask_a_million)
    process.start()
    process.join()
