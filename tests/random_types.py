"""The public strategies, over the small universe that the tests share."""

import random

from hypothesis import assume
from hypothesis import strategies as st

from fuzz import strategies
from fuzz.queries.drawing import Drawer, Vocabulary
from subtyping import Budget, Undecided, Universe, reference_is_subtype

DECLARATIONS = """
abstract type Animal end
struct Cat <: Animal end
struct Dog <: Animal end
struct Rock end
struct Box{T} end
struct Duo{A, B} end
abstract type Holder{T} end
struct Jar{T} <: Holder{T} end
"""
UNIVERSE = Universe.core()
UNIVERSE.declare(DECLARATIONS)
parse = UNIVERSE.parse

# What the syntax allows, and how to tell it in a text. A test counts how often each is drawn.
FEATURES = {
    "union": r"Union\{[^}]",
    "empty union": r"Union\{\}",
    "empty tuple": r"Tuple\{\}",
    "value": r"Box\{[\d:t(][\dar]?",
    "type of a type": r"Type\{",
    "kind": r"DataType|UnionAll",
    "free length": r"Vararg\{\w+\}",
    "fixed length": r"NTuple\{\d",
    "variable length": r", N\}",
    "anonymous bound": r"\{[<>]:",
    "upper bound": r"[TV]\d+<:",
    "lower bound": r"[TV]\d+>:",
    "both bounds": r"<:T\d<:",
    "variable below a variable": r"[TV]\d+<:[TV]\d",
    "variable above a variable": r"[TV]\d+>:[TV]\d",
    "variable inside a bound": r"[TV]\d+<:\w+\{[^}]*[TV]\d",
    "inner where": r"\{.*where [^{]*\)[,}]",
}


WORDS = Vocabulary(UNIVERSE)


def pair_texts(random):
    return Drawer(WORDS, random).pair()


def widened_texts(random):
    return Drawer(WORDS, random).widening()


types = strategies.types(UNIVERSE)
plain_types = strategies.types(UNIVERSE, variables=False)
pairs = strategies.pairs(UNIVERSE)
widenings = strategies.overlaps(UNIVERSE)
chains = strategies.overlaps(UNIVERSE, chained=True)
covers = st.randoms(use_true_random=False).map(lambda random: list(map(parse, Drawer(WORDS, random).cover())))


def random_cover(positions, seed):
    chance = random.Random(seed)
    rows = []
    for _ in range(int(4.26 * positions)):
        fixed = {position: chance.choice(["Cat", "Dog"]) for position in chance.sample(range(positions), 3)}
        rows.append(f"Tuple{{{','.join(fixed.get(position, 'Any') for position in range(positions))}}}")
    return parse(f"NTuple{{{positions}, Union{{Cat, Dog}}}}"), parse(f"Union{{{','.join(rows)}}}")


def reference(left, right):
    try:
        return reference_is_subtype(left, right, budget=Budget(20_000))
    except Undecided:
        assume(False)
