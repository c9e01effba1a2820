"""The types that every universe shares, and the declaring of heads."""

from typing import Final

from . import intern
from .binding import abstracted, close_binders, instantiate
from .intern import ANY, ANY_HEAD, BOTTOM, TUPLE_HEAD, TYPE_HEAD, VALUE_HEAD
from .nodes import Data, Head, Term, Tuple, Union, Var, Where
from .substitution import Inheriting


def start_head(head: Head) -> Head:
    """Makes the name usable, directly below `Any`, so that its supertype can mention it."""
    applied = intern.data(head, head.parameters)
    head.wrapper = close_binders(head.parameters, applied)
    head.ancestors.update({head: applied, ANY_HEAD: ANY})
    return head


def set_supertype(head: Head, supertype: Data) -> None:
    above = {ancestor: upcast(supertype, ancestor) for ancestor in supertype.head.ancestors}
    del head.ancestors[ANY_HEAD]  # it comes last again
    head.ancestors.update(above)
    positions: dict[Term, int] = {parameter: position for position, parameter in enumerate(head.parameters)}
    for ancestor, template in above.items():
        if all(map(_is_rigid, template.parts)):
            parts = zip(template.parts, abstracted(head.parameters, template).parts, strict=True)
            head.passes[ancestor] = tuple(positions.get(part, loose) for part, loose in parts)


def _is_rigid(term: Term) -> bool:
    """Whether its shape stays as it is, whatever is put in place of its variables."""
    is_fixed = type(term) is Data or (type(term) is Tuple and term.tail is None)
    return type(term) is Var or not term.variables or (is_fixed and all(map(_is_rigid, term.parts)))


def inherited_parameters(term: Data, ancestor: Head) -> tuple[Term, ...]:
    """The parameters of `term`'s declared supertype with the head `ancestor`."""
    head, own = term.head, term.parts
    if head is ancestor:
        return own
    passes = head.passes.get(ancestor)
    if passes is not None and BOTTOM not in own:
        return tuple([own[source] if isinstance(source, int) else instantiate(source, own) for source in passes])
    given = Inheriting(dict(zip(head.parameters, own, strict=True)))
    return tuple([given.of_optional(part) for part in head.ancestors[ancestor].parts])


def upcast(term: Data, ancestor: Head) -> Data:
    return intern.data(ancestor, inherited_parameters(term, ancestor))


def _kind(name: str) -> Data:
    head = Head.of_core(name, abstract=False)
    head.ancestors.update({head: ANY, TYPE_HEAD: TYPE_HEAD.wrapper, ANY_HEAD: ANY})
    head.wrapper = head.ancestors[head] = kind = intern.data(head)
    return kind


start_head(ANY_HEAD)
TYPE_HEAD.parameters = (intern.new_variable("T", BOTTOM, ANY),)
start_head(TYPE_HEAD)
TUPLE_HEAD.wrapper = intern.tuple_((), ANY)
TUPLE_HEAD.ancestors.update({TUPLE_HEAD: TUPLE_HEAD.wrapper, ANY_HEAD: ANY})
VALUE_HEAD.wrapper = ANY
VALUE_HEAD.ancestors.update({VALUE_HEAD: ANY, ANY_HEAD: ANY})

FUNCTION: Final = intern.data(start_head(Head.of_core("Function", abstract=True)))
DATATYPE: Final = _kind("DataType")
UNIONALL: Final = _kind("UnionAll")
UNION: Final = _kind("Union")
# `Core.TypeofBottom` equals `Type{Union{}}`, so they are one term.
TYPEOF_BOTTOM: Final = intern.data(TYPE_HEAD, (BOTTOM,))
KINDS: Final = (DATATYPE, UNIONALL, UNION)
KIND_HEADS: Final = frozenset(kind.head for kind in KINDS)


def kind_of(term: Term) -> Data | None:
    """Julia's `typeof(term)`, which shows how a type is written. None for a variable or a value."""
    if type(term) is Data or type(term) is Tuple:
        return DATATYPE
    if type(term) is Where:
        return UNIONALL
    if type(term) is Union:
        return UNION if term.parts else TYPEOF_BOTTOM
    return None


def type_of_type(term: Term) -> Data:
    return intern.data(TYPE_HEAD, (term,))


def is_type_of_type(term: Term) -> bool:
    return type(term) is Data and term.head is TYPE_HEAD
