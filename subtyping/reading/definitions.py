"""Reads the definitions of types and methods."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from ..errors import InvalidType, Unknowable
from ..queries import is_equivalent
from ..questions.functions import Definition, TypedKeywords
from ..syntax.evaluator import Meaning, bind, inherit, new_function, new_head
from ..syntax.scope import outline
from ..syntax.source import ParseError
from ..terms import intern
from ..terms.binding import close_binders
from ..terms.build import Vararg, make_tuple
from ..terms.builtins import is_type_of_type, type_of_type
from ..terms.intern import ANY
from ..terms.nodes import Head, Layout, Term, Var, Where
from . import lowering
from .constructing import builds_its_type
from .effects import ANYWHERE
from .grammar import Syntax
from .headers import CALLS, callee_of, header_of, name_of_type
from .names import UnknownName
from .reader import Reader, is_unknown_name
from .recovery import is_fault
from .values import Instance, Known, Spoiled, argument_type, as_type


class _Keyword(NamedTuple):
    name: str
    type: Term | None  # None if it could not be read
    default: Term | None  # the type of its default, if that is a literal


class _Parameter(NamedTuple):
    type: Term | Vararg
    is_optional: bool


def declared_head(reader: Reader, name: str, abstract: bool = False, parameters: tuple[Var, ...] = ()) -> Head:
    head = new_head((*reader.names.module.path, name), abstract, parameters)
    head.origin = reader.origin
    reader.declared += 1
    reader.names.assign(name, head.wrapper, is_global=True, is_constant=True)
    return head


def earlier_meaning(reader: Reader, name: str) -> Meaning | None:
    return reader.names.scope.declared.get((*reader.names.module.path, name))


def kept(reader: Reader, name: str, earlier: Meaning | None, head: Head, contents: list[object]) -> Head:
    """Julia lets a declaration be repeated, and takes any other for a new type."""
    old = earlier.head if isinstance(earlier, Term) else None
    # What was declared before this program has no known fields.
    if old and outline(old) == outline(head) and _are_alike(reader.fields.get(old, contents), contents):
        reader.names.assign(name, old.wrapper, is_global=True, is_constant=True)
        return old
    if earlier is not None and reader.is_declaring:
        raise InvalidType(f"{name} is already declared as something else")
    reader.fields[head] = contents
    return head


def define_type(reader: Reader, node: Syntax, macro: str = "") -> None:
    heading, name = node.parts[0].parts[0], reader.spelling(name_of_type(node))
    written, above = heading.parts[::2] if heading.kind == "comparison" and len(heading.parts) == 3 else (heading, None)
    if name is None or written.kind == "comparison":
        raise InvalidType("expected the name of the type")
    members = (
        [part for part in node.parts[1:] if part.kind != "string_literal"] if node.kind == "struct_definition" else []
    )
    fields = [part for part in map(_unwrapped, members) if header_of(part) is None]
    fields = [part.parts[0] if part.kind == "assignment" else part for part in fields]
    earlier = earlier_meaning(reader, name)
    with reader.names.local_scope() as own:
        is_parametric = written.kind == "parametrized_type_expression"
        parameters = lowering.binders(reader, written.parts[1], own) if is_parametric else []
        if len(own) < len(parameters):
            raise InvalidType("two parameters have the same name")
        head = declared_head(reader, name, node.kind == "abstract_definition", tuple(parameters))
        inherit(head, reader.type_(above) if above else ANY)
        is_empty = node.kind == "struct_definition" and not fields and not node.text.startswith("mutable")
        head.layout = Layout.SINGLETON if is_empty else Layout.BITS if "primitive" in node.kind else Layout.BOXED
        head = kept(reader, name, earlier, head, _contents(reader, node, fields, parameters))
        own.update(zip(list(own), head.parameters, strict=True))
        try:
            if macro not in ("", "kwdef") or any(is_fault(part) or "macro" in part.kind for part in fields):
                raise Unknowable("a macro, or a line that could not be read")
            if node.kind == "struct_definition" and len(fields) == len(members):
                _default_constructors(reader, node, head, fields, has_keywords=macro == "kwdef")
        except InvalidType:
            reader.functions.incomplete[head] = "may have constructors that could not be read"
    for member in map(_unwrapped, members):
        if header := header_of(member):
            try:
                define_method(reader, member, header)
            except InvalidType:
                reader.functions.incomplete[head] = "has a constructor that could not be read"


def _field_type(reader: Reader, field: Syntax) -> Term:
    return reader.type_(field.parts[1]) if field.kind == "typed_expression" else ANY


def _contents(reader: Reader, node: Syntax, fields: list[Syntax], parameters: list[Var]) -> list[object]:
    """All that Julia compares when a type is declared again, but for the heading."""
    found: list[object] = [node.text.split()[0], *[(part.parts or [part])[0].text for part in fields]]
    if node.kind == "primitive_definition":
        return [*found, node.parts[-1].text]
    found += [part.text.partition("::")[0] for part in node.parts if part.kind == "const_statement"]
    for field in fields:
        try:
            boxed = intern.tuple_((*parameters, type_of_type(_field_type(reader, field))))
            found.append(close_binders(parameters, boxed))
        except InvalidType:
            found.append("".join(field.text.split()))
    calls = [part for part in node.walk() if part.kind == "call_expression"] if node.has(b"new") else []
    given = [call.parts[1] for call in calls if call.parts[0].text.partition("{")[0] == "new"]
    return [*found, min([len(fields), *[len(arguments.parts) for arguments in given if not arguments.has(b"...")]])]


def _default_constructors(reader: Reader, node: Syntax, head: Head, fields: list[Syntax], has_keywords: bool) -> None:
    types = list(map(partial(_field_type, reader), fields))
    applied, parameters = intern.data(head, head.parameters), list(head.parameters)

    def add(callee: Term, arguments: list[Term], keywords: list[str] | None = None) -> None:
        signature = close_binders(parameters, intern.tuple_((type_of_type(callee), *arguments)))
        names = [variable.name for variable in parameters]
        builds = None if keywords else head.wrapper
        reader.functions.add(Definition(signature, reader.line_of(node), names, keywords, builds=builds))

    add(applied, [ANY] * len(types))
    if intern.tuple_(tuple(types)).variables >= set(parameters):
        add(head.wrapper, types)
    for callee in {applied, head.wrapper} if has_keywords and fields else ():
        add(callee, [], [(part.parts or [part])[0].text for part in fields])


def function_named(reader: Reader, node: Syntax) -> Known:
    """The function or the type that a method extends. A name that was not imported makes a new function."""
    names, name = reader.names, reader.spelling(node)
    if name is None:
        try:
            with reader.signature_mode():
                return reader.value(node)
        except ParseError as error:
            if node.kind != "field_expression" or not is_unknown_name(error):
                raise
            with reader.signature_mode():
                return _foreign(reader, reader.type_of_function(node))
    is_local = len(names.locals) > 1
    known = names.local(name) if is_local else names.module.names.get(name)
    if known is None and not is_local and name in names.module.imports:
        if name in names.module.only_used and not name[0].isupper():
            raise InvalidType(f"{name} came with `using`; to extend it, write `import` or its module")
        try:
            return names.get(name)
        except UnknownName:
            return _foreign(reader, names.scope.new_function((*names.module.imports[name][0].path, name)))
    if known is None or isinstance(known, Spoiled):
        # Julia lets a method extend a type that is merely visible, and a function only if it was imported.
        is_given = (name,) in names.scope.declared and not is_local and not names.module.path
        visible = names.find(name) if known is None and (is_given or not name[0].islower()) else None
        if visible is not None and (is_given or (isinstance(visible, Term) and names.is_visible(name))):
            return visible
        path = (*names.module.path, name)
        function = Instance(new_function(path).type if is_local else names.scope.new_function(path))
        if isinstance(known, Spoiled):
            reader.functions.incomplete[function.type.head] = known.reason
        reader.declared += 1
        with names.outer_scope():
            names.assign(name, function, is_constant=True)
        return function
    return known


def _foreign(reader: Reader, function: Term) -> Instance:
    reader.functions.incomplete[function.head] = "has methods in a package; give `--using PACKAGE`"
    return Instance(function)


def define_method(reader: Reader, node: Syntax, header: Syntax) -> None:
    variables: list[Var] = []
    body, name = reader.source.text_of(node), callee_of(header).text.partition("{")[0]
    is_named = name.replace("!", "").isidentifier() and name not in reader.names.module.imports
    reader.note_body(name if is_named else ANYWHERE, body)
    with reader.names.local_scope() as own, reader.signature_mode():
        while header.kind in ("where", "typed_expression", "parenthesized_expression") and header.parts:
            variables += lowering.binders(reader, header.parts[1], own) if header.kind == "where" else []
            header = header.parts[0]
        callee = callee_of(header)
        inner = callee.parts[0] if callee.kind == "parenthesized_expression" and callee.parts else callee
        is_object = inner.kind in ("typed_expression", "unary_typed_expression", "where")
        first = _parameter(reader, inner).type if is_object else argument_type(function_named(reader, callee))
        if header.kind not in CALLS or isinstance(first, Vararg):
            return
        before, after = header.parts[1].around(";") if header.kind == "call_expression" else (header.parts, [])
        parameters = [_parameter(reader, part) for part in before if part is not callee]
        keywords = list(map(partial(_keyword, reader), after))
    if is_type_of_type(first) and type(first.parts[0]) is not Where and not builds_its_type(node, callee):
        reader.functions.may_build_others.add(first.parts[0].head)
    elif intern.core(first).head is intern.TYPE_HEAD and type(first) is Where:
        reader.functions.may_build_others.add(None)
    _add_methods(reader, node, first, parameters, keywords, variables)


def define_closure(reader: Reader, node: Syntax) -> Known:
    """The function `arguments -> body`, or `function (arguments) body end`."""
    function, given = reader.closure(node), header_of(node) or node.parts[0]
    if node.kind == "function_definition" and given.kind != "argument_list":
        raise Unknowable("the value of this definition is not known")
    before, after = given.around(";") if given.kind == "argument_list" else ([given], [])
    try:
        # In a loop one type stands for the closures of all rounds, whose signatures may differ.
        if any(part.kind == "where" for part in before) or reader.open_loops:
            raise Unknowable("its signature is not known")
        with reader.signature_mode():
            _add_methods(
                reader,
                node,
                function.type,
                list(map(partial(_parameter, reader), before)),
                list(map(partial(_keyword, reader), after)),
                [],
            )
    except InvalidType:
        reader.functions.incomplete[function.type.head] = "has a signature that could not be read"
    return function


def _add_methods(
    reader: Reader, node: Syntax, first: Term, parameters: list[_Parameter], after: list[_Keyword], variables: list[Var]
) -> None:
    """One for each number of arguments that the defaults allow. `after` has the keywords."""
    if first.head and first.head.name in ("typeof(promote_rule)", "typeof(promote_type)"):
        reader.literals.are_promotions_known = False
    keywords = [keyword.name for keyword in after] or None
    declared = {keyword.name: keyword.type for keyword in after if keyword.type is not ANY}
    defaults = {keyword.name: keyword.default for keyword in after}
    required = next((n for n, parameter in enumerate(parameters) if parameter.is_optional), len(parameters))
    is_open = bool(parameters) and isinstance(parameters[-1].type, Vararg) and not parameters[-1].is_optional
    for count in dict.fromkeys([*range(required, len(parameters) - is_open), len(parameters)]):
        types: list[Term | Vararg] = [first, *[parameter.type for parameter in parameters[:count]]]
        rest = types.pop() if isinstance(types[-1], Vararg) else None
        elements = [term for term in types if isinstance(term, Term)]
        if len(elements) < len(types):
            raise InvalidType("only the last argument can be a Vararg")
        row = make_tuple(elements, rest if isinstance(rest, Vararg) else None)
        used = [variable for variable in variables if variable in row.variables]
        # A variable that the signature does not use comes last, and is never defined.
        names = [variable.name for variable in sorted(variables, key=lambda variable: variable not in used)]
        names = names if count == len(parameters) else names[: len(used)]
        line, file = reader.line_of(node), reader.source.name
        typed = TypedKeywords(variables, row, declared, defaults) if declared else None
        reader.functions.add(Definition(close_binders(used, row), line, names, keywords, file, typed_keywords=typed))


def _keyword(reader: Reader, node: Syntax) -> _Keyword:
    node = _unwrapped(node)
    if node.kind == "splat_expression":
        return _Keyword("...", ANY, None)
    name = next((part.text for part in node.walk() if part.kind == "identifier"), "")
    try:
        declared = _parameter(reader, node).type
        is_literal = node.kind in ("named_argument", "assignment") and node.parts[-1].kind.endswith("_literal")
        default = argument_type(reader.value(node.parts[-1])) if is_literal and declared is not ANY else None
    except InvalidType:
        return _Keyword(name, None, None)
    return _Keyword(name, declared if isinstance(declared, Term) else None, default)


def _parameter(reader: Reader, node: Syntax) -> _Parameter:
    node = _unwrapped(node)
    if node.kind in ("named_argument", "assignment"):
        return _Parameter(_parameter(reader, node.parts[0]).type, True)
    if node.kind == "splat_expression":
        element = _parameter(reader, node.parts[0]).type
        return _Parameter(element if isinstance(element, Vararg) else Vararg(element), False)
    if node.kind == "where":
        with reader.names.local_scope() as own:
            variables = lowering.binders(reader, node.parts[1], own)
            return _Parameter(bind(variables, _parameter(reader, node.parts[0]).type), False)
    if node.kind == "interpolation_expression" and reader.spelling(node) is None:
        raise Unknowable("an argument that is spliced in is not read")
    if node.kind not in ("typed_expression", "unary_typed_expression"):
        return _Parameter(ANY, False)
    declared = reader.value(node.parts[-1])
    return _Parameter(declared if isinstance(declared, Vararg) else as_type(declared), False)


def _are_alike(first: list[object], second: list[object]) -> bool:
    return len(first) == len(second) and all(
        is_equivalent(a, b) if isinstance(a, Term) and isinstance(b, Term) else a == b
        for a, b in zip(first, second, strict=True)
    )


def _unwrapped(node: Syntax) -> Syntax:
    """A field or an argument, without `const`, parentheses, or a macro such as `@nospecialize` around it."""
    while node.parts and (
        node.kind in ("const_statement", "global_statement", "parenthesized_expression") or _is_transparent(node)
    ):
        node = node.parts[-1].parts[-1] if node.kind == "macrocall_expression" else node.parts[-1]
    return node


def _is_transparent(node: Syntax) -> bool:
    if node.kind != "macrocall_expression" or "argument_list" not in node.parts[-1].kind or not node.parts[-1].parts:
        return False
    return node.parts[-2].text in ("@nospecialize", "@atomic", "@specialize") or bool(
        header_of(node.parts[-1].parts[-1])
    )
