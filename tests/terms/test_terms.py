"""Interning, construction from Python, and pickling."""

import copy
import pickle

import pytest
from support import run_python

import subtyping
from subtyping import (
    ANY,
    Budget,
    InvalidType,
    Universe,
    apply,
    intersect,
    is_subtype,
    tuple_of,
    type_variable,
    union_of,
    vararg,
    where,
)

parse = Universe.julia().parse


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Tuple{T, T} where T", "Tuple{Other, Other} where Other"),
        ("Union{Int, String}", "Union{String, Union{Int64, Int}}"),
        ("NTuple{2, Int}", "Tuple{Int, Vararg{Int, 1}}"),
        ("Vector{<:Real}", "Array{T, 1} where T<:Real"),
        ("Core.TypeofBottom", "Type{Union{}}"),
    ],
)
def test_equal_structure_is_one_object(first, second):
    assert parse(first) is Universe.julia().parse(second)


def test_values_that_python_calls_equal_stay_apart():
    assert len({apply("Val", value) for value in (1, True, 1.0, (1,), (True,), 0.0, -0.0)}) == 7


def test_two_universes_hold_different_cats():
    first, second = Universe.core(), Universe.core()
    for universe in first, second:
        universe.declare("struct Cat end")
    assert not is_subtype(first.parse("Cat"), second.parse("Cat"))
    assert first.parse("Tuple{Any}") is second.parse("Tuple{Any}")


def test_python_builds_what_text_does():
    element, length = type_variable("T", upper="Real"), type_variable("N")
    built = tuple_of(apply("Array", element, length), union_of("Nothing", element), vararg("Int", length))
    text = "Tuple{Array{T, N}, Union{Nothing, T}, Vararg{Int, N}} where {T<:Real, N}"
    assert where(built, element, length) is parse(text)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: vararg(ANY, -1), "negative"),
        (lambda: apply("Complex", "String"), "subtype of Real"),
        (lambda: apply("Val", [1]), "list cannot be a type parameter"),
        (lambda: tuple_of(vararg(), "Int"), "last argument"),
        (lambda: union_of("Int", "3"), "must be a type"),
        (lambda: is_subtype(tuple_of(type_variable("T")), ANY), "free variable T"),
        (lambda: is_subtype(int, ANY), "not the Python class int"),
        (lambda: is_subtype([], ANY), "not a Python list"),
        (lambda: where(ANY, ANY), "variables"),
    ],
)
def test_bad_parts_are_refused(build, message):
    with pytest.raises(InvalidType, match=message):
        build()


def test_copies_are_the_term_itself():
    term = parse("Dict{K, <:Vector{K}} where K")
    assert copy.copy(term) is copy.deepcopy(term) is term


def test_a_pickle_opens_in_another_process(tmp_path):
    universe = Universe.julia()
    universe.declare("struct Grid{T<:Real} <: AbstractMatrix{T} end")
    (tmp_path / "terms").write_bytes(pickle.dumps([universe.parse("Grid{Int}"), universe.parse("Grid"), parse("Set")]))
    script = """
import pickle, sys, subtyping
one, family, known = pickle.load(open(sys.argv[1], "rb"))
print(one, subtyping.is_subtype(one, family), subtyping.is_subtype(one, "AbstractArray{Int, 2}"))
print(known is subtyping.Universe.julia().parse("Set"))
"""
    assert run_python("-c", script, tmp_path / "terms").stdout == "Grid{Int64} True True\nTrue\n"


def test_a_result_that_is_small_only_as_a_graph_prints_and_parses():
    numbers = range(1, 41)
    ours, theirs = (", ".join(f"{name}{n}" for n in numbers) for name in "TS")
    refs = ", ".join(f"Ref{{T{n}}}" for n in numbers)
    pairs = ", ".join(f"Ref{{Pair{{S{n - 1}, S{n - 1}}}}}" for n in numbers)
    left = f"Tuple{{{refs}, {refs}}} where {{{ours}}}"
    result = intersect(left, f"Tuple{{{refs.replace('T', 'S')}, {pairs}}} where {{S0, {theirs}}}")
    assert result.size > 2**40 and len(str(result)) < 10_000
    assert parse(str(result)) is result is pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize(("links", "members"), [(3, 1), (4, 2)])
def test_a_union_keeps_both_of_two_tangled_members_and_means_the_same(links, members):
    chain = ", ".join(f"S{i + 1}<:Union{{Tuple{{S{i}}}, S{i}}}" for i in range(links))
    narrow, wide = [parse(f"Tuple{{Ref{{S{links}}}, {last}}} where {{S0, {chain}}}") for last in ("Int", "Real")]
    union = union_of(narrow, wide)
    assert str(union).count("Ref") == members
    assert is_subtype(union, wide)
    assert is_subtype(wide, union)
    assert parse(str(union)) is union


@pytest.mark.parametrize(
    ("others", "absorber", "members"), [(14, "Nothing", 15), (15, "Nothing", 17), (15, "Tuple{Val{0}, Vararg}", 15)]
)
def test_a_union_does_not_compare_many_members_of_many_variables(others, absorber, members):
    names = ", ".join(f"S{i}" for i in range(17))
    firsts = ["Int", "Real", *(f"Val{{{i}}}" for i in range(others))]
    union = union_of(
        *[parse(f"Tuple{{{first}, Ref{{Tuple{{{names}}}}}}} where {{{names}}}") for first in firsts], parse(absorber)
    )
    assert str(union).count("Ref") == members
    assert parse(str(union)) is union


def test_a_pickle_names_public_things_by_the_package_alone():
    stored = pickle.dumps(
        [Budget(5), is_subtype, subtyping.intersect, subtyping.Undecided("why"), subtyping.Method(None, 1)]
    )
    assert b"subtyping." not in stored and pickle.loads(stored)[0].limit == 5
