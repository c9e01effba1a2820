"""What a stack of Julia's runtime says: which query it is in, and what asked it."""

import itertools
from collections.abc import Sequence
from typing import Final

from ..queries.families import INTERSECT, SPECIFICITY, SUBTYPE
from .debugger import Frame

EQUAL: Final = "equal"
# The ways into `subtype.c`, each with its operation and the names of its two types.
ENTRIES: Final = {
    "jl_type_intersection_env_s": (INTERSECT, "a", "b"),
    "jl_types_equal": (EQUAL, "a", "b"),
    "jl_subtype_env": (SUBTYPE, "x", "y"),
    "jl_obvious_subtype": (SUBTYPE, "x", "y"),
    "jl_type_morespecific": (SPECIFICITY, "a", "b"),
    "jl_method_morespecific": (SPECIFICITY, "ma->sig", "mb->sig"),
    "jl_type_morespecific_no_subtype": (SPECIFICITY, "a", "b"),
    # These are inside one of the above, and serve where its arguments are optimized away.
    "intersect_all": (INTERSECT, "x", "y"),
    "forall_exists_subtype": (SUBTYPE, "x", "y"),
    "type_morespecific_": (SPECIFICITY, "a", "b"),
}
INFERENCE: Final = "inference"
ADDING: Final = "adding a method"
_ACTIVITIES: Final = {
    ADDING: ("jl_method_def", "jl_method_table_insert", "jl_method_table_activate", "jl_method_table_add"),
    "building a type": ("jl_type_union", "jl_apply_type", "jl_f_apply_type", "jl_type_unionall", "inst_datatype_inner"),
    "dispatch": ("jl_lookup_generic_", "jl_apply_generic", "jl_mt_assoc_by_type", "jl_gf_invoke"),
}


def outermost_query(frames: Sequence[Frame]) -> Frame | None:
    return next((frame for frame in reversed(frames) if frame.function in ENTRIES), None)


def inference_frame(frames: Sequence[Frame]) -> Frame | None:
    return next((frame for frame in frames if frame.function == "jl_type_infer"), None)


def activity(frames: Sequence[Frame], query: Frame) -> str:
    """What Julia was doing that made it ask."""
    above = [frame for frame in frames if frame.level > query.level]
    if inference_frame(above):
        return INFERENCE
    # Beyond the first function of Julia code, a frame only tells how that code was called.
    callers = [frame.function for frame in itertools.takewhile(lambda frame: frame.in_runtime, above)]
    callers = list(itertools.takewhile(lambda name: name not in ("jl_f_issubtype", "jl_f_isa", "jl_apply"), callers))
    found = next((name for name, markers in _ACTIVITIES.items() if not set(markers).isdisjoint(callers)), None)
    is_matching = not {"jl_matching_methods", "ml_matches"}.isdisjoint(callers)
    return found or ("matching methods" if is_matching else "a query of the program's own")
