"""A tuple of unions against a union of tuples, held to a count of the members."""

import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtyping import Budget, clear_caches, is_subtype, parse
from subtyping.solver import Solver
from subtyping.solver.cover.columns import uncovered_member

LEAVES = ("Int", "Char", "Nothing")
SOME = st.sets(st.sampled_from(LEAVES), min_size=1).map(sorted)
MOST = st.sets(st.sampled_from(LEAVES), min_size=2).map(sorted)
SHAPES = {
    "flat": "Tuple{{{}, {}, {}}}",
    "nested": "Tuple{{Tuple{{{}, {}}}, {}}}",
    "nested twice": "Tuple{{Tuple{{Tuple{{{}}}, {}}}, {}}}",
    "with a tail": "Tuple{{Tuple{{{}, {}, Vararg{{Int}}}}, {}, Vararg{{Char}}}}",
}


def spelled(shape, row):
    return shape.format(*(f"Union{{{', '.join(leaves)}}}" for leaves in row))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_left_is_covered_only_if_each_member_is(shape, any_tuning):
    verdicts = Counter()

    @settings(max_examples=60)
    @given(st.tuples(MOST, MOST, SOME), st.lists(st.tuples(MOST, MOST, MOST), min_size=3, max_size=7))
    def agree(row, rows):
        missed = set(itertools.product(*row)).difference(*itertools.starmap(itertools.product, rows))
        left, right = parse(spelled(shape, row)), parse(f"Union{{{', '.join(spelled(shape, r) for r in rows)}}}")
        clear_caches()
        assert is_subtype(left, right, budget=Budget()) == (not missed)
        if (member := uncovered_member(Solver(), left, right)) is not None:
            assert is_subtype(member, left) and not is_subtype(member, right)
        verdicts[not missed] += 1

    agree()
    assert verdicts[True] > 5 and verdicts[False] > 5


@pytest.mark.parametrize(("last", "expected"), [("Char", True), ("Nothing", False)])
def test_a_variable_is_covered_through_its_bound(last, expected):
    left = "Tuple{T, Union{Int, Char}} where T<:Union{Int, Char}"
    right = f"Union{{Tuple{{Int, Any}}, Tuple{{Char, Int}}, Tuple{{Char, {last}}}}}"
    assert is_subtype(left, right, budget=Budget()) == expected
