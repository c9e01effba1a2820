import pytest

from subtyping import Universe, explain, intersect, is_exact_intersection, is_subtype

parse = Universe.julia().parse


@pytest.mark.parametrize(
    ("left", "right", "rule", "words"),
    [
        ("Vector{Int}", "Vector{Real}", "invariance", "write Vector{<:Real}"),
        ("Tuple{Real, Real}", "Tuple{T, T} where T", "diagonal", "Tuple{Int64, Float64}"),
        (
            "Tuple{NTuple{2,Int}, NTuple{3,Int}}",
            "NTuple{2, NTuple{N,Int}} where N",
            "conflict",
            "N would be both 2 and 3",
        ),
        ("NTuple{2, Union{Int,Nothing}}", "Union{Tuple{Int,Any}, Tuple{Any,Int}}", "union", "Tuple{Nothing, Nothing}"),
        ("Tuple{Int}", "Tuple{Int, Int}", "length", "has 1 element"),
        ("Vector{String}", "Vector{Number_} where Number_<:Real", "bound", "Number_ would be String"),
        ("Type{Vector}", "DataType", "kind", "is a UnionAll"),
        ("Ref{Set}", "Ref{Set{T}} where T", "invariance", "for any T that fits"),
        ("Real", "Int", "nominal", "is a supertype of Int64"),
    ],
)
def test_a_failure_names_its_rule(left, right, rule, words):
    found = explain(left, right)
    assert not found and found.rule == rule and words in str(found)


def test_the_path_leads_to_the_failing_place():
    found = explain("Tuple{Int, Dict{Int, Set{Int}}}", "Tuple{Int, Dict{Int, Set{Bool}}}")
    assert found.path == ("element 2", "parameter 2 of Dict", "parameter 1 of Set")


def test_a_success_gives_the_values():
    found = explain("Tuple{Matrix{Int}, Bool}", "Tuple{Array{T, N}, Union{Bool, Set{S}}} where {T, N, S}")
    assert found and [value and str(value) for value in found.values.values()] == ["Int64", "2", None]


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("Tuple{T, T} where T", "Tuple{Int, Real}", "Tuple{Int, Int}"),
        ("Tuple{Vararg{Int}}", "Tuple{Vararg{String}}", "Tuple{}"),
        ("Set{<:Int}", "Set{<:String}", "Set{Union{}}"),
        ("Tuple{Val{N}, Int, Vararg{Int, N}} where N", "Tuple{Any, Any, Any, Any}", "Tuple{Val{2}, Int, Int, Int}"),
        ("Pair{Int}", "Pair{<:Any, String}", "Pair{Int, String}"),
        ("Array{Int}", "AbstractMatrix", "Matrix{Int}"),
        ("Union{Type{Int}, Type{Vector}}", "UnionAll", "Type{Vector}"),
        ("Pair{T, Set{T}} where T", "Pair{S, S} where S", "Union{}"),
    ],
)
def test_exact_intersections(left, right, result):
    assert intersect(left, right) is intersect(right, left) is parse(result)
    assert is_exact_intersection(left, right)


def test_an_intersection_that_no_type_can_spell_is_not_called_exact():
    assert not is_exact_intersection("Type{<:Real}", "DataType")


def test_a_universe_whose_only_concrete_type_has_a_parameter():
    universe = Universe.core()
    universe.declare("struct Box{T} end")
    example = explain("Box", "Box{Any}", universe=universe).counterexample
    assert is_subtype(example, "Box", universe=universe) and not is_subtype(example, "Box{Any}", universe=universe)
