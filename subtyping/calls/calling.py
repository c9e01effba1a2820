"""The warm path of a call: from the classes of the arguments to the code to run. `native/calls.c` does the same.

A call is its values, those passed by name last, and those names. Caches know a class by a weak reference.
"""

import types
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Final
from weakref import ref

from .. import native

Code = Callable[..., Any]
Resolve = Callable[[tuple[Any, ...], tuple[str, ...]], Code]
_ABSENT: Final = object()
_LEAST_PRUNED: Final = 256

# A `staticmethod` calls its function from C, so a call pays for no `__call__` frame and no `self`.
_Callable = staticmethod[..., Any] if TYPE_CHECKING else staticmethod


class Cache:
    """`by_count[n][class 1]...[class n]` is the code for n values. With names, `by_names[names]` is such a list."""

    def __init__(self) -> None:
        self.by_count: list[Any] = [None, {}, {}]
        self.by_names: dict[tuple[str, ...], list[Any]] = {}
        self._count, self._prune_at = 0, _LEAST_PRUNED

    def remember(self, values: tuple[Any, ...], names: tuple[str, ...], code: Code) -> None:
        levels = self.by_names.setdefault(names, [None]) if names else self.by_count
        levels += [{} for _ in range(len(values) + 1 - len(levels))]
        keys: list[Any] = [len(values), *[ref(type(value)) for value in values]]
        level: Any = levels
        for key in keys[:-1]:
            level = level[key] if level is levels else level.setdefault(key, {})
        level[keys[-1]] = code
        self._count += 1
        if self._count > self._prune_at:
            self._count = sum(_pruned(top) for each in (self.by_count, *self.by_names.values()) for top in each[1:])
            self._prune_at = max(_LEAST_PRUNED, 2 * self._count)

    def clear(self) -> None:
        self.by_count[0], self._count = None, 0
        for level in *self.by_count[1:], self.by_names:
            level.clear()


def _pruned(level: Any) -> int:
    """Drops the entries of classes that are gone, and counts the rest."""
    if type(level) is not dict:
        return 1
    for key in [key for key in list(level) if key() is None]:
        level.pop(key, None)
    return sum(map(_pruned, list(level.values())))


class Caller(_Callable):  # type: ignore[misc,valid-type]
    """Calls the code in a `Cache`, or else what `resolve` gives. In a class, it is a method."""

    def __init__(self, by_count: list[Any], by_names: dict[tuple[str, ...], list[Any]], resolve: Resolve) -> None:
        unary, binary = by_count[1:3]

        def call(first: Any = _ABSENT, second: Any = _ABSENT, /, *rest: Any, **keywords: Any) -> Any:
            if not (rest or keywords or first is _ABSENT):
                if second is _ABSENT:
                    return (unary.get(ref(type(first))) or resolve((first,), ()))(first)
                level = binary.get(ref(type(first)))
                return ((level and level.get(ref(type(second)))) or resolve((first, second), ()))(first, second)
            arguments = () if first is _ABSENT else (first,) if second is _ABSENT else (first, second, *rest)
            values, names = (*arguments, *keywords.values()), tuple(keywords)
            try:
                code = (by_names[names] if names else by_count)[len(values)]
                for value in values:
                    code = code[ref(type(value))]
            except LookupError:
                code = None
            # Outside the handler, so that a failed call shows no KeyError.
            return (code or resolve(values, names))(*arguments, **keywords)

        super().__init__(call)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)


def guarded(current: Callable[[], object], token: object, code: Code, resolve: Resolve) -> Code:
    """`code` for as long as `current()` is `token`, and from then on what `resolve` gives."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        chosen = code if current() == token else resolve((*arguments, *keywords.values()), tuple(keywords))
        return chosen(*arguments, **keywords)

    return call


def switch(position: int, key: Callable[[Any], object], table: dict[Hashable, Code], resolve: Resolve) -> Code:
    """A further dispatch, for when the classes do not settle it: on the key of the value at this position."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        values = (*arguments, *keywords.values()) if keywords else arguments
        return (table.get(key(values[position])) or resolve(values, tuple(keywords)))(*arguments, **keywords)

    return call


if native.IS_IN_USE and not TYPE_CHECKING:
    from ..native import _speedups

    Caller, guarded, switch = _speedups.Caller, _speedups.guarded, _speedups.switch
