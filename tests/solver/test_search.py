"""The later stages of the solver's search, which small queries do not reach unless they are made to."""

import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import run_python, steps

from fuzz.queries.editing import is_well_formed
from fuzz.queries.families import SUBTYPE, universe_of
from fuzz.search.strategies import growing
from subtyping import (
    Budget,
    SubtypingError,
    Undecided,
    Universe,
    clear_caches,
    is_subtype,
    reference_is_subtype,
    tuning,
)
from subtyping.solver import Solver, least_values
from subtyping.solver.search.cliques import CliqueCover
from subtyping.solver.search.counting import Counting
from subtyping.solver.search.sweep import Sweep

UNIVERSE = Universe.core()
UNIVERSE.declare("struct Cat end; struct Box{T} end; struct Tag{N} end")


@pytest.fixture
def stages(monkeypatch):
    """Takes up every tool at the first failures, and counts what each of them says."""
    for name, value in {
        "FIRST_FIT_OPTIONS": 0,
        "WIDE_FAILURE": -1,
        "PATIENCE": 2,
        "FEW_DEAD_ENDS": -1,
        "FEW": 1,
    }.items():
        monkeypatch.setattr(tuning, name, value)
    said = Counter()

    def watch(owner, name, label):
        original = getattr(owner, name)

        def watched(*arguments):
            result = original(*arguments)
            said[name, label(result)] += 1
            return result

        monkeypatch.setattr(owner, name, watched)

    watch(Counting, "shortage", lambda blamed: blamed is not None)
    watch(CliqueCover, "is_too_small", bool)
    watch(Sweep, "verdict", lambda verdict: verdict)
    return said


def agrees(left, right, budget=100_000):
    """None if the reference cannot decide, which no assertion takes for agreement."""
    try:
        expected = reference_is_subtype(left, right, budget=Budget(budget))
    except Undecided:
        return None
    clear_caches()
    return is_subtype(left, right, budget=Budget()) == is_subtype(left, right) == expected


@pytest.mark.parametrize("setting", ["stages", "least_tuning"])
def test_grown_families_agree_with_the_reference(setting, request):
    request.getfixturevalue(setting)
    verdicts = Counter()

    @settings(max_examples=150)
    @given(growing(SUBTYPE))
    def agree(family):
        if is_well_formed(family.left) and is_well_formed(family.right):
            query = family.at(3)
            try:
                left, right = map(universe_of(query.universe, query.declarations).parse, (query.left, query.right))
            except SubtypingError:
                return
            verdicts.update([agrees(left, right, 10_000), agrees(right, left, 10_000)])
            assert not verdicts[False]

    agree()
    assert verdicts[True] > 200 and verdicts[None] < verdicts[True] / 10


def unions(choices, most):
    return st.lists(st.sampled_from(choices), min_size=1, max_size=most).map(lambda some: f"Union{{{', '.join(some)}}}")


ROWS = st.lists(
    st.tuples(
        unions(["Cat", "Tag{1}", "Box{Cat}", "Box{Tag{1}}", "P", "Tuple{Union{Cat, P}}"], 3),
        unions(["X", "Y", "Z", "X", "Y", "Cat", "Box{X}", "Box{Z}", "Box{<:Y}", "Tuple{Y}", "Box"], 4),
    ),
    min_size=2,
    max_size=4,
)


def test_the_sweep_agrees_with_the_reference(stages):
    @settings(max_examples=400)
    @given(ROWS, st.sampled_from(["P", "P<:Cat", "P<:Union{Cat, Tag{1}}"]), st.sampled_from(["Z", "Z<:X", "Z>:Cat"]))
    def agree(row, ours, theirs):
        left, right = (", ".join(side) for side in zip(*row, strict=True))
        texts = f"Tuple{{{left}}} where {ours}", f"Tuple{{{right}}} where {{X, Y, {theirs}}}"
        assert agrees(*map(UNIVERSE.parse, texts))

    agree()
    assert stages["verdict", True] > 3 and stages["verdict", False] > 3


def members(pattern, count):
    return ", ".join(pattern.replace("#", str(n)).replace("@", str(n - 1)) for n in range(1, count + 1))


def many_against_many(context, ours, count, theirs, their_count):
    left = context.replace("_", f"Union{{{members(ours, count)}}}") + f" where {{{members('T#', count)}}}"
    right = context.replace("_", f"Union{{{members(theirs, their_count)}}}")
    return left, f"{right} where {{S0, {members('S#', their_count)}}}"


def test_counting_agrees_with_the_reference(stages):
    lefts = ["Box{T#}", "Tuple{T#}", "Tuple{Tag{#}}", "Box{Tag{#}}, Tuple{Cat}", "Box{Union{T#, Cat}}"]
    rights = ["Box{S#}", "Tuple{S#}", "Box{S#}, Tuple{S#}", "Box{Union{S#, S@}}", "Tuple{S#}, S#", "Box{<:S#}"]
    for context, left, right in itertools.product(["Tuple{Vararg{_}}", "Box{_}"], lefts, rights):
        for count in 2, 3:
            assert agrees(*map(UNIVERSE.parse, many_against_many(context, left, 3, right, count))), (
                context,
                left,
                right,
                count,
            )
    assert stages["shortage", True] and stages["shortage", False]


@pytest.mark.parametrize(("left", "right"), [("Box{T#}", "Box{S#}"), ("Tuple{Tag{#}}", "Tuple{S#}, S#")])
def test_one_member_too_many_is_found_by_counting(left, right):
    for lefts, expected in (24, True), (25, False):
        budget = Budget(60_000)
        sides = many_against_many("Tuple{Vararg{_}}", left, lefts, right, 24)
        assert is_subtype(*sides, universe=UNIVERSE, budget=budget) == expected


EDGES = st.sets(st.sampled_from(list(itertools.combinations(range(6), 2))), min_size=2)


def independent_set(member, edges, lefts):
    left = members(member.replace("_", "Tag{#}"), lefts)
    right = ", ".join(member.replace("_", f"Union{{S{u}, S{v}}}") for u, v in sorted(edges))
    names = ", ".join(f"S{vertex}" for vertex in sorted({vertex for pair in edges for vertex in pair}))
    return f"Box{{Union{{{left}}}}}", f"Box{{Union{{{right}}}}} where {{{names}}}"


def test_members_that_block_their_neighbours_need_an_independent_set(stages):
    @settings(max_examples=120)
    @given(st.sampled_from(["Tuple{Vararg{_}}", "Box{<:_}"]), EDGES, st.integers(2, 4))
    def agree(member, edges, lefts):
        vertices = sorted({vertex for pair in edges for vertex in pair})
        sets = itertools.combinations(vertices, lefts)
        expected = any(edges.isdisjoint(itertools.combinations(chosen, 2)) for chosen in sets)
        clear_caches()
        assert is_subtype(*independent_set(member, edges, lefts), universe=UNIVERSE) == expected

    agree()
    assert stages["is_too_small", True] and stages["is_too_small", False]


def test_a_search_that_starts_over_keeps_its_first_choices():
    edges = set(itertools.combinations(range(6), 2)) - {(0, 2), (1, 4), (3, 5)}
    clear_caches()
    assert not is_subtype(*independent_set("Box{<:_}", edges, 3), universe=UNIVERSE, budget=Budget(200_000))


def test_the_values_for_a_variable_with_a_wide_bound_take_quadratic_work():
    def work(count):
        ours, theirs = (members(f"Tag{{#}}, Tuple{{{name}#, Cat}}", count) for name in "TS")
        call = f"Tuple{{Union{{Cat, W}} where W<:Tuple{{Union{{{ours}}}}}}} where {{{members('T#<:Box', count)}}}"
        bound = f"Tuple{{Vararg{{Union{{{theirs}, X}}}}}}"
        signature = f"Tuple{{Union{{Cat, W}} where W<:{bound}}} where {{X, {members('S#<:Tag{#}', count)}}}"
        clear_caches()
        least_values(solver := Solver(), UNIVERSE.parse(call), UNIVERSE.parse(signature))
        return solver.steps

    assert work(48) < 4.5 * work(24)


def test_steps_do_not_depend_on_where_objects_lie_in_memory():
    sides = many_against_many("Box{_}", "Box{T#}", 8, "Box{Union{S#, S@}}", 8)
    script = f"""
padding = [object() for _ in range(12_345)]
from subtyping import *
universe, budget = Universe.core(), Budget()
universe.declare("struct Box{{T}} end")
sides = [universe.parse(side) for side in {sides!r}]
clear_caches()
is_subtype(*sides, budget=budget)
print(budget.steps)
"""
    assert int(run_python("-c", script).stdout) == steps(*map(UNIVERSE.parse, sides))


def test_a_left_side_that_no_one_witness_serves_is_split(stages, monkeypatch):
    monkeypatch.setattr(Sweep, "verdict", lambda sweep: None)
    verdicts = Counter()

    @settings(max_examples=150)
    @given(st.lists(unions(["Box{Cat}", "Box{Tag{1}}", "Box{Tag{2}}"], 3), min_size=2, max_size=3), st.data())
    def agree(elements, data):
        slots = [data.draw(unions(["Box{X}", "Box{Y}", "Box{Z}", "Box{Cat}"], 2)) for _ in elements]
        texts = f"Tuple{{{', '.join(elements)}}}", f"Tuple{{{', '.join(slots)}}} where {{X, Y, Z}}"
        assert agrees(*map(UNIVERSE.parse, texts))
        verdicts[is_subtype(*texts, universe=UNIVERSE)] += 1

    agree()
    assert verdicts[True] > 10 and verdicts[False] > 10
