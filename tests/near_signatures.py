"""Signatures that differ in a few places, and so agree deep inside their parameters."""

import contextlib
import random
import re

from fuzz.queries.families import DECLARATIONS, universe_of
from subtyping import (
    InvalidType,
)

SUPERTYPES = """
    struct Wrap{T} <: Holder{Box{T}} end
    struct Square{N, T} <: Holder{Tuple{N, N, T}} end
    struct Of{T} <: Holder{Type{T}} end
    struct View{T, S<:Holder{T}} <: Holder{T} end"""


SHAPES = [
    *["@", "Box{@}", "Box{<:@}", "Box{>:@}", "Type{@}", "Type{<:@}", "Tuple{@,@}", "Tuple{Vararg{@}}", "NTuple{N,@}"],
    *["Union{@,@}", "Duo{@}", "Union{Box{@},@}", "Wrap{@}", "Square{N,@}", "Square{2}", "Of{@}", "View{@}"],
    *["Holder{@}", "Holder{<:@}", "Duo{@,<:Holder{<:@}}", "(Tuple{Q,Q,@} where Q)", "(Union{Box{Q},Duo{Q,@}} where Q)"],
    *["Holder{Tuple{N,N,@}}", "Holder{Box{@}}", "Duo{@,<:Union{Box{@},Tuple{Vararg{@}}}}", "Box{<:Box{<:@}}"],
]


LEAVES = ["T", "T", "T", "S", "S", "Cat", "Dog", "Animal", "Any", "Union{Cat,Dog}", "DataType", "Union{}"]


def near_signatures(chance, count=30):
    """Signatures of one shape that differ in a few places, so that many agree deep inside their parameters."""

    def filled(text, choices):
        return re.sub("@", lambda _: chance.choice(choices), text)

    shape = filled(
        filled(chance.choice(["Tuple{@}", "Tuple{@,@}", "Tuple{Box{@},@}", "Tuple{@,Vararg{@}}"]), SHAPES),
        ["@", *SHAPES[: chance.choice([0, 99])]],
    )
    usual = [chance.choice(LEAVES) for _ in range(shape.count("@"))]
    for _ in range(count):
        leaves = iter([leaf if chance.random() < 0.75 else chance.choice(LEAVES) for leaf in usual])
        body = re.sub("@", lambda _, leaves=leaves: next(leaves), shape)
        body = re.sub("Holder", lambda _: chance.choice(["Holder"] * 4 + ["Wrap", "Of", "View", "Jar"]), body)
        first = chance.choice(["T", "T", "T<:Animal", "T<:Union{Cat,Dog}", "T>:Cat", "T<:Union{Box,Cat}"])
        second = chance.choice(
            ["S", "S", "S<:T", "S<:Union{Box{T},T}", filled("S<:" + chance.choice(SHAPES), ["T", "Cat"])]
        )
        yield f"{body} where {{N, {first}, {second}}}"


def near_terms(seed):
    universe, terms = universe_of("core", DECLARATIONS + SUPERTYPES), []
    for text in near_signatures(random.Random(seed)):
        with contextlib.suppress(InvalidType):
            terms.append(universe.parse(text))
    return list(dict.fromkeys(terms))
