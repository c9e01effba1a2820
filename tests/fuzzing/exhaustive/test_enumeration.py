import pytest

from fuzz.exhaustive.running import smallest
from fuzz.queries.alphabets import ALPHABETS
from fuzz.queries.enumeration import Alphabet, up_to


def test_it_lists_every_type_up_to_a_size_once():
    alphabet = Alphabet(
        "boxes", ("Cat",), ("Box{_}", "Union{_, _}", "_ where T"), "struct Cat end\nstruct Box{T} end\n"
    )
    assert list(map(str, up_to(alphabet, 4))) == [
        "Cat",
        "Box{Cat}",
        "Box{Box{Cat}}",
        "Box",
        "Box{Box{Box{Cat}}}",
        "Box{Box}",
        "Union{Box{Cat}, Cat}",
        "Box{Box{T}} where T",
        "Union{Cat, T} where T",
        "Any",
    ]


@pytest.mark.parametrize(
    ("alphabet", "construct"),
    [
        ("kinds", "Type{Union{Cat, T}} where T"),
        ("values", "Box{0}"),
        ("lengths", "NTuple{T, Box{T}} where T"),
        ("lower-bounds", "Box{>:Cat}"),
        ("chains", "Tuple{T, Vararg{S}} where {T, S<:T}"),
        ("inner-wheres", "Box{Box{<:Cat}}"),
        ("declared-bounds", "Pen{Animal, Cat}"),
        ("supertypes", "Flip{Cat, Nest{Cat}}"),
    ],
)
def test_a_small_scope_reaches_each_construct(alphabet, construct):
    assert construct in map(str, smallest(alphabet, 200))


def test_no_alphabet_repeats_a_type():
    assert all(len(set(smallest(name, 100))) == 100 for name in ALPHABETS)
