"""Dispatch on annotations."""

import abc
import collections.abc
import enum
import gc
import inspect
import io
import numbers
import pickle
import pydoc
import sys
import typing
import weakref
from fractions import Fraction
from typing import Annotated, Any, Literal, Optional, Protocol, TypeVar, runtime_checkable

import numpy
import numpy.typing
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtyping import AmbiguityError, GenericFunction, InvalidType, NoMethodError, Val, generic, parse, typeof

Json = int | str | list["Json"] | dict[str, "Json"]
T = TypeVar("T")
R = TypeVar("R", bound=numbers.Real)


def taking(*rows):
    """A function with one method for each row of annotations, which returns the number of its row."""
    function = GenericFunction("f")
    for number, row in enumerate(rows):

        def method(*arguments, number=number):
            return number

        row = row if isinstance(row, list) else [row]
        kind = inspect.Parameter.POSITIONAL_ONLY
        method.__signature__ = inspect.Signature(
            [inspect.Parameter(f"x{n}", kind, annotation=each) for n, each in enumerate(row)]
        )
        function.method(method)
    return function


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (NoMethodError, AmbiguityError) as error:
        return type(error)


@st.composite
def hierarchies(draw):
    classes = []
    for _ in range(draw(st.integers(2, 7))):
        bases = sorted(draw(st.sets(st.integers(0, 6), max_size=2)) & set(range(len(classes))), reverse=True)
        try:
            classes.append(abc.ABCMeta("Same", tuple(classes[n] for n in bases), {}))
        except TypeError:
            classes.append(abc.ABCMeta("Same", (), {}))
        if len(classes) > 1 and draw(st.integers(0, 4)) == 0:
            draw(st.sampled_from(classes[:-1])).register(classes[-1])
    return classes


@settings(max_examples=100)
@given(hierarchies(), st.data())
def test_dispatch_agrees_with_issubclass(classes, data):
    pair = st.tuples(*[st.sampled_from([*classes, object])] * 2)
    rows = data.draw(st.lists(pair, min_size=1, max_size=6, unique=True))
    function = taking(*map(list, rows))

    def below(one, other):
        return all(map(issubclass, one, other))

    for call in data.draw(st.lists(pair, min_size=4, max_size=8)):
        fitting = [row for row in rows if below(call, row)]
        best = [rows.index(row) for row in fitting if all(below(row, other) for other in fitting)]
        expected = best[0] if best else AmbiguityError if fitting else NoMethodError
        assert outcome(function, *[kind() for kind in call]) == expected


@runtime_checkable
class Closing(Protocol):
    def close(self): ...


class Mode(enum.IntEnum):
    FAST = 1


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


@pytest.mark.parametrize(
    ("annotation", "taken", "left"),
    [
        (numbers.Real, [Fraction(1, 2), True, 1.0], [1j]),
        (int, [True, Mode.FAST], [1.0]),
        (Mode, [Mode.FAST], [1]),
        (LookupError, [KeyError()], [ValueError()]),
        (Closing, [sys.stdin], [3]),
        (collections.abc.Sequence, [[], "a", ()], [{}]),
        (Optional[int], [None, 1], ["a"]),  # noqa: UP045
        ("int | str", [1, "a"], [None]),
        (tuple[int, str], [(1, "a"), (True, "a")], [(1, 2), (1,), (1, "a", 2), [1, "a"]]),
        (tuple[int, ...], [(), (1, 2, 3)], [(1, "a")]),
        (tuple[()], [()], [(1,)]),
        (type[int], [int, bool], [str, 1]),
        (Literal[1, "a", None], [1, "a", None], [True, 2, 1.0, []]),
        (list[int], [[], [1, True]], [[1, "a"], (1,)]),
        (set[str], [{"a"}], [{1}]),
        (dict[str, list[int]], [{"a": [1]}], [{"a": ["b"]}, {1: [1]}]),
        (list[T], [[1, 2], [1, "a"]], [(1,)]),
        (list[R], [[1, 2.0]], [[1, "a"]]),
        (collections.abc.Sequence[int], [[1], (1, 2), range(10**12), b"a", ""], [["a"], "a", {1}]),
        (collections.abc.Mapping[str, int], [{}, {"a": 1}, collections.Counter("a")], [{"a": "b"}, {1: 1}, ["a"]]),
        (collections.abc.Collection[str], [{"a": 1}, "ab", {"a"}], [{1: "a"}, iter("a")]),
        (collections.abc.Set[int], [{1}, {1: "a"}.keys()], [[1]]),
        (collections.deque[int], [collections.deque([1])], [collections.deque("a")]),
        ("Json", [1, [], [{"a": [[1, "b"]]}]], [[{"a": [[None]]}], {1: 1}]),
        (numpy.typing.NDArray[numpy.floating], [numpy.eye(2), numpy.array(1.0)], [numpy.arange(2), [1.0]]),
        (collections.abc.Iterator[int], [iter("a")], [[1]]),
        (collections.abc.Callable[[int], str], [len], [1]),
        (typing.NewType("Id", int), [1], ["a"]),
        (typing.TypedDict("Row", {"a": int}), [{}], [[]]),
        (typing.BinaryIO, [io.BytesIO()], [io.StringIO()]),
        (list[typing.Never], [[]], [[1]]),
        (tuple[int, *tuple[str, ...]], [(1,), (1, "a", "b")], [(), (1, 2)]),
        (TypeVar("C", int, str), [1, "a"], [1.0]),
        (Annotated[object, parse("Matrix{<:Real}")], [numpy.eye(2)], [numpy.ones(2), 1]),
    ],
)
def test_what_an_annotation_takes(annotation, taken, left):
    function = taking(annotation, Any)
    for _ in "cold", "warm":
        assert [function(value) for value in [*taken, *left]] == [0] * len(taken) + [1] * len(left)


@pytest.mark.parametrize("annotation", [tuple[*tuple[int, ...], str], 3, parse("Int")])
def test_what_cannot_be_checked_is_refused_at_definition(annotation):
    with pytest.raises(InvalidType, match="parameter x0: dispatch cannot check"):
        taking(annotation)


def test_a_later_registration_counts():
    base, late = abc.ABCMeta("Base", (), {}), type("Late", (), {})
    function = taking(base, object)
    assert function(late()) == 1
    base.register(late)
    assert function(late()) == 0


@generic
def scale(x: object, by: int = 2):
    """Scales."""
    return "any", by


@scale.method
def _(x: R, *rest: R, R):
    return R


def test_a_type_variable_is_diagonal_and_is_handed_over():
    assert scale(1.0, 2.0, 3.0) is float and scale(Fraction(1)) is Fraction
    assert scale(1.0, 2) == scale("a") == scale(by=2, x="a") == ("any", 2)
    with pytest.raises(NoMethodError) as caught:
        scale(1.0, Fraction(1))
    assert "no method matches scale(float, Fraction)" in str(caught.value)
    assert "used twice" in str(caught.value) and f"{__file__}:" in str(caught.value)


def test_it_looks_like_a_function():
    assert pickle.loads(pickle.dumps(scale)) is scale
    assert str(inspect.signature(scale)) == "(x: object, by: int = 2)"
    assert "Scales." in pydoc.render_doc(scale)


def test_next_listing_and_removal():
    @generic
    def path(x):
        return ["object"]

    @path.method
    def integer(x: int):
        return ["int", *path.next(x)]

    @path.method
    def _(x: bool):
        return ["bool", *path.next(x)]

    assert path(True) == ["bool", "int", "object"] and len(path.methods()) == 3
    path.remove(integer)
    assert path(True) == ["bool", "object"]


def test_ambiguities_are_found_before_a_call():
    assert len(taking([int, object], [object, int]).ambiguities()) == 1
    assert taking([int, object], [object, int], [int, int]).ambiguities() == []


class Money:
    @generic
    def __add__(self, other: "Money"):
        return "money"

    @generic
    @classmethod
    def of(cls, amount: int):
        return cls

    @generic
    def show(self, how: int):
        return "base"


class Euro(Money):
    @Money.show.method
    def _(self, how: int):
        return "euro"


class Tip:
    def __radd__(self, other):
        return "reflected"


def test_in_class_bodies():
    assert (Money() + Euro(), Money() + Tip(), Euro.of(1)) == ("money", "reflected", Euro)
    assert (Money().show(1), Euro().show(1)) == ("base", "euro")
    with pytest.raises(TypeError, match="unsupported operand"):
        Money() + 1


def test_annotations_and_julia_text_share_a_function():
    function = taking(numbers.Real, object)
    function.method("(::Int)")(lambda x: "text")
    assert [function(1), function(1.0), function("a")] == ["text", 0, 1]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the syntax of Python 3.12")
def test_type_parameters_and_aliases():
    names = {"generic": generic}
    exec("type Two[X] = tuple[X, X]\n@generic\ndef f[X: int](x: Two[X], *, X): return X", names)
    assert [outcome(names["f"], value) for value in [(1, 2), (1, True)]] == [int, NoMethodError]


def test_a_name_belongs_to_the_text_that_gave_it():
    function = GenericFunction("f")
    define = function.method("Tuple{A,B} where {A,B}")
    parse("Tuple{B,A} where {B,A}")
    define(lambda x, y, *, A, B: (str(A), str(B)))
    assert function(1, "a") == ("Int64", "String")


def test_only_what_is_asked_about_is_read():
    function = GenericFunction("f")
    function.method("(x)")(len)
    assert function((0,) * 100_001) == 100_001 and taking(tuple[int, ...])((0,) * 100_001) == 0


def test_call_caches_let_classes_go():
    function, alive = taking(object), weakref.WeakSet()
    for _ in range(600):
        kind = type("Passing", (), {})
        alive.add(kind)
        function(kind())
    gc.collect()
    assert len(alive) == 1


def test_values_are_what_they_hold():
    kept = Val(Mode.FAST)
    assert type(Val(1).value) is int and kept is Val(1)
    values = [Val(Colour.RED), Val((numpy.int64(1), numpy.int32(2))), Mode.FAST, Colour.RED]
    values += [type("Small", (numpy.float32,), {})(1)]
    assert [str(typeof(value)) for value in values] == ["Val{:red}", "Val{(1, 2)}", "Int64", "String", "Float32"]


@pytest.mark.skipif(int(numpy.__version__[0]) < 2, reason="needs NumPy 2")
def test_an_array_of_strings():
    assert str(typeof(numpy.array(["a"], dtype="T"))) == "Vector{String}"
