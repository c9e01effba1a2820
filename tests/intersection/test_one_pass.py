"""The pass for ordinary signatures, against the general intersection."""

import itertools

import pytest
from near_signatures import near_terms

from subtyping import (
    Budget,
    clear_caches,
    intersect,
    is_equivalent,
    is_subtype,
    parse,
    tuning,
)
from subtyping.intersection.intersector import Intersector
from subtyping.intersection.one_pass import meet_in_one_pass


def in_one_pass(pairs, monkeypatch):
    """Its share of the pairs of which neither holds the other, and each result beside the general one."""
    engine = Intersector()
    pairs = [pair for pair in pairs if not (is_subtype(*pair) or is_subtype(*pair[::-1]))]
    quick = {pair: found for pair in pairs if (found := meet_in_one_pass(engine, engine.meet, *pair))}
    monkeypatch.setattr(tuning, "ORDINARY_SIZE", 0)
    clear_caches()
    return len(quick) / len(pairs), [(pair, found, intersect(*pair, budget=Budget())) for pair, found in quick.items()]


def test_one_pass_gives_the_general_intersection(ordinary, monkeypatch):
    share, results = in_one_pass(ordinary["intersect"], monkeypatch)
    assert share > 0.85
    assert [pair for pair, found, general in results if not is_equivalent(found, general)] == []


def test_one_pass_is_no_wider_and_loses_nothing_on_near_signatures(monkeypatch):
    pairs = [pair for seed in range(40) for pair in itertools.combinations(near_terms(seed), 2)]
    share, results = in_one_pass(pairs, monkeypatch)
    assert share > 0.25
    for pair, found, general in results:
        is_exact = all(is_subtype(general, side) for side in pair)
        assert is_subtype(found, general) and (is_subtype(general, found) or not is_exact), pair


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Tuple{T,T} where T", "Tuple{Val{N},Any} where N", "Tuple{T,T} where T<:Val"),
        ("Tuple{Vararg{T}} where T", "Tuple{Vararg{Vector{S}}} where S", "Tuple{Vararg{T}} where {S,T<:Vector{S}}"),
        (
            "Tuple{Complex,Integer}",
            "Tuple{Complex{T},T} where T<:Real",
            "Tuple{Complex{T},S} where {S<:Integer,S<:T<:Real}",
        ),
        ("Tuple{T,Ref{T}} where T<:Real", "Tuple{T,Ref{T}} where T<:Union{Int,String}", "Tuple{Int,Ref{Int}}"),
        ("Tuple{:N,Vararg{Any,N}} where N", "Tuple{T,Vararg{Any,T}} where T", "Union{}"),
        ("NTuple{N,Val{N}} where N", "Tuple{Val{T},Val{<:T}} where T", "Tuple{Val{2},Val{2}}"),
    ],
)
def test_intersections_that_tie_variables_together(left, right, expected):
    assert is_equivalent(intersect(left, right), expected)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (
            "Tuple{Type{N}} where {T<:Integer,N<:Complex{T}}",
            "Tuple{Type{N}} where {T<:Union{Int8,Float64},N<:Complex{T}}",
            "Tuple{Type{N}} where {T<:Int8,N<:Complex{T}}",
        ),
        (
            "Tuple{Real,Type{N}} where {T,N<:Rational{T}}",
            "Tuple{N,Type{N}} where N<:Rational",
            "Tuple{N,Type{N}} where {T<:Integer,N<:Rational{T}}",
        ),
        ("Tuple{Ref{N}} where {T<:Real,N<:Set{T}}", "Tuple{Ref{<:Set{String}}}", "Tuple{Ref{Union{}}}"),
        (
            "Tuple{Pair{K,D},D} where {K,D}",
            "Tuple{Pair{K,D},Set{K}} where {K,D}",
            "Tuple{Pair{K,D},S} where {K,S<:Set{K},D>:S}",
        ),
        ("Tuple{Type{Array{T}},Real} where T", "Tuple{Type{Array{T}},Ref{T}} where T<:Real", "Union{}"),
        (
            "Tuple{Type{Array{T}},Set} where T<:Real",
            "Tuple{Type{Array{T}},Set{T}} where T",
            "Tuple{Type{Array{T}},Set{T}} where T<:Real",
        ),
        ("Tuple{Union{Type{P},P}} where P<:Real", "Tuple{Type{Union{}},Vararg{Any}}", "Tuple{Type{Union{}}}"),
        ("Tuple{DataType}", "Tuple{Type{T}} where T<:Real", "Tuple{Type{<:Real}}"),
    ],
)
def test_shapes_that_packages_use_take_one_pass(left, right, expected):
    engine = Intersector()
    assert is_equivalent(meet_in_one_pass(engine, engine.meet, parse(left), parse(right)), expected)
    assert intersect(parse(left), parse(right)) is intersect(left, right, budget=Budget())


@pytest.mark.parametrize(
    ("left", "right", "shared"),
    [
        (
            "Tuple{Ref{N},Ref{T}} where {T,N<:Set{T}}",
            "Tuple{Ref{<:Set{Int}},Ref}",
            "Tuple{Ref{Union{}},Ref{String}}",
        ),
        (
            "Tuple{Ref{X},Ref{Y}} where {X,Y<:X}",
            "Tuple{Ref{Set{<:Val{P}}},Ref{Set{Z}}} where {P,Z<:Val{1}}",
            "Tuple{Ref{Set{<:Val{2}}},Ref{Set{Union{}}}}",
        ),
        (
            "Tuple{Ref{N}} where {T,N<:Ref{T}}",
            "Tuple{Ref{<:Union{Ptr{Int},Base.RefValue{Int8}}}}",
            "Tuple{Ref{Base.RefValue{Int8}}}",
        ),
    ],
)
def test_a_bound_asks_nothing_of_a_variable_that_has_another_use(left, right, shared):
    assert all(is_subtype(shared, side) for side in (left, right, intersect(left, right)))
