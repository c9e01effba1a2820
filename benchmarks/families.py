"""The corpus's growth families on the solver, the reference and Julia, and their plot."""

import contextlib
from pathlib import Path
from typing import Final

from fuzz.queries.families import INTERSECT, SUBTYPE, Family
from fuzz.results.corpus import entry_files, load_entry
from fuzz.targets.target import ANSWERED, TIMEOUT, Target

from .timing import HERE

_TIMEOUT: Final = 1.0
_SIZES: Final = (*range(2, 26, 2), 32, 48, 64)
_PANELS: Final = {
    "optional-args-both-vars": "Optional parametric arguments",
    "right-choices-late-conflict": "Right choices, then a conflict",
    "bound-nest": "Box{<:Box{<:…}}",
    "bound-dag": "Shared bounds",
    "dnf-staircase": "Unions against a union of tuples",
    "meet-unions-late-empty": "Intersection of tuples of unions",
}
_COLOURS: Final = {"solver": "#1d7fb8", "reference": "#999999", "julia": "#d1495b"}

# The seconds at each size. None is a query that was stopped.
Curve = dict[int, float | None]


def _curve(target: Target, queries: dict[int, Family]) -> Curve:
    curve: Curve = {}
    for n, family in queries.items():
        reply = target.ask(family.at(n), _TIMEOUT)
        if reply.status != ANSWERED:
            return curve | ({n: None} if reply.status == TIMEOUT else {})
        curve[n] = reply.seconds
    return curve


def run(julia: str, plot: Path) -> None:
    curves: dict[str, dict[str, Curve]] = {}
    operations = {}
    with contextlib.ExitStack() as stack:
        targets = [stack.enter_context(Target(spec)) for spec in ("solver", "reference", f"julia={julia}")]
        for entry in map(load_entry, entry_files([HERE.parent / "corpus" / "growth"])):
            family, name = entry.family, entry.path.stem
            queries = (
                dict.fromkeys(_SIZES, family) if family.is_sized else {case.n: case.family for case in entry.cases}
            )
            operations[name] = family.operation
            curves[name] = {t.name: _curve(t, queries) for t in targets if family.operation in t.operations}
            ends = {target: list(curve.items())[-1] for target, curve in curves[name].items() if curve}
            texts = [f"{t} {'over 1 s' if s is None else f'{s * 1000:.2f} ms'} at {n}" for t, (n, s) in ends.items()]
            print(f"  {name:32}{'; '.join(texts)}", flush=True)
        labels = {target.name: target.name for target in targets} | {"julia": f"Julia {targets[-1].version}"}
    for operation in SUBTYPE, INTERSECT:
        chosen = [curves[name] for name in curves if operations[name] == operation]
        stopped = {name: sum(None in each[name].values() for each in chosen) for name in chosen[0]}
        print(f"  {operation}: of {len(chosen)} families, these pass 1 s: {stopped}")
    _draw(curves, labels, plot)


def _draw(curves: dict[str, dict[str, Curve]], labels: dict[str, str], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9.5, 5.4), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (name, title) in zip(panels.flat, _PANELS.items(), strict=True):
        for target, curve in curves[name].items():
            times = [_TIMEOUT if seconds is None else seconds for seconds in curve.values()]
            axes.plot(list(curve), times, ".-", color=_COLOURS[target], label=labels[target])
            axes.plot(
                [n for n in curve if curve[n] is None],
                [_TIMEOUT] * (None in curve.values()),
                "^",
                color=_COLOURS[target],
            )
        axes.set(yscale="log", ylim=(1e-6, 3))
        axes.set_yticks([1e-6, 1e-4, 1e-2, 1], ["1 µs", "0.1 ms", "10 ms", "1 s"])
        axes.set_title(title, fontsize=10)
        axes.grid(color="#e5e5e5")
    figure.supxlabel("size n  (▲: stopped after 1 s)", fontsize=10)
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
    print(f"  wrote {path}")
