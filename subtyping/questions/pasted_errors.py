"""Answers a pasted MethodError, or an entry of Aqua's listing, from the signatures that it shows."""

import re
from dataclasses import replace
from typing import Final

from ..errors import InvalidType, Unknowable
from ..intersection.intersector import intersect
from ..syntax.evaluator import Evaluator, Meaning, Path, new_head
from ..syntax.pasted import read_type
from ..syntax.scope import Scope
from ..syntax.source import ParseError
from ..syntax.universe import Universe
from ..terms.build import make_variable
from ..terms.nodes import Term
from .answers import Answer
from .functions import Definition, Functions, owner_of

_CALL: Final = re.compile(r"MethodError: *(?:no method matching *)?(.*?)(?: is ambiguous.*)?$", re.MULTILINE)
_CANDIDATES: Final = re.compile(r"Closest candidates are:|Candidates:|Ambiguity #\d+")
_AFTER_CANDIDATES: Final = re.compile(r"^\s*(?:Stacktrace|Possible fix|To resolve|Test |\.\.\.)", re.MULTILINE)
_SIGNATURE: Final = re.compile(r"^[ \t]*(?!@)(?=\S*\(|\S+\{.*\}\()(.*\).*)$", re.MULTILINE)
_KEYWORDS: Final = re.compile(r"\([^;]*;(.*)\)")

# Other ways in which some version of Julia writes a call, and the way that we read.
_SPELLINGS: Final = (
    (r'getfield\([\w.]+, Symbol\(("[^"]*")\)\)', r"var\1"),
    (r'(?:[\w.]+\.)?(var"[^"]*")\(\)\(', r"(::\1)("),
    (r'\(::(?:[\w.]+\.)?var"#(?:kw#[^"]*|[^"]*#kw)"\)\(', "Core.kwcall("),
    (r"objects of type (.+) are not callable", r"no method matching (::\1)(::Any...)"),
)
_BRACKETS: Final = re.compile(r'(?:(?<![\w!])(?P<name>[\w!]+)|var"(?P<quoted>[^"]*)")?\{|[}(),]')
_BOUNDED: Final = re.compile(r" where (\w+)([<>]:.*?)(?= where | at | in |$)")


class _Guessing:
    """Takes each type that nobody declared for a struct of its own, directly below `Any`."""

    def __init__(self, scope: Scope, text: str) -> None:
        self._scope, self._arities = scope, _arities(text)
        self.guessed: dict[Path, Term] = {}
        self.unknown, self.new_function = scope.unknown, scope.new_function

    def find(self, path: Path) -> Meaning | None:
        found = self._scope.find(path) or self.guessed.get(path)
        if found is None and (path[-1][:1].isupper() or path[-1].startswith("#")):
            count = self._arities.get(path[-1], 0)
            found = self.guessed[path] = new_head(path, False, [make_variable("T") for _ in range(count)]).wrapper
        return found


def _arities(text: str) -> dict[str, int]:
    """The most parameters that each name is given."""
    found: dict[str, int] = {}
    opened: list[tuple[str, int]] = []  # the name before each open bracket, and the count of its parts so far
    for mark in _BRACKETS.finditer(text):
        if mark[0][-1] in "{(":
            opened.append((mark["name"] or mark["quoted"] or "", 1))
        elif opened:
            name, count = opened.pop()
            found[name] = max(count, found.get(name, 0))
            if mark[0] == ",":
                opened.append((name, count + 1))
    return found


def _in_current_style(candidate: str, call: str) -> str:
    """Julia 1.1 repeats a variable's bound at each use, and names a closure by its number."""
    if candidate.startswith("#"):
        candidate = f"{call.partition(')(')[0]})({candidate.partition('(')[2]}"
    arguments, mark, rest = candidate.partition(") where ")
    for name, bound in _BOUNDED.findall(mark + rest):
        arguments = re.sub(rf"\b{name}{re.escape(bound)}(?![\w{{])", name, arguments)
    return arguments + mark + rest


def answer_report(text: str, first_line: int, scope: Scope, universe: Universe, known: Functions) -> Answer:
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    names, functions = _Guessing(scope, text), Functions(universe)

    def signature(line: str) -> tuple[Term, list[str]]:
        try:
            tree, plain = read_type(line)
            return Evaluator(names, plain).signature(tree)
        except ParseError as error:
            raise InvalidType(f"cannot read `{line.strip()[:200]}`: {error.reason}") from None

    failed = _CALL.search(text)
    listing = _CANDIDATES.search(text)
    start = listing.end() if listing else len(text)
    stop = _AFTER_CANDIDATES.search(text, start)
    shown = []
    for line in _SIGNATURE.finditer(text, start, stop.start() if stop else len(text)):
        term, variables = signature(_in_current_style(line[1], failed[1] if failed else ""))
        keywords = [word.strip().partition("::")[0] for word in "".join(_KEYWORDS.findall(line[1])).split(",") if word]
        accepted = ["..." if word.endswith("...") else word for word in keywords]
        shown.append(Definition(term, first_line + text.count("\n", 0, line.start()), variables, accepted or None))
    if failed is None and len(shown) < 2:
        raise InvalidType("an ambiguity needs two signatures")
    call = signature(failed[1])[0] if failed else intersect(shown[0].signature, shown[1].signature)
    given = re.findall(r"(?:^|, *)\s*(\w+)(?:::|=)", "".join(_KEYWORDS.findall(failed[1]))) if failed else []
    for definition in known.definitions.get(owner_of(call), []) + shown:
        functions.add(replace(definition, typed_keywords=None))
    # The error itself tells that no other method settles the call.
    functions.is_complete = True
    answer = functions.dispatch(call, dict.fromkeys(given))[0]
    if answer.record["dispatch"] != ("none" if failed and "is ambiguous" not in failed[0] else "ambiguous"):
        if names.guessed:
            missing = ", ".join(".".join(path) for path in names.guessed)
            raise Unknowable(f"this depends on the supertypes of {missing}; declare them, or give `--using PACKAGE`")
        if "departure" not in answer.record:
            cause = "a Vararg's length, which Julia does not print" if "..." in text else "an older definition"
            raise Unknowable(f"the signatures shown do not account for this error; it may come from {cause}")
    notes = [f"{'.'.join(path)} is not declared, so its supertypes are not known" for path in names.guessed]
    return answer._replace(details=answer.details + notes)
