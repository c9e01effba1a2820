"""Dispatch on Python values."""

import copy
import pickle

import numpy
import pytest

from subtyping import (
    AmbiguityError,
    GenericFunction,
    InvalidType,
    NoMethodError,
    Universe,
    Val,
    julia_type,
    typeof,
)

parse = Universe.julia().parse
describe = GenericFunction("describe")
describe.method("(::Function)")(lambda _: "function")
describe.method("(x)")(lambda _: "other")


@pytest.fixture
def universe():
    return Universe.julia()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "Bool"),
        (1, "Int64"),
        (1.0, "Float64"),
        (1j, "ComplexF64"),
        ("a", "String"),
        (None, "Nothing"),
        ((1, ("a", True)), "Tuple{Int64, Tuple{String, Bool}}"),
        (int, "Type{Int64}"),
        ((int,), "Tuple{DataType}"),
        (parse("Vector"), "Type{Vector}"),
        (Val(3), "Val{3}"),
        (Val("a"), "Val{:a}"),
        (numpy.zeros((2, 3), numpy.float32), "Matrix{Float32}"),
        (numpy.uint8(1), "UInt8"),
        ([1, 2], "Vector{Any}"),
        ({"a": 1}, "Dict{Any, Any}"),
    ],
    ids=repr,
)
def test_typeof(value, text):
    assert typeof(value) is parse(text)


def test_true_is_not_one():
    name = GenericFunction("name")
    for signature in "Bool", "Int", "Val{true}", "Val{1}", "Tuple{Bool}", "Tuple{Int}":
        name.method(f"(::{signature})")(lambda _, signature=signature: signature)
    values = [True, 1, Val(True), Val(1), (True,), (1,)]
    assert [name(value) for value in values * 2] == [
        "Bool",
        "Int",
        "Val{true}",
        "Val{1}",
        "Tuple{Bool}",
        "Tuple{Int}",
    ] * 2


def test_the_diagonal_rule_and_keywords():
    combine = GenericFunction("combine")
    combine.method("(x::T, y::T) where T<:Real")(lambda x, y, *, T, scale=1: (str(T), scale))
    combine.method("(x, y)")(lambda x, y, **keywords: keywords)
    assert combine(1, 2) == ("Int64", 1) and combine(1.0, 2.0, scale=3) == ("Float64", 3)
    assert combine(1, 2.0, T=0) == {"T": 0}


def test_a_type_and_an_instance_of_it():
    convert = GenericFunction("convert")
    convert.method("(::Type{T}, x::T) where T")(lambda _, x: "as it is")
    convert.method("(::Type, x)")(lambda _, x: "converted")
    assert [convert(int, 1), convert(float, 1), convert(parse("Real"), 1)] == ["as it is", "converted", "as it is"]


def test_a_later_method_takes_over_a_cached_call():
    size = GenericFunction("size")
    size.method("(x, y)")(lambda x, y: "any")
    assert size(1, 1) == "any"
    size.method("(x::Int, y)")(lambda x, y: "first")
    assert size(1, 1) == "first"
    size.method("(x, y::Int)")(lambda x, y: "second")
    with pytest.raises(AmbiguityError):
        size(1, 1)
    assert len(size.ambiguities()) == 1


def test_it_is_a_method_and_keeps_its_name_and_docstring(universe):
    @julia_type(abstract=True, universe=universe)
    class Animal:
        speak = GenericFunction("speak", "Says something.", universe=universe)

    @julia_type(universe=universe)
    class Cat(Animal):
        pass

    class Stray(Animal):
        pass

    Animal.speak.method("(::Animal, times::Int)")(lambda self, times: "..." * times)
    Animal.speak.method("(::Cat, times::Int)")(lambda self, times: "miaow" * times)
    assert (Cat().speak(1), Stray().speak(1)) == ("miaow", "...")
    assert (Cat().speak.__name__, Animal.speak.__doc__) == ("speak", "Says something.")


def test_instances_of_one_structural_type_share_one_specialization(universe):
    @julia_type("Dense{T, N}", parameters=lambda layer: (layer.element, len(layer.shape)), universe=universe)
    class Dense:
        def __init__(self, element, shape):
            self.element, self.shape = element, shape

    forward, compiled = GenericFunction("forward", universe=universe), []

    @forward.specializer("(::Dense{T, N}) where {T, N}")
    def _(layer_type, *, N):
        compiled.append(str(layer_type))
        return lambda layer: N

    assert [forward(Dense(float, [2, 3])), forward(Dense(float, [4, 5])), forward(Dense(int, [1]))] == [2, 2, 1]
    assert compiled == ["Dense{Float64, 2}", "Dense{Int64, 1}"]


def test_a_pullback_takes_exactly_its_number_of_arguments(universe):
    @julia_type("Pullback{N}", parameters=lambda pullback: (pullback.count,), universe=universe)
    class Pullback:
        __call__ = GenericFunction("pullback", universe=universe)

        def __init__(self, count):
            self.count = count

    @Pullback.__call__.specializer("(::Pullback{N})(::Vararg{Any,N}) where N")
    def _(*types, N):
        return lambda self, *gradients: (None, *gradients[:N])

    assert [Pullback(count)(*range(count)) for count in range(3)] == [(None,), (None, 0), (None, 0, 1)]
    for count, given in (2, 1), (2, 3), (0, 1), (-1, 0), (0.0, 0):
        with pytest.raises(NoMethodError):
            Pullback(count)(*range(given))
    for count in "-1", "0.0":
        with pytest.raises(InvalidType, match="length of a Vararg"):
            universe.parse(f"(Tuple{{Pullback{{N}}, Vararg{{Any, N}}}} where N){{{count}}}")
    request = "Pullback{2}", "Int", "Int"
    assert Pullback.__call__.specialization(*request) is Pullback.__call__.specialization(*request)


def test_tuples_of_two_lengths_raise_an_error_that_names_both():
    pair_up = GenericFunction("pair_up")
    pair_up.method("(a::NTuple{N, Any}, b::NTuple{N, Any}) where N")(lambda a, b, *, N: N)
    assert pair_up((1, 2), ("a", "b")) == 2
    with pytest.raises(NoMethodError, match="N would be both 2 and 3"):
        pair_up((1, 2), (1, 2, 3))


def test_a_class_with_parameters_must_say_how_to_find_them(universe):
    with pytest.raises(InvalidType, match="parameters="):
        julia_type("Grid{T}", universe=universe)(type("Grid", (), {}))


def test_whatever_can_be_called_is_a_function():
    assert [describe(value) for value in (len, numpy.sin, numpy.sum, describe, object())] == ["function"] * 4 + [
        "other"
    ]


def test_it_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(describe)) is copy.deepcopy(describe) is describe


@pytest.mark.parametrize(("signature", "advice"), [("(Int, Int)", "put `::` before it"), (int, "as an annotation")])
def test_a_mistaken_signature_is_refused(signature, advice):
    with pytest.raises(InvalidType, match=advice):
        GenericFunction("f").method(signature)


def test_a_class_that_is_declared_again_is_told_apart(universe):
    julia_type(universe=universe)(type("Point", (), {}))
    norm = GenericFunction("norm", universe=universe)
    norm.method("(::Point)")(lambda _: 0)
    with pytest.raises(NoMethodError, match="Point has been declared twice"):
        norm(julia_type(universe=universe)(type("Point", (), {}))())
