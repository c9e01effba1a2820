"""No answer depends on what was asked before, or on where an earlier query was cut off."""

import contextlib
import itertools

import pytest
from support import ROOT

from fuzz.queries.families import universe_of
from fuzz.results import corpus
from subtyping import Budget, Undecided, clear_caches, intersect, is_subtype, more_specific
from subtyping.relation.budget import Meter


def sides(name, size):
    [path] = (ROOT / "corpus").rglob(f"{name}.toml")
    query = corpus.load_entry(path).family.at(size)
    return list(map(universe_of(query.universe, query.declarations).parse, (query.left, query.right)))


QUERIES = [
    (is_subtype, *sides("solver-nested-bounds", 4)),
    (is_subtype, *sides("solver-chains-in-step", 3)),
    (intersect, "Tuple{Tuple{S}, Vararg{T}} where {T, S<:T}", "Tuple{Any, Union{Int, Ref{R}}, R} where R"),
    (more_specific, "Tuple{Union{Int, Vector{T}}, T} where T", "Tuple{Union{Integer, Array}, Real}"),
]


@pytest.mark.parametrize(
    ("operation", "left", "right"), QUERIES, ids=["nested bounds", "chains", "intersection", "specificity"]
)
def test_a_budget_that_runs_out_at_any_step_changes_no_later_answer(operation, left, right):
    expected = operation(left, right, budget=(whole := Budget()))
    assert whole.steps > 10
    for limit in range(whole.steps):
        clear_caches()
        with contextlib.suppress(Undecided):
            operation(left, right, budget=Budget(limit))
        assert operation(left, right, budget=Budget(3 * whole.steps)) == expected


@pytest.mark.parametrize(
    ("operation", "left", "right"), QUERIES, ids=["nested bounds", "chains", "intersection", "specificity"]
)
def test_an_interrupt_at_any_step_changes_no_later_answer(operation, left, right, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    expected, interrupted = operation(left, right), 0
    for limit in itertools.count():
        clear_caches()
        with monkeypatch.context() as patch:
            patch.setattr(Meter, "exhausted", interrupt)
            try:
                operation(left, right, budget=Budget(limit))
                break
            except KeyboardInterrupt:
                interrupted += 1
        assert operation(left, right) == expected
    assert interrupted > 10


def test_a_large_query_is_decided_after_a_try_with_a_small_budget():
    left, right = sides("solver-nested-bounds", 32)
    expected = is_subtype(left, right)
    for limit in range(500, 700, 7):
        clear_caches()
        with contextlib.suppress(Undecided):
            is_subtype(left, right, budget=Budget(limit))
        assert is_subtype(left, right) == expected
