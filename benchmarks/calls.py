"""Dispatch: warm calls beside ovld and plum, and cold lookups in large tables."""

import numbers
import subprocess
import timeit
from collections.abc import Callable
from typing import Any, Final

from subtyping import GenericFunction, MethodTable, Universe, clear_caches, julia_type

from .timing import ROUNDS, best_seconds

_CALLS: Final = 200_000
_LOOKUPS: Final = 400
_METHODS: Final = {
    "(::Int, ::Int)": (int, int),
    "(::Float64, ::Float64)": (float, float),
    "(::String, ::Any)": (str, object),
    "(::Any, ::Any)": (object, object),
}
_ABSTRACT_METHODS: Final = {
    "(::Real, ::Real)": (numbers.Real, numbers.Real),
    "(::Integer, ::Real)": (numbers.Integral, numbers.Real),
    "(::Any, ::Any)": (object, object),
}
_TYPE_METHODS: Final = {"(::Type{Int}, ::Int)": (type[int], int), "(::Type{String}, ::Any)": (type[str], object)}


def _method(annotations: tuple[Any, ...]) -> Callable[[Any, Any], int]:
    def method(x: Any, y: Any) -> int:
        return 0

    method.__annotations__ = dict(zip("xy", annotations, strict=True))
    return method


def _dispatchers(methods: dict[str, Any]) -> dict[str, Any]:
    import ovld
    import plum

    ours, annotated = GenericFunction("f"), GenericFunction("f")
    first_peer, second_peer = ovld.Ovld(), plum.Function(_method((object, object)))
    for signature, annotations in methods.items():
        ours.method(signature)(_method(annotations))
        annotated.method(_method(annotations))
        first_peer.register(_method(annotations))
        second_peer.register(_method(annotations))
    first_peer.ensure_compiled()
    return {"ovld": first_peer.dispatch, "plum": second_peer, "by text": ours, "annotated": annotated}


def _compare(call: str, namespaces: dict[str, dict[str, Any]], count: int = _CALLS) -> None:
    """The first is the peer."""
    timers = {name: timeit.Timer(call, globals=names) for name, names in namespaces.items()}
    rounds = [{name: timer.timeit(count) / count for name, timer in timers.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in timers}
    peer = next(iter(best))
    for name, seconds in best.items():
        print(f"  {call:12}{name:10}{seconds * 1e9:8.0f} ns {seconds / best[peer]:6.2f} × {peer}")


def _warm_calls() -> None:
    for call, methods in ("f(1, 2)", _METHODS), ("f(1, 2.5)", _ABSTRACT_METHODS), ("f(int, 2)", _TYPE_METHODS):
        _compare(call, {name: {"f": f} for name, f in _dispatchers(methods).items()}, _CALLS // 4)


def _parametric_calls() -> None:
    """On a new instance and on an old one: plum finds the parameters when one is made, and we when it is passed."""
    import plum

    class Box:
        def __init__(self, value: object) -> None:
            self.value = value

    universe = Universe.julia()
    theirs: Any = plum.parametric(type("Box", (Box,), {}))
    declare = julia_type("Box{T}", parameters=lambda self: (type(self.value),), universe=universe)
    kind = declare(type("Box", (Box,), {}))
    ours, peer = GenericFunction("f", universe=universe), plum.Function(_method((object, object)))
    for text, annotation in ("Box{Int}", theirs[int]), ("Box", theirs):
        ours.method(f"(::{text}, ::Any)")(_method((object, object)))
        peer.register(_method((annotation, object)))
    spaces = {"plum": {"f": peer, "Box": theirs, "b": theirs(1)}, "by text": {"f": ours, "Box": kind, "b": kind(1)}}
    for call in "f(Box(1), 2)", "f(b, 2)":
        _compare(call, spaces, _CALLS // 40)


def _cold_lookup(count: int) -> float:
    universe = Universe.julia()
    universe.declare("\n".join(f"struct K{number}{{T}} end" for number in range(count)))
    signatures = [universe.parse(f"Tuple{{K{number}{{T}}, T}} where T<:Real") for number in range(count)]
    calls = [universe.parse(f"Tuple{{K{number * count // _LOOKUPS}{{Int}}, Int}}") for number in range(_LOOKUPS)]
    tables: list[MethodTable] = []

    def new_table() -> None:
        tables[:] = [MethodTable()]
        for signature in signatures:
            tables[0].add(signature, None)
        clear_caches()

    return best_seconds(lambda: [tables[0].lookup(call) for call in calls], new_table) / _LOOKUPS


def _convert_matches(julia: str) -> None:
    universe = Universe.julia()
    universe.declare("struct Tracked{T} end")
    table = MethodTable(universe=universe)
    command = [julia, "--startup-file=no", "-e", "foreach(m -> println(m.sig), methods(convert))"]
    for signature in subprocess.check_output(command, encoding="utf-8", timeout=60).splitlines():
        table.add(signature, None)
    call = universe.parse("Tuple{typeof(convert), Type{T}, T} where T<:NTuple{30, Union{Nothing, Tracked}}")
    seconds = best_seconds(lambda: table.matches(call), clear_caches)
    print(f"  matches on the 30-union call among {len(table)} convert methods, cold: {seconds * 1000:.1f} ms")


def _ambiguities(count: int) -> float:
    table = MethodTable()
    for number in range(count):
        table.add(f"Tuple{{Val{{{number}}}, {'Int' if number % 2 else 'Real'}}}", None)
    return best_seconds(table.ambiguities, clear_caches)


def run(julia: str) -> None:
    _warm_calls()
    _parametric_calls()
    few, many = _cold_lookup(500), _cold_lookup(5000)
    print(f"  cold lookup: {few * 1e6:.0f} µs among 500 methods, {many * 1e6:.0f} µs among 5,000: {many / few:.2f} ×")
    few, many = _ambiguities(200), _ambiguities(2000)
    print(
        f"  ambiguities(): {few * 1e3:.1f} ms for 200 disjoint methods, {many * 1e3:.1f} for 2,000: {many / few:.1f} ×"
    )
    _convert_matches(julia)
