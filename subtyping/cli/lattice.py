"""The Hasse diagram of some types, as SVG or DOT."""

from __future__ import annotations

from html import escape
from typing import Final

import networkx

from ..queries import is_subtype
from ..relation.budget import Budget
from ..syntax.printer import show_briefly
from ..terms.nodes import Term

_CHARACTER, _LINE, _PADDING, _GAP, _ROW_GAP = 7.9, 18, 10, 18, 46
_LABEL_WIDTH: Final = 90


def hasse_diagram(types: list[Term], budget: Budget | None) -> networkx.DiGraph[int]:
    """Edges run from a type to those just below it. Equal types share a node, whose `labels` name them."""
    types = list(dict.fromkeys(types))
    order: networkx.DiGraph[int] = networkx.DiGraph()
    order.add_nodes_from(range(len(types)))
    order.add_edges_from(
        (a, b) for a in list(order) for b in list(order) if a != b and is_subtype(types[b], types[a], budget=budget)
    )
    classes = networkx.condensation(order)
    diagram = networkx.transitive_reduction(classes)
    first = {node: min(classes.nodes[node]["members"]) for node in classes}
    for node in diagram:
        diagram.nodes[node]["labels"] = [
            show_briefly(types[n], _LABEL_WIDTH) for n in sorted(classes.nodes[node]["members"])
        ]
    return networkx.DiGraph(networkx.relabel_nodes(diagram, first))


def as_record(diagram: networkx.DiGraph[int]) -> dict[str, object]:
    nodes = [{"id": node, "types": diagram.nodes[node]["labels"]} for node in sorted(diagram)]
    return {"nodes": nodes, "edges": [{"supertype": above, "subtype": below} for above, below in sorted(diagram.edges)]}


def as_dot(diagram: networkx.DiGraph[int]) -> str:
    lines = ["digraph lattice {", "  rankdir=BT;", "  node [shape=box, style=rounded, fontname=monospace];"]
    for node in sorted(diagram):
        label = "\\n".join(text.replace("\\", "\\\\").replace('"', '\\"') for text in diagram.nodes[node]["labels"])
        lines.append(f'  n{node} [label="{label}"];')
    return "\n".join([*lines, *[f"  n{below} -> n{above};" for above, below in sorted(diagram.edges)], "}\n"])


def as_svg(diagram: networkx.DiGraph[int]) -> str:
    """Supertypes on top; each row is ordered by where its nodes' supertypes are."""
    labels = networkx.get_node_attributes(diagram, "labels")
    widths = {node: max(map(len, lines)) * _CHARACTER + 2 * _PADDING for node, lines in labels.items()}
    heights = {node: len(lines) * _LINE + _PADDING for node, lines in labels.items()}
    rows = [sorted(row) for row in networkx.topological_generations(diagram)]
    width = max(sum(widths[node] + _GAP for node in row) for row in rows) + _GAP
    spots: dict[int, tuple[float, float]] = {}
    top = _GAP
    for row in rows:
        row.sort(
            key=lambda node: sum(spots[above][0] for above in diagram.pred[node]) / max(1, len(diagram.pred[node]))
        )
        left = (width - sum(widths[node] + _GAP for node in row) + _GAP) / 2
        for node in row:
            spots[node] = left + widths[node] / 2, top
            left += widths[node] + _GAP
        top += max(heights[node] for node in row) + _ROW_GAP
    marks = [f'<rect width="{width:.0f}" height="{top}" fill="white"/>']
    for above, below in sorted(diagram.edges):
        (x1, y1), (x2, y2) = spots[above], spots[below]
        y1 += heights[above]
        # An edge that skips a row bows out, so as not to pass for two edges through a node there.
        bow = (width / 3 if x1 + x2 >= width else -width / 3) * (y2 - y1 > 1.5 * _ROW_GAP + _LINE)
        curve = f"M{x1:.0f} {y1}Q{(x1 + x2) / 2 + bow:.0f} {(y1 + y2) / 2} {x2:.0f} {y2}"
        marks.append(f'<path d="{curve}" fill="none" stroke="#667"/>')
    for node, (x, y) in sorted(spots.items()):
        box = f'x="{x - widths[node] / 2:.0f}" y="{y}" width="{widths[node]:.0f}" height="{heights[node]}"'
        marks.append(f'<rect {box} rx="6" fill="#eef4fb" stroke="#1d7fb8"/>')
        marks += [
            f'<text x="{x:.0f}" y="{y + _LINE * n}">{escape(text)}</text>' for n, text in enumerate(labels[node], 1)
        ]
    size = f'width="{width:.0f}" height="{top - _ROW_GAP + _GAP}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="13" text-anchor="middle">'
    )
    return "\n".join([opening, *marks, "</svg>\n"])
