"""Calls and operators: the few of Base's whose results we know, and the way in to the program's own."""

from __future__ import annotations

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable
from typing import Final

from ..errors import InvalidType, Unknowable
from ..lattice import is_concrete, supertype, typejoin
from ..questions import answers
from ..questions.functions import Fails, Keywords
from ..syntax.source import ParseError
from ..syntax.standins import own_heads
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.build import make_variable
from ..terms.builtins import KIND_HEADS, upcast
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD
from ..terms.nodes import CONCRETE, Data, Head, Term, Tuple, Var
from ..terms.substitution import apply_type
from .grammar import Syntax
from .invalidation import after_running
from .literals import library_name
from .reader import Reader
from .values import (
    Instance,
    Known,
    Module,
    argument_type,
    as_integer,
    as_parameter,
    as_symbol,
    as_type,
    python_of,
    type_of,
)

_ORDERS: Final = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "≤": operator.le,
    "≥": operator.ge,
}
_NEGATIONS: Final = {"!=": "==", "≠": "==", "!==": "===", "≢": "===", "≡": ""}
PRINTERS: Final = ("println", "print", "show", "display")


def base_name(function: Known) -> str:
    """The name of one of Julia's own functions, and otherwise nothing."""
    head = function.type.head if isinstance(function, Instance) else None
    is_bases = head is not None and head.is_julias and head.is_function and head.path[:-1] in (("Base",), ("Core",))
    return head.path[-1] if head and is_bases else ""


def printed(value: Known) -> str | None:
    """What `string` gives for a string, a symbol or an integer."""
    known = value.text if isinstance(value, Instance) else None
    return known if known is not None else str(python_of(value)) if type(python_of(value)) is int else as_symbol(value)


def _truth(reader: Reader, answer: answers.Answer) -> Instance:
    value = reader.literals.of(answer.holds)
    value.answer = answer
    return value


def _answer_of(value: Known) -> answers.Answer:
    if not isinstance(value, Instance) or not isinstance(known := python_of(value), bool):
        raise Unknowable("whether this holds is not known")
    return value.answer or answers.plain(known)


def _combined(reader: Reader, sign: str, parts: list[Known]) -> Known:
    """`parts` are those that Julia would evaluate, so the last one decides."""
    if len(parts) == 1 or not any(isinstance(part, Instance) and part.answer for part in parts):
        return parts[-1]
    return _truth(reader, answers.combined(sign, list(map(_answer_of, parts))))


def comparison(reader: Reader, node: Syntax) -> Known:
    left, links = reader.value(node.parts[0]), []
    for sign, operand in zip(node.parts[1::2], node.parts[2::2], strict=True):
        right = reader.value(operand)
        links.append(_related(reader, left, sign.text, right))
        if not python_of(links[-1]):
            break
        left = right
    return _combined(reader, "&&", links)


def connective(reader: Reader, node: Syntax) -> Known:
    first = reader.value(node.parts[0])
    if _answer_of(first).holds == (node.kind == "||"):
        return first
    second = reader.value(node.parts[1])
    return _combined(reader, node.kind, [first, second]) if isinstance(python_of(second), bool) else second


def _related(reader: Reader, left: Known, sign: str, right: Known) -> Known:
    ask = reader.questions
    if sign == "isa":
        return _truth(reader, ask.compare(argument_type(left), "<:", as_type(right)))
    if sign in ("<:", ">:") or (isinstance(left, Term) and isinstance(right, Term) and sign not in (*_ORDERS, "in")):
        return _truth(reader, ask.compare(as_type(left), sign, as_type(right)))
    first, second = python_of(left), python_of(right)
    versions = [value.version for value in (left, right) if isinstance(value, Instance) and value.version]
    if sign in _ORDERS and len(versions) == 2:
        pairs = list(itertools.product(*versions))
        outcomes = {_ORDERS[sign](*pair) for pair in pairs}
        if len(outcomes) > 1 or any(one == other and not one[-1] for one, other in pairs):
            raise Unknowable("this depends on the patch release of Julia, or on the order of two prereleases")
        return reader.literals.of(outcomes.pop())
    if sign in _ORDERS:
        return reader.literals.of(_ORDERS[sign](as_integer(left), as_integer(right)))
    if sign == "in" or type(first) is not type(second) or type(first) not in (bool, int):
        raise Unknowable(f"the result of `{sign}` on these values is not known")
    is_negated = bool(_NEGATIONS.get(sign))
    for question, constant in (left, right), (right, left):
        if isinstance(question, Instance) and question.answer and isinstance(constant, Instance):
            if constant.answer is None:
                return (
                    question if python_of(constant) != is_negated else _truth(reader, answers.negated(question.answer))
                )
            return _truth(reader, answers.combined("!=" if is_negated else "==", [question.answer, constant.answer]))
    return reader.literals.of((first == second) != is_negated)


def operation(reader: Reader, sign: Syntax, operands: list[Syntax]) -> Known:
    return _called(reader, reader.value(sign), reader.listed(operands), {})


def _operator_and_operands(reader: Reader, node: Syntax) -> tuple[Known, list[Syntax]] | None:
    """For a call that is written without parentheses."""
    parts = node.parts
    if node.kind == "unary_expression":
        return reader.value(parts[0]), parts[1:]
    if node.kind in ("binary_expression", "comparison") and len(parts) == 3:
        if parts[1].text == "^" and reader.functions.has_methods(_head_of(reader.names.of_base("literal_pow"))):
            raise Unknowable("this may call a method of `literal_pow`")
        return reader.names.get(parts[1].text, strictly=True), parts[::2]
    if node.kind == "index_expression" and parts[1].kind == "vector_expression":
        return reader.names.of_base("getindex"), [parts[0], *parts[1].parts]
    return (reader.names.get("*"), parts) if node.kind == "juxtaposition_expression" else None


def calls_own_method(reader: Reader, node: Syntax) -> bool:
    """Whether this is a call of a function to which the program gave methods."""
    if node.kind == "call_expression":
        callee, operands = reader.value(node.parts[0]), None
    elif operated := _operator_and_operands(reader, node):
        callee, operands = operated
    else:
        return False
    if isinstance(callee, Instance) and callee.type.head and not callee.type.head.is_julias:
        return True
    if not reader.functions.has_methods(_head_of(callee)) or base_name(callee) in PRINTERS:
        return False
    # Base's operators keep their meaning on types, and on values of Julia's own.
    given = reader.listed(operands[:1] if node.kind == "index_expression" else operands) if operands else []
    is_on_own = own_heads(*[value.type for value in given if isinstance(value, Instance) and value.items is None])
    return node.kind in ("call_expression", "binary_expression") or bool(is_on_own)


def arguments_of(reader: Reader, node: Syntax) -> tuple[Known, list[Known], Keywords]:
    """What a call calls, its positional arguments, and its keywords."""
    if operated := _operator_and_operands(reader, node):
        return operated[0], reader.listed(operated[1]), {}
    if node.kind != "call_expression":
        raise InvalidType("expected a call")
    before, after = node.parts[1].around(";")
    keywords = [part for part in before if part.kind == "named_argument"] + after
    if any(part.kind not in ("named_argument", "identifier", "field_expression") for part in keywords):
        raise Unknowable("the keywords of this call are not known")
    callee = reader.value(node.parts[0])
    positional = reader.listed([part for part in before if part.kind != "named_argument"])
    if len(node.parts) > 2:  # a `do` block
        positional.insert(0, reader.closure(node))
    return callee, positional, dict(_keyword(reader, part) for part in keywords)


def _keyword(reader: Reader, node: Syntax) -> tuple[str, Term | None]:
    """From `k = value`, `k` or `x.k`. The type is None if it is not known."""
    name, value = (
        (node.parts[0], node.parts[-1]) if node.kind == "named_argument" else ((node.parts or [node])[-1], node)
    )
    try:
        return name.text, argument_type(reader.value(value))
    except InvalidType:
        after_running(reader, value, value.text)
        return name.text, None


def _head_of(callee: Known) -> Head | None:
    return callee.head if isinstance(callee, Term) else callee.type.head if isinstance(callee, Instance) else None


def _call_type(callee: Known, arguments: list[Known]) -> Term:
    return intern.tuple_(tuple(map(argument_type, [callee, *arguments])))


def dispatch(reader: Reader, node: Syntax) -> None:
    """Answers which method a call selects."""
    callee, arguments, keywords = arguments_of(reader, node)
    answer = reader.functions.dispatch(_call_type(callee, arguments), keywords)[0]
    reader.outcomes.append((reader.line_of(node), answer))


def show(reader: Reader, node: Syntax, is_label: bool = False) -> None:
    """Gives the answer to an expression that stands alone, if it is a question."""
    if is_label and node.kind in ("identifier", "field_expression"):
        with contextlib.suppress(ParseError):
            reader.report(node, reader.value(node))
    elif calls_own_method(reader, node):
        if any(effect.is_plain for effect in reader.bodies.effects_of(node.text) - reader.bodies.effects_of("")):
            raise Unknowable("this call may assign names or define methods, and no body is run")
        dispatch(reader, node)
        _ran(reader, node)
    else:
        value = reader.value(node)
        if node.kind == "call_expression" and isinstance(value, Term):
            if node.parts[0].text == "typeof":
                reader.questions.computed(value)
            value = Instance(value, answer=reader.questions.results.get(value))
        reader.report(node, value)


def _ran(reader: Reader, node: Syntax) -> None:
    """Julia would have run the program's own code here."""
    reader.forget_elements()
    after_running(reader, node, node.text)


def _result_of(reader: Reader, callee: Known, arguments: list[Known], keywords: Keywords) -> Known:
    """What a call gives, which we know only of a constructor."""
    answer, match = reader.functions.dispatch(_call_type(callee, arguments), keywords)
    if match is None:
        raise Fails(answer)
    builds = match.method.value.builds
    if isinstance(callee, Term) and callee.flags & CONCRETE and callee.head:
        if builds or reader.functions.may_build_others.isdisjoint([*callee.head.ancestors, None]):
            return Instance(callee)
    values = [value for value in match.static_parameters if value is not None]
    if builds is None or len(values) < len(match.static_parameters):
        raise Unknowable(f"what {answer.record['call']} returns is not known, as no body is run")
    return Instance(apply_type(builds, values))


def _reflected(reader: Reader, question: str, callee: Known, arguments: list[Known]) -> answers.Answer:
    """`hasmethod`, `applicable`, `which` and `methods`."""
    if question == "applicable":
        return reader.functions.reflect(question, _call_type(callee, arguments))
    given = arguments[0] if arguments else TUPLE_HEAD.wrapper
    if isinstance(given, Instance) and given.items is not None:
        given = intern.tuple_(tuple(map(as_type, given.items)))
    variables, row = open_binders(as_type(given))
    if type(row) is not Tuple or len(arguments) > 1:
        raise InvalidType(f"`{question}` takes a function and a tuple of types")
    call = intern.tuple_((argument_type(callee), *row.elements), row.tail, row.length)
    return reader.functions.reflect(question, close_binders(variables, call))


def call(reader: Reader, node: Syntax) -> Known:
    callee, given = reader.value(node.parts[0]), node.parts[1].parts
    name = base_name(callee)
    if name == "typeof" and len(given) == 1:
        return reader.type_of_function(given[0])
    if name in PRINTERS and not reader.functions.has_methods(_head_of(callee)):
        for argument in given:
            show(reader, argument, is_label=True)
        after_running(reader, node, "")  # Julia may have run one of the program's methods of `show`
        return reader.literals.of(None)
    if isinstance(callee, Term) and callee.flags & CONCRETE and not reader.functions.has_methods(_head_of(callee)):
        if library_name(callee) not in ("Symbol", "TypeVar", "UnionAll"):
            return _instance_of(reader, callee)
    value = _called(reader, *arguments_of(reader, node))
    if not name and reader.functions.has_methods(_head_of(callee)):
        _ran(reader, node)
    return value


def _instance_of(reader: Reader, term: Term) -> Known:
    if term.head in KIND_HEADS:
        raise Unknowable("the type that this builds is not known")
    return Instance(term)


def _called(reader: Reader, callee: Known, arguments: list[Known], keywords: Keywords) -> Known:
    functions, name = reader.functions, base_name(callee)
    is_library_type = isinstance(callee, Term) and callee.head is not None and callee.head.is_julias
    # A program's methods for Base's functions are for its own types, and we know results only on Julia's.
    is_own = bool(own_heads(*[value.type for value in arguments if isinstance(value, Instance)]))
    if (name or is_library_type) and not keywords and not (is_own and functions.has_methods(_head_of(callee))):
        known = _constructed(reader, as_type(callee), arguments) if is_library_type else _base(reader, name, arguments)
        if known is not None:
            return known
    return _result_of(reader, callee, arguments, keywords)


def _base(reader: Reader, name: str, arguments: list[Known]) -> Known | None:
    literals, count = reader.literals, len(arguments)
    if name in ("<:", ">:", "==", "!=", "===", "!==", "isa") and count == 2:
        return _related(reader, arguments[0], name, arguments[1])
    if name in ("+", "-", "*", "/", "//") and count in (1, 2):
        return literals.arithmetic(name, arguments)
    if name == "!" and count == 1:
        found = _answer_of(arguments[0])
        return _truth(reader, answers.negated(found)) if found.record else literals.of(not found.holds)
    if name in ("hasmethod", "applicable", "which", "methods") and arguments:
        answer = _reflected(reader, name, arguments[0], arguments[1:])
        return _truth(reader, answer) if "answer" in answer.record else Instance(ANY, answer=answer)
    if name == "string" and None not in (pieces := list(map(printed, arguments))):
        return literals.string("".join(map(str, pieces)))
    if name == "isdefined" and count == 2 and isinstance(module := arguments[0], Module):
        return literals.of(reader.names.is_defined(module, as_symbol(arguments[1])))
    if name == "tuple":
        return literals.tuple_(arguments)
    if name in ("zeros", "ones", "rand", "fill") and arguments:
        return _filled(reader, name, arguments)
    if name == "Typeof" and count == 1:
        return argument_type(arguments[0])
    if name == "eltype" and count == 1:
        given = arguments[0] if isinstance(arguments[0], Term) else type_of(arguments[0])
        arrays = reader.names.builtin("AbstractArray").head
        is_array = type(given) is Data and arrays is not None and arrays in given.head.ancestors
        return upcast(given, arrays).parts[0] if is_array and type(given) is Data and arrays else None
    if not arguments or not all(isinstance(argument, Term) for argument in arguments):
        return None
    types = list(map(as_type, arguments))
    on_types: dict[tuple[str, int], Callable[[], Known]] = {
        ("typeintersect", 2): lambda: reader.questions.meet(*types),
        ("typejoin", count): lambda: reader.questions.computed(functools.reduce(typejoin, types)),
        ("supertype", 1): lambda: reader.questions.computed(supertype(types[0])),
        ("morespecific", 2): lambda: _truth(reader, reader.questions.more_specific(*types)),
        ("isconcretetype", 1): lambda: _truth(reader, answers.about(name, types[0], is_concrete(types[0]))),
        ("isabstracttype", 1): lambda: _truth(
            reader, answers.about(name, types[0], bool(types[0].head and types[0].head.abstract))
        ),
    }
    return on_types[name, count]() if (name, count) in on_types else None


def _filled(reader: Reader, name: str, arguments: list[Known]) -> Known | None:
    first, is_typed = arguments[0], name == "fill" or isinstance(arguments[0], Term)
    element = (type_of if name == "fill" else as_type)(first) if is_typed else reader.names.builtin("Float64")
    sizes = arguments[is_typed:]
    if not sizes or any(library_name(type_of(size)) != "Int64" for size in sizes):
        return None
    return reader.literals.array(element, len(sizes))


def _constructed(reader: Reader, target: Term, arguments: list[Known]) -> Known | None:
    """Calls of Julia's own types that leave the parameters to be worked out."""
    literals, name, count = (
        reader.literals,
        target.head.name if target.head and target is target.head.wrapper else "",
        len(arguments),
    )
    if name == "Symbol":
        pieces = list(map(printed, arguments))
        return Instance(target) if None in pieces else literals.of("".join(map(str, pieces)))
    if name == "TypeVar" and 0 < count < 4 and (symbol := as_symbol(arguments[0])):
        bounds = [as_type(bound) for bound in arguments[1:]]
        return make_variable(symbol, *[BOTTOM, *bounds][-2:])
    if name == "UnionAll" and count == 2 and isinstance(variable := arguments[0], Var):
        return close_binders([variable], as_type(arguments[1]))
    if name == "Val" and count == 1 and isinstance(parameter := as_parameter(arguments[0]), Term):
        return Instance(literals.applied("Val", parameter))
    if target.flags & CONCRETE:
        return _instance_of(reader, target)
    if type(target) is Data and target.head.name == "Ref":
        return Instance(literals.applied("RefValue", *target.parts))
    if (name, count) in (("Ref", 1), ("Pair", 2), ("Some", 1)):
        given = map(argument_type if name == "Some" else type_of, arguments)
        return Instance(literals.applied("RefValue" if name == "Ref" else name, *given))
    if name in ("Complex", "Rational") and count == 2:
        return Instance(literals.applied(name, literals.promoted(arguments)))
    if name == "Set" and count == 1 and str(given_type := type_of(arguments[0])).startswith("Vector{"):
        return Instance(literals.applied("Set", given_type.parts[0]))
    if name == "Dict" and all(library_name(type_of(pair)) == "Pair" for pair in arguments):
        columns = [[type_of(pair).parts[side] for pair in arguments] for side in (0, 1)]
        is_plain = all(len(set(column)) == 1 or all(term.flags & CONCRETE for term in column) for column in columns)
        return Instance(literals.applied("Dict", *map(literals.widened, columns))) if is_plain else None
    element = intern.core(target).parts[:1]
    if target.head is reader.names.builtin("Array").head and not element[0].loose and count > 1:
        return _filled(reader, "zeros", [element[0], *arguments[1:]])
    return None
