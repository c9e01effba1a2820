"""Concrete types as the model: a type stands for the set of those that are below it."""

import itertools
from dataclasses import replace
from typing import Final

from subtyping import Term, Undecided, native
from subtyping.explanation.examples import is_call_type
from subtyping.relation.loopholes import possible_kinds
from subtyping.solver import Solver
from subtyping.terms.binding import subterms
from subtyping.terms.builtins import DATATYPE, is_type_of_type
from subtyping.terms.intern import TUPLE_HEAD
from subtyping.terms.nodes import Where

from ..queries.enumeration import Alphabet, by_size

# From the scope itself, whose parameters have `where`s; and from the alphabet without `where`, which reaches further.
_FROM_EACH: Final = 150
_LARGEST: Final = 7
# An engine with a limit of its own takes no native path. A small pair needs a hundredth of this, unless it never ends.
STEPS: Final = 20_000


def holds(left: Term, right: Term) -> bool:
    """`is_subtype`, with a budget for small types."""
    verdict = native.decide(left, right)
    return Solver(STEPS).holds(left, right) if verdict is None else verdict


def _is_value(term: Term) -> bool:
    """Not one with a `where` that is a name in disguise, as `Union{Cat, T} where T` is `Any`: a name has one kind."""
    operands = [node.parts[0] for node in subterms(term) if is_type_of_type(node)]
    wheres = [each for each in operands if type(each) is Where and each.head is not TUPLE_HEAD]
    return is_call_type(term) and not any(DATATYPE in possible_kinds(each) for each in wheres)


class Model:
    def __init__(self, alphabet: Alphabet, scope: list[Term]) -> None:
        atoms = (*alphabet.atoms, "Dog", *(["2"] if "1" in alphabet.atoms else []))
        forms = tuple(form for form in alphabet.forms if not form.startswith("Union"))
        larger = itertools.islice(by_size(replace(alphabet, atoms=atoms, forms=forms, variables=0)), _LARGEST)
        sources = itertools.chain.from_iterable(larger), scope
        chosen = [itertools.islice(filter(_is_value, source), _FROM_EACH) for source in sources]
        self.values = list(dict.fromkeys(itertools.chain(*chosen)))
        self._members: dict[Term, int | None] = {}  # None where one value was undecided

    def members(self, term: Term) -> int:
        """As bits, by their places in `values`."""
        if term not in self._members:
            self._members[term] = None
            self._members[term] = sum(1 << place for place, value in enumerate(self.values) if holds(value, term))
        if (found := self._members[term]) is None:
            raise Undecided(f"the members of {term}")
        return found

    def among(self, members: int) -> list[Term]:
        return [value for place, value in enumerate(self.values) if members >> place & 1]
