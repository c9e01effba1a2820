"""Runs the check on some alphabets, in shares that each take a process, and reports on it."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import loky

from subtyping import Term, native

from ..queries.alphabets import ALPHABETS
from ..queries.enumeration import by_size
from .against_julia import JuliaCheck, judge_warnings, with_one_spelling
from .checking import DECIDED_IN_C, MET_IN_C, Checker, Tally

# A share is about this many pairs: it takes a minute at most, and its memory ends with it.
_PAIRS_IN_A_SHARE: Final = 1_000_000
_SHOWN: Final = 3


@dataclass(frozen=True)
class Share:
    """Every `stride`th row of an alphabet's table of pairs, from row `first`."""

    alphabet: str
    types: int
    julia: str | None
    first: int = 0
    stride: int = 1


def smallest(alphabet: str, count: int) -> list[Term]:
    return list(itertools.islice(itertools.chain.from_iterable(by_size(ALPHABETS[alphabet])), count))


def check_share(share: Share) -> Tally:
    alphabet, scope = ALPHABETS[share.alphabet], smallest(share.alphabet, share.types)
    checker = Checker(alphabet, scope)
    for row in range(share.first, len(scope), share.stride):
        checker.check_row(row)
    if share.julia is not None:
        with contextlib.closing(JuliaCheck(alphabet, share.julia, checker.tally)) as julia:
            if share.first == 0:
                scope = with_one_spelling(scope)
                julia.check_subtyping(scope)
                julia.check_specificity(scope)
                julia.check_calls(scope, checker.model)
            julia.check_building(sorted(checker.results.difference(scope), key=str))
    return checker.tally


def check(alphabets: Sequence[str], types: int, julia: str | None = None, jobs: int = 1) -> Tally:
    """All pairs of the smallest `types` of each alphabet."""
    stride = -(-types * types // _PAIRS_IN_A_SHARE)
    shares = [Share(alphabet, types, julia, first, stride) for alphabet in alphabets for first in range(stride)]
    total = Tally()
    with loky.ProcessPoolExecutor(jobs) if jobs > 1 else contextlib.nullcontext() as pool:
        for tally in (pool.map if pool else map)(check_share, shares):
            total.add(tally)
    for count in DECIDED_IN_C, MET_IN_C:
        if native.IS_IN_USE and not total.counts[count]:
            total.fail("the C was not put to the test", f"no {count}")
    if julia is not None:
        total.summary = judge_warnings(total)
    return total


def report(tally: Tally, examples: int = _SHOWN) -> Iterator[str]:
    """Each count, with its smallest cases. Faults come last."""
    for kind, count in sorted(tally.counts.items(), key=lambda item: (item[0] in tally.faults, item[0])):
        yield f"{count:>13,}  {'FAULT: ' if kind in tally.faults else ''}{kind}"
        yield from [f"{'':15}  {case}" for case in tally.cases.get(kind, [])[:examples]]
    if tally.summary:
        yield f"Against Julia: {tally.summary}."
    yield f"The check {'failed' if tally.faults else 'passed'}."
