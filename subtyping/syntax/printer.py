"""Prints terms in Julia's syntax. The text parses back to the same term."""

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Final

from ..stack import with_deep_stack
from ..terms.binding import instantiate, open_binders, subterms
from ..terms.intern import ANY, BOTTOM, TUPLE_HEAD, new_variable
from ..terms.nodes import Data, Head, Offset, Term, Tuple, Union, Value, Var, Where
from .aliases import Aliases, as_alias, written_aliases
from .lexer import PLAIN_NAME, spelled, spelled_path

# A term with more nodes than this, counted as a tree, has its shared parts named by `let`.
_LARGEST_TREE: Final = 20_000
_SMALLEST_SHARED: Final = 6
_LONGEST_RUN: Final = 3
_ARRAY_PREFIXES: Final[dict[tuple[str, ...], str]] = {("Core", "Array"): "", ("Core", "AbstractArray"): "Abstract"}
_ARRAY_NAMES: Final = {"1": "Vector", "2": "Matrix"}
_RESERVED: Final = ("Any", "Tuple", "NTuple", "Union", "Vararg", "Vector", "Matrix", "where", "end", "let")


def show(term: Term, names: Mapping[Head, str] | None = None) -> str:
    """`names` are written in place of the heads' own, or of their functions'."""
    if term.loose:
        # A part of a `where` type, whose variables have their names further out.
        outer = [new_variable(f"_{n}", BOTTOM, ANY) for n in range(term.loose.bit_length(), 0, -1)]
        term = with_deep_stack(lambda: instantiate(term, outer))
    return with_deep_stack(lambda: Printer(term, names).shared(term))


def show_qualified(term: Term) -> str:
    """With every module written out, so that no name of a Julia session can hide another."""
    heads = {node.head for node in subterms(term) if type(node) is Data}
    return show(term, {head: spelled_path(head.path) for head in heads})


def show_briefly(term: Term, width: int = 240, aliases: Aliases = ()) -> str:
    """For messages: the text, with the middle left out if it is long."""
    text = with_deep_stack(lambda: Printer(term, aliases=aliases or written_aliases.get()).shared(term))
    return text if len(text) <= width else f"{text[: width * 2 // 3]} … {text[-width // 3 :]}"


class Printer:
    def __init__(self, root: Term, heads: Mapping[Head, str] | None = None, aliases: Aliases = ()) -> None:
        self._heads, self._aliases = heads or {}, aliases
        nodes = subterms(root)
        self._sharing = root.size > max(_LARGEST_TREE, 8 * sum(len(node.parts) for node in nodes))
        self._names: dict[Term, str] = {variable: spelled(variable.name or "T") for variable in root.variables}
        names = [self._heads.get(node.head, node.head.name).partition(".")[0] for node in nodes if node.head]
        self._taken = {*_RESERVED, *names, *self._names.values()}
        self._last_suffix: dict[str, int] = {}
        self._last_where = ""  # the newest text that ends in a `where`, and so needs parentheses in a bound

    def _name_of(self, head: Head) -> str:
        if head not in self._heads:
            return head.name
        return f"typeof({self._heads[head]})" if head.is_function else self._heads[head]

    def _fresh(self, hint: str) -> str:
        hint = hint if PLAIN_NAME.fullmatch(hint) or hint.startswith("#") else "T"
        name = spelled(hint)
        while name in self._taken:
            self._last_suffix[hint] = self._last_suffix.get(hint, 0) + 1
            name = spelled(f"{hint}{self._last_suffix[hint]}")
        self._taken.add(name)
        return name

    def _forget(self, terms: list[Term]) -> None:
        for term in terms:
            self._taken.discard(self._names.pop(term))
        self._last_suffix.clear()

    def shared(self, term: Term) -> str:
        """The text of a term, inside a `let` for its repeated parts if the whole is too large without."""
        if not self._sharing:
            return self.text(term)
        nodes = subterms(term, lambda node: node not in self._names and type(node) is not Var)
        uses = Counter(part for node in nodes for part in node.parts)
        repeated = [node for node in nodes if uses[node] > 1 and node.size >= _SMALLEST_SHARED and not node.loose]
        bindings = []
        for node in repeated:
            text = self.text(node)
            self._names[node] = self._fresh("t")
            bindings.append(f"{self._names[node]} = {text}")
        body = self.text(term)
        self._forget(repeated)
        return f"(let {', '.join(bindings)}; {body} end)" if bindings else body

    def text(self, term: Term) -> str:
        known = self._names.get(term)
        if known:
            return known
        if self._aliases and type(term) in (Union, Where) and (found := as_alias(term, self._aliases)):
            return f"{found[0]}{{{', '.join(map(self.text, found[1]))}}}" if found[1] else found[0]
        if type(term) is Data:
            return self._applied(term, [self.text(part) for part in term.parts])
        if type(term) is Tuple:
            return self._tuple(term)
        if type(term) is Union:
            return f"Union{{{', '.join([self.text(member) for member in term.parts])}}}"
        if type(term) is Where:
            return self._where(term)
        if type(term) is Offset:
            return f"at least {term.count}" if term.base is ANY else f"{self.text(term.base)} + {term.count}"
        return term.text if type(term) is Value else "_"

    def _applied(self, term: Data, arguments: list[str]) -> str:
        name = self._name_of(term.head)
        if _has_array_aliases(term.head) and len(arguments) == 2 and arguments[1] in _ARRAY_NAMES:
            module = "Base." if term.head in self._heads else ""
            name = module + _ARRAY_PREFIXES[term.head.path] + _ARRAY_NAMES[arguments.pop()]
        while arguments and not arguments[-1]:
            arguments.pop()
        return f"{name}{{{', '.join(arguments)}}}" if arguments else name

    def _tuple(self, term: Tuple) -> str:
        if term is TUPLE_HEAD.wrapper:
            return "Tuple"
        if term.tail is None and len(term.elements) > _LONGEST_RUN and len(set(term.elements)) == 1:
            return f"NTuple{{{len(term.elements)}, {self.text(term.elements[0])}}}"
        if term.tail is not None and term.length is not None and not term.elements:
            return f"NTuple{{{self.text(term.length)}, {self.text(term.tail)}}}"
        items = [self.text(element) for element in term.elements]
        if term.tail is not None:
            items.append(f"Vararg{{{', '.join([self.text(part) for part in term.parts[len(items) :]])}}}")
        return f"Tuple{{{', '.join(items)}}}"

    def _where(self, term: Where) -> str:
        if term.head is not None and term is term.head.wrapper:
            return self._name_of(term.head)
        variables, body = open_binders(term)
        inline = {} if term.is_twin else _inline_variables(variables, body)
        named = variables[: len(variables) - len(inline)]
        binders = []
        for variable in named:
            binders.append(self.binder(variable))
        text = self._with_inline(body, inline) if inline else self.shared(body)
        self._forget(list(named))
        if not binders:
            return text
        self._last_where = f"{text} where {binders[0] if len(binders) == 1 else '{' + ', '.join(binders) + '}'}"
        return self._last_where

    def binder(self, variable: Var, name: str = "") -> str:
        lower, upper = self._bound(variable.lower), self._bound(variable.upper)
        name = self._names[variable] = name or self._fresh(variable.name)
        if variable.lower is BOTTOM:
            return name if variable.upper is ANY else f"{name}<:{upper}"
        return f"{name}>:{lower}" if variable.upper is ANY else f"{lower}<:{name}<:{upper}"

    def _bound(self, term: Term) -> str:
        text = self.shared(term)
        return f"({text})" if type(term) is Where and text is self._last_where else text

    def _with_inline(self, body: Term, inline: Mapping[Term, bool]) -> str:
        """`Vector{<:Real}`, and `Array{Int}` for a last parameter that keeps its declared bounds."""
        assert type(body) is Data
        arguments = []
        for part in body.parts:
            if type(part) is not Var or part not in inline:
                arguments.append(self.shared(part))
            elif inline[part]:
                arguments.append("")
            else:
                arguments.append(
                    f"<:{self._bound(part.upper)}" if part.lower is BOTTOM else f">:{self._bound(part.lower)}"
                )
        return self._applied(body, arguments)


def _has_array_aliases(head: Head) -> bool:
    return head.is_julias and head.path in _ARRAY_PREFIXES


def _inline_variables(variables: list[Var], body: Term) -> dict[Term, bool]:
    """The innermost variables that need no name, each with whether it can be left out altogether."""
    inline: dict[Term, bool] = {}
    if type(body) is not Data:
        return inline
    parts = list(body.parts)
    trailing = True
    if _has_array_aliases(body.head) and type(parts[1]) is Value and parts[1].text in _ARRAY_NAMES:
        parts.pop()
    for variable in reversed(variables):
        others = itertools.chain(body.parts, *[other.parts for other in variables])
        if variable not in parts or sum(variable in other.variables for other in others) > 1:
            break
        position = parts.index(variable)
        declared = body.head.parameters[position]
        trailing = trailing and position == len(parts) - 1 and declared.parts == variable.parts
        if not trailing and (variable.lower is BOTTOM) == (variable.upper is ANY):
            break
        inline[variable] = trailing
        del parts[position:]
    return inline
