"""Asks mixed queries from eight threads, and fails unless they get the answers of one. Takes a seed."""

import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from fuzz.queries.drawing import Drawer, Vocabulary
from fuzz.queries.families import DECLARATIONS, parsed, universe_of
from subtyping import Budget, clear_caches, explain, intersect, is_equivalent, is_subtype, more_specific, tuning

chance = random.Random(sys.argv[1])
universe = universe_of("core", DECLARATIONS)
drawer = Drawer(Vocabulary(universe), chance)
pairs = [pair for pair in (drawer.pair() for _ in range(60)) if all(map(parsed, pair))]
queries = [(chance.choice([is_subtype, intersect, more_specific, explain]), *pair) for pair in pairs]
for depth in chance.sample(range(200, 400), 12):
    queries.append((is_subtype, *["Box{" * depth + leaf + "}" * depth + " where T" for leaf in ("Cat", "T")]))
tuning.FRONTIER_WIDTH = 0  # so that small covers go to z3
z3_calls = []


def cover(left, right, universe):
    budget = Budget()
    answer = is_subtype(left, right, universe=universe, budget=budget)
    z3_calls.append(budget.z3_calls)
    return answer


queries += [(cover, *drawer.cover()) for _ in range(60)]
chance.shuffle(queries)
limit, limits = sys.getrecursionlimit(), set()
signal.signal(signal.SIGINT, signal.default_int_handler)


def answer(query):
    found = query[0](*query[1:], universe=universe)
    limits.add(sys.getrecursionlimit())
    return found if query[0] is intersect else bool(found)


sys.setswitchinterval(1e-4)
with ThreadPoolExecutor(8) as pool:
    together = list(pool.map(answer, queries))
clear_caches()
for ours, alone in zip(together, map(answer, queries), strict=True):
    assert ours is alone or is_equivalent(ours, alone)
assert sys.getrecursionlimit() == limit and (limits == {limit} or sys.version_info >= (3, 12))
signal.signal(signal.SIGALRM, lambda *_: sys.exit("Ctrl-C no longer reaches Python"))
try:
    signal.alarm(5)
    signal.raise_signal(signal.SIGINT)
    signal.pause()
except KeyboardInterrupt:
    print("the same answers, with", "z3" if any(z3_calls) else "no z3")
