"""Julia's type lattice in Python: subtyping, intersection and dispatch that never hang."""

from . import pickling as _pickling
from .caches import clear_caches
from .calls.function import GenericFunction, generic
from .calls.values import Val, julia_type, typeof
from .constructors import apply, parse, tuple_of, type_variable, union_of, vararg, where
from .dispatch.methods import Ambiguity, AmbiguityError, Match, Method, NoMethodError
from .dispatch.specificity import more_specific
from .dispatch.table import MethodTable
from .errors import InvalidType, SubtypingError, Undecided
from .explanation.derivation import Derivation, derivation
from .explanation.explain import Explanation, explain
from .files import decode
from .intersection.intersector import intersect, is_exact_intersection
from .lattice import is_concrete, supertype, typejoin
from .queries import is_equivalent, is_subtype, reference_is_subtype
from .reading.entry import declare as _declare_source
from .reading.entry import script_queries
from .relation.budget import Budget
from .solver import current_solver as _current_solver
from .syntax.printer import show as _show
from .syntax.source import ParseError
from .syntax.standins import declarations
from .syntax.universe import Universe
from .terms.intern import ANY, BOTTOM
from .terms.nodes import Services as _Services
from .terms.nodes import Term
from .views import Applied, Constant, TupleOf, UnionOf, Variable, WhereOf, substitute, view

__version__ = "0.1.0"
__all__ = [
    "ANY",
    "BOTTOM",
    "Ambiguity",
    "AmbiguityError",
    "Applied",
    "Budget",
    "Constant",
    "Derivation",
    "Explanation",
    "GenericFunction",
    "InvalidType",
    "Match",
    "Method",
    "MethodTable",
    "NoMethodError",
    "ParseError",
    "SubtypingError",
    "Term",
    "TupleOf",
    "Undecided",
    "UnionOf",
    "Universe",
    "Val",
    "Variable",
    "WhereOf",
    "apply",
    "clear_caches",
    "declarations",
    "decode",
    "derivation",
    "explain",
    "generic",
    "intersect",
    "is_concrete",
    "is_equivalent",
    "is_exact_intersection",
    "is_subtype",
    "julia_type",
    "more_specific",
    "parse",
    "reference_is_subtype",
    "script_queries",
    "substitute",
    "supertype",
    "tuple_of",
    "type_variable",
    "typejoin",
    "typeof",
    "union_of",
    "vararg",
    "view",
    "where",
]

# Building a union needs subtyping, and subtyping builds unions. The knot is cut here, and only here.
_Services.is_subtype = lambda left, right: _current_solver().holds(left, right)
_Services.maximal = lambda members: _current_solver().maximal(members)
_Services.show = _show
Universe._declare_source = _declare_source
_Services.reduce = _pickling.reduce

# A pickle then names a public class or function by this module, wherever its code may move.
for _name in set(__all__) - {"ANY", "BOTTOM", "is_subtype"}:
    globals()[_name].__module__ = __name__
