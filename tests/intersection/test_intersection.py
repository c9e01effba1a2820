"""The laws of intersection."""

import pytest
from hypothesis import assume, given, settings
from random_types import (
    chains,
    covers,
    pairs,
    parse,
    reference,
    widenings,
)

from subtyping import (
    clear_caches,
    intersect,
    is_equivalent,
    is_exact_intersection,
    is_subtype,
    union_of,
)


@pytest.mark.parametrize("triples", [widenings, chains], ids=["widened", "chained"])
def test_intersection_loses_no_value(any_tuning, triples):
    checked = []

    @settings(max_examples=400)
    @given(triples)
    def keeps(triple):
        witness, left, right = triple
        assume(is_subtype(witness, left) and is_subtype(witness, right))
        checked.append(witness)
        assert is_subtype(witness, intersect(left, right))

    keeps()
    assert len(checked) > 300


@pytest.mark.parametrize(
    ("left", "right", "witness"),
    [
        ("Tuple{Any,Cat}", "Tuple{Tuple{S},Vararg{T}} where {T,S<:T}", "Tuple{Tuple{Dog},Cat}"),
        (
            "Tuple{Tuple{Vararg{Animal}},Rock}",
            "Tuple{Tuple{Dog,S},Vararg{T}} where {T,S<:T}",
            "Tuple{Tuple{Dog,Dog},Rock}",
        ),
        ("NTuple{N,Tuple{Any,S,Rock,T}} where {T,S<:T,N}", "Tuple{Any}", "Tuple{Tuple{Cat,Cat,Rock,Rock}}"),
    ],
)
def test_a_variable_below_another_does_not_make_it_diagonal(left, right, witness):
    assert is_subtype(parse(witness), intersect(parse(left), parse(right)))


@given(pairs)
def test_intersection_commutes(pair):
    forward = intersect(*pair)
    clear_caches()
    assert is_equivalent(forward, intersect(*pair[::-1]))


@given(pairs)
def test_intersection_with_a_supertype_changes_nothing(pair):
    left, right = pair
    assert is_equivalent(intersect(left, union_of(left, right)), left)


@given(covers)
def test_intersection_is_exact_without_variables(pair):
    result = intersect(*pair)
    assert is_exact_intersection(*pair) and reference(result, pair[0]) and reference(result, pair[1])
