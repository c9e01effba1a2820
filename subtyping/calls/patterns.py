"""What an annotation asks of a value, once it has been read."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, TypeAlias

from ..terms.nodes import Term


@dataclass(frozen=True)
class Instance:
    kind: type
    unread: str = ""  # the annotation, if it says more than dispatch can check: `Iterator[int]`


@dataclass(frozen=True)
class Exactly:
    kind: type
    value: object


@dataclass(frozen=True)
class Lattice:
    """`Annotated[pattern, term]`."""

    pattern: "Pattern"
    term: Term


@dataclass(frozen=True)
class Either:
    members: tuple["Pattern", ...]


@dataclass(frozen=True)
class Holding:
    """A container whose first elements fit `fixed`, and all others `rest`. The elements of a mapping are its keys."""

    kind: type
    fixed: tuple["Pattern", ...]
    rest: "Pattern | None"
    values: "Pattern | None" = None  # those of a mapping, or the scalar type of an array


@dataclass(frozen=True)
class Variable:
    variable: Any
    bounds: tuple[type, ...]


@dataclass(frozen=True)
class Subclass:
    of: Variable | tuple[type, ...]


@dataclass(frozen=True)
class Again:
    """A recursive alias, inside its own meaning. `meaning` has that pattern, once it has been read."""

    name: str
    meaning: list["Pattern"] = field(compare=False, repr=False)


Pattern: TypeAlias = Instance | Exactly | Lattice | Either | Holding | Variable | Subclass | Again
ANYTHING: Final = Instance(object)


def inside(pattern: Pattern) -> list[Pattern]:
    if isinstance(pattern, Holding):
        return [part for part in (*pattern.fixed, pattern.rest, pattern.values) if part is not None]
    if isinstance(pattern, Subclass):
        return [pattern.of] if isinstance(pattern.of, Variable) else []
    return (
        list(pattern.members)
        if isinstance(pattern, Either)
        else [pattern.pattern]
        if isinstance(pattern, Lattice)
        else []
    )


def parts_of(pattern: Pattern) -> list[Pattern]:
    """The pattern and all that is in it."""
    return [pattern, *[part for each in inside(pattern) for part in parts_of(each)]]


def depth_of(pattern: Pattern) -> int:
    """How many containers deep it looks, with each recursive alias taken once."""
    return isinstance(pattern, Holding) + max(map(depth_of, inside(pattern)), default=0)


def classes_in(pattern: Pattern) -> list[type]:
    found: list[type] = []
    for part in parts_of(pattern):
        if isinstance(part, Instance | Exactly | Holding):
            found.append(part.kind)
        elif isinstance(part, Variable):
            found += part.bounds
        elif isinstance(part, Subclass):
            found += [type] if isinstance(part.of, Variable) else [type, *part.of]
    return found


def uses_in(patterns: Iterable[Pattern]) -> Counter[Any]:
    """How often each `TypeVar` is written. One that is written once ties nothing together."""
    return Counter(part.variable for pattern in patterns for part in parts_of(pattern) if isinstance(part, Variable))


def shape_of(patterns: Sequence[Pattern], as_written: bool) -> Hashable:
    """Equal for rows that take the same values; or, `as_written`, for rows of equal annotations."""
    uses = uses_in(patterns)
    numbers = {variable: number for number, variable in enumerate(uses)}

    def members(pattern: Pattern) -> list[Pattern]:
        if isinstance(pattern, Variable) and uses[pattern.variable] == 1 and not as_written:
            return list(map(Instance, pattern.bounds))
        if isinstance(pattern, Either):
            return [member for each in pattern.members for member in members(each)]
        return [Instance(pattern.kind)] if isinstance(pattern, Instance) and not as_written else [pattern]

    def is_absorbed(member: Pattern, others: list[Pattern]) -> bool:
        kinds = [other.kind for other in others if isinstance(other, Instance) and other != member]
        return isinstance(member, Instance | Exactly | Holding) and any(kind in member.kind.__mro__ for kind in kinds)

    def shape(pattern: Pattern | None) -> Hashable:
        found = members(pattern) if pattern else []
        return frozenset(
            one(member) for member in found if as_written or not is_absorbed(member, found)
        ), pattern is None

    def one(pattern: Pattern) -> Hashable:
        if isinstance(pattern, Holding):
            return pattern.kind, tuple(map(shape, pattern.fixed)), shape(pattern.rest), shape(pattern.values)
        if isinstance(pattern, Subclass):
            return type, shape(
                pattern.of if isinstance(pattern.of, Variable) else Either(tuple(map(Instance, pattern.of)))
            )
        if isinstance(pattern, Variable):
            return numbers[pattern.variable], frozenset(pattern.bounds)
        return (shape(pattern.pattern), pattern.term) if isinstance(pattern, Lattice) else pattern

    return tuple(map(shape, patterns))
