"""Julia's type lattice in Python: subtyping, intersection and dispatch that never hang."""

import sys as _sys

from . import pickling as _pickling
from .caches import clear_caches
from .constructors import apply, tuple_of, type_variable, union_of, vararg, where
from .dispatch.generic import GenericFunction
from .dispatch.methods import Ambiguity, AmbiguityError, Match, Method, NoMethodError
from .dispatch.specificity import more_specific
from .dispatch.table import MethodTable
from .dispatch.values import Val, julia_type, typeof
from .errors import InvalidType, SubtypingError, Undecided
from .explanation.explain import Explanation, explain
from .intersection.closed import intersect, is_exact_intersection
from .queries import is_equivalent, is_subtype, reference_is_subtype
from .reading.entry import declare as _declare_source
from .reading.entry import script_queries
from .relation.budget import Budget
from .solver import current_solver as _current_solver
from .syntax.pasted import decode
from .syntax.printer import show as _show
from .syntax.source import ParseError
from .syntax.standins import declarations
from .syntax.universe import Universe
from .terms.intern import ANY, BOTTOM
from .terms.nodes import Services as _Services
from .terms.nodes import Term

__version__ = "0.1.0"
__all__ = [
    "ANY",
    "BOTTOM",
    "Ambiguity",
    "AmbiguityError",
    "Budget",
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
    "Undecided",
    "Universe",
    "Val",
    "apply",
    "clear_caches",
    "declarations",
    "decode",
    "explain",
    "intersect",
    "is_equivalent",
    "is_exact_intersection",
    "is_subtype",
    "julia_type",
    "more_specific",
    "reference_is_subtype",
    "script_queries",
    "tuple_of",
    "type_variable",
    "typeof",
    "union_of",
    "vararg",
    "where",
]

# Building a union needs subtyping, and subtyping builds unions. The knot is cut here, and only here.
_Services.is_subtype = lambda left, right: _current_solver().holds(left, right)
_Services.maximal = lambda members: _current_solver().maximal(members)
_Services.show = _show
Universe._declare_source = _declare_source
_Services.reduce = _pickling.reduce

# A stored pickle names a class or a function by the module that it had then.
_sys.modules["subtyping.engines.budget"] = _sys.modules[Budget.__module__]
_sys.modules["subtyping.meet.intersection"] = _sys.modules[intersect.__module__]
