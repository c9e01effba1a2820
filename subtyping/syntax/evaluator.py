"""Gives a syntax tree its meaning: looks names up, builds terms, and says where a failure lies.

Both parsers end here: `parser.py` for a type by itself, and `reading/lowering.py` for a type in a program.
"""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple, Protocol

from ..errors import InvalidType
from ..solver import current_solver, join
from ..terms import intern
from ..terms.binding import open_binders
from ..terms.build import Vararg, check_length, make_tuple, make_union, make_variable, make_where
from ..terms.builtins import FUNCTION, UNION, kind_of, set_supertype, start_head, type_of_type
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD, TYPE_HEAD
from ..terms.nodes import Data, Head, Layout, Term, Tuple, Value, Var, Where, remember_namings, rename_for_printing
from ..terms.substitution import apply_type
from .lexer import spelled_path
from .source import ParseError
from .tree import (
    Apply,
    Binder,
    Computed,
    Expression,
    FunctionDeclaration,
    Let,
    Literal,
    Name,
    Reference,
    TypeDeclaration,
    TypeOf,
    WhereClause,
)

Path = tuple[str, ...]
LIBRARY_KEY: Final = "julia:"  # starts the key of each head of the library
_NAMINGS: Final = 8
_ABSENT: Final = (("Core", "Nothing"), ("Base", "Missing"))
_CLOSURE: Final = re.compile(r"#.*#\d+")


class Function(NamedTuple):
    """The meaning of the name of a function or a constant, which only `typeof` can use."""

    type: Term


def new_head(
    path: Path, abstract: bool, parameters: Sequence[Var] = (), *, is_function: bool = False, shown: Path = ()
) -> Head:
    """A name directly below `Any`. `shown` is given for one of Julia's own: the part of its path that is printed."""
    name = spelled_path(shown or path)
    key = LIBRARY_KEY + spelled_path(path) if shown else ""
    facts = {"is_function": is_function, "is_julias": bool(shown)}
    return start_head(
        Head(f"typeof({name})" if is_function else name, abstract, (*parameters,), key, path=path, **facts)
    )


def new_function(path: Path, parameters: int = 0, shown: Path = ()) -> Function:
    """A closure's name is that of its type, which has a parameter for each value that it captures."""
    is_closure = bool(_CLOSURE.fullmatch(path[-1])) and not shown
    captured = [make_variable("T") for _ in range(parameters)]
    head = new_head(path, False, captured, is_function=not is_closure, shown=shown)
    head.layout = Layout.BOXED if parameters else Layout.SINGLETON
    set_supertype(head, FUNCTION)
    return Function(head.wrapper)


Meaning = Term | Vararg | Function
_REFERENCES: Final[dict[str, Meaning]] = {"Any": ANY, "Tuple": TUPLE_HEAD.wrapper, "Vararg": Vararg()}
_VALUE_TYPES: Final = {bool: "Bool", int: "Int64", float: "Float64", type(None): "Nothing"}


class Lookup(Protocol):
    def find(self, path: Path) -> Meaning | None: ...

    def unknown(self, path: Path) -> str:
        """Why the name has no meaning, and what may have been meant."""

    def new_function(self, path: Path, parameters: int = 0) -> Term:
        """The type of a function or a closure that was never declared."""


class Evaluator:
    def __init__(self, names: Lookup, text: str) -> None:
        self._names = names
        self._text = text
        self._local: dict[str, Meaning] = {}

    def error(self, cause: InvalidType, at: int) -> ParseError:
        return ParseError(str(cause), self._text, at)

    def term(self, node: Expression) -> Term:
        return self._as_term(self.meaning(node), node)

    def _as_term(self, meaning: Meaning, node: Expression) -> Term:
        if isinstance(meaning, Term):
            return meaning
        if isinstance(meaning, Vararg):
            raise self.error(InvalidType("a Vararg can only be the last argument of a Tuple"), node.at)
        namesake = self._find((node.path[-1].capitalize(),)) if isinstance(node, Name) else None
        hint = f"; did you mean {namesake}?" if isinstance(namesake, Term) else ""
        raise self.error(
            InvalidType(f"this is a function or a value; its type is written {meaning.type}{hint}"), node.at
        )

    def type_(self, node: Expression) -> Term:
        term = self.term(node)
        if isinstance(term, Value):
            raise self.error(InvalidType(f"{term} is a value, not a type"), node.at)
        return term

    def meaning(self, node: Expression) -> Meaning:
        try:
            if isinstance(node, Name):
                return self._named(node.path)
            if isinstance(node, Apply):
                return self._apply(node)
            if isinstance(node, Literal):
                return node.value
            if isinstance(node, WhereClause):
                return self._where(node)
            if isinstance(node, TypeOf):
                return self._type_of(node.argument)
            if isinstance(node, Let):
                return self._let(node)
            if isinstance(node, Computed):
                only: Meaning = node.meanings(self._local)[0]
                return only
            assert isinstance(node, Reference)
            return _REFERENCES[node.name]
        except ParseError:
            raise
        except InvalidType as error:
            raise self.error(error, node.at) from None

    def _find(self, path: Path) -> Meaning | None:
        return (self._local.get(path[0]) if len(path) == 1 else None) or self._names.find(path)

    def _named(self, path: Path, parameters: int = 0) -> Meaning:
        meaning = self._find(path)
        if meaning is None and not _CLOSURE.fullmatch(path[-1]):
            raise InvalidType(self._names.unknown(path))
        return meaning or self._names.new_function(path, parameters)

    def _untyped(self, node: Apply, role: str) -> Term:
        """An argument with no `::`. A MethodError prints `::Int...` as `Int...`, so that may be a type."""
        [name] = node.arguments
        meaning = self._find(name.path) if isinstance(name, Name) else self.meaning(name)
        if not isinstance(meaning, Term) or isinstance(meaning, Value):
            return ANY
        if role == "Argument":
            raise InvalidType("this is a type, in the place of an argument's name; put `::` before it")
        return meaning

    def _variable(self, binder: Binder) -> Var:
        lower = BOTTOM if binder.lower is None else self.type_(binder.lower)
        return make_variable(binder.name, lower, ANY if binder.upper is None else self.type_(binder.upper))

    def bring_into_scope(self, binders: list[Binder]) -> list[Var]:
        """They stay in scope for as long as this evaluator is used."""
        self._local = dict(self._local)
        variables = []
        for binder in binders:
            variables.append(self._variable(binder))
            self._local[binder.name] = variables[-1]
        return variables

    def _where(self, node: WhereClause) -> Meaning:
        outer = self._local
        variables = self.bring_into_scope(node.binders)
        body = self.meaning(node.body)
        self._local = outer
        return bind(variables, self._as_term(body, node.body) if isinstance(body, Function) else body)

    def signature(self, node: Expression) -> tuple[Term, list[str]]:
        """A type, and the names of its outer variables as this text gives them."""
        binders, body = (node.binders, node.body) if isinstance(node, WhereClause) else ([], node)
        variables = self.bring_into_scope(binders)
        term = self.type_(body)
        return bind_named(variables, term), [variable.name for variable in variables if variable in term.variables]

    def _let(self, node: Let) -> Meaning:
        outer, self._local = self._local, dict(self._local)
        for name, value in node.bindings:
            self._local[name] = self.meaning(value)
        body = self.meaning(node.body)
        self._local = outer
        return body

    def _type_of(self, argument: Expression, as_callee: bool = False) -> Term:
        if isinstance(argument, Name) and self._find(argument.path) is None:
            return self._names.new_function(argument.path)
        meaning = self.meaning(argument)
        if isinstance(meaning, Function):
            return meaning.type
        term = self.term(argument)
        if as_callee:
            return type_of_type(term)
        if isinstance(term, Value) and type(term.python) in _VALUE_TYPES:
            return self.term(Name(argument.at, (_VALUE_TYPES[type(term.python)],)))
        kind = kind_of(term)
        if kind is None:
            raise InvalidType("`typeof` takes the name of a function, or a type")
        return kind

    def _apply(self, node: Apply) -> Meaning:
        if isinstance(node.target, Reference) and node.target.name == "Typeof":
            return self._type_of(node.arguments[0], as_callee=True)
        if isinstance(node.target, Reference) and node.target.name == "Kwargs":
            return self._keyword_arguments(node)
        if isinstance(node.target, Reference) and node.target.name in ("Argument", "Rest"):
            return self._untyped(node, node.target.name)
        if isinstance(node.target, Name):
            target = self._named(node.target.path, len(node.arguments))
        else:
            target = self.meaning(node.target)
        variables: list[Var] = []
        arguments: list[Term | Vararg] = []
        named: dict[Path, Meaning] = {}  # a wide tuple repeats a few names
        for argument in node.arguments:
            if isinstance(argument, Name):
                given = [named.get(argument.path) or named.setdefault(argument.path, self.meaning(argument))]
            elif isinstance(argument, Binder):
                variables.append(self._variable(argument))
                given = [variables[-1]]
            else:
                given = argument.meanings(self._local) if isinstance(argument, Computed) else [self.meaning(argument)]
            may_be_rest = argument is node.arguments[-1] and target is TUPLE_HEAD.wrapper
            for each in given:
                arguments.append(each if may_be_rest and isinstance(each, Vararg) else self._as_term(each, argument))
        name = spelled_path(node.target.path) if isinstance(node.target, Name) else ""
        callee = self._as_term(target, node.target) if isinstance(target, Function) else target
        result = applied(callee, arguments, name)
        return bind(variables, result) if variables else result

    def _keyword_arguments(self, node: Apply) -> Term:
        """`@Kwargs{a::A}`, the type of the `kwargs...` of a call."""
        named = self.term(node.arguments[0])
        pairs, symbol, nothing = (
            self.term(Name(node.at, path)) for path in [("Base", "Pairs"), ("Core", "Symbol"), ("Core", "Nothing")]
        )
        fields = named.parts[1]
        assert isinstance(fields, Tuple)
        value = make_union(fields.elements) if len(set(fields.elements)) < 2 else _joined_values(fields.elements)
        return apply_type(pairs, [symbol, value, nothing, named])

    def head(self, node: TypeDeclaration, path: Path, shown: Path = ()) -> tuple[Head, "Evaluator"]:
        """A new head, and the evaluator in which its parameters are in scope."""
        inner = Evaluator(self._names, self._text)
        parameters = inner.bring_into_scope(node.parameters)
        if len(inner._local) < len(parameters):
            raise self.error(InvalidType("two parameters have the same name"), node.parameters[-1].at)
        head = new_head(path, node.abstract, parameters, shown=shown)
        head.layout = node.layout
        return head, inner

    def function(self, node: FunctionDeclaration, path: Path, shown: Path = ()) -> Function:
        function = new_function(path, shown=shown)
        if node.supertype is not None and function.type.head is not None:
            self.inherit(function.type.head, node.supertype)
        return function

    def inherit(self, head: Head, node: Expression | None) -> None:
        supertype = ANY if node is None else self.type_(node)
        try:
            inherit(head, supertype)
        except InvalidType as error:
            raise self.error(error, node.at if node else 0) from None


def inherit(head: Head, supertype: Term) -> None:
    if not isinstance(supertype, Data) or not supertype.head.abstract or supertype.head in (head, TYPE_HEAD):
        reason = "only a declared abstract type, with all its parameters given, can be a supertype"
        raise InvalidType(f"{reason}, and {supertype} is not one")
    set_supertype(head, supertype)


def applied(target: Term | Vararg, given: Sequence[Term | Vararg], name: str) -> Term | Vararg:
    """`target{given...}`."""
    arguments = [argument for argument in given if not isinstance(argument, Vararg)]
    rest = given[-1] if given and isinstance(given[-1], Vararg) and target is TUPLE_HEAD.wrapper else None
    if len(arguments) + (rest is not None) < len(given):
        raise InvalidType("a Vararg can only be the last argument of a Tuple")
    if isinstance(target, Vararg):
        return _vararg(target, arguments)
    if target is TUPLE_HEAD.wrapper:
        return make_tuple(arguments, rest)
    return make_union(arguments) if target is UNION else apply_type(target, arguments, name)


def _joined_values(types: tuple[Term, ...]) -> Term:
    """Julia's `promote_typejoin`, in which `Nothing` and `Missing` stay apart."""
    members = [member for term in types for member in intern.members(term)]
    absent = [member for member in members if member.head and member.head.path in _ABSENT]
    return make_union([*absent, join(current_solver(), *[member for member in members if member not in absent])])


def _vararg(partial: Vararg, arguments: list[Term]) -> Vararg:
    given = arguments if partial == Vararg() else [partial.element, *filter(None, [partial.length]), *arguments]
    if len(given) > 2:
        raise InvalidType(f"too many parameters for Vararg: it takes 2, and got {len(given)}")
    if len(given) == 2:
        check_length(given[1])
    return Vararg(*given)


def bind(variables: list[Var], body: Term | Vararg) -> Term | Vararg:
    if isinstance(body, Vararg):
        # The old `Vararg{T,N} where N`: the binder moves inside, or frees the length.
        if body.length in variables and body.length in body.element.variables:
            raise InvalidType("a `where` around a Vararg cannot bind both its element and its length; wrap the Tuple")
        element = body.element if isinstance(body.element, Value) else bind_named(variables, body.element)
        return Vararg(element, None if body.length in variables else body.length)
    return bind_named(variables, body)


def bind_named(variables: list[Var], body: Term) -> Term:
    """Types that differ only in names are one object, which shows the newest names and remembers the others.

    But where two texts swap their names, as with `{A, B}` and `{B, A}`, each text gets its own.
    """
    result = make_where(variables, body)
    if not isinstance(result, Where) or isinstance(body, Var) or result is body:
        return result
    names = tuple([variable.name for variable in variables if variable in body.variables])
    binders = [result]
    while len(binders) < len(names) and isinstance(inner := binders[-1].body, Where):
        binders.append(inner)
    for known in result.namings or [tuple([binder.name for binder in binders])]:
        if names != known and all(names) and sorted(names) == sorted(known) and not result.variables:
            return _apart(binders, names)
    for binder, name in zip(binders, names, strict=False):
        rename_for_printing(binder, name)
    remember_namings(result, (names, *[known for known in result.namings[:_NAMINGS] if known != names]))
    return result


def _apart(binders: list[Where], names: tuple[str, ...]) -> Term:
    result = binders[-1].body
    for binder, name in reversed(list(zip(binders, names, strict=False))):
        result = intern.where(binder.lower, binder.upper, result, name, binder.usage, apart=names)
    return result


def names_of(term: Term) -> list[list[str]]:
    """The names of its outer variables: those that it shows, and those that other texts gave."""
    shown = [variable.name for variable in open_binders(term)[0]]
    return [shown, *[[*names, *shown[len(names) :]] for names in (term.namings if isinstance(term, Where) else ())]]
