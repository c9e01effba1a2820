"""Julia's type lattice in Python: subtyping, intersection and dispatch that never hang."""

from .caches import clear_caches
from .engines.budget import Budget
from .engines.solver import Solver as _Solver
from .errors import InvalidType, SubtypingError, Undecided
from .queries import is_equivalent, is_subtype, reference_is_subtype
from .syntax.printer import show as _show
from .syntax.source import ParseError
from .syntax.universe import Universe
from .terms.intern import ANY, BOTTOM
from .terms.nodes import Services as _Services
from .terms.nodes import Term

_Services.show = _show
_Services.is_subtype = lambda left, right: _Solver().holds(left, right)
_Services.maximal = lambda members: _Solver().maximal(members)
