"""Opening and closing binders, and renaming variables. None of it changes a term's shape.

Each walk skips the parts that cannot change and visits a shared part once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from . import intern
from .nodes import Bound, Data, Offset, Term, Tuple, Union, Var, Where

# Makes the variable for a binder, given its bounds with the outer variables already in place.
MakeVariable = Callable[[Where, Term, Term], Var]


def with_parts(term: Term, parts: Sequence[Term]) -> Term:
    """The node like `term` that has these parts."""
    if type(term) is Data:
        return intern.data(term.head, tuple(parts))
    if type(term) is Tuple:
        fixed = len(term.elements)
        return intern.tuple_(tuple(parts[:fixed]), *parts[fixed:])
    if type(term) is Union:
        return intern.union(parts)
    if type(term) is Where:
        return intern.where(parts[0], parts[1], parts[2], term.name, term.usage)
    assert type(term) is Offset
    return intern.offset(parts[0], term.count)


def instantiate(term: Term, values: Sequence[Term]) -> Term:
    """Puts `values`, outermost first, in place of the loose bound variables."""
    done: dict[tuple[Term, int], Term] = {}

    def visit(node: Term, inside: int) -> Term:
        if not node.loose >> inside:
            return node
        if type(node) is Bound:
            return values[inside - node.index - 1]
        result = done.get((node, inside))
        if result is None:
            if type(node) is Where:
                parts = [visit(node.lower, inside), visit(node.upper, inside), visit(node.body, inside + 1)]
            else:
                parts = [visit(part, inside) for part in node.parts]
            result = done[node, inside] = with_parts(node, parts)
        return result

    return visit(term, 0)


def _abstract(term: Term, positions: Mapping[Var, int], count: int) -> Term:
    """The inverse of `instantiate`, for the first `count` variables of `positions`."""
    done: dict[tuple[Term, int], Term] = {}
    closing = positions.keys()

    def visit(node: Term, inside: int) -> Term:
        if type(node) is Var:
            return intern.bound(inside - positions[node] - 1) if node in positions else node
        if closing.isdisjoint(node.variables):
            return node
        result = done.get((node, inside))
        if result is None:
            if type(node) is Where:
                parts = [visit(node.lower, inside), visit(node.upper, inside), visit(node.body, inside + 1)]
            else:
                parts = [visit(part, inside) for part in node.parts]
            result = done[node, inside] = with_parts(node, parts)
        return result

    return visit(term, count)


def rename(term: Term, mapping: Mapping[Var, Term], done: dict[Term, Term] | None = None) -> Term:
    """Replaces free variables where they stand. Calls with one mapping can share `done`."""
    if type(term) is Var:
        return mapping.get(term, term)
    if mapping.keys().isdisjoint(term.variables):
        return term
    done = {} if done is None else done
    result = done.get(term)
    if result is None:
        result = done[term] = with_parts(term, [rename(part, mapping, done) for part in term.parts])
    return result


def _unique_variable(binder: Where, lower: Term, upper: Term) -> Var:
    return intern.new_variable(binder.name, lower, upper, binder.usage)


def open_binders(term: Term, make: MakeVariable = _unique_variable) -> tuple[list[Var], Term]:
    """The variables of the leading `where`s, outermost first, and the body in terms of them."""
    variables: list[Var] = []
    while type(term) is Where:
        variables.append(make(term, instantiate(term.lower, variables), instantiate(term.upper, variables)))
        term = term.body
    return variables, instantiate(term, variables)


def close_binders(variables: Iterable[Var], body: Term, keep_usage: bool = False) -> Term:
    """Binds `variables`, outermost first. As in Julia, `T where T<:S` is S and unused ones vanish."""
    binding = list(variables)
    while type(body) is Var and body in binding:
        body = body.upper
    used = [variable for variable in binding if variable in body.variables]
    positions = {variable: position for position, variable in enumerate(used)}
    result = _abstract(body, positions, len(used))
    for position, variable in reversed(list(enumerate(used))):
        lower, upper = _abstract(variable.lower, positions, position), _abstract(variable.upper, positions, position)
        result = intern.where(lower, upper, result, variable.name, variable.usage if keep_usage else None)
    return result


def outermost_first(variables: Iterable[Var]) -> list[Var]:
    """An order in which each variable follows those in its bounds."""
    return sorted(variables, key=lambda variable: (len(variable.variables), variable.serial, variable.level))


def subterms(term: Term, wanted: Callable[[Term], bool] = bool) -> list[Term]:
    """Every distinct node of `term`, parts before wholes. An unwanted node hides its parts too."""
    found: dict[Term, None] = {}
    stack = [(term, False)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            found[node] = None
        elif node not in found and wanted(node):
            stack.append((node, True))
            stack.extend([(part, False) for part in dict.fromkeys(reversed(node.parts))])
    return list(found)
