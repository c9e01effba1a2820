"""The types of literals, and of the collections that are written as literals."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Final

from ..errors import TooLarge, Unknowable
from ..limits import MAX_LITERAL
from ..solver import current_solver, join
from ..syntax import literals
from ..terms import intern, values
from ..terms.build import make_union
from ..terms.intern import ANY
from ..terms.nodes import Data, Term, Value
from ..terms.substitution import apply_type
from .values import Instance, Known, Numbers, as_integer, python_of, type_of

if TYPE_CHECKING:
    from .names import Names

# Of two of these, Julia promotes to the later.
_PROMOTION: Final = [
    *["Bool", "Int8", "UInt8", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64", "Int128", "UInt128"],
    *["Float16", "Float32", "Float64"],
]


class Literals:
    def __init__(self, names: Names) -> None:
        self._named = names.builtin
        self.are_promotions_known = True

    def applied(self, name: str, *parameters: Term) -> Term:
        return apply_type(self._named(name), parameters, name)

    def of(self, python: bool | int | float | str | None) -> Instance:
        """A str is a symbol."""
        return self.holding(values.from_python(python))

    def number(self, text: str) -> Instance:
        try:
            return self.holding(literals.number(text))
        except literals.BigInteger:
            return Instance(self._named("BigInt"))

    def holding(self, value: Value) -> Instance:
        return Instance(self._named(value.type_name), value)

    def character(self, text: str) -> Instance:
        return self.holding(literals.character(text))

    def string(self, text: str | None) -> Instance:
        if text is not None and len(text) > MAX_LITERAL:
            raise TooLarge(f"this string is longer than the limit of {MAX_LITERAL:,} characters")
        return Instance(self._named("String"), text=text)

    def prefixed(self, prefix: str, content: str) -> Known:
        if prefix == "MIME":
            return self.applied("MIME", values.symbol(content))
        if prefix == "big" and re.fullmatch(r"[-\d_.e]+", content):
            return Instance(self._named("BigFloat" if re.search("[.e]", content) else "BigInt"))
        if prefix == "v" and (number := re.fullmatch(r"(\d+)(?:\.(\d+))?(?:\.(\d+))?(-.*)?", content)):
            parts = (*[int(part or 0) for part in number.groups()[:3]], 0 if number[4] else 1)
            return Instance(self._named("VersionNumber"), version=(parts,))
        if prefix not in ("r", "v", "raw"):
            raise Unknowable(f'what the macro {prefix}"..." gives is not known')
        return Instance(self._named({"r": "Regex", "v": "VersionNumber", "raw": "String"}[prefix]))

    def tuple_(self, items: list[Known], fields: list[str] | None = None) -> Instance:
        row = intern.tuple_(tuple(map(type_of, items)))
        if fields is not None:
            return Instance(self.applied("NamedTuple", values.from_python(tuple(fields)), row), items=items)
        parameters = [item.parameter for item in items if isinstance(item, Instance) and item.parameter]
        return Instance(row, values.value_tuple(parameters) if len(parameters) == len(items) else None, items=items)

    def range_(self, parts: list[Known]) -> Instance:
        element = self.promoted(parts)
        if library_name(element) == "Float64":
            twice = self.applied("TwicePrecision", element)
            return Instance(self.applied("StepRangeLen", element, twice, twice, self._named("Int64")))
        if library_name(element) == "Char" and len(parts) == 2:
            return Instance(self.applied("StepRange", element, self._named("Int64")))
        if "Int" in library_name(element) and len(parts) == 2 and library_name(element) != "Int64":
            return Instance(self.applied("UnitRange", element))
        if library_name(element) != "Int64" or (len(parts) > 2 and any(type_of(part) is not element for part in parts)):
            raise Unknowable("the type of this range is not known")
        found = Instance(
            self.applied(*(("UnitRange", element) if len(parts) == 2 else ("StepRange", element, element)))
        )
        if all(type(python_of(part)) is int for part in parts):
            first, *middle, last = map(as_integer, parts)
            step = middle[0] if middle else 1
            if step:
                found.items = Numbers(range(first, last + (1 if step > 0 else -1), step), self.of)
        return found

    def array(self, element: Term, rank: int = 1, items: list[Known] | None = None) -> Instance:
        return Instance(self.applied("Array", element, intern.integer(rank)), items=items)

    def promoted(self, items: list[Known]) -> Term:
        """The element type of `[a, b, ...]`."""
        types = list(dict.fromkeys(map(type_of, items)))
        present = [term for term in types if library_name(term) not in ("Nothing", "Missing")]
        if len(present) > 1 and all(library_name(term) in _PROMOTION for term in present):
            absent = [term for term in types if term not in present]
            return make_union([*absent, max(present, key=lambda term: _PROMOTION.index(library_name(term)))])
        # Julia's own numbers and containers have rules of promotion, and a program can add more.
        related = [term for term in present if library_name(term) or term.head is intern.TUPLE_HEAD]
        alike = any(join(current_solver(), a, b) is not ANY for a in related for b in present if a is not b)
        if alike or (len(present) > 1 and not self.are_promotions_known):
            raise Unknowable(f"what Julia promotes {present[0]} and {present[1]} to is not known")
        return self.widened(types)

    def widened(self, types: list[Term]) -> Term:
        """The element type of a comprehension or a `Dict`: the join, with `Nothing` and `Missing` kept apart."""
        absent = [term for term in types if library_name(term) in ("Nothing", "Missing")]
        present = [term for term in dict.fromkeys(types) if term not in absent]
        if len(present) > 1 and any(term.head is intern.TUPLE_HEAD for term in present):
            raise Unknowable("the common type of different tuples is not known")
        joined = [functools.reduce(functools.partial(join, current_solver()), present)] if present else []
        return make_union(absent + joined) if types else ANY

    def arithmetic(self, sign: str, operands: list[Known]) -> Instance:
        numbers = [number for number in map(python_of, operands) if type(number) is int]
        if len(numbers) == len(operands) and sign in ("+", "-", "*"):
            first, second = [0, *numbers][-2:]
            exact = first * second if sign == "*" else first + second if sign == "+" else first - second
            return self.of((exact + 2**63) % 2**64 - 2**63)
        names = [library_name(type_of(operand)) for operand in operands]
        if names == ["Float64"] and sign == "-" and isinstance(number := python_of(operands[0]), float):
            return self.of(-number)
        if len(names) == 1 and names[0] in _PROMOTION[1:] and sign in ("+", "-"):
            return Instance(type_of(operands[0]))
        if "Irrational" in names and set(names) <= {"Int64", "Float64", "Irrational"} and sign in ("-", "*", "/"):
            return Instance(self._named("Float64"))
        if set(names) <= {"Int64", "Float64"} and sign in ("+", "-", "*", "/", "//"):
            result = self._named("Float64") if sign == "/" else self.promoted(operands)
            return Instance(self.applied("Rational", result) if sign == "//" else result)
        if sign in ("+", "-", "*") and set(names) <= {"Int64", "Float64", "Complex"}:
            types = [type_of(operand) for operand in operands]
            parts: list[Known] = [Instance(term.parts[0] if term.parts else term) for term in types]
            if str(part := self.promoted(parts)) != "Bool":
                return Instance(self.applied("Complex", part))
        raise Unknowable(f"the result of `{sign}` is not known here, as no code is run")


def library_name(term: Term) -> str:
    return term.head.name if type(term) is Data and term.head.is_julias else ""
