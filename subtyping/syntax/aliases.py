"""Keeps an alias such as `StridedMatrix` as it was written, in the messages about the text that has it."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Final

from ..errors import InvalidType
from ..terms import intern
from ..terms.nodes import Term, Union
from ..terms.substitution import apply_type
from .lexer import PLAIN_NAME

Aliases = tuple[tuple[str, Term], ...]
written_aliases: Final[ContextVar[Aliases]] = ContextVar("written_aliases", default=())
# A union with no more nodes than this is as easy to read as its name.
_SHORT: Final = 8


@contextlib.contextmanager
def aliases_in(text: str, find: Callable[[tuple[str, ...]], object]) -> Iterator[None]:
    meanings = [(name, find((name,))) for name in dict.fromkeys(PLAIN_NAME.findall(text)) if name[0].isupper()]
    found = [(name, term) for name, term in meanings if isinstance(term, Term) and term.size > _SHORT]
    token = written_aliases.set(
        (*written_aliases.get(), *[pair for pair in found if type(intern.core(pair[1])) is Union])
    )
    try:
        yield
    finally:
        written_aliases.reset(token)


def as_alias(term: Term, aliases: Aliases) -> tuple[str, tuple[Term, ...]] | None:
    """The name and the arguments that give this union, which are looked for among its first member's parameters."""
    members = intern.members(intern.core(term))
    for name, alias in aliases:
        if len(members) == len(intern.core(alias).parts):
            guesses = [part for part in intern.core(members[0]).parts if not part.loose][:3]
            for arguments in (each for count in range(3) for each in itertools.permutations(guesses, count)):
                with contextlib.suppress(InvalidType):
                    if term is (apply_type(alias, arguments, name) if arguments else alias):
                        return name, arguments
    return None
