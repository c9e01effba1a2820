"""Generic functions against a plain oracle, while methods come and go."""

import inspect
import typing
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtyping import AmbiguityError, GenericFunction, InvalidType, NoMethodError, generic


class Animal: ...


class Cat(Animal): ...


class Pet: ...


class Dog(Animal, Pet): ...


ANNOTATIONS = [object, Animal, Cat, Pet, Dog, int, Literal[1], list, list[Animal], list[Cat], dict[int, Pet]]
VALUES = [object(), Animal(), Cat(), Pet(), Dog(), 1, 2, [], [Cat()], [Cat(), Dog()], [1], {1: Dog()}, {1: Cat()}]


def fits(value, annotation):
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return value in parts
    if origin is dict:
        return isinstance(value, dict) and all(fits(k, parts[0]) and fits(v, parts[1]) for k, v in value.items())
    return isinstance(value, origin or annotation) and all(fits(item, part) for part in parts for item in value)


def is_below(one, other):
    """The values are enough to tell any two of these annotations apart."""
    return all(fits(value, other) for value in VALUES if fits(value, one))


def method_for(function, row):
    def method(x, y=None):
        try:
            return [row, *(function.next(x) if y is None else function.next(x, y=y))]
        except (NoMethodError, AmbiguityError) as error:
            return [row, type(error)]

    first, second, has_default = row
    kind, default = inspect.Parameter.POSITIONAL_OR_KEYWORD, None if has_default else inspect.Parameter.empty
    parameters = [
        inspect.Parameter("x", kind, annotation=first),
        inspect.Parameter("y", kind, annotation=second, default=default),
    ]
    method.__signature__ = inspect.Signature(parameters)
    return method


def expected(rows, values):
    """The chain of methods that `next` goes through."""

    def beats(one, other):
        pairs = list(zip(one, other, strict=True))[: len(values)]
        return all(is_below(*pair) for pair in pairs) and not all(is_below(*pair[::-1]) for pair in pairs)

    left = [row for row in rows if all(map(fits, values, row)) and (len(values) == 2 or row[2])]
    chain = []
    while best := [row for row in left if all(other is row or beats(row, other) for other in left)]:
        chain += best
        left.remove(best[0])
    return [*chain, AmbiguityError if left else NoMethodError]


annotations, values = st.sampled_from(ANNOTATIONS), st.sampled_from(VALUES)
changes = st.tuples(st.just("toggle"), st.tuples(annotations, annotations, st.booleans()))
calls = st.tuples(st.sampled_from(["by position", "by name"]), st.lists(values, min_size=1, max_size=2))


@settings(max_examples=60)
@given(st.lists(changes, min_size=3, max_size=8), st.lists(changes | calls | calls, min_size=8, max_size=20))
def test_each_call_and_each_next_is_the_oracles(start, steps):
    function, methods = GenericFunction("f"), {}
    for what, given_ in [("toggle", (object, object, True)), *start, *steps]:
        if what == "toggle" and given_ in methods:
            function.remove(methods.pop(given_))
        elif what == "toggle":
            methods[given_] = function.method(method_for(function, given_))
        for _ in ("cold", "warm") if what != "toggle" and methods else ():
            try:
                found = (
                    function(*given_) if what == "by position" else function(**dict(zip("xy", given_, strict=False)))
                )
            except (NoMethodError, AmbiguityError) as error:
                found = [type(error)]
            assert found == expected(list(methods), given_)


def test_a_priority_settles_a_tie_and_nothing_else():
    @generic
    def pick(x: int, y):
        return "first"

    @pick.method(priority=1)
    def second(x, y: int):
        return "second"

    @pick.method(priority=-5)
    def _(x: bool, y: bool):
        return "narrow"

    assert (pick(1, 1), pick(True, True), pick.ambiguities()) == ("second", "narrow", [])
    assert pick.resolve(int, int) is second and "pick(x: bool, y: bool)" in pick.__doc__


def test_methods_that_no_call_tells_apart_must_be_equal():
    @generic
    def total(x: typing.Iterator[int]): ...

    with pytest.raises(InvalidType, match="no call could tell"):

        @total.method
        def _(x: typing.Iterator[str]): ...


def test_an_undefined_name_breaks_only_the_calls_that_may_need_it():
    @generic
    def show(x):
        return "any"

    @show.method
    def _(x: "list[Later]"): ...  # noqa: F821

    assert show(1) == "any"
    with pytest.raises(InvalidType, match="'Later' is not defined"):
        show([1])


def test_self_and_unpacked_arguments():
    class Money:
        @generic
        def add(self, other: typing.Self, *rest: *tuple[int, *tuple[str, ...]]):
            return len(rest)

    assert Money().add(Money(), 1, "a") == 2
    for wrong in (1, 1), (Money(),), (Money(), 1, 2):
        with pytest.raises(NoMethodError):
            Money().add(*wrong)


def test_an_int_for_a_float_gets_advice():
    @generic
    def half(x: float): ...

    with pytest.raises(NoMethodError, match=r"write `float \| int`"):
        half(1)
