"""A run as one self-contained HTML page."""

import math
from collections.abc import Sequence
from html import escape
from typing import Final

from .findings import Finding
from .writeups import in_julia, reproducer, versions_of

TITLE: Final = "<title>Fuzzing report</title>"
_STYLE: Final = """
:root { color-scheme: light dark; --target: #d1495b; --solver: #1d7fb8; --line: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
article { display: flex; flex-wrap: wrap; gap: 0 1.5rem; border-top: 1px solid var(--line); padding: .8rem 0; }
article > div { flex: 1 1 26rem; min-width: 0; }
h3 { margin: 0; font-size: 1rem; } small { opacity: .7; font-weight: normal; }
pre { background: #8882; padding: .6rem; border-radius: 4px; white-space: pre-wrap; overflow-wrap: anywhere; }
td, th { text-align: left; padding: .1rem 1.5rem .1rem 0; }
svg { font-size: 11px; fill: currentColor; max-width: 100%; } summary { cursor: pointer; }
"""
_WIDTH, _HEIGHT, _LEFT, _BOTTOM, _TOP = 340, 190, 48, 30, 22
_TICKS: Final = {-6: "1 µs", -4: "0.1 ms", -2: "10 ms", 0: "1 s"}


def _label(x: float, y: float, text: object, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(str(text))}</text>'


def _plot(finding: Finding) -> str:
    """Time against size, on a log scale."""
    if not finding.growth:
        return ""
    timeout = finding.growth["timeout"]
    top = max(0.3, math.log10(timeout) + 0.3)

    def x_of(n: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - 14) * n / finding.size, 1)

    def y_of(seconds: float) -> float:
        height = (min(top, math.log10(max(seconds, 1e-6))) + 6) / (top + 6)
        return round(_HEIGHT - _BOTTOM - height * (_HEIGHT - _BOTTOM - _TOP), 1)

    marks = [_label((_WIDTH + _LEFT) / 2, _HEIGHT - 1, "size n")]
    marks += [_label(x_of(n), _HEIGHT - 14, n) for n in sorted({0, finding.size // 2, finding.size})]
    for power, text in _TICKS.items():
        y = y_of(10.0**power)
        marks += [f'<path d="M{_LEFT} {y}H{_WIDTH}" stroke="var(--line)"/>', _label(_LEFT - 5, y + 4, text, "end")]
    series = [
        ("target", finding.target, finding.growth["points"]),
        ("solver", "solver", (finding.solver or {}).get("points", [])),
    ]
    for position, (colour, name, points) in enumerate(series):
        if spots := [(x_of(n), y_of(seconds)) for n, seconds in points]:
            line = " ".join(f"{x},{y}" for x, y in spots)
            marks.append(f'<g fill="var(--{colour})"><polyline points="{line}" fill="none" stroke="var(--{colour})"/>')
            marks += [f'<circle cx="{x}" cy="{y}" r="2.5"/>' for x, y in spots]
            marks += [_label(_LEFT + 90 * position, 11, f"● {name[:12]}", "start"), "</g>"]
    stop = _label(x_of(finding.size), y_of(timeout) + 4, "▲") + _label(_LEFT + 180, 11, "▲ stopped", "start")
    size = f'width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    marks.append(f'<g fill="var(--target)">{stop}</g>')
    return f'<svg {size} role="img" aria-label="Time against size">{"".join(marks)}</svg>'


def _article(finding: Finding, note: str) -> str:
    title = finding.title.replace("`", "")
    note += f" known: {finding.known}" if finding.known else ""
    return (
        f"<article><div><h3>{escape(title)} <small>{escape(finding.id)} {escape(note)}</small></h3>"
        f"<pre>{escape(in_julia(finding))}</pre><p>{escape(finding.measurement)}</p>"
        f"<p>{escape('; '.join(versions_of(finding)))}</p>"
        f"<details><summary>Reproducer</summary><pre>{escape(reproducer(finding))}</pre></details></div>"
        f"{_plot(finding)}</article>"
    )


def page(summary: str, findings: Sequence[tuple[Finding, str]]) -> str:
    """`findings` come each with a note, such as that the corpus already has it."""
    names = sorted({finding.group for finding, _ in findings}, reverse=True)
    groups = {escape(name): [pair for pair in findings if pair[0].group == name] for name in names}
    rows = [
        f'<tr><td><a href="#c{n}">{cause}</a></td><td>{len(group)}</td></tr>'
        for n, (cause, group) in enumerate(groups.items())
    ]
    body = [
        f"<table><tr><th>Cause</th><th>Findings</th></tr>{''.join(rows)}</table>" if groups else "<p>No findings.</p>"
    ]
    for n, (cause, group) in enumerate(groups.items()):
        body += [f'<h2 id="c{n}">{cause}</h2>', *[_article(*pair) for pair in group]]
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"{TITLE}<style>{_STYLE}</style>\n<h1>Fuzzing report</h1><p>{escape(summary)}</p>\n"
        + "\n".join(body)
        + "\n</html>\n"
    )
