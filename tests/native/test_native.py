"""The native path gives the answers of the Python one, and lets go of what it holds."""

import gc
import inspect
import itertools
import pickle
import re
import weakref
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from near_signatures import near_terms
from support import ENVIRONMENT, run_python

from fuzz.queries.families import parsed
from fuzz.search.pools import pools
from subtyping import (
    Budget,
    ParseError,
    Universe,
    apply,
    clear_caches,
    intersect,
    is_subtype,
    native,
    parse,
    tuning,
)
from subtyping.relation.screens import plainly_disjoint
from subtyping.solver import Solver, least_values
from subtyping.terms import nodes
from subtyping.terms.occurrences import Usage

built = pytest.mark.skipif(not native.IS_IN_USE, reason="the native path is not in use")


def check(left, right):
    """Whether the native path answered."""
    in_python = Solver(1_000_000)
    assert native.plainly_disjoint(left, right) == plainly_disjoint(left, right), (left, right)
    verdict = native.decide(left, right)
    assert verdict in (None, in_python.holds(left, right)), (left, right)
    if plain := native.meet(left, right):
        assert plain is intersect(left, right, budget=Budget()), (left, right)
    if verdict and (values := native.static_parameters(left, right)) is not None:
        assert values == tuple(value if defined else None for _, value, defined in least_values(in_python, left, right))
    return verdict is not None


@built
@settings(max_examples=60)
@given(pools(30), st.sampled_from(["%s", "%s", "Box{%s}", "Type{<:(%s)}", "Tuple{Vararg{%s}}"]))
def test_it_agrees_with_python_on_random_types(texts, around):
    terms = list(filter(None, (parsed(around % text) for text in texts)))
    for left in terms:
        for right in terms:
            check(left, right)


@built
def test_it_agrees_with_python_deep_inside_parameters():
    answered = [check(*pair) for seed in range(60) for pair in itertools.permutations(near_terms(seed), 2)]
    assert sum(answered) > 0.8 * len(answered) > 5_000


@built
def test_it_decides_nearly_all_real_signatures(ordinary):
    assert sum(check(*pair) for pair in ordinary["subtype"]) > 1_980


@built
@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Ref{<:Val{<:Union{Int8,Int16}}}", "Ref{<:Val{T}} where T", False),
        (
            "Tuple{Type{Pair{T,<:Union{Vector{T},Tuple{Vararg{T}}}}},Int} where T",
            "Tuple{Type{Pair{T,<:Union{Vector{T},Tuple{Vararg{T}}}}},Any} where T",
            True,
        ),
    ],
)
def test_it_decides_unions_in_the_bounds_of_parameters(left, right, expected):
    assert native.decide(parse(left), parse(right)) is expected and check(parse(left), parse(right))


@built
def test_it_decides_a_kind_against_the_types_of_one_name():
    pair = parse("Tuple{DataType}"), parse("Tuple{Type{Dict{K,V}}} where {K,V}")
    assert native.decide(*pair) is False and check(*pair)


@built
def test_it_intersects_nearly_all_real_signatures_as_python_does(ordinary):
    found = {pair: native.meet(*pair) for pair in ordinary["intersect"]}
    assert [pair for pair, term in found.items() if term and term is not intersect(*pair, budget=Budget())] == []
    assert sum(map(bool, found.values())) > 0.95 * len(found)


@pytest.mark.parametrize("count", [16, 32])
def test_a_clash_in_the_last_argument_is_seen_before_any_search(count):
    unions, names = (", ".join(form.format(n) for n in range(count)) for form in ("Union{{A{0}, B{0}}}", "A{0}, B{0}"))
    left, right = parse(f"Tuple{{{'Int, ' * count}Nothing}}"), parse(f"Tuple{{{unions}, Missing}} where {{{names}}}")
    assert not is_subtype(left, right, budget=Budget(1))
    assert native.decide(left, right) is (False if native.IS_IN_USE and count == 16 else None)


@pytest.mark.parametrize("step", ["Vector{%s}", "Ref{<:%s}", "Tuple{Union{%s, Missing}}", "Tuple{%s, T} where T"])
def test_a_deep_type_goes_to_the_solver(step):
    left, right = "Int", "Real"
    for _ in range(120):
        left, right = step % f"({left})", step % f"({right})"
    assert is_subtype(left, right) is is_subtype(left, right, budget=Budget()) is ("Vector" not in step)


def test_the_constants_are_those_of_python():
    source = "".join(path.read_text() for path in Path(native.__file__).parent.glob("*.[ch]"))
    known = {**vars(nodes), **vars(tuning), **Usage.__members__}
    shared = {name: int(value) for name, value in re.findall(r"(\w+) = (\d+)", source) if name in known}
    assert len(shared) == 11 and shared == {name: known[name] for name in shared}


@pytest.mark.parametrize(
    "other", ["Pair{<:Any,Set{T}} where T<:Real", "Pair{T,<:Union{Set{T},Ref{T}}} where T", "Pair"]
)
def test_the_memos_let_terms_go(other):
    term = apply("Val", 987_654)
    pair = apply("Pair", term)
    assert is_subtype(pair, parse("Pair{<:Val}")) and is_subtype(intersect(pair, parse(other)), pair)
    gone = weakref.ref(term)
    del term, pair
    clear_caches()
    gc.collect()
    assert gone() is None


@pytest.mark.parametrize("count", [20, 24, 25, 39, 41, 65])
def test_an_intersection_at_the_limits_of_the_native_path_is_that_of_python(count):
    names = [f"T{n}" for n in range(count)]
    chain = ",".join(["T0", *(f"{low}<:{high}" for high, low in itertools.pairwise(names))])
    for left, right in [
        (
            f"Tuple{{{','.join(f'Ref{{{name}}}' for name in names)},Real}} where {{{','.join(names)}}}",
            "Tuple{Ref{Int},Vararg{Any}}",
        ),
        ("Tuple{NTuple{N,Int},Val{N}} where N", f"Tuple{{Any,Val{{{count}}}}}"),
        (f"Tuple{{Ref{{{names[-1]}}},Real}} where {{{chain}}}", "Tuple{Ref{S},S} where S<:Number"),
        (f"Tuple{{{'Ref{' * count}T{'}' * count},Any}} where T", "Tuple{Ref{S},Set{S}} where S"),
        (f"{'Tuple{' * count}Real,Int{'}' * count}", f"{'Tuple{' * count}Int,Real{'}' * count}"),
    ]:
        assert intersect(parse(left), parse(right)) is intersect(left, right, budget=Budget())


def test_is_subtype_is_still_a_plain_function_to_its_users():
    assert pickle.loads(pickle.dumps(is_subtype)) is is_subtype and is_subtype(right="Real", left="Int")
    assert list(inspect.signature(is_subtype).parameters) == ["left", "right", "universe", "budget"]
    assert b"native" not in pickle.dumps(is_subtype)


def test_a_remembered_text_follows_the_universe():
    universe = Universe.julia()
    assert [is_subtype("Rational", "Real", universe=universe) for _ in range(3)] == [True] * 3
    universe.declare("struct Rational end")
    assert not is_subtype("Rational", "Real", universe=universe) and is_subtype("Rational", "Real")
    with pytest.raises(ParseError):
        is_subtype("Rational", "Real", universe=Universe.core())


def test_a_variable_turns_it_off():
    result = run_python("-m", "subtyping", "--version", env=ENVIRONMENT | {"SUBTYPING_PURE_PYTHON": "1"})
    assert "pure Python" in result.stdout


@built
def test_the_memo_is_bounded():
    value, right = parse("Val"), parse("Val{<:Any}")
    first = weakref.ref(term := apply(value, -987))
    for number in range(100_000):
        is_subtype(term, right)
        term = apply(value, number)
    assert first() is None
