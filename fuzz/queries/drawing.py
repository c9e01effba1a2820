"""Random small types of every legal shape, as Julia text, over the names of a universe."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from random import Random
from typing import Final, NamedTuple

import subtyping
from subtyping import Applied, InvalidType, Universe, WhereOf

# For a universe that declares nothing of its own.
BASE_NAMES: Final = ("Int64", "Float64", "String", "Real", "Vector", "AbstractVector", "Ref", "Pair")
_VALUES: Final = ("1", "2", ":a", "true", "(1, :a)")


class Tree(NamedTuple):
    """A concrete type."""

    name: str
    parts: Sequence[Tree] = ()

    def __str__(self) -> str:
        return f"{self.name}{{{', '.join(map(str, self.parts))}}}" if self.parts else self.name


class Vocabulary:
    """Names sorted by what they can do. A text may still break a declared bound, so the caller parses it."""

    def __init__(self, universe: Universe, names: Sequence[str] = ()) -> None:
        self.arity: dict[str, int] = {}
        self.wider: dict[str, str] = {}
        self.is_abstract: dict[str, bool] = {}
        names = (
            names
            or [name for name, term in universe.declared().items() if term.head and not term.head.is_function]
            or BASE_NAMES
        )
        terms = {name: universe.parse(name) for name in names}
        for name, term in terms.items():
            self.arity[name], shape = 0, subtyping.view(term)
            while isinstance(shape, WhereOf):
                self.arity[name], shape = self.arity[name] + 1, subtyping.view(shape.body)
            self.is_abstract[name] = not isinstance(shape, Applied) or shape.is_abstract
        for name, term in terms.items():
            for other, above in terms.items():
                with contextlib.suppress(InvalidType):
                    if other != name and self.arity[other] == self.arity[name] and subtyping.is_subtype(term, above):
                        self.wider.setdefault(name, other)
        self.concrete = self._named(0, False) or ["DataType"]
        self.abstract = self._named(0, True) or ["Any"]
        self.boxes = self._named(1, False) or self._named(1, True) or ["Type"]
        self.generic = [name for name in terms if self.arity[name]]
        self.leaves = [*self.concrete, self.concrete[0], *self.abstract, "Any", *self.generic[:3], "DataType"]

    def _named(self, arity: int, abstract: bool) -> list[str]:
        return [name for name, count in self.arity.items() if (count, self.is_abstract[name]) == (arity, abstract)]


class Drawer:
    def __init__(self, words: Vocabulary, random: Random) -> None:
        self._words, self._random = words, random

    def text(self, depth: int, scope: Sequence[str] = (), binders: bool = True) -> str:
        words, random = self._words, self._random

        def part() -> str:
            return self.text(depth - 1, scope, binders)

        if depth <= 0 or random.randrange(6) == 0:
            return random.choice(scope if scope and random.randrange(3) else words.leaves)
        shape = random.choice(["tuple", "union", "name", "tuple", "name", "vararg", *["where"] * 3 * binders, "rare"])
        box = words.boxes[0]
        if shape == "tuple":
            return f"Tuple{{{', '.join(part() for _ in range(random.randint(1, 3)))}}}"
        if shape == "union":
            return f"Union{{{part()}, {part()}}}"
        if shape == "name":
            name = random.choice([*words.generic, "Type"])
            return f"{name}{{{', '.join(part() for _ in range(words.arity.get(name, 1)))}}}"
        if shape == "rare":
            forms = [f"{box}{{{random.choice(_VALUES)}}}", f"{box}{{Union{{}}}}", "Tuple{}", "UnionAll", "NTuple{2, @}"]
            forms += [f"{box}{{<:@}}", f"{words.wider.get(words.boxes[-1], box)}{{>:@}}"] if binders else []
            return random.choice(forms).replace("@", part())
        if shape == "vararg":
            first = f"{part()}, " * random.randrange(2)
            if binders and random.randrange(3) == 0:
                return f"(Tuple{{{box}{{N}}, {first}Vararg{{{part()}, N}}}} where N)"
            return f"Tuple{{{first}Vararg{{{part()}}}}}"
        if len(scope) >= 3:
            return part()
        name = f"T{len(scope)}"
        limit = random.choice(scope) if scope and random.randrange(2) else self.text(min(depth - 1, 1), scope)
        upper = f"{name}<:{limit}"
        bound = random.choice([name, name, upper, upper, f"{name}>:{limit}", f"{words.concrete[0]}<:{upper}"])
        return f"({self.text(depth, [*scope, name])} where {bound})"

    def concrete(self, depth: int) -> Tree:
        words, random = self._words, self._random
        if depth <= 0 or random.randrange(4) == 0:
            return Tree(random.choice(words.concrete))
        name = random.choice(["Tuple", "Tuple", *[name for name in words.generic if not words.is_abstract[name]]])
        return Tree(name, [self.concrete(depth - 1) for _ in range(words.arity.get(name) or random.randint(2, 3))])

    def call(self, depth: int = 2) -> Tree:
        return Tree("Tuple", [self.concrete(depth) for _ in range(self._random.randint(1, 3))])

    def above(self, tree: Tree) -> str:
        """A type that is, nearly always, above the concrete one."""
        variables: dict[tuple[str, int], str] = {}
        body, wider = self._widened(tree, variables), self._words.wider
        bounds = [f"{v}<:{wider[part]}" if part in wider and edit else v for (part, edit), v in variables.items()]
        return f"{body} where {{{', '.join(bounds)}}}" if bounds else body

    def _widened(self, tree: Tree, variables: dict[tuple[str, int], str], covariant: bool = True) -> str:
        name, edit = tree.name, self._random.randrange(8)
        if edit < 2:
            return variables.setdefault((str(tree), edit), f"V{len(variables)}")
        texts = [self._widened(part, variables, covariant and name == "Tuple") for part in tree.parts]
        if edit == 2 and covariant:
            if name == "Tuple":
                texts[-2:] = [f"Vararg{{Union{{{', '.join(texts[-2:])}}}}}"]
            name = self._words.wider.get(name, name)
        text = f"{name}{{{', '.join(texts)}}}" if texts else name
        return f"Union{{{text}, {self.text(1, list(variables.values()))}}}" if edit == 3 and covariant else text

    def chained_above(self, tree: Tree) -> str:
        """A type in which one variable bounds another. Some of them are above the concrete one."""
        random, low, high = self._random, self._words.concrete[0], self._words.abstract[0]
        first = random.choice(["V0", "V0", f"V0<:{high}", f"V0>:{low}"])
        second = random.choice(["V1<:V0", "V1<:V0", "V1>:V0", f"V1<:Union{{{low}, V0}}", "V1<:Tuple{V0}"])
        third = random.choice(["V2", "V2<:V1", "V2<:V0"])
        return f"{self._chained(tree, ['V0', 'V1', 'V2'])} where {{{first}, {second}, {third}}}"

    def _chained(self, tree: Tree, names: list[str]) -> str:
        words, random = self._words, self._random
        edit = random.randrange(9)
        if edit < 3 or (edit < 6 and tree.name != "Tuple"):
            above = words.wider.get(tree.name) if not tree.parts else None
            return random.choice([*names, *names, "Any", above] if above else [*names, "Any"])
        if tree.name != "Tuple":
            return str(tree)
        own = [f"V{7 + len(names)}"] if edit == 8 else []
        texts = [self._chained(part, names + own) for part in tree.parts]
        if random.randrange(3) == 0:
            texts[-1] = f"Vararg{{{texts[-1]}}}"
        elif random.randrange(5) == 0:
            other = random.choice([*names, words.concrete[0], f"{words.boxes[0]}{{{names[0]}}}"])
            texts[-1] = f"Union{{{texts[-1]}, {other}}}"
        text = f"Tuple{{{', '.join(texts)}}}"
        return f"({text} where {own[0]}<:{random.choice(names)})" if own else text

    def nested_tuples(self, depth: int = 2) -> Tree:
        if depth == 0 or (depth < 2 and self._random.randrange(2)):
            return Tree(self._random.choice(self._words.concrete))
        return Tree("Tuple", [self.nested_tuples(depth - 1) for _ in range(self._random.randint(1, 3))])

    def widening(self, count: int = 2) -> list[str]:
        """A concrete tuple, and types that are meant to be above it."""
        tree = self.call()
        return [str(tree), *[self.above(tree) for _ in range(count)]]

    def chain(self, count: int = 2) -> list[str]:
        tree = self.nested_tuples()
        return [str(tree), *[self.chained_above(tree) for _ in range(count)]]

    def pair(self) -> list[str]:
        """Independent types are almost never related, so half the pairs come from one concrete type."""
        if self._random.randrange(2):
            return self._random.choice([self.widening, self.widening, self.chain])()[1:]
        return [self.text(self._random.randint(1, 3)) for _ in range(2)]

    def cover(self) -> list[str]:
        """A tuple of unions and a union of tuples, with no variable."""
        words, random = self._words, self._random
        width = random.randint(2, 4)

        def row(choices: list[str]) -> str:
            unions = [f"Union{{{', '.join(random.choice(choices) for _ in range(3))}}}" for _ in range(width)]
            return f"Tuple{{{', '.join(unions)}}}"

        rows = [row([*words.concrete * 2, *words.abstract, "Any"]) for _ in range(random.randint(2, 7))]
        return [row([*words.concrete, *words.abstract]), f"Union{{{', '.join(rows)}}}"]

    def plain(self, depth: int) -> str:
        """Names, tuples and unions only, which the simplest checker can read."""
        words, random = self._words, self._random
        if depth <= 0:
            return random.choice([*words.concrete, *words.concrete, *words.abstract, "Any"])
        name, count = random.choice([("Union", 2), ("Tuple", 1), ("Tuple", 2), ("Tuple", 2)])
        return f"{name}{{{', '.join(self.plain(random.randrange(depth)) for _ in range(count))}}}"

    def signature(self, width: int) -> str:
        """A short tuple with a variable or two, as methods have."""
        words, random = self._words, self._random
        low, high, box = words.concrete[0], words.abstract[0], words.boxes[0]
        slots = [
            low,
            low,
            high,
            "Any",
            "T",
            "T",
            "T",
            "S",
            f"Union{{{low}, {words.concrete[-1]}}}",
            f"Union{{T, {low}}}",
        ]
        slots += [f"{box}{{T}}", f"{box}{{<:T}}", f"{box}{{{low}}}", box, "Type{T}", f"Type{{{low}}}", "DataType"]
        elements = [random.choice(slots[: random.choice([10, len(slots)])]) for _ in range(width)]
        if random.randrange(4) == 0:
            elements[-1] = f"Vararg{{{elements[-1]}}}"
        text = f"Tuple{{{', '.join(elements)}}}"
        first = random.choice(["T", "T", f"T<:{high}", f"T>:{low}", f"T<:{slots[8]}"])
        binders = (
            [first, random.choice(["S", "S<:T"])] if "S" in elements else ([first] if re.search(r"\bT\b", text) else [])
        )
        return f"{text} where {{{', '.join(binders)}}}" if binders else text
