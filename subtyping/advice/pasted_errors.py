"""Answers a pasted MethodError, or an entry of Aqua's listing, from the signatures that it shows."""

import re
from dataclasses import replace
from typing import Final

from ..errors import InvalidType, Unknowable
from ..intersection.intersector import intersect
from ..questions.answers import Answer
from ..questions.functions import Definition, Functions, owner_of
from ..syntax.evaluator import Evaluator, Function, Meaning, Path, new_head
from ..syntax.pasted import read_type
from ..syntax.scope import Scope
from ..syntax.signatures import as_method, spelling_of
from ..syntax.source import ParseError
from ..syntax.universe import Universe
from ..terms.build import make_variable
from ..terms.builtins import is_type_of_type
from ..terms.intern import core
from ..terms.nodes import Term, Tuple
from . import answering
from .situation import Candidate, Situation

_CALL: Final = re.compile(
    r"MethodError: *(?:no method matching *(?:invoke )?)?(.*?)(?: is ambiguous.*)?$", re.MULTILINE
)
_CANDIDATES: Final = re.compile(r"Closest candidates are:|Candidates:|Ambiguity #\d+")
_AFTER_CANDIDATES: Final = re.compile(r"^\s*(?:Stacktrace|Possible fix|To resolve|Test |\.\.\.)", re.MULTILINE)
_SIGNATURE: Final = re.compile(r"^[ \t]*(?!@)(?=\S*\(|\S+\{.*\}\()(.*\).*)$", re.MULTILINE)
_PLACE: Final = re.compile(r"(?:\n\s*@ (\S+)| in (\S+) at| at) (\S.*?:\d+)")
_HOME: Final = re.compile(r"(?:^\s*@|\) in) (\w+)", re.MULTILINE)
_TOO_NEW: Final = re.compile(r" *\(method too new[^)]*\)")
_INSTALLED: Final = re.compile(r"/packages/|/stdlib/|/share/julia/")
_KEYWORDS: Final = re.compile(r"\([^;]*;(.*)\)")
_KWCALL, _CALLEE = r"(?:Core\.)?kwcall\(::", r", ::typeof\(([^()]+)\)(?:, )?"

# Other ways in which some version of Julia writes a call, and the way that we read.
_SPELLINGS: Final = (
    (r'getfield\([\w.]+, Symbol\(("[^"]*")\)\)', r"var\1"),
    (r'(?:[\w.]+\.)?(var"[^"]*")\(\)\(', r"(::\1)("),
    (r'\(::(?:[\w.]+\.)?var"#(?:kw#[^"]*|[^"]*#kw)"\)\(', "Core.kwcall("),
    (rf"{_KWCALL}@?NamedTuple\{{[(:]*(\w+).*?\}}{_CALLEE}(.*)\) is amb", r"\2(\3; \1::Any) is amb"),
    (rf"{_KWCALL}(?:NamedTuple|Any){_CALLEE}(.*?)\)(?= where | in | @|\s*\n|\Z)", r"\1(\2; options...)"),
    (r"objects of type (.+) are not callable", r"no method matching (::\1)(::Any...)"),
)
_BRACKETS: Final = re.compile(r'(?:(?<![\w!])(?P<name>[\w!]+)|var"(?P<quoted>[^"]*)")?\{|[}(),]')
_BOUNDED: Final = re.compile(r" where (\w+)([<>]:.*?)(?= where | at | in |$)")


class _Guessing:
    """Takes each type that nobody declared for a struct of its own, directly below `Any`."""

    def __init__(self, scope: Scope, text: str) -> None:
        self._scope, self._arities = scope, _arities(text)
        self._homes = set(_HOME.findall(text.partition("Stacktrace")[0]))
        self.guessed: dict[Path, Term] = {}
        self.unknown, self.new_function = scope.unknown, scope.new_function

    def find(self, path: Path) -> Meaning | None:
        found = self._scope.find(path) or self.guessed.get(path)
        # Julia prints a function by its bare name. The user's `finish` is not the compiler's, which has no method here.
        if isinstance(found, Function) and (head := found.type.head) and head.is_julias and len(path) == 1:
            if "." in head.name and self._homes and head.path[0] not in self._homes:
                return Function(self.new_function(path))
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


def _refused(line: str) -> frozenset[int]:
    """The arguments, from 1, that Julia marks with `!Matched`."""
    found, depth, place = set(), 0, 0
    for mark in re.finditer(r"!Matched|[(){},;]", line):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        place = 1 if (mark[0], depth) == ("(", 1) else place + ((mark[0], depth) == (",", 1))
        found |= {place} if mark[0] == "!Matched" else set()
    return frozenset(found)


def _candidate(definition: Definition, line: str, after: str) -> Candidate:
    """With the place that the paste gives for it, on its line or the next."""
    place = _PLACE.search(line + "".join(re.findall(r"\A\n\s*@ .*", after)))
    home = (place and (place[1] or place[2])) or ""
    is_own = bool(place and home and home.partition(".")[0] not in ("Base", "Core") and not _INSTALLED.search(place[3]))
    keywords = definition.keywords or []
    where = place[3] if place else f"line {definition.line}"
    return Candidate(definition.signature, where, is_own, definition.variables, (), keywords, _refused(line) or None)


def answer_report(text: str, first_line: int, scope: Scope, universe: Universe, known: Functions) -> Answer:
    is_too_new, text = "too new" in text, _TOO_NEW.sub("", text)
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
    shown, candidates = [], []
    for line in _SIGNATURE.finditer(text, start, stop.start() if stop else len(text)):
        term, variables = signature(_in_current_style(line[1], failed[1] if failed else ""))
        keywords = [word.strip().partition("::")[0] for word in "".join(_KEYWORDS.findall(line[1])).split(",") if word]
        accepted = ["..." if word.endswith("...") else word for word in keywords]
        shown.append(Definition(term, first_line + text.count("\n", 0, line.start()), variables, accepted or None))
        candidates.append(_candidate(shown[-1], line[1], text[line.end() :]))
    if failed is None and len(shown) < 2:
        raise InvalidType("an ambiguity needs two signatures")
    call = signature(failed[1])[0] if failed else intersect(shown[0].signature, shown[1].signature)
    given = re.findall(r"(?:^|, *)\s*(\w+)(?:::|=)", "".join(_KEYWORDS.findall(failed[1]))) if failed else []
    known.has_methods(owner_of(call))  # which reads those of an export
    for definition in known.definitions.get(owner_of(call), []):
        functions.add(replace(definition, typed_keywords=None))
        if all(definition.signature is not other.signature for other in shown):
            place = f"{definition.file}:{definition.line}" if definition.file else f"line {definition.line}"
            keywords = definition.keywords or []
            candidates.append(
                Candidate(definition.signature, place, not definition.file, definition.variables, (), keywords)
            )
    for definition in shown:
        functions.add(definition)
    # The error itself tells that no other method settles the call.
    functions.is_complete = True
    answer = functions.dispatch(call, dict.fromkeys(given))[0]
    verdict = "none" if failed and "is ambiguous" not in failed[0] else "ambiguous"
    if answer.record["dispatch"] != verdict and not (names.guessed or is_too_new):
        if "departure" in answer.record:
            return answer
        cause = "a Vararg's length, which Julia does not print" if "..." in text else "an older definition"
        raise Unknowable(f"the signatures shown do not account for this error; it may come from {cause}")
    if type(core(call)) is not Tuple:
        raise Unknowable(
            "what the two signatures share is no single call; declare their types, or give `--using PACKAGE`"
        )
    situation = _situation(call, candidates, universe, list(names.guessed.values()))
    situation.keywords, situation.is_too_new = given, is_too_new
    situation.has_all_methods = False
    situation.is_keyword_refused = bool(given) and ("does not support all of" in text or "kwerr(" in text)
    if verdict == "ambiguous":
        advice = answering.for_ambiguity(situation, candidates[: len(shown)])
        fix = next((f"{remedy.signature} = ..." for remedy in advice.remedies), None)
        record = {"candidate_lines": [definition.line for definition in shown], "fix": fix}
    else:
        # Julia has matched each argument of a method that it faults only for a keyword.
        if given and "unsupported keyword" in text and not situation.applicable:
            situation.applicable = [m for m in candidates if not m.refused and situation.slots(m) is not None]
        advice, record = answering.for_no_method(situation), {}
    if answer.record["dispatch"] != verdict:
        outcome = "is ambiguous" if verdict == "ambiguous" else "matches no method"
        answer = Answer(
            f"{as_method(call)} {outcome}", False, [], {"call": as_method(call), "dispatch": verdict} | record
        )
    notes = [f"{'.'.join(path)} is not declared, so its supertypes are not known" for path in names.guessed]
    return answer._replace(details=advice.lines() + notes)


def _situation(call: Term, candidates: list[Candidate], universe: Universe, guessed: list[Term]) -> Situation:
    defined_as, (callee, *arguments) = spelling_of(call).callee, core(call).parts
    name = callee.head.path[-1] if callee.head and callee.head.is_function else defined_as
    heads = [(argument.parts[0] if is_type_of_type(argument) else argument).head for argument in arguments]
    own = [place for place, head in enumerate(heads, 1) if head and not head.is_julias]
    undeclared = frozenset(term.head for term in guessed if term.head)
    return Situation(call, name, defined_as, candidates, universe, own_arguments=frozenset(own), undeclared=undeclared)
