"""What the parts of the solver may ask of it, without importing it."""

from typing import ClassVar

from ..relation.budget import Meter
from ..terms.nodes import Term


class Judge(Meter):
    """Answers the questions that have no right variable in them. `Solver` is the one subclass."""

    __slots__ = ()
    # False if its own count of steps must not depend on what earlier queries left behind.
    shares_memos: ClassVar[bool] = True

    def holds(self, left: Term, right: Term) -> bool:
        raise NotImplementedError

    def equal(self, left: Term, right: Term) -> bool:
        raise NotImplementedError

    def candidates(self, left: Term, right: Term) -> list[Term]:
        """The members of `right` that some member of `left` may be below."""
        raise NotImplementedError
