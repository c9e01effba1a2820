"""Reads a question such as `A <: B` from the command line."""

import re
from typing import Final

from ..files import without_decoration
from ..questions.answers import RELATIONS
from ..syntax.lexer import Token, tokenize
from ..syntax.source import ParseError
from ..syntax.universe import Universe
from ..terminal import tell
from ..terms.nodes import Term

_OPEN_BINDER: Final = re.compile(r"\bwhere\s+\w+\s*\Z")


def split_question(text: str, universe: Universe) -> tuple[Term, str, Term]:
    """Reads `A <: B`. A `<:` may also be a bound, so each is tried, those between spaces first."""
    text = without_decoration(text)
    signs, depth = [], 0
    for token in tokenize(text):
        depth += (token.kind in ("(", "{", "[")) - (token.kind in (")", "}", "]"))
        if depth <= 0 and token.text in RELATIONS:
            signs.append(token)

    def is_cramped(sign: Token) -> bool:
        return not (text[sign.start - 1 : sign.start].isspace() and text[sign.stop : sign.stop + 1].isspace())

    errors = []
    for sign in sorted(signs, key=is_cramped):
        # Blanks in place of the left side keep the lines and columns of an error true.
        blanks = "".join(character if character == "\n" else " " for character in text[: sign.stop])
        try:
            left, right = universe.parse(text[: sign.start]), universe.parse(blanks + text[sign.stop :])
        except ParseError as error:
            errors.append(error.within(text))
            continue
        if sign.text in ("<:", ">:") and _OPEN_BINDER.search(text, 0, sign.start):
            tell(f"note: Julia would take this `{sign.text}` for a bound; here it is read as the question")
        return left, sign.text, right
    if not errors:
        universe.parse(text)
    raise (
        errors[0]
        if errors
        else ParseError("expected a question such as `A <: B`, `A >: B` or `A == B`", text, len(text))
    )
