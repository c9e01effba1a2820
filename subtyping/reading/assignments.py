"""Gives names their values: in an assignment, a `let`, or the rounds of a loop."""

import contextlib
from collections.abc import Callable, Generator
from functools import partial
from typing import Final

from ..errors import InvalidType, Unknowable
from ..syntax.evaluator import bind
from ..terms.nodes import Term, Tuple
from . import lowering, recovery
from .definitions import define_method
from .grammar import Syntax
from .headers import header_of
from .reader import Reader
from .values import Instance, Known, Spoiled, as_parameter, items_of, type_of

_MAX_ITERATIONS: Final = 20_000


def iterations(reader: Reader, bindings: list[Syntax]) -> Generator[None, None, None]:
    """Brings each combination of a loop's variables into scope in turn."""
    if not bindings:
        yield
        return
    for item in items_of(reader.value(bindings[0].parts[-1])):
        reader.rounds += 1
        if reader.rounds > _MAX_ITERATIONS:
            raise Unknowable(f"the loops of this program go past the limit of {_MAX_ITERATIONS:,} rounds")
        with reader.names.local_scope(soft=True) as own:
            bind_target(reader, bindings[0].parts[0], item, partial(keep_in, reader, own, bindings[0]))
            reader.open_loops += 1
            try:
                yield from iterations(reader, bindings[1:])
            finally:
                reader.open_loops -= 1


def bind_target(reader: Reader, target: Syntax, value: Known, assign: Callable[[str, Known], None]) -> None:
    if target.kind in ("open_tuple", "tuple_expression"):
        parts, items = target.parts, items_of(value)
        if parts and parts[-1].kind == "splat_expression" and type(type_of(value)) is Tuple:
            *parts, rest = parts
            bind_target(reader, rest.parts[0], reader.literals.tuple_(list(items[len(parts) :])), assign)
        if len(items) < len(parts) or target.around(";")[1]:
            raise Unknowable("the values for these names are not known")
        for part, item in zip(parts, items, strict=False):
            bind_target(reader, part, item, assign)
    elif target.kind == "typed_expression" and reader.holds(type_of(value), reader.type_(target.parts[1])):
        bind_target(reader, target.parts[0], value, assign)
    elif name := reader.spelling(target):
        assign(name, value)
        reader.approximate.discard(name)
        if reader.questions.is_approximate:
            reader.approximate.add(name)
    else:
        raise Unknowable("only names and tuples of names can be assigned")


def keep_in(reader: Reader, own: dict[str, Known | Spoiled], binding: Syntax, name: str, value: Known) -> None:
    own[name] = value
    if binding.parts[0].kind == "typed_expression":
        reader.names.declare_type(name, reader.type_(binding.parts[0].parts[1]), is_global=False)
    if isinstance(value, Instance) and value.text is None:  # it may be a function, or hold one
        reader.note_body(name, binding.parts[-1].text)


def assignment(reader: Reader, node: Syntax) -> Known:
    keywords = []
    while node.kind.endswith("_statement"):
        keywords.append(node.kind.partition("_")[0])
        node = node.parts[0]
    if header := header_of(node):
        with reader.names.outer_scope(all_the_way=True) if "global" in keywords else contextlib.nullcontext():
            define_method(reader, node, header)
        return reader.literals.of(None)
    target = node.parts[0] if node.kind == "assignment" else node
    if target.kind == "typed_expression" and "const" not in keywords:
        reader.names.declare_type(target.parts[0].text, None, "global" in keywords)
        reader.names.declare_type(target.parts[0].text, reader.type_(target.parts[1]), "global" in keywords)
        if target is node:
            return reader.literals.of(None)
        target = target.parts[0]
    if node.kind != "assignment" or recovery.is_fault(node.parts[-1]):
        raise Unknowable("the value of this is not known")
    code = node.parts[-1].text
    if target.kind == "parametrized_type_expression":
        with reader.names.local_scope() as own:
            variables = lowering.binders(reader, target.parts[1], own)
            value: Known = bind(variables, as_parameter(reader.value(node.parts[-1])))
        target = target.parts[0]
        keywords += [] if reader.names.locals else ["const"]
    else:
        value = reader.value(node.parts[-1])

    def assign(name: str, value: Known) -> None:
        earlier = reader.names.scope.declared.get((*reader.names.module.path, name))
        if reader.is_declaring and isinstance(earlier, Term) and earlier is not value and not reader.names.locals:
            raise InvalidType(f"{name} is already declared as something else")
        if "local" in keywords and reader.names.locals:
            reader.names.locals[0][name] = value
        if isinstance(value, Instance) and value.text is None:  # it may be a function, or hold one
            reader.note_body(name, code)
        reader.declared += 1
        reader.names.assign(name, value, "global" in keywords or "const" in keywords, "const" in keywords)

    bind_target(reader, target, value, assign)
    return value
