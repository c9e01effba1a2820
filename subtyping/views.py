"""Takes a term apart, one level at a time, for use with `match`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from .constructors import Parameter, building, term_of
from .errors import InvalidType
from .syntax.universe import Universe
from .terms import nodes
from .terms.binding import instantiate
from .terms.build import make_variable
from .terms.nodes import Term
from .terms.substitution import Substitution


@dataclass(frozen=True)
class Applied:
    """A declared name with all its parameters. `apply(constructor, *parameters)` builds it again."""

    name: str
    parameters: tuple[Term, ...]
    constructor: Term
    is_abstract: bool


@dataclass(frozen=True)
class TupleOf:
    """Fixed elements, then `Vararg{rest, length}` if `rest` is not None."""

    elements: tuple[Term, ...]
    rest: Term | None
    length: Term | None


@dataclass(frozen=True)
class UnionOf:
    members: tuple[Term, ...]


@dataclass(frozen=True)
class WhereOf:
    """The variable is new, and free in the body. `where(body, variable)` builds it again."""

    variable: Term
    body: Term


@dataclass(frozen=True)
class Variable:
    name: str
    lower: Term
    upper: Term


@dataclass(frozen=True)
class Constant:
    """A parameter that is a value. A symbol is a str."""

    value: object


View: TypeAlias = Applied | TupleOf | UnionOf | WhereOf | Variable | Constant


def view(term: Term | str, *, universe: Universe | None = None) -> View:
    """The outermost level of a term."""
    match term_of(term, universe):
        case nodes.Data() as node if not node.loose:
            return Applied(node.head.name, node.parts, node.head.wrapper, node.head.abstract)
        case nodes.Tuple() as node if not node.loose:
            return TupleOf(node.elements, node.tail, node.length)
        case nodes.Union() as node if not node.loose:
            return UnionOf(node.parts)
        case nodes.Where() as node if not node.loose:
            variable, body = make_variable(node.name, node.lower, node.upper), node.body
            return WhereOf(variable, building(lambda: instantiate(body, [variable])))
        case nodes.Var() as node:
            return Variable(node.name, node.lower, node.upper)
        case nodes.Value() as node:
            return Constant(node.python)
    raise InvalidType(f"{term} is a raw part of a `where` type; take the whole apart with `view`")


def substitute(term: Term, values: Mapping[Term, Parameter], *, universe: Universe | None = None) -> Term:
    """The term with these free variables replaced. It is checked and simplified as if it had been written so."""
    mapping = {key: term_of(value, universe) for key, value in values.items() if type(key) is nodes.Var}
    if len(mapping) < len(values) or not isinstance(term, Term):
        raise InvalidType("`substitute` takes a term, and a mapping from variables of `type_variable` or `view`")
    return building(lambda: Substitution(mapping).of(term))
