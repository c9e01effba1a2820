"""Puts a question to a real Julia. It is written from terms, so no text of the user's is run."""

import json
import subprocess
from typing import Final, TypeAlias

from ..syntax.printer import show
from ..syntax.standins import declarations_as, own_heads
from ..terms.binding import subterms
from ..terms.nodes import Term
from .bridge import JuliaError

# Julia code of our own, with types in between.
Question: TypeAlias = tuple[str | Term, ...]
_PROGRAM: Final = """
println("ready"); flush(stdout)
try
    println(repr(include_string(Main, read(stdin, String))))
catch failure
    println("error: ", first(split(sprint(showerror, failure isa LoadError ? failure.error : failure), '\\n')))
end
"""


def ask(program: str, question: Question, timeout: float) -> bool | str:
    """Julia's answer: a bool, or what it prints; `timeout` if it takes longer than that."""
    types = [piece for piece in question if isinstance(piece, Term)]
    # A type of the user's may have a module's prefix, a name of Base's, or a namesake that was declared earlier.
    heads = own_heads(*types)
    names = {head: f"Own{number}_" for number, head in enumerate(heads)}
    keys = [node.head.key for term in types for node in subterms(term) if node.head]
    modules = {key[len("julia:") :].partition(".")[0] for key in keys if key.startswith("julia:")} - {"Base", "Core"}
    code = "".join(piece if isinstance(piece, str) else show(piece, names) for piece in question)
    command = [
        program,
        "--startup-file=no",
        "--compile=min",
        "-e",
        "".join(f"import {m}; " for m in modules) + _PROGRAM,
    ]
    try:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
    except OSError as error:
        raise JuliaError(f"cannot run {program}: {error.strerror}") from None
    with process:
        try:
            if not process.stdout or process.stdout.readline() != "ready\n":
                raise JuliaError(f"{program} did not start as Julia does")
            output = process.communicate(declarations_as(names) + code, timeout)[0].strip() or "error: Julia crashed"
        except subprocess.TimeoutExpired:
            return "timeout"
        finally:
            process.kill()
    for head, name in names.items():
        output = output.replace(name, head.name)
    return json.loads(output) if output in ("true", "false") else output.strip('"')
