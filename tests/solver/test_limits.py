"""Budgets, sizes, memory, interrupts and threads."""

import gc
import random
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from random_types import UNIVERSE, pair_texts, parse, random_cover
from support import ENVIRONMENT, ROOT, run_python, steps

import subtyping
from subtyping import Budget, InvalidType, Undecided, Universe, clear_caches, explain, intersect, is_subtype
from subtyping.solver.closed import Solver
from subtyping.terms import intern
from subtyping.terms.nodes import Bound

UNIONS = "NTuple{12, Union{Box{Cat}, Box{Dog}}}"
EACH_ITS_OWN = (
    f"Tuple{{{', '.join(f'Box{{T{n}}}' for n in range(12))}}} where {{{', '.join(f'T{n}' for n in range(12))}}}"
)


def nested(layer, base, depth):
    before, after = layer.split("_")
    return before * depth + base + after * depth


def test_the_founding_query_takes_a_few_steps():
    universe = Universe.julia()
    universe.declare("struct Tracked{T} end")
    left = "Tuple{typeof(Base.convert), Type{T}, T} where T<:NTuple{30, Union{Nothing, Tracked}}"
    right = "Tuple{typeof(Base.convert), Type{Tuple{Vararg{V,N} where N}}, Tuple{Vararg{V,N} where N}} where V"
    assert not is_subtype(left, right, universe=universe)
    assert steps(left, right, universe=universe) < 200


def test_a_budget_is_exact_and_deterministic():
    left, right = parse(UNIONS), parse(EACH_ITS_OWN)
    needed = steps(left, right)
    assert needed == steps(left, right) > 1
    clear_caches()
    with pytest.raises(Undecided, match=rf"NTuple\{{12, .* <: Tuple.* budget of {needed // 2} steps"):
        is_subtype(left, right, budget=Budget(needed // 2))
    clear_caches()
    assert is_subtype(left, right, budget=Budget(needed))


def test_a_second_query_hits_the_memo():
    budget = Budget()
    for _ in range(2):
        is_subtype(UNIONS, EACH_ITS_OWN, universe=UNIVERSE, budget=budget)
    assert (budget.steps, budget.memo_hits, budget.z3_calls) == (0, 1, 0)


@pytest.mark.parametrize("limit", [-1, 1.5, "9", True])
def test_a_bad_budget_is_refused(limit):
    with pytest.raises(InvalidType, match="whole number"):
        Budget(limit)


@pytest.mark.parametrize(("seed", "covered"), [(1, True), (2, False)])
def test_z3_takes_over_a_wide_cover(seed, covered):
    left, right = random_cover(120, seed)
    budget = Budget(100_000)
    assert is_subtype(left, right, budget=budget) == covered
    assert budget.z3_calls == 1
    if not covered:
        missing = explain(left, right).counterexample
        assert is_subtype(missing, left) and not subtyping.reference_is_subtype(missing, right)


def test_z3_keeps_to_the_budget():
    left, right = random_cover(120, 1)
    budget = Budget(steps(left, right) - 3_000)
    clear_caches()
    with pytest.raises(Undecided):
        is_subtype(left, right, budget=budget)
    assert budget.z3_calls == 1


def test_the_encoding_of_f_sub_is_undecided_every_time():
    universe = Universe.julia()
    universe.declare("""
        const Neg{T} = Ref{>:T}
        const Kappa{T} = Tuple{Ref{Y}, Neg{Y}} where Y>:T
        const Theta = Tuple{Ref{Z}, Neg{Kappa{Z}}} where Z
    """)
    limit = sys.getrecursionlimit()
    for operation in is_subtype, is_subtype, intersect, explain, subtyping.reference_is_subtype:
        with pytest.raises(Undecided, match="went past"):
            operation("Kappa{Theta}", "Theta", universe=universe)
    assert sys.getrecursionlimit() == limit


def parsed_pairs(count):
    chance, found = random.Random(7), []
    while len(found) < count:
        try:
            found.append([parse(text) for text in pair_texts(chance)])
        except InvalidType:
            continue
    return found


def test_undecided_queries_leave_the_caches_sound():
    pairs = parsed_pairs(150)
    expected = [(is_subtype(*pair), intersect(*pair)) for pair in pairs]
    clear_caches()
    stopped = 0
    for limit in range(0, 60, 3):
        for pair in pairs:
            try:
                intersect(*pair, budget=Budget(limit))
            except Undecided:
                stopped += 1
    assert stopped > 100
    for pair, (answer, meet) in zip(pairs, expected, strict=True):
        assert is_subtype(*pair) == answer and subtyping.is_equivalent(intersect(*pair), meet)


def test_interrupted_queries_leave_the_caches_sound(monkeypatch):
    pairs = parsed_pairs(150)
    expected = [is_subtype(*pair) for pair in pairs]
    clear_caches()
    chance, decide, stopped = random.Random(1), Solver._decide, 0

    def flaky(*arguments):
        if chance.random() < 0.3:
            raise KeyboardInterrupt
        return decide(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Solver, "_decide", flaky)
        for pair in pairs:
            try:
                is_subtype(*pair, budget=Budget())
            except KeyboardInterrupt:
                stopped += 1
    assert stopped > 20
    assert [is_subtype(*pair) for pair in pairs] == expected


@pytest.mark.parametrize("layer", ["Box{_}", "Tuple{_}", "Box{Union{Rock, _}}", "Tuple{Vararg{_}}", "Jar{Tuple{_}}"])
def test_nesting_500_deep(layer):
    limit = sys.getrecursionlimit()
    left, right = parse(nested(layer, "Cat", 500)), parse(nested(layer, "T", 500) + " where T<:Animal")
    other = parse(nested(layer, "T", 500) + " where T<:Box")
    assert is_subtype(left, right) and not is_subtype(left, other)
    assert intersect(left, right) is left and not explain(left, other)
    assert subtyping.more_specific(left, right) or subtyping.is_equivalent(left, right)
    assert parse(str(right)) is right
    assert sys.getrecursionlimit() == limit


def test_bounds_500_deep():
    low, high, other = (parse(nested("Box{<:_}", leaf, 500)) for leaf in ("Cat", "Animal", "Rock"))
    assert is_subtype(low, high) and not is_subtype(high, low)
    assert intersect(low, other) is parse(nested("Box{<:_}", "Box{Union{}}", 499))


def test_tuples_10000_wide():
    left = parse("NTuple{10000, Union{Cat, Dog}}")
    assert is_subtype(left, parse("Tuple{Vararg{Animal}}"))
    assert not explain(left, parse("Tuple{Vararg{T}} where T"))
    assert intersect(left, parse("Tuple{Vararg{Union{Cat, Rock}}}")) is parse("NTuple{10000, Cat}")


@pytest.mark.parametrize("member", ["Box{_}", "Tuple{Box{_}, Animal}", "Duo{_, <:Animal}"])
def test_unions_of_2000_members(member):
    def union(numbers):
        return parse(f"Union{{{', '.join(member.replace('_', str(number)) for number in numbers)}}}")

    first, second = union(range(2000)), union(range(1000, 3000))
    assert is_subtype(union(range(1999)), first) and not explain(first, second)
    assert intersect(first, second) is union(range(1000, 2000))


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_sizes_past_the_limits_are_refused_under_a_memory_cap():
    script = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from subtyping import *
for text in "Ref{" * 200_000 + "Int" + "}" * 200_000, "NTuple{1000000000000, Int}":
    try:
        is_subtype(text, "Any")
    except InvalidType as error:
        print(str(error).splitlines()[0])
"""
    deep, wide = run_python("-c", script).stdout.splitlines()
    assert "deeper than the limit" in deep and "wider than the limit" in wide


def test_the_memo_and_the_intern_table_stay_bounded(monkeypatch):
    monkeypatch.setattr("subtyping.caches.MAX_MEMO", 500)
    monkeypatch.setattr("subtyping.queries.MAX_MEMO", 500)
    box, right = parse("Box"), parse("Tuple{Box{T}, Any} where T")
    gc.collect()
    before = len(intern._table)
    for number in range(20_000 + 2 * before):
        assert is_subtype(subtyping.tuple_of(subtyping.apply(box, number), box), right, budget=Budget(99))
    gc.collect()
    assert len(intern._table) - before < max(10_000, 2 * before)


def test_threads_build_one_term_and_get_one_answer():
    chance = random.Random(3)
    texts = [pair_texts(chance) for _ in range(200)]
    start = threading.Barrier(4)

    def work(_):
        start.wait()
        results = []
        for number, pair in enumerate(texts):
            if number % 25 == 0:
                clear_caches()
            try:
                left, right = map(parse, pair)
            except InvalidType:
                continue
            results.append((left, right, is_subtype(left, right), intersect(left, right) is subtyping.BOTTOM))
        return results

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            first, *others = pool.map(work, range(4))
    finally:
        sys.setswitchinterval(interval)
    assert len(first) > 150 and all(other == first for other in others)


def test_a_first_query_loads_no_heavy_library():
    script = """
import sys, subtyping
print(subtyping.is_subtype("Vector{Int}", "AbstractVector{<:Real}"))
print({"hypothesis", "networkx", "z3", "numpy"} & set(sys.modules))
"""
    assert run_python("-c", script).stdout == "True\nset()\n"


def test_binding_the_variables_of_an_intersection_counts_against_the_budget():
    def chain(name, first, link):
        bounds = ", ".join(f"{name}{n}<:{link.replace('_', f'{name}{n - 1}')}" for n in range(1, 65))
        return f"Tuple{{{', '.join(f'{name}{n}' for n in range(1, 65))}}} where {{X, {name}0<:{first}, {bounds}}}"

    sides = chain("T", "Any", "Box{_}"), chain("S", "Cat", "Box{Union{_, X}}")
    with pytest.raises(Undecided, match="budget"):
        intersect(*sides, universe=UNIVERSE, budget=Budget(20_000))
    budget = Budget(300_000)
    assert intersect(*sides, universe=UNIVERSE, budget=budget) is not subtyping.BOTTOM


def test_simplifying_a_union_inside_a_query_counts_against_its_budget(monkeypatch):
    left = parse(f"Union{{{', '.join(f'Tuple{{Duo{{{n}, <:Animal}}, Any}}' for n in range(6))}}}")
    right = parse("Tuple{Any, Cat}")
    charged = steps(left, right, intersect)
    monkeypatch.setattr(Solver, "paying_for", lambda _, work: work())
    assert steps(left, right, intersect) < charged


def test_a_chain_of_dead_variables_goes_in_one_collection():
    first = last = subtyping.type_variable("T")
    for _ in range(50):
        last = subtyping.type_variable("T", upper=subtyping.apply(parse("Box"), last))
    watched = weakref.ref(first)
    del first, last
    clear_caches()
    gc.collect()
    assert watched() is None


def test_terms_whose_keys_share_a_hash_stay_apart_and_unique():
    # Python hashes integers modulo this prime.
    indices = 900_000, 900_000 + sys.hash_info.modulus
    first = intern._keep(indices[0], intern._node(Bound, ()))
    second = intern._keep(indices[1], intern._node(Bound, ()))
    assert first is not second and intern._keep(indices[0], intern._node(Bound, ())) is first
    del first
    assert intern._keep(indices[1], intern._node(Bound, ())) is second


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGALRM")
@pytest.mark.parametrize("pure", ["0", "1"])
def test_eight_threads_get_the_answers_of_one(pure):
    result = run_python(ROOT / "tests/data/eight_threads.py", 1, env=ENVIRONMENT | {"SUBTYPING_PURE_PYTHON": pure})
    assert result.stdout == "the same answers, with z3\n", result.stderr[-2000:]


def test_the_host_gets_its_own_depth_back():
    def depth(count=0):
        try:
            return depth(count + 1)
        except RecursionError:
            return count

    before = depth()
    assert parse(nested("Box{_}", "Cat", 500)) and depth() == before
