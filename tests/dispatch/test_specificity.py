"""Which of two signatures wins. Julia gives each of these answers."""

import pytest
from hypothesis import assume, given
from random_types import widenings
from support import named, run_julia

from subtyping import (
    is_subtype,
    more_specific,
)


@given(widenings)
def test_a_strict_subtype_is_more_specific(triple):
    low, high, _ = triple
    assume(is_subtype(low, high) and not is_subtype(high, low))
    assert more_specific(low, high) and not more_specific(high, low)


CASES = named(
    a_subtype=("Tuple{Int}", "Tuple{Real}", "first"),
    crossed_arguments=("Tuple{Int,Any}", "Tuple{Any,Int}", "neither"),
    unrelated_names=("Tuple{Int}", "Tuple{String}", "neither"),
    a_declared_subtype_whatever_its_parameters=("Tuple{Array}", "Tuple{AbstractVector{Int}}", "first"),
    a_union_with_a_winning_member=("Tuple{Union{Int,String}}", "Tuple{Real}", "first"),
    a_diagonal_variable=("Tuple{T,T} where T", "Tuple{Any,Any}", "first"),
    names_against_a_diagonal_variable=("Tuple{Real,Real}", "Tuple{T,T} where T", "first"),
    a_fixed_length=("Tuple{Real,Real}", "Tuple{Vararg{Real}}", "first"),
    a_narrower_vararg=("Tuple{Vararg{Int}}", "Tuple{Real,Real}", "first"),
    a_value_for_a_parameter=("Tuple{Vector}", "Tuple{Array{Int}}", "first"),
    a_type_against_its_kind=("Tuple{Type{<:Real}}", "Tuple{DataType}", "first"),
    the_bottom_type_wins_outright=("Tuple{Type{Union{}},Any}", "Tuple{Type{<:Real},Int}", "first"),
    bottom_as_a_parameter=("Tuple{Type{Type{Union{}}}}", "Tuple{Type{<:Int}}", "first"),
    a_bound_that_is_written_in=("Tuple{Tuple{<:Any,Int}}", "Tuple{Tuple{T,T} where T}", "neither"),
)


@pytest.mark.parametrize(("first", "second", "winner"), CASES)
def test_the_winner(first, second, winner):
    assert (more_specific(first, second), more_specific(second, first)) == (winner == "first", False)


def test_julia_has_the_same_winners(julia):
    pairs = [pair for case in CASES for pair in (case.values[:2], case.values[1::-1])]
    script = "\n".join(f"println(Base.morespecific({one}, {other}))" for one, other in pairs)
    assert run_julia(julia, "-e", script).stdout.split() == [str(more_specific(*pair)).lower() for pair in pairs]
