"""Reads the definitions of types and methods."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InvalidType
from ..queries import is_equivalent
from ..syntax.evaluator import Meaning, bind, inherit, new_function, new_head
from ..syntax.scope import outline
from ..syntax.source import ParseError
from ..terms import intern
from ..terms.binding import close_binders
from ..terms.build import Vararg, make_tuple
from ..terms.builtins import is_type_of_type, type_of_type
from ..terms.intern import ANY
from ..terms.nodes import Head, Layout, Term, Var, Where
from .constructing import builds_its_type
from .effects import ANYWHERE
from .functions import Definition
from .grammar import Syntax
from .names import UnknownName
from .recovery import is_fault
from .values import Instance, Known, Spoiled, Unknowable, argument_type, as_type

if TYPE_CHECKING:
    from .program import Program

TYPE_DEFINITIONS = ("struct_definition", "abstract_definition", "primitive_definition")


def header_of(node: Syntax) -> Syntax | None:
    """The call that a method definition starts with, with its `where`s. None if this is no method definition."""
    if node.kind == "function_definition":
        return node.parts[0].parts[0] if node.parts[0].parts else node.parts[0]
    is_method = node.kind == "assignment" and _call_in(node.parts[0]).kind in _CALLS
    return node.parts[0] if is_method else None


_CALLS = ("call_expression", "binary_expression", "unary_expression", "comparison")


def _call_in(header: Syntax) -> Syntax:
    while header.kind in ("where", "typed_expression", "parenthesized_expression") and header.parts:
        header = header.parts[0]
    return header


def callee_of(header: Syntax) -> Syntax:
    call = _call_in(header)
    return call.parts[call.kind in ("binary_expression", "comparison")] if call.kind in _CALLS else call


def name_of_type(node: Syntax) -> Syntax:
    head = node.parts[0].parts[0]
    while head.kind in ("comparison", "parametrized_type_expression", "parenthesized_expression"):
        head = head.parts[0]
    return head


class _Parameter(NamedTuple):
    type: Term | Vararg
    is_optional: bool


class Definitions:
    def __init__(self, program: Program) -> None:
        self._program, self._names = program, program.names
        self._reader, self._functions = program.expressions, program.functions
        self._fields: dict[Head, list[object]] = {}

    def new_head(self, name: str, abstract: bool = False, parameters: tuple[Var, ...] = ()) -> Head:
        head = new_head((*self._names.module.path, name), abstract, parameters)
        head.origin = self._program.origin
        self._program.declared += 1
        self._names.assign(name, head.wrapper, is_global=True, is_constant=True)
        return head

    def earlier(self, name: str) -> Meaning | None:
        return self._names.scope.declared.get((*self._names.module.path, name))

    def kept(self, name: str, earlier: Meaning | None, head: Head, contents: list[object]) -> Head:
        """Julia lets a declaration be repeated, and takes any other for a new type."""
        old = earlier.head if isinstance(earlier, Term) else None
        # What was declared before this program has no known fields.
        if old and outline(old) == outline(head) and _are_alike(self._fields.get(old, contents), contents):
            self._names.assign(name, old.wrapper, is_global=True, is_constant=True)
            return old
        if earlier is not None and self._program.is_declaring:
            raise InvalidType(f"{name} is already declared as something else")
        self._fields[head] = contents
        return head

    def define_type(self, node: Syntax, macro: str = "") -> None:
        heading, name = node.parts[0].parts[0], self._reader.spelling(name_of_type(node))
        written, above = (
            heading.parts[::2] if heading.kind == "comparison" and len(heading.parts) == 3 else (heading, None)
        )
        if name is None or written.kind == "comparison":
            raise InvalidType("expected the name of the type")
        members = [part for part in node.parts[1:] if part.kind != "string_literal"] * (
            node.kind == "struct_definition"
        )
        fields = [part for part in map(_unwrapped, members) if header_of(part) is None]
        fields = [part.parts[0] if part.kind == "assignment" else part for part in fields]
        earlier = self.earlier(name)
        with self._names.local_scope() as own:
            is_parametric = written.kind == "parametrized_type_expression"
            parameters = self._reader.binders(written.parts[1], own) if is_parametric else []
            if len(own) < len(parameters):
                raise InvalidType("two parameters have the same name")
            head = self.new_head(name, node.kind == "abstract_definition", tuple(parameters))
            inherit(head, self._reader.type_(above) if above else ANY)
            is_empty = node.kind == "struct_definition" and not fields and not node.text.startswith("mutable")
            head.layout = Layout.SINGLETON if is_empty else Layout.BITS if "primitive" in node.kind else Layout.BOXED
            head = self.kept(name, earlier, head, self._contents(node, fields, parameters))
            own.update(zip(list(own), head.parameters, strict=True))
            try:
                if macro not in ("", "kwdef") or any(is_fault(part) or "macro" in part.kind for part in fields):
                    raise Unknowable("a macro, or a line that could not be read")
                if node.kind == "struct_definition" and len(fields) == len(members):
                    self._default_constructors(node, head, fields, has_keywords=macro == "kwdef")
            except InvalidType:
                self._functions.incomplete[head] = "may have constructors that could not be read"
        for member in map(_unwrapped, members):
            if header := header_of(member):
                try:
                    self.define_method(member, header)
                except InvalidType:
                    self._functions.incomplete[head] = "has a constructor that could not be read"

    def _field_type(self, field: Syntax) -> Term:
        return self._reader.type_(field.parts[1]) if field.kind == "typed_expression" else ANY

    def _contents(self, node: Syntax, fields: list[Syntax], parameters: list[Var]) -> list[object]:
        """All that Julia compares when a type is declared again, but for the heading."""
        found: list[object] = [node.text.split()[0], *[(part.parts or [part])[0].text for part in fields]]
        if node.kind == "primitive_definition":
            return [*found, node.parts[-1].text]
        found += [part.text.partition("::")[0] for part in node.parts if part.kind == "const_statement"]
        for field in fields:
            try:
                boxed = intern.tuple_((*parameters, type_of_type(self._field_type(field))))
                found.append(close_binders(parameters, boxed))
            except InvalidType:
                found.append("".join(field.text.split()))
        calls = [part for part in node.walk() if part.kind == "call_expression"] if node.has(b"new") else []
        given = [call.parts[1] for call in calls if call.parts[0].text.partition("{")[0] == "new"]
        return [*found, min([len(fields), *[len(arguments.parts) for arguments in given if not arguments.has(b"...")]])]

    def _default_constructors(self, node: Syntax, head: Head, fields: list[Syntax], has_keywords: bool) -> None:
        types = list(map(self._field_type, fields))
        applied, parameters = intern.data(head, head.parameters), list(head.parameters)

        def add(callee: Term, arguments: list[Term], keywords: list[str] | None = None) -> None:
            signature = close_binders(parameters, intern.tuple_((type_of_type(callee), *arguments)))
            names = [variable.name for variable in parameters]
            builds = None if keywords else head.wrapper
            self._functions.add(Definition(signature, self._program.line_of(node), names, keywords, builds=builds))

        add(applied, [ANY] * len(types))
        if intern.tuple_(tuple(types)).variables >= set(parameters):
            add(head.wrapper, types)
        for callee in {applied, head.wrapper} if has_keywords and fields else ():
            add(callee, [], [(part.parts or [part])[0].text for part in fields])

    def function_named(self, node: Syntax) -> Known:
        """The function or the type that a method extends. A name that was not imported makes a new function."""
        names, name = self._names, self._reader.spelling(node)
        if name is None:
            try:
                with self._reader.signature_mode():
                    return self._reader.value(node)
            except ParseError as error:
                if node.kind != "field_expression" or self._program.cause_of(error) is not UnknownName:
                    raise
                with self._reader.signature_mode():
                    return self._foreign(self._reader.type_of_function(node))
        is_local = len(names.locals) > 1
        known = names.local(name) if is_local else names.module.names.get(name)
        if known is None and not is_local and name in names.module.imports:
            if name in names.module.only_used and not name[0].isupper():
                raise InvalidType(f"{name} came with `using`; to extend it, write `import` or its module")
            try:
                return names.get(name)
            except UnknownName:
                return self._foreign(names.scope.new_function((*names.module.imports[name][0].path, name)))
        if known is None or isinstance(known, Spoiled):
            # Julia lets a method extend a type that is merely visible, and a function only if it was imported.
            is_given = (name,) in names.scope.declared and not is_local and not names.module.path
            visible = names.find(name) if known is None and (is_given or not name[0].islower()) else None
            if visible is not None and (is_given or (isinstance(visible, Term) and names.is_visible(name))):
                return visible
            path = (*names.module.path, name)
            function = Instance(new_function(path).type if is_local else names.scope.new_function(path))
            if isinstance(known, Spoiled):
                self._functions.incomplete[function.type.head] = known.reason
            self._program.declared += 1
            with names.outer_scope():
                names.assign(name, function, is_constant=True)
            return function
        return known

    def _foreign(self, function: Term) -> Instance:
        self._functions.incomplete[function.head] = "has methods in a package; give `--using PACKAGE`"
        return Instance(function)

    def define_method(self, node: Syntax, header: Syntax) -> None:
        variables: list[Var] = []
        body, name = self._program.text_of(node), callee_of(header).text.partition("{")[0]
        is_named = name.replace("!", "").isidentifier() and name not in self._names.module.imports
        self._program.note_body(name if is_named else ANYWHERE, body)
        with self._names.local_scope() as own, self._reader.signature_mode():
            while header.kind in ("where", "typed_expression", "parenthesized_expression") and header.parts:
                variables += self._reader.binders(header.parts[1], own) if header.kind == "where" else []
                header = header.parts[0]
            callee = callee_of(header)
            inner = callee.parts[0] if callee.kind == "parenthesized_expression" and callee.parts else callee
            is_object = inner.kind in ("typed_expression", "unary_typed_expression", "where")
            first = self._parameter(inner).type if is_object else argument_type(self.function_named(callee))
            if header.kind not in _CALLS or isinstance(first, Vararg):
                return
            before, after = header.parts[1].around(";") if header.kind == "call_expression" else (header.parts, [])
            parameters = [self._parameter(part) for part in before if part is not callee]
        if is_type_of_type(first) and type(first.parts[0]) is not Where and not builds_its_type(node, callee):
            self._functions.may_build_others.add(first.parts[0].head)
        elif intern.core(first).head is intern.TYPE_HEAD and type(first) is Where:
            self._functions.may_build_others.add(None)
        self._add_methods(node, first, parameters, after, variables)

    def define_closure(self, node: Syntax) -> Known:
        """The function `arguments -> body`, or `function (arguments) body end`."""
        function, given = self._reader.closure(node), header_of(node) or node.parts[0]
        if node.kind == "function_definition" and given.kind != "argument_list":
            raise Unknowable("the value of this definition is not known")
        before, after = given.around(";") if given.kind == "argument_list" else ([given], [])
        try:
            # In a loop one type stands for the closures of all rounds, whose signatures may differ.
            if any(part.kind == "where" for part in before) or self._program.is_in_loop:
                raise Unknowable("its signature is not known")
            with self._reader.signature_mode():
                self._add_methods(node, function.type, list(map(self._parameter, before)), after, [])
        except InvalidType:
            self._functions.incomplete[function.type.head] = "has a signature that could not be read"
        return function

    def _add_methods(
        self, node: Syntax, first: Term, parameters: list[_Parameter], after: list[Syntax], variables: list[Var]
    ) -> None:
        """One for each number of arguments that the defaults allow. `after` has the keywords."""
        if first.head and first.head.name in ("typeof(promote_rule)", "typeof(promote_type)"):
            self._reader.literals.are_promotions_known = False
        keywords = ["..." if part.text.endswith("...") else next(_names_in(part), "") for part in after] or None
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
            line, file = self._program.line_of(node), self._program.included
            self._functions.add(Definition(close_binders(used, row), line, names, keywords, file=file))

    def _parameter(self, node: Syntax) -> _Parameter:
        node = _unwrapped(node)
        if node.kind in ("named_argument", "assignment"):
            return _Parameter(self._parameter(node.parts[0]).type, True)
        if node.kind == "splat_expression":
            element = self._parameter(node.parts[0]).type
            return _Parameter(element if isinstance(element, Vararg) else Vararg(element), False)
        if node.kind == "where":
            with self._names.local_scope() as own:
                variables = self._reader.binders(node.parts[1], own)
                return _Parameter(bind(variables, self._parameter(node.parts[0]).type), False)
        if node.kind == "interpolation_expression" and self._reader.spelling(node) is None:
            raise Unknowable("an argument that is spliced in is not read")
        if node.kind not in ("typed_expression", "unary_typed_expression"):
            return _Parameter(ANY, False)
        declared = self._reader.value(node.parts[-1])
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


def _names_in(node: Syntax) -> Iterator[str]:
    return (part.text for part in _unwrapped(node).walk() if part.kind == "identifier")
