"""Turns the types in a program into `syntax/tree.py`, so that they mean what they do on the command line.

In `Vector{<:Tuple{T, types...}} where T`, the braces, the bound and the `where` are the evaluator's. It hands
`types...` back as a `Computed` part, with T in scope.
"""

from collections.abc import Mapping
from functools import partial

from ..errors import InvalidType
from ..syntax import literals, tree
from ..syntax.evaluator import Evaluator, Function, Meaning, Path
from ..syntax.scope import julia_library
from ..syntax.source import ParseError
from ..terms.build import Vararg
from ..terms.nodes import Term, Var
from .grammar import Syntax
from .names import from_meaning
from .reader import Reader
from .values import Instance, Known, Spoiled, as_parameter, as_type

_SIGNS = ("<:", ">:")


class _InProgram(Evaluator):
    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.names.scope, "")
        self._reader = reader

    def error(self, cause: InvalidType, at: int) -> ParseError:
        return self._reader.source.refusal(cause, at)

    def _find(self, path: Path) -> Meaning | None:
        if len(path) > 1:  # only a macro's expansion has such a name
            return julia_library().find(path)
        return self._local.get(path[0]) or _as_meaning(self._reader.named(path[0], is_strict=False))


def _as_meaning(value: Known) -> Meaning:
    is_function = isinstance(value, Instance) and value.type.head and value.type.head.is_function
    return Function(value.type) if is_function and isinstance(value, Instance) else as_parameter(value)


def type_(reader: Reader, node: Syntax) -> Known:
    """The value of braces, or of a `where`."""
    return from_meaning(_InProgram(reader).meaning(_lowered(reader, node)))


def binders(reader: Reader, clause: Syntax, own: dict[str, Known | Spoiled]) -> list[Var]:
    """Brings the variables of `where {...}`, or of a declaration's braces, into the scope `own`."""
    variables = _InProgram(reader).bring_into_scope(_binders(reader, clause))
    own.update({variable.name: variable for variable in variables})
    return variables


def with_fields(reader: Reader, node: Syntax, macro: str, fields: list[Syntax]) -> Known:
    pairs = [field.parts if field.kind == "typed_expression" else [field] for field in fields]
    lowered = [(name.text, _lowered(reader, declared[0]) if declared else None) for name, *declared in pairs]
    return from_meaning(_InProgram(reader).meaning(tree.with_fields(node.start, macro, lowered)))


def _lowered(reader: Reader, node: Syntax, in_braces: bool = False) -> tree.Expression:
    kind, at = node.kind, node.start
    if kind == "identifier":
        return tree.Name(at, (node.text,))
    if kind == "parametrized_type_expression":
        arguments = [_argument(reader, part) for part in node.parts[1].parts]
        return tree.Apply(at, _lowered(reader, node.parts[0]), arguments)
    if kind == "where":
        found = []
        while node.kind == "where":
            found += _binders(reader, node.parts[1])
            node = node.parts[0]
        return tree.WhereClause(at, _lowered(reader, node), found)
    return tree.Computed(at, partial(_computed, reader, node, in_braces))


def _argument(reader: Reader, node: Syntax) -> tree.Expression:
    """The grammar takes `<:(Real)` for a call."""
    if node.kind in ("unary_expression", "call_expression") and node.parts[0].text in _SIGNS:
        operands = node.parts[1].parts if node.kind == "call_expression" else node.parts[1:]
        if len(operands) == 1:
            bound = _lowered(reader, operands[0])
            return tree.Binder(node.start, "", *((None, bound) if node.parts[0].text == "<:" else (bound, None)))
    if node.kind == "call_expression" and not (value := literals.call(node.text)).is_opaque:
        return tree.Literal(node.start, value)
    return _lowered(reader, node, in_braces=True)


def _binders(reader: Reader, clause: Syntax) -> list[tree.Binder]:
    found = []
    for binder in clause.parts if clause.kind == "curly_expression" else [clause]:
        chain = binder.parts if binder.kind == "comparison" else [binder]
        operands, signs = chain[::2], {sign.text for sign in chain[1::2]}
        named = operands[1 if len(operands) == 3 else 0]
        name = reader.spelling(named)
        if name is None or len(operands) > 3 or not signs < set(_SIGNS):
            reason = "Julia reads this `<:` as a bound; put the `where` type in parentheses"
            raise reader.error_at(binder, InvalidType(reason if signs else "expected a type variable"))
        lowered = [tree.Name(part.start, (name,)) if part is named else _lowered(reader, part) for part in operands]
        found.append(tree.binder_of(lowered, "".join(signs)))
    return found


def _computed(reader: Reader, node: Syntax, in_braces: bool, variables: Mapping[str, Meaning]) -> list[Term | Vararg]:
    with reader.names.local_scope() as own:
        own.update({name: from_meaning(meaning) for name, meaning in variables.items()})
        if not in_braces:
            value = reader.value(node)
            return [value if isinstance(value, Vararg) else as_type(value)]
        with reader.signature_mode():
            return list(map(as_parameter, reader.listed([node])))
