"""The fast path in C, where it was built. Each function gives None for "ask the solver", and so does its stand-in."""

import importlib.util
import os
from types import ModuleType
from typing import Final, Literal

from ..caches import on_clearing
from ..terms import builtins, intern, order
from ..terms.nodes import Bound, Data, Head, Term, Tuple, Union, Value, Where
from .sources import hash_of_sources

__all__ = ["IS_IN_USE", "WHY_NOT", "decide", "meet", "plainly_disjoint", "static_parameters"]

# In the order of `Field` in terms.h.
_FIELDS: Final = {
    Term: "parts head flags loose variables size uses",
    Tuple: "elements tail length",
    Where: "lower upper body core usage name",
    Bound: "index",
    Head: "ancestors passes wrapper",
}
_LONGEST_VARARG: Final = 64


def _load() -> str | None:
    """Why the native path cannot be used, or None once it is ready."""
    if os.environ.get("SUBTYPING_PURE_PYTHON", "") not in ("", "0"):
        return "SUBTYPING_PURE_PYTHON is set"
    if importlib.util.find_spec("._speedups", __name__) is None:
        return "the native path was not built"
    try:
        from . import _speedups

        # After a `git pull`, a checkout can still hold the build of an older release.
        if getattr(_speedups, "SOURCE_HASH", None) != hash_of_sources():
            return "the native path was built from other sources, so install again"
        _configure(_speedups)
    except (ImportError, OSError) as error:
        return str(error)
    return None


def _configure(_speedups: ModuleType) -> None:
    _speedups.configure(
        (Data, Tuple, Union, Where, Bound, Value),
        tuple(vars(kind)[name] for kind, names in _FIELDS.items() for name in names.split()),
        *(intern.ANY, intern.BOTTOM, intern.TYPE_HEAD, *builtins.KINDS, builtins.TYPEOF_BOTTOM),
        tuple(map(intern.integer, range(_LONGEST_VARARG))),
        tuple(map(intern.bound, range(_LONGEST_VARARG))),
        0,
        intern.PART,
        *(intern.data, intern.tuple_, intern.union, intern.where, order.compare),
    )
    on_clearing(_speedups.forget)


WHY_NOT: Final = _load()
IS_IN_USE: Final = WHY_NOT is None

if IS_IN_USE:
    from ._speedups import decide, meet, plainly_disjoint, static_parameters
else:

    def decide(left: object, right: object, /) -> bool | None:
        return None

    def plainly_disjoint(left: object, right: object, /) -> bool | None:
        return None

    def meet(left: object, right: object, /) -> Term | Literal[False] | None:
        return None

    def static_parameters(call: Term, signature: Term, /) -> tuple[Term, ...] | None:
        return None
