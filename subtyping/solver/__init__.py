"""The solver: the reference's answers, quickly. The layers above use these names, and no module below."""

from .bindings import least_values, unpinned
from .closed import Solver, answers, current_solver
from .cover.columns import uncovered_member
from .goals import MANY, Choice, Goal, Place, Scopes
from .index import TypeIndex
from .joining import join
from .judge import Judge
from .scoping import narrow_scopes
from .search.solutions import all_solutions, has_solution
from .store import Bounds, Store

__all__ = [
    "MANY",
    "Bounds",
    "Choice",
    "Goal",
    "Judge",
    "Place",
    "Scopes",
    "Solver",
    "Store",
    "TypeIndex",
    "all_solutions",
    "answers",
    "current_solver",
    "has_solution",
    "join",
    "least_values",
    "narrow_scopes",
    "uncovered_member",
    "unpinned",
]
