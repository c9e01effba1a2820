"""Putting types in place of variables, with the checks and simplifications of construction."""

from collections.abc import Mapping, Sequence
from typing import Final

from ..errors import InvalidType, TooLarge
from . import intern
from .binding import close_binders, open_binders
from .build import Vararg, as_parameter, make_tuple, make_union, make_variable
from .intern import ANY, BOTTOM
from .nodes import Data, Head, Offset, Services, Term, Tuple, Union, Value, Var, Where, require_type

_NAMED_TUPLE: Final = ("Core", "NamedTuple")


class Substitution:
    """Raises `InvalidType` if any part of the result is ill-formed."""

    def __init__(self, mapping: Mapping[Var, Term], done: dict[Term, Term] | None = None) -> None:
        """Substitutions with one mapping can share `done`."""
        self.mapping = dict(mapping)
        self._done = {} if done is None else done

    def of(self, term: Term) -> Term:
        if type(term) is Var:
            return self.mapping.get(term, term)
        if self.mapping.keys().isdisjoint(term.variables):
            return term
        result = self._done.get(term)
        if result is None:
            result = self._done[term] = self._rebuilt(term)
        return result

    def of_optional(self, term: Term, role: str = "") -> Term:
        """A part that the whole can do without. One that has a `role` cannot be a value."""
        return require_type(self.of(term), role) if role else self.of(term)

    def check(self, head: Head, arguments: Sequence[Term]) -> None:
        check_application(head, arguments, head.name)

    def under(self, variables: Sequence[Var], body: Term) -> Term:
        renewed = []
        for old in variables:
            renewed.append(make_variable(old.name, self.of(old.lower), self.of_optional(old.upper)))
            self.mapping[old] = renewed[-1]
        return close_binders(renewed, self.of(body))

    def _rebuilt(self, term: Term) -> Term:
        if type(term) is Where:
            variables, body = open_binders(term)
            return self.under(variables, body)
        if type(term) is Tuple:
            rest = Vararg(self.of_optional(term.tail), term.length and self.of(term.length)) if term.tail else None
            return make_tuple([self.of(element) for element in term.elements], rest)
        if type(term) is Union:
            return make_union([self.of_optional(member, "a member of a Union") for member in term.parts])
        if type(term) is Offset:
            return intern.offset(self.of(term.base), term.count)
        assert type(term) is Data
        arguments = tuple([as_parameter(self.of(part)) for part in term.parts])
        self.check(term.head, arguments)
        return intern.data(term.head, arguments)


class Pruning(Substitution):
    """An ill-formed part has no instances, so where it is optional it becomes `Union{}`."""

    def of_optional(self, term: Term, role: str = "") -> Term:
        try:
            return super().of_optional(term, role)
        except TooLarge:
            raise
        except InvalidType:
            return BOTTOM


class Inheriting(Pruning):
    """For a supertype, whose declaration vouches for its bounds."""

    def check(self, head: Head, arguments: Sequence[Term]) -> None:
        """Nothing to check."""


def apply_type(target: Term, arguments: Sequence[Term], name: str = "") -> Term:
    """`target{arguments...}`. Variables that get no argument stay bound."""
    head = target.head
    if head is not None and target is head.wrapper and len(arguments) == len(head.parameters) > 0:
        check_application(head, arguments, name or head.name)
        return intern.data(head, tuple(map(as_parameter, arguments)))
    variables, body = open_binders(target)
    name = name or str(target)
    if len(arguments) > len(variables):
        raise InvalidType(f"too many parameters for {name}: it takes {len(variables)}, and got {len(arguments)}")
    check_arguments(variables, arguments, name)
    return Substitution(dict(zip(variables, arguments, strict=False))).under(variables[len(arguments) :], body)


def check_application(head: Head, arguments: Sequence[Term], name: str) -> None:
    check_arguments(head.parameters, arguments, name)
    if (
        head.path == _NAMED_TUPLE
        and len(arguments) == 2
        and not any(part.variables or part.loose for part in arguments)
    ):
        _check_fields(*arguments)


def keeps_declared_bounds(term: Data) -> bool:
    try:
        check_application(term.head, term.parts, term.head.name)
    except InvalidType:
        return False
    return True


def _check_fields(names: Term, types: Term) -> None:
    """Julia holds the two parameters of a `NamedTuple` to each other, which no bound says."""
    labels = names.python if type(names) is Value else None
    if not isinstance(labels, tuple) or len({label for label in labels if isinstance(label, str)}) < len(labels):
        raise InvalidType(f"the names of a NamedTuple must be a tuple of different symbols, and {names} is not")
    row = intern.core(types)
    fits = type(row) is Tuple and row.tail is None and len(row.elements) == len(labels)
    if not fits and not (types is BOTTOM and labels):
        raise InvalidType(f"a NamedTuple needs a tuple type with one element for each name, and {types} is none")


def check_arguments(parameters: Sequence[Var], arguments: Sequence[Term], name: str) -> None:
    """Declared bounds bind closed arguments only."""
    for parameter, argument in zip(parameters, arguments, strict=False):
        lower, upper = parameter.lower, parameter.upper
        if argument.variables or (lower is BOTTOM and upper is ANY):
            continue
        if lower.variables or upper.variables:
            given = Pruning(dict(zip(parameters, arguments, strict=False)))
            lower, upper = given.of(lower), given.of(upper)
        problem = f"{name} needs its parameter {parameter.name} to be"
        if type(argument) is Value or not (upper.variables or Services.is_subtype(argument, upper)):
            raise InvalidType(f"{problem} a subtype of {upper}, and {argument} is not")
        if not (lower.variables or Services.is_subtype(lower, argument)):
            raise InvalidType(f"{problem} a supertype of {lower}, and {argument} is not")
