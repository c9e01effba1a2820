"""The alphabets of the exhaustive check. Each has few constructs, and so reaches larger types than one with all."""

from typing import Final

from .enumeration import Alphabet

_DECLARATIONS: Final = """\
abstract type Animal end
struct Cat <: Animal end
struct Dog <: Animal end
struct Box{T} end
struct Duo{A, B} end
abstract type Holder{T} end
abstract type Table{K, V} end
struct Jar{T} <: Holder{T} end
struct Nest{T} <: Holder{Box{T}} end
struct Flip{A, B} <: Table{B, A} end
struct Cage{T<:Animal} <: Holder{T} end
struct Pen{T, S<:T} end
"""
_FREE, _BELOW, _ABOVE, _BETWEEN = "_ where T", "_ where T<:_", "_ where T>:_", "_ where _<:T<:_"
_PAIR, _UNION, _OPEN = "Tuple{_, _}", "Union{_, _}", "Tuple{Vararg{_}}"


def _alphabet(name: str, atoms: str, *forms: str, variables: int = 2) -> Alphabet:
    return Alphabet(name, tuple(atoms.split()), forms, _DECLARATIONS, variables=variables)


ALPHABETS: Final = {
    alphabet.name: alphabet
    for alphabet in [
        _alphabet("diagonal", "Cat Animal", _PAIR, _OPEN, _UNION, _FREE, _BELOW),
        _alphabet("parameters", "Cat", "Box{_}", _PAIR, _UNION, _FREE),
        _alphabet("kinds", "Cat DataType UnionAll Union Union{}", "Type{_}", _UNION, _FREE, _BELOW),
        _alphabet("types-in-tuples", "Cat DataType", "Type{_}", _PAIR, _FREE, _BELOW),
        _alphabet("types-of-unions", "Cat Union", "Type{_}", "Tuple{_}", _UNION, _FREE),
        _alphabet("values", "0 :a Cat", "Box{_}", _UNION, _FREE, _BELOW, _ABOVE),
        _alphabet("lengths", "Any 1", "Box{_}", "Tuple{_, Vararg{_}}", "NTuple{_, _}", _FREE),
        _alphabet("counted", "Cat", "Tuple{Box{_}, Vararg{_, _}}", "Tuple{_, Vararg{_, _}}", _PAIR, _OPEN, _FREE),
        _alphabet("lower-bounds", "Cat Animal", "Box{_}", _PAIR, _FREE, _BELOW, _ABOVE, _BETWEEN),
        _alphabet("chains", "Cat", "Tuple{Box{_}, _}", "Tuple{_, Vararg{_}}", _FREE, _BELOW, _ABOVE),
        _alphabet("inner-wheres", "Cat", "Box{_}", _UNION, _FREE, _BELOW, _ABOVE),
        _alphabet("declared-bounds", "Cat Animal Any", "Cage{_}", "Holder{_}", "Pen{_, _}", _FREE, _BELOW),
        _alphabet("supertypes", "Cat", "Box{_}", "Holder{_}", "Nest{_}", "Flip{_, _}", "Table{_, _}", _FREE, _BELOW),
        _alphabet(
            "mixed",
            "Cat Animal DataType 1",
            *("Box{_}", "Type{_}", "Jar{_}", "Nest{_}", "Cage{_}", "Holder{_}", "Flip{_, _}", "Table{_, _}"),
            *(_PAIR, "NTuple{_, _}", _OPEN, _UNION, _FREE, _BELOW, _ABOVE),
        ),
    ]
}
