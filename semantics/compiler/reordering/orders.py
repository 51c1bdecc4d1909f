"""Orders in which to eliminate the vertices of a graph, by networkx's heuristics.

Each gives vertices with the size of their bag: the vertex and its neighbours at that time. It stops short where a bag
would be too large for any table.
"""

from collections.abc import Callable, Hashable, Iterator

from networkx import Graph
from networkx.algorithms.approximation.treewidth import MinDegreeHeuristic
from networkx.utils import cuthill_mckee_ordering

LARGEST_BAG = 24

# Neighbours are keys, which unlike a set's come in the same order in every run.
type Neighbours = dict[Hashable, dict[Hashable, None]]
type Order = Callable[[Neighbours], dict[Hashable, int]]


def least_degree(graph: Neighbours) -> dict[Hashable, int]:
    """Suits trees. `treewidth_min_degree` has the same order, but takes quadratic time to link up the bags."""

    def vertices() -> Iterator[Hashable]:
        heuristic = MinDegreeHeuristic(graph)
        while (vertex := heuristic.best_node(graph)) is not None:
            yield vertex
        yield from list(graph)

    return _bags(graph, vertices())


def least_bandwidth(graph: Neighbours) -> dict[Hashable, int]:
    """Suits strips: it sweeps from one end to the other, where least degree starts in many places."""
    return _bags(graph, reversed(list(cuthill_mckee_ordering(Graph({v: list(near) for v, near in graph.items()})))))


def _bags(graph: Neighbours, vertices: Iterator[Hashable]) -> dict[Hashable, int]:
    bags = {}
    for vertex in vertices:
        near = graph.pop(vertex)
        if len(near) >= LARGEST_BAG:
            break
        bags[vertex] = len(near) + 1
        for other in near:
            graph[other] |= near
            del graph[other][other], graph[other][vertex]
    return bags


ORDERS: tuple[Order, ...] = (least_degree, least_bandwidth)
