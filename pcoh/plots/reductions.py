"""The reduction graph, with its probabilities."""

import textwrap
from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import Any

from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from pcoh.errors import PcohError
from pcoh.plots.canvas import BLUE, GREY, INK, RED, Picture, caption, legible
from pcoh.plots.layers import Layout, layout

TERMS, MOST_TERMS = 24, 150
# In inches, for a monospaced font of 8 points.
_LETTER, _LINE, _PAD, _GAP, _RISE = 0.068, 0.135, 0.14, 0.22, 0.36
_COLUMNS, _LINES = 36, 4


def reductions(graph: Any) -> Picture:
    """Of what `pcoh.reduction_graph` gives. An edge with no label has probability 1."""
    if len(graph) > MOST_TERMS:
        raise PcohError(f"a picture holds {MOST_TERMS} terms, and this graph has {len(graph):,}; ask for fewer `terms`")
    labels = {node: _wrapped(term) for node, term in graph.nodes(data="term")}
    width = {node: _LETTER * max(map(len, lines)) + _PAD for node, lines in labels.items()}
    height = {node: _LINE * len(lines) + _PAD * 0.7 for node, lines in labels.items()}
    plan = layout(graph, width, _GAP)
    depths = [max(height[n] for n in graph if plan.row[n] == row) for row in range(max(plan.row.values()) + 1)]
    centres = [0, *accumulate(-(a + b) / 2 - _RISE for a, b in pairwise(depths))]
    left, right = (side(x + s * width.get(n, 0) / 2 for n, x in plan.x.items()) for side, s in ((min, -1), (max, 1)))
    margin = max(0.4, (4.6 - right + left) / 2)
    top, bottom = depths[0] / 2 + 0.1, centres[-1] - depths[-1] / 2 - 0.45

    picture = Picture(right - left + 2 * margin, top - bottom, "a reduction graph", fitted=False)
    picture.screen_dpi = 115
    axes = picture.add_axes((0, 0, 1, 1), xlim=(left - margin, right + margin), ylim=(bottom, top))
    axes.set_axis_off()
    for node, data in graph.nodes(data=True):
        x, y = plan.x[node], centres[plan.row[node]]
        box = FancyBboxPatch(
            (x - width[node] / 2, y - height[node] / 2),
            width[node],
            height[node],
            "round,pad=0,rounding_size=0.05",
            facecolor="#d5e3f3" if data["normal"] else "#f7f7f7",
            edgecolor=INK if node == 0 else BLUE if data["normal"] else GREY,
            linestyle="-" if data["expanded"] else "--",
        )
        axes.add_patch(box)
        axes.text(x, y, "\n".join(labels[node]), ha="center", va="center", ma="left", family="monospace", fontsize=8)
        if graph.has_edge(node, node) and not data["normal"]:
            edge = x + width[node] / 2
            loop = [(edge, y - 0.06), (edge + 0.28, y - 0.2), (edge + 0.28, y + 0.2), (edge, y + 0.06)]
            _arrow(axes, loop, RED, graph[node][node]["probability"], (edge + 0.2, y + 0.16))

    ports = _ports(plan, width)
    for (a, b), route in plan.route.items():
        points: list[tuple[float, float]] = []
        for upper, lower in pairwise(route):
            x, other = ports.get((a, b, upper), plan.x[upper]), ports.get((a, b, lower), plan.x[lower])
            start = centres[plan.row[upper]] - height.get(upper, 0) / 2
            end = centres[plan.row[lower]] + height.get(lower, 0) / 2
            # The bend is between the rows, clear of any taller box beside these.
            above, below = (centres[plan.row[n]] + s * depths[plan.row[n]] / 2 for n, s in ((upper, -1), (lower, 1)))
            middle = (above + below) / 2
            points += [] if points else [(x, start)]
            points += [(x, start), (x, above), (x, above), (x, middle), (other, middle + 0.08), (other, below + 0.05)]
            points += [(other, below + 0.05), (other, end), (other, end)]
        points = points if route[0] == a else points[::-1]
        label = (0.3 * points[3][0] + 0.7 * points[6][0], 0.4 * points[3][1] + 0.6 * points[6][1])
        _arrow(axes, points, INK if route[0] == a else RED, graph[a][b]["probability"], label)
    note = "Blue: a normal form. Red: a step back. No label: probability 1."
    note += f"\nDashed: not explored, since {graph.graph['reason']}." if graph.graph["reason"] else ""
    axes.text((left + right) / 2, bottom + 0.05, note, ha="center", va="bottom", fontsize=7.5, color="#666666")
    return picture


def _wrapped(term: str) -> list[str]:
    text = legible(term.replace("\\", "λ").replace("<+>", "⊕"), 999)
    return textwrap.wrap(text, _COLUMNS, max_lines=_LINES, placeholder=" …", break_on_hyphens=False)


def _ports(plan: Layout, width: dict[Any, float]) -> dict[tuple[int, int, Hashable], float]:
    """Where each edge meets a box: spread along its side, in the order of where the edges lead."""
    sides = defaultdict(list)
    for edge, route in plan.route.items():
        sides[route[0], "bottom"].append((plan.x[route[1]], edge))
        sides[route[-1], "top"].append((plan.x[route[-2]], edge))
    return {
        (*edge, node): plan.x[node] + min(width[node], 0.5 * len(edges)) * ((index + 0.5) / len(edges) - 0.5)
        for (node, _), edges in sides.items()
        for index, (_, edge) in enumerate(sorted(edges))
    }


def _arrow(axes: Any, points: list[tuple[float, float]], colour: str, weight: Any, at: tuple[float, float]) -> None:
    path = Path(points, [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1))
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-", color=colour, linewidth=0.9))
    (x, y), before = points[-1], next(point for point in reversed(points) if point != points[-1])
    vertical = before[0] == x
    marker, dx, dy = ("<", 0.03, 0.01) if not vertical else ("v", 0, 0.03) if before[1] > y else ("^", 0, -0.03)
    axes.plot(x + dx, y + dy, marker=marker, markersize=4, color=colour)
    if weight != 1:
        ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
        axes.text(*at, caption(weight), ha="center", va="center", fontsize=8, color=colour, bbox=ground)
