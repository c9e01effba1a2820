"""The right value for each kind of fault that the exhaustive check has found, on every path."""

import json

import pytest
from support import named, run_julia

from fuzz.queries.alphabets import ALPHABETS
from subtyping import (
    BOTTOM,
    Budget,
    InvalidType,
    Universe,
    explain,
    intersect,
    is_exact_intersection,
    is_subtype,
    more_specific,
    reference_is_subtype,
    typejoin,
)

UNIVERSE = Universe.julia()
UNIVERSE.declare(ALPHABETS["mixed"].declarations)
parse = UNIVERSE.parse


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    named(
        a_kind_is_no_union_of_variables=("DataType", "Type{Union{T,S}} where {T,S}", False),
        a_value_is_in_no_union=("Box{0}", "Box{<:Union{Cat,T}} where T", False),
        an_inner_where_splits=("Box{Union{Cat,T} where T<:Box{Cat}}", "Box{Union{Box{T},Cat}} where T", True),
        a_sealed_upper_bound=("Box{Box{Box{T}} where T}", "Box{Union{Box{T},T}} where T", False),
        a_sealed_bound_behind_a_variable=("Box{Box{<:Box{T}} where T}", "Box{Box{<:T}} where T", False),
        a_hidden_variable_in_an_upper_bound=("Box{Box{>:Box{T}} where T}", "Box{Box{>:T}} where T", False),
        a_where_handed_to_a_bound=("Box{Box{<:Box}}", "Box{Box{<:T}} where T>:Box{Cat}", True),
    ),
)
def test_subtyping(left, right, expected):
    left, right = parse(left), parse(right)
    answers = is_subtype(left, right), is_subtype(left, right, budget=Budget()), reference_is_subtype(left, right)
    assert answers == (expected,) * 3


@pytest.mark.parametrize("budget", [None, Budget()], ids=["native", "python"])
@pytest.mark.parametrize(
    ("left", "right", "value"),
    named(
        a_length_that_is_a_parameter=("Tuple{Any,Vararg{Any}}", "NTuple{N,Val{N}} where N", "Tuple{Val{1}}"),
        another_kind=("Type{Type{Tuple{T} where T}}", "Type{<:DataType}", "Type{Type{Tuple{Any}}}"),
        a_where_with_one_value=("Type{Type{<:T}} where T", "DataType", "Type{Type{Union{}}}"),
        a_value_as_an_element=("Tuple{T,Vararg{T}} where T", "Tuple{1,Vararg{Any}}", "Tuple{1}"),
        outside_a_declared_bound=("Cage{Cage{T}} where T", "Holder{Cage{Cat}}", "Union{}"),
        outside_a_linked_bound=("Pen{T,Any} where T", "Pen{Cat,T} where T", "Union{}"),
        a_length_that_is_a_type=("Tuple{Box{N},Vararg{Cat,N}} where N", "Tuple{Box{Box{T}},Vararg} where T", "Union{}"),
    ),
)
def test_an_intersection_reads_back_and_keeps_its_value(left, right, value, budget):
    left, right, value = parse(left), parse(right), parse(value)
    result = intersect(left, right, budget=budget)
    assert is_subtype(value, left) and is_subtype(value, right) and is_subtype(value, result)
    assert parse(str(result)) is result and (result is BOTTOM) == (value is BOTTOM)


@pytest.mark.parametrize("length", ["Box{T}", "Tuple{T}", "Box{<:T}"])
def test_a_type_is_no_length_though_it_has_a_variable(length):
    with pytest.raises(InvalidType, match="the length of a Vararg must be an Int"):
        parse(f"NTuple{{{length}, Cat}} where T")


def test_exactness_does_not_rest_on_a_loophole():
    assert is_subtype("Type{Union{T,Int}} where T", "Union")
    assert not is_exact_intersection("Type{Union{T,Int}} where T", "Union")


def test_a_join_is_above_both_sides():
    sides = "Tuple{UnitRange{T},Int} where T", "Tuple{UnitRange{Int},String}"
    assert all(is_subtype(side, typejoin(*sides)) for side in sides)


def test_specificity_goes_by_the_type_that_julia_stores():
    first, second = "Tuple{Tuple{<:Any,Int}}", "Tuple{Tuple{T,T} where T}"
    assert not more_specific(first, second) and not more_specific(second, first)


def test_a_named_tuple_needs_a_type_for_each_name():
    with pytest.raises(InvalidType, match="one element for each name"):
        parse("NamedTuple{(:a, :b), Tuple{Int}}")


def test_a_run_marks_an_inexact_intersection(run, tmp_path):
    (script := tmp_path / "meet.jl").write_text(
        "typeintersect(Type{Union{T,Int}} where T, Union)\ntypeintersect(Int, Real)"
    )
    assert run("run", script)[1].count("not exact") == 1


@pytest.mark.parametrize(
    ("script", "departure"),
    named(
        specificity=("Base.morespecific(Tuple{Ref{Real}}, Tuple{Ref{>:T} where T>:Real})", None),
        a_turned_specificity=("Base.morespecific(Tuple{Ref{Any}}, Tuple{Ref{>:T} where T>:Int})", "inlined-bound"),
        a_static_parameter=("h(::T) where {S,T>:S} = 1\nh(1)", "static-parameter"),
        an_ordinary_call=("h(::Vector{T}, ::Union{T,Nothing}) where T<:Real = 1\nh([1], 2)", None),
    ),
)
def test_a_departure_is_named_only_where_julia_may_differ(run, tmp_path, script, departure):
    (tmp_path / "script.jl").write_text(script)
    assert json.loads(run("run", "--json", tmp_path / "script.jl")[1])["results"][-1].get("departure") == departure


@pytest.mark.parametrize("family", ["NamedTuple", "NamedTuple{(:a, :b)}", "GenericMemory", "GenericMemoryRef"])
def test_julia_builds_a_counterexample_whose_parameters_it_checks_by_itself(family, julia):
    example = explain(f"Tuple{{{family}}}", "Tuple{Number}").counterexample
    assert run_julia(julia, "-e", f"print({example} <: Tuple{{{family}}})").stdout == "true"
