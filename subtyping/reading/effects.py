"""What the bodies of a program's functions and macros may change, and which code can reach them.

No body is run, so this goes by their words, and errs towards too much.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Final, NamedTuple

from .grammar import whole_words

ANYWHERE: Final = ""  # the name of bodies that run without being named: `show`, `iterate`, an operator
_WORD: Final = re.compile(r"[^\W\d][\w!]*")
_EQUALS: Final = r"(?<![=!<>])=(?![=>])"
_EVALUATING: Final = whole_words("eval", "include", "include_string", "delete_method")
_EVALUATES: Final = re.compile(_EVALUATING)
_IN_A_MODULE: Final = re.compile(rf"{whole_words('setglobal')}|\b[A-Z]\w*\.\w+ *[-+*/]?{_EQUALS}")
_CHANGES: Final = re.compile(rf"{_EVALUATING}|{whole_words('global', 'setglobal')}")
_FIELD_ASSIGNED: Final = re.compile(rf"\.\w+ *[-+*/]?{_EQUALS}")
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


def words_of(code: str) -> frozenset[str]:
    return frozenset(_WORD.findall(code))


def _assigns_in_a_module(code: str) -> bool:
    return "setglobal" in code or bool(_FIELD_ASSIGNED.search(code) and _IN_A_MODULE.search(code))


class Bodies:
    def __init__(self) -> None:
        self.macros: set[str] = set()
        # Most programs have no body with an effect, so none is split into words until one has.
        self._unread: dict[tuple[str, str], Effect | None] = {}
        self._has_effects = False
        self._callers: defaultdict[str, set[str]] = defaultdict(set)
        self._reached: dict[str, set[Effect]] = {}

    def add(self, name: str, body: str, is_local: Callable[[str], object] | None = None) -> None:
        """`is_local` tells the names that a closure can assign with no `global`."""
        effect = None
        if _CHANGES.search(body) or _assigns_in_a_module(body):
            evaluates = bool(_EVALUATES.search(body))
            effect = Effect(
                words_of(body), frozenset(_DECLARED.findall(body) * evaluates), changes_any_method=evaluates
            )
        elif is_local and (captured := frozenset(filter(is_local, words_of(" ".join(_TARGETS.findall(body)))))):
            effect = Effect(captured)
        self._keep(name, body, effect)

    def add_macro(self, name: str, body: str) -> None:
        self.macros.add(name)
        code, splices = body.partition(")")[2], bool(_SPLICES_A_TARGET.search(body))
        assigned = words_of(code if "global" in code else " ".join(_TARGETS.findall(code)) * ("esc(" in code))
        extended = frozenset(long or short for long, short in _DEFINED.findall(code)) - {"esc"}
        makes_names = bool(_EVALUATES.search(code)) or (splices and "Symbol(" in code)
        self._keep(name, body, Effect(assigned, frozenset(_DECLARED.findall(code)), extended, splices, makes_names))

    def _keep(self, name: str, body: str, effect: Effect | None) -> None:
        self._unread[name, body] = effect
        self._has_effects = self._has_effects or any(effect or ())

    def effects_of(self, code: str) -> set[Effect]:
        """Those of every body that this code can reach."""
        found = {Effect(words_of(code))} if _assigns_in_a_module(code) else set()
        if not self._has_effects:
            return found
        for (name, body), effect in self._unread.items():
            words = words_of(body)
            for word in words:
                self._callers[word].add(name)
            self._spread(name, self._reached_by(words) | ({effect} if effect else set()))
        self._unread.clear()
        return found | self._reached_by(words_of(code) | {ANYWHERE})

    def _reached_by(self, words: frozenset[str]) -> set[Effect]:
        return {effect for word in words for effect in self._reached.get(word, ())}

    def _spread(self, name: str, effects: set[Effect]) -> None:
        waiting = [(name, effects)] if effects else []
        while waiting:
            name, effects = waiting.pop()
            if new := effects - self._reached.setdefault(name, set()):
                self._reached[name] |= new
                waiting += [(caller, new) for caller in self._callers.get(name, ())]
