"""Building types from Python, without going through text."""

from collections.abc import Callable
from typing import TypeAlias

from .errors import InvalidType, LimitReached, Undecided
from .stack import with_deep_stack
from .syntax.evaluator import Evaluator, bind_named
from .syntax.pasted import read_type
from .syntax.universe import Universe, chosen, from_text, scope_of
from .terms import values
from .terms.binding import outermost_first
from .terms.build import Vararg, check_length, make_tuple, make_union, make_variable
from .terms.builtins import UNION
from .terms.intern import ANY, BOTTOM, TUPLE_HEAD
from .terms.nodes import Term, Var
from .terms.substitution import apply_type

# A type, a variable, Julia text for either or for a value, or a Python value.
Parameter: TypeAlias = Term | str | bool | int | float | tuple[object, ...] | None


def term_of(given: Parameter, universe: Universe | None) -> Term:
    if isinstance(given, Term):
        return given
    if isinstance(given, Vararg):
        raise InvalidType("a Vararg can only be the last argument of a Tuple")
    if not isinstance(given, str):
        return values.from_python(given)

    def read() -> Term:
        tree, text = read_type(given)
        return Evaluator(scope_of(universe), text).term(tree)

    return from_text(given, read)


def building(work: Callable[[], Term]) -> Term:
    try:
        return with_deep_stack(work)
    except LimitReached as limit:
        raise Undecided(f"undecided: building a type went past {limit}") from None


def parse(text: str, *, universe: Universe | None = None) -> Term:
    """The type that `text` spells."""
    return chosen(universe).parse(text)


def apply(target: Term | str, *parameters: Parameter, universe: Universe | None = None) -> Term:
    """`target{parameters...}`."""
    head = term_of(target, universe)
    if head is TUPLE_HEAD.wrapper:
        return tuple_of(*parameters, universe=universe)
    arguments = [term_of(parameter, universe) for parameter in parameters]
    return building(lambda: make_union(arguments) if head is UNION else apply_type(head, arguments))


def union_of(*members: Term | str, universe: Universe | None = None) -> Term:
    """`Union{members...}`."""
    return apply(UNION, *members, universe=universe)


def tuple_of(*elements: Parameter, universe: Universe | None = None) -> Term:
    """`Tuple{elements...}`. The last may come from `vararg`."""
    rest = elements[-1] if elements and isinstance(elements[-1], Vararg) else None
    fixed = [term_of(element, universe) for element in (elements if rest is None else elements[:-1])]
    return building(lambda: make_tuple(fixed, rest))


def vararg(
    element: Term | str = ANY, length: Term | int | None = None, *, universe: Universe | None = None
) -> tuple[Term, Term | None]:
    """`Vararg{element, length}`, for the end of `tuple_of`."""
    count = None if length is None else term_of(length, universe)
    if count is not None:
        check_length(count)
    return Vararg(term_of(element, universe), count)


def type_variable(
    name: str, *, lower: Term | str = BOTTOM, upper: Term | str = ANY, universe: Universe | None = None
) -> Term:
    """A new variable, to use in the other constructors and then bind with `where`."""
    return make_variable(str(name), term_of(lower, universe), term_of(upper, universe))


def where(body: Term, *variables: Term) -> Term:
    """`body where {variables...}`, outermost first."""
    binding = [variable for variable in variables if type(variable) is Var]
    if not isinstance(body, Term) or len(set(binding)) < len(variables):
        raise InvalidType("`where` takes a type, and then distinct variables from `type_variable`")
    for position, variable in enumerate(binding):
        for later in outermost_first(variable.variables.intersection(binding[position + 1 :])):
            raise InvalidType(f"the bounds of {variable.name} mention {later.name}, which must come before it")
    result = building(lambda: bind_named(binding, body))
    for stranded in result.variables.intersection(binding):
        raise InvalidType(f"{stranded.name} is in the bounds of a variable that is still free; bind that one first")
    return result
