"""Finds concrete types below a given one, by narrowing it one step at a time."""

import itertools
from collections.abc import Callable, Iterator
from typing import Final

from ..errors import InvalidType, LimitReached
from ..intersection.intersector import Intersector
from ..syntax.scope import Scope
from ..syntax.universe import Universe, scope_of
from ..terms import intern, values
from ..terms.binding import open_binders, subterms
from ..terms.build import Vararg, make_tuple, make_union, make_variable
from ..terms.builtins import DATATYPE, is_type_of_type
from ..terms.intern import ANY, BOTTOM
from ..terms.nodes import CONCRETE, Data, Head, Term, Tuple, Union, Value, Var, Where
from ..terms.substitution import Substitution, apply_type

# The search is a best effort. These keep it quick when there is nothing to find.
_MAX_STEPS: Final = 20_000
_MAX_DEAD_ENDS: Final = 400
_MAX_SUBTYPES: Final = 8
_MAX_MENTIONED: Final = 12
# A sample of `Any` may be a `Box`, whose parameter needs a sample of `Any`.
_MAX_NESTING: Final = 3
_EXTRA_LENGTHS: Final = 4
_FEW_VARIABLES: Final = 6
_COUNT_NAMES: Final = ("N", "M", "L")
_MEMORIES: Final = (("Core", "GenericMemory"), ("Core", "GenericMemoryRef"))
_FAMILIAR: Final = ("Int64", "Float64", "String", "Bool", "Nothing", "Char", "Symbol", "UInt8", "Array", "Dict")


def is_call_type(term: Term) -> bool:
    """Whether some value has exactly this type, where a type passed as a value has `Type{...}`."""
    if type(term) is Tuple and not term.flags & CONCRETE:
        return term.tail is None and False not in [is_call_type(element) for element in set(term.elements)]
    return bool(term.flags & CONCRETE) or is_type_of_type(term) or type(term) is Value


def _counts(head: Head) -> set[int]:
    """The positions of its parameters that take a number: an array's rank, or a length. No bound says so."""
    used = {node for own in head.parameters for node in _counted_in(own.upper)}
    for ancestor, template in head.ancestors.items():
        ranks = template.parts[1:] if ancestor.path == ("Core", "AbstractArray") else ()
        used.update(ranks, _counted_in(template) if ancestor is not head else ())
    return {position for position, own in enumerate(head.parameters) if own in used or own.name in _COUNT_NAMES} - {
        position for position, own in enumerate(head.parameters) if own.upper is not ANY
    }


def _counted_in(term: Term) -> list[Term]:
    return [node.length for node in subterms(term) if type(node) is Tuple and node.length]


def _numbers_in(term: Term) -> list[Term]:
    """The parts that stand where a number belongs."""
    applied = [node for node in subterms(term) if type(node) is Data and node.parts]
    return [node.parts[position] for node in applied for position in _counts(node.head)] + _counted_in(term)


def is_ordinary(call: Term) -> bool:
    """Whether a program could have values of this type, which it could not of `Array{Int, Int}`."""
    return all(type(part) is Value or part.loose for part in _numbers_in(call))


def breadth(terms: list[Term]) -> int:
    """Their size as graphs, which any allowance has to grow with."""
    return sum([len(node.parts) for term in terms for node in subterms(term)])


class Examples:
    """A search among the types that `context` mentions and those that its universe declares."""

    def __init__(self, context: list[Term], universe: Universe | None, share: int = 1) -> None:
        """`share` is the number of searches that the allowance is divided among."""
        self.engine = Intersector(_MAX_STEPS // share + 2 * breadth(context))
        nodes = [node for term in context for node in subterms(term)]
        origins = [node.head.origin for node in nodes if node.head and isinstance(node.head.origin, Scope)]
        self._scope = origins[0] if origins and universe is None else scope_of(universe)
        closed = list(dict.fromkeys(node for node in nodes if not node.loose and node.depth < 6))
        self._mentioned = [node for node in closed if type(node) is not Value][:_MAX_MENTIONED]
        self._values = [node for node in closed if type(node) is Value][:_MAX_MENTIONED]
        self._longest = max([len(node.elements) for node in nodes if type(node) is Tuple], default=0)
        familiar = [self._scope.find((name,)) for name in _FAMILIAR]
        self._familiar = [meaning.head for meaning in familiar if isinstance(meaning, Term) and meaning.head]
        self._subtypes: dict[Term, list[Term]] = {}

    def find(self, start: Term, promising: Callable[[Term], bool], wanted: Callable[[Term], bool]) -> Term | None:
        """A concrete type below `start` that is `wanted`. Nothing below an unpromising type is tried."""
        try:
            return self.engine.paying_for(
                lambda: self._guess(start, promising, wanted) or self._search(start, promising, wanted)
            )
        except LimitReached:
            return None

    def _guess(self, start: Term, promising: Callable[[Term], bool], wanted: Callable[[Term], bool]) -> Term | None:
        """The first choice at every step is often right, and then needs only one check."""
        guess: Term | None = start
        while guess is not None and not is_call_type(guess):
            guess = next(self._narrower(guess, everywhere=True), None)
        return guess if guess and self.engine.holds(guess, start) and promising(guess) and wanted(guess) else None

    def _search(self, start: Term, promising: Callable[[Term], bool], wanted: Callable[[Term], bool]) -> Term | None:
        stack: list[Iterator[Term]] = [iter([start])]
        seen = set()
        dead_ends = 0
        while stack and dead_ends < _MAX_DEAD_ENDS:
            term = next(stack[-1], None)
            if term is None:
                stack.pop()
            elif term in seen or not promising(term):
                dead_ends += 1
            elif not is_call_type(term):
                stack.append(self._narrower(term))
            elif self.engine.holds(term, start) and wanted(term):
                return term
            else:
                dead_ends += 1
            seen.add(term)
        return None

    def _narrower(self, term: Term, everywhere: bool = False, nesting: int = 0) -> Iterator[Term]:
        """Types one step below `term`. With `everywhere`, a tuple takes a step in each element."""
        self.engine.spend(4 + len(term.parts) // 4)
        if type(term) is Union:
            yield from term.parts
        elif type(term) is Where:
            if everywhere and (instance := self._all_at_once(term, nesting)):
                yield instance
            yield from self._instances(term, nesting)
        elif type(term) is Tuple and term.tail is not None:
            lengths = dict.fromkeys([1, 2, 0, *range(3, _EXTRA_LENGTHS), self._longest, self._longest + 1])
            for count in lengths:
                yield make_tuple(term.elements, Vararg(term.tail, intern.integer(count)))
        elif type(term) is Tuple and everywhere:
            steps = [e if is_call_type(e) else next(self._narrower(e, True, nesting), BOTTOM) for e in term.elements]
            if BOTTOM not in steps:
                yield intern.tuple_(tuple(steps))
        elif type(term) is Tuple:
            position = next(index for index, element in enumerate(term.elements) if not is_call_type(element))
            for element in self._narrower(term.elements[position]):
                yield intern.tuple_((*term.elements[:position], element, *term.elements[position + 1 :]))
        elif type(term) is Data:
            yield from self._declared_subtypes(term)

    def _all_at_once(self, term: Where, nesting: int) -> Term | None:
        """The first value for each of many variables. One at a time, each would rebuild the whole type."""
        variables, body = open_binders(term)
        if len(variables) <= _FEW_VARIABLES:
            return None
        self.engine.spend(2 * len(subterms(term)))
        chosen = Substitution({})
        try:
            for variable in variables:
                bounded = make_variable(variable.name, chosen.of(variable.lower), chosen.of(variable.upper))
                chosen.mapping[variable] = next(self._arguments(bounded, nesting))
            instance = chosen.of(body)
        except InvalidType:
            return None
        return instance if self.engine.holds(instance, term) else None

    def _instances(self, term: Where, nesting: int) -> Iterator[Term]:
        for argument in self._arguments(term, nesting):
            self.engine.spend(2 * len(subterms(term)))
            try:
                instance = apply_type(term, [argument], "it")
            except InvalidType:
                continue
            # A diagonal variable takes concrete types only.
            if not intern.may_be_diagonal(term.usage, term.lower) or self.engine.holds(instance, term):
                yield instance

    def _arguments(self, binder: Where | Var, nesting: int) -> Iterator[Term]:
        """Values to try for a variable, the most ordinary first."""
        numbers = [intern.integer(number) for number in (1, 2, 0, 3, self._longest + 1)]
        unbounded = binder.lower is BOTTOM and binder.upper is ANY
        if unbounded and (binder.name in _COUNT_NAMES or self._is_count(binder)):
            yield from numbers
        if unbounded and binder.name == "names":  # of a NamedTuple, which takes nothing else
            yield from [values.from_python(tuple("abc"[:count])) for count in (1, 2, 3, 0)]
        if unbounded and type(binder) is Where and (required := self._required_value(binder)):
            yield required
            return
        concrete: list[Term] = []
        for sample in itertools.islice(self._samples(binder.upper, 3 * (nesting < _MAX_NESTING), nesting + 1), 3):
            concrete.append(sample)
            yield sample
        joins = [make_union([binder.lower, sample]) for sample in concrete] + [make_union(concrete[:2])]
        others = [binder.upper, binder.lower, *joins, *self._mentioned, *(numbers + self._values if unbounded else ())]
        yield from [argument for argument in dict.fromkeys(others) if argument not in concrete]

    def _required_value(self, binder: Where) -> Term | None:
        """Julia builds a `GenericMemory` only with a symbol and an address space. `Memory` has the usual ones."""
        variables, body = open_binders(binder)
        for node in subterms(body, lambda node: variables[0] in node.variables):
            if type(node) is Data and node.head.path in _MEMORIES and variables[0] in node.parts:
                usual = self._scope.find(("Memory",))
                given = intern.core(usual).parts[node.parts.index(variables[0])] if isinstance(usual, Term) else None
                return given if type(given) is Value else None
        return None

    def _is_count(self, binder: Where | Var) -> bool:
        if type(binder) is not Where:
            return False
        variables, body = open_binders(binder)
        return any(variables[0] in _numbers_in(part) for part in (body, *[inner.upper for inner in variables]))

    def _samples(self, term: Term, depth: int, nesting: int) -> Iterator[Term]:
        if is_call_type(term):
            yield term
        elif depth and term is not BOTTOM:
            for narrower in itertools.islice(self._narrower(term, True, nesting), _MAX_SUBTYPES):
                yield from itertools.islice(self._samples(narrower, depth - 1, nesting), 1)

    def _declared_subtypes(self, term: Data) -> Iterator[Term]:
        """The concrete declarations below an abstract type, each narrowed to fit its parameters."""
        if term not in self._subtypes:
            familiar = [head for head in self._familiar if term.head in head.ancestors and not head.abstract]
            enough = len(familiar) >= _EXTRA_LENGTHS and not any(head.origin for head in term.head.ancestors)
            declared = self._concrete_heads(term.head, own_only=enough)
            heads = dict.fromkeys([*familiar, *itertools.islice(declared, 4 * _MAX_SUBTYPES)])
            fitted = (self.engine.meet(head.wrapper, term) for head in heads)
            found = list(itertools.islice((fit for fit in fitted if fit is not BOTTOM), 2 * _MAX_SUBTYPES))
            found.sort(key=lambda fit: (fit.head not in familiar, "." in getattr(fit.head, "name", ""), fit.size))
            self._subtypes[term] = found + ([intern.tuple_(()), DATATYPE] if term is ANY else [])
        return iter(self._subtypes[term])

    def _concrete_heads(self, parent: Head, own_only: bool) -> Iterator[Head]:
        waiting = [parent]
        for above in waiting:
            for head in self._scope.heads_below(above, own_only):
                if head.abstract:
                    waiting.append(head)
                else:
                    yield head
