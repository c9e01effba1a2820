"""Puts questions to a real Julia, as data: a few fixed operations on types, with stand-ins for the user's own."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Final, TypeAlias

from ..syntax.lexer import spelled_path
from ..syntax.printer import show
from ..syntax.standins import declarations_as, flat_names
from ..terms.nodes import Head, Term
from ..terms.values import opaque_literal
from .installation import Julia, JuliaError
from .process import Died, Process, TimedOut

# One of the `OPERATIONS` of worker.jl and its operands, as in `("not", ("below", A, B))`; or else a type or a constant.
# One that is costly to write out is a function that gives it.
Question: TypeAlias = "tuple[object, ...] | Term | bool | int | Callable[[], Question]"
_MEMORY_CAP: Final = 4 << 30


class Unbuildable(JuliaError):
    """A question that holds something which only running code could make."""


def _written_out(question: object) -> object:
    if callable(question):
        return question()
    return tuple(map(_written_out, question)) if isinstance(question, tuple) else question


def _types_in(question: object) -> Iterator[Term]:
    if isinstance(question, Term):
        yield question
    elif isinstance(question, tuple):
        for operand in question[1:]:
            yield from _types_in(operand)


def _written(question: object, names: Mapping[Head, str]) -> str:
    if isinstance(question, tuple):
        return f"{question[0]}({', '.join(_written(operand, names) for operand in question[1:])})"
    return f"({show(question, names)})" if isinstance(question, Term) else str(question).lower()


class Asker:
    """One Julia serves all questions. It starts at the first, and again after one on which it had to be killed."""

    def __init__(self, julia: Julia, timeout: float) -> None:
        self._julia, self._timeout = julia, timeout
        self._process: Process | None = None

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def _started(self) -> Process:
        if self._process is None:
            try:
                self._process = Process(self._julia.launch("worker"), _MEMORY_CAP)
                self._process.greeting()
            except Died as error:
                self.close()
                raise JuliaError(f"{self._julia.program} did not start as Julia does: {error}") from None
        return self._process

    def ask(self, question: Question) -> bool | str:
        """Julia's answer: a bool, or what it prints; `timeout` if it takes longer than that."""
        tree = _written_out(question)
        types = list(_types_in(tree))
        names = flat_names(*types)
        declared = [part for head in names for part in (*head.parameters, *head.ancestors.values())]
        if literal := opaque_literal(*types, *declared):
            raise Unbuildable(f"Julia is not asked, since the literal {literal.text[:200]} could be any code")
        process = self._started()
        request = {"declarations": declarations_as(names), "question": _written(tree, names)}
        process.send({"operation": "evaluate", **request})
        try:
            reply = process.reply(math.inf, self._timeout)[0]
        except TimedOut:
            self.close()
            return "timeout"
        except Died as error:
            reply = {"crash": str(error)}
        if "crash" in reply:
            self.close()  # a stack overflow may have left any state behind
            return f"error: Julia crashed: {reply['crash']}"
        originals = {flat: spelled_path(head.path) for head, flat in names.items()}
        printed = str(reply.get("printed") or f"error: {reply.get('error')}").replace("Main.anonymous.", "")
        text = re.sub(r"[\w!]+", lambda word: originals.get(word[0], word[0]), printed)
        return {"true": True, "false": False}.get(text, text)
