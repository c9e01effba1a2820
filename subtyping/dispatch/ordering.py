"""Choosing among methods by specificity, which has cycles and so cannot be sorted by."""

from collections.abc import Iterable
from functools import cmp_to_key

from ..solver import Solver
from ..terms.order import compare
from .methods import Method
from .specificity import beats


def by_structure(methods: Iterable[Method]) -> list[Method]:
    """An order that does not depend on the order of definition."""
    by_signature = cmp_to_key(compare)
    return sorted(methods, key=lambda method: by_signature(method.signature))


def winner(solver: Solver, methods: list[Method]) -> Method | None:
    """The method that beats each of the others, pair by pair."""
    for method in methods:
        for other in methods:
            if other is not method and not beats(solver, method.signature, other.signature):
                break
        else:
            return method
    return None


def ranked(solver: Solver, methods: list[Method]) -> tuple[list[Method], list[Method]]:
    """All the methods, most specific first; and those that nothing outside their own cycle beats."""
    methods = by_structure(methods)
    wins = [
        (first, second)
        for first, one in enumerate(methods)
        for second, other in enumerate(methods)
        if one is not other and beats(solver, one.signature, other.signature)
    ]
    if not wins:
        return methods, methods
    import networkx  # a tenth of a second, which a plain lookup should not pay

    graph: networkx.DiGraph[int] = networkx.DiGraph(wins)
    graph.add_nodes_from(range(len(methods)))
    cycles = networkx.condensation(graph)
    members = {cycle: sorted(cycles.nodes[cycle]["members"]) for cycle in cycles}
    order = list(networkx.lexicographical_topological_sort(cycles, key=lambda cycle: members[cycle][0]))
    unbeaten = [methods[index] for cycle in order if not cycles.in_degree(cycle) for index in members[cycle]]
    return [methods[index] for cycle in order for index in members[cycle]], unbeaten
