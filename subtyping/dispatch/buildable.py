"""Narrows a set of calls to those whose types can be built, since a declaration's bounds hold of every value."""

from ..errors import InvalidType, TooLarge
from ..intersection.intersector import Intersector
from ..terms import intern
from ..terms.binding import close_binders, open_binders, subterms
from ..terms.build import make_union, make_variable
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import Data, Term, Tuple, Union, Var, Where
from ..terms.substitution import Pruning


def buildable(engine: Intersector, term: Term) -> Term:
    """`term` with each variable held to the declared bounds of the parameters that it fills."""
    bounded = [node for node in subterms(term) if type(node) is Data and node.loose and any(_declared(node))]
    return _Narrowing(engine).of(term) if bounded else term


def _declared(node: Data) -> list[tuple[Term, Var]]:
    """Each argument whose parameter has a bound, with that parameter."""
    pairs = zip(node.parts, node.head.parameters, strict=True)
    return [(part, own) for part, own in pairs if (own.lower, own.upper) != (BOTTOM, ANY) and len(own.variables) == 1]


def _required_parts(term: Term) -> list[Data]:
    """The applied names without which no value has this type: those outside every union and Vararg."""
    found: dict[Term, None] = {}
    waiting = [term]
    while waiting:
        node = waiting.pop()
        if node.variables and node not in found:
            found[node] = None
            waiting += node.elements if type(node) is Tuple else node.parts if type(node) is Data else ()
    return [node for node in found if type(node) is Data]


class _Narrowing:
    def __init__(self, engine: Intersector) -> None:
        self._engine = engine
        self._done: dict[Term, Term] = {}

    def of(self, term: Term) -> Term:
        if term not in self._done:
            self._engine.spend()
            try:
                self._done[term] = self._narrowed(term)
            except TooLarge:
                raise
            except InvalidType:
                self._done[term] = BOTTOM
        return self._done[term]

    def _narrowed(self, term: Term) -> Term:
        if type(term) is Union and not term.variables:
            return make_union([self.of(member) for member in term.parts])
        if type(term) is Tuple:
            elements = tuple([self.of(element) for element in term.elements])
            return BOTTOM if BOTTOM in elements else intern.tuple_(elements, term.tail, term.length)
        return self._under_binders(term) if type(term) is Where else term

    def _under_binders(self, term: Where) -> Term:
        variables, body = open_binders(term)
        limits = [pair for node in _required_parts(body) for pair in _declared(node)]
        renewed, substitution = [], Pruning({})
        for variable in variables:
            lower, upper = substitution.of(variable.lower), substitution.of_optional(variable.upper)
            for own in [own for part, own in limits if part is variable]:
                upper = upper if upper.variables else self._engine.meet(upper, own.upper)
                lower = lower if lower.variables else make_union([lower, own.lower])
                if not (lower.variables or self._engine.holds(lower, own.upper if upper.variables else upper)):
                    return BOTTOM
            renewed.append(make_variable(variable.name, lower, upper))
            substitution.mapping[variable] = renewed[-1]
        return close_binders(renewed, self.of(substitution.of(body)))
