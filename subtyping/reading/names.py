"""What a name means where it stands: local scopes, then the module and what it uses, then Julia's library."""

import contextlib
from collections.abc import Iterator, Set
from functools import cache
from typing import Final

from ..errors import InvalidType, Unknowable
from ..queries import is_subtype
from ..syntax.evaluator import Function, Meaning
from ..syntax.scope import Scope, julia_library
from ..terms.build import Vararg
from ..terms.builtins import KIND_HEADS
from ..terms.nodes import CONCRETE, Term, Value
from .grammar import Syntax
from .values import Instance, Known, Module, Spoiled, argument_type

_ROOTS: Final = ("Base", "Core")
_BASE: Final = Module(("Base",))
_SUGGESTIONS: Final = 3
_DECLARED_TYPE: Final = "::"  # after a name, it makes the key of that variable's type


class UnknownName(InvalidType):
    pass


class Names:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.main = self.module = Module(())
        self.main.parent = self.main
        self._modules = [self.main]
        self.locals: tuple[dict[str, Known | Spoiled], ...] = ()  # the innermost scope first
        # In the body of a loop, to assign a global's name is to assign the global at the REPL, and not in a file.
        self.is_soft = False
        self.is_probing, self._suggestions_left = False, _SUGGESTIONS
        # What each name was found to mean outside the program. It holds until the name is assigned, or an import runs.
        self._looked_up: dict[str, dict[tuple[Module, bool], Known]] = {}

    @staticmethod
    @cache
    def builtin(name: str) -> Term:
        """One of Julia's own types, whatever the program calls by that name."""
        found = julia_library().find((name,))
        assert isinstance(found, Term)
        return found

    @contextlib.contextmanager
    def local_scope(self, soft: bool = False) -> Iterator[dict[str, Known | Spoiled]]:
        outer, was_soft = self.locals, self.is_soft
        self.locals, self.is_soft = ({}, *outer), soft and (not outer or was_soft)
        try:
            yield self.locals[0]
        finally:
            self.locals, self.is_soft = outer, was_soft

    @contextlib.contextmanager
    def outer_scope(self, all_the_way: bool = False) -> Iterator[None]:
        inner = self.locals
        self.locals = () if all_the_way else inner[1:]
        try:
            yield
        finally:
            self.locals = inner

    @contextlib.contextmanager
    def inside_module(self, name: str) -> Iterator[None]:
        outer = self.module
        if isinstance(outer.names.get(name), Module):
            self.scope.forget_module((*outer.path, name))
        outer.names[name] = self.module = Module((*outer.path, name), outer)
        self._modules.append(self.module)
        self._looked_up.pop(name, None)
        try:
            yield
        finally:
            self.module = outer

    def of_base(self, name: str) -> Known:
        return self.member(_BASE, name)

    def modules_among(self, words: Set[str]) -> set[str]:
        own = {w for module in self._modules for w in module.names.keys() & words if type(module.names[w]) is Module}
        return own | ({"Main", *_ROOTS} & words)

    def is_defined(self, module: Module, name: str | None) -> bool:
        """Julia's `isdefined`. Of the program's own modules we know what they have, and not what they lack."""
        if name and module.parent is None and len(module.path) == 1 and module.path[0] in _ROOTS:
            return julia_library().is_defined(module.path[0], name)
        if name and module.parent is None and julia_library().declaration((*module.path, name)):
            return True
        if name is None or isinstance(module.names.get(name, Spoiled("")), Spoiled):
            raise Unknowable("whether this name is defined is not known")
        return True

    def is_visible(self, name: str) -> bool:
        """Whether Julia itself would find a library type by this bare name, as we also find those that are private."""
        entries = self.scope.library.choices((name,)) if self.scope.library else []
        return not entries or entries[0][1] > 0

    def find(self, name: str) -> Known | None:
        """None for an unknown name."""
        self.is_probing = True
        try:
            return self.get(name)
        except UnknownName:
            return None
        finally:
            self.is_probing = False

    def get(self, name: str, strictly: bool = False) -> Known:
        """With `strictly`, a function or a constant of the library must be one that this module can see."""
        found = self.local(name)
        return self.member(self.module, name, strictly) if found is None else _unspoiled(name, found)

    def local(self, name: str) -> Known | Spoiled | None:
        for names in self.locals:
            if name in names:
                return names[name]
        return None

    def member(self, module: Module, name: str, strictly: bool = False) -> Known:
        found = self._own(module, name)
        if found is not None:
            return _unspoiled(name, found)
        if module.parent is not None:
            for used in module.usings:
                if name in used.exports and (offered := self._own(used, name)) is not None:
                    if found is not None and found != offered:
                        raise InvalidType(f"more than one module exports {name}; write its module")
                    found = offered
            if found is not None:
                rivals = self.scope.library.choices((name,)) if self.scope.library else []
                if rivals and rivals[0][1] > 1 and not _is_same(found, self.of_base(name)):
                    raise InvalidType(f"Base exports {name} too; write its module")
                return _unspoiled(name, found)
            if name in ("Main", *module.path[-1:]):
                return self.main if name == "Main" else module
        known = self._looked_up.setdefault(name, {})
        if (module, strictly) not in known:
            known[module, strictly] = self._from_library(module, name, strictly)
        return known[module, strictly]

    def _own(self, module: Module, name: str) -> Known | Spoiled | None:
        if name not in module.names and name in module.imports:
            return self.member(*module.imports[name])
        return module.names.get(name)

    def _from_library(self, module: Module, name: str, strictly: bool) -> Known:
        library = self.scope.library
        path = (name,) if module.parent else (*module.path, name)
        found = None
        for package in module.packages:
            inside = (*package, name)
            entries = library.choices(inside) if library else []
            if inside in self.scope.declared or any(entry[1] == 1 for entry in entries):
                found = found or self.scope.find(inside)
        # The names of the program's other modules are out of sight.
        others = self._modules if path not in self.scope.declared else [self.main]
        is_hidden = module.parent is not None and any(name in other.names for other in others if other is not module)
        lookup = library.find if library and is_hidden else self.scope.find
        if found is None and (found := lookup(path)) is not None and strictly and isinstance(found, Function):
            entries = library.choices(path) if library and module.parent and path not in self.scope.declared else []
            found = None if entries and entries[0][1] < 2 and library and library.find(path) == found else found
        if found is not None:
            return from_meaning(found)
        if name in _ROOTS or (library and library.has_module(path)) or self.scope.has_module(path):
            return Module(path)
        hint = next(
            (
                f"; if {used[0]} has it, give `--using {used[0]}`"
                for used in [*module.packages, path[:-1]]
                if self._is_missing(used)
            ),
            "",
        )
        # To look for a near name takes milliseconds, and nobody reads hundreds of suggestions.
        self._suggestions_left -= not self.is_probing
        is_brief = self.is_probing or self._suggestions_left < 0
        reason = f"unknown name {'.'.join(path)}" if is_brief else self.scope.unknown(path)
        raise UnknownName(reason + (hint or "; if a package has it, give `--using PACKAGE`"))

    def _is_missing(self, path: tuple[str, ...]) -> bool:
        return bool(path) and not (julia_library().has_module(path[:1]) or self.scope.has_module(path[:1]))

    def declare_type(self, name: str, declared: Term | None, is_global: bool) -> None:
        """After `x::T`, each value of `x` is converted. None is for a type that is not known."""
        self._holder(name, is_global)[name + _DECLARED_TYPE] = declared or Spoiled("")

    def _holder(self, name: str, is_global: bool) -> dict[str, Known | Spoiled]:
        if is_global or not self.locals:
            return self.module.names
        return next((names for names in self.locals if name in names or name + _DECLARED_TYPE in names), self.locals[0])

    def spoil_variables(self, names: Set[str] | None, reason: str) -> None:
        """Those in every module and every open scope. None stands for all names."""
        inner = self.module
        for self.module in self._modules:  # noqa: B020
            for name in list(self.module.variables if names is None else self.module.variables & names):
                self.assign(name, Spoiled(reason), is_global=True)
        self.module = inner
        for own in self.locals if names else ():
            own.update({name: Spoiled(reason) for name in own.keys() & (names or ()) if not _is_function(own[name])})

    def assign(self, name: str, value: Known | Spoiled, is_global: bool = False, is_constant: bool = False) -> None:
        holder = self._holder(name, is_global)
        if (declared := holder.get(name + _DECLARED_TYPE)) and not isinstance(value, Spoiled):
            value = _converted(value, declared)
        if holder is not self.module.names:
            holder[name] = value
            if not (self.is_soft and name in self.module.variables):
                return
            value = Spoiled("is assigned in a loop, where the REPL and a file differ on its scope")
        self.module.names[name] = value
        self._looked_up.pop(name, None)
        if not is_constant:
            self.module.variables.add(name)
        # The universe gets it too, for the questions that come after the program.
        path = (*self.module.path, name)
        meaning = (value.parameter or Function(value.type)) if isinstance(value, Instance) else value
        self.scope.update({path: meaning} if isinstance(value, Term | Vararg | Instance) else {}, without=path)  # type: ignore[dict-item]

    def run_import(self, statement: Syntax) -> None:
        self._looked_up.clear()
        for clause in statement.parts:
            if clause.kind == "selected_import":
                source = self._module_at(clause.parts[0])
                for item in clause.parts[1:]:
                    old, new = item.parts if item.kind == "import_alias" else (item, item)
                    alias = new.text.strip("(:)") or ":"
                    if statement.kind == "import_statement":
                        self.module.only_used.discard(alias)
                    elif alias not in self.module.imports:
                        self.module.only_used.add(alias)
                    self.module.imports[alias] = source, old.text.strip("(:)") or ":"
                continue
            old, new = clause.parts if clause.kind == "import_alias" else (clause, clause)
            name = old.text.rpartition(".")[2].strip("(:)")
            alias = name if new is old else new.text
            if statement.kind == "import_statement" and "." in old.text.lstrip("."):
                self.module.imports[alias] = self._module_at(old, drop_last=True), name
                self.module.only_used.discard(alias)
                continue
            self.module.names[alias] = found = self._module_at(old)
            if statement.kind == "using_statement" and found.parent is None:
                self.module.packages[found.path] = None
            elif statement.kind == "using_statement":
                self.module.usings.append(found)

    def _module_at(self, path: Syntax, drop_last: bool = False) -> Module:
        text = path.text.rpartition(".")[0] if drop_last else path.text
        steps = text.lstrip(".").split(".")
        module = self.module
        for _ in range(len(text) - len(text.lstrip(".")) - 1):
            module = module.parent or module
        if not text.startswith("."):
            known = self.main if steps[0] == "Main" else self.main.names.get(steps[0])
            module, steps = known if isinstance(known, Module) else Module((steps[0],)), steps[1:]
        for step in steps:
            inner = module if module.path[-1:] == (step,) else module.names.get(step)
            module = inner if isinstance(inner, Module) else Module((*(() if module.parent else module.path), step))
        return module


def from_meaning(meaning: Meaning) -> Known:
    if isinstance(meaning, Value):
        name = {bool: "Bool", int: "Int64", float: "Float64", str: "Symbol"}.get(type(meaning.python))
        found = julia_library().find((name,)) if name else None
        return Instance(found, meaning) if isinstance(found, Term) else meaning
    return Instance(meaning.type) if isinstance(meaning, Function) else meaning


def _is_same(first: Known | Spoiled, second: Known) -> bool:
    return first is second or (
        isinstance(first, Instance) and isinstance(second, Instance) and first.type is second.type
    )


def _is_function(value: Known | Spoiled) -> bool:
    return isinstance(value, Instance) and value.type.head is not None and value.type.head.is_function


def _converted(value: Known, declared: Known | Spoiled) -> Known | Spoiled:
    with contextlib.suppress(Unknowable):
        if isinstance(declared, Term) and is_subtype(argument_type(value), declared):
            return value
    is_known = isinstance(declared, Term) and declared.flags & CONCRETE and declared.head not in KIND_HEADS
    return (
        Instance(declared) if isinstance(declared, Term) and is_known else Spoiled("is converted to its declared type")
    )


def _unspoiled(name: str, value: Known | Spoiled) -> Known:
    if isinstance(value, Spoiled):
        raise Unknowable(f"{name} {value.reason}")
    return value
