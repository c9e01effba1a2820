"""Julia's own macros, by what they do."""

from typing import Final

from .grammar import Syntax

# These only show, time or check their last argument.
SHOWING: Final = ("time", "timev", "elapsed", "allocated", "btime", "benchmark", "show", "inferred", "code_warntype")
MEASURES: Final = {"elapsed": "Float64", "allocated": "Int64", "benchmark": "Any"}
TESTING: Final = ("test", "test_broken", "test_skip", "assert")
TRANSPARENT: Final = ("static", "inbounds", "doc", "inline", "noinline", "everywhere")
SILENT: Final = ("info", "debug", "warn", "error", "nospecialize", "specialize")
KNOWN: Final = frozenset([*SHOWING, *TESTING, *TRANSPARENT, *SILENT, "which", "test_throws", "isdefined"])
# These leave a method definition with the signatures that it shows, and add no other.
KEEPING: Final = frozenset(
    "generated propagate_inbounds pure assume_effects constprop nospecializeinfer views fastmath".split()  # noqa: SIM905
)
# In a body, these rewrite or use only the code that they are given.
HARMLESS: Final = (KNOWN | KEEPING) - {"everywhere"} | frozenset(
    """simd boundscheck view . goto label something coalesce NamedTuple Kwargs printf sprintf evalpoly invoke
    invokelatest
    lock sync async spawn threads atomic preserve
    nexprs nloops nref ntuple ncall nall nany nif nextract kwdef testset
    deprecate _inline_meta _noinline_meta _propagate_inbounds_meta _pure_meta __FILE__ __DIR__ __LINE__""".split()  # noqa: SIM905
)


def name_and_arguments(call: Syntax) -> tuple[str, list[Syntax]]:
    position = next(n for n, part in enumerate(call.parts) if part.kind == "macro_identifier")
    name = call.parts[position].text.rpartition(".")[2].lstrip("@")
    return name, [argument for part in call.parts[position + 1 :] for argument in part.parts]
