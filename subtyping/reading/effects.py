"""What running some code may change, and which bodies it can reach. No body is run, so this goes by their words.

It fails closed: code is harmless only if each of its words is known to be.

- Names of the program, of types and of Julia's exported functions, and Julia's usual macros: it changes no name.
- `global`: it may change the variables that it names.
- A module as a value, a way to find one, a private function of Julia's, or any other macro: every variable.
- A way to evaluate code or to delete a method: every variable, and every method table.

So `setproperty!(Main, :T, String)` is caught by `Main`, and not by a list of the functions that assign. A package's
function is taken to reach only what it is given.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Final, NamedTuple

from ..syntax.lexer import PLAIN_NAME
from ..syntax.scope import julia_library
from ..terms.values import normal_name
from .known_macros import HARMLESS

ANYWHERE: Final = ""  # the name of bodies that run without being named: `show`, `iterate`, an operator
# All of Julia's exported names by which code can be evaluated or a module be found, and the field that holds one.
_EVALUATING: Final = frozenset(["eval", "include", "include_string", "evalfile", "delete_method"])
_FINDING_MODULES: Final = frozenset(
    "parentmodule module Module GlobalRef unsafe_pointer_to_objref unsafe_store! ccall cglobal".split()  # noqa: SIM905
)
# With a module, these can fetch `eval` by a name that is put together.
_FETCHING: Final = frozenset(["getfield", "getproperty", "getglobal"])
_INTO_THE_RUNTIME: Final = re.compile(r'[":]jl_(?!generating_output|array|value_ptr|object_id)')
_REMARKS: Final = re.compile(
    r'#=.*?=#|#[^\n]*|"""(?:[^$\\]|\\.)*?"""|"(?:[^"$\\]|\\.)*"|' + r"'(?:\\.|[^'\\])'", re.DOTALL
)
# These name a module and cannot change it, as in `isdefined(Main, :x)` and `using Base`.
_ASKING_CALLS: Final = "isdefined", "isdefinedglobal", "nameof"
_ASKING_STATEMENTS: Final = "using", "import", "export", "module"
_ASKING: Final = frozenset(_ASKING_CALLS + _ASKING_STATEMENTS)
_ONLY_ASKED: Final = re.compile(
    rf"\b(?:{'|'.join(_ASKING_CALLS)})\( *\w+|^ *(?:{'|'.join(_ASKING_STATEMENTS)}) .*", re.MULTILINE
)
_DOTTED: Final = re.compile(
    rf"(?<![\w.:@])((?:{PLAIN_NAME.pattern})(?:\.(?:{PLAIN_NAME.pattern}))*)(\.[:(@]| *[-+*/]?=(?![=>]))?"
)
_MACRO: Final = re.compile(r"@(?:\w+\.)*([\w.!]+)")
_EQUALS: Final = r"(?<![=!<>])=(?![=>])"
_TARGETS: Final = re.compile(rf"(?<![\w., ])[\w, ]+(?:\) *|[-+*/|&^])?{_EQUALS}")
_DECLARED: Final = re.compile(r"\b(?:const|struct|type) +([^\W\d]\w*)")
_DEFINED: Final = re.compile(rf"\bfunction +([^\W\d][\w!]*)|\b([^\W\d][\w!]*)\((?=[^\n]{{0,200}}?{_EQUALS})")
_SPLICES_A_TARGET: Final = re.compile(rf"\$[^\n]{{0,200}}?{_EQUALS}|(?:function|struct|type) +\$|\bExpr\(")


class Effect(NamedTuple):
    assigned: frozenset[str] = frozenset()  # those of them that are variables
    declared: frozenset[str] = frozenset()  # constants too
    extended: frozenset[str] = frozenset()
    changes_its_arguments: bool = False  # a macro may assign or extend any name that it is given
    changes_any_method: bool = False
    changes_any_variable: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the code shows a change, and is not just unknown."""
        return any(self._replace(changes_any_variable=False))


class _Body(NamedTuple):
    name: str
    code: str
    captured: frozenset[str] = frozenset()  # the local names around it that it assigns
    is_macro: bool = False


def words_of(code: str) -> frozenset[str]:
    return frozenset(PLAIN_NAME.findall(normal_name(code)))


@cache
def _is_private(path: tuple[str, ...]) -> bool:
    """Whether this is a function of Base or Core that neither exports."""
    library = julia_library()
    entries = library.choices(path) if path[0] in ("Base", "Core") and not library.has_module(path) else None
    return entries is not None and not any(visibility > 1 or path[-1][0].isupper() for _, visibility, _ in entries)


def _holds_module(code: str, modules: set[str]) -> bool:
    """As a value, as the owner of a name that is assigned, or by way of a private function."""
    for dotted, after in set(_DOTTED.findall(normal_name(code))) if modules else ():
        path = tuple(dotted.split("."))
        if path[0] in modules and not after.startswith(".") and (after or path[-1] in modules or _is_private(path)):
            return True
    return False


class Bodies:
    def __init__(self, modules_among: Callable[[frozenset[str]], set[str]]) -> None:
        self.macros: set[str] = set()
        self._modules_among = modules_among
        # A program that runs no code never has a body split into words.
        self._unread: dict[_Body, None] = {}
        self._callers: defaultdict[str, set[str]] = defaultdict(set)
        self._reached: dict[str, set[Effect]] = {}

    def add(self, name: str, body: str, is_local: Callable[[str], object] | None = None) -> None:
        """`is_local` tells the names that a closure can assign with no `global`."""
        captured = filter(is_local, words_of(" ".join(_TARGETS.findall(body)))) if is_local else ()
        self._unread[_Body(name, body, frozenset(captured))] = None

    def add_macro(self, name: str, body: str) -> None:
        self.macros.add(name)
        self._unread[_Body(name, body, is_macro=True)] = None

    def effects_of(self, code: str, is_statement: bool = False) -> set[Effect]:
        """Those of every body that this code can reach. With `is_statement`, its own too."""
        for body in self._unread:
            words = words_of(body.code)
            for word in words:
                self._callers[word].add(body.name)
            effect = self._of_macro(body.code) if body.is_macro else self._of_code(body.code, body.captured)
            self._spread(body.name, self._reached_by(words) | ({effect} if any(effect) else set()))
        self._unread.clear()
        found = self._reached_by(words_of(code) | {ANYWHERE})
        return found | {self._of_code(code, frozenset())} if is_statement else found

    def _of_code(self, code: str, captured: frozenset[str]) -> Effect:
        evaluates = bool(_INTO_THE_RUNTIME.search(code))
        words = words_of(code := _REMARKS.sub(" ", code))
        if not words.isdisjoint(_ASKING):
            words = words_of(code := _ONLY_ASKED.sub("", code))
        holds_module = _holds_module(code, self._modules_among(words))
        evaluates |= not words.isdisjoint(_EVALUATING) or (holds_module and not words.isdisjoint(_FETCHING))
        is_unknown = holds_module or not words.isdisjoint(_FINDING_MODULES)
        is_unknown |= not all(name in HARMLESS or name in self.macros for name in _MACRO.findall(code))
        assigned = words if "global" in words or evaluates else captured
        declared = frozenset(_DECLARED.findall(code) if evaluates else ())
        return Effect(assigned, declared, changes_any_method=evaluates, changes_any_variable=is_unknown or evaluates)

    def _of_macro(self, body: str) -> Effect:
        """What it does as it expands, and what the code that it gives may do."""
        code, splices = body.partition(")")[2], bool(_SPLICES_A_TARGET.search(body))
        own = self._of_code(code, frozenset())
        assigned = own.assigned | words_of(" ".join(_TARGETS.findall(code)) if "esc(" in code else "")
        extended = frozenset(long or short for long, short in _DEFINED.findall(code)) - {"esc"}
        makes_names = own.changes_any_method or (splices and "Symbol(" in code)
        is_unknown = own.changes_any_variable or "__module__" in code
        return Effect(assigned, frozenset(_DECLARED.findall(code)), extended, splices, makes_names, is_unknown)

    def _reached_by(self, words: frozenset[str]) -> set[Effect]:
        return {effect for word in words for effect in self._reached.get(word, ())}

    def _spread(self, name: str, effects: set[Effect]) -> None:
        waiting = [(name, effects)] if effects else []
        while waiting:
            name, effects = waiting.pop()
            if new := effects - self._reached.setdefault(name, set()):
                self._reached[name] |= new
                waiting += [(caller, new) for caller in self._callers.get(name, ())]
