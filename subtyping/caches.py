"""Every memo table of the package, so that all can be bounded and cleared together."""

from collections.abc import Callable
from typing import Any

from .limits import MAX_MEMO

_tables: list[dict[Any, Any]] = []
_clearers: list[Callable[[], None]] = []


class _Tally:
    """The entries in the inner tables of nested ones, which `len` does not see."""

    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0


nested = _Tally()


def memo_table() -> dict[Any, Any]:
    """A new table. It may be emptied at any time, so it holds only what can be worked out again."""
    table: dict[Any, Any] = {}
    _tables.append(table)
    return table


def on_clearing(clear: Callable[[], None]) -> None:
    """For a memo that is no dict, and bounds itself."""
    _clearers.append(clear)


def trim_caches() -> None:
    """Empties the tables if they are full. Called between queries, never inside one."""
    if nested.count > MAX_MEMO or max(map(len, _tables)) > MAX_MEMO:
        clear_caches()


def clear_caches() -> None:
    """Forgets every memoized answer. Types stay interned for as long as something holds them."""
    nested.count = 0
    for table in _tables:
        table.clear()
    for clear in _clearers:
        clear()
