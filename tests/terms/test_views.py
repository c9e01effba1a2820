"""Terms taken apart, derivations, pickles and the public strategies."""

import pickle

import pytest
from hypothesis import given, settings
from random_types import UNIVERSE, pairs, types
from support import run_python

import subtyping
from fuzz import strategies
from subtyping import Applied, Constant, InvalidType, TupleOf, UnionOf, Variable, WhereOf, derivation, parse, view


def rebuilt(term):
    match view(term):
        case Applied(_, parameters, constructor):
            return subtyping.apply(constructor, *map(rebuilt, parameters)) if parameters else constructor
        case TupleOf(elements, rest, length):
            tail = [subtyping.vararg(rebuilt(rest), length)] if rest else []
            return subtyping.tuple_of(*map(rebuilt, elements), *tail)
        case UnionOf(members):
            return subtyping.union_of(*map(rebuilt, members))
        case WhereOf(variable, body):
            return subtyping.where(rebuilt(body), variable)
        case Variable() | Constant():
            return term


@given(types)
def test_a_term_is_built_again_from_its_views(term):
    assert subtyping.is_equivalent(rebuilt(term), term)


def test_substitution_checks_and_simplifies():
    opened = view("Union{Complex{T}, Complex{Int}} where T<:Real")
    assert subtyping.substitute(opened.body, {opened.variable: "Int"}) is parse("Complex{Int}")
    with pytest.raises(InvalidType):
        subtyping.substitute(opened.body, {opened.variable: "String"})


def test_raw_parts_have_a_repr():
    assert "Dict" in repr(parse("Dict").parts)
    with pytest.raises(InvalidType):
        parse("f(::0)")


@given(pairs)
def test_a_derivation_exists_exactly_for_a_subtype(pair):
    assert bool(derivation(*pair)) == subtyping.is_subtype(*pair)


def test_markup_in_a_name_stays_text():
    tricky = 'Val{Symbol("<b>")}'
    for shown in parse(tricky), subtyping.explain(tricky, "Int"), derivation(tricky, "Val"):
        assert "&lt;b&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_()


def test_a_universe_and_a_table_cross_to_another_process(tmp_path):
    table = subtyping.MethodTable(universe=UNIVERSE)
    table.add("Tuple{Animal}", "animal")
    (tmp_path / "sent").write_bytes(pickle.dumps((UNIVERSE, table)))
    code = "import pickle, sys; u, t = pickle.load(open(sys.argv[1], 'rb')); u.declare('struct Eel <: Animal end')\n"
    code += "print(t.lookup('Tuple{Eel}').method.value, t.lookup(u.parse('Tuple{Cat}')).method.value)"
    assert run_python("-c", code, tmp_path / "sent").stdout == "animal animal\n"


@settings(max_examples=50)
@given(strategies.method_tables())
def test_a_drawn_table_matches_only_what_takes_the_call(drawn):
    table, call = drawn
    taking = {method.value for method in table if subtyping.is_subtype(call, method.signature)}
    found = {match.method.value for match in table.matches(call)}
    assert found <= taking and bool(found) == bool(taking)


def test_texts_that_swap_names_each_keep_their_own():
    texts = ["Pair{A, B} where {A<:Real, B}", "Pair{B, A} where {B<:Real, A}", "Pair{B, C} where {B<:Real, C}"]
    first, second, third = map(parse, texts)
    assert str(second) == texts[1] and str(subtyping.explain("Pair{Int, Bool}", second).values["B"]) == "Int64"
    assert all(parse(str(term)) is term for term in (first, second, third)) and first is third
