"""Every memo table of the package, so that all can be bounded and cleared together."""

from typing import Any

from .limits import MAX_MEMO

_tables: list[dict[Any, Any]] = []


def memo_table() -> dict[Any, Any]:
    """A new table. It may be emptied at any time, so it holds only what can be worked out again."""
    table: dict[Any, Any] = {}
    _tables.append(table)
    return table


def trim_caches() -> None:
    """Empties the tables that are full. Called between queries, never inside one."""
    for table in _tables:
        if len(table) > MAX_MEMO:
            table.clear()


def clear_caches() -> None:
    """Forgets every memoized answer. Types stay interned for as long as something holds them."""
    for table in _tables:
        table.clear()
