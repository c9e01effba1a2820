"""Runs `module`, `begin`, `let`, `if` and `for`."""

import contextlib
import re
from collections.abc import Callable
from functools import partial
from typing import Final

from ..errors import Unknowable
from ..questions.answers import Answer
from .assignments import bind_target, iterations, keep_in
from .grammar import Syntax
from .invalidation import invalidate
from .reader import Reader
from .values import Known

_CLAUSES: Final = ("elseif_clause", "else_clause", "catch_clause", "finally_clause")


def value_of_block(reader: Reader, node: Syntax) -> Known:
    values: list[Known] = [reader.literals.of(None)]
    run_block(reader, node, lambda part: values.append(reader.value(part)))
    return values[0 if node.kind == "for_statement" else -1]


def run_block(reader: Reader, node: Syntax, run: Callable[[Syntax], None]) -> None:
    parts, names, is_abandoned = node.parts, reader.names, False
    heading = [part for part in parts if part.kind in ("let_binding", "for_binding")]
    body = [part for part in parts[len(heading) :] if part.kind not in _CLAUSES]
    with contextlib.ExitStack() as stack:
        if node.kind == "module_definition":
            stack.enter_context(names.inside_module(body.pop(0).text))
        elif node.kind == "let_statement":
            own = stack.enter_context(names.local_scope())
            for binding in heading:
                bind_target(
                    reader,
                    binding.parts[0],
                    reader.value(binding.parts[-1]),
                    partial(keep_in, reader, own, binding),
                )
        elif node.kind == "if_statement":
            clauses = [
                body,
                *[part.parts if "if" in part.kind else [None, *part.parts] for part in parts[len(body) :]],
            ]
            taken = next((rest for test, *rest in clauses if test is None or reader.truth(test)), [])
            body = [part for part in taken if part]
        elif node.kind == "for_statement" and re.search(r"\b(?:break|continue)\b", node.text):
            raise Unknowable("a loop with `break` or `continue` is not run")
        rounds = iterations(reader, heading if node.kind == "for_statement" else [])
        for _ in stack.enter_context(contextlib.closing(rounds)):
            before, methods = len(reader.outcomes), reader.functions.count
            for part in body:
                run(part)
            new = [outcome for _, outcome in reader.outcomes[before:]]
            # Another round would only be refused again.
            if new and methods == reader.functions.count and not any(isinstance(each, Answer) for each in new):
                is_abandoned = node.kind == "for_statement"
                break
    if is_abandoned:
        invalidate(reader, node)
