"""The syntax tree: what was written, before any name has a meaning. `at` is an offset in the text."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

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


Expression: TypeAlias = Name | Literal | TypeOf | Apply | Binder | WhereClause | Let | Reference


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
