"""A directed graph laid out in rows, after Sugiyama, with no outside program.

An edge that crosses a row gets a slot of its own there, so it never runs through a box.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

import networkx
from scipy.optimize import isotonic_regression

_SWEEPS = 12
type Edge = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    """The `row` and the centre `x` of each node and slot. An edge's `route` lists them from the top down."""

    row: dict[Hashable, int]
    x: dict[Hashable, float]
    route: dict[Edge, list[Hashable]]


def layout(graph: Any, widths: Mapping[Any, float], gap: float) -> Layout:
    """For a graph that node 0 reaches all of. Loops on one node are left out."""
    finish = {node: index for index, node in enumerate(networkx.dfs_postorder_nodes(graph, 0))}
    downward = {(a, b): (a, b) if finish[a] > finish[b] else (b, a) for a, b in graph.edges if a != b}
    acyclic = networkx.DiGraph(list(downward.values()))
    acyclic.add_node(0)
    row: dict[Hashable, int] = {
        n: i for i, nodes in enumerate(networkx.topological_generations(acyclic)) for n in nodes
    }
    links, route = networkx.DiGraph(), dict[Edge, list[Hashable]]()
    links.add_node(0)
    for edge, (top, bottom) in downward.items():
        slots: dict[Hashable, int] = {(edge, i): i for i in range(row[top] + 1, row[bottom])}
        row |= slots
        route[edge] = [top, *slots, bottom]
        networkx.add_path(links, route[edge])
    rows: list[list[Hashable]] = [[] for _ in range(max(row.values()) + 1)]
    for node in networkx.dfs_preorder_nodes(links, 0):
        rows[row[node]].append(node)

    x: dict[Hashable, float] = {}

    def place(nodes: list[Hashable], wishes: list[float]) -> None:
        """As near to the wishes as the widths allow, which is an isotonic regression."""
        least = [0, *accumulate((widths.get(a, 0) + widths.get(b, 0)) / 2 + gap for a, b in pairwise(nodes))]
        fitted = isotonic_regression([wish - offset for wish, offset in zip(wishes, least, strict=True)]).x
        x.update((node, float(at + offset)) for node, at, offset in zip(nodes, fitted, least, strict=True))

    for nodes in rows:
        place(nodes, [0.0] * len(nodes))
    for sweep in range(_SWEEPS):
        neighbours = links.succ if sweep % 2 else links.pred
        for nodes in rows[:: -1 if sweep % 2 else 1]:
            # The last sweeps look both ways, and keep the order.
            settling = sweep >= _SWEEPS - 3
            near = {n: [*links.pred[n], *links.succ[n]] if settling else neighbours[n] for n in nodes}
            wishes = {node: fmean(x[other] for other in near[node] or [node]) for node in nodes}
            if not settling:
                nodes.sort(key=wishes.__getitem__)
            place(nodes, [wishes[node] for node in nodes])
    return Layout(row, x, route)
