"""Splits Julia text into tokens."""

import re
from typing import Final, NamedTuple

from ..limits import MAX_DEPTH
from ..terms.values import normal_name
from .source import ParseError

NAME: Final = "name"
NUMBER: Final = "number"
STRING: Final = "string"
CHARACTER: Final = "character"
OPERATOR: Final = "operator"
END: Final = "end of text"


KEYWORDS: Final = frozenset(
    "baremodule begin break catch const continue do else elseif end export false finally for "  # noqa: SIM905
    "function global if import let local macro module quote return struct true try using while".split()
)


class Token(NamedTuple):
    kind: str  # one of the above, or the text itself for punctuation
    text: str
    start: int
    stop: int
    after_break: bool  # whether it is the first on its line


# Julia's names also take some mathematical signs, currencies and emoji; and after the first character, primes and
# marks.
SIGNS_IN_NAMES: Final = (
    "¢-¥°©®₠-₿℃℉№℘℞-™℧℮⅀-⅄∀∂-∇∎-∑∞-∢∫-∳∿⊤⊥⊾⊿⋀-⋃⌀-⌇■-▶▸-◀◂-◿☀-❧⟀⟁⟘⟙⦛-⦴⨀-⨆⨉-⨖⨛⨜⁺-⁾₊-₎\U0001f000-\U0001faff"
)
MARKS_IN_NAMES: Final = "′-‷⁗\u0300-\u036f\u20d0-\u20ff"
_NAME_START: Final = rf"[^\W\d]|[{SIGNS_IN_NAMES}]"
_NAME_REST: Final = rf"\w|[{SIGNS_IN_NAMES}{MARKS_IN_NAMES}]|!(?!=)"
PLAIN_NAME: Final = re.compile(rf"(?:{_NAME_START})\w*+(?:{_NAME_REST})*+")
_SUFFIX: Final = r"[²³¹\u02b0-\u02e3\u0300-\u036f\u1d2c-\u1dbf\u2032-\u2037\u2070-\u209c]"
OPERATOR_NAME: Final = re.compile(rf"(?:(?!<:|>:)[-+*/\\^%&|<>=!~÷¬±×·←-⇿∈-⋿⟂⟵-⟿⤀-⫿])+{_SUFFIX}*")
_TOKEN: Final = re.compile(
    rf"""(?P<punctuation>[{{}}(),;\[\]@]|<:|>:|::|\.\.\.)
    |(?P<var>var"(?:[^"\\\n]|\\.)*")
    |(?P<name>{PLAIN_NAME.pattern})
    |(?P<space>[^\S\n]+|[\ufeff\u200b])
    |(?P<newline>\n)
    |(?P<number>0x[0-9a-fA-F_]*\.?[0-9a-fA-F_]*p[-+]?\d+|0[xob][0-9a-fA-F_]+|(?:\d[\d_]*(?:\.(?!\.\.)[\d_]*)?|\.\d[\d_]*)(?:[eEf][-+]?\d+)?)
    |(?P<block>\#=)
    |(?P<gensym>\#s\d+\b)
    |(?P<comment>\#[^\n]*)
    |(?P<string>\"\"\"(?:[^\\]|\\.)*?\"\"\"|"(?:[^"\\]|\\.)*")
    |(?P<character>'(?:[^'\\\n]|(?:\\[^\n][0-9a-fA-F]*){{1,4}})')
    |(?P<operator>{OPERATOR_NAME.pattern})
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE: Final = re.compile(r"#=|=#")
# In `var"..."` a backslash is doubled only where a quote follows it.
_BEFORE_QUOTE: Final = re.compile(r'\\+(?="|\Z)')
# Old Julia printed a generated name as `#s12`, which today starts a comment.
_BEFORE_GENERATED_NAME: Final = ("{", ",", "(", "<:", ">:", "::", "where")


def tokenize(text: str, start: int = 0) -> list[Token]:
    """The tokens of `text`, ending with an END token. Unknown characters are left to the parser."""
    tokens: list[Token] = []
    position, after_break, depth = start, True, 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        assert match is not None
        kind, word, begin, position = match.lastgroup or "", match[0], position, match.end()
        if kind in ("punctuation", "other"):
            kind = word
            depth += (word in "({[") - (word in ")}]")
            if depth > MAX_DEPTH:
                raise ParseError(f"this nests deeper than the limit of {MAX_DEPTH:,} levels", text, begin)
        elif kind == "space" or kind == "comment":
            continue
        elif kind == "newline":
            after_break = True
            continue
        elif kind == "block":
            position = _end_of_comment(text, begin)
            continue
        elif kind == "gensym":
            if not tokens or tokens[-1].text not in _BEFORE_GENERATED_NAME:
                position = (text + "\n").index("\n", begin)
                continue
            kind = NAME
        elif kind == "var":
            kind, word = NAME, _BEFORE_QUOTE.sub(lambda run: run[0][: len(run[0]) // 2], word[4:-1])
        elif kind in (NAME, OPERATOR) and not word.isascii():
            word = normal_name(word)
        tokens.append(tuple.__new__(Token, (kind, word, begin, position, after_break)))  # `Token(...)`, less one call
        after_break = False
    end = tokens[-1].stop if tokens else start
    tokens.append(Token(END, "", end, end, True))
    return tokens


def _end_of_comment(text: str, start: int) -> int:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "#=" else -1
        if not depth:
            return edge.end()
    raise ParseError("this comment has no closing `=#`", text, start)


def spelled(name: str, qualified: bool = False) -> str:
    """A name as Julia source: text that is not a plain name or operator goes inside `var"..."`."""
    if PLAIN_NAME.fullmatch(name) and name not in KEYWORDS:
        return name
    if OPERATOR_NAME.fullmatch(name):
        return f":({name})" if qualified else name
    return 'var"' + _BEFORE_QUOTE.sub(lambda run: 2 * run[0], name).replace('"', '\\"') + '"'


def spelled_path(path: tuple[str, ...]) -> str:
    return ".".join(spelled(name, position > 0) for position, name in enumerate(path))
