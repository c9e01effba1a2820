"""The method table."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from random_types import parse as parse_small
from random_types import widened_texts

from subtyping import AmbiguityError, InvalidType, MethodTable, NoMethodError, Universe, is_subtype, more_specific
from subtyping.solver.closed import Solver

parse = Universe.julia().parse
CYCLE = ["Tuple{Real, Real}", "NTuple{2, Union{Real, String}}", "Tuple{T, T} where T<:Union{Int, AbstractString}"]


def table_of(*signatures):
    table = MethodTable()
    for signature in signatures:
        table.add(signature, signature)
    return table


def selected(table, call):
    try:
        return table.lookup(call).method.value
    except (AmbiguityError, NoMethodError) as error:
        return type(error)


def test_static_parameters_come_in_where_order():
    table = table_of("Tuple{Array{T, N}, Union{Nothing, S}} where {N, T, S}")
    assert table.lookup("Tuple{Matrix{Int}, Nothing}").static_parameters == (
        parse("Val{2}").parts[0],
        parse("Int"),
        None,
    )


def test_an_equivalent_signature_replaces_the_old_one():
    table = table_of("Tuple{Real}")
    assert selected(table, "Tuple{Int}") == "Tuple{Real}"
    table.add("Tuple{T} where T<:Real", "new")
    assert len(table) == 1 and selected(table, "Tuple{Int}") == "new"


def test_remove_uncovers_the_less_specific_method():
    table = table_of("Tuple{Real}", "Tuple{Int}")
    assert selected(table, "Tuple{Int}") == "Tuple{Int}"
    table.remove("Tuple{Int}")
    assert selected(table, "Tuple{Int}") == "Tuple{Real}"
    with pytest.raises(NoMethodError, match="no method has the signature"):
        table.remove("Tuple{Int}")


def test_a_new_method_drops_only_the_calls_that_it_reaches():
    table = table_of("Tuple{Any}")
    number, text = table.lookup("Tuple{Int}"), table.lookup("Tuple{String}")
    table.add("Tuple{Real}", None)
    assert table.lookup("Tuple{String}") is text and table.lookup("Tuple{Int}").method is not number.method


def test_invoke_selects_a_less_specific_method():
    table = table_of("Tuple{Int}", "Tuple{T} where T<:Real")
    assert table.lookup("Tuple{Int}", invoke="Tuple{Real}").static_parameters == (parse("Int"),)
    with pytest.raises(InvalidType, match="not below"):
        table.lookup("Tuple{String}", invoke="Tuple{Real}")


def test_matches_leaves_out_a_covered_method():
    table = table_of("Tuple{Any}", "Tuple{Real}", "Tuple{Int}", "Tuple{String}")
    assert [match.method.value for match in table.matches("Tuple{Integer}")] == ["Tuple{Int}", "Tuple{Real}"]


def test_no_result_depends_on_the_order_of_definition():
    assert all(more_specific(*pair) for pair in itertools.pairwise([*CYCLE, CYCLE[0]]))
    results = set()
    for order in itertools.permutations([*CYCLE, "Tuple{Int, Any}"]):
        table = table_of(*order)
        matches = tuple(match.method.value for match in table.matches("Tuple{Any, Any}"))
        pairs = tuple((found.first.value, found.second.value) for found in table.ambiguities())
        results.add((selected(table, "Tuple{Int, Int}"), matches, pairs))
    [(outcome, matches, _)] = results
    assert outcome is AmbiguityError and len(matches) == 4


def test_an_ambiguity_comes_once_with_an_example_and_a_fix_that_work():
    table = table_of("Tuple{Integer, Any}", "Tuple{Any, AbstractString}", "Tuple{Any, Any}")
    [found] = table.ambiguities()
    with pytest.raises(AmbiguityError, match=r"define a method for\s+Tuple\{Integer, AbstractString\}") as caught:
        table.lookup(found.example)
    assert set(caught.value.candidates) == {found.first, found.second}
    table.add(found.fix, "fix")
    assert selected(table, found.example) == "fix" and table.ambiguities() == []


def test_an_overlap_that_needs_bottom_is_no_ambiguity():
    assert table_of("Tuple{Vector{<:Real}}", "Tuple{Vector{<:AbstractString}}").ambiguities() == []


def test_no_method_lists_the_closest_candidates_and_why_they_fail():
    with pytest.raises(NoMethodError, match=r"closest candidates:\s+Tuple\{Vector\{Real\}\}\s+at element 1.*invariant"):
        table_of("Tuple{Vector{Real}}", "Tuple{Int, Int}").lookup("Tuple{Vector{Int}}")


def test_parameters_that_a_call_can_leave_undefined():
    table = table_of("Tuple{Int, Vararg{T}} where T", "Tuple{Set{T}} where T", "Tuple{Union{Nothing, Ref{S}}} where S")
    assert sorted(name for _, name in table.undefined_parameters()) == ["S", "T"]


def test_a_signature_must_be_a_tuple():
    with pytest.raises(InvalidType, match="tuple type"):
        table_of("Int")


def test_the_table_agrees_with_a_plain_scan():
    chance, outcomes = random.Random(5), set()
    for _ in range(150):
        call, *texts = widened_texts(chance)
        call, table = parse_small(call), MethodTable()
        for text in [*texts, *widened_texts(chance)[1:]]:
            if is_subtype(signature := parse_small(text), "Tuple"):
                table.add(signature, signature)
            fits = [method.signature for method in table if is_subtype(call, method.signature)]
            best = [one for one in fits if all(one is other or more_specific(one, other) for other in fits)]
            assert selected(table, call) is (best[0] if best else AmbiguityError if fits else NoMethodError)
            outcomes.add(len(best) if fits else None)
    assert outcomes == {None, 0, 1}


def test_a_cold_lookup_asks_the_same_of_500_and_5000_methods(monkeypatch):
    def questions(count):
        table = table_of(*[f"Tuple{{Val{{{number}}}, Vector{{T}}, T}} where T" for number in range(count)])
        call, asked, holds = parse("Tuple{Val{7}, Vector{Int}, Int}"), [], Solver.holds
        with monkeypatch.context() as patch:
            patch.setattr(Solver, "holds", lambda *arguments: asked.append(1) or holds(*arguments))
            table.lookup(call)
        return len(asked)

    assert 0 < questions(5000) <= questions(500) + 5 < 30


def test_threads_add_and_look_up_together():
    table = table_of("Tuple{Any}")

    def work(number):
        call = f"Tuple{{Val{{{number}}}}}"
        before = selected(table, call)
        table.add(call, number)
        return before, selected(table, call)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(300))) == [("Tuple{Any}", number) for number in range(300)]


@pytest.mark.parametrize(
    ("union", "values"),
    [("Int, String", ["Int64", "String"]), ("Int, Missing, Vector", ["Missing", "Union{Int64, Array{T, 1} where T}"])],
)
def test_two_variables_take_a_union_half_by_half(union, values):
    table = MethodTable()
    table.add("Tuple{Type{Union{L, R}}} where {L, R}", None)
    found = table.lookup(f"Tuple{{Type{{Union{{{union}}}}}}}").static_parameters
    assert list(found) == list(map(Universe.julia().parse, values))


def test_an_overlap_of_types_that_cannot_be_built_is_no_ambiguity():
    universe = Universe.julia()
    universe.declare("struct Inverse{T<:Signed} end")
    for lower, count in ("String", 0), ("Int", 1):
        table = MethodTable(universe=universe)
        table.add(f"Tuple{{Inverse{{T}}, Any}} where T>:{lower}", 1)
        table.add("Tuple{Any, Int}", 2)
        assert len(table.ambiguities()) == count
        assert len(table.matches("Tuple{Any, String}")) == count
