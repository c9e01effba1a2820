"""Julia's `supertype`, `typejoin` and `isconcretetype`."""

from .errors import InvalidType
from .queries import run_query
from .solver import Solver, join
from .syntax.universe import Universe, as_type
from .terms.binding import close_binders, open_binders
from .terms.builtins import KIND_HEADS, upcast
from .terms.intern import ANY
from .terms.nodes import CONCRETE, Data, Term, Tuple


def is_concrete(term: Term | str, *, universe: Universe | None = None) -> bool:
    """Whether some value can have exactly this type."""
    return bool(as_type(term, universe).flags & CONCRETE)


def supertype(term: Term | str, *, universe: Universe | None = None) -> Term:
    """The declared supertype, with the parameters passed on. That of `Any` is `Any`."""
    variables, body = open_binders(as_type(term, universe))
    if type(body) is not Data and type(body) is not Tuple:
        raise InvalidType(f"{term} is a union, so it has no declared supertype")
    if type(body) is Data and body.head in KIND_HEADS:
        raise InvalidType(f"the supertype of {body} is `Type{{T}}` with a free variable, which is no type by itself")
    above = upcast(body, list(body.head.ancestors)[1]) if type(body) is Data and body is not ANY else ANY
    return close_binders(variables, above)


def typejoin(left: Term | str, right: Term | str, *, universe: Universe | None = None) -> Term:
    """The nearest type above both that is no new union."""
    return run_query(Solver, join, as_type(left, universe), "joined with", as_type(right, universe), None)
