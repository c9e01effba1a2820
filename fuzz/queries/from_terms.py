"""Templates for types that a user brings. Each type of the user's goes by the flat name of its stand-in."""

from collections.abc import Iterable, Mapping

from subtyping import Term
from subtyping.syntax.lexer import spelled_path
from subtyping.syntax.standins import declarations_as, flat_name, flat_names
from subtyping.terms.binding import open_binders
from subtyping.terms.nodes import Data, Head, Tuple, Union, Value, Var, Where

from ..errors import UsageError
from .editing import with_shorthand
from .families import checked
from .templates import WHERE, Node, binder, is_atom, node

_LONGEST_RUN = 3


class Templates:
    def __init__(self, terms: Iterable[Term], with_functions: bool = True) -> None:
        """Without functions, each is written `identity`, and so need not exist in the target."""
        names = flat_names(*terms)
        self._names = {head: name for head, name in names.items() if with_functions or not head.is_function}
        self._with_functions = with_functions
        self.declarations = checked(declarations_as(self._names))

    def of(self, term: Term, variables: Mapping[Term, str] = {}) -> Node:
        """Raises `UsageError` for a name or a value that a template cannot hold, such as `MIME"text/plain"`."""
        if type(term) is Var:
            return Node(variables[term])
        if type(term) is Value:
            return _atom(term.text)
        if type(term) is Where and not (term.head and term is term.head.wrapper):
            return self._where(term, dict(variables))
        parts = [self.of(part, variables) for part in term.parts] if type(term) is not Where else []
        if type(term) is Union:
            return node("Union", *parts)
        if type(term) is Tuple:
            fixed, rest = parts[: len(term.elements)], parts[len(term.elements) :]
            if not rest and len(fixed) > _LONGEST_RUN and len(set(fixed)) == 1:
                return node("NTuple", Node(str(len(fixed))), fixed[0])
            return node("Tuple", *fixed, *([node("Vararg", *rest)] if rest else []))
        assert term.head is not None
        name = self._name(term.head)
        return node(name.head, *parts) if type(term) is Data and parts else name

    def _name(self, head: Head) -> Node:
        if head.is_function and not self._with_functions:
            return Node("typeof(identity)")
        if head.is_function:
            return _atom(f"typeof({self._names.get(head) or spelled_path(head.path)})")
        return _atom(self._names.get(head, head.name))

    def _where(self, term: Where, variables: dict[Term, str]) -> Node:
        own, body = open_binders(term)
        binders, taken = [], {*self._names.values(), *variables.values()}
        for variable in own:
            upper, lower = self.of(variable.upper, variables), self.of(variable.lower, variables)
            variables[variable] = flat_name(variable.name or "T", taken.__contains__)
            taken.add(variables[variable])
            binders.append(binder(variables[variable], upper, lower))
        return with_shorthand(node(WHERE, self.of(body, variables), *binders))


def _atom(text: str) -> Node:
    if not is_atom(text):
        raise UsageError(f"the fuzzer cannot write {text} down")
    return Node(text)
