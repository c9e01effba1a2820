"""The syntax tree: what was written, before any name has a meaning. `at` is an offset in the text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ..errors import InvalidType
from ..terms import values
from ..terms.nodes import Layout, Term


class Name(NamedTuple):
    at: int
    path: tuple[str, ...]


class Literal(NamedTuple):
    """A value, or any other term that is already built."""

    at: int
    value: Term


class TypeOf(NamedTuple):
    at: int
    argument: Expression


class Apply(NamedTuple):
    """`target{arguments...}`"""

    at: int
    target: Expression
    arguments: list[Expression]


class Binder(NamedTuple):
    """`lower <: name <: upper`. With no name, it is the `<:upper` shorthand in a parameter list."""

    at: int
    name: str
    lower: Expression | None
    upper: Expression | None


class WhereClause(NamedTuple):
    at: int
    body: Expression
    binders: list[Binder]  # outermost first


class Let(NamedTuple):
    """`let a = ..., b = ...; body end`, which spells a type whose parts are shared."""

    at: int
    bindings: list[tuple[str, Expression]]
    body: Expression


class Reference(NamedTuple):
    """A name of the language itself, such as the `Tuple` of a signature, which nothing can shadow."""

    at: int
    name: str


class Computed(NamedTuple):
    """A part of a program that is no type syntax, such as `n + 1` or `types...`, and that its reader works out."""

    at: int
    meanings: Callable[[Mapping[str, Any]], list[Any]]  # given the variables in scope. Only a splat has several.


Expression: TypeAlias = Name | Literal | TypeOf | Apply | Binder | WhereClause | Let | Reference | Computed


def binder_of(chain: Sequence[Expression], sign: str) -> Binder:
    """From the operands of `T`, `T<:U`, `T>:L`, `L<:T<:U` or `U>:T>:L`."""
    name = chain[1] if len(chain) == 3 else chain[0]
    before, after = chain[0] if len(chain) == 3 else None, chain[-1] if len(chain) > 1 else None
    if type(name) is not Name or len(name.path) != 1:
        raise InvalidType("expected the name of a type variable")
    return Binder(name.at, name.path[0], *((after, before) if sign == ">:" else (before, after)))


def with_fields(at: int, macro: str, fields: Sequence[tuple[str, Expression | None]]) -> Expression:
    """What `@NamedTuple{a::A, b}` or `@Kwargs{a::A, b}` expands to."""
    if len({name for name, _ in fields}) < len(fields):
        raise InvalidType("a field name appears twice")
    names = Literal(at, values.from_python(tuple(name for name, _ in fields)))
    types = Apply(at, Reference(at, "Tuple"), [declared or Reference(at, "Any") for _, declared in fields])
    named = Apply(at, Name(at, ("Core", "NamedTuple")), [names, types])
    return named if macro == "NamedTuple" else Apply(at, Reference(at, "Kwargs"), [named])


class TypeDeclaration(NamedTuple):
    name: Name
    abstract: bool
    parameters: list[Binder]
    supertype: Expression | None
    layout: Layout = Layout.BOXED


class FunctionDeclaration(NamedTuple):
    name: Name
    supertype: Expression | None = None  # only a builtin of Core has another than `Function`


class AliasDeclaration(NamedTuple):
    name: Name
    value: Expression


Declaration: TypeAlias = TypeDeclaration | FunctionDeclaration | AliasDeclaration
