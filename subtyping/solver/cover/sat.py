"""Hands a wide cover problem to z3. This module is imported only when one turns up.

    Tuple{one union for each pigeon and hole} <: Union{one tuple for each way to break the rules}

A literal stands for each pattern of each column, and each right tuple gives a clause: some chosen pattern leaves it
out. A model is then a member that nothing covers, and no model means that the left is covered.

Corpus: growth/dnf-pigeonhole
"""

import threading
from typing import Final

import z3

from ...relation.budget import Meter
from ..index import set_bits

# z3's `rlimit` counts its work deterministically. This many units take about as long as a step.
_UNITS_PER_STEP: Final = 4
_MAX_RLIMIT: Final = 2**32 - 1


def empty_choice(columns: list[list[int]], rows: int, meter: Meter) -> list[int] | None:
    """One pattern from each column such that no row is in all of them, if there is such a choice."""
    literals: list[list[int]] = []
    clauses: list[list[int]] = [[] for _ in range(rows)]
    count = 0
    for column in columns:
        if len(column) == 2:
            count += 1
            literals.append([count, -count])
        else:
            # Choosing several is harmless only in one direction, so choose exactly one.
            chosen = list(range(count + 1, count + 1 + len(column)))
            count += len(column)
            literals.append(chosen)
            clauses.append(chosen)
            clauses += [[-one, -other] for one in chosen for other in chosen if one < other]
        for pattern, literal in zip(column, literals[-1], strict=True):
            for row in set_bits(~pattern, rows):
                clauses[row].append(literal)
    meter.spend(len(clauses))
    truth = _satisfy(clauses, count, meter)
    if truth is None:
        return None
    return [
        next(
            pattern
            for pattern, literal in zip(column, choices, strict=True)
            if (abs(literal) in truth) == (literal > 0)
        )
        for column, choices in zip(columns, literals, strict=True)
    ]


def _checked(solver: z3.Solver) -> z3.CheckSatResult:
    """z3 would swap the process's SIGINT handler. In a thread of its own it need not, and Ctrl-C still stops it."""
    solver.set("ctrl_c", False)
    # Only the main thread gets signals, and once that has ended no new thread can start.
    if threading.current_thread() is not threading.main_thread() or not threading.main_thread().is_alive():
        return solver.check()
    from concurrent.futures import ThreadPoolExecutor, wait  # which cannot even be imported after that

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.check)
        try:
            return running.result()
        finally:
            while not running.done():
                solver.ctx.interrupt()
                wait([running], timeout=0.01)


def _satisfy(clauses: list[list[int]], count: int, meter: Meter) -> set[int] | None:
    """The variables that are true in a model. A context of its own keeps the call safe in threads."""
    lines = [f"(declare-const p{variable} Bool)" for variable in range(1, count + 1)]
    for clause in clauses:
        terms = [f"p{literal}" if literal > 0 else f"(not p{-literal})" for literal in clause]
        lines.append(f"(assert (or false {' '.join(terms)}))")
    solver = z3.SolverFor("QF_FD", ctx=z3.Context())
    solver.set("rlimit", min(_MAX_RLIMIT, (meter.limit - meter.steps + 1) * _UNITS_PER_STEP))
    solver.from_string("\n".join(lines))
    meter.z3_calls += 1
    verdict = _checked(solver)
    meter.spend(int(solver.statistics().get_key_value("rlimit count")) // _UNITS_PER_STEP)
    if verdict == z3.unknown:
        raise meter.exhausted()
    if verdict == z3.unsat:
        return None
    model = solver.model()
    return {int(constant.name()[1:]) for constant in model.decls() if z3.is_true(model[constant])}
