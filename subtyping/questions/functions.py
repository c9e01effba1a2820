"""The program's method tables, and the questions that are asked of them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any, Final, NamedTuple, Self

from ..dispatch import messages
from ..dispatch.methods import AmbiguityError, Match, NoMethodError
from ..dispatch.ordering import by_structure
from ..dispatch.specificity import more_specific
from ..dispatch.table import MethodTable
from ..errors import InvalidType, Unknowable
from ..intersection.intersector import intersect
from ..julia.asking import Question
from ..julia.exports import ExportedMethod
from ..queries import is_subtype
from ..syntax.evaluator import Evaluator
from ..syntax.pasted import read_type
from ..syntax.signatures import as_method, function_name
from ..syntax.universe import Universe, scope_of
from ..terms import intern
from ..terms.binding import close_binders, open_binders
from ..terms.builtins import is_type_of_type
from ..terms.intern import TYPE_HEAD
from ..terms.nodes import Head, Term, Tuple, Var
from ..terms.values import opaque_literal
from .answers import Answer
from .departures import call_departure, static_departure

# Julia's constructors for every type below an abstract one, and so for a program's own.
INHERITED_CONSTRUCTORS: Final = (
    "Tuple{Type{T}, AbstractChar} where T<:Union{AbstractChar, Number}",
    "Tuple{Type{T}, T} where T<:Number",
    "Tuple{Type{<:AbstractChar}, Number}",
    "Tuple{Type{<:AbstractFloat}, Rational{<:Any}}",
    "Tuple{Type{<:AbstractFloat}, Real, RoundingMode}",
    "Tuple{Type{<:Integer}, Union{BigFloat, Enum, Rational, Sockets.IPAddr}}",
    "Tuple{Type{<:Number}, Base.TwicePrecision}",
    "Tuple{Type{<:Real}, Complex}",
    "Tuple{Type{<:Dates.Period}, Dates.Period}",
)


# The type of each keyword of a call, or None where it is not known.
Keywords = Mapping[str, Term | None]


class TypedKeywords(NamedTuple):
    """Keywords take no part in dispatch, but Julia then holds them to their types, together with the arguments."""

    variables: list[Var]
    arguments: Term  # the signature, in terms of the variables
    declared: Keywords  # those that have a type
    defaults: Keywords

    def mismatch(self, call: Term, given: Keywords) -> str | None:
        values: list[Term] = []
        slots: list[Term] = []
        for name, slot in self.declared.items():
            value = given.get(name, self.defaults.get(name))
            if value is None or slot is None:
                if name in given:
                    raise Unknowable(f"whether the keyword {name} has the type that the method asks for is not known")
                continue
            values.append(value)
            slots.append(slot)
            wanted = close_binders(self.variables, intern.tuple_((self.arguments, *slots)))
            if not is_subtype(intern.tuple_((call, *values)), wanted):
                source = "it is given" if name in given else "its default is"
                return f"takes the keyword {name}::{slot}, and {source} a {value}"
        return None


@dataclass(eq=False)
class Definition:
    """One method. A definition with default values makes several."""

    signature: Term
    line: int
    variables: list[str] = field(default_factory=list)  # the names of those that the signature has, outermost first
    keywords: list[str] | None = None  # with `...` among them if it takes any
    file: str = ""
    is_exported: bool = False  # one of a package's own, from an export
    typed_keywords: TypedKeywords | None = None
    builds: Term | None = None  # for a default constructor, the type to which its variables are given

    def __str__(self) -> str:
        return f"{as_method(self.signature, self.variables)} at {self.file or 'line '}{self.file and ':'}{self.line}"


class Fails(InvalidType):
    """A call inside an expression selects no method. Julia would throw, so that is the answer."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.text)
        self.answer = answer


def owner_of(signature: Term) -> Head | None:
    """The function, or the type, that a signature or a call belongs to."""
    body = open_binders(signature)[1]
    callee = open_binders(body.parts[0])[1] if type(body) is Tuple and body.parts else body
    callee = callee.parts[0] if is_type_of_type(callee) else callee
    return callee.head or getattr(getattr(callee, "upper", None), "head", None)


@cache
def _inherited_constructors() -> list[Term]:
    return list(map(Universe.julia().parse, INHERITED_CONSTRUCTORS))


def _may_be_inherited(call: Term, selected: Definition | None) -> bool:
    row = intern.core(call).parts
    if not row or not is_type_of_type(row[0]):
        return False
    rivals = [signature for signature in _inherited_constructors() if is_subtype(call, signature)]
    return any(selected is None or not more_specific(selected.signature, rival) for rival in rivals)


class _Table(MethodTable):
    """The methods that can take the calls of one function. Each is added when a call first follows it."""

    def __init__(self, universe: Universe, with_keywords: bool) -> None:
        super().__init__(universe=universe)
        self._with_keywords, self._added = with_keywords, 0
        self._definitions: list[Definition] = []

    def define(self, definition: Definition) -> None:
        if definition.keywords is not None or not self._with_keywords:
            self._definitions.append(definition)

    def current(self) -> Self:
        for definition in self._definitions[self._added :]:
            self.add(definition.signature, definition)
            self._added += 1
        return self

    def question(self, operation: str, call: Term) -> Callable[[], Question]:
        """For Julia to choose among today's signatures, by its own subtyping and specificity. It is seldom asked."""
        count = self._added

        def written_out() -> Question:
            table = MethodTable()
            for definition in self._definitions[:count]:
                table.add(definition.signature, definition.line)
            return operation, call, *[part for method in table for part in (method.signature, method.value)]

        return written_out


class Functions:
    def __init__(self, universe: Universe) -> None:
        self._universe = universe
        # Tables are filled only for the functions that are asked about.
        self.definitions: dict[Head | None, list[Definition]] = {}
        self._tables: dict[tuple[Head | None, bool], _Table] = {}
        self._readers: dict[Head | None, list[_Table]] = {}  # the tables that have the methods of each owner
        self._names_read: set[str] = set()
        # Why a function or a constructor may have methods that we do not know.
        self.incomplete: dict[Head | None, str] = {}
        self.partly_known: dict[Head | None, str] = {}  # the same, for methods that take no call from those we know
        self.is_complete = False  # whether Julia's own functions have no other methods that matter
        self.exported: list[ExportedMethod] = []  # read when their function is first asked about
        self.whole: set[str] = set()  # the functions of Base of which those are all the methods
        self.count = 0
        self.may_build_others: set[Head | None] = set()  # the types with a constructor that may return anything

    def add(self, definition: Definition) -> None:
        owner = owner_of(definition.signature)
        self.definitions.setdefault(owner, []).append(definition)
        for table in self._readers.get(owner, ()):
            table.define(definition)
        self.count += 1

    def has_methods(self, head: Head | None) -> bool:
        self._read_exported(head)
        return head is not None and head in self.definitions

    def _read_exported(self, owner: Head | None) -> None:
        name = owner.path[-1] if owner and owner.path else ""
        if name in self._names_read:
            return
        self._names_read.add(name)
        wanted = [method for method in self.exported if name and name in method.signature.partition(", ")[0]]
        self.exported = list(itertools.filterfalse(set(wanted).__contains__, self.exported))
        for method in wanted:
            tree, text = read_type(method.signature)
            signature, names = Evaluator(scope_of(self._universe), text).signature(tree)
            # They were defined before any of the program's own.
            found = Definition(signature, method.line, names, ["..."], method.file, method.own)
            self.definitions.setdefault(owner_of(signature), []).insert(0, found)

    def _table(self, owner: Head | None, with_keywords: bool = False) -> _Table:
        if (owner, with_keywords) not in self._tables:
            self._read_exported(owner)
            table = _Table(self._universe, with_keywords)
            # A method may also be defined on an abstract type above the callee.
            for head in dict.fromkeys([*reversed(owner.ancestors), TYPE_HEAD] if owner else []):
                self._readers.setdefault(head, []).append(table)
                for definition in self.definitions.get(head, ()):
                    table.define(definition)
            self._tables[owner, with_keywords] = table
        return self._tables[owner, with_keywords].current()

    def _require_all_methods(self, call: Term, selected: Definition | None) -> None:
        owner = owner_of(call)
        reason = self.incomplete.get(owner) or self.incomplete.get(None)
        if selected is None:
            reason = reason or self.partly_known.get(owner) or self.partly_known.get(None)
        is_whole = owner is not None and owner.is_function and owner.path[-1] in self.whole
        if reason is None and owner is not None and owner.is_julias and not (self.is_complete or is_whole):
            # No method of Julia's can beat one that names the call's very types. An export has all rivals of its own.
            if selected is None or not (selected.signature is call or selected.is_exported):
                reason = "has methods of Julia's own, which are not known here, and no code is run"
        elif reason is None and not self.is_complete and _may_be_inherited(call, selected):
            reason = "also has constructors of Julia's own, which are not known here"
        if reason:
            raise Unknowable(f"{function_name(owner) if owner else 'this function'} {reason}")

    def dispatch(self, call: Term, keywords: Keywords) -> tuple[Answer, Match | None]:
        table = self._table(owner_of(call), bool(keywords))
        if not len(table):
            self._require_all_methods(call, None)
        record: dict[str, Any] = {"call": as_method(call)}
        match, details, rivals = None, [], table.indexed.overlapping(call)
        try:
            match = table.lookup(call)
            accepted = match.method.value.keywords or ()
            if strays := [name for name in keywords if name not in accepted and "..." not in accepted]:
                details, match = [f"{match.method.value} has no keyword {strays[0]}"], None
            elif typed := match.method.value.typed_keywords:
                self._require_all_methods(call, match.method.value)
                if mismatch := typed.mismatch(call, keywords):
                    details, match = [f"{match.method.value} {mismatch}"], None
        except NoMethodError:
            details = messages.why_each_fails(call, table.indexed, self._universe)
            details = details or [f"no method of it {'takes keywords' if keywords else 'is defined'}"]
        except AmbiguityError as error:
            record |= {"dispatch": "ambiguous", "candidate_lines": sorted(m.value.line for m in error.candidates)}
            literal = error.fix and opaque_literal(error.fix)
            record["fix"] = f"{as_method(error.fix)} = ..." if error.fix and not literal else None
            details = [f"{method.value} applies, and does not beat all the others" for method in error.candidates]
            details += [f"to fix it, define {record['fix']}"] if record["fix"] else []
            details += ["no fix is written, since it would hold a literal that could be any code"] if literal else []
        self._require_all_methods(call, match.method.value if match else None)
        text = f"{record['call']} {'is ambiguous' if 'dispatch' in record else 'matches no method'}"
        if match:
            found: Definition = match.method.value
            values = {
                name: value and str(value) for name, value in zip_longest(found.variables, match.static_parameters)
            }
            record |= {"dispatch": "selected", "method_line": found.line, "static_parameters": values}
            text = f"{record['call']} calls {found}"
            details = [f"{name} = {value}" if value else f"{name} is undefined" for name, value in values.items()]
            details += messages.why_it_wins(call, match.method, by_structure(rivals))
        departure = call_departure(call, [method.signature for method in rivals])
        if match and not departure:
            departure = static_departure(call, match.method.signature)
        if departure:
            record["departure"] = departure
        record.setdefault("dispatch", "none")
        return Answer(text, match is not None, details, record, table.question("select", call)), match

    def reflect(self, question: str, call: Term) -> Answer:
        """`hasmethod`, `applicable`, `which` and `methods`."""
        if question == "methods":
            self._require_all_methods(call, None)
            found = sorted(_listed(self._table(owner_of(call)), call), key=lambda definition: definition.line)
            listing = [{"signature": as_method(each.signature, each.variables), "line": each.line} for each in found]
            return Answer(
                f"{len(found)} method{'s' * (len(found) != 1)}", True, list(map(str, found)), {"methods": listing}
            )
        answer = self.dispatch(call, {})[0]
        if question == "which":
            return answer
        asked = self._table(owner_of(call)).question("selects", call)
        return Answer(
            str(answer.holds).lower(), answer.holds, [answer.text, *answer.details], {"answer": answer.holds}, asked
        )


def _listed(table: MethodTable, call: Term) -> list[Definition]:
    """What `methods` shows: it leaves out a method whose every call goes to another, or is ambiguous."""
    signatures = [method.signature for method in table]

    def is_shown(signature: Term) -> bool:
        overlap = intersect(call, signature)
        covering = [other for other in signatures if other is not signature and is_subtype(overlap, other)]
        return overlap is not intern.BOTTOM and all(more_specific(signature, other) for other in covering)

    return [method.value for method in table if is_shown(method.signature)]
