"""Opening and closing binders, and renaming variables. None of it changes a term's shape.

Each walk skips the parts that cannot change and visits a shared part once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from . import intern
from .nodes import Bound, Data, Offset, Term, Tuple, Union, Var, Where
from .occurrences import Usage

# Makes the variable for a binder, given its bounds with the outer variables already in place.
MakeVariable = Callable[[Where, Term, Term], Var]
_Done = dict[tuple[Term, int], Term]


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


def instantiate(term: Term, values: Sequence[Term], inside: int = 0, done: _Done | None = None) -> Term:
    """Puts `values`, outermost first, in place of the bound variables that reach past `inside` binders."""
    if not term.loose >> inside:
        return term
    if type(term) is Bound:
        return values[inside - term.index - 1]
    done = {} if done is None else done
    result = done.get((term, inside))
    if result is None:
        parts = list(term.parts)
        for position, part in enumerate(parts):
            if part.loose:
                parts[position] = instantiate(part, values, inside + _is_body(term, position), done)
        result = done[term, inside] = with_parts(term, parts)
    return result


def _abstract(term: Term, positions: Mapping[Var, int], inside: int, done: _Done) -> Term:
    """The inverse of `instantiate`. `inside` counts the binders around `term`, the new ones included."""
    if type(term) is Var:
        return intern.bound(inside - positions[term] - 1) if term in positions else term
    if not term.variables or positions.keys().isdisjoint(term.variables):
        return term
    result = done.get((term, inside))
    if result is None:
        parts = [_abstract(part, positions, inside + _is_body(term, n), done) for n, part in enumerate(term.parts)]
        result = done[term, inside] = with_parts(term, parts)
    return result


def abstracted(variables: Sequence[Var], term: Term) -> Term:
    """The term as it stands under a `where` for each of the variables, outermost first."""
    return _abstract(term, {variable: position for position, variable in enumerate(variables)}, len(variables), {})


def _is_body(term: Term, position: int) -> bool:
    return position == 2 and type(term) is Where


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
    if not binding:
        return body
    while type(body) is Var and body in binding:
        body = body.upper
    used = [variable for variable in binding if variable in body.variables]
    positions = {variable: position for position, variable in enumerate(used)}
    result = _abstract(body, positions, len(used), {})
    for position, variable in reversed(list(enumerate(used))):
        lower = _abstract(variable.lower, positions, position, {})
        upper = _abstract(variable.upper, positions, position, {})
        result = intern.where(lower, upper, result, variable.name, variable.usage if keep_usage else None)
    return result


def close_around_part(variables: Sequence[Var], part: Term) -> Term | None:
    """Binds them around one part of their body. None if one that the whole uses as a parameter would turn diagonal."""
    closed = binder = close_binders(variables, part)
    for variable in [variable for variable in variables if variable in part.variables and type(part) is not Var]:
        assert type(binder) is Where
        if variable.usage == Usage.INVARIANT and binder.usage >= Usage.SOMETIMES_REPEATED:
            return None
        binder = binder.body
    return closed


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
