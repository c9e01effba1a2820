"""The two engines against each other, and the laws of the lattice."""

import pickle
import random
import re
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from random_types import (
    FEATURES,
    UNIVERSE,
    covers,
    pair_texts,
    pairs,
    parse,
    plain_types,
    reference,
    types,
    widenings,
)

from subtyping import (
    ANY,
    BOTTOM,
    Budget,
    apply,
    clear_caches,
    explain,
    is_equivalent,
    is_subtype,
    reference_is_subtype,
    tuning,
    tuple_of,
    union_of,
)
from subtyping.solver.closed import Solver
from subtyping.solver.relaxation import Relaxation


def test_the_generator_draws_all_that_the_syntax_allows():
    chance = random.Random(1)
    texts = [" ".join(pair_texts(chance)) for _ in range(3_000)]
    drawn = {name: sum(bool(re.search(pattern, text)) for text in texts) for name, pattern in FEATURES.items()}
    assert min(drawn.values()) >= 30 and drawn["variable below a variable"] >= 300, drawn


def test_the_engines_agree(any_tuning):
    decided = Counter()

    @settings(max_examples=700)
    @given(pairs)
    def agree(pair):
        for left, right in pair, pair[::-1]:
            answer = is_subtype(left, right)
            assert answer == reference(left, right)
            decided[answer] += 1

    agree()
    assert decided[True] > 200 and decided[False] > 500


@settings(max_examples=1000)
@given(pairs)
def test_the_relaxation_rules_out_no_true_pair(pair):
    for left, right in pair, pair[::-1]:
        assert Relaxation(Solver()).allows(left, right) or not reference(left, right)


@given(covers)
def test_the_engines_agree_on_covers(pair):
    assert is_subtype(*pair) == reference(*pair)


def test_z3_agrees_with_the_reference(monkeypatch):
    monkeypatch.setattr(tuning, "FRONTIER_WIDTH", 0)
    decided_by_z3 = set()

    @given(covers)
    def agree(pair):
        clear_caches()
        budget = Budget()
        answer = is_subtype(*pair, budget=budget)
        assert answer == reference(*pair)
        if budget.z3_calls:
            decided_by_z3.add(answer)
        if not answer:
            missing = explain(*pair).counterexample
            assert missing is None or (reference(missing, pair[0]) and not reference(missing, pair[1]))

    agree()
    assert decided_by_z3 == {True, False}


@given(pairs)
def test_the_memo_changes_no_answer(pair):
    warm = is_subtype(*pair)
    clear_caches()
    assert is_subtype(*pair) == warm


@given(types)
def test_bottom_and_top(term):
    assert is_subtype(BOTTOM, term) and is_subtype(term, ANY)


@given(types, types)
def test_a_union_is_an_upper_bound(first, second):
    assert is_subtype(first, union_of(first, second)) and is_subtype(second, union_of(first, second))


@given(pairs, types)
def test_a_union_is_the_least_upper_bound(pair, other):
    left, right = pair
    assert is_subtype(union_of(left, other), right) == (is_subtype(left, right) and is_subtype(other, right))


@given(widenings)
def test_transitivity(triple):
    low, middle, high = triple
    if is_subtype(low, middle) and is_subtype(middle, high):
        assert is_subtype(low, high)


@given(pairs)
def test_tuples_are_covariant(pair):
    assume(BOTTOM not in pair)
    assert is_subtype(tuple_of(pair[0]), tuple_of(pair[1])) == is_subtype(*pair)


@given(pairs)
def test_parameters_are_invariant(pair):
    assert is_subtype(*[apply("Box", side, universe=UNIVERSE) for side in pair]) == is_equivalent(*pair)


@given(plain_types, plain_types, plain_types)
def test_tuples_distribute_over_unions(first, second, other):
    split = union_of(tuple_of(first, other), tuple_of(second, other))
    assert is_equivalent(tuple_of(union_of(first, second), other), split)


@given(types)
def test_printing_and_pickling_give_back_the_term(term):
    assert parse(str(term)) is term
    assert pickle.loads(pickle.dumps(term)) is term


@given(pairs)
def test_an_explanation_agrees_with_the_solver_and_its_counterexample_is_one(pair):
    found = explain(*pair)
    assert found.holds == is_subtype(*pair) == (found.reason is None)
    if found.counterexample is not None:
        assert reference(found.counterexample, pair[0]) and not reference(found.counterexample, pair[1])


@pytest.mark.parametrize("shape", ["Box{%s}", "Tuple{%s}", "Tuple{Vararg{%s}}", "Type{%s}"])
def test_a_variable_with_an_empty_range_takes_not_even_its_lower_bound(shape):
    left, right = parse(shape % "Cat"), parse(shape % "T" + " where Cat<:T<:Dog")
    assert not (
        is_subtype(left, right) or is_subtype(left, right, budget=Budget()) or reference_is_subtype(left, right)
    )
