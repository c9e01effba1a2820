"""The fast path in C, where it was built. Each function gives None for "ask the solver", and so does its stand-in."""

import os
from typing import Final, Literal

from ..caches import on_clearing
from ..terms import builtins, intern, order
from ..terms.nodes import Bound, Data, Head, Term, Tuple, Union, Value, Where

__all__ = ["IS_IN_USE", "decide", "meet", "plainly_disjoint", "static_parameters"]

# In the order of `Field` in terms.h.
_FIELDS: Final = {
    Term: "parts head flags loose variables size uses",
    Tuple: "elements tail length",
    Where: "lower upper body core usage name",
    Bound: "index",
    Head: "ancestors passes wrapper",
}
_LONGEST_VARARG: Final = 64


def _load() -> bool:
    if os.environ.get("SUBTYPING_PURE_PYTHON", "") not in ("", "0"):
        return False
    try:
        from . import _speedups
    except ImportError:
        return False
    # After a `git pull`, a checkout can still hold the build of an older release.
    if not all(hasattr(_speedups, name) for name in __all__ if name != "IS_IN_USE"):
        return False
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
    return True


IS_IN_USE: Final = _load()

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
